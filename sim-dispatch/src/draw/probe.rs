//! Tells an observer what becomes of each fragment at one pixel of a draw.
//!
//! The pixel is the first sample of the first layer, which is what a picture of a target shows.

use std::collections::VecDeque;
use std::sync::Arc;

use eusim_core::draw::Draw;

use crate::work::coverage::Coverage;
use crate::work::{Fragments, Subspan, Write};

pub trait PixelObserver: Send + Sync {
    /// The pixel's column and row.
    fn pixel(&self) -> [u32; 2];

    /// A fragment thread that shades the pixel is about to be dispatched. Threads are known by their
    /// numbers in the draw.
    fn expect(&self, thread: u64);

    /// A fragment has come to its end, in the order of the primitives.
    fn merged(&self, fate: Fate);

    /// The thread's fragments have all been merged.
    fn retired(&self, thread: u64);
}

pub enum Fate {
    /// The primitive covers only other samples of the pixel.
    OtherSamples,
    /// The depth or the stencil test failed, before the shader or after it.
    FailedTest,
    /// The shader, its sample mask or an alpha test dropped the fragment.
    Discarded,
    /// The fragment passed. It has no outputs if every target is masked or absent.
    Passed {
        thread: u64,
        lane: Lane,
        outputs: Vec<Output>,
    },
}

#[derive(Clone, Copy, Default)]
pub struct Lane {
    pub number: u8,
    /// Which of its thread's polygons the lane shades, from 0, and how many the thread has.
    pub polygon: usize,
    pub polygons: usize,
}

/// What a lane sent to a render target.
#[derive(Clone, Copy)]
pub struct Output {
    /// The target's binding table index.
    pub surface: u8,
    pub colour: [u32; 4],
    pub depth: Option<f32>,
}

pub(super) struct Probe {
    observer: Arc<dyn PixelObserver>,
    pixel: [u32; 2],
    /// The thread that is being merged, and the lane of each of its coming subspans at the pixel.
    thread: u64,
    lanes: VecDeque<Lane>,
}

impl Probe {
    pub fn new(observer: Arc<dyn PixelObserver>) -> Self {
        Self {
            pixel: observer.pixel(),
            observer,
            thread: 0,
            lanes: VecDeque::new(),
        }
    }

    /// Which of a subspan's four pixels the probed one is.
    fn within(&self, subspan: &Subspan) -> Option<usize> {
        let place = (0..4).find(|&own| subspan.pixel(own) == self.pixel);
        place.filter(|_| subspan.polygon.surface.layer == 0)
    }

    /// The same, if the pixel's first sample is live.
    fn live_within(&self, subspan: &Subspan) -> Option<usize> {
        (self.within(subspan)).filter(|&pixel| has_first_sample(subspan.live, pixel))
    }

    /// The lanes of a thread that shade the pixel. A coarse pixel's lane shades all of its pixels.
    fn lanes(&self, fragments: &Fragments) -> VecDeque<Lane> {
        let (mut lanes, mut polygons) = (VecDeque::new(), Vec::new());
        for (slot, subspan) in fragments.slots() {
            polygons.push(Arc::as_ptr(&subspan.polygon));
            polygons.dedup();
            let own = match &subspan.coarse {
                None => Vec::from_iter(self.live_within(subspan)),
                Some(coarse) => (coarse.parts.iter())
                    .filter_map(|part| Some(coarse.locate(part, self.live_within(part)?).lane))
                    .collect(),
            };
            lanes.extend(own.into_iter().map(|lane| Lane {
                number: (4 * slot + lane) as u8,
                polygon: polygons.len() - 1,
                polygons: fragments.polygons,
            }));
        }
        lanes
    }

    /// Takes a subspan after the tests that come before shading.
    pub fn tested_early(&self, subspan: &Subspan) {
        let covered = subspan.covered;
        match self.within(subspan) {
            Some(pixel) if covered.of_pixel(pixel) == 0 => {}
            Some(pixel) if !has_first_sample(covered, pixel) => {
                self.observer.merged(Fate::OtherSamples)
            }
            Some(pixel) if !has_first_sample(subspan.live, pixel) => {
                self.observer.merged(Fate::FailedTest)
            }
            _ => {}
        }
    }

    pub fn dispatching(&self, thread: u64, fragments: &Fragments) {
        if !self.lanes(fragments).is_empty() {
            self.observer.expect(thread);
        }
    }

    pub fn merging(&mut self, thread: u64, fragments: &Fragments) {
        (self.thread, self.lanes) = (thread, self.lanes(fragments));
    }

    /// Takes a subspan of the thread that is being merged. `shaded` has the samples that the shader
    /// has left, and `passed` those that then passed the tests.
    pub fn merged(
        &mut self,
        draw: &Draw,
        (slot, subspan): (usize, &Subspan),
        writes: &[Write],
        [shaded, passed]: [Coverage; 2],
    ) {
        let Some(pixel) = self.live_within(subspan) else {
            return;
        };
        let (thread, own) = (self.thread, 4 * slot + pixel);
        let lane = self.lanes.pop_front().unwrap_or_default();
        let outputs = writes.iter().filter_map(|write| {
            let is_masked = draw.blend.targets[write.index % 8].write_disabled == [true; 4];
            let surface = (write.surface).filter(|_| write.mask >> own & 1 != 0 && !is_masked);
            surface.map(|surface| Output {
                surface,
                colour: write.colour(own, false),
                depth: write.depth(own),
            })
        });
        self.observer.merged(match () {
            _ if !has_first_sample(shaded, pixel) => Fate::Discarded,
            _ if !has_first_sample(passed, pixel) => Fate::FailedTest,
            _ => Fate::Passed {
                thread,
                lane,
                outputs: outputs.collect(),
            },
        });
        if self.lanes.is_empty() {
            self.observer.retired(thread);
        }
    }
}

fn has_first_sample(coverage: Coverage, pixel: usize) -> bool {
    coverage.of_pixel(pixel) & 1 != 0
}
