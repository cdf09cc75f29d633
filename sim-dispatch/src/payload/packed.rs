//! Fills a field that consists of parts.

use eusim_core::layout::{Field, LaneShape};

use super::inputs::Inputs;
use super::parts::{self, PerThread, Property, Value};
use super::pixels::PolygonSlot;
use super::thread::Thread;

pub(super) struct Packed {
    /// The field's dwords, with the parts that are the same for all threads of the job.
    template: Vec<u32>,
    /// The parts that differ from thread to thread, and those that are properties of a polygon.
    varying: Vec<(PerThread, PartBits)>,
    polygons: Vec<(PolygonSlot, [PartBits; Property::COUNT])>,
    /// Whether each lane has a dword. The dwords of lanes that are off are then left as they are.
    is_per_lane: bool,
}

/// Where one dword of a part lies in its field.
#[derive(Clone, Copy)]
struct PartBits {
    dword: usize,
    max: u32,
    shift: u8,
}

impl PartBits {
    const NOWHERE: Self = Self {
        dword: usize::MAX,
        max: 0,
        shift: 0,
    };

    /// A lane that is off has no dword, and no value either.
    #[inline(always)]
    fn put(self, value: impl FnOnce() -> u32, dwords: &mut [u32]) {
        if let Some(dword) = dwords.get_mut(self.dword) {
            *dword |= (value() & self.max) << self.shift;
        }
    }
}

impl Packed {
    pub fn new(field: &Field, inputs: &Inputs) -> Self {
        let mut template = vec![0; field.size().get() / 4];
        let (mut varying, mut polygons) = (Vec::new(), Vec::new());
        for part in &field.parts {
            for (index, dword) in part.dwords.clone().map(|dword| dword as usize).enumerate() {
                let bits = PartBits {
                    dword,
                    max: part.bits.max(),
                    shift: part.bits.low,
                };
                match parts::value(part.kind, index, field, inputs) {
                    Value::Shared(value) => template[dword] |= part.bits.place(value),
                    Value::PerThread(value) => varying.push((value, bits)),
                    Value::OfPolygon(polygon, property) => {
                        let has_room = |(own, all): &(_, [PartBits; Property::COUNT])| {
                            *own == polygon && all[property as usize].max == 0
                        };
                        let at = polygons.iter().position(has_room).unwrap_or_else(|| {
                            polygons.push((polygon, [PartBits::NOWHERE; Property::COUNT]));
                            polygons.len() - 1
                        });
                        polygons[at].1[property as usize] = bits;
                    }
                }
            }
        }
        Self {
            template,
            varying,
            polygons,
            is_per_lane: field.kind.spec().shape == LaneShape::PerLane,
        }
    }

    #[inline]
    pub fn fill(&self, thread: &Thread, mut dwords: &mut [u32]) {
        if self.is_per_lane {
            dwords = &mut dwords[..thread.invocations().len()];
        }
        dwords.copy_from_slice(&self.template[..dwords.len()]);
        for (value, bits) in &self.varying {
            bits.put(|| value(thread), dwords);
        }
        for (polygon, all) in &self.polygons {
            for (bits, value) in all
                .iter()
                .zip(Property::values(&polygon.of(thread).surface))
            {
                bits.put(|| value, dwords);
            }
        }
    }
}
