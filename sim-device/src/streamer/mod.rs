//! The command streamer. It runs one command at a time, each to its end, so flushes and stalls
//! have nothing to wait for.

mod blitter;
mod compute;
mod draw;
mod journal;
mod math;
mod mi;
mod registers;
mod render;
#[cfg(test)]
mod tests;
mod threads;

use std::ops::Range;

use eusim_core::dispatch::{Bindings, GpuAddress, Scratch};
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_isa::Descriptor;
use eusim_units::timing::Cycle;
use eusim_units::{Memory, ScratchSpace};

pub(crate) use self::draw::Clears;
pub use self::draw::logged_draws;
use crate::commands::{self, Client, Header, mi_set_predicate};
use crate::kernels::Kernels;
use crate::{CommandError, DeviceError, Engine, LoadedKernel};

/// Timestamps count nanoseconds of simulated time.
pub(crate) const TIMESTAMP_HZ: u32 = 1_000_000_000;
const MOST_COMMANDS: u64 = 100_000_000;
const MOST_NESTING: usize = 2;

pub(crate) fn timestamp(clock: Cycle, machine: &Machine) -> u64 {
    clock.wrapping_mul(u64::from(TIMESTAMP_HZ / 1_000_000)) / u64::from(machine.clock_mhz)
}

/// What all streamers share.
pub(crate) struct Surroundings<'a> {
    pub machine: &'a Machine,
    pub memory: &'a mut Memory,
    pub engine: &'a mut dyn Engine,
    pub kernels: &'a mut Kernels,
    pub clears: &'a mut Clears,
    pub clock: &'a mut Cycle,
    pub scratch: &'a mut Vec<Range<GpuAddress>>,
}

impl Surroundings<'_> {
    fn note_scratch(&mut self, scratch: Scratch, bindings: &Bindings) {
        let slots = u64::from(self.machine.scratch_slots());
        let spaces = ScratchSpace::of(scratch, bindings, self.memory);
        for ScratchSpace { start, per_thread } in spaces.into_iter().flatten() {
            let range = start..start.saturating_add(slots * u64::from(per_thread.0));
            if !self.scratch.contains(&range) {
                self.scratch.push(range);
            }
        }
    }

    /// Gives fast-cleared memory its colour before a kernel can reach it through a bindless surface.
    fn find_bindless_clears(&mut self, loaded: &LoadedKernel, bindings: &Bindings) {
        let instructions = loaded.kernel.program().instructions.iter();
        let mut sends = instructions.filter_map(|(_, instruction)| instruction.send);
        if self.clears.untyped.needs_search()
            && sends.any(|send| matches!(send.extended, Descriptor::Address(_)))
        {
            let (generation, heap) = (self.generation(), bindings.bases.bindless_surface_state);
            self.clears.untyped.search(generation, heap, self.memory);
        }
    }

    fn generation(&self) -> Generation {
        self.machine.isa.generation
    }

    fn timestamp(&self) -> u64 {
        timestamp(*self.clock, self.machine)
    }

    /// The write that follows a flush.
    fn post_sync(
        &mut self,
        operation: u32,
        address: GpuAddress,
        immediate: u64,
    ) -> Result<(), CommandError> {
        let value = match operation {
            0 => return Ok(()),
            1 => immediate,
            2 => {
                return Err(CommandError::Invalid(
                    "only PIPE_CONTROL can write the depth count".into(),
                ));
            }
            _ => self.timestamp(),
        };
        self.clears.note_store(address);
        Ok(self.memory.write(address, &value.to_le_bytes())?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Finished,
    /// It ran some commands, and now waits at a semaphore.
    Waiting,
    /// It waits where it did before, and nothing has changed.
    StillWaiting,
}

/// Where to go after a command.
enum Flow {
    Next,
    Jump(GpuAddress),
    Call(GpuAddress),
    Return,
    Wait,
}

#[derive(Default)]
pub(crate) struct Streamer {
    next: GpuAddress,
    returns: Vec<GpuAddress>,
    /// The semaphore in memory that was tested last.
    polled: Option<GpuAddress>,
    /// `MI_SET_PREDICATE` has turned commands off.
    skipping: bool,
    registers: registers::Registers,
    alu: math::Alu,
    heaps: render::Heaps,
    register_mode: threads::RegisterMode,
    compute: compute::State,
    graphics: draw::State,
    journal: Option<journal::Journal>,
}

impl Streamer {
    /// A streamer that `keeps_journal` can give a [`Self::restoring_batch`].
    pub fn new(keeps_journal: bool) -> Self {
        Self {
            journal: keeps_journal.then(Default::default),
            ..Self::default()
        }
    }

    /// A batch that brings a new streamer to this one's state, and starts its latest dispatch or draw.
    pub fn restoring_batch(&self) -> Option<Vec<u32>> {
        Some(self.journal.as_ref()?.batch(&self.registers))
    }

    /// Runs the batch at `start`, or goes on with the one that waits.
    pub fn run(
        &mut self,
        start: Option<GpuAddress>,
        around: &mut Surroundings,
    ) -> Result<Progress, DeviceError> {
        if let Some(start) = start {
            (self.next, self.skipping) = (start, false);
            self.returns.clear();
        } else if let Some(semaphore) = self.polled {
            // A driver that submits directly appends commands to its ring, and then signals. Pages
            // are copied when first touched, so the semaphore's must be the oldest of them. If it
            // cannot be read, its command says so.
            let _ = around.memory.get::<u32>(semaphore);
        }
        let mut dwords = Vec::new();
        for count in 0.. {
            let (address, header) = (self.next, around.memory.get::<u32>(self.next));
            let failed = |cause| DeviceError::Command {
                address,
                header: header.clone().unwrap_or(0),
                cause,
            };
            let invalid = |cause: String| Err(failed(CommandError::Invalid(cause)));
            if count == MOST_COMMANDS {
                return invalid(format!(
                    "the batch has not ended after {MOST_COMMANDS} commands"
                ));
            }
            let flow = header
                .clone()
                .map_err(CommandError::from)
                .and_then(|header| self.execute(header, &mut dwords, around));
            let after = address.wrapping_add(4 * dwords.len() as u64);
            self.next = match flow.map_err(failed)? {
                Flow::Next => after,
                Flow::Jump(target) => target,
                Flow::Call(_) if self.returns.len() == MOST_NESTING => {
                    return invalid("batches nest more than three deep".into());
                }
                Flow::Call(target) => {
                    self.returns.push(after);
                    target
                }
                Flow::Return => match self.returns.pop() {
                    Some(caller) => caller,
                    None => break,
                },
                Flow::Wait if count == 0 && start.is_none() => return Ok(Progress::StillWaiting),
                Flow::Wait => return Ok(Progress::Waiting),
            };
            *around.clock += dwords.len() as Cycle;
        }
        around.clears.settle(around.memory);
        around.clears.untyped.end_batch();
        Ok(Progress::Finished)
    }

    fn execute(
        &mut self,
        header: u32,
        dwords: &mut Vec<u32>,
        around: &mut Surroundings,
    ) -> Result<Flow, CommandError> {
        let header = Header(header);
        dwords.resize(header.length(), 0);
        (around.memory).read(self.next, bytemuck::cast_slice_mut(dwords))?;
        tracing::trace!("{:#x}: {dwords:08x?}", self.next);
        if self.skipping && header.opcode() != mi_set_predicate::OPCODE {
            return Ok(Flow::Next);
        }
        let Some(command) = commands::identify(around.generation(), dwords)? else {
            return Ok(Flow::Next);
        };
        let command = command.check()?;
        match header.client() {
            Client::MemoryInterface => return self.mi(command, around),
            Client::Blitter => blitter::execute(command, around)?,
            _ => self.render(command, around)?,
        }
        Ok(Flow::Next)
    }
}
