//! The values of arguments, pushed data and relocations.

use std::collections::BTreeMap;

use eusim_core::dispatch::GpuAddress;
use eusim_data::{Element, Number};
use itertools::Itertools;
use serde::Deserialize;

use super::spelling::or_misspelt;
use crate::error::{Result, bail};

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number, a buffer's name, a list, or a table such as { f32 = 1.5 }"
)]
pub enum Datum {
    Number(Number),
    /// The 64-bit address of the buffer with this name.
    Buffer(String),
    /// Values that lie one after another with no padding.
    List(Vec<Datum>),
    /// A table of one key: a type, `low` or `high` for half of an address, or `local` for SLM's size.
    Tagged(BTreeMap<String, Datum>),
}

/// Gives the address of the buffer with a name.
pub type AddressOf<'a> = &'a dyn Fn(&str) -> Result<GpuAddress>;

impl Datum {
    /// The value's bytes. Bare numbers have type `element`, or else are dwords.
    pub fn encode(&self, element: Option<Element>, locate: AddressOf) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self {
            Self::Number(number) => {
                let element = element.unwrap_or(Element::natural(*number));
                element.warn_of_overflow(&[*number]);
                element.push(element.adopt(*number), &mut bytes)?;
            }
            Self::Buffer(name) => bytes.extend(or_misspelt(locate(name), name)?.to_le_bytes()),
            Self::List(members) => {
                for member in members {
                    bytes.extend(member.encode(element, locate)?);
                }
            }
            Self::Tagged(_) => match self.tagged() {
                None => bail!("the table must have exactly one key, as in {{ f32 = 1.5 }}"),
                Some(("low", Self::Buffer(name))) => {
                    bytes.extend(&locate(name)?.to_le_bytes()[..4])
                }
                Some(("high", Self::Buffer(name))) => {
                    bytes.extend(&locate(name)?.to_le_bytes()[4..])
                }
                Some((half @ ("low" | "high"), _)) => bail!("`{half}` takes a buffer's name"),
                Some(("local", _)) => {
                    bail!("`local` is only for an argument that points to local memory")
                }
                Some((ty, value)) => return value.encode(Some(ty.to_owned().try_into()?), locate),
            },
        }
        Ok(bytes)
    }

    pub fn tagged(&self) -> Option<(&str, &Self)> {
        let Self::Tagged(table) = self else {
            return None;
        };
        let (tag, value) = table.iter().exactly_one().ok()?;
        Some((tag, value))
    }

    /// The buffer and the size in `{ image = "BUFFER", size = [WIDTH, HEIGHT] }`.
    pub fn image(&self) -> Option<(&str, [u32; 2])> {
        let (name, size) = self.sized_image()?;
        Some((name, size.try_into().ok()?))
    }

    /// The same, with a size of any dimensions.
    pub fn sized_image(&self) -> Option<(&str, Vec<u32>)> {
        let Self::Tagged(table) = self else {
            return None;
        };
        let side = |side: &Self| match side {
            Self::Number(Number::Integer(side)) => u32::try_from(*side).ok(),
            _ => None,
        };
        match (table.len(), table.get("image")?, table.get("size")?) {
            (2, Self::Buffer(image), Self::List(size)) => {
                Some((image, size.iter().map(side).collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    /// Whether some number in the value has no type of its own.
    pub fn has_bare_number(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::List(members) => members.iter().any(Self::has_bare_number),
            Self::Buffer(_) | Self::Tagged(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::spelling::setting;
    use super::*;

    /// The bytes of `--set arguments.a=VALUE` for an argument of this OpenCL type.
    fn encode(value: &str, ty: &str) -> Result<Vec<u8>> {
        let value: toml::Value = setting("arguments.a", value).parse().unwrap();
        let datum: Datum = value.try_into().unwrap();
        datum.encode(Element::from_opencl(ty), &|_| Err("no buffer".into()))
    }

    #[test]
    fn numbers_are_taken_as_c_writes_them() {
        assert_eq!(encode("2.5f", "float").unwrap(), 2.5f32.to_le_bytes());
        assert_eq!(encode("[-.5F]", "float").unwrap(), (-0.5f32).to_le_bytes());
        assert_eq!(encode("4e3", "uint").unwrap(), 4000u32.to_le_bytes());
    }

    #[test]
    fn a_misspelt_number_is_not_taken_for_a_buffer() {
        for (value, cause) in [
            ("2,5", "decimal point"),
            ("04000", "octal"),
            ("1e400", "range"),
            ("4k", "`4k` is not a number"),
            ("2.5", "2.5 is not a value of type u32"),
            ("5e9", "5000000000 is not a value of type u32"),
            ("input", "no buffer"),
        ] {
            let error = encode(value, "uint").unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn only_a_finite_number_overflows() {
        let float = Element::from_opencl("float").unwrap();
        let overflows = |value| float.overflow(Number::Float(value)).is_some();
        assert!(overflows(1e40) && overflows(-1e40));
        assert!(!overflows(f64::INFINITY) && !overflows(3.4028235e38));
    }
}
