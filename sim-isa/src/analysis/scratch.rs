//! Tells a fill from scratch apart from other loads that name a surface state, as Mesa 26's loads
//! of descriptor sets do.

use std::collections::HashSet;

use crate::{Descriptor, Instruction, Location, Opcode, Register, Source};

/// Every compiler takes the scratch surface from r0.5 with this mask.
const POINTER_MASK: u32 = 0xffff_fc00;

/// Where an instruction's result comes from.
enum Origin {
    ScratchPointer,
    FirstSource(Location),
    Other,
}

fn origin(writer: &Instruction) -> Origin {
    match (writer.opcode, writer.src[0], writer.src[1]) {
        (Opcode::And, _, Some(Source::Immediate { bits, .. })) if bits as u32 == POINTER_MASK => {
            Origin::ScratchPointer
        }
        (_, Some(Source::Register(source)), _) if writer.send.is_none() => {
            Origin::FirstSource(source.location)
        }
        _ => Origin::Other,
    }
}

/// The dword of a0 that holds the extended descriptor of `send`, if one does.
fn surface_location(send: &Instruction) -> Option<Location> {
    match send.send?.extended {
        Descriptor::Address(dword) => Some(Location::Direct {
            register: Register::Address,
            byte: 4 * dword,
        }),
        Descriptor::Immediate(_) => None,
    }
}

/// Whether the surface of `send` is the thread's scratch surface, by how the code computes it.
/// `earlier` has the instructions before it, the nearest first.
pub fn names_scratch_surface<'a>(
    send: &Instruction,
    earlier: impl Iterator<Item = &'a Instruction>,
) -> bool {
    let Some(mut wanted) = surface_location(send) else {
        return true;
    };
    for writer in earlier {
        if writer.dst.is_some_and(|dst| dst.location == wanted) {
            match origin(writer) {
                Origin::ScratchPointer => return true,
                Origin::FirstSource(source) => wanted = source,
                Origin::Other => break,
            }
        }
    }
    false
}

/// [`names_scratch_surface`] for every instruction of a program, in one pass.
pub(super) fn all_name_scratch_surface<'a>(
    instructions: impl Iterator<Item = &'a Instruction>,
) -> Vec<bool> {
    let mut holders = HashSet::new();
    let step = |instruction: &Instruction| {
        let names = surface_location(instruction).is_none_or(|a0| holders.contains(&a0));
        if let Some(dst) = instruction.dst {
            match origin(instruction) {
                Origin::ScratchPointer => holders.insert(dst.location),
                Origin::FirstSource(from) if holders.contains(&from) => {
                    holders.insert(dst.location)
                }
                _ => holders.remove(&dst.location),
            };
        }
        names
    };
    instructions.map(step).collect()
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
            let forwards = program.instructions.iter().map(|(_, own)| own);
            let mut backwards = forwards.clone().rev();
            let names = names_scratch_surface(backwards.next().unwrap(), backwards);
            assert_eq!(all_name_scratch_surface(forwards).last(), Some(&names));
            names
        };
        assert!(is_fill("and(1) g9<1>UD g0.5<0,1,0>UD 0xfffffc00UD"));
        assert!(!is_fill("and(1) g9<1>UD g2.5<0,1,0>UD 0xffffffc0UD"));
    }
}
