//! The register file: what a thread starts with, and what each register holds as the code goes on.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::InstIndex;
use eusim_isa::analysis::{Pressure, live_bytes};
use eusim_run::record::Kernel;
use serde::Serialize;

use super::chart::{Axis, Chart};
use super::palette::{self, Colour, GREY};
use crate::report::payload::Region;
use crate::report::text::address;

/// The charts divide longer code into this many stretches.
const COLUMNS: usize = 200;
/// The live bytes of longer code would take too much memory.
const MOST_INSTRUCTIONS: usize = 100_000;
const NOT_PAYLOAD: &str = "the shader's own values";

/// A kernel's payload, with a colour for each field.
pub struct Registers<'a> {
    kernel: &'a Kernel,
    generation: Generation,
    pub regions: Vec<Region>,
    pub colours: Vec<Colour>,
    pub pressure: &'a Pressure,
    /// The region that has each dword of the register file, once the prologue has run.
    owners: Vec<Option<usize>>,
}

/// One register as a thread starts.
#[derive(Serialize)]
pub struct Cell {
    number: u32,
    tip: String,
    /// The register's parts, from its first byte to its last.
    spans: Vec<Span>,
}

#[derive(Serialize)]
struct Span {
    dwords: usize,
    colour: Option<Colour>,
    is_read: bool,
}

/// Fields such as `setup[0].x` and `setup[0].y` share a colour.
pub fn family(name: &str) -> &str {
    match name.rsplit_once("].") {
        Some((slot, _)) if name.starts_with("setup") => slot,
        _ => name.split(',').next().unwrap_or(name),
    }
}

impl<'a> Registers<'a> {
    pub fn new(kernel: &'a Kernel, pressure: &'a Pressure) -> Self {
        let regions =
            Region::of_dispatch(&kernel.layout, &kernel.entry.loaded, kernel.info.as_ref());
        let (generation, mut families) = (kernel.layout.generation, BTreeMap::new());
        let colours = regions.iter().map(|region| {
            let next = palette::nth(families.len());
            *families.entry(family(&region.name)).or_insert(next)
        });
        let colours = colours.collect();
        let mut owners = vec![None; kernel.grfs.bytes(generation).get() / 4];
        for (index, Region { bytes, .. }) in regions.iter().enumerate() {
            let held = owners.iter_mut().take(bytes.end.get().div_ceil(4));
            for owner in held.skip(bytes.start.get() / 4) {
                *owner = Some(index);
            }
        }
        Self {
            kernel,
            generation,
            regions,
            colours,
            pressure,
            owners,
        }
    }

    fn dwords(&self, grf: u32) -> Range<usize> {
        let start = |grf| Grfs(grf).bytes(self.generation).get() / 4;
        start(grf)..start(grf + 1)
    }

    fn last_use(&self, dword: usize) -> Option<InstIndex> {
        let start = 4 * dword as u32;
        self.pressure.last_use(Bytes(start)..Bytes(start + 4))
    }

    pub fn cells(&self) -> Vec<Cell> {
        let cells = (0..self.kernel.grfs.0).map(|number| {
            let dwords = self.dwords(number);
            let states: Vec<_> = dwords
                .map(|dword| (self.owners[dword], self.last_use(dword).is_some()))
                .collect();
            let owners = states.iter().filter_map(|&(owner, _)| owner);
            let mut names: Vec<_> = owners.map(|owner| &*self.regions[owner].name).collect();
            names.dedup();
            let spans = states.chunk_by(PartialEq::eq).map(|run| Span {
                dwords: run.len(),
                colour: run[0].0.map(|owner| self.colours[owner]),
                is_read: run[0].1,
            });
            Cell {
                number,
                tip: names.join(", "),
                spans: spans.filter(|_| !names.is_empty()).collect(),
            }
        });
        cells.collect()
    }

    /// Stretches of the code, each with its instruction that has the most live registers.
    fn columns(&self) -> Vec<(Range<f64>, usize)> {
        let curve = &self.pressure.curve;
        let step = curve.len().div_ceil(COLUMNS).max(1);
        let columns = (0..curve.len()).step_by(step).map(|start| {
            let end = (start + step).min(curve.len());
            let worst = (start..end).max_by_key(|&index| curve[index].live);
            (start as f64..end as f64, worst.unwrap_or(start))
        });
        columns.collect()
    }

    fn along_code(&self) -> Axis {
        let instructions = &self.kernel.program.instructions;
        let ticks = (0..5).filter_map(|fifth| {
            let index = instructions.len() * fifth / 5;
            let offset = address(instructions.get(index)?.0);
            Some((index as f64, offset))
        });
        let end = instructions.len().max(1) as f64;
        Axis::new("instruction", 0.0..end, ticks.collect())
    }

    pub fn pressure_chart(&self) -> Chart {
        let (Pressure { curve, peak, .. }, grfs) = (self.pressure, self.kernel.grfs.0);
        let y = Axis::covering(&format!("live, of {grfs}"), 1.1 * f64::from(peak.live.0));
        let mut chart = Chart::new("Register pressure", self.along_code(), y);
        for (colour, name, is_payload) in [
            (GREY, NOT_PAYLOAD, false),
            (palette::nth(0), "payload", true),
        ] {
            let steps = self.columns().into_iter().map(|(stretch, index)| {
                let point = curve[index];
                let grfs = if is_payload {
                    point.payload
                } else {
                    point.live
                };
                (stretch, f64::from(grfs.0))
            });
            chart.steps(colour, name, &steps.collect::<Vec<_>>());
            chart.legend.push((colour, name.to_owned()));
        }
        let at = [self.pressure.peak_at.0, peak.live.0].map(f64::from);
        let (offset, _) = self.kernel.program.instructions[self.pressure.peak_at.get()];
        chart.note(at, format!("peak {}", peak.live.0), Some(address(offset)));
        chart
    }

    /// Each register's live ranges, in the colour of the field that it still holds.
    pub fn live_range_chart(&self) -> Option<Chart> {
        let Kernel { program, entry, .. } = self.kernel;
        if program.instructions.len() > MOST_INSTRUCTIONS {
            return None;
        }
        let (live, columns) = (live_bytes(program, entry), self.columns());
        let mut boxes = BTreeMap::<_, Vec<_>>::new();
        // Only a register that is ever live has a row.
        let mut rows = Vec::new();
        for grf in 0..self.kernel.grfs.0 {
            let dwords = self.dwords(grf);
            let bytes = 4 * dwords.start as u32..4 * dwords.end as u32;
            let held = dwords.filter_map(|dword| self.last_use(dword).zip(self.owners[dword]));
            let held = held.max();
            let states = columns.iter().map(|(stretch, index)| {
                let is_live = bytes.clone().any(|byte| live[*index].contains(Bytes(byte)));
                let owner = held.filter(|(last_use, _)| *index <= last_use.get());
                (stretch, is_live.then_some(owner.map(|(_, owner)| owner)))
            });
            let states: Vec<_> = states.collect();
            let row = rows.len() as f64..rows.len() as f64 + 1.0;
            if states.iter().any(|(_, state)| state.is_some()) {
                rows.push((row.start + 0.5, format!("g{grf}")));
            }
            for run in states.chunk_by(|a, b| a.1 == b.1) {
                if let Some(owner) = run[0].1 {
                    let stretch = run[0].0.start..run[run.len() - 1].0.end;
                    boxes.entry(owner).or_default().push([stretch, row.clone()]);
                }
            }
        }
        let length = rows.len().max(1);
        let ticks = rows.into_iter().step_by(length.div_ceil(8)).collect();
        let y = Axis::new("registers in use", 0.0..length as f64, ticks);
        let mut chart = Chart::new("Live ranges", self.along_code(), y);
        for (owner, boxes) in boxes {
            match owner {
                Some(owner) => chart.boxes(self.colours[owner], &self.regions[owner].name, &boxes),
                None => chart.boxes(GREY, NOT_PAYLOAD, &boxes),
            }
        }
        Some(chart)
    }
}
