//! What a compute thread starts with.

use eusim_core::dispatch::ComputeDispatch;
use eusim_core::layout::Layout;
use eusim_eu::{Call, Fault};
use eusim_units::{Memory, Requester};

use super::walker::dispatch_mask;
use crate::DispatchError;
use crate::job::{Group, Masks, Position, Stages};
use crate::payload::{Filler, Inputs, ThreadWork};

pub(crate) struct ComputeThreads<'a> {
    state: &'a ComputeDispatch,
    filler: Filler<'a>,
}

impl<'a> ComputeThreads<'a> {
    pub fn new(
        layout: &Layout,
        state: &'a ComputeDispatch,
        memory: &Memory,
    ) -> Result<Self, DispatchError> {
        let filler = Filler::new(layout, Inputs::of_dispatch(layout, state, memory)?);
        Ok(Self { state, filler })
    }

    /// Fills a thread of a `group`. `stacks` has the stack ID of each of the group's lanes, or none.
    #[inline]
    pub fn start(
        &self,
        group: [u32; 3],
        stacks: &[Option<u16>],
        position: &Position,
        grfs: &mut [u8],
    ) -> Masks {
        let first_lane = position.thread * self.state.payload.simd.lanes();
        let stacks = stacks.get(first_lane as usize..).unwrap_or_default();
        let dispatch = dispatch_mask(self.state, position.thread);
        let work = ThreadWork::Compute { group, stacks };
        self.filler.fill(work, dispatch, position, grfs);
        Masks {
            dispatch,
            vector: None,
        }
    }
}

impl Stages for ComputeThreads<'_> {
    /// The group's ID.
    type Work = [u32; 3];

    fn fill(&self, group: &Group<[u32; 3]>, position: &Position, grfs: &mut [u8]) -> Masks {
        self.start(group.work, &[], position, grfs)
    }

    fn misfit(&self) -> Option<DispatchError> {
        self.filler.misfit()
    }

    fn id(&self, group: &Group<[u32; 3]>) -> [u32; 3] {
        group.work
    }

    fn serve(&self, _: &mut [u32; 3], call: Call, _: &Requester) -> Result<(), Fault> {
        Err(Fault::WrongStage(*call.message))
    }
}
