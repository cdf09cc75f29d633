//! Code that is dispatched at another width than its own.

use eusim_core::finding::Finding;
use eusim_isa::{InstIndex, Program};

use crate::contract::Contract;
use crate::report::at;

/// Reports code dispatched at the wrong SIMD width. Unless that is known, the width that it was
/// compiled for is taken from the highest channel of any masked instruction.
pub(crate) fn mismatch(program: &Program, contract: &Contract) -> Option<Finding> {
    // oneDNN's kernels turn on more channels than they are dispatched with.
    if program
        .instructions
        .iter()
        .any(|(_, instruction)| instruction.writes_dispatch_mask())
    {
        return None;
    }
    let masked = (0..)
        .map(InstIndex)
        .zip(&program.instructions)
        .filter(|(_, (_, instruction))| !instruction.no_mask && instruction.jump.is_none());
    let ends = masked.map(|(index, (_, instruction))| {
        (
            u32::from(instruction.channel_offset) + u32::from(instruction.exec_size),
            std::cmp::Reverse(index),
        )
    });
    let (channels, std::cmp::Reverse(index)) = ends.max()?;
    let (compiled, lanes) = (
        contract.assumed_simd.map_or(channels, |simd| simd.lanes()),
        contract.layout.simd.lanes(),
    );
    (compiled >= 8 && compiled != lanes).then(|| {
        let message = format!("the code is SIMD{compiled}, but its threads are dispatched at SIMD{lanes}");
        let help = "dispatch it at its own width; a fragment shader's kernel pointer and start register go in the slot that the enabled widths give it";
        at(program, index, Finding::new("width-mismatch", message, help))
    })
}
