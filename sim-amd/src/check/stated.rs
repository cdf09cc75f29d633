//! Holds the descriptor against itself, and against the compiler's metadata.

use eusim_core::layout::WaveField;

use super::Context;
use crate::layout::MOST_USER_SGPRS;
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
    let (enabled, count) = (descriptor.user_sgprs(), descriptor.user_sgpr_count);
    if enabled > count.min(MOST_USER_SGPRS) {
        let message = format!(
            "the switches ask for {enabled} user SGPRs, the count is {count}, and the most is {MOST_USER_SGPRS}"
        );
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
