//! Why a run on made-up values may say little about its shader.

use std::ops::RangeInclusive;

use eusim_core::state::Stage;
use eusim_isa::{InstIndex, Opcode, Program};
use serde::{Deserialize, Serialize};

use crate::record::{Profile, Record, StopKind};

/// Loops that never ran are worth a word if they are this share of the code, or if no loop ran.
const IDLE_LOOPS: f64 = 0.25;
/// The share of the code that has to run, and the share from which a stretch that did not is long.
const LEAST_RAN: f64 = 0.2;
const LONG_STRETCH: f64 = 0.05;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caution {
    pub code: CautionCode,
    pub message: String,
}

/// From the least to the most that is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CautionCode {
    LoopNeverRan,
    LittleCodeRan,
    AllDiscarded,
    StageNeverRan,
    Stopped,
}

/// Which instructions of a kernel ran, without the padding after its end.
struct Coverage<'a> {
    program: &'a Program,
    ran: Vec<bool>,
}

impl<'a> Coverage<'a> {
    fn of(profile: &'a Profile) -> Option<Self> {
        let (program, counters) = (&*profile.kernel.program, profile.sum.as_ref()?);
        let is_code = |opcode| !matches!(opcode, Opcode::Illegal | Opcode::Nop);
        let mut instructions = program.instructions.iter();
        let last = instructions.rposition(|(_, own)| is_code(own.opcode))?;
        let all = counters.per_instruction.iter().take(last + 1).enumerate();
        // A prologue that the dispatch starts after is left out by the state, and not by values.
        let start = profile.kernel.entry.start.get();
        Some(Self {
            program,
            ran: all
                .map(|(at, own)| at < start || own.executions > 0)
                .collect(),
        })
    }

    fn share(&self) -> f64 {
        share(&self.ran)
    }

    /// Whether the main body was passed over. Code with many special cases, as an emulation of doubles
    /// has, also leaves most instructions out, but in short stretches all along.
    fn is_skipped(&self) -> bool {
        let (all, stretches) = (self.ran.len() as f64, self.ran.split(|&ran| ran));
        let shares = stretches.map(|stretch| stretch.len() as f64 / all);
        let in_long_ones: f64 = shares.filter(|&share| share >= LONG_STRETCH).sum();
        self.share() < LEAST_RAN || in_long_ones > 0.5
    }

    /// Each loop, from its first instruction to the jump back.
    fn loops(&self) -> Vec<RangeInclusive<usize>> {
        let instructions = self.program.instructions.iter().take(self.ran.len());
        let loops = instructions.enumerate().filter_map(|(at, (offset, own))| {
            let is_call = matches!(own.opcode, Opcode::Call | Opcode::Calla);
            let jump = own.jump.filter(|_| !is_call)?;
            let back = jump.jip.min(jump.uip.unwrap_or(0));
            let target = eusim_core::size::Bytes(offset.0.checked_add_signed(back)?);
            let InstIndex(head) = self.program.index_at(target).filter(|_| back < 0)?;
            Some(head as usize..=at)
        });
        loops.collect()
    }

    /// A loop that is left at its first test has run only its head.
    fn idle_loop(&self) -> Option<RangeInclusive<usize>> {
        let (idle, busy): (Vec<_>, Vec<_>) = (self.loops().into_iter())
            .partition(|body| share(&self.ran[body.clone()]) < 0.5 && !self.ran[*body.end() - 1]);
        let is_idle = |at: &usize| idle.iter().any(|body| body.contains(at));
        let idle_share = (0..self.ran.len()).filter(is_idle).count() as f64 / self.ran.len() as f64;
        let largest = idle
            .into_iter()
            .max_by_key(|body| body.end() - body.start());
        largest.filter(|_| busy.is_empty() || idle_share >= IDLE_LOOPS)
    }
}

fn share(ran: &[bool]) -> f64 {
    ran.iter().filter(|&&ran| ran).count() as f64 / ran.len().max(1) as f64
}

/// For each stage, the kernel of which the most ran. A draw may leave some widths all but unused.
fn stages(record: &Record) -> Vec<(Stage, Option<Coverage<'_>>)> {
    let mut stages = Vec::<(Stage, Option<Coverage>)>::new();
    for profile in record.profiles.iter().filter(|own| own.first.is_some()) {
        let threads = profile.sum.as_ref().map_or(0, |sum| sum.threads);
        let coverage = Coverage::of(profile).filter(|_| threads > 0);
        let stage = profile.kernel.layout.stage;
        let share = |coverage: &Option<Coverage>| coverage.as_ref().map(Coverage::share);
        match stages.iter_mut().find(|(own, _)| *own == stage) {
            Some((_, known)) if share(known) < share(&coverage) => *known = coverage,
            Some(_) => {}
            None => stages.push((stage, coverage)),
        }
    }
    stages
}

/// The share of the run's code that was executed.
pub(super) fn executed_share(record: &Record) -> f64 {
    let stages = stages(record).into_iter().filter_map(|(_, own)| own);
    share(&Vec::from_iter(stages.flat_map(|own| own.ran)))
}

/// The share of the code that was executed, in the stage where that is least.
pub(super) fn least_executed(record: &Record) -> Option<f64> {
    let stages = stages(record).into_iter();
    let shares = stages.map(|(_, own)| own.map_or(0.0, |own| own.share()));
    shares.reduce(f64::min).filter(|_| record.stopped.is_none())
}

pub(super) fn of(record: &Record) -> Vec<Caution> {
    let mut cautions = Vec::new();
    let mut add = |code, message| cautions.push(Caution { code, message });
    if let Some(stop) = &record.stopped {
        let message = "the values are made up, and may be the cause: a bound can make a loop endless, and an index can leave its buffer";
        if stop.kind != StopKind::Refused && !stop.is_unmodelled {
            add(CautionCode::Stopped, message.into());
        }
        return cautions;
    }
    for (stage, coverage) in stages(record) {
        let Some(coverage) = coverage else {
            let cause = match stage {
                Stage::Fs => "no primitive covered a pixel",
                _ => "the stage before it gave it no work",
            };
            let message = format!("the {stage} shader never ran, since {cause}");
            add(CautionCode::StageNeverRan, message);
            continue;
        };
        if stage == Stage::Fs && record.samples_written == 0 {
            add(
                CautionCode::AllDiscarded,
                "every pixel was discarded".into(),
            );
        } else if coverage.is_skipped() {
            let (percent, all) = (100.0 * coverage.share(), coverage.ran.len());
            let message = format!(
                "only {}% of the {stage} shader's {all} instructions ran",
                percent.floor()
            );
            add(CautionCode::LittleCodeRan, message);
        }
        if let Some(body) = coverage.idle_loop() {
            let [start, end] =
                [body.start(), body.end()].map(|&at| coverage.program.instructions[at].0.0);
            let message =
                format!("the {stage} shader's loop from {start:#06x} to {end:#06x} never ran");
            add(CautionCode::LoopNeverRan, message);
        }
    }
    cautions
}
