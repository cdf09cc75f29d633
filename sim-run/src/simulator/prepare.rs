//! Readies a submission's kernels: rebinds them, enters them in the record, and gives each its observer.

use std::sync::Arc;

use eusim_check::trace::{Choice, ChosenThread, Trace, Tracer};
use eusim_check::{Contents, Contract, Watch};
use eusim_compare::dispatch::Role;
use eusim_core::layout::Layout;
use eusim_core::size::Grfs;
use eusim_device::LoadedKernel;
use eusim_eu::Observer;
use eusim_isa::analysis::Entry;
use eusim_rebind::{Choices, Compiler, Refusal, Summary};
use eusim_units::Memory;

use super::assumed::assumed_layout;
use super::error::SimulationError;
use super::pixel::PixelWatch;
use super::plan::Plan;
use super::rebinder::{Origins, Rebinder};
use super::submission::{Submission, id_of, name_of};
use crate::record::{Kernel, KernelId, Record, SourceMap};

type Rebinding = Option<Result<(Summary, Origins), Refusal>>;

/// A kernel that is ready to run.
pub(super) struct Prepared {
    pub id: KernelId,
    pub code: Arc<LoadedKernel>,
    observer: AnyObserver,
}

enum AnyObserver {
    None,
    Checker(Watch),
    Tracer(Tracer),
    Given(Box<dyn Observer>),
}

impl Prepared {
    pub fn code(&self) -> (&eusim_eu::Kernel, &dyn Observer) {
        let observer: &dyn Observer = match &self.observer {
            AnyObserver::None => &(),
            AnyObserver::Checker(watch) => watch,
            AnyObserver::Tracer(tracer) => tracer,
            AnyObserver::Given(observer) => &**observer,
        };
        (&self.code.kernel, observer)
    }

    pub fn into_trace(self) -> Option<Trace> {
        match self.observer {
            AnyObserver::Tracer(tracer) => tracer.finish(),
            _ => None,
        }
    }
}

/// The part of the simulator that works before the GPU does. A bindless dispatch calls on it while
/// the GPU runs, too.
pub(super) struct Preparer {
    pub plan: Plan,
    pub rebinder: Rebinder,
    pub record: Record,
    pub pixel: Option<Arc<PixelWatch>>,
}

impl Preparer {
    /// Readies each of the work's shaders, in their order.
    pub fn prepare(
        &mut self,
        submission: &mut Submission,
        memory: &mut Memory,
    ) -> Result<Vec<Prepared>, SimulationError> {
        let (role, generation) = (submission.role, self.record.machine.isa.generation);
        let metadata = submission.compiled_for.metadata.as_ref();
        let mut source = metadata.and_then(|own| own.source_map(&submission.code[0]));
        let rebindings = self.rebind(submission, memory)?;
        let contracts = match self.record.is_checked && role != Role::Leading {
            true => self.contracts(submission, &rebindings, memory)?,
            false => Vec::new(),
        };
        let is_shown = role == Role::Chosen || role == Role::Summed && self.record.dispatches == 0;
        let (mut contracts, mut prepared) = (contracts.into_iter(), Vec::new());
        let starts = submission.work.starts(generation)?.into_iter();
        for ((start, code), rebinding) in starts.zip(&submission.code).zip(rebindings) {
            // What the compiler says of the registers does not hold for rebound code.
            let is_as_compiled = !matches!(rebinding, Some(Ok(_)));
            let loaded = submission
                .work
                .pushed()
                .and_then(|pushed| pushed.loaded.clone());
            let kernel = Kernel {
                name: name_of(code, start.layout.stage),
                id: (!self.record.is_scenario).then(|| id_of(code, start.layout.stage)),
                identity: code.identity.clone(),
                program: code.kernel.program().clone(),
                info: submission
                    .compiled_for
                    .info
                    .clone()
                    .filter(|_| is_as_compiled),
                entry: Entry {
                    always_on: start.always_on,
                    loaded: Vec::from_iter(loaded.filter(|_| is_as_compiled)),
                    ..Entry::of_layout(
                        code.kernel.entry(start.at).unwrap_or_default(),
                        &start.layout,
                    )
                },
                layout: start.layout,
                // A state that the dispatcher is about to refuse may ask for any number.
                grfs: start.grfs.min(Grfs::MOST),
                source: source.take().map(|map| SourceMap {
                    origins: rebinding.clone().and_then(|own| Some(own.ok()?.1)),
                    ..map
                }),
                rebinding: rebinding.map(|own| own.map(|(summary, _)| summary)),
            };
            let id = self
                .record
                .enter(kernel, code.checksum, role >= Role::Summed);
            if self.record.is_checked && is_as_compiled {
                let assumed = assumed_layout(submission, prepared.len(), &self.record[id].kernel);
                self.record.add_assumption(id, assumed);
            }
            let (profile, shown) = (&self.record[id], self.plan.shown.filter(|_| is_shown));
            let checked = profile.checker.as_ref().zip(contracts.next());
            let layout = &profile.kernel.layout;
            let observer = match (checked, shown, &self.plan.observer) {
                (Some((checker, contract)), ..) => {
                    AnyObserver::Checker(checker.watch(contract, memory))
                }
                (
                    _,
                    Some(Choice {
                        thread: ChosenThread::Numbered(number),
                        with_steps,
                    }),
                    _,
                ) => AnyObserver::Tracer(Tracer::new(number, with_steps, layout.clone())?),
                (.., Some(make)) => AnyObserver::Given(make(&profile.kernel)),
                _ => (self.pixel.as_ref()).map_or(AnyObserver::None, |own| {
                    AnyObserver::Given(own.observer(id, layout))
                }),
            };
            let code = code.clone();
            prepared.push(Prepared { id, code, observer });
        }
        Ok(prepared)
    }

    /// A scenario asks about its one shader, so a refusal is an error. A driver's kernel that is
    /// refused runs as it was compiled, unless a proposed layout cannot work for the chosen dispatch.
    fn rebind(
        &mut self,
        submission: &mut Submission,
        memory: &mut Memory,
    ) -> Result<Vec<Rebinding>, SimulationError> {
        let Submission {
            work,
            code,
            compiled_for,
            rebind,
            role,
            ..
        } = submission;
        let mut rebindings = vec![None; code.len()];
        if rebind.is_none() && compiled_for.symbolic.is_none() {
            return Ok(rebindings);
        }
        let (generation, afresh) = (self.record.machine.isa.generation, Choices::default());
        let assumed = compiled_for
            .work
            .as_ref()
            .unwrap_or(work)
            .starts(generation)?;
        for (index, (start, assumed)) in work
            .starts(generation)?
            .into_iter()
            .zip(assumed)
            .enumerate()
        {
            let choices = rebind
                .as_ref()
                .filter(|choices| choices.applies_to(start.layout.stage));
            let choices = choices.or(compiled_for.symbolic.as_ref().map(|_| &afresh));
            let Some((choices, first)) = choices.zip(code[index].kernel.entry(start.at)) else {
                continue;
            };
            let layout = compiled_for.symbolic.clone().unwrap_or(assumed.layout);
            let code = &mut code[index];
            let compiler = match compiled_for.info.is_some() || compiled_for.metadata.is_some() {
                true => Compiler::Igc,
                false => Compiler::Mesa,
            };
            let origin = (first, layout, compiler);
            match (self.rebinder).rebind((work, index), code, origin, choices, memory) {
                Err(refusal)
                    if self.record.is_scenario
                        || *role == Role::Chosen && refusal.is_of_layout() =>
                {
                    let Layout { simd, stage, .. } = start.layout;
                    return Err(SimulationError::Rebinding(simd, stage, refusal));
                }
                result => rebindings[index] = Some(result),
            }
        }
        Ok(rebindings)
    }

    /// Gives the checker both sides of each shader's payload. Rebound code assumes what it gets.
    fn contracts(
        &self,
        submission: &Submission,
        rebindings: &[Rebinding],
        memory: &Memory,
    ) -> Result<Vec<Contract>, SimulationError> {
        let (generation, compiled_for) =
            (self.record.machine.isa.generation, &submission.compiled_for);
        let mut contracts = submission.work.contracts(generation, memory)?;
        let assumed = compiled_for.work.as_ref();
        let pushed = assumed.and_then(|work| work.pushed());
        let assumed = assumed
            .map(|work| work.contracts(generation, memory))
            .transpose()?;
        for (index, contract) in contracts.iter_mut().enumerate() {
            let machine = &self.record.machine;
            contract.bound_slm(machine);
            if matches!(rebindings[index], Some(Ok(_))) {
                continue;
            }
            contract.kernel = name_of(&submission.code[index], submission.work.stages()[index]);
            contract.compiled_from(submission.code[index].nir().cloned());
            if let Some(assumed) = &assumed {
                contract.assume(&assumed[index]);
            }
            if let Some(metadata) = &compiled_for.metadata {
                metadata.witness(contract, submission, machine, memory)?;
            }
            if let Some(pushed) = pushed {
                contract.assume_loaded(|thread| match pushed.loaded {
                    Some(_) => pushed.after_prologue(thread),
                    None => Contents::default(),
                });
            }
            for (field, &register) in &compiled_for.places {
                if !contract.assume_place(field, register) {
                    return Err(SimulationError::Place(field.clone()));
                }
            }
        }
        Ok(contracts)
    }
}
