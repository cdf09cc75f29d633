//! Traces each fragment thread that shades a chosen pixel, and keeps the last that wrote it.
//!
//! Which thread that is shows only after it has run and its depth test has been made. To run the
//! draw again would not do, since timing decides how pixels are packed into threads.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eusim_check::trace::{Choice, ChosenThread, LiveTrace};
use eusim_compare::target::Target;
use eusim_core::draw::{Draw, TargetOperation};
use eusim_core::layout::Layout;
use eusim_core::state::Stage;
use eusim_dispatch::{Fate, Lane, Output, PixelObserver};
use eusim_eu::{Observer, ThreadObserver, ThreadStart};
use eusim_units::{Memory, UnitError};

use crate::record::pixel::{History, Rejected, Shaded, Written};
use crate::record::{Counters, KernelId, Record};

pub(super) struct PixelWatch {
    pixel: [u32; 2],
    with_steps: bool,
    draw: Mutex<InDraw>,
}

#[derive(Default)]
struct InDraw {
    /// The threads that shade the pixel and have not been merged, each with its trace once it runs.
    threads: HashMap<u64, Option<(KernelId, LiveTrace)>>,
    /// The last write to each target, and how many there were.
    writes: BTreeMap<u8, (Write, u64)>,
    rejected: Rejected,
}

struct Write {
    kernel: KernelId,
    trace: LiveTrace,
    lane: Lane,
    output: Output,
}

/// Observes the threads of one fragment kernel.
struct Shading {
    watch: Arc<PixelWatch>,
    kernel: KernelId,
    layout: Layout,
}

impl PixelWatch {
    /// Gives `None` unless the thread is chosen by a pixel.
    pub fn new(Choice { thread, with_steps }: Choice) -> Option<Arc<Self>> {
        let ChosenThread::AtPixel(pixel) = thread else {
            return None;
        };
        Some(Arc::new(Self {
            pixel,
            with_steps,
            draw: Mutex::default(),
        }))
    }

    fn lock(&self) -> MutexGuard<'_, InDraw> {
        self.draw.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn observer(self: &Arc<Self>, kernel: KernelId, layout: &Layout) -> Box<dyn Observer> {
        match layout.stage {
            Stage::Fs => Box::new(Shading {
                watch: self.clone(),
                kernel,
                layout: layout.clone(),
            }),
            _ => Box::new(()),
        }
    }

    /// Adds what the draw that has just run did to the pixel. `kernels` has each of its shaders.
    pub fn add_draw(
        &self,
        record: &mut Record,
        (memory, draw): (&Memory, &Draw),
        kernels: (&[KernelId], &[Counters]),
    ) -> Result<(), UnitError> {
        let InDraw {
            mut writes,
            rejected,
            ..
        } = std::mem::take(&mut *self.lock());
        let mut history = std::mem::take(&mut record.pixel_history);
        let (operation, mut rejected) = (draw.pixel.operation, Some(rejected));
        for ((shader, &id), counters) in draw.shaders.iter().zip(kernels.0).zip(kernels.1) {
            let kernel = &record[id].kernel;
            if kernel.layout.stage != Stage::Fs {
                continue;
            }
            history.add_rejected(rejected.take().filter(|_| !kernel.is_drivers_own()));
            for (index, target) in Target::all(memory, &kernel.program, &shader.bindings)? {
                let has_drawn = counters.threads > 0;
                let known = history.target(record, (kernel, index, target), has_drawn);
                let Some(stored) = target.pixel(memory, self.pixel)? else {
                    continue;
                };
                let (kernel, shaded, times) = match (operation, writes.remove(&index)) {
                    (TargetOperation::Render, Some((write, times))) => {
                        let mut trace = write.trace.get();
                        trace.thread.lane = Some(write.lane.number);
                        let (output, depth) = (write.output.colour, write.output.depth);
                        let output = target.values(output);
                        let shaded = Shaded {
                            trace,
                            lane: write.lane,
                            output,
                            depth,
                            stored,
                        };
                        (write.kernel, Some(shaded), times)
                    }
                    // A fast clear's threads mark whole blocks, and none shades the pixel.
                    (TargetOperation::FastClear, _) if has_drawn => (id, None, 0),
                    _ => continue,
                };
                let written = Written {
                    dispatch: record.dispatches,
                    kernel: record[kernel].kernel.clone(),
                    index,
                    shaded,
                };
                known.add(written, times);
            }
        }
        record.pixel_history = history;
        Ok(())
    }

    pub fn finish(&self, record: &mut Record) {
        let history: History = std::mem::take(&mut record.pixel_history);
        let (pixel, traces) = history.conclude(self.pixel, record.is_scenario);
        (record.pixel, record.traces) = (Some(pixel), traces);
    }
}

impl PixelObserver for PixelWatch {
    fn pixel(&self) -> [u32; 2] {
        self.pixel
    }

    fn expect(&self, thread: u64) {
        self.lock().threads.insert(thread, None);
    }

    fn merged(&self, fate: Fate) {
        let draw = &mut *self.lock();
        match fate {
            Fate::OtherSamples => draw.rejected.other_samples += 1,
            Fate::FailedTest => draw.rejected.failed_test += 1,
            Fate::Discarded => draw.rejected.discarded += 1,
            Fate::Passed { outputs, .. } if outputs.is_empty() => draw.rejected.masked += 1,
            Fate::Passed {
                thread,
                lane,
                outputs,
            } => {
                let Some(Some((kernel, trace))) = draw.threads.get(&thread) else {
                    return;
                };
                for output in outputs {
                    let write = Write {
                        kernel: *kernel,
                        trace: trace.clone(),
                        lane,
                        output,
                    };
                    let earlier = draw.writes.get(&output.surface).map_or(0, |own| own.1);
                    draw.writes.insert(output.surface, (write, earlier + 1));
                }
            }
        }
    }

    fn retired(&self, thread: u64) {
        self.lock().threads.remove(&thread);
    }
}

impl Observer for Shading {
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        let mut draw = self.watch.lock();
        let expected = draw.threads.get_mut(&start.group[0].into())?;
        let (trace, steps) = LiveTrace::start(&self.layout, start, self.watch.with_steps);
        *expected = Some((self.kernel, trace));
        steps
    }
}
