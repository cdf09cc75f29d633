//! A render target.

use std::ops::{Range, RangeInclusive};

use eusim_core::bits::{Bits, bit, bits, set_bits};
use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_core::draw::{Rectangle, TargetBlend};
use eusim_core::platform::{Compression, Generation};

use super::blend::{Operands, logic_op};
use super::{Attachment, Quad};
use crate::{
    Channels, Dimension, Format, Memory, Numeric, Select, SurfaceState, Tiling, UnitError, View,
};

/// Dwords of `RENDER_SURFACE_STATE`.
const AUXILIARY: usize = 6;
const AUXILIARY_ADDRESS: usize = 10;
const CLEAR_COLOUR: usize = 12;
const AUXILIARY_MODE: Bits = bits(2, 0);
const AUXILIARY_PITCH: Bits = bits(12, 3);
const AUXILIARY_QPITCH: Bits = bits(30, 16);
/// A flag in the low bits of the auxiliary address.
const HAS_CLEAR_ADDRESS: Bits = bit(10);
const HIERARCHICAL_DEPTH: u32 = 3;
/// A flag in the surface state's dword 2, from Gen12 on.
const IS_DEPTH: Bits = bit(31);
const ADDRESS_MASK: GpuAddress = (1 << 48) - 1;

fn state(memory: &Memory, bindings: &Bindings, index: u8) -> Result<[u32; 16], UnitError> {
    let bases = &bindings.bases;
    let entry = u64::from(bindings.binding_table.0) + 4 * u64::from(index);
    let offset = memory.get::<u32>(bases.binding_table_pool.wrapping_add(entry))? & !63;
    memory.get(bases.surface_state.wrapping_add(offset.into()))
}

#[derive(Clone)]
pub struct RenderTarget {
    generation: Generation,
    state: [u32; 16],
    view: View,
    is_swizzled: bool,
    attachment: Attachment,
}

impl RenderTarget {
    /// The surface at `index` in the binding table, unless it is the null surface.
    pub fn new(
        generation: Generation,
        memory: &Memory,
        bindings: &Bindings,
        index: u8,
    ) -> Result<Option<Self>, UnitError> {
        Self::of_state(generation, state(memory, bindings, index)?)
    }

    /// Like [`Self::new`], but `None` unless the surface has an auxiliary surface.
    pub fn compressed(
        generation: Generation,
        memory: &Memory,
        bindings: &Bindings,
        index: u8,
    ) -> Result<Option<Self>, UnitError> {
        Self::of_compressed_state(generation, state(memory, bindings, index)?)
    }

    /// Like [`Self::compressed`], from the dwords of a `RENDER_SURFACE_STATE`.
    pub fn of_compressed_state(
        generation: Generation,
        state: [u32; 16],
    ) -> Result<Option<Self>, UnitError> {
        match AUXILIARY_MODE.of(state[AUXILIARY]) {
            0 => Ok(None),
            _ => Self::of_state(generation, state),
        }
    }

    fn of_state(generation: Generation, state: [u32; 16]) -> Result<Option<Self>, UnitError> {
        let view = SurfaceState::new(state).view(generation)?;
        let layout = view.image.layout();
        if layout.format.is_compressed() {
            return Err(UnitError::NotModelled("a compressed render target".into()));
        }
        Ok((layout.dimension != Dimension::Null).then(|| Self {
            generation,
            state,
            view,
            is_swizzled: view.selects != [0, 1, 2, 3].map(Select::Channel),
            attachment: Attachment::new(view.image, view.mip_count, view.first_layer, view.layers),
        }))
    }

    pub fn read(&self, memory: &Memory, quad: Quad) -> Result<[Channels; 4], UnitError> {
        let texels = self.attachment.read(memory, quad)?;
        Ok(texels.map(|texel| self.view.select(texel)))
    }

    pub fn attachment(&self) -> &Attachment {
        &self.attachment
    }

    /// Whether [`Self::replace`] does all that [`Self::write`] would.
    pub fn is_replaced(&self, blend: &TargetBlend) -> bool {
        self.view.image.layout().format.is_unorm_bytes()
            && !self.is_swizzled
            && blend.write_disabled == [false; 4]
            && blend.logic_op.is_none()
            && blend.equations.is_none()
    }

    /// Some pixels as [`Self::replace`] takes them. `channels` is indexed by channel, then pixel.
    #[inline(always)]
    pub fn encode<const N: usize>(&self, channels: [[u32; N]; 4]) -> [u32; N] {
        self.view.image.layout().format.encode_bytes(channels)
    }

    /// The fast path of [`Self::write`], where [`Self::is_replaced`] holds.
    #[inline(always)]
    pub fn replace(
        &self,
        memory: &mut Memory,
        quad: Quad,
        dwords: [u32; 4],
    ) -> Result<(), UnitError> {
        self.attachment.store_quad(memory, quad, dwords)
    }

    /// Like [`Self::replace`], for whole quads from `first` to the right. Returns whether it has
    /// stored all, which is when they lie in the target and in one page. Storing again does no harm.
    #[inline(always)]
    pub fn replace_row(
        &self,
        memory: &mut Memory,
        first: Quad,
        quads: &[[u32; 4]],
    ) -> Result<bool, UnitError> {
        self.attachment.store_row(memory, first, quads)
    }

    /// Blends and writes a quad. `colours` gives a pixel's colour, or with `true` its second colour
    /// for dual-source blending.
    #[inline]
    pub fn write(
        &self,
        memory: &mut Memory,
        quad: Quad,
        (blend, constant): (&TargetBlend, [f32; 4]),
        colours: impl Fn(usize, bool) -> Channels,
    ) -> Result<(), UnitError> {
        let format = &self.view.image.layout().format;
        let unselect = |channels| match self.is_swizzled {
            true => self.view.unselect(channels),
            false => channels,
        };
        let [r, g, b, a] = blend.write_disabled;
        let [r, g, b, a] = unselect([r.into(), g.into(), b.into(), a.into()]);
        let mask = !(r | g << 1 | b << 2 | a << 3) as u8 & 0xf;
        let logic = blend
            .logic_op
            .filter(|_| !matches!(format.numeric(), Numeric::Float | Numeric::Srgb));
        let equations = blend
            .equations
            .filter(|_| !format.is_integer() && blend.logic_op.is_none());
        self.attachment.update(memory, quad, |pixel, bytes| {
            let mut colour = colours(pixel, false);
            if let Some(equations) = equations {
                let operands = Operands {
                    source: self.clamped(bytemuck::cast(colour)),
                    second: self.clamped(bytemuck::cast(colours(pixel, true))),
                    destination: bytemuck::cast(self.view.select(format.decode(bytes))),
                    constant: self.clamped(constant),
                };
                colour = bytemuck::cast(operands.blend(equations));
            }
            colour = unselect(colour);
            if let Some(table) = logic {
                let mut result = [0; 32];
                format.encode(colour, &mut result);
                for (source, &destination) in result.iter_mut().zip(&bytes[..format.bytes()]) {
                    *source = logic_op(table, *source, destination);
                }
                colour = format.decode(&result);
            }
            format.encode_masked(colour, mask, bytes);
        })
    }

    /// Clamps an input of blending to the format's range.
    fn clamped(&self, colour: [f32; 4]) -> [f32; 4] {
        let least: f32 = match self.view.image.layout().format.numeric() {
            Numeric::Unorm | Numeric::Srgb => 0.0,
            Numeric::Snorm => -1.0,
            _ => return colour,
        };
        colour.map(|channel| {
            if channel.is_nan() {
                0.0
            } else {
                channel.clamp(least, 1.0)
            }
        })
    }

    pub fn layers(&self) -> u32 {
        self.view.layers
    }

    /// Identifies a layer of the view: the surface's address, the level, and the layer's index in
    /// the whole surface.
    pub fn slice(&self, layer: u32) -> (GpuAddress, u32, u32) {
        let (base, view) = (self.view.image.layout().base, &self.view);
        (
            base & ADDRESS_MASK,
            view.mip_count,
            view.first_layer + layer,
        )
    }

    /// Whether the view includes `level` and the surface's `layer`. A render target has one level,
    /// whereas a texture has a range.
    pub fn shows(&self, level: u32, layer: u32, is_drawn_to: bool) -> bool {
        let view = &self.view;
        let levels = match is_drawn_to {
            true => view.mip_count..=view.mip_count,
            false => view.min_lod..=view.min_lod + view.mip_count,
        };
        levels.contains(&level) && layer.wrapping_sub(view.first_layer) < view.layers
    }

    pub fn pixel_bytes(&self) -> usize {
        self.view.image.layout().format.bytes()
    }

    /// Whether the state may be the raw view of another surface's memory that Mesa uses for a fast
    /// clear.
    pub fn is_untyped(&self) -> bool {
        let layout = self.view.image.layout();
        self.generation.caps().compression == Compression::FlatCcs
            && layout.samples == 1
            && layout.format == Format::raw(16)
    }

    /// The address after the last pixel of a level, in one of the state's layers.
    fn end(&self, level: u32, layer: u32) -> GpuAddress {
        let image = &self.view.image;
        let [width, height, _] = image.layout().level_size(level);
        let plane = image.plane(level, self.view.first_layer + layer, 0);
        (plane.address(width.saturating_sub(1), height.saturating_sub(1)) & ADDRESS_MASK) + 1
    }

    /// The addresses from the first pixel of a render target's layer to its last.
    pub fn extent(&self, layer: u32) -> Range<GpuAddress> {
        let view = &self.view;
        let plane = (view.image).plane(view.mip_count, view.first_layer + layer, 0);
        plane.address(0, 0) & ADDRESS_MASK..self.end(view.mip_count, layer)
    }

    /// The addresses from the surface's start to the last pixel that the state reaches, as a render
    /// target or as a texture.
    pub fn reach(&self) -> Range<GpuAddress> {
        let view = &self.view;
        let levels = 0..=*self.levels().end();
        let ends = levels.map(|level| self.end(level, view.layers.saturating_sub(1)));
        view.image.layout().base & ADDRESS_MASK..ends.max().unwrap_or(0)
    }

    /// The address of each pixel of a render target's layer.
    pub fn addresses(&self, layer: u32) -> impl Iterator<Item = GpuAddress> {
        self.attachment
            .quads(Rectangle::SCREEN, layer)
            .flat_map(|quad| {
                let (mask, addresses) = self.attachment.locate(quad);
                set_bits(mask).map(move |pixel| addresses[pixel] & ADDRESS_MASK)
            })
    }

    /// The levels that the state reaches as a texture.
    pub fn levels(&self) -> RangeInclusive<u32> {
        self.view.min_lod..=(self.view.min_lod + self.view.mip_count).min(14)
    }

    /// The address of a depth texture's HiZ buffer, and its clear value. `None` except on the
    /// generations where a HiZ of zeros means cleared.
    pub fn zeroable_hiz(&self, memory: &Memory) -> Option<(GpuAddress, f32)> {
        let has_hiz = AUXILIARY_MODE.of(self.state[AUXILIARY]) == HIERARCHICAL_DEPTH;
        let depth = self
            .clear_depth(&self.view.image.layout().format, memory)
            .ok()?;
        (has_hiz && self.generation.caps().zeroed_hiz_is_clear)
            .then(|| (self.address(AUXILIARY_ADDRESS) & !0xfff, depth))
    }

    /// [`Self::fill`], for one of a texture's levels.
    pub fn fill_level(
        &self,
        memory: &mut Memory,
        level: u32,
        layer: u32,
        value: Channels,
    ) -> Result<(), UnitError> {
        let view = &self.view;
        Attachment::new(view.image, level, view.first_layer, view.layers).fill(
            memory,
            Rectangle::SCREEN,
            layer,
            value,
        )
    }

    fn address(&self, dword: usize) -> GpuAddress {
        bytemuck::cast::<_, u64>([self.state[dword], self.state[dword + 1]]) & ADDRESS_MASK
    }

    /// The clear colour's address, or `None` if the colour is in the surface state itself.
    pub fn clear_colour_address(&self) -> Option<GpuAddress> {
        let is_indirect = HAS_CLEAR_ADDRESS.is_set(self.state[AUXILIARY_ADDRESS]);
        (self.generation.caps().has_clear_colour_address && is_indirect)
            .then(|| self.address(CLEAR_COLOUR) & !63)
    }

    /// The fast-clear colour, which the surface state holds or points to before Xe2.
    pub fn clear_colour(&self, memory: &Memory) -> Result<Channels, UnitError> {
        let inline = std::array::from_fn(|channel| self.state[CLEAR_COLOUR + channel]);
        self.clear_colour_address()
            .map_or(Ok(inline), |address| memory.get(address))
    }

    pub fn is_depth(&self) -> bool {
        AUXILIARY_MODE.of(self.state[AUXILIARY]) == HIERARCHICAL_DEPTH
            || self.generation.caps().has_depth_stencil_compression
                && IS_DEPTH.is_set(self.state[2])
    }

    /// What the sampler reads from the cleared parts of a depth buffer in `format`.
    pub(super) fn clear_depth(&self, format: &Format, memory: &Memory) -> Result<f32, UnitError> {
        let Some(address) = self.clear_colour_address() else {
            return Ok(f32::from_bits(self.state[CLEAR_COLOUR]));
        };
        // The packed depth follows the 16 bytes of raw colour, or for some formats replaces them.
        let is_first = *format == Format::R32_FLOAT
            || format.bytes() == 4 && self.generation.caps().packs_clear_depth_in_place;
        let packed: [u8; 4] = memory.get(address + if is_first { 0 } else { 16 })?;
        Ok(f32::from_bits(format.decode(&packed)[0]))
    }

    /// An address that is unique to `layer` in the multisample control surface (MCS), if there is
    /// one.
    pub fn mcs_address(&self, layer: u32) -> Option<GpuAddress> {
        let word = self.state[AUXILIARY];
        let size = 128
            * u64::from(AUXILIARY_PITCH.of(word) + 1)
            * 4
            * u64::from(AUXILIARY_QPITCH.of(word));
        let layout = self.view.image.layout();
        (layout.samples > 1 && !layout.interleaved).then(|| {
            (self.address(AUXILIARY_ADDRESS) & !0xfff)
                + size * u64::from(self.view.first_layer + layer)
        })
    }

    pub fn fill(&self, memory: &mut Memory, layer: u32, colour: Channels) -> Result<(), UnitError> {
        self.attachment
            .fill(memory, Rectangle::SCREEN, layer, colour)
    }

    pub fn holds_only(
        &self,
        memory: &Memory,
        layer: u32,
        colour: Channels,
    ) -> Result<bool, UnitError> {
        let stored = self
            .view
            .image
            .layout()
            .format
            .decode(&self.attachment.encoded(colour));
        for quad in self.attachment.quads(Rectangle::SCREEN, layer) {
            let texels = self.attachment.read(memory, quad)?;
            if set_bits(quad.mask).any(|pixel| texels[pixel] != stored) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Fills the block that a pixel of a fast clear stands for. From Xe2 on, the clear colour is
    /// what the shader has `written`.
    pub fn fast_clear(
        &self,
        memory: &mut Memory,
        (pixel, layer): ([u32; 2], u32),
        written: Channels,
    ) -> Result<(), UnitError> {
        let colour = match self.generation.caps().compression == Compression::Unified {
            true => written,
            false => self.clear_colour(memory)?,
        };
        let block = self.clear_block();
        let corner = |step: u32| [0, 1].map(|axis| ((pixel[axis] + step) * block[axis]) as i32);
        let area = Rectangle {
            min: corner(0),
            end: corner(1),
        };
        self.attachment.fill(memory, area, layer, colour)
    }

    fn clear_block(&self) -> [u32; 2] {
        let layout = self.view.image.layout();
        let bytes = layout.format.bytes() as u32;
        match (self.generation.caps().compression, layout.samples) {
            (Compression::Unified, 1) => [64 / bytes, 4],
            (Compression::Unified, 2 | 4) => [64, 4],
            (Compression::Unified, samples) => [128 / samples, 4],
            (Compression::FlatCcs, 1) if layout.tiling == Tiling::Tile64 => {
                [128 >> (bytes.ilog2() / 2), 128 >> bytes.ilog2().div_ceil(2)]
            }
            (Compression::FlatCcs, 1) => [1024 / bytes, 16],
            (Compression::AuxMap, 1) if layout.tiling == Tiling::Ys => {
                [64 >> (bytes.ilog2() / 2), 64 >> bytes.ilog2().div_ceil(2)]
            }
            (Compression::AuxMap, 1) => [256 / bytes, 16],
            (Compression::AuxSurface, 1) => [256 / bytes, 32],
            (_, 2 | 4) => [8, 2],
            (_, samples) => [16 / samples, 2],
        }
    }
}
