//! Binds a compiled shader to another payload layout and another register budget.
//!
//! The passes, in order: [`target`] settles the new layout; [`adapt`] adds the code that it needs;
//! [`unspill`], [`repeat`] and [`schedule`] suit that to the budget; [`variables`] recovers the live
//! ranges; [`allocate`] spills and places them; [`transfers`] plans the spills and fills; [`emit`]
//! writes the new code; and [`scoreboard`] annotates it. [`verify`] proves their work.

mod adapt;
mod allocate;
mod analysis;
mod arrange;
mod binder;
mod candidates;
mod choices;
mod code;
mod computed;
mod draft;
mod driver;
mod edit;
mod effects;
mod emit;
mod estimate;
mod gaps;
mod need;
mod operand;
mod order;
mod place;
mod prologue;
pub mod proposal;
mod pull;
mod rebound;
mod refusal;
mod repeat;
mod room;
mod schedule;
mod scoreboard;
mod shape;
mod subject;
mod summary;
pub mod symbolic;
mod target;
mod transfers;
mod unpack;
mod unspill;
mod untouched;
mod variables;
mod vector;
mod verify;

use std::sync::Arc;

use eusim_core::layout::FieldKind;
use eusim_core::machine::Machine;
use eusim_core::size::Grfs;
use eusim_isa::analysis::Entry;
use eusim_isa::{InstIndex, Program};

use self::adapt::Adapted;
use self::analysis::Analysis;
use self::binder::Binder;
pub use self::choices::{Budget, Choices, PushBy};
pub use self::computed::LocalIds;
pub use self::driver::DriverBuffers;
pub use self::prologue::Loaded;
pub use self::rebound::Rebound;
pub use self::refusal::Refusal;
pub use self::subject::{Compiler, Subject};
pub use self::summary::{Added, Costs, Summary};
pub use self::target::proposed_layout;
pub use self::verify::Violation;

const MOST_INSTRUCTIONS: usize = 200_000;

pub fn rebind(
    machine: &Machine,
    program: &Program,
    subject: &Subject,
    choices: &Choices,
) -> Result<Rebound, Refusal> {
    if program.instructions.len() > MOST_INSTRUCTIONS {
        return Err(Refusal::Limit("it has more than 200,000 instructions"));
    }
    match attempt(machine, program, subject, choices, false) {
        Err(Refusal::SpillsWithoutHeader) => attempt(machine, program, subject, choices, true),
        result => result,
    }
}

fn attempt(
    machine: &Machine,
    program: &Program,
    subject: &Subject,
    choices: &Choices,
    keeps_header: bool,
) -> Result<Rebound, Refusal> {
    let Adapted {
        target,
        draft,
        mut homes,
        loads,
        added,
        is_inexact,
    } = adapt::adapt(program, subject, choices, keeps_header)?;
    let (assumed, origins) = (&subject.assumed, &draft.origins);
    let analysis = Analysis::new(&draft.program, &draft.entry)?;
    let liveness = analysis.liveness();
    let expected = liveness.around[0].before;
    homes.retain(|&register, _| expected.contains(register));
    if let Some(lost) = expected.iter().find(|own| !homes.contains_key(own)) {
        let field = assumed.field_at(Grfs(lost as u32).bytes(assumed.generation));
        return Err(Refusal::Undelivered(
            field.map_or(FieldKind::Header, |own| own.kind),
        ));
    }
    let binder = Binder {
        machine,
        loads: &loads,
        compiler: subject.compiler,
        compiled_for: subject.grfs,
        deliveries: homes,
        analysis: &analysis,
        live: &liveness.around,
        entry: Entry {
            always_on: draft.entry.always_on,
            clear_bits: if target.has_header() {
                draft.entry.clear_bits
            } else {
                0
            },
            ..Entry::of_layout(InstIndex(0), &target.layout)
        },
        payload: target.layout.first_free,
        scratch: subject.scratch,
    };

    let before = Costs::new(machine, program, &subject.entry, assumed, loads.loaded[0]);
    let (mut budget, may_grow) = match choices.registers {
        None => (subject.grfs, false),
        Some(Budget::Registers(registers)) => (registers, false),
        Some(Budget::Share(share)) => (Grfs(before.peak.0 * u32::from(share.0) / 100), true),
    };
    let (bound, threads_per_eu) = loop {
        let allocation = machine
            .eu
            .allocation(budget)
            .ok_or(Refusal::NoAllocation(budget))?;
        match binder.bind(budget) {
            Err(
                Refusal::OverBudget { at_least, .. }
                | Refusal::PayloadOverBudget {
                    payload: at_least, ..
                },
            ) if may_grow && at_least <= subject.grfs => budget = at_least,
            Err(refusal @ Refusal::OverBudget { .. }) => {
                return Err(analysis.wider_than(budget).unwrap_or(refusal));
            }
            Err(Refusal::Unverified {
                cause: Violation::LostHeader { .. },
                ..
            }) if !target.has_header() => {
                return Err(Refusal::SpillsWithoutHeader);
            }
            bound => break (bound?, allocation.threads),
        }
    };
    if bound.added.spills + bound.added.fills > 0 && !target.has_header() {
        return Err(Refusal::SpillsWithoutHeader);
    }
    let origin = |&at: &Option<usize>| Some(program.instructions[origins[at?]?].0);
    Ok(Rebound {
        origins: bound.origins.iter().map(origin).collect(),
        constants: subject.constants,
        summary: Summary {
            budget,
            threads_per_eu,
            hypothetical: target.is_hypothetical,
            inexact: is_inexact,
            is_trimmed: choices.drop_unread && choices.with.is_empty(),
            added: Added {
                loads: added.loads,
                unpacks: added.unpacks,
                ..bound.added
            },
            before,
            after: Costs::new(
                machine,
                &bound.program,
                &binder.entry,
                &target.layout,
                loads.loaded[1],
            ),
        },
        program: Arc::new(bound.program),
        payload: target.payload,
        proposed: target.is_proposed.then(|| Arc::new(target.layout)),
        scratch: bound.scratch,
        scratch_unit: program.scratch_unit(),
    })
}
