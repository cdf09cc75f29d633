//! Starts each workgroup's waves from the layout, and runs them in turns.

use std::collections::BTreeMap;

use eusim_core::finding::{Finding, Witness};
use eusim_core::interrupt;
use eusim_core::layout::WaveField;
use eusim_core::state::Stage;
use eusim_units::Memory;
use itertools::iproduct;
use rand::{RngCore, SeedableRng};
use serde::Serialize;

use crate::check::Checker;
use crate::isa::lanes::Row;
use crate::isa::memory::{Access, Action, Space};
use crate::isa::operand::{EXEC, Operand, Register};
use crate::isa::{Instruction, Kind, Program};
use crate::runtime::{CODE, KERNARG, Runtime};
use crate::wave::access::{Bus, Resource, scalar_address};
use crate::wave::{Next, Registers, Workspace};
use crate::{Descriptor, Error, Fault, Grid, Kernel, Layout, Object, Stop, Value};

/// A wave gives way after this many instructions, in case it spins on another's result. With scratch
/// space the turns are short, so that waves that share a slot by mistake spoil each other's values.
const TURN: [u32; 2] = [4096, 4];
/// Faulty code often loops for ever, so after a finding a wave must end within this many instructions.
const LIMIT_AFTER_FINDING: u64 = 1 << 21;

pub struct Launch<'a> {
    pub object: &'a Object,
    pub kernel: &'a Kernel,
    /// What the hardware is told, and what the code was compiled for if that is known.
    pub descriptor: &'a Descriptor,
    pub assumed: Option<&'a Descriptor>,
    pub grid: Grid,
    /// The explicit arguments, in order.
    pub arguments: &'a [Value],
    /// Values for undefined symbols, and for hidden arguments in place of the runtime's.
    pub externals: &'a BTreeMap<String, u64>,
    pub seed: u64,
    /// The most instructions in which no wave ends.
    pub instruction_limit: u64,
    pub is_checked: bool,
    /// Is given the groups that have ended and the instructions so far, now and then.
    pub progress: Progress<'a>,
}

pub type Progress<'a> = &'a dyn Fn(u64, u64);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counters {
    pub groups: u64,
    #[serde(rename = "threads")]
    pub waves: u64,
    pub invocations: u64,
    /// The instructions that waves executed, and those of them that each unit did.
    pub instructions: u64,
    pub vector_instructions: u64,
    pub scalar_instructions: u64,
    pub memory_instructions: u64,
    /// The bytes that went to and from memory, with scratch space, and those of LDS.
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub scratch_bytes: u64,
    pub lds_bytes: u64,
}

pub struct Outcome {
    pub counters: Counters,
    /// The bytes of LDS that each workgroup had.
    pub lds: u32,
    /// The hidden arguments that the first workgroup loaded.
    pub hidden_read: Vec<String>,
    pub findings: Vec<Finding>,
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    AtBarrier,
    Ended,
}

struct Wave {
    registers: Registers,
    /// The index of the next instruction.
    next: usize,
    state: State,
}

struct Dispatcher<'a> {
    launch: &'a Launch<'a>,
    layout: &'a Layout,
    runtime: &'a Runtime,
    program: &'a Program,
    /// For each instruction that is a branch, the index of its target.
    targets: Vec<Option<usize>>,
    /// The registers of a wave to which nothing is delivered.
    garbage: Registers,
    bus: Bus<'a>,
    workspace: Workspace,
    loaded: [Row; 4],
    checker: Option<Checker<'a>>,
    counters: Counters,
    /// The count of instructions when a wave last ended.
    last_end: u64,
    kernarg_loads: Vec<std::ops::Range<u64>>,
}

/// Garbage is odd, and large both as an integer and as a float, so that it never passes for the
/// zeros that the checker compares it with.
fn garbage(launch: &Launch, program: &Program) -> Registers {
    let mut random = rand_pcg::Pcg32::seed_from_u64(launch.seed);
    let mut word = |_| random.next_u32() & 0x0fff_ffff | 0x5000_8081;
    let named = program
        .instructions
        .iter()
        .flat_map(|own| own.reads().chain(own.writes()));
    let highest = named.fold(Register::Vector(2), Ord::max).index() - Register::Vector(0).index();
    let vgprs = (highest + 1).max(launch.descriptor.vgprs().min(256) as usize);
    Registers {
        scalar: std::array::from_fn(&mut word),
        vector: Vec::from_iter((0..vgprs).map(|_| std::array::from_fn(&mut word))),
        scc: false,
        lanes: launch.descriptor.lanes as usize,
        mode: launch.descriptor.mode(),
        flat_scratch: (!launch.object.target.caps().has_sgpr_pool)
            .then(|| std::array::from_fn(word)),
        indexed: 0,
    }
}

impl Launch<'_> {
    /// `memory` has the program's buffers, each at a multiple of 64 KiB from [`BUFFERS`](crate::BUFFERS) on.
    pub fn run(&self, memory: &mut Memory) -> Result<Outcome, Error> {
        let (layout, runtime) = (&Layout::new(self.descriptor), &Runtime::new(self, memory)?);
        let program = &self
            .object
            .decode(&runtime.linked.image, self.descriptor.lanes);
        let entry = program.index_at(self.kernel.entry);
        let entry = entry.ok_or(Error::Damaged("the kernel has no code".into()))?;
        let targets = program
            .instructions
            .iter()
            .map(|own| program.index_at(own.branch_target()?));
        let mut dispatcher = Dispatcher {
            launch: self,
            layout,
            runtime,
            program,
            targets: targets.collect(),
            garbage: garbage(self, program),
            bus: Bus {
                memory,
                lds: vec![0; runtime.lds as usize],
            },
            workspace: Workspace::default(),
            loaded: [[0; 64]; 4],
            checker: self
                .is_checked
                .then(|| Checker::new(self, layout, runtime, program)),
            counters: Counters::default(),
            last_end: 0,
            kernarg_loads: Vec::new(),
        };
        let stop = dispatcher.run(entry).err();
        let Dispatcher {
            checker,
            counters,
            kernarg_loads,
            ..
        } = dispatcher;
        let hidden = self.kernel.metadata.arguments.iter().filter(|own| {
            own.is_hidden()
                && kernarg_loads
                    .iter()
                    .any(|load| load.contains(&(KERNARG + u64::from(own.offset))))
        });
        Ok(Outcome {
            counters,
            lds: runtime.lds,
            hidden_read: hidden.map(|own| own.kind.clone()).collect(),
            findings: checker.map_or(Vec::new(), |own| own.findings(stop.as_ref())),
            stop,
        })
    }
}

impl Dispatcher<'_> {
    fn fill(&self, registers: &mut Registers, group: [u32; 3], (wave, waves): (u32, u32)) -> u64 {
        let (grid, lanes) = (self.launch.grid, self.layout.lanes);
        registers.vector.copy_from_slice(&self.garbage.vector);
        *registers = Registers {
            vector: std::mem::take(&mut registers.vector),
            ..self.garbage
        };
        let on = (grid.items() - wave * lanes).min(lanes);
        registers.write(Operand::Scalar(EXEC, 2), u64::MAX >> (64 - on));
        for field in &self.layout.fields {
            let WaveField::WorkitemId(axis) = field.kind else {
                for (dword, register) in field.registers().enumerate() {
                    registers.scalar[register.index()] =
                        self.runtime.value(field.kind, dword, group, (wave, waves));
                }
                continue;
            };
            let (step, size) = (
                grid.local[..axis as usize].iter().product::<u32>(),
                grid.local[axis as usize],
            );
            let (mut id, mut within) = (wave * lanes / step % size, wave * lanes % step);
            for own in &mut registers.vector[axis as usize][..on as usize] {
                (*own, within) = (id, within + 1);
                if within == step {
                    (id, within) = (if id + 1 == size { 0 } else { id + 1 }, 0);
                }
            }
        }
        on.into()
    }

    fn run(&mut self, entry: usize) -> Result<(), Stop> {
        let (grid, count) = (
            self.launch.grid,
            self.launch.grid.items().div_ceil(self.layout.lanes),
        );
        let wave = |_| Wave {
            registers: self.garbage.clone(),
            next: entry,
            state: State::Ended,
        };
        let mut waves = Vec::from_iter((0..count).map(wave));
        for (z, y, x) in iproduct!(0..grid.groups[2], 0..grid.groups[1], 0..grid.groups[0]) {
            let witness = |thread| Witness {
                stage: Stage::Cs,
                group: [x, y, z],
                thread,
                lane: None,
            };
            for (number, wave) in (0..).zip(&mut waves) {
                self.counters.invocations +=
                    self.fill(&mut wave.registers, [x, y, z], (number, count));
                (wave.next, wave.state) = (entry, State::Running);
                if let Some(checker) = &mut self.checker {
                    checker.start(witness(number), &wave.registers);
                }
            }
            self.bus.lds.fill(self.garbage.scalar[0] as u8);
            self.counters.waves += u64::from(count);
            while waves.iter().any(|own| own.state != State::Ended) {
                // A barrier does not wait for a wave that has ended.
                let is_released = waves.iter().all(|own| own.state != State::Running);
                for (number, wave) in (0..).zip(&mut waves) {
                    if wave.state == State::Running || is_released && wave.state == State::AtBarrier
                    {
                        self.turn(wave, number)
                            .map_err(|fault| self.stop(fault, witness(number), wave.next))?;
                    }
                }
            }
            self.counters.groups += 1;
            (self.launch.progress)(self.counters.groups, self.counters.instructions);
        }
        Ok(())
    }

    fn stop(&self, fault: Fault, wave: Witness, at: usize) -> Stop {
        let instruction = &self.program.instructions[at];
        Stop {
            fault,
            wave,
            offset: instruction.offset,
            instruction: instruction.text(self.program.target),
        }
    }

    fn count_access(&mut self, registers: &Registers, instruction: &Instruction, access: &Access) {
        let lanes = if access.is_scalar() {
            1
        } else {
            registers.exec().count_ones()
        };
        let bytes =
            (u64::from(lanes) * u64::from(access.bytes)) << u8::from(access.pair_unit.is_some());
        let counters = &mut self.counters;
        if access.space == Space::Lds {
            return counters.lds_bytes += bytes;
        }
        counters.bytes_read += bytes * u64::from(!matches!(access.action, Action::Store(_)));
        counters.bytes_written += bytes * u64::from(!matches!(access.action, Action::Load { .. }));
        if access.space == Space::Scratch
            || access.space == Space::Buffer && Resource::of(registers, instruction).adds_lane()
        {
            counters.scratch_bytes += bytes;
        }
        if access.is_scalar() && counters.groups == 0 && self.kernarg_loads.len() < 1024 {
            let start = scalar_address(registers, instruction, access);
            self.kernarg_loads.push(start..start.saturating_add(bytes));
        }
    }

    /// Runs a wave until it waits, ends or gives way. After a fault, its next instruction is the faulty one.
    fn turn(&mut self, wave: &mut Wave, number: u32) -> Result<(), Fault> {
        if interrupt::is_requested() {
            return Err(Fault::Interrupted);
        }
        let limit = match &self.checker {
            Some(checker) if checker.has_findings() => LIMIT_AFTER_FINDING,
            _ => u64::MAX,
        };
        let limit = limit.min(self.launch.instruction_limit);
        if self.counters.instructions - self.last_end > limit {
            return Err(Fault::InstructionLimit(limit));
        }
        let (program, registers) = (self.program, &mut wave.registers);
        wave.state = State::Running;
        for _ in 0..TURN[usize::from(self.runtime.slot > 0)] {
            let resolved = registers.resolve(&program.instructions[wave.next]);
            let instruction = resolved
                .as_ref()
                .unwrap_or(&program.instructions[wave.next]);
            if let Some(checker) = &mut self.checker {
                checker.before(number, instruction, registers, &self.bus);
            }
            self.counters.instructions += 1;
            *match instruction.kind {
                Kind::Vector(..) => &mut self.counters.vector_instructions,
                Kind::Memory(_) => &mut self.counters.memory_instructions,
                _ => &mut self.counters.scalar_instructions,
            } += 1;
            let (mut next, mut address) =
                (Some(wave.next + 1), CODE + u64::from(instruction.end()));
            match registers.execute(instruction, &mut self.workspace)? {
                Next::Following => {}
                Next::Access(access) => {
                    self.count_access(registers, instruction, &access);
                    self.bus
                        .access(registers, instruction, &access, &mut self.loaded)?;
                }
                Next::Branch => {
                    (next, address) = (
                        self.targets[wave.next],
                        CODE + u64::from(instruction.branch_target().unwrap_or(0)),
                    )
                }
                Next::Jump(to) => {
                    (next, address) = (
                        u32::try_from(to.wrapping_sub(CODE))
                            .ok()
                            .and_then(|own| program.index_at(own)),
                        to,
                    )
                }
                Next::Barrier => wave.state = State::AtBarrier,
                Next::End => {
                    (wave.state, self.last_end) = (State::Ended, self.counters.instructions);
                    break;
                }
            }
            if let Some(checker) = &mut self.checker {
                checker.after(number, instruction, registers);
            }
            wave.next = next
                .filter(|&next| next < program.instructions.len())
                .ok_or(Fault::WildJump(address))?;
            if wave.state == State::AtBarrier {
                break;
            }
        }
        Ok(())
    }
}
