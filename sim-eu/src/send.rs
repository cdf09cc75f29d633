//! Takes a `send` from its registers to the unit that serves it.

use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_core::size::Grfs;
use eusim_isa::message::{Lengths, Message};
use eusim_isa::{Descriptor, Instruction, Location, Register, Send, Source};
use eusim_units::{DataPort, Direct, Progress, Request, Requester};

use crate::code::Code;
use crate::dpasw::Exchange;
use crate::error::Fault;
use crate::pipeline::{Call, Pipeline};
use crate::registers::{ADDRESS, GRFS, SCALAR, TEMPORARIES, get};

/// The ports through which the messages of a subslice's threads leave.
pub struct Ports {
    pub data: DataPort,
    pub(crate) exchange: Exchange,
    /// A reused buffer for the payload of a message to the 3D pipeline.
    payload: Vec<u32>,
    /// A cache of the messages last decoded for sends that have a descriptor in a0.
    recent: Box<[Option<(CacheKey, Resolved)>; 64]>,
}

/// Identifies a decoded message: the host address of its [`SendOp`], and its two descriptors.
type CacheKey = (usize, [u32; 2]);

impl Default for Ports {
    fn default() -> Self {
        Self {
            data: DataPort::default(),
            exchange: Exchange::default(),
            payload: Vec::new(),
            recent: Box::new([None; 64]),
        }
    }
}

/// What became of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sent {
    /// The message was served, or no lane was on.
    Done,
    /// The response arrives when the subslice's stores and atomics are committed.
    AwaitsCommit,
    /// The message signals a barrier, which this dword of the payload describes.
    Barrier(u32),
}

/// A run of whole registers, as bytes of the thread's register file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u16,
    pub length: u16,
}

impl Span {
    pub fn bytes(self) -> Range<usize> {
        self.start.into()..usize::from(self.start) + usize::from(self.length)
    }
}

/// A send whose descriptors are known.
#[derive(Clone, Copy)]
pub(crate) struct Resolved {
    pub message: Message,
    /// The data port's fast path, if it takes this message.
    pub direct: Option<Direct>,
    pub payload: [Span; 2],
    pub response: Span,
}

impl Resolved {
    #[inline(always)]
    pub fn payload_bytes(&self) -> u32 {
        (self.payload[0].length + self.payload[1].length).into()
    }

    #[inline]
    fn request<'a, A>(&self, access: &'a A, mask: u32) -> Request<'a, A> {
        Request {
            access,
            mask,
            payload: self.payload.map(Span::bytes),
            response: self.response.bytes(),
        }
    }

    /// Serves the less common messages: 2D blocks, the sampler, typed surfaces and the 3D pipeline.
    #[inline(never)]
    fn serve_other(
        &self,
        mask: u32,
        file: &mut [u8],
        ports: &mut Ports,
        from: &Requester,
        (pipeline, group): (&mut dyn Pipeline, usize),
    ) -> Result<Progress, Fault> {
        match &self.message {
            Message::Texels(access) => {
                Ok(ports
                    .data
                    .serve_texels(&self.request(access, mask), from, file)?)
            }
            Message::Block2d(block) => {
                Ok(ports
                    .data
                    .serve_block2d(&self.request(block, mask), from, file)?)
            }
            // eusim has no page faults, so the status says that every lane's page is resident.
            Message::LoadStatus => {
                let response = &mut file[self.response.bytes()];
                response.fill(0);
                response[..4].copy_from_slice(&mask.to_le_bytes());
                Ok(Progress::Done)
            }
            Message::Graphics(message) => {
                let (payload, response) = if self.payload[1].length | self.response.length == 0 {
                    (
                        bytemuck::cast_slice(&file[self.payload[0].bytes()]),
                        &mut [][..],
                    )
                } else {
                    ports.payload.clear();
                    for span in self.payload {
                        let dwords = bytemuck::cast_slice(&file[span.bytes()]);
                        ports.payload.extend_from_slice(dwords);
                    }
                    (
                        &ports.payload[..],
                        bytemuck::cast_slice_mut(&mut file[self.response.bytes()]),
                    )
                };
                let call = Call {
                    message,
                    mask,
                    payload,
                    response,
                };
                pipeline.serve(group, call, from).map(|()| Progress::Done)
            }
            Message::Opaque(unit) => Err(Fault::not_modelled(format!("a {unit} message"))),
            other => unreachable!("{other} has been served"),
        }
    }
}

pub(crate) struct SendOp {
    pub send: Send,
    generation: Generation,
    exec_size: u8,
    /// Where src0, src1 and the destination start in the file.
    operands: [usize; 3],
    /// Xe3: where s0 lists the payload's registers, one to a byte.
    register_list: Option<usize>,
    file_end: usize,
    /// The decoded message, or `None` if a descriptor is in a0.
    pub fixed: Option<Resolved>,
    /// Whether the instruction is no more than a fixed message that has a fast path. A thread tries
    /// that before [`Self::serve`].
    pub is_direct: bool,
}

pub(crate) fn has_fixed_lengths(send: &Send) -> bool {
    let is_fixed = |descriptor| matches!(descriptor, Descriptor::Immediate(_));
    is_fixed(send.descriptor) && (is_fixed(send.extended) || send.src1_length.is_some())
}

impl SendOp {
    pub fn new(code: &Code, instruction: &Instruction, send: Send) -> Result<Self, Fault> {
        let generation = code.generation();
        let source = |index: usize| match instruction.src[index] {
            Some(Source::Register(source)) => Some(source.location),
            _ => None,
        };
        let start = |location| match location {
            Some(Location::Direct {
                register: Register::Grf(number),
                ..
            }) => Ok(GRFS + Grfs(number.into()).bytes(generation).get()),
            Some(Location::Indirect { .. }) => {
                Err(Fault::not_modelled("a send with an indirect operand"))
            }
            _ => Ok(TEMPORARIES),
        };
        let mut op = Self {
            send,
            generation,
            exec_size: instruction.exec_size,
            operands: [
                start(source(0))?,
                start(source(1))?,
                start(instruction.dst.map(|dst| dst.location))?,
            ],
            register_list: match source(0) {
                Some(Location::Direct {
                    register: Register::Scalar,
                    byte,
                }) => Some(SCALAR + usize::from(byte)),
                _ => None,
            },
            file_end: GRFS + code.grf_bytes.get(),
            fixed: None,
            is_direct: false,
        };
        if let (Descriptor::Immediate(descriptor), Descriptor::Immediate(extended)) =
            (send.descriptor, send.extended)
        {
            op.fixed = Some(op.resolve([descriptor, extended])?);
        }
        op.is_direct = op.fixed.is_some_and(|fixed| fixed.direct.is_some())
            && op.register_list.is_none()
            && !send.end_of_thread;
        Ok(op)
    }

    fn resolve(&self, [descriptor, extended]: [u32; 2]) -> Result<Resolved, Fault> {
        let Self {
            send,
            generation,
            exec_size,
            ..
        } = *self;
        let message = Message::of_send(generation, &send, [descriptor, extended], exec_size)?;
        let lengths = Lengths::new(generation, &send, descriptor, extended);
        let span = |operand: usize, length: Grfs| {
            let (start, length) = (self.operands[operand], length.bytes(generation).get());
            match length == 0 || start + length <= self.file_end {
                true => Ok(Span {
                    start: start.min(self.file_end) as u16,
                    length: length as u16,
                }),
                false => Err(Fault::BeyondRegisters),
            }
        };
        let (payload, response) = (
            [span(0, lengths.src0)?, span(1, lengths.src1)?],
            span(2, lengths.response)?,
        );
        let sizes = match message {
            Message::Memory(access) => Some([access.payload_size(), access.response_size()]),
            Message::Texels(access) => Some([access.payload_size(), 0]),
            Message::Block2d(block) => Some([block.grf_size.into(), 0]),
            Message::LoadStatus => Some([0, 4]),
            _ => None,
        };
        if let Some(sizes) = sizes {
            let parts = [
                ("payload", sizes[0], payload[0].length + payload[1].length),
                ("response", sizes[1], response.length),
            ];
            if let Some(&(part, needed, given)) = parts
                .iter()
                .find(|&&(_, needed, given)| needed > given.into())
            {
                return Err(Fault::ShortMessage {
                    part,
                    needed,
                    given: given.into(),
                });
            }
        }
        let mut resolved = Resolved {
            message,
            direct: None,
            payload,
            response,
        };
        if let Message::Memory(access) = &message {
            resolved.direct = Direct::of(&resolved.request(access, 0));
        }
        Ok(resolved)
    }

    /// Decodes the message with the descriptors that a0 now holds.
    #[inline(never)]
    pub fn resolved(&self, file: &[u8], ports: &mut Ports) -> Result<Resolved, Fault> {
        let descriptors =
            [self.send.descriptor, self.send.extended].map(|descriptor| match descriptor {
                Descriptor::Immediate(bits) => bits,
                Descriptor::Address(dword) => get(file, ADDRESS + 4 * usize::from(dword % 16)),
            });
        let key = (std::ptr::from_ref(self).addr(), descriptors);
        let entry = &mut ports.recent[key.0 / size_of::<Self>() % 64];
        match *entry {
            Some((held, resolved)) if held == key => Ok(resolved),
            _ => Ok(entry.insert((key, self.resolve(descriptors)?)).1),
        }
    }

    /// Sends the message, or returns `None` if it is blocked. `mask` must have a lane on.
    #[inline(always)]
    pub fn serve(
        &self,
        resolved: &Resolved,
        mask: u32,
        file: &mut [u8],
        ports: &mut Ports,
        from: &mut Requester,
        pipeline: (&mut dyn Pipeline, usize),
    ) -> Result<Option<Sent>, Box<Fault>> {
        if let Some(list) = self.register_list {
            self.gather(list, resolved.payload[0].length.into(), file)?;
        }
        let progress = match &resolved.message {
            Message::Memory(access) => match &resolved.direct {
                Some(direct)
                    if !self.is_direct && direct.serve(&mut ports.data, mask, from, file) =>
                {
                    Progress::Done
                }
                _ => (ports
                    .data
                    .serve(&resolved.request(access, mask), from, file))
                .map_err(Fault::from)?,
            },
            // A fence has nothing to do: a subslice's stores become visible all at once, and before
            // its later atomics.
            Message::Fence(_) | Message::EndOfThread => Progress::Done,
            Message::Barrier => {
                let header = &file[resolved.payload[0].bytes()];
                let dword = if header.is_empty() { 0 } else { get(header, 8) };
                return Ok(Some(Sent::Barrier(dword)));
            }
            _ => resolved.serve_other(mask, file, ports, from, pipeline)?,
        };
        Ok(match progress {
            Progress::AwaitsCommit if resolved.response.length > 0 => Some(Sent::AwaitsCommit),
            Progress::Done | Progress::AwaitsCommit => Some(Sent::Done),
            Progress::Blocked => None,
        })
    }

    #[inline(never)]
    fn gather(&self, list: usize, length: usize, file: &mut [u8]) -> Result<(), Fault> {
        let size = self.generation.grf_size().get();
        for index in 0..length / size {
            let start = GRFS + usize::from(file[list + index]) * size;
            if start + size > self.file_end {
                return Err(Fault::BeyondRegisters);
            }
            file.copy_within(start..start + size, TEMPORARIES + index * size);
        }
        Ok(())
    }
}
