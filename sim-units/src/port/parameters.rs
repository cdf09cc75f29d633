//! The parameters of a sampler, typed or media block message, as a dword for each lane.

use eusim_core::bits::set_bits;
use eusim_isa::message::{Parameter, SamplerFunction, TexelAccess, TexelOp};
use half::f16;

pub(crate) const LANES: usize = 32;

#[derive(Default)]
pub(crate) struct Parameters {
    /// The values by parameter and lane. A parameter that the message leaves out is zero.
    values: [[u32; LANES]; Parameter::COUNT],
    /// A bit for each [`Parameter`] that the message has.
    present: u32,
    header: Option<[u32; 8]>,
}

/// The low `width` bits, as a signed number.
pub(crate) fn signed(value: u32, width: u32) -> i32 {
    ((value << (32 - width)) as i32) >> (32 - width)
}

impl Parameters {
    /// Reads the parameters from a payload, widening 16-bit ones and splitting packed ones.
    /// The payload comes in two parts. Gives `None` if a parameter lies in both.
    #[inline(always)]
    pub(super) fn load(&mut self, access: &TexelAccess, [first, second]: [&[u8]; 2]) -> Option<()> {
        use Parameter::*;
        use SamplerFunction::{Gather, QueryLod, Sample};
        let (mut present, lanes) = (0, usize::from(access.lanes));
        self.header = match access.header {
            0 => None,
            _ => Some(bytemuck::pod_read_unaligned(first.get(..32)?)),
        };
        let filters = matches!(
            access.operation,
            TexelOp::Sampler {
                function: Sample(_) | Gather(_) | QueryLod,
                ..
            }
        );
        for (parameter, at) in access.parameters(first.len() + second.len()) {
            let row = &mut self.values[parameter as usize][..lanes];
            let rest = at
                .checked_sub(first.len())
                .map_or_else(|| &first[at..], |at| &second[at..]);
            let bytes = rest.get(..lanes * usize::from(access.parameter_size))?;
            if access.parameter_size == 4 {
                bytemuck::cast_slice_mut(row).copy_from_slice(bytes);
            } else {
                for (value, &half) in row.iter_mut().zip(bytes.as_chunks().0) {
                    *value = match filters && !matches!(parameter, OffU | OffV) {
                        true => f16::from_le_bytes(half).to_f32_const().to_bits(),
                        false => i16::from_le_bytes(half) as u32,
                    };
                }
            }
            present |= 1 << parameter as u32;
        }
        let before = std::mem::replace(&mut self.present, present);
        let positions = 1 << U as u32 | 1 << V as u32 | 1 << R as u32;
        if self.present & !positions != 0 {
            self.unpack_all();
        }
        for stale in set_bits(before & !self.present) {
            self.values[stale] = [0; LANES];
        }
        Some(())
    }

    #[inline(never)]
    pub(super) fn load_whole(&mut self, access: &TexelAccess, payload: &[u8]) {
        (self.load(access, [payload, &[]])).expect("a payload in one part splits no parameter")
    }

    /// Splits each parameter that packs several.
    #[inline(never)]
    fn unpack_all(&mut self) {
        use Parameter::*;
        self.unpack(LodAi, Lod, |packed| packed & !0x1ff);
        self.unpack(LodAi, Ai, |packed| ((packed & 0x1ff) as f32).to_bits());
        // Each packed parameter, the bit at which its offsets start, and the bits of each offset.
        for (packed, first, width) in [
            (LodOffsets, 0, 6),
            (LodShortOffsets, 0, 4),
            (Offsets, 0, 6),
            (ShortOffsets, 0, 4),
            (OffsetsR, 12, 6),
            (ShortOffsetsR, 12, 4),
        ] {
            if !self.has(packed) {
                continue;
            }
            for (axis, offset) in (0..12 / width).zip([OffU, OffV, OffR]) {
                self.unpack(packed, offset, |bits| {
                    signed(bits >> (first + axis * width), width) as u32
                });
            }
            match packed {
                LodOffsets | LodShortOffsets => self.unpack(packed, Lod, |bits| bits & !0xfff),
                OffsetsR | ShortOffsetsR => {
                    self.unpack(packed, R, |bits| ((bits & 0xfff) as f32).to_bits())
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn unpack(&mut self, packed: Parameter, part: Parameter, extract: impl Fn(u32) -> u32) {
        if self.has(packed) {
            self.values[part as usize] = self.values[packed as usize].map(extract);
            self.present |= 1 << part as u32;
        }
    }

    #[inline(always)]
    pub fn header(&self, dword: usize) -> Option<u32> {
        self.header.as_ref().map(|header| header[dword])
    }

    #[inline(always)]
    pub fn has(&self, parameter: Parameter) -> bool {
        self.present >> parameter as u32 & 1 != 0
    }

    #[inline(always)]
    pub fn integer(&self, parameter: Parameter, lane: usize) -> u32 {
        self.values[parameter as usize][lane % LANES]
    }

    #[inline(always)]
    pub fn float(&self, parameter: Parameter, lane: usize) -> f32 {
        f32::from_bits(self.integer(parameter, lane))
    }

    /// U and V of each lane of `lane`'s subspan.
    #[inline(always)]
    pub fn subspan(&self, lane: usize) -> [&[u32; 4]; 2] {
        let of = |axis: Parameter| &self.values[axis as usize].as_chunks().0[lane % LANES / 4];
        [of(Parameter::U), of(Parameter::V)]
    }

    /// The mask of the lanes that differ from `lane` in nothing but U and V.
    #[inline(always)]
    pub fn lanes_like(&self, lane: usize) -> u32 {
        let positions = 1 << Parameter::U as u32 | 1 << Parameter::V as u32;
        set_bits(self.present & !positions).fold(u32::MAX, |mask, parameter| {
            let (values, own) = (
                &self.values[parameter],
                self.values[parameter][lane % LANES],
            );
            mask & (0..LANES).fold(0, |like, at| like | u32::from(values[at] == own) << at)
        })
    }

    /// A lane's U, V and R.
    #[inline(always)]
    pub fn coordinates(&self, lane: usize) -> [u32; 3] {
        [
            self.integer(Parameter::U, lane),
            self.integer(Parameter::V, lane),
            self.integer(Parameter::R, lane),
        ]
    }
}
