//! Barycentrics, depth and W, from a polygon's planes and the positions of a thread's subspans.

use eusim_core::layout::{Field, FieldKind, PartKind, barycentric_dwords, plane_pair_dwords};
use eusim_core::platform::Capabilities;
use eusim_core::size::Bytes;
use eusim_core::state::{Barycentric, PayloadState};
use eusim_isa::{DataType, MathFunction, Opcode, Region, Source};

use super::Workshop;
use crate::Subject;
use crate::vector::{Argument, Vector, immediate, location};

/// What each lane adds to its subspan's X, and to its Y, as immediates of eight 4-bit integers.
const WITHIN_SUBSPAN: [u32; 2] = [0x1010_1010, 0x1100_1100];
/// The bytes of one intermediate value: a float for each lane of a half.
const VALUE: usize = 64;

pub fn obstacle(subject: &Subject, kind: FieldKind) -> Option<&'static str> {
    use Barycentric::{LinearPixel, PerspPixel};
    let is_centred = match kind {
        FieldKind::Barycentric(PerspPixel | LinearPixel) => true,
        FieldKind::Barycentric(_) => subject.centres.all,
        _ => subject.centres.depth_and_w,
    };
    match subject.payload {
        PayloadState::Fs(payload) if payload.coarse => Some("it is not computed for coarse pixels"),
        _ if !is_centred => {
            Some("it is taken at a centroid or a sample, and only a pixel's centre is computed")
        }
        _ => None,
    }
}

/// The first bytes of a polygon's pairs of planes, as far as they are wanted.
struct Planes<'a, 'b> {
    workshop: &'a mut Workshop<'b>,
    polygon: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Pair {
    DepthAndW,
    Perspective,
    Linear,
}

impl Pair {
    /// The field that holds the pair, and the pair's first byte in it.
    fn place(self, caps: &Capabilities) -> (FieldKind, usize) {
        match (self, caps.has_packed_planes) {
            (Self::Linear, _) => (FieldKind::LinearPlanes, 0),
            (Self::DepthAndW, false) => (FieldKind::DepthWPlanes, 0),
            (Self::Perspective, false) => (FieldKind::PerspPlanes, 0),
            (Self::DepthAndW, true) => (FieldKind::DepthWAndPerspPlanes, 32),
            (Self::Perspective, true) => (FieldKind::DepthWAndPerspPlanes, 0),
        }
    }
}

/// The fields of planes that a field is computed from.
pub fn planes_for(kind: FieldKind, caps: &Capabilities) -> Vec<FieldKind> {
    let pair = pair_of(kind);
    let w = (pair == Pair::Perspective).then_some(Pair::DepthAndW);
    Vec::from_iter([pair].into_iter().chain(w).map(|own| own.place(caps).0))
}

impl Planes<'_, '_> {
    fn start(&mut self, pair: Pair) -> usize {
        let caps = self.workshop.assumed.generation.caps();
        let (kind, offset) = pair.place(caps);
        offset + (self.workshop).input(kind, (None, Some(self.polygon)), caps.grf_size)
    }

    /// Evaluates the first or second plane of a pair at `offsets` from the origin.
    fn evaluate(
        &mut self,
        (pair, plane): (Pair, usize),
        lanes: usize,
        offsets: [Vector; 2],
        [partial, result]: [Vector; 2],
    ) {
        let (start, caps) = (self.start(pair), self.workshop.assumed.generation.caps());
        let dwords = plane_pair_dwords(caps).planes[plane];
        let [by_y, by_x, value] =
            dwords.map(|dword| Vector::scalar(start + 4 * dword, DataType::F));
        let code = &mut self.workshop.code;
        code.add(
            Opcode::Mad,
            lanes,
            partial,
            &[value, by_x, offsets[0]].map(Into::into),
        );
        code.add(
            Opcode::Mad,
            lanes,
            result,
            &[partial, by_y, offsets[1]].map(Into::into),
        );
    }
}

fn pair_of(kind: FieldKind) -> Pair {
    use Barycentric::{PerspCentroid, PerspPixel, PerspSample};
    match kind {
        FieldKind::Barycentric(PerspPixel | PerspCentroid | PerspSample) => Pair::Perspective,
        FieldKind::Barycentric(_) => Pair::Linear,
        _ => Pair::DepthAndW,
    }
}

/// Computes the `fields` of one half. Intermediate values lie below byte `end`.
pub fn write(workshop: &mut Workshop, fields: &[&Field], half: u32, end: usize) {
    let generation = workshop.assumed.generation;
    let (caps, thread) = (generation.caps(), workshop.assumed.simd.lanes() as usize);
    let PayloadState::Fs(payload) = workshop.subject.payload else {
        unreachable!("only a fragment thread has halves");
    };
    let per_polygon = thread / payload.polygons as usize;
    let lanes = per_polygon.min(16);
    let value = |number: usize| Vector::packed(end - (number + 1) * VALUE, DataType::F);
    let (offsets, [shift, partial, rhw, w]) = ([0, 1].map(value), [2, 3, 4, 5].map(value));
    let origins = (workshop.assumed.find_parts(PartKind::SubspanOrigins))
        .find_map(|(field, bytes)| (field.half == Some(half)).then_some(bytes))
        .expect("each half has subspans");
    workshop.input(FieldKind::SubspanCoordinates, (Some(half), None), Bytes(0));

    for first in (0..thread.min(16)).step_by(lanes) {
        let polygon = ((16 * half as usize + first) / per_polygon) as u32;
        let mut planes = Planes { workshop, polygon };
        // From Xe2 on, depth and W share the origin of the perspective planes.
        let origin = planes.start(match pair_of(fields[0].kind) {
            Pair::DepthAndW if caps.has_packed_planes => Pair::Perspective,
            pair => pair,
        });
        for (axis, offset) in offsets.into_iter().enumerate() {
            let code = &mut planes.workshop.code;
            let corners = location(generation, origins.start.get() + first + 2 * axis);
            let corners = Source::plain(corners, DataType::Uw, Region::new(2, 4, 0));
            let pixels = Vector {
                ty: DataType::Uw,
                ..partial
            };
            let within = immediate(DataType::V, WITHIN_SUBSPAN[axis]);
            code.add(
                Opcode::Add,
                lanes,
                pixels,
                &[Argument::Fixed(corners), within],
            );
            code.widen_to_float(lanes, offset, pixels);
            let origin = Vector::scalar(
                origin + 4 * plane_pair_dwords(caps).origin[axis],
                DataType::F,
            );
            let shift = Vector::scalar(shift.byte + 4 * axis, DataType::F);
            let centre = immediate(DataType::F, 0.5f32.to_bits());
            code.add(Opcode::Add, 1, shift, &[Argument::Negated(origin), centre]);
            code.add(Opcode::Add, lanes, offset, &[offset, shift].map(Into::into));
        }
        let needs_w = |field: &&Field| {
            field.kind == FieldKind::SourceW || pair_of(field.kind) == Pair::Perspective
        };
        if fields.iter().any(needs_w) {
            planes.evaluate((Pair::DepthAndW, 1), lanes, offsets, [partial, rhw]);
            let inverse = Opcode::Math(MathFunction::Inv);
            planes.workshop.code.add(inverse, lanes, w, &[rhw.into()]);
        }
        for field in fields {
            let of_lanes = Vector::packed(field.span().start, DataType::F);
            match (field.kind, pair_of(field.kind)) {
                (FieldKind::SourceW, _) => {
                    planes
                        .workshop
                        .code
                        .mov(lanes, of_lanes.starting_at(first), w)
                }
                (FieldKind::SourceDepth, pair) => planes.evaluate(
                    (pair, 0),
                    lanes,
                    offsets,
                    [partial, of_lanes.starting_at(first)],
                ),
                (_, pair) => {
                    let width = lanes.min(caps.grf_size.get() / 4);
                    for (plane, over_w) in [6, 7].map(value).into_iter().enumerate() {
                        planes.evaluate((pair, plane), lanes, offsets, [partial, over_w]);
                        for lane in (0..lanes).step_by(width) {
                            let result =
                                of_lanes.starting_at(barycentric_dwords(caps, first + lane)[plane]);
                            let factors = [over_w, w].map(|own| own.starting_at(lane).into());
                            match pair {
                                Pair::Linear => planes.workshop.code.mov(width, result, factors[0]),
                                _ => planes
                                    .workshop
                                    .code
                                    .add(Opcode::Mul, width, result, &factors),
                            }
                        }
                    }
                }
            }
        }
    }
}
