//! Machine files: the built-in platforms, inheritance and overrides.

use std::sync::{LazyLock, OnceLock};

use toml::{Table, Value};

use super::statement::{self, Statements};
use super::{Alias, Machine, Provenance};
use crate::warning::warn_once;

const BUILTIN: [&str; Machine::NAMES.len()] = [
    include_str!("../../machines/skl.toml"),
    include_str!("../../machines/icl.toml"),
    include_str!("../../machines/tgl.toml"),
    include_str!("../../machines/dg2.toml"),
    include_str!("../../machines/mtl.toml"),
    include_str!("../../machines/lnl.toml"),
    include_str!("../../machines/bmg.toml"),
    include_str!("../../machines/ptl.toml"),
    include_str!("../../machines/pvc.toml"),
];

/// Each of [`BUILTIN`], once it has been read. Every point of a sweep asks for several.
static PARSED: [OnceLock<Machine>; BUILTIN.len()] = [const { OnceLock::new() }; _];

static DEVICES: LazyLock<Table> =
    LazyLock::new(|| parse(include_str!("../../machines/devices.toml")));

fn parse(text: &str) -> Table {
    text.parse().expect("a built-in file is TOML")
}

/// The name and the file of a built-in platform or device, as it is written.
pub(super) fn builtin_file(name: &str) -> Option<(&'static str, &'static Table)> {
    static FILES: [OnceLock<Table>; BUILTIN.len()] = [const { OnceLock::new() }; _];
    if let Some(index) = Machine::NAMES.iter().position(|&known| known == name) {
        let file = FILES[index].get_or_init(|| parse(BUILTIN[index]));
        return Some((Machine::NAMES[index], file));
    }
    let (name, file) = DEVICES.get_key_value(name)?;
    Some((name, file.as_table()?))
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MachineError {
    #[error("unknown platform `{0}`; the platforms are {names}, and the devices {devices}; their PCI IDs, and ocloc's and Mesa's names, work too; a machine file's name ends in .toml", names = Machine::NAMES.join(", "), devices = Machine::devices().join(", "))]
    UnknownPlatform(String),
    #[error("{}", .0.to_string().trim_end())]
    Syntax(toml::de::Error),
    /// An unknown or missing key, or a value of the wrong type.
    #[error("machine: {}", .0.to_string().trim_end().replace('\n', " "))]
    Shape(toml::de::Error),
    #[error("machine.{key} {problem}")]
    Value { key: String, problem: String },
}

impl Machine {
    pub const NAMES: [&str; 9] = [
        "skl", "icl", "tgl", "dg2", "mtl", "lnl", "bmg", "ptl", "pvc",
    ];

    /// The table in which `eusim calibrate` keeps its raw data. It may hold anything, and is not read.
    pub const CALIBRATION: &str = "calibration";

    /// The names of products, each of which is a platform in its own size.
    pub fn devices() -> Vec<String> {
        DEVICES.keys().cloned().collect()
    }

    /// A platform or a device, by its own name or an [`Alias`].
    pub fn builtin(name: &str) -> Result<Self, MachineError> {
        if let Some(index) = Self::NAMES.iter().position(|&known| known == name) {
            let parse = || Self::of_builtin_file(name).expect("a platform has a file");
            return Ok(PARSED[index].get_or_init(parse).clone());
        }
        Self::of_builtin_file(name).map_or_else(|| Self::of_alias(name), Ok)
    }

    fn of_builtin_file(name: &str) -> Option<Self> {
        let (name, file) = builtin_file(name)?;
        let values = statement::split(file, "", &mut Statements::new());
        let machine = values.and_then(|mut values| {
            values.insert("name".into(), name.into());
            Self::from_table(values)
        });
        Some(Self {
            provenance: Provenance {
                builtin: Some(name),
                stated: Statements::new(),
            },
            ..machine.expect("a built-in file is valid")
        })
    }

    fn of_alias(name: &str) -> Result<Self, MachineError> {
        let alias = Alias::find(name).ok_or_else(|| MachineError::UnknownPlatform(name.into()))?;
        let machine = Self::builtin(alias.machine)?;
        if let Some(product) = alias.product {
            warn_once(format!(
                "`{name}` is {product}; eusim takes `{}` for it, with {} EUs at {} MHz, so timing and occupancy may differ",
                machine.name,
                machine.subslices * machine.subslice.eus,
                machine.clock_mhz
            ));
        }
        Ok(machine)
    }

    /// Reads a machine file. With `inherits = "PLATFORM"`, it need only list what differs.
    pub fn from_toml(text: &str) -> Result<Self, MachineError> {
        let mut file: Table = text.parse().map_err(MachineError::Syntax)?;
        file.remove(Self::CALIBRATION);
        let mut stated = Statements::new();
        let values = statement::split(&file, "", &mut stated)?;
        let mut machine = Self::from_table(values)?;
        // An older capture of a device inherits from the device's platform.
        let namesake = builtin_file(&machine.name).map(|(name, _)| name);
        machine.provenance.builtin = namesake.or(machine.provenance.builtin);
        machine.stating(stated)
    }

    fn from_table(mut table: Table) -> Result<Self, MachineError> {
        match table.remove("inherits") {
            Some(Value::String(parent)) => Self::builtin(&parent)?.with_values(table),
            Some(other) => Err(MachineError::Value {
                key: "inherits".to_owned(),
                problem: format!("is {other}, but must be a platform's name in quotes"),
            }),
            None => Self::from_value(table.into()),
        }
    }

    /// This machine with the values of `overrides`, a partial machine file, in place of its own.
    ///
    /// `"none"` removes an optional part, and a number as a key selects an element of a list:
    /// `eu.allocations.0.threads = 4`. Each number counts as given, even if it is the one that was there.
    pub fn with_overrides(&self, overrides: &Table) -> Result<Self, MachineError> {
        let mut stated = Statements::new();
        let values = statement::split(overrides, "", &mut stated)?;
        for key in statement::numbers(&values.clone().into(), "") {
            stated.entry(key).or_default();
        }
        self.with_values(values)?.stating(stated)
    }

    fn with_values(&self, values: Table) -> Result<Self, MachineError> {
        if values.is_empty() {
            return Ok(self.clone());
        }
        let mut all = self.values();
        merge(&mut all, &values.into(), "")?;
        Ok(Self {
            provenance: self.provenance.clone(),
            ..Self::from_value(all)?
        })
    }

    /// The built-in platform whose shaders this machine runs: its namesake, or else the first that
    /// fits.
    pub fn platform(&self) -> Option<&'static str> {
        let fits = |name: &&str| Self::builtin(name).is_ok_and(|builtin| builtin.isa == self.isa);
        Self::NAMES
            .into_iter()
            .filter(fits)
            .min_by_key(|&name| name != self.name)
    }

    /// A machine file that lists every key. It still inherits, for keys that a later version adds.
    pub fn to_toml(&self) -> String {
        let parent = self.provenance.builtin.or_else(|| self.platform());
        let parent = parent.unwrap_or(Self::NAMES[0]);
        let mut file = Value::Table(toml::toml! {
            inherits = parent
            l1 = "none"
            constant_cache = "none"
            instruction_cache = "none"
            llc = "none"
        });
        merge(&mut file, &self.values(), "").expect("only a list can refuse a change");
        if let Some(eu) = file["eu"].as_table_mut() {
            for part in ["int", "systolic", "banks"] {
                eu.entry(part).or_insert("none".into());
            }
        }
        statement::write(&mut file, &self.provenance.stated);
        toml::to_string(&file).expect("it is a table")
    }

    fn from_value(value: Value) -> Result<Self, MachineError> {
        let machine: Self = value.try_into().map_err(MachineError::Shape)?;
        machine.check_limits()?;
        Ok(machine)
    }
}

/// Applies `change` to `base`. `path` is the dotted key of `base`, with its final dot.
fn merge(base: &mut Value, change: &Value, path: &str) -> Result<(), MachineError> {
    match (base, change) {
        (Value::Table(base), Value::Table(changes)) => {
            for (key, change) in changes {
                let optional = matches!(
                    (path, key.as_str()),
                    ("", "l1" | "constant_cache" | "instruction_cache" | "llc")
                        | ("eu.", "int" | "systolic" | "banks")
                );
                if optional && change.as_str() == Some("none") {
                    base.remove(key);
                } else {
                    let value = base.entry(key).or_insert_with(|| Table::new().into());
                    merge(value, change, &format!("{path}{key}."))?;
                }
            }
        }
        (Value::Array(list), Value::Table(changes)) => {
            let length = list.len();
            for (key, change) in changes {
                let element = key.parse().ok().and_then(|i: usize| list.get_mut(i));
                let element = element.ok_or_else(|| MachineError::Value {
                    key: format!("{path}{key}"),
                    problem: format!("does not exist: the list's {length} entries count from 0"),
                })?;
                merge(element, change, &format!("{path}{key}."))?;
            }
        }
        (base, change) => *base = change.clone(),
    }
    Ok(())
}
