//! What one thread's payload is filled from.

use eusim_core::dispatch::GpuAddress;

use super::inputs::{ComputeThread, Inputs};
use crate::job::Position;
use crate::work::{Fragments, Invocation};

/// What a thread works on.
#[derive(Clone, Copy)]
pub(crate) enum ThreadWork<'a> {
    /// A part of a compute group. `stacks` is empty unless the bindless dispatcher gives them.
    Compute {
        group: [u32; 3],
        stacks: &'a [Option<u16>],
    },
    Invocations(&'a [Invocation]),
    Fragments(&'a Fragments),
    /// Lanes that a spawn message has sent to one shader record.
    Spawned {
        record: GpuAddress,
        global_arguments: GpuAddress,
        stacks: &'a [Option<u16>],
    },
}

pub(super) struct Thread<'a> {
    pub inputs: &'a Inputs<'a>,
    pub work: ThreadWork<'a>,
    pub position: &'a Position,
}

impl<'a> Thread<'a> {
    #[inline]
    pub fn in_group(&self) -> &'a ComputeThread {
        &self.inputs.compute_threads[self.position.thread as usize]
    }

    #[inline]
    pub fn group_id(&self) -> [u32; 3] {
        let ThreadWork::Compute { group, .. } = self.work else {
            unreachable!("only a compute layout has group IDs");
        };
        group
    }

    #[inline]
    pub fn invocations(&self) -> &'a [Invocation] {
        let ThreadWork::Invocations(invocations) = self.work else {
            unreachable!("only the stages that write to the URB have its fields");
        };
        invocations
    }

    #[inline]
    pub fn fragments(&self) -> &'a Fragments {
        let ThreadWork::Fragments(fragments) = self.work else {
            unreachable!("only a fragment layout has the fields of pixels");
        };
        fragments
    }

    /// The shader record, and the global arguments.
    #[inline]
    pub fn spawn_target(&self) -> [GpuAddress; 2] {
        let ThreadWork::Spawned {
            record,
            global_arguments,
            ..
        } = self.work
        else {
            unreachable!("only a bindless layout has a shader's arguments");
        };
        [record, global_arguments]
    }
}
