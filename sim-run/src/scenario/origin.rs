//! Reads what a scenario starts from: its text and its machine.

use std::path::{Path, PathBuf};

use eusim_amd::Target;
use eusim_core::machine::Machine;
use eusim_device::Recorded;

use super::document::{FORMAT, Header};
use super::spelling::respell;
use crate::bare::is_bare;
use crate::error::{Locate, Location, Result, bail};
use crate::file::{MAX_FILE, read_file};

/// What a scenario starts from, before its settings.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A scenario, a capture, an AUB file, or a shader for which the rest is made up.
    File(PathBuf),
    /// An empty scenario that names only this shader file.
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
    pub(crate) fn text(&self) -> Result<String> {
        let key = match self {
            _ if Recorded::is_at(self.path()) => "capture",
            Self::File(path) if is_bare(path) => "invent = {}\nshader.file",
            Self::File(path) => return read_text(path),
            Self::Shader(_) => "shader.file",
        };
        let name = self.path().file_name().unwrap_or_default();
        let name = toml::Value::from(&*name.to_string_lossy());
        Ok(format!("format = {FORMAT}\n{key} = {name}\n"))
    }
}

/// The machine that `platform` names, or else the one that the scenario in `folder` does.
pub(crate) fn base_machine(
    platform: Option<&str>,
    header: &Header,
    folder: &Path,
) -> Result<Option<Machine>> {
    match (platform, &header.platform) {
        (Some(name), _) => machine(name, Path::new("")).map(Some),
        (None, name) => name.as_ref().map(|name| machine(name, folder)).transpose(),
    }
}

/// Reads a TOML file.
pub(super) fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read_file(path, MAX_FILE)?)
        .map(|text| respell(&text))
        .map_err(|_| "this is not text in UTF-8, as a TOML file must be".into())
}

pub(super) fn machine(platform: &str, folder: &Path) -> Result<Machine> {
    if let Some(target) = Target::named(platform) {
        bail!(
            NotModelled,
            "{target} has no cycle model and no driver, so only run, check, sweep, layout, disasm and inspect take it"
        );
    }
    if !platform.to_ascii_lowercase().ends_with(".toml") {
        return Ok(Machine::builtin(platform)?);
    }
    let path = folder.join(platform);
    let read = read_text(&path).and_then(|text| Ok(Machine::from_toml(&text)?));
    read.at(Location::MachineFile(path))
}
