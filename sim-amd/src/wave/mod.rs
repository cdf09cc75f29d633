//! A wave in motion: its registers, and what each instruction does to them.

pub mod access;
mod control;
mod cross_lane;
mod vector;

pub use self::control::Next;
pub use self::vector::Workspace;
use crate::Fault;
use crate::isa::lanes::Row;
use crate::isa::memory::Action;
use crate::isa::operand::{EXEC, EXECZ, FLAT_SCRATCH, M0, Operand, SCC, SHARED_BASE, VCC, VCCZ};
use crate::isa::scalar::{Condition, Implicit, ScalarOp, Scalars};
use crate::isa::vector::Shape;
use crate::isa::{Instruction, Kind};
use crate::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};

#[derive(Clone)]
pub struct Registers {
    pub scalar: [u32; 128],
    pub vector: Vec<Row>,
    pub scc: bool,
    pub lanes: usize,
    /// The hardware register MODE.
    pub mode: u32,
    /// FLAT_SCRATCH, where it is a hardware register and no SGPR.
    pub flat_scratch: Option<[u32; 2]>,
    /// The operands that are relative to M0: a bit for each source, and then the destination.
    pub indexed: u8,
}

/// The lanes of a mask.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl Registers {
    #[inline]
    fn pair(&self, first: u8, dwords: usize) -> u64 {
        let word = |at: u8| u64::from(self.scalar[usize::from(at & 127)]);
        word(first) | if dwords > 1 { word(first + 1) << 32 } else { 0 }
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.pair(EXEC, self.lanes / 32)
    }

    pub fn flat_scratch(&self) -> u64 {
        let own = self
            .flat_scratch
            .map(|[low, high]| u64::from(high) << 32 | u64::from(low));
        own.unwrap_or(self.pair(FLAT_SCRATCH, 2))
    }

    /// The value of an operand that all lanes share.
    #[inline]
    pub fn read(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Scalar(first, dwords) => self.pair(first, dwords.into()),
            Operand::Constant(bits, _) => bits,
            Operand::State(SCC) => self.scc.into(),
            Operand::State(VCCZ) => (self.pair(VCC, self.lanes / 32) == 0).into(),
            Operand::State(EXECZ) => (self.exec() == 0).into(),
            Operand::State(code) => {
                let (aperture, is_limit) = (usize::from(code - SHARED_BASE) / 2, code % 2 == 0);
                [SHARED_APERTURE, PRIVATE_APERTURE][aperture]
                    + u64::from(is_limit) * u64::from(u32::MAX)
            }
            Operand::None | Operand::Null | Operand::Vector(..) => 0,
        }
    }

    #[inline]
    pub fn write(&mut self, operand: Operand, value: u64) {
        if let Operand::Scalar(first, dwords) = operand {
            self.scalar[usize::from(first)] = value as u32;
            if dwords > 1 {
                self.scalar[usize::from(first) + 1] = (value >> 32) as u32;
            }
        }
    }

    /// The instruction with M0 added to the registers that are relative to it, if it has any. An
    /// index that leads out of the file counts as 0.
    #[inline]
    pub fn resolve(&self, instruction: &Instruction) -> Option<Instruction> {
        let relative = match instruction.kind {
            Kind::Scalar(op) if op.implicit == Implicit::RelativeSource => 1,
            Kind::Scalar(op) if op.implicit == Implicit::RelativeDestination => 8,
            Kind::Vector(op, _) => match op.shape {
                Shape::Relative(source, dst) => u8::from(source) | u8::from(dst) << 3,
                _ if self.indexed != 0 => self.indexed,
                _ => return None,
            },
            _ => return None,
        };
        let (mut own, by) = (*instruction, self.scalar[usize::from(M0)] as u8);
        let is_scalar = matches!(own.kind, Kind::Scalar(_));
        for (bit, operand) in own.src[..3].iter_mut().chain([&mut own.dst]).enumerate() {
            let (first, count, file) = match operand {
                Operand::Vector(first, count) => (first, count, self.vector.len()),
                Operand::Scalar(first, count) if is_scalar => (first, count, usize::from(VCC)),
                _ => continue,
            };
            if relative >> bit & 1 == 1
                && usize::from(*first) + usize::from(by) + usize::from(*count) <= file
            {
                *first += by;
            }
        }
        Some(own)
    }

    #[inline]
    fn scalar_operation(&mut self, instruction: &Instruction, op: &ScalarOp) {
        let (mut value, condition) = (op.run)(&Scalars {
            a: self.read(instruction.src[0]) & u64::MAX >> (32 * (op.dwords[1] & 1)),
            b: self.read(instruction.src[1]) & u64::MAX >> (32 * (op.dwords[2] & 1)),
            d: self.read(instruction.src[2]),
            scc: self.scc,
        });
        value &= u64::MAX >> (32 * (op.dwords[0] & 1));
        self.scc = match condition {
            Condition::Kept => self.scc,
            Condition::NonZero => value != 0,
            Condition::Is(set) => set,
        };
        if op.implicit == Implicit::SavesExec {
            let old = self.read(instruction.mask);
            self.write(instruction.mask, std::mem::replace(&mut value, old));
        }
        self.write(instruction.dst, value);
    }

    /// Executes an instruction, but for any access to memory, which it leaves to [`access`].
    #[inline]
    pub fn execute(
        &mut self,
        instruction: &Instruction,
        workspace: &mut Workspace,
    ) -> Result<Next, Fault> {
        match &instruction.kind {
            Kind::Scalar(op) => self.scalar_operation(instruction, op),
            Kind::Vector(op, modifiers) => {
                vector::execute(self, instruction, (op, modifiers), workspace)?
            }
            Kind::Control(control, immediate) => {
                return control::execute(self, instruction, *control, *immediate);
            }
            Kind::Memory(access) => match access.action {
                Action::Swizzle | Action::Permute { .. } => {
                    cross_lane::through_lds(self, instruction, access)
                }
                _ => return Ok(Next::Access(*access)),
            },
            Kind::Unmodelled(encoding, opcode) => {
                return Err(Fault::NotModelled(match (instruction.name, *encoding) {
                    ("", "") => format!("the instruction {opcode:#010x}"),
                    ("", _) => format!("opcode {opcode:#x} of {encoding}"),
                    (name, "") => format!("this form of `{name}`"),
                    (name, _) => format!("the instruction `{name}`"),
                }));
            }
        }
        Ok(Next::Following)
    }
}
