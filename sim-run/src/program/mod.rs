//! Runs a scenario's `[program]`: a whole pipeline, set up by the real driver.
//!
//! A *guest* process gives the shaders and their data to OpenGL or Vulkan, and draws or dispatches once.
//! Its *host* serves the virtual render node, and captures that. The capture is cached, and replayed as
//! any other.

mod blocks;
mod code;
mod data;
mod fill;
mod format;
#[cfg(target_os = "linux")]
mod host;
mod interface;
mod invent;
mod job;
mod keys;
mod names;
mod opengl;
mod texels;
mod vertices;
mod vulkan;

use std::collections::BTreeMap;

use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_data::Digest;

use crate::bare::Invented;
use crate::bare::rehearsal::Rehearsal;
use crate::compile::Source;
use crate::error::{Locate, Location, Result};
use crate::file::{MAX_FILE, read_file};
use crate::record::{Kernel, Record};
use crate::replay::{RecordedFiles, Replay};
use crate::scenario::schema::{Schema, Settings, WidthChoice};
use crate::scenario::{Draft, GivenBuffer, buffers, proposal};
use code::Program;
#[cfg(target_os = "linux")]
pub use host::{guest, host};
pub(crate) use invent::invent;
use job::{Capture, Limit};
pub(crate) use keys::ProgramKeys;

/// What a replay of a program has beside its capture.
#[derive(Clone)]
pub(crate) struct Captured {
    /// The driver's own dispatches before the program's.
    pub uploads: u64,
    /// The cells along each side, if primitives are laid on a grid.
    pub grid: Option<u32>,
    /// A digest of each thing that the capture was made from.
    pub inputs: BTreeMap<String, String>,
    /// The stages of the user's file. The guest has supplied any others.
    stages: Vec<Stage>,
    pub invented: Option<Invented>,
    /// The scenario's `shader.options`.
    pub options: Option<String>,
}

impl Captured {
    /// Leaves the kernels that the guest supplied out of the reports. Their cycles still count.
    pub fn hide_supplied(&self, record: &mut Record) {
        let is_users = |kernel: &Kernel| self.stages.contains(&kernel.layout.stage);
        record.details.retain(|own| is_users(&own.kernel));
        let mut rows = std::mem::take(&mut record.rows);
        rows.retain(|row| is_users(&record[row.kernel].kernel));
        record.rows = rows;
        for profile in &mut record.profiles {
            profile.first = profile.first.filter(|_| is_users(&profile.kernel));
        }
    }
}

pub(crate) fn is_in(draft: &Draft) -> Result<bool> {
    let keys: toml::Table = draft.document.resolve(draft.platform)?;
    Ok(keys.contains_key("program"))
}

/// A scenario that has been through the driver.
struct Run {
    schema: Schema,
    stages: Vec<Stage>,
    capture: Capture,
    grid: Option<u32>,
    inputs: BTreeMap<String, String>,
}

/// Runs the program as far as the budget of a rehearsal allows; and if `is_whole`, to its end.
fn run(draft: &Draft, given: &[GivenBuffer], is_whole: bool) -> Result<Run> {
    let mut schema: Schema = draft.document.resolve(draft.platform)?;
    let layout = proposal::attach(&mut schema.rebind, draft.folder())?;
    let keys = keys::of(&schema)?;
    let name = schema.shader.file.replace("{platform}", draft.platform);
    let path = draft.folder().join(&name);
    let bytes = read_file(&path, MAX_FILE).at(Location::ShaderFile(path.clone()))?;
    let source = Source {
        path: &path,
        bytes: &bytes,
        choice: &schema.shader,
        folder: draft.folder(),
        draws: schema.work.is_none(),
        machine: &Machine::builtin(draft.platform)?,
    };
    let program = Program::read(&source, Some(keys.api))?;
    let buffers = buffers(&schema, given, draft.folder())?;
    let data = fill::data(&program.interface, &schema, keys, &buffers)?;
    let grid = keys.grid()?;
    let mut capture = job::capture(&source, &program, (&data, grid), Limit::Budget)?;
    if is_whole && matches!(capture.rehearsal, Rehearsal::OverBudget { .. }) {
        let limit = Limit::Instructions(schema.instruction_limit);
        capture = job::capture(&source, &program, (&data, grid), limit)?;
    }
    let mut asked = Digest::new();
    asked.add_debug(&(&schema.shader, keys, &schema.work));
    asked.add_debug(&(&schema.arguments, &schema.buffers));
    let asked = format!("program {} for {}", &asked.finish()[..16], draft.platform);
    let inputs = [(name, Digest::of(&bytes)), (asked, capture.digest.clone())];
    Ok(Run {
        stages: program.interface.stages,
        capture,
        grid,
        inputs: inputs.into_iter().chain(layout).collect(),
        schema,
    })
}

pub(crate) fn rehearse(draft: &Draft, given: &[GivenBuffer]) -> Result<Rehearsal> {
    Ok(run(draft, given, false)?.capture.rehearsal)
}

pub(crate) fn replay(draft: &Draft, given: &[GivenBuffer]) -> Result<Replay> {
    let Run {
        schema,
        stages,
        capture,
        grid,
        inputs,
    } = run(draft, given, true)?;
    let file = RecordedFiles::default().open(&capture.path)?;
    Ok(Replay {
        path: draft.origin.path().to_owned(),
        file: file.ok_or("its capture has gone from the cache")?,
        machine: draft.base.with_overrides(&schema.machine)?,
        settings: Settings {
            seed: schema.seed,
            instruction_limit: schema.instruction_limit,
            // The driver's uploads are no part of the scenario, and must not warm it.
            warm: schema.warm.or(Some(false)),
            machine: schema.machine,
            state: schema.state,
            rebind: schema.rebind,
            dispatch: Some(0),
            shader: WidthChoice {
                // A task or mesh shader is compiled at one width, which leaves a replay no choice.
                simd: (schema.shader.simd)
                    .filter(|_| !stages.last().is_some_and(|own| own.is_task_or_mesh())),
                polygons: schema.shader.polygons,
            },
        },
        program: Some(Captured {
            uploads: capture.uploads,
            grid,
            inputs,
            stages,
            invented: None,
            options: schema.shader.options,
        }),
    })
}
