//! The bindless thread dispatcher. A lane takes a stack ID from its subslice, and hands it from
//! shader to shader by spawn messages until one releases it. So a lane never changes its subslice.
//!
//! A compute walker in BTD mode gives each lane one of its subslice's 2,048 *stack IDs*, and waits
//! while too few are free. A *spawn* message hands the ID to the shader that a *shader record*
//! names, or releases it. The walker and all that it spawns are one dispatch.
//!
//! - Lanes with the same record and global arguments share a thread,
//!   of the record's width. Its payload has the stack IDs, and the addresses of the global and
//!   local arguments.
//! - A thread starts when it is full, when its subslice is idle, or after `3DSTATE_BTD`'s timeout.
//!   It goes before new groups.
//! - A spawn takes effect at the end of its thread's last window, so most timeouts make no
//!   difference.
//! - Threads have the walker's registers. On Xe3, all take the largest allocation of any record.
//! - The shader type in r0.3 is assumed to be 4. Mesa names only 0 to 3, and reads none.
//!
//! It is an error to name a stack that the thread does not hold, or to lose so many that no group
//! can start. Endless calls stop at `instruction_limit`, where each thread since the last release
//! counts as 64 instructions.

mod buckets;
mod callees;
mod dispatcher;
mod roots;
mod threads;

use eusim_core::bindless::Bindless;
use eusim_core::counters::{DrawCounters, Statistics};
use eusim_core::size::Bytes;
use eusim_units::Memory;

use self::callees::Callees;
pub use self::callees::{Callee, Loader};
use self::dispatcher::Dispatcher;
pub use self::roots::Roots;
use self::threads::BindlessThreads;
use crate::compute::{ComputeThreads, Demand, GroupNeeds};
use crate::job::{Program, Programs, Resources};
use crate::payload::{Filler, Inputs};
use crate::{DispatchError, Gpu};

impl Gpu {
    /// Runs `roots` and all that they spawn. The counters are those of
    /// the walker's kernel, if there is one, and then of each callee as it was loaded.
    pub fn spawn(
        &mut self,
        memory: &mut Memory,
        roots: Roots,
        state: &Bindless,
        load: Loader,
    ) -> Result<DrawCounters, DispatchError> {
        let machine = self.machine().clone();
        let (mut programs, mut root) = (Vec::new(), None);
        let mut grfs = state.grfs;
        if let Roots::Walker { code, state } = roots {
            programs.push(self.walked(code, state, &Demand::new(&machine, state, 1)?)?);
            root = Some(ComputeThreads::new(&programs[0].layout, state, memory)?);
            grfs = grfs.max(state.grfs);
        }
        let (threads, slm) = programs
            .first()
            .map_or((1, Bytes(0)), |root| (root.threads_per_group, root.slm));
        let needs = GroupNeeds {
            grfs,
            threads,
            slm,
            ..GroupNeeds::default()
        };
        let demand = Demand::of_group(&machine, needs, 1)?;
        let resources = Resources {
            fusion_disabled: false,
            subslices: machine.subslices,
            slots: demand.slots,
            grfs: demand.allocation.grfs,
            slm,
        };
        let (callees, options) = (Callees::new(), self.options);
        let threads = BindlessThreads {
            root,
            callees: &callees,
        };
        let mut add_callee = |memory: &mut Memory, record| {
            let shader = state.shader(machine.isa.generation, record);
            let Callee { shader, code } =
                load(memory, shader).map_err(|error| DispatchError::Bindless(error.to_string()))?;
            let needs = GroupNeeds {
                grfs: shader.grfs,
                threads: 1,
                ..GroupNeeds::default()
            };
            let own = Demand::of_group(&machine, needs, 1)?;
            let (layout, grfs) = (shader.layout(machine.isa.generation)?, own.allocation.grfs);
            let program = Program {
                bindings: shader.bindings,
                ..Program::new(
                    code,
                    shader.kernel_start,
                    layout.clone(),
                    grfs.min(resources.grfs),
                    &options,
                )?
            };
            let filler = Filler::new(&layout, Inputs::of_bindless(&layout, &shader));
            callees.push((filler, program));
            Ok(layout)
        };
        let root = programs.first().map(|root| root.layout.clone());
        let limit = options.instruction_limit;
        let mut dispatcher = Dispatcher::new(
            (roots, root),
            resources.subslices,
            state.timeout,
            limit,
            &mut add_callee,
        );
        tracing::debug!(timed = options.timed, "spawn");
        let totals = self.run(
            (&threads, &mut dispatcher),
            Programs(&programs, &callees),
            resources,
            memory,
            None,
        )?;
        Ok(totals.of_kernels(dispatcher.into_counters(), Statistics::default()))
    }
}
