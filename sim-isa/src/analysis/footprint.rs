//! The register bytes that each lane of an instruction reads and writes. Liveness and the checker
//! both work from this.
//!
//! The flag bits of a predicate or a condition are not bytes, and are left out.

use std::ops::Range;

use eusim_core::platform::Generation;

use super::Value;
use super::storage::{self, ACCUMULATORS, ADDRESS, GRF};
use crate::message::{
    Block2d, Graphics, Lengths, Message, Purpose, SAMPLER, Spawn, TexelAccess, TexelOp,
};
use crate::{
    Descriptor, Destination, Instruction, Location, MathFunction, Opcode, Region, Register,
    RegisterSource, Select, Send, Source, Systolic,
};

/// The dword of a barrier message that names the barrier and counts its threads.
const BARRIER_FIELDS: Range<usize> = 8..12;
/// The byte of an end-of-thread message that names the thread's slot: the FFTID of r0.5.
const THREAD_ID: Range<usize> = 20..21;
/// An indirect operand with up to this many possible addresses gets a piece for each. With more,
/// one piece spans them all.
const MAX_ADDRESSES: i64 = 64;

/// Some consecutive bytes that an instruction touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub role: Role,
    /// The lane that the bytes are touched for. `None` if they are touched whenever any lane is on.
    pub lane: Option<u8>,
    /// False if these bytes are only one of several places where the operand may be.
    pub certain: bool,
    start: u16,
    end: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An input of the computation, with its source number. The implicit accumulator is source 3.
    Source(u8),
    /// The address of an indirect operand, or the register list of a gathering `send`.
    Pointer,
    Descriptor,
    /// Where a jump, call or return goes.
    Target,
    Payload(Purpose),
    Result,
}

impl Piece {
    /// The bytes, in the numbering of [`storage`].
    pub fn bytes(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    /// A part of the piece. `bytes` counts from the piece's first byte.
    pub fn part(&self, bytes: Range<usize>) -> Self {
        Self {
            start: self.start + bytes.start as u16,
            end: self.start + bytes.end as u16,
            ..*self
        }
    }

    /// The piece of the lane that is `lanes` further on, where lanes are `stride` bytes apart.
    pub(super) fn stepped(self, lanes: u8, stride: u16) -> Self {
        let by = stride.wrapping_mul(lanes.into());
        Self {
            lane: self.lane.map(|lane| lane.wrapping_add(lanes)),
            start: self.start.wrapping_add(by),
            end: self.end.wrapping_add(by),
            ..self
        }
    }

    pub(super) fn cut_at(self, end: usize) -> Self {
        Self {
            start: self.start.min(end as u16),
            end: self.end.min(end as u16),
            ..self
        }
    }
}

/// What is known of a `send` without running it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SendInfo {
    /// `None` if the message is not modelled, or if too little of its descriptor is known.
    pub message: Option<Message>,
    /// Whether the descriptors are known in full. If not, the message's surface is a guess.
    pub exact: bool,
    /// The least and the most that the message's lengths can be.
    pub lengths: [Lengths; 2],
}

/// Appends the pieces of `instruction`, the reads before the writes. `value` says what is known
/// of up to four bytes of a0 or s0, where they matter to a lane or to the whole instruction.
pub fn footprint(
    generation: Generation,
    instruction: &Instruction,
    value: &dyn Fn(Range<usize>, Option<u8>) -> Value,
    pieces: &mut Vec<Piece>,
) -> Option<SendInfo> {
    let mut builder = Builder {
        generation,
        instruction,
        value,
        pieces,
    };
    if instruction.send.is_some() || is_branch(instruction.opcode) {
        builder.whole_pointers();
    }
    match (instruction.send, instruction.opcode) {
        (Some(send), _) => return Some(builder.send(send)),
        (_, Opcode::Dpas(shape)) => builder.systolic(shape),
        (_, Opcode::Nop | Opcode::Illegal | Opcode::Wait) => {}
        (_, Opcode::Sync(_)) => builder.control(Role::Descriptor, 4),
        // A return address is followed by the mask of the channels that called.
        (_, Opcode::Ret) => builder.control(Role::Target, 8),
        // JIP is followed by UIP.
        (_, Opcode::Brc) => builder.control(Role::Target, 8),
        _ if is_branch(instruction.opcode) => builder.control(Role::Target, 4),
        _ => builder.arithmetic(),
    }
    None
}

/// Whether the opcode can send channels anywhere but to the next instruction.
pub fn is_branch(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Jmpi | Brd | Brc | Call | Calla | Ret | Goto | Join)
        || matches!(opcode, If | Else | Endif | While | Break | Cont | Halt)
}

/// Whether the instruction writes the accumulator as well as its destination.
pub fn writes_accumulator(instruction: &Instruction) -> bool {
    instruction.options.acc_write || matches!(instruction.opcode, Opcode::Addc | Opcode::Subb)
}

/// Whether a predicate decides which lanes write. The predicate of `sel` picks a source instead,
/// and the immediate of `smov` acts as a predicate.
pub fn is_predicated(instruction: &Instruction) -> bool {
    instruction.predicate.is_some() && instruction.opcode != Opcode::Sel
        || instruction.opcode == Opcode::Smov
}

/// Whether the instruction's condition is written to a flag. The conditions of `sel` and `csel`
/// pick a source instead.
pub fn writes_flag(instruction: &Instruction) -> bool {
    instruction.condition.is_some() && !matches!(instruction.opcode, Opcode::Sel | Opcode::Csel)
}

struct Builder<'a> {
    generation: Generation,
    instruction: &'a Instruction,
    value: &'a dyn Fn(Range<usize>, Option<u8>) -> Value,
    pieces: &'a mut Vec<Piece>,
}

fn shifted(bytes: Range<usize>, by: usize) -> Range<usize> {
    bytes.start + by..bytes.end + by
}

impl Builder<'_> {
    fn push(&mut self, role: Role, lane: Option<u8>, certain: bool, bytes: Range<usize>) {
        let end = bytes.end.min(GRF.end);
        if bytes.start < end {
            self.pieces.push(Piece {
                role,
                lane,
                certain,
                start: bytes.start as u16,
                end: end as u16,
            });
        }
    }

    fn grf_size(&self) -> usize {
        self.generation.grf_size().get()
    }

    fn source(&self, index: usize) -> Option<RegisterSource> {
        match self.instruction.src[index] {
            Some(Source::Register(source)) => Some(source),
            _ => None,
        }
    }

    /// Lists the a0 word that `lane` of an indirect operand goes through.
    fn pointer(&mut self, location: Location, row: u8, lane: Option<u8>) {
        if let Location::Indirect { address, .. } = location {
            self.push(Role::Pointer, lane, true, address_word(address, row));
        }
    }

    /// Lists the a0 words of an instruction whose operands have no rows.
    fn whole_pointers(&mut self) {
        let sources = [0, 1].map(|index| self.source(index).map(|source| source.location));
        let dst = self.instruction.dst.map(|dst| dst.location);
        for location in sources.into_iter().chain([dst]).flatten() {
            self.pointer(location, 0, None);
        }
    }

    /// Lists `bytes`, counted from an operand's start or from that of its `row`.
    fn operand(
        &mut self,
        role: Role,
        lane: Option<u8>,
        location: Location,
        row: u8,
        bytes: Range<usize>,
    ) {
        match location {
            Location::Direct { register, byte } => {
                if let Some(file) = storage::from_register(self.generation, register) {
                    let bytes = shifted(bytes, file.start + usize::from(byte));
                    self.push(role, lane, true, bytes.start..bytes.end.min(file.end));
                }
            }
            Location::Indirect { address, offset } => {
                let base = (self.value)(address_word(address, row), lane);
                let offset = Value::exactly(offset as u32).signed(4);
                self.somewhere(role, lane, base.plus(offset).truncated(2), bytes);
            }
        }
    }

    /// Lists `bytes` of an operand that starts at `base`, for each value that `base` may have.
    fn somewhere(&mut self, role: Role, lane: Option<u8>, base: Value, bytes: Range<usize>) {
        let at = |base: i64| shifted(bytes.clone(), GRF.start + base as usize);
        let step = 1i64 << base.shared_bits;
        if (base.max - base.min) / step < MAX_ADDRESSES {
            for place in (base.min..=base.max).step_by(step as usize) {
                self.push(role, lane, base.min == base.max, at(place));
            }
        } else {
            self.push(role, lane, false, at(base.min).start..at(base.max).end);
        }
    }

    fn arithmetic(&mut self) {
        let instruction = self.instruction;
        let lanes = 0..instruction.exec_size;
        for index in 0..instruction.src.len() {
            if let Some(source) = self.source(index) {
                for lane in lanes.clone() {
                    self.source_lane(index as u8, &source, lane);
                }
            }
        }
        let Some(dst) = instruction.dst else { return };
        let size = dst.ty.size();
        // The implicit accumulator's elements line up with the destination's.
        let first = match dst.location {
            Location::Direct { byte, .. } => ACCUMULATORS.start + usize::from(byte),
            Location::Indirect { .. } => ACCUMULATORS.start,
        };
        let accumulator = |lane: u8| {
            let start = first + usize::from(lane) * usize::from(dst.stride.max(1)) * size;
            start..start + size
        };
        if matches!(
            instruction.opcode,
            Opcode::Mac | Opcode::Mach | Opcode::Macl | Opcode::Sada2
        ) {
            for lane in lanes.clone() {
                self.push(Role::Source(3), Some(lane), true, accumulator(lane));
            }
        }
        self.pointer(dst.location, 0, None);
        self.destination(&dst, 0);
        if instruction.opcode == Opcode::Math(MathFunction::IntDivBoth) {
            let quotient = lanes.len() * size * usize::from(dst.stride);
            self.destination(&dst, quotient.next_multiple_of(self.grf_size()));
        }
        if writes_accumulator(instruction) {
            for lane in lanes {
                self.push(Role::Result, Some(lane), true, accumulator(lane));
            }
        }
    }

    fn source_lane(&mut self, index: u8, source: &RegisterSource, lane: u8) {
        let Region {
            vertical, width, ..
        } = source.region;
        let row = vertical.map_or(lane / width.max(1), |_| 0);
        self.pointer(source.location, row, Some(lane));
        let size = source.ty.size();
        let element_of = |lane: usize| match source.select {
            Select::Swizzle(swizzle) => {
                let swizzled = lane & !3 | usize::from(swizzle[lane % 4]);
                source.region.element(swizzled)
            }
            _ => source.region.element(lane),
        };
        let (own, opcode) = (usize::from(lane), self.instruction.opcode);
        let mut read = |element: usize| {
            let bytes = element * size..(element + 1) * size;
            self.operand(Role::Source(index), Some(lane), source.location, row, bytes);
        };
        match (opcode, index) {
            (Opcode::Line, 0) => [0, 3].into_iter().for_each(read),
            (Opcode::Pln, 0) => [0, 1, 3].into_iter().for_each(read),
            // `pln` has a register of u, then one of v, for each eight lanes.
            (Opcode::Pln, _) => {
                let u = own / 8 * 16 + own % 8;
                [u, u + 8].into_iter().for_each(read);
            }
            (Opcode::Dp2 | Opcode::Dp3 | Opcode::Dp4 | Opcode::Dph, _) => {
                let terms = match (opcode, index) {
                    (Opcode::Dp2, _) => 2,
                    (Opcode::Dp3, _) | (Opcode::Dph, 0) => 3,
                    _ => 4,
                };
                (0..terms).for_each(|term| read(element_of(own & !3 | term)));
            }
            (Opcode::Sad2 | Opcode::Sada2, _) => {
                [own & !1, own | 1]
                    .map(element_of)
                    .into_iter()
                    .for_each(read);
            }
            _ => read(element_of(own)),
        }
    }

    fn destination(&mut self, dst: &Destination, offset: usize) {
        let size = dst.ty.size();
        for lane in 0..self.instruction.exec_size {
            if matches!(dst.select, Select::WriteMask(mask) if mask >> (lane % 4) & 1 == 0) {
                continue;
            }
            let start = offset + usize::from(lane) * usize::from(dst.stride) * size;
            let bytes = start..start + size;
            self.operand(Role::Result, Some(lane), dst.location, 0, bytes);
        }
    }

    /// Lists the operands of a branch or a `sync`, which are scalars.
    fn control(&mut self, role: Role, size: usize) {
        for index in 0..self.instruction.src.len() {
            if let Some(source) = self.source(index) {
                self.operand(role, None, source.location, 0, 0..size);
            }
        }
        if let (Opcode::Call | Opcode::Calla, Some(dst)) =
            (self.instruction.opcode, self.instruction.dst)
        {
            self.operand(Role::Result, None, dst.location, 0, 0..8);
        }
    }

    /// Lists the operands of `dpas`. Each lane is a column of the result and of src1, and reads all
    /// of src2.
    fn systolic(&mut self, shape: Systolic) {
        let lanes = usize::from(self.instruction.exec_size);
        let rows = usize::from(shape.repeat);
        let weight_bits = usize::from(shape.element_bits[0]);
        let terms = usize::from(shape.depth) * shape.terms_per_stage();
        let columns = |builder: &mut Self, role, location, size: usize, rows: usize| {
            for element in 0..rows * lanes {
                let (lane, bytes) = (element % lanes, element * size..(element + 1) * size);
                builder.operand(role, Some(lane as u8), location, 0, bytes);
            }
        };
        if let Some(sums) = self.source(0) {
            columns(self, Role::Source(0), sums.location, sums.ty.size(), rows);
        }
        if let Some(weights) = self.source(1) {
            let dwords = terms * weight_bits / 32;
            columns(self, Role::Source(1), weights.location, 4, dwords);
        }
        if let Some(activations) = self.source(2) {
            let bytes = 0..shape.activation_bytes();
            self.operand(Role::Source(2), None, activations.location, 0, bytes);
        }
        if let Some(dst) = self.instruction.dst {
            columns(self, Role::Result, dst.location, dst.ty.size(), rows);
        }
    }

    /// Lists a descriptor that is in a0. Returns the descriptor's bits that are sure to be set, and
    /// its bits that are unknown.
    fn descriptor(&mut self, descriptor: Descriptor) -> (u32, u32) {
        match descriptor {
            Descriptor::Immediate(bits) => (bits, 0),
            Descriptor::Address(dword) => {
                let bytes = shifted(0..4, ADDRESS.start + usize::from(dword % 16) * 4);
                self.push(Role::Descriptor, None, true, bytes.clone());
                (self.value)(bytes, None).bits()
            }
        }
    }

    fn send(&mut self, send: Send) -> SendInfo {
        let (descriptor, unknown) = self.descriptor(send.descriptor);
        let (extended, extended_unknown) = self.descriptor(send.extended);
        let (generation, exec_size) = (self.generation, self.instruction.exec_size);
        let lengths = |bits, extended| Lengths::new(generation, &send, bits, extended);
        let least = lengths(descriptor, extended);
        let most = lengths(descriptor | unknown, extended | extended_unknown);
        // An unknown binding table index, in the low byte, does not change the payload's layout.
        // Nor does an unknown sampler index, above it.
        let indices = if send.sfid == SAMPLER { 0xfff } else { 0xff };
        let is_unit_known = send.sfid != 0 || extended_unknown == 0;
        let message = (unknown <= indices && is_unit_known)
            .then(|| Message::of_send(generation, &send, [descriptor, extended], exec_size).ok())
            .flatten();

        let header = Purpose::Header;
        let size = self.grf_size();
        let registers = |count: u32| count as usize * size;
        match message {
            Some(Message::Memory(access)) => {
                for (purpose, bytes) in access.shared_payload() {
                    self.payload(most, purpose, None, bytes);
                }
                for lane in 0..access.lanes() {
                    for (purpose, bytes) in access.lane_payload(lane) {
                        self.payload(most, purpose, Some(lane as u8), bytes);
                    }
                }
                self.response(most, None, access.shared_response());
                for lane in 0..access.lanes() {
                    for bytes in access.lane_response(lane) {
                        self.response(most, Some(lane as u8), bytes);
                    }
                }
            }
            Some(Message::Block2d(_)) => {
                self.payload(most, Purpose::Address, None, Block2d::HEADER);
                // Only the header says which bytes of the data are stored.
                self.payload(most, Purpose::Optional, None, size..usize::MAX);
                self.response(most, None, 0..usize::MAX);
            }
            Some(Message::LoadStatus) => {
                self.payload(most, Purpose::Optional, None, 0..usize::MAX);
                self.response(most, None, 0..size);
            }
            Some(Message::Texels(access)) => self.texels(&access, most),
            Some(Message::Fence(_)) => self.response(most, None, 0..size),
            Some(Message::Barrier) => self.payload(most, header, None, BARRIER_FIELDS),
            Some(Message::EndOfThread) => self.payload(most, header, None, THREAD_ID),
            Some(Message::Graphics(Graphics::Spawn(spawn))) => {
                self.payload(most, header, None, Spawn::HEADER);
                for lane in 0..spawn.lanes {
                    for bytes in [spawn.stack(lane.into()), spawn.record(lane.into())] {
                        self.payload(most, Purpose::Address, Some(lane), bytes);
                    }
                }
            }
            Some(Message::Opaque(_) | Message::Graphics(_)) | None => {
                let whole = 0..registers(most.src0.0 + most.src1.0);
                if let Some(Message::Graphics(message)) = message {
                    // The per-lane vectors lie together, between the parts that all lanes share.
                    let mut vectors = whole.end..whole.end;
                    for (purpose, lane, bytes) in message.lane_payload(whole.end) {
                        vectors = vectors.start.min(bytes.start)..bytes.end.min(whole.end);
                        self.payload(most, purpose, Some(lane), bytes);
                    }
                    self.payload(most, Purpose::Optional, None, 0..vectors.start);
                    self.payload(most, Purpose::Optional, None, vectors.end..whole.end);
                } else {
                    self.payload(most, Purpose::Data, None, whole);
                }
                let written = self.pieces.len();
                self.response(most, None, 0..registers(most.response.0));
                for piece in &mut self.pieces[written..] {
                    piece.certain &= least.response == most.response;
                }
            }
        }
        SendInfo {
            message,
            exact: unknown | extended_unknown == 0,
            lengths: [least, most],
        }
    }

    fn texels(&mut self, access: &TexelAccess, lengths: Lengths) {
        let length = (lengths.src0.0 + lengths.src1.0) as usize * self.grf_size();
        self.payload(lengths, Purpose::Header, None, access.header_fields());
        if let TexelOp::MediaBlock { .. } = access.operation {
            // Only the header says which of these bytes the block has.
            self.payload(
                lengths,
                Purpose::Optional,
                None,
                access.header.into()..length,
            );
            self.response(lengths, None, 0..usize::MAX);
        }
        for lane in 0..access.lanes {
            for (purpose, bytes) in access.lane_payload(length, lane.into()) {
                self.payload(lengths, purpose, Some(lane), bytes);
            }
        }
        for lane in 0..access.lanes {
            for bytes in access.lane_response(lane.into()) {
                self.response(lengths, Some(lane), bytes);
            }
        }
        // A sampler's register after the channels is the pixel null mask.
        let channels = usize::from(access.results) * access.stride(access.channel_size);
        let has_more = lengths.response.bytes(self.generation).get() > channels;
        if matches!(access.operation, TexelOp::Sampler { .. }) && access.header != 0 && has_more {
            self.response(lengths, None, channels..channels + 4);
        }
    }

    /// Lists `bytes` of the payload, which is src0's registers and then src1's.
    fn payload(
        &mut self,
        lengths: Lengths,
        purpose: Purpose,
        lane: Option<u8>,
        bytes: Range<usize>,
    ) {
        let role = Role::Payload(purpose);
        let mut first = 0;
        for (index, length) in [lengths.src0, lengths.src1].into_iter().enumerate() {
            let end = first + length.bytes(self.generation).get();
            let part = bytes.start.max(first) - first..bytes.end.clamp(first, end) - first;
            first = end;
            match self.source(index).map(|source| source.location) {
                _ if part.is_empty() => {}
                Some(Location::Direct {
                    register: Register::Scalar,
                    byte,
                }) => self.gathered(role, lane, byte, part),
                Some(location) => self.operand(role, lane, location, 0, part),
                None => {}
            }
        }
    }

    /// Lists `bytes` of a gathered payload, whose register numbers are in s0 from byte `list` on.
    fn gathered(&mut self, role: Role, lane: Option<u8>, list: u8, bytes: Range<usize>) {
        let size = self.grf_size();
        for index in bytes.start / size..bytes.end.div_ceil(size) {
            let entry = shifted(0..1, storage::SCALAR.start + usize::from(list % 64) + index);
            self.push(Role::Pointer, None, true, entry.clone());
            let base = (self.value)(entry, None).times(Value::exactly(size as u32));
            let first = index * size;
            let part = bytes.start.max(first) - first..(bytes.end - first).min(size);
            self.somewhere(role, lane, base.unwrap_or(Value::unknown(2)), part);
        }
    }

    fn response(&mut self, lengths: Lengths, lane: Option<u8>, bytes: Range<usize>) {
        let end = bytes.end.min(lengths.response.bytes(self.generation).get());
        if let Some(dst) = self.instruction.dst {
            self.operand(Role::Result, lane, dst.location, 0, bytes.start..end);
        }
    }
}

fn address_word(first: u8, row: u8) -> Range<usize> {
    let word = (usize::from(first) + usize::from(row)) % (ADDRESS.len() / 2);
    shifted(0..2, ADDRESS.start + word * 2)
}
