//! Finds the loads by which a kernel fetches its own pushed data, from Xe-HPG on.
//!
//! r0.0 has the offset of that data in general state. Cross-thread data lies at a fixed distance
//! from there, and per-thread data further on by the thread's number in its group, from r0.2.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::footprint::{Role, is_predicated};
use eusim_isa::analysis::{Live, RegisterSet, storage};
use eusim_isa::message::{Access, Message, Operation, Shape, Space};
use eusim_isa::{Instruction, Location, Opcode, Region, Register, Source};
use serde::Serialize;

use crate::analysis::Analysis;
use crate::candidates::runs;
use crate::effects::Effects;
use crate::{Choices, PushBy};

/// The bits of r0.0 that have the data's offset.
pub const DATA_POINTER: u32 = !0x3f;
/// The byte of r0 that has the thread's number in its group.
pub const THREAD_NUMBER: u8 = 8;

/// The pushed data that a kernel's prologue loads before its work starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Loaded {
    #[serde(rename = "loaded")]
    pub size: Bytes,
    /// How much of it lands in registers that are never read.
    #[serde(rename = "loaded_unread")]
    pub unread: Bytes,
    /// The registers that the rest holds.
    #[serde(rename = "held_loaded")]
    pub held: Grfs,
}

/// A sum of multiples of the data's offset and of the thread's number, and a constant.
#[derive(Clone, Copy, Default, PartialEq)]
struct Sum {
    data: u32,
    thread: u32,
    constant: u32,
}

/// Consecutive bytes of pushed data, and the registers that they are loaded to.
#[derive(Clone)]
pub struct OwnLoad {
    /// The prologue's message, with its index.
    pub at: usize,
    pub message: Instruction,
    /// The byte of the message's payload that has the address.
    pub address_at: u8,
    pub offset: u32,
    /// The bytes from one thread's data to the next one's. Cross-thread data has none.
    pub stride: u32,
    pub registers: Range<usize>,
    pub size: Bytes,
}

#[derive(Default)]
pub struct Prologue {
    pub loads: Vec<OwnLoad>,
}

impl Sum {
    fn plus(self, other: Self) -> Self {
        Self {
            data: self.data.wrapping_add(other.data),
            thread: self.thread.wrapping_add(other.thread),
            constant: self.constant.wrapping_add(other.constant),
        }
    }

    fn times(self, other: Self) -> Option<Self> {
        let by = other.constant;
        (other.data == 0 && other.thread == 0).then(|| Self {
            data: self.data.wrapping_mul(by),
            thread: self.thread.wrapping_mul(by),
            constant: self.constant.wrapping_mul(by),
        })
    }
}

/// What the code has computed from r0 so far, by the first byte of the register file and the size.
struct Sums {
    known: BTreeMap<(usize, usize), Sum>,
    register_size: usize,
}

impl Sums {
    fn byte_of(&self, location: Location) -> Option<usize> {
        match location {
            Location::Direct {
                register: Register::Grf(number),
                byte,
            } => Some(usize::from(number) * self.register_size + usize::from(byte)),
            _ => None,
        }
    }

    /// The first byte of an integer source that every lane shares.
    fn scalar(&self, instruction: &Instruction, index: usize) -> Option<usize> {
        let Source::Register(source) = instruction.src[index]? else {
            return None;
        };
        let is_shared = source.region == Region::SCALAR || instruction.exec_size == 1;
        let is_plain = !(source.negate || source.abs || source.ty.is_float());
        self.byte_of(source.location)
            .filter(|_| is_shared && is_plain)
    }

    /// What lane 0 of an instruction computes.
    fn result(&self, instruction: &Instruction) -> Option<Sum> {
        let source = |index: usize| match instruction.src[index]? {
            Source::Immediate { ty, bits } => {
                let is_negative = ty.is_signed_int() && bits >> (8 * ty.size() - 1) != 0;
                (!ty.is_float() && !is_negative).then_some(Sum {
                    constant: u32::try_from(bits).ok()?,
                    ..Sum::default()
                })
            }
            source => {
                let place = (self.scalar(instruction, index)?, source.ty().size());
                self.known.get(&place).copied()
            }
        };
        let product = |a, b| source(a)?.times(source(b)?);
        let sum = match instruction.opcode {
            _ if instruction.saturate || is_predicated(instruction) => return None,
            Opcode::Mov => source(0)?,
            Opcode::Add => source(0)?.plus(source(1)?),
            Opcode::Mul => product(0, 1)?,
            Opcode::Mad => source(0)?.plus(product(1, 2)?),
            Opcode::And => {
                let mask = Some(source(1)?).filter(|own| (own.data, own.thread) == (0, 0))?;
                let (data, thread) = match (self.scalar(instruction, 0)?, mask.constant) {
                    (0, DATA_POINTER) if instruction.src[0]?.ty().size() == 4 => (1, 0),
                    (byte, 0xff) if byte == usize::from(THREAD_NUMBER) => (0, 1),
                    _ => return None,
                };
                Sum {
                    data,
                    thread,
                    constant: 0,
                }
            }
            _ => return None,
        };
        // Only the thread's number is sure to fit a word.
        let ty = instruction.dst?.ty;
        let is_small = (sum.data, sum.thread, sum.constant) == (0, 1, 0);
        (!ty.is_float() && (ty.size() == 4 || ty.size() == 2 && is_small)).then_some(sum)
    }

    fn load(&self, analysis: &Analysis, at: usize) -> Option<OwnLoad> {
        let message = analysis.instruction(at);
        let Message::Memory(Access {
            operation: Operation::Load,
            space: Space::Stateless,
            shape: Shape::Block { bytes, .. },
            address,
            ..
        }) = analysis.dataflow.sent(at)?.message?
        else {
            return None;
        };
        let [payload, response] = &*analysis.operands[at] else {
            return None;
        };
        let address_at = u8::try_from(address.at).ok()?;
        let place = payload.registers.start * self.register_size + usize::from(address_at);
        let sum = self.known.get(&(place, 4))?;
        let is_plain = (address.size, address.scale) == (4, 1)
            && (analysis.dataflow.pieces(at)).all(|piece| piece.role != Role::Descriptor)
            && message.predicate.is_none()
            && response.is_written()
            && bytes.is_power_of_two()
            && bytes >= 32;
        (is_plain && sum.data == 1 && sum.thread < 1 << 15).then(|| OwnLoad {
            at,
            message,
            address_at,
            offset: sum.constant,
            stride: sum.thread,
            registers: response.registers.clone(),
            size: Bytes(bytes.into()),
        })
    }
}

impl OwnLoad {
    /// The part of the load that fills `registers`.
    pub fn part(&self, registers: Range<usize>, register_size: Bytes) -> Self {
        let skipped = (registers.start - self.registers.start) as u32 * register_size.0;
        let size = (registers.len() as u32 * register_size.0).min(self.size.0 - skipped);
        Self {
            offset: self.offset + skipped,
            registers,
            size: Bytes(size),
            ..*self
        }
    }
}

impl Prologue {
    pub fn find(analysis: &Analysis) -> Self {
        let generation = analysis.program.isa.generation;
        let mut prologue = Self::default();
        if generation.caps().has_compute_push {
            return prologue;
        }
        let mut sums = Sums {
            known: BTreeMap::new(),
            register_size: generation.grf_size().get(),
        };
        for at in analysis.blocks[0].instructions.clone() {
            let instruction = analysis.instruction(at);
            prologue.loads.extend(sums.load(analysis, at));
            let result = instruction.dst.and_then(|dst| {
                let place = (sums.byte_of(dst.location)?, dst.ty.size());
                Some((place, sums.result(&instruction)?))
            });
            let pieces = analysis.dataflow.pieces(at);
            for piece in pieces.filter(|piece| piece.role == Role::Result) {
                let bytes = storage::in_grf(piece.bytes());
                if !bytes.is_empty() && bytes.start < sums.register_size {
                    return prologue;
                }
                (sums.known)
                    .retain(|&(start, size), _| bytes.end <= start || start + size <= bytes.start);
            }
            sums.known.extend(result);
        }
        prologue
    }

    /// The registers that the prologue is still to load, if it has `room` for so many of
    /// cross-thread data.
    pub fn held(
        &self,
        analysis: &Analysis,
        live: &[Live],
        choices: &Choices,
        room: Option<usize>,
    ) -> RegisterSet {
        let (mut held, mut shared) = (RegisterSet::default(), Vec::new());
        for load in &self.loads {
            let is_wanted =
                |&own: &usize| !choices.drop_unread || live[load.at].after.contains(own);
            for register in load.registers.clone().filter(is_wanted) {
                match load.stride {
                    0 => shared.push((load, register)),
                    _ => held.insert(register),
                }
            }
        }
        shared.sort_by_key(|&(load, register)| (load.offset, register));
        if choices.push_by == PushBy::Use {
            let runs = runs(analysis);
            // A register's uses end where the code gives it another value.
            let uses = |&(load, register): &(&OwnLoad, usize)| {
                let later = analysis.reachable().skip_while(|&at| at <= load.at);
                let own = later.take_while(|&at| live[at].before.contains(register));
                let reads = own.filter(|&at| analysis.registers(at)[0].contains(register));
                Reverse(reads.map(|at| runs[at]).sum::<f64>() as u64)
            };
            shared.sort_by_cached_key(uses);
        }
        for (_, register) in shared.into_iter().take(room.unwrap_or(usize::MAX)) {
            held.insert(register);
        }
        held
    }

    /// What is loaded to those of the registers that are not `gone`.
    pub fn loaded(&self, live: &[Live], register_size: Bytes, gone: RegisterSet) -> Loaded {
        let mut loaded = Loaded::default();
        for load in &self.loads {
            for register in load.registers.clone().filter(|&own| !gone.contains(own)) {
                let size = load.part(register..register + 1, register_size).size;
                loaded.size.0 += size.0;
                match live[load.at].after.contains(register) {
                    true => loaded.held.0 += 1,
                    false => loaded.unread.0 += size.0,
                }
            }
        }
        loaded
    }

    /// The instructions that serve nothing once the messages at `removed` are gone: those
    /// themselves, and what computed only their addresses.
    pub fn idle_without(
        &self,
        analysis: &Analysis,
        live: &[Live],
        removed: &[usize],
    ) -> Vec<usize> {
        let Some(&last) = removed.last() else {
            return Vec::new();
        };
        let size = analysis.program.isa.generation.grf_size().get();
        let addresses = removed.iter().map(|&at| analysis.registers(at)[0]);
        let addresses = addresses.fold(RegisterSet::default(), |all, own| all | own);
        let mut is_wanted = vec![false; storage::GRF.len()];
        for register in live[last].across.iter() {
            is_wanted[register * size..][..size].fill(true);
        }
        let mut idle = Vec::new();
        for at in (analysis.blocks[0].instructions.start..=last).rev() {
            let effects = Effects::of(analysis, at);
            let bytes = |is_result: bool| {
                let pieces = analysis.dataflow.pieces(at);
                let own = pieces.filter(move |piece| (piece.role == Role::Result) == is_result);
                own.flat_map(|piece| storage::in_grf(piece.bytes()))
            };
            let is_address = effects.is_plain() && !(effects.writes & addresses).is_empty();
            if removed.contains(&at) || is_address && !bytes(true).any(|byte| is_wanted[byte]) {
                idle.push(at);
                continue;
            } else if is_address && analysis.instruction(at).no_mask {
                bytes(true).for_each(|byte| is_wanted[byte] = false);
            }
            bytes(false).for_each(|byte| is_wanted[byte] = true);
        }
        idle
    }
}
