//! A hardware thread, and the interpreter that every kind of run uses to execute its instructions.

use std::ops::Range;

use eusim_core::dispatch::Bindings;
use eusim_core::size::Bytes;
use eusim_isa::InstIndex;
use eusim_isa::message::BarrierSignal;
use eusim_units::timing::Cycle;
use eusim_units::{Memory, Requester};

use crate::block::{Block, LaneEnables};
use crate::error::Fault;
use crate::flow::Channels;
use crate::kernel::{Action, BarrierName, DirectSend, Kernel, Op};
use crate::pipeline::Pipeline;
use crate::registers::{self, CHANNEL_ENABLE, CONTROL, IP, Registers, STATE, TIMESTAMP, set};
use crate::send::{Ports, Resolved, SendOp, Sent};
use crate::{LanesOn, ThreadObserver};

/// What the threads of a subslice share.
pub struct Context<'a> {
    pub kernel: &'a Kernel,
    pub memory: &'a Memory,
    pub bindings: &'a Bindings,
    pub ports: &'a mut Ports,
    pub pipeline: &'a mut dyn Pipeline,
    /// The subslice's whole shared local memory, of which each group has a part.
    pub slm: &'a mut [u8],
}

/// What a thread starts with, apart from its general registers.
pub struct Launch {
    pub entry: InstIndex,
    pub dispatch_mask: u32,
    /// A fragment thread's lanes including the helper lanes, if the thread executes under that
    /// mask.
    pub vector_mask: Option<u32>,
    /// Identifies the thread's group in messages to the 3D pipeline, and when `dpasw` pairs
    /// threads.
    pub group: usize,
    /// The thread's index within its group.
    pub number: u32,
    /// sr0.0, which says where in the GPU the thread runs.
    pub topology: u32,
    /// msg0.0, from Xe2 on: the subslice among those that the GPU has, with no gaps. IGC finds a
    /// thread's stack by it.
    pub logical_subslice: u32,
    pub retain_denormals: bool,
    /// The state's Floating Point Mode, which cr0 starts with.
    pub alternate_floats: bool,
    /// The bytes of the subslice's SLM that belong to the thread's group.
    pub slm: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Continues,
    Sent(Sent),
    /// The instruction did nothing, and must run again after the subslice's commit.
    Blocked,
    /// The instruction did nothing, and must run again after [`Thread::notify`].
    AtBarrier,
    Ended,
}

pub struct Thread {
    pub registers: Registers,
    pub observer: Option<Box<dyn ThreadObserver>>,
    channels: Channels,
    /// n0: for each barrier, how many times it has opened without the thread having waited for it.
    notifications: [u8; BarrierSignal::IDS],
    hardware_thread: u32,
    group: usize,
    number: u32,
    /// How many times the thread has tried the `dpasw` that it is blocked at.
    attempts: u32,
    slm: Range<usize>,
    /// Whether the last `send` had a lane on.
    has_sent: bool,
    /// The message of the last `send` that had a descriptor in a0.
    resolved: Option<Resolved>,
}

impl Thread {
    /// Makes an idle thread. `hardware_thread` numbers its slot among all those of the GPU.
    pub fn new(kernel: &Kernel, grf_bytes: Bytes, hardware_thread: u32) -> Self {
        Self {
            registers: Registers::new(
                Bytes(grf_bytes.0.next_power_of_two()).max(kernel.code.grf_bytes),
            ),
            observer: None,
            channels: Channels::default(),
            notifications: [0; _],
            hardware_thread,
            group: 0,
            number: 0,
            attempts: 0,
            slm: 0..0,
            has_sent: false,
            resolved: None,
        }
    }

    #[inline(always)]
    pub fn launch(&mut self, launch: Launch) {
        let Launch {
            entry,
            dispatch_mask,
            vector_mask,
            group,
            number,
            topology,
            logical_subslice,
            retain_denormals,
            alternate_floats,
            slm,
        } = launch;
        let file = self.registers.file_mut();
        file[..STATE].fill(0);
        let denormals = u32::from(retain_denormals) * registers::RETAIN_ALL_DENORMALS;
        set(
            file,
            CONTROL,
            denormals | registers::ALTERNATE_FLOATS.place(alternate_floats.into()),
        );
        let vector_mask = vector_mask.unwrap_or(dispatch_mask);
        set(file, STATE, [topology, 0, dispatch_mask, vector_mask]);
        set(file, registers::MESSAGE_CONTROL, logical_subslice);
        self.channels.start(entry, vector_mask);
        (self.notifications, self.group, self.slm) = ([0; _], group, slm);
        (self.number, self.attempts) = (number, 0);
    }

    /// The instruction that runs next, or that has just faulted.
    #[inline]
    pub fn next(&self) -> InstIndex {
        self.channels.next
    }

    /// Tells the thread that barrier `id` has opened.
    pub fn notify(&mut self, id: u8) {
        let count = &mut self.notifications[usize::from(id)];
        *count = count.saturating_add(1);
    }

    pub(crate) fn is_notified(&self) -> bool {
        self.notifications != [0; _]
    }

    /// Takes part of a response that had to wait for the commit.
    pub fn receive(&mut self, at: usize, bytes: &[u8]) {
        self.registers.file_mut()[at..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The message that the `send` at `index` has just sent, or `None` if it had no lane on.
    #[inline]
    pub(crate) fn message<'a>(&'a self, kernel: &'a Kernel, index: usize) -> Option<&'a Resolved> {
        match &kernel.ops[index].action {
            Some(Action::Send(op)) if self.has_sent => op.fixed.as_ref().or(self.resolved.as_ref()),
            _ => None,
        }
    }

    /// Executes one instruction. `now` is what the thread's timestamp register shows.
    #[inline(always)]
    pub fn step(&mut self, context: &mut Context, now: Cycle) -> Result<Outcome, Box<Fault>> {
        let op = &context.kernel.ops[self.channels.next.get()];
        match self.begin(op, context) {
            Some(_) => Ok(Outcome::Sent(Sent::Done)),
            None => self.finish(op, context, now),
        }
    }

    /// The first half of [`Self::step`], where `op` is the next instruction. Returns its message
    /// if the data port's fast path has served it, and otherwise leaves it to [`Self::finish`].
    #[inline(always)]
    pub(crate) fn begin<'a>(
        &mut self,
        op: &'a Op,
        context: &mut Context,
    ) -> Option<&'a DirectSend> {
        if op.is_join {
            self.channels.reconverge();
        }
        if self.observer.is_some() && self.channels.next.get() + 1 < context.kernel.ops.len() {
            self.observe(&op.enables);
        }
        let send = op.direct.as_deref()?;
        let mask = op
            .enables
            .enabled(self.channels.active, self.registers.file());
        let mut requester = Requester {
            memory: context.memory,
            bindings: context.bindings,
            slm: &mut context.slm[self.slm.clone()],
            hardware_thread: self.hardware_thread,
        };
        let (port, file) = (&mut context.ports.data, self.registers.file_mut());
        send.path.serve(port, mask, &mut requester, file).then(|| {
            self.channels.next.0 += 1;
            send
        })
    }

    #[inline(never)]
    pub(crate) fn finish(
        &mut self,
        op: &Op,
        context: &mut Context,
        now: Cycle,
    ) -> Result<Outcome, Box<Fault>> {
        let (kernel, index) = (context.kernel, self.channels.next);
        let Some(action) = &op.action else {
            let block = &kernel.blocks.single[index.get()];
            (kernel.blocks).run(block, None, &mut self.channels, self.registers.file_mut());
            return Ok(Outcome::Continues);
        };
        let holds = op.enables.holds(self.registers.file());
        let mask = op.enables.on(self.channels.active) & holds;
        self.channels.next.0 += 1;
        let outcome = self.act((action, &op.enables), index, (mask, holds), context, now);
        if matches!(outcome, Err(_) | Ok(Outcome::Blocked | Outcome::AtBarrier)) {
            self.channels.next = index;
        }
        outcome
    }

    /// Whether [`Self::run_alone`] would execute the next instruction.
    #[inline(always)]
    pub fn can_run_alone(&self, kernel: &Kernel) -> bool {
        kernel.ops[self.channels.next.get()].action.is_none()
    }

    /// Tells the host that the next instruction is about to run, if it is a message.
    #[inline(always)]
    pub(crate) fn prefetch_message(&self, kernel: &Kernel) {
        if let Some(send) = &kernel.ops[self.channels.next.get()].direct {
            send.path.prefetch(self.registers.file());
        }
    }

    /// Executes instructions that affect only this thread, and neither fail nor read the clock,
    /// until there are `enough`. Calls `executed` with each consecutive range of them, and returns
    /// their count.
    #[inline(always)]
    pub fn run_alone(
        &mut self,
        kernel: &Kernel,
        enough: u64,
        executed: impl FnMut(Range<u32>),
    ) -> u64 {
        match self.observer {
            Some(_) => self.run_blocks::<true>(kernel, enough, executed),
            None => self.run_blocks::<false>(kernel, enough, executed),
        }
    }

    #[inline(always)]
    fn run_blocks<const IS_OBSERVED: bool>(
        &mut self,
        kernel: &Kernel,
        enough: u64,
        mut executed: impl FnMut(Range<u32>),
    ) -> u64 {
        let (all, host_code, mut count) = (&kernel.blocks, kernel.blocks.host_code(), 0);
        while count < enough {
            let first = self.channels.next.0;
            let mut block = &all.longest[first as usize];
            if block.end == first {
                break;
            }
            if block.is_join {
                self.channels.reconverge();
                if self.channels.active == 0 {
                    block = &all.single[first as usize];
                }
            }
            let mut end = block.end;
            if IS_OBSERVED {
                // An observed thread stops after exactly `enough`.
                end = end.min(first.saturating_add((enough - count) as u32));
                self.run_observed(kernel, block, first..end);
            } else {
                all.run(
                    block,
                    host_code,
                    &mut self.channels,
                    self.registers.file_mut(),
                );
            }
            executed(first..end);
            count += u64::from(end - first);
        }
        if host_code.is_none() {
            all.warm(&kernel.code, count, self.registers.file());
        }
        count
    }

    /// Executes `indices`, with which `block` starts, and shows each to the observer first.
    #[inline(never)]
    fn run_observed(&mut self, kernel: &Kernel, block: &Block, indices: Range<u32>) {
        let (
            all,
            Range {
                start: mut next,
                end,
            },
        ) = (&kernel.blocks, indices.clone());
        while next < end {
            let on = LanesOn {
                ops: kernel.ops[next as usize..end as usize].iter(),
                active: self.channels.active,
            };
            let observer = self.observer.as_mut();
            let passed = next + observer.map_or(0, |own| own.pass(InstIndex(next), on));
            if (next, passed) == (indices.start, block.end) {
                return all.run(
                    block,
                    all.host_code(),
                    &mut self.channels,
                    self.registers.file_mut(),
                );
            }
            for index in next..end.min(passed + 1) {
                if index == passed {
                    self.observe(&kernel.ops[index as usize].enables);
                }
                all.run(
                    &all.single[index as usize],
                    None,
                    &mut self.channels,
                    self.registers.file_mut(),
                );
            }
            next = passed + 1;
        }
    }

    #[inline(always)]
    fn observe(&mut self, enables: &LaneEnables) {
        if let Some(observer) = &mut self.observer {
            let on = enables.on(self.channels.active);
            observer.before(self.channels.next, &mut self.registers, on);
        }
    }

    #[inline(always)]
    fn act(
        &mut self,
        (action, enables): (&Action, &LaneEnables),
        index: InstIndex,
        (mask, holds): (u32, u32),
        context: &mut Context,
        now: Cycle,
    ) -> Result<Outcome, Box<Fault>> {
        let (code, file) = (&context.kernel.code, self.registers.file_mut());
        match action {
            Action::Send(send) => return self.send(send, mask, context),
            Action::Branch(branch) => {
                let (channels, holds) = branch.1.channel_masks(holds, enables.channel_offset);
                (self.channels).branch(&branch.0, channels, holds, &mut self.registers, code)?;
            }
            Action::Dpasw(dpasw) => {
                let (position, exchange) = ((self.group, self.number), &mut context.ports.exchange);
                if !dpasw.run(file, mask, position, &mut self.attempts, exchange)? {
                    return Ok(Outcome::Blocked);
                }
            }
            Action::BarrierWait(_) if holds & 1 == 0 => {}
            Action::BarrierWait(name) => {
                let id = match *name {
                    BarrierName::Fixed(id) => id,
                    BarrierName::InRegister(at) => self.registers.stored(at..at + 1) as u8,
                };
                match &mut self.notifications[usize::from(id) % BarrierSignal::IDS] {
                    0 => return Ok(Outcome::AtBarrier),
                    count => *count -= 1,
                }
            }
            Action::AluOnThreadState(step) => {
                let (offset, _) = code.program.instructions[index.get()];
                set(
                    file,
                    CHANNEL_ENABLE,
                    self.channels.active >> enables.channel_offset,
                );
                set(file, IP, code.base.0.wrapping_add(offset.0));
                set(file, TIMESTAMP, now);
                step(file, mask);
            }
            Action::AluOnDispatchMask(step) => {
                step(file, mask);
                self.channels
                    .set_dispatched(registers::get(file, STATE + 8));
            }
            Action::Fault(fault) => return Err(fault.clone()),
        }
        Ok(Outcome::Continues)
    }

    #[inline(always)]
    fn send(
        &mut self,
        op: &SendOp,
        mask: u32,
        context: &mut Context,
    ) -> Result<Outcome, Box<Fault>> {
        let file = self.registers.file_mut();
        let mut sent = Some(Sent::Done);
        self.has_sent = mask != 0;
        if self.has_sent {
            let message = match &op.fixed {
                Some(fixed) => fixed,
                None => self.resolved.insert(op.resolved(file, context.ports)?),
            };
            let mut requester = Requester {
                memory: context.memory,
                bindings: context.bindings,
                slm: &mut context.slm[self.slm.clone()],
                hardware_thread: self.hardware_thread,
            };
            let pipeline = (&mut *context.pipeline as _, self.group);
            sent = op.serve(message, mask, file, context.ports, &mut requester, pipeline)?;
        }
        Ok(match sent {
            None => Outcome::Blocked,
            Some(_) if op.send.end_of_thread => {
                self.observer = None;
                Outcome::Ended
            }
            Some(sent) => Outcome::Sent(sent),
        })
    }
}
