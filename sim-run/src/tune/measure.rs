//! Prepares or simulates one point, and holds its results against the baseline's.

use std::collections::BTreeMap;

use eusim_core::layout::FieldKind;
use eusim_core::limiter::Resource;
use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_data::{Digest, Picture};
use eusim_isa::analysis::Analysis;

use super::result::{KernelCosts, Payload, Run};
use crate::error::{Error, invalid};
use crate::input::{Input, ended};
use crate::record::{DifferenceCause, Packing, Profile, Record, Usage};
use crate::simulator::{Mode, Options, Plan};
use crate::submit;
use crate::sweep::{self, Changes, Contents, Point};

/// A point's kernels, rebound and not run.
pub(super) struct Prepared {
    /// A digest of the code and of how it starts. Points that share it would run alike.
    pub fingerprint: String,
    pub kernels: Vec<KernelCosts>,
    pub is_inexact: bool,
}

/// A point that ran to its end.
pub(super) struct Measured {
    pub run: Run,
    pub usage: Usage,
    pub outputs: Outputs,
    /// The finding or the expectation that failed, if one did.
    pub failure: Option<String>,
    /// How the results differ from the baseline's, if they do.
    pub departure: Option<String>,
}

/// What a run left in memory.
pub(super) struct Outputs {
    buffers: BTreeMap<String, Contents>,
    /// A draw's render targets, if it has no other output.
    pictures: BTreeMap<u8, Picture>,
}

/// Runs an input with the cycles that `eusim run` would count.
pub(super) fn record(input: &Input, plan: Plan) -> Result<Record, Error> {
    let record = match input {
        Input::Scenario(scenario) => submit::run(scenario, plan),
        // What earlier dispatches leave can be shared only on the machine that they were replayed on.
        Input::Replay(replay)
            if replay.machine == replay.file.machine && replay.settings.seed == 0 =>
        {
            replay.run_alone(plan)
        }
        Input::Replay(replay) => replay.run(plan),
    };
    ended(input.path(), record?)
}

/// The user's kernels in the chosen dispatch, or in a scenario.
pub(super) fn profiles(record: &Record) -> impl Iterator<Item = &Profile> {
    record.profiles.iter().filter(|own| own.first.is_some())
}

pub(super) fn prepare(input: &Input, options: Options) -> Result<Prepared, Error> {
    let plan = Plan {
        only_prepares: true,
        ..Options {
            mode: Mode::Timed,
            ..options
        }
        .into()
    };
    let (record, mut digest) = (record(input, plan)?, Digest::new());
    let mut kernels = Vec::new();
    for profile in profiles(&record) {
        let costs = costs(&record.machine, profile);
        let kernel = &profile.kernel;
        digest.add_debug(&(&kernel.layout, costs.threads_per_eu, kernel.entry.start));
        (kernel.program.instructions.iter()).for_each(|own| digest.add_debug(own));
        kernels.push(costs);
    }
    // Under a driver, a kernel that is refused runs as it was compiled.
    let rebindings = || profiles(&record).filter_map(|own| own.kernel.rebinding.as_ref());
    if let Some(refusal) = rebindings().find_map(|own| own.as_ref().err()) {
        let cause = invalid!("it cannot be rebound: {refusal}");
        return Err(Error::input(input.path(), cause));
    }
    Ok(Prepared {
        fingerprint: digest.finish(),
        kernels,
        is_inexact: rebindings().flatten().any(|own| own.inexact),
    })
}

fn costs(machine: &Machine, Profile { kernel, sum, .. }: &Profile) -> KernelCosts {
    let (layout, Analysis { pressure, usage }) = (&kernel.layout, kernel.analysis());
    let allocation = machine.eu.allocation(kernel.grfs);
    let constants = layout.fields.iter().filter(|own| own.kind.is_constant());
    let inputs = layout.fields.iter().filter_map(|own| match own.kind {
        FieldKind::Attribute { slot }
        | FieldKind::VertexAttribute { slot, .. }
        | FieldKind::PatchAttribute { slot }
        | FieldKind::Setup { slot, .. } => Some(slot + 1),
        _ => None,
    });
    let summary = kernel.rebound();
    let payload = Payload {
        bytes: layout.size().0,
        loaded: summary.map_or(0, |own| own.after.loaded.size.0),
        constants: (constants.map(|own| own.size().grfs(layout.generation).0)).sum(),
        inputs: inputs.max().unwrap_or(0),
        fields: layout.fields.iter().map(|own| own.kind).collect(),
    };
    KernelCosts {
        stage: layout.stage,
        simd: layout.simd.lanes(),
        polygons: kernel.polygons(),
        threads: sum.as_ref().map_or(0, |own| own.threads),
        lanes: sum.as_ref().map_or(0, |own| match own.packing {
            Packing::Lanes { helpers, .. } => own.invocations + helpers,
            Packing::Groups { .. } => own.invocations,
        }),
        own_cycles: sum.as_ref().and_then(|own| own.own_cycles).unwrap_or(0),
        thread_cycles: (sum.as_ref().and_then(|own| own.timing)).map_or(0, |own| own.thread_cycles),
        as_compiled: Payload {
            loaded: summary.map_or(0, |own| own.before.loaded.size.0),
            ..payload.clone()
        },
        payload,
        peak_registers: pressure.peak.live.0,
        thread_registers: allocation.map_or(kernel.grfs, |own| own.grfs).0,
        threads_per_eu: allocation.map_or(0, |own| own.threads),
        spills: usage.spills,
        fills: usage.fills,
        added: summary.map(|own| own.added),
    }
}

/// `stage` is the one whose pressure counts. Without it, that is the one that takes the most time.
pub(super) fn measure(
    input: &Input,
    record: &Record,
    stage: Option<Stage>,
) -> Result<Measured, Error> {
    let Point { buffers, .. } = sweep::point_of(input, record)?;
    let timed = record.limits.first().zip(record.cycles).zip(record.usage());
    let ((limited, cycles), usage) =
        timed.ok_or_else(|| Error::input(input.path(), "no kernel ran"))?;
    let timing = limited.longest.timing;
    let kernels = Vec::from_iter(profiles(record).map(|own| costs(&record.machine, own)));
    let stage = stage.or_else(|| main_stage(&kernels));
    let stage = stage.ok_or_else(|| Error::input(input.path(), "no kernel ran"))?;
    let ran = (kernels.iter()).filter(|own| own.stage == stage && own.threads > 0);
    let busy = Resource::ALL.into_iter().filter_map(|resource| {
        let busy = timing.limit_of(resource).busy.filter(|&own| own > 0.0);
        Some((resource.code(), busy?))
    });
    let run = Run {
        cycles,
        instructions: usage.instructions(),
        stage,
        peak_registers: ran.map(|own| own.peak_registers).max().unwrap_or(0),
        limiter: limited.resource,
        busy: busy.collect(),
        hypothetical: record.is_hypothetical(),
        inexact: record.is_inexact(),
        largest_difference: None,
        kernels,
        timing,
    };
    Ok(Measured {
        run,
        usage,
        outputs: Outputs::new(record, buffers),
        failure: record.failure(),
        departure: None,
    })
}

impl Measured {
    /// Holds a rebound point against its own code as compiled, which ran beside it in `record`. That
    /// comparison leaves out undefined values, and allows an inexact layout its rounding. Says how the
    /// results differ otherwise.
    pub fn departure_from_compiled(&mut self, record: &Record) -> Option<String> {
        let Some(results) = &record.results else {
            return Some(
                "its results cannot be compared with those of the code as compiled".into(),
            );
        };
        let mut outputs = results.outputs.iter();
        let Some(output) = outputs.find(|own| own.cause != DifferenceCause::Rounding) else {
            self.run.largest_difference = results.largest().cloned();
            return None;
        };
        let cause = match output.cause {
            DifferenceCause::Order => "; it depends on the order of threads",
            _ => "",
        };
        Some(format!(
            "{} differs in {} of {} values, by up to {}{cause}",
            output.name, output.differing, output.written, output.largest
        ))
    }
}

/// The stage whose kernels take the most time.
fn main_stage(kernels: &[KernelCosts]) -> Option<Stage> {
    let time = |stage: &Stage| {
        let own = kernels.iter().filter(|own| own.stage == *stage);
        (own.map(|own| own.own_cycles).sum::<u64>(), *stage)
    };
    kernels.iter().map(|own| own.stage).max_by_key(time)
}

impl Outputs {
    fn new(record: &Record, buffers: BTreeMap<String, Contents>) -> Self {
        let writes_memory = profiles(record).any(|own| {
            let usage = own.kernel.analysis().usage;
            let others = [&usage.computed_surfaces, &usage.stateless];
            let mut surfaces = usage.surfaces.values().chain(others.into_iter().flatten());
            surfaces.any(|used| used.written || used.atomic)
        });
        let drawn = record.details.iter().filter(|_| !writes_memory);
        Self {
            buffers,
            pictures: drawn.flat_map(|own| own.targets.clone()).collect(),
        }
    }

    /// Says how these outputs are not those of `reference`. `changes` is what differs between the
    /// two points.
    pub fn departure(
        &self,
        reference: &Self,
        changes: Changes,
        is_scenario: bool,
    ) -> Option<String> {
        if is_scenario {
            let mut both = self.buffers.iter().filter(|(name, own)| {
                // Where an expectation makes room for this change, it has been the judge.
                let other = reference.buffers.get(*name);
                own.varies_with > changes
                    && other.is_some_and(|other| other.checksum != own.checksum)
            });
            let (name, own) = both.next()?;
            let mend = match changes == Changes::Code && own.is_float {
                true => format!(
                    "; other code may round otherwise, so give [expect.{name}] a `tolerance`"
                ),
                false => String::new(),
            };
            return Some(format!("`{name}` is not as in the baseline{mend}"));
        }
        let checksums = |outputs: &Self| {
            Vec::from_iter(outputs.buffers.values().map(|own| own.checksum.clone()))
        };
        if checksums(self) == checksums(reference) {
            return None;
        }
        match self.largest_step(reference) {
            // Another compilation may round otherwise, and has its buffers elsewhere.
            Some(0 | 1) if changes == Changes::Code => None,
            Some(steps @ 1..) => Some(format!(
                "its picture differs from the baseline's, by up to {steps} of 255"
            )),
            _ => Some("it writes other values than the baseline does".to_owned()),
        }
    }

    /// The most by which a channel of a pixel differs, if the pictures are all that was written.
    fn largest_step(&self, other: &Self) -> Option<u8> {
        let shape =
            |own: &Self| Vec::from_iter(own.pictures.iter().map(|(&at, own)| (at, own.size)));
        let pictures = self.pictures.values().zip(other.pictures.values());
        let channels = pictures.flat_map(|(own, other)| own.rgba.iter().zip(&other.rgba));
        let steps = channels.map(|(own, other)| own.abs_diff(*other));
        steps.max().filter(|_| shape(self) == shape(other))
    }
}
