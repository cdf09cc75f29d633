//! Tracks fast clears. eusim writes real pixels, but hardware only marks a slice as cleared, and
//! looks the clear value up at each use. Drivers rely on that: they clear a marked slice again by
//! changing the value alone. So slices that are still wholly marked are remembered, and refilled.
//!
//! A surface always holds plain pixels. So a fast clear's threads fill them, a resolve's change
//! nothing, and `ld_mcs` gives each sample its own plane. A depth clear by `3DSTATE_WM_HZ_OP` takes
//! no time.

mod untyped;
mod zeroed_hiz;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_core::draw::{DepthStencil, Rectangle};
use eusim_core::platform::{Compression, Generation};
use eusim_units::{Channels, DepthStencilBuffers, Memory, RenderTarget, UnitError};

pub(super) use self::untyped::ClearColour;
use self::untyped::UntypedClears;
pub(super) use self::zeroed_hiz::HizSlice;
use self::zeroed_hiz::ZeroedHiz;

/// The limit on remembered slices. Nothing reports that a surface has been freed.
const MOST_SLICES: usize = 1 << 14;

/// A surface's address, a level and a layer.
type Slice = (GpuAddress, u32, u32);

struct Cleared {
    target: RenderTarget,
    /// The layer, counted from the first of the target's view.
    layer: u32,
    colour: Channels,
}

/// A fast-cleared area in the first layer of `buffers`.
pub(super) struct ClearedDepth {
    pub buffers: DepthStencilBuffers,
    pub area: Rectangle,
    pub depth: f32,
}

impl ClearedDepth {
    fn change(&mut self, depth: f32, memory: &mut Memory) -> Result<(), UnitError> {
        match std::mem::replace(&mut self.depth, depth) == depth {
            true => Ok(()),
            false => self.buffers.clear(memory, self.area, Some(depth), None),
        }
    }
}

/// The range of all levels and layers of `target`'s surface.
fn slices_of(target: &RenderTarget) -> RangeInclusive<Slice> {
    let (address, ..) = target.slice(0);
    (address, 0, 0)..=(address, u32::MAX, u32::MAX)
}

#[derive(Default)]
pub(crate) struct Clears {
    colour: BTreeMap<Slice, Cleared>,
    depth: BTreeMap<Slice, ClearedDepth>,
    pub untyped: UntypedClears,
    pub zeroed: ZeroedHiz,
    /// The addresses that commands have stored to since the last [`Self::settle`].
    stored: Vec<GpuAddress>,
}

fn remember<T>(slices: &mut BTreeMap<Slice, T>, slice: Slice, value: T) {
    if slices.len() == MOST_SLICES {
        slices.pop_first();
    }
    slices.insert(slice, value);
}

impl Cleared {
    /// Refills the slice with `colour`. Returns false if the slice no longer held its old colour,
    /// which means that something has written to it.
    fn recolour(&mut self, colour: Channels, memory: &mut Memory) -> bool {
        let old = std::mem::replace(&mut self.colour, colour);
        old == colour
            || self.target.holds_only(memory, self.layer, old) == Ok(true)
                && self.target.fill(memory, self.layer, colour).is_ok()
    }
}

impl Clears {
    /// The part of this state that an isolated dispatch needs. Fast clears are left out, since they
    /// have already been written to its memory.
    pub fn without_fast_clears(&self) -> Self {
        Self {
            zeroed: self.zeroed.marking_on_use(),
            ..Self::default()
        }
    }

    pub fn note_store(&mut self, address: GpuAddress) {
        if !self.colour.is_empty() || !self.untyped.is_empty() {
            self.stored.push(address & !15);
        }
    }

    /// Refills the slices whose clear colours in memory have been changed by commands.
    pub fn settle(&mut self, memory: &mut Memory) {
        if self.stored.is_empty() {
            return;
        }
        self.stored.sort_unstable();
        self.colour.retain(|_, cleared| {
            let address = cleared.target.clear_colour_address();
            address.is_none_or(|address| self.stored.binary_search(&address).is_err())
                || (cleared.target.clear_colour(memory))
                    .is_ok_and(|colour| cleared.recolour(colour, memory))
        });
        self.untyped.settle(&self.stored, memory);
        self.stored.clear();
    }

    /// Applies the clear colours of the first `count` surfaces in a binding table to their marked
    /// slices. An entry that cannot be read is an error only if a thread uses it.
    pub fn bind(
        &mut self,
        generation: Generation,
        (bindings, count): (&Bindings, u32),
        starts_with_target: bool,
        memory: &mut Memory,
    ) {
        if generation.caps().compression == Compression::Unified {
            return;
        }
        for index in 0..count {
            if let Ok(Some(target)) =
                RenderTarget::compressed(generation, memory, bindings, index as u8)
                && let Ok(colour) = target.clear_colour(memory)
            {
                match target.is_depth() {
                    true => self.bind_depth(&target, memory),
                    false => {
                        self.bind_surface(&target, starts_with_target && index == 0, colour, memory)
                    }
                }
            }
        }
    }

    fn bind_depth(&mut self, texture: &RenderTarget, memory: &mut Memory) {
        if let Some((address, depth)) = texture.zeroable_hiz(memory) {
            for level in texture.levels() {
                for layer in 0..texture.layers() {
                    let slice = HizSlice {
                        address,
                        level,
                        layer: texture.slice(layer).2,
                    };
                    if self.zeroed.needs_fill(slice, memory) {
                        // A texel that cannot be written is an error only if a thread reads it.
                        let _ =
                            texture.fill_level(memory, level, layer, [depth.to_bits(), 0, 0, 0]);
                    }
                }
            }
        }
        let slices = slices_of(texture);
        self.depth.retain(|slice, cleared| {
            let depth = slices
                .contains(slice)
                .then(|| cleared.buffers.clear_value(texture, memory));
            depth
                .flatten()
                .is_none_or(|depth| cleared.change(depth, memory).is_ok())
        });
    }

    fn bind_surface(
        &mut self,
        target: &RenderTarget,
        is_drawn_to: bool,
        colour: Channels,
        memory: &mut Memory,
    ) {
        self.untyped.show(target, memory);
        // iris makes a multisampled surface with every bit of its MCS set, which means cleared.
        for layer in 0..target.layers() {
            if let Some(mcs) = target.mcs_address(layer)
                && memory.get(mcs) == Ok(u64::MAX)
                && memory.write(mcs, &[0; 8]).is_ok()
                && target.fill(memory, layer, colour).is_ok()
            {
                self.mark(target, layer, colour);
            }
        }
        let slices = self.colour.range_mut(slices_of(target));
        let slices =
            slices.filter(|&(&(_, level, layer), _)| target.shows(level, layer, is_drawn_to));
        let written = slices
            .filter_map(|(&slice, cleared)| (!cleared.recolour(colour, memory)).then_some(slice));
        for slice in written.collect::<Vec<_>>() {
            self.colour.remove(&slice);
        }
    }

    pub fn mark(&mut self, target: &RenderTarget, layer: u32, colour: Channels) {
        if self.untyped.take(target, layer, colour) {
            return;
        }
        let cleared = Cleared {
            target: target.clone(),
            layer,
            colour,
        };
        remember(&mut self.colour, target.slice(layer), cleared);
    }

    /// Forgets the fast clear of a layer that is drawn to or resolved.
    pub fn unmark(&mut self, target: &RenderTarget, layer: u32) {
        self.colour.remove(&target.slice(layer));
        self.untyped.note_written(target, layer);
    }

    pub(super) fn mark_depth(&mut self, state: &DepthStencil, cleared: ClearedDepth) {
        if let Some((_, surface)) = state.depth_buffer {
            remember(
                &mut self.depth,
                (surface.address, surface.level, surface.first_layer),
                cleared,
            );
        }
    }

    /// Gives the depth buffer's marked layers the clear value, if any. Forgets them if `unmarks`.
    pub fn use_depth(
        &mut self,
        state: &DepthStencil,
        value: Option<f32>,
        unmarks: bool,
        memory: &mut Memory,
    ) -> Result<(), UnitError> {
        let Some((_, surface)) = state.depth_buffer else {
            return Ok(());
        };
        for layer in 0..surface.layers {
            let slice = (surface.address, surface.level, surface.first_layer + layer);
            if let (Some(cleared), Some(value)) = (self.depth.get_mut(&slice), value) {
                cleared.change(value, memory)?;
            }
            if unmarks {
                self.depth.remove(&slice);
            }
        }
        Ok(())
    }
}
