//! How well work fills the lanes of its threads.

use std::fmt;

use eusim_core::layout::Layout;
use eusim_run::Packing;
use serde::Serialize;

use super::text::{count, list, ratio, shares};

/// Counts of lanes, summed over all threads.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Lanes {
    useful: u64,
    helper: u64,
    empty: u64,
    pub payload_bytes_per_invocation: f64,
    /// The fragment threads that held one to four polygons.
    threads_by_polygons: [u64; 4],
}

impl Lanes {
    pub fn new(layout: &Layout, threads: u64, useful: u64, packing: Packing) -> Self {
        let (helper, threads_by_polygons) = match packing {
            Packing::Groups { .. } => Default::default(),
            Packing::Lanes {
                helpers,
                threads_by_polygons,
            } => (helpers, threads_by_polygons),
        };
        Self {
            useful,
            helper,
            empty: (threads * u64::from(layout.simd.lanes())).saturating_sub(useful + helper),
            payload_bytes_per_invocation: ratio(threads * u64::from(layout.size().0), useful),
            threads_by_polygons,
        }
    }

    /// Adds another's counts of lanes.
    pub fn absorb(&mut self, other: &Self) {
        self.useful += other.useful;
        self.helper += other.helper;
        self.empty += other.empty;
    }

    /// What a heading adds for threads that hold several polygons.
    pub fn sharing(&self) -> String {
        match self
            .threads_by_polygons
            .iter()
            .rposition(|&threads| threads > 0)
        {
            Some(more @ 1..) => format!(", {} polygons", more + 1),
            _ => String::new(),
        }
    }

    pub fn useful_share(&self) -> f64 {
        ratio(self.useful, self.useful + self.helper + self.empty)
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shares = shares(&[
            ("useful", self.useful),
            ("helper", self.helper),
            ("empty", self.empty),
        ]);
        write!(
            f,
            "{shares}; {:.1} bytes of payload for each useful one",
            self.payload_bytes_per_invocation
        )?;
        let shared = (1u32..)
            .zip(self.threads_by_polygons)
            .filter(|&(_, threads)| threads > 0);
        match self.threads_by_polygons {
            [_, 0, 0, 0] => Ok(()),
            _ => write!(
                f,
                "\n{}",
                list(shared.map(|(polygons, threads)| format!(
                    "{} with {}",
                    count(threads, "thread"),
                    count(polygons, "polygon")
                )))
            ),
        }
    }
}
