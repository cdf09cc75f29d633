//! The state of a subslice: its resident groups, with their threads, SLM and barriers.

use eusim_core::counters::{InstructionCounters, Stall};
use eusim_core::finding::Witness;
use eusim_core::traffic::Traffic;
use eusim_eu::timing::{ResponseTag, Sites};
use eusim_eu::{Call, Context, Fault, Launch, Pipeline, Ports, Thread, ThreadStart};
use eusim_isa::message::BarrierSignal;
use eusim_units::{Memory, Requester};

use crate::DispatchError;
use crate::barrier::Barriers;
use crate::error::ThreadLocation;
use crate::index::{GroupSlot, ProgramIndex, ThreadSlot};
use crate::job::{Group, Job, Position, Program, Stages, Totals};
use crate::topology::SlotLocation;

/// The state of a group slot, and of the group that is resident in it.
struct Resident<W> {
    group: Option<Group<W>>,
    /// The thread slots of the group's threads, in order.
    slots: Vec<ThreadSlot>,
    live: u32,
    barriers: Barriers,
}

struct Residents<'a, S: Stages> {
    stages: &'a S,
    groups: Vec<Resident<S::Work>>,
}

impl<S: Stages> Pipeline for Residents<'_, S> {
    fn serve(&mut self, group_slot: usize, call: Call, from: &Requester) -> Result<(), Fault> {
        let group = self.groups[group_slot].group.as_mut();
        let group = group.expect("a live thread's group is resident");
        self.stages.serve(&mut group.work, call, from)
    }
}

/// What [`SlotLocation`] gives for a thread slot, worked out once.
#[derive(Clone, Copy)]
struct SlotNumbers {
    hardware_thread: u32,
    state_register: u32,
}

/// What the subslice keeps for one program, whose bindings its ports remember.
struct ProgramState {
    ports: Ports,
    counters: Vec<InstructionCounters>,
    sites: Sites,
    live_groups: u32,
}

impl ProgramState {
    #[cold]
    fn insert<'a, S>(
        vacant: &'a mut Option<Box<Self>>,
        job: &Job<S>,
        program: ProgramIndex,
    ) -> &'a mut Self {
        let (mut ports, program) = (Ports::default(), &job.programs[program]);
        ports.data.is_timed = job.options.timed;
        vacant.insert(Box::new(Self {
            ports,
            counters: vec![InstructionCounters::default(); program.instructions()],
            sites: match job.options.timed {
                true => Sites::new(program.kernel),
                false => Sites::default(),
            },
            live_groups: 0,
        }))
    }
}

pub(crate) struct Subslice<'a, S: Stages> {
    job: &'a Job<'a, S>,
    pub number: u32,
    /// The thread in each thread slot. Slots are made as they are first needed.
    pub threads: Vec<Thread>,
    numbers: Vec<SlotNumbers>,
    /// The group of the thread in each thread slot, if that thread is live.
    owners: Vec<Option<GroupSlot>>,
    /// The program that each slot runs, or last ran.
    programs: Vec<ProgramIndex>,
    /// The group slots. A group's slot number also says which part of `slm` is its own.
    residents: Residents<'a, S>,
    vacant: Vec<GroupSlot>,
    slm: Vec<u8>,
    /// The state of each program, made when it is first needed.
    program_states: Vec<Option<Box<ProgramState>>>,
    live_threads: u32,
    /// The groups that have ended. They go back to their source after the commit.
    pub ended: Vec<Group<S::Work>>,
    pub ended_threads: u64,
    pub ended_groups: u64,
}

impl<'a, S: Stages> Subslice<'a, S> {
    pub fn new(job: &'a Job<'a, S>, number: u32) -> Self {
        Self {
            job,
            number,
            threads: Vec::new(),
            numbers: Vec::new(),
            owners: Vec::new(),
            programs: Vec::new(),
            residents: Residents {
                stages: job.stages,
                groups: Vec::new(),
            },
            vacant: Vec::new(),
            slm: Vec::new(),
            program_states: job.programs.0.iter().map(|_| None).collect(),
            live_threads: 0,
            ended: Vec::new(),
            ended_threads: 0,
            ended_groups: 0,
        }
    }

    pub fn has_room(&self, program: ProgramIndex) -> bool {
        let state = self.program_states.get(program.0).and_then(Option::as_ref);
        let program = &self.job.programs[program];
        state.is_none_or(|state| state.live_groups < program.most_groups)
            && self.live_threads + program.threads_per_group <= self.job.resources.slots
    }

    #[inline]
    pub fn prefetch(&self, group: &Group<S::Work>) {
        self.job.stages.prefetch(&group.work);
    }

    /// Gives a group the lowest free thread slots, and a group slot. Its threads must be launched
    /// before they run.
    pub fn place(&mut self, group: Group<S::Work>) -> GroupSlot {
        let mut from = 0;
        self.place_in(group, |owners| {
            let free = owners[from..].iter().position(Option::is_none);
            from = free.map_or(owners.len(), |free| from + free);
            ThreadSlot(from)
        })
    }

    /// Like [`Self::place`], in the slots that `choose` gives. It sees which slots are taken.
    pub fn place_in(
        &mut self,
        group: Group<S::Work>,
        mut choose: impl FnMut(&[Option<GroupSlot>]) -> ThreadSlot,
    ) -> GroupSlot {
        let job = self.job;
        let program = &job.programs[group.program];
        let group_slot = self.vacant.pop().unwrap_or_else(|| self.add_group_slot());
        self.residents.groups[group_slot.0].slots.clear();
        for _ in 0..program.threads_per_group {
            let slot = choose(&self.owners);
            while self.threads.len() <= slot.0 {
                self.add_thread_slot(program);
            }
            (self.owners[slot.0], self.programs[slot.0]) = (Some(group_slot), group.program);
            self.residents.groups[group_slot.0].slots.push(slot);
        }
        if self.program_states.len() <= group.program.0 {
            self.program_states
                .resize_with(group.program.0 + 1, || None);
        }
        program_state(&mut self.program_states, job, group.program).live_groups += 1;
        self.live_threads += program.threads_per_group;
        let resident = &mut self.residents.groups[group_slot.0];
        (resident.group, resident.live) = (Some(group), program.threads_per_group);
        resident.barriers.reset();
        group_slot
    }

    /// Fills the registers of a group's threads.
    pub fn launch(&mut self, group_slot: GroupSlot) {
        let (job, resident) = (self.job, &self.residents.groups[group_slot.0]);
        let group = resident.group.as_ref().expect("it has just been placed");
        let (program, slm) = (&job.programs[group.program], job.resources.slm.get());
        let id = job.stages.id(group);
        for (index, &slot) in (0..).zip(&resident.slots) {
            let (thread, numbers) = (&mut self.threads[slot.0], self.numbers[slot.0]);
            let grfs = thread.registers.grfs_mut();
            let serial = (group.number)
                .wrapping_mul(program.threads_per_group.into())
                .wrapping_add(index.into());
            job.garbage.refill(grfs, program.kernel.reads(), serial);
            let position = Position {
                thread: index,
                group_slot: group_slot.0 as u32,
                slot: slot.0 as u32,
                hardware_thread: numbers.hardware_thread,
            };
            let masks = job.stages.fill(group, &position, grfs);
            job.garbage.refill(grfs, &program.corrupted, serial);
            thread.launch(Launch {
                entry: program.entry,
                dispatch_mask: masks.dispatch,
                vector_mask: masks.vector,
                group: group_slot.0,
                number: index,
                topology: numbers.state_register,
                logical_subslice: self.number,
                retain_denormals: program.retain_denormals,
                alternate_floats: program.alternate_floats,
                slm: group_slot.0 * slm..group_slot.0 * slm + program.slm.get(),
            });
            thread.observer = program.observer.dispatched(&ThreadStart {
                kernel: program.kernel,
                registers: &thread.registers,
                delivered: &program.delivered,
                dispatch_mask: masks.dispatch,
                group: id,
                thread: index,
            });
        }
    }

    fn add_group_slot(&mut self) -> GroupSlot {
        let (groups, used) = (&mut self.residents.groups, self.slm.len());
        self.slm.resize(used + self.job.resources.slm.get(), 0);
        self.job.garbage.fill(&mut self.slm[used..]);
        groups.push(Resident {
            group: None,
            slots: Vec::new(),
            live: 0,
            barriers: Barriers::default(),
        });
        GroupSlot(groups.len() - 1)
    }

    fn add_thread_slot(&mut self, program: &Program) {
        let (machine, slot) = (self.job.machine, ThreadSlot(self.threads.len()));
        let location = SlotLocation::new(machine, self.number, slot);
        let numbers = SlotNumbers {
            hardware_thread: location.hardware_thread(machine),
            state_register: location.state_register(machine.isa.generation),
        };
        let grf_bytes = self.job.resources.grfs.bytes(machine.isa.generation);
        let mut thread = Thread::new(program.kernel, grf_bytes, numbers.hardware_thread);
        self.numbers.push(numbers);
        self.job.garbage.fill(thread.registers.grfs_mut());
        self.threads.push(thread);
        self.owners.push(None);
        self.programs.push(ProgramIndex(0));
    }

    /// Borrows the threads, the execution context of one program, and that program's counters.
    #[inline]
    pub fn split<'b>(
        &'b mut self,
        program: ProgramIndex,
        memory: &'b Memory,
    ) -> (
        &'b mut [Thread],
        Context<'b>,
        &'b mut [InstructionCounters],
        &'b mut Sites,
    ) {
        let state = program_state(&mut self.program_states, self.job, program);
        let program = &self.job.programs[program];
        let context = Context {
            kernel: program.kernel,
            memory,
            bindings: &program.bindings,
            ports: &mut state.ports,
            pipeline: &mut self.residents,
            slm: &mut self.slm,
        };
        (
            &mut self.threads,
            context,
            &mut state.counters,
            &mut state.sites,
        )
    }

    /// The counters that a message is charged to.
    #[inline]
    pub fn traffic(&mut self, tag: &ResponseTag) -> &mut Traffic {
        let program = ProgramIndex(tag.program as usize);
        let state = program_state(&mut self.program_states, self.job, program);
        state.sites.traffic(tag.site)
    }

    /// The program that a slot runs, or last ran.
    #[inline]
    pub fn program_in(&self, slot: ThreadSlot) -> ProgramIndex {
        self.programs[slot.0]
    }

    /// The group slot of a live thread.
    pub fn group_of(&self, slot: ThreadSlot) -> GroupSlot {
        self.owners[slot.0].expect("only a live thread executes")
    }

    pub fn is_live_in(&self, slot: ThreadSlot, group_slot: GroupSlot) -> bool {
        self.owners[slot.0] == Some(group_slot)
    }

    /// The slots of a group's threads that have not ended.
    pub fn live_slots(&self, group_slot: GroupSlot) -> impl Iterator<Item = ThreadSlot> {
        let slots = self.residents.groups[group_slot.0].slots.iter().copied();
        slots.filter(move |&slot| self.is_live_in(slot, group_slot))
    }

    /// Takes a thread's signal, which `dword` describes. If that opens the barrier, the threads that
    /// wait for it are notified.
    pub fn signal_barrier(&mut self, slot: ThreadSlot, dword: u32) -> Result<bool, DispatchError> {
        let program = &self.job.programs[self.programs[slot.0]];
        if program.barriers == 0 {
            let location = self.location_of(slot);
            return Err(DispatchError::State(format!(
                "the kernel uses a barrier, but the dispatch gives its groups none\n{location}"
            )));
        }
        let group_slot = self.group_of(slot);
        let has_names =
            program.barriers > 1 && self.job.machine.isa.generation.caps().has_named_barriers;
        let signal = match has_names {
            true => BarrierSignal::named(dword),
            false => BarrierSignal::of_group(program.threads_per_group),
        };
        let Some(consumers) = self.residents.groups[group_slot.0]
            .barriers
            .signal(signal, slot)
        else {
            return Ok(false);
        };
        for slot in consumers.filter(|&slot| self.owners[slot.0] == Some(group_slot)) {
            self.threads[slot.0].notify(signal.id);
        }
        Ok(true)
    }

    /// Ends a thread, and returns whether it was its group's last.
    pub fn end(&mut self, slot: ThreadSlot) -> bool {
        let group_slot = self.group_of(slot);
        let resident = &mut self.residents.groups[group_slot.0];
        self.owners[slot.0] = None;
        resident.live -= 1;
        self.live_threads -= 1;
        self.ended_threads += 1;
        if resident.live == 0 {
            self.ended.extend(resident.group.take());
            self.vacant.push(group_slot);
            program_state(&mut self.program_states, self.job, self.programs[slot.0]).live_groups -=
                1;
            self.ended_groups += 1;
        }
        resident.live == 0
    }

    /// The host memory that waits for the commit, in cache lines or their like.
    pub fn backlog(&self) -> usize {
        let program_states = self.program_states.iter().flatten();
        program_states.map(|state| state.ports.data.backlog()).sum()
    }

    /// Applies the stores and atomics.
    pub fn commit(&mut self, memory: &mut Memory) -> Result<(), DispatchError> {
        for state in self.program_states.iter_mut().flatten() {
            state.ports.data.commit(memory, |thread, at, bytes| {
                self.threads[SlotLocation::slot_of(self.job.machine, thread).0].receive(at, bytes)
            })?;
        }
        Ok(())
    }

    pub fn add_to(&self, totals: &mut Totals) {
        for (state, (memory, counters, traffic)) in
            self.program_states.iter().zip(&mut totals.programs)
        {
            let Some(state) = state else { continue };
            *memory += state.ports.data.counters;
            totals.memory += state.ports.data.counters;
            state.sites.add_to(traffic);
            for (total, own) in counters.iter_mut().zip(&state.counters) {
                *total += own;
                total.cycles[Stall::Active as usize] += own.executions;
            }
        }
    }

    /// Identifies the live thread in a slot, for reports.
    pub fn witness(&self, slot: ThreadSlot) -> Witness {
        let resident = &self.residents.groups[self.group_of(slot).0];
        let group = resident.group.as_ref();
        Witness {
            lane: None,
            stage: self.job.programs[self.programs[slot.0]].layout.stage,
            group: group.map_or([0; 3], |group| self.job.stages.id(group)),
            thread: (resident.slots.iter().position(|&own| own == slot)).unwrap_or(0) as u32,
        }
    }

    fn location_of(&self, slot: ThreadSlot) -> Box<ThreadLocation> {
        let program = self.job.programs[self.programs[slot.0]].kernel.program();
        let instruction = program.instructions.get(self.threads[slot.0].next().get());
        Box::new(ThreadLocation {
            thread: self.witness(slot),
            instruction: instruction.map(|(offset, instruction)| {
                (*offset, format!("{:#}", instruction.display(program.isa)))
            }),
        })
    }

    pub fn fault(&self, slot: ThreadSlot, fault: Box<Fault>) -> DispatchError {
        DispatchError::Fault {
            fault,
            place: self.location_of(slot),
        }
    }

    /// The error for a subslice in which no thread can run, or `None` if the subslice is empty.
    pub fn deadlock(&self) -> Option<DispatchError> {
        let slot = ThreadSlot(self.owners.iter().position(Option::is_some)?);
        let resident = &self.residents.groups[self.group_of(slot).0];
        let is_live =
            |&thread: &usize| self.owners[resident.slots[thread].0] == self.owners[slot.0];
        let (waiting, ended) = (0..resident.slots.len()).partition(is_live);
        Some(DispatchError::Deadlock {
            waiting,
            ended,
            place: self.location_of(slot),
        })
    }

    /// Where one of the threads stands, unless the subslice is empty.
    pub fn live_thread(&self) -> Option<Box<ThreadLocation>> {
        let slot = ThreadSlot(self.owners.iter().position(Option::is_some)?);
        Some(self.location_of(slot))
    }
}

#[inline(always)]
fn program_state<'a, S>(
    program_states: &'a mut [Option<Box<ProgramState>>],
    job: &Job<S>,
    program: ProgramIndex,
) -> &'a mut ProgramState {
    match &mut program_states[program.0] {
        Some(state) => state,
        vacant => ProgramState::insert(vacant, job, program),
    }
}
