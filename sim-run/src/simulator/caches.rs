//! What a dispatch finds in the caches: what earlier ones and the driver's flushes have left, or what
//! the user has asked for.
//!
//! Those before a capture's chosen dispatch are timed, so that it finds their cache lines, but
//! their cycles are not reported. A sweep, `extract` and a test of ranges time them once, on the
//! recorded machine, and keep as many lines as fit. With `warm` set either way, or with `--sample`,
//! they run untimed, which is faster, and leave no lines.

use std::sync::Arc;

use eusim_compare::dispatch::{Role, Work};
use eusim_device::{Flush, L3Flush};
use eusim_dispatch::Gpu;
use eusim_eu::Observer;
use eusim_units::Memory;
use eusim_units::timing::{CacheContents, Caches, Cycle, LocalCache};

use super::prepare::Prepared;
use super::{Mode, Plan, Simulator, execute_code};

/// How a dispatch starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warmth {
    /// The caches hold what earlier dispatches have left, and are empty for the first.
    #[default]
    AsLeft,
    Cold,
    /// The caches hold what a first run of the same dispatch has left.
    Repeat,
}

impl Warmth {
    /// The meaning of the key `warm`.
    pub fn of_key(warm: Option<bool>) -> Self {
        match warm {
            None => Self::AsLeft,
            Some(false) => Self::Cold,
            Some(true) => Self::Repeat,
        }
    }
}

impl Plan {
    /// Whether the dispatches before the chosen one are timed, for what they leave in the caches.
    /// Sampling would leave their outputs incomplete.
    pub(crate) fn times_leading(&self) -> bool {
        self.warmth == Warmth::AsLeft
            && matches!(self.options.mode, Mode::Timed | Mode::Checked)
            && !self.only_prepares
    }
}

impl Simulator {
    /// Does a driver's flush, and gives the cycles that it takes.
    pub fn flush(&mut self, flush: Flush) -> Cycle {
        if let Some(as_compiled) = &mut self.as_compiled {
            as_compiled.simulator.flush(flush);
        }
        let (started, gpu) = (self.gpu.clock(), &mut self.gpu);
        for cache in LocalCache::ALL {
            let is_invalidated = match cache {
                LocalCache::L1 => flush.l1,
                LocalCache::Sampler => flush.sampler,
                LocalCache::Constant => flush.constants,
                LocalCache::Instruction => flush.instructions,
            };
            if is_invalidated {
                gpu.invalidate(cache);
            }
        }
        match flush.l3 {
            L3Flush::None => {}
            L3Flush::WriteBack => gpu.write_back_l3(),
            L3Flush::Evict => gpu.evict_l3(),
        }
        // Drivers send several flushes in a row, and only the first finds work to wait for.
        if flush.stalls && std::mem::take(&mut self.has_work_to_drain) {
            gpu.stall_for_flush();
        }
        gpu.clock().wrapping_sub(started)
    }

    pub fn cache_contents(&self) -> CacheContents {
        self.gpu.caches().contents()
    }

    pub fn set_caches(&mut self, contents: &CacheContents) {
        if self.gpu.options().timed {
            let caches = Caches::holding(self.gpu.machine(), contents);
            self.gpu.replace_caches(caches);
            self.share_caches();
        }
    }

    /// Gives the run as compiled the caches of this one, after dispatches that it has no part in.
    pub(super) fn share_caches(&mut self) {
        if let Some(as_compiled) = &mut self.as_compiled
            && as_compiled.simulator.gpu.options().timed
        {
            as_compiled
                .simulator
                .gpu
                .replace_caches(self.gpu.caches().clone());
        }
    }

    /// Puts in the caches what the plan wants a dispatch to find. `memory` stays as it is. A dispatch
    /// that spawns bindless shaders cannot be repeated, since only the streamer can find their code.
    pub(super) fn prepare_caches(
        &mut self,
        memory: &mut Memory,
        (work, role): (&Work, Role),
        kernels: Option<&boxcar::Vec<Prepared>>,
    ) {
        let (
            Plan {
                warmth, monitor, ..
            },
            options,
        ) = (&self.preparer.plan, self.gpu.options());
        if *warmth == Warmth::AsLeft || !options.timed {
            return;
        }
        let mut first = Gpu::new(self.gpu.machine().clone(), options);
        if let Some(kernels) = kernels.filter(|_| *warmth == Warmth::Repeat && role >= Role::Summed)
        {
            first.monitor(monitor.clone());
            let code = kernels
                .iter()
                .map(|(_, own)| (own.code().0, &() as &dyn Observer));
            let base = Arc::new(std::mem::take(memory));
            // If it fails, the second run will say why.
            let _ = execute_code(
                &mut first,
                &mut Memory::over(&base),
                work,
                &Vec::from_iter(code),
            );
            *memory = Arc::into_inner(base).expect("the memory over it is gone");
        }
        self.gpu
            .replace_caches(first.replace_caches(Caches::default()));
    }
}
