//! The inputs and outputs of an entry point, as the vectors that fill their locations.

use eusim_core::state::Stage;
use spirv::{BuiltIn, Decoration, StorageClass};

use super::entries::Entry;
use super::module::{DAMAGED, Id, MOST_NESTED, Module, Target, Type, Variable};
use crate::error::{Result, bail, ensure};
use crate::program::interface::Input;
use crate::program::vulkan::{Rate, Varying};

/// More than any stage has.
const MOST_LOCATIONS: u32 = 128;

#[derive(Default)]
pub struct Varyings {
    pub named: Vec<Input>,
    /// Each vector of each of `named`.
    pub vectors: Vec<Varying>,
    /// Each built-in, with its variable and its length if it is an array.
    built_ins: Vec<(u32, Id, u32)>,
    /// The variables that have an element for each of a primitive's vertices.
    pub arrayed: Vec<Id>,
}

/// Where the next vector goes.
#[derive(Clone, Copy)]
struct Cursor {
    variable: Id,
    location: u32,
    component: u32,
    rate: Rate,
}

impl Varyings {
    pub fn of(module: &Module, entry: &Entry, class: StorageClass) -> Result<Self> {
        let mut all = Self::default();
        let is_listed = |own: &Variable| own.class == class && entry.interface.contains(&own.id);
        for Variable { id, mut held, .. } in module.variables().filter(is_listed) {
            let (innermost, _) = module.innermost(held)?;
            // A block may have the decoration on its members.
            let is = |which| module.is(id, which) || module.is(Target(innermost, Some(0)), which);
            let rate = match is(Decoration::Patch) {
                true => Rate::Patch,
                false if is(Decoration::PerPrimitiveEXT) => Rate::Primitive,
                false => Rate::Vertex,
            };
            let is_arrayed = match (entry.stage, class) {
                (Stage::Tcs, _) | (Stage::Tes | Stage::Gs, StorageClass::Input) => {
                    rate == Rate::Vertex
                }
                _ => is(Decoration::PerVertexKHR),
            };
            if let (true, Type::Array(element, _)) = (is_arrayed, module.ty(held)?) {
                all.arrayed.push(id);
                held = element;
            }
            let mut cursor = Cursor {
                variable: id,
                location: 0,
                component: 0,
                rate,
            };
            all.declared(module, id.into(), held, None, &mut cursor, 0)?;
        }
        Ok(all)
    }

    /// The variable that holds a built-in, and the built-in's length.
    pub fn built_in(&self, which: BuiltIn) -> Option<(Id, u32)> {
        let found = self.built_ins.iter().find(|own| own.0 == which as u32);
        found.map(|&(_, variable, length)| (variable, length))
    }

    /// Adds a variable, or a member of the structure that is named `outer`.
    fn declared(
        &mut self,
        module: &Module,
        target: Target,
        ty: Id,
        outer: Option<&str>,
        cursor: &mut Cursor,
        depth: usize,
    ) -> Result<()> {
        ensure!(
            depth <= MOST_NESTED && self.built_ins.len() < 256,
            "{DAMAGED}"
        );
        let (element, lengths) = module.innermost(ty)?;
        let lengths = lengths.into_iter().flatten();
        let elements = lengths.reduce(u32::saturating_mul);
        if let Some(which) = module.decoration(target, Decoration::BuiltIn) {
            let length = elements.unwrap_or(1);
            self.built_ins.push((which, cursor.variable, length));
            return Ok(());
        }
        let location = module.decoration(target, Decoration::Location);
        cursor.location = location.unwrap_or(cursor.location);
        cursor.component = (module.decoration(target, Decoration::Component)).unwrap_or(0);
        let name = match (outer, module.name(target)) {
            (Some(outer), Some(name)) => Some(format!("{outer}_{name}")),
            (_, name) => name,
        };
        let count = elements.unwrap_or(1).min(MOST_LOCATIONS + 1);
        match module.ty(element)? {
            Type::Numeric(shape) => {
                let dwords = shape.rows * shape.scalar.size().div_ceil(4);
                ensure!(cursor.component <= 4 - dwords.min(4), "{DAMAGED}");
                self.named.push(Input {
                    name: name.unwrap_or(format!("location{}", cursor.location)),
                    location: Some(cursor.location),
                    shape,
                    elements,
                });
                for _ in 0..count * shape.columns {
                    ensure!(
                        cursor.location < MOST_LOCATIONS && self.vectors.len() < 1024,
                        OverLimit,
                        "its inputs or outputs take more than {MOST_LOCATIONS} locations"
                    );
                    self.vectors.push(Varying {
                        location: cursor.location,
                        component: cursor.component,
                        scalar: shape.scalar,
                        rows: shape.rows,
                        rate: cursor.rate,
                    });
                    cursor.location += dwords.div_ceil(4);
                }
            }
            Type::Struct(members) if !members.is_empty() => {
                for index in 0..count {
                    let name = name.as_ref().map(|name| match elements {
                        Some(_) => format!("{name}{index}"),
                        None => name.clone(),
                    });
                    for (index, &member) in (0..).zip(members) {
                        let target = Target(element, Some(index));
                        self.declared(module, target, member, name.as_deref(), cursor, depth + 1)?;
                    }
                }
            }
            _ => bail!(
                NotModelled,
                "the input or output at location {} is not made of numbers",
                cursor.location
            ),
        }
        Ok(())
    }
}
