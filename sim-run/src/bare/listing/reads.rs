//! How code reads the registers that its threads start with, which shows where the payload's fields are.

use std::collections::BTreeSet;
use std::ops::Range;

use eusim_core::size::Bytes;
use eusim_isa::analysis::footprint::{Piece, Role, footprint};
use eusim_isa::analysis::{Dataflow, Entry, Value, storage};
use eusim_isa::message::{Graphics, Message, Purpose};
use eusim_isa::{Instruction, Location, Opcode, Program, Source};
use itertools::Itertools;

use crate::bare::roles::is_copy;

/// Dwords that lie closer than this are a vector's. A polygon's copy of a scalar is further away.
const LEAST_POLYGON_PITCH: usize = 8;

/// One dword of the payload, as an operand takes it, perhaps through copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    /// Counted from the start of the register file.
    pub dword: usize,
    /// Whether the lanes take different dwords. `None` if the operand has one lane.
    pub is_vector: Option<bool>,
    /// `None` in a message, which has no types.
    pub is_float: Option<bool>,
    /// The payload's vector that it is multiplied by, as a plane's difference is by a barycentric.
    pub weight: Option<usize>,
}

#[derive(Default)]
pub struct Reads {
    /// For a vector, only its first and last dword.
    pub all: BTreeSet<Read>,
    /// Every dword that is read.
    dwords: BTreeSet<usize>,
    /// The dwords that a URB message takes as its first lane's handle.
    pub handles: BTreeSet<usize>,
    /// Whether some operand is indirect, and so may read dwords that are not listed.
    pub has_indirect: bool,
}

impl Reads {
    pub fn of(program: &Program) -> Self {
        let (entry, generation) = (Entry::default(), program.isa.generation);
        let dataflow = Dataflow::new(program, &entry);
        let live = dataflow.liveness().0;
        // The dword of the payload that each dword of storage holds.
        let delivered = |at: usize| {
            let dword = at.checked_sub(storage::GRF.start / 4)?;
            let mut bytes = (4 * dword..4 * dword + 4).map(|byte| Bytes(byte as u32));
            bytes.any(|byte| live.contains(byte)).then_some(dword)
        };
        let mut held = Vec::from_iter((0..storage::GRF.end / 4).map(delivered));
        // The dword of the payload that each is a sum with. From Xe2 on, offsets are added to handles.
        let mut added_to = vec![None; held.len()];
        let (mut reads, mut pieces) = (Self::default(), Vec::new());
        for at in dataflow
            .blocks()
            .into_iter()
            .flat_map(|own| own.instructions)
        {
            let instruction = &program.instructions[at].1;
            pieces.clear();
            if instruction.send.is_some() {
                pieces.extend(dataflow.pieces(at));
                if let Some(Message::Graphics(Graphics::Urb(_))) =
                    dataflow.sent(at).and_then(|own| own.message)
                {
                    let address = pieces
                        .iter()
                        .find(|own| own.role == Role::Payload(Purpose::Address));
                    reads.handles.extend(address.and_then(|own| {
                        let at = own.bytes().start / 4;
                        held[at].or(added_to[at])
                    }));
                }
                reads.message(&pieces, &held, generation.grf_size().get());
            } else {
                let unknown = |bytes: Range<usize>, _| Value::unknown(bytes.len());
                footprint(generation, instruction, &unknown, &mut pieces);
            }
            pieces.retain(|piece| piece.certain);
            let first = pieces.iter().find(|own| own.role == Role::Source(0));
            let term = first
                .filter(|_| instruction.opcode == Opcode::Add)
                .and_then(|own| held[own.bytes().start / 4]);
            let copied = reads.arithmetic(instruction, &pieces, &held);
            for piece in pieces.iter().filter(|piece| piece.role == Role::Result) {
                let source = piece
                    .lane
                    .and_then(|lane| copied.get(usize::from(lane)).copied()?);
                for (number, byte) in piece.bytes().step_by(4).enumerate() {
                    added_to[byte / 4] = term;
                    held[byte / 4] = source.map(|dword| dword + number);
                }
            }
        }
        reads
    }

    pub fn any(&self, bytes: Range<usize>) -> bool {
        let dwords = bytes.start / 4..bytes.end.div_ceil(4);
        self.dwords.range(dwords).next().is_some()
    }

    /// The end, in bytes, of the last read that `counts`.
    pub fn end(&self, counts: impl Fn(&Read) -> bool) -> usize {
        let last = self.all.iter().rfind(|own| counts(own));
        last.map_or(0, |own| 4 * own.dword + 4)
    }

    fn message(&mut self, pieces: &[Piece], held: &[Option<usize>], register: usize) {
        for piece in pieces.iter().filter(|piece| piece.certain) {
            let bytes = piece.bytes();
            let is_per_lane = matches!(piece.role, Role::Payload(Purpose::Data | Purpose::Output))
                || piece.role == Role::Payload(Purpose::Address) && bytes.len() >= register;
            if piece.role == Role::Result {
                continue;
            }
            for chunk in held[bytes.start / 4..bytes.end.div_ceil(4)].chunks(register / 4) {
                let dwords = Vec::from_iter(chunk.iter().flatten().copied());
                match is_per_lane {
                    true => self.add(&dwords, None, None),
                    false => (dwords.iter()).for_each(|&own| self.add(&[own], None, None)),
                }
            }
        }
    }

    /// Notes what an ALU instruction computes on. If it only copies, gives each lane's dword instead.
    fn arithmetic(
        &mut self,
        instruction: &Instruction,
        pieces: &[Piece],
        held: &[Option<usize>],
    ) -> Vec<Option<usize>> {
        let of_source = |number| {
            pieces
                .iter()
                .filter(move |own| own.role == Role::Source(number))
        };
        let dword = |piece: &Piece| held[piece.bytes().start / 4];
        let is_indirect = |source: &Source| matches!(source, Source::Register(own) if matches!(own.location, Location::Indirect { .. }));
        self.has_indirect |= instruction.sources().any(is_indirect);
        let has_grf_result = (pieces.iter())
            .any(|own| own.role == Role::Result && storage::GRF.contains(&own.bytes().start));
        if instruction.opcode == Opcode::Mov
            && is_copy(instruction)
            && instruction.predicate.is_none()
            && has_grf_result
        {
            // A copy may be overwritten before any use that this pass sees, as in a branch.
            let dwords = Vec::from_iter(of_source(0).filter_map(dword).dedup());
            dwords.iter().for_each(|&own| _ = self.dwords.insert(own));
            let ends = dwords.first().into_iter().chain(dwords.last());
            ends.for_each(|&own| self.add(&[own], None, None));
            return of_source(0).map(dword).collect();
        }
        let lanes = [0, 1, 2].map(|number| {
            let firsts = of_source(number).dedup_by(|a, b| a.lane == b.lane);
            Vec::from_iter(firsts.filter_map(dword))
        });
        let factors = match instruction.opcode {
            Opcode::Mad => &[(1, 2), (2, 1)][..],
            Opcode::Pln => &[(0, 1)],
            _ => &[],
        };
        for (number, source) in instruction.src.iter().enumerate() {
            let other = factors.iter().find(|pair| pair.0 == number);
            let other = other
                .map(|pair| &lanes[pair.1])
                .filter(|own| is_vector(own));
            let is_float = source.filter(|_| !is_copy(instruction));
            let is_float = is_float.map(|own| own.ty().is_float());
            self.add(&lanes[number], is_float, other.map(|own| own[0]));
            (self.dwords).extend(of_source(number as u8).filter_map(dword));
        }
        Vec::new()
    }

    /// Adds an operand that has one of `dwords` for each lane.
    fn add(&mut self, dwords: &[usize], is_float: Option<bool>, weight: Option<usize>) {
        let is_vector = (dwords.len() > 1).then(|| is_vector(dwords));
        let ends = dwords.first().into_iter().chain(dwords.last());
        self.all.extend(ends.map(|&dword| Read {
            dword,
            is_vector,
            is_float,
            weight: weight.filter(|_| is_vector != Some(true)),
        }));
        self.dwords.extend(dwords);
    }
}

fn is_vector(dwords: &[usize]) -> bool {
    let mut steps = dwords.iter().tuple_windows().map(|(a, b)| a.abs_diff(*b));
    steps.any(|step| (1..LEAST_POLYGON_PITCH).contains(&step))
}
