//! An instruction's footprint, worked out once where it cannot change.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use eusim_core::platform::Generation;
use eusim_eu::{Predication, Registers};
use eusim_isa::Instruction;
use eusim_isa::analysis::Value;
use eusim_isa::analysis::footprint::{
    Piece, Role, SendInfo, footprint, is_predicated, writes_flag,
};
use eusim_isa::analysis::storage;
use eusim_isa::message::{self, Graphics, Message, Purpose, Space};

use crate::lanes::applies;
use crate::lock::lock;
use crate::reach::Reach;
use crate::shadow::{of_grf, words};
use crate::strips::{Strips, strips};

/// The members that every instruction needs come first, so that they share the host's cache lines.
#[repr(C, align(64))]
pub(crate) struct Plan {
    /// The offset just past the last byte that the instruction touches.
    pub end: usize,
    /// A bit for each dword of r0 that it writes.
    pub dwords_of_r0: u8,
    /// The bytes that must be defined for the instruction to need no check, as words of the shadow
    /// with their masks. `None` for a `send`.
    pub inputs: Option<Box<[(u32, u64)]>>,
    /// The lanes that have a result of their own.
    pub lanes: u32,
    pub predication: Option<Predication>,
    pub uses_flags: bool,
    /// Whether the predicate turns lanes off.
    pub is_predicated: bool,
    /// Whether defined sources leave nothing to check, and make the results defined too.
    pub is_plain: bool,
    pub reaches_slm: bool,
    pub is_fixed: bool,
    pub reach: Option<Box<Reach>>,
    /// The bytes read and the bytes written, as masks that can be cut down to some lanes.
    pub sources: Strips,
    pub results: Strips,
    /// The same bytes, each merged into as few runs as can be, in rising order.
    pub reads: Vec<Range<usize>>,
    pub writes: Vec<Range<usize>>,
    pub pieces: Vec<Piece>,
    pub sent: Option<SendInfo>,
}

/// Whether a check has to know where the message goes.
fn needs_addresses(message: Option<Message>) -> bool {
    match message {
        // Scratch space, or a prologue's load of the driver's data.
        Some(Message::Memory(access)) => {
            matches!(access.space, Space::Scratch | Space::SurfaceState(_))
                || matches!(
                    (access.space, access.shape),
                    (Space::Stateless | Space::Flat, message::Shape::Block { .. })
                )
        }
        Some(Message::Graphics(Graphics::Urb(_))) => true,
        _ => false,
    }
}

fn has_target_header(message: Option<Message>) -> bool {
    match message {
        Some(Message::Graphics(Graphics::TargetRead { .. })) => true,
        Some(Message::Graphics(Graphics::TargetWrite(write))) => write.header,
        _ => false,
    }
}

impl Plan {
    /// The instruction's plan, or `None` if its footprint depends on a register's value.
    pub fn fixed(generation: Generation, instruction: &Instruction) -> Option<Self> {
        let depends = Cell::new(false);
        let value = |_, _| {
            depends.set(true);
            Value::exactly(0)
        };
        let plan = Self::new(generation, instruction, &value, u32::MAX);
        (!depends.get()).then(|| Self {
            is_fixed: true,
            inputs: plan.sent.is_none().then(|| plan.inputs()),
            ..plan
        })
    }

    fn inputs(&self) -> Box<[(u32, u64)]> {
        let flags = self.uses_flags.then_some(storage::FLAGS);
        let mut all = BTreeMap::<_, u64>::new();
        for (word, mask) in self.reads.iter().cloned().chain(flags).flat_map(words) {
            *all.entry(word as u32).or_default() |= mask;
        }
        all.into_iter().collect()
    }

    fn new(
        generation: Generation,
        instruction: &Instruction,
        value: &dyn Fn(Range<usize>, Option<u8>) -> Value,
        on: u32,
    ) -> Self {
        let mut pieces = Vec::new();
        let sent = footprint(generation, instruction, value, &mut pieces);
        let [reads, writes] = [false, true].map(|is_result| {
            let own = pieces
                .iter()
                .filter(|piece| (piece.role == Role::Result) == is_result && applies(piece, on));
            let mut runs: Vec<_> = own.map(Piece::bytes).collect();
            runs.sort_unstable_by_key(|bytes| bytes.start);
            runs.dedup_by(|next, run| {
                let joins = next.start <= run.end;
                if joins {
                    run.end = run.end.max(next.end);
                }
                joins
            });
            runs
        });
        let has_header = pieces
            .iter()
            .any(|piece| piece.role == Role::Payload(Purpose::Header))
            || has_target_header(sent.and_then(|sent| sent.message));
        Self {
            is_fixed: false,
            sources: strips(pieces.iter().filter(|piece| piece.role != Role::Result)),
            results: strips(pieces.iter().filter(|piece| piece.role == Role::Result)),
            end: [&reads, &writes]
                .iter()
                .filter_map(|runs| Some(runs.last()?.end))
                .fold(0, usize::max),
            dwords_of_r0: (0..8).fold(0, |all, dword| {
                let is_written = overlap(&writes, &[of_grf(4 * dword..4 * dword + 4)]).is_some();
                all | u8::from(is_written) << dword
            }),
            inputs: None,
            lanes: u32::MAX >> (32 - instruction.exec_size.clamp(1, 32)),
            predication: Predication::of(instruction),
            uses_flags: instruction.predicate.is_some() || writes_flag(instruction),
            is_predicated: is_predicated(instruction),
            is_plain: sent.is_none_or(|sent| !has_header && !needs_addresses(sent.message)),
            reaches_slm: matches!(
                sent.and_then(|sent| sent.message),
                Some(Message::Memory(access)) if access.space == Space::Slm
            ),
            reach: Reach::of(sent.and_then(|sent| sent.message), &pieces),
            pieces,
            sent,
            reads,
            writes,
        }
    }
}

/// The latest plan of an instruction whose footprint depends on registers. On Xe3 most `send`s
/// gather their payload through s0, which holds the same list each time.
#[derive(Default)]
pub(crate) struct LatestPlan(Mutex<Option<Resolved>>);

struct Resolved {
    on: u32,
    /// The bytes that the footprint depends on, each with the value that it had.
    inputs: Vec<(Range<usize>, u32)>,
    plan: Arc<Plan>,
}

impl LatestPlan {
    /// The plan for the registers as they are `now`. Its runs leave out the lanes that are not
    /// `on`, whose addresses may be garbage.
    pub fn resolve(
        &self,
        generation: Generation,
        instruction: &Instruction,
        now: &Registers,
        on: u32,
    ) -> Arc<Plan> {
        let predication = Predication::of(instruction);
        let on = on & predication.map_or(!0, |predication| predication.holding(now.flags()));
        let stored = |bytes: &Range<usize>| now.stored(bytes.clone()) as u32;
        if let Some(latest) = &*lock(&self.0)
            && latest.on == on
            && (latest.inputs.iter()).all(|(bytes, value)| stored(bytes) == *value)
        {
            return Arc::clone(&latest.plan);
        }
        let inputs = RefCell::new(Vec::new());
        let value = |bytes, _| {
            let value = stored(&bytes);
            inputs.borrow_mut().push((bytes, value));
            Value::exactly(value)
        };
        let plan = Arc::new(Plan::new(generation, instruction, &value, on));
        let mut inputs = inputs.into_inner();
        inputs.dedup();
        *lock(&self.0) = Some(Resolved {
            on,
            inputs,
            plan: Arc::clone(&plan),
        });
        plan
    }
}

/// Whether two runs have a byte in common.
pub(crate) fn meet(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The first byte that two sets of runs share.
pub(crate) fn overlap(some: &[Range<usize>], others: &[Range<usize>]) -> Option<usize> {
    let shared = |a: &Range<usize>| {
        others
            .iter()
            .find(|b| meet(a, b))
            .map(|b| a.start.max(b.start))
    };
    some.iter().find_map(shared)
}
