//! The benchmarks that are set aside from the fit. `validation/aside/README.md` has their rules.

mod applications;
mod opencl;
mod vulkan;

use std::fs;

use anyhow::Result;

pub use self::applications::{gemm_bf16, hecbench, matmul, stream};
pub use self::opencl::{mandelbrot, mixbench, opencl_benchmark, sum};
pub use self::vulkan::{branching, texcache, transpose};
use super::bench::{Bench, Figures};
use super::measured::Line;
use super::roofline::Work;
use super::score::{self, Point};
use super::tables;
use crate::conformance::repository;

/// The marker before and after the generated table in `results.md`.
const FENCE: &str = "<!-- cargo xtask validate: set aside -->\n";

/// How the products that have no machine of their own differ from their lines' devices, by label.
const PRODUCTS: [(&str, &[&str]); 5] = [
    ("UHD Graphics 620 (i5-8250U)", &["llc.size=6291456"]),
    ("Iris Xe (i5-1145G7)", &["subslices=5", "llc.size=8388608"]),
    ("UHD Graphics P630 (E-2176G)", &["llc.size=12582912"]),
    ("N150", &["llc.size=6291456"]),
    ("Arc 140T", &["l3.size=8388608"]),
];

/// The settings that make a line's device the product that was measured.
pub fn settings(line: &Line) -> Vec<String> {
    let products = PRODUCTS.iter().filter(|(label, _)| *label == line.label);
    let changes = products.flat_map(|(_, changes)| *changes);
    changes.map(|change| format!("machine.{change}")).collect()
}

/// The milliseconds that `cycles` take, and the roofline's for `work`.
fn milliseconds(bench: &Bench, cycles: f64, work: Work) -> Figures {
    let time = |cycles: f64| cycles / f64::from(bench.machine.clock_mhz) / 1e3;
    Figures {
        simulated: time(cycles),
        roofline: time(work.cycles(&bench.machine)),
    }
}

/// Writes each figure's error beside the measurements, and a table into `results.md`. Returns that table.
pub fn write(points: &[Point]) -> Result<String> {
    let figures = tables::figures(points)?;
    fs::write(repository("validation/aside/simulated.csv"), figures)?;
    let table = tables::summary(&score::rows(points));
    tables::put_in_results(FENCE, &table)?;
    Ok(table)
}
