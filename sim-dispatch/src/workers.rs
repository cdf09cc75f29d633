//! Host threads that take the subslices through a round of work.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, TryRecvError, unbounded};

pub(crate) fn lock<T>(subslice: &Mutex<T>) -> MutexGuard<'_, T> {
    subslice.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Receives from a channel. A round is often over sooner than a sleeping thread wakes, so this
/// first waits awake.
fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(1) {
        match channel.try_recv() {
            Err(TryRecvError::Empty) => std::thread::yield_now(),
            answer => return answer.ok(),
        }
    }
    channel.recv().ok()
}

/// Gives a function with which a new thread leaves the caller's processor. Linux often starts a
/// thread beside its parent, and leaves it there for longer than a dispatch takes.
fn way_to_another_processor() -> impl FnOnce() + Send {
    #[cfg(target_os = "linux")]
    return {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
        let parent = sched_getcpu();
        move || {
            if let (Ok(allowed), ..CpuSet::MAX_CPU) = (sched_getaffinity(None), parent) {
                let mut others = allowed;
                others.unset(parent);
                // This fails if there is no other processor, and the thread then stays.
                _ = sched_setaffinity(None, &others)
                    .and_then(|()| sched_setaffinity(None, &allowed));
            }
        }
    };
    #[cfg(not(target_os = "linux"))]
    return || {};
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Workers {
    Caller,
    All,
}

impl Workers {
    pub fn all_if(is_worthwhile: bool) -> Self {
        if is_worthwhile {
            Self::All
        } else {
            Self::Caller
        }
    }
}

/// Runs `body`, giving it a function that does `work` on every subslice until that says it is done.
/// Up to `threads` take part, the caller among them. They start when first needed.
pub(crate) fn with_workers<T: Send, Task: Clone + Send, R>(
    threads: usize,
    subslices: &[Mutex<T>],
    work: impl Fn(&mut T, &Task) -> bool + Sync,
    body: impl FnOnce(&mut dyn FnMut(Task, Workers)) -> R,
) -> R {
    let (count, threads) = (subslices.len(), threads.min(subslices.len()));
    // The last round that each subslice has finished. A thread that wakes after its round finds
    // nothing to do.
    let finished = Vec::from_iter(subslices.iter().map(|_| AtomicU64::new(0)));
    // Works on a subslice once, and returns whether that finished it; or `None` if it was finished
    // already, or another thread has it.
    let take_turn = |at: usize, round: u64, task: &Task| {
        let is_open = || finished[at].load(Ordering::Relaxed) < round;
        let mut subslice = is_open().then(|| subslices[at].try_lock().ok())??;
        let is_done = is_open().then(|| work(&mut subslice, task))?;
        if is_done {
            finished[at].store(round, Ordering::Relaxed);
        }
        Some(is_done)
    };
    // A thread takes turns among its own share, which is in its caches, and then helps with the rest.
    let take_part = &|thread: usize, round: u64, task: &Task| {
        let mut done = 0;
        for (first, step) in [(thread, threads), (0, 1)] {
            let mut has_worked = true;
            while std::mem::take(&mut has_worked) {
                for is_done in (first..count)
                    .step_by(step)
                    .filter_map(|at| take_turn(at, round, task))
                {
                    (has_worked, done) = (true, done + usize::from(is_done));
                }
            }
        }
        done
    };
    std::thread::scope(|scope| {
        let ((finish, parts), mut workers, mut round) = (unbounded(), Vec::new(), 0);
        body(&mut |task, sharing| {
            if sharing == Workers::Caller || threads < 2 {
                return (subslices.iter())
                    .for_each(|subslice| while !work(&mut lock(subslice), &task) {});
            }
            for thread in workers.len() + 1..threads {
                let ((start, tasks), finish) = (unbounded(), finish.clone());
                workers.push(start);
                let move_away = way_to_another_processor();
                scope.spawn(move || {
                    move_away();
                    std::iter::from_fn(|| receive(&tasks)).try_for_each(|(round, task)| {
                        let part = AssertUnwindSafe(|| take_part(thread, round, &task));
                        finish.send(catch_unwind(part))
                    })
                });
                std::thread::yield_now();
            }
            round += 1;
            for worker in &workers {
                let sent = worker.send((round, task.clone()));
                sent.expect("a worker outlives its channel");
            }
            let mut done = take_part(0, round, &task);
            while done < count {
                let part = receive(&parts).expect("the caller holds a sender");
                done += part.unwrap_or_else(|panic| resume_unwind(panic));
            }
        })
    })
}
