//! Host threads that take the subslices through a round of work.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, unbounded};

pub(crate) fn lock<T>(subslice: &Mutex<T>) -> MutexGuard<'_, T> {
    subslice.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A round is often over sooner than a sleeping thread wakes, so this first waits awake.
fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    while channel.is_empty() && start.elapsed() < Duration::from_millis(1) {
        std::thread::yield_now();
    }
    channel.recv().ok()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Crew {
    Caller,
    All,
}

impl Crew {
    pub fn all_if(is_worthwhile: bool) -> Self {
        if is_worthwhile {
            Self::All
        } else {
            Self::Caller
        }
    }
}

/// Runs `body`, giving it a function that does `work` on every subslice, and returns when that is
/// done. Up to `threads` take part, the caller among them. They start when first needed.
pub(crate) fn with_workers<T: Send, Task: Clone + Send, R>(
    threads: usize,
    subslices: &[Mutex<T>],
    work: impl Fn(&mut T, &Task) + Sync,
    body: impl FnOnce(&mut dyn FnMut(Task, Crew)) -> R,
) -> R {
    let (count, threads) = (subslices.len(), threads.min(subslices.len()));
    // The last round in which each was taken. A thread that wakes after its round finds nothing.
    let taken = Vec::from_iter(subslices.iter().map(|_| AtomicU64::new(0)));
    // A thread starts with its own share, which is in its caches, and then helps from the far end.
    let take_part = &|thread: usize, round: u64, task: &Task| {
        let order = (thread..count).step_by(threads).chain((0..count).rev());
        let free = order.filter(|&at| taken[at].fetch_max(round, Ordering::Relaxed) < round);
        free.fold(0, |done, at| {
            work(&mut lock(&subslices[at]), task);
            done + 1
        })
    };
    std::thread::scope(|scope| {
        let ((finish, finished), mut workers, mut round) = (unbounded(), Vec::new(), 0);
        body(&mut |task, crew| {
            if crew == Crew::Caller || threads < 2 {
                return (subslices.iter()).for_each(|subslice| work(&mut lock(subslice), &task));
            }
            for thread in workers.len() + 1..threads {
                let ((start, tasks), finish) = (unbounded(), finish.clone());
                workers.push(start);
                scope.spawn(move || {
                    std::iter::from_fn(|| receive(&tasks)).try_for_each(|(round, task)| {
                        let part = AssertUnwindSafe(|| take_part(thread, round, &task));
                        finish.send(catch_unwind(part))
                    })
                });
            }
            round += 1;
            for worker in &workers {
                let sent = worker.send((round, task.clone()));
                sent.expect("a worker outlives its channel");
            }
            let mut done = take_part(0, round, &task);
            while done < count {
                let part = receive(&finished).expect("the caller holds a sender");
                done += part.unwrap_or_else(|panic| resume_unwind(panic));
            }
        })
    })
}
