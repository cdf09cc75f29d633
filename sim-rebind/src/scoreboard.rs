//! Writes the software scoreboard's annotations, from Gen12 on, for code that has none.

use std::collections::BTreeSet;

use eusim_core::platform::Isa;
use eusim_eu::timing::{counted_in, inferred};
use eusim_isa::analysis::RegisterSet;
use eusim_isa::message::Message;
use eusim_isa::{Distance, DistancePipe, Instruction, Opcode, Swsb, Token, TokenMode};

use crate::analysis::Analysis;
use crate::edit::{Edited, Editor};
use crate::operand::{gather_list, writes_scalar};
use crate::{Compiler, Refusal, code};

/// The scoreboard tokens (SBIDs) that every thread has. Xe2 has more for threads with many
/// registers.
const TOKENS: usize = 16;
/// The in-order pipes, each with how many instructions may be in flight, as Mesa counts them.
const PIPES: [(DistancePipe, usize); 5] = [
    (DistancePipe::Float, 10),
    (DistancePipe::Int, 10),
    (DistancePipe::Long, 14),
    (DistancePipe::Math, 10),
    (DistancePipe::Scalar, 10),
];
const FARTHEST: usize = 7;
/// Pseudo-registers beyond the register file: `SCALAR` stands for s0, and `FENCE` is "written" by a
/// fence and "read" by every later message.
const SCALAR: usize = 510;
const FENCE: usize = 511;

/// The registers that some instructions in flight use.
#[derive(Clone, Copy, Default, PartialEq)]
struct InFlight {
    reads: RegisterSet,
    writes: RegisterSet,
    /// Whether any of the instructions is NoMask. A fused EU drops an instruction with no channel on,
    /// along with its wait, so in Mesa's code a masked instruction never waits for a NoMask one.
    no_mask: bool,
}

impl InFlight {
    fn join(&mut self, other: &Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.no_mask |= other.no_mask;
    }
}

struct State {
    /// The instructions in flight in each in-order pipe, the latest first.
    recent: [Vec<InFlight>; PIPES.len()],
    holders: [InFlight; TOKENS],
    /// Each token's instructions that only masked instructions have waited for.
    half_awaited: [InFlight; TOKENS],
}

/// A [`State`] as the sorted list of what it holds. Every block has one for its start, and a list
/// is a small fraction of the size of the sets.
#[derive(Clone, Default)]
struct PackedState(Box<[Fact]>);

/// One set bit of a [`State`]. `flight` counts in the order of [`State::flights`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    flight: u8,
    kind: FactKind,
    register: u16,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FactKind {
    Reads,
    Writes,
    NoMask,
}

impl PackedState {
    fn new(state: &mut State) -> Self {
        let mut facts = Vec::new();
        for (flight, own) in (0..).zip(state.flights()) {
            let mut add = |kind, register: usize| {
                facts.push(Fact {
                    flight,
                    kind,
                    register: register as u16,
                })
            };
            for (kind, set) in [(FactKind::Reads, own.reads), (FactKind::Writes, own.writes)] {
                if !set.is_empty() {
                    set.iter().for_each(|register| add(kind, register));
                }
            }
            if own.no_mask {
                add(FactKind::NoMask, 0);
            }
        }
        Self(facts.as_slice().into())
    }

    fn unpack(&self) -> State {
        let mut state = State::new();
        let mut flights: Vec<_> = state.flights().collect();
        for fact in &self.0 {
            let flight = &mut flights[usize::from(fact.flight)];
            match fact.kind {
                FactKind::Reads => flight.reads.insert(fact.register.into()),
                FactKind::Writes => flight.writes.insert(fact.register.into()),
                FactKind::NoMask => flight.no_mask = true,
            }
        }
        state
    }

    /// Adds the facts of `other`, and says whether any was new.
    fn join(&mut self, other: &Self) -> bool {
        let mut facts = [&*self.0, &*other.0].concat();
        // A stable sort merges two sorted runs in one pass.
        facts.sort();
        facts.dedup();
        let grew = facts.len() > self.0.len();
        if grew {
            self.0 = facts.as_slice().into();
        }
        grew
    }
}

/// What an instruction must wait for. Each flag says whether the awaited instruction is NoMask.
#[derive(Default)]
struct Waits {
    distance: Option<(Distance, bool)>,
    tokens: Vec<(Token, bool)>,
}

impl State {
    fn new() -> Self {
        Self {
            recent: PIPES.map(|(_, depth)| vec![InFlight::default(); depth]),
            holders: Default::default(),
            half_awaited: Default::default(),
        }
    }

    fn flights(&mut self) -> impl Iterator<Item = &mut InFlight> {
        let tokens = self.holders.iter_mut().chain(&mut self.half_awaited);
        self.recent.iter_mut().flatten().chain(tokens)
    }

    fn waits(&self, own: &InFlight, own_pipe: Option<DistancePipe>) -> Waits {
        let mut waits = Waits::default();
        for (&(pipe, _), recent) in PIPES.iter().zip(&self.recent) {
            // A pipe reads and writes in order, so only its results need a wait from within it.
            let conflicts = |earlier: &InFlight| {
                earlier.writes.meets(&own.reads)
                    || Some(pipe) != own_pipe
                        && (earlier.reads.meets(&own.writes) || earlier.writes.meets(&own.writes))
            };
            let Some(nearest) = recent.iter().position(conflicts) else {
                continue;
            };
            let count = (nearest + 1).min(FARTHEST) as u8;
            let no_mask = recent
                .iter()
                .any(|earlier| earlier.no_mask && conflicts(earlier));
            waits.distance = Some(match waits.distance {
                Some((other, also)) => {
                    let (pipe, count) = (DistancePipe::All, count.min(other.count));
                    (Distance { pipe, count }, no_mask || also)
                }
                None => (Distance { pipe, count }, no_mask),
            });
        }
        let used = own.reads | own.writes;
        for (sbid, (holder, half_awaited)) in (0..).zip(self.holders.iter().zip(&self.half_awaited))
        {
            let flights = &[holder, half_awaited][..1 + usize::from(own.no_mask)];
            let mode = if flights.iter().any(|flight| flight.writes.meets(&used)) {
                TokenMode::Destination
            } else if flights.iter().any(|flight| flight.reads.meets(&own.writes)) {
                TokenMode::Source
            } else {
                continue;
            };
            waits.tokens.push((
                Token { sbid, mode },
                flights.iter().any(|flight| flight.no_mask),
            ));
        }
        waits
    }

    fn wait(&mut self, swsb: Swsb, no_mask: bool, distance_pipe: DistancePipe) {
        if let Some(distance) = swsb.distance.filter(|_| no_mask) {
            for ((pipe, _), recent) in PIPES.iter().zip(&mut self.recent) {
                if [*pipe, DistancePipe::All].contains(&distance_pipe) {
                    recent[usize::from(distance.count) - 1..].fill(InFlight::default());
                }
            }
        }
        let Some(Token { sbid, mode }) = swsb.token else {
            return;
        };
        let (holder, half_awaited) = (
            &mut self.holders[usize::from(sbid)],
            &mut self.half_awaited[usize::from(sbid)],
        );
        let release = |flight: &mut InFlight| match mode {
            TokenMode::Source => flight.reads = RegisterSet::default(),
            _ => *flight = InFlight::default(),
        };
        match no_mask {
            true => release(half_awaited),
            false => half_awaited.join(holder),
        }
        release(holder);
    }

    /// Annotates an instruction, and gives the `sync`s that must come before it.
    fn issue(
        &mut self,
        isa: Isa,
        instruction: &mut Instruction,
        (needs, mut leaves): (InFlight, InFlight),
        sbid: Option<u8>,
    ) -> Vec<Instruction> {
        let own_pipe = counted_in(instruction, isa);
        let Waits {
            distance,
            mut tokens,
        } = self.waits(&needs, own_pipe);
        let can_carry = |no_mask: bool| needs.no_mask || !no_mask;
        let implied = inferred(instruction, isa.generation);
        let pipe = distance.map_or(implied, |(distance, _)| distance.pipe);
        let (mut own, mut syncs) = (Swsb::default(), Vec::new());

        // An instruction that has a token has no room to name its distance's pipe, but for a `send`
        // from Xe2 on.
        let names_pipe = isa.generation.caps().has_pipe_beside_token && instruction.send.is_some();
        let shares_with_token = match names_pipe {
            true => matches!(
                pipe,
                DistancePipe::All | DistancePipe::Float | DistancePipe::Int
            ),
            false => pipe == implied,
        };
        if let Some((mut distance, no_mask)) = distance {
            if !isa.generation.caps().has_distance_pipes {
                distance.pipe = DistancePipe::Inferred;
            }
            if can_carry(no_mask) && (sbid.is_none() || shares_with_token) {
                own.distance = Some(distance);
            } else {
                syncs.push(Swsb {
                    distance: Some(distance),
                    token: None,
                });
            }
        }
        if let Some(sbid) = sbid {
            // Taking a token waits for its last holder.
            tokens.retain(|&(token, no_mask)| token.sbid != sbid || !can_carry(no_mask));
            own.token = Some(Token {
                sbid,
                mode: TokenMode::Set,
            });
        } else if own_pipe.is_some() {
            let fits = |&(token, no_mask): &(Token, bool)| {
                can_carry(no_mask)
                    && (own.distance.is_none()
                        || shares_with_token && token.mode == TokenMode::Destination)
            };
            own.token = tokens
                .iter()
                .position(fits)
                .map(|index| tokens.remove(index).0);
        }
        if let (Some(distance), Some(_), false) = (&mut own.distance, own.token, names_pipe) {
            distance.pipe = DistancePipe::Inferred;
        }
        syncs.extend(tokens.into_iter().map(|(token, _)| Swsb {
            distance: None,
            token: Some(token),
        }));

        syncs.iter().for_each(|&sync| self.wait(sync, true, pipe));
        self.wait(own, needs.no_mask, pipe);
        instruction.swsb = own;
        if let Some(sbid) = sbid {
            self.holders[usize::from(sbid)] = leaves;
        } else if let Some(index) = PIPES.iter().position(|&(pipe, _)| Some(pipe) == own_pipe) {
            self.recent[index].rotate_right(1);
            std::mem::swap(&mut self.recent[index][0], &mut leaves);
        }
        syncs.into_iter().map(code::wait).collect()
    }
}

/// What the instruction `at` needs of earlier ones, and what it leaves for later ones to wait for.
fn flights(analysis: &Analysis, at: usize, compiler: Compiler) -> (InFlight, InFlight) {
    let instruction = analysis.instruction(at);
    let mut own = InFlight {
        // IGC counts on every wait, as if each instruction were NoMask.
        no_mask: instruction.no_mask || compiler == Compiler::Igc,
        ..InFlight::default()
    };
    for operand in &analysis.operands[at] {
        *(if operand.is_written() {
            &mut own.writes
        } else {
            &mut own.reads
        }) |= operand.registers.clone().into();
    }
    if writes_scalar(&instruction) {
        own.writes.insert(SCALAR);
    } else if gather_list(&instruction).is_some() {
        own.reads.insert(SCALAR);
    }
    let (mut needs, mut leaves) = (own, own);
    match analysis.dataflow.sent(at).map(|sent| sent.message) {
        Some(Some(Message::Fence(_))) => leaves.writes.insert(FENCE),
        Some(_) => needs.reads.insert(FENCE),
        None => {}
    }
    (needs, leaves)
}

/// Follows the rules of the code's own `compiler`, so that the waits cost what that compiler's would.
pub fn annotate(analysis: &Analysis, compiler: Compiler) -> Result<Edited, Refusal> {
    let isa = analysis.program.isa;
    let mut turns = (0..TOKENS as u8).cycle();
    let sbids: Vec<_> = (analysis.program.instructions.iter())
        .map(|(_, instruction)| {
            let is_unordered = counted_in(instruction, isa).is_none()
                && !matches!(instruction.opcode, Opcode::Sync(_));
            let ends = instruction.send.is_some_and(|send| send.end_of_thread);
            (is_unordered && !ends).then(|| turns.next()).flatten()
        })
        .collect();
    let issue = |state: &mut State, at: usize| {
        let mut instruction = analysis.instruction(at);
        let syncs = state.issue(
            isa,
            &mut instruction,
            flights(analysis, at, compiler),
            sbids[at],
        );
        (syncs, instruction)
    };
    let mut starts = vec![PackedState::default(); analysis.blocks.len()];
    let mut work: BTreeSet<_> = (0..starts.len()).collect();
    while let Some(block) = work.pop_first() {
        if analysis.blocks[block].successors.is_empty() {
            continue;
        }
        let mut state = starts[block].unpack();
        for at in analysis.blocks[block].instructions.clone() {
            issue(&mut state, at);
        }
        let end = PackedState::new(&mut state);
        work.extend(
            analysis
                .successors(block)
                .filter(|&to| starts[to].join(&end)),
        );
    }
    let mut editor = Editor::new(analysis.program);
    for (block, start) in analysis.blocks.iter().zip(starts) {
        let mut state = start.unpack();
        for at in block.instructions.clone() {
            let (syncs, instruction) = issue(&mut state, at);
            editor.reach(at);
            editor.insert(syncs);
            editor.keep(at, instruction);
        }
    }
    editor.finish()
}
