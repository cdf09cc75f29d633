//! The latest large dispatches of a sampled run, whose figures stand for their repeats.

use std::collections::VecDeque;
use std::sync::Arc;

use eusim_core::counters::DispatchCounters;
use eusim_core::dispatch::{Bindings, ComputeDispatch};
use eusim_eu::Kernel;
use eusim_isa::Program;
use eusim_units::Memory;

use super::sample::LEAST_WORK;

const MOST_KEPT: usize = 64;

/// The cache key of a dispatch. Two with equal keys differ at most in what their surfaces and
/// buffers hold.
#[derive(PartialEq)]
pub(super) struct CacheKey {
    state: ComputeDispatch,
    pushed: Vec<u8>,
    program: Arc<Program>,
}

impl CacheKey {
    pub fn new(kernel: &Kernel, state: &ComputeDispatch, memory: &Memory) -> Option<Self> {
        let mut pushed = vec![0; state.indirect_length.get()];
        memory.read(state.indirect_data, &mut pushed).ok()?;
        Some(Self {
            // Drivers put the bindings and the indirect data at a new address for each dispatch.
            state: ComputeDispatch {
                bindings: Bindings::default(),
                indirect_data: 0,
                ..state.clone()
            },
            pushed,
            program: kernel.program().clone(),
        })
    }
}

#[derive(Default)]
pub(crate) struct Repeats(VecDeque<(CacheKey, DispatchCounters)>);

impl Repeats {
    pub(super) fn find(&self, key: &CacheKey) -> Option<DispatchCounters> {
        let (_, counters) = self.0.iter().find(|(known, _)| known == key)?;
        let mut counters = counters.clone();
        counters.timing.as_mut()?.sampled_groups = Some(0);
        Some(counters)
    }

    /// Caches a large dispatch's counters. A small one is cheap to run again, and then also writes
    /// its results.
    pub(super) fn keep(&mut self, key: CacheKey, counters: &DispatchCounters) {
        if counters.instructions() >= LEAST_WORK {
            self.0.truncate(MOST_KEPT - 1);
            self.0.push_front((key, counters.clone()));
        }
    }
}
