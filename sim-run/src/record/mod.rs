//! The one record of a run, whatever its input. Every report, sweep and library call reads it.

mod argument;
mod buffers;
mod counters;
mod exit;
mod failure;
mod findings;
mod last_targets;
mod limits;
pub mod pixel;
mod profile;
mod recording;
mod share;
mod stop;
mod usage;
mod widths;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Index;
use std::sync::Arc;

use eusim_check::trace::Trace;
use eusim_check::{Checker, Precedence, waste};
use eusim_core::finding::Finding;
use eusim_core::layout::Layout;
use eusim_core::limiter::Limit;
use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_data::{Expectation, Picture};
use eusim_device::Replayed;
use eusim_dispatch::Timeline;
use serde::Serialize;

use crate::against::Comparison;
use crate::bare::{Assumed, Caution};
use crate::ranges::Orders;
pub use argument::Argument;
pub use buffers::Buffers;
pub(crate) use buffers::Placed;
pub use counters::{Counters, Packing};
pub(crate) use eusim_compare::dispatch::full_name;
pub use eusim_compare::dispatch::{Kernel, SourceMap};
pub use eusim_compare::{DifferenceCause, DifferingOutput, Results, ValueDifference, ValuePlace};
pub use eusim_device::{Identity, KernelOrigin};
pub use exit::Exit;
pub(crate) use failure::failure;
use last_targets::{LastPictures, LastTargets};
pub use limits::{Limited, TimedDispatch};
pub use profile::{KernelId, Profile};
pub use recording::{Recording, Traced};
pub(crate) use share::share_cycles;
pub use stop::{Stop, StopKind};
pub use usage::Usage;
pub(crate) use usage::{Phase, Wait};

pub struct Record {
    pub machine: Machine,
    /// Whether the input is a scenario, whose dispatches are the widths of one shader.
    pub is_scenario: bool,
    /// Whether findings were looked for.
    pub is_checked: bool,
    /// The number of the next dispatch. A draw counts as one, and the first is 0.
    pub dispatches: u64,
    /// The cycles of all timed dispatches, if there was one.
    pub cycles: Option<u64>,
    /// The timed cycles, summed by the resource that bounds each dispatch, the most first.
    pub limits: Vec<Limited>,
    pub profiles: Vec<Profile>,
    /// A program may make very many dispatches, so a row holds little.
    pub rows: Vec<Row>,
    /// Each width of a scenario's shader, or each kernel of the chosen dispatch.
    pub details: Vec<Detail>,
    pub findings: Vec<Finding>,
    pub expectations: Vec<Expectation>,
    pub printed: Printed,
    pub buffers: Buffers,
    /// What dispatches wrote to each of a driver's buffers, if the plan asks.
    pub checksums: BTreeMap<String, crc32fast::Hasher>,
    pub traces: Vec<Trace>,
    /// Who last wrote the chosen pixel, if one is chosen.
    pub pixel: Option<pixel::Pixel>,
    pub(crate) pixel_history: pixel::History,
    pub recording: Recording,
    pub replay: Option<Replayed>,
    pub stopped: Option<Stop>,
    /// How a live program ended, unless the simulator stopped it.
    pub exit: Option<Exit>,
    /// How the run compares with a good one, if it was held against one.
    pub comparison: Option<Comparison>,
    /// What was made up for a bare shader, and why its run may say little.
    pub assumed: Option<Assumed>,
    pub cautions: Vec<Caution>,
    /// The samples that passed every test, in the last draw.
    pub(crate) samples_written: u64,
    /// The same work without `[rebind]`, if the plan asks for that and it ran to its end.
    pub as_compiled: Option<Box<Record>>,
    /// The same work, rebound in the same way but for `rebind.layout`. It shows what a proposed
    /// layout itself changes, apart from the new allocation.
    pub on_real_layout: Option<Usage>,
    /// How the rebound code's results compare with those of the code as compiled, if that ran too.
    pub results: Option<Results>,
    /// Whether the order of widths, and that of a rebinding, hold over the estimates' ranges.
    pub ranges: Orders,
    /// Advice from the run: an unknown assumption, or widths that differ for no cause in the payload.
    pub(crate) remarks: Vec<Finding>,
    pub(crate) last_targets: LastTargets,
    last_pictures: LastPictures,
    by_checksum: HashMap<u32, Vec<KernelId>>,
}

/// One kernel's part in a dispatch, in brief.
pub struct Row {
    pub dispatch: u64,
    pub kernel: KernelId,
    pub threads: u64,
    pub invocations: u64,
    pub packing: Packing,
    pub instructions: u64,
    /// The cycles of the whole dispatch.
    pub cycles: Option<u64>,
    /// The kernel's [share](Counters::own_cycles) of them.
    pub own_cycles: Option<u64>,
    /// What bounds the whole dispatch.
    pub limit: Option<Limit>,
    /// If not all groups ran, how many did.
    pub sampled_groups: Option<u64>,
    /// Whether any cache held lines at the start of a timed dispatch.
    pub warm: Option<bool>,
}

/// One kernel's part in a dispatch, in full.
pub struct Detail {
    pub kernel: Arc<Kernel>,
    pub counters: Counters,
    /// A fragment shader's render targets, by binding table index.
    pub targets: BTreeMap<u8, Picture>,
}

/// What a kernel has to say after a run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Printed {
    #[serde(rename = "printed", skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub assertion_failed: bool,
}

/// A render target after a draw.
pub struct NamedPicture<'a> {
    pub file_name: String,
    pub caption: String,
    pub picture: &'a Picture,
}

impl Index<KernelId> for Record {
    type Output = Profile;

    fn index(&self, id: KernelId) -> &Profile {
        &self.profiles[id.0]
    }
}

impl std::fmt::Debug for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} dispatches on {}", self.dispatches, self.machine.name)
    }
}

impl Record {
    pub(crate) fn new(machine: &Machine, is_scenario: bool, is_checked: bool) -> Self {
        Self {
            machine: machine.clone(),
            is_scenario,
            is_checked,
            dispatches: 0,
            cycles: None,
            limits: Vec::new(),
            profiles: Vec::new(),
            rows: Vec::new(),
            details: Vec::new(),
            findings: Vec::new(),
            expectations: Vec::new(),
            printed: Printed::default(),
            buffers: Buffers::default(),
            checksums: BTreeMap::new(),
            traces: Vec::new(),
            pixel: None,
            pixel_history: pixel::History::default(),
            recording: Recording::default(),
            replay: None,
            stopped: None,
            exit: None,
            comparison: None,
            assumed: None,
            cautions: Vec::new(),
            samples_written: 0,
            as_compiled: None,
            on_real_layout: None,
            results: None,
            ranges: Orders::default(),
            remarks: Vec::new(),
            last_targets: LastTargets::default(),
            last_pictures: LastPictures::default(),
            by_checksum: HashMap::new(),
        }
    }

    /// Adds a kernel, unless it is known. `checksum` is that of its code as it was compiled.
    pub(crate) fn enter(&mut self, kernel: Kernel, checksum: u32, is_summed: bool) -> KernelId {
        let alike = self.by_checksum.entry(checksum).or_default();
        let known = alike
            .iter()
            .find(|id| *self.profiles[id.0].kernel == kernel);
        let id = known.copied().unwrap_or(KernelId(self.profiles.len()));
        if id.0 == self.profiles.len() {
            alike.push(id);
            self.profiles.push(Profile {
                checker: (self.is_checked)
                    .then(|| Checker::new(kernel.program.clone(), kernel.entry.clone())),
                kernel: Arc::new(kernel),
                first: None,
                dispatches: 0,
                sum: None,
                longest: None,
                assumed: None,
                is_suspect: false,
            });
        }
        let first = &mut self.profiles[id.0].first;
        *first = first.or(is_summed.then_some(self.dispatches));
        id
    }

    /// Notes the layout that a kernel's code assumes. The first that is not the kernel's own stays.
    pub(crate) fn add_assumption(&mut self, id: KernelId, layout: Layout) {
        let profile = &mut self.profiles[id.0];
        if profile.assumed.is_none() && layout.fields != profile.kernel.layout.fields {
            profile.assumed = Some(layout);
        }
    }

    /// Adds the timeline of the current dispatch, which may have stopped early.
    pub(crate) fn add_timeline(&mut self, kernels: &[KernelId], mut timeline: Timeline) {
        let names = kernels.iter().map(|&id| match self.is_scenario {
            true => self[id].kernel.title(),
            false => self[id].kernel.full_name(),
        });
        let names = names.collect();
        self.recording.add(self.dispatches, names, &mut timeline);
        for id in kernels {
            let longest = &mut self.profiles[id.0].longest;
            if (longest.as_ref()).is_none_or(|(_, known)| timeline.cycles > known.cycles) {
                *longest = Some((self.dispatches, timeline.clone()));
            }
        }
    }

    /// Adds one kernel's part in the current dispatch.
    pub(crate) fn add_row(&mut self, kernel: KernelId, counters: &Counters, is_summed: bool) {
        self.rows.push(Row {
            dispatch: self.dispatches,
            kernel,
            threads: counters.threads,
            invocations: counters.invocations,
            packing: counters.packing,
            instructions: counters.instructions(),
            cycles: counters.timing.map(|timing| timing.cycles),
            own_cycles: counters.own_cycles,
            limit: counters.timing.map(|timing| timing.limit()),
            sampled_groups: counters.sampled_groups(),
            warm: counters.timing.map(|timing| timing.warm),
        });
        let profile = &mut self.profiles[kernel.0];
        profile.dispatches += u64::from(is_summed);
        match &mut profile.sum {
            _ if !is_summed => {}
            Some(sum) => sum.add(counters),
            none => *none = Some(counters.clone()),
        }
    }

    /// Adds how the buffers compared after the last dispatch.
    pub(crate) fn add_expectations(&mut self, compared: Vec<Expectation>) {
        if let Some(row) = self.rows.last() {
            self.profiles[row.kernel.0].is_suspect = !compared.iter().all(Expectation::held);
        }
        self.expectations.extend(compared);
    }

    /// Decodes the render targets, once no more draws can come.
    pub(crate) fn finish(&mut self) {
        self.last_pictures = std::mem::take(&mut self.last_targets).into_pictures();
    }

    /// The targets of each width of a scenario; or each of a driver's, the last drawn first.
    pub fn pictures(&self) -> Vec<NamedPicture<'_>> {
        let widths = self.details.iter().filter(|_| self.is_scenario).zip(0..);
        let of_widths = widths.flat_map(|(detail, draw)| {
            let simd = detail.kernel.layout.simd;
            (detail.targets.iter()).map(move |(index, picture)| NamedPicture {
                file_name: last_targets::picture_file(draw, Some(simd), *index),
                caption: format!("{simd}, target {index}"),
                picture,
            })
        });
        of_widths.chain(self.last_pictures.all()).collect()
    }

    /// Those of the pictures that show what a program drew, without mip levels and the driver's blits.
    pub fn main_pictures(&self) -> Vec<NamedPicture<'_>> {
        match self.is_scenario {
            true => self.pictures(),
            false => self.last_pictures.main().collect(),
        }
    }

    pub fn instructions(&self) -> u64 {
        self.rows.iter().map(|row| row.instructions).sum()
    }

    /// The dispatches that sampling left wholly or partly out.
    pub fn estimated(&self) -> u64 {
        let rows = self.rows.iter();
        rows.filter(|row| row.sampled_groups.is_some()).count() as u64
    }

    /// What a check has to say that is no fault. Finding unread payload takes an analysis of each kernel.
    pub fn advice(&self, with_unread: bool) -> Vec<Finding> {
        let rows = self.rows.iter().filter(|_| self.is_checked && with_unread);
        let ran = std::collections::BTreeSet::from_iter(rows.map(|row| row.kernel));
        // Code that looks for a field in the wrong place leaves the field unread, and yet needs it.
        let misreads = self.findings.iter();
        let misreads = misreads.filter(|finding| Precedence::of(finding) <= Precedence::Payload);
        let misreading = HashSet::<&String>::from_iter(misreads.map(|finding| &finding.kernel));
        let mut ran = Vec::from_iter(ran.into_iter().map(|id| &self[id]));
        // A program's author has no say in what a driver delivers. So unless a dispatch is chosen,
        // only the busiest shader with unread payload is named, and none beside a finding. Nor is a
        // compute kernel: Intel's runtime gives every one its local IDs and inline data, needed or not.
        let is_whole_program = !self.is_scenario && self.details.is_empty();
        if is_whole_program {
            ran.retain(|profile| {
                profile.kernel.layout.stage != Stage::Cs && self.findings.is_empty()
            });
            ran.sort_by_key(|profile| {
                std::cmp::Reverse(profile.sum.as_ref().map(|sum| sum.threads))
            });
        }
        let kernels = ran.into_iter().map(|profile| &profile.kernel);
        let sound = kernels.filter(|kernel| !misreading.contains(&kernel.name));
        let unread = sound.filter_map(|kernel| {
            let advice = waste(&kernel.layout, &kernel.analysis().pressure, &self.machine)?;
            Some(advice.in_kernel(&kernel.name))
        });
        let unread = unread.take(if is_whole_program { 1 } else { usize::MAX });
        self.remarks.iter().cloned().chain(unread).collect()
    }

    /// Every expectation and assertion held, and there is no finding.
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
            && !self.printed.assertion_failed
            && self.expectations.iter().all(Expectation::held)
    }
}
