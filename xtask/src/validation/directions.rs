//! Published results on pushing, pulling and large registers, each tried on a shader of its kind.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Deserialize;

use super::bench::{Bench, source};
use super::tables;

/// The word of `--only` for this part.
pub const NAME: &str = "directions";

/// The marker before and after the generated table in `results.md`.
const FENCE: &str = "<!-- cargo xtask validate --only directions -->\n";

/// A change of fewer percent than this has no direction.
const LEAST_CHANGE: f64 = 0.1;

#[derive(Deserialize)]
struct List {
    direction: Vec<Direction>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Direction {
    change: String,
    source: String,
    published: String,
    is_faster: bool,
    device: String,
    scenario: String,
    before: Vec<String>,
    after: Vec<String>,
}

impl Direction {
    /// How much more work the changed shader does in the same time, in percent.
    fn gain(&self, eusim: &Path, settings: &[String]) -> Result<f64> {
        let bench = Bench::on(eusim, &self.device, settings)?;
        let scenario = source("directions").join(&self.scenario);
        let [before, after] = [&self.before, &self.after].map(|set| bench.cycles(&scenario, set));
        Ok(100.0 * (before? / after? - 1.0))
    }

    fn table_row(&self, gain: f64) -> String {
        let Self {
            change,
            source,
            published,
            device,
            scenario,
            ..
        } = self;
        let way = if gain > 0.0 { "faster" } else { "slower" };
        let (simulated, verdict) = match gain.abs() {
            size if size < LEAST_CHANGE => ("No change".to_owned(), "**No**"),
            size if (gain > 0.0) == self.is_faster => (format!("{size:.1}% {way}"), "Yes"),
            size => (format!("{size:.1}% {way}"), "**No**"),
        };
        let shader = format!("[`{device}`](../validation/directions/{scenario})");
        format!("| {change} | [{published}]({source}) | {shader} | {simulated} | {verdict} |\n")
    }
}

/// Runs every pair and prints the table. On unchanged machines, it goes into `results.md` too.
pub fn run(eusim: &Path, settings: &[String]) -> Result<()> {
    let list: List = toml::from_str(&fs::read_to_string(source("directions/published.toml"))?)?;
    let row = |direction: &Direction| {
        let gain = direction.gain(eusim, settings);
        Ok(direction.table_row(gain.with_context(|| direction.change.clone())?))
    };
    let rows: String = list.direction.par_iter().map(row).collect::<Result<_>>()?;
    let heading = "| Change | Published | Run on | Simulated | Reproduced |\n|---|---|---|---|---|";
    let table = format!("{heading}\n{rows}");
    print!("{table}");
    match settings.is_empty() {
        true => tables::put_in_results(FENCE, &table),
        false => Ok(()),
    }
}
