//! Watches threads execute, and says who broke the contract between dispatcher and shader.
//!
//! A payload byte that is missing, or is not what the shader assumes, starts out undefined. It
//! becomes a finding only where it comes to matter.
//!
//! The checker tracks each bit of the general registers, flags, accumulators, a0 and scratch space,
//! and each byte of a compute group's SLM. Undefined dwords also pass through the URB to a draw's
//! later threads. Other memory counts as defined, as do unwritten parts of the URB and of a task or
//! mesh group's SLM.
//!
//! A value matters, or is *consumed*, as:
//!
//! - the address in a message's lane that is on, or the a0 of an indirect destination;
//! - data that a store or an atomic sends to memory, or in a draw to SLM;
//! - a colour, depth, stencil value or sample mask that reaches a pixel;
//! - a position, an outer tessellation level, or what stream output takes;
//! - a header field that takes effect, or a descriptor in a0;
//! - the predicate of a branch or a `send`, or the target of a jump.
//!
//! Each of these modules states its own rules: `rules` for how undefined bits spread, `misread` for
//! shapes and types, `nir` and `declared` for the compilers' witnesses, `bounds`, `padding`,
//! `header`, `state` and `scoreboard`.

pub mod arguments;
mod bounds;
mod buffers;
mod content;
mod contents;
mod contract;
mod declared;
mod explain;
mod handles;
mod hazards;
mod header;
mod lanes;
mod link;
mod lock;
mod message;
mod metadata;
mod misread;
mod nir;
mod origins;
mod padding;
mod plan;
mod pointee;
mod reach;
mod report;
mod rules;
mod scoreboard;
mod scratch;
mod scratch_shadow;
mod shadow;
mod slm;
mod slm_shadow;
mod slm_unwritten;
mod state;
mod step;
mod strips;
mod surfaces;
mod survey;
mod systolic;
mod target;
mod thread;
mod thread_checker;
pub mod trace;
mod trail;
mod urb;
mod waste;
mod width;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use eusim_core::finding::{Finding, Witness};
use eusim_core::state::Stage;
use eusim_eu::{Observer, ThreadObserver, ThreadStart};
use eusim_isa::Program;
use eusim_isa::analysis::Entry;
use eusim_units::Memory;

pub use self::content::Content;
pub use self::contents::{Contents, Table};
pub use self::contract::Contract;
pub use self::declared::Declaration;
use self::declared::LatestVerdict;
use self::hazards::{Cursor, Graph};
use self::lock::lock;
use self::plan::{LatestPlan, Plan};
pub use self::report::Precedence;
use self::report::{Kind, Report};
use self::shadow::{Shadow, of_grf};
use self::slm_shadow::Groups;
use self::survey::LatestSurvey;
use self::thread::Thread;
use self::thread_checker::ThreadChecker;
pub use self::waste::waste;

/// Gathers the findings of one program, over any number of dispatches.
#[derive(Clone)]
pub struct Checker(Arc<Shared>);

struct Shared {
    program: Arc<Program>,
    entry: Entry,
    survey: LatestSurvey,
    /// The plan of each instruction, made when first needed. `None` if the instruction's footprint
    /// depends on a0 or s0.
    plans: Vec<OnceLock<Option<Box<Plan>>>>,
    latest_plans: Vec<LatestPlan>,
    hazards: Option<Graph>,
    /// The binding table indices of the render targets and the images that the program writes.
    written: BTreeSet<u8>,
    verdict: LatestVerdict,
    report: Mutex<Report>,
}

impl Checker {
    pub fn new(program: Arc<Program>, entry: Entry) -> Self {
        Self(Arc::new(Shared {
            plans: program
                .instructions
                .iter()
                .map(|_| OnceLock::new())
                .collect(),
            latest_plans: Vec::from_iter(
                program.instructions.iter().map(|_| LatestPlan::default()),
            ),
            hazards: Graph::new(&program),
            written: surfaces::written(&program),
            verdict: LatestVerdict::default(),
            program,
            entry,
            survey: LatestSurvey::default(),
            report: Mutex::default(),
        }))
    }

    /// Checks the state of a dispatch, and gives the observer of its threads.
    pub fn watch(&self, mut contract: Contract, memory: &Memory) -> Watch {
        contract.survey = (self.0.survey).get(&self.0.program, &self.0.entry, &contract);
        contract
            .meant
            .resize_with(self.0.plans.len(), OnceLock::new);
        contract.find_surfaces(&self.0.written, memory);
        contract.read_code(&self.0.program, &self.0.verdict, memory);
        let width = width::mismatch(&self.0.program, &contract);
        // Code of another width leaves much unread, for that one cause.
        let of_code = width.or_else(|| contract.survey.unread.clone());
        for finding in contract.broken.iter().cloned().chain(of_code) {
            lock(&self.0.report).add_once(finding);
        }
        Watch {
            is_usual: contract.survey.misreads.is_empty()
                && contract.spoils.iter().all(|own| own.is_empty()),
            shared: Arc::clone(&self.0),
            contract: Arc::new(contract),
            groups: Groups::default(),
        }
    }

    /// The findings, by precedence and then in program order. A dispatch's are in once it has
    /// returned, even with an error.
    pub fn findings(&self) -> Vec<Finding> {
        lock(&self.0.report).findings(Kind::Fault)
    }

    /// Findings about what may be a fault, where eusim cannot tell.
    pub fn advice(&self) -> Vec<Finding> {
        lock(&self.0.report).findings(Kind::Doubt)
    }

    /// Findings about what is legal, but would explain a wrong result.
    pub fn suspicions(&self) -> Vec<Finding> {
        lock(&self.0.report).findings(Kind::Suspicion)
    }
}

pub struct Watch {
    shared: Arc<Shared>,
    contract: Arc<Contract>,
    groups: Groups,
    /// Whether the contract gives no instruction a misread or a spoilt operand.
    is_usual: bool,
}

impl Observer for Watch {
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        let (contract, grfs) = (&self.contract, start.registers.grfs());
        let contents = contract.contents(start.thread);
        let mut shadow = Shadow::new(grfs.len(), &contents.defined);
        for bytes in &contract.survey.unneeded {
            shadow.forget(of_grf(bytes.clone()));
        }
        if let Some(link) = &contract.link {
            link.inherit(&contract.layout, &mut shadow);
        }
        let is_in_urb = contract.link.as_ref().is_some_and(|link| link.writes_urb());
        let kept = if is_in_urb {
            contract
                .layout
                .grf_start
                .bytes(contract.layout.generation)
                .get()
        } else if contract.layout.stage == Stage::Fs {
            header::TARGET_HEADER_SOURCES
        } else {
            32
        };
        let allocated = contract.grfs.bytes(self.shared.program.isa.generation);
        Some(Box::new(ThreadChecker {
            shared: Arc::clone(&self.shared),
            contract: Arc::clone(contract),
            thread: Thread {
                witness: Witness {
                    stage: contract.layout.stage,
                    group: start.group,
                    thread: start.thread,
                    lane: None,
                },
                payload: grfs[..kept.min(grfs.len())].into(),
                end: of_grf(0..allocated.get()).end,
                // Only the first thread is watched for overwritten payload, since all would show
                // the same.
                unread: match (start.group[0], start.thread) {
                    (0, 0) => contents.pushed.clone(),
                    _ => Vec::new(),
                },
                header_writers: Default::default(),
                helpers: match contract.layout.stage {
                    Stage::Fs => !start.dispatch_mask,
                    _ => 0,
                },
                shadow,
                scratch: Default::default(),
                overruns: Default::default(),
                unwritten_loads: Default::default(),
                spoilt_outputs: Default::default(),
                slm: (contract.layout.stage == Stage::Cs).then(|| self.groups.join(start.group)),
                report: Report::default(),
            },
            cursor: Cursor::START,
            previous: None,
            is_usual: self.is_usual,
        }))
    }
}
