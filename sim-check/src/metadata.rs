//! What a zebin's metadata requires of a dispatch, held against the dispatch state.
//!
//! These faults leave every payload field in its place, so no read shows them.

use eusim_core::dispatch::{ComputeDispatch, WalkOrder};
use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_isa::container::ze_info::{ArgumentType, KernelInfo};

/// The most work-items in a group.
const MOST_ITEMS: u32 = 1024;

/// A compute dispatch, beside the metadata of its kernel.
pub struct Requirements<'a> {
    pub info: &'a KernelInfo,
    /// The local size that the kernel was enqueued with.
    pub local_size: [u32; 3],
    /// The state. Its walk order must be that of the local IDs, even if the driver writes them.
    pub state: &'a ComputeDispatch,
    pub machine: &'a Machine,
}

impl Requirements<'_> {
    /// One finding, which names every requirement that the state does not meet.
    pub(crate) fn unmet(&self) -> Option<Finding> {
        let all = [self.walk_order(), self.shape(), self.items(), self.slm()];
        let unmet = Vec::from_iter(all.into_iter().flatten());
        let help = "program the dispatch as the kernel's `.ze_info` asks";
        (!unmet.is_empty()).then(|| Finding::new("unmet-requirement", unmet.join("; "), help))
    }

    fn walk_order(&self) -> Option<String> {
        let required = self.info.required_walk_order()?;
        let (given, size) = (self.state.walk_order, self.local_size);
        // A dimension of size 1 may stand anywhere in the order.
        let walked = |axes: &[usize]| {
            let is_long = |&axis: &usize| size.get(axis).is_some_and(|&length| length > 1);
            Vec::from_iter(axes.iter().copied().filter(is_long))
        };
        let is_untiled = |item| given.local_id(size, item) == WalkOrder::Yxz.local_id(size, item);
        let is_met = walked(&given.axes()).starts_with(&walked(&required))
            && (given != WalkOrder::TileY || (0..items(size).min(MOST_ITEMS)).all(is_untiled));
        let names = required
            .iter()
            .filter_map(|&axis| ['x', 'y', 'z'].get(axis));
        (!is_met && !self.info.per_thread_payload_arguments.is_empty()).then(|| {
            format!(
                "the kernel requires the walk order {}, but its local IDs are in the order {}",
                String::from_iter(names),
                format!("{given:?}").to_lowercase()
            )
        })
    }

    /// The walker must count local IDs up to the size that the kernel requires, or is told.
    fn shape(&self) -> Option<String> {
        let is_told = self.info.payload_arguments.iter().any(|argument| {
            matches!(
                argument.arg_type,
                ArgumentType::LocalSize | ArgumentType::EnqueuedLocalSize
            )
        });
        let size = (self.required_size()).or(is_told.then_some(self.local_size))?;
        let (given, emits) = (self.state.local_size, self.state.payload.emit_local_id);
        (0..3).any(|axis| emits[axis] && given[axis] != size[axis]).then(|| {
            format!("the kernel's local size is {size:?}, but the walker makes local IDs for {given:?}")
        })
    }

    fn items(&self) -> Option<String> {
        let (state, required) = (self.state, items(self.required_size()?));
        let lanes = state.payload.simd.lanes();
        let in_last = (state.right_mask << (32 - lanes)).count_ones();
        let in_others = u64::from(state.threads_per_group.checked_sub(1)?) * u64::from(lanes);
        let given = in_others + u64::from(in_last);
        (given != u64::from(required)).then(|| {
            format!(
                "the kernel requires groups of {required} work-items, but the thread count and the right mask make {given}"
            )
        })
    }

    fn slm(&self) -> Option<String> {
        let (required, asked) = (self.info.execution_env.slm_size, self.state.slm);
        let given = self.machine.slm.allocation(asked)?;
        (given < required).then(|| {
            format!(
                "the kernel requires {} bytes of SLM, but each group has {}",
                required.0, given.0
            )
        })
    }

    fn required_size(&self) -> Option<[u32; 3]> {
        (self.info.execution_env.required_work_group_size).filter(|&size| size != [0; 3])
    }
}

fn items(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}
