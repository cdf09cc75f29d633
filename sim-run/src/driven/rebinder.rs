//! Rebinds a driver's kernels as they are dispatched. One that is refused runs as it was compiled.

use std::collections::HashMap;
use std::sync::Arc;

use eusim_core::dispatch::ComputeDispatch;
use eusim_core::draw::Draw;
use eusim_core::machine::Machine;
use eusim_core::size::Bytes;
use eusim_device::LoadedKernel;
use eusim_eu::Kernel;
use eusim_rebind::{Choices, Loans, Rebound, Refusal, Subject, Summary, rebind};
use eusim_units::Memory;

/// The code that runs for one of a driver's kernels.
pub(super) struct Bound {
    pub loaded: Arc<LoadedKernel>,
    /// Absent if none was asked for.
    pub rebinding: Option<Result<Summary, Refusal>>,
}

struct Attempt {
    original: Arc<LoadedKernel>,
    subject: Subject,
    result: Result<(Rebound, Arc<LoadedKernel>), Refusal>,
}

pub(super) struct Rebinder {
    machine: Machine,
    choices: Option<Choices>,
    loans: Loans,
    /// By the kernels' checksums.
    attempts: HashMap<u32, Vec<Attempt>>,
}

impl Bound {
    pub fn is_rebound(&self) -> bool {
        matches!(self.rebinding, Some(Ok(_)))
    }

    pub fn as_compiled(loaded: &Arc<LoadedKernel>) -> Self {
        Self {
            loaded: loaded.clone(),
            rebinding: None,
        }
    }
}

impl Rebinder {
    pub fn new(machine: &Machine, choices: Option<Choices>) -> Self {
        Self {
            machine: machine.clone(),
            choices,
            loans: Loans::new(machine),
            attempts: HashMap::new(),
        }
    }

    /// Frees what the kernels of the last dispatch were lent.
    pub fn finish(&mut self, memory: &mut Memory) {
        self.loans.give_back(memory);
    }

    pub fn dispatch(
        &mut self,
        loaded: &Arc<LoadedKernel>,
        state: &mut ComputeDispatch,
        memory: &mut Memory,
    ) -> Bound {
        let subject = self.choices.as_ref().and_then(|_| {
            let (layout, start) = (
                state.layout(self.machine.isa.generation).ok()?,
                loaded.kernel.entry(state.kernel_start)?,
            );
            Some(Subject::of_dispatch(state, layout, start, memory))
        });
        self.bind(loaded, subject, |rebound, loans| {
            rebound.program_dispatch(state, memory, loans)
        })
    }

    pub fn draw(
        &mut self,
        loaded: &[Arc<LoadedKernel>],
        draw: &mut Draw,
        memory: &mut Memory,
    ) -> Vec<Bound> {
        let bind = |(index, loaded): (usize, &Arc<LoadedKernel>)| {
            let subject = self.choices.as_ref().and_then(|_| {
                let shader = &draw.shaders[index];
                let (layout, start) = (
                    shader.layout(self.machine.isa.generation).ok()?,
                    loaded.kernel.entry(shader.kernel_start)?,
                );
                Some(Subject::of_draw(draw, index, layout, start, memory))
            });
            self.bind(loaded, subject, |rebound, loans| {
                rebound.program_draw(draw, index, memory, loans)
            })
        };
        loaded.iter().enumerate().map(bind).collect()
    }

    fn bind(
        &mut self,
        loaded: &Arc<LoadedKernel>,
        subject: Option<Subject>,
        program: impl FnOnce(&Rebound, &mut Loans) -> Result<(), Refusal>,
    ) -> Bound {
        let chosen = self.choices.as_ref().zip(subject);
        let Some((choices, subject)) =
            chosen.filter(|(choices, subject)| choices.applies_to(subject.assumed.stage))
        else {
            return Bound::as_compiled(loaded);
        };
        let attempts = self.attempts.entry(loaded.checksum).or_default();
        let known = attempts.iter().position(|attempt| {
            attempt.subject == subject
                && attempt.original.name == loaded.name
                && attempt.original.kernel.program() == loaded.kernel.program()
        });
        let known = known.unwrap_or_else(|| {
            let result =
                rebind(&self.machine, loaded.kernel.program(), &subject, choices).map(|rebound| {
                    let kernel = Kernel::new(rebound.program.clone(), Bytes(0), &self.machine);
                    (rebound, Arc::new(loaded.replaced_by(kernel)))
                });
            attempts.push(Attempt {
                original: loaded.clone(),
                subject,
                result,
            });
            attempts.len() - 1
        });
        let result = attempts[known].result.as_ref().map_err(Refusal::clone);
        match result.and_then(|both| program(&both.0, &mut self.loans).map(|()| both)) {
            Ok((rebound, loaded)) => Bound {
                loaded: loaded.clone(),
                rebinding: Some(Ok(rebound.summary)),
            },
            Err(refusal) => Bound {
                loaded: loaded.clone(),
                rebinding: Some(Err(refusal)),
            },
        }
    }
}
