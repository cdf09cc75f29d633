//! The 3D pipeline. Its fixed functions run in the front end, between the subslices' turns, and
//! each thread takes all that it can reach with it.

mod assembly;
mod attributes;
mod clip;
mod coarse;
mod conservative;
mod fetch;
mod front;
mod geometry;
mod grid;
mod merger;
mod mesh;
mod messages;
mod output;
mod pending;
mod probe;
mod rules;
mod scan;
mod setup;
mod shaders;
mod shading;
mod stream_output;
mod tessellation;
mod threads;
mod traffic;
mod turn;
mod windower;

use eusim_core::counters::DrawCounters;
use eusim_core::draw::Draw;
use eusim_core::limiter::Shortage;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

use self::front::Front;
pub use self::grid::Grid;
use self::probe::Probe;
pub use self::probe::{Fate, Lane, Output, PixelObserver};
use self::threads::DrawThreads;
use crate::compute::{Demand, GroupNeeds};
use crate::job::{Program, Programs, Resources};
use crate::{DispatchError, Gpu};

impl Gpu {
    /// Runs a draw to its end. `kernels` has the code of each of its
    /// shaders, each with its observer.
    pub fn draw(
        &mut self,
        memory: &mut Memory,
        draw: &Draw,
        kernels: &[(&Kernel, &dyn Observer)],
    ) -> Result<DrawCounters, DispatchError> {
        rules::check(draw, kernels.len())?;
        let machine = self.machine();
        let generation = machine.isa.generation;
        let allocation = |grfs: Grfs| {
            machine.eu.allocation(grfs).ok_or_else(|| {
                let (grfs, name) = (grfs.0, &machine.name);
                DispatchError::State(format!(
                    "a thread needs {grfs} registers, which {name} cannot give"
                ))
            })
        };
        let largest = draw.shaders.iter().map(|shader| shader.grfs).max();
        let largest = allocation(largest.unwrap_or_default())?;
        let mut resources = Resources {
            subslices: machine.subslices,
            slots: machine.subslice.eus * largest.threads,
            grfs: largest.grfs,
            slm: Bytes(0),
            fusion_disabled: false,
        };
        let mut programs = Vec::new();
        for (shader, &code) in draw.shaders.iter().zip(kernels) {
            let (layout, grfs) = (shader.layout(generation)?, allocation(shader.grfs)?.grfs);
            let mut program = Program::new(code, shader.kernel_start, layout, grfs, &self.options)?;
            (program.bindings, program.retain_denormals) =
                (shader.bindings, shader.retain_denormals);
            program.alternate_floats = shader.alternate_floats;
            if program.layout.stage == Stage::Tcs {
                program.threads_per_group += draw.tessellation.extra_instances;
                (program.barriers, program.most_groups) = (1, machine.subslice.barriers);
                if program.most_groups * program.threads_per_group < resources.slots {
                    program.shortage = Shortage::Barriers;
                }
            }
            if program.layout.stage.is_task_or_mesh() {
                let group = &shader.group;
                let asked = GroupNeeds {
                    grfs: largest.grfs,
                    threads: group.threads,
                    slm: group.slm,
                    preferred_slm: group.preferred_slm,
                    barriers: group.barriers,
                };
                let demand = Demand::of_group(machine, asked, u64::MAX)?;
                (program.threads_per_group, program.most_groups) = (group.threads, demand.groups);
                (program.barriers, program.slm) = (group.barriers, demand.slm);
                program.shortage = demand.shortage;
                resources.slm = resources.slm.max(demand.slm);
            }
            if program.threads_per_group > resources.slots {
                return Err(DispatchError::State(
                    "a patch has more threads than a subslice".into(),
                ));
            }
            programs.push(program);
        }
        let threads = DrawThreads::new(generation, draw, &programs, memory)?;
        // Threads end out of order, but their pixels are merged in order.
        let unmerged = match self.options.timed {
            true => 3 * (resources.subslices * resources.slots) as usize,
            false => 512,
        };
        let mut front = Front::new(machine, draw, &programs, unmerged)?;
        front.probe(self.pixel_observer.clone().map(Probe::new));
        if self.options.timed {
            front.count_traffic(machine);
        }
        front.lay_on_grid(self.options.grid);
        tracing::debug!(
            vertices = draw.fetch.vertices,
            timed = self.options.timed,
            "draw"
        );
        let totals = self.run(
            (&threads, &mut front),
            Programs(&programs, &()),
            resources,
            memory,
            None,
        )?;

        let (kernels, statistics) = front.into_counters();
        Ok(totals.of_kernels(kernels, statistics))
    }
}
