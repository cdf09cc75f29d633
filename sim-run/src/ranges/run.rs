//! The choices that one run compares: a fragment shader's widths, and rebound code against the
//! code as it was compiled, or a proposed layout against the hardware's.
//!
//! Each further run is one of a copy of the input, from its start. So it begins with the same memory
//! and caches as the first, and leaves nothing in the record.

use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use itertools::Itertools;

use super::{Choice, Orders, Scope, compare};
use crate::input::Input;
use crate::record::{Kernel, Record, Usage};
use crate::replay::Replay;
use crate::scenario::schema::WidthChoice;
use crate::simulator::{Mode, Plan};
use crate::submit;

/// The comparisons of a run of `input` that gave `record`.
pub(crate) fn of_run(input: &Input, record: &Record, plan: &Plan) -> Orders {
    let is_sound = record.stopped.is_none() && record.findings.is_empty();
    if plan.ranges == Scope::Off || record.cycles.is_none() || !is_sound {
        return Orders::default();
    }
    let machine = Arc::new(record.machine.clone());
    let order = |all: Option<Vec<(String, Input, Usage)>>| {
        let choice = |(name, input, usage)| Choice::of_input(name, input, (&machine, usage), plan);
        compare(all?.into_iter().map(choice).collect(), plan.ranges)
    };
    Orders {
        widths: order(match input {
            Input::Scenario(_) => widths_of_scenario(input, record),
            Input::Replay(replay) => widths_of_draw(replay, record, plan),
        }),
        rebinding: order(rebinding(input, record)),
    }
}

fn width_name(kernel: &Kernel) -> String {
    match kernel.polygons() {
        1 => kernel.layout.simd.to_string(),
        polygons => format!("{} with {polygons} polygons", kernel.layout.simd),
    }
}

fn widths_of_scenario(input: &Input, record: &Record) -> Option<Vec<(String, Input, Usage)>> {
    // Of widths with equal cycles, the report calls the one with the fewest instructions the fastest.
    let widths = record.details.iter().enumerate();
    let widths = widths.sorted_by_key(|(_, own)| own.counters.instructions());
    let widths = widths.map(|(index, own)| {
        let usage = record.usage_of_width(index)?;
        Some((width_name(&own.kernel), input.at_width(index), usage))
    });
    widths.collect()
}

/// A driver enables several widths at once, so the chosen draw is first timed with each alone. A
/// check is asked about faults, and does without.
fn widths_of_draw(
    replay: &Replay,
    record: &Record,
    plan: &Plan,
) -> Option<Vec<(String, Input, Usage)>> {
    let widths = record.profiles.iter();
    let widths = widths.filter(|own| own.first.is_some() && own.kernel.layout.stage == Stage::Fs);
    let widths = Vec::from_iter(widths);
    let is_drawn = widths.iter().any(|own| own.sum.is_some());
    if replay.settings.dispatch.is_none() || record.is_checked || widths.len() < 2 || !is_drawn {
        return None;
    }
    let widths = widths.into_iter().map(|own| {
        let mut alone = replay.clone();
        alone.settings.shader = WidthChoice {
            simd: Some(own.kernel.layout.simd.lanes()),
            polygons: Some(own.kernel.polygons()),
        };
        let alone = Input::Replay(Box::new(alone));
        let usage = alone.usage_on(&record.machine, plan)?;
        Some((width_name(&own.kernel), alone, usage))
    });
    widths.collect()
}

fn rebinding(input: &Input, record: &Record) -> Option<Vec<(String, Input, Usage)>> {
    if let Some(real) = &record.on_real_layout {
        return Some(vec![
            ("real".to_owned(), input.on_real_layout()?, real.clone()),
            ("proposed".to_owned(), input.clone(), record.usage()?),
        ]);
    }
    let is_rebound = (record.profiles.iter()).any(|own| own.kernel.rebound().is_some());
    let before = record.as_compiled.as_ref().filter(|_| is_rebound)?;
    let mut compiled = input.clone();
    *compiled.rebind_mut() = None;
    Some(vec![
        ("as compiled".to_owned(), compiled, before.usage()?),
        ("rebound".to_owned(), input.clone(), record.usage()?),
    ])
}

impl<'a> Choice<'a> {
    /// A choice that is all of an input, of which a run on `machine` with `plan` came to `usage`.
    pub fn of_input(
        name: String,
        input: Input,
        (machine, usage): (&Arc<Machine>, Usage),
        plan: &'a Plan,
    ) -> Self {
        Self {
            name,
            machine: machine.clone(),
            usage,
            simulate: Box::new(move |machine| Some(input.usage_on(machine, plan)?.cycles())),
        }
    }
}

impl Input {
    /// A scenario with only one of its widths. Any other input stays as it is.
    pub(crate) fn at_width(&self, index: usize) -> Self {
        let mut input = self.clone();
        if let Self::Scenario(scenario) = &mut input {
            scenario.shaders = Vec::from_iter(scenario.shaders.get(index).cloned());
        }
        input
    }

    /// Times the input on another machine, as `plan` would, but with nothing observed or kept.
    pub(crate) fn usage_on(&self, machine: &Machine, plan: &Plan) -> Option<Usage> {
        let mut plan = Plan {
            monitor: plan.monitor.clone(),
            instruction_limit: plan.instruction_limit,
            patch: plan.patch.clone(),
            ..plan.options.into()
        };
        if plan.options.mode == Mode::Checked {
            plan.options.mode = Mode::Timed;
        }
        let record = match self.clone() {
            Self::Scenario(mut scenario) => {
                scenario.machine = machine.clone();
                scenario.expected.clear();
                submit::run(&scenario, plan)
            }
            Self::Replay(mut replay) => {
                replay.machine = machine.clone();
                replay.run_alone(plan)
            }
        };
        record.ok().filter(|own| own.stopped.is_none())?.usage()
    }
}
