//! The fixed functions in a row. Each takes what the one before has ready, as far as the URB and
//! its own queue allow, and the first that has a thread's worth of work offers it.
//!
//! The machine's `pipeline` keys time the fixed functions:
//!
//! | Key | Applies to |
//! |---|---|
//! | `vertices_per_cycle`, `attributes_per_cycle` | The vertex fetcher; the first also to the tessellator |
//! | `primitives_per_cycle` | The clipper and setup |
//! | `pixels_per_cycle`, `rejected_pixels_per_cycle` | Pixels drawn, for each render target, and those that fail the early tests |
//! | `read_latency`, `interpolator_latency` | Reads of the URB or a render target, and the pixel interpolator |
//!
//! Depths are read only where a subspan partly passes. A thread's results reach the next stage
//! `l3.latency` after it ends. Task groups do not compete with mesh groups for SLM or barriers.
//!
//! | Stage | A lane is |
//! |---|---|
//! | `vs` | A vertex that is not among the last 256 shaded |
//! | `tcs` | An invocation of one patch or, in multi-patch mode, a patch |
//! | `tes` | A point. A thread has only one patch. |
//! | `gs` | An instance of a primitive. An instanced primitive shares no thread with another. |
//! | `task`, `mesh` | An invocation |
//! | `fs` | A pixel of a 2×2 *subspan*, one sample of it, or a coarse pixel |
//!
//! A thread starts when it is full, or when no more work can come. Fragment threads wait for eight
//! subspans, and take the narrowest enabled width that holds the most. Several polygons share a
//! thread's lanes equally. A *helper* lane only completes a subspan, and executes if the state
//! enables the vector mask.

use eusim_core::counters::{KernelCounters, Statistics};
use eusim_core::draw::Draw;
use eusim_core::limiter::{Resource, Shortage};
use eusim_core::machine::Machine;
use eusim_core::state::{PatchMode, PayloadState, Stage};
use eusim_units::Memory;
use eusim_units::timing::{Cycle, L3, Throttle};

use super::fetch::Fetcher;
use super::geometry::GeometryStage;
use super::grid::Grid;
use super::mesh::MeshStages;
use super::probe::Probe;
use super::setup::Setup;
use super::shaders::shader_of;
use super::stream_output;
use super::tessellation::TessellationStages;
use super::traffic::Traffic;
use super::turn::Turn;
use super::windower::Windower;
use crate::DispatchError;
use crate::job::{Group, Program, Source};
use crate::work::Work;

pub(super) struct Front<'a> {
    units: Units<'a>,
    statistics: Statistics,
    kernels: Vec<KernelCounters>,
    traffic: Traffic,
    in_flight: u64,
}

struct Units<'a> {
    draw: &'a Draw,
    fetcher: Fetcher<'a>,
    tessellation: Option<TessellationStages>,
    geometry: Option<GeometryStage>,
    mesh: Option<MeshStages>,
    setup: Setup<'a>,
    setup_rate: Throttle,
    windower: Windower<'a>,
    /// Whether every fixed function is empty.
    is_drained: bool,
}

impl<'a> Front<'a> {
    pub fn new(
        machine: &Machine,
        draw: &'a Draw,
        programs: &[Program],
        unmerged: usize,
    ) -> Result<Self, DispatchError> {
        let rates = &machine.pipeline;
        let vertices = Throttle::new(rates.vertices_per_cycle);
        let kernels = programs
            .iter()
            .map(|program| KernelCounters::new(program.layout.clone()));
        Ok(Self {
            units: Units {
                draw,
                fetcher: Fetcher::new(draw, rates)?,
                tessellation: shader_of(draw, Stage::Tcs)
                    .or(shader_of(draw, Stage::Tes))
                    .map(|_| TessellationStages::new(draw, vertices)),
                geometry: shader_of(draw, Stage::Gs).map(|_| GeometryStage::new(draw)),
                mesh: shader_of(draw, Stage::Task)
                    .or(shader_of(draw, Stage::Mesh))
                    .map(|_| MeshStages::new(draw)),
                setup: Setup::new(draw),
                setup_rate: Throttle::new(rates.primitives_per_cycle),
                windower: Windower::new(machine.isa.generation, draw, programs, unmerged, rates)?,
                is_drained: false,
            },
            statistics: Statistics::default(),
            kernels: kernels.collect(),
            traffic: Traffic::default(),
            in_flight: 0,
        })
    }

    pub fn probe(&mut self, probe: Option<Probe>) {
        self.units.windower.merger.probe = probe;
    }

    pub fn count_traffic(&mut self, machine: &Machine) {
        self.traffic = Traffic::new(machine);
    }

    pub fn lay_on_grid(&mut self, cells: Option<u32>) {
        self.units.setup.grid = cells.map(Grid::new);
    }

    pub fn into_counters(self) -> (Vec<KernelCounters>, Statistics) {
        (self.kernels, self.statistics)
    }

    #[inline(always)]
    fn count(&mut self, group: &Group<Work>) {
        let (draw, counters) = (self.units.draw, &mut self.kernels[group.program.0]);
        let (threads, lanes) = match (&group.work, draw.shaders[group.program.0].payload) {
            (Work::Fragments(fragments), _) => {
                let [lit, all] = fragments.masks.map(|mask| u64::from(mask.count_ones()));
                counters.helper_lanes += all - lit;
                counters.threads_by_polygons[fragments.polygons - 1] += 1;
                self.statistics.ps_invocations += lit;
                (1, lit)
            }
            (Work::Vertices(patches), PayloadState::Tcs(payload)) => {
                let lanes = if payload.mode == PatchMode::Single {
                    8
                } else {
                    patches.len() as u64
                };
                let threads = u64::from(draw.tessellation.extra_instances) + 1;
                (threads, threads * lanes)
            }
            (_, payload @ (PayloadState::Task(_) | PayloadState::Mesh(_))) => {
                let workgroup = &draw.shaders[group.program.0].group;
                let lanes = u64::from(workgroup.invocations(payload.simd().lanes()));
                match payload.stage() {
                    Stage::Task => self.statistics.task_invocations += lanes,
                    _ => self.statistics.mesh_invocations += lanes,
                }
                (workgroup.threads.into(), lanes)
            }
            (Work::Vertices(invocations), _) => (1, invocations.len() as u64),
        };
        counters.threads += threads;
        counters.invocations += lanes;
        self.in_flight += 1;
    }
}

impl Units<'_> {
    /// Moves work along the pipeline, and returns the first group that is ready. A stage offers a
    /// thread that is not full if nothing more can come, or if it `must`.
    #[inline(always)]
    fn advance(
        &mut self,
        turn: &mut Turn,
        must: bool,
    ) -> Result<Option<Group<Work>>, DispatchError> {
        self.fetcher.feed(turn)?;
        let mut is_drained = self.fetcher.is_done();
        if let Some(group) = self.fetcher.stage.group(must || is_drained) {
            return Ok(Some(group));
        }
        let mut queue = &mut self.fetcher.stage.output;
        if let Some(tessellation) = &mut self.tessellation {
            tessellation.feed_hull(queue, turn);
            is_drained &= queue.0.is_empty();
            if let Some(group) = tessellation.hull.group(must || is_drained) {
                return Ok(Some(group));
            }
            let patch_ended = tessellation.feed_domain(turn);
            if let Some(group) = tessellation.domain.group(must || patch_ended) {
                return Ok(Some(group));
            }
            is_drained &= !tessellation.holds_patches();
            queue = &mut tessellation.domain.output;
        }
        if let Some(geometry) = &mut self.geometry {
            geometry.feed(queue, turn);
            is_drained &= queue.0.is_empty() && !geometry.holds_input();
            if let Some(group) = geometry
                .stage
                .group(must || is_drained || geometry.has_whole_thread())
            {
                return Ok(Some(group));
            }
            is_drained &= geometry.stage.output.0.is_empty();
            queue = &mut geometry.output;
        }
        if let Some(mesh) = &mut self.mesh {
            if let Some(group) = mesh.advance(queue, turn) {
                return Ok(Some(group));
            }
            is_drained &= queue.0.is_empty() && mesh.is_drained();
            queue = mesh.output();
        }
        self.windower.feed(turn)?;
        while self.windower.wants_shape() {
            if let Some(shape) = self.setup.shapes.pop_front() {
                self.windower.start(shape, self.setup_rate.idle_from());
                self.windower.feed(turn)?;
                continue;
            }
            let Some(primitive) = queue.pop_shaded() else {
                break;
            };
            let (primitive, state) = (primitive.without_adjacency(), &self.draw.stream_output);
            stream_output::write(state, &primitive, turn)?;
            let replicas = self.draw.clip.drawn_replicas().count().max(1);
            self.setup_rate.serve(turn.now, turn.now, replicas as _);
            if !state.rendering_disabled && primitive.stream == state.render_stream {
                self.setup.take(&primitive, turn.statistics);
            }
            turn.moved = true;
        }
        is_drained &= queue.0.is_empty() && self.setup.shapes.is_empty();
        self.is_drained = is_drained && self.windower.is_empty();
        Ok(self.windower.group(must || is_drained))
    }

    /// Frees the entries that only the vertex caches hold.
    fn forget(&mut self) {
        self.fetcher.stage.forget();
        if let Some(tessellation) = &mut self.tessellation {
            tessellation.domain.forget();
        }
    }
}

impl Source for Front<'_> {
    type Work = Work;

    #[inline(always)]
    fn next(
        &mut self,
        memory: &mut Memory,
        now: Cycle,
    ) -> Result<Option<Group<Work>>, DispatchError> {
        // When nothing moves and no thread is left to wait for, partial threads must go; if that
        // is not enough, so must the caches.
        let mut standstills = 0;
        loop {
            let mut turn = Turn {
                memory,
                statistics: &mut self.statistics,
                traffic: &mut self.traffic,
                now,
                moved: false,
            };
            if let Some(group) = self.units.advance(&mut turn, standstills > 0)? {
                self.count(&group);
                return Ok(Some(group));
            }
            standstills = if turn.moved { 0 } else { standstills + 1 };
            match standstills {
                0 => {}
                _ if self.in_flight > 0 || self.units.is_drained => return Ok(None),
                1 => {}
                2 => self.units.forget(),
                _ => {
                    let cause = "a stage has too few URB entries for one primitive";
                    return Err(DispatchError::State(cause.into()));
                }
            }
        }
    }

    fn retire(&mut self, group: Group<Work>, memory: &mut Memory) -> Result<(), DispatchError> {
        self.in_flight -= 1;
        match group.work {
            Work::Vertices(invocations) => {
                invocations
                    .into_iter()
                    .for_each(|invocation| invocation.urb.publish());
                Ok(())
            }
            Work::Fragments(fragments) => {
                let mut turn = Turn {
                    memory,
                    statistics: &mut self.statistics,
                    traffic: &mut self.traffic,
                    now: 0,
                    moved: false,
                };
                self.units
                    .windower
                    .retire(group.number, fragments, &mut turn)
            }
        }
    }

    fn forward(&mut self, l3: &mut L3, now: Cycle) {
        let [vertices, pixels] = self.traffic.forward(l3, now);
        self.units.fetcher.rate.hold_until(vertices);
        self.units.windower.rate.hold_until(pixels);
    }

    fn busy_by(&self, now: Cycle) -> Vec<(Resource, Cycle)> {
        let units = &self.units;
        let points = (units.tessellation.as_ref()).map_or(0, |stages| stages.rate.busy_by(now));
        let vertices = units.fetcher.rate.busy_by(now).max(points);
        vec![
            (Resource::VertexFetch, vertices),
            (Resource::Setup, units.setup_rate.busy_by(now)),
            (Resource::Rasterizer, units.windower.rate.busy_by(now)),
        ]
    }

    fn shortage(&self) -> Shortage {
        let units = &self.units;
        let has_input = !units.fetcher.is_done()
            || (units.tessellation.as_ref()).is_some_and(TessellationStages::is_in_patch);
        match units.windower.awaits_earlier_pixels() {
            true => Shortage::PixelOrder,
            false if has_input => Shortage::UrbEntries,
            false => Shortage::Work,
        }
    }

    fn idle_from(&self) -> Cycle {
        let units = &self.units;
        let rates = [units.fetcher.rate, units.setup_rate, units.windower.rate];
        rates.iter().map(Throttle::idle_from).fold(0, Cycle::max)
    }
}
