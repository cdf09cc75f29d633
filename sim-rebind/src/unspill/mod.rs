//! Gives registers to what the compiler spilled, when the budget is larger than the compiler's.
//!
//! Each spill and fill becomes a copy to or from a register that the code does not name. Values are
//! then computed and read in those registers where they can be, so that most copies go.

mod coalesce;
mod constants;
mod slots;

use eusim_isa::analysis::footprint::Role;
use eusim_isa::analysis::{Live, RegisterSet, storage};
use eusim_isa::{Instruction, Swsb};

use self::coalesce::{SlotCopy, coalesce};
use self::slots::Slots;
use crate::Refusal;
use crate::analysis::Analysis;
use crate::code::{self, Coder};
use crate::edit::{Edited, Editor};
use crate::effects::Effects;
use crate::emit::is_remade;
use crate::verify::AllocationProof;

pub struct Unspilled {
    pub edited: Edited,
    /// The spills and fills that have gone.
    pub messages: u32,
}

/// The program without those spills and fills for which there are spare names, if it has any.
pub fn unspill(analysis: &Analysis, live: &[Live]) -> Result<Option<Unspilled>, Refusal> {
    let slots = Slots::find(analysis, live);
    if slots.messages.is_empty() {
        return Ok(None);
    }
    let coder = Coder(analysis.program.isa.generation);
    let (mut editor, mut copies) = (Editor::new(analysis.program), Vec::new());
    // The registers that held the messages' headers and addresses.
    let mut addresses = RegisterSet::default();
    for at in analysis.reachable() {
        editor.reach(at);
        let instruction = analysis.instruction(at);
        let Some(message) = slots.messages.get(&at) else {
            editor.keep(at, instruction);
            continue;
        };
        addresses |= analysis.registers(at)[0] - message.registers.clone().into();
        for (index, register) in message.registers.clone().enumerate() {
            let slot = message.name + index;
            copies.push(SlotCopy {
                at: editor.next(),
                register,
                slot,
            });
            let copy = match message.is_spill {
                true => coder.copy(slot, register),
                false => coder.copy(register, slot),
            };
            editor.insert([message.mask_lanes.map_or(copy, |lanes| Instruction {
                no_mask: false,
                channel_offset: instruction.channel_offset
                    + (index * usize::from(copy.exec_size) % usize::from(lanes)) as u8,
                ..copy
            })]);
        }
    }
    let Edited { program, origins } = editor.finish()?;
    let copying = &Analysis::new(&program, analysis.entry)?;
    let live = &copying.liveness().around;
    let mut renamed = coalesce(copying, live, &copies, slots.names);
    let kept = (0..live.len()).map(|at| (!is_remade(&copying.instruction(at))).then_some(at));
    let new = Analysis::new(&renamed, analysis.entry)?;
    let proof = AllocationProof {
        old: copying.listing(),
        live,
        new: new.listing(),
        origins: &Vec::from_iter(kept),
        deliveries: &live[0].before.iter().map(|own| (own, own)).collect(),
        budget: None,
        scratch: Default::default(),
    };
    proof.check()?;

    let is_needless = |&at: &usize| {
        let [from, to] = new.registers(at);
        from == to || is_dead(copying, live, at)
    };
    let needless = copies.iter().map(|copy| copy.at).filter(is_needless);
    for at in Vec::from_iter(needless.chain(idle(copying, live, addresses))) {
        // A wait for nothing keeps the offsets as they are, until the allocator drops it.
        let old = &mut renamed.instructions[at].1;
        let compacted = old.options.compacted;
        *old = code::wait(Swsb::default());
        old.options.compacted = compacted;
    }
    Ok(Some(Unspilled {
        edited: Edited {
            program: renamed,
            origins,
        },
        messages: slots.messages.len() as u32,
    }))
}

fn is_dead(analysis: &Analysis, live: &[Live], at: usize) -> bool {
    (analysis.registers(at)[1] & live[at].after).is_empty()
}

/// The instructions that made only `addresses`, or a descriptor in a0, that nothing reads any more.
fn idle(analysis: &Analysis, live: &[Live], addresses: RegisterSet) -> Vec<usize> {
    let in_a0 = |at: usize, is_result: bool| {
        let pieces = analysis.dataflow.pieces(at);
        let own = pieces.filter(move |piece| (piece.role == Role::Result) == is_result);
        own.flat_map(|piece| piece.bytes().filter(|byte| storage::ADDRESS.contains(byte)))
    };
    let mut all = Vec::new();
    for block in &analysis.blocks {
        // The bytes of a0 that are written again in this block before they are read.
        let mut is_replaced = [false; storage::GRF.start];
        for at in block.instructions.clone().rev() {
            let effects = Effects::of(analysis, at);
            let is_idle = match effects.writes.is_empty() {
                false => {
                    effects.is_plain()
                        && is_dead(analysis, live, at)
                        && (effects.writes - addresses).is_empty()
                }
                true => effects.only_sets_a0() && in_a0(at, true).all(|byte| is_replaced[byte]),
            };
            if is_idle {
                all.push(at);
                continue;
            } else if effects.only_sets_a0() && analysis.instruction(at).no_mask {
                in_a0(at, true).for_each(|byte| is_replaced[byte] = true);
            }
            in_a0(at, false).for_each(|byte| is_replaced[byte] = false);
        }
    }
    all
}
