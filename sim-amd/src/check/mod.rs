//! Watches waves for faults of the launch contract. Its witnesses are the layout that the hardware
//! delivers, what the code does with each register, and what the compiler's file states.

mod garbage;
mod inputs;
mod scratch;
mod stated;
mod waits;

use eusim_core::finding::{Finding, Witness};
use eusim_core::layout::WaveField;
use eusim_core::size::Bytes;

use self::garbage::{Spilled, Twin};
use self::inputs::Inputs;
use self::waits::Waits;
use crate::isa::{Instruction, Kind, Program};
use crate::runtime::Runtime;
use crate::wave::access::Bus;
use crate::wave::{Registers, Workspace};
use crate::{Fault, Launch, Layout, Stop};

/// After this many findings, the rest are likely to follow from them.
const MOST_FINDINGS: usize = 8;

/// The dispatch, and the findings so far.
struct Context<'a> {
    launch: &'a Launch<'a>,
    layout: &'a Layout,
    /// The layout that the code was compiled for, if that is known.
    assumed: Option<Layout>,
    runtime: &'a Runtime,
    program: &'a Program,
    /// The wave and the offset that are being executed.
    wave: Option<Witness>,
    offset: Option<u32>,
    findings: Vec<Finding>,
}

impl Context<'_> {
    /// Notes a fault of the current instruction. One with the same code and field counts as a repeat.
    fn report(
        &mut self,
        code: &'static str,
        field: Option<WaveField>,
        words: impl FnOnce(&Self) -> [String; 2],
    ) {
        let (field, offset) = (field.map(|own| own.spec().name), self.offset.map(Bytes));
        let is_same = |own: &&mut Finding| {
            (own.code, own.field.as_deref()) == (code, field)
                && (code != "missing-waitcnt" || own.offset == offset)
        };
        if let Some(known) = self
            .findings
            .iter_mut()
            .filter(|own| own.offset.is_some())
            .find(is_same)
        {
            known.count += 1;
        } else if self.findings.len() < MOST_FINDINGS {
            let [message, help] = words(self);
            let instruction = offset.and_then(|own| self.program.index_at(own.0));
            self.findings.push(Finding {
                offset,
                instruction: instruction
                    .map(|at| self.program.instructions[at].text(self.program.target)),
                field: field.map(str::to_owned),
                thread: self.wave,
                ..Finding::new(code, message, help).in_kernel(&self.launch.kernel.name)
            });
        }
    }
}

/// What the checker knows of one wave.
struct Shadow {
    witness: Witness,
    inputs: Inputs,
    twin: Twin,
    waits: Waits,
}

pub struct Checker<'a> {
    context: Context<'a>,
    shadows: Vec<Shadow>,
    spilled: Spilled,
    workspace: Workspace,
}

impl<'a> Checker<'a> {
    pub fn new(
        launch: &'a Launch,
        layout: &'a Layout,
        runtime: &'a Runtime,
        program: &'a Program,
    ) -> Self {
        let assumed = launch.assumed.map(Layout::new);
        let mut context = Context {
            launch,
            layout,
            assumed,
            runtime,
            program,
            wave: None,
            offset: None,
            findings: Vec::new(),
        };
        stated::compare(&mut context);
        Self {
            context,
            shadows: Vec::new(),
            spilled: Spilled::default(),
            workspace: Workspace::default(),
        }
    }

    pub fn has_findings(&self) -> bool {
        !self.context.findings.is_empty()
    }

    /// A group's waves start in the order of their numbers.
    pub fn start(&mut self, witness: Witness, registers: &Registers) {
        if witness.thread == 0 {
            self.shadows.clear();
            self.spilled.clear();
        }
        self.shadows.push(Shadow {
            witness,
            inputs: Inputs::new(self.context.layout),
            twin: Twin::new(registers, self.context.layout),
            waits: Waits::default(),
        });
    }

    pub fn before(
        &mut self,
        wave: u32,
        instruction: &Instruction,
        registers: &Registers,
        bus: &Bus,
    ) {
        let (context, shadow) = (&mut self.context, &mut self.shadows[wave as usize]);
        (context.wave, context.offset) = (Some(shadow.witness), Some(instruction.offset));
        stated::compare_with(context, instruction);
        shadow.waits.step(context, instruction);
        let is_scratch = shadow.inputs.step(context, instruction, registers);
        let is_defined = shadow.twin.step(
            context,
            (instruction, registers),
            (bus, &mut self.spilled),
            &mut self.workspace,
        );
        if let (Kind::Memory(access), true) = (&instruction.kind, is_defined) {
            scratch::check(context, (instruction, access, registers), wave, is_scratch);
        }
    }

    pub fn after(&mut self, wave: u32, instruction: &Instruction, registers: &Registers) {
        self.shadows[wave as usize]
            .twin
            .follow(&mut self.context, instruction, registers);
    }

    /// What stopped the run is a finding too, if nothing explains it.
    pub fn findings(mut self, stop: Option<&Stop>) -> Vec<Finding> {
        // A register that the metadata does not count changes no result, so it comes last.
        let is_uncounted =
            |own: &mut Finding| own.code == "metadata-mismatch" && own.offset.is_some();
        let uncounted = Vec::from_iter(self.context.findings.extract_if(.., is_uncounted));
        let cause = stop
            .filter(|_| self.context.findings.is_empty())
            .and_then(|stop| match stop.fault {
                Fault::Memory(_) => Some((
                    "stray-address",
                    stop,
                    "check the buffers' sizes, and the arguments' order",
                )),
                Fault::WildJump(_) => Some((
                    "wild-jump",
                    stop,
                    "check the registers that hold the address",
                )),
                _ => None,
            });
        if let Some((code, stop, help)) = cause {
            self.context
                .report(code, None, |_| [stop.fault.to_string(), help.into()]);
        }
        self.context.findings.extend(uncounted);
        self.context.findings
    }
}
