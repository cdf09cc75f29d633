//! What a register holds, as dwords and as values of their types.

use std::fmt;
use std::ops::Range;

use eusim_isa::DataType;
use itertools::Itertools;
use serde::Serialize;

use super::elements::Element;
use super::value::Value;

/// Up to one register's bytes.
#[derive(Clone, Debug, Serialize)]
pub struct Dump {
    pub register: u32,
    /// The offset in bytes within the register.
    pub offset: u32,
    pub field: Option<String>,
    pub dwords: Vec<u32>,
    /// The type of the values, as an operand has it, if all have the same.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// The register's elements, if any has a known type or lane. That of a lane that is off is `None`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Option<Value>>,
    /// The lane of each value, if any has one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lanes: Vec<Option<u8>>,
}

/// A dump of each register that `bytes` lie in. `size` is a register's.
pub(super) fn dumps(
    (grfs, size): (&[u8], usize),
    bytes: Range<usize>,
    elements: &[Element],
    field: Option<String>,
) -> Vec<Dump> {
    let registers = bytes.start / size..bytes.end.min(grfs.len()).div_ceil(size);
    let dumps = registers.map(|register| {
        let own = bytes.start.max(register * size) / 4 * 4
            ..bytes.end.min((register + 1) * size).next_multiple_of(4);
        let dwords = grfs[own.clone()].as_chunks().0.iter().copied();
        let mut elements = Vec::from_iter(elements.iter().filter(|each| own.contains(&each.start)));
        let has_lanes = elements.iter().any(|each| each.lane.is_some());
        if !has_lanes && elements.iter().all(|each| each.ty.is_none()) {
            elements.clear();
        }
        let value = |each: &&Element| {
            Value::read(each.ty.unwrap_or(DataType::Ud), &grfs[each.start..])
                .filter(|_| each.is_written)
        };
        let ty = elements.iter().map(|each| each.ty).all_equal_value();
        let lanes = elements.iter().map(|each| each.lane);
        Dump {
            register: register as u32,
            offset: (own.start % size) as u32,
            field: field.clone(),
            dwords: dwords.map(u32::from_le_bytes).collect(),
            type_name: (ty.ok().flatten()).map(|ty| format!("{ty:?}").to_uppercase()),
            values: elements.iter().map(value).collect(),
            lanes: lanes.filter(|_| has_lanes).collect(),
        }
    });
    dumps.collect()
}

impl Dump {
    /// Writes the dwords, and under them the values. Those of the `marked` lane are in brackets.
    pub(super) fn write_both(&self, f: &mut fmt::Formatter<'_>, marked: Option<u8>) -> fmt::Result {
        self.write_dwords(f)?;
        match self.values.is_empty() {
            true => Ok(()),
            false => self.write_values(f, "", marked),
        }
    }

    /// Writes the values, or without any the dwords.
    pub(super) fn write_best(&self, f: &mut fmt::Formatter<'_>, marked: Option<u8>) -> fmt::Result {
        match self.values.is_empty() {
            true => self.write_dwords(f),
            false => self.write_values(f, &self.place(), marked),
        }
    }

    fn place(&self) -> String {
        match self.offset {
            0 => format!("g{}", self.register),
            offset => format!("g{}.{}", self.register, offset / 4),
        }
    }

    fn write_dwords(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {:<8}", self.place())?;
        (self.dwords.iter()).try_for_each(|dword| write!(f, " {dword:08x}"))?;
        (self.field.iter()).try_for_each(|field| write!(f, "  {field}"))?;
        writeln!(f)
    }

    fn write_values(
        &self,
        f: &mut fmt::Formatter<'_>,
        place: &str,
        marked: Option<u8>,
    ) -> fmt::Result {
        let ty = self.type_name.as_ref().map(|own| format!(":{own}"));
        write!(f, "  {:<8}", format!("{place}{}", ty.unwrap_or_default()))?;
        for (index, value) in self.values.iter().enumerate() {
            let text = value.map_or("-".to_owned(), |own| own.to_string());
            match marked.is_some() && self.lanes.get(index) == Some(&marked) {
                true => write!(f, " [{text}]")?,
                false => write!(f, " {text}")?,
            }
        }
        writeln!(f)
    }
}
