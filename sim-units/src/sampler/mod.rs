//! The sampler: from a message's parameters to the channels of its response.
//!
//! The sampler has the `sample`, `gather4`, `ld` and query messages, with Xe2's added forms and
//! 16-bit payloads. It has point, linear, anisotropic, minimum and maximum filters, all wrap modes,
//! seamless cubes and bindless samplers.
//!
//! Texel positions and levels of detail have eight fractional bits, as in hardware. The rest
//! follows the APIs' equations, so a value's last bits can differ from a GPU's:
//!
//! - The level of detail comes from exact gradients, once for each subspan.
//! - Anisotropy takes up to 16 equally weighted probes.
//! - A cube's missing corner texel is the mean of the other three.
//!
//! The sampler sees its subslice's writes at once, with no flush.

mod conflicts;
mod cube;
mod filter;
mod footprint;
mod plain;
mod results;
mod state;

use eusim_core::bits::{Bits, bit, bits, set_bits};
use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_isa::message::{Lod, Parameter, SamplerFunction, TexelAccess};
use half::f16;

use self::conflicts::Conflicts;
use self::filter::{Filtering, Position, Texture};
use self::footprint::{Footprint, LodScale};
use self::plain::PlainTexture;
use self::results::Results;
use self::state::{Levels, SamplerState};
pub use self::state::{Wrap, plain_sampler};
use crate::format::BlockCache;
use crate::port::{Parameters, Reader, StateCache, signed};
use crate::{Channels, Dimension, Numeric, Requester, Select, UnitError, View};

// Fields of the message header's dword 2.
const NULL_MASK_ENABLE: Bits = bit(23);
const GATHER_CHANNEL: Bits = bits(17, 16);
const CHANNELS_DISABLED: Bits = bits(15, 12);
const OFFSETS: [Bits; 3] = [bits(11, 8), bits(7, 4), bits(3, 0)];
// A field of the message header's dword 3, from Gen11 on.
const BINDLESS_SAMPLER: Bits = bit(0);

/// A view, as prepared for the sampler state that it was last sampled with.
struct Prepared {
    state_address: GpuAddress,
    /// `None` if the fast path cannot take the view with that state.
    texture: Option<PlainTexture>,
}

#[derive(Default)]
pub(crate) struct Sampler {
    states: StateCache<SamplerState>,
    /// The fast path's setup for each view, by [`SamplerMessage::view_key`].
    plain: StateCache<Prepared>,
    blocks: BlockCache,
    results: Results,
    /// The last timed message's cost, in full-rate lookups of up to four texels.
    pub lookups: u32,
    pub read_buffer: bool,
}

/// A sampler message, with its parameters and its surface.
pub(crate) struct SamplerMessage<'a> {
    pub access: &'a TexelAccess,
    pub function: SamplerFunction,
    pub index: u8,
    pub mask: u32,
    pub parameters: &'a Parameters,
    pub view: &'a View,
    /// Tells the view from the dispatch's others.
    pub view_key: GpuAddress,
    /// Whether to count conflicts in the cache, which only a timed run needs.
    pub is_timed: bool,
}

impl Sampler {
    pub fn serve(
        &mut self,
        message: &SamplerMessage,
        from: &Requester,
        reader: &mut Reader,
        response: &mut [u8],
    ) -> Result<(), UnitError> {
        use SamplerFunction::*;
        let (view, results, blocks) = (message.view, &mut self.results, &mut self.blocks);
        let layout = view.image.layout();
        let (mut lookups, mut blends, mut conflicts) = (0, false, Conflicts::new(&layout.format));
        match message.function {
            _ if layout.dimension == Dimension::Null => results.fill([0; 4]),
            Sample(_) | Gather(_) | QueryLod if layout.dimension == Dimension::Buffer => {
                return Err(UnitError::NotModelled("filtering a buffer".into()));
            }
            Sample(_) | Gather(_) | QueryLod => {
                let (address, dynamic_state) = (
                    message.state_address(from.bindings),
                    from.bindings.bases.dynamic_state,
                );
                let state = self.states.get(address, || {
                    SamplerState::read(from.memory, address, dynamic_state)
                })?;
                blends = state.blends();
                let prepare = || Prepared {
                    state_address: address,
                    texture: PlainTexture::new(view, state),
                };
                let plain = self.plain.get_mut(message.view_key, || Ok(prepare()))?;
                if plain.state_address != address {
                    *plain = prepare();
                }
                let mut plain = plain.texture.as_mut().filter(|_| message.may_be_plain());
                let mut left = message.mask;
                while left != 0 {
                    let mut lanes = left;
                    if let Some(plain) = &mut plain {
                        lookups += plain.sample(
                            (message, state),
                            &mut left,
                            reader,
                            results,
                            &mut conflicts,
                        );
                        lanes = before_next_whole(left);
                    }
                    if lanes != 0 {
                        let texture = Texture {
                            view,
                            reader,
                            blocks,
                        };
                        lookups += message.filter(lanes, texture, state, results, &mut conflicts);
                        left &= !lanes;
                    }
                }
            }
            Fetch => message.fetch(
                Texture {
                    view,
                    reader,
                    blocks,
                },
                results,
                &mut conflicts,
            ),
            // Each sample has its own plane, since surfaces are never compressed.
            FetchMcs => results.fill(match layout.samples {
                1 => [0; 4],
                2 => [0b10, 0, 0, 0],
                4 => [0b11_10_01_00, 0, 0, 0],
                8 => [0o7654_3210, 0, 0, 0],
                _ => [0x7654_3210, 0xfedc_ba98, 0, 0],
            }),
            SampleInfo => results.fill([layout.samples, 0, 0, 1]),
            ResInfo => {
                for lane in set_bits(message.mask) {
                    results.set(
                        lane,
                        size(view, message.parameters.integer(Parameter::Lod, lane)),
                    );
                }
            }
        }
        message.respond(results, response);
        if !message.is_timed {
            return Ok(());
        }
        self.read_buffer = layout.dimension == Dimension::Buffer;
        // A full-rate lookup blends 8 bytes of each texel, or one 32-bit channel.
        let passes = match layout.format.bytes() as u32 {
            _ if !blends || layout.format.is_compressed() => 1,
            bytes if layout.format.widths()[0] == 32 => bytes.div_ceil(4),
            bytes => bytes.div_ceil(8),
        };
        let lookups = lookups.max(message.mask.count_ones());
        self.lookups = (lookups * passes).max(conflicts.stretch(lookups));
        Ok(())
    }
}

/// The lanes of `mask` up to the next whole subspan after that of its first lane.
fn before_next_whole(mask: u32) -> u32 {
    let whole = mask & mask >> 1 & mask >> 2 & mask >> 3 & 0x1111_1111;
    let later = whole & !(mask ^ mask.wrapping_sub(1));
    mask & (later ^ later.wrapping_sub(1)) & !later
}

/// What `resinfo` gives: the size of a level, the layers or cubes, and the count of levels.
fn size(view: &View, level: u32) -> Channels {
    let (layout, levels) = (view.image.layout(), view.mip_count + 1);
    let [width, height, depth] = layout.level_size(view.min_lod.saturating_add(level));
    let layers = if view.is_array { view.layers } else { 0 };
    match layout.dimension {
        Dimension::Buffer => [layout.size[0], 0, 0, 0],
        _ if level >= levels => [0, 0, 0, levels],
        Dimension::D1 => [width, layers, 0, levels],
        Dimension::D3 => [width, height, depth, levels],
        Dimension::Cube => [width, height, layers / 6, levels],
        _ => [width, height, layers, levels],
    }
}

impl SamplerMessage<'_> {
    fn control(&self, field: Bits) -> u32 {
        field.of(self.parameters.header(2).unwrap_or(0))
    }

    fn offsets(&self) -> [i32; 3] {
        OFFSETS.map(|field| signed(self.control(field), 4))
    }

    fn state_address(&self, bindings: &Bindings) -> GpuAddress {
        let pointer = self
            .parameters
            .header(3)
            .unwrap_or(bindings.sampler_states.0);
        let base = match BINDLESS_SAMPLER.is_set(pointer)
            && self.access.generation.caps().has_bindless_samplers
        {
            true => bindings.bases.bindless_sampler_state,
            false => bindings.bases.dynamic_state,
        };
        base.wrapping_add(u64::from(pointer & !31) + 16 * u64::from(self.index))
    }

    #[inline(never)]
    fn fetch(&self, mut texture: Texture, results: &mut Results, conflicts: &mut Conflicts) {
        let (layout, mut offsets) = (self.view.image.layout(), self.offsets());
        offsets[layout.dimension.axes()..].fill(0);
        let mut locator = self.view.locator();
        for first in (0..32)
            .step_by(4)
            .filter(|_| self.is_timed && layout.dimension.axes() > 1)
        {
            if let mask @ 1.. = self.mask >> first & 0xf {
                let at = self.parameters.subspan(first).map(|&at| bytemuck::cast(at));
                conflicts.add(at, mask, 1, |_, at| at as u32);
            }
        }
        for lane in set_bits(self.mask) {
            let mut at = self.parameters.coordinates(lane);
            at.iter_mut()
                .zip(offsets)
                .for_each(|(at, offset)| *at = at.wrapping_add_signed(offset));
            let level = self.parameters.integer(Parameter::Lod, lane);
            let sample = self.parameters.integer(Parameter::SampleIndex, lane);
            let texel = match locator.locate(at, level, sample.min(layout.samples - 1)) {
                Some((plane, [x, y])) => texture.texel(plane, x, y),
                None => layout.format.blank(),
            };
            results.set(lane, texel);
        }
    }

    #[inline(always)]
    fn vector(&self, lane: usize) -> [f32; 3] {
        bytemuck::cast(self.parameters.coordinates(lane))
    }

    #[inline(always)]
    fn position(
        &self,
        lane: usize,
        dimension: Dimension,
        mut offset: [i32; 3],
        compares: bool,
    ) -> Position {
        let (parameters, view) = (self.parameters, self.view);
        if parameters.has(Parameter::OffU) {
            let own = |axis| signed(parameters.integer(axis, lane), 6);
            offset = [Parameter::OffU, Parameter::OffV, Parameter::OffR].map(own);
        }
        let nearest = |layer: f32, count: u32| match count {
            1 => 0,
            // Adding 2^23 leaves the nearest integer, or the even one of two, in the low bits.
            _ => (layer.max(0.0).min((count - 1) as f32) + 8_388_608.0).to_bits() & 0xffff,
        };
        let (mut at, mut face) = (self.vector(lane), 0);
        let layer = match dimension {
            Dimension::D1 => nearest(at[1], view.layers),
            Dimension::D2 => nearest(at[2], view.layers),
            Dimension::Cube => {
                face = cube::face(at);
                // Keep coordinates below 1, so that the far edge belongs to this face.
                at = cube::project(at, face).map(|at| at.min(1f32.next_down()));
                6 * nearest(parameters.float(Parameter::Ai, lane), view.layers / 6)
            }
            _ => 0,
        };
        let reference = compares.then(|| match parameters.float(Parameter::Ref, lane) {
            reference if view.image.layout().format.numeric() == Numeric::Unorm => {
                reference.clamp(0.0, 1.0)
            }
            reference => reference,
        });
        Position {
            at,
            layer: view.first_layer + layer,
            face,
            offset,
            reference,
        }
    }

    fn given_footprint(&self, lod_scale: &LodScale, lane: usize, face: Option<usize>) -> Footprint {
        use Parameter::{Drdx, Drdy, Dudx, Dudy, Dvdx, Dvdy};
        let gradients = [[Dudx, Dvdx, Drdx], [Dudy, Dvdy, Drdy]]
            .map(|axes| axes.map(|axis| self.parameters.float(axis, lane)));
        if face.is_none() {
            return lod_scale.of_gradients(gradients);
        }
        let at = self.vector(lane);
        let [right, below] = gradients.map(|by| std::array::from_fn(|axis| at[axis] + by[axis]));
        lod_scale.between([at, right, below], face)
    }

    /// The footprint of a lane's subspan. Its gradients use the other lanes, whether those are on or not.
    #[inline(always)]
    fn implicit_footprint(
        &self,
        lod_scale: &LodScale,
        lane: usize,
        face: Option<usize>,
    ) -> Footprint {
        let corner = |index: usize| self.vector(lane & !3 | index);
        lod_scale.between([corner(0), corner(1), corner(2)], face)
    }

    /// A lane's level of detail, and the levels that it selects.
    #[inline(always)]
    fn levels(&self, state: &SamplerState, footprint: &Footprint, lane: usize) -> (f32, Levels) {
        let lod = footprint.lod + self.parameters.float(Parameter::Lod, lane) + state.bias;
        let floor = self.parameters.float(Parameter::MinLod, lane);
        (lod, state.levels(self.view, lod, floor))
    }

    /// Whether the message gives each lane something of its own that changes the level of detail.
    #[inline(always)]
    fn has_lod(&self) -> bool {
        self.parameters.has(Parameter::Lod) || self.parameters.has(Parameter::MinLod)
    }

    #[inline(always)]
    fn may_be_plain(&self) -> bool {
        matches!(self.function, SamplerFunction::Sample(source) if source != Lod::Gradients)
            // A reference comes before U in a payload.
            && self.parameters.has(Parameter::U)
            && !self.parameters.has(Parameter::Ref)
    }

    /// Serves some lanes of a sample, a gather or a LOD query, and returns the count of lookups.
    #[inline(never)]
    fn filter(
        &self,
        lanes: u32,
        texture: Texture,
        state: &SamplerState,
        results: &mut Results,
        conflicts: &mut Conflicts,
    ) -> u32 {
        let (view, parameters) = (self.view, self.parameters);
        let (mut filtering, lod_scale) =
            (Filtering::new(texture, state), LodScale::new(view, state));
        let (offsets, compares) = (self.offsets(), self.access.compares());
        let dimension = view.image.layout().dimension;
        let source = match self.function {
            SamplerFunction::Sample(source) | SamplerFunction::Gather(source) => source,
            _ => Lod::Implicit,
        };
        let varies = source == Lod::Gradients || self.has_lod();
        let keeps_base = self.function == SamplerFunction::Gather(Lod::Zero) && !varies;
        let (mut footprint, mut lod, mut levels) = (Footprint::POINT, 0.0, state.base_level(view));
        // Skip the slow logarithm for the many textures that have one level and one filter.
        let is_fixed =
            self.function != SamplerFunction::QueryLod && !varies && state.ignores_lod(view);
        if is_fixed && !keeps_base {
            levels = state.levels(view, 0.0, 0.0);
        }
        let mut subspan = None;
        for lane in set_bits(lanes) {
            let position = self.position(lane, dimension, offsets, compares);
            let face = (dimension == Dimension::Cube).then_some(position.face);
            let is_first = subspan.replace((lane / 4, face)) != Some((lane / 4, face));
            match source {
                Lod::Implicit if is_first && !is_fixed => {
                    footprint = self.implicit_footprint(&lod_scale, lane, face)
                }
                Lod::Gradients => footprint = self.given_footprint(&lod_scale, lane, face),
                _ => {}
            }
            if (is_first || varies) && !keeps_base && !is_fixed {
                (lod, levels) = self.levels(state, &footprint, lane);
            }
            if is_first && self.is_timed && matches!(dimension, Dimension::D2 | Dimension::D3) {
                let mask = lanes >> lane << (lane % 4) & 0xf;
                conflicts.add_filtered((view, state), parameters.subspan(lane), mask, levels);
            }
            let channels = match self.function {
                SamplerFunction::Sample(_) => filtering.sample(&position, levels, &footprint),
                SamplerFunction::Gather(_) => {
                    let channel = self.control(GATHER_CHANNEL) as usize;
                    filtering
                        .gather(&position, levels)
                        .map(|texel| view.select(texel)[channel])
                }
                _ => [
                    levels.first as f32 + levels.fraction,
                    lod.max(f32::MIN),
                    0.0,
                    0.0,
                ]
                .map(f32::to_bits),
            };
            results.set(lane, channels);
        }
        filtering.lookups
    }

    /// Whether the response has all four channels as dwords, in their order.
    #[inline(always)]
    fn is_response_as_computed(&self) -> bool {
        self.view.selects == [0, 1, 2, 3].map(Select::Channel)
            && (self.access.channel_size, self.access.results) == (4, 4)
            && self.parameters.header(2).is_none()
            && self.mask.trailing_ones() == self.access.lanes.into()
    }

    /// Writes the response, which packs together the channels that the header leaves enabled.
    fn respond(&self, results: &Results, response: &mut [u8]) {
        use SamplerFunction::{Fetch, Gather, QueryLod, Sample};
        let layout = self.view.image.layout();
        if self.is_response_as_computed() {
            match self.mask {
                0xff if results.copy_to::<32>(response) => return,
                0xffff if results.copy_to::<64>(response) => return,
                u32::MAX if results.copy_to::<128>(response) => return,
                _ => {}
            }
        }
        let are_floats = match self.function {
            Sample(_) | Gather(_) | Fetch => !layout.format.is_integer(),
            other => other == QueryLod,
        };
        let selects =
            matches!(self.function, Sample(_) | Fetch) && layout.dimension != Dimension::Null;
        let mut rows = response.chunks_mut(self.access.stride(self.access.channel_size));
        let channels =
            set_bits(!self.control(CHANNELS_DISABLED) & 0xf).take(self.access.results.into());
        for (channel, row) in channels.zip(&mut rows) {
            let (from, kept, constant) = match self.view.selects[channel] {
                _ if !selects => (channel, !0, 0),
                Select::Channel(from) => (usize::from(from), !0, 0),
                Select::Zero => (0, 0, 0),
                Select::One => (0, 0, layout.format.one()),
            };
            let results = &results.0[from % 4];
            let values = set_bits(self.mask).map(|lane| (lane, results[lane] & kept | constant));
            if self.access.channel_size == 4 && matches!(self.mask, 0xff | 0xffff | u32::MAX) {
                let row =
                    &mut row.as_chunks_mut::<32>().0[..self.mask.trailing_ones() as usize / 8];
                for (bytes, results) in row.iter_mut().zip(results.as_chunks::<8>().0) {
                    *bytes = bytemuck::cast(results.map(|result| result & kept | constant));
                }
            } else if self.access.channel_size == 4 {
                let row = row.as_chunks_mut().0;
                values.for_each(|(lane, value)| row[lane] = value.to_le_bytes());
            } else {
                for (lane, value) in values {
                    let half = if are_floats {
                        f16::from_f32_const(f32::from_bits(value)).to_bits()
                    } else {
                        value as u16
                    };
                    row.as_chunks_mut().0[lane] = half.to_le_bytes();
                }
            }
        }
        // The null mask reports every lane as resident: no page of a surface is ever absent.
        if let Some(row) = rows.next().filter(|_| self.control(NULL_MASK_ENABLE) != 0) {
            row[..4].fill(0xff);
        }
    }
}
