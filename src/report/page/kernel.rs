//! One kernel's part of a page.

use std::collections::BTreeMap;

use eusim_isa::InstIndex;
use eusim_run::Record;
use eusim_run::record::Profile;
use serde::Serialize;

use super::causes::{self, Source, Traffic};
use super::chart::Chart;
use super::code::Code;
use super::contract::{Contract, Fault};
use super::occupancy;
use super::palette::Colour;
use super::registers::{Cell, Registers};
use crate::report::as_compiled::{self, Change};
use crate::report::dispatch::DispatchReport;
use crate::report::payload::PayloadMap;
use crate::report::rebound;
use crate::report::text::{Columns, count};
use crate::report::widths;

#[derive(Serialize)]
pub struct Section {
    /// The kernel's place among all, which its anchors have.
    id: usize,
    title: String,
    summed: Option<String>,
    /// How a scenario's width compares with the fastest.
    standing: Option<String>,
    /// Whether rebinding saved cycles, if it changed them.
    is_faster: Option<bool>,
    /// What rebinding did, or why it could not.
    rebinding: Vec<Vec<String>>,
    facts: Vec<Vec<String>>,
    grf_size: u32,
    cells: Vec<Cell>,
    contract: Option<Contract>,
    payload: Vec<(Colour, [String; 6])>,
    charts: Vec<Chart>,
    traffic: Option<Traffic>,
    sources: Vec<Source>,
    code: Code,
}

impl Section {
    /// `findings` has each one's instruction, number and code. `room` is for lines of code.
    pub fn new(
        record: &Record,
        (id, profile): (usize, &Profile),
        (findings, faults): (&[(InstIndex, usize, &'static str)], &[Fault]),
        room: usize,
    ) -> Self {
        let (kernel, is_summed) = (&*profile.kernel, profile.dispatches > 1);
        let pressure = kernel.analysis().pressure;
        let registers = Registers::new(kernel, &pressure);
        let map = PayloadMap::new(&registers.regions, &kernel.program, &pressure);
        let occupancy = profile.longest.as_ref().map(|(number, timeline)| {
            let title = match (record.is_scenario, is_summed) {
                (true, _) => "Occupancy".to_owned(),
                (_, true) => format!("Occupancy in dispatch {number}, its longest"),
                _ => format!("Occupancy in dispatch {number}"),
            };
            let (cycles, slots) = (timeline.cycles, timeline.thread_slots);
            occupancy::chart(&title, &timeline.residency, cycles, slots)
        });
        let charts = [
            Some(registers.pressure_chart()),
            registers.live_range_chart(),
            occupancy,
        ];
        let report = (profile.sum.as_ref())
            .map(|sum| DispatchReport::new(&record.machine, kernel, sum, &BTreeMap::new()));
        let causes = report.as_ref().and_then(|report| report.causes.as_ref());
        let shown = causes.map_or_else(Default::default, |own| causes::shown_lines(own, room));
        let code = Code::new(profile, &registers, findings, (causes, &shown), room);
        let traffic = causes.map(|own| Traffic::new(own, &code));
        let sources = causes.map_or_else(Vec::new, |own| Source::all(kernel, own, &shown, &code));
        let mut rebinding = Columns::new();
        let compiled = as_compiled::counterpart(record, kernel);
        let cycles = |own: &Profile| Some(own.sum.as_ref()?.timing?.cycles);
        let change = compiled.and_then(cycles).zip(cycles(profile));
        let change = change.map(|(before, after)| Change { before, after });
        if let Some(change) = change {
            rebinding.fact("Cycles", format!("{change}: {}", change.speed()));
        }
        match &kernel.rebinding {
            Some(Ok(summary)) => rebound::describe(summary, &mut rebinding),
            Some(Err(refusal)) => rebinding.fact("Not rebound", refusal),
            None => {}
        }
        let rebinding = rebinding.cells();
        let mut facts = report.map_or_else(Vec::new, |report| report.facts().cells());
        facts.retain(|fact| !rebinding.contains(fact));
        Self {
            id,
            title: kernel.title(),
            summed: is_summed.then(|| count(profile.dispatches, "time")),
            standing: widths::standing_of(record, profile),
            is_faster: change.and_then(Change::is_gain),
            rebinding,
            facts,
            grf_size: kernel.layout.generation.grf_size().0,
            cells: registers.cells(),
            contract: Contract::new(
                profile,
                compiled.map(|own| &*own.kernel),
                &registers,
                faults,
            ),
            payload: registers.colours.iter().copied().zip(map.rows()).collect(),
            charts: charts.into_iter().flatten().collect(),
            traffic,
            sources,
            code,
        }
    }
}
