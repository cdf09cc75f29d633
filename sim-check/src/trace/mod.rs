//! Shows one thread: its registers as they were dispatched, and what each instruction wrote.

mod dump;
mod elements;
mod value;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use eusim_core::finding::Witness;
use eusim_core::layout::Layout;
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_eu::{Observer, Registers, ThreadObserver, ThreadStart};
use eusim_isa::analysis::storage;
use eusim_isa::{InstIndex, Program};
use serde::Serialize;

pub use self::dump::Dump;
use self::dump::dumps;
use self::elements::{Element, FirstReads};
pub use self::value::Value;
use crate::content::Content;
use crate::lock::lock;
use crate::plan::LatestPlan;

const MOST_STEPS: usize = 100_000;

/// Which thread to show, and how much of it.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub thread: ChosenThread,
    pub with_steps: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ChosenThread {
    Numbered(ThreadNumber),
    /// The fragment thread that last wrote the pixel in this column and row.
    AtPixel([u32; 2]),
}

#[derive(Clone, Copy, Debug)]
pub struct ThreadNumber {
    /// A workgroup's ID, where what is left out is 0; or a number among the groups of a draw's stage.
    pub group: [Option<u32>; 3],
    pub thread: u32,
}

/// A thread of a draw was chosen by coordinates, as if it were a workgroup or a pixel.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0} threads are chosen by one number, which counts them from 0, as in `--dump 64`; \
     two numbers are a compute group's X and Y, and no pixel, which `--pixel X,Y` chooses"
)]
pub struct TooManyIds(Stage);

#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    /// If the thread has a lane, that lane's values are marked.
    pub thread: Witness,
    pub payload: Vec<Dump>,
    pub steps: Vec<Executed>,
    /// Whether the thread ran more instructions than are listed.
    pub is_cut_short: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Executed {
    pub offset: Bytes,
    pub instruction: String,
    /// The lanes that the execution mask left on.
    pub lanes: u32,
    /// What the destination's registers held after the instruction.
    pub written: Vec<Dump>,
}

/// The trace of a thread that may still be running.
#[derive(Clone)]
pub struct LiveTrace(Arc<Mutex<Trace>>);

impl LiveTrace {
    /// Takes down a thread's payload. With steps, the thread is to get the observer.
    pub fn start(
        layout: &Layout,
        start: &ThreadStart,
        with_steps: bool,
    ) -> (Self, Option<Box<dyn ThreadObserver>>) {
        let (generation, program) = (layout.generation, start.kernel.program());
        let grfs = (start.registers.grfs(), generation.grf_size().get());
        let reads = FirstReads::new(program, 0, 0..layout.first_free.bytes(generation).get());
        let payload = layout.fields.iter().flat_map(|field| {
            let (elements, name) = (
                elements::of_field(generation, field, &reads),
                Content::from(field).to_string(),
            );
            dumps(grfs, field.span(), &elements, Some(name))
        });
        let trace = Self(Arc::new(Mutex::new(Trace {
            thread: Witness {
                stage: layout.stage,
                group: start.group,
                thread: start.thread,
                lane: None,
            },
            payload: payload.collect(),
            steps: Vec::new(),
            is_cut_short: false,
        })));
        let steps = with_steps.then(|| {
            Box::new(StepTracer {
                program: program.clone(),
                trace: trace.clone(),
                last: None,
                responses: HashMap::new(),
            }) as _
        });
        (trace, steps)
    }

    /// The trace so far.
    pub fn get(&self) -> Trace {
        lock(&self.0).clone()
    }
}

/// Observes the threads of one kernel, for the one with a number.
pub struct Tracer {
    number: ThreadNumber,
    with_steps: bool,
    layout: Layout,
    trace: Mutex<Option<LiveTrace>>,
}

impl Tracer {
    pub fn new(number: ThreadNumber, with_steps: bool, layout: Layout) -> Result<Self, TooManyIds> {
        if layout.stage != Stage::Cs && matches!(number.group, [_, Some(_), None]) {
            return Err(TooManyIds(layout.stage));
        }
        Ok(Self {
            number,
            with_steps,
            layout,
            trace: Mutex::default(),
        })
    }

    /// The trace, or `None` if the chosen thread never ran.
    pub fn finish(self) -> Option<Trace> {
        lock(&self.trace).as_ref().map(LiveTrace::get)
    }
}

impl Observer for Tracer {
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        let ThreadNumber { group, thread } = self.number;
        let is_first = |axis: usize| {
            group[axis].unwrap_or(0) == start.group[axis]
                || group[axis].is_none() && self.layout.stage != Stage::Cs
        };
        if thread != start.thread || !(0..3).all(is_first) {
            return None;
        }
        let (trace, steps) = LiveTrace::start(&self.layout, start, self.with_steps);
        *lock(&self.trace) = Some(trace);
        steps
    }
}

struct StepTracer {
    program: Arc<Program>,
    trace: LiveTrace,
    /// The instruction before, and the bytes of the register file that it writes, with their elements.
    last: Option<(InstIndex, Range<usize>, Vec<Element>)>,
    /// How the code reads each message's response, by the message's instruction and those bytes.
    responses: HashMap<(usize, Range<usize>), FirstReads>,
}

impl ThreadObserver for StepTracer {
    fn before(&mut self, index: InstIndex, registers: &mut Registers, on: u32) {
        let (mut trace, isa) = (lock(&self.trace.0), self.program.isa);
        // An instruction that was blocked comes again.
        if trace.is_cut_short || self.last.as_ref().is_some_and(|last| last.0 == index) {
            return;
        }
        if let Some((step, (_, bytes, elements))) = trace.steps.last_mut().zip(self.last.take()) {
            let grfs = (registers.grfs(), isa.generation.grf_size().get());
            step.written = dumps(grfs, bytes, &elements, None);
        }
        trace.is_cut_short = trace.steps.len() == MOST_STEPS;
        if trace.is_cut_short {
            return;
        }
        let (offset, instruction) = &self.program.instructions[index.get()];
        trace.steps.push(Executed {
            offset: *offset,
            instruction: format!("{:#}", instruction.display(isa)),
            lanes: on,
            written: Vec::new(),
        });
        let plan = LatestPlan::default().resolve(isa.generation, instruction, registers, on);
        let writes = plan.writes.iter().cloned().map(storage::in_grf);
        let writes = writes.filter(|bytes| !bytes.is_empty());
        let bytes = (writes.reduce(|first, last| first.start..last.end)).unwrap_or(0..0);
        let reads = instruction.send.map(|_| {
            let find = || FirstReads::new(&self.program, index.get() + 1, bytes.clone());
            &*(self.responses.entry((index.get(), bytes.clone()))).or_insert_with(find)
        });
        let elements = elements::of_result(instruction, &plan, reads);
        self.last = Some((index, bytes, elements));
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (marked, lane) = (self.thread.lane, None);
        write!(
            f,
            "Registers of {}",
            Witness {
                lane,
                ..self.thread
            }
        )?;
        (marked.iter()).try_for_each(|lane| write!(f, ", with lane {lane} in brackets"))?;
        writeln!(f)?;
        (self.payload.iter()).try_for_each(|dump| dump.write_both(f, marked))?;
        for Executed {
            offset,
            instruction,
            lanes,
            written,
        } in &self.steps
        {
            writeln!(f, "{:#06x} [{lanes:08x}] {instruction}", offset.0)?;
            (written.iter()).try_for_each(|dump| dump.write_best(f, marked))?;
        }
        match self.is_cut_short {
            true => writeln!(f, "The trace ends after {MOST_STEPS} instructions."),
            false => Ok(()),
        }
    }
}
