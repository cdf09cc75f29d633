//! What sweeps and folders share: many runs side by side, of which those that have ended are saved,
//! so that an interrupted batch resumes.

use std::fmt::Debug;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use eusim_core::interrupt;
use eusim_data::Digest;
use eusim_device::write_whole;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{self, Stamp};
use crate::launcher::Launcher;

/// A worker's stack is as large as a main thread's, so that what runs alone also runs in a batch.
const STACK: usize = 8 << 20;

/// Gets the number of jobs that are done, and the number of all.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

#[derive(Debug, thiserror::Error)]
pub enum Unfinished {
    #[error("interrupted with {done} of {all} {noun} done; the same command resumes from there")]
    Interrupted {
        done: usize,
        all: usize,
        noun: &'static str,
    },
    #[error("cannot start {0} threads: {1}")]
    NoThreads(usize, rayon::ThreadPoolBuildError),
}

/// Does each job, and gives the outcomes in the order of `jobs`, which a message calls `noun`.
/// `work` also gets the job's share of the host threads.
pub fn in_parallel<J: Sync, T: Send>(
    (jobs, noun): (&[J], &'static str),
    host_threads: usize,
    progress: Progress,
    work: impl Fn(&J, usize) -> T + Sync,
) -> Result<Vec<T>, Unfinished> {
    let (all, count) = (jobs.len(), AtomicUsize::new(0));
    let workers = host_threads.min(all).max(1);
    let one = |job| {
        let outcome = work(job, (host_threads / workers).max(1));
        let outcome = Some(outcome).filter(|_| !interrupt::is_requested())?;
        progress(count.fetch_add(1, Ordering::Relaxed) + 1, all);
        Some(outcome)
    };
    progress(0, all);
    // A worker that waited for a second pool would meanwhile start more jobs of its own.
    let outcomes: Option<_> = if workers == 1 {
        jobs.iter().map(one).collect()
    } else {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(workers);
        let pool = pool.stack_size(STACK).build();
        let pool = pool.map_err(|error| Unfinished::NoThreads(workers, error))?;
        pool.install(|| jobs.par_iter().with_max_len(1).map(one).collect())
    };
    outcomes.ok_or_else(|| Unfinished::Interrupted {
        done: count.into_inner(),
        all,
        noun,
    })
}

/// Where the jobs of a batch are saved.
pub struct Checkpoints {
    folder: PathBuf,
    /// This build of eusim, since another may count cycles otherwise.
    build: io::Result<Stamp>,
    unsaved: Once,
}

/// The place of one job's outcome. Its name is a digest of all that the outcome depends on, so no
/// change can go unnoticed.
pub struct Checkpoint(PathBuf);

impl Checkpoints {
    /// `kind` names a folder of the cache.
    pub fn new(kind: &str) -> Self {
        Self {
            folder: cache::folder(kind),
            build: Launcher::of_this_process().and_then(|own| Stamp::of(&own.program)),
            unsaved: Once::new(),
        }
    }

    /// `key` is an input's digest, and `how` is all else that the outcome depends on.
    pub(crate) fn of(&self, mut key: Digest, how: &impl Debug) -> Checkpoint {
        key.add_debug(&(how, &self.build));
        Checkpoint(self.folder.join(key.finish() + ".json"))
    }

    /// An outcome that an interrupt has cut short is not saved.
    pub fn save(&self, Checkpoint(path): &Checkpoint, outcome: &impl Serialize) {
        if interrupt::is_requested() {
            return;
        }
        let written = write_whole(path, |file| file.write_all(&serde_json::to_vec(outcome)?));
        if let Err(error) = written {
            let path = path.display();
            (self.unsaved).call_once(|| tracing::warn!("this run cannot resume: {path}: {error}"));
        }
    }
}

impl Checkpoint {
    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }

    pub fn remove(self) {
        // Another batch with the same job may have removed it.
        let _ = fs::remove_file(self.0);
    }
}
