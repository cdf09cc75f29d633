//! The fragment stage, whose attributes come as plane equations.

use super::builder::Builder;
use super::error::{LayoutError, in_range};
use crate::fields::table::{COARSE_SHADING, order};
use crate::fields::{Component, FieldKind, Requirement};
use crate::stage::SimdWidth;
use crate::state::FragmentPayload;

pub(super) fn fragment(b: &mut Builder, payload: &FragmentPayload) -> Result<(), LayoutError> {
    check(b, payload)?;
    b.fixed_payload(match b.generation.caps().has_header_per_half {
        true => order::XE2_FRAGMENT,
        false => order::FRAGMENT,
    });
    b.push_constants()?;

    let constants: Vec<_> = (0..payload.primitive_attributes)
        .map(|slot| FieldKind::PrimitiveAttribute { slot })
        .collect();
    b.per_polygon(&constants);
    let planes: Vec<_> = (0..payload.attributes)
        .flat_map(|slot| Component::ALL.map(|component| FieldKind::Setup { slot, component }))
        .collect();
    b.per_polygon(&planes);
    Ok(())
}

fn check(b: &Builder, payload: &FragmentPayload) -> Result<(), LayoutError> {
    let FragmentPayload { simd, polygons, .. } = *payload;
    let generation = b.generation;
    in_range("the number of polygons", polygons, 1, 4)?;
    if polygons > 1 {
        b.require(Requirement("threads with several polygons", |caps| {
            caps.max_polygons > 1
        }))?;
        let takes_four = generation.caps().max_polygons >= 4;
        let possible = match (simd, polygons) {
            (SimdWidth::Simd16, 2) => true,
            (SimdWidth::Simd32, 2 | 4) => takes_four,
            _ => false,
        };
        if !possible {
            let allowed = if takes_four {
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
    if payload.coarse {
        b.require(COARSE_SHADING)?;
    }
    if payload.attributes_bypass {
        b.require(Requirement("vertex attributes bypass", |caps| {
            caps.has_attributes_bypass
        }))?;
    }
    if payload.primitive_attributes > 0 {
        b.require(Requirement("per-primitive attributes", |caps| {
            caps.has_primitive_attributes
        }))?;
    }
    in_range(
        "the number of per-primitive attributes",
        payload.primitive_attributes,
        0,
        32,
    )?;
    in_range("the number of attributes", payload.attributes, 0, 32)
}
