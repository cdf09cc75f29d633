//! Where a program's registers still hold what they were dispatched with.

use eusim_isa::analysis::RegisterSet;

use crate::analysis::Analysis;

/// For each instruction, the registers that some path to it has written.
pub fn written_before(analysis: &Analysis) -> Vec<RegisterSet> {
    let mut before = vec![RegisterSet::default(); analysis.operands.len()];
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for block in &analysis.blocks {
            let mut written = before[block.instructions.start];
            for at in block.instructions.clone() {
                before[at] = written;
                for operand in analysis.operands[at].iter().filter(|own| own.is_written()) {
                    written |= operand.registers.clone().into();
                }
            }
            for &next in &block.successors {
                let grown = before[next] | written;
                is_settled &= next > block.instructions.start || grown == before[next];
                before[next] = grown;
            }
        }
    }
    before
}

/// How often each register is read as it was dispatched, where a read in a loop counts for more.
pub fn payload_uses(analysis: &Analysis, registers: usize) -> Vec<f64> {
    let (written, runs) = (written_before(analysis), crate::candidates::runs(analysis));
    let mut uses = vec![0.0; registers];
    for at in analysis.reachable() {
        let sources = analysis.operands[at].iter().filter(|own| !own.is_written());
        for register in sources.flat_map(|operand| operand.registers.clone()) {
            if register < registers && !written[at].contains(register) {
                uses[register] += runs[at];
            }
        }
    }
    uses
}
