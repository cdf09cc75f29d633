//! What both `inspect` and `run` say of a shader's code.

use eusim_core::size::Grfs;
use eusim_isa::Program;
use eusim_isa::analysis::{Analysis, Usage};
use eusim_run::record::Kernel;
use serde::Serialize;

use super::payload::{PayloadMap, Region};
use super::text::{Columns, Site, count};

#[derive(Serialize)]
pub struct CodeReport {
    pub payload: PayloadMap,
    pub pressure: Peak,
    pub usage: Usage,
    loops: u32,
}

#[derive(Serialize)]
pub struct Peak {
    pub peak: Grfs,
    /// The registers at the peak that hold payload.
    payload: Grfs,
    is_upper_bound: bool,
    at: Site,
}

impl CodeReport {
    pub fn new(program: &Program, analysis: Analysis, payload: &[Region]) -> Self {
        let Analysis { pressure, usage } = analysis;
        Self {
            payload: PayloadMap::new(payload, program, &pressure),
            pressure: Peak {
                peak: pressure.peak.live,
                payload: pressure.peak.payload,
                is_upper_bound: pressure.is_upper_bound,
                at: Site::new(program, pressure.peak_at),
            },
            usage,
            loops: super::statistics::loops(program),
        }
    }

    pub fn of_kernel(kernel: &Kernel) -> Self {
        let payload =
            Region::of_dispatch(&kernel.layout, &kernel.entry.loaded, kernel.info.as_ref());
        Self::new(&kernel.program, kernel.analysis(), &payload)
    }

    /// `allocated` is what a thread has, if that is known.
    pub fn describe_pressure(&self, allocated: Option<Grfs>, facts: &mut Columns) {
        let Peak {
            peak,
            payload,
            is_upper_bound,
            at,
        } = &self.pressure;
        let bound = if *is_upper_bound { "at most " } else { "" };
        let live = count(peak.0, "live register");
        let of = allocated.map_or_else(String::new, |grfs| format!(" of {}", grfs.0));
        facts.fact(
            "Pressure",
            format!(
                "peak of {bound}{live}{of}, {} of them payload\nat {at}",
                payload.0
            ),
        );
    }

    /// The spills and fills in words, if the code has any.
    pub fn spills(&self) -> Option<String> {
        let Usage { spills, fills, .. } = self.usage;
        let counts = [count(spills, "spill"), count(fills, "fill")];
        (spills + fills > 0).then(|| counts.join(" and ") + " in the code")
    }
}
