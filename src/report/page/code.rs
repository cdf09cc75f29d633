//! The disassembly, with the pressure and the stalls of each instruction.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use eusim_core::counters::{InstructionCounters, Stall};
use eusim_core::size::Bytes;
use eusim_isa::{InstIndex, Opcode};
use eusim_run::Counters;
use eusim_run::record::{Kernel, Profile};
use indicatif::HumanCount;
use serde::Serialize;

use super::palette::{self, Colour};
use super::registers::Registers;
use crate::report::causes::{Causes, brief, cycles};
use crate::report::text::{address, count, percent, ratio};

/// The lines before and after one that is worth showing.
const CONTEXT: usize = 4;
const HOT_SPOTS: usize = 5;
/// The arguments that are named beside one instruction.
const MOST_ARGUMENTS: usize = 4;

#[derive(Serialize)]
pub struct Code {
    has_runs: bool,
    /// Each cause's share of the kernel's thread cycles. None, if it was not timed.
    causes: Vec<Cause>,
    hot_spots: Vec<Line>,
    lines: Vec<Line>,
    /// What is left out after the last line.
    rest: Option<String>,
    #[serde(skip)]
    offsets: BTreeSet<Bytes>,
}

#[derive(Serialize)]
struct Cause {
    name: Stall,
    colour: Colour,
    share: String,
}

#[derive(Serialize)]
struct Line {
    /// What is left out before this line.
    gap: Option<String>,
    offset: String,
    live: u32,
    /// The payload's registers, and all live ones, in hundredths of the peak.
    pressure: [u32; 2],
    payload: u32,
    runs: String,
    is_dead: bool,
    share: String,
    /// The widths of the stall bars, in hundredths of the costliest instruction's cycles.
    stalls: Vec<(Colour, f64)>,
    stall_tip: String,
    /// The instruction's text in three parts: up to the operands, the operands, and the options.
    text: [String; 3],
    /// The target of a jump, if that line is shown.
    target: Option<String>,
    is_peak: bool,
    /// The payload fields that this instruction is the last to need.
    frees: Vec<(Colour, String)>,
    /// What the instruction's messages go to.
    arguments: Vec<String>,
    /// The instruction's source line, where that is not the last one's, and the line's anchor if the
    /// page shows it.
    source: Option<(String, Option<String>)>,
    /// The number and the code of each finding at this instruction.
    findings: Vec<(usize, &'static str)>,
}

struct Lister<'a> {
    kernel: &'a Kernel,
    registers: &'a Registers<'a>,
    /// Each instruction's counters, with the waits for it. Empty if the kernel never came to its end.
    counters: &'a [InstructionCounters],
    all_cycles: u64,
    most_cycles: u64,
    frees: BTreeMap<usize, Vec<(Colour, String)>>,
    findings: BTreeMap<usize, Vec<(usize, &'static str)>>,
    arguments: BTreeMap<usize, Vec<String>>,
    shown: BTreeSet<usize>,
    /// The file and the number of each source line that the page shows.
    source_lines: &'a BTreeSet<(usize, u32)>,
}

/// Some thread cycles as a share of all, and as a bar for each stall.
pub struct Bars {
    pub share: String,
    pub widths: Vec<(Colour, f64)>,
    pub tip: String,
}

impl Bars {
    /// `cycles` is indexed by [`Stall`]. A width is in hundredths of `most`.
    pub fn new(cycles: &[u64], most: u64, all: u64) -> Self {
        let stalls = Stall::ALL.into_iter().zip(cycles.iter().copied());
        let stalls = stalls.filter(|&(_, cycles)| cycles > 0);
        let widths = stalls.clone().map(|(stall, cycles)| {
            let width = (1e3 * ratio(cycles, most)).round() / 10.0;
            (palette::of_stall(stall), width)
        });
        let tips = stalls.map(|(stall, cycles)| format!("{stall:?} {}", HumanCount(cycles)));
        let share = ratio(cycles.iter().sum(), all);
        Self {
            share: match share >= 0.0005 {
                true => percent(share),
                false => String::new(),
            },
            widths: widths.filter(|&(_, width)| width > 0.0).collect(),
            tip: tips.collect::<Vec<_>>().join(", "),
        }
    }
}

/// A predicate and the opcode end with the execution size.
fn split(text: &str) -> [String; 3] {
    let (text, options) = text.split_at(text.rfind(" {").unwrap_or(text.len()));
    let head = text.match_indices(") ").map(|(at, _)| at + 1);
    let head = head.into_iter().nth(usize::from(text.starts_with('(')));
    let (head, operands) = text.split_at(head.unwrap_or(text.len()));
    [head, operands, options.trim_end_matches(';')].map(String::from)
}

impl Code {
    /// Code of more than `room` instructions is cut down to what lies around its findings, its
    /// peak and its costliest instructions.
    pub fn new(
        profile: &Profile,
        registers: &Registers,
        findings: &[(InstIndex, usize, &'static str)],
        (causes, source_lines): (Option<&Causes>, &BTreeSet<(usize, u32)>),
        room: usize,
    ) -> Self {
        let (kernel, sum) = (&*profile.kernel, profile.sum.as_ref());
        let counters = &sum.map(Counters::charged).unwrap_or_default();
        let mut lister = Lister {
            kernel,
            registers,
            counters,
            all_cycles: counters.iter().map(cycles).sum(),
            most_cycles: counters.iter().map(cycles).max().unwrap_or(0),
            frees: BTreeMap::new(),
            findings: BTreeMap::new(),
            arguments: BTreeMap::new(),
            shown: BTreeSet::new(),
            source_lines,
        };
        let sent = causes.iter().flat_map(|causes| &causes.instructions);
        for own in sent.filter(|own| own.traffic.argument.is_some()) {
            let names = lister.arguments.entry(own.index.get()).or_default();
            names.extend((names.len() < MOST_ARGUMENTS).then(|| own.traffic.label()));
        }
        for &(at, number, code) in findings {
            let line = lister.findings.entry(at.get()).or_default();
            line.push((number, code));
        }
        for (region, &colour) in registers.regions.iter().zip(&registers.colours) {
            let last_use = registers.pressure.last_use(region.bytes.clone());
            if let Some(at) = last_use.filter(|_| !region.is_replaced(&registers.regions)) {
                let line = lister.frees.entry(at.get()).or_default();
                line.push((colour, region.name.clone()));
            }
        }
        let length = kernel.program.instructions.len();
        let mut costliest: Vec<_> = (0..length).collect();
        costliest.sort_by_key(|&index| {
            Reverse(counters.get(index).map(|own| (cycles(own), own.executions)))
        });
        let landmarks = [registers.pressure.peak_at.get(), kernel.entry.start.get()];
        let wanted = lister.findings.keys().chain(&landmarks).chain(&costliest);
        for &index in wanted {
            if lister.shown.len() >= room {
                break;
            }
            let around = index.saturating_sub(CONTEXT)..(index + CONTEXT + 1).min(length);
            lister.shown.extend(around);
        }
        lister.finish(&costliest)
    }

    /// Whether the instruction at `offset` is shown.
    pub fn lists(&self, offset: Bytes) -> bool {
        self.offsets.contains(&offset)
    }
}

impl Lister<'_> {
    fn finish(&self, costliest: &[usize]) -> Code {
        let gap = |from: usize, to: usize| {
            (from < to).then(|| format!("{} left out", count((to - from) as u64, "instruction")))
        };
        let mut next = 0;
        let mut last = None;
        let lines = self.shown.iter().map(|&index| {
            let line = self.line(index);
            let is_new = std::mem::replace(&mut last, line.source.clone()) != line.source;
            Line {
                gap: gap(std::mem::replace(&mut next, index + 1), index),
                source: line.source.filter(|_| is_new),
                ..line
            }
        });
        let lines = lines.collect();
        let mut causes = Stall::ALL.map(|stall| {
            let each = self.counters.iter().map(|own| own.cycles[stall as usize]);
            (Reverse(each.sum::<u64>()), stall)
        });
        causes.sort_by_key(|&(cycles, _)| cycles);
        let causes = causes.into_iter().filter(|(cycles, _)| cycles.0 > 0);
        let hot = costliest.iter().take(HOT_SPOTS);
        Code {
            has_runs: !self.counters.is_empty(),
            causes: causes
                .map(|(Reverse(cycles), name)| Cause {
                    name,
                    colour: palette::of_stall(name),
                    share: percent(ratio(cycles, self.all_cycles)),
                })
                .collect(),
            hot_spots: hot
                .filter(|index| self.all_cycles > 0 && self.shown.contains(index))
                .map(|&index| self.line(index))
                .collect(),
            lines,
            rest: gap(next, self.kernel.program.instructions.len()),
            offsets: (self
                .shown
                .iter()
                .map(|&index| self.kernel.program.instructions[index].0))
            .collect(),
        }
    }

    fn line(&self, index: usize) -> Line {
        let (program, pressure) = (&*self.kernel.program, self.registers.pressure);
        let (offset, instruction) = &program.instructions[index];
        let (point, counters) = (pressure.curve[index], self.counters.get(index));
        let own = counters.copied().unwrap_or_default();
        let bars = Bars::new(&own.cycles, self.most_cycles, self.all_cycles);
        let source = self.kernel.line(InstIndex(index as u32));
        let source = source.zip(self.kernel.source.as_ref()).map(|(line, map)| {
            let is_shown = self.source_lines.contains(&(line.file, line.number));
            let anchor = is_shown.then(|| format!("s{}-{}", line.file, line.number));
            (brief(&map.table.files[line.file].name, line.number), anchor)
        });
        let base = match instruction.opcode {
            Opcode::Calla => 0,
            _ => offset.0,
        };
        let target = instruction.jump.and_then(|jump| {
            let target = Bytes(base.checked_add_signed(jump.jip)?);
            let is_shown = self.shown.contains(&program.index_at(target)?.get());
            is_shown.then(|| address(target))
        });
        Line {
            gap: None,
            offset: address(*offset),
            live: point.live.0,
            pressure: [point.payload, point.live]
                .map(|grfs| 100 * grfs.0 / pressure.peak.live.0.max(1)),
            payload: point.payload.0,
            runs: HumanCount(own.executions).to_string(),
            is_dead: counters.is_some() && own.executions == 0,
            share: bars.share,
            stalls: bars.widths,
            stall_tip: bars.tip,
            arguments: self.arguments.get(&index).cloned().unwrap_or_default(),
            source,
            text: split(&format!("{:#}", instruction.display(program.isa))),
            target,
            is_peak: index == pressure.peak_at.get(),
            frees: self.frees.get(&index).cloned().unwrap_or_default(),
            findings: self.findings.get(&index).cloned().unwrap_or_default(),
        }
    }
}
