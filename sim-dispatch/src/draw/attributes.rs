//! Attribute setup: what a fragment thread gets of each component of a primitive's attributes.
//!
//! From Xe2 on, Vertex Attributes Bypass delivers a component's values at the three vertices, in
//! place of its plane equation. They count from the provoking vertex, in winding order. A flat
//! attribute repeats the provoking vertex, and a line its second one.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::draw::{Attribute, Draw, Override};

use super::assembly::{Kind, Primitive, Vertex};
use super::shaders::fragment_payloads;
use crate::work::polygon::float_bits;

/// The vertices of a point, a line or a triangle.
pub(super) struct Sources<'a> {
    pub primitive: &'a Primitive,
    /// The vertices in the order of the barycentrics. A point or a line repeats its first.
    pub vertices: [&'a Vertex; 3],
    pub provoking: &'a Vertex,
}

pub(super) struct Attributes<'a> {
    draw: &'a Draw,
    bypass: bool,
    /// The dwords of a mesh primitive's data that the fragment shader gets.
    constants: Range<u32>,
}

impl<'a> Attributes<'a> {
    pub fn new(draw: &'a Draw) -> Self {
        let slots = fragment_payloads(draw).map(|payload| payload.primitive_attributes);
        let first = 8 * draw.meshes.primitive_read_offset.0;
        Self {
            draw,
            bypass: fragment_payloads(draw).any(|payload| payload.attributes_bypass),
            constants: first..first + 4 * slots.max().unwrap_or(0),
        }
    }

    /// Whether a point's barycentrics are the coordinates within it. A shader that gets the vertices'
    /// values may read them as weights, and then a point's one vertex has all the weight.
    pub fn vary_over_points(&self) -> bool {
        !self.bypass || self.draw.attributes.iter().any(|own| own.sprite)
    }

    /// The values of [`Surface::attributes`](crate::work::polygon::Surface::attributes) for a
    /// primitive.
    pub fn of(&self, sources: &Sources, is_back: bool, is_sprite: bool) -> Arc<[[u32; 3]]> {
        let component = |attribute: &Attribute, component: usize| {
            let slot = attribute.slot + u32::from(attribute.two_sided && is_back);
            let (dword, one) = (4 * slot + component as u32, 1f32.to_bits());
            match attribute.overrides[component] {
                _ if is_sprite && attribute.sprite => self.varying(match component {
                    0 => [0, one, 0],
                    1 if self.draw.raster.sprite_origin_is_lower_left => [one, one, 0],
                    1 => [0, 0, one],
                    2 => [0; 3],
                    _ => [one; 3],
                }),
                Some(Override::Zero) => self.constant(0),
                Some(Override::One) => self.constant(one),
                Some(Override::PrimitiveId) => self.constant(sources.primitive.id),
                _ if attribute.flat || is_sprite => self.constant(sources.provoking.dword(dword)),
                _ => match sources.vertices.map(|vertex| vertex.dword(dword)) {
                    // Mesa takes the third value for that of the last vertex, whatever the primitive.
                    [a, b, _]
                        if self.bypass && matches!(sources.primitive.kind, Kind::Line { .. }) =>
                    {
                        [a, b, b]
                    }
                    values => self.varying(values),
                },
            }
        };
        let attributes = &self.draw.attributes;
        let components =
            (0..4 * attributes.len()).map(|index| component(&attributes[index / 4], index % 4));
        let data = sources.primitive.data.as_ref();
        let constant = |dword| self.constant(data.map_or(0, |data| data.dword(dword)));
        (components.chain(self.constants.clone().map(constant))).collect()
    }

    fn constant(&self, value: u32) -> [u32; 3] {
        if self.bypass {
            [value; 3]
        } else {
            [value, 0, 0]
        }
    }

    fn varying(&self, values: [u32; 3]) -> [u32; 3] {
        if self.bypass {
            return values;
        }
        let [a, b, c] = values.map(f32::from_bits);
        let change = |to: f32| match to == a {
            true => 0,
            false => float_bits((to - a).into()),
        };
        [values[0], change(b), change(c)]
    }
}
