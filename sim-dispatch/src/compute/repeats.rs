//! The latest large dispatches of a sampled run, whose figures stand for their repeats.
//!
//! A dispatch counts as large from two million instructions on. A repeat has the same code, grid
//! and pushed arguments, though its buffers may differ. If the caches could change its time by 3%,
//! they must start alike too.

use std::collections::VecDeque;
use std::sync::Arc;

use eusim_core::counters::DispatchCounters;
use eusim_core::dispatch::{Bindings, ComputeDispatch};
use eusim_eu::Kernel;
use eusim_isa::Program;
use eusim_units::timing::Caches;
use eusim_units::{LINE, Memory};

use super::sample::{Level, TOLERANCE};

const MOST_KEPT: usize = 64;
/// How many of those may have a copy of the caches' tags, which takes megabytes.
const MOST_COPIES: usize = 6;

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

/// A dispatch, and what is known of the caches that it finds.
#[derive(PartialEq)]
pub(super) struct Start {
    key: Arc<CacheKey>,
    /// Whether the L3 and the LLC hold lines.
    warm: [bool; 2],
    /// The dispatch before it, unless every cache is empty.
    after: Option<Arc<CacheKey>>,
}

struct Kept {
    start: Start,
    counters: DispatchCounters,
    effect: Effect,
}

/// How a dispatch and the caches bear on each other.
enum Effect {
    /// Nothing that the caches hold could change its time by much. It may replace all their lines.
    Indifferent { displaces: bool },
    /// The dispatch's figures hold only if the caches start the same. It leaves these lines in them.
    Leaves(Box<Caches>),
}

#[derive(Default)]
pub(crate) struct Repeats {
    /// The latest first.
    kept: VecDeque<Kept>,
    last: Option<Arc<CacheKey>>,
}

impl Repeats {
    pub(super) fn start(&mut self, key: CacheKey, caches: &Caches) -> Start {
        let key = Arc::new(key);
        Start {
            after: self.last.replace(key.clone()).filter(|_| caches.is_warm()),
            warm: caches.shared_are_warm(),
            key,
        }
    }

    /// The figures of an earlier dispatch that stands for this one. `caches` become as it left them.
    pub(super) fn find(&self, start: &Start, caches: &mut Caches) -> Option<DispatchCounters> {
        let kept = self.kept.iter().find(|kept| match kept.effect {
            Effect::Indifferent { .. } => kept.start.key == start.key,
            Effect::Leaves(_) => kept.start == *start,
        })?;
        let mut counters = kept.counters.clone();
        counters.timing.as_mut()?.sampled_groups = Some(0);
        match &kept.effect {
            &Effect::Indifferent { displaces } => caches.displace([displaces; 2]),
            Effect::Leaves(left) => caches.clone_from(left),
        }
        Some(counters)
    }

    /// Caches a large dispatch's counters.
    pub(super) fn keep(
        &mut self,
        start: Start,
        counters: &DispatchCounters,
        (caches, levels): (&Caches, &[Level]),
    ) {
        let (Some(timing), Some(last)) = (counters.timing, levels.last()) else {
            return;
        };
        let memory = counters.memory;
        let room: f64 = levels.iter().map(|own| own.lines).sum();
        let moved = (memory.dram_reads + memory.dram_writes) as f64;
        let displaces = moved > 2.0 * room;
        // A stream through the caches finds none of its lines there, but inherits dirty ones.
        let at_stake = match displaces {
            true => room * memory.dram_writes as f64 / moved,
            false => room.min((memory.bytes_read + memory.bytes_written) as f64 / LINE as f64),
        };
        let effect = match at_stake * last.write_cycles <= TOLERANCE * timing.cycles as f64 {
            true => Effect::Indifferent { displaces },
            false => Effect::Leaves(Box::new(caches.clone())),
        };
        self.kept.truncate(MOST_KEPT - 1);
        self.kept.push_front(Kept {
            start,
            counters: counters.clone(),
            effect,
        });
        let mut copies = 0;
        self.kept.retain(|kept| {
            let has_copy = matches!(kept.effect, Effect::Leaves(_));
            copies += usize::from(has_copy);
            !has_copy || copies <= MOST_COPIES
        });
    }
}
