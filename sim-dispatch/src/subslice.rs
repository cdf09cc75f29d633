//! The state of a subslice: its resident groups, with their threads, SLM and barriers.

use eusim_core::counters::InstructionCounters;
use eusim_core::finding::Witness;
use eusim_eu::{Call, Context, Fault, Launch, Pipeline, Ports, Thread, ThreadStart};
use eusim_isa::message::BarrierSignal;
use eusim_units::{Memory, Requester};

use crate::DispatchError;
use crate::barrier::Barriers;
use crate::error::Place;
use crate::job::{Group, Job, Position, Program, Source, Stages, Totals};
use crate::topology::Seat;

/// The state of a group slot, and of the group that is resident in it.
struct Resident<W> {
    group: Option<Group<W>>,
    /// The thread slots of the group's threads, in order.
    slots: Vec<usize>,
    live: u32,
    barriers: Barriers,
}

struct Residents<'a, S: Stages> {
    stages: &'a S,
    places: Vec<Resident<S::Work>>,
}

impl<S: Stages> Pipeline for Residents<'_, S> {
    fn serve(&mut self, place: usize, call: Call, from: &Requester) -> Result<(), Fault> {
        let group = self.places[place].group.as_mut();
        let group = group.expect("a live thread's group is resident");
        self.stages.serve(&mut group.work, call, from)
    }
}

/// What the subslice keeps for one program, whose bindings its ports remember.
struct Tenant {
    ports: Ports,
    counters: Vec<InstructionCounters>,
    live_groups: u32,
}

pub(crate) struct Subslice<'a, S: Stages> {
    job: &'a Job<'a, S>,
    pub number: u32,
    /// The thread in each thread slot. Slots are made as they are first needed.
    pub threads: Vec<Thread>,
    /// The group of the thread in each thread slot, if that thread is live.
    owners: Vec<Option<usize>>,
    /// The program that each slot runs, or last ran.
    programs: Vec<usize>,
    /// The group slots. A group's slot number also says which part of `slm` is its own.
    residents: Residents<'a, S>,
    vacant: Vec<usize>,
    slm: Vec<u8>,
    /// The state of each program, made when it is first needed.
    tenants: Vec<Option<Box<Tenant>>>,
    live_threads: u32,
    /// The groups that have ended since the last commit.
    ended: Vec<Group<S::Work>>,
    pub ended_threads: u64,
    pub ended_groups: u64,
}

impl<'a, S: Stages> Subslice<'a, S> {
    pub fn new(job: &'a Job<'a, S>, number: u32) -> Self {
        Self {
            job,
            number,
            threads: Vec::new(),
            owners: Vec::new(),
            programs: Vec::new(),
            residents: Residents {
                stages: job.stages,
                places: Vec::new(),
            },
            vacant: Vec::new(),
            slm: Vec::new(),
            tenants: job.programs.0.iter().map(|_| None).collect(),
            live_threads: 0,
            ended: Vec::new(),
            ended_threads: 0,
            ended_groups: 0,
        }
    }

    pub fn has_room(&self, program: usize) -> bool {
        let tenant = self.tenants.get(program).and_then(Option::as_ref);
        let program = &self.job.programs[program];
        tenant.is_none_or(|tenant| tenant.live_groups < program.most_groups)
            && self.live_threads + program.threads_per_group <= self.job.room.slots
    }

    /// Gives a group its thread slots and a group slot. Its threads must be launched before they
    /// run.
    pub fn place(&mut self, group: Group<S::Work>) -> usize {
        let job = self.job;
        let program = &job.programs[group.program];
        let place = self.vacant.pop().unwrap_or_else(|| self.add_place());
        self.residents.places[place].slots.clear();
        let mut slot = 0;
        for _ in 0..program.threads_per_group {
            slot = self.free_slot(program, slot);
            (self.owners[slot], self.programs[slot]) = (Some(place), group.program);
            self.residents.places[place].slots.push(slot);
        }
        if self.tenants.len() <= group.program {
            self.tenants.resize_with(group.program + 1, || None);
        }
        tenant(&mut self.tenants, job, group.program).live_groups += 1;
        self.live_threads += program.threads_per_group;
        let resident = &mut self.residents.places[place];
        (resident.group, resident.live) = (Some(group), program.threads_per_group);
        resident.barriers.reset();
        place
    }

    /// Fills the registers of a group's threads.
    pub fn launch(&mut self, place: usize) {
        let (job, resident) = (self.job, &self.residents.places[place]);
        let group = resident.group.as_ref().expect("it has just been placed");
        let (program, slm) = (&job.programs[group.program], job.room.slm.get());
        let id = job.stages.id(group);
        for (index, &slot) in (0..).zip(&resident.slots) {
            let (thread, seat) = (
                &mut self.threads[slot],
                Seat::new(job.machine, self.number, slot),
            );
            let grfs = thread.registers.grfs_mut();
            let serial = (group.number)
                .wrapping_mul(program.threads_per_group.into())
                .wrapping_add(index.into());
            job.garbage.refill(grfs, program.kernel.reads(), serial);
            let position = Position {
                thread: index,
                place: place as u32,
                slot: slot as u32,
                hardware_thread: seat.hardware_thread(job.machine),
            };
            let masks = job.stages.fill(group, &position, grfs);
            job.garbage.refill(grfs, &program.corrupted, serial);
            thread.launch(Launch {
                entry: program.entry,
                dispatch_mask: masks.dispatch,
                vector_mask: masks.vector,
                group: place,
                number: index,
                topology: seat.state_register(job.machine.isa.generation),
                logical_subslice: seat.subslice,
                retain_denormals: program.retain_denormals,
                alternate_floats: program.alternate_floats,
                slm: place * slm..place * slm + program.slm.get(),
            });
            thread.observer = program.observer.dispatched(&ThreadStart {
                kernel: program.kernel,
                registers: &thread.registers,
                delivered: &program.delivered,
                group: id,
                thread: index,
            });
        }
    }

    fn add_place(&mut self) -> usize {
        let (places, used) = (&mut self.residents.places, self.slm.len());
        self.slm.resize(used + self.job.room.slm.get(), 0);
        self.job.garbage.fill(&mut self.slm[used..]);
        places.push(Resident {
            group: None,
            slots: Vec::new(),
            live: 0,
            barriers: Barriers::default(),
        });
        places.len() - 1
    }

    fn free_slot(&mut self, program: &Program, from: usize) -> usize {
        if let Some(found) = self.owners[from..].iter().position(Option::is_none) {
            return from + found;
        }
        let (machine, slot) = (self.job.machine, self.threads.len());
        let mut thread = Thread::new(
            program.kernel,
            self.job.room.grfs.bytes(machine.isa.generation),
            Seat::new(machine, self.number, slot).hardware_thread(machine),
        );
        self.job.garbage.fill(thread.registers.grfs_mut());
        self.threads.push(thread);
        self.owners.push(None);
        self.programs.push(0);
        slot
    }

    /// Borrows the threads, the execution context of one program, and that program's counters.
    #[inline]
    pub fn split<'b>(
        &'b mut self,
        program: usize,
        memory: &'b Memory,
    ) -> (&'b mut [Thread], Context<'b>, &'b mut [InstructionCounters]) {
        let tenant = tenant(&mut self.tenants, self.job, program);
        let program = &self.job.programs[program];
        let context = Context {
            kernel: program.kernel,
            memory,
            bindings: &program.bindings,
            ports: &mut tenant.ports,
            pipeline: &mut self.residents,
            slm: &mut self.slm,
        };
        (&mut self.threads, context, &mut tenant.counters)
    }

    /// The program that a slot runs, or last ran.
    #[inline]
    pub fn program_in(&self, slot: usize) -> usize {
        self.programs[slot]
    }

    /// The group slot of a live thread.
    pub fn group_of(&self, slot: usize) -> usize {
        self.owners[slot].expect("only a live thread executes")
    }

    pub fn is_live_in(&self, slot: usize, place: usize) -> bool {
        self.owners[slot] == Some(place)
    }

    /// The slots of a group's threads that have not ended.
    pub fn live_slots(&self, place: usize) -> impl Iterator<Item = usize> {
        let slots = self.residents.places[place].slots.iter().copied();
        slots.filter(move |&slot| self.is_live_in(slot, place))
    }

    /// Takes a thread's signal, which `dword` describes. If that opens the barrier, the threads that
    /// wait for it are notified.
    pub fn signal_barrier(&mut self, slot: usize, dword: u32) -> Result<bool, DispatchError> {
        let program = &self.job.programs[self.programs[slot]];
        if program.barriers == 0 {
            let place = self.place_of(slot);
            return Err(DispatchError::State(format!(
                "the kernel uses a barrier, but the dispatch gives its groups none\n{place}"
            )));
        }
        let place = self.group_of(slot);
        let has_names =
            program.barriers > 1 && self.job.machine.isa.generation.caps().has_named_barriers;
        let signal = match has_names {
            true => BarrierSignal::named(dword),
            false => BarrierSignal::of_group(program.threads_per_group),
        };
        let Some(consumers) = self.residents.places[place].barriers.signal(signal, slot) else {
            return Ok(false);
        };
        for slot in consumers.filter(|&slot| self.owners[slot] == Some(place)) {
            self.threads[slot].notify(signal.id);
        }
        Ok(true)
    }

    pub fn end(&mut self, slot: usize) {
        let place = self.group_of(slot);
        let resident = &mut self.residents.places[place];
        self.owners[slot] = None;
        resident.live -= 1;
        self.live_threads -= 1;
        self.ended_threads += 1;
        if resident.live == 0 {
            self.ended.extend(resident.group.take());
            self.vacant.push(place);
            tenant(&mut self.tenants, self.job, self.programs[slot]).live_groups -= 1;
            self.ended_groups += 1;
        }
    }

    /// The host memory that waits for the commit, in cache lines or their like.
    pub fn backlog(&self) -> usize {
        let tenants = self.tenants.iter().flatten();
        tenants.map(|tenant| tenant.ports.data.backlog()).sum()
    }

    /// Applies the stores and atomics, and gives the groups that have ended back to their source.
    pub fn commit(
        &mut self,
        memory: &mut Memory,
        source: &mut impl Source<Work = S::Work>,
    ) -> Result<(), DispatchError> {
        for tenant in self.tenants.iter_mut().flatten() {
            tenant.ports.data.commit(memory, |thread, at, bytes| {
                self.threads[Seat::slot_of(self.job.machine, thread)].receive(at, bytes)
            })?;
        }
        let mut ended = self.ended.drain(..);
        ended.try_for_each(|group| source.retire(group, memory))
    }

    pub fn add_to(&self, totals: &mut Totals) {
        for (tenant, (memory, counters)) in self.tenants.iter().zip(&mut totals.programs) {
            let Some(tenant) = tenant else { continue };
            *memory += tenant.ports.data.counters;
            totals.memory += tenant.ports.data.counters;
            for (total, own) in counters.iter_mut().zip(&tenant.counters) {
                *total += own;
            }
        }
    }

    /// Identifies the live thread in a slot, for reports.
    pub fn witness(&self, slot: usize) -> Witness {
        let resident = &self.residents.places[self.group_of(slot)];
        let group = resident.group.as_ref();
        Witness {
            lane: None,
            stage: self.job.programs[self.programs[slot]].layout.stage,
            group: group.map_or([0; 3], |group| self.job.stages.id(group)),
            thread: (resident.slots.iter().position(|&own| own == slot)).unwrap_or(0) as u32,
        }
    }

    fn place_of(&self, slot: usize) -> Box<Place> {
        let program = self.job.programs[self.programs[slot]].kernel.program();
        let instruction = program.instructions.get(self.threads[slot].next().get());
        Box::new(Place {
            thread: self.witness(slot),
            instruction: instruction.map(|(offset, instruction)| {
                (*offset, format!("{:#}", instruction.display(program.isa)))
            }),
        })
    }

    pub fn fault(&self, slot: usize, fault: Box<Fault>) -> DispatchError {
        DispatchError::Fault {
            fault,
            place: self.place_of(slot),
        }
    }

    /// The error for a subslice in which no thread can run, or `None` if the subslice is empty.
    pub fn deadlock(&self) -> Option<DispatchError> {
        let slot = self.owners.iter().position(Option::is_some)?;
        let resident = &self.residents.places[self.group_of(slot)];
        let is_live = |&thread: &usize| self.owners[resident.slots[thread]] == self.owners[slot];
        let (waiting, ended) = (0..resident.slots.len()).partition(is_live);
        Some(DispatchError::Deadlock {
            waiting,
            ended,
            place: self.place_of(slot),
        })
    }

    /// Where one of the threads stands, unless the subslice is empty.
    pub fn live_thread(&self) -> Option<Box<Place>> {
        let slot = self.owners.iter().position(Option::is_some)?;
        Some(self.place_of(slot))
    }
}

#[inline]
fn tenant<'a, S>(
    tenants: &'a mut [Option<Box<Tenant>>],
    job: &Job<S>,
    program: usize,
) -> &'a mut Tenant {
    tenants[program].get_or_insert_with(|| {
        Box::new(Tenant {
            ports: Ports::default(),
            counters: vec![InstructionCounters::default(); job.programs[program].instructions()],
            live_groups: 0,
        })
    })
}
