//! The line on a terminal that says what is running, and how far it has come.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use eusim_dispatch::{Monitor, Progress};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

/// Shorter work shows no progress.
const QUIET: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// The line that has the terminal. While a folder's line is drawn, those of its inputs are not.
static DRAWN: Mutex<Weak<Shared>> = Mutex::new(Weak::new());

/// A line that is drawn only on a terminal, and is cleared when it is dropped.
pub struct ProgressLine(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    /// A program shares the terminal. It waits while a dispatch runs, so only then is there a line.
    is_per_dispatch: bool,
}

#[derive(Default)]
struct State {
    /// When the work began. Absent while no line is to be drawn.
    since: Option<Instant>,
    title: String,
    progress: Option<Progress>,
    bar: Option<ProgressBar>,
}

impl ProgressLine {
    /// A line for a whole command, which starts with `title`.
    pub fn new(title: String) -> Self {
        let state = State {
            since: Some(Instant::now()),
            title,
            ..State::default()
        };
        Self::ticking(state, false)
    }

    /// A line for each long dispatch of a program.
    #[cfg(target_os = "linux")]
    pub fn per_dispatch() -> Self {
        Self::ticking(State::default(), true)
    }

    fn ticking(state: State, is_per_dispatch: bool) -> Self {
        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            is_per_dispatch,
        });
        let mut drawn = DRAWN.lock().unwrap_or_else(PoisonError::into_inner);
        let is_taken = (drawn.upgrade()).is_some_and(|other| other.lock().since.is_some());
        if std::io::stderr().is_terminal() && !is_taken {
            let weak = Arc::downgrade(&shared);
            *drawn = weak.clone();
            std::thread::spawn(move || {
                while weak.upgrade().map(|shared| shared.lock().draw()).is_some() {
                    std::thread::sleep(TICK);
                }
            });
        }
        Self(shared)
    }

    pub fn monitor(&self) -> Arc<dyn Monitor> {
        self.0.clone()
    }

    pub fn set_title(&self, title: String) {
        self.0.lock().title = title;
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        *self.0.lock() = State::default();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn draw(&mut self) {
        let Some(elapsed) = self.since.map(|since| since.elapsed()) else {
            return;
        };
        if elapsed < QUIET {
            return;
        }
        let counts = self.progress.map_or(String::new(), |progress| {
            let ended = match progress.groups {
                Some(groups) => {
                    let ended = HumanCount(progress.ended_groups);
                    format!("{ended} of {} groups", HumanCount(groups))
                }
                None => format!("{} threads", HumanCount(progress.ended_threads)),
            };
            format!(
                ": {ended}, {} instructions",
                HumanCount(progress.instructions)
            )
        });
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style);
            bar.with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(format!("{} s  {}{counts}", elapsed.as_secs(), self.title));
    }
}

impl Monitor for Shared {
    fn started(&self, title: &str) {
        let mut state = self.lock();
        (state.title, state.progress) = (title.to_owned(), None);
        if self.is_per_dispatch {
            state.since = Some(Instant::now());
        }
    }

    fn advanced(&self, progress: Progress) {
        self.lock().progress = Some(progress);
    }

    fn ended(&self) {
        if self.is_per_dispatch {
            *self.lock() = State::default();
        }
    }
}
