//! The one form to which every kind of result is brought: things that ran, and their measures.

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Map, Value};

/// The tables of a scenario that say what is computed. The others follow the compiler and the machine.
const WORK_TABLES: [&str; 5] = ["work.", "draw.", "program.", "arguments.", "buffers."];

/// What is compared, in the order of the report. Less is better in each.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Nanoseconds,
    Cycles,
    Instructions,
    CodeInstructions,
    Sends,
    Loops,
    PayloadBytes,
    PeakRegisters,
    Spills,
    Fills,
}

impl Measure {
    pub const ALL: [Self; 10] = [
        Self::Nanoseconds,
        Self::Cycles,
        Self::Instructions,
        Self::CodeInstructions,
        Self::Sends,
        Self::Loops,
        Self::PayloadBytes,
        Self::PeakRegisters,
        Self::Spills,
        Self::Fills,
    ];

    /// Whether the measure comes from a run, and not from the code alone.
    pub fn is_simulated(self) -> bool {
        matches!(self, Self::Nanoseconds | Self::Cycles | Self::Instructions)
    }

    pub fn name(self) -> String {
        let name = serde_json::json!(self);
        name.as_str().unwrap_or_default().to_owned()
    }
}

/// What running an item cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub cycles: Option<u64>,
    pub clock_mhz: Option<u32>,
    pub instructions: Option<u64>,
}

/// The static figures of a kernel. A result from an older eusim lacks some.
#[derive(Clone, Copy, Default, serde::Deserialize)]
pub struct Code {
    pub code_instructions: Option<u64>,
    pub sends: Option<u64>,
    pub loops: Option<u64>,
    pub payload_bytes: Option<u64>,
    pub peak_registers: Option<u64>,
    pub spills: Option<u64>,
    pub fills: Option<u64>,
}

#[derive(Default)]
pub struct Item {
    pub name: String,
    /// The key that pairs items. It leaves out the kernel's name, which may be a checksum.
    pub place: Vec<String>,
    /// Tell apart the items of one place: a name that a compiler does not change, and the width.
    pub kernel: String,
    pub width: String,
    pub cost: Cost,
    pub code: Code,
    /// The cost of the dispatch that a driver's kernel ran in. That has an item of its own, so this
    /// is in no total.
    pub dispatch: Option<Cost>,
    pub limiter: Option<String>,
    /// The values that were made up for a bare shader, by their keys.
    pub made_up: Rc<Map<String, Value>>,
    /// Whether the item has a finding or a wrong result, or its program stopped early.
    pub failed: bool,
}

impl Cost {
    pub fn get(self, measure: Measure) -> Option<u64> {
        match measure {
            Measure::Nanoseconds => {
                let clock = f64::from(self.clock_mhz.filter(|&clock| clock > 0)?);
                Some((1e3 * self.cycles? as f64 / clock).round() as u64)
            }
            Measure::Cycles => self.cycles,
            Measure::Instructions => self.instructions,
            _ => None,
        }
    }
}

impl Item {
    /// The first made-up value in which the work of two runs differs. Values are chosen by rehearsal,
    /// so other code may get other values, or less work.
    pub fn other_work<'a>(&'a self, other: &Self) -> Option<&'a str> {
        WORK_TABLES.iter().find_map(|table| {
            let mut values = self
                .made_up
                .iter()
                .filter(|(key, _)| key.starts_with(table));
            let differs = |(key, own): &(&String, &Value)| {
                other.made_up.get(*key).is_some_and(|other| other != *own)
            };
            values.find(differs).map(|(key, _)| key.as_str())
        })
    }

    pub fn get(&self, measure: Measure) -> Option<u64> {
        match measure {
            Measure::Nanoseconds | Measure::Cycles | Measure::Instructions => {
                self.cost.get(measure)
            }
            Measure::CodeInstructions => self.code.code_instructions,
            Measure::Sends => self.code.sends,
            Measure::Loops => self.code.loops,
            Measure::PayloadBytes => self.code.payload_bytes,
            Measure::PeakRegisters => self.code.peak_registers,
            Measure::Spills => self.code.spills,
            Measure::Fills => self.code.fills,
        }
    }
}

/// A file of results, and what is to be said of it in words.
#[derive(Serialize)]
pub struct Remark {
    pub name: String,
    pub reason: String,
}

/// One side of a comparison.
#[derive(Default)]
pub struct Side {
    pub items: Vec<Item>,
    /// The inputs that were refused, or that stopped early.
    pub errors: Vec<Remark>,
    /// The inputs whose run says little.
    pub cautions: Vec<Remark>,
}

impl Side {
    /// Adds the result that lies at `file` in a folder, and that the report calls `name`.
    pub fn add(&mut self, mut own: Self, file: &str, name: &str) {
        for item in &mut own.items {
            item.name = format!("{name}: {}", item.name);
            item.place.push(file.to_owned());
        }
        for remark in own.errors.iter_mut().chain(&mut own.cautions) {
            name.clone_into(&mut remark.name);
        }
        self.items.append(&mut own.items);
        self.errors.append(&mut own.errors);
        self.cautions.append(&mut own.cautions);
    }
}
