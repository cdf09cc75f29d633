//! The stages that read and write vertices in the URB.

use super::builder::SLOT;
use super::error::in_range;
use super::{Builder, Dimension, FieldKind, Layout, LayoutError, PartKind};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs, Units32};
use crate::state::{
    GeometryPayload, PatchMode, TessControlPayload, TessEvalPayload, VertexPayload,
};

/// A slot that differs between lanes takes a register for each component.
const SLOT_REGISTERS: Grfs = Grfs(4);

pub(super) fn vertex(mut b: Builder, payload: &VertexPayload) -> Result<Layout, LayoutError> {
    b.registers(FieldKind::Header, Grfs(1));
    b.dword_per_lane(FieldKind::OutputHandles);
    b.push_constants(payload.push_constants)?;
    for slot in 0..slots(payload.urb_read_length, 15)? {
        b.registers(FieldKind::Attribute { slot }, SLOT_REGISTERS);
    }
    b.finish()
}

pub(super) fn tess_control(
    mut b: Builder,
    payload: &TessControlPayload,
) -> Result<Layout, LayoutError> {
    in_range(
        "the number of a patch's vertices",
        payload.vertices_in,
        1,
        32,
    )?;
    b.registers(FieldKind::Header, Grfs(1));
    match payload.mode {
        PatchMode::Single if b.generation >= Generation::Xe2 => {
            return Err(LayoutError::Removed {
                what: "single-patch dispatch",
                generation: b.generation,
                instead: "every thread is multi-patch",
            });
        }
        PatchMode::Single => {
            b.optional_parts = vec![PartKind::PatchHandle, PartKind::PrimitiveId];
            if payload.vertex_handles {
                b.place(
                    FieldKind::PatchVertexHandles,
                    Bytes(4 * payload.vertices_in),
                );
                // There is room for 32 handles, however many the patch has.
                b.skip_to(Grfs(5));
            }
        }
        PatchMode::Multi => {
            b.dword_per_lane(FieldKind::OutputHandles);
            if payload.primitive_id {
                b.dword_per_lane(FieldKind::PrimitiveIds);
            }
            if payload.vertex_handles {
                vertex_handles(&mut b, payload.vertices_in);
            }
        }
    }
    b.push_constants(payload.push_constants)?;
    b.finish()
}

pub(super) fn tess_eval(mut b: Builder, payload: &TessEvalPayload) -> Result<Layout, LayoutError> {
    b.registers(FieldKind::Header, Grfs(1));
    b.optional_parts.push(PartKind::PatchHandle);
    match payload.primitive_id {
        true => b.optional_parts.push(PartKind::PrimitiveId),
        false => b.require("domain threads without a primitive ID", Generation::Gen12)?,
    }
    for dimension in Dimension::ALL {
        b.dword_per_lane(match dimension {
            Dimension::Z if !payload.w_coordinate => FieldKind::Zeros,
            _ => FieldKind::TessCoord(dimension),
        });
    }
    b.dword_per_lane(FieldKind::OutputHandles);
    b.push_constants(payload.push_constants)?;
    for slot in 0..slots(payload.urb_read_length, 127)? {
        b.pack(FieldKind::PatchAttribute { slot }, SLOT);
    }
    b.finish()
}

pub(super) fn geometry(mut b: Builder, payload: &GeometryPayload) -> Result<Layout, LayoutError> {
    if !matches!(payload.vertices_in, 1..=4 | 6) {
        return Err(LayoutError::Primitive(payload.vertices_in));
    }
    b.registers(FieldKind::Header, Grfs(1));
    b.dword_per_lane(FieldKind::OutputHandles);
    if payload.primitive_id {
        b.dword_per_lane(FieldKind::PrimitiveIds);
    }
    if payload.vertex_handles && payload.instanced {
        // The handles keep the room that they have for separate primitives.
        let end = Grfs(2 + u32::from(payload.primitive_id) + payload.vertices_in);
        b.place(
            FieldKind::PatchVertexHandles,
            Bytes(4 * payload.vertices_in),
        );
        b.skip_to(end);
    } else if payload.vertex_handles {
        vertex_handles(&mut b, payload.vertices_in);
    }
    b.push_constants(payload.push_constants)?;
    let slots = slots(payload.urb_read_length, 63)?;
    for vertex in 0..payload.vertices_in {
        for slot in 0..slots {
            b.registers(FieldKind::VertexAttribute { vertex, slot }, SLOT_REGISTERS);
        }
    }
    b.finish()
}

fn vertex_handles(b: &mut Builder, vertices: u32) {
    for vertex in 0..vertices {
        b.dword_per_lane(FieldKind::VertexHandles { vertex });
    }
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
