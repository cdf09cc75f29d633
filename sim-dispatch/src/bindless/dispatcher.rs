//! Gives each subslice its spawned threads and, where it has none, new lanes.

use std::collections::HashMap;

use eusim_core::bindless::Bindless;
use eusim_core::bits::set_bits;
use eusim_core::counters::KernelCounters;
use eusim_core::layout::Layout;
use eusim_units::Memory;
use eusim_units::timing::Cycle;

use super::buckets::{Bucket, Buckets, Target};
use super::roots::Roots;
use super::threads::{Origin, Work};
use crate::DispatchError;
use crate::compute::{Walker, dispatch_mask};
use crate::index::ProgramIndex;
use crate::job::{Group, Source};

/// The instructions that each spawned thread counts as, towards the instruction limit. An endless
/// chain of spawns would escape the limit otherwise, since each of its threads ends.
const THREAD_COST: u64 = 64;

/// A callback that adds the program of a new shader record, and returns its layout.
type AddCallee<'a> = &'a mut dyn FnMut(&mut Memory, [u32; 2]) -> Result<Layout, DispatchError>;

pub(super) struct Dispatcher<'a> {
    roots: Roots<'a>,
    walker: Option<Walker>,
    /// The root groups or lanes that have started.
    started: u64,
    subslices: Vec<Buckets>,
    add_callee: AddCallee<'a>,
    /// The program of each shader record, keyed by the record's contents.
    programs: HashMap<[u32; 2], ProgramIndex>,
    kernels: Vec<KernelCounters>,
    timeout: Cycle,
    /// The time of the latest request for a group. Threads that end before the next request count
    /// as having ended then.
    now: Cycle,
    instruction_limit: u64,
    threads_since_release: u64,
}

impl<'a> Dispatcher<'a> {
    /// `layout` is that of the walker's threads, if the roots are a walker's.
    pub fn new(
        (roots, layout): (Roots<'a>, Option<Layout>),
        subslices: u32,
        timeout: u32,
        instruction_limit: u64,
        add_callee: AddCallee<'a>,
    ) -> Self {
        Self {
            roots,
            walker: match roots {
                Roots::Walker { state, .. } => Some(Walker::new(state)),
                Roots::Lanes { .. } => None,
            },
            started: 0,
            subslices: (0..subslices).map(|_| Buckets::new()).collect(),
            add_callee,
            programs: HashMap::new(),
            kernels: Vec::from_iter(layout.map(KernelCounters::new)),
            timeout: timeout.into(),
            now: 0,
            instruction_limit,
            threads_since_release: 0,
        }
    }

    pub fn into_counters(self) -> Vec<KernelCounters> {
        self.kernels
    }

    fn add(
        &mut self,
        subslice: usize,
        target: Target,
        stack: u16,
        memory: &mut Memory,
    ) -> Result<(), DispatchError> {
        self.subslices[subslice].add(target, stack, || {
            let record = memory.get(target.record)?;
            if !self.programs.contains_key(&record) {
                self.programs
                    .insert(record, ProgramIndex(self.kernels.len()));
                self.kernels
                    .push(KernelCounters::new((self.add_callee)(memory, record)?));
            }
            let program = self.programs[&record];
            Ok(Bucket {
                program,
                lanes: self.kernels[program.0].layout.simd.lanes() as usize,
                stacks: Vec::new(),
                deadline: self.now + self.timeout,
            })
        })
    }

    /// Gives a subslice's free stacks to a root group, or to a thread's worth of root lanes.
    fn start(
        &mut self,
        subslice: usize,
        has_room: &impl Fn(ProgramIndex) -> bool,
        memory: &mut Memory,
    ) -> Result<Option<Group<Work>>, DispatchError> {
        let state = match self.roots {
            Roots::Walker { state, .. } => state,
            Roots::Lanes {
                count,
                record,
                global_arguments,
                prepare,
            } => {
                while self.started < count
                    && self.subslices[subslice].ready.is_empty()
                    && let Some(stack) = self.subslices[subslice].free.pop()
                {
                    prepare(memory, self.started, subslice as u32, stack)?;
                    self.add(
                        subslice,
                        Target {
                            record,
                            global_arguments,
                        },
                        stack,
                        memory,
                    )?;
                    self.started += 1;
                }
                return Ok(None);
            }
        };
        let (free, lanes) = (
            &mut self.subslices[subslice].free,
            state.payload.simd.lanes(),
        );
        let masks = (0..state.threads_per_group).map(|thread| dispatch_mask(state, thread));
        let needed: u32 = masks.clone().map(u32::count_ones).sum();
        let walker = self
            .walker
            .as_mut()
            .filter(|_| has_room(ProgramIndex(0)) && free.len() >= needed as usize);
        let Some(group) = walker
            .map(|walker| walker.next(memory, 0))
            .transpose()?
            .flatten()
        else {
            return Ok(None);
        };
        let mut stacks = vec![None; (state.threads_per_group * lanes) as usize];
        for (thread, mask) in stacks.chunks_mut(lanes as usize).zip(masks) {
            set_bits(mask).for_each(|lane| thread[lane] = free.pop());
        }
        self.started += 1;
        self.kernels[0].threads += u64::from(state.threads_per_group);
        Ok(Some(Group {
            program: ProgramIndex(0),
            number: group.number,
            ready: 0,
            work: Work::new(subslice, Origin::Walker(group.work), stacks),
        }))
    }

    fn spawned(
        &mut self,
        subslice: usize,
        has_room: &impl Fn(ProgramIndex) -> bool,
    ) -> Option<Group<Work>> {
        let buckets = &mut self.subslices[subslice];
        buckets.close(self.now);
        let fits = has_room(buckets.ready.front()?.1.program);
        let (target, bucket) = fits.then(|| buckets.ready.pop_front())??;
        let threads = &mut self.kernels[bucket.program.0].threads;
        *threads += 1;
        let stacks = bucket.stacks.into_iter().map(Some).collect();
        Some(Group {
            program: bucket.program,
            number: *threads - 1,
            ready: 0,
            work: Work::new(subslice, Origin::Spawn(target), stacks),
        })
    }

    /// Whether lanes are left to start, though nothing runs that could release a stack for them.
    fn is_starved(&self) -> bool {
        let all = match self.roots {
            Roots::Lanes { count, .. } => count,
            Roots::Walker { .. } => self.walker.as_ref().map_or(0, Walker::groups),
        };
        self.started < all && self.subslices.iter().all(|buckets| buckets.running == 0)
    }
}

impl Source for Dispatcher<'_> {
    type Work = Work;

    fn next(&mut self, _: &mut Memory, _: Cycle) -> Result<Option<Group<Work>>, DispatchError> {
        Ok(None)
    }

    fn next_on(
        &mut self,
        subslice: usize,
        has_room: impl Fn(ProgramIndex) -> bool,
        memory: &mut Memory,
        now: Cycle,
    ) -> Result<Option<Group<Work>>, DispatchError> {
        self.now = now;
        let mut group = self.spawned(subslice, &has_room);
        if group.is_none() && self.subslices[subslice].ready.is_empty() {
            group = self.start(subslice, &has_room, memory)?;
            group = group.or_else(|| self.spawned(subslice, &has_room));
        }
        match &group {
            Some(group) => {
                self.subslices[subslice].running += 1;
                self.kernels[group.program.0].invocations += group.work.lanes() as u64;
            }
            None if subslice + 1 == self.subslices.len() && self.is_starved() => {
                return Err(DispatchError::Bindless(format!(
                    "no subslice has enough of its {} stacks free for more lanes: each lane must spawn a shader or release its stack",
                    Bindless::STACKS
                )));
            }
            None => {}
        }
        Ok(group)
    }

    fn retire(&mut self, group: Group<Work>, memory: &mut Memory) -> Result<(), DispatchError> {
        let subslice = group.work.subslice;
        self.subslices[subslice].running -= 1;
        self.threads_since_release += 1;
        for (stack, target) in group.work.handed_on {
            match target {
                Some(target) => self.add(subslice, target, stack, memory)?,
                None => {
                    self.subslices[subslice].free.push(stack);
                    self.threads_since_release = 0;
                }
            }
        }
        match self.threads_since_release {
            threads if threads > self.instruction_limit / THREAD_COST => {
                Err(DispatchError::Bindless(format!(
                    "no stack has been released in {threads} threads: the shaders may call each other forever, or need a higher instruction limit"
                )))
            }
            _ => Ok(()),
        }
    }
}
