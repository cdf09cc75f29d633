//! What a driver can leave out from the middle of a payload, on the hardware as it is.

use std::collections::BTreeSet;

use eusim_core::layout::FieldKind;
use eusim_core::platform::Capabilities;
use eusim_core::size::Grfs;

use crate::shape::FieldShape;

/// One load brings this many bytes of constants.
const LINE: usize = 64;
/// A vertex's read length counts in units of this many components.
const COMPONENTS_PER_UNIT: usize = 8;

/// Whether the driver writes the field to a buffer, in which it can put the values as it likes.
fn is_buffered(shape: &FieldShape) -> bool {
    use FieldKind::{CrossThreadData, PushConstants};
    matches!(shape.field.kind, PushConstants | CrossThreadData)
}

/// Pushes only registers of constants that are read, and of those the `most` that are used most.
/// `uses` has the weight of each register, counted from the constants' first.
pub fn choose_constants(
    shapes: &mut [FieldShape],
    (most, least): (Grfs, Grfs),
    uses: &dyn Fn(FieldKind, usize) -> f64,
    caps: &Capabilities,
) {
    let (dwords, per_line) = (caps.grf_size.get() / 4, LINE / caps.grf_size.get());
    for shape in shapes.iter_mut().filter(|shape| is_buffered(shape)) {
        let (kind, registers) = (shape.field.kind, shape.is_read.chunks(dwords).enumerate());
        let read = registers.filter_map(|(at, read)| read.contains(&true).then_some(at));
        // Pushing only a part of a line saves no load, so a line's registers are ranked together.
        let weight = |register: &usize| -> f64 {
            let first = register / per_line * per_line;
            (first..first + per_line).map(|own| uses(kind, own)).sum()
        };
        let mut ranked = Vec::from_iter(read);
        ranked.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        ranked.truncate(most.0.max(least.0) as usize);
        ranked.extend(ranked.len()..least.0 as usize);
        shape.retain(|dword| ranked.contains(&(dword / dwords)));
    }
}

/// Leaves out a fragment shader's slots that are not read, as the setup's attribute swizzles can,
/// and a vertex's unread components, as the vertex fetcher's component packing can.
pub fn close_attributes(shapes: &mut [FieldShape], caps: &Capabilities) {
    let read = shapes.iter().filter(|shape| shape.is_read.contains(&true));
    let read_slots = BTreeSet::from_iter(read.filter_map(|shape| match shape.field.kind {
        FieldKind::Setup { slot, .. } => Some(slot),
        _ => None,
    }));
    let is_vertex = |shape: &FieldShape| matches!(shape.field.kind, FieldKind::Attribute { .. });
    let components = |shape: &FieldShape| {
        let all = shape.is_read.chunks(shape.is_read.len() / 4);
        Vec::from_iter(all.map(|lanes| lanes.contains(&true)))
    };
    let vertex = shapes.iter().filter(|shape| is_vertex(shape));
    let count = vertex.flat_map(components).filter(|&read| read).count();
    let mut padding = count.next_multiple_of(COMPONENTS_PER_UNIT) - count;
    for shape in shapes.iter_mut().rev() {
        if let FieldKind::Setup { slot, .. } = shape.field.kind {
            shape.retain(|_| read_slots.contains(&slot));
        } else if is_vertex(shape) {
            let mut kept = components(shape);
            for unread in kept.iter_mut().filter(|read| !**read) {
                *unread = padding > 0;
                padding = padding.saturating_sub(1);
            }
            let whole = shape.clone();
            shape.retain(|element| kept[whole.component_of(element, caps)]);
        }
    }
}
