//! Hypothetical hardware, which delivers the same fields in another order.

use eusim_core::layout::{Field, FieldKind, Layout};
use eusim_core::size::{Bytes, Grfs};

/// Puts the fields of these kinds first, in this order, and the rest after them. r0 stays, and
/// fields that share a register move together. An empty order is the real hardware's.
pub fn reordered(mut layout: Layout, order: &[FieldKind]) -> Layout {
    if order.is_empty() {
        return layout;
    }
    let generation = layout.generation;
    let size = generation.grf_size().0;
    let shares_register =
        |a: &Field, b: &Field| (a.bytes.end.0 - 1) / size == b.bytes.start.0 / size;
    let mut blocks: Vec<_> = layout.fields.chunk_by(shares_register).collect();
    blocks[1..].sort_by_key(|block| {
        let is_held = |&kind: &FieldKind| block.iter().any(|field| field.kind == kind);
        order.iter().position(is_held).unwrap_or(order.len())
    });
    let (mut fields, mut next) = (Vec::new(), Grfs(0));
    for block in blocks {
        let (from, to) = (block[0].bytes.start.0 / size * size, next.bytes(generation));
        let moved = |at: Bytes| Bytes(at.0 - from + to.0);
        for field in block {
            let bytes = moved(field.bytes.start)..moved(field.bytes.end);
            next = bytes.end.grfs(generation);
            fields.push(Field {
                bytes,
                ..field.clone()
            });
        }
    }
    // No one register divides the fixed payload from the rest any more.
    (layout.fields, layout.grf_start, layout.first_free) = (fields, next, next);
    layout
}
