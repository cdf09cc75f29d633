//! Holds the descriptor against itself, the compiler's metadata and the code.

use eusim_core::layout::WaveField;

use super::Context;
use crate::isa::Instruction;
use crate::isa::operand::{EXEC, FLAT_SCRATCH, Operand, Register};
use crate::{Costs, Launch, Layout};

/// Names each field that the code reads and the launch lacks. All later fields have moved too, and
/// the wave may well stop at one of those first.
fn find_lacking(context: &mut Context) -> Option<()> {
    let Launch {
        object,
        kernel,
        descriptor,
        assumed,
        ..
    } = *context.launch;
    let assumed = assumed.filter(|&own| own != descriptor)?;
    let (fields, costs) = (
        Layout::new(assumed).fields,
        Costs::new(object, kernel, assumed).ok()?,
    );
    for (field, last_use) in fields.into_iter().zip(costs.last_uses) {
        if let (Some(offset), None) = (last_use, context.layout.find(field.kind)) {
            context.offset = Some(offset);
            context.report("undelivered-read", Some(field.kind), |_| {
                [
                    format!(
                        "the code reads {field} for {}, which the launch does not preload",
                        field.kind
                    ),
                    format!("turn on {}, or compile without it", field.kind),
                ]
            });
        }
    }
    context.offset.take().map(drop)
}

pub(super) fn compare(context: &mut Context) {
    find_lacking(context);
    let (descriptor, metadata) = (context.launch.descriptor, &context.launch.kernel.metadata);
    let mut report = |code, field, message: String, help: &str| {
        context.report(code, field, |_| [message, help.into()])
    };
    if let Some(message) = descriptor.user_sgpr_overflow() {
        report(
            "forbidden-state",
            None,
            message,
            "make `user-sgpr-count` that of the switches, or turn one off",
        );
    }
    let has_scratch = descriptor.private_segment_size > 0 || descriptor.uses_dynamic_stack;
    if has_scratch && !descriptor.has(WaveField::WavefrontOffset) {
        let message =
            "the kernel has a private segment, and its waves are not told their offsets in it"
                .to_owned();
        report(
            "scratch-state",
            Some(WaveField::WavefrontOffset),
            message,
            "turn on `private-segment-wavefront-offset`",
        );
    }
    let equal = [
        ("wavefront size", metadata.lanes, descriptor.lanes),
        (
            "group segment size",
            metadata.group_segment_size,
            descriptor.group_segment_size,
        ),
        (
            "private segment size",
            metadata.private_segment_size,
            descriptor.private_segment_size,
        ),
        // An assembler leaves this at zero unless it is told, and the hardware does not use it.
        (
            "kernarg size",
            metadata
                .kernarg_size
                .filter(|_| descriptor.kernarg_size > 0),
            descriptor.kernarg_size,
        ),
        (
            "dynamic stack flag",
            metadata.uses_dynamic_stack.map(u32::from),
            descriptor.uses_dynamic_stack.into(),
        ),
    ];
    let has_pool = context.launch.object.target.caps().has_sgpr_pool;
    let at_least = [
        ("VGPR count", metadata.vgprs, descriptor.vgprs()),
        (
            "SGPR count",
            metadata.sgprs.filter(|_| has_pool),
            descriptor.sgprs(),
        ),
    ];
    let unequal = equal
        .into_iter()
        .filter(|own| own.1.is_some_and(|stated| stated != own.2));
    for (what, stated, given) in
        unequal.chain(at_least.into_iter().filter(|own| own.1 > Some(own.2)))
    {
        let message = format!(
            "the {what} is {} in the metadata, and {given} in the descriptor",
            stated.unwrap_or(0)
        );
        context.report("metadata-mismatch", None, |_| [message, "the runtime goes by the metadata and the hardware by the descriptor, so make them agree".into()]);
    }
}

/// Holds an instruction against the stated counts of registers and lanes.
pub(super) fn compare_with(context: &mut Context, instruction: &Instruction) {
    let (descriptor, metadata) = (context.launch.descriptor, &context.launch.kernel.metadata);
    for register in instruction.reads().chain(instruction.writes()) {
        let (number, stated, file) = match register {
            Register::Vector(number) if u32::from(number) >= descriptor.vgprs() => {
                return context.report("beyond-registers", None, |_| {
                    let allocated = descriptor.vgprs();
                    [
                        format!("the code names {register}, and the wave has {allocated} VGPRs"),
                        "raise `.amdhsa_next_free_vgpr`".into(),
                    ]
                });
            }
            Register::Vector(number) => (number, metadata.vgprs, "VGPRs"),
            Register::Scalar(number @ ..FLAT_SCRATCH) => (number, metadata.sgprs, "SGPRs"),
            Register::Scalar(_) => continue,
        };
        if let Some(stated) = stated.filter(|&stated| stated <= number.into()) {
            context.report("metadata-mismatch", None, |_| {
                [
                    format!("the code names {register}, and the metadata counts {stated} {file}"),
                    "raise the metadata's count, by which a runtime judges occupancy".into(),
                ]
            });
        }
    }
    // Code for 64 lanes may load the halves of EXEC one by one, but it computes on both at once.
    let narrows = instruction.dst == Operand::Scalar(EXEC, 1) && instruction.name != "s_mov_b32"
        || instruction.name.ends_with("saveexec_b32");
    if narrows && descriptor.lanes == 64 {
        context.report("width-mismatch", None, |_| {
            [
                "the code steers only the lower half of EXEC, and the wave has 64 lanes".into(),
                "turn on `wavefront-size32`, or compile with -mwavefrontsize64".into(),
            ]
        });
    }
}
