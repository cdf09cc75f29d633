//! The stages that read and write vertices in the URB.

use super::builder::Builder;
use super::error::{LayoutError, in_range};
use crate::fields::table::{SLOT, order};
use crate::fields::{Dimension, FieldKind, Requirement};
use crate::size::Units32;
use crate::state::{
    GeometryPayload, PatchMode, TessControlPayload, TessEvalPayload, VertexPayload,
};

pub(super) fn vertex(b: &mut Builder, payload: &VertexPayload) -> Result<(), LayoutError> {
    b.fixed_payload(order::VERTEX);
    b.push_constants()?;
    for slot in 0..slots(payload.urb_read_length, 15)? {
        b.place(FieldKind::Attribute { slot });
    }
    Ok(())
}

pub(super) fn tess_control(
    b: &mut Builder,
    payload: &TessControlPayload,
) -> Result<(), LayoutError> {
    in_range(
        "the number of a patch's vertices",
        payload.vertices_in,
        1,
        32,
    )?;
    b.fixed_payload(match payload.mode {
        PatchMode::Single if !b.generation.caps().has_single_patch_dispatch => {
            return Err(LayoutError::Removed {
                what: "single-patch dispatch",
                generation: b.generation,
                instead: "every thread is multi-patch",
            });
        }
        PatchMode::Single => order::SINGLE_PATCH,
        PatchMode::Multi => order::PRIMITIVE_PER_LANE,
    });
    b.push_constants()
}

pub(super) fn tess_eval(b: &mut Builder, payload: &TessEvalPayload) -> Result<(), LayoutError> {
    if !payload.primitive_id {
        b.require(Requirement(
            "domain threads without a primitive ID",
            |caps| caps.has_optional_domain_primitive_id,
        ))?;
    }
    b.fixed_payload(order::DOMAIN);
    for field in &mut b.fields {
        if field.kind == FieldKind::TessCoord(Dimension::Z) && !payload.w_coordinate {
            field.kind = FieldKind::Zeros;
        }
    }
    b.push_constants()?;
    for slot in 0..slots(payload.urb_read_length, 127)? {
        b.pack(FieldKind::PatchAttribute { slot });
    }
    Ok(())
}

pub(super) fn geometry(b: &mut Builder, payload: &GeometryPayload) -> Result<(), LayoutError> {
    if !matches!(payload.vertices_in, 1..=4 | 6) {
        return Err(LayoutError::Primitive(payload.vertices_in));
    }
    b.fixed_payload(match payload.instanced {
        true => order::INSTANCED_GEOMETRY,
        false => order::PRIMITIVE_PER_LANE,
    });
    b.push_constants()?;
    let slots = slots(payload.urb_read_length, 63)?;
    for vertex in 0..payload.vertices_in {
        for slot in 0..slots {
            b.place(FieldKind::VertexAttribute { vertex, slot });
        }
    }
    Ok(())
}

fn slots(read_length: Units32, longest: u32) -> Result<u32, LayoutError> {
    in_range(
        "the URB read length, in pairs of attributes,",
        read_length.0,
        0,
        longest,
    )?;
    Ok(read_length.bytes().0 / SLOT.0)
}
