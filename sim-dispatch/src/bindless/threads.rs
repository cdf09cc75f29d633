//! What a thread that holds stacks starts with, and its spawn messages.

use std::ops::Range;

use eusim_core::bits::set_bits;
use eusim_eu::{Call, Fault};
use eusim_isa::message::{Graphics, Spawn};
use eusim_units::Requester;

use super::buckets::Target;
use super::callees::Callees;
use crate::DispatchError;
use crate::compute::ComputeThreads;
use crate::job::{Group, Masks, Position, Stages};
use crate::payload::ThreadWork;

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// A compute group, with its ID.
    Walker([u32; 3]),
    Spawn(Target),
}

pub(super) struct Work {
    pub subslice: usize,
    origin: Origin,
    /// The stack ID of each lane of the group, until a spawn message takes it.
    stacks: Vec<Option<u16>>,
    /// The stacks that spawn messages have taken, each with its target, or `None` if it is
    /// released.
    pub handed_on: Vec<(u16, Option<Target>)>,
}

impl Work {
    pub fn new(subslice: usize, origin: Origin, stacks: Vec<Option<u16>>) -> Self {
        Self {
            subslice,
            origin,
            stacks,
            handed_on: Vec::new(),
        }
    }

    pub fn lanes(&self) -> usize {
        self.stacks.iter().flatten().count()
    }
}

pub(super) struct BindlessThreads<'a, 'b> {
    /// The walker's threads, whose program comes before the callees.
    pub root: Option<ComputeThreads<'a>>,
    pub callees: &'a Callees<'b>,
}

impl Stages for BindlessThreads<'_, '_> {
    type Work = Work;

    fn fill(&self, group: &Group<Work>, position: &Position, grfs: &mut [u8]) -> Masks {
        let stacks = &group.work.stacks;
        let target = match (group.work.origin, &self.root) {
            (Origin::Spawn(target), _) => target,
            (Origin::Walker(id), Some(root)) => return root.start(id, stacks, position, grfs),
            (Origin::Walker(_), None) => unreachable!("only a walker has groups"),
        };
        let (filler, _) = &self.callees[group.program.0 - usize::from(self.root.is_some())];
        let work = ThreadWork::Spawned {
            record: target.record,
            global_arguments: target.global_arguments,
            stacks,
        };
        let dispatch = u32::MAX >> (32 - stacks.len());
        filler.fill(work, dispatch, position, grfs);
        Masks {
            dispatch,
            vector: None,
        }
    }

    fn misfit(&self) -> Option<DispatchError> {
        let callees = self
            .callees
            .iter()
            .filter_map(|(_, (filler, _))| filler.misfit());
        self.root
            .iter()
            .filter_map(|root| root.misfit())
            .chain(callees)
            .next()
    }

    fn id(&self, group: &Group<Work>) -> [u32; 3] {
        match group.work.origin {
            Origin::Walker(id) => id,
            Origin::Spawn(_) => [group.number as u32, 0, 0],
        }
    }

    fn serve(&self, work: &mut Work, call: Call, from: &Requester) -> Result<(), Fault> {
        let Graphics::Spawn(spawn) = *call.message else {
            return Err(Fault::WrongStage(*call.message));
        };
        let (payload, lanes): (&[u8], usize) =
            (bytemuck::cast_slice(call.payload), spawn.lanes.into());
        let (needed, given) = (spawn.record(lanes - 1).end, payload.len());
        if needed > given {
            return Err(Fault::ShortMessage {
                part: "payload",
                needed,
                given,
            });
        }
        let qword = |bytes: Range<usize>| bytemuck::pod_read_unaligned::<u64>(&payload[bytes]);
        let header = qword(Spawn::HEADER);
        for lane in set_bits(call.mask).take_while(|&lane| lane < lanes) {
            let stack = bytemuck::pod_read_unaligned(&payload[spawn.stack(lane)]);
            let held = work.stacks.iter_mut().find(|held| **held == Some(stack));
            *held.ok_or(Fault::ForeignStack(stack))? = None;
            let target = (header & Spawn::RELEASE == 0).then(|| Target {
                record: qword(spawn.record(lane)),
                global_arguments: header,
            });
            // Check the record's address now: the dispatcher reads it later, when a fault could no
            // longer name the thread.
            if let Some(target) = target {
                from.memory.get::<u64>(target.record)?;
            }
            work.handed_on.push((stack, target));
        }
        Ok(())
    }
}
