//! The fragment stage, whose payload Xe2 reordered.

use super::builder::SLOT;
use super::error::in_range;
use super::{Builder, Component, FieldKind, Layout, LayoutError, PartKind};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs};
use crate::state::{Barycentric, FragmentPayload, SimdWidth};

/// The header, the subspan coordinates, and a half's position offsets and requested coarse sizes
/// have this size even where a register is twice as large.
const UNIT: Bytes = Bytes(32);

pub(super) fn fragment(mut b: Builder, payload: &FragmentPayload) -> Result<Layout, LayoutError> {
    check(&b, payload)?;
    (b.optional_parts).extend(payload.coarse.then_some(PartKind::CoarseSize));
    let setup_size = if b.generation >= Generation::Xe2 {
        fixed_from_xe2(&mut b, payload);
        Bytes(12)
    } else {
        fixed_before_xe2(&mut b, payload);
        Bytes(16)
    };
    b.push_constants(payload.push_constants)?;

    let constants: Vec<_> = (0..payload.primitive_attributes)
        .map(|slot| FieldKind::PrimitiveAttribute { slot })
        .collect();
    per_polygon(&mut b, payload, &constants, SLOT);
    let planes: Vec<_> = (0..payload.attributes)
        .flat_map(|slot| Component::ALL.map(|component| FieldKind::Setup { slot, component }))
        .collect();
    per_polygon(&mut b, payload, &planes, setup_size);
    b.finish()
}

fn check(b: &Builder, payload: &FragmentPayload) -> Result<(), LayoutError> {
    let FragmentPayload { simd, polygons, .. } = *payload;
    let generation = b.generation;
    in_range("the number of polygons", polygons, 1, 4)?;
    if polygons > 1 {
        b.require("threads with several polygons", Generation::Gen12)?;
        let xe2 = generation >= Generation::Xe2;
        let possible = match (simd, polygons) {
            (SimdWidth::Simd16, 2) => true,
            (SimdWidth::Simd32, 2 | 4) => xe2,
            _ => false,
        };
        if !possible {
            let allowed = if xe2 {
                "2 in SIMD16, and 2 or 4 in SIMD32"
            } else {
                "2 in SIMD16"
            };
            return Err(LayoutError::Polygons {
                generation,
                simd,
                polygons,
                allowed,
            });
        }
    }
    if payload.depth_w_planes || payload.persp_planes || payload.linear_planes {
        b.require("plane coefficients in the payload", Generation::Gen11)?;
    }
    if payload.sample_offsets {
        b.require("sample offsets in the payload", Generation::Gen11)?;
    }
    if payload.coarse || payload.requested_coarse_size {
        b.require("coarse pixel shading", Generation::Gen11)?;
    }
    if payload.attributes_bypass {
        b.require("vertex attributes bypass", Generation::Xe2)?;
    }
    if payload.primitive_attributes > 0 {
        b.require("per-primitive attributes", Generation::XeHpg)?;
    }
    in_range(
        "the number of per-primitive attributes",
        payload.primitive_attributes,
        0,
        32,
    )?;
    in_range("the number of attributes", payload.attributes, 0, 32)
}

fn fixed_before_xe2(b: &mut Builder, payload: &FragmentPayload) {
    let lanes = payload.simd.lanes().min(16);
    b.pack(FieldKind::Header, UNIT);
    per_half(b, payload, |b| b.pack(FieldKind::SubspanCoordinates, UNIT));
    per_half(b, payload, |b| {
        interpolated(b, payload, lanes);
        if payload.position_offset {
            b.place(FieldKind::PositionOffsets, Bytes(2 * lanes));
        }
        if payload.sample_mask {
            b.place(FieldKind::SampleMask, Bytes(4 * lanes));
        }
        if payload.requested_coarse_size {
            b.place(FieldKind::RequestedCoarseSize, UNIT);
        }
    });
    planes(b, payload, payload.depth_w_planes, FieldKind::DepthWPlanes);
    planes(b, payload, payload.persp_planes, FieldKind::PerspPlanes);
    planes(b, payload, payload.linear_planes, FieldKind::LinearPlanes);
    if payload.sample_offsets {
        b.registers(FieldKind::SampleOffsets, Grfs(1));
    }
}

fn fixed_from_xe2(b: &mut Builder, payload: &FragmentPayload) {
    per_half(b, payload, |b| {
        b.pack(FieldKind::Header, UNIT);
        b.pack(FieldKind::SubspanCoordinates, UNIT);
    });
    per_half(b, payload, |b| {
        interpolated(b, payload, 16);
        if payload.sample_mask {
            b.registers(FieldKind::SampleMask, Grfs(1));
        }
        // What follows comes once for the whole thread, between the halves.
        if b.half != Some(0) {
            return;
        }
        let shared = [
            (payload.position_offset, FieldKind::PositionOffsets),
            (
                payload.requested_coarse_size,
                FieldKind::RequestedCoarseSize,
            ),
        ];
        for (_, kind) in shared.into_iter().filter(|&(enabled, _)| enabled) {
            per_half(b, payload, |b| b.pack(kind, UNIT));
            b.end_register();
        }
        if payload.sample_offsets {
            b.half = None;
            b.registers(FieldKind::SampleOffsets, Grfs(1));
        }
    });
    let shared = payload.depth_w_planes || payload.persp_planes;
    planes(b, payload, shared, FieldKind::DepthWAndPerspPlanes);
    planes(b, payload, payload.linear_planes, FieldKind::LinearPlanes);
}

/// What the windower interpolates for the `lanes` of one half.
fn interpolated(b: &mut Builder, payload: &FragmentPayload, lanes: u32) {
    for mode in Barycentric::ALL {
        if payload.barycentrics[mode as usize] {
            b.place(FieldKind::Barycentric(mode), Bytes(8 * lanes));
        }
    }
    if payload.source_depth {
        b.place(FieldKind::SourceDepth, Bytes(4 * lanes));
    }
    if payload.source_w {
        b.place(FieldKind::SourceW, Bytes(4 * lanes));
    }
}

fn per_half(b: &mut Builder, payload: &FragmentPayload, lay_out: impl Fn(&mut Builder)) {
    for half in 0..payload.simd.lanes().div_ceil(16) {
        b.half = Some(half);
        lay_out(b);
    }
    b.half = None;
}

fn planes(b: &mut Builder, payload: &FragmentPayload, enabled: bool, kind: FieldKind) {
    if enabled {
        per_polygon(b, payload, &[kind], b.generation.grf_size());
    }
}

/// Fills a register with fields of `size`, repeats it for each polygon, and goes on to the next.
fn per_polygon(b: &mut Builder, payload: &FragmentPayload, kinds: &[FieldKind], size: Bytes) {
    for register in kinds.chunks(b.generation.grf_size().get() / size.get()) {
        for polygon in 0..payload.polygons {
            b.polygon = Some(polygon);
            for &kind in register {
                b.pack(kind, size);
            }
            b.end_register();
        }
    }
    b.polygon = None;
}
