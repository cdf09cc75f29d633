//! Binds a compiled shader to another payload layout and another register budget.
//!
//! The passes, in order: [`target`] settles the new layout; [`pull`] adds loads for what it lacks;
//! [`variables`] recovers the live ranges; [`allocate`] spills and places them; [`emit`] writes the
//! new code; [`scoreboard`] annotates it; and [`verify`] proves it against the old.

mod allocate;
mod analysis;
mod binder;
mod candidates;
mod choices;
mod code;
mod driver;
mod edit;
mod emit;
mod operand;
mod order;
mod place;
mod pull;
mod rebound;
mod refusal;
mod scoreboard;
mod subject;
mod summary;
pub mod symbolic;
mod target;
mod variables;
mod verify;

use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::Entry;
use eusim_isa::{InstIndex, Program};

use self::analysis::Analysis;
use self::binder::Binder;
pub use self::choices::{Budget, Choices};
pub use self::driver::DriverBuffers;
use self::edit::Edited;
use self::pull::Pulls;
pub use self::rebound::Rebound;
pub use self::refusal::{Refusal, Violation};
pub use self::subject::Subject;
pub use self::summary::{Added, Costs, Summary};
use self::target::Target;
use self::variables::Variables;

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
    let (assumed, generation) = (&subject.assumed, program.isa.generation);
    let analysis = Analysis::new(program, &subject.entry)?;
    let needs = target::needs(assumed, &analysis.liveness().at_entry);
    let target = Target::new(subject, &needs, choices)?;
    let pulls = Pulls::new(subject, &analysis, &needs, &target.layout)?;

    let size = generation.grf_size().0;
    let registers = assumed.fields.iter().flat_map(|field| {
        let kept = (field.bytes.start.0 / size..field.bytes.end.0.div_ceil(size))
            .filter(|&register| !pulls.filled.contains(register as usize));
        kept.map(|register| {
            field.bytes.start.max(Bytes(register * size))
                ..field.bytes.end.min(Bytes((register + 1) * size))
        })
    });
    let entry = Entry {
        delivered: Some(registers.collect()),
        start: InstIndex(0),
        loaded: Vec::new(),
        ..subject.entry
    };
    let loads = pulls.count();
    let Edited {
        program: pulling,
        origins,
    } = pulls.insert(&analysis)?;
    drop(analysis);
    let analysis = Analysis::new(&pulling, &entry)?;
    let liveness = analysis.liveness();
    let binder = Binder {
        variables: Variables::new(&analysis, &liveness.around),
        deliveries: target::deliveries(
            &target::needs(assumed, &liveness.at_entry),
            &target.layout,
        )?,
        analysis: &analysis,
        live: &liveness.around,
        entry: Entry {
            always_on: entry.always_on,
            clear_bits: entry.clear_bits,
            ..Entry::of_layout(InstIndex(0), &target.layout)
        },
        payload: target.layout.first_free,
        scratch: subject.scratch,
    };

    let before = Costs::new(machine, program, &subject.entry, assumed);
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
            bound => break (bound?, allocation.threads),
        }
    };
    let origin = |&at: &Option<usize>| Some(program.instructions[origins[at?]?].0);
    Ok(Rebound {
        origins: bound.origins.iter().map(origin).collect(),
        constants: subject.constants,
        summary: Summary {
            budget,
            threads_per_eu,
            hypothetical: !target.order.is_empty(),
            inexact: false,
            added: Added {
                loads,
                ..bound.added
            },
            before,
            after: Costs::new(machine, &bound.program, &binder.entry, &target.layout),
        },
        program: Arc::new(bound.program),
        payload: target.payload,
        proposed: (!target.order.is_empty()).then(|| Arc::new(target.layout)),
        scratch: bound.scratch,
        scratch_unit: program.scratch_unit(),
    })
}
