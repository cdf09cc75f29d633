//! Fast clears that tell neither the format nor the colour.
//!
//! A fast clear only marks memory as cleared. Whichever surface later reads that memory supplies the
//! format and the clear colour. On Xe-HPG, Mesa 26 makes use of that: it clears a surface's tiles
//! through another description of them, as R32G32B32A32_UINT with a dummy colour. So such memory is
//! filled again once the state of a surface that covers it is seen.

use std::collections::HashSet;
use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_core::platform::Generation;
use eusim_units::{Channels, Memory, RenderTarget};

/// The limit on remembered clears. Nothing reports that a surface has been freed.
const MOST_CLEARS: usize = 1 << 12;
/// How far a bindless surface's state can lie from its base.
const BINDLESS_REACH: u64 = 1 << 32;
/// The bytes of a clear colour's four raw channels. For a narrower pixel, its packed value follows.
const RAW_BYTES: usize = 16;

/// Where a surface's clear colour is in memory, and the size of the surface's pixels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ClearColour {
    pub address: GpuAddress,
    pub pixel_bytes: usize,
}

impl ClearColour {
    fn of(surface: &RenderTarget) -> Option<Self> {
        Some(Self {
            address: surface.clear_colour_address()?,
            pixel_bytes: surface.pixel_bytes(),
        })
    }

    /// The packed clear colour, repeated to fill 16 bytes.
    fn pattern(self, memory: &Memory) -> Option<Channels> {
        let colour: [u8; 32] = memory.get(self.address).ok()?;
        let pixel = match self.pixel_bytes {
            bytes @ ..RAW_BYTES => &colour[RAW_BYTES..][..bytes],
            _ => &colour[..RAW_BYTES],
        };
        let pattern: [u8; 16] = std::array::from_fn(|byte| pixel[byte % pixel.len()]);
        Some(bytemuck::cast(pattern))
    }
}

/// One fast-cleared layer of an untyped target, whose pixels have 16 bytes.
struct UntypedClear {
    target: RenderTarget,
    layer: u32,
    extent: Range<GpuAddress>,
    /// The real surface's clear colour, or the target's dummy until that surface has been seen.
    colour: ClearColour,
    /// The 16 bytes with which the memory was last filled.
    pattern: Channels,
    /// The layers of the real surface that have been drawn to or resolved since, and are left alone.
    written: Vec<(RenderTarget, u32)>,
    /// Whether this batch's bindless heap has been searched for the real surface.
    is_searched: bool,
}

impl UntypedClear {
    fn overlaps(&self, other: &Range<GpuAddress>) -> bool {
        self.extent.start < other.end && other.start < self.extent.end
    }

    /// Refills the memory with the current colour. Returns false if the memory no longer held the
    /// old pattern, which means that something has written to it.
    fn refill(&mut self, memory: &mut Memory) -> bool {
        let Some(pattern) = self.colour.pattern(memory) else {
            return false;
        };
        let old = std::mem::replace(&mut self.pattern, pattern);
        if old == pattern {
            return true;
        }
        let written = (self.written.iter()).flat_map(|(surface, layer)| surface.addresses(*layer));
        let written = HashSet::<_>::from_iter(written.map(|address| address & !15));
        let cleared =
            || (self.target.addresses(self.layer)).filter(|address| !written.contains(address));
        cleared().all(|address| memory.get(address) == Ok(old))
            && cleared().all(|address| memory.write(address, bytemuck::bytes_of(&pattern)).is_ok())
    }
}

#[derive(Default)]
pub(crate) struct UntypedClears(Vec<UntypedClear>);

impl UntypedClears {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Starts to track a layer that is being filled with `pattern`. Returns false, and does
    /// nothing, if the target tells the real format.
    pub fn take(&mut self, target: &RenderTarget, layer: u32, pattern: Channels) -> bool {
        let Some(colour) = ClearColour::of(target).filter(|_| target.is_untyped()) else {
            return false;
        };
        (self.0).retain(|old| old.target.slice(old.layer) != target.slice(layer));
        if self.0.len() == MOST_CLEARS {
            self.0.remove(0);
        }
        self.0.push(UntypedClear {
            target: target.clone(),
            layer,
            extent: target.extent(layer),
            colour,
            pattern,
            written: Vec::new(),
            is_searched: false,
        });
        true
    }

    /// Gives `surface`'s clear colour to the cleared memory that the surface covers.
    pub fn show(&mut self, surface: &RenderTarget, memory: &mut Memory) {
        if !self.is_empty()
            && let Some(colour) = ClearColour::of(surface)
        {
            self.identify(surface.reach(), colour, memory);
        }
    }

    /// Gives the cleared memory within `extent` its colour.
    pub fn identify(
        &mut self,
        extent: Range<GpuAddress>,
        colour: ClearColour,
        memory: &mut Memory,
    ) {
        self.0.retain_mut(|clear| {
            // The dummy colour of another untyped clear says nothing about the real surface.
            if !clear.overlaps(&extent) || ClearColour::of(&clear.target) == Some(colour) {
                return true;
            }
            // Memory that one surface has written, and another now covers, has been freed in between.
            let is_stale = clear.colour != colour && !clear.written.is_empty();
            clear.colour = colour;
            !is_stale && clear.refill(memory)
        });
    }

    /// Refills the memory whose clear colour is at one of the `stored` addresses, which are sorted.
    pub fn settle(&mut self, stored: &[GpuAddress], memory: &mut Memory) {
        self.0.retain_mut(|clear| {
            let parts = [0, RAW_BYTES as u64].map(|offset| clear.colour.address + offset);
            parts.iter().all(|part| stored.binary_search(part).is_err()) || clear.refill(memory)
        });
    }

    /// Whether some cleared memory's real surface is unknown, and not yet searched for in this
    /// batch.
    pub fn needs_search(&self) -> bool {
        let is_unknown =
            |clear: &UntypedClear| ClearColour::of(&clear.target) == Some(clear.colour);
        (self.0.iter()).any(|clear| !clear.is_searched && is_unknown(clear))
    }

    /// Looks for real surfaces among the states in the bindless heap at `base`, since a shader can
    /// reach a surface without a binding table.
    pub fn search(&mut self, generation: Generation, base: GpuAddress, memory: &mut Memory) {
        self.0.iter_mut().for_each(|clear| clear.is_searched = true);
        let buffers = Vec::from_iter(memory.buffers_within(base..base + BINDLESS_REACH));
        for address in buffers.into_iter().flat_map(|buffer| buffer.step_by(64)) {
            if let Ok(state) = memory.get(address)
                && let Ok(Some(surface)) = RenderTarget::of_compressed_state(generation, state)
            {
                self.show(&surface, memory);
            }
        }
    }

    /// Allows a new search, since the next batch may bring other states to the bindless heap.
    pub fn end_batch(&mut self) {
        self.0
            .iter_mut()
            .for_each(|clear| clear.is_searched = false);
    }

    /// Notes a layer that is drawn to or resolved, so that refills skip it. A clear can span
    /// several layers, and is forgotten if it lies within this one.
    pub fn note_written(&mut self, surface: &RenderTarget, layer: u32) {
        if self.is_empty() {
            return;
        }
        let (extent, slice) = (surface.extent(layer), surface.slice(layer));
        self.0.retain_mut(|clear| {
            let is_known = |(old, layer): &(RenderTarget, u32)| old.slice(*layer) == slice;
            if clear.overlaps(&extent) && !clear.written.iter().any(is_known) {
                clear.written.push((surface.clone(), layer));
            }
            clear.extent.start < extent.start || extent.end < clear.extent.end
        });
    }
}
