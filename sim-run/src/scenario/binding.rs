//! Gives a shader that Mesa compiled its `[arguments]`, by writing the keys that a scenario with a
//! log has to state: surfaces, pushed data, relocations and scratch space.

use std::collections::btree_map::{BTreeMap, Entry};

use eusim_compare::dispatch::PerThread;
use eusim_core::size::{Bytes, Grfs};
use eusim_data::{Buffer, Element, Number};
use itertools::Itertools;

use super::buffer::named;
use super::datum::Datum;
use super::graphics::Surface;
use super::schema::Schema;
use super::spelling::or_misspelt;
use crate::compile::{Bound, Interface, Kind, Resource, Word};
use crate::error::{Locate, Result, bail, invalid};

/// The registers that a thread has if the state does not say.
const USUAL_GRFS: Grfs = Grfs(128);

pub struct Binder<'a> {
    pub interface: &'a Interface,
    /// The source, unless it is SPIR-V.
    pub text: Option<&'a str>,
    /// The size of a compute shader's workgroups.
    pub local: Option<[u32; 3]>,
    pub buffers: &'a BTreeMap<String, Buffer>,
}

fn number(bits: u32) -> Datum {
    Datum::Number(Number::Integer(bits.into()))
}

impl Binder<'_> {
    /// Fills in the keys that the scenario leaves out. Returns the buffers that the driver adds.
    pub fn bind(&self, schema: &mut Schema) -> Result<BTreeMap<String, Buffer>> {
        self.check_names(schema)?;
        let mut added = BTreeMap::new();
        let mut add = |name: String, bytes: Vec<u8>| {
            added.insert(name.clone(), Buffer::held(Element::U32, bytes));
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
                    let dwords = self.dwords(schema, words)?.into_iter();
                    let bytes = dwords.flat_map(u32::to_le_bytes).collect();
                    Surface::Buffer(add(format!("mesa-surface{index}"), bytes))
                }
            };
            schema.surfaces.insert(index.to_string(), surface);
        }
        if let Some((bytes, places)) = &self.interface.table {
            let table = Datum::Buffer(add("mesa-constants".to_owned(), bytes.clone()));
            for (place, other) in places.iter().enumerate() {
                let relocation = schema.relocations.entry(format!("placeholder{place}"));
                relocation.or_insert_with(|| other.map_or_else(|| table.clone(), number));
            }
        }
        let is_stated = schema.push.constants.is_some() || schema.push.cross_thread.is_some();
        if !is_stated && !self.interface.pushed.is_empty() {
            let dwords = self.dwords(schema, &self.interface.pushed)?.into_iter();
            let data = Some(dwords.map(number).collect());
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
    fn check_names(&self, schema: &Schema) -> Result<()> {
        let resources = &self.interface.resources;
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
        let names = || resources.iter().map(|own| own.name.as_str());
        for name in schema.arguments.keys() {
            let root = name.split(['.', '[']).next().unwrap_or(name);
            let is_in_text = |text: &str| text.split(is_separator).contains(&root);
            if !names().contains(&name.as_str()) && !self.text.is_some_and(is_in_text) {
                let names = names().join(", ");
                return Err(invalid!("the shader has no such name; it takes [{names}]"))
                    .at_key("arguments", name);
            }
        }
        Ok(())
    }

    /// The name of a block's buffer, and its contents.
    fn block(&self, schema: &Schema, name: &str) -> Result<(String, &Buffer)> {
        let names = || self.buffers.keys();
        let buffer = match schema.arguments.get(name) {
            Some(Datum::Buffer(buffer)) => Some(buffer),
            Some(_) => None,
            None if self.buffers.contains_key(name) => names().find(|own| *own == name),
            None => names().find(|own| own.eq_ignore_ascii_case(name)),
        };
        let buffer = buffer.ok_or_else(|| {
            invalid!(
                "the block `{name}` needs a buffer; write `{name} = \"BUFFER\"` in [arguments]"
            )
        })?;
        let contents = named(self.buffers, buffer).at_key("arguments", name)?;
        Ok((buffer.clone(), contents))
    }

    fn surface(&self, schema: &Schema, Resource { name, kind }: &Resource) -> Result<Surface> {
        if *kind == Kind::Block {
            return Ok(Surface::Buffer(self.block(schema, name)?.0));
        }
        if let Some((image, size)) = schema.arguments.get(name).and_then(Datum::image) {
            let image = image.to_owned();
            return Ok(Surface::Image { image, size });
        }
        Err(invalid!(
            "the sampler `{name}` needs a texture; write `{name} = {{ image = \"BUFFER\", size = [WIDTH, HEIGHT] }}` in [arguments]"
        ))
    }

    fn uniform(&self, schema: &Schema, name: &str, element: &str) -> Result<Vec<u8>> {
        match schema.arguments.get(name).ok_or("it is not given")? {
            Datum::Buffer(name) => Ok(or_misspelt(named(self.buffers, name), name)?.to_vec()?),
            datum => datum.encode(Some(element.to_owned().try_into()?), &|_| {
                bail!("a uniform takes numbers, or the name of one buffer")
            }),
        }
    }

    fn dwords(&self, schema: &Schema, words: &[Word]) -> Result<Vec<u32>> {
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
            Word::Of { resource, dword } => {
                let Resource { name, kind } = &self.interface.resources[resource];
                let Kind::Uniform(element) = kind else {
                    // The driver pushes whole registers, which may reach past the buffer's end.
                    let (block, mut bytes) = (self.block(schema, name)?.1, [0; 4]);
                    block.read_at(4 * dword as u64, &mut bytes)?;
                    return Ok(u32::from_le_bytes(bytes));
                };
                let bytes = match uniforms.entry(resource) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(
                        self.uniform(schema, name, element)
                            .at_key("arguments", name)?,
                    ),
                };
                match bytes.as_chunks().0.get(dword) {
                    Some(&bytes) => Ok(u32::from_le_bytes(bytes)),
                    None => {
                        Err("the uniform has more values than are given").at_key("arguments", name)
                    }
                }
            }
        });
        dwords.collect()
    }
}
