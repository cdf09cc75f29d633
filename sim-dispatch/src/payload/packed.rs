//! Fills a field that consists of parts.

use eusim_core::layout::{Field, LaneShape};

use super::inputs::Inputs;
use super::parts::{self, PerThread, Value};
use super::thread::Thread;

pub(super) struct Packed {
    /// The field's dwords, with the parts that are the same for all threads of the job.
    template: Vec<u32>,
    varying: Vec<Varying>,
    /// Whether each lane has a dword. The dwords of lanes that are off are then left as they are.
    is_per_lane: bool,
}

/// One dword of a part that differs from thread to thread.
struct Varying {
    value: PerThread,
    /// The dword's number within the field.
    dword: usize,
    max: u32,
    shift: u8,
}

impl Packed {
    pub fn new(field: &Field, inputs: &Inputs) -> Self {
        let mut template = vec![0; field.size().get() / 4];
        let mut varying = Vec::with_capacity(field.parts.len());
        for part in &field.parts {
            for (index, dword) in part.dwords.clone().map(|dword| dword as usize).enumerate() {
                match parts::value(part.kind, index, field, inputs) {
                    Value::Shared(value) => template[dword] |= part.bits.place(value),
                    Value::PerThread(value) => varying.push(Varying {
                        value,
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
    pub fn fill(&self, thread: &Thread, mut dwords: &mut [u32]) {
        if self.is_per_lane {
            dwords = &mut dwords[..thread.invocations().len()];
        }
        dwords.copy_from_slice(&self.template[..dwords.len()]);
        for part in &self.varying {
            if let Some(dword) = dwords.get_mut(part.dword) {
                *dword |= ((part.value)(thread) & part.max) << part.shift;
            }
        }
    }
}
