//! The 3D pipeline. Its fixed functions run in the front end, between the subslices' turns, and
//! each thread takes all that it can reach with it.

mod assembly;
mod attributes;
mod clip;
mod coarse;
mod conservative;
mod fetch;
mod fragment;
mod front;
mod geometry;
mod merger;
mod mesh;
mod messages;
mod payload;
mod polygon;
mod scan;
mod setup;
mod shading;
mod stream_output;
mod tessellation;
mod windower;

use eusim_core::counters::DrawCounters;
use eusim_core::draw::{Draw, Topology, UrbAllocation};
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::{FragmentPayload, PayloadState, Stage};
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

use self::front::Front;
use self::payload::Payloads;
use crate::compute::{Demand, GroupNeeds};
use crate::job::{Program, Programs, Room};
use crate::{DispatchError, Gpu};

/// The bytes that a handle can reach before Xe2. No URB is larger.
const URB_HANDLES: u64 = 1 << 22;

/// What a group of a draw works on.
enum Work {
    Vertices(Vec<shading::Invocation>),
    Fragments(Box<windower::Fragments>),
}

/// The place of a stage's first shader.
fn shader_of(draw: &Draw, stage: Stage) -> Option<usize> {
    let mut shaders = draw.shaders.iter();
    shaders.position(|shader| shader.payload.stage() == stage)
}

/// One for each enabled width.
fn fragment_payloads(draw: &Draw) -> impl Iterator<Item = &FragmentPayload> {
    (draw.shaders.iter()).filter_map(|shader| match &shader.payload {
        PayloadState::Fs(payload) => Some(payload),
        _ => None,
    })
}

fn check(draw: &Draw, kernels: usize) -> Result<(), DispatchError> {
    let has = |stage| shader_of(draw, stage).is_some();
    let stages = || draw.shaders.iter().map(|shader| shader.payload.stage());
    let is_repeated =
        |stage| stage != Stage::Fs && stages().filter(|&own| own == stage).count() > 1;
    let lacks_attributes = |payload: &FragmentPayload| {
        payload.attributes as usize > draw.attributes.len()
            || payload.primitive_attributes > 0 && !has(Stage::Mesh)
    };
    let patch_size = match draw.fetch.topology {
        Topology::PatchList(size) => Some(size),
        _ => None,
    };
    let samples = draw.raster.samples.len();
    let urb = draw.urb;
    let allocations = [
        (true, urb.vs),
        (has(Stage::Tcs), urb.hs),
        (has(Stage::Tes), urb.ds),
        (has(Stage::Gs), urb.gs),
        (has(Stage::Task), urb.task),
        (has(Stage::Mesh), urb.mesh),
    ];
    let is_beyond_handles = |(is_used, own): (bool, UrbAllocation)| {
        is_used
            && u64::from(own.start.0) + u64::from(own.entry_size.0) * u64::from(own.entries)
                > URB_HANDLES
    };
    let rules = [
        (
            allocations.into_iter().any(is_beyond_handles),
            "a stage's URB entries end beyond 4 MiB",
        ),
        (
            has(Stage::Gs)
                && !matches!(
                    draw.geometry.output,
                    Topology::PointList
                        | Topology::LineList
                        | Topology::LineStrip
                        | Topology::TriangleList
                        | Topology::TriangleStrip
                ),
            "a geometry shader makes points, or lists or strips of lines or triangles",
        ),
        (
            has(Stage::Mesh)
                && !matches!(
                    draw.meshes.entry.topology,
                    Topology::PointList | Topology::LineList | Topology::TriangleList
                ),
            "a mesh shader makes a list of points, lines or triangles",
        ),
        (
            kernels != draw.shaders.len(),
            "each shader of a draw needs a kernel",
        ),
        (
            has(Stage::Cs) || has(Stage::Bs),
            "a compute or bindless shader cannot be in a draw",
        ),
        (
            stages().any(Stage::is_task_or_mesh) && stages().any(|stage| stage < Stage::Fs),
            "task and mesh shaders take the place of all other stages but the fragment stage",
        ),
        (
            stages().any(is_repeated),
            "only the fragment stage can have several shaders",
        ),
        (
            (has(Stage::Tcs) || has(Stage::Tes)) != patch_size.is_some(),
            "tessellation, and nothing else, takes a list of patches",
        ),
        (
            patch_size.is_some_and(|size| !(1..=32).contains(&size)),
            "a patch has 1 to 32 vertices",
        ),
        (
            draw.tessellation
                .extra_instances
                .max(draw.geometry.extra_instances)
                > 31,
            "a shader has at most 32 instances",
        ),
        (
            fragment_payloads(draw).any(lacks_attributes),
            "the fragment payload has attributes that setup does not make",
        ),
        (
            !samples.is_power_of_two() || samples > 16,
            "a pixel has 1, 2, 4, 8 or 16 samples",
        ),
        (draw.clip.viewports.is_empty(), "a draw needs a viewport"),
        (
            draw.pixel.per_sample && fragment_payloads(draw).any(|payload| payload.coarse),
            "a fragment shader cannot be dispatched both per sample and per coarse pixel",
        ),
    ];
    match rules.into_iter().find(|&(is_broken, _)| is_broken) {
        Some((_, rule)) => Err(DispatchError::State(rule.into())),
        None => Ok(()),
    }
}

impl Gpu {
    /// Runs a draw to its end, starting with empty caches. `kernels` has the code of each of its
    /// shaders, and what is to watch it.
    pub fn draw(
        &mut self,
        memory: &mut Memory,
        draw: &Draw,
        kernels: &[(&Kernel, &dyn Observer)],
    ) -> Result<DrawCounters, DispatchError> {
        check(draw, kernels.len())?;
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
        let mut room = Room {
            subslices: machine.subslices,
            slots: machine.subslice.eus * largest.threads,
            grfs: largest.grfs,
            slm: Bytes(0),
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
                room.slm = room.slm.max(demand.slm);
            }
            if program.threads_per_group > room.slots {
                return Err(DispatchError::State(
                    "a patch has more threads than a subslice".into(),
                ));
            }
            programs.push(program);
        }
        let payloads = Payloads::new(generation, draw, &programs, memory)?;
        // Threads end out of order, but their pixels are merged in order.
        let unmerged = match self.options.timed {
            true => 2 * (room.subslices * room.slots) as usize,
            false => 512,
        };
        let mut front = Front::new(machine, draw, &programs, unmerged)?;
        tracing::debug!(
            vertices = draw.fetch.vertices,
            timed = self.options.timed,
            "draw"
        );
        let totals = self.run(
            (&payloads, &mut front),
            Programs(&programs, &()),
            room,
            memory,
            None,
        )?;

        let (kernels, statistics) = front.into_counters();
        Ok(totals.of_kernels(kernels, statistics))
    }
}
