//! Gives a shader that Mesa compiled its `[arguments]`, by writing the keys that a scenario with a
//! log has to state: surfaces, pushed data, relocations and scratch space.

use std::collections::BTreeMap;

use eusim_core::size::{Bytes, Grfs};

use super::buffer::Buffer;
use super::datum::Datum;
use super::element::{Element, Number};
use super::graphics::Surface;
use super::named;
use super::schema::{PerThread, Schema};
use crate::compile::{Bound, Interface, Kind, Resource, Word};

/// What a thread has if the state does not say.
const USUAL_GRFS: Grfs = Grfs(128);

pub struct Binder<'a> {
    pub interface: &'a Interface,
    /// The source, unless it is SPIR-V.
    pub text: Option<&'a str>,
    /// The size of a compute shader's workgroups.
    pub local: Option<[u32; 3]>,
    pub buffers: &'a BTreeMap<String, Buffer>,
}

fn root(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

fn dword(bytes: &[u8], index: usize) -> Option<u32> {
    bytes
        .as_chunks()
        .0
        .get(index)
        .copied()
        .map(u32::from_le_bytes)
}

impl Binder<'_> {
    /// Leaves alone what the scenario states itself. Gives the buffers that the driver would add.
    pub fn bind(&self, schema: &mut Schema) -> Result<BTreeMap<String, Buffer>, String> {
        self.check_names(schema)?;
        let mut added = BTreeMap::new();
        let mut add = |name: String, bytes: Vec<u8>| {
            let element = Element::natural(Number::Integer(0));
            added.insert(name.clone(), Buffer::held(element, bytes));
            name
        };
        for (index, bound) in &self.interface.surfaces {
            if schema.surfaces.contains_key(&index.to_string()) {
                continue;
            }
            let surface = match bound {
                Bound::Resource(resource) => {
                    self.surface(schema, &self.interface.resources[*resource])?
                }
                Bound::Data(words) => {
                    let bytes = self
                        .dwords(schema, words)?
                        .into_iter()
                        .flat_map(u32::to_le_bytes);
                    Surface::Buffer(add(format!("mesa-surface{index}"), bytes.collect()))
                }
            };
            schema.surfaces.insert(index.to_string(), surface);
        }
        if let Some((bytes, places)) = &self.interface.table {
            let table = Datum::Buffer(add("mesa-constants".to_owned(), bytes.clone()));
            for (place, other) in places.iter().enumerate() {
                let relocation = schema.relocations.entry(format!("placeholder{place}"));
                relocation.or_insert_with(|| match *other {
                    Some(bits) => Datum::Number(Number::Integer(bits.into())),
                    None => table.clone(),
                });
            }
        }
        let is_stated = schema.push.constants.is_some() || schema.push.cross_thread.is_some();
        if !is_stated && !self.interface.pushed.is_empty() {
            let dwords = self.dwords(schema, &self.interface.pushed)?.into_iter();
            let data = Some(
                dwords
                    .map(|bits| Datum::Number(Number::Integer(bits.into())))
                    .collect(),
            );
            match self.interface.compute {
                Some(_) => schema.push.cross_thread = data,
                None => schema.push.constants = data,
            }
        }
        self.program(schema);
        schema.arguments.clear();
        Ok(added)
    }

    fn program(&self, schema: &mut Schema) {
        let Schema { state, push, .. } = schema;
        if self.interface.scratch > Bytes(0) {
            state.scratch.get_or_insert(self.interface.scratch);
        }
        let Some(compute) = &self.interface.compute else {
            return;
        };
        if compute.grfs != USUAL_GRFS {
            state.grfs.get_or_insert(compute.grfs);
        }
        if compute.pushes_subgroup_id {
            push.per_thread.get_or_insert(vec![PerThread::SubgroupId]);
        }
        if compute.emit_local_id.contains(&true) {
            state.emit_local_id.get_or_insert(compute.emit_local_id);
            state.walk_order.get_or_insert(compute.walk_order.clone());
        }
    }

    /// A define may leave an argument unused, so one is wrong only if the source never names it.
    fn check_names(&self, schema: &Schema) -> Result<(), String> {
        let resources = &self.interface.resources;
        let is_known = |name: &str| match self.text {
            _ if resources.iter().any(|resource| resource.name == name) => true,
            Some(text) => text
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == root(name)),
            None => false,
        };
        match schema.arguments.keys().find(|name| !is_known(name)) {
            Some(name) => {
                let names: Vec<_> = resources.iter().map(|own| own.name.as_str()).collect();
                Err(format!(
                    "`arguments.{name}`: the shader has no such name; it takes [{}]",
                    names.join(", ")
                ))
            }
            None => Ok(()),
        }
    }

    /// The name of a block's buffer, and its contents.
    fn block(&self, schema: &Schema, name: &str) -> Result<(String, &Buffer), String> {
        let mut names = self.buffers.keys();
        let buffer = match schema.arguments.get(name) {
            Some(Datum::Buffer(buffer)) => Some(buffer),
            Some(_) => None,
            None => names
                .clone()
                .find(|own| *own == name)
                .or_else(|| names.find(|own| own.eq_ignore_ascii_case(name))),
        };
        let buffer = buffer.ok_or_else(|| {
            format!("the block `{name}` needs a buffer; write `{name} = \"BUFFER\"` in [arguments]")
        })?;
        let contents =
            named(self.buffers, buffer).map_err(|cause| format!("`arguments.{name}`: {cause}"))?;
        Ok((buffer.clone(), contents))
    }

    fn surface(
        &self,
        schema: &Schema,
        Resource { name, kind }: &Resource,
    ) -> Result<Surface, String> {
        if *kind == Kind::Block {
            return Ok(Surface::Buffer(self.block(schema, name)?.0));
        }
        if let Some((image, size)) = schema.arguments.get(name).and_then(Datum::image) {
            let image = image.to_owned();
            return Ok(Surface::Image { image, size });
        }
        Err(format!(
            "the sampler `{name}` needs a texture; write `{name} = {{ image = \"BUFFER\", size = [WIDTH, HEIGHT] }}` in [arguments]"
        ))
    }

    fn uniform(&self, schema: &Schema, name: &str, element: &str) -> Result<Vec<u8>, String> {
        let bytes = match schema.arguments.get(name) {
            Some(Datum::Buffer(buffer)) => named(self.buffers, buffer)
                .map_err(|cause| super::spelling::misspelt_number(buffer).unwrap_or(cause))
                .and_then(|own| own.to_vec().map_err(|error| error.to_string())),
            Some(datum) => datum.encode(Some(element.to_owned().try_into()?), &|_| {
                Err("a uniform takes numbers, or the name of one buffer".into())
            }),
            None => Err("it is not given".into()),
        };
        bytes.map_err(|cause| format!("`arguments.{name}`: {cause}"))
    }

    fn dwords(&self, schema: &Schema, words: &[Word]) -> Result<Vec<u32>, String> {
        let mut uniforms = BTreeMap::new();
        let dwords = words.iter().map(|word| match *word {
            Word::Literal(bits) => Ok(bits),
            Word::Groups(axis) => Ok(schema.work.as_ref().map_or(0, |work| {
                let local = self.local.or(work.local.map(|local| local.padded(1)));
                work.global.padded(1)[axis] / local.map_or(1, |local| local[axis].max(1))
            })),
            Word::Height => Ok(match schema.surfaces.get("0") {
                Some(Surface::Image { size, .. }) => (size[1] as f32).to_bits(),
                _ => 0,
            }),
            Word::Of {
                resource,
                dword: index,
            } => {
                let Resource { name, kind } = &self.interface.resources[resource];
                let Kind::Uniform(element) = kind else {
                    // The driver pushes whole registers, which may reach past the buffer's end.
                    let (block, mut bytes) = (self.block(schema, name)?.1, [0; 4]);
                    let read = block.read_at(4 * index as u64, &mut bytes);
                    read.map_err(|error| error.to_string())?;
                    return Ok(u32::from_le_bytes(bytes));
                };
                let bytes = uniforms
                    .entry(resource)
                    .or_insert_with(|| self.uniform(schema, name, element));
                dword(bytes.as_ref()?, index).ok_or_else(|| {
                    format!("`arguments.{name}`: the uniform has more values than are given")
                })
            }
        });
        dwords.collect()
    }
}
