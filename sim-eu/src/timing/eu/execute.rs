//! Issues an instruction that needs each thread's attention: one that a thread could not execute
//! ahead of the clock, or at which it is on again.

use eusim_core::counters::Stall;
use eusim_units::timing::Cycle;

use super::messages::Sending;
use super::{Eu, Event, Shared, offer};
use crate::timing::lockstep::{Lockstep, Sides};
use crate::timing::pipe::PipeKind;
use crate::timing::scoreboard::{NEVER, ReadyTime};
use crate::timing::sender::{Purpose, ResponseTag, Sender};
use crate::timing::stream::SentMessages;
use crate::{Outcome, Sent, Thread};

/// One issue, as the threads that are on take their turns at it.
struct Issue {
    index: usize,
    sending: Sending,
    /// The index of side 0's thread in the subslice.
    first: usize,
    /// The sides that are past the instruction, and those that now wait at a barrier.
    done: Sides,
    at_barrier: Sides,
    is_blocked: bool,
    /// For each side that has ended, when its last message has left.
    ended: [Option<Cycle>; 2],
}

impl Issue {
    /// Takes one thread past the instruction, which it executes unless it has run ahead. Returns
    /// false after a fault.
    #[inline(always)]
    fn step(
        &mut self,
        (lockstep, sender): (&mut Lockstep, &mut Sender),
        side: usize,
        thread: &mut Thread,
        shared: &mut Shared,
    ) -> bool {
        let member = &mut lockstep.members[side];
        // A thread that has run past the kernel's end has no counters, and is about to fault.
        if member.cycles_off > 0
            && let Some(counters) = shared.counters.get_mut(self.index)
        {
            counters.cycles[Stall::ControlStall as usize] += std::mem::take(&mut member.cycles_off);
        }
        if !member.run_ahead.take() {
            lockstep.watch(side, thread);
            let op = &shared.context.kernel.ops[self.index];
            match thread.begin(op, &mut shared.context) {
                Some(send) => {
                    _ = self
                        .sending
                        .add_access(sender, &send.access, &send.message, shared)
                }
                None => return self.finish((lockstep, sender), side, thread, shared),
            }
        }
        self.done = self.done.with(side);
        true
    }

    /// The rest of [`Self::step`], for all but the data port's fast path.
    #[inline(never)]
    fn finish(
        &mut self,
        (lockstep, sender): (&mut Lockstep, &mut Sender),
        side: usize,
        thread: &mut Thread,
        shared: &mut Shared,
    ) -> bool {
        let (kernel, index, now) = (shared.context.kernel, self.index, self.sending.now);
        let outcome =
            match thread.finish(&kernel.ops[index], &mut shared.context, shared.epoch + now) {
                Ok(outcome) => outcome,
                Err(fault) => {
                    let thread = self.first + side;
                    shared.events.push(Event::Faulted { thread, fault });
                    return false;
                }
            };
        if thread.next().get() != index + 1 {
            lockstep.members[side].depth += i32::from(kernel.costs[index].nesting);
        }
        let mut left = now + 1;
        match outcome {
            Outcome::Blocked => self.is_blocked = true,
            Outcome::AtBarrier => self.await_barrier(lockstep, side),
            Outcome::Continues => self.done = self.done.with(side),
            Outcome::Sent(_) | Outcome::Ended => {
                self.done = self.done.with(side);
                if let Some(message) = thread.message(kernel, index) {
                    left = self.sending.add(sender, message, shared);
                }
            }
        }
        match outcome {
            Outcome::Ended => self.ended[side] = Some(left),
            Outcome::Sent(Sent::Barrier(dword)) => {
                // The thread's next wait may be for another named barrier, which is already open.
                if !thread.is_notified() {
                    self.await_barrier(lockstep, side);
                }
                let (thread, at) = (self.first + side, left);
                shared.events.push(Event::Barrier { thread, at, dword });
            }
            Outcome::Sent(Sent::AwaitsCommit) => {
                lockstep.members[side].run_ahead.awaited = shared.commit
            }
            _ => {}
        }
        true
    }

    fn await_barrier(&mut self, lockstep: &mut Lockstep, side: usize) {
        self.at_barrier = self.at_barrier.with(side);
        lockstep.members[side].barrier = ReadyTime::new(NEVER, Stall::SyncStall);
    }
}

impl Eu {
    #[inline(never)]
    pub(super) fn execute(
        &mut self,
        slot: usize,
        threads: &mut [Thread],
        shared: &mut Shared,
        now: Cycle,
    ) {
        let (kernel, first) = (shared.context.kernel, self.first_thread(slot));
        let (tag, threads) = (self.tag(slot, Purpose::Message), &mut threads[first..]);
        let stream = &mut self.streams[slot];
        let (index, on) = (stream.lockstep.next(), stream.lockstep.on);
        let cost = &kernel.costs[index];
        if let (true, Some(thread)) = (on.has(1), threads.get(1)) {
            thread.prefetch_message(kernel);
        }
        let (site, token) = (cost.site, cost.token);
        let mut issue = Issue {
            index,
            sending: Sending {
                tag: ResponseTag { site, token, ..tag },
                now,
                queued: now - stream.ready.time(),
                messages: SentMessages::default(),
            },
            first,
            done: Sides::NONE,
            at_barrier: Sides::NONE,
            is_blocked: false,
            ended: [None; 2],
        };
        let (lockstep, sender) = (&mut stream.lockstep, &mut self.sender);
        if on.has(0) && !issue.step((lockstep, sender), 0, &mut threads[0], shared)
            || on.has(1) && !issue.step((lockstep, sender), 1, &mut threads[1], shared)
        {
            return;
        }
        // At a `dpasw`, side 0 can go on only when side 1 has given its half.
        if cost.pipe == PipeKind::Systolic && on.count() == 2 && !issue.done.has(0) {
            let op = &kernel.ops[index];
            threads[0].begin(op, &mut shared.context);
            if !issue.finish((lockstep, sender), 0, &mut threads[0], shared) {
                return;
            }
        }
        let (done, at_barrier, is_blocked) = (issue.done, issue.at_barrier, issue.is_blocked);
        let (messages, ended) = (&issue.sending.messages, &issue.ended);
        self.at_barrier |= at_barrier.bits() << (2 * slot);
        if done != Sides::NONE {
            stream.lockstep.on = done;
            let counters = &mut shared.counters[index];
            (stream.issue(cost, now)).charge(cost.pipe, counters, shared.sites);
            counters.executions += done.count();
            self.arbiter.occupy(slot, now);
            self.activity.work(done, now, cost.occupancy.into());
            stream.await_messages(messages, token, now);
            if cost.pipe == PipeKind::Send {
                self.arbiter.hold_sends(self.sender.room());
            }
        } else if is_blocked {
            stream.released = ReadyTime::new(shared.commit, Stall::SendStall);
        }
        if ended.iter().any(Option::is_some) && self.retire_all(slot, *ended, shared.events) {
            return;
        }
        let stream = &mut self.streams[slot];
        stream.move_on(threads, kernel, now);
        offer(&mut self.arbiter, slot, stream, &kernel.costs);
    }

    /// Ends the threads that have a time in `ended`, and returns whether their slot is then empty.
    #[inline(never)]
    fn retire_all(
        &mut self,
        slot: usize,
        ended: [Option<Cycle>; 2],
        events: &mut Vec<Event>,
    ) -> bool {
        let mut vacates = false;
        for (side, at) in ended.into_iter().enumerate() {
            let (thread, Some(at)) = (self.first_thread(slot) + side, at) else {
                continue;
            };
            vacates = self.retire(slot, side, at);
            events.push(Event::Ended {
                thread,
                at,
                vacates,
            });
        }
        vacates
    }

    /// Ends a thread, and returns whether that leaves its slot empty.
    fn retire(&mut self, slot: usize, side: usize, at: Cycle) -> bool {
        let stream = &mut self.streams[slot];
        stream.lockstep.end(side);
        self.at_barrier &= !(1 << (2 * slot + side));
        self.thread_cycles += stream.counted - stream.started;
        self.last_end = self.last_end.max(at);
        self.activity.retire(side);
        let is_empty = !stream.lockstep.is_live();
        if is_empty {
            self.arbiter.withdraw(slot);
            self.residents -= 1;
        }
        is_empty
    }
}
