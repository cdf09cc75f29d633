//! Reads a scenario's shader file, through a compiler if it is source.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_data::{Buffer, Digest};
use eusim_device::find_sources;

use super::binding::Binder;
use super::choice::{Chosen, choose};
use super::schema::Schema;
use crate::compile::{Compiled, OpenClSource, Source};
use crate::error::{Locate, Location, Result};
use crate::file::{MAX_FILE, read_file};

pub(super) const NO_PLATFORM: &str = "the machine's `isa` is that of no platform";

pub struct Shaders {
    pub chosen: Vec<Chosen>,
    pub file_digest: String,
    /// A name for what the compiler was asked and a digest of its output, if the file is source.
    pub code_digest: Option<(String, String)>,
    compiled: Option<Compiled>,
}

impl Shaders {
    pub fn read(path: &Path, folder: &Path, schema: &Schema, machine: &Machine) -> Result<Self> {
        let platform = machine.platform().ok_or(NO_PLATFORM)?;
        let bytes = read_file(path, MAX_FILE)?;
        let draws = schema.draw.is_some() || schema.rays.is_some();
        let source = Source {
            path,
            bytes: &bytes,
            choice: &schema.shader,
            folder,
            draws,
            machine: &Machine::builtin(platform)?,
        };
        let compiled = source.compile()?;
        let mut choice = schema.shader.clone();
        choice.stage = choice.stage.or(schema.rays.as_ref().map(|_| Stage::Bs));
        if let Some(interface) = compiled.as_ref().and_then(|own| own.interface.as_ref()) {
            // A name chose the entry point, and Mesa gives names of its own.
            (choice.stage, choice.name) = (Some(interface.stage), None);
            let compiled_width = interface.compute.as_ref().map(|own| own.simd);
            choice.simd = choice.simd.or(compiled_width);
        }
        let code = compiled.as_ref().map_or(&bytes, |own| &own.code);
        let mut chosen = match choose(path, code, &choice, draws, machine) {
            chosen if compiled.is_some() => chosen.at(Location::CompilerOutput)?,
            chosen => chosen?,
        };
        for chosen in &mut chosen {
            chosen.is_from_source = compiled.is_some();
            let shader = &mut chosen.shader;
            let opencl = compiled
                .as_ref()
                .and_then(|_| OpenClSource::of(&source, shader));
            if let (None, Some(table)) = (&opencl, &mut shader.lines) {
                find_sources(
                    table,
                    &shader.name,
                    &[path.parent().unwrap_or(folder), folder],
                );
            }
            chosen.opencl = opencl.map(Arc::new);
        }
        // A log has addresses that differ from one compilation to the next.
        let code_digest = compiled.as_ref().map(|compiled| {
            let (mut asked, mut given) = (Digest::new(), Digest::new());
            asked.add_debug(&schema.shader);
            given.add_debug(&compiled.interface);
            for Chosen { shader, .. } in &chosen {
                given.add_debug(&(&shader.program, &shader.info, &shader.sections));
            }
            let name = format!("compiled code {} for {platform}", &asked.finish()[..16]);
            (name, given.finish())
        });
        Ok(Self {
            chosen,
            file_digest: Digest::of(&bytes),
            code_digest,
            compiled,
        })
    }

    /// Returns `None` unless Mesa compiled the shader.
    pub fn binder<'a>(&'a self, buffers: &'a BTreeMap<String, Buffer>) -> Option<Binder<'a>> {
        let compiled = self.compiled.as_ref()?;
        let listing = self.chosen[0].shader.listing.as_ref();
        Some(Binder {
            interface: compiled.interface.as_ref()?,
            text: compiled.text.as_deref(),
            local: listing.and_then(|listing| listing.workgroup_size),
            buffers,
        })
    }
}
