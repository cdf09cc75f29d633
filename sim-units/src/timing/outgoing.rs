//! The messages of a subslice whose lines go to the L3, from their departure to their answers.

use super::l3::{L3Access, LineRequest};
use super::{Cycle, L3, LocalCache};

/// A message whose lines, or some of them, go to the L3.
pub(super) struct Message<T> {
    pub owner: T,
    /// The cycle in which the message left its EU, and that in which it left the subslice.
    pub sent: Cycle,
    pub left: Cycle,
    /// When the lines that hit in the subslice's cache arrive.
    pub earliest: Cycle,
    pub lines: usize,
    /// How many of its other lines an earlier message of the same window has already asked for.
    pub merged: usize,
    pub usage: L3Access,
    pub unit: Unit,
    pub fills: Option<LocalCache>,
}

/// The units of a subslice that have their own way to the L3.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    DataPort,
    Sampler,
    InstructionCache,
}

/// Where a message's lines were found, beyond the subslice.
#[derive(Clone, Copy, Default)]
pub struct Found {
    pub l3_hits: u64,
    pub llc_hits: u64,
    pub dram_reads: u64,
}

/// The lines that a unit has asked the L3 for. With all its entries taken, the next line waits for
/// the oldest, and holds up the unit.
struct MissQueue {
    /// When the line in each entry is answered. `oldest` goes round them.
    answered: Vec<Cycle>,
    oldest: usize,
    /// When the last line that had to wait got its entry.
    blocked_until: Cycle,
}

pub(super) struct Outgoing<T> {
    pub messages: Vec<Message<T>>,
    pub requests: Vec<LineRequest>,
    /// The index in `requests` of each merged line, message after message.
    pub merged: Vec<usize>,
    /// The lines of the URB that messages have read or written.
    pub urb_lines: u32,
    /// The cycle in which the L3 answers each of `requests`, as far as they have been forwarded.
    arrivals: Vec<Cycle>,
    /// The same for `messages`.
    found: Vec<Found>,
    queues: [MissQueue; 3],
}

impl<T> Outgoing<T> {
    pub fn new(outstanding_lines: u32) -> Self {
        Self {
            messages: Vec::new(),
            requests: Vec::new(),
            merged: Vec::new(),
            urb_lines: 0,
            arrivals: Vec::new(),
            found: Vec::new(),
            queues: [Unit::DataPort, Unit::Sampler, Unit::InstructionCache].map(|_| MissQueue {
                answered: vec![0; outstanding_lines as usize],
                oldest: 0,
                blocked_until: 0,
            }),
        }
    }

    /// When the first message that has not been forwarded was sent.
    pub fn next_sent(&self) -> Option<Cycle> {
        self.messages.get(self.found.len()).map(|own| own.sent)
    }

    pub fn blocked_until(&self, unit: Unit) -> Cycle {
        self.queues[unit as usize].blocked_until
    }

    /// Takes the messages that were sent before `until` through the L3, in the period that began at
    /// `period`.
    pub fn forward(&mut self, l3: &mut L3, period: Cycle, until: Cycle) {
        let waiting = self.messages[self.found.len()..].iter();
        for message in waiting.take_while(|message| message.sent < until) {
            let (mut found, queue) = (Found::default(), &mut self.queues[message.unit as usize]);
            for &request in &self.requests[self.arrivals.len()..][..message.lines] {
                let entry = &mut queue.answered[queue.oldest];
                if *entry > message.left {
                    queue.blocked_until = queue.blocked_until.max(*entry);
                }
                *entry = l3.access_counting(
                    period,
                    message.left.max(*entry),
                    (request, message.usage),
                    &mut found,
                );
                self.arrivals.push(*entry);
                queue.oldest += 1;
                if queue.oldest == queue.answered.len() {
                    queue.oldest = 0;
                }
            }
            // Code takes its time and its room in the caches, but the counters are of data.
            if message.unit == Unit::InstructionCache {
                found = Found::default();
            }
            l3.count(found);
            self.found.push(found);
        }
    }

    /// Each forwarded message's owner, with where its lines were found.
    pub fn found(&self) -> impl Iterator<Item = (&T, Found)> {
        let owners = self.messages.iter().map(|message| &message.owner);
        owners.zip(self.found.iter().copied())
    }

    /// Calls `fill` with the cache, the index and the arrival of each line that a cache waits for,
    /// and `answer` with each message's owner and the arrival of its last line.
    pub fn settle(
        &mut self,
        mut fill: impl FnMut(LocalCache, (usize, LineRequest), Cycle),
        mut answer: impl FnMut(T, Cycle),
    ) {
        let mut lines = self.requests.drain(..).enumerate().zip(&self.arrivals);
        let mut merged = self.merged.drain(..);
        for message in self.messages.drain(..) {
            let mut last = message.earliest;
            for (request, &arrival) in lines.by_ref().take(message.lines) {
                if let Some(cache) = message.fills {
                    fill(cache, request, arrival);
                }
                last = last.max(arrival);
            }
            for index in merged.by_ref().take(message.merged) {
                last = last.max(self.arrivals[index]);
            }
            answer(message.owner, last);
        }
        drop(lines);
        self.arrivals.clear();
        self.found.clear();
    }
}
