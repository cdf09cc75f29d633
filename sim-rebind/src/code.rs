//! The instructions that rebinding adds to a shader.

use std::ops::Range;

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::RegisterSet;
use eusim_isa::{
    DataType, Descriptor, Destination, Instruction, Location, Opcode, Region, Register, Select,
    Send, Source, Swsb, SyncFunction,
};

use crate::prologue::{DATA_POINTER, OwnLoad, THREAD_NUMBER};
use crate::subject::PulledFrom;

const URB: u8 = 6;
const CONSTANT_CACHE: u8 = 9;
const DATA_PORT_0: u8 = 10;
const UNTYPED_GLOBAL: u8 = 15;

const MESSAGE_LENGTH: Bits = bits(28, 25);
const RESPONSE_LENGTH: Bits = bits(24, 20);
const HEADER_PRESENT: u32 = bit(19).place(1);
const DATA_LENGTH: Bits = bits(10, 6);

const SCRATCH_BLOCK: u32 = bit(18).place(1) | HEADER_PRESENT;
const SCRATCH_WRITE: Bits = bit(17);
const SCRATCH_BLOCK_SIZE: Bits = bits(13, 12);
const SCRATCH_HWORD_OFFSET: Bits = bits(11, 0);

/// The message's type is 0, and 255 is the binding table index of stateless memory.
const STATELESS_OWORD_READ: u32 = HEADER_PRESENT | 255;
/// The dword of its header that has the offset, which counts in owords.
const GLOBAL_OFFSET: u8 = 2;
const OWORD: u32 = 16;
const OWORD_BLOCK_SIZE: Bits = bits(10, 8);

const URB_SIMD8_READ: u32 = 8 | HEADER_PRESENT;
const URB_GLOBAL_OFFSET: Bits = bits(14, 4);

const LSC_STORE: u32 = 4;
const LSC_A32: u32 = bits(8, 7).place(2);
const LSC_A64: u32 = bits(8, 7).place(3);
const LSC_DATA_SIZE: Bits = bits(11, 9);
const LSC_DWORDS: u32 = LSC_DATA_SIZE.place(2);
const LSC_VECTOR_SIZE: Bits = bits(14, 12);
const LSC_TRANSPOSE: u32 = bit(15).place(1);
const LSC_SURFACE_STATE: u32 = bits(30, 29).place(2);

/// The most registers that one message moves to or from scratch space.
pub const LONGEST_BLOCK: usize = 4;
/// The dword of r0 that leads to scratch space.
const SCRATCH_POINTER: u8 = 5;

#[derive(Clone, Copy)]
pub struct Coder(pub Generation);

/// Cuts registers into runs that one message can move: powers of two, up to `longest`.
pub fn blocks(registers: RegisterSet, longest: usize) -> Vec<Range<usize>> {
    let registers = Vec::from_iter(registers.iter());
    let mut blocks = Vec::new();
    for mut run in registers.chunk_by(|a, b| a + 1 == *b) {
        while let [first, ..] = *run {
            let length = 1 << run.len().min(longest).ilog2();
            blocks.push(first..first + length);
            run = &run[length..];
        }
    }
    blocks
}

pub fn dword(register: usize, dword: u8) -> Location {
    Location::Direct {
        register: Register::Grf(register as u16),
        byte: 4 * dword,
    }
}

const NULL: Location = Location::Direct {
    register: Register::Null,
    byte: 0,
};

pub fn scalar(location: Location) -> Source {
    Source::plain(location, DataType::Ud, Region::SCALAR)
}

pub fn vector(location: Location) -> Source {
    Source::plain(location, DataType::Ud, Region::new(8, 8, 1))
}

fn immediate(bits: u32) -> Source {
    Source::Immediate {
        ty: DataType::Ud,
        bits: bits.into(),
    }
}

/// Builds an instruction on dwords that ignores the execution mask (NoMask).
fn operation(opcode: Opcode, lanes: u8, location: Location, sources: &[Source]) -> Instruction {
    Instruction {
        exec_size: lanes,
        no_mask: true,
        dst: Some(Destination {
            location,
            ty: DataType::Ud,
            stride: 1,
            select: Select::None,
        }),
        src: std::array::from_fn(|index| sources.get(index).copied()),
        ..Instruction::bare(opcode)
    }
}

fn masked(instruction: Instruction) -> Instruction {
    Instruction {
        no_mask: false,
        ..instruction
    }
}

fn set(location: Location, value: u32) -> Instruction {
    operation(Opcode::Mov, 1, location, &[immediate(value)])
}

/// Copies a dword, where the thread's first channel is on.
pub fn copy_dword(to: Location, from: Location) -> Instruction {
    masked(operation(Opcode::Mov, 1, to, &[scalar(from)]))
}

pub fn address(dword: u8) -> Location {
    Location::Direct {
        register: Register::Address,
        byte: 4 * dword,
    }
}

/// Copies the scratch surface from a dword of a0 to a register.
pub fn keep_surface(keeper: usize, surface: u8) -> Instruction {
    operation(
        Opcode::Mov,
        1,
        dword(keeper, 0),
        &[scalar(address(surface))],
    )
}

/// Runs `code` with the kept surface in a dword of a0, and then gives that back to the shader.
pub fn borrowing_a0(keeper: usize, surface: u8, code: Vec<Instruction>) -> Vec<Instruction> {
    let copy = |to, from| operation(Opcode::Mov, 1, to, &[scalar(from)]);
    let (a0, kept, saved) = (address(surface), dword(keeper, 0), dword(keeper, 1));
    [
        vec![copy(saved, a0), copy(a0, kept)],
        code,
        vec![copy(a0, saved)],
    ]
    .concat()
}

pub fn wait(swsb: Swsb) -> Instruction {
    Instruction {
        no_mask: true,
        src: [
            Some(Source::plain(NULL, DataType::Ub, Region::SCALAR)),
            None,
            None,
        ],
        swsb,
        ..Instruction::bare(Opcode::Sync(SyncFunction::Nop))
    }
}

/// Puts the registers of a gathering `send` in s0, from its byte `first` on.
pub fn gather_list(first: u8, registers: &[u8]) -> impl Iterator<Item = Instruction> {
    registers.chunks(8).zip(0..).map(move |(eight, qword)| {
        let location = Location::Direct {
            register: Register::Scalar,
            byte: first + 8 * qword,
        };
        let (ty, numbers) = (DataType::Uq, eight.iter());
        let bits = numbers.rfold(0, |bits, &number| bits << 8 | u64::from(number));
        let mut instruction =
            operation(Opcode::Mov, 1, location, &[Source::Immediate { ty, bits }]);
        instruction.dst.iter_mut().for_each(|dst| dst.ty = ty);
        instruction
    })
}

/// The registers of one message. The first payload, `address`, is a single register.
struct Parts {
    address: usize,
    data: Range<usize>,
    response: Range<usize>,
}

impl Parts {
    fn load(address: usize, response: Range<usize>) -> Self {
        Self {
            address,
            data: 0..0,
            response,
        }
    }
}

impl Coder {
    fn dwords(self) -> u8 {
        self.0.grf_size().0 as u8 / 4
    }

    pub fn copy(self, to: usize, from: usize) -> Instruction {
        let source = vector(dword(from, 0));
        operation(Opcode::Mov, self.dwords(), dword(to, 0), &[source])
    }

    /// Builds a `send`. `surface` is the dword of a0 that holds the extended descriptor.
    fn send(
        self,
        sfid: u8,
        lanes: u8,
        function: u32,
        parts: Parts,
        surface: Option<u8>,
    ) -> Instruction {
        let start = |run: &Range<usize>| {
            if run.is_empty() {
                NULL
            } else {
                dword(run.start, 0)
            }
        };
        let sources = [dword(parts.address, 0), start(&parts.data)].map(vector);
        let (opcode, payloads) = match self.0.caps().has_unified_send {
            true => (Opcode::Send, 2),
            false if parts.data.is_empty() => (Opcode::Send, 1),
            false => (Opcode::Sends, 2),
        };
        let lengths = MESSAGE_LENGTH.place(1) | RESPONSE_LENGTH.place(parts.response.len() as u32);
        let data = parts.data.len() as u32;
        Instruction {
            send: Some(Send {
                sfid,
                descriptor: Descriptor::Immediate(function | lengths),
                extended: surface.map_or(
                    Descriptor::Immediate(DATA_LENGTH.place(data)),
                    Descriptor::Address,
                ),
                extended_immediate: 0,
                src1_length: surface.map(|_| Grfs(data)),
                ex_bso: surface.is_some() && !self.0.caps().ugm_implies_ex_bso,
                end_of_thread: false,
            }),
            ..operation(opcode, lanes, start(&parts.response), &sources[..payloads])
        }
    }

    /// The descriptor bits of a transposed LSC message that moves `registers` whole registers.
    fn transposed(self, registers: usize) -> u32 {
        let dwords = registers as u32 * u32::from(self.dwords());
        LSC_DWORDS | LSC_TRANSPOSE | LSC_VECTOR_SIZE.place(dwords.ilog2() + 1)
    }

    /// Puts the scratch surface's offset in a dword of a0, from the pointer in g0, which counts in
    /// `unit`. Only Xe-HPG and later have a scratch surface.
    pub fn find_scratch(self, surface: u8, unit: Bytes) -> [Instruction; 2] {
        let (a0, pointer) = (address(surface), scalar(dword(0, SCRATCH_POINTER)));
        [
            operation(
                Opcode::And,
                1,
                a0,
                &[pointer, immediate(bits(31, 10).place(!0))],
            ),
            operation(
                Opcode::Shr,
                1,
                a0,
                &[scalar(a0), immediate(10 - unit.0.ilog2())],
            ),
        ]
    }

    /// Fills `registers` from scratch space, or spills them if a register is given for the address.
    /// `slot` counts in registers. Before Xe-HPG, g0 is the header and the descriptor has the address.
    pub fn scratch(
        self,
        registers: Range<usize>,
        slot: usize,
        spill: Option<usize>,
        surface: u8,
    ) -> Vec<Instruction> {
        let length = registers.len();
        let parts = match spill {
            Some(address) => Parts {
                address,
                data: registers,
                response: 0..0,
            },
            None => Parts::load(registers.start, registers),
        };
        if !self.0.caps().has_scratch_surface {
            let function = SCRATCH_BLOCK
                | SCRATCH_WRITE.place(spill.is_some().into())
                | SCRATCH_BLOCK_SIZE.place(length.ilog2())
                | SCRATCH_HWORD_OFFSET.place(slot as u32);
            let parts = Parts {
                address: 0,
                ..parts
            };
            return vec![self.send(DATA_PORT_0, 8, function, parts, None)];
        }
        let function =
            spill.map_or(0, |_| LSC_STORE) | LSC_A32 | LSC_SURFACE_STATE | self.transposed(length);
        vec![
            set(dword(parts.address, 0), Grfs(slot as u32).bytes(self.0).0),
            self.send(UNTYPED_GLOBAL, 1, function, parts, Some(surface)),
        ]
    }

    /// Loads `registers` from `offset` in the pulled constants.
    pub fn load_constants(
        self,
        registers: Range<usize>,
        from: PulledFrom,
        offset: Bytes,
    ) -> Vec<Instruction> {
        let (first, length) = (registers.start, registers.len());
        let parts = Parts::load(first, registers);
        match from {
            PulledFrom::Flat(start) => {
                let (address, function) = (
                    start + u64::from(offset.0),
                    LSC_A64 | self.transposed(length),
                );
                vec![
                    set(dword(first, 0), address as u32),
                    set(dword(first, 1), (address >> 32) as u32),
                    self.send(UNTYPED_GLOBAL, 1, function, parts, None),
                ]
            }
            PulledFrom::GeneralState(start) => {
                let function = STATELESS_OWORD_READ | OWORD_BLOCK_SIZE.place(length.ilog2() + 2);
                vec![
                    operation(Opcode::Mov, 8, dword(first, 0), &[immediate(0)]),
                    set(dword(first, GLOBAL_OFFSET), (start + offset.0) / OWORD),
                    self.send(CONSTANT_CACHE, 8, function, parts, None),
                ]
            }
        }
    }

    /// Loads pushed data with the kind of message that the kernel's prologue has for it, and with
    /// no register but r0 and those that it fills.
    pub fn load_pushed(self, load: &OwnLoad) -> Vec<Instruction> {
        let first = load.registers.start;
        let (address, product) = (dword(first, load.address_at / 4), dword(first, 1));
        let (pointer, has_header) = (scalar(dword(0, 0)), load.address_at != 0);
        let one = |opcode, to, sources: [Source; 2]| operation(opcode, 1, to, &sources);
        let mut code = Vec::from_iter(
            has_header.then(|| operation(Opcode::Mov, 8, dword(first, 0), &[immediate(0)])),
        );
        code.push(one(
            Opcode::And,
            address,
            [pointer, immediate(DATA_POINTER)],
        ));
        if load.stride != 0 {
            let number = Source::plain(dword(0, THREAD_NUMBER / 4), DataType::Ub, Region::SCALAR);
            let (ty, bits) = (DataType::Uw, load.stride.into());
            code.push(one(
                Opcode::Mul,
                product,
                [number, Source::Immediate { ty, bits }],
            ));
            code.push(one(
                Opcode::Add,
                address,
                [scalar(address), scalar(product)],
            ));
        }
        if load.offset != 0 {
            code.push(one(
                Opcode::Add,
                address,
                [scalar(address), immediate(load.offset)],
            ));
        }
        let mut message = Instruction {
            no_mask: true,
            swsb: Swsb::default(),
            ..load.message
        };
        message.src[0] = Some(vector(dword(first, 0)));
        (message.dst.iter_mut()).for_each(|dst| dst.location = dword(first, 0));
        if let Some(Descriptor::Immediate(descriptor)) =
            message.send.as_mut().map(|send| &mut send.descriptor)
        {
            let mut change = |field: Bits, value| {
                *descriptor = *descriptor & !field.place(!0) | field.place(value);
            };
            change(RESPONSE_LENGTH, load.registers.len() as u32);
            if has_header {
                change(OWORD_BLOCK_SIZE, (load.size.0 / OWORD).ilog2() + 1);
            } else {
                change(LSC_DATA_SIZE, 2);
                change(LSC_VECTOR_SIZE, (load.size.0 / 4).ilog2() + 1);
            }
        }
        code.push(message);
        code
    }

    /// Reads a slot of each lane's URB entry into the four registers from `first` on.
    pub fn load_slot(self, first: usize, handles: Source, slot: u32) -> Vec<Instruction> {
        let (lanes, address) = (self.dwords(), dword(first, 0));
        let (handles, function) = match self.0.caps().has_lsc_urb {
            false => (
                operation(Opcode::Mov, lanes, address, &[handles]),
                URB_SIMD8_READ | URB_GLOBAL_OFFSET.place(slot),
            ),
            true => (
                operation(
                    Opcode::Add,
                    lanes,
                    address,
                    &[handles, immediate(16 * slot)],
                ),
                LSC_A32 | LSC_DWORDS | LSC_VECTOR_SIZE.place(3),
            ),
        };
        let read = self.send(
            URB,
            lanes,
            function,
            Parts::load(first, first..first + 4),
            None,
        );
        vec![masked(handles), masked(read)]
    }
}
