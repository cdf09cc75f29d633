//! The value of each field of the table.

use bytemuck::{bytes_of, cast_slice_mut};
use eusim_core::draw::Location;
use eusim_core::layout::{FieldKind, barycentric_dwords, plane_dwords};

use super::inputs::Inputs;
use super::thread::{Thread, ThreadWork};
use crate::work::Invocation;
use crate::work::coverage::tested_at;
use crate::work::polygon::{Plane, Polygon, float_bits};

/// Writes a field to `bytes`, its part of the register file. The elements of lanes that are off
/// stay garbage.
#[inline(always)]
pub(super) fn fill(kind: FieldKind, inputs: &Inputs, thread: &Thread, bytes: &mut [u8]) {
    let number = thread.position.thread as usize;
    let polygon = || thread.polygon(inputs, thread.polygon);
    match kind {
        FieldKind::Header | FieldKind::SubspanCoordinates => {
            unreachable!("{kind} consists of parts")
        }
        FieldKind::PushConstants | FieldKind::CrossThreadData => copy(bytes, &inputs.constants),

        FieldKind::LocalId(dimension) => copy(
            bytes,
            bytes_of(&inputs.compute_threads[number].local_ids[dimension as usize]),
        ),
        FieldKind::LocalIndex => count_from(number * inputs.lanes, cast_slice_mut(bytes)),
        FieldKind::StackIds => stack_ids(thread, cast_slice_mut(bytes)),
        FieldKind::InlineData => copy(bytes, &inputs.inline_data),
        FieldKind::PerThreadData => copy(bytes, &inputs.compute_threads[number].per_thread_data),

        FieldKind::OutputHandles => {
            per_invocation(thread, bytes, |lane| inputs.handle(&lane.urb.output))
        }
        FieldKind::PrimitiveIds => per_invocation(thread, bytes, |lane| lane.identity.primitive_id),
        FieldKind::PatchVertexHandles => {
            for (dword, entry) in dwords(bytes)
                .iter_mut()
                .zip(&thread.invocations()[0].urb.inputs)
            {
                *dword = inputs.handle(entry);
            }
        }
        FieldKind::VertexHandles { vertex } => per_invocation(thread, bytes, |lane| {
            let entry = lane.urb.inputs.get(vertex as usize);
            entry.map_or(0, |entry| inputs.handle(entry))
        }),
        FieldKind::TessCoord(dimension) => per_invocation(thread, bytes, |lane| {
            lane.identity.tess_coord[dimension as usize].to_bits()
        }),
        FieldKind::Zeros => bytes.fill(0),
        // A vertex is shaded in the entry that it was fetched to.
        FieldKind::Attribute { slot } => {
            attribute(inputs, thread, bytes, slot, |lane| Some(&lane.urb.written))
        }
        FieldKind::VertexAttribute { vertex, slot } => {
            attribute(inputs, thread, bytes, slot, |lane| {
                lane.urb.inputs.get(vertex as usize)?.dwords()
            })
        }
        FieldKind::PatchAttribute { slot } => {
            let patch = thread.invocations()[0].urb.inputs[0]
                .dwords()
                .unwrap_or_default();
            let values = patch.get(inputs.read_offset + 4 * slot as usize..);
            copy(dwords(bytes), values.unwrap_or_default())
        }

        FieldKind::Barycentric(mode) => {
            let location =
                [Location::Centre, Location::Centroid, Location::Sample][mode as usize % 3];
            let dwords = dwords(bytes);
            for (slot, subspan) in thread.subspans() {
                let points = subspan.points(&inputs.draw().raster, location);
                let values = subspan.polygon.barycentrics(points, mode as usize >= 3);
                for (at, values) in barycentric_dwords(inputs.caps, 4 * slot)
                    .into_iter()
                    .zip(values)
                {
                    dwords[at..][..4].copy_from_slice(&values);
                }
            }
        }
        FieldKind::SourceDepth => thread.per_point(inputs, dwords(bytes), |polygon, point| {
            float_bits(polygon.depth.at(point))
        }),
        FieldKind::SourceW => thread.per_point(inputs, dwords(bytes), |polygon, point| {
            float_bits(1.0 / polygon.rhw.at(point))
        }),
        FieldKind::PositionOffsets => thread.per_pixel(cast_slice_mut(bytes), |subspan, pixel| {
            let draw = inputs.draw();
            subspan.offset(&draw.raster, pixel, draw.pixel.position_offset_at)
        }),
        FieldKind::SampleMask => {
            thread.per_pixel(dwords(bytes), |subspan, pixel| match &subspan.coarse {
                Some(coarse) => coarse.sample_mask(&inputs.draw().raster, pixel),
                None => subspan.covered.of_pixel(pixel),
            })
        }
        FieldKind::SampleOffsets => {
            for sample in 0..16 {
                [bytes[sample], bytes[16 + sample]] = tested_at(&inputs.draw().raster, sample);
            }
        }
        FieldKind::RequestedCoarseSize => {
            let dwords = dwords(bytes);
            for (slot, subspan) in thread.subspans() {
                let size = (subspan.coarse.as_ref()).map_or([1.0; 2], |own| own.requested_size);
                [dwords[slot], dwords[4 + slot]] = size.map(f32::to_bits);
            }
        }
        FieldKind::DepthWPlanes => planes(
            inputs,
            polygon(),
            &[polygon().depth, polygon().rhw],
            dwords(bytes),
        ),
        FieldKind::PerspPlanes => planes(inputs, polygon(), &polygon().perspective, dwords(bytes)),
        FieldKind::DepthWAndPerspPlanes => {
            let (polygon, (first, rest)) = (polygon(), dwords(bytes).split_at_mut(8));
            planes(inputs, polygon, &polygon.perspective, first);
            copy(
                rest,
                [&polygon.depth, &polygon.rhw]
                    .map(coefficients)
                    .as_flattened(),
            );
        }
        FieldKind::LinearPlanes => planes(inputs, polygon(), &polygon().linear, dwords(bytes)),
        FieldKind::PrimitiveAttribute { slot } => {
            let first = 4 * (inputs.draw().attributes.len() + slot as usize);
            for (dword, plane) in dwords(bytes)
                .iter_mut()
                .zip(&polygon().surface.attributes[first..])
            {
                *dword = plane[0];
            }
        }
        FieldKind::Setup { slot, component } => {
            let plane = polygon().surface.attributes[4 * slot as usize + component as usize];
            let dwords = dwords(bytes);
            // A plane of four dwords leaves dword 2 unused, and a packed plane overwrites it.
            dwords[2] = 0;
            for (at, value) in plane_dwords(inputs.caps).into_iter().zip(plane) {
                dwords[at] = value;
            }
        }
    }
}

#[inline(always)]
fn dwords(bytes: &mut [u8]) -> &mut [u32] {
    cast_slice_mut(bytes)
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

#[inline(always)]
fn per_invocation(thread: &Thread, bytes: &mut [u8], value: impl Fn(&Invocation) -> u32) {
    for (dword, invocation) in dwords(bytes).iter_mut().zip(thread.invocations()) {
        *dword = value(invocation);
    }
}

/// Spreads a slot of each lane's URB entry over four registers.
fn attribute(
    inputs: &Inputs,
    thread: &Thread,
    bytes: &mut [u8],
    slot: u32,
    entry: impl Fn(&Invocation) -> Option<&[u32]>,
) {
    for (component, register) in dwords(bytes).chunks_mut(inputs.lanes).enumerate() {
        let at = inputs.read_offset + 4 * slot as usize + component;
        for (dword, invocation) in register.iter_mut().zip(thread.invocations()) {
            *dword = entry(invocation)
                .and_then(|entry| entry.get(at))
                .map_or(*dword, |&value| value);
        }
    }
}

/// A plane's change with Y, its change with X, and its value at the origin.
fn coefficients(plane: &Plane) -> [u32; 3] {
    [plane.slopes[1], plane.slopes[0], plane.value].map(float_bits)
}

/// Writes two planes, and the origin that they start from.
fn planes(inputs: &Inputs, polygon: &Polygon, planes: &[Plane; 2], dwords: &mut [u32]) {
    let ([a, b], [x, y]) = (
        planes.each_ref().map(coefficients),
        polygon.origin.map(float_bits),
    );
    let values = match inputs.caps.has_packed_planes {
        true => [a[0], a[1], a[2], b[0], b[1], b[2], x, y],
        false => [a[0], a[1], x, a[2], b[0], b[1], y, b[2]],
    };
    copy(dwords, &values);
}
