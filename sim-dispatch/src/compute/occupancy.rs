//! What a workgroup takes of a subslice, and so how many fit.

use eusim_core::counters::{Occupancy, OccupancyLimit};
use eusim_core::dispatch::ComputeDispatch;
use eusim_core::limiter::Shortage;
use eusim_core::machine::{Allocation, Machine};
use eusim_core::size::{Bytes, Grfs};

use crate::DispatchError;

/// What the state asks for each group.
#[derive(Clone, Copy, Default)]
pub(crate) struct GroupNeeds {
    /// The registers of each thread.
    pub grfs: Grfs,
    pub threads: u32,
    pub slm: Bytes,
    /// The SLM that the state prefers for all of a subslice's groups together.
    pub preferred_slm: Option<Bytes>,
    pub barriers: u32,
}

pub(crate) struct Demand {
    pub allocation: Allocation,
    /// A group's SLM, rounded up to a size that the hardware allocates.
    pub slm: Bytes,
    /// A subslice's thread slots, at this allocation.
    pub slots: u32,
    /// The groups that a subslice's SLM, barriers and group limit allow. Thread slots are counted
    /// apart, since a thread gives its slot back before its group ends.
    pub groups: u32,
    /// What keeps a full subslice from holding another group.
    pub shortage: Shortage,
    pub occupancy: Occupancy,
}

impl Demand {
    pub fn new(
        machine: &Machine,
        state: &ComputeDispatch,
        groups: u64,
    ) -> Result<Self, DispatchError> {
        let needs = GroupNeeds {
            grfs: state.grfs,
            threads: state.threads_per_group,
            slm: state.slm,
            preferred_slm: state.preferred_slm,
            barriers: state.barriers,
        };
        Self::of_group(machine, needs, groups)
    }

    pub fn of_group(
        machine: &Machine,
        needs: GroupNeeds,
        groups: u64,
    ) -> Result<Self, DispatchError> {
        let GroupNeeds {
            grfs,
            threads,
            slm: asked_slm,
            preferred_slm,
            barriers,
        } = needs;
        let refusal = |demand: String| {
            DispatchError::State(format!("{demand}, which {} cannot give", machine.name))
        };
        let allocation = machine.eu.allocation(grfs);
        let allocation =
            allocation.ok_or_else(|| refusal(format!("a thread needs {} registers", grfs.0)))?;
        let slm = machine.slm.allocation(asked_slm);
        let slm =
            slm.ok_or_else(|| refusal(format!("a group needs {} bytes of SLM", asked_slm.0)))?;
        let slots = machine.subslice.eus * allocation.threads;
        if threads == 0 {
            return Err(DispatchError::State("a group has no threads".into()));
        }

        // A preference for less SLM than one group needs gives way to the group.
        let shared_slm = preferred_slm.map_or(machine.slm.size, |preferred| {
            preferred.max(slm).min(machine.slm.size)
        });
        let fitting = |supply: u32, demand| supply.checked_div(demand).unwrap_or(u32::MAX);
        let limits = [
            (fitting(slots, threads), OccupancyLimit::ThreadSlots),
            (fitting(shared_slm.0, slm.0), OccupancyLimit::Slm),
            (
                fitting(machine.subslice.barriers, barriers),
                OccupancyLimit::Barriers,
            ),
            (machine.subslice.max_groups, OccupancyLimit::Groups),
        ];
        let (groups_per_subslice, limit) =
            limits.into_iter().fold(
                limits[0],
                |least, next| if next.0 < least.0 { next } else { least },
            );
        if groups_per_subslice == 0 {
            let slm = slm.0;
            return Err(refusal(format!(
                "a group needs {threads} threads, {slm} bytes of SLM and {barriers} barriers on one subslice"
            )));
        }
        let capacity = u64::from(groups_per_subslice * machine.subslices);
        let occupancy = Occupancy {
            groups_per_subslice,
            threads: capacity.min(groups) as u32 * threads,
            thread_slots: slots * machine.subslices,
            limit: if groups < capacity {
                OccupancyLimit::WorkSize
            } else {
                limit
            },
        };
        let groups = limits[1..]
            .iter()
            .map(|&(groups, _)| groups)
            .fold(slots, u32::min);
        Ok(Self {
            allocation,
            slm,
            slots,
            groups,
            shortage: match limit {
                OccupancyLimit::Slm => Shortage::Slm,
                OccupancyLimit::Barriers => Shortage::Barriers,
                OccupancyLimit::Groups => Shortage::Groups,
                OccupancyLimit::ThreadSlots | OccupancyLimit::WorkSize => Shortage::ThreadSlots,
            },
            occupancy,
        })
    }
}
