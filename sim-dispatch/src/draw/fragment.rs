//! The fields of a fragment thread's payload.

use eusim_core::bits::{bit, bits};
use eusim_core::draw::{Draw, Location};
use eusim_core::layout::{Field, FieldKind};
use eusim_core::platform::Generation;
use eusim_core::state::FragmentPayload;

use crate::work::coverage::tested_at;
use crate::work::polygon::{Plane, Polygon, float_bits};
use crate::work::{Fragments, Subspan};

/// Where a lane's two barycentrics lie in a vector of them.
#[inline(always)]
pub(super) fn barycentric_dwords(generation: Generation, lane: usize) -> [usize; 2] {
    let run = if generation >= Generation::Xe2 { 16 } else { 8 };
    let first = lane + (lane & !(run - 1));
    [first, first + run]
}

/// The change with Y, the change with X, and the value at the origin.
fn coefficients(plane: &Plane) -> [u32; 3] {
    [plane.slopes[1], plane.slopes[0], plane.value].map(float_bits)
}

pub(super) struct Thread<'a> {
    pub generation: Generation,
    pub draw: &'a Draw,
    pub payload: &'a FragmentPayload,
    pub fragments: &'a Fragments,
}

impl Thread<'_> {
    #[inline]
    pub fn fill(&self, field: &Field, dwords: &mut [u32]) {
        let (raster, pixel) = (&self.draw.raster, &self.draw.pixel);
        let polygon = || self.polygon(field.polygon.unwrap_or(0));
        match field.kind {
            FieldKind::Header if self.generation < Generation::Gen12 => {
                dwords[0] = self.polygon_info(0)
            }
            FieldKind::SubspanCoordinates => self.coordinates(field, dwords),
            FieldKind::Barycentric(mode) => {
                let location =
                    [Location::Centre, Location::Centroid, Location::Sample][mode as usize % 3];
                for (slot, subspan) in self.half(field) {
                    let (polygon, points) = (&*subspan.polygon, subspan.points(raster, location));
                    let values = polygon.barycentrics(points, mode as usize >= 3);
                    let places = barycentric_dwords(self.generation, 4 * slot);
                    for (at, values) in places.into_iter().zip(values) {
                        dwords[at..][..4].copy_from_slice(&values);
                    }
                }
            }
            FieldKind::SourceDepth => {
                self.per_point(field, pixel.depth_w_at, |lane, polygon, point| {
                    dwords[lane] = float_bits(polygon.depth.at(point))
                })
            }
            FieldKind::SourceW => {
                self.per_point(field, pixel.depth_w_at, |lane, polygon, point| {
                    dwords[lane] = float_bits(1.0 / polygon.rhw.at(point))
                })
            }
            FieldKind::PositionOffsets => self.per_lane(field, |lane, subspan| {
                bytemuck::cast_slice_mut(dwords)[lane] =
                    subspan.offset(raster, lane % 4, pixel.position_offset_at)
            }),
            FieldKind::SampleMask => self.per_lane(field, |lane, subspan| {
                dwords[lane] = match &subspan.coarse {
                    Some(coarse) => coarse.sample_mask(raster, lane % 4),
                    None => subspan.covered.of_pixel(lane % 4),
                }
            }),
            FieldKind::RequestedCoarseSize => {
                for (slot, subspan) in self.half(field) {
                    let size = (subspan.coarse.as_ref()).map_or([1.0; 2], |own| own.requested_size);
                    [dwords[slot], dwords[4 + slot]] = size.map(f32::to_bits);
                }
            }
            FieldKind::SampleOffsets => {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(dwords);
                (0..16).for_each(|sample| {
                    [bytes[sample], bytes[16 + sample]] = tested_at(raster, sample)
                });
            }
            FieldKind::DepthWPlanes => {
                self.planes(polygon(), &[polygon().depth, polygon().rhw], dwords)
            }
            FieldKind::PerspPlanes => self.planes(polygon(), &polygon().perspective, dwords),
            FieldKind::LinearPlanes => self.planes(polygon(), &polygon().linear, dwords),
            FieldKind::DepthWAndPerspPlanes => {
                self.planes(polygon(), &polygon().perspective, dwords);
                dwords[8..11].copy_from_slice(&coefficients(&polygon().depth));
                dwords[11..14].copy_from_slice(&coefficients(&polygon().rhw));
            }
            FieldKind::PrimitiveAttribute { slot } => {
                let first = 4 * (self.draw.attributes.len() + slot as usize);
                for (dword, plane) in dwords
                    .iter_mut()
                    .zip(&polygon().surface.attributes[first..])
                {
                    *dword = plane[0];
                }
            }
            FieldKind::Setup { slot, component } => {
                let plane = polygon().surface.attributes[4 * slot as usize + component as usize];
                match self.generation >= Generation::Xe2 {
                    true => dwords.copy_from_slice(&plane),
                    false => dwords.copy_from_slice(&[plane[1], plane[2], 0, plane[0]]),
                }
            }
            _ => {}
        }
    }

    /// The first stands in for any that the thread lacks.
    #[inline]
    fn polygon(&self, number: u32) -> &Polygon {
        let subspans = &self.fragments.subspans;
        let slot =
            (number * self.payload.simd.lanes() / 4) >> self.payload.polygons.trailing_zeros();
        let subspan = subspans[slot as usize].as_ref().or(subspans[0].as_ref());
        &subspan.expect("a thread has a first subspan").polygon
    }

    /// The slots of the sixteen lanes that a field serves.
    #[inline(always)]
    fn half(&self, field: &Field) -> impl Iterator<Item = (usize, &Subspan)> {
        let slots = &self.fragments.subspans[4 * field.half.unwrap_or(0) as usize..][..4];
        let slots = slots.iter().enumerate();
        slots.filter_map(|(slot, subspan)| Some((slot, subspan.as_ref()?)))
    }

    #[inline(always)]
    fn per_lane(&self, field: &Field, mut fill: impl FnMut(usize, &Subspan)) {
        for (slot, subspan) in self.half(field) {
            for pixel in 0..4 {
                fill(4 * slot + pixel, subspan);
            }
        }
    }

    #[inline(always)]
    fn per_point(
        &self,
        field: &Field,
        location: Location,
        mut fill: impl FnMut(usize, &Polygon, [f64; 2]),
    ) {
        for (slot, subspan) in self.half(field) {
            let points = subspan.points(&self.draw.raster, location);
            for (pixel, point) in points.into_iter().enumerate() {
                fill(4 * slot + pixel, &subspan.polygon, point);
            }
        }
    }

    /// Before Xe2. Mesa finds the facing by negating the low word, so it needs the topology too.
    fn polygon_info(&self, number: u32) -> u32 {
        let surface = &self.polygon(number).surface;
        bits(4, 0).place(surface.topology_code)
            | bit(15).place(surface.is_back.into())
            | bits(26, 16).place(surface.layer)
            | bits(30, 27).place(surface.viewport)
    }

    fn coordinates(&self, field: &Field, dwords: &mut [u32]) {
        dwords.fill(0);
        for (slot, subspan) in self.half(field) {
            dwords[0] |= match &subspan.coarse {
                Some(coarse) => u16::from_le_bytes(coarse.size).into(),
                None => u32::from(subspan.sample.unwrap_or(0)) << (4 * slot),
            };
            dwords[2 + slot] = subspan.origin[0] | subspan.origin[1] << 16;
            // The pixel mask comes twice.
            dwords[7] |= (subspan.live.pixels() * 0x1_0001) << (4 * slot);
            if self.generation >= Generation::Xe2 {
                let surface = &subspan.polygon.surface;
                let info = surface.layer
                    | bit(11).place(surface.is_back.into())
                    | bits(15, 12).place(surface.viewport);
                dwords[1] |= info << (16 * (slot / 2));
            }
        }
        match self.generation {
            Generation::Gen9 | Generation::Gen11 => {
                [dwords[1], dwords[6]] = self.polygon(0).origin.map(float_bits)
            }
            Generation::Gen12 | Generation::XeHpg => {
                [dwords[1], dwords[6]] =
                    [0, self.payload.polygons - 1].map(|number| self.polygon_info(number))
            }
            Generation::Xe2 | Generation::Xe3 => {}
        }
    }

    /// Two planes, and the origin that they start from.
    fn planes(&self, polygon: &Polygon, planes: &[Plane; 2], dwords: &mut [u32]) {
        let ([a, b], [x, y]) = (
            planes.each_ref().map(coefficients),
            polygon.origin.map(float_bits),
        );
        dwords[..8].copy_from_slice(&match self.generation >= Generation::Xe2 {
            true => [a[0], a[1], a[2], b[0], b[1], b[2], x, y],
            false => [a[0], a[1], x, a[2], b[0], b[1], y, b[2]],
        });
    }
}
