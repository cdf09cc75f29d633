//! Holds each access to scratch space against the wave's own slot, and each to LDS against the group's.

use eusim_core::layout::WaveField;

use super::Context;
use crate::isa::Instruction;
use crate::isa::memory::{Access, Action, Space};
use crate::runtime::{BUFFERS, SCRATCH};
use crate::wave::access::{NOWHERE, Resource, addresses, is_in_lds};
use crate::wave::{Registers, lanes_of};

const OFFSET: Option<WaveField> = Some(WaveField::WavefrontOffset);

/// `has_descriptor` says that the instruction's descriptor came from the scratch descriptor.
pub(super) fn check(
    context: &mut Context,
    (instruction, access, registers): (&Instruction, &Access, &Registers),
    wave: u32,
    has_descriptor: bool,
) {
    if access.is_scalar() || matches!(access.action, Action::Swizzle | Action::Permute { .. }) {
        return;
    }
    let (runtime, resource) = (context.runtime, Resource::of(registers, instruction));
    let is_scratch = access.space == Space::Scratch
        || access.space == Space::Buffer && (has_descriptor || resource.adds_lane());
    let slot = SCRATCH + u64::from(runtime.wave_offset(wave));
    let (parts, size) = access.parts();
    for part in 0..parts {
        let addresses = addresses(registers, instruction, access, part);
        for address in lanes_of(registers.exec()).map(|lane| addresses[lane]) {
            let is_private = is_scratch
                || access.space == Space::Flat && (SCRATCH - (1 << 32)..BUFFERS).contains(&address);
            let end = u64::from(address as u32) + u64::from(size);
            if is_private
                && (!is_sound(context, (instruction, access, registers), slot)
                    || overruns(context, address, slot))
            {
                return;
            }
            if is_in_lds(address)
                && address != NOWHERE
                && end > runtime.lds.next_multiple_of(16).into()
            {
                return context.report("lds-overrun", None, |_| [
                    format!("an access reaches byte {end} of LDS, and the workgroup has {}", runtime.lds),
                    "check the index, the group segment's size, and the sizes of local arguments".into(),
                ]);
            }
        }
    }
}

/// Whether the descriptor, or FLAT_SCRATCH, leads to the wave's `slot` in the right way.
fn is_sound(
    context: &mut Context,
    (instruction, access, registers): (&Instruction, &Access, &Registers),
    slot: u64,
) -> bool {
    let (resource, lanes) = (Resource::of(registers, instruction), registers.lanes as u32);
    let (is_buffer, whole) = (
        access.space == Space::Buffer,
        Resource(context.runtime.descriptor),
    );
    let (what, base) = if is_buffer {
        ("the scratch descriptor", resource.base())
    } else {
        ("FLAT_SCRATCH", registers.flat_scratch())
    };
    // Older code leaves the descriptor as it is, and gives each access the wave's offset.
    let with_offset =
        base.wrapping_add(registers.read(instruction.src[Instruction::SCALAR_OFFSET]));
    let is_offset_beside =
        base == SCRATCH && (slot..slot + u64::from(context.runtime.slot)).contains(&with_offset);
    let (code, field, message, help) = if context.runtime.slot == 0 {
        (
            "scratch-state",
            None,
            "the code uses scratch space, and the private segment is empty".to_owned(),
            "give `private-segment-fixed-size`",
        )
    } else if base == SCRATCH && !is_offset_beside {
        (
            "scratch-address",
            OFFSET,
            format!("{what} lacks the wave's offset, so all waves share one slot"),
            "add private-segment-wavefront-offset to its base, with the carry",
        )
    } else if base != slot && !is_offset_beside {
        (
            "scratch-address",
            OFFSET,
            format!("{what} starts at {base:#x}, and the wave's slot at {slot:#x}"),
            "add private-segment-wavefront-offset to its base once, with the carry",
        )
    } else if is_buffer && resource.index_stride() != lanes {
        let message = format!(
            "{what} is swizzled for {} lanes, and the wave has {lanes}",
            resource.index_stride()
        );
        (
            "width-mismatch",
            None,
            message,
            "INDEX_STRIDE, in bits 22:21 of word 3, is 2 for 32 lanes and 3 for 64; PAL's has 3",
        )
    } else if is_buffer
        && (resource.0[1] >> 16 != whole.0[1] >> 16
            || !resource.adds_lane()
            || resource.0[2] < context.runtime.private)
    {
        let message = format!(
            "{what} is {:08x?}, which does not give each lane its own dwords",
            resource.0
        );
        (
            "scratch-state",
            None,
            message,
            "it needs SWIZZLE_ENABLE, ADD_TID_ENABLE, no stride, and all ones in NUM_RECORDS",
        )
    } else {
        return true;
    };
    context.report(code, field, |_| [message, help.into()]);
    false
}

fn overruns(context: &mut Context, address: u64, slot: u64) -> bool {
    let (private, within) = (context.runtime.private, address.wrapping_sub(slot));
    let byte = within / (4 * u64::from(context.layout.lanes)) * 4 + within % 4;
    let overruns = byte >= private.next_multiple_of(4).into();
    if overruns {
        context.report("scratch-overrun", None, |_| {
            [
                format!(
                    "a lane reaches byte {} of its private segment, which has {private}",
                    byte as i32
                ),
                "check the index, the stack pointer, and `private-segment-fixed-size`".into(),
            ]
        });
    }
    overruns
}
