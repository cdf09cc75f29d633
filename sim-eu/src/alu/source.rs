//! Reads a source: its region, its type and its modifiers.

use eusim_isa::{DataType, Location, Opcode, Register, RegisterSource, Select, Source};

use super::addresses::{Extension, LaneAddresses};
use super::formula::words;
use super::lane::{Int, Word};
use super::loops::Input;
use super::lowering::{Alu, Class, Value};
use crate::error::Fault;
use crate::registers::{CONTROL, RETAIN_HALF_DENORMALS, get, set};

pub(super) fn is_negated(source: &Source) -> bool {
    matches!(
        source,
        Source::Register(RegisterSource { negate: true, .. })
    )
}

impl Alu<'_> {
    pub(super) fn operand(&self, index: usize) -> Result<Source, Fault> {
        self.instruction.src[index].ok_or(Fault::MissingOperand)
    }

    /// The first `K` sources.
    pub(super) fn sources<const K: usize>(&mut self, class: Class) -> Result<[Input; K], Fault> {
        let mut inputs = [Input::Constant(0); K];
        for (index, input) in inputs.iter_mut().enumerate() {
            *input = self.source(self.operand(index)?, class)?;
        }
        Ok(inputs)
    }

    pub(super) fn source(&mut self, source: Source, class: Class) -> Result<Input, Fault> {
        let bits = match source {
            Source::Immediate { ty, bits } => self.immediate(ty, bits, class),
            Source::Register(register) => {
                let place = self.source_place(&register)?;
                self.elements(&place, register.ty, class)
            }
        };
        let input = self.promote(bits, source.ty(), class)?;
        Ok(match source {
            Source::Register(register) if register.negate || register.abs => {
                self.modified(input, &register, class)
            }
            _ => input,
        })
    }

    /// A source's bits in 32-bit lanes, whatever its type.
    pub(super) fn raw_source(&mut self, index: usize) -> Result<Input, Fault> {
        match self.operand(index)? {
            source if source.ty().size() == 8 => Err(self.unmodelled()),
            Source::Immediate { ty, bits } => Ok(self.immediate(ty, bits, Class::U32)),
            Source::Register(source) if source.negate || source.abs => Err(Fault::not_modelled(
                "a source modifier on a conversion to or from BF8, HF8 or TF32, or on `srnd`",
            )),
            Source::Register(source) => {
                let place = self.source_place(&source)?;
                Ok(self.elements(&place, source.ty, Class::U32))
            }
        }
    }

    /// What `place` holds, as a source without modifiers would read it.
    pub(super) fn read(
        &mut self,
        place: &LaneAddresses,
        ty: DataType,
        class: Class,
    ) -> Result<Input, Fault> {
        let bits = self.elements(place, ty, class);
        self.promote(bits, ty, class)
    }

    pub(super) fn source_place(&self, source: &RegisterSource) -> Result<LaneAddresses, Fault> {
        let region = source.region;
        self.place(source.location, source.ty, region, |lane| {
            match source.select {
                Select::Swizzle(swizzle) if region.horizontal != 0 => {
                    region.element(lane & !3) + usize::from(swizzle[lane % 4])
                }
                _ => region.element(lane),
            }
        })
    }

    fn elements(&mut self, place: &LaneAddresses, ty: DataType, class: Class) -> Input {
        match is_read_wide(ty, class) {
            true => self.steps.read::<u64>(place, ty),
            false => self.steps.read::<u32>(place, ty),
        }
    }

    fn immediate(&mut self, ty: DataType, bits: u64, class: Class) -> Input {
        let element: fn(u64, usize) -> u64 = match ty {
            DataType::Uv => |bits, lane| bits >> (4 * (lane % 8)) & 0xf,
            DataType::V => |bits, lane| ((bits << (60 - 4 * (lane % 8))) as i64 >> 60) as u64,
            DataType::Vf => |bits, lane| restricted_float((bits >> (8 * (lane % 4))) as u8).into(),
            _ => return Input::Constant(Extension::of(ty).apply(bits)),
        };
        let size = if is_read_wide(ty, class) { 8 } else { 4 };
        // An integer vector's elements line up with the destination's words. IGC relies on it
        // when it writes up to four dwords, by putting a gap after each element.
        let dword_lanes = usize::from(self.dst.stride) * self.dst.ty.size() == 4;
        let step = 1 + usize::from(ty != DataType::Vf && dword_lanes && self.steps.lanes < 8);
        let lanes = (0..self.steps.lanes).map(|lane| element(bits, step * lane).to_le_bytes());
        let bytes: Vec<u8> = lanes.flat_map(|lane| lane.into_iter().take(size)).collect();
        let at = self.steps.temporary(size);
        self.steps
            .push(move |file, _| file[at..][..bytes.len()].copy_from_slice(&bytes));
        Input::Packed(at)
    }

    /// Converts a source's raw `bits` to `class`. Floats become singles or doubles; integers are
    /// already extended.
    fn promote(&mut self, bits: Input, ty: DataType, class: Class) -> Result<Input, Fault> {
        if ty.is_float() != matches!(class, Class::F32 | Class::F64) {
            return Err(Fault::not_modelled("a mix of integer and float sources"));
        }
        let input = match ty {
            // A `mov` converts denormal halves whatever cr0's denormal mode.
            DataType::Hf if self.instruction.opcode == Opcode::Mov => self
                .steps
                .map([bits], (|[half]: [u32; 1]| half_to_single(half), None)),
            DataType::Hf => {
                let flushed = self.flush_halves(bits);
                self.steps
                    .map([flushed], (|[half]: [u32; 1]| half_to_single(half), None))
            }
            DataType::Bf => self.steps.map(
                [bits],
                words!(u32, |brain| brain.shifted_left(brain.constant(16))),
            ),
            _ => bits,
        };
        Ok(match (Class::of(ty), class) {
            (Class::F32, Class::F64) => self.steps.arithmetic(
                [input],
                (|[single]: [f32; 1]| f64::from(single), None),
                None,
            ),
            _ => input,
        })
    }

    /// Applies the half denormal mode to halves in 32-bit lanes.
    pub(super) fn flush_halves(&mut self, halves: Input) -> Input {
        let at = self.steps.temporary(4);
        self.steps.push(move |file, _| {
            let control: u32 = get(file, CONTROL);
            set(
                file,
                at,
                if RETAIN_HALF_DENORMALS.is_set(control) {
                    0xffffu32
                } else {
                    0x8000
                },
            );
        });
        let flush = words!(u32, |half, of_denormal| {
            half & (of_denormal | !half.masked(0x7c00).is_equal(half.constant(0)))
        });
        self.steps.map([halves, Input::Scalar(at)], flush)
    }

    fn modified(&mut self, input: Input, source: &RegisterSource, class: Class) -> Input {
        match class.is_wide() {
            true => self.modified_as::<u64>(input, source, class),
            false => self.modified_as::<u32>(input, source, class),
        }
    }

    fn modified_as<T: Int>(
        &mut self,
        input: Input,
        source: &RegisterSource,
        class: Class,
    ) -> Input {
        let when = |condition, bits: u64| if condition { bits } else { 0 };
        let (ones, top_bit) = (u64::MAX, u64::from(T::BITS - 1));
        let is_logic = matches!(
            self.instruction.opcode,
            Opcode::Not | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Bfn(_)
        );
        if is_logic || matches!(class, Class::F32 | Class::F64) {
            let sign = if is_logic { ones } else { 1 << top_bit };
            let (kept, flipped) = (
                !when(source.abs && !is_logic, sign),
                when(source.negate, sign),
            );
            return self.steps.map(
                [input],
                words!(T, |value| value.masked(kept).flipped(flipped)),
            );
        }
        let (absolute, negation) = (
            when(source.abs && source.ty.is_signed_int(), ones),
            when(source.negate, ones),
        );
        // Negating a signed dword wraps, unless it is in the accumulator, which has more bits.
        let in_accumulator = matches!(
            source.location,
            Location::Direct {
                register: Register::Accumulator(_),
                ..
            }
        );
        let wraps = source.ty == DataType::D && source.negate && !in_accumulator;
        let extension = Extension::of(if wraps { DataType::D } else { DataType::Uq });
        let modify = words!(T, |value| {
            let signs = value.shifted_right_signed(value.constant(top_bit));
            let flip = signs.masked(absolute).flipped(negation);
            extension.apply((value ^ flip).minus(flip))
        });
        self.steps.map([input], modify)
    }

    /// The result of a `mov`, before its conversion.
    pub(super) fn moved(&mut self) -> Result<Value, Fault> {
        let source = self.operand(0)?;
        let plain = !matches!(
            source,
            Source::Register(
                RegisterSource { negate: true, .. } | RegisterSource { abs: true, .. }
            )
        );
        let class = match Class::of(source.ty()) {
            class @ (Class::F32 | Class::F64) => class,
            class if plain && self.dst.ty.is_float() => class,
            _ => self.execution_class(),
        };
        Ok(Value {
            input: self.source(source, class)?,
            class,
        })
    }
}

fn is_read_wide(ty: DataType, class: Class) -> bool {
    if ty.is_float() {
        ty == DataType::Df
    } else {
        class.is_wide()
    }
}

/// The bits of a single, from those of a half, without a branch.
#[inline(always)]
fn half_to_single(half: u32) -> u32 {
    let magnitude = half & 0x7fff;
    let bits = match magnitude {
        0x7c00.. => magnitude << 13 | 0x7f80_0000,
        0x0400.. => (magnitude << 13) + ((127 - 15) << 23),
        _ => (magnitude as i32 as f32 / (1 << 24) as f32).to_bits(),
    };
    (half & 0x8000) << 16 | bits
}

/// Expands an element of a VF immediate to a single's bits. The element has a sign, three bits of
/// exponent and four of mantissa.
fn restricted_float(byte: u8) -> u32 {
    let (sign, magnitude) = (u32::from(byte & 0x80) << 24, u32::from(byte & 0x7f));
    if magnitude == 0 {
        sign
    } else {
        sign | ((magnitude << 19) + ((127 - 3) << 23))
    }
}
