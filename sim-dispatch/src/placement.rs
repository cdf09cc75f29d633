//! The policy by which thread groups go to subslices: round robin, passing over those with no room.

use std::sync::MutexGuard;

use eusim_units::Memory;
use eusim_units::timing::Cycle;

use crate::DispatchError;
use crate::index::ProgramIndex;
use crate::job::{Group, Source};

/// What placement asks of a subslice.
pub(crate) trait Capacity {
    /// Whether the subslice can take a group of this program now.
    fn has_room(&self, program: ProgramIndex) -> bool;

    /// Whether the subslice is known to refuse any group, so that none need be made for it.
    fn is_full(&self) -> bool {
        false
    }
}

pub(crate) struct RoundRobin<Work> {
    /// The groups that subslices have been given.
    pub placed: u64,
    /// The subslice that is next offered a group.
    turn: usize,
    /// The group that no subslice had room for. Later groups do not overtake it.
    waiting: Option<Group<Work>>,
}

impl<Work> RoundRobin<Work> {
    pub fn new() -> Self {
        Self {
            placed: 0,
            turn: 0,
            waiting: None,
        }
    }

    /// The program of the group that no subslice had room for.
    pub fn waiting(&self) -> Option<ProgramIndex> {
        self.waiting.as_ref().map(|group| group.program)
    }

    /// Calls `place` with each group and its subslice, until `source` has no more groups for now or
    /// every subslice has refused one.
    pub fn fill<T: Capacity>(
        &mut self,
        subslices: &mut [MutexGuard<T>],
        source: &mut impl Source<Work = Work>,
        memory: &mut Memory,
        now: Cycle,
        mut place: impl FnMut(&mut T, Group<Work>),
    ) -> Result<(), DispatchError> {
        let mut refusals = 0;
        while refusals < subslices.len() {
            let subslice = &mut *subslices[self.turn];
            if self.waiting.is_none() && !subslice.is_full() {
                self.waiting = source.next(memory, now)?;
                if self.waiting.is_none() {
                    break;
                }
            }
            match (self.waiting).take_if(|group| subslice.has_room(group.program)) {
                Some(group) => {
                    place(subslice, group);
                    (self.placed, refusals) = (self.placed + 1, 0);
                }
                None => refusals += 1,
            }
            self.turn = (self.turn + 1) % subslices.len();
        }

        // A group of bindless threads can run only on the subslice that holds its stacks.
        let mut before = None;
        while before.replace(self.placed) != Some(self.placed) {
            for (number, subslice) in subslices.iter_mut().enumerate() {
                let has_room = |program| subslice.has_room(program);
                if let Some(group) = source.next_on(number, has_room, memory, now)? {
                    place(subslice, group);
                    self.placed += 1;
                }
            }
        }
        Ok(())
    }
}
