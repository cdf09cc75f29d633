//! One kernel's part of a page.

use eusim_core::finding::Finding;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::size::Grfs;
use eusim_dispatch::Timeline;
use eusim_isa::analysis::{Analysis, Entry};
use eusim_isa::container::Shader;
use eusim_isa::container::ze_info::KernelInfo;
use eusim_isa::{InstIndex, Program};
use eusim_rebind::{Refusal, Summary};
use eusim_run::driven::Log;
use eusim_run::{DispatchOutcome, Simulation};
use serde::Serialize;

use super::chart::Chart;
use super::code::Code;
use super::occupancy;
use super::palette::Colour;
use super::registers::{Cell, Registers};
use crate::report::Title;
use crate::report::dispatch::DispatchReport;
use crate::report::payload::PayloadMap;
use crate::report::rebound;
use crate::report::text::{Columns, count};

/// Machine code with one way of starting it, and what came of that.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub(super) name: &'a str,
    pub(super) program: &'a Program,
    pub(super) info: Option<&'a KernelInfo>,
    pub(super) layout: &'a Layout,
    pub(super) entry: &'a Entry,
    pub(super) grfs: Grfs,
    /// Absent if no dispatch of it came to its end.
    pub(super) ran: Option<&'a DispatchOutcome>,
    /// In a program: the number of its first dispatch, and how many it had.
    pub(super) dispatches: Option<(u64, u64)>,
    rebinding: Option<Result<&'a Summary, &'a Refusal>>,
    /// Of its longest dispatch, with the number of that in a program.
    timeline: Option<(Option<u64>, &'a Timeline)>,
}

impl<'a> Kernel<'a> {
    fn new(shader: &'a Shader, layout: &'a Layout, entry: &'a Entry, grfs: Grfs) -> Self {
        Self {
            name: &shader.name,
            program: &shader.program,
            info: shader.info.as_ref(),
            layout,
            entry,
            // The state of a run that was refused may ask for any number.
            grfs: grfs.min(Grfs::MOST),
            ran: None,
            dispatches: None,
            rebinding: None,
            timeline: None,
        }
    }

    pub fn of_outcome(ran: &'a DispatchOutcome, timeline: Option<&'a Timeline>) -> Self {
        Self {
            ran: Some(ran),
            rebinding: ran.rebinding.as_ref().map(Ok),
            timeline: timeline.map(|timeline| (None, timeline)),
            ..Self::new(&ran.shader, &ran.layout, &ran.entry, ran.grfs)
        }
    }

    /// Of a scenario that stopped early.
    pub fn of_simulation(simulation: &'a Simulation, timeline: Option<&'a Timeline>) -> Self {
        let Simulation {
            shader,
            layout,
            entry,
            grfs,
            ..
        } = simulation;
        Self {
            rebinding: simulation.rebinding.as_ref().map(Ok),
            timeline: timeline.map(|timeline| (None, timeline)),
            ..Self::new(shader, layout, entry, *grfs)
        }
    }

    /// Those that have a profile or a finding.
    pub fn of_log(log: &'a Log) -> impl Iterator<Item = Self> {
        let records = log.kernels.iter().enumerate();
        records.filter_map(|(index, record)| {
            let (profile, checker) = (log.profiles.get(&index), record.checker.as_ref());
            let has_findings = || checker.is_some_and(|checker| !checker.findings().is_empty());
            let longest = profile.and_then(|profile| profile.longest.as_ref());
            (profile.is_some() || has_findings()).then_some(Self {
                name: &record.name,
                program: &record.program,
                info: None,
                layout: &record.layout,
                entry: &record.entry,
                grfs: record.grfs.min(Grfs::MOST),
                ran: profile.map(|profile| &profile.sum),
                dispatches: profile.map(|profile| (profile.first, profile.dispatches)),
                rebinding: record.rebinding.as_ref().map(Result::as_ref),
                timeline: longest.map(|(number, timeline)| (Some(*number), timeline)),
            })
        })
    }

    pub fn title(&self) -> String {
        let title = Title {
            name: self.name.to_owned(),
            stage: Some(self.layout.stage),
            simd: Some(self.layout.simd.lanes()),
        };
        title.to_string()
    }

    pub(super) fn cycles(&self) -> Option<u64> {
        Some(self.ran?.counters.timing?.cycles)
    }

    pub(super) fn instructions(&self) -> u64 {
        self.ran.map_or(0, |ran| ran.counters.instructions())
    }

    /// The instruction that a finding names, if this code has it.
    pub(super) fn find(&self, finding: &Finding) -> Option<InstIndex> {
        let index = self.program.index_at(finding.offset?)?;
        let (_, instruction) = &self.program.instructions[index.get()];
        let text = format!("{:#}", instruction.display(self.program.isa));
        (finding.instruction == Some(text)).then_some(index)
    }
}

#[derive(Serialize)]
pub struct Section {
    /// The kernel's place among all, which its anchors have.
    id: usize,
    title: String,
    summed: Option<String>,
    /// What rebinding did, or why it could not.
    rebinding: Vec<Vec<String>>,
    facts: Vec<Vec<String>>,
    grf_size: u32,
    cells: Vec<Cell>,
    payload: Vec<(Colour, [String; 6])>,
    charts: Vec<Chart>,
    code: Code,
}

impl Section {
    /// `findings` has each one's instruction, number and code. `room` is for lines of code.
    pub fn new(
        machine: &Machine,
        (id, kernel): (usize, &Kernel),
        findings: &[(InstIndex, usize, &'static str)],
        room: usize,
    ) -> Self {
        let pressure = Analysis::new(kernel.program, kernel.entry).pressure;
        let registers = Registers::new(kernel, &pressure);
        let map = PayloadMap::new(&registers.regions, kernel.program, &pressure);
        let is_summed = kernel.dispatches.is_some_and(|(_, times)| times > 1);
        let occupancy = kernel.timeline.map(|(number, timeline)| {
            let title = match number {
                Some(number) if is_summed => format!("Occupancy in dispatch {number}, its longest"),
                Some(number) => format!("Occupancy in dispatch {number}"),
                None => "Occupancy".to_owned(),
            };
            let (cycles, slots) = (timeline.cycles, timeline.thread_slots);
            occupancy::chart(&title, &timeline.residency, cycles, slots)
        });
        let charts = [
            Some(registers.pressure_chart()),
            registers.live_range_chart(),
            occupancy,
        ];
        let report = kernel.ran.map(|ran| DispatchReport::new(machine, ran));
        let mut rebinding = Columns::new();
        match kernel.rebinding {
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
            summed: (kernel.dispatches.filter(|_| is_summed))
                .map(|(_, times)| count(times, "time")),
            rebinding,
            facts,
            grf_size: kernel.layout.generation.grf_size().0,
            cells: registers.cells(),
            payload: registers.colours.iter().copied().zip(map.rows()).collect(),
            charts: charts.into_iter().flatten().collect(),
            code: Code::new(kernel, &registers, findings, room),
        }
    }
}
