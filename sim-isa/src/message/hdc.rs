//! The legacy data ports, up to Gfx12.5: DC0, DC1 and the constant cache.

use eusim_core::bits::{Bits, bit, bits};

use super::decoded::{Decoded, Message};
use super::request::Request;
use super::{
    Access, Address, AtomicOp, Caching, Header, Operation, Shape, Space, TexelAccess, TexelOp,
};
use Operation::{Load, Store};

const BINDING_TABLE_INDEX: Bits = bits(7, 0);
const MESSAGE_TYPE: Bits = bits(18, 14);
const HEADER_PRESENT: Bits = bit(19);

const BLOCK_SIZE: Bits = bits(10, 8);
const HWORD_BLOCK: Bits = bit(13);
const A64_BLOCK_SUBTYPE: Bits = bits(12, 11);

const SCRATCH_HWORD_OFFSET: Bits = bits(11, 0);
const SCRATCH_BLOCK_SIZE: Bits = bits(13, 12);
const SCRATCH_WRITE: Bits = bit(17);

const SCATTERED_SIMD16: Bits = bit(8);
const SCATTERED_ELEMENTS: Bits = bits(11, 10);
const A64_SCATTERED_SUBTYPE: Bits = bits(9, 8);
const A64_SCATTERED_SIMD16: Bits = bit(12);

const CHANNELS_DISABLED: Bits = bits(11, 8);
const SURFACE_SIMD_MODE: Bits = bits(13, 12);

const TYPED_SLOT_GROUP: Bits = bits(13, 12);
const TYPED_ATOMIC_HIGH_SLOTS: Bits = bit(12);
const MEDIA_FIELD_OVERRIDE: Bits = bit(10);

const INTEGER_ATOMIC_OP: Bits = bits(11, 8);
const FLOAT_ATOMIC_OP: Bits = bits(10, 8);
const ATOMIC_SIMD8: Bits = bit(12);
const A64_ATOMIC_QWORD: Bits = bit(12);

const BTI_SURFACE_STATE: u32 = 251;
const BTI_BINDLESS: u32 = 252;
const BTI_STATELESS_NON_COHERENT: u32 = 253;
const BTI_SLM: u32 = 254;
const BTI_STATELESS: u32 = 255;

const OWORD: u8 = 16;
const HWORD: u16 = 32;

/// The width of a message's addresses.
#[derive(Clone, Copy, PartialEq)]
enum Model {
    A32 = 4,
    A64 = 8,
}
use Model::{A32, A64};

pub(super) fn constant_cache(request: Request) -> Decoded {
    match request.field(MESSAGE_TYPE) {
        0x00 | 0x01 | 0x03 => port0(request).map(|mut message| {
            if let Message::Memory(access) = &mut message {
                access.caching = Caching::Constant;
            }
            message
        }),
        _ => Err("a constant cache message other than a block or dword read"),
    }
}

pub(super) fn port0(request: Request) -> Decoded {
    let hwords = request.generation.caps().has_hdc_hword_blocks && request.field(HWORD_BLOCK) != 0;
    let elements = 1 << request.field(SCATTERED_ELEMENTS);
    let offsets = |operation, size, count, scale| -> Result<_, &'static str> {
        let lanes = lanes(request, request.field(SCATTERED_SIMD16) != 0)?;
        let mut access = scattered(request, operation, A32, lanes, size, first(count));
        access.address.scale = scale;
        access.header.global_offset = request.field(HEADER_PRESENT) != 0;
        Ok(access)
    };
    let message_type = request.field(MESSAGE_TYPE);
    let operation = if message_type < 0x08 { Load } else { Store };
    let access = match message_type {
        0x00 | 0x08 => oword_block(request, operation, A32, OWORD)?,
        0x01 | 0x09 if hwords => hword_block(request, operation, A32)?,
        0x01 | 0x09 => oword_block(request, operation, A32, 1)?,
        0x02 | 0x0a => return Err("an OWord dual block message"),
        0x03 | 0x0b => offsets(operation, 4, elements, 4)?,
        0x04 | 0x0c if elements <= 4 => offsets(operation, elements, 1, 1)?,
        0x05 | 0x0d => offsets(operation, 8, elements, 1)?,
        0x07 => return Ok(request.fence(request.field(BINDING_TABLE_INDEX) == BTI_SLM)),
        0x10.. => scratch_block(request),
        _ => return Err("a reserved message of data port 0"),
    };
    Ok(Message::Memory(access))
}

pub(super) fn port1(request: Request) -> Decoded {
    let has_half_atomics = request.generation.caps().has_hdc_half_atomics;
    let qwords = request.field(A64_ATOMIC_QWORD) != 0;
    let access = match request.field(MESSAGE_TYPE) {
        0x01 => untyped_surface(request, Load, A32)?,
        0x09 => untyped_surface(request, Store, A32)?,
        0x11 => untyped_surface(request, Load, A64)?,
        0x19 => untyped_surface(request, Store, A64)?,
        0x10 => a64_scattered(request, Load)?,
        0x1a => a64_scattered(request, Store)?,
        0x14 => a64_block(request, Load)?,
        0x15 => a64_block(request, Store)?,
        0x02 => atomic(request, integer_op(request)?, A32, 4)?,
        0x03 if has_half_atomics => atomic(request, integer_op(request)?, A32, 2)?,
        0x12 if qwords => atomic(request, integer_op(request)?, A64, 8)?,
        0x12 => atomic(request, integer_op(request)?, A64, 4)?,
        0x13 if has_half_atomics => atomic(request, integer_op(request)?, A64, 2)?,
        0x1b => atomic(request, float_op(request)?, A32, 4)?,
        0x1c if has_half_atomics => atomic(request, float_op(request)?, A32, 2)?,
        0x1d => atomic(request, float_op(request)?, A64, 4)?,
        0x1e if has_half_atomics => atomic(request, float_op(request)?, A64, 2)?,
        0x03 | 0x13 | 0x1c | 0x1e => return Err("a SIMD4x2 atomic"),
        0x04 => return media_block(request, false),
        0x0a => return media_block(request, true),
        0x05 => return typed(request, Load),
        0x0d => return typed(request, Store),
        0x06 => return typed(request, Operation::Atomic(integer_op(request)?)),
        0x07 | 0x0e => return Err("a SIMD4x2 or 16-bit typed atomic"),
        0x0b | 0x0c => return Err("an atomic counter message"),
        _ => return Err("a reserved message of data port 1"),
    };
    Ok(Message::Memory(access))
}

/// A header takes one register.
fn header_size(request: Request) -> u16 {
    request.generation.grf_size().0 as u16
}

/// The lanes of a message with one bit for its SIMD mode. The narrow mode is as wide as the EU, and
/// no message has more than 16 lanes. On PVC, ocloc 22.43 sets the wide mode for a scalar atomic,
/// and gives it the payload of 16 lanes.
fn lanes(request: Request, is_wide: bool) -> Result<u8, &'static str> {
    match request.generation.caps().native_simd.lanes() << u32::from(is_wide) {
        lanes @ ..=16 => Ok(lanes as u8),
        _ if request.exec_size <= 16 => Ok(16),
        _ => Err("a legacy data port message of 32 lanes"),
    }
}

/// A mask of the first `count` components.
fn first(count: u8) -> u8 {
    u8::MAX >> (8 - count)
}

fn space(request: Request, model: Model) -> Space {
    match request.field(BINDING_TABLE_INDEX) {
        _ if model == A64 => Space::Flat,
        BTI_STATELESS | BTI_STATELESS_NON_COHERENT => Space::Stateless,
        BTI_SLM => Space::Slm,
        BTI_BINDLESS => Space::Bindless(request.surface_offset()),
        BTI_SURFACE_STATE if request.generation.caps().has_scratch_surface => {
            Space::SurfaceState(request.surface_offset())
        }
        index => Space::BindingTable(index as u8),
    }
}

/// Decodes the surface and header of a typed or sampler message. The sampler encodes both as the
/// data ports do.
pub(super) fn texel_access(
    request: Request,
    operation: TexelOp,
    lanes: u8,
) -> Result<TexelAccess, &'static str> {
    let has_header = request.field(HEADER_PRESENT) != 0;
    TexelAccess::new(request, operation, space(request, A32), lanes, has_header)
}

fn typed(request: Request, operation: Operation) -> Decoded {
    let (channels, high) = match (operation, request.field(TYPED_SLOT_GROUP)) {
        (Operation::Atomic(_), _) => (1, request.field(TYPED_ATOMIC_HIGH_SLOTS)),
        (_, group @ 1..=2) => (!request.field(CHANNELS_DISABLED) as u8 & 0xf, group - 1),
        _ => return Err("a SIMD4x2 typed surface message"),
    };
    let operation = TexelOp::Typed {
        operation,
        channels,
        first_slot: 8 * high as u8,
    };
    Ok(Message::Texels(
        texel_access(request, operation, lanes(request, false)?)?.with_results(request),
    ))
}

fn media_block(request: Request, writes: bool) -> Decoded {
    if request.field(MEDIA_FIELD_OVERRIDE) != 0 {
        return Err("a media block in one field of an interlaced surface");
    }
    TexelAccess::new(
        request,
        TexelOp::MediaBlock { writes },
        space(request, A32),
        0,
        true,
    )
    .map(Message::Texels)
}

/// A scattered message. The payload is an optional header, each lane's address, then the data, one
/// component after another.
fn scattered(
    request: Request,
    operation: Operation,
    model: Model,
    lanes: u8,
    memory_size: u8,
    components: u8,
) -> Access {
    let space = space(request, model);
    let has_header = request.field(HEADER_PRESENT) != 0;
    let at = if has_header { header_size(request) } else { 0 };
    let register_size = memory_size.max(4);
    Access {
        operation,
        space,
        address: Address {
            at,
            size: model as u8,
            scale: 1,
            offset: 0,
        },
        header: Header {
            base: has_header && space == Space::Stateless,
            ..Header::default()
        },
        shape: Shape::Scattered {
            // A narrower instruction leaves the message's upper lanes off.
            lanes: lanes.min(request.exec_size),
            memory_size,
            register_size,
            components,
            stride: u16::from(lanes) * u16::from(register_size),
        },
        data_at: at + u16::from(lanes) * model as u16,
        response_at: (operation != Store && request.has_response()).then_some(0),
        caching: match operation {
            Operation::Atomic(_) => Caching::Uncached,
            _ => Caching::L1,
        },
    }
}

fn with_pixel_mask(request: Request, mut access: Access) -> Access {
    access.header.pixel_mask = request.field(HEADER_PRESENT) != 0;
    access
}

fn untyped_surface(
    request: Request,
    operation: Operation,
    model: Model,
) -> Result<Access, &'static str> {
    let lanes = match request.field(SURFACE_SIMD_MODE) {
        1 => 16,
        2 => lanes(request, false)?,
        _ => return Err("a SIMD4x2 untyped surface message"),
    };
    let components = !request.field(CHANNELS_DISABLED) as u8 & 0xf;
    if components == 0 {
        return Err("an untyped surface message with every channel disabled");
    }
    let access = scattered(request, operation, model, lanes, 4, components);
    Ok(with_pixel_mask(request, access))
}

fn a64_scattered(request: Request, operation: Operation) -> Result<Access, &'static str> {
    let elements = 1 << request.field(SCATTERED_ELEMENTS);
    let (size, count) = match request.field(A64_SCATTERED_SUBTYPE) {
        // Bytes are packed into one slot, where wider elements each get their own registers.
        0 => (elements, 1),
        1 => (4, elements),
        2 => (8, elements),
        _ => return Err("a scattered read that returns a status"),
    };
    let lanes = lanes(request, request.field(A64_SCATTERED_SIMD16) != 0)?;
    Ok(scattered(
        request,
        operation,
        A64,
        lanes,
        size,
        first(count),
    ))
}

fn atomic(request: Request, op: AtomicOp, model: Model, size: u8) -> Result<Access, &'static str> {
    let lanes = lanes(request, model == A32 && request.field(ATOMIC_SIMD8) == 0)?;
    let access = scattered(request, Operation::Atomic(op), model, lanes, size, 1);
    Ok(with_pixel_mask(request, access))
}

fn integer_op(request: Request) -> Result<AtomicOp, &'static str> {
    Ok(match request.field(INTEGER_ATOMIC_OP) {
        1 => AtomicOp::And,
        2 => AtomicOp::Or,
        3 => AtomicOp::Xor,
        4 => AtomicOp::Store,
        5 => AtomicOp::Inc,
        6 => AtomicOp::Dec,
        7 => AtomicOp::Add,
        8 => AtomicOp::Sub,
        9 => AtomicOp::RevSub,
        10 => AtomicOp::Smax,
        11 => AtomicOp::Smin,
        12 => AtomicOp::Umax,
        13 => AtomicOp::Umin,
        14 => AtomicOp::CmpXchg,
        15 => AtomicOp::PreDec,
        _ => return Err("a double-width compare and write"),
    })
}

fn float_op(request: Request) -> Result<AtomicOp, &'static str> {
    Ok(match request.field(FLOAT_ATOMIC_OP) {
        1 => AtomicOp::Fmax,
        2 => AtomicOp::Fmin,
        3 => AtomicOp::FcmpXchg,
        4 => AtomicOp::Fadd,
        5 => AtomicOp::Fsub,
        _ => return Err("a reserved or 64-bit float atomic"),
    })
}

/// The execution mask covers a block sixteen dwords at a time, which is what lets compilers spill
/// a register under divergence.
fn dword_mask(request: Request) -> Option<u8> {
    Some(request.exec_size.min(16))
}

/// A block message. The payload is a header that holds the address, then the data.
fn block(request: Request, operation: Operation, model: Model, bytes: u16) -> Access {
    let space = space(request, model);
    Access {
        operation,
        space,
        address: Address {
            at: if model == A64 { 0 } else { 8 },
            size: model as u8,
            scale: 1,
            offset: 0,
        },
        header: Header {
            base: space == Space::Stateless,
            ..Header::default()
        },
        shape: Shape::Block {
            bytes,
            mask_lanes: dword_mask(request).filter(|_| operation == Store),
        },
        data_at: header_size(request),
        response_at: (operation == Load && request.has_response()).then_some(0),
        caching: Caching::L1,
    }
}

fn oword_block(
    request: Request,
    operation: Operation,
    model: Model,
    scale: u8,
) -> Result<Access, &'static str> {
    // A single OWord travels in the low or the high half of its register.
    let (owords, skipped) = match request.field(BLOCK_SIZE) {
        0 => (1, 0),
        1 => (1, OWORD.into()),
        size @ 2..=5 => (1 << (size - 1), 0),
        _ => return Err("a reserved OWord block size"),
    };
    let mut access = block(request, operation, model, owords * u16::from(OWORD));
    access.address.scale = scale;
    access.data_at += skipped;
    access.response_at = access.response_at.map(|at| at + skipped);
    Ok(access)
}

fn hword_block(
    request: Request,
    operation: Operation,
    model: Model,
) -> Result<Access, &'static str> {
    match request.field(BLOCK_SIZE) {
        size @ 0..=3 => Ok(block(request, operation, model, HWORD << size)),
        _ => Err("a reserved HWord block size"),
    }
}

fn a64_block(request: Request, operation: Operation) -> Result<Access, &'static str> {
    let mut access = match request.field(A64_BLOCK_SUBTYPE) {
        0 => oword_block(request, operation, A64, 1)?,
        // An unaligned read ignores the execution mask.
        1 => return oword_block(request, operation, A64, 1),
        2 => return Err("an OWord dual block message"),
        _ => hword_block(request, operation, A64)?,
    };
    // oneDNN leaves out a convolution's padding by predicating part of a read.
    if let (Shape::Block { mask_lanes, .. }, 2..) = (&mut access.shape, request.exec_size) {
        *mask_lanes = dword_mask(request);
    }
    Ok(access)
}

fn scratch_block(request: Request) -> Access {
    let writes = request.field(SCRATCH_WRITE) != 0;
    Access {
        operation: if writes { Store } else { Load },
        space: Space::Scratch,
        address: Address {
            at: 0,
            size: 0,
            scale: 1,
            offset: request.field(SCRATCH_HWORD_OFFSET) as i32 * i32::from(HWORD),
        },
        header: Header {
            base: true,
            base_is_surface: request.generation.caps().has_scratch_surface,
            ..Header::default()
        },
        shape: Shape::Block {
            bytes: HWORD << request.field(SCRATCH_BLOCK_SIZE),
            mask_lanes: dword_mask(request),
        },
        data_at: header_size(request),
        response_at: (!writes && request.has_response()).then_some(0),
        caching: Caching::L1,
    }
}
