//! Finds the code that a dispatch reaches through a register.
//!
//! A target may come from any buffer, as a function pointer does, so only execution can tell it.
//! The dispatch is therefore tried first, functionally and on a copy of memory, until it jumps to
//! no code that its kernel lacks.

use std::sync::Arc;

use eusim_core::dispatch::ComputeDispatch;
use eusim_device::LoadedKernel;
use eusim_dispatch::{DispatchError, Gpu};
use eusim_eu::Fault;
use eusim_units::Memory;

/// `loaded`, with all the code that this dispatch runs. Whatever else stops the rehearsal is left
/// for the real run to report.
pub(super) fn with_targets(
    gpu: &mut Gpu,
    memory: &mut Memory,
    loaded: &Arc<LoadedKernel>,
    state: &ComputeDispatch,
) -> Arc<LoadedKernel> {
    if !loaded.jumps_through_register() {
        return loaded.clone();
    }
    let original = Arc::new(std::mem::take(memory));
    let mut known = loaded.with_known_targets(&original);
    loop {
        let copy = &mut Memory::over(&original);
        let result = gpu.dispatch(copy, &known.kernel, state, &());
        let Err(DispatchError::Fault { fault, .. }) = result else {
            break;
        };
        let Fault::WildJump(offset) = *fault else {
            break;
        };
        match loaded.add_target(gpu.machine(), &original, offset) {
            Some(extended) => known = extended,
            None => break,
        }
    }
    *memory = Arc::into_inner(original).expect("every copy has been dropped");
    known
}
