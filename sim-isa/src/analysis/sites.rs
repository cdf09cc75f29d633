//! The footprints of a whole program, with a0 and s0 traced back to what computed them.

use std::ops::Range;

use eusim_core::platform::Generation;

use super::Value;
use super::entry::Entry;
use super::flow::Flow;
use super::footprint::{Piece, Role, SendInfo, footprint, is_predicated};
use super::storage::{self, GRF};
use super::strided::Strided;
use crate::{Condition, DataType, Instruction, Opcode, Program, Source};

/// How many instructions back a value's writer is looked for.
const MAX_DISTANCE: usize = 200;
/// How many writers in a chain a value is traced through.
const MAX_DEPTH: u8 = 8;
/// The dword of r0 that [`Entry::clear_bits`] describes.
const R0_DWORD_2: Range<usize> = GRF.start + 8..GRF.start + 12;

/// The footprint of every instruction of a program.
pub(super) struct Sites<'a> {
    pub generation: Generation,
    pub sites: Vec<Site<'a>>,
    pieces: Vec<Strided>,
    sent: Vec<SendInfo>,
    /// The bytes of the register file that the code or its payload reach.
    pub extent: usize,
    start: usize,
    clear_bits: u32,
    /// The first instruction from `start` on that may write [`R0_DWORD_2`].
    r0_overwritten_at: Option<usize>,
}

/// One instruction, with where its footprint is in [`Sites`].
pub(super) struct Site<'a> {
    pub instruction: &'a Instruction,
    /// An index into [`Sites::sent`].
    sent: Option<u32>,
    /// The channels that are on whenever the instruction runs.
    pub always_on: u32,
    /// The first instruction of the run that control passes straight through to get here.
    run_start: usize,
    reads: Range<u32>,
    writes: Range<u32>,
    /// A range that spans every byte that the instruction writes.
    written: Range<usize>,
}

impl Site<'_> {
    pub fn channel(&self, lane: u8) -> u8 {
        (self.instruction.channel_offset.wrapping_add(lane)) % 32
    }

    /// Whether `piece` is written every time that the instruction is reached.
    pub fn always_writes(&self, piece: &Piece) -> bool {
        let is_on = |lane| self.always_on >> self.channel(lane) & 1 != 0;
        let unmasked = self.instruction.no_mask
            || matches!(self.instruction.opcode, Opcode::Call | Opcode::Calla)
            || match piece.lane {
                Some(lane) => is_on(lane),
                None => (0..self.instruction.exec_size).all(is_on),
            };
        unmasked && piece.certain && !is_predicated(self.instruction)
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl<'a> Sites<'a> {
    pub fn new(program: &'a Program, flow: &Flow, entry: &Entry) -> Self {
        let mut this = Self {
            generation: program.isa.generation,
            sites: Vec::with_capacity(program.instructions.len()),
            pieces: Vec::new(),
            sent: Vec::new(),
            extent: GRF.len(),
            r0_overwritten_at: None,
            start: entry.start.get(),
            clear_bits: entry.clear_bits,
        };
        let mut pieces = Vec::new();
        let mut run_start = 0;
        let payload = entry.delivered.iter().flatten().chain(&entry.loaded);
        let mut extent = payload.map(|bytes| bytes.end.get()).max().unwrap_or(0);
        let file = 128 * this.generation.grf_size().get();
        for block in &flow.blocks {
            if block.is_target {
                run_start = block.instructions.start;
            }
            let converged = block.waiting.is_empty();
            for at in block.instructions.clone() {
                let instruction = &program.instructions[at].1;
                this.sites.push(Site {
                    instruction,
                    sent: None,
                    always_on: if converged { entry.always_on } else { 0 },
                    run_start,
                    reads: 0..0,
                    writes: 0..0,
                    written: 0..0,
                });
                pieces.clear();
                let value = |bytes, lane| this.value(at, bytes, lane);
                let sent = footprint(this.generation, instruction, &value, &mut pieces);
                this.record(at, sent, &pieces);
                for piece in &pieces {
                    let end = storage::in_grf(piece.bytes()).end;
                    // Registers that only an indirect operand reaches count as used, unless the
                    // operand may be anywhere.
                    if piece.certain || end <= file {
                        extent = extent.max(end);
                    } else if piece.role == Role::Result {
                        extent = extent.max(file);
                    }
                }
            }
        }
        this.extent = extent.next_multiple_of(64).min(GRF.len());
        this
    }

    fn record(&mut self, at: usize, sent: Option<SendInfo>, pieces: &[Piece]) {
        let (reads, writes) =
            pieces.split_at(pieces.partition_point(|piece| piece.role != Role::Result));
        let site = &mut self.sites[at];
        site.sent = sent.map(|_| self.sent.len() as u32);
        self.sent.extend(sent);
        [site.reads, site.writes] = [reads, writes].map(|pieces| {
            let first = self.pieces.len() as u32;
            Strided::pack(pieces, &mut self.pieces);
            first..self.pieces.len() as u32
        });
        site.written = (writes.iter().map(Piece::bytes))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or(0..0);
        if at >= self.start && overlap(&site.written, &R0_DWORD_2) {
            self.r0_overwritten_at.get_or_insert(at);
        }
    }

    pub fn sent(&self, at: usize) -> Option<SendInfo> {
        self.sites[at].sent.map(|index| self.sent[index as usize])
    }

    fn unpack(
        &self,
        range: Range<u32>,
        prepare: impl Fn(Strided) -> Strided + Clone,
    ) -> impl Iterator<Item = Piece> + Clone {
        let end = GRF.start + self.extent;
        let packed = self.pieces[range.start as usize..range.end as usize].iter();
        let pieces = packed.flat_map(move |&strided| prepare(strided).pieces());
        pieces.map(move |piece| piece.cut_at(end))
    }

    pub fn reads(&self, at: usize) -> impl Iterator<Item = Piece> + Clone {
        self.unpack(self.sites[at].reads.clone(), |lanes| lanes)
    }

    pub fn writes(&self, at: usize) -> impl Iterator<Item = Piece> + Clone {
        self.unpack(self.sites[at].writes.clone(), |lanes| lanes)
    }

    /// The bytes of [`Self::writes`], in fewer pieces that name no lane.
    pub fn merged_writes(&self, at: usize) -> impl Iterator<Item = Piece> + Clone {
        self.unpack(self.sites[at].writes.clone(), Strided::merged)
    }

    /// The bytes that are read and then those that are written, in pieces that name no lane.
    pub fn merged_pieces(&self, at: usize) -> impl Iterator<Item = Piece> + Clone {
        let Site { reads, writes, .. } = &self.sites[at];
        self.unpack(reads.start..writes.end, Strided::merged)
    }

    /// What up to four `bytes` hold when instruction `at` reads them, for `lane` or for all.
    pub fn value(&self, at: usize, bytes: Range<usize>, lane: Option<u8>) -> Value {
        let site = &self.sites[at];
        let lane = lane.filter(|_| !site.instruction.no_mask);
        self.trace(at, bytes, lane.map(|lane| site.channel(lane)), MAX_DEPTH)
    }

    /// Traces the value of `bytes` back through the straight-line run that ends at `at`. Channels
    /// are only switched off along a run, so `channel`, which is on at its end, was on for every
    /// instruction in it.
    fn trace(&self, at: usize, bytes: Range<usize>, channel: Option<u8>, depth: u8) -> Value {
        let first = at.saturating_sub(MAX_DISTANCE);
        let writer = (first.max(self.sites[at].run_start)..at)
            .rev()
            .filter(|&at| overlap(&self.sites[at].written, &bytes))
            .find_map(|at| {
                let mut writes = self.writes(at);
                Some((at, writes.find(|piece| overlap(&piece.bytes(), &bytes))?))
            });
        let computed = writer.filter(|_| depth > 0).and_then(|(at, piece)| {
            let site = &self.sites[at];
            let lane = piece.lane?;
            let own = channel == Some(site.channel(lane))
                && piece.certain
                && !is_predicated(site.instruction);
            let skipped = bytes.start.checked_sub(piece.bytes().start)?;
            let whole = bytes.end <= piece.bytes().end && (own || site.always_writes(&piece));
            whole.then(|| self.result(at, lane, skipped, channel, depth - 1))?
        });
        computed.map_or(Value::unknown(bytes.len()), |v| v.truncated(bytes.len()))
    }

    /// The bits of src0 that are known to be clear, if src0 is still what the dispatcher put in
    /// r0's dword 2. Otherwise zero.
    fn sure_to_be_clear(&self, at: usize, lane: u8) -> u32 {
        let is_it =
            |p: Piece| (p.role, p.lane, p.bytes()) == (Role::Source(0), Some(lane), R0_DWORD_2);
        let holds = self.clear_bits != 0
            && self.sites[at].run_start == self.start
            && self.reads(at).any(|piece| piece.certain && is_it(piece))
            && self.r0_overwritten_at.is_none_or(|writer| at <= writer);
        if holds { self.clear_bits } else { 0 }
    }

    /// What `lane` of instruction `at` computes, less its `skipped` low bytes.
    fn result(
        &self,
        at: usize,
        lane: u8,
        skipped: usize,
        channel: Option<u8>,
        depth: u8,
    ) -> Option<Value> {
        let instruction = self.sites[at].instruction;
        let dst = instruction.dst?.ty;
        let copies = instruction.opcode == Opcode::Mov && instruction.src[0]?.ty() == dst;
        let integers = !dst.is_float() && instruction.sources().all(|src| !src.ty().is_float());
        if instruction.saturate || instruction.options.acc_write || !(copies || integers) {
            return None;
        }
        let source = |index: u8| {
            let source = instruction.src[usize::from(index)]?;
            let (ty, size) = (source.ty(), source.ty().size());
            let stored = match source {
                Source::Immediate { bits, .. } if matches!(ty, DataType::V | DataType::Uv) => {
                    let nibble = (bits >> (lane % 8 * 4)) as u8 & 0xf;
                    let negative = ty == DataType::V && nibble >= 8;
                    Value::exactly(u32::from(nibble) | if negative { 0xfff0 } else { 0 })
                }
                Source::Immediate { bits, .. } => Value::exactly((bits >> (8 * skipped)) as u32),
                Source::Register(source) if source.negate || source.abs => return None,
                Source::Register(_) => {
                    let is_it = |p: &Piece| p.role == Role::Source(index) && p.lane == Some(lane);
                    let piece = self.reads(at).find(is_it).filter(|p| p.certain);
                    piece.map_or(Value::unknown(size), |piece| {
                        let start = piece.bytes().start + skipped;
                        self.trace(at, start..piece.bytes().end.min(start + 4), channel, depth)
                    })
                }
            };
            Some(match ty.is_signed_int() {
                true => stored.signed(size),
                false => stored,
            })
        };
        match instruction.opcode {
            _ if skipped > 0 && !copies => None,
            Opcode::Mov => source(0),
            Opcode::Add => Some(source(0)?.plus(source(1)?)),
            Opcode::Add3 => Some(source(0)?.plus(source(1)?).plus(source(2)?)),
            Opcode::Mul => source(0)?.times(source(1)?),
            Opcode::And => {
                let possible = Value::exactly(!self.sure_to_be_clear(at, lane));
                Some(source(0)?.and(source(1)?).and(possible))
            }
            Opcode::Or => Some(source(0)?.or(source(1)?)),
            // Only the low dword of a wider source is traced.
            _ if instruction.src[0]?.ty().size() > 4 || dst.size() > 4 => None,
            // Compilers find a live channel so, to broadcast its value. With none, nothing uses the value.
            Opcode::Fbl => Some(Value::unknown(4).and(Value::exactly(31))),
            Opcode::Shl => source(0)?.shifted_left(source(1)?),
            Opcode::Shr => source(0)?.shifted_right(source(1)?),
            Opcode::Sel if instruction.condition == Some(Condition::Less) => {
                Some(source(0)?.least(source(1)?))
            }
            _ => None,
        }
    }
}
