//! Who last wrote a chosen pixel.

use std::collections::BTreeMap;
use std::sync::Arc;

use eusim_check::trace::{Trace, Value};
use eusim_compare::target::{StoredPixel, Target};
use eusim_core::dispatch::GpuAddress;
use eusim_core::finding::Witness;
use eusim_dispatch::Lane;
use itertools::Itertools;
use serde::Serialize;

use super::last_targets::picture_file;
use super::{Kernel, Record};

pub struct Pixel {
    /// The pixel's column and row in a saved picture.
    pub at: [u32; 2],
    /// The last write: one at most, or in a scenario one for each width. Each that has a thread has
    /// its trace among the record's, in this order.
    pub writes: Vec<PixelWrite>,
    /// The last writes to the program's other targets, the latest first.
    pub elsewhere: Vec<PixelWrite>,
    pub rejected: Rejected,
    /// The sizes of the targets that were drawn to.
    sizes: Vec<[u32; 2]>,
}

/// What one lane wrote to the pixel.
pub struct PixelWrite {
    pub dispatch: u64,
    pub kernel: Arc<Kernel>,
    /// The thread and its lane. A fast clear has none.
    pub thread: Option<Witness>,
    /// If the thread has several polygons, which of them the lane shades and how many there are.
    pub polygon: Option<(usize, usize)>,
    pub depth: Option<f32>,
    pub targets: Vec<TargetWrite>,
}

#[derive(Serialize)]
pub struct TargetWrite {
    /// The target's binding table index.
    pub target: u8,
    /// The file to which `--save` writes the target.
    pub picture: String,
    /// The shader's colour, before blending and before it is converted to the target's format. A fast
    /// clear has neither this nor the next two.
    pub output: Option<[Value; 4]>,
    /// What the target then held.
    pub stored: Option<[Value; 4]>,
    /// The same, as the picture has it.
    pub rgba: Option<[u8; 4]>,
    /// How many fragments of the program's have written the pixel in this target.
    pub fragments: u64,
}

/// Counts of the program's fragments at the pixel that wrote nothing.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Rejected {
    /// The fragments that failed the depth or the stencil test.
    pub failed_test: u64,
    /// The fragments that the shader, its sample mask or an alpha test dropped.
    pub discarded: u64,
    /// The fragments that passed, with every colour write off.
    pub masked: u64,
    /// The fragments that cover only other samples than the first, which is the one that a picture shows.
    pub other_samples: u64,
}

impl Rejected {
    /// The counts in words, unless all are zero.
    pub fn in_words(&self) -> Option<String> {
        let counts = [
            (self.failed_test, "failed the depth or stencil test"),
            (self.discarded, "discarded"),
            (self.masked, "with no colour write"),
            (self.other_samples, "on other samples than the first"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let words = counts
            .map(|(count, fate)| format!("{count} {fate}"))
            .join(", ");
        (!words.is_empty()).then_some(words)
    }
}

impl Pixel {
    /// Why there is no write to show, if there is none.
    pub fn why_unwritten(&self, dispatch: Option<u64>) -> Option<String> {
        let [x, y] = self.at;
        let sizes = self.sizes.iter();
        let scope = dispatch.map_or(String::new(), |own| format!(" in dispatch {own}"));
        let cause = match self.rejected.in_words() {
            _ if !self.writes.is_empty() => return None,
            _ if self.sizes.is_empty() => "no fragment shader has a render target".to_owned(),
            _ if sizes
                .clone()
                .all(|&[width, height]| x >= width || y >= height) =>
            {
                let sizes = sizes.map(|[width, height]| format!("{width}x{height}"));
                let sizes = sizes.take(8).join(", ");
                format!("it is outside every render target ({sizes}); X and Y count from 0")
            }
            Some(words) => format!("of the fragments there, {words}"),
            None => "no primitive covers it".to_owned(),
        };
        Some(format!("nothing wrote pixel ({x}, {y}){scope}: {cause}"))
    }
}

/// What has happened at the pixel so far.
#[derive(Default)]
pub(crate) struct History {
    /// Each target by its address. Each width of a scenario has its own, and so its dispatch too.
    targets: BTreeMap<(Option<u64>, GpuAddress), TargetHistory>,
    rejected: Rejected,
}

#[derive(Default)]
pub(crate) struct TargetHistory {
    size: [u32; 2],
    picture: String,
    /// Whether the program itself has drawn to the target.
    is_programs: bool,
    is_mip_level: bool,
    fragments: u64,
    last: Option<Written>,
}

pub(crate) struct Written {
    pub dispatch: u64,
    pub kernel: Arc<Kernel>,
    pub index: u8,
    /// `None` for a fast clear.
    pub shaded: Option<Shaded>,
}

pub(crate) struct Shaded {
    pub trace: Trace,
    pub lane: Lane,
    pub output: [Value; 4],
    pub depth: Option<f32>,
    pub stored: StoredPixel,
}

impl Written {
    fn writer(&self) -> (u64, Option<Witness>) {
        let thread = self.shaded.as_ref().map(|own| own.trace.thread);
        (self.dispatch, thread)
    }
}

impl TargetHistory {
    /// `fragments` counts the writes of this draw, of which `written` is the last.
    pub fn add(&mut self, written: Written, fragments: u64) {
        if !written.kernel.is_drivers_own() {
            self.fragments += fragments;
        }
        self.last = Some(written);
    }
}

impl History {
    pub fn add_rejected(&mut self, more: Option<Rejected>) {
        let (sum, more) = (&mut self.rejected, more.unwrap_or_default());
        sum.failed_test += more.failed_test;
        sum.discarded += more.discarded;
        sum.masked += more.masked;
        sum.other_samples += more.other_samples;
    }

    /// The history of a target of the record's current draw. `has_drawn` says whether the kernel
    /// had any thread.
    pub fn target(
        &mut self,
        record: &Record,
        (kernel, index, target): (&Kernel, u8, Target),
        has_drawn: bool,
    ) -> &mut TargetHistory {
        let (draw, width) = (record.dispatches, record.is_scenario);
        let key = (width.then_some(draw), target.address());
        let known = self.targets.entry(key).or_default();
        (known.size, known.is_mip_level) = (target.size, target.is_mip_level);
        known.is_programs |= !kernel.is_drivers_own();
        if has_drawn || known.picture.is_empty() {
            known.picture = picture_file(draw, width.then_some(kernel.layout.simd), index);
        }
        known
    }

    /// Chooses the writes to show, and gives the traces of their threads.
    ///
    /// A driver's copy of the finished picture is often the very last write. So the program's own
    /// writes come first, then the driver's to the program's targets, and mip levels last.
    pub fn conclude(self, at: [u32; 2], is_scenario: bool) -> (Pixel, Vec<Trace>) {
        let has_programs = self.targets.values().any(|own| own.is_programs);
        let sizes = self.targets.values().map(|own| own.size).unique().collect();
        let targets = self.targets.into_values();
        let targets = targets.filter(|own| own.is_programs || !has_programs);
        let mut targets =
            Vec::from_iter(targets.filter_map(|mut own| Some((own.last.take()?, own))));
        targets.sort_by_key(|(last, target)| {
            let latest_first = if is_scenario {
                last.dispatch
            } else {
                !last.dispatch
            };
            let thread = last.writer().1.map(|own| (own.group[0], own.lane));
            let rank = (last.kernel.is_drivers_own(), target.is_mip_level);
            (rank, latest_first, std::cmp::Reverse(thread), last.index)
        });
        let mut pixel = Pixel {
            at,
            writes: Vec::new(),
            elsewhere: Vec::new(),
            rejected: self.rejected,
            sizes,
        };
        let mut traces = Vec::new();
        for alike in targets.chunk_by(|(a, _), (b, _)| a.writer() == b.writer()) {
            let (first, _) = &alike[0];
            let lane = first.shaded.as_ref().map(|own| own.lane);
            let shared = lane.filter(|own| own.polygons > 1);
            let write = PixelWrite {
                dispatch: first.dispatch,
                kernel: first.kernel.clone(),
                thread: first.writer().1,
                polygon: shared.map(|own| (own.polygon, own.polygons)),
                depth: first.shaded.as_ref().and_then(|own| own.depth),
                targets: Vec::from_iter(alike.iter().map(|(last, target)| TargetWrite {
                    target: last.index,
                    picture: target.picture.clone(),
                    output: last.shaded.as_ref().map(|own| own.output),
                    stored: last.shaded.as_ref().map(|own| own.stored.channels),
                    rgba: last.shaded.as_ref().map(|own| own.stored.rgba),
                    fragments: target.fragments,
                })),
            };
            let earlier = pixel.writes.last();
            if earlier.is_none_or(|own| is_scenario && own.dispatch != write.dispatch) {
                traces.extend(first.shaded.as_ref().map(|own| own.trace.clone()));
                pixel.writes.push(write);
            } else {
                pixel.elsewhere.push(write);
            }
        }
        (pixel, traces)
    }
}
