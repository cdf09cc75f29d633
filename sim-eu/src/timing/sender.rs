//! An EU's queue of outgoing messages, and the units that they go to.

use eusim_core::machine::Machine;
use eusim_isa::message::{Graphics, Message};
use eusim_units::DataPort;
use eusim_units::timing::{Cycle, MemoryPath, Response};

use super::sites::SiteId;
use crate::send::{Resolved, Span};

/// Identifies the thread, and its token or registers, that wait for a message's response.
#[derive(Clone, Copy)]
pub struct ResponseTag {
    /// The EU, or the first of a fused pair, and the thread slot in it.
    pub eu: u8,
    pub slot: u8,
    /// The number of the kernel that sent the message, and the site in that kernel.
    pub program: u32,
    pub site: SiteId,
    pub(super) purpose: Purpose,
    pub(super) token: Option<u8>,
    pub(super) response: Span,
}

/// What a response brings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Message,
    /// The line of code that the thread waits for.
    Fetch,
    /// A line of code that nobody waits for yet.
    Prefetch,
}

pub(super) struct Sender {
    /// When the EU's port has sent all that it was given.
    port_free: Cycle,
    /// The cycles that the port takes for all that it was given.
    busy_cycles: Cycle,
    /// When the subslice takes each of the latest messages. `oldest` goes round them.
    queue: Box<[Cycle]>,
    oldest: usize,
}

pub(super) struct Departure {
    /// When the payload has been read.
    pub left: Cycle,
    pub response: Response,
}

impl Sender {
    /// The port that `eus` EUs share.
    pub fn new(machine: &Machine, eus: usize) -> Self {
        Self {
            port_free: 0,
            busy_cycles: 0,
            queue: vec![0; eus * machine.eu.send_queue.max(1) as usize].into(),
            oldest: 0,
        }
    }

    /// The cycles for which the port has sent by `now`.
    pub fn busy_by(&self, now: Cycle) -> Cycle {
        (self.busy_cycles).saturating_sub(self.port_free.saturating_sub(now))
    }

    /// Gives a message the port at `now`, and returns the cycle in which its last bytes enter it.
    /// The units' latencies count from then, since they are those that a thread sees after the
    /// issue of a short message.
    #[inline(always)]
    pub fn start(&mut self, message: &Resolved, machine: &Machine, now: Cycle) -> Cycle {
        let free = now.max(self.port_free);
        let more = message.payload_bytes().saturating_sub(1) / machine.eu.send_bytes_per_cycle;
        self.busy_cycles += Cycle::from(more) + 1;
        self.port_free = free + Cycle::from(more) + 1;
        free + Cycle::from(more)
    }

    /// Queues the message that has just [started](Self::start), until the subslice has `taken` it.
    #[inline(always)]
    pub fn depart(&mut self, machine: &Machine, taken: Cycle, response: Response) -> Departure {
        let latency = Cycle::from(machine.eu.send_latency);
        self.queue[self.oldest] = taken + latency;
        self.oldest += 1;
        if self.oldest == self.queue.len() {
            self.oldest = 0;
        }
        Departure {
            left: self.port_free - 1 + latency,
            response,
        }
    }

    /// When the queue has room for another message.
    #[inline(always)]
    pub fn room(&self) -> Cycle {
        self.queue[self.oldest]
    }

    /// Times any message but an untyped access.
    #[inline(always)]
    pub fn send(
        &mut self,
        resolved: &Resolved,
        tag: ResponseTag,
        machine: &Machine,
        (path, port): (&mut MemoryPath<ResponseTag>, &mut DataPort),
        period: Cycle,
        now: Cycle,
    ) -> Departure {
        let start = self.start(resolved, machine, now);
        let (taken, response) = match &resolved.message {
            Message::Block2d(block) => path.send_block2d(port, block, period, start, tag),
            Message::Texels(access) => path.send_texels(port, access, period, start, tag),
            Message::Fence(fence) => path.send_fence(*fence, machine, period, start),
            // A status, like a fence, goes to the cache and moves no data.
            Message::LoadStatus => (
                start,
                Response::At(start + Cycle::from(machine.subslice.fence_latency)),
            ),
            Message::Graphics(Graphics::Urb(access)) => {
                let (data, latency) = match access.is_write {
                    true => (resolved.payload_bytes(), 0),
                    false => (
                        resolved.response.length.into(),
                        machine.pipeline.read_latency,
                    ),
                };
                let taken = path.send_urb(data, period, start);
                (taken, Response::At(taken + Cycle::from(latency)))
            }
            Message::Graphics(message) if resolved.response.length > 0 => {
                let latency = match message {
                    Graphics::Interpolate(_) => machine.pipeline.interpolator_latency,
                    _ => machine.pipeline.read_latency,
                };
                (start, Response::At(start + Cycle::from(latency)))
            }
            _ => (start, Response::At(start)),
        };
        self.depart(machine, taken, response)
    }
}
