//! The bindless thread dispatcher. A lane takes a stack ID from its subslice, and hands it from
//! shader to shader by spawn messages until one releases it. So a lane never changes its subslice.

mod buckets;
mod dispatcher;
mod threads;

use eusim_core::bindless::Bindless;
use eusim_core::counters::{DrawCounters, Statistics};
use eusim_core::dispatch::{ComputeDispatch, GpuAddress};
use eusim_core::draw::Shader;
use eusim_core::size::Bytes;
use eusim_eu::{Kernel, Observer};
use eusim_units::{Memory, UnitError};

use self::dispatcher::Dispatcher;
use self::threads::Payloads;
use crate::compute::{Demand, Filler, GroupNeeds};
use crate::job::{Found, Program, Programs, Room};
use crate::{DispatchError, Gpu};

/// Where the first lanes come from.
#[derive(Clone, Copy)]
pub enum Roots<'a> {
    /// Compute groups, each of whose lanes gets a stack.
    Walker {
        code: (&'a Kernel, &'a dyn Observer),
        state: &'a ComputeDispatch,
    },
    /// Lanes that are spawned with no thread before them, so that a shader can run alone.
    Lanes {
        count: u64,
        record: GpuAddress,
        global_arguments: GpuAddress,
        prepare: Prepare<'a>,
    },
}

/// Gets a lane's number, its subslice and its stack ID, before it is spawned.
type Prepare<'a> = &'a dyn Fn(&mut Memory, u64, u32, u16) -> Result<(), UnitError>;

/// What runs for a shader record.
pub struct Callee<'a> {
    pub shader: Shader,
    pub code: (&'a Kernel, &'a dyn Observer),
}

/// Gets the shader of each record that differs from those before it.
pub type Loader<'a, 'b> = &'b mut dyn FnMut(&mut Memory, Shader) -> Result<Callee<'a>, String>;

/// The callees so far. Subslices read them while the dispatcher adds more.
type Callees<'a> = boxcar::Vec<(Shader, Program<'a>)>;

impl Found for Callees<'_> {
    fn get(&self, index: usize) -> Option<&Program<'_>> {
        Some(&boxcar::Vec::get(self, index)?.1)
    }
}

impl Gpu {
    /// Runs `roots` and all that they spawn, starting with empty caches. The counters are those of
    /// the walker's kernel, if there is one, and then of each callee as it was loaded.
    pub fn spawn(
        &mut self,
        memory: &mut Memory,
        roots: Roots,
        state: &Bindless,
        load: Loader,
    ) -> Result<DrawCounters, DispatchError> {
        let machine = self.machine().clone();
        let (mut programs, mut filler) = (Vec::new(), None);
        let mut grfs = state.grfs;
        if let Roots::Walker { code, state } = roots {
            programs.push(self.walked(code, state, &Demand::new(&machine, state, 1)?)?);
            filler = Some(Filler::new(&programs[0].layout, state, memory)?);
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
        let room = Room {
            subslices: machine.subslices,
            slots: demand.slots,
            grfs: demand.allocation.grfs,
            slm,
        };
        let (callees, options) = (Callees::new(), self.options);
        let payloads = Payloads {
            root: programs.first().zip(filler),
            callees: &callees,
        };
        let mut enlist = |memory: &mut Memory, record| {
            let shader = state.shader(machine.isa.generation, record);
            let Callee { shader, code } = load(memory, shader).map_err(DispatchError::Bindless)?;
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
                    grfs.min(room.grfs),
                    &options,
                )?
            };
            callees.push((shader, program));
            Ok(layout)
        };
        let root = programs.first().map(|root| root.layout.clone());
        let limit = options.instruction_limit;
        let mut dispatcher = Dispatcher::new(
            (roots, root),
            room.subslices,
            state.timeout,
            limit,
            &mut enlist,
        );
        tracing::debug!(timed = options.timed, "spawn");
        let totals = self.run(
            (&payloads, &mut dispatcher),
            Programs(&programs, &callees),
            room,
            memory,
            None,
        )?;
        Ok(totals.of_kernels(dispatcher.into_counters(), Statistics::default()))
    }
}
