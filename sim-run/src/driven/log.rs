//! What is kept of each dispatch. A program may make very many, so it is little.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use eusim_check::Checker;
use eusim_check::trace::Trace;
use eusim_core::finding::Finding;
use eusim_core::layout::Layout;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_device::LoadedKernel;
use eusim_dispatch::Timeline;
use eusim_isa::Program;
use eusim_isa::analysis::Entry;
use eusim_isa::container::Shader;
use eusim_isa::text::DumpedShader;
use eusim_rebind::{Refusal, Summary};

use super::Profile;
use super::last_targets::{DrawnPicture, LastTargets};
use super::rebinder::Bound;
use crate::recording::Recording;
use crate::{Counters, DispatchOutcome, Packing, Picture};

#[derive(Default)]
pub struct Log {
    /// Compute dispatches and draws. They are numbered from 0.
    pub dispatches: u64,
    pub cycles: u64,
    pub rows: Vec<Row>,
    pub kernels: Vec<KernelRecord>,
    /// Each kernel of the chosen dispatch.
    pub details: Vec<DispatchOutcome>,
    /// Each render target as its last draw left it. They are decoded when the run ends.
    pub pictures: Vec<DrawnPicture>,
    pub(super) last_targets: LastTargets,
    /// Where the dispatch that was running stood when the run was interrupted.
    pub interrupted: Option<String>,
    /// What stopped a checked dispatch.
    pub fatal: Option<Finding>,
    /// Between the widths of a fragment shader, each with its place in [`Self::kernels`].
    pub disagreements: Vec<(usize, Finding)>,
    pub traces: Vec<Trace>,
    pub recording: Recording,
    /// By the kernel's place in [`Self::kernels`].
    pub profiles: BTreeMap<usize, Profile>,
    by_checksum: HashMap<u32, Vec<usize>>,
}

/// One kernel's part in a dispatch.
#[derive(Clone)]
pub struct Row {
    pub dispatch: u64,
    /// Its place in [`Log::kernels`].
    pub kernel: usize,
    pub threads: u64,
    pub invocations: u64,
    pub packing: Packing,
    pub instructions: u64,
    /// Of the whole dispatch.
    pub cycles: Option<u64>,
    /// If not all groups ran, how many did.
    pub sampled_groups: Option<u64>,
}

/// Machine code with one way of starting it.
#[derive(Clone)]
pub struct KernelRecord {
    pub name: String,
    pub program: Arc<Program>,
    pub layout: Layout,
    pub entry: Entry,
    pub grfs: Grfs,
    /// Absent if none was asked for.
    pub rebinding: Option<Result<Summary, Refusal>>,
    /// Only a checked run has it.
    pub checker: Option<Checker>,
}

impl KernelRecord {
    fn outcome(&self, counters: Counters, targets: BTreeMap<u8, Picture>) -> DispatchOutcome {
        let shader = Shader {
            name: self.name.clone(),
            ..Shader::from(DumpedShader {
                listing: None,
                program: Program::clone(&self.program),
            })
        };
        DispatchOutcome {
            shader,
            grfs: self.grfs,
            layout: self.layout.clone(),
            entry: self.entry.clone(),
            rebinding: self.rebinding.clone().and_then(Result::ok),
            counters,
            targets,
        }
    }
}

/// What one kernel of a dispatch came to.
pub(super) struct Part {
    pub kernel: usize,
    pub counters: Counters,
    pub targets: BTreeMap<u8, Picture>,
}

/// How a kernel's threads start.
pub(super) struct Start {
    pub layout: Layout,
    /// From the instruction base.
    pub at: Bytes,
    pub grfs: Grfs,
    pub always_on: u32,
}

/// A kernel that its API does not name is known by its stage and its checksum.
pub(super) fn name_of(code: &LoadedKernel, stage: Stage) -> String {
    (code.name.clone()).unwrap_or_else(|| format!("{stage}-{:08x}", code.checksum))
}

impl Log {
    /// The dispatches that sampling left wholly or partly out.
    pub fn estimated(&self) -> u64 {
        let rows = self.rows.iter();
        rows.filter(|row| row.sampled_groups.is_some()).count() as u64
    }

    /// Gives the kernel's place in [`Self::kernels`].
    pub(super) fn kernel(
        &mut self,
        Bound { loaded, rebinding }: &Bound,
        start: Start,
        is_checked: bool,
    ) -> usize {
        let Start {
            layout,
            at,
            grfs,
            always_on,
        } = start;
        let entry = Entry {
            always_on,
            ..Entry::of_layout(loaded.kernel.entry(at).unwrap_or_default(), &layout)
        };
        let name = name_of(loaded, layout.stage);
        let alike = self.by_checksum.entry(loaded.checksum).or_default();
        let is_same = |known: &KernelRecord| {
            (&known.name, &known.layout, &known.entry, known.grfs) == (&name, &layout, &entry, grfs)
                && known.rebinding == *rebinding
                && (rebinding.is_none() || known.program == *loaded.kernel.program())
        };
        if let Some(&known) = alike.iter().find(|&&index| is_same(&self.kernels[index])) {
            return known;
        }
        alike.push(self.kernels.len());
        let program = loaded.kernel.program().clone();
        let checker = is_checked.then(|| Checker::new(program.clone()));
        self.kernels.push(KernelRecord {
            name,
            program,
            layout,
            entry,
            grfs,
            rebinding: rebinding.clone(),
            checker,
        });
        self.kernels.len() - 1
    }

    /// Appends the current dispatch to the recording, and takes its stays.
    pub(super) fn record(&mut self, kernels: &[usize], timeline: &mut Timeline) {
        let names = kernels.iter().map(|&kernel| &self.kernels[kernel].name);
        (self.recording).add(self.dispatches, names.cloned().collect(), timeline);
    }

    /// Adds the current dispatch to its kernels' profiles.
    pub(super) fn profile(&mut self, parts: &[Part], timeline: Option<&Timeline>) {
        for part in parts {
            let profile = self.profiles.entry(part.kernel);
            let profile = profile
                .and_modify(|profile| profile.add(&part.counters))
                .or_insert_with(|| Profile {
                    sum: self.kernels[part.kernel].outcome(part.counters.clone(), BTreeMap::new()),
                    dispatches: 1,
                    first: self.dispatches,
                    longest: None,
                });
            if let Some(timeline) = timeline {
                profile.offer(self.dispatches, timeline);
            }
        }
    }

    pub(super) fn dispatch(&mut self, parts: Vec<Part>, cycles: Option<u64>, in_full: bool) {
        for Part {
            kernel,
            counters,
            targets,
        } in parts
        {
            let Counters {
                threads,
                invocations,
                packing,
                ..
            } = counters;
            self.rows.push(Row {
                dispatch: self.dispatches,
                kernel,
                threads,
                invocations,
                packing,
                instructions: counters.instructions(),
                cycles,
                sampled_groups: counters.sampled_groups(),
            });
            if in_full {
                (self.details).push(self.kernels[kernel].outcome(counters, targets));
            }
        }
        self.dispatches += 1;
        self.cycles += cycles.unwrap_or(0);
    }
}
