//! The clipper. A new vertex is kept as weights of the primitive's own, so clipping never touches
//! the attributes.

use eusim_core::bits::set_bits;
use eusim_core::draw::{Clip, ClipMode, Viewport};

use super::assembly::Vertex;

/// Keeps a vertex in front of the eye where the near plane does not.
const LEAST_W: f64 = 1e-20;

/// The planes, as bits of an outcode.
const GUARDBAND: u32 = 0xf;
const NEAR: u32 = 4;
const FAR: u32 = 5;
const EYE: u32 = 6;
const USER: u32 = 7;
const VIEWPORT: u32 = 15;

#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub position: [f64; 4],
    distances: [f64; 8],
    /// The barycentric weights of the primitive's second and third vertices.
    pub weights: [f64; 2],
    pub edge: bool,
}

impl ClipVertex {
    /// Moves the vertex to a position, and inside every plane of the shader's.
    pub fn place(&mut self, position: [f32; 4]) {
        (self.position, self.distances) = (position.map(f64::from), [0.0; 8]);
    }

    fn towards(&self, other: &Self, part: f64) -> Self {
        fn mix<const N: usize>(from: [f64; N], to: [f64; N], part: f64) -> [f64; N] {
            std::array::from_fn(|index| from[index] + part * (to[index] - from[index]))
        }
        Self {
            position: mix(self.position, other.position, part),
            distances: mix(self.distances, other.distances, part),
            weights: mix(self.weights, other.weights, part),
            edge: self.edge,
        }
    }
}

pub(super) struct Clipper<'a> {
    pub state: &'a Clip,
    pub viewport: &'a Viewport,
}

impl Clipper<'_> {
    /// The primitive's `number`th vertex, at the position that is in the slot `position`.
    pub fn vertex(&self, vertex: &Vertex, position: u32, number: usize) -> ClipVertex {
        let float = |slot: u32, index: usize| f64::from(vertex.float(4 * slot + index as u32));
        let distances = 1 + self.state.replicas.len() as u32;
        ClipVertex {
            position: std::array::from_fn(|index| float(position, index)),
            distances: std::array::from_fn(|index| float(distances, index)),
            weights: [1, 2].map(|own| f64::from(u8::from(own == number))),
            edge: vertex.edge,
        }
    }

    /// The vertex's signed distance from a clip plane, which is negative outside.
    fn distance(&self, vertex: &ClipVertex, plane: u32) -> f64 {
        let [x, y, z, w] = vertex.position;
        let side = |side: u32, limit: f64| {
            let inwards = [x, y][side as usize / 2] - limit * w;
            if side & 1 == 0 { inwards } else { -inwards }
        };
        match plane {
            ..NEAR => side(plane, self.viewport.guardband[plane as usize].into()),
            NEAR if self.state.near_at_zero => z,
            NEAR => z + w,
            FAR => w - z,
            EYE => w - LEAST_W,
            USER..VIEWPORT => vertex.distances[(plane - USER) as usize],
            _ => side(
                plane - VIEWPORT,
                [-1.0, 1.0][(plane - VIEWPORT) as usize % 2],
            ),
        }
    }

    /// Leaves what is visible of a point, a line or a triangle, which may be nothing.
    pub fn clip(&self, vertices: &mut Vec<ClipVertex>) {
        let state = self.state;
        let is_finite = |vertex: &ClipVertex| vertex.position.iter().all(|value| value.is_finite());
        if state.mode == ClipMode::RejectAll || !vertices.iter().all(is_finite) {
            return vertices.clear();
        }
        if state.mode == ClipMode::AcceptAll {
            return;
        }
        let clipping = GUARDBAND
            | u32::from(state.near) << NEAR
            | u32::from(state.far) << FAR
            | 1 << EYE
            | u32::from(state.clip_distances) << USER;
        let culling = u32::from(state.cull_distances) << USER
            | (u32::from(state.viewport_test) * 0xf) << VIEWPORT;
        let (mut any, mut all) = (0, !0);
        for vertex in vertices.iter() {
            let outside = set_bits(clipping | culling)
                .filter(|&plane| self.distance(vertex, plane as u32) < 0.0);
            let outcode = outside.fold(0, |outcode, plane| outcode | 1 << plane);
            (any, all) = (any | outcode, all & outcode);
        }
        if all != 0 {
            return vertices.clear();
        }
        let is_line = vertices.len() == 2;
        for plane in set_bits(any & clipping) {
            *vertices = self.cut(vertices, plane as u32, is_line);
        }
    }

    fn cut(&self, vertices: &[ClipVertex], plane: u32, is_line: bool) -> Vec<ClipVertex> {
        let mut kept = Vec::new();
        for (index, from) in vertices.iter().enumerate() {
            let to = &vertices[(index + 1) % vertices.len()];
            let [here, there] = [from, to].map(|vertex| self.distance(vertex, plane));
            let (is_inside, stays) = (here >= 0.0, there >= 0.0);
            if is_inside {
                kept.push(*from);
            }
            if is_inside == stays || is_line && index == 1 {
                continue;
            }
            // Both triangles of a shared edge start from its inner end, and so agree.
            kept.push(match is_inside {
                true => ClipVertex {
                    edge: true,
                    ..from.towards(to, here / (here - there))
                },
                false => ClipVertex {
                    edge: from.edge,
                    ..to.towards(from, there / (there - here))
                },
            });
        }
        kept
    }
}
