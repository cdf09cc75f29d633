//! Scenarios on AMD's GPUs. They share the scenario's keys, its buffers and its expectations with
//! Intel's, and give their launch to `eusim-amd`.
//!
//! | System | Scratch descriptor |
//! |---|---|
//! | `amdhsa` | Preloaded |
//! | `amdpal` | Loaded from the global table, through s0 |
//! | `mesa3d` | Preloaded for a kernel. A shader gets two words in `implicit-buffer-ptr` |
//! | None | The relocations `SCRATCH_RSRC_DWORD0` and `1` |
//!
//! Only `amdhsa` describes a kernel fully. With the others:
//!
//! - Arguments are laid out in order, each aligned to its size. With no system, 36 bytes of sizes
//!   come first. A number is a dword unless it has a type, as in `{ u64 = 7 }`.
//! - If the file only counts its user SGPRs, eusim guesses them, and takes the usual wave size.
//!   Correct that with `shader.simd`, and `state.with` in the scenario's file. With `--set`,
//!   `state.with` changes only the launch.
//! - A shader (`amdgpu_cs`) gets its arguments in user SGPRs, after the table's or Mesa's pointer.
//!   On PAL, its first `inreg` parameter must stand for that pointer. Give the rest of its launch
//!   in `state.with`.

mod arguments;
mod invent;
mod run;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use eusim_amd::{Descriptor, Kernel, Object, Target};
use eusim_data::{Buffer, Expected};
use itertools::Itertools;
use serde::Deserialize;

pub use self::run::{Code, Record};
use crate::bare::Invented;
use crate::compile::{Language, ShaderChoice, clang, expect_no_compiler};
use crate::error::{Error, Locate, Location, Result, bail, ensure, invalid};
use crate::file::{MAX_FILE, read_file};
use crate::scenario::schema::Schema;
use crate::scenario::{Document, GivenBuffer, Origin, buffers, expected};

/// The `[state]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct State {
    with: String,
}

/// A scenario for an AMD GPU, with its code compiled and its files read.
pub struct Scenario {
    pub object: Object,
    /// The code object's file, which is in the cache if the scenario names source.
    pub code_path: PathBuf,
    pub invented: Option<Invented>,
    path: PathBuf,
    schema: Schema<State>,
    /// The words of `state.with` as the file has them, before any `--set`.
    written: String,
    buffers: BTreeMap<String, Buffer>,
    expected: BTreeMap<String, Expected>,
}

/// The GPU that a file of machine code is for, if that is one of AMD's.
fn target_of(path: &Path) -> Result<Option<Target>> {
    let bytes = path
        .is_file()
        .then(|| read_file(path, MAX_FILE).ok())
        .flatten();
    match bytes.filter(|own| Object::is_at_start_of(own)) {
        Some(bytes) => Ok(Some(Object::read(&bytes, None)?.target)),
        None => Ok(None),
    }
}

impl Scenario {
    /// Gives nothing for an input that is not for an AMD GPU. [`Input::new`](crate::Input::new) takes those.
    pub fn new(
        origin: &Origin,
        platform: Option<&str>,
        settings: &[String],
        given: &[GivenBuffer],
    ) -> Result<Option<Self>, Error> {
        let named = platform.and_then(Target::named);
        // A pipe can be read only once.
        if named.is_none() && (platform.is_some() || !origin.path().is_file()) {
            return Ok(None);
        }
        let read = || {
            let text = origin.text()?;
            let document = Document::new(&text, settings)?;
            let header = document.header()?;
            let file = header
                .shader
                .as_ref()
                .and_then(|own| own.get("file")?.as_str());
            let target = match (named, &header.platform, file) {
                (Some(target), ..) => Some(target),
                (_, Some(name), _) => Target::named(name),
                (.., Some(file)) => target_of(&origin.folder().join(file))?,
                _ => None,
            };
            let Some(target) = target else {
                return Ok(None);
            };
            ensure!(
                header.capture.is_none() && header.dispatch.is_none(),
                "captures are of Intel's GPUs, and not of {target}"
            );
            Self::read(origin, &document, (target, header.invent.is_some()), given).map(Some)
        };
        read().map_err(|cause| Error::input(origin.path(), cause))
    }

    pub fn load(
        path: &Path,
        platform: Option<&str>,
        settings: &[String],
    ) -> Result<Option<Self>, Error> {
        Self::new(&Origin::File(path.to_owned()), platform, settings, &[])
    }

    fn read(
        origin: &Origin,
        document: &Document,
        (target, invents): (Target, bool),
        given: &[GivenBuffer],
    ) -> Result<Self> {
        let (folder, keys) = (
            origin.folder(),
            document.resolve::<toml::Table>(target.name())?,
        );
        let for_intel = [
            "machine", "warm", "program", "draw", "rays", "surfaces", "sampler", "push", "rebind",
            "assumes",
        ];
        if let Some(key) = for_intel.iter().find(|key| keys.contains_key(**key)) {
            bail!(
                NotModelled,
                "`{key}` is for Intel's GPUs; {target} runs only compute kernels, and has no cycle model"
            );
        }
        let mut schema: Schema<State> = document.resolve(target.name())?;
        let file = folder.join(schema.shader.file.replace("{platform}", target.name()));
        let (object, code_path) =
            code(&file, folder, &schema.shader, target).at(Location::ShaderFile(file))?;
        let mut invented = None;
        if let Some(kernel) = chosen(&object, &schema.shader).ok().filter(|_| invents) {
            let made = invent::keys(kernel, &keys);
            schema = document.above(&made.keys).resolve(target.name())?;
            invented = Some(Invented::unrehearsed(
                (document, target.name(), folder),
                &keys,
                &made,
            )?);
        }
        let as_written: Schema<State> =
            document.without_driver_settings().resolve(target.name())?;
        let buffers = buffers(&schema, given, folder)?;
        Ok(Self {
            expected: expected(&schema, &buffers, folder)?,
            object,
            code_path,
            invented,
            path: origin.path().to_owned(),
            written: as_written.state.with,
            schema,
            buffers,
        })
    }

    /// The kernels that `shader.name` leaves.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        let name = self.schema.shader.name.as_ref();
        (self.object.kernels.iter()).filter(move |own| name.is_none_or(|name| *name == own.name))
    }

    /// What the hardware is told, and what the code was compiled for if that is known. Where the
    /// code object does not state its switches, the scenario's file does, and only a `--set` departs.
    fn descriptors(
        &self,
        kernel: &Kernel,
        user_data: u32,
    ) -> Result<(Descriptor, Option<Descriptor>)> {
        let change = |mut own: Descriptor, words| {
            own.change(self.object.target, words)
                .map(|()| own)
                .at_key("state", "with")
        };
        let mut compiled = kernel.descriptor.clone();
        if kernel.is_shader {
            compiled.set_user_data(user_data);
        }
        if !kernel.states_switches {
            compiled = change(compiled, &self.written)?;
        }
        let is_known = !kernel.is_shader || !self.written.is_empty();
        Ok((
            change(compiled.clone(), &self.schema.state.with)?,
            is_known.then_some(compiled),
        ))
    }
}

fn chosen<'a>(object: &'a Object, choice: &ShaderChoice) -> Result<&'a Kernel> {
    let named = object
        .kernels
        .iter()
        .filter(|own| choice.name.as_ref().is_none_or(|name| *name == own.name));
    let named = Vec::from_iter(named);
    let names = || object.kernels.iter().map(|own| &own.name).join(", ");
    match (&named[..], choice.index) {
        ([only], None) => Ok(only),
        _ if object.kernels.is_empty() => bail!("the code object has no compute kernel"),
        (all, Some(index)) if index < all.len() => Ok(all[index]),
        _ => bail!(
            "choose a kernel with `shader.name`; the code object has {}",
            names()
        ),
    }
}

/// The code object that a file is, or that clang makes of it.
fn code(
    path: &Path,
    folder: &Path,
    choice: &ShaderChoice,
    target: Target,
) -> Result<(Object, PathBuf)> {
    let (mut bytes, mut code_path) = (read_file(path, MAX_FILE)?, path.to_owned());
    let lanes = choice.simd.unwrap_or(target.usual_lanes());
    ensure!(
        target.has_waves_of(lanes),
        "`shader.simd` is {lanes}, and {target} has no such waves"
    );
    match Language::of(path, &bytes) {
        _ if Object::is_at_start_of(&bytes) => expect_no_compiler(choice)?,
        Some(Language::OpenCl) => {
            (bytes, code_path) = clang::compile((path, &bytes), folder, choice, (target, lanes))?
        }
        _ => bail!(
            "{target} takes OpenCL C, or a code object from clang or llc, and this is neither"
        ),
    }
    let object = Object::read(&bytes, choice.simd)?;
    ensure!(
        object.target == target,
        "it holds machine code for {}, which {target} cannot run",
        object.target
    );
    match object.kernels.iter().find(|own| {
        choice
            .simd
            .is_some_and(|lanes| lanes != own.descriptor.lanes)
    }) {
        Some(own) => Err(invalid!(
            "`shader.simd` is {lanes}, and `{}` was compiled for {} lanes",
            own.name,
            own.descriptor.lanes
        )),
        None => Ok((object, code_path)),
    }
}
