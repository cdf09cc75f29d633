//! A scenario whose platform is settled, before its other keys are read.

use std::path::{Path, absolute};

use eusim_core::machine::Machine;
use eusim_isa::container;
use toml::Table;

use super::document::{Document, Header};
use super::origin::{Origin, base_machine};
use super::shaders::NO_PLATFORM;
use crate::bare::is_source;
use crate::error::{Cause, Result};
use crate::file::{MAX_FILE, read_file};

/// The platform of a bare shader that names none.
const USUAL_PLATFORM: &str = "tgl";

#[derive(Clone)]
pub(crate) struct Draft<'a> {
    pub origin: &'a Origin,
    pub document: Document<'a>,
    /// The machine before the scenario's changes, and the built-in platform with its instruction set.
    pub base: Machine,
    pub platform: &'static str,
    /// The value of `platform` that gives that machine.
    pub machine_name: String,
    pub is_platform_assumed: bool,
}

impl<'a> Draft<'a> {
    /// `platform` takes the place of the scenario's own.
    pub fn new(origin: &'a Origin, document: Document<'a>, platform: Option<&str>) -> Result<Self> {
        let (header, folder) = (document.header()?, origin.folder());
        let is_open = platform.is_none() && header.platform.is_none();
        let assumed = (is_open && header.invent.is_some()).then(|| own_platform(&header, folder));
        let platform = platform.or(assumed);
        let base = base_machine(platform, &header, folder)?;
        let advice = "; write `platform = \"tgl\"`, or give `--platform`";
        let base = base.ok_or(Cause::MissingKey("platform", advice.into()))?;
        let machine_name = match platform {
            Some(file) if file.ends_with(".toml") => absolute(file)?.display().to_string(),
            Some(name) => name.to_owned(),
            None => header.platform.unwrap_or_default(),
        };
        Ok(Self {
            origin,
            document,
            platform: base.platform().ok_or(NO_PLATFORM)?,
            base,
            machine_name,
            is_platform_assumed: assumed.is_some(),
        })
    }

    pub fn folder(&self) -> &'a Path {
        self.origin.folder()
    }

    /// The same scenario with made-up keys beneath its own.
    pub fn above(&self, keys: &Table) -> Self {
        Self {
            document: self.document.above(keys),
            ..self.clone()
        }
    }
}

/// The platform that the scenario's shader file shows. A file that cannot be read is reported later.
fn own_platform(header: &Header, folder: &Path) -> &'static str {
    let shown = || {
        let file = header.shader.as_ref()?.get("file")?.as_str()?;
        let path = folder.join(file);
        let code = read_file(&path, MAX_FILE)
            .ok()
            .filter(|_| !is_source(&path))?;
        container::platforms(&code).next()
    };
    shown().unwrap_or(USUAL_PLATFORM)
}
