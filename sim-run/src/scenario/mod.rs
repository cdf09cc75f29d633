//! Scenarios: a shader, its work and its data, read from a TOML file.

mod binding;
mod buffer;
pub(crate) mod choice;
mod datum;
mod dimensions;
mod document;
mod draft;
pub(crate) mod graphics;
mod named;
mod origin;
pub(crate) mod proposal;
pub(crate) mod schema;
mod shaders;
pub(crate) mod spelling;
pub(crate) mod state;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_data::Digest;
use eusim_data::{Buffer, Expected, MAX_BYTES};
use eusim_isa::container::Shader;

use crate::bare::Invented;
use crate::error::{Error, InputError, Locate, Location, Result, bail, invalid};
use crate::file::{MAX_FILE, read_file};
pub use buffer::GivenBuffer;
pub(crate) use buffer::named;
pub(crate) use choice::Chosen;
pub(crate) use datum::Datum;
pub(crate) use dimensions::Dimensions;
pub(crate) use document::{DRIVER_TABLES, Document, FORMAT, SweepEntry, VALUE_TABLES};
pub(crate) use draft::Draft;
pub use named::Named;
pub use origin::Origin;
pub(crate) use origin::base_machine;
use origin::machine;
pub use proposal::{bundled_proposal, load_proposal};
use schema::{Push, Schema, Settings};
use shaders::Shaders;
use state::State;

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
    /// A digest of each file that was read, by the scenario's name for the file.
    pub(crate) inputs: BTreeMap<String, String>,
    pub(crate) invented: Option<Invented>,
}

impl Scenario {
    /// Reads a scenario that names a shader. [`Input::new`](crate::Input::new) describes the arguments.
    pub fn load(path: &Path, platform: Option<&str>, settings: &[String]) -> Result<Self, Error> {
        let origin = Origin::File(path.to_owned());
        let read = || {
            let text = origin.text()?;
            Self::read(
                &Draft::new(&origin, Document::new(&text, settings)?, platform)?,
                &[],
            )
        };
        read().map_err(|cause| Error::input(path, cause))
    }

    pub(crate) fn read(draft: &Draft, given: &[GivenBuffer]) -> Result<Self> {
        let (path, folder) = (draft.origin.path(), draft.folder());
        let (document, base, platform) = (&draft.document, &draft.base, draft.platform);
        let mut schema: Schema = document.resolve(platform)?;
        let machine = base.with_overrides(&schema.machine)?;

        let name = schema.shader.file.replace("{platform}", platform);
        let file = folder.join(&name);
        let shaders = Shaders::read(&file, folder, &schema, &machine);
        let shaders = shaders.at(Location::ShaderFile(file))?;
        let mut inputs = BTreeMap::from([(name, shaders.file_digest.clone())]);
        inputs.extend(shaders.code_digest.clone());
        inputs.extend(proposal::attach(&mut schema.rebind, folder)?);
        let base_digest = Digest::of(format!("{base:?}"));
        inputs.insert(format!("machine {}", base.name), base_digest);
        let mut written = document.without_driver_settings().resolve(platform).ok();
        let mut buffers = buffers(&schema, given, folder)?;
        let expected = expected(&schema, &buffers, folder)?;
        let made = (schema.buffers.iter()).map(|(name, array)| (array, &buffers[name]));
        let wanted = expected.values().map(|expected| &expected.contents);
        for (array, buffer) in made.chain(schema.expect.values().zip(wanted)) {
            if let Some(file) = &array.file {
                inputs.insert(file.display().to_string(), buffer.digest()?);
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
            invented: None,
        })
    }

    /// A digest of all that the scenario's outcome depends on.
    pub(crate) fn digest(&self) -> Digest {
        let mut digest = Digest::new();
        digest.add_debug(&(&self.machine, &self.schema, &self.assumed, &self.inputs));
        digest
    }
}

impl Settings {
    /// Reads settings of the form `KEY=VALUE`.
    pub fn parse(settings: &[String]) -> Result<Self> {
        let mut settings: Self = Document::new("", settings)?.settings_alone()?;
        proposal::attach(&mut settings.rebind, Path::new(""))?;
        Ok(settings)
    }
}

/// A built-in platform by its name, or a machine file by a path that ends in `.toml`.
pub fn load_machine(platform: &str) -> Result<Machine, Error> {
    machine(platform, Path::new("")).map_err(Error::Machine)
}

/// Every shader of a file. Without `isa`, the file must name its platform, or its code show it.
pub fn load_shaders(path: &Path, isa: Option<Isa>) -> Result<Vec<Shader>, Error> {
    let read = || {
        let bytes = read_file(path, MAX_FILE)?;
        match isa {
            Some(isa) => Ok(choice::load(path, &bytes, isa)?),
            None => choice::load_for_own_platform(path, &bytes),
        }
    };
    read().map_err(|cause| Error::input(path, cause))
}

/// The state and pushed data that the shader was compiled for. They come from `[assumes]`, from the
/// shader's file, or else from the scenario as `written`, before any `--set` of the driver's side.
fn assumed(schema: &Schema, written: Option<Schema>, chosen: &Chosen) -> Option<(State, Push)> {
    let Schema { state, push, .. } = written.filter(|_| !schema.assumes.nothing)?;
    let has_metadata = chosen.shader.info.is_some();
    // Where the file is silent, a `--set` supplies the data, and departs from nothing.
    let given = schema.push.clone();
    let push = Push {
        cross_thread: push.cross_thread.or(given.cross_thread),
        per_thread: (push.per_thread.or(given.per_thread)).filter(|_| !has_metadata),
        constants: push.constants.or(given.constants),
        subgroup_id_at: push.subgroup_id_at.or(given.subgroup_id_at),
        ..Push::default()
    };
    let mut state = match &schema.assumes.state {
        Some(stated) => stated.clone(),
        None if has_metadata || chosen.logged.is_some() => State::default(),
        None => state,
    };
    // Neither size moves a payload field, and a dump may need both from a `--set`.
    (state.scratch, state.slm) = (schema.state.scratch, schema.state.slm);
    Some((state, push))
}

pub(crate) fn buffers<S>(
    schema: &Schema<S>,
    given: &[GivenBuffer],
    folder: &Path,
) -> Result<BTreeMap<String, Buffer>> {
    // The sizes that the scenario states are refused before any buffer is made.
    let mut room = MAX_BYTES;
    for (name, array) in &schema.buffers {
        if given.iter().all(|given| given.name != *name) {
            room -= buffer::fit(array.stated_size(None), room).at_key("buffers", name)? as u64;
        }
    }
    let (mut buffers, mut room) = (BTreeMap::new(), MAX_BYTES);
    let mut add = |name: &String, make: &dyn Fn(u64) -> Result<Buffer>| {
        if !buffers.contains_key(name) {
            let buffer = make(room).at_key("buffers", name)?;
            room -= buffer.size;
            buffers.insert(name.clone(), buffer);
        }
        Ok::<_, InputError>(())
    };
    for given in given.iter().rev() {
        add(&given.name, &|room| given.buffer(room))?;
    }
    for (name, array) in &schema.buffers {
        add(name, &|room| match (array.tolerance, array.unordered) {
            (None, None) => array.buffer(None, folder, room),
            _ => bail!("`tolerance` and `unordered` belong in [expect.{name}]"),
        })?;
    }
    Ok(buffers)
}

pub(crate) fn expected<S>(
    schema: &Schema<S>,
    buffers: &BTreeMap<String, Buffer>,
    folder: &Path,
) -> Result<BTreeMap<String, Expected>> {
    let one = |name: &str, array: &schema::Array| {
        let buffer = named(buffers, name)?;
        if !array.fields.is_empty() || array.stride.is_some() {
            bail!("`fields` and `stride` belong in [buffers.{name}]");
        }
        let fit = |size: u64| match buffer.size {
            room if size > room => Err(invalid!("it has {size} bytes, and the buffer only {room}")),
            _ => Ok(()),
        };
        fit(array.stated_size(Some(buffer.element)))?;
        let contents = array.buffer(Some(buffer), folder, MAX_BYTES)?;
        fit(contents.size)?;
        Ok::<_, InputError>(Expected {
            contents,
            tolerance: array.tolerance.unwrap_or_default(),
            unordered: array.unordered,
        })
    };
    let entries = schema.expect.iter();
    let made =
        entries.map(|(name, array)| Ok((name.clone(), one(name, array).at_key("expect", name)?)));
    made.collect()
}
