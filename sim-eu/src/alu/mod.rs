//! Turns an arithmetic or logic instruction into steps, once, when a kernel is loaded.
//!
//! Sources are widened to packed 32- or 64-bit lanes, the operation runs on those, and the result
//! is converted and written out. An operand that is already in shape costs no step, so a typical
//! instruction is one vector loop. [`native`] later compiles the steps of a hot kernel.

mod addresses;
mod compare;
mod convert;
mod float;
mod form;
mod formula;
mod host;
mod integer;
mod lane;
mod loops;
mod lowering;
mod math;
mod narrow;
mod native;
mod rounding;
mod source;
mod steps;
mod systolic;

use eusim_isa::{DataType, Destination, Instruction, Location, Opcode, Region, Register, Source};

use self::addresses::LaneAddresses;
pub(crate) use self::host::Step;
use self::lowering::{Alu, Class, Value};
pub(crate) use self::native::{Compiled, HostCode};
use self::steps::{Steps, in_turn};
use crate::code::Code;
use crate::error::Fault;
use crate::registers::{ACCUMULATORS, GRFS, offset_of};

/// Rewrites a plain move of halves as a move of words, since it must keep every bit, even of a
/// signalling NaN. IGC moves integers that way.
fn as_move_of_words(instruction: &Instruction) -> Option<Instruction> {
    let mut raw = *instruction;
    let (Some(dst), Some(Source::Register(source))) = (&mut raw.dst, &mut raw.src[0]) else {
        return None;
    };
    let is_raw = matches!(instruction.opcode, Opcode::Mov | Opcode::Movi)
        && [dst.ty, source.ty] == [DataType::Hf; 2]
        && !(source.negate || source.abs || instruction.saturate)
        && instruction.condition.is_none();
    (dst.ty, source.ty) = (DataType::Uw, DataType::Uw);
    is_raw.then_some(raw)
}

/// Compiles an ALU instruction into one step, or `None` if the instruction has no effect.
pub(crate) fn lower(instruction: &Instruction, code: &Code) -> Result<Option<Step>, Fault> {
    let parts = steps_of(instruction, code)?.into_parts();
    Ok((!parts.is_empty()).then(|| in_turn(parts)))
}

fn steps_of(instruction: &Instruction, code: &Code) -> Result<Steps, Fault> {
    let raw = as_move_of_words(instruction);
    let instruction = raw.as_ref().unwrap_or(instruction);
    let dst = instruction.dst.ok_or(Fault::MissingOperand)?;
    let steps = Steps::new(instruction.exec_size.into());
    let mut alu = Alu {
        instruction,
        dst,
        generation: code.generation(),
        grf_bytes: code.grf_bytes,
        features: code.features,
        steps,
    };
    let mut types = instruction.sources().map(Source::ty).chain([dst.ty]);
    match instruction.opcode {
        Opcode::Dpas(shape) => alu.systolic(shape)?,
        Opcode::Srnd => alu.narrow_conversion()?,
        _ if types.any(narrow::is_narrow) => alu.narrow_conversion()?,
        Opcode::Cmp | Opcode::Cmpn => alu.compare()?,
        _ if alu.copy_narrow()? => {}
        _ => {
            alu.keep_upper_product()?;
            alu.flag_overflow()?;
            let result = alu.result()?;
            alu.write_back(result)?;
        }
    }
    Ok(alu.steps)
}

impl Alu<'_> {
    /// Moves packed bytes or words without widening them. Returns whether the instruction is such a
    /// move.
    fn copy_narrow(&mut self) -> Result<bool, Fault> {
        let (instruction, ty) = (self.instruction, self.dst.ty);
        let is_move = match instruction.opcode {
            Opcode::Mov => instruction.condition.is_none(),
            // IGC puts a `csel` with equal sources before each branch on fused EUs.
            Opcode::Csel => instruction.src[0] == instruction.src[1],
            _ => false,
        };
        let Some(Source::Register(source)) = instruction.src[0] else {
            return Ok(false);
        };
        let is_plain =
            !(source.negate || source.abs || instruction.saturate || instruction.options.acc_write);
        if !is_move
            || !is_plain
            || ty.is_float()
            || source.ty.is_float()
            || source.ty.size() != ty.size()
        {
            return Ok(false);
        }
        let (from, to) = (self.source_place(&source)?, self.destination()?);
        Ok(to.is_some_and(|to| self.steps.copy_narrow(&from, &to, ty.size())))
    }

    fn result(&mut self) -> Result<Value, Fault> {
        match self.instruction.opcode {
            Opcode::Mov | Opcode::Movi => self.moved(),
            // The immediate of `smov` is a lane mask, which `kernel.rs` has already applied.
            Opcode::Smov
                if self.instruction.predicate.is_none()
                    && matches!(self.instruction.src[1], Some(Source::Immediate { .. })) =>
            {
                self.moved()
            }
            Opcode::Sel => self.select(),
            Opcode::Csel => self.conditional_select(),
            Opcode::Math(function) => self.math(function),
            _ => match self.execution_class() {
                Class::F32 => self.float::<f32>(),
                Class::F64 => self.float::<f64>(),
                class if class.is_wide() => self.integer::<u64>(class),
                class => self.integer::<u32>(class),
            },
        }
    }

    /// The class that holds the result exactly, as far as the destination can tell.
    fn execution_class(&self) -> Class {
        let instruction = self.instruction;
        let any =
            |test: fn(DataType) -> bool| instruction.sources().any(|source| test(source.ty()));
        if any(|ty| ty == DataType::Df) {
            return Class::F64;
        }
        if any(DataType::is_float) {
            // A fused result that went through a single on its way to a half would be rounded twice.
            let fused_half = instruction.opcode == Opcode::Mad && self.dst.ty == DataType::Hf;
            return if fused_half { Class::F64 } else { Class::F32 };
        }
        let signed = any(DataType::is_signed_int) || instruction.sources().any(source::is_negated);
        let high_bits_matter =
            instruction.saturate || instruction.opcode == Opcode::Avg || self.dst.ty.is_float();
        Class::integer(
            any(|ty| ty.size() == 8) || self.dst.ty.size() == 8 || high_bits_matter,
            signed,
        )
    }

    fn write_back(&mut self, result: Value) -> Result<(), Fault> {
        let instruction = self.instruction;
        let ty = self.dst.ty;
        let converted = self.convert(result, ty);
        let has_own_accumulator_rule = matches!(
            instruction.opcode,
            Opcode::Addc | Opcode::Subb | Opcode::Mach
        );
        if instruction.options.acc_write && !has_own_accumulator_rule {
            self.steps.keep();
            self.write(converted, &self.implicit_accumulator()?, ty);
        }
        // These instructions use their condition themselves: they leave the flag alone, or have
        // already set it.
        let uses_condition = matches!(
            instruction.opcode,
            Opcode::Sel | Opcode::Csel | Opcode::Math(_)
        ) || self.flags_overflow();
        let condition = instruction.condition.filter(|_| !uses_condition);
        let place = match self.destination()? {
            Some(place) => place,
            None if condition.is_none() => return Ok(()),
            None => {
                LaneAddresses::strided(self.steps.temporary(ty.size()), ty.size(), self.steps.lanes)
            }
        };
        self.write(converted, &place, ty);
        condition.map_or(Ok(()), |condition| self.flag_result(condition, &place))
    }

    /// Writes a value that is already in the bits of `ty`.
    fn write(&mut self, value: Value, place: &LaneAddresses, ty: DataType) {
        match value.class.is_wide() {
            true => self.steps.write::<u64>(value.input, place, ty.size()),
            false => self.steps.write::<u32>(value.input, place, ty.size()),
        }
    }

    /// Where the destination's lanes are, or `None` for the null register.
    fn destination(&self) -> Result<Option<LaneAddresses>, Fault> {
        let Destination {
            location,
            ty,
            stride,
            ..
        } = self.dst;
        match location {
            Location::Direct {
                register: Register::Null,
                ..
            } => Ok(None),
            Location::Direct {
                register: Register::Ip,
                ..
            } => Err(Fault::not_modelled("a write to ip")),
            _ => {
                let region = Region::new(stride.max(1), 1, 0);
                self.place(location, ty, region, |lane| region.element(lane))
                    .map(Some)
            }
        }
    }

    fn place(
        &self,
        location: Location,
        ty: DataType,
        region: Region,
        element: impl Fn(usize) -> usize,
    ) -> Result<LaneAddresses, Fault> {
        let (size, lanes) = (ty.size(), self.steps.lanes);
        match location {
            Location::Indirect { address, offset } => Ok(LaneAddresses::indirect(
                address, offset, region, size, lanes,
            )),
            Location::Direct { register, byte } => {
                let start = offset_of(register, self.generation)
                    .ok_or_else(|| Fault::not_modelled(format!("the register {register:?}")))?;
                let offsets: Vec<_> = (0..lanes)
                    .map(|lane| start + usize::from(byte) + element(lane) * size)
                    .collect();
                match offsets
                    .iter()
                    .all(|offset| offset + size <= GRFS + self.grf_bytes.get())
                {
                    true => Ok(LaneAddresses::Direct(offsets)),
                    false => Err(Fault::BeyondRegisters),
                }
            }
        }
    }

    /// Where the lanes of the implicit accumulator are: they line up with the destination's.
    fn implicit_accumulator(&self) -> Result<LaneAddresses, Fault> {
        let Location::Direct { byte, .. } = self.dst.location else {
            return Err(Fault::not_modelled(
                "an implicit accumulator with an indirect destination",
            ));
        };
        let stride = usize::from(self.dst.stride.max(1)) * self.dst.ty.size();
        Ok(LaneAddresses::strided(
            ACCUMULATORS + usize::from(byte),
            stride,
            self.steps.lanes,
        ))
    }

    fn unmodelled(&self) -> Fault {
        Fault::not_modelled("this operation on these types")
    }
}
