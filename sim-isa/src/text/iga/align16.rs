//! Gen9 has three-source instructions and math macros in Align16 only, and iga writes them as if
//! they were in Align1. This converts them as its assembler does.

use crate::text::cursor::{Cursor, Read};
use crate::text::names::TERNARY;
use crate::text::read_instruction::Reader;
use crate::{DataType, Location, Region, Select, Source};

const ROWS_OF_FOUR: Region = Region::new(4, 4, 1);

/// Moves `location` back to the start of its group of `count` elements, and returns the index that
/// it had in the group.
fn align(location: &mut Location, ty: DataType, count: u8) -> u8 {
    let Location::Direct { byte, .. } = location else {
        return 0;
    };
    let element = *byte / ty.size() as u8 % count;
    *byte -= element * ty.size() as u8;
    element
}

impl Reader<'_> {
    pub(super) fn convert_to_align16(&mut self, start: Cursor) -> Read<()> {
        let is_macro = self.is_macro();
        if !self.generation.caps().ternary_needs_align16 || !(self.form == TERNARY || is_macro) {
            return Ok(());
        }
        let refusal = || {
            let cause = "on Gen9, this instruction takes only packed or scalar registers";
            start.error(
                cause,
                "write <1> for the destination, and <2;1> or <0;0> for a source",
            )
        };
        let instruction = &mut self.instruction;
        instruction.options.align16 = true;
        for source in instruction.src.iter_mut().flatten() {
            let Source::Register(source) = source else {
                return Err(refusal());
            };
            if is_macro || source.region.horizontal == 1 {
                source.region = ROWS_OF_FOUR;
            } else if source.region != Region::SCALAR {
                return Err(refusal());
            } else if source.ty == DataType::Df {
                // Doubles cannot be replicated, but a swizzle can repeat one of each pair.
                let first = align(&mut source.location, source.ty, 2);
                source.select = Select::Swizzle([first, first, first + 2, first + 2]);
                source.region = ROWS_OF_FOUR;
            }
        }
        let Some(dst) = instruction.dst.as_mut().filter(|dst| dst.stride == 1) else {
            return Err(refusal());
        };
        // Align16 runs a single lane as a whole group, with a write mask.
        if instruction.exec_size == 1 && self.form == TERNARY {
            let (lanes, mask) = if dst.ty == DataType::Df {
                (2, 0b0101)
            } else {
                (4, 1)
            };
            instruction.exec_size = lanes;
            if !is_macro {
                dst.select = Select::WriteMask(mask << align(&mut dst.location, dst.ty, lanes));
            }
        }
        Ok(())
    }
}
