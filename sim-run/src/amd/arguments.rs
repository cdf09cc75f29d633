//! Gives a kernel's arguments the scenario's values.

use std::collections::BTreeMap;

use eusim_amd::{Argument, Kernel, Value};
use eusim_data::{Element, Number, little_endian};
use itertools::Itertools;

use super::Scenario;
use crate::error::{Locate, Result, bail, ensure, invalid};
use crate::record::Placed;
use crate::scenario::{Datum, named};

pub(super) type Places = BTreeMap<String, Placed>;

/// The arguments that a program gives, each with the name that a scenario knows it by.
pub(super) fn explicit(kernel: &Kernel) -> impl Iterator<Item = (String, &Argument)> {
    let all = kernel
        .metadata
        .arguments
        .iter()
        .filter(|own| !own.is_hidden());
    (all.enumerate()).map(|(index, own)| (own.name.clone().unwrap_or(format!("arg{index}")), own))
}

pub(super) fn encode(datum: &Datum, element: Option<Element>, places: &Places) -> Result<Vec<u8>> {
    datum.encode(element, &|name| Ok(named(places, name)?.address))
}

fn local_size(datum: Option<&Datum>) -> Option<u32> {
    match datum?.tagged()? {
        ("local", &Datum::Number(Number::Integer(size @ 1..=0xffff_ffff))) => Some(size as u32),
        _ => None,
    }
}

fn declared(
    name: &str,
    argument: &Argument,
    given: Option<&Datum>,
    places: &Places,
) -> Result<Value> {
    let bytes = match (argument.kind.as_str(), given) {
        ("global_buffer", Some(datum @ Datum::Buffer(_))) => encode(datum, None, places)?,
        ("global_buffer", Some(_)) => bail!("it is a pointer, so it takes a buffer's name"),
        ("global_buffer", None) => {
            let own = encode(&Datum::Buffer(name.to_owned()), None, places);
            own.map_err(|cause| invalid!("it is not given, and {cause}"))?
        }
        ("dynamic_shared_pointer", _) => {
            let advice =
                "it points to local memory, so it takes a size in bytes, as in { local = 1024 }";
            return Ok(Value::Local(local_size(given).ok_or(advice)?));
        }
        ("by_value", None) => bail!("it is not given; add it to [arguments]"),
        ("by_value", Some(datum)) => {
            let (ty, size) = (argument.type_name.as_deref(), argument.size as usize);
            let element = ty.and_then(Element::from_opencl);
            let mut bytes = encode(datum, element, places)?;
            // A vector of three has the size of four.
            if ty.is_some_and(|own| own.ends_with('3')) && 4 * bytes.len() == 3 * size {
                bytes.resize(size, 0);
            }
            let (ty, found) = (ty.unwrap_or("unknown"), bytes.len());
            ensure!(
                found == size,
                "its type `{ty}` takes {size} bytes, and the value has {found}; a number may need a type, as in {{ u64 = 7 }}"
            );
            bytes
        }
        (kind, _) => bail!(
            NotModelled,
            "a kernel argument of the kind `{kind}` is not modelled"
        ),
    };
    Ok(Value::Bytes(bytes))
}

impl Scenario {
    /// The explicit arguments. A file that does not describe them gets `arg0`, `arg1` and so on.
    pub(super) fn arguments(&self, kernel: &Kernel, places: &Places) -> Result<Vec<Value>> {
        let (given, described) = (&self.schema.arguments, Vec::from_iter(explicit(kernel)));
        let is_described = kernel.metadata.kernarg_size.is_some();
        let names = match is_described {
            true => Vec::from_iter(described.iter().map(|own| own.0.clone())),
            false => Vec::from_iter((0..given.len()).map(|index| format!("arg{index}"))),
        };
        let is_hidden = |name: &str| {
            kernel
                .metadata
                .arguments
                .iter()
                .any(|own| own.is_hidden() && own.kind == name)
        };
        if let Some(name) = given
            .keys()
            .find(|name| !names.contains(name) && !is_hidden(name))
        {
            let cause = match (
                is_described,
                described.iter().any(|own| own.1.name.is_none()),
            ) {
                (false, _) => invalid!(
                    "the code object does not describe its arguments, so give them in order as arg0, arg1 and so on"
                ),
                (_, true) => invalid!(
                    "the code object has no names for its arguments; compile it with -cl-kernel-arg-info, or use {}",
                    names.join(", ")
                ),
                _ => invalid!(
                    "the kernel has no such argument; it has {}",
                    names.iter().join(", ")
                ),
            };
            return Err(cause).at_key("arguments", name);
        }
        let values = names.iter().enumerate().map(|(index, name)| {
            let value = match (described.get(index), local_size(given.get(name))) {
                (Some((_, argument)), _) => declared(name, argument, given.get(name), places),
                (None, Some(size)) => Ok(Value::Local(size)),
                (None, None) => encode(&given[name], None, places).map(Value::Bytes),
            };
            value.at_key("arguments", name)
        });
        values.collect()
    }

    /// The values of `[relocations]`, and those that `[arguments]` gives to hidden arguments.
    pub(super) fn externals(&self, places: &Places) -> Result<BTreeMap<String, u64>> {
        let hidden = self
            .schema
            .arguments
            .iter()
            .filter(|own| own.0.starts_with("hidden_"));
        let hidden = hidden.map(|own| ("arguments", own));
        let all = self
            .schema
            .relocations
            .iter()
            .map(|own| ("relocations", own))
            .chain(hidden);
        let values = all.map(|(table, (name, datum))| {
            let value = || {
                let is_known =
                    table == "arguments" || self.object.externals().any(|own| own == name);
                ensure!(is_known, "the code object has no such undefined symbol");
                let bytes = encode(datum, None, places)?;
                ensure!(bytes.len() <= 8, "the value is longer than 8 bytes");
                Ok((name.clone(), little_endian(&bytes)))
            };
            value().at_key(table, name)
        });
        values.collect()
    }
}
