//! Fills a thread's registers. The layout gives every place, and [`fields`] and [`parts`] give every
//! value, each through one exhaustive match.

mod fields;
mod inputs;
mod parts;
mod pixels;
mod thread;

use std::ops::Range;

use eusim_core::layout::{Field, FieldKind, LaneShape, Layout, PartKind};

pub(crate) use self::inputs::Inputs;
use self::thread::Thread;
pub(crate) use self::thread::ThreadWork;
use crate::job::Position;

/// Fills the payloads of one kernel's threads, in one job.
pub(crate) struct Filler<'a> {
    inputs: Inputs<'a>,
    /// The fields in the layout's order, so that each overwrites any earlier one that it overlaps.
    steps: Vec<Step>,
}

/// One field of the layout.
struct Step {
    kind: FieldKind,
    span: Range<usize>,
    half: u32,
    polygon: u32,
    /// Present if the field consists of parts.
    packed: Option<Packed>,
}

struct Packed {
    /// The field's dwords, with the parts that are the same for all threads of the job.
    template: Vec<u32>,
    varying: Vec<Varying>,
    /// Whether each lane has a dword. The dwords of lanes that are off are then left as they are.
    is_per_lane: bool,
}

/// One dword of a part that differs from thread to thread.
struct Varying {
    kind: PartKind,
    /// The dword's number within the part, and within the field.
    index: usize,
    dword: usize,
    max: u32,
    shift: u8,
}

impl Packed {
    fn new(field: &Field, inputs: &Inputs) -> Self {
        let mut template = vec![0; field.size().get() / 4];
        let mut varying = Vec::with_capacity(field.parts.len());
        for part in &field.parts {
            for (index, dword) in part.dwords.clone().map(|dword| dword as usize).enumerate() {
                match parts::value(part.kind, index, inputs, None) {
                    Some(value) => template[dword] |= part.bits.place(value),
                    None => varying.push(Varying {
                        kind: part.kind,
                        index,
                        dword,
                        max: part.bits.max(),
                        shift: part.bits.low,
                    }),
                }
            }
        }
        Self {
            template,
            varying,
            is_per_lane: field.kind.spec().shape == LaneShape::PerLane,
        }
    }

    #[inline]
    fn fill(&self, inputs: &Inputs, thread: &Thread, mut dwords: &mut [u32]) {
        if self.is_per_lane {
            dwords = &mut dwords[..thread.invocations().len()];
        }
        dwords.copy_from_slice(&self.template[..dwords.len()]);
        for part in &self.varying {
            if let Some(dword) = dwords.get_mut(part.dword)
                && let Some(value) = parts::value(part.kind, part.index, inputs, Some(thread))
            {
                *dword |= (value & part.max) << part.shift;
            }
        }
    }
}

impl<'a> Filler<'a> {
    pub fn new(layout: &Layout, inputs: Inputs<'a>) -> Self {
        let steps = layout.fields.iter().map(|field| Step {
            kind: field.kind,
            span: field.span(),
            half: field.half.unwrap_or(0),
            polygon: field.polygon.unwrap_or(0),
            packed: (!field.parts.is_empty()).then(|| Packed::new(field, &inputs)),
        });
        Self {
            steps: steps.collect(),
            inputs,
        }
    }

    pub fn fill(&self, work: ThreadWork, position: &Position, grfs: &mut [u8]) {
        let inputs = &self.inputs;
        let mut thread = Thread {
            work,
            position,
            half: 0,
            polygon: 0,
        };
        for step in &self.steps {
            (thread.half, thread.polygon) = (step.half, step.polygon);
            let bytes = &mut grfs[step.span.clone()];
            match &step.packed {
                Some(packed) => packed.fill(inputs, &thread, bytemuck::cast_slice_mut(bytes)),
                None => fields::fill(step.kind, inputs, &thread, bytes),
            }
        }
    }
}
