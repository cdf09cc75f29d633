//! A program made ready to run: each instruction is decoded once into an operation.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::footprint::{Piece, Role, footprint, is_branch, is_predicated};
use eusim_isa::analysis::{Value, storage};
use eusim_isa::message::{Access, Message};
use eusim_isa::{
    InstIndex, Instruction, Location, Opcode, Program, Register, RegisterSource, Select, Source,
    SyncFunction,
};
use eusim_units::Direct;

use crate::alu::{self, Step};
use crate::block::{Blocks, LaneEnables, Private};
use crate::code::Code;
use crate::dpasw::Dpasw;
use crate::error::Fault;
use crate::features::RareFeatures;
use crate::flags::Predication;
use crate::flow::{Branch, BranchScope};
use crate::registers::first_lanes;
use crate::send::{Resolved, SendOp};
use crate::timing::{CodeLines, Cost, SiteId};

pub struct Kernel {
    pub(crate) code: Code,
    /// An operation for each instruction, and a last one that faults if a thread runs past the end.
    pub(crate) ops: Box<[Op]>,
    pub(crate) blocks: Blocks,
    pub(crate) costs: Box<[Cost]>,
    pub(crate) lines: CodeLines,
    /// The index of each instruction that has a site, in the order of the sites' numbers.
    pub(crate) producers: Vec<u32>,
    grfs: Grfs,
    reads: Vec<Range<Bytes>>,
}

pub(crate) struct Op {
    pub enables: LaneEnables,
    /// `None` if the instruction is [`Private`], and so runs as part of a block.
    pub action: Option<Action>,
    /// The message of a `send` that [has a fast path](SendOp::is_direct).
    pub direct: Option<Box<DirectSend>>,
    /// Whether a branch can leave channels waiting at the instruction.
    pub is_join: bool,
}

pub(crate) struct DirectSend {
    pub path: Direct,
    pub access: Access,
    pub message: Resolved,
}

impl DirectSend {
    fn of(action: &Action) -> Option<Box<Self>> {
        let Action::Send(send) = action else {
            return None;
        };
        let message = send.fixed.filter(|_| send.is_direct)?;
        let Message::Memory(access) = message.message else {
            return None;
        };
        let path = message.direct?;
        Some(Box::new(Self {
            path,
            access,
            message,
        }))
    }
}

/// The work of an instruction that is visible to other threads, can fail, or reads the clock.
pub(crate) enum Action {
    /// An ALU instruction that reads ce0, ip or tm0. Those registers are updated only for such a
    /// read.
    AluOnThreadState(Step),
    /// An ALU instruction that writes sr0.2, and so turns channels on or off.
    AluOnDispatchMask(Step),
    /// A call, a return, a `brd`, or a jump through a register.
    Branch(Box<(Branch, BranchScope)>),
    Send(Box<SendOp>),
    Dpasw(Box<Dpasw>),
    BarrierWait(BarrierName),
    /// An instruction that cannot run is an error only if a thread reaches it.
    Fault(Box<Fault>),
}

impl Kernel {
    /// Compiles `program`. `base` is the offset of its first byte from the instruction base.
    pub fn new(program: Arc<Program>, base: Bytes, machine: &Machine) -> Self {
        let generation = program.isa.generation;
        let (mut pieces, mut costs, mut producers) = (Vec::new(), Vec::new(), Vec::new());
        let mut use_of_grfs = GrfUse {
            end: 0,
            read: [false; storage::GRF.end / CHUNK],
        };
        for (_, instruction) in &program.instructions {
            pieces.clear();
            footprint(
                generation,
                instruction,
                &|bytes, _| Value::unknown(bytes.len()),
                &mut pieces,
            );
            use_of_grfs.add(instruction, &pieces);
            let site = SiteId::new(producers.len() + 1).unwrap_or_default();
            let cost = Cost::new(instruction, &pieces, machine, site);
            producers.extend((cost.site != SiteId::NONE).then_some(costs.len() as u32));
            costs.push(cost);
        }
        costs.push(Cost::nothing());

        let grf_bytes = Bytes(
            (use_of_grfs.end as u32)
                .max(Grfs(128).bytes(generation).0)
                .next_power_of_two(),
        );
        let code = Code {
            features: RareFeatures::of(&program),
            program,
            base,
            grf_bytes,
        };
        let (ops, blocks) = lower_all(&code);
        Self {
            lines: CodeLines::of(&code.program),
            code,
            ops: ops.into(),
            blocks,
            costs: costs.into(),
            producers,
            grfs: Bytes(use_of_grfs.end as u32).grfs(generation),
            reads: use_of_grfs.runs(grf_bytes),
        }
    }

    /// Compiles to host code now, and not once the kernel is hot. `control` is the cr0 that threads
    /// are expected to have. Says whether the host runs such code.
    pub fn compile(&self, control: u32) -> bool {
        self.blocks.compile(&self.code, control)
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.code.program
    }

    /// The instruction at `start` from the instruction base.
    pub fn entry(&self, start: Bytes) -> Option<InstIndex> {
        self.code.index_of(start.0).ok()
    }

    /// The number of registers up to the highest that an operand names.
    pub fn grfs(&self) -> Grfs {
        self.grfs
    }

    /// Byte ranges that cover every general register that an instruction might read.
    pub fn reads(&self) -> &[Range<Bytes>] {
        &self.reads
    }
}

const CHUNK: usize = 64;

struct GrfUse {
    end: usize,
    read: [bool; storage::GRF.end / CHUNK],
}

impl GrfUse {
    fn add(&mut self, instruction: &Instruction, pieces: &[Piece]) {
        for piece in pieces {
            let bytes = storage::in_grf(piece.bytes());
            // A message whose lengths are in a0 is checked when it is sent.
            if piece.certain
                && instruction
                    .send
                    .is_none_or(|send| crate::send::has_fixed_lengths(&send))
            {
                self.end = self.end.max(bytes.end);
            }
            if piece.role != Role::Result {
                self.read[bytes.start / CHUNK..bytes.end.div_ceil(CHUNK)].fill(true);
            }
        }
    }

    fn runs(&self, limit: Bytes) -> Vec<Range<Bytes>> {
        let mut end = 0;
        let runs = self.read[..limit.get() / CHUNK]
            .chunk_by(bool::eq)
            .filter_map(|run| {
                let start = end;
                end += (run.len() * CHUNK) as u32;
                run[0].then_some(Bytes(start)..Bytes(end))
            });
        runs.collect()
    }
}

enum Lowered {
    Private(Private),
    Public(Action),
}

fn lower_all(code: &Code) -> (Vec<Op>, Blocks) {
    let (mut ops, mut blocks, mut joins) = (Vec::new(), Blocks::default(), Vec::new());
    let mut push = |enables, lowered| {
        let (private, action) = match lowered {
            Ok(Lowered::Private(private)) => (Some(private), None),
            Ok(Lowered::Public(action)) => (None, Some(action)),
            Err(fault) => (None, Some(Action::Fault(Box::new(fault)))),
        };
        blocks.push(enables, private);
        ops.push(Op {
            enables,
            direct: action.as_ref().and_then(DirectSend::of),
            action,
            is_join: false,
        });
    };
    for (index, (_, instruction)) in (0..).map(InstIndex).zip(&code.program.instructions) {
        let lowered = match is_branch(instruction.opcode) {
            true => Branch::lower(code, index).map(|branch| {
                joins.push(branch.join_points(index, code.program.instructions.len()));
                let scope = BranchScope::of(instruction);
                match branch.is_direct() {
                    true => Lowered::Private(Private::Branch(branch, scope)),
                    false => Lowered::Public(Action::Branch((branch, scope).into())),
                }
            }),
            false => lower(code, instruction),
        };
        push(enables(instruction), lowered);
    }
    let always = LaneEnables {
        lanes: 1,
        shift: LaneEnables::NO_MASK,
        channel_offset: 0,
        predicate: None,
    };
    push(always, Err(Fault::PastTheEnd));
    for join in joins.into_iter().flatten() {
        (blocks.single[join].is_join, ops[join].is_join) = (true, true);
    }
    blocks.connect();
    (ops, blocks)
}

fn enables(instruction: &Instruction) -> LaneEnables {
    let written = match instruction.dst.map(|dst| dst.select) {
        Some(Select::WriteMask(mask)) => u32::from(mask & 0xf) * 0x1111_1111,
        _ => match (instruction.opcode, instruction.src[1]) {
            (Opcode::Smov, Some(Source::Immediate { bits, .. })) => bits as u32,
            _ => !0,
        },
    };
    let channel_offset = instruction.channel_offset % 32;
    let (shift, channels) = match instruction.no_mask {
        true => (LaneEnables::NO_MASK, u32::MAX),
        false => (channel_offset, u32::MAX >> channel_offset),
    };
    LaneEnables {
        lanes: first_lanes(instruction.exec_size.into()) & written & channels,
        shift,
        channel_offset,
        predicate: Predication::of(instruction).filter(|_| is_predicated(instruction)),
    }
}

/// Which of its group's barriers a thread waits for.
pub(crate) enum BarrierName {
    Fixed(u8),
    /// The barrier's ID is in this register byte, in the numbering of [`storage`].
    InRegister(usize),
}

impl BarrierName {
    fn of(code: &Code, instruction: &Instruction) -> Self {
        match instruction.src[0] {
            _ if !code.generation().caps().has_named_barriers => Self::Fixed(0),
            Some(Source::Immediate { bits, .. }) => Self::Fixed(bits as u8),
            Some(Source::Register(RegisterSource {
                location: Location::Direct { register, byte },
                ..
            })) => storage::from_register(code.generation(), register)
                .map_or(Self::Fixed(0), |file| {
                    Self::InRegister(file.start + usize::from(byte))
                }),
            _ => Self::Fixed(0),
        }
    }
}

/// Compiles any instruction but a branch.
fn lower(code: &Code, instruction: &Instruction) -> Result<Lowered, Fault> {
    const NOTHING: Lowered = Lowered::Private(Private::Nothing);
    if let Some(send) = instruction.send {
        let send = SendOp::new(code, instruction, send)?;
        return Ok(Lowered::Public(Action::Send(send.into())));
    }
    Ok(Lowered::Public(match instruction.opcode {
        Opcode::Illegal => return Err(Fault::Illegal),
        Opcode::Wait | Opcode::Sync(SyncFunction::Bar) => {
            Action::BarrierWait(BarrierName::of(code, instruction))
        }
        Opcode::Sync(SyncFunction::Host) => {
            return Err(Fault::not_modelled("waiting for the host"));
        }
        Opcode::Nop | Opcode::Sync(_) => return Ok(NOTHING),
        // On Gen9, IGC writes n0 before it signals a barrier, when the count is already zero.
        Opcode::Mov if clears_notifications(instruction) => return Ok(NOTHING),
        Opcode::Dpas(shape) if shape.is_shared => {
            Action::Dpasw(Dpasw::new(code, instruction, shape)?.into())
        }
        _ => match alu::lower(instruction, code)? {
            Some(step) if instruction.writes_dispatch_mask() => Action::AluOnDispatchMask(step),
            Some(step) if instruction.sources().any(is_thread_state) => {
                Action::AluOnThreadState(step)
            }
            Some(step) => return Ok(Lowered::Private(Private::Arithmetic(step))),
            None => return Ok(NOTHING),
        },
    }))
}

fn clears_notifications(instruction: &Instruction) -> bool {
    let location = instruction.dst.map(|dst| dst.location);
    matches!(
        location,
        Some(Location::Direct {
            register: Register::Notification(0),
            ..
        })
    ) && matches!(instruction.src[0], Some(Source::Immediate { bits: 0, .. }))
}

fn is_thread_state(source: &Source) -> bool {
    use Register::{ChannelEnable, Ip, Timestamp};
    matches!(source, Source::Register(source)
        if matches!(source.location, Location::Direct { register: ChannelEnable | Ip | Timestamp, .. }))
}
