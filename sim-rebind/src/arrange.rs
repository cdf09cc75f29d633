//! Gives fields their places in the register file, one after another.

use std::mem::discriminant;

use eusim_core::layout::{Field, FieldKind, Layout};
use eusim_core::size::{Bytes, Grfs};

use crate::proposal::{Align, Proposal};
use crate::shape::FieldShape;

/// Puts the fields that `proposal` names in the order of its entries, in the places that they have
/// together. The halves of a fragment thread stay apart unless that changes the order of any field.
pub fn reorder(shapes: &mut [FieldShape], proposal: &Proposal, hardware: &Layout) {
    let rank = |shape: &FieldShape| proposal.rank(hardware.stage, shape.field.kind);
    let named = (shapes.iter().enumerate()).filter(|(_, shape)| shape.is_delivered());
    let named = Vec::from_iter(named.filter_map(|(at, shape)| Some((rank(shape)?, at))));
    let mut firsts = Vec::new();
    for (rank, _) in &named {
        firsts.extend((!firsts.contains(rank)).then_some(*rank));
    }
    if firsts.is_sorted() {
        return;
    }
    let (mut sorted, old) = (named.clone(), shapes.to_vec());
    sorted.sort_unstable();
    for ((_, to), (_, from)) in named.into_iter().zip(sorted) {
        shapes[to] = old[from].clone();
    }
}

struct Placer<'a> {
    hardware: &'a Layout,
    polygons: u32,
    fields: Vec<Field>,
    next: u32,
}

/// Lays out the fields of the first polygon, and repeats their registers for the others.
pub fn arrange(shapes: &[FieldShape], hardware: &Layout) -> Layout {
    let polygons = hardware.fields.iter().filter_map(|field| field.polygon);
    let mut placer = Placer {
        hardware,
        polygons: polygons.max().map_or(1, |last| last + 1),
        fields: Vec::new(),
        next: 0,
    };
    for shape in shapes.iter().filter(|shape| shape.is_delivered()) {
        placer.place(shape);
    }
    placer.end_register();
    let first_free = Bytes(placer.next).grfs(hardware.generation);
    Layout {
        fields: placer.fields,
        first_free,
        ..*hardware
    }
}

impl Placer<'_> {
    fn size(&self) -> u32 {
        self.hardware.generation.grf_size().0
    }

    /// Whether the hardware would put `field` directly behind the last one.
    fn follows(&self, field: &Field) -> bool {
        use FieldKind::{PatchAttribute, PrimitiveAttribute, Setup};
        let Some(last) = self.fields.last() else {
            return false;
        };
        match field.kind {
            Setup { .. } | PatchAttribute { .. } | PrimitiveAttribute { .. } => {
                discriminant(&last.kind) == discriminant(&field.kind)
            }
            _ => !field.bytes.start.0.is_multiple_of(self.size()),
        }
    }

    fn place(&mut self, shape: &FieldShape) {
        let field = shape.formed(self.hardware.generation.caps());
        let (size, element) = (self.size(), field.delivered_element().0);
        let (unit, may_straddle) = match shape.align {
            Align::Hardware if self.follows(&field) => (element, false),
            Align::Hardware | Align::Register => (size, false),
            Align::Multiple(bytes) => (bytes.0.max(element), true),
        };
        let is_repeated = |field: &Field| self.polygons > 1 && field.polygon.is_some();
        let start = self.next.next_multiple_of(unit);
        let leaves = start + field.size().0 > self.next.next_multiple_of(size);
        let last = self
            .fields
            .last()
            .filter(|_| !self.next.is_multiple_of(size));
        let parts_ways = last.is_some_and(|last| is_repeated(last) != is_repeated(&field));
        if parts_ways || leaves && (!may_straddle || is_repeated(&field)) {
            self.end_register();
        }
        let field = field.moved_to(Bytes(self.next.next_multiple_of(unit)));
        self.next = field.bytes.end.0;
        let is_plain = field.form.is_none() && shape.align == Align::Hardware;
        let is_full = is_repeated_and_full(&field, self.polygons, size);
        self.fields.push(field);
        if is_full {
            self.repeat();
        } else if is_plain {
            self.next += self.room_after(&shape.field).0 * size;
        }
    }

    /// The empty registers that the hardware leaves after a patch's or a primitive's handles.
    fn room_after(&self, field: &Field) -> Grfs {
        let generation = self.hardware.generation;
        let mut starts = self.hardware.fields.iter().map(|other| other.bytes.start);
        match starts.find(|&start| start >= field.bytes.end) {
            Some(next) if field.kind == FieldKind::PatchVertexHandles => {
                Grfs(next.grfs(generation).0 - field.bytes.end.grfs(generation).0)
            }
            _ => Grfs(0),
        }
    }

    fn end_register(&mut self) {
        if !self.next.is_multiple_of(self.size()) {
            self.next = self.next.next_multiple_of(self.size());
            self.repeat();
        }
    }

    /// Repeats the register that has just been filled for each further polygon, if it is a polygon's.
    fn repeat(&mut self) {
        let size = self.size();
        let own = (self.fields.iter())
            .filter(|field| field.polygon.is_some() && field.bytes.start.0 + size >= self.next);
        let own = Vec::from_iter(own.cloned());
        for polygon in (1..self.polygons).filter(|_| !own.is_empty()) {
            let copy = |field: &Field| {
                let whole = Field {
                    polygon: Some(polygon),
                    ..field.whole().clone()
                };
                let formed = match &field.form {
                    Some(form) => whole.reformed(form.places.clone(), form.narrowed),
                    None => whole,
                };
                formed.moved_to(Bytes(field.bytes.start.0 + polygon * size))
            };
            self.fields.extend(own.iter().map(copy));
            self.next += size;
        }
    }
}

fn is_repeated_and_full(field: &Field, polygons: u32, size: u32) -> bool {
    polygons > 1 && field.polygon.is_some() && field.bytes.end.0.is_multiple_of(size)
}
