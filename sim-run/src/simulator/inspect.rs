//! Runs a dispatch so that it can be looked at afterwards, with the memory that it started from.

use std::ops::ControlFlow;
use std::sync::Arc;

use eusim_compare::dispatch::{Changes, Executed, Halt};
use eusim_core::dispatch::GpuAddress;
use eusim_dispatch::{DispatchError, Gpu};
use eusim_units::Memory;

use super::prepare::{Prepared, Preparer};
use super::submission::Submission;
use super::{Counted, Spawning, execute};
use crate::record::Counters;

/// Sees each dispatch after it has run, and may end the run. It must have dropped every clone of
/// its argument by the time that it returns.
pub type Inspector = Arc<dyn Fn(Arc<Executed>) -> ControlFlow<()> + Send + Sync>;

/// Runs a submission, and shows it to `witness` and to the plan's inspector, if there are any.
pub(super) fn execute_inspected(
    gpu: &mut Gpu,
    memory: &mut Memory,
    Submission {
        work,
        role,
        compiled_for,
        ..
    }: &Submission,
    kernels: &boxcar::Vec<Prepared>,
    (spawning, preparer): (Option<Spawning>, &mut Preparer),
    witness: Option<&mut dyn FnMut(&Executed)>,
) -> Result<Counted, DispatchError> {
    let inspector = preparer.plan.inspector.clone();
    if inspector.is_none() && witness.is_none() {
        return execute(gpu, memory, work, kernels, (spawning, preparer));
    }
    let own = kernels.iter().map(|(_, own)| own);
    let (described, code) = own
        .map(|own| (preparer.record[own.id].kernel.clone(), own.code.clone()))
        .unzip();
    let (base, is_repeatable) = (Arc::new(std::mem::take(memory)), spawning.is_none());
    let buffers = Vec::from_iter(base.buffers_within(0..GpuAddress::MAX));
    let mut overlay = Memory::over(&base);
    let counted = execute(gpu, &mut overlay, work, kernels, (spawning, preparer));
    let written = Vec::from_iter(overlay.written().map(|(page, _)| page));
    let counters = counted.iter().flat_map(|(counters, _)| counters);
    let executed = Arc::new(Executed {
        number: preparer.record.dispatches,
        role: *role,
        work: work.clone(),
        kernels: described,
        code,
        info: compiled_for.metadata.as_ref().map(|own| own.info.clone()),
        changes: Changes::new(overlay, &base),
        memory: base,
        instructions: counters.map(Counters::instructions).sum(),
        halt: counted.as_ref().err().map(|error| Halt {
            message: error.to_string().lines().take(1).collect(),
            thread: error.place().map(|place| place.thread),
            is_hang: matches!(error, DispatchError::InstructionLimit { .. }),
        }),
        is_repeatable,
        buffers,
        machine: gpu.machine().clone(),
        options: gpu.options(),
    });
    if let (Ok(_), Some(witness)) = (&counted, witness) {
        witness(&executed);
    }
    let flow = match (&counted, inspector) {
        (Err(DispatchError::Interrupted { .. }), _) | (_, None) => ControlFlow::Continue(()),
        (_, Some(inspect)) => inspect(executed.clone()),
    };
    let executed = Arc::into_inner(executed).expect("the inspector has dropped the dispatch");
    *memory = Arc::into_inner(executed.memory).expect("the memories over it are gone");
    for page in written {
        // A page that got its own values again still counts as written, unless it was the rebinder's.
        match (executed.changes.0.get(&page), memory.get::<u8>(page)) {
            (Some([_, after]), _) => memory.write(page, after)?,
            (None, Ok(first)) => memory.write(page, &[first])?,
            (None, Err(_)) => {}
        }
    }
    match flow {
        ControlFlow::Continue(()) => counted,
        ControlFlow::Break(()) => Err(DispatchError::Interrupted {
            progress: Default::default(),
            place: None,
        }),
    }
}
