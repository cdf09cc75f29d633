//! Finds a loaded register that is used before an `s_waitcnt` has made sure of it.

use super::Context;
use crate::isa::memory::Space;
use crate::isa::operand::{Operand, Register};
use crate::isa::scalar::{Control, counts};
use crate::isa::{Instruction, Kind};

/// The kinds of access that return in order among themselves, each with its counter. Scalar loads
/// return in any order, so only a count of zero makes sure of one.
const VECTOR: usize = 0;
const LDS: usize = 1;
const SCALAR: usize = 2;
const COUNTERS: [&str; 3] = ["vmcnt", "lgkmcnt", "lgkmcnt"];

pub(super) struct Waits {
    /// For each kind, the accesses that have been issued, and the first of them that are surely done.
    issued: [u64; 3],
    done: [u64; 3],
    /// For each register, the number of the access of each kind that last loaded it, and its offset.
    loads: Vec<([u64; 3], u32)>,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            issued: [0; 3],
            done: [0; 3],
            loads: vec![([0; 3], 0); Register::COUNT],
        }
    }
}

impl Waits {
    fn wait(&mut self, kind: usize, count: u32) {
        self.done[kind] = self.done[kind].max(self.issued[kind].saturating_sub(count.into()));
    }

    pub fn step(&mut self, context: &mut Context, instruction: &Instruction) {
        let caps = context.program.target.caps();
        // A later load may have the same destination, since it returns later.
        let written = instruction
            .writes()
            .filter(|_| !matches!(instruction.kind, Kind::Memory(_)));
        for register in instruction.reads().chain(written) {
            let (numbers, offset) = self.loads[register.index()];
            if let Some(kind) = (0..3).find(|&kind| numbers[kind] > self.done[kind]) {
                let count = if kind == SCALAR {
                    0
                } else {
                    self.issued[kind] - numbers[kind]
                };
                context.report("missing-waitcnt", None, |_| [
                    format!("{register} is used while the load at {offset:#06x} may still be on its way to it"),
                    format!("put `s_waitcnt {}({count})` before this instruction", COUNTERS[kind]),
                ]);
                self.wait(kind, count as u32);
            }
        }
        match instruction.kind {
            Kind::Control(Control::Waitcnt, immediate) => {
                let [vm, _, lgkm] = counts(immediate, caps.most_lgkm);
                self.wait(VECTOR, vm);
                self.wait(LDS, lgkm);
                self.wait(SCALAR, if lgkm == 0 { 0 } else { u32::MAX });
            }
            Kind::Memory(access) => {
                let is_counted = instruction.dst != Operand::None || !caps.has_store_counter;
                let kinds = match access.space {
                    Space::Constant | Space::ConstantBuffer => [false, false, true],
                    Space::Lds => [false, true, false],
                    space => [is_counted, space == Space::Flat, false],
                };
                let numbers = [VECTOR, LDS, SCALAR].map(|kind| {
                    self.issued[kind] += u64::from(kinds[kind]);
                    self.issued[kind] * u64::from(kinds[kind])
                });
                // A counter that is full holds the wave back.
                self.wait(VECTOR, 63);
                self.wait(LDS, caps.most_lgkm);
                instruction
                    .writes()
                    .for_each(|own| self.loads[own.index()] = (numbers, instruction.offset));
            }
            _ => {}
        }
    }
}
