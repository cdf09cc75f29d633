//! The fixed functions' traffic with memory and the URB.
//!
//! These units ask far enough ahead to hide a miss, so only a queue for bandwidth holds them up.

use eusim_core::dispatch::GpuAddress;
use eusim_core::machine::Machine;
use eusim_units::timing::{Cycle, L3, L3Access};
use eusim_units::{Attachment, LINE, LineAddress, Quad};

/// The fixed functions that have a cache of their own in front of the L3.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Vertices,
    DepthStencil,
    Colour,
    Output,
}

/// Skylake's PRM gives a slice, which fills 8 pixels a cycle, 32 KB for depth and 24 KB for colour.
/// Each stream gets the former.
const CACHED_LINES_PER_PIXEL_RATE: u32 = 32 * 1024 / LINE as u32 / 8;

struct StreamCache {
    /// A direct-mapped cache: each entry's line, and whether it has been written since its fill.
    lines: Vec<Option<(LineAddress, bool)>>,
    /// What has missed since the last turn at the L3.
    missed: Vec<(LineAddress, L3Access)>,
}

/// The default counts nothing, for a functional run.
#[derive(Default)]
pub(super) struct Traffic {
    caches: Option<[StreamCache; 4]>,
    urb_lines: u32,
}

impl Traffic {
    pub fn new(machine: &Machine) -> Self {
        let lines = machine.pipeline.pixels_per_cycle * CACHED_LINES_PER_PIXEL_RATE;
        let cache = |_| StreamCache {
            lines: vec![None; lines.next_power_of_two() as usize],
            missed: Vec::new(),
        };
        Self {
            caches: Some(std::array::from_fn(cache)),
            urb_lines: 0,
        }
    }

    #[inline]
    pub fn is_counted(&self) -> bool {
        self.caches.is_some()
    }

    #[inline]
    pub fn bytes(&mut self, stream: Stream, address: GpuAddress, length: usize, usage: L3Access) {
        let last = address.wrapping_add(length.max(1) as u64 - 1);
        self.ends(stream, [address, last], usage);
    }

    #[inline]
    pub fn quad(&mut self, stream: Stream, buffer: &Attachment, quad: Quad, usage: L3Access) {
        if self.is_counted() && quad.mask != 0 {
            self.ends(stream, buffer.corners(quad), usage);
        }
    }

    /// Touches the lines of an access's first and last bytes, which are all that it has.
    #[inline]
    fn ends(&mut self, stream: Stream, ends: [GpuAddress; 2], usage: L3Access) {
        let Some(caches) = &mut self.caches else {
            return;
        };
        let (cache, writes) = (&mut caches[stream as usize], usage != L3Access::Read);
        for address in ends {
            let (line, number) = (LineAddress::of(address), address as usize / LINE);
            let index = (number ^ number >> 7) & (cache.lines.len() - 1);
            // A line is charged when it is first written, and not when it is evicted.
            let missed = match cache.lines[index] {
                Some((held, is_dirty)) if held == line && (is_dirty || !writes) => continue,
                Some((held, _)) if held == line => L3Access::Write,
                _ => usage,
            };
            cache.lines[index] = Some((line, writes));
            cache.missed.push((line, missed));
        }
    }

    /// Counts an entry that a fixed function writes to the URB. The L3's banks read and write side
    /// by side, so the entry's read costs no more.
    pub fn urb_entry(&mut self, bytes: usize) {
        self.urb_lines = self.urb_lines.saturating_add(bytes.div_ceil(LINE) as u32);
    }

    /// Takes what has missed through the L3 at `now`. Gives the cycles until which the vertex
    /// fetcher, and the rasterizer, must wait for their backlog.
    pub fn forward(&mut self, l3: &mut L3, now: Cycle) -> [Cycle; 2] {
        let Some(caches) = &mut self.caches else {
            return [0; 2];
        };
        let [vertices, depth, colour, output] = caches.each_mut().map(|cache| {
            let missed = cache.missed.drain(..);
            let answers = missed.map(|(line, usage)| l3.access(now, now, line.into(), usage));
            answers.fold(0, Cycle::max)
        });
        let urb = l3.access_urb(now, std::mem::take(&mut self.urb_lines));
        [vertices.max(output).max(urb), depth.max(colour)]
            .map(|answered| answered.saturating_sub(l3.longest_unloaded_latency()))
    }
}
