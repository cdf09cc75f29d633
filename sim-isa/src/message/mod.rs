//! What a `send` asks for, reduced to a few shapes that hold on every generation.
//!
//! A message's *payload* is src0's registers followed by src1's, and its *response* is the
//! destination's registers. Every position here is a byte offset into one of the two.
//!
//! # Adding a message
//!
//! Until a `send` is decoded to a `Message`, it is an error that names the shared function and the
//! descriptor.
//!
//! 1. Decode it in the file of its shared function, behind the capability that has it. Add a case
//!    to `tests.rs`, with a descriptor from a real compiler.
//! 2. If it is an `Access` or a `TexelAccess` in another encoding, that is all: execution, timing,
//!    liveness and the checker read only the shape.
//! 3. Otherwise add a variant, and follow `Message::LoadStatus`, which is the smallest.
//!
//! A new variant takes these files:
//!
//! - `sim-isa/src/analysis/footprint.rs` says which bytes it reads and writes. Pressure, the
//!   checker and the rebinder go by this.
//! - `sim-eu/src/send.rs` says what it does, through a unit of `sim-units` if it reaches memory.
//! - `sim-eu/src/timing/sender.rs` says how long it takes.
//! - `sim-check/src/message.rs` says which bytes it consumes, but only if undefined bytes may pass
//!   through it harmlessly.

mod access;
mod barrier;
mod block2d;
mod decoded;
mod graphics;
mod hdc;
pub(crate) mod lsc;
mod pipeline;
mod request;
mod sampler;
mod spawn;
#[cfg(test)]
mod tests;
mod texel;

use std::fmt;

use eusim_core::bits::{Bits, bits};
use eusim_core::platform::{Capabilities, Generation};
use eusim_core::size::Grfs;

use crate::{Descriptor, Send};
pub use decoded::{Fence, Message, Unit};
use request::Request;
pub(crate) use request::{MESSAGE_LENGTH, RESPONSE_LENGTH};

pub use access::{Access, Address, AtomicOp, Caching, Header, Operation, Purpose, Shape, Space};
pub use barrier::BarrierSignal;
pub use block2d::{Block2d, Block2dKind, BlockArray, BlockRow};
pub use graphics::{
    Colours, Graphics, Interpolate, InterpolateAt, Lanes, TargetParts, TargetPlaces, TargetWrite,
    UrbAccess, UrbAddressing,
};
pub use spawn::Spawn;
pub use texel::{Lod, Parameter, SamplerFunction, TexelAccess, TexelOp};

/// The sampler's shared function ID.
pub(crate) const SAMPLER: u8 = 2;
/// The shared function ID of untyped global memory.
const UGM: u8 = 15;

const EXTENDED_SFID: Bits = bits(3, 0);
const GATEWAY_FUNCTION: Bits = bits(3, 0);
const SPAWNER_OPCODE: Bits = bits(0, 0);

/// A message that is illegal, or that eusim does not model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} is not modelled (shared function {sfid}, descriptor {descriptor:#010x})")]
pub struct MessageError {
    pub what: &'static str,
    pub sfid: u8,
    pub descriptor: u32,
}

/// How many registers a `send` reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lengths {
    pub src0: Grfs,
    pub src1: Grfs,
    pub response: Grfs,
}

impl Lengths {
    /// Reads the lengths from the descriptors. A length of src1 in the instruction itself overrides
    /// the extended descriptor's.
    pub fn new(generation: Generation, send: &Send, descriptor: u32, extended: u32) -> Self {
        let src1_field = if generation.caps().has_unified_send {
            bits(10, 6)
        } else {
            bits(9, 6)
        };
        Self {
            src0: Grfs(MESSAGE_LENGTH.of(descriptor)),
            src1: send.src1_length.unwrap_or(Grfs(src1_field.of(extended))),
            response: Grfs(match RESPONSE_LENGTH.of(descriptor) {
                // The field has five bits, so the largest 2D block load writes 31 for its 32 registers.
                31 if send.sfid == UGM && lsc::is_block2d_load(descriptor) => 32,
                length => length,
            }),
        }
    }
}

impl Message {
    /// Decodes a `send` whose descriptor and extended descriptor have these run-time values.
    pub fn of_send(
        generation: Generation,
        send: &Send,
        [descriptor, extended]: [u32; 2],
        exec_size: u8,
    ) -> Result<Self, MessageError> {
        let in_a0 = matches!(send.extended, Descriptor::Address(_));
        let request = Request {
            generation,
            descriptor,
            extended,
            beside_a0: in_a0.then_some(send.extended_immediate),
            exec_size,
            ex_bso: send.ex_bso,
            has_src1: Lengths::new(generation, send, descriptor, extended).src1 > Grfs(0),
        };
        // Before Gen12, iga leaves the shared function to an extended descriptor in a0.
        let sfid = match send.sfid {
            0 if in_a0 && !generation.caps().has_unified_send => EXTENDED_SFID.of(extended) as u8,
            sfid => sfid,
        };
        Self::of_request(sfid, request)
    }

    /// Decodes a `send` whose descriptors are immediates.
    pub fn decode(
        generation: Generation,
        sfid: u8,
        descriptor: u32,
        extended: u32,
        exec_size: u8,
        ex_bso: bool,
    ) -> Result<Self, MessageError> {
        let request = Request {
            generation,
            descriptor,
            extended,
            beside_a0: None,
            exec_size,
            ex_bso,
            has_src1: bits(10, 6).of(extended) != 0,
        };
        Self::of_request(sfid, request)
    }

    fn of_request(sfid: u8, request: Request) -> Result<Self, MessageError> {
        let (generation, descriptor) = (request.generation, request.descriptor);
        let immediate = request.beside_a0.unwrap_or(0);
        let Capabilities {
            has_lsc,
            has_hdc,
            has_sampler,
            has_3d_pipeline,
            ..
        } = *generation.caps();
        let decoded = match sfid {
            _ if immediate & Send::CPS != 0 => Err("coarse pixel LOD compensation"),
            ..14 if immediate != 0 => Err("an immediate offset in a message that is not untyped"),
            SAMPLER if has_sampler => sampler::decode(request),
            3 => match request.field(GATEWAY_FUNCTION) {
                0 if has_lsc => Ok(Self::EndOfThread),
                4 => Ok(Self::Barrier),
                _ => Err("a gateway message other than a barrier or an end of thread"),
            },
            4 => Err("a message to data port 2"),
            5 if has_3d_pipeline => pipeline::render_cache(request),
            6 if has_3d_pipeline => pipeline::urb(request),
            7 if has_lsc => {
                spawn::decode(request).map(|spawn| Self::Graphics(Graphics::Spawn(spawn)))
            }
            7 if request.field(SPAWNER_OPCODE) == 0 => Ok(Self::EndOfThread),
            7 => Err("spawning a media thread"),
            8 if has_lsc => Ok(Self::Opaque(Unit::RayTracing)),
            8 => Err("video motion estimation"),
            9 if has_hdc => hdc::constant_cache(request),
            10 if has_hdc => hdc::port0(request),
            11 if has_hdc && has_3d_pipeline => pipeline::interpolator(request),
            12 if has_hdc => hdc::port1(request),
            13 if has_lsc => lsc::typed(request),
            13 => Err("video check and refinement"),
            14 if has_lsc => lsc::untyped(request, true),
            UGM if has_lsc => lsc::untyped(request, false),
            _ => Err("a shared function that this generation lacks"),
        };
        decoded.map_err(|what| MessageError {
            what,
            sfid,
            descriptor,
        })
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RayTracing => "ray tracing",
        })
    }
}

/// The kind of message, such as "SLM block load".
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(access) => access.fmt(f),
            Self::Block2d(message) => message.fmt(f),
            Self::Texels(access) => access.fmt(f),
            Self::LoadStatus => f.write_str("load status"),
            Self::Fence(_) => f.write_str("fence"),
            Self::Graphics(message) => message.fmt(f),
            Self::Barrier => f.write_str("barrier"),
            Self::EndOfThread => f.write_str("end of thread"),
            Self::Opaque(unit) => unit.fmt(f),
        }
    }
}
