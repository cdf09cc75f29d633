//! The lanes with which a bindless dispatch starts.

use eusim_core::dispatch::{ComputeDispatch, GpuAddress};
use eusim_eu::{Kernel, Observer};
use eusim_units::{Memory, UnitError};

/// Where the first lanes come from.
#[derive(Clone, Copy)]
pub enum Roots<'a> {
    /// Compute groups, each of whose lanes gets a stack.
    Walker {
        code: (&'a Kernel, &'a dyn Observer),
        state: &'a ComputeDispatch,
    },
    /// Lanes that are spawned with no thread before them, so that a shader can run alone.
    Lanes {
        count: u64,
        record: GpuAddress,
        global_arguments: GpuAddress,
        prepare: Prepare<'a>,
    },
}

/// A callback that sets a root lane up before it is spawned. It gets the lane's number, its
/// subslice and its stack ID.
type Prepare<'a> = &'a dyn Fn(&mut Memory, u64, u32, u16) -> Result<(), UnitError>;
