//! Finds the subspans and the polygon that a field of a fragment thread describes.

use eusim_core::layout::PolygonOf;

use super::inputs::Inputs;
use super::thread::Thread;
use crate::work::Subspan;
use crate::work::polygon::{Polygon, Surface};

impl<'a> Thread<'a> {
    /// The subspan in `slot` (0 to 3) of the field's half, or `None` if its lanes are off.
    #[inline(always)]
    pub fn subspan(&self, slot: usize) -> Option<&'a Subspan> {
        self.fragments().subspans[4 * self.half as usize + slot].as_ref()
    }

    /// The subspans of the field's half, each with its slot there.
    #[inline(always)]
    pub fn subspans(&self) -> impl Iterator<Item = (usize, &'a Subspan)> + use<'a> {
        let slots = self.fragments().subspans[4 * self.half as usize..][..4]
            .iter()
            .enumerate();
        slots.filter_map(|(slot, subspan)| Some((slot, subspan.as_ref()?)))
    }

    /// The polygon of this `number`. The first stands in for any that the thread lacks.
    #[inline(always)]
    pub fn polygon(&self, inputs: &Inputs, number: u32) -> &'a Polygon {
        let subspans = &self.fragments().subspans;
        let slot = number.wrapping_mul(inputs.subspans_per_polygon);
        let subspan = subspans[slot as usize].as_ref().or(subspans[0].as_ref());
        &subspan.expect("a thread has a first subspan").polygon
    }

    /// A property of a polygon, or zero for a pair of subspans whose lanes are off.
    #[inline(always)]
    pub fn of_polygon(
        &self,
        inputs: &Inputs,
        polygon: PolygonOf,
        property: impl Fn(&Surface) -> u32,
    ) -> u32 {
        match polygon {
            PolygonOf::Thread(number) => property(&self.polygon(inputs, number).surface),
            PolygonOf::SubspanPair(pair) => self
                .subspan(2 * pair as usize)
                .map_or(0, |subspan| property(&subspan.polygon.surface)),
        }
    }

    /// Sets the element of each lane that is on. `value` gets its subspan, and its pixel there.
    #[inline(always)]
    pub fn per_pixel<T>(&self, elements: &mut [T], value: impl Fn(&Subspan, usize) -> T) {
        for (slot, subspan) in self.subspans() {
            for pixel in 0..4 {
                elements[4 * slot + pixel] = value(subspan, pixel);
            }
        }
    }

    /// Sets each lane's dword to `value` at the point where the state has depth and W taken.
    #[inline(always)]
    pub fn per_point(
        &self,
        inputs: &Inputs,
        dwords: &mut [u32],
        value: impl Fn(&Polygon, [f64; 2]) -> u32,
    ) {
        let draw = inputs.draw();
        for (slot, subspan) in self.subspans() {
            let points = subspan.points(&draw.raster, draw.pixel.depth_w_at);
            for (pixel, point) in points.into_iter().enumerate() {
                dwords[4 * slot + pixel] = value(&subspan.polygon, point);
            }
        }
    }
}
