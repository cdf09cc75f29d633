//! The instructions that steer a wave, or reach its hardware registers.

use eusim_core::bits::bits;

use super::Registers;
use crate::Fault;
use crate::isa::Instruction;
use crate::isa::memory::Access;
use crate::isa::operand::{M0, Operand};
use crate::isa::scalar::{Control, hardware_field};
use crate::runtime::{CODE, PRIVATE_APERTURE, SHARED_APERTURE};

/// The hardware registers that `s_getreg` and `s_setreg` name.
const MODE: u32 = 1;
const SH_MEM_BASES: u32 = 15;
const FLAT_SCR_LO: u32 = 20;
const FLAT_SCR_HI: u32 = 21;

/// What comes after an instruction.
pub enum Next {
    Following,
    /// The instruction's access is yet to be made.
    Access(Access),
    Branch,
    /// A jump to an address.
    Jump(u64),
    Barrier,
    End,
}

pub(super) fn execute(
    registers: &mut Registers,
    instruction: &Instruction,
    control: Control,
    immediate: u16,
) -> Result<Next, Fault> {
    let (source, after) = (
        registers.read(instruction.src[0]),
        CODE + u64::from(instruction.end()),
    );
    match control {
        Control::Hint(_) | Control::Waitcnt => {}
        Control::End => return Ok(Next::End),
        Control::Trap => return Err(Fault::Trap),
        Control::Barrier => return Ok(Next::Barrier),
        Control::Branch(Some((state, wanted)))
            if (registers.read(Operand::State(state)) != 0) != wanted => {}
        Control::Branch(_) => return Ok(Next::Branch),
        Control::GetPc => registers.write(instruction.dst, after),
        Control::SetPc | Control::SwapPc => {
            registers.write(instruction.dst, after);
            return Ok(Next::Jump(source));
        }
        Control::GetReg | Control::SetReg => {
            let [number, first, width] = hardware_field(immediate);
            let field = bits((first + width - 1).min(31) as u8, first as u8);
            let mut bases = (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32;
            let word = match (number, &mut registers.flat_scratch) {
                (MODE, _) => &mut registers.mode,
                (SH_MEM_BASES, _) => &mut bases,
                (FLAT_SCR_LO | FLAT_SCR_HI, Some(halves)) => {
                    &mut halves[(number - FLAT_SCR_LO) as usize]
                }
                _ => return Err(Fault::NotModelled(format!("hardware register {number}"))),
            };
            let old = field.of(*word);
            if control == Control::SetReg {
                *word = *word & !field.place(u32::MAX) | field.place(source as u32);
            }
            registers.write(instruction.dst, old.into());
        }
        Control::SetMode(first) => {
            let field = bits(first + 3, first);
            registers.mode = registers.mode & !field.place(15) | field.place(immediate.into());
        }
        Control::IndexGprs => {
            registers.indexed = immediate as u8 & 15;
            if instruction.src[0] != Operand::None {
                let m0 = &mut registers.scalar[usize::from(M0)];
                *m0 = *m0 & !0xf0ff | u32::from(immediate & 15) << 12 | source as u32 & 0xff;
            }
        }
    }
    Ok(Next::Following)
}
