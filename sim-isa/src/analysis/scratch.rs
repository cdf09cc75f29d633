//! Tells a fill from another load that names a surface state. Mesa 26 reads descriptor sets so.

use crate::{Descriptor, Instruction, Location, Opcode, Register, Source};

/// Every compiler takes the scratch surface from r0.5 with this mask.
const POINTER_MASK: u32 = 0xffff_fc00;

/// Whether the surface of `send` is the thread's scratch surface, by how the code computes it.
/// `earlier` has the instructions before it, the nearest first.
pub fn names_scratch_surface<'a>(
    send: &Instruction,
    earlier: impl Iterator<Item = &'a Instruction>,
) -> bool {
    let Some(Descriptor::Address(dword)) = send.send.map(|send| send.extended) else {
        return true;
    };
    let mut wanted = Location::Direct {
        register: Register::Address,
        byte: 4 * dword,
    };
    for writer in earlier {
        if writer.dst.is_none_or(|dst| dst.location != wanted) {
            continue;
        }
        match (writer.opcode, writer.src[0], writer.src[1]) {
            (Opcode::And, _, Some(Source::Immediate { bits, .. }))
                if bits as u32 == POINTER_MASK =>
            {
                return true;
            }
            (_, Some(Source::Register(source)), _) if writer.send.is_none() => {
                wanted = source.location
            }
            _ => break,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use eusim_core::machine::Machine;

    use super::*;
    use crate::Program;

    #[test]
    fn a_fill_takes_its_surface_from_the_scratch_pointer() {
        let is_fill = |first: &str| {
            let text = format!(
                "{first} {{ align1 WE_all 1N }};
                 shr(1) a0.2<1>UD g9<0,1,0>UD 4UD {{ align1 WE_all 1N }};
                 mov(1) g9<1>UD 0UD {{ align1 WE_all 1N }};
                 send(1) g35UD g76UD nullUD 0x42108500 a0.2<0>UD ugm MsgDesc: src1_len = 0 ex_bso {{ align1 WE_all 1N }};"
            );
            let program = Program::parse(&text, Machine::builtin("dg2").unwrap().isa).unwrap();
            let mut backwards = program.instructions.iter().map(|(_, own)| own).rev();
            names_scratch_surface(backwards.next().unwrap(), backwards)
        };
        assert!(is_fill("and(1) g9<1>UD g0.5<0,1,0>UD 0xfffffc00UD"));
        assert!(!is_fill("and(1) g9<1>UD g2.5<0,1,0>UD 0xffffffc0UD"));
    }
}
