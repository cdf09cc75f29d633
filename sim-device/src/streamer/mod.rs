//! The command streamer. It runs one command at a time, each to its end, so flushes and stalls
//! change only the time.
//!
//! These fields have rules of their own:
//!
//! | Field | Rule |
//! |---|---|
//! | Tile Layout | `TileY 32bpe` with walk order YXZ gives `tiley`. Other tiled layouts are errors. |
//! | Preferred SLM Allocation Size | The L1 does not grow by what is left. |
//! | Floating Point Mode | In the alternate mode of iris's assembly programs, an infinite single becomes the largest finite one, and `log`, `rsq` and `sqrt` take magnitudes. |

mod blitter;
mod clears;
mod compute;
mod context;
mod draw;
mod flush;
mod graphics_state;
mod journal;
mod marked;
mod math;
mod mi;
mod registers;
mod render;
mod state;
#[cfg(test)]
mod tests;
mod threads;

use eusim_core::dispatch::GpuAddress;
use eusim_units::timing::Cycle;

pub(crate) use self::clears::Clears;
pub(crate) use self::context::{ExecutionContext, TIMESTAMP_HZ, timestamp};
pub use self::draw::logged_draws;
pub use self::flush::{Flush, L3Flush};
use self::mi::Flow;
pub(crate) use self::state::Streamer;
use crate::commands::{self, Client, Header, mi_set_predicate};
use crate::{CommandError, DeviceError};

const MOST_COMMANDS: u64 = 100_000_000;
const MOST_NESTING: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Finished,
    /// The batch ran some commands, and now waits at a semaphore.
    Waiting,
    /// The batch waits at the same semaphore as before, and nothing has changed.
    StillWaiting,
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
        context: &mut ExecutionContext,
    ) -> Result<Progress, DeviceError> {
        if let Some(start) = start {
            (self.next, self.skipping) = (start, false);
            self.returns.clear();
        } else if let Some(semaphore) = self.polled {
            // With direct submission, a driver appends commands to its ring, and then signals the
            // semaphore. Pages are copied when first touched, so touch the semaphore's page first,
            // or a signal could release a stale copy of the ring. A fault is reported by the wait.
            let _ = context.memory.get::<u32>(semaphore);
        }
        let mut dwords = Vec::new();
        for count in 0.. {
            let (address, header) = (self.next, context.memory.get::<u32>(self.next));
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
                .and_then(|header| self.execute(header, &mut dwords, context));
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
            *context.clock += dwords.len() as Cycle;
        }
        context.clears.settle(context.memory);
        context.clears.untyped.end_batch();
        if self.is_render {
            context.flush(Flush::between_batches(context.machine));
        }
        Ok(Progress::Finished)
    }

    fn execute(
        &mut self,
        header: u32,
        dwords: &mut Vec<u32>,
        context: &mut ExecutionContext,
    ) -> Result<Flow, CommandError> {
        let header = Header(header);
        dwords.resize(header.length(), 0);
        (context.memory).read(self.next, bytemuck::cast_slice_mut(dwords))?;
        tracing::trace!("{:#x}: {dwords:08x?}", self.next);
        if self.skipping && header.opcode() != mi_set_predicate::OPCODE {
            return Ok(Flow::Next);
        }
        let Some(command) = commands::identify(context.generation(), dwords)? else {
            return Ok(Flow::Next);
        };
        let command = command.check()?;
        match header.client() {
            Client::MemoryInterface => return self.mi(command, context),
            Client::Blitter => blitter::execute(command, context)?,
            _ => self.render(command, context)?,
        }
        Ok(Flow::Next)
    }
}
