//! Takes primitives through the clipper and the viewport, culls them, and turns points, lines and
//! triangles alike into convex shapes.

use std::collections::VecDeque;
use std::sync::Arc;

use eusim_core::counters::Statistics;
use eusim_core::draw::{DepthFormat, Draw, Face, Rectangle, Reorder, Replica};

use super::assembly::{Kind, Primitive};
use super::attributes::{Attributes, Sources};
use super::clip::{ClipVertex, Clipper};
use super::conservative::Outline;
use super::grid::Grid;
use super::scan::{Pattern, Shape};
use crate::work::coverage::is_multisampled;
use crate::work::polygon::{Corner, Falloff, Plane, Polygon, SUBPIXELS, Surface, area};

/// Dwords of a vertex's header. The first three are also those of a mesh primitive's.
const COARSE_SIZE: u32 = 0;
const LAYER: u32 = 1;
const VIEWPORT: u32 = 2;
const POINT_WIDTH: u32 = 3;
/// Positions are clamped to this many pixels, which only an unclipped one can reach.
const FARTHEST: f64 = 65536.0;

pub(super) struct Setup<'a> {
    draw: &'a Draw,
    pub shapes: VecDeque<Shape>,
    /// The pixels that the line stipple has advanced along its strip.
    stippled: i64,
    attributes: Attributes<'a>,
    pub grid: Option<Grid>,
}

/// A point, a line or a triangle.
struct SimplePrimitive<'a> {
    sources: Sources<'a>,
    coarse_size: u32,
    layer: u32,
    viewport: u32,
    bounds: Rectangle,
    is_back: bool,
    depth_offset: f64,
}

impl SimplePrimitive<'_> {
    /// Makes a shape of the primitive, whose plane equations pass through the corners `planes`.
    fn shape(
        &self,
        surface: Surface,
        planes: &[Corner; 3],
        corners: [[i64; 2]; 4],
        pattern: Option<Pattern>,
    ) -> Shape {
        let mut polygon = Polygon::new(surface, planes);
        polygon.depth.value += self.depth_offset;
        Shape {
            polygon: Arc::new(polygon),
            corners,
            outline: None,
            bounds: self.bounds,
            pattern,
        }
    }
}

impl<'a> Setup<'a> {
    pub fn new(draw: &'a Draw) -> Self {
        Self {
            attributes: Attributes::new(draw),
            draw,
            shapes: VecDeque::new(),
            stippled: 0,
            grid: None,
        }
    }

    /// Clips and sets up a primitive, and counts what goes into the clipper and what comes out.
    pub fn take(&mut self, primitive: &Primitive, statistics: &mut Statistics) {
        let mut take = |order: &[usize], edges: [bool; 3]| {
            for replica in self.draw.clip.drawn_replicas() {
                statistics.clipper_invocations += 1;
                statistics.clipper_primitives += self.take_simple(primitive, replica, order, edges);
            }
        };
        match primitive.kind {
            Kind::Point => take(&[0], [true; 3]),
            Kind::Line { .. } => take(&[0, 1], [true; 3]),
            _ => (primitive.triangles(Reorder::Trailing))
                .for_each(|(order, edges)| take(&order, edges)),
        }
    }

    fn take_simple(
        &mut self,
        primitive: &Primitive,
        (position, replica): (u32, &Replica),
        order: &[usize],
        edges: [bool; 3],
    ) -> u64 {
        let (clip, raster) = (&self.draw.clip, &self.draw.raster);
        let provoking = primitive.provoking(raster.provoking);
        // Barycentrics and attributes count the vertices from this place in `order`.
        let first = (order.iter()).position(|&at| raster.provoking.comes_first && at == provoking);
        let (first, provoking) = (first.unwrap_or(0), &primitive.vertices[provoking]);
        let header = |dword| match &primitive.data {
            Some(data) if self.draw.meshes.entry.primitive_header => data.dword(dword),
            Some(_) => 0,
            None => provoking.dword(dword),
        };
        let viewport = (header(VIEWPORT).checked_add(replica.viewport_offset))
            .filter(|&index| (index as usize) < clip.viewports.len());
        let viewport = viewport.unwrap_or(0);
        let clipper = Clipper {
            state: clip,
            viewport: &clip.viewports[viewport as usize],
        };
        let vertices =
            [0, 1, 2].map(|number| &primitive.vertices[order[(first + number) % order.len()]]);
        let mut own = [0, 1, 2].map(|number| clipper.vertex(vertices[number], position, number));
        // A driver's own copies are rectangles, and stay where they are.
        if let Some(grid) = &mut self.grid
            && !matches!(primitive.kind, Kind::Rectangle)
        {
            let Some(corners) = grid.next() else { return 0 };
            for (number, vertex) in own.iter_mut().enumerate() {
                vertex.place(corners[(first + number) % order.len()]);
            }
        }
        let mut clipped = own[..order.len()].to_vec();
        clipped.rotate_right(first);
        for (vertex, is_outer) in clipped.iter_mut().zip(edges) {
            vertex.edge &= is_outer;
        }
        clipper.clip(&mut clipped);
        if clipped.len() < order.len() {
            return 0;
        }
        let corners: Vec<_> = clipped
            .iter()
            .map(|vertex| corner(&clipper, vertex, &own))
            .collect();
        let simple = SimplePrimitive {
            sources: Sources {
                primitive,
                vertices,
                provoking,
            },
            coarse_size: header(COARSE_SIZE),
            layer: replica.layer_offset
                + if clip.layered {
                    header(LAYER) & 0x7ff
                } else {
                    0
                },
            viewport,
            bounds: clipper.viewport.bounds.intersection(Rectangle::SCREEN),
            is_back: false,
            depth_offset: 0.0,
        };
        match primitive.kind {
            Kind::Point => self.point(&simple, corners[0], true),
            Kind::Line { continues } => self.line(&simple, [corners[0], corners[1]], continues),
            Kind::Rectangle => self.rectangle(&simple, [corners[0], corners[1], corners[2]]),
            _ => self.triangle(simple, &corners, &clipped),
        }
        corners.len().saturating_sub(2).max(1) as u64
    }

    /// Culls a triangle, or draws it in its face's fill mode. `corners` are what clipping left of
    /// it.
    fn triangle(
        &mut self,
        mut simple: SimplePrimitive,
        corners: &[Corner],
        clipped: &[ClipVertex],
    ) {
        let raster = &self.draw.raster;
        let fan = || (2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]);
        let area_of = |corners: &[Corner; 3]| area(corners.map(|corner| corner.at));
        let total: i64 = fan().map(|corners| area_of(&corners)).sum();
        // Only conservative rasterization fills a triangle with no area, which is a back face.
        simple.is_back =
            (total > 0) != raster.front_is_clockwise || total == 0 && raster.conservative;
        let largest = || fan().max_by_key(|corners| area_of(corners).abs());
        let face = raster.faces[usize::from(simple.is_back)];
        if raster.depth_offset.enabled.get(face as usize) == Some(&true)
            && let Some(largest) = largest().filter(|_| total != 0)
        {
            simple.depth_offset = self.depth_offset(&largest);
        }
        let edges = (0..corners.len()).filter(|&index| clipped[index].edge);
        match face {
            Face::Culled => {}
            Face::Points => edges.for_each(|index| self.point(&simple, corners[index], false)),
            Face::Wireframe => edges.enumerate().for_each(|(count, index)| {
                self.line(
                    &simple,
                    [corners[index], corners[(index + 1) % corners.len()]],
                    count > 0,
                )
            }),
            Face::Solid => {
                let surface = self.surface(&simple, false);
                let pattern = raster.polygon_stipple.as_ref().map(|_| Pattern::Stipple);
                if let Some(planes) = raster.conservative.then(largest).flatten() {
                    // The pieces of a fan would overlap, so the outline is the whole polygon's.
                    let outline = Outline(corners.iter().map(|corner| corner.at).collect());
                    let bounding = outline.bounding_corners();
                    let shape = simple.shape(surface, &planes, bounding, pattern);
                    return self.shapes.push_back(Shape {
                        outline: Some(outline),
                        ..shape
                    });
                }
                // Snapping can turn a sliver of the fan over, onto its neighbours.
                for corners in fan().filter(|corners| area_of(corners).signum() == total.signum()) {
                    self.add(&simple, &surface, &corners, pattern);
                }
            }
        }
    }

    fn depth_offset(&self, corners: &[Corner; 3]) -> f64 {
        let (state, depth_buffer) = (
            self.draw.raster.depth_offset,
            self.draw.depth_stencil.depth_buffer,
        );
        let step = match depth_buffer.map(|(format, _)| format) {
            Some(DepthFormat::Unorm16) => 1.0 / 65536.0,
            Some(DepthFormat::Unorm24) => 1.0 / 16_777_216.0,
            _ => {
                let deepest = corners
                    .iter()
                    .map(|corner| corner.depth.abs() as f32)
                    .fold(0.0, f32::max);
                f64::from(deepest.next_up() - deepest)
            }
        };
        let [x, y] = Plane::new(corners, |corner| corner.depth).slopes;
        let offset =
            f64::from(state.constant) * step + f64::from(state.scale) * x.abs().max(y.abs());
        match f64::from(state.clamp) {
            clamp if clamp > 0.0 => offset.min(clamp),
            clamp if clamp < 0.0 => offset.max(clamp),
            _ => offset,
        }
    }

    /// Adds a rectangle, given three corners of which the second lies between the other two.
    fn rectangle(&mut self, simple: &SimplePrimitive, [a, b, c]: [Corner; 3]) {
        let fourth = a.moved([0, 1].map(|axis| c.at[axis] - b.at[axis]));
        self.add(
            simple,
            &self.surface(simple, false),
            &[a, b, c, fourth],
            None,
        );
    }

    fn line(&mut self, simple: &SimplePrimitive, [mut from, mut to]: [Corner; 2], continues: bool) {
        let raster = &self.draw.raster;
        let delta = [0, 1].map(|axis| to.at[axis] - from.at[axis]);
        let major = usize::from(delta[1].abs() > delta[0].abs());
        let direction = delta[major].signum();
        let radius = f64::from(if raster.line_width > 0.0 {
            raster.line_width
        } else {
            1.0
        })
        .min(2048.0)
            / 2.0;
        let [x, y] = delta.map(|delta| delta as f64);
        let scaled = |vector: [f64; 2], pixels: f64| {
            vector.map(|part| {
                (part * pixels * SUBPIXELS as f64 / (x * x + y * y).sqrt()).round() as i64
            })
        };
        let (mut surface, mut across) = (self.surface(simple, false), [0; 2]);
        if is_multisampled(raster) {
            across = scaled([-y, x], radius);
        } else if raster.smooth_lines {
            let ends = [from.in_pixels(), to.in_pixels()];
            (surface.falloff, across) = (
                Some(Falloff { ends, radius }),
                scaled([-y, x], radius + 0.5),
            );
            (from, to) = (
                from.moved(scaled([x, y], -0.5)),
                to.moved(scaled([x, y], 0.5)),
            );
        } else {
            // A parallelogram, which has its first pixel and not its last whichever way it runs.
            across[1 - major] = (radius * SUBPIXELS as f64) as i64;
            let nudge = i64::from(direction < 0);
            from.at[major] += nudge;
            to.at[major] += nudge + direction * i64::from(raster.last_pixel);
        }
        let before = if continues { self.stippled } else { 0 };
        let first_pixel = |end: Corner| {
            (end.at[major] + SUBPIXELS / 2 - 1).div_euclid(SUBPIXELS) - i64::from(direction < 0)
        };
        self.stippled = before + (first_pixel(to) - first_pixel(from)).abs();
        let pattern = raster.line_stipple.map(|_| Pattern::Dashes {
            axis: major,
            start: first_pixel(from) - direction * before,
        });
        let back = across.map(|part| -part);
        let corners = [
            from.moved(back),
            to.moved(back),
            to.moved(across),
            from.moved(across),
        ];
        self.add(simple, &surface, &corners, pattern);
    }

    /// Adds a point. `is_sprite` is false for a corner of a triangle that is drawn as points.
    fn point(&mut self, simple: &SimplePrimitive, centre: Corner, is_sprite: bool) {
        let raster = &self.draw.raster;
        let [least, most] = raster.point_width_range;
        let width = raster.point_width.unwrap_or_else(|| {
            simple
                .sources
                .provoking
                .float(POINT_WIDTH)
                .max(least)
                .min(most)
        });
        let (mut surface, mut radius) = (
            self.surface(simple, is_sprite),
            f64::from(width.min(2048.0)) / 2.0,
        );
        if raster.smooth_points && !is_multisampled(raster) {
            let ends = [centre.in_pixels(); 2];
            (surface.falloff, radius) = (Some(Falloff { ends, radius }), radius + 0.5);
        }
        let half = (radius * SUBPIXELS as f64).round() as i64;
        let corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[x, y]: [i64; 2]| {
            let corner = centre.moved([(2 * x - 1) * half, (2 * y - 1) * half]);
            let weights = [x as f64, y as f64];
            match is_sprite && self.attributes.vary_over_points() {
                true => Corner {
                    weights,
                    linear: weights,
                    ..corner
                },
                false => corner,
            }
        });
        let pattern = raster.smooth_points.then_some(Pattern::Disc {
            centre: centre.at,
            radius: half,
        });
        self.add(simple, &surface, &corners, pattern);
        // The rule for ties moves the edges, and not the planes.
        if let Some(shape) = self
            .shapes
            .back_mut()
            .filter(|_| half != 0 && raster.points_keep_right_edge)
        {
            shape.corners.iter_mut().for_each(|[x, _]| *x += 1);
        }
    }

    /// Adds a convex shape, unless it has no area. Its planes pass through the first three corners.
    fn add(
        &mut self,
        simple: &SimplePrimitive,
        surface: &Surface,
        corners: &[Corner],
        pattern: Option<Pattern>,
    ) {
        let first = [corners[0], corners[1], corners[2]];
        let winding = area(first.map(|corner| corner.at));
        if winding == 0 {
            return;
        }
        let mut corners = [0, 1, 2, 3].map(|index| corners[index % corners.len()].at);
        if winding < 0 {
            corners.reverse();
        }
        (self.shapes).push_back(simple.shape(surface.clone(), &first, corners, pattern));
    }

    fn surface(&self, simple: &SimplePrimitive, is_sprite: bool) -> Surface {
        Surface {
            attributes: (self.attributes).of(&simple.sources, simple.is_back, is_sprite),
            topology_code: simple.sources.primitive.kind.topology_code(),
            coarse_size: simple.coarse_size,
            is_back: simple.is_back,
            layer: simple.layer,
            viewport: simple.viewport,
            depth_range: self.draw.clip.viewports[simple.viewport as usize].depth_range,
            falloff: None,
        }
    }
}

/// Projects a vertex of the primitive whose own vertices are `own`.
fn corner(clipper: &Clipper, vertex: &ClipVertex, own: &[ClipVertex; 3]) -> Corner {
    let (w, viewport) = (vertex.position[3], clipper.viewport);
    let divides = clipper.state.perspective_divide;
    let [x, y, depth] = [0, 1, 2].map(|axis| {
        let value = vertex.position[axis] / if divides { w } else { 1.0 };
        value * f64::from(viewport.scale[axis]) + f64::from(viewport.translate[axis])
    });
    let snap =
        |at: f64| (at.clamp(-FARTHEST, FARTHEST) * SUBPIXELS as f64).round_ties_even() as i64;
    let foreshortening = |index: usize| {
        if divides {
            own[index + 1].position[3] / w
        } else {
            1.0
        }
    };
    Corner {
        at: [snap(x), snap(y)],
        depth,
        rhw: if divides { 1.0 / w } else { w },
        weights: vertex.weights,
        linear: [0, 1].map(|index| vertex.weights[index] * foreshortening(index)),
    }
}
