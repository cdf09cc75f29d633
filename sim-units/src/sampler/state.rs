//! `SAMPLER_STATE`, and how it chooses mip levels and wraps coordinates.

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::dispatch::GpuAddress;
use eusim_core::size::Bytes;

use crate::error::refuse_set_fields;
use crate::port::signed;
use crate::{Channels, Dimension, Memory, UnitError, View};

/// A field of the state: the index of its dword, and its bits there.
type Field = (usize, Bits);

const PRECLAMP: Field = (0, bits(28, 27));
const MIP_FILTER: Field = (0, bits(21, 20));
const MAG_FILTER: Field = (0, bits(19, 17));
const MIN_FILTER: Field = (0, bits(16, 14));
const BIAS: Field = (0, bits(13, 1));
const MIN_LOD: Field = (1, bits(31, 20));
const MAX_LOD: Field = (1, bits(19, 8));
const SHADOW_FUNCTION: Field = (1, bits(3, 1));
const CUBE_OVERRIDE: Field = (1, bit(0));
const BORDER_COLOUR: Field = (2, bits(31, 6));
const REDUCTION: Field = (3, bits(23, 22));
const MAX_ANISOTROPY: Field = (3, bits(21, 19));
const MAG_ROUNDING: Field = (3, bit(18));
const MIN_ROUNDING: Field = (3, bit(17));
const UNNORMALISED: Field = (3, bit(10));
const REDUCES: Field = (3, bit(9));
const WRAPS: [Field; 3] = [(3, bits(8, 6)), (3, bits(5, 3)), (3, bits(2, 0))];

/// Fields that would change a result, and of which only zero is modelled. The remaining ones trade
/// the quality of filtering for speed.
const UNMODELLED: [(Field, &str); 8] = [
    ((0, bit(29)), "Texture Border Color Mode"),
    ((0, bit(31)), "Sampler Disable"),
    ((1, bit(7)), "ChromaKey Enable"),
    ((2, bit(0)), "LOD Clamp Magnification Mode"),
    ((2, bit(1)), "SRGB DECODE"),
    ((2, bit(2)), "Return Filter Weight for Null Texels"),
    ((2, bit(3)), "Return Filter Weight for Border Texels"),
    ((2, bit(5)), "Force gather4 Behavior"),
];

/// Levels of detail and positions within a texel both have eight fractional bits.
pub(super) const STEPS: f32 = 256.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
    Cube,
    Border,
    MirrorOnce,
    /// Clamps the coordinate, so that a linear filter blends the edge with the border.
    HalfBorder,
    /// Mirrors without repeating the edge texel.
    Mirror101,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Filter {
    pub is_linear: bool,
    /// Whether a position is rounded to its eight fractional bits, rather than truncated.
    pub rounds: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MipFilter {
    None,
    Nearest,
    Linear,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reduction {
    Blend,
    Minimum,
    Maximum,
}

#[derive(Clone, Copy)]
pub(crate) struct SamplerState {
    min: Filter,
    mag: Filter,
    mip: MipFilter,
    preclamps: bool,
    min_lod: f32,
    max_lod: f32,
    shadow_function: u32,
    pub(super) bias: f32,
    /// The greatest ratio of anisotropy: 1 unless the filter is anisotropic.
    pub(super) max_anisotropy: f32,
    wraps: [Wrap; 3],
    is_seamless: bool,
    pub(super) is_normalised: bool,
    pub(super) reduction: Reduction,
    pub(super) border: Channels,
}

/// The mip levels and the filter that a level of detail selects.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    /// The first level to read, counted from the view's first level.
    pub first: u32,
    /// The weight of the level after `first`.
    pub fraction: f32,
    pub filter: Filter,
}

/// The state of a sampler that reads one level. `border` is the border colour's offset from the
/// dynamic state base.
pub fn plain_sampler(is_linear: bool, wrap: Wrap, is_normalised: bool, border: Bytes) -> [u8; 16] {
    let filters =
        [MIN_FILTER, MAG_FILTER, MIN_ROUNDING, MAG_ROUNDING].map(|field| (field, is_linear.into()));
    let wraps = WRAPS.map(|field| (field, wrap as u32));
    let rest = [
        (UNNORMALISED, (!is_normalised).into()),
        (BORDER_COLOUR, border.0 / 64),
    ];
    let mut dwords = [0u32; 4];
    for ((dword, field), value) in filters.into_iter().chain(wraps).chain(rest) {
        dwords[dword] |= field.place(value);
    }
    bytemuck::cast(dwords)
}

impl SamplerState {
    pub(super) fn blends(&self) -> bool {
        self.min.is_linear || self.mag.is_linear
    }

    /// Whether the level of detail makes no difference: there is one level and one filter.
    pub(super) fn ignores_lod(&self, view: &View) -> bool {
        (self.mip == MipFilter::None || view.mip_count == 0)
            && self.min == self.mag
            && self.max_anisotropy == 1.0
    }

    /// How each coordinate wraps in a surface of this dimension.
    #[inline(always)]
    pub(super) fn wraps_in(&self, dimension: Dimension) -> [Wrap; 3] {
        self.wraps.map(|wrap| match wrap {
            _ if dimension == Dimension::Cube && self.is_seamless => Wrap::Cube,
            Wrap::Cube => Wrap::Clamp,
            _ => wrap,
        })
    }

    /// The factor from a coordinate to 256ths of a texel, along an axis of `size` texels.
    #[inline(always)]
    pub(super) fn scale(&self, size: i32) -> f32 {
        match self.is_normalised {
            true => size as f32 * STEPS,
            false => STEPS,
        }
    }

    pub(super) fn read(
        memory: &Memory,
        address: GpuAddress,
        dynamic_state: GpuAddress,
    ) -> Result<Self, UnitError> {
        let dwords: [u32; 4] = memory.get(address)?;
        let get = |(dword, field): Field| field.of(dwords[dword]);
        refuse_set_fields("SAMPLER_STATE", &dwords, &UNMODELLED)?;
        if get(MIN_FILTER) > 3 || get(MAG_FILTER) > 3 {
            return Err(UnitError::NotModelled(
                "a sampler with a monochrome filter".into(),
            ));
        }
        let wraps = WRAPS.map(|field| {
            use Wrap::*;
            [
                Repeat, Mirror, Clamp, Cube, Border, MirrorOnce, HalfBorder, Mirror101,
            ][get(field) as usize]
        });
        let has_border = wraps
            .iter()
            .any(|wrap| matches!(wrap, Wrap::Border | Wrap::HalfBorder));
        let border = dynamic_state.wrapping_add(64 * u64::from(get(BORDER_COLOUR)));
        let filter = |mode, rounding| Filter {
            is_linear: get(mode) != 0,
            rounds: get(rounding) != 0,
        };
        Ok(Self {
            min: filter(MIN_FILTER, MIN_ROUNDING),
            mag: filter(MAG_FILTER, MAG_ROUNDING),
            mip: match get(MIP_FILTER) {
                0 => MipFilter::None,
                1 => MipFilter::Nearest,
                _ => MipFilter::Linear,
            },
            preclamps: get(PRECLAMP) != 0,
            min_lod: get(MIN_LOD) as f32 / STEPS,
            max_lod: get(MAX_LOD) as f32 / STEPS,
            shadow_function: get(SHADOW_FUNCTION),
            bias: signed(get(BIAS), BIAS.1.width()) as f32 / STEPS,
            max_anisotropy: if get(MIN_FILTER) >= 2 {
                (2 * get(MAX_ANISOTROPY) + 2) as f32
            } else {
                1.0
            },
            wraps,
            is_seamless: get(CUBE_OVERRIDE) != 0 || wraps[0] == Wrap::Cube,
            is_normalised: get(UNNORMALISED) == 0,
            reduction: match (get(REDUCES), get(REDUCTION)) {
                (1, 2) => Reduction::Minimum,
                (1, 3) => Reduction::Maximum,
                _ => Reduction::Blend,
            },
            border: if has_border {
                memory.get(border)?
            } else {
                [0; 4]
            },
        })
    }

    /// Chooses the levels for `lod`, which is biased already. `floor` is the message's minimum LOD.
    #[inline]
    pub(super) fn levels(&self, view: &View, lod: f32, floor: f32) -> Levels {
        let (last, min_lod) = (view.mip_count as f32, self.min_lod.max(floor));
        let least = min_lod
            .max(view.resource_min_lod - view.min_lod as f32)
            .min(last);
        let clamped = lod.min(self.max_lod).max(min_lod);
        let magnifies = (if self.preclamps { clamped } else { lod }) < 0.5 / STEPS;
        let steps = (clamped.min(last).max(least) * STEPS + 0.5) as u32;
        let (first, fraction) = match self.mip {
            _ if magnifies => (least as u32, 0),
            MipFilter::None => (least as u32, 0),
            MipFilter::Nearest => ((steps + 127) / 256, 0),
            MipFilter::Linear => (steps / 256, steps % 256),
        };
        Levels {
            first,
            fraction: fraction as f32 / STEPS,
            filter: if magnifies { self.mag } else { self.min },
        }
    }

    /// What a gather without a level of detail reads.
    pub(super) fn base_level(&self, view: &View) -> Levels {
        let first = (view.resource_min_lod as u32).saturating_sub(view.min_lod);
        Levels {
            first: first.min(view.mip_count),
            fraction: 0.0,
            filter: self.mag,
        }
    }

    /// Applies the shadow comparison, if there is a reference. The hardware's shadow function says
    /// when a texel fails, not when it passes.
    #[inline]
    pub(super) fn compared(&self, channels: Channels, reference: Option<f32>) -> Channels {
        let (texel, Some(reference)) = (f32::from_bits(channels[0]), reference) else {
            return channels;
        };
        let fails = match self.shadow_function {
            0 => true,
            1 => false,
            2 => texel < reference,
            3 => texel == reference,
            4 => texel <= reference,
            5 => texel > reference,
            6 => texel != reference,
            _ => texel >= reference,
        };
        [f32::from(!fails).to_bits(); 4]
    }
}

impl Wrap {
    /// Wraps texel `at` into a row of `size`. A result outside the row means the border, or another
    /// face of a cube.
    #[inline(always)]
    pub fn apply(self, at: i32, size: i32) -> u32 {
        (if (at as u32) < size as u32 {
            at
        } else if self == Self::Repeat && size & (size - 1) == 0 {
            at & (size - 1)
        } else {
            self.outside(at, size)
        }) as u32
    }

    fn outside(self, at: i32, size: i32) -> i32 {
        let reflect = |period: i32, edge: i32| {
            at.rem_euclid(period)
                .min(period - edge - at.rem_euclid(period))
        };
        match self {
            Self::Repeat => at.rem_euclid(size),
            Self::Mirror => reflect(2 * size, 1),
            Self::Mirror101 => reflect((2 * size - 2).max(1), 0),
            Self::Clamp => at.clamp(0, size - 1),
            Self::MirrorOnce => at.max(!at).min(size - 1),
            Self::Cube | Self::Border | Self::HalfBorder => at,
        }
    }
}
