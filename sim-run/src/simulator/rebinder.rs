//! Rebinds kernels as they are submitted, once for each way in which a kernel is started.

use std::collections::HashMap;
use std::sync::Arc;

use eusim_compare::dispatch::Work;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::size::Bytes;
use eusim_device::LoadedKernel;
use eusim_eu::Kernel;
use eusim_isa::InstIndex;
use eusim_rebind::{
    Choices, Compiler, DriverBuffers, LocalIds, Rebound, Refusal, Subject, Summary, rebind,
};
use eusim_units::Memory;

/// The offset in the old code of each instruction that rebinding has kept.
pub(super) type Origins = Arc<[Option<Bytes>]>;

struct Attempt {
    original: Arc<LoadedKernel>,
    subject: Subject,
    result: Result<(Rebound, Arc<LoadedKernel>), Refusal>,
}

pub(super) struct Rebinder {
    machine: Machine,
    driver_buffers: DriverBuffers,
    /// Earlier attempts, by the kernels' checksums. The choices are the same throughout a run.
    attempts: HashMap<u32, Vec<Attempt>>,
}

impl Rebinder {
    pub fn new(machine: &Machine) -> Self {
        Self {
            machine: machine.clone(),
            driver_buffers: DriverBuffers::new(machine),
            attempts: HashMap::new(),
        }
    }

    /// Frees what the kernels of the last dispatch were lent.
    pub fn finish(&mut self, memory: &mut Memory) {
        self.driver_buffers.release(memory);
    }

    /// Replaces the code of the work's `index`th shader, which starts at an instruction and assumes
    /// a layout, and programs the state that the new code needs.
    pub fn rebind(
        &mut self,
        (work, index): (&mut Work, usize),
        code: &mut Arc<LoadedKernel>,
        (start, assumed, compiler): (InstIndex, Layout, Compiler),
        choices: &Choices,
        memory: &mut Memory,
    ) -> Result<(Summary, Origins), Refusal> {
        let subject = match work {
            Work::Compute(state, _) => Subject {
                compiler,
                local_ids: match choices.proposal {
                    Some(_) => LocalIds::of(assumed.generation, state, memory),
                    None => Vec::new(),
                },
                ..Subject::of_dispatch(state, assumed, start, memory)
            },
            Work::Draw(draw) | Work::Rays(draw, _) => {
                Subject::of_draw(draw, index, assumed, start, memory)
            }
        };
        let attempts = self.attempts.entry(code.checksum).or_default();
        let known = attempts.iter().position(|attempt| {
            attempt.subject == subject
                && attempt.original.name == code.name
                && attempt.original.identity == code.identity
                && attempt.original.kernel.program() == code.kernel.program()
        });
        let known = known.unwrap_or_else(|| {
            let result =
                rebind(&self.machine, code.kernel.program(), &subject, choices).map(|rebound| {
                    let kernel = Kernel::new(rebound.program.clone(), Bytes(0), &self.machine);
                    (rebound, Arc::new(code.replaced_by(kernel)))
                });
            attempts.push(Attempt {
                original: code.clone(),
                subject,
                result,
            });
            attempts.len() - 1
        });
        let (rebound, new_code) = attempts[known].result.as_ref().map_err(Refusal::clone)?;
        match work {
            Work::Compute(state, _) => {
                rebound.program_dispatch(state, memory, &mut self.driver_buffers)?
            }
            Work::Draw(draw) | Work::Rays(draw, _) => {
                rebound.program_draw(draw, index, memory, &mut self.driver_buffers)?
            }
        }
        *code = new_code.clone();
        Ok((rebound.summary, rebound.origins.clone()))
    }
}
