//! The page of a scenario, a capture or a program.
//!
//! It has all of the terminal's report, and these parts:
//!
//! | Part | Shows |
//! |---|---|
//! | Pictures | Each of the program's own targets after its last draw, with no mip levels or alpha, and at most 384 pixels a side |
//! | Widths | Each width against the fastest, whose figures head the page |
//! | Rebinding | Cycles before and after: green if fewer, red if more. Other parts show the rebound code. |
//! | Registers | A thread's starting registers, coloured by field. Hatched bytes are never read. |
//! | A check's registers | The delivered layout, beside the assumed one if that differs. A red box marks what a faulty instruction reads or overwrites, and a dashed green one what it meant to read. |
//! | Pressure, live ranges | Live registers along the code, and which of them hold payload |
//! | Occupancy | Threads on the GPU over time, by stage |
//! | Traffic, Source | Costs by argument, instruction and source line |
//! | Code | Each instruction's live registers, runs and stalls, and each field's last use |

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use eusim_core::finding::Finding;
use eusim_core::size::Bytes;
use eusim_isa::{InstIndex, Program};
use eusim_run::Record;
use eusim_run::record::{Kernel, Profile};
use indicatif::HumanCount;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use super::contract::Fault;
use super::images::Image;
use super::kernel::Section;
use super::{Heading, Tile, occupancy, render};
use crate::report::comparison;
use crate::report::lanes::Lanes;
use crate::report::limiter;
use crate::report::run::{Platform, RunReport};
use crate::report::text::{address, count, percent, ratio};
use crate::report::widths;

// These keep a page to a few megabytes.
const MOST_FINDINGS: usize = 100;
const MOST_ROWS: usize = 200;
const MOST_SECTIONS: usize = 20;
const MOST_LINES: usize = 6000;
const MOST_IMAGES: usize = 6;

#[derive(Serialize)]
struct Card<'a> {
    finding: &'a Finding,
    /// The kernel's name. Empty in a scenario, which has one shader.
    kernel: String,
    offset: Option<String>,
    /// The section that has the finding's instruction, if that is on the page.
    section: Option<usize>,
    /// The section whose register map marks the finding's bytes, if that is on the page.
    map: Option<usize>,
    /// Each instruction that the value went through, and the section that has it.
    path: Vec<(String, Option<usize>)>,
    seen: Option<String>,
}

#[derive(Serialize)]
struct Row {
    section: Option<usize>,
    title: String,
    cells: [String; 8],
    /// How a scenario's width compares with the fastest.
    standing: Option<String>,
    /// The kernel's cost, in hundredths of the costliest one's.
    cost: f64,
}

pub fn run_page(heading: &Heading, report: &RunReport) -> Result<String> {
    let record = report.record;
    let Record {
        profiles,
        findings,
        is_scenario,
        ..
    } = record;
    let listed = &findings[..findings.len().min(MOST_FINDINGS)];
    let mut marks = BTreeMap::<usize, Vec<_>>::new();
    let mut homes = vec![None; listed.len()];
    let mut faults = BTreeMap::<usize, Vec<_>>::new();
    let mut maps = vec![None; listed.len()];
    for (number, finding) in listed.iter().enumerate() {
        for (id, profile) in profiles.iter().enumerate() {
            let at = instruction_of(finding, &profile.kernel);
            if let Some(fault) = Fault::new(number, finding, &profile.kernel, at.is_some()) {
                faults.entry(id).or_default().push(fault);
                marks.entry(id).or_default();
                maps[number].get_or_insert(id);
            }
            if let Some(at) = at {
                marks
                    .entry(id)
                    .or_default()
                    .push((at, number, finding.code));
                homes[number].get_or_insert(id);
            }
        }
    }

    let is_listed = |id: &usize| profiles[*id].first.is_some() || marks.contains_key(id);
    let mut order: Vec<_> = (0..profiles.len()).filter(is_listed).collect();
    // A scenario's kernels are the widths of one shader, which stay in their order.
    if !is_scenario {
        order.retain(|id| profiles[*id].sum.is_some() || marks.contains_key(id));
        order.sort_by_cached_key(|id| Reverse((marks.contains_key(id), profiles[*id].cost())));
    }
    let kernels = Vec::from_iter(order.iter().map(|&id| &profiles[id]));
    let in_full = &order[..order.len().min(MOST_SECTIONS)];
    let room = room_for_lines(&kernels[..in_full.len()]);
    let sections = in_full.iter().map(|&id| {
        let marks = marks.get(&id).map_or(&[][..], Vec::as_slice);
        let faults = faults.get(&id).map_or(&[][..], Vec::as_slice);
        Section::new(record, (id, &profiles[id]), (marks, faults), room)
    });
    let shown = |id: usize| in_full.contains(&id).then_some(id);
    let most = kernels.iter().map(|own| own.cost().0).max().unwrap_or(0);
    let rows = order.iter().take(MOST_ROWS);
    let rows = rows.map(|&id| Row::new(record, &profiles[id], shown(id), most));

    let cards = listed.iter().zip(homes).zip(maps);
    let cards = cards.map(|((finding, home), map)| Card {
        map: map.and_then(shown),
        ..Card::new(finding, record, home.and_then(shown), in_full)
    });
    let advice = report.advice.iter().take(MOST_FINDINGS);
    let advice = advice.map(|advice| {
        let has_it = |&id: &usize| instruction_of(advice, &profiles[id].kernel).is_some();
        Card::new(
            advice,
            record,
            in_full.iter().copied().find(has_it),
            in_full,
        )
    });
    let pictures = record.main_pictures();
    let images = pictures.iter().take(MOST_IMAGES);
    let images = images.map(|own| Image::new(own.caption.clone(), own.picture));
    let run = &record.recording;
    let whole_run = (!is_scenario && run.cycles > 0).then(|| {
        let title = "Occupancy, dispatch after dispatch";
        occupancy::chart(title, &run.residency, run.cycles, run.thread_slots)
    });
    let left_out = |all: usize, most: usize, noun: &str| {
        (all > most).then(|| count((all - most) as u64, noun))
    };
    let traces = crate::report::pixel::shown_threads(record);
    let printed = (!record.printed.text.is_empty()).then(|| {
        (
            "what the kernel printed".into(),
            record.printed.text.clone(),
        )
    });
    let table = report.table().map(|table| ("dispatches".into(), table));
    let texts = table
        .into_iter()
        .chain(printed)
        .chain(traces)
        .map(|(title, text)| {
            let lines = Vec::from_iter(text.lines().take(MOST_LINES)).join("\n");
            (
                title,
                lines,
                left_out(text.lines().count(), MOST_LINES, "more line"),
            )
        });
    let page = context! {
        heading => Serde(heading),
        platform => Platform::new(&record.machine).to_string(),
        tiles => Serde(tiles(report, &kernels)),
        limiter => Serde(report.limiter.as_ref().map(super::limiter::Card::new)),
        ranges => Serde(super::ranges::Card::all(record)),
        stopped => record.stopped.as_ref().map(ToString::to_string),
        crash => record.crash().map(ToString::to_string),
        cards => Serde(cards.collect::<Vec<_>>()),
        more_findings => left_out(findings.len(), MOST_FINDINGS, "more finding"),
        advice => Serde(advice.collect::<Vec<_>>()),
        more_advice => left_out(report.advice.len(), MOST_FINDINGS, "more piece"),
        against => Serde(record.comparison.as_ref().map(comparison::facts)),
        made_up => Serde(&report.made_up),
        assumed => Serde(report.made_up.as_ref().map(|own| (own.settings(), own.notes()))),
        as_compiled => Serde(report.as_compiled.as_ref().map(|own| {
            let is_faster = own.is_gain();
            let results = own.results.as_ref().map(|own| (own.verdict(), &own.lines));
            (own.verdict(), is_faster, own.rows(), own.omission(), results)
        })),
        results => Serde(report.verdicts()),
        notes => Serde(report.notes()),
        texts => Serde(texts.collect::<Vec<_>>()),
        is_program => !is_scenario,
        whole_run => Serde(whole_run),
        images => Serde(images.collect::<Result<Vec<_>, _>>()?),
        more_images => left_out(pictures.len(), MOST_IMAGES, "earlier target"),
        rows => Serde(rows.collect::<Vec<_>>()),
        more_rows => left_out(order.len(), MOST_ROWS, "cheaper kernel"),
        has_more_kernels => order.len() > MOST_SECTIONS,
        sections => Serde(sections.collect::<Vec<_>>()),
    };
    render("run.html", &page)
}

/// The instruction that a finding names, if this kernel has it.
fn instruction_of(finding: &Finding, Kernel { name, program, .. }: &Kernel) -> Option<InstIndex> {
    let offset =
        (finding.offset).filter(|_| finding.kernel.is_empty() || finding.kernel == *name)?;
    instruction_at(program, offset, finding.instruction.as_ref()?)
}

/// The instruction at an offset, if it reads as `wanted`.
fn instruction_at(program: &Program, offset: Bytes, wanted: &str) -> Option<InstIndex> {
    let index = program.index_at(offset)?;
    let (_, instruction) = &program.instructions[index.get()];
    let text = format!("{:#}", instruction.display(program.isa));
    (text == wanted).then_some(index)
}

/// The lines that each kernel may have. What short ones leave goes to the others.
fn room_for_lines(kernels: &[&Profile]) -> usize {
    let mut lengths = Vec::from_iter(
        kernels
            .iter()
            .map(|own| own.kernel.program.instructions.len()),
    );
    lengths.sort_unstable();
    let mut left = MOST_LINES;
    for (served, length) in lengths.into_iter().enumerate() {
        let share = left / (kernels.len() - served);
        if length > share {
            return share;
        }
        left -= length;
    }
    MOST_LINES
}

fn tiles(report: &RunReport, kernels: &[&Profile]) -> Vec<Tile> {
    let (record, mut tiles) = (report.record, Vec::new());
    // A scenario's widths are alternatives, so the fastest stands for them all.
    let fastest = record.fastest_width().map(|row| &record[row.kernel]);
    let (widths, fastest) = (kernels.len(), fastest.as_ref().map(std::slice::from_ref));
    let kernels = fastest.unwrap_or(kernels);
    let which = match kernels {
        [own] if widths > 1 => format!(" at {}", own.kernel.layout.simd),
        _ => String::new(),
    };
    let sums = Vec::from_iter(kernels.iter().filter_map(|own| own.sum.as_ref()));
    if !sums.is_empty() && record.recording.cycles > 0 {
        let (cycles, note) = match (record.is_scenario, record.estimated(), widths) {
            (true, 0, 1) => (record.cycles, String::new()),
            (true, 0, _) => (
                record.needed_cycles(),
                format!("{which}, the fastest of {widths} widths"),
            ),
            (true, ..) => (record.cycles, ", estimated by sampling".to_owned()),
            (_, 0, _) => (None, String::new()),
            _ => (None, ", of what sampling ran".to_owned()),
        };
        let cycles = cycles.unwrap_or(record.recording.cycles);
        let time = ratio(cycles, record.machine.clock_mhz.into());
        tiles.push(Tile::new(
            "Cycles",
            HumanCount(cycles),
            format!("{time:.2} µs{note}"),
        ));
    }
    if let Some(cycles) = report.as_compiled.as_ref().and_then(|own| own.cycles) {
        tiles.push(Tile {
            is_good: cycles.is_gain(),
            ..Tile::new("Rebinding", cycles.speed(), format!("{cycles} cycles"))
        });
    }
    if let Some(results) = report
        .as_compiled
        .as_ref()
        .and_then(|own| own.results.as_ref())
    {
        let (value, note) = results.brief();
        tiles.push(Tile {
            is_good: results.is_good(),
            ..Tile::new("Rebound results", value, note)
        });
    }
    if !sums.is_empty() {
        let instructions = sums.iter().map(|sum| sum.instructions()).sum();
        let threads: u64 = sums.iter().map(|sum| sum.threads).sum();
        let note = format!("in {}{which}", count(threads, "thread"));
        tiles.push(Tile::new("Instructions", HumanCount(instructions), note));
    }
    match kernels {
        [Profile { kernel, .. }] => {
            let peak = kernel.analysis().pressure.peak;
            let note = format!(
                "of {}{which}, {} of them payload",
                kernel.grfs.0, peak.payload.0
            );
            tiles.push(Tile::new("Peak registers", peak.live.0, note));
            let size = format!("{} B", HumanCount(kernel.layout.size().0.into()));
            tiles.push(Tile::new(
                "Payload",
                size,
                format!("delivered to each thread{which}"),
            ));
        }
        _ if record.is_scenario => {}
        all => tiles.push(Tile::new("Kernels", HumanCount(all.len() as u64), "")),
    }
    let verdicts = report.verdicts();
    if !verdicts.is_empty() {
        let held = verdicts.iter().filter(|(held, _)| *held).count();
        let value = format!("{held} of {}", verdicts.len());
        tiles.push(Tile::new("Results", value, "as expected").judged(held == verdicts.len()));
    }
    if record.is_checked {
        let value = HumanCount(record.findings.len() as u64);
        tiles.push(Tile::new("Findings", value, "").judged(record.findings.is_empty()));
    }
    tiles
}

impl<'a> Card<'a> {
    /// `in_full` lists the kernels that have a section.
    fn new(
        finding: &'a Finding,
        record: &Record,
        section: Option<usize>,
        in_full: &[usize],
    ) -> Self {
        let hops = finding.path.iter().map(|hop| {
            let has_it = |&id: &usize| {
                let kernel = &record.profiles[id].kernel;
                let at = instruction_at(&kernel.program, hop.offset, &hop.instruction);
                kernel.layout.stage == hop.stage && at.is_some()
            };
            let text = format!("{} {}: {}", hop.stage, address(hop.offset), hop.instruction);
            (text, in_full.iter().copied().find(has_it))
        });
        let times = count(finding.count, "time");
        Self {
            finding,
            kernel: record.kernel_of(finding),
            offset: finding.offset.map(address),
            section,
            map: None,
            path: hops.collect(),
            seen: (finding.thread).map(|thread| format!("{times}, first in {thread}")),
        }
    }
}

impl Row {
    fn new(record: &Record, profile: &Profile, section: Option<usize>, most: u64) -> Self {
        let number = |number: Option<u64>| number.map_or("-".into(), |n| HumanCount(n).to_string());
        let (kernel, sum) = (&profile.kernel, profile.sum.as_ref());
        let lanes =
            sum.map(|own| Lanes::new(&kernel.layout, own.threads, own.invocations, own.packing));
        Self {
            section,
            title: kernel.title(),
            standing: widths::standing_of(record, profile),
            cells: [
                match (profile.first, profile.dispatches) {
                    (Some(first), times @ 2..) => {
                        format!("{first} and {} more", HumanCount(times - 1))
                    }
                    (first, _) => first.map_or("-".to_owned(), |first| first.to_string()),
                },
                format!("{} B", kernel.layout.size().0),
                kernel.analysis().pressure.peak.live.0.to_string(),
                number(sum.map(|own| own.threads)),
                lanes.map_or("-".into(), |lanes| percent(lanes.useful_share())),
                number(sum.map(|own| own.instructions())),
                limiter::cell(sum.and_then(|own| Some(own.timing?.limit()))),
                number(sum.and_then(|own| own.own_cycles)),
            ],
            cost: (100.0 * ratio(profile.cost().0, most)).round(),
        }
    }
}
