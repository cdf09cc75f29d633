//! Shows one thread: its registers as they were dispatched, and what each instruction wrote.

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

use crate::content::Content;
use crate::lock::lock;
use crate::plan::LatestPlan;

const MOST_STEPS: usize = 100_000;

/// Which thread to show.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// A workgroup's ID, where what is left out is 0; or a number among the groups of a draw's stage.
    pub group: [Option<u32>; 3],
    pub thread: u32,
    pub with_steps: bool,
}

/// A thread of a draw was chosen by coordinates, as if it were a workgroup or a pixel.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0} threads are chosen by one number, which counts them from 0, as in `--dump 64`; \
     two numbers are a compute group's X and Y, and no pixel"
)]
pub struct TooManyIds(Stage);

#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    pub thread: Witness,
    pub payload: Vec<Dump>,
    pub steps: Vec<Executed>,
    /// Whether the thread ran more instructions than are listed.
    pub is_cut_short: bool,
}

/// Up to one register's bytes.
#[derive(Clone, Debug, Serialize)]
pub struct Dump {
    pub register: u32,
    /// The offset in bytes within the register.
    pub offset: u32,
    pub field: Option<String>,
    pub dwords: Vec<u32>,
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

/// Observes the threads of one kernel.
pub struct Tracer {
    choice: Choice,
    layout: Layout,
    trace: Arc<Mutex<Option<Trace>>>,
}

fn dumps(
    grfs: &[u8],
    size: usize,
    bytes: Range<usize>,
    field: Option<String>,
) -> impl Iterator<Item = Dump> {
    (bytes.start / size..bytes.end.min(grfs.len()).div_ceil(size)).map(move |register| {
        let own = bytes.start.max(register * size) / 4 * 4
            ..bytes.end.min((register + 1) * size).next_multiple_of(4);
        let dwords = grfs[own.clone()]
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect();
        Dump {
            register: register as u32,
            offset: (own.start % size) as u32,
            field: field.clone(),
            dwords,
        }
    })
}

impl Tracer {
    pub fn new(choice: Choice, layout: Layout) -> Result<Self, TooManyIds> {
        if layout.stage != Stage::Cs && matches!(choice.group, [_, Some(_), None]) {
            return Err(TooManyIds(layout.stage));
        }
        Ok(Self {
            choice,
            layout,
            trace: Arc::default(),
        })
    }

    /// The trace, or `None` if the chosen thread never ran.
    pub fn finish(self) -> Option<Trace> {
        lock(&self.trace).take()
    }
}

impl Observer for Tracer {
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        let Choice {
            group,
            thread,
            with_steps,
        } = self.choice;
        let is_first = |axis: usize| {
            group[axis].unwrap_or(0) == start.group[axis]
                || group[axis].is_none() && self.layout.stage != Stage::Cs
        };
        if thread != start.thread || !(0..3).all(is_first) {
            return None;
        }
        let (grfs, size) = (
            start.registers.grfs(),
            self.layout.generation.grf_size().get(),
        );
        let payload = self.layout.fields.iter().flat_map(|field| {
            dumps(
                grfs,
                size,
                field.span(),
                Some(Content::from(field).to_string()),
            )
        });
        let thread = Witness {
            stage: self.layout.stage,
            group: start.group,
            thread,
            lane: None,
        };
        *lock(&self.trace) = Some(Trace {
            thread,
            payload: payload.collect(),
            steps: Vec::new(),
            is_cut_short: false,
        });
        with_steps.then(|| {
            Box::new(StepTracer {
                program: start.kernel.program().clone(),
                trace: self.trace.clone(),
                last: None,
            }) as _
        })
    }
}

struct StepTracer {
    program: Arc<Program>,
    trace: Arc<Mutex<Option<Trace>>>,
    /// The instruction before, and the bytes of the register file that it writes.
    last: Option<(InstIndex, Range<usize>)>,
}

impl ThreadObserver for StepTracer {
    fn before(&mut self, index: InstIndex, registers: &mut Registers, on: u32) {
        let (mut trace, isa) = (lock(&self.trace), self.program.isa);
        // An instruction that was blocked comes again.
        let Some(trace) = trace.as_mut().filter(|trace| {
            !trace.is_cut_short && self.last.as_ref().is_none_or(|(last, _)| *last != index)
        }) else {
            return;
        };
        if let Some((step, (_, bytes))) = trace.steps.last_mut().zip(self.last.take()) {
            step.written = dumps(
                registers.grfs(),
                isa.generation.grf_size().get(),
                bytes,
                None,
            )
            .collect();
        }
        trace.is_cut_short = trace.steps.len() == MOST_STEPS;
        if !trace.is_cut_short {
            let (offset, instruction) = &self.program.instructions[index.get()];
            trace.steps.push(Executed {
                offset: *offset,
                instruction: format!("{:#}", instruction.display(isa)),
                lanes: on,
                written: Vec::new(),
            });
            let writes =
                (LatestPlan::default().resolve(isa.generation, instruction, registers, on))
                    .writes
                    .clone()
                    .into_iter()
                    .map(storage::in_grf);
            self.last = Some((
                index,
                writes
                    .filter(|bytes| !bytes.is_empty())
                    .reduce(|first, last| first.start..last.end)
                    .unwrap_or(0..0),
            ));
        }
    }
}

impl fmt::Display for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dword = if self.offset > 0 {
            format!(".{}", self.offset / 4)
        } else {
            String::new()
        };
        write!(f, "  {:<8}", format!("g{}{dword}", self.register))?;
        self.dwords
            .iter()
            .try_for_each(|dword| write!(f, " {dword:08x}"))?;
        self.field
            .iter()
            .try_for_each(|field| write!(f, "  {field}"))
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Registers of {}", self.thread)?;
        self.payload
            .iter()
            .try_for_each(|dump| writeln!(f, "{dump}"))?;
        for Executed {
            offset,
            instruction,
            lanes,
            written,
        } in &self.steps
        {
            writeln!(f, "{:#06x} [{lanes:08x}] {instruction}", offset.0)?;
            written.iter().try_for_each(|dump| writeln!(f, "{dump}"))?;
        }
        match self.is_cut_short {
            true => writeln!(f, "The trace ends after {MOST_STEPS} instructions."),
            false => Ok(()),
        }
    }
}
