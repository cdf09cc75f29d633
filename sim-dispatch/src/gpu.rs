//! The simulated GPU, which runs one dispatch or draw at a time.

use std::sync::Arc;

use eusim_core::layout::FieldKind;
use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_core::traffic::ArgumentRanges;
use eusim_units::Memory;
use eusim_units::timing::{Caches, Cycle, LocalCache};

use crate::compute::Repeats;
use crate::garbage::Garbage;
use crate::job::{Job, Programs, Resources, Source, Stages, Totals};
use crate::options::Options;
use crate::watchdog::Watchdog;
use crate::{DispatchError, Monitor, PixelObserver, Recorder, functional, timed};

pub struct Gpu {
    machine: Machine,
    pub(crate) options: Options,
    garbage: Garbage,
    clock: Cycle,
    pub(crate) caches: Caches,
    ranges: ArgumentRanges,
    recorder: Option<Recorder>,
    monitor: Option<Arc<dyn Monitor>>,
    pub(crate) pixel_observer: Option<Arc<dyn PixelObserver>>,
    pub(crate) repeats: Repeats,
}

impl Gpu {
    pub fn new(machine: Machine, options: Options) -> Self {
        Self {
            machine,
            options,
            garbage: Garbage::new(options.seed),
            clock: 0,
            caches: Caches::default(),
            ranges: ArgumentRanges::default(),
            recorder: None,
            monitor: None,
            pixel_observer: None,
            repeats: Repeats::default(),
        }
    }

    /// The GPU's clock. A functional dispatch advances it by the instructions of its busiest
    /// subslice.
    pub fn clock(&self) -> Cycle {
        self.clock
    }

    /// Forgets every earlier dispatch, and sets the clock back to 0.
    pub fn reset(&mut self) {
        (self.clock, self.repeats, self.caches) = Default::default();
    }

    /// What timed jobs have left in the caches.
    pub fn caches(&self) -> &Caches {
        &self.caches
    }

    /// Makes the next timed job start from `caches`, which must be empty or of the same machine.
    pub fn replace_caches(&mut self, caches: Caches) -> Caches {
        std::mem::replace(&mut self.caches, caches)
    }

    /// Empties one of every subslice's caches.
    pub fn invalidate(&mut self, cache: LocalCache) {
        self.caches.invalidate(cache);
    }

    /// Writes the L3's dirty lines back, which advances the clock.
    pub fn write_back_l3(&mut self) {
        let cycles = self.caches.write_back_l3(&self.machine);
        self.advance(cycles);
    }

    /// Like [`Self::write_back_l3`], and then empties the L3.
    pub fn evict_l3(&mut self) {
        let cycles = self.caches.evict_l3(&self.machine);
        self.advance(cycles);
    }

    /// Advances the clock of a timed run by what any flush that stalls the command streamer takes.
    pub fn stall_for_flush(&mut self) {
        if self.options.timed {
            self.advance(self.machine.flush_cycles.into());
        }
    }

    pub(crate) fn advance(&mut self, cycles: Cycle) {
        self.clock = self.clock.wrapping_add(cycles);
    }

    /// Replaces [`Options::corrupt`].
    pub fn corrupt(&mut self, field: Option<(Stage, FieldKind)>) {
        self.options.corrupt = field;
    }

    /// Makes later timed dispatches and draws count the traffic of each of `ranges` on its own.
    pub fn distinguish(&mut self, ranges: ArgumentRanges) {
        self.ranges = ranges;
    }

    /// Makes later timed dispatches and draws leave their timelines with `recorder`.
    pub fn record(&mut self, recorder: Option<Recorder>) {
        self.recorder = recorder;
    }

    /// Makes later draws tell `observer` of the fragments at its pixel.
    pub fn observe_pixel(&mut self, observer: Option<Arc<dyn PixelObserver>>) {
        self.pixel_observer = observer;
    }

    pub fn monitor(&mut self, monitor: Option<Arc<dyn Monitor>>) {
        self.monitor = monitor;
    }

    pub fn options(&self) -> Options {
        self.options
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Runs a job, timed or functional. `groups` is the number that the source will give, if known.
    pub(crate) fn run<S: Stages>(
        &mut self,
        (stages, source): (&S, &mut impl Source<Work = S::Work>),
        programs: Programs,
        resources: Resources,
        memory: &mut Memory,
        groups: Option<u64>,
    ) -> Result<Totals, DispatchError> {
        let job = Job {
            machine: &self.machine,
            options: &self.options,
            garbage: &self.garbage,
            stages,
            programs,
            resources,
            ranges: &self.ranges,
            epoch: self.clock,
        };
        let watchdog = Watchdog::new(
            self.options.instruction_limit,
            self.monitor.as_deref(),
            groups,
        );
        let totals = match self.options.timed {
            true => {
                // A job that fails leaves the caches empty.
                let mut caches = std::mem::take(&mut self.caches);
                let recorder = self.recorder.as_ref();
                let totals = timed::run(&job, source, (memory, &mut caches), watchdog, recorder);
                totals.inspect(|_| self.caches = caches)
            }
            false => functional::run(&job, source, memory, watchdog),
        };
        // A value that the layout has lost may well be the cause of a fault.
        let totals = stages.misfit().map_or(totals, Err)?;
        self.advance(totals.cycles);
        Ok(totals)
    }
}
