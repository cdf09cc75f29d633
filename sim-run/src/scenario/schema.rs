//! The scenario file, key by key. `docs/scenarios.md` describes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use eusim_compare::dispatch::PerThread;
use eusim_core::size::Grfs;
use eusim_data::file::ReadAs;
use eusim_data::{Element, Number, Ramp, Random, Tolerance};
use serde::Deserialize;

use super::datum::Datum;
use super::dimensions::Dimensions;
use super::graphics::{DrawWork, RayWork, Sampler, Surface};
use super::state::State;
use crate::bare::Pinned;
use crate::compile::ShaderChoice;
use crate::program::ProgramKeys;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, bound = "S: Default + Deserialize<'de>")]
pub struct Schema<S = State> {
    #[serde(default)]
    pub seed: u64,
    pub instruction_limit: Option<u64>,
    /// Whether the figures are those of a second run, which finds what the first left in the caches.
    pub warm: Option<bool>,
    #[serde(default)]
    pub machine: toml::Table,
    pub shader: ShaderChoice,
    /// Read before the other keys, since it makes up those that are missing.
    #[serde(rename = "invent")]
    _invent: Option<Pinned>,
    pub program: Option<ProgramKeys>,
    pub work: Option<Work>,
    pub draw: Option<DrawWork>,
    pub rays: Option<RayWork>,
    #[serde(default)]
    pub buffers: BTreeMap<String, Array>,
    #[serde(default)]
    pub arguments: BTreeMap<String, Datum>,
    #[serde(default)]
    pub surfaces: BTreeMap<String, Surface>,
    #[serde(default)]
    pub sampler: Sampler,
    #[serde(default)]
    pub push: Push,
    #[serde(default)]
    pub relocations: BTreeMap<String, Datum>,
    #[serde(default)]
    pub state: S,
    pub rebind: Option<eusim_rebind::Choices>,
    #[serde(default)]
    pub assumes: Assumes,
    #[serde(default)]
    pub expect: BTreeMap<String, Array>,
}

/// What a check takes the shader to be compiled for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Assumes {
    /// The check assumes no state at all, as under a live driver.
    pub nothing: bool,
    pub state: Option<State>,
    /// The register in which the shader looks for a field.
    pub places: BTreeMap<String, Grfs>,
}

/// The keys that also apply to a real driver's work.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub seed: u64,
    pub instruction_limit: Option<u64>,
    /// As in a scenario. Without it, a dispatch finds what earlier ones and the driver's flushes left.
    pub warm: Option<bool>,
    pub machine: toml::Table,
    pub state: State,
    pub rebind: Option<eusim_rebind::Choices>,
    /// The dispatch that is reported in full, and that alone takes the other keys.
    pub dispatch: Option<u64>,
    pub shader: WidthChoice,
}

/// Chooses among the widths for which a driver has compiled a fragment shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WidthChoice {
    pub simd: Option<u32>,
    pub polygons: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Work {
    pub global: Dimensions,
    pub local: Option<Dimensions>,
    pub offset: Option<Dimensions>,
}

/// A buffer's contents, or what they are expected to become.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Array {
    #[serde(rename = "type")]
    pub element: Option<Element>,
    pub count: Option<u64>,
    pub constant: Option<Number>,
    pub random: Option<Random>,
    pub ramp: Option<Ramp>,
    pub values: Option<Vec<Number>>,
    pub file: Option<PathBuf>,
    /// The name of the array to take from an `.npz` file.
    pub array: Option<String>,
    pub read_as: Option<ReadAs>,
    /// Values that replace those of the source, by their offsets in bytes.
    #[serde(default)]
    pub fields: BTreeMap<String, Datum>,
    /// The bytes after which `fields` repeat.
    pub stride: Option<std::num::NonZeroU32>,
    pub tolerance: Option<Tolerance>,
    /// The number of elements in a record, if the records may come in any order.
    pub unordered: Option<std::num::NonZeroU32>,
}

impl Array {
    /// The keys of which an array has at most one.
    pub const SOURCES: [&str; 5] = ["constant", "random", "ramp", "values", "file"];

    /// The bytes that `type` and `count` come to, or zero without them.
    pub fn stated_size(&self, default: Option<Element>) -> u64 {
        let element = self.element.or(default).map_or(0, |element| element.size);
        self.count.unwrap_or(0).saturating_mul(element as u64)
    }
}

/// The `[push]` table, which replaces the data that the metadata would give.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Push {
    pub cross_thread: Option<Vec<Datum>>,
    pub per_thread: Option<Vec<PerThread>>,
    /// Where the first thread's block is in memory, and how far apart the blocks are.
    pub per_thread_offset: Option<u16>,
    pub per_thread_stride: Option<u16>,
    /// The byte of `cross_thread` at which each thread gets its subgroup ID, as from ANV.
    pub subgroup_id_at: Option<u16>,
    /// The push constants of a graphics stage.
    pub constants: Option<Vec<Datum>>,
}
