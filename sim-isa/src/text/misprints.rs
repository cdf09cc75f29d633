//! Puts back what some releases of Mesa print wrongly or leave out.
//!
//! | Mesa | Prints | Note |
//! |---|---|---|
//! | 25.0, `icl` | A three-source destination as an architecture register: g32 as `acc0` | Write `ARF32` for the real acc0, and `ARF0` for null. |
//! | 25.0, `icl` | That destination as `null`, for g0 to g15 | The register is lost, so this is an error without `hex`. |
//! | 25.0, `ptl` | `S@1` as `@1` | Write `inferred@1` for a real `@1`. |
//! | From Xe2 | No length for src1 of some `ugm` messages | The descriptor gives it. |
//! | 26.2 | Each dword of sr0 as `sr0` | From `dg2` on, a fragment shader's mask is an error without its NIR, batch or `hex`. |
//!
//! The first three corrections apply only to lines with the option `align1`, as Mesa's have.

use eusim_core::platform::Generation;

use super::cursor::{Cursor, Read};
use super::{DUMP_WITH_HEX, names};
use crate::{Instruction, Location, Opcode, Register, RegisterSource, Source};

/// The dwords of sr0 that Mesa's compiler reads.
const THREAD_ID: u8 = 0;
const DISPATCH_MASK: u8 = 2;
const VECTOR_MASK: u8 = 3;
pub const RENDER_CACHE: u8 = 5;
/// How many instructions may stand between a read of sr0 and the use of its result.
const REACH: usize = 4096;

/// What the rest of a log says about one listing.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// Whether the Mesa release is known to print Gen11's three-source destinations by their true
    /// names.
    pub names_destinations: bool,
    /// Whether a fragment shader's threads run under the vector mask.
    pub uses_vector_mask: Option<bool>,
}

impl Context {
    /// Tells the Mesa release from a log's first header. The misprint of Gen11's destinations came
    /// after headers gained `src_hash`, and went before their digest was BLAKE3.
    pub fn of_log(text: &str) -> Self {
        let header = text.split(super::line::CODE_HEADER).nth(1);
        let header = header.and_then(|rest| rest.lines().next()).unwrap_or("");
        Self {
            names_destinations: header.contains("(blake3 ")
                || header.contains("(sha1 ") && !header.contains("(src_hash "),
            uses_vector_mask: None,
        }
    }
}

/// Undoes [`names::misprints_destination`] on a line that Mesa printed, whose destination is at
/// `start`. `decoded` is what the line's machine code means, if it has any.
pub fn mend_destination(
    instruction: &mut Instruction,
    mut start: Cursor,
    decoded: Option<&Instruction>,
) -> Read<()> {
    let known = decoded
        .and_then(|decoded| decoded.dst)
        .map(|dst| dst.location);
    let Some(dst) = (instruction.dst.as_mut()).filter(|dst| Some(dst.location) != known) else {
        return Ok(());
    };
    let Location::Direct { register, .. } = &mut dst.location else {
        return Ok(());
    };
    let by_number = start.eat("ARF");
    match (names::arf_number(*register), known) {
        (Some(0..0x50 | 0x60..), _) if by_number => {}
        (Some(0), Some(Location::Direct { register: own, .. })) => *register = own,
        (Some(0), _) => {
            return Err(start.error(
                "on Gen11, Mesa 25.0 prints this instruction's destination as `null` \
                 when it is any of g0 to g15",
                format_args!("{DUMP_WITH_HEX}, or write the register (ARF0 for null)"),
            ));
        }
        (Some(number @ ..0x80), _) => *register = Register::Grf(number.into()),
        _ => {}
    }
    Ok(())
}

/// The dword of sr0 that the `mov` at `index` reads. Mesa 26.2 prints every dword as `sr0`, but its
/// compiler has one idiom for each, so what `program` does with the result tells which it is.
pub fn state_dword(
    program: &[Instruction],
    index: usize,
    generation: Generation,
    context: Context,
) -> Option<u8> {
    let read = &program[index];
    let mut holder = read.dst.filter(|_| read.opcode == Opcode::Mov)?.location;
    // Mesa reads the masks in SIMD1, and the thread ID at full width like any other value.
    if read.exec_size > 1 {
        return Some(THREAD_ID);
    }
    for user in program[index + 1..].iter().take(REACH) {
        let holds = |source: &Source| matches!(source, Source::Register(RegisterSource { location, .. }) if *location == holder);
        if !user.sources().any(holds) {
            continue;
        }
        let target = user.dst?.location;
        let constant = user.sources().find_map(|source| match *source {
            Source::Immediate { bits, .. } => Some(bits),
            Source::Register(_) => None,
        });
        let is_flag = matches!(
            target,
            Location::Direct {
                register: Register::Flag(_),
                ..
            }
        );
        match (user.opcode, constant) {
            // Side effects are predicated on the vector mask.
            (Opcode::Mov, _) if is_flag => return Some(VECTOR_MASK),
            // A copy, a wait for the read, or a shift to the instruction's own channels.
            (Opcode::Mov | Opcode::Shr, _) | (Opcode::And, Some(0xffff_ffff)) => holder = target,
            // An `and` with a constant extracts a field of the thread ID.
            (Opcode::And, Some(_)) => return Some(THREAD_ID),
            // The live channels are those of ce0 that the thread was dispatched with.
            (Opcode::And, None) => return thread_mask(program, generation, context),
            _ => return None,
        }
    }
    None
}

/// The dword of sr0 with the mask that the program's threads run under.
fn thread_mask(program: &[Instruction], generation: Generation, context: Context) -> Option<u8> {
    let mut sends = program.iter().filter_map(|instruction| instruction.send);
    let is_fragment = sends.any(|send| send.sfid == RENDER_CACHE && send.end_of_thread);
    let is_vector =
        is_fragment && (generation.caps().always_uses_vector_mask || context.uses_vector_mask?);
    Some(if is_vector {
        VECTOR_MASK
    } else {
        DISPATCH_MASK
    })
}
