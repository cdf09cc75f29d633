//! Serves the guest's render node, and reads the interface from the state that the driver programs.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::sync::Arc;

use eusim_core::counters::Statistics;
use eusim_core::dispatch::{Bindings, ComputeDispatch, GpuAddress, Scratch, ScratchBuffer};
use eusim_core::draw::{Draw, Topology};
use eusim_core::machine::Machine;
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_device::{Engine, EngineError, LoadedKernel, node};
use eusim_isa::analysis::{Analysis, Entry};
use eusim_isa::{Program, Source, container};
use eusim_units::timing::Cycle;
use eusim_units::{Dimension, Memory, ScratchSpace, SurfaceState};
use itertools::Itertools;

use super::exchange::{INTERFACE, LOG, REQUEST, Request, is_uploaded_as};
use super::marks::{self, GROUPS, RESOURCES};
use crate::compile::interface::{Compute, ConstantTable};
use crate::compile::{Bound, Interface, Kind, Resource, Word};
use crate::launcher::Launcher;

type Result<T, E = Box<dyn Error + Send + Sync>> = std::result::Result<T, E>;

/// The most that is kept of a buffer that the driver fills.
const MOST_DATA: u64 = 1 << 20;
/// The lines of the log that tell why Mesa stopped.
const LAST_LINES: usize = 8;

/// The body of `eusim mesa-host`, in the folder of a request.
pub fn host() -> Result<()> {
    let request: Request = serde_json::from_slice(&fs::read(REQUEST)?)?;
    let mut guest = Launcher::of_this_process()?.command();
    guest.arg("mesa-guest").stderr(File::create(LOG)?);
    let probe = Box::new(Probe {
        stage: request.stage,
    });
    let status = node::run(guest, Machine::builtin(&request.platform)?, probe, None)?.status?;
    if fs::exists(INTERFACE)? {
        return Ok(());
    }
    let log = fs::read(LOG)?;
    let log = String::from_utf8_lossy(&log);
    let last = log.lines().tail(LAST_LINES).join("\n");
    let message = format!("Mesa gave no code for these choices, and ended with status {status}");
    Err(format!("{message}\n{last}").into())
}

struct Probe {
    stage: Stage,
}

/// One shader, as the driver is about to run it.
struct BoundShader<'a> {
    memory: &'a Memory,
    bindings: Bindings,
    program: &'a Program,
    resources: Vec<Resource>,
}

impl Engine for Probe {
    fn dispatch(
        &mut self,
        memory: &mut Memory,
        kernel: &Arc<LoadedKernel>,
        state: ComputeDispatch,
    ) -> Result<Cycle, EngineError> {
        if state.end_group == GROUPS {
            let payload = state.payload;
            let compute = Compute {
                simd: payload.simd.lanes(),
                grfs: state.grfs,
                pushes_subgroup_id: payload.per_thread_read_length.0 > 0,
                emit_local_id: payload.emit_local_id,
                walk_order: format!("{:?}", state.walk_order).to_lowercase(),
            };
            let size = payload.cross_thread_read_length.bytes();
            let pushed = [(state.indirect_data, size)];
            let bound = BoundShader::new(memory, state.bindings, kernel)?;
            bound.save(self.stage, &pushed, state.scratch, Some(compute))?;
        }
        Ok(0)
    }

    fn draw(
        &mut self,
        memory: &mut Memory,
        kernels: &[Arc<LoadedKernel>],
        draw: Draw,
    ) -> Result<(Cycle, Statistics), EngineError> {
        let mut shaders = draw.shaders.iter().zip(kernels);
        let wanted = shaders.find(|(shader, _)| shader.payload.stage() == self.stage);
        // The driver's own clears and copies are rectangles.
        if let Some((shader, kernel)) = wanted.filter(|_| draw.fetch.topology != Topology::RectList)
        {
            let pushed = shader.constants.iter();
            let pushed = Vec::from_iter(pushed.map(|part| (part.address, part.length.bytes())));
            let bound = BoundShader::new(memory, shader.bindings, kernel)?;
            bound.save(self.stage, &pushed, shader.scratch, None)?;
        }
        Ok((0, Statistics::default()))
    }
}

impl<'a> BoundShader<'a> {
    fn new(memory: &'a Memory, bindings: Bindings, kernel: &'a LoadedKernel) -> Result<Self> {
        Ok(Self {
            memory,
            bindings,
            program: kernel.kernel.program(),
            resources: serde_json::from_slice(&fs::read(RESOURCES)?)?,
        })
    }

    fn save(
        self,
        stage: Stage,
        pushed: &[(GpuAddress, Bytes)],
        scratch: Scratch,
        compute: Option<Compute>,
    ) -> Result<()> {
        let words = |&(address, size): &(_, Bytes)| self.words(address, size.0.into());
        let interface = Interface {
            stage,
            surfaces: self.surfaces()?,
            pushed: pushed.iter().map(words).flatten_ok().try_collect()?,
            scratch: match scratch {
                Scratch::None
                | Scratch::Slots { base: 0, .. }
                | Scratch::Surface(ScratchBuffer { value: 0, .. }) => Bytes(0),
                _ => ScratchSpace::of(scratch, &self.bindings, self.memory)[0]
                    .map_or(Bytes(0), |space| space.per_thread),
            },
            table: self.table()?,
            compute,
            resources: self.resources,
        };
        Ok(fs::write(INTERFACE, serde_json::to_vec(&interface)?)?)
    }

    fn words(&self, address: GpuAddress, size: u64) -> Result<Vec<Word>> {
        let words = (0..size / 4).map(|index| {
            let bits = self.memory.get(address + 4 * index)?;
            Ok(marks::word(bits, self.resources.len()))
        });
        words.collect()
    }

    fn surfaces(&self) -> Result<BTreeMap<u8, Bound>> {
        let usage = Analysis::new(self.program, &Entry::default()).usage;
        let mut surfaces = BTreeMap::new();
        if usage.computed_surfaces.is_some() {
            // Nothing says where the table ends, so only what has a mark is believed.
            let most = (self.resources.len() + 16).min(u8::MAX.into()) as u8;
            let found = (0..most).filter_map(|index| Some((index, self.surface(index).ok()??)));
            surfaces.extend(found.filter(|(_, bound)| matches!(bound, Bound::Resource(_))));
        }
        for &index in usage.surfaces.keys() {
            surfaces.extend(self.surface(index)?.map(|bound| (index, bound)));
        }
        Ok(surfaces)
    }

    fn surface(&self, index: u8) -> Result<Option<Bound>> {
        let bases = self.bindings.bases;
        let table = bases.binding_table_pool + u64::from(self.bindings.binding_table.0);
        let offset: u32 = self.memory.get(table + 4 * u64::from(index))?;
        let address = bases.surface_state + u64::from(offset & !63);
        let state = SurfaceState::new(self.memory.get(address)?);
        let is = |at: usize, kind| self.resources.get(at).is_some_and(|own| own.kind == kind);
        let view = state.view(self.program.isa.generation)?;
        let layout = view.image.layout();
        if layout.dimension == Dimension::Buffer {
            let address = layout.base;
            let size = u64::from(layout.size[0]) * u64::from(layout.pitch);
            return Ok(Some(match self.words(address, 4)?[..] {
                [Word::Of { resource, dword: 0 }] if is(resource, Kind::Block) => {
                    Bound::Resource(resource)
                }
                _ => Bound::Data(self.words(address, size.min(MOST_DATA))?),
            }));
        }
        let texture = marks::texture(layout.size[0])
            .filter(|&resource| layout.dimension == Dimension::D2 && is(resource, Kind::Texture));
        Ok(texture.map(Bound::Resource))
    }

    /// Reads the shader's constant table. The log has the table's size, and the uploaded code has
    /// its address where the log's code has a placeholder.
    fn table(&self) -> Result<Option<ConstantTable>> {
        let log = fs::read(LOG)?;
        let text = String::from_utf8_lossy(&log);
        let size = |line: &str| line.strip_prefix("constants: ")?.parse().ok();
        let Some(size) = text.lines().rev().find_map(size) else {
            return Ok(None);
        };
        let listed = container::load(&log, Some(self.program.isa))?;
        let listed = (listed.iter()).find(|shader| is_uploaded_as(&shader.program, self.program));
        let listed = listed.ok_or("Mesa runs code that it did not print")?;
        let patched = listed.program.relocation_placeholders().map(|place| {
            match self.program.instructions.get(place.get())?.1.src[0]? {
                Source::Immediate { bits, .. } => Some(bits as u32),
                Source::Register(_) => None,
            }
        });
        // The table lies below 4 GiB, so where Mesa patches in its address's upper half, that is 0.
        let patched: Vec<u32> = patched.map(Option::unwrap_or_default).collect();
        let Some(&address) = patched.iter().find(|&&bits| bits != 0) else {
            return Ok(None);
        };
        let mut bytes = vec![0; size];
        self.memory.read(address.into(), &mut bytes)?;
        let other = |&bits: &u32| (bits != address).then_some(bits);
        Ok(Some((bytes, patched.iter().map(other).collect())))
    }
}
