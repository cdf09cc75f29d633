//! How far a dispatch or a draw has come.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub instructions: u64,
    pub ended_threads: u64,
    pub ended_groups: u64,
    /// The number of workgroups in a compute dispatch. A draw's threads are not known beforehand.
    pub groups: Option<u64>,
}

/// Follows a run as it goes, to show its progress.
pub trait Monitor: Send + Sync {
    /// Called when a dispatch or draw starts. `title` names it and its kernels.
    fn started(&self, title: &str);

    /// Called between any two rounds of the subslices, so it has to be quick.
    fn advanced(&self, progress: Progress);

    /// Whether the run is to stop, as if it were interrupted.
    fn has_seen_enough(&self) -> bool {
        false
    }

    fn ended(&self);
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} instructions, with ", self.instructions)?;
        match self.groups {
            Some(groups) => write!(f, "{} of {groups} groups ended", self.ended_groups),
            None if self.ended_threads == 1 => write!(f, "1 thread ended"),
            None => write!(f, "{} threads ended", self.ended_threads),
        }
    }
}
