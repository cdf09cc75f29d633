//! The values of arguments, pushed data and relocations.

use std::collections::BTreeMap;

use eusim_core::dispatch::GpuAddress;
use serde::Deserialize;

use super::element::{Element, Number};

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number, a buffer's name, a list, or a table such as { f32 = 1.5 }"
)]
pub enum Datum {
    Number(Number),
    /// The 64-bit address of the buffer with this name.
    Buffer(String),
    /// Its members, one after another with no padding.
    List(Vec<Datum>),
    /// One key: a type, `low` or `high` for half of an address, or `local` for a size of SLM.
    Tagged(BTreeMap<String, Datum>),
}

pub type Locate<'a> = &'a dyn Fn(&str) -> Result<GpuAddress, String>;

impl Datum {
    /// The value's bytes. Bare numbers have type `element`, or else are dwords.
    pub fn encode(&self, element: Option<Element>, locate: Locate) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        match self {
            Self::Number(number) => element
                .unwrap_or(Element::natural(*number))
                .push(*number, &mut bytes)?,
            Self::Buffer(name) => bytes.extend(locate(name)?.to_le_bytes()),
            Self::List(members) => {
                for member in members {
                    bytes.extend(member.encode(element, locate)?);
                }
            }
            Self::Tagged(_) => match self
                .tagged()
                .ok_or("the table must have exactly one key, as in { f32 = 1.5 }")?
            {
                ("low", Self::Buffer(name)) => bytes.extend(&locate(name)?.to_le_bytes()[..4]),
                ("high", Self::Buffer(name)) => bytes.extend(&locate(name)?.to_le_bytes()[4..]),
                (half @ ("low" | "high"), _) => {
                    return Err(format!("`{half}` takes a buffer's name"));
                }
                ("local", _) => {
                    return Err(
                        "`local` is only for an argument that points to local memory".to_owned(),
                    );
                }
                (ty, value) => bytes = value.encode(Some(ty.to_owned().try_into()?), locate)?,
            },
        }
        Ok(bytes)
    }

    pub fn tagged(&self) -> Option<(&str, &Self)> {
        match self {
            Self::Tagged(table) if table.len() == 1 => table
                .iter()
                .next()
                .map(|(tag, value)| (tag.as_str(), value)),
            _ => None,
        }
    }

    /// The buffer and the size in `{ image = "BUFFER", size = [WIDTH, HEIGHT] }`.
    pub fn image(&self) -> Option<(&str, [u32; 2])> {
        let Self::Tagged(table) = self else {
            return None;
        };
        let side = |side: &Self| match side {
            Self::Number(Number::Integer(side)) => u32::try_from(*side).ok(),
            _ => None,
        };
        match (table.len(), table.get("image")?, table.get("size")?) {
            (2, Self::Buffer(image), Self::List(size)) if size.len() == 2 => {
                Some((image, [side(&size[0])?, side(&size[1])?]))
            }
            _ => None,
        }
    }

    /// Whether some number in it has no type of its own.
    pub fn has_bare_number(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::List(members) => members.iter().any(Self::has_bare_number),
            Self::Buffer(_) | Self::Tagged(_) => false,
        }
    }
}
