//! The page of a scenario, a capture or a program.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_isa::analysis::Analysis;
use eusim_run::recording::Recording;
use eusim_run::{DispatchOutcome, Picture};
use indicatif::HumanCount;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use super::images::Image;
use super::kernel::Section;
use super::{Heading, Kernel, Tile, occupancy, render};
use crate::report::lanes::Lanes;
use crate::report::run::Platform;
use crate::report::text::{address, count, percent, ratio};

// These keep a page to a few megabytes.
const MOST_FINDINGS: usize = 100;
const MOST_ROWS: usize = 200;
const MOST_SECTIONS: usize = 20;
const MOST_LINES: usize = 6000;
const MOST_IMAGES: usize = 6;

pub struct RunPage<'a> {
    pub(super) heading: Heading,
    pub machine: &'a Machine,
    pub(super) kernels: Vec<Kernel<'a>>,
    /// Absent for a scenario.
    pub(super) program: Option<&'a Recording>,
    /// Absent unless they were looked for. In a program, each has its kernel's name.
    pub(super) findings: Option<Vec<(&'a str, &'a Finding)>>,
    pub(super) advice: Vec<(&'a str, &'a Finding)>,
    /// Whether each expectation held, and in words.
    pub(super) results: Vec<(bool, String)>,
    pub(super) pictures: Vec<(String, &'a Picture)>,
    pub(super) stopped: Option<String>,
}

#[derive(Serialize)]
struct Card<'a> {
    finding: &'a Finding,
    kernel: &'a str,
    offset: Option<String>,
    /// The kernel that has its instruction, if that is on the page.
    section: Option<usize>,
    path: Vec<String>,
    seen: Option<String>,
}

#[derive(Serialize)]
struct Row {
    section: Option<usize>,
    title: String,
    cells: [String; 7],
    /// In hundredths of the costliest kernel.
    cost: f64,
}

impl RunPage<'_> {
    /// Of the kernels that came to their end.
    pub fn outcomes(&self) -> Vec<&DispatchOutcome> {
        self.kernels.iter().filter_map(|own| own.ran).collect()
    }

    pub fn render(&self) -> Result<String> {
        let findings = self.findings.as_deref().unwrap_or_default();
        let listed = &findings[..findings.len().min(MOST_FINDINGS)];
        let mut marks = BTreeMap::<usize, Vec<_>>::new();
        let mut homes = vec![None; listed.len()];
        for (number, &(name, finding)) in listed.iter().enumerate() {
            for (id, kernel) in self.kernels.iter().enumerate() {
                let is_named = name.is_empty() || name == kernel.name;
                if let Some(at) = is_named.then(|| kernel.find(finding)).flatten() {
                    let own = marks.entry(id).or_default();
                    own.push((at, number, finding.code));
                    homes[number].get_or_insert(id);
                }
            }
        }

        let mut order: Vec<_> = (0..self.kernels.len()).collect();
        // A scenario's kernels are the widths of one shader, which stay in their order.
        if self.program.is_some() {
            order.sort_by_cached_key(|id| {
                let kernel = &self.kernels[*id];
                Reverse((marks.contains_key(id), cost(kernel), kernel.instructions()))
            });
        }
        let in_full = &order[..order.len().min(MOST_SECTIONS)];
        let room = self.room_for_lines(in_full);
        let sections = in_full.iter().map(|&id| {
            let marks = marks.get(&id).map_or(&[][..], Vec::as_slice);
            Section::new(self.machine, (id, &self.kernels[id]), marks, room)
        });
        let shown = |id: usize| in_full.contains(&id).then_some(id);
        let most = self.kernels.iter().map(cost).max().unwrap_or(0);
        let rows = order.iter().take(MOST_ROWS);
        let rows = rows.map(|&id| Row::new(&self.kernels[id], shown(id), most));

        let cards = listed
            .iter()
            .zip(homes)
            .map(|(&(kernel, finding), home)| Card::new(finding, kernel, home.and_then(shown)));
        let advice = self.advice.iter().take(MOST_FINDINGS);
        let advice = advice.map(|&(kernel, advice)| Card::new(advice, kernel, None));
        let images = self.pictures.iter().take(MOST_IMAGES);
        let images = images.map(|(caption, picture)| Image::new(caption.clone(), picture));
        let whole_run = self.program.filter(|run| run.cycles > 0).map(|run| {
            let title = "Occupancy, dispatch after dispatch";
            occupancy::chart(title, &run.residency, run.cycles, run.thread_slots)
        });
        let left_out = |all: usize, most: usize, noun: &str| {
            (all > most).then(|| count((all - most) as u64, noun))
        };
        let page = context! {
            heading => Serde(&self.heading),
            platform => Platform::new(self.machine).to_string(),
            tiles => Serde(self.tiles()),
            stopped => self.stopped.clone(),
            cards => Serde(cards.collect::<Vec<_>>()),
            more_findings => left_out(findings.len(), MOST_FINDINGS, "more finding"),
            advice => Serde(advice.collect::<Vec<_>>()),
            more_advice => left_out(self.advice.len(), MOST_FINDINGS, "more piece"),
            results => Serde(&self.results),
            is_program => self.program.is_some(),
            whole_run => Serde(whole_run),
            images => Serde(images.collect::<Result<Vec<_>, _>>()?),
            more_images => left_out(self.pictures.len(), MOST_IMAGES, "earlier target"),
            rows => Serde(rows.collect::<Vec<_>>()),
            more_rows => left_out(order.len(), MOST_ROWS, "cheaper kernel"),
            has_more_kernels => order.len() > MOST_SECTIONS,
            sections => Serde(sections.collect::<Vec<_>>()),
        };
        render("run.html", &page)
    }

    /// The lines that each kernel may have. What short ones leave goes to the others.
    fn room_for_lines(&self, ids: &[usize]) -> usize {
        let kernels = ids.iter().map(|&id| &self.kernels[id]);
        let mut lengths: Vec<_> = kernels.map(|own| own.program.instructions.len()).collect();
        lengths.sort_unstable();
        let mut left = MOST_LINES;
        for (served, length) in lengths.into_iter().enumerate() {
            let share = left / (ids.len() - served);
            if length > share {
                return share;
            }
            left -= length;
        }
        MOST_LINES
    }

    fn tiles(&self) -> Vec<Tile> {
        let ran = || self.kernels.iter().filter_map(|kernel| kernel.ran);
        let mut tiles = Vec::new();
        if ran().next().is_some() {
            let widths = match (self.program, self.kernels.len()) {
                (None, widths @ 2..) => format!(", for {widths} widths together"),
                _ => String::new(),
            };
            // The kernels of a draw each have all of its cycles.
            let own = self.kernels.iter().map(Kernel::cycles).sum();
            let cycles = self.program.map_or(own, |run| Some(run.cycles));
            if let Some(cycles) = cycles.filter(|&cycles| cycles > 0) {
                let time = ratio(cycles, self.machine.clock_mhz.into());
                let is_whole = ran().all(|ran| ran.counters.sampled_groups().is_none());
                let caveat = match self.program {
                    _ if is_whole => "",
                    Some(_) => ", of what sampling ran",
                    None => ", estimated by sampling",
                };
                let note = format!("{time:.2} µs{widths}{caveat}");
                tiles.push(Tile::new("Cycles", HumanCount(cycles), note));
            }
            let instructions = self.kernels.iter().map(Kernel::instructions).sum();
            let threads: u64 = ran().map(|ran| ran.counters.threads).sum();
            let note = format!("in {}", count(threads, "thread"));
            tiles.push(Tile::new("Instructions", HumanCount(instructions), note));
        }
        match &self.kernels[..] {
            [kernel] => {
                let peak = Analysis::new(kernel.program, kernel.entry).pressure.peak;
                let note = format!("of {}, {} of them payload", kernel.grfs.0, peak.payload.0);
                tiles.push(Tile::new("Peak registers", peak.live.0, note));
                let size = format!("{} B", HumanCount(kernel.layout.size().0.into()));
                tiles.push(Tile::new("Payload", size, "delivered to each thread"));
            }
            all if self.program.is_some() => {
                tiles.push(Tile::new("Kernels", HumanCount(all.len() as u64), ""));
            }
            _ => {}
        }
        if !self.results.is_empty() {
            let held = self.results.iter().filter(|(held, _)| *held).count();
            let value = format!("{held} of {}", self.results.len());
            tiles.push(
                Tile::new("Results", value, "as expected").judged(held == self.results.len()),
            );
        }
        if let Some(findings) = &self.findings {
            let value = HumanCount(findings.len() as u64);
            tiles.push(Tile::new("Findings", value, "").judged(findings.is_empty()));
        }
        tiles
    }
}

fn cost(kernel: &Kernel) -> u64 {
    kernel.cycles().unwrap_or_else(|| kernel.instructions())
}

impl<'a> Card<'a> {
    fn new(finding: &'a Finding, kernel: &'a str, section: Option<usize>) -> Self {
        let hops = finding.path.iter();
        let times = count(finding.count, "time");
        Self {
            finding,
            kernel,
            offset: finding.offset.map(address),
            section,
            path: hops
                .map(|hop| format!("{} {}: {}", hop.stage, address(hop.offset), hop.instruction))
                .collect(),
            seen: (finding.thread).map(|thread| format!("{times}, first in {thread}")),
        }
    }
}

impl Row {
    fn new(kernel: &Kernel, section: Option<usize>, most: u64) -> Self {
        let number = |number: Option<u64>| number.map_or("-".into(), |n| HumanCount(n).to_string());
        let counters = kernel.ran.map(|ran| &ran.counters);
        let lanes = counters
            .map(|own| Lanes::new(kernel.layout, own.threads, own.invocations, own.packing));
        let peak = Analysis::new(kernel.program, kernel.entry).pressure.peak;
        Self {
            section,
            title: kernel.title(),
            cells: [
                match kernel.dispatches {
                    Some((first, 1)) => first.to_string(),
                    Some((first, times)) => format!("{first} and {} more", HumanCount(times - 1)),
                    None => "-".to_owned(),
                },
                format!("{} B", kernel.layout.size().0),
                peak.live.0.to_string(),
                number(counters.map(|own| own.threads)),
                lanes.map_or("-".into(), |lanes| percent(lanes.useful_share())),
                number(counters.map(|own| own.instructions())),
                number(kernel.cycles()),
            ],
            cost: (100.0 * ratio(cost(kernel), most)).round(),
        }
    }
}
