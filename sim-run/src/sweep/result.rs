//! What a sweep comes to. These types are its JSON, which `docs/sweeps.md` describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The name of the scenario's file.
    pub scenario: String,
    /// Of the scenario's text, the command's choices and eusim's version. Shards agree in it.
    pub fingerprint: String,
    /// A digest of each other file that the points read.
    pub inputs: BTreeMap<String, String>,
    /// Whether findings were looked for.
    pub checked: bool,
    /// The last one varies fastest.
    pub axes: Vec<Axis>,
    /// The buffers in which points are not compared.
    pub ignored: Vec<String>,
    pub shard: Option<Shard>,
    /// In the order of the grid.
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Its key, or the name of keys that move together.
    pub name: String,
    pub values: Vec<Value>,
    pub changes: Changes,
}

/// What may differ between two points along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Changes {
    /// Only how the work runs: the results are the same to the bit.
    Nothing,
    /// The compiler's code, and so the rounding.
    Code,
    /// What is computed.
    Results,
}

/// Every `count`th point, from the `index`th on. The first is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Its place in the grid, from 0. The widths of one fragment shader share a place.
    pub number: usize,
    /// By the name of each axis.
    pub values: BTreeMap<String, Value>,
    pub status: Status,
    /// Why the status is not `Ok`.
    pub reason: Option<String>,
    /// The kernel that the measures are of, in a capture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// Absent unless the point ran to its end.
    pub measures: Option<Measures>,
    pub findings: Vec<Found>,
    /// Of all buffers after the run.
    pub checksum: Option<String>,
    pub buffers: BTreeMap<String, Contents>,
    /// It has the fewest cycles of the sound points that did the same work.
    pub best: bool,
    /// None of those is better in peak registers or in cycles without being worse in the other.
    pub pareto: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    /// It cannot be compiled, rebound or dispatched.
    Refused,
    /// It faulted or hung.
    Stopped,
    /// It has a finding, or an expectation did not hold.
    Failed,
    /// Its results are not those of the other points.
    Differs,
}

/// Registers are the platform's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    /// Absent from a functional sweep.
    pub cycles: Option<u64>,
    pub seconds: Option<f64>,
    /// Executed, by all threads.
    pub instructions: u64,
    /// In the code.
    pub code_instructions: u32,
    pub simd: u32,
    pub polygons: u32,
    pub threads: u64,
    pub payload_bytes: u32,
    /// The most that are live at once.
    pub peak_registers: u32,
    /// One past the highest that the code names.
    pub used_registers: u32,
    /// What the hardware gives each thread.
    pub thread_registers: u32,
    /// Stores to scratch space and loads from it, in the code.
    pub spills: u32,
    pub fills: u32,
    /// What those moved.
    pub scratch_bytes: u64,
    /// The threads that an EU holds at `thread_registers`.
    pub threads_per_eu: u32,
    /// The share of those slots, from 0 to 1, that a compute dispatch can fill.
    pub occupancy: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub code: String,
    pub message: String,
}

/// One buffer after the run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// Its CRC-32.
    pub checksum: String,
    pub is_float: bool,
    /// The least change that its expectation makes room for, by a tolerance or by `unordered`.
    pub varies_with: Changes,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Refused => "refused",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
            Self::Differs => "differs",
        }
    }
}

impl Point {
    /// Its value on an axis, as a table shows it.
    pub fn label(&self, axis: &Axis) -> String {
        match self.values.get(&axis.name) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => "-".to_owned(),
            Some(other) => other.to_string(),
        }
    }

    /// As in `platform=tgl shader.simd=16`.
    pub fn title(&self, axes: &[Axis]) -> String {
        let parts = axes
            .iter()
            .map(|axis| format!("{}={}", axis.name, self.label(axis)));
        parts.collect::<Vec<_>>().join(" ")
    }
}
