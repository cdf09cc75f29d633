//! What a kernel's code needs of the registers, found without running it.

use std::collections::BTreeSet;
use std::ops::Range;

use eusim_core::layout::RegisterFile;
use serde::Serialize;

use crate::isa::operand::{FLAT_SCRATCH, Register, VCC};
use crate::isa::scalar::Control;
use crate::isa::{Instruction, Kind, Program};
use crate::runtime::CODE;
use crate::{Descriptor, Error, Kernel, Layout, Object};

/// The SGPRs that LLVM counts for VCC, for XNACK_MASK with that, and for FLAT_SCRATCH with both.
const EXTRA_SGPRS: [u32; 3] = [2, 4, 6];

/// The most registers of one file that are live at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Pressure {
    pub live: u32,
    /// The live registers that still hold what the wave was launched with.
    pub payload: u32,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Costs {
    /// The instructions in the kernel and in the functions that it calls.
    #[serde(skip)]
    pub code_instructions: u32,
    /// One past the highest register that is named, as LLVM counts. The metadata's count stands if
    /// it is higher, since LLVM also counts what only its pseudo-instructions name.
    pub sgprs: u32,
    pub vgprs: u32,
    /// The same two counts from the code alone.
    #[serde(skip)]
    pub named: [u32; 2],
    pub peak_sgprs: Pressure,
    pub peak_vgprs: Pressure,
    /// For each field of the layout, the offset of the last instruction that may read it.
    #[serde(skip)]
    pub last_uses: Vec<Option<u32>>,
}

/// A set of registers.
#[derive(Clone, Copy, Default, PartialEq)]
struct Set([u128; 3]);

impl Set {
    fn of(registers: impl Iterator<Item = Register>) -> Self {
        let mut set = Self::default();
        registers.for_each(|own| set.0[own.index() / 128] |= 1 << (own.index() % 128));
        set
    }

    fn zip(self, other: Self, word: impl Fn(u128, u128) -> u128) -> Self {
        Self([0, 1, 2].map(|at| word(self.0[at], other.0[at])))
    }

    /// The numbered SGPRs, and the VGPRs.
    fn counts(self) -> [u32; 2] {
        [
            (self.0[0] & ((1 << FLAT_SCRATCH) - 1)).count_ones(),
            self.0[1].count_ones() + self.0[2].count_ones(),
        ]
    }
}

/// The code that a kernel can reach, with calls as jumps, and returns as jumps to any caller.
struct Flow<'a> {
    program: &'a Program,
    /// The index of each instruction that is reached, with those of its successors.
    steps: Vec<(usize, Vec<usize>)>,
}

impl<'a> Flow<'a> {
    fn new(object: &Object, program: &'a Program, image: &[u8], entry: usize) -> Self {
        let all = &program.instructions;
        let function_of = |at: usize| {
            let function = &object.functions[object
                .functions
                .partition_point(|own| own.code.start <= all[at].offset)
                - 1];
            let index = |offset| all.partition_point(|own| own.offset < offset);
            index(function.code.start)..index(function.code.end)
        };
        // A reference is to code, or to a slot that holds the address of code.
        let referred = |at: usize| {
            let offset = program.reference(at)?;
            let slot = || {
                Some(u64::from_le_bytes(
                    *image.get(offset as usize..)?.first_chunk()?,
                ))
            };
            program
                .index_at(offset)
                .or_else(|| program.index_at(slot()?.checked_sub(CODE)?.try_into().ok()?))
        };
        let latest = |within: Range<usize>| within.rev().find_map(referred);
        let (mut successors, mut waiting) = (vec![None::<Vec<usize>>; all.len()], vec![entry]);
        let (mut calls, mut returns) = (Vec::new(), Vec::new());
        while let Some(at) = waiting.pop() {
            if successors.get(at).is_none_or(Option::is_some) {
                continue;
            }
            let target = all[at]
                .branch_target()
                .and_then(|own| program.index_at(own));
            let next = match all[at].kind {
                Kind::Control(Control::End | Control::Trap, _) => vec![],
                Kind::Control(Control::Branch(None), _) => Vec::from_iter(target),
                Kind::Control(Control::SwapPc, _) => {
                    let own = function_of(at);
                    let callee = latest(own.start..at);
                    calls.extend(callee.map(|callee| (function_of(callee), at + 1)));
                    waiting.extend(own.filter_map(referred));
                    Vec::from_iter(callee.into_iter().chain([at + 1]))
                }
                Kind::Control(Control::SetPc, _) => {
                    returns.push(at);
                    Vec::from_iter(latest(at.saturating_sub(8).max(function_of(at).start)..at))
                }
                _ => Vec::from_iter(target.into_iter().chain([at + 1])),
            };
            waiting.extend(&next);
            successors[at] = Some(next);
        }
        for at in returns {
            let callers = calls.iter().filter(|(callee, _)| callee.contains(&at));
            successors[at]
                .get_or_insert_default()
                .extend(callers.map(|own| own.1));
        }
        let steps = successors
            .into_iter()
            .enumerate()
            .filter_map(|(at, own)| Some((at, own?)));
        Self {
            program,
            steps: steps.collect(),
        }
    }

    fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction)> {
        self.steps
            .iter()
            .map(|&(at, _)| (at, &self.program.instructions[at]))
    }

    /// For each instruction, the registers that may have come to it from `start` at the entry,
    /// where `through` says what an instruction makes of them.
    fn forward(
        &self,
        (entry, start): (usize, Set),
        through: impl Fn(Set, &Instruction) -> Set,
    ) -> Vec<Set> {
        let mut sets = vec![Set::default(); self.program.instructions.len() + 1];
        sets[entry] = start;
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (at, successors) in &self.steps {
                let after = through(sets[*at], &self.program.instructions[*at]);
                for &next in successors {
                    let joined = sets[next].zip(after, |a, b| a | b);
                    has_grown |=
                        std::mem::replace(&mut sets[next], joined) != joined && next <= *at;
                }
            }
        }
        sets
    }

    /// The registers that are live before each instruction.
    fn live(&self) -> Vec<Set> {
        let mut sets = vec![Set::default(); self.program.instructions.len() + 1];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (at, successors) in self.steps.iter().rev() {
                let own = &self.program.instructions[*at];
                let after = successors.iter().fold(Set::default(), |all, &next| {
                    all.zip(sets[next], |a, b| a | b)
                });
                let before = without_written(after, own).zip(Set::of(own.reads()), |a, b| a | b);
                has_grown |= std::mem::replace(&mut sets[*at], before) != before;
            }
        }
        sets
    }
}

fn without_written(set: Set, instruction: &Instruction) -> Set {
    match instruction.writes_in_part() {
        true => set,
        false => set.zip(Set::of(instruction.writes()), |a, b| a & !b),
    }
}

impl Costs {
    pub fn new(object: &Object, kernel: &Kernel, descriptor: &Descriptor) -> Result<Self, Error> {
        let (layout, image) = (Layout::new(descriptor), object.link(|_| Some(0))?.image);
        let program = object.decode(&image, descriptor.lanes);
        let entry = program
            .index_at(kernel.entry)
            .ok_or(Error::Damaged("the kernel has no code".into()))?;
        let flow = Flow::new(object, &program, &image, entry);
        let launched = (
            entry,
            Set::of(layout.fields.iter().flat_map(|own| own.registers())),
        );
        let payload = flow.forward(launched, without_written);
        let defined = flow.forward(launched, |set, own| {
            set.zip(Set::of(own.writes()), |a, b| a | b)
        });
        let (live, mut peaks) = (flow.live(), [Pressure::default(); 2]);
        for (at, own) in flow.instructions() {
            let [held, of_payload] =
                [defined[at], payload[at]].map(|set| set.zip(live[at], |a, b| a & b).counts());
            for (file, peak) in peaks
                .iter_mut()
                .enumerate()
                .filter(|(file, peak)| held[*file] > peak.live)
            {
                *peak = Pressure {
                    live: held[file],
                    payload: of_payload[file],
                    offset: own.offset,
                };
            }
        }
        let last_uses = layout.fields.iter().map(|field| {
            let field = Set::of(field.registers());
            let reads = |&(at, own): &(usize, &Instruction)| {
                field
                    .zip(payload[at], |a, b| a & b)
                    .zip(Set::of(own.reads()), |a, b| a & b)
                    != Set::default()
            };
            flow.instructions()
                .filter(reads)
                .map(|own| own.1.offset)
                .max()
        });
        let named = BTreeSet::from_iter(
            flow.instructions()
                .flat_map(|(_, own)| own.reads().chain(own.writes())),
        );
        let extent = |first: Register, end: usize| {
            let numbers = named
                .iter()
                .map(|own| own.index())
                .filter(|own| (first.index()..end).contains(own));
            numbers
                .max()
                .map_or(0, |own| (own - first.index()) as u32 + 1)
        };
        let has_pool = object.target.caps().has_sgpr_pool;
        let first_special = if has_pool { FLAT_SCRATCH } else { VCC };
        let extra = match has_pool {
            true if named.contains(&Register::Scalar(FLAT_SCRATCH)) => EXTRA_SGPRS[2],
            true => EXTRA_SGPRS[1],
            false => EXTRA_SGPRS[0] * u32::from(named.contains(&Register::Scalar(VCC))),
        };
        // A shader has at least the registers that it is launched with.
        let least = |file| u32::from(kernel.is_shader) * layout.first_free(file);
        let sgprs = extent(Register::Scalar(0), first_special.into()) + extra;
        let sgprs = sgprs.max(least(RegisterFile::Scalar));
        let vgprs = extent(Register::Vector(0), Register::COUNT).max(least(RegisterFile::Vector));
        Ok(Self {
            code_instructions: flow.steps.len() as u32,
            sgprs: sgprs.max(kernel.metadata.sgprs.unwrap_or(0)),
            vgprs: vgprs.max(kernel.metadata.vgprs.unwrap_or(0)),
            named: [sgprs, vgprs],
            peak_sgprs: peaks[0],
            peak_vgprs: peaks[1],
            last_uses: last_uses.collect(),
        })
    }
}
