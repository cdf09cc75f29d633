//! The value of each field of the table.

use bytemuck::{Pod, cast_slice_mut};
use eusim_core::draw::Location;
use eusim_core::host::with_wide_vectors;
use eusim_core::layout::{Field, FieldKind, barycentric_dwords, plane_dwords, plane_pair_dwords};
use eusim_core::platform::Capabilities;

use super::inputs::Inputs;
use super::packed::Packed;
use super::pixels::{Half, PolygonSlot};
use super::thread::{Thread, ThreadWork};
use crate::work::Invocation;
use crate::work::coverage::tested_at;
use crate::work::polygon::{Plane, Polygon, float_bits};

/// Writes a field of a thread to its place. The elements of lanes that are off stay garbage.
pub(super) type Writer = Box<dyn Fn(&Thread, &mut [u8]) + Send + Sync>;

/// A writer that takes its place as elements of type `T`.
fn write<T: Pod>(write: impl Fn(&Thread, &mut [T]) + Send + Sync + 'static) -> Writer {
    Box::new(move |thread, bytes| write(thread, cast_slice_mut(bytes)))
}

pub(super) fn writer(field: &Field, inputs: &Inputs) -> Writer {
    let (half, caps) = (Half::of(field), inputs.caps);
    let polygon = PolygonSlot::new(inputs, field.polygon.unwrap_or(0));
    let packed = || {
        let packed = Packed::new(field, inputs);
        write(move |thread, dwords| packed.fill(thread, dwords))
    };
    match field.kind {
        _ if !field.parts.is_empty() => packed(),
        FieldKind::Header | FieldKind::SubspanCoordinates => packed(),
        FieldKind::PushConstants | FieldKind::CrossThreadData => {
            write(|thread, bytes| copy(bytes, &thread.inputs.constants))
        }

        FieldKind::LocalId(axis) => {
            write(move |thread, words| copy(words, &thread.in_group().local_ids[axis as usize]))
        }
        FieldKind::LocalIndex => write(|thread, words| {
            count_from(thread.position.thread as usize * thread.inputs.lanes, words)
        }),
        FieldKind::StackIds => write(stack_ids),
        FieldKind::InlineData => write(|thread, bytes| copy(bytes, &thread.inputs.inline_data)),
        FieldKind::PerThreadData => {
            write(|thread, bytes| copy(bytes, &thread.in_group().per_thread_data))
        }

        FieldKind::OutputHandles => per_invocation(|inputs, lane| inputs.handle(&lane.urb.output)),
        FieldKind::PrimitiveIds => per_invocation(|_, lane| lane.identity.primitive_id),
        FieldKind::PatchVertexHandles => write(|thread, dwords| {
            for (dword, entry) in dwords.iter_mut().zip(&thread.invocations()[0].urb.inputs) {
                *dword = thread.inputs.handle(entry);
            }
        }),
        FieldKind::VertexHandles { vertex } => per_invocation(move |inputs, lane| {
            let entry = lane.urb.inputs.get(vertex as usize);
            entry.map_or(0, |entry| inputs.handle(entry))
        }),
        FieldKind::TessCoord(axis) => {
            per_invocation(move |_, lane| lane.identity.tess_coord[axis as usize].to_bits())
        }
        FieldKind::Zeros => write(|_, dwords| dwords.fill(0u32)),
        // A vertex is shaded in the entry that it was fetched to.
        FieldKind::Attribute { slot } => attribute(inputs, slot, |lane| Some(&lane.urb.written)),
        FieldKind::VertexAttribute { vertex, slot } => attribute(inputs, slot, move |lane| {
            lane.urb.inputs.get(vertex as usize)?.dwords()
        }),
        FieldKind::PatchAttribute { slot } => {
            let first = inputs.read_offset + 4 * slot as usize;
            write(move |thread, dwords| {
                let patch = thread.invocations()[0].urb.inputs[0].dwords();
                copy(
                    dwords,
                    patch.and_then(|all| all.get(first..)).unwrap_or_default(),
                )
            })
        }

        FieldKind::Barycentric(mode) => {
            let location =
                [Location::Centre, Location::Centroid, Location::Sample][mode as usize % 3];
            write(move |thread, dwords| {
                with_wide_vectors(
                    #[inline(always)]
                    || barycentrics(thread, half, (location, mode as usize >= 3), dwords),
                )
            })
        }
        FieldKind::SourceDepth => write(move |thread, dwords| {
            half.per_point(thread, dwords, |polygon, point| {
                float_bits(polygon.depth.at(point))
            })
        }),
        FieldKind::SourceW => write(move |thread, dwords| {
            half.per_point(thread, dwords, |polygon, point| {
                float_bits(1.0 / polygon.rhw.at(point))
            })
        }),
        FieldKind::PositionOffsets => write(move |thread, offsets| {
            let draw = thread.inputs.draw();
            half.per_pixel(thread, offsets, |subspan, pixel| {
                subspan.offset(&draw.raster, pixel, draw.pixel.position_offset_at)
            })
        }),
        FieldKind::SampleMask => write(move |thread, masks| {
            half.per_pixel(thread, masks, |subspan, pixel| match &subspan.coarse {
                Some(coarse) => coarse.sample_mask(&thread.inputs.draw().raster, pixel),
                None => subspan.covered.of_pixel(pixel),
            })
        }),
        FieldKind::SampleOffsets => write(|thread, bytes| {
            for sample in 0..16 {
                [bytes[sample], bytes[16 + sample]] =
                    tested_at(&thread.inputs.draw().raster, sample);
            }
        }),
        FieldKind::RequestedCoarseSize => write(move |thread, sizes| {
            for (slot, subspan) in half.subspans(thread) {
                let size = (subspan.coarse.as_ref()).map_or([1.0; 2], |own| own.requested_size);
                [sizes[slot], sizes[4 + slot]] = size;
            }
        }),
        FieldKind::DepthWPlanes => write(move |thread, dwords| {
            let polygon = polygon.of(thread);
            planes(caps, polygon, &[polygon.depth, polygon.rhw], dwords)
        }),
        FieldKind::PerspPlanes => write(move |thread, dwords| {
            let polygon = polygon.of(thread);
            planes(caps, polygon, &polygon.perspective, dwords)
        }),
        FieldKind::DepthWAndPerspPlanes => write(move |thread, dwords| {
            let (polygon, (first, rest)) = (polygon.of(thread), dwords.split_at_mut(8));
            planes(caps, polygon, &polygon.perspective, first);
            copy(
                rest,
                [&polygon.depth, &polygon.rhw]
                    .map(coefficients)
                    .as_flattened(),
            );
        }),
        FieldKind::LinearPlanes => write(move |thread, dwords| {
            let polygon = polygon.of(thread);
            planes(caps, polygon, &polygon.linear, dwords)
        }),
        FieldKind::PrimitiveAttribute { slot } => {
            let first = 4 * (inputs.draw().attributes.len() + slot as usize);
            write(move |thread, dwords| {
                let planes = &polygon.of(thread).surface.attributes[first..];
                for (dword, plane) in dwords.iter_mut().zip(planes) {
                    *dword = plane[0];
                }
            })
        }
        FieldKind::Setup { .. } => attribute_planes(&[field], inputs),
    }
}

#[inline(always)]
fn barycentrics(
    thread: &Thread,
    half: Half,
    (location, is_linear): (Location, bool),
    dwords: &mut [u32],
) {
    let (raster, caps) = (&thread.inputs.draw().raster, thread.inputs.caps);
    if let (Some(_), [Some(first), _, _, Some(_)]) = (thread.fragments().row(), half.slots(thread))
    {
        // Points are multiples of 1/256, so moving them along the row is exact.
        let ([x, y], mut points) = (first.points(raster, location), [[0.0; 16]; 2]);
        for lane in 0..16 {
            (points[0][lane], points[1][lane]) = (x[lane % 4] + (lane / 4 * 2) as f64, y[lane % 4]);
        }
        let values = first.polygon.barycentrics(points, is_linear);
        for lane in [0, 8] {
            for (at, values) in barycentric_dwords(caps, lane).into_iter().zip(&values) {
                dwords[at..][..8].copy_from_slice(&values[lane..][..8]);
            }
        }
        return;
    }
    for (slot, subspan) in half.subspans(thread) {
        let values = (subspan.polygon).barycentrics(subspan.points(raster, location), is_linear);
        for (at, values) in barycentric_dwords(caps, 4 * slot).into_iter().zip(values) {
            dwords[at..][..4].copy_from_slice(&values);
        }
    }
}

/// Whether [`attribute_planes`] can write two fields that follow each other.
pub(super) fn are_planes_in_a_row(first: &&Field, next: &&Field) -> bool {
    [first, next]
        .iter()
        .all(|own| matches!(own.kind, FieldKind::Setup { .. }))
        && first.polygon == next.polygon
        && first.span().end <= next.span().start
}

/// Writes the plane equations of some components of one polygon's attributes. A shader has many, so
/// they share a writer. Its place runs from the first field to the last.
pub(super) fn attribute_planes(fields: &[&Field], inputs: &Inputs) -> Writer {
    let polygon = PolygonSlot::new(inputs, fields[0].polygon.unwrap_or(0));
    let planes = Vec::from_iter(fields.iter().filter_map(|field| {
        let FieldKind::Setup { slot, component } = field.kind else {
            return None;
        };
        let first = (field.span().start - fields[0].span().start) / 4;
        let places = plane_dwords(inputs.caps).map(|at| first + at);
        (4 * slot as usize + component as usize, first + 2, places).into()
    }));
    write(move |thread, dwords| {
        let attributes = &polygon.of(thread).surface.attributes;
        for &(index, unused, [first, second, third]) in &planes {
            // A plane of four dwords leaves dword 2 unused, and a packed plane overwrites it.
            dwords[unused] = 0;
            [dwords[first], dwords[second], dwords[third]] = attributes[index];
        }
    })
}

/// Copies as much as both slices have.
#[inline(always)]
fn copy<T: Copy>(to: &mut [T], from: &[T]) {
    let length = to.len().min(from.len());
    to[..length].copy_from_slice(&from[..length]);
}

fn count_from(first: usize, words: &mut [u16]) {
    for (word, number) in words.iter_mut().zip(first..) {
        *word = number as u16;
    }
}

/// A compute thread has the stacks of its thread slot, unless the bindless dispatcher gives others.
fn stack_ids(thread: &Thread, words: &mut [u16]) {
    if let ThreadWork::Compute { .. } = thread.work {
        count_from(thread.position.slot as usize * words.len(), words);
    }
    if let ThreadWork::Compute { stacks, .. } | ThreadWork::Spawned { stacks, .. } = thread.work {
        for (word, stack) in words.iter_mut().zip(stacks) {
            *word = stack.unwrap_or(*word);
        }
    }
}

fn per_invocation(value: impl Fn(&Inputs, &Invocation) -> u32 + Send + Sync + 'static) -> Writer {
    write(move |thread, dwords| {
        for (dword, invocation) in dwords.iter_mut().zip(thread.invocations()) {
            *dword = value(thread.inputs, invocation);
        }
    })
}

/// Spreads a slot of each lane's URB entry over four registers.
fn attribute(
    inputs: &Inputs,
    slot: u32,
    entry: impl Fn(&Invocation) -> Option<&[u32]> + Send + Sync + 'static,
) -> Writer {
    let (first, lanes) = (inputs.read_offset + 4 * slot as usize, inputs.lanes);
    write(move |thread, dwords| {
        for (at, register) in (first..).zip(dwords.chunks_mut(lanes)) {
            for (dword, invocation) in register.iter_mut().zip(thread.invocations()) {
                *dword = entry(invocation)
                    .and_then(|entry| entry.get(at))
                    .map_or(*dword, |&value| value);
            }
        }
    })
}

/// A plane's change with Y, its change with X, and its value at the origin.
fn coefficients(plane: &Plane) -> [u32; 3] {
    [plane.slopes[1], plane.slopes[0], plane.value].map(float_bits)
}

/// Writes two planes, and the origin that they start from.
fn planes(caps: &Capabilities, polygon: &Polygon, planes: &[Plane; 2], dwords: &mut [u32]) {
    let (pair, mut values) = (plane_pair_dwords(caps), [0; 8]);
    let places = pair.planes.into_iter().flatten().chain(pair.origin);
    let origin = polygon.origin.map(float_bits);
    for (dword, value) in places.zip(planes.iter().flat_map(coefficients).chain(origin)) {
        values[dword] = value;
    }
    copy(dwords, &values);
}
