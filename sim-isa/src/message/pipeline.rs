//! Decodes messages to the URB, the render cache and the pixel interpolator.

use eusim_core::bits::{Bits, bit, bits};

use super::decoded::{Decoded, Message};
use super::graphics::{
    Colours, Graphics, Interpolate, InterpolateAt, Lanes, TargetParts, TargetWrite, UrbAccess,
    UrbAddressing,
};
use super::request::Request;
use super::{Operation, Shape, lsc};

const HEADER_PRESENT: Bits = bit(19);

const URB_OPCODE: Bits = bits(3, 0);
const URB_GLOBAL_OFFSET: Bits = bits(14, 4);
const URB_CHANNEL_MASKS: Bits = bit(15);
const URB_SLOT_OFFSETS: Bits = bit(17);

const BINDING_TABLE_INDEX: Bits = bits(7, 0);
const TARGET_SUBTYPE: Bits = bits(10, 8);
/// Selects one of the thread's two groups of sixteen lanes, in render target and pixel interpolator
/// messages alike.
const SLOT_GROUP: Bits = bit(11);
const TARGET_OPERATION: Bits = bits(17, 14);
const TARGET_COARSE: Bits = bit(18);
// Fields of the extended descriptor.
const SOURCE0_ALPHA: Bits = bit(15);
const NULL_TARGET: Bits = bit(20);

const INTERPOLATOR_MODE: Bits = bits(13, 12);
const INTERPOLATOR_LINEAR: Bits = bit(14);
const INTERPOLATOR_COARSE: Bits = bit(15);
const INTERPOLATOR_SIMD16: Bits = bit(16);

impl Request {
    fn lanes(self, first: u8, count: u8) -> Lanes {
        Lanes {
            first: 16 * self.field(SLOT_GROUP) as u8 + first,
            count,
        }
    }
}

pub(super) fn urb(request: Request) -> Decoded {
    if request.generation.caps().has_lsc_urb {
        return lsc_urb(request);
    }
    let is_write = match request.field(URB_OPCODE) {
        7 => true,
        8 => false,
        9 if request.generation.caps().has_lsc => return Ok(request.fence(false)),
        _ => return Err("a URB message other than a SIMD8 read or write"),
    };
    Ok(Message::Graphics(Graphics::Urb(UrbAccess {
        is_write,
        stride: 8,
        offset: 16 * request.field(URB_GLOBAL_OFFSET) as i32,
        addressing: UrbAddressing::Rows {
            slot_offsets: request.field(URB_SLOT_OFFSETS) != 0,
            channel_masks: is_write && request.field(URB_CHANNEL_MASKS) != 0,
        },
    })))
}

fn lsc_urb(request: Request) -> Decoded {
    let access = match lsc::untyped(request, false)? {
        Message::Memory(access) => access,
        fence => return Ok(fence),
    };
    match (access.operation, access.shape) {
        (
            operation @ (Operation::Load | Operation::Store),
            Shape::Scattered {
                memory_size: 4,
                components,
                stride,
                ..
            },
        ) if access.address.size == 4 => Ok(Message::Graphics(Graphics::Urb(UrbAccess {
            is_write: operation == Operation::Store,
            stride: (stride / 4) as u8,
            offset: access.address.offset,
            addressing: UrbAddressing::Bytes { components },
        }))),
        _ => Err("a URB message other than a load or store of each lane's dwords"),
    }
}

pub(super) fn render_cache(request: Request) -> Decoded {
    let surface = request.field(BINDING_TABLE_INDEX) as u8;
    let subtype = request.field(TARGET_SUBTYPE);
    let caps = request.generation.caps();
    let is_headerless = caps.has_headerless_target_writes;
    match request.field(TARGET_OPERATION) {
        12 => {}
        13 if !is_headerless => {
            let lanes = request.lanes(0, 16 >> (subtype & 1));
            return Ok(Message::Graphics(Graphics::TargetRead { surface, lanes }));
        }
        _ => return Err("a render cache message other than a render target's read or write"),
    }
    let (first, count, colours) = match (subtype, is_headerless) {
        (0, _) => (0, 16, Colours::Single),
        (1, false) => (0, 16, Colours::Replicated),
        (1, true) => (0, 32, Colours::Single),
        (2, false) => (0, 8, Colours::Dual),
        (2, true) => (0, 16, Colours::Dual),
        (3, false) => (8, 8, Colours::Dual),
        (4, false) => (0, 8, Colours::Single),
        _ => return Err("a render target write of a reserved subtype"),
    };
    let extended = match caps.has_extended_target_descriptor {
        true => request.extended,
        false => 0,
    };
    let index = if is_headerless {
        bits(23, 21)
    } else {
        bits(14, 12)
    };
    Ok(Message::Graphics(Graphics::TargetWrite(TargetWrite {
        surface: (!NULL_TARGET.is_set(extended)).then_some(surface),
        lanes: request.lanes(first, count),
        colours,
        header: !is_headerless && request.field(HEADER_PRESENT) != 0,
        index: index.of(extended) as u8,
        source0_alpha: SOURCE0_ALPHA.is_set(extended),
        coarse: request.field(TARGET_COARSE) != 0,
        parts: is_headerless.then(|| TargetParts {
            mask: bit(12).is_set(extended),
            depth: bit(13).is_set(extended),
            stencil: bit(14).is_set(extended),
        }),
    })))
}

pub(super) fn interpolator(request: Request) -> Decoded {
    let coarse = request.field(INTERPOLATOR_COARSE) != 0;
    let [low, high] = [bits(3, 0), bits(7, 4)].map(|field| request.field(field) as u8);
    Ok(Message::Graphics(Graphics::Interpolate(Interpolate {
        lanes: request.lanes(0, 8 << request.field(INTERPOLATOR_SIMD16)),
        linear: request.field(INTERPOLATOR_LINEAR) != 0,
        coarse,
        at: match request.field(INTERPOLATOR_MODE) {
            0 if coarse => {
                return Err(
                    "the pixel interpolator's mapping of coarse pixels to pixels (a coarse message cannot have an immediate offset)",
                );
            }
            1 if coarse => {
                return Err("interpolation at a sample of a coarse pixel, which is reserved");
            }
            0 => InterpolateAt::Offset([low, high]),
            1 => InterpolateAt::Sample(high),
            2 => InterpolateAt::Centroid,
            _ => InterpolateAt::LaneOffsets,
        },
    })))
}
