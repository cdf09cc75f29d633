//! Finds the subspans and the polygon that a field of a fragment thread describes.

use eusim_core::layout::Field;

use super::inputs::Inputs;
use super::thread::Thread;
use crate::work::Subspan;
use crate::work::polygon::Polygon;

/// The sixteen lanes that a field serves.
#[derive(Clone, Copy)]
pub(super) struct Half {
    is_upper: bool,
}

impl Half {
    pub fn of(field: &Field) -> Self {
        Self {
            is_upper: field.half > Some(0),
        }
    }

    /// The half's bits of a mask of the thread's lanes.
    pub fn lanes_of(self, mask: u32) -> u32 {
        mask >> (16 * u32::from(self.is_upper)) & 0xffff
    }

    /// The half's four subspans, each absent if its lanes are off.
    #[inline(always)]
    pub fn slots<'a>(self, thread: &Thread<'a>) -> &'a [Option<Subspan>; 4] {
        &thread.fragments().subspans.as_chunks().0[usize::from(self.is_upper)]
    }

    /// The subspans that are on, each with its slot in the half.
    #[inline(always)]
    pub fn subspans<'a>(
        self,
        thread: &Thread<'a>,
    ) -> impl Iterator<Item = (usize, &'a Subspan)> + use<'a> {
        let slots = self.slots(thread).iter().enumerate();
        slots.filter_map(|(slot, subspan)| Some((slot, subspan.as_ref()?)))
    }

    /// Sets the element of each lane that is on. `value` gets its subspan, and its pixel there.
    #[inline(always)]
    pub fn per_pixel<T>(
        self,
        thread: &Thread,
        elements: &mut [T],
        value: impl Fn(&Subspan, usize) -> T,
    ) {
        for (slot, subspan) in self.subspans(thread) {
            for pixel in 0..4 {
                elements[4 * slot + pixel] = value(subspan, pixel);
            }
        }
    }

    /// Sets each lane's dword to `value` at the point where the state has depth and W taken.
    #[inline(always)]
    pub fn per_point(
        self,
        thread: &Thread,
        dwords: &mut [u32],
        value: impl Fn(&Polygon, [f64; 2]) -> u32,
    ) {
        let draw = thread.inputs.draw();
        for (slot, subspan) in self.subspans(thread) {
            let [x, y] = subspan.points(&draw.raster, draw.pixel.depth_w_at);
            for (pixel, dword) in dwords[4 * slot..][..4].iter_mut().enumerate() {
                *dword = value(&subspan.polygon, [x[pixel], y[pixel]]);
            }
        }
    }
}

/// One of a thread's polygons, known by the slot of its first subspan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PolygonSlot(usize);

impl PolygonSlot {
    pub fn new(inputs: &Inputs, number: u32) -> Self {
        Self((number * inputs.subspans_per_polygon) as usize)
    }

    /// The thread's first polygon stands in for any that it lacks.
    #[inline(always)]
    pub fn of<'a>(self, thread: &Thread<'a>) -> &'a Polygon {
        let subspans = &thread.fragments().subspans;
        let subspan = subspans[self.0].as_ref().or(subspans[0].as_ref());
        &subspan.expect("a thread has a first subspan").polygon
    }
}
