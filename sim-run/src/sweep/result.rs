//! What a sweep comes to. These types are its JSON.
//!
//! The JSON has `scenario`, `axes`, `shard` and `points`. A point has `values`, `status`, `reason`,
//! `findings`, `best`, `tied`, `pareto`, `ranges`, `buffers`, their `checksum`, and the `measures`
//! that `docs/sweeps.md` describes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::grid::Request;
use crate::bare::{Assumed, Caution};
use crate::ranges::Order;
use crate::record::{Results, Usage, ValueDifference};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The name of the scenario's file.
    pub scenario: String,
    /// A digest of the scenario's text, the options and eusim's version, which shards share.
    pub fingerprint: String,
    /// A digest of each other file that the points read.
    pub inputs: BTreeMap<String, String>,
    /// Whether findings were looked for.
    pub checked: bool,
    /// The axes, of which the last varies fastest.
    pub axes: Vec<Axis>,
    /// The buffers in which points are not compared.
    pub ignored: Vec<String>,
    pub shard: Option<Shard>,
    /// What was made up for the first point of a bare shader, and why its run may say little.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumed: Option<Assumed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<Caution>,
    /// Present in a shard whose merge is to test the ranges.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<Rerun>,
    /// The points, in the order of the grid.
    pub points: Vec<Point>,
}

/// What a merge needs to run points again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rerun {
    pub(super) request: Request,
    /// Where the scenario may be: at its whole path, or as it was named.
    pub(super) paths: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The axis's key, or the name of keys that move together.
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

/// A part of a sweep: every `count`th point, from the `index`th on, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The point's index in the grid, from 0. The widths of one fragment shader share an index.
    pub number: usize,
    /// The point's value on each axis, by the axis's name.
    pub values: BTreeMap<String, Value>,
    pub status: Status,
    /// Why the status is not `Ok`.
    pub reason: Option<String>,
    /// The kernel that the measures are of, in a capture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The measures, which are absent unless the point ran to its end.
    pub measures: Option<Measures>,
    pub findings: Vec<Found>,
    /// A checksum of all buffers after the run.
    pub checksum: Option<String>,
    pub buffers: BTreeMap<String, Contents>,
    /// Whether a kernel got a layout that no GPU delivers.
    #[serde(default)]
    pub hypothetical: bool,
    /// Whether a layout narrows or computes floats. Such a point's buffers are held against those of
    /// its own code as compiled, and not against other points'.
    #[serde(default)]
    pub inexact: bool,
    /// How the results compare with those of the code as compiled, if the point has `rebind.layout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub results: Option<Results>,
    /// Whether the point takes the least time of the sound points that did the same work. Of several
    /// that do, it is the first with the fewest registers.
    pub best: bool,
    /// Whether the point takes exactly the time of the best one, and is not that one.
    #[serde(default)]
    pub tied: bool,
    /// Whether the point is on the Pareto front of peak registers and time, among the sound
    /// points that did the same work.
    pub pareto: bool,
    /// Whether the point stays ahead of its rivals over the estimates' ranges, if it is the best of
    /// its work, or the best on its machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranges: Option<Order>,
    /// What the test of the ranges starts from. It is kept only until that has been made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    /// The point cannot be compiled, rebound or dispatched.
    Refused,
    /// The run faulted or hung.
    Stopped,
    /// The run has a finding, or an expectation did not hold.
    Failed,
    /// The point's results are not those of the other points.
    Differs,
}

/// What a point cost. Registers are counted in the platform's own size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    /// The run's cycles, which a functional sweep does not count.
    pub cycles: Option<u64>,
    pub seconds: Option<f64>,
    /// The instructions that all threads executed.
    pub instructions: u64,
    /// The instructions in the code.
    pub code_instructions: u32,
    pub simd: u32,
    pub polygons: u32,
    pub threads: u64,
    pub payload_bytes: u32,
    /// The most registers that are live at once.
    pub peak_registers: u32,
    /// One past the highest register that the code names.
    pub used_registers: u32,
    /// The registers that the hardware gives each thread.
    pub thread_registers: u32,
    /// Stores to scratch space and loads from it, in the code.
    pub spills: u32,
    pub fills: u32,
    /// The bytes that spills and fills moved.
    pub scratch_bytes: u64,
    /// The threads that an EU holds at `thread_registers`.
    pub threads_per_eu: u32,
    /// The share of the thread slots, from 0 to 1, that a compute dispatch can fill.
    pub occupancy: Option<f64>,
    /// The code of the resource that bounds the run, or most of a capture's cycles.
    #[serde(default)]
    pub limiter: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub code: String,
    pub message: String,
}

/// One buffer after the run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// The buffer's CRC-32.
    pub checksum: String,
    pub is_float: bool,
    /// The least change that the buffer's expectation allows, by a tolerance or by `unordered`.
    pub varies_with: Changes,
}

/// The clock at which a run took these cycles and this time.
pub fn clock_mhz(cycles: Option<u64>, seconds: Option<f64>) -> Option<u32> {
    let clock = (cycles? as f64 / seconds? / 1e6).round();
    Some(clock as u32).filter(|_| clock.is_finite())
}

impl Sweep {
    /// The slowest and the fastest clock of the points, if those differ. Cycles then do not say
    /// which point is faster.
    pub fn clocks_mhz(&self) -> Option<(u32, u32)> {
        let measures = self.points.iter().filter_map(|own| own.measures.as_ref());
        let clocks = measures.filter_map(|own| clock_mhz(own.cycles, own.seconds));
        let clocks = clocks.minmax().into_option();
        clocks.filter(|(slowest, fastest)| slowest != fastest)
    }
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
    /// The largest difference from the results of the code as compiled, if there is one.
    pub fn largest_difference(&self) -> Option<&ValueDifference> {
        self.results.as_ref()?.largest()
    }

    /// The point's value on an axis, as a table shows it.
    pub fn label(&self, axis: &Axis) -> String {
        match self.values.get(&axis.name) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => "-".to_owned(),
            Some(other) => other.to_string(),
        }
    }

    /// The point's values on all axes, as in `platform=tgl shader.simd=16`.
    pub fn title(&self, axes: &[Axis]) -> String {
        let part = |axis: &Axis| format!("{}={}", axis.name, self.label(axis));
        axes.iter().map(part).join(" ")
    }
}
