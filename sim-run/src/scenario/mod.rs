//! Scenarios: a shader, its work and its data, read from a TOML file.

mod binding;
mod buffer;
mod choice;
mod data_file;
mod datum;
mod dimensions;
mod document;
mod element;
mod expect;
mod generator;
pub(crate) mod graphics;
mod named;
pub(crate) mod schema;
mod shaders;
pub(crate) mod spelling;
pub(crate) mod state;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_device::Recorded;
use eusim_isa::container::{self, Shader};

use crate::Error;
use crate::cache::Digest;
pub use buffer::GivenBuffer;
pub(crate) use buffer::{Buffer, MAX_BYTES};
pub(crate) use choice::{Chosen, is_uploaded_as};
pub(crate) use datum::Datum;
pub(crate) use document::{Document, SweepEntry};
use document::{FORMAT, Header};
pub(crate) use element::{Element, Number, little_endian};
use expect::Expected;
pub use expect::{Expectation, Mismatch};
pub use named::Named;
use schema::{Push, Schema, Settings};
use shaders::Shaders;
use state::State;

/// The largest scenario, machine or shader file.
const MAX_FILE: u64 = 256 << 20;

/// A scenario with its overrides applied and its files read.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub machine: Machine,
    pub(crate) shaders: Vec<Chosen>,
    pub(crate) path: PathBuf,
    pub(crate) schema: Schema,
    /// What the shader was compiled for, if that is known.
    pub(crate) assumed: Option<(State, Push)>,
    pub(crate) buffers: BTreeMap<String, Buffer>,
    pub(crate) expected: BTreeMap<String, Expected>,
    /// A digest of each file that it read, by the name that it gives the file.
    pub(crate) inputs: BTreeMap<String, String>,
}

/// What a scenario starts from, before its settings.
#[derive(Clone, Debug)]
pub enum Origin {
    File(PathBuf),
    /// Nothing but this shader file.
    Shader(PathBuf),
}

impl Origin {
    pub(crate) fn path(&self) -> &Path {
        let (Self::File(path) | Self::Shader(path)) = self;
        path
    }

    /// What the paths in the scenario are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(self.path())
    }

    /// The scenario's text. A shader or a capture stands for a scenario that only names it.
    pub(crate) fn text(&self) -> Result<String, String> {
        let key = match self {
            _ if Recorded::is_at(self.path()) => "capture",
            Self::File(path) => return read_text(path),
            Self::Shader(_) => "shader.file",
        };
        let name = self
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        Ok(format!(
            "format = {FORMAT}\n{key} = {}\n",
            toml::Value::from(&*name)
        ))
    }
}

/// The machine that `platform` names, or else the one that the scenario in `folder` does.
pub(crate) fn base_machine(
    platform: Option<&str>,
    header: &Header,
    folder: &Path,
) -> Result<Option<Machine>, String> {
    let given = platform.map(|name| machine(name, Path::new("")));
    given
        .or_else(|| Some(machine(header.platform.as_ref()?, folder)))
        .transpose()
}

impl Scenario {
    /// Reads a scenario that names a shader. [`Input::new`](crate::Input::new) describes the arguments.
    pub fn load(path: &Path, platform: Option<&str>, settings: &[String]) -> Result<Self, Error> {
        let origin = Origin::File(path.to_owned());
        let read = origin
            .text()
            .and_then(|text| Self::read(&origin, &text, platform, settings, &[]));
        read.map_err(|cause| Error::input(path, cause))
    }

    pub(crate) fn read(
        origin: &Origin,
        text: &str,
        platform: Option<&str>,
        settings: &[String],
        given: &[GivenBuffer],
    ) -> Result<Self, String> {
        let (path, folder) = (origin.path(), origin.folder());
        let document = Document::new(text, settings)?;
        let base = base_machine(platform, &document.header()?, folder)?;
        let base =
            base.ok_or("`platform` is missing; write `platform = \"tgl\"`, or give `--platform`")?;
        let platform = base
            .platform()
            .ok_or("the machine's `isa` is that of no platform")?;
        let mut schema: Schema = document.resolve(platform, &Machine::NAMES)?;
        let machine = base
            .with_overrides(&schema.machine)
            .map_err(|error| error.to_string())?;

        let name = schema.shader.file.replace("{platform}", platform);
        let file = folder.join(&name);
        let blame = |cause| format!("shader {}: {cause}", file.display());
        let shaders = Shaders::read(&file, folder, &schema, &machine).map_err(blame)?;
        let mut inputs = BTreeMap::from([(name, shaders.file_digest.clone())]);
        inputs.extend(shaders.code_digest.clone());
        inputs.insert(
            format!("machine {}", base.name),
            Digest::of(format!("{base:?}")),
        );
        let is_drivers = |setting: &&String| {
            ["state", "push"]
                .iter()
                .any(|table| setting.trim_start().starts_with(table))
        };
        let others: Vec<_> = settings
            .iter()
            .filter(|setting| !is_drivers(setting))
            .cloned()
            .collect();
        let mut written = Document::new(text, &others)?
            .resolve(platform, &Machine::NAMES)
            .ok();
        let mut buffers = buffers(&schema, given, folder)?;
        let expected = expected(&schema, &buffers, folder)?;
        let made = (schema.buffers.iter()).map(|(name, array)| (array, &buffers[name]));
        let wanted = expected.values().map(|expected| &expected.contents);
        for (array, buffer) in made.chain(schema.expect.values().zip(wanted)) {
            if let Some(file) = &array.file {
                let digest = buffer.digest().map_err(|error| error.to_string())?;
                inputs.insert(file.display().to_string(), digest);
            }
        }
        if let Some(binder) = shaders.binder(&buffers) {
            written = written.and_then(|mut own| binder.bind(&mut own).is_ok().then_some(own));
            let added = binder.bind(&mut schema)?;
            buffers.extend(added);
        }
        let assumed = assumed(&schema, written, &shaders.chosen[0]);
        Ok(Self {
            machine,
            shaders: shaders.chosen,
            path: path.to_owned(),
            schema,
            assumed,
            buffers,
            expected,
            inputs,
        })
    }

    /// Of all that its outcome depends on.
    pub(crate) fn digest(&self) -> Digest {
        let mut digest = Digest::new();
        digest.add_debug(&(&self.machine, &self.schema, &self.assumed, &self.inputs));
        digest
    }
}

/// A scenario's text, and the entries of its `[sweep]` table.
pub(crate) fn sweep_table(
    path: &Path,
    settings: &[String],
) -> Result<(String, Vec<SweepEntry>), String> {
    let text = Origin::File(path.to_owned()).text()?;
    let document = Document::new(&text, settings)?;
    document.header()?;
    let entries = document.sweep()?;
    Ok((text, entries))
}

impl Settings {
    /// Each of `settings` is `KEY=VALUE`.
    pub fn parse(settings: &[String]) -> Result<Self, String> {
        Document::new("", settings)?.settings_alone()
    }
}

/// A built-in platform by its name, or a machine file by a path that ends in `.toml`.
pub fn load_machine(platform: &str) -> Result<Machine, Error> {
    machine(platform, Path::new("")).map_err(Error::Machine)
}

/// Every shader of a file. Only a zebin can do without `isa`.
pub fn load_shaders(path: &Path, isa: Option<Isa>) -> Result<Vec<Shader>, Error> {
    read_shaders(path, isa).map_err(|cause| Error::input(path, cause))
}

fn read_shaders(path: &Path, isa: Option<Isa>) -> Result<Vec<Shader>, String> {
    let shaders =
        container::load(&read_file(path, MAX_FILE)?, isa).map_err(|error| error.to_string())?;
    choice::warn_of_doubts(path, &shaders);
    Ok(shaders)
}

pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let too_large = || format!("the file is larger than the limit of {limit} bytes");
    let file = File::open(path).map_err(|error| error.to_string())?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    if length > limit {
        return Err(too_large());
    }
    // A pipe or a device states no length.
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// Reads a TOML file.
fn read_text(path: &Path) -> Result<String, String> {
    String::from_utf8(read_file(path, MAX_FILE)?)
        .map(|text| spelling::respell(&text))
        .map_err(|_| "this is not text in UTF-8, as a TOML file must be".to_owned())
}

fn machine(platform: &str, folder: &Path) -> Result<Machine, String> {
    if !platform.to_ascii_lowercase().ends_with(".toml") {
        return Machine::builtin(platform).map_err(|error| error.to_string());
    }
    let path = folder.join(platform);
    let read = read_text(&path)
        .and_then(|text| Machine::from_toml(&text).map_err(|error| error.to_string()));
    read.map_err(|cause| format!("machine file {}: {cause}", path.display()))
}

/// By the scenario's own word, by the shader's file, or else by the scenario as `written`, before
/// any `--set` of the driver's side.
fn assumed(schema: &Schema, written: Option<Schema>, chosen: &Chosen) -> Option<(State, Push)> {
    let Schema { state, push, .. } = written.filter(|_| !schema.assumes.nothing)?;
    let has_metadata = chosen.shader.info.is_some();
    // Where the file is silent, a `--set` supplies the data, and departs from nothing.
    let given = schema.push.clone();
    let push = Push {
        cross_thread: push.cross_thread.or(given.cross_thread),
        per_thread: (push.per_thread.or(given.per_thread)).filter(|_| !has_metadata),
        constants: push.constants.or(given.constants),
        per_thread_offset: None,
        per_thread_stride: None,
    };
    let state = match &schema.assumes.state {
        Some(stated) => stated.clone(),
        None if has_metadata || chosen.logged.is_some() => State::default(),
        None => state,
    };
    Some((
        State {
            scratch: schema.state.scratch,
            ..state
        },
        push,
    ))
}

fn buffers(
    schema: &Schema,
    given: &[GivenBuffer],
    folder: &Path,
) -> Result<BTreeMap<String, Buffer>, String> {
    // The sizes that the scenario states are refused before any buffer is made.
    let mut room = MAX_BYTES;
    for (name, array) in &schema.buffers {
        if given.iter().all(|given| given.name != *name) {
            let size = buffer::fit(array.stated_size(None), room);
            room -= size.map_err(|cause| format!("`buffers.{name}`: {cause}"))? as u64;
        }
    }
    let (mut buffers, mut room) = (BTreeMap::new(), MAX_BYTES);
    let mut add = |name: &String, make: &dyn Fn(u64) -> Result<Buffer, String>| {
        if !buffers.contains_key(name) {
            let buffer = make(room).map_err(|cause| format!("`buffers.{name}`: {cause}"))?;
            room -= buffer.size;
            buffers.insert(name.clone(), buffer);
        }
        Ok::<_, String>(())
    };
    for given in given.iter().rev() {
        add(&given.name, &|room| Buffer::given(given, room))?;
    }
    for (name, array) in &schema.buffers {
        add(name, &|room| match (array.tolerance, array.unordered) {
            (None, None) => Buffer::new(array, None, folder, room),
            _ => Err(format!(
                "`tolerance` and `unordered` belong in [expect.{name}]"
            )),
        })?;
    }
    Ok(buffers)
}

fn expected(
    schema: &Schema,
    buffers: &BTreeMap<String, Buffer>,
    folder: &Path,
) -> Result<BTreeMap<String, Expected>, String> {
    let one = |name: &str, array: &schema::Array| {
        let buffer = named(buffers, name)?;
        let fit = |size: u64| match buffer.size {
            room if size > room => Err(format!("it has {size} bytes, and the buffer only {room}")),
            _ => Ok(()),
        };
        fit(array.stated_size(Some(buffer.element)))?;
        let contents = Buffer::new(array, Some(buffer), folder, MAX_BYTES)?;
        fit(contents.size)?;
        Ok::<_, String>(Expected {
            contents,
            tolerance: array.tolerance.unwrap_or_default(),
            unordered: array.unordered,
        })
    };
    let made = schema
        .expect
        .iter()
        .map(|(name, array)| match one(name, array) {
            Ok(expected) => Ok((name.clone(), expected)),
            Err(cause) => Err(format!("`expect.{name}`: {cause}")),
        });
    made.collect()
}

/// What belongs to the buffer that a scenario names.
pub(crate) fn named<'a, T>(buffers: &'a BTreeMap<String, T>, name: &str) -> Result<&'a T, String> {
    buffers.get(name).ok_or_else(|| {
        let names: Vec<_> = buffers.keys().map(String::as_str).collect();
        format!(
            "there is no buffer `{name}`; [buffers] has {}",
            if names.is_empty() {
                "none".to_owned()
            } else {
                names.join(", ")
            }
        )
    })
}
