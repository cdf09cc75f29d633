//! Runs one point on an AMD GPU.

use std::collections::BTreeMap;

use super::measure::{contents, point};
use super::result::{Measures, Point};
use crate::amd::{Code, Scenario};
use crate::error::Error;
use crate::simulator::Options;

/// A wave stands for a thread, a SIMD for an EU, and VGPRs for registers.
pub fn run(scenario: &Scenario, options: Options) -> Result<Point, Error> {
    let record = scenario.run_to_end(&options.into())?;
    let mut buffers = BTreeMap::new();
    for (name, is_float, expected) in scenario.outputs() {
        let own = contents(&record.buffers, name, is_float, expected);
        buffers.insert(
            name.clone(),
            own.map_err(|cause| Error::input(&scenario.code_path, cause))?,
        );
    }
    let Code {
        kernel,
        descriptor,
        layout,
        costs,
        occupancy,
        ..
    } = &record.code;
    let spills = kernel.metadata.spills();
    let measures = Measures {
        instructions: record.counters.instructions,
        code_instructions: costs.code_instructions,
        simd: layout.lanes,
        polygons: 1,
        threads: record.counters.waves,
        payload_bytes: layout.size(),
        peak_registers: costs.peak_vgprs.live,
        used_registers: costs.vgprs,
        thread_registers: descriptor.vgprs(),
        spills,
        fills: spills,
        scratch_bytes: record.counters.scratch_bytes,
        threads_per_eu: occupancy.waves_per_simd,
        occupancy: Some(f64::from(occupancy.waves_per_simd) / f64::from(occupancy.wave_slots)),
        ..Measures::default()
    };
    Ok(point(record.failure(), measures, &record.findings, buffers))
}
