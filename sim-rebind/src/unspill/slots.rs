//! Finds a compiler's spills and fills, and a spare register for each slot of scratch space.
//!
//! They are the messages that move whole registers to or from fixed places in scratch space. If any
//! other message goes to the same surface, as for a private array, all of them are left alone.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use eusim_isa::analysis::footprint::Role;
use eusim_isa::analysis::{Live, RegisterSet, storage};
use eusim_isa::message::{Access, Message, Operation, Purpose, Shape, Space};
use eusim_isa::{Descriptor, Location, Opcode, Source};

use super::constants::Constants;
use crate::analysis::Analysis;
use crate::candidates::runs;
use crate::code;

/// Every compiler takes the scratch surface from r0.5 with this mask.
const POINTER_MASK: u32 = !0x3ff;

pub struct ScratchMessage {
    at: usize,
    pub is_spill: bool,
    /// The registers that it moves.
    pub registers: Range<usize>,
    /// Dword `i` moves only if lane `i % mask_lanes` is on.
    pub mask_lanes: Option<u8>,
    /// The first slot, counted in registers.
    slot: usize,
    /// The spare register that stands for that slot.
    pub name: usize,
}

#[derive(Default)]
pub struct Slots {
    pub messages: BTreeMap<usize, ScratchMessage>,
    /// The registers that stand for slots.
    pub names: RegisterSet,
}

/// The scratch surface that a message goes to, as the sum of what the code has added to r0's
/// pointer. IGC has a second one for private arrays.
type Surface = u64;

/// The messages of each scratch surface, with `None` for one that is no spill or fill.
fn by_surface(analysis: &Analysis) -> Option<BTreeMap<Surface, Vec<Option<ScratchMessage>>>> {
    let (mut pointers, mut surfaces) = (
        HashMap::<Location, Surface>::new(),
        BTreeMap::<_, Vec<_>>::new(),
    );
    let mut constants = Constants::new(analysis);
    for at in analysis.reachable() {
        let instruction = analysis.instruction(at);
        let surface = match analysis.dataflow.sent(at).map(|sent| sent.message) {
            Some(None) => return None,
            Some(Some(Message::Memory(access))) => match (access.space, instruction.send?.extended)
            {
                (Space::Scratch, _) => Some((0, access)),
                (Space::SurfaceState(_), Descriptor::Address(dword)) => {
                    Some((*pointers.get(&code::address(dword))?, access))
                }
                _ => None,
            },
            _ => None,
        };
        if let Some((surface, access)) = surface {
            let message = ScratchMessage::new(analysis, at, &access, &mut constants);
            surfaces.entry(surface).or_default().push(message);
        }
        let from = match instruction.src[0] {
            Some(Source::Register(source)) => pointers.get(&source.location).copied(),
            _ => None,
        };
        let pointer = match (instruction.opcode, instruction.src[1]) {
            (Opcode::And, Some(Source::Immediate { bits, .. })) if bits as u32 == POINTER_MASK => {
                from.or(Some(0))
            }
            (Opcode::Add, Some(Source::Immediate { bits, .. })) => {
                from.map(|own| own.wrapping_add(bits))
            }
            (Opcode::Mov | Opcode::Shr | Opcode::Or, _) => from,
            _ => None,
        };
        match (instruction.dst, pointer) {
            (Some(dst), Some(pointer)) => pointers.insert(dst.location, pointer),
            (Some(dst), None) => pointers.remove(&dst.location),
            (None, _) => None,
        };
    }
    Some(surfaces)
}

impl ScratchMessage {
    fn new(
        analysis: &Analysis,
        at: usize,
        access: &Access,
        constants: &mut Constants,
    ) -> Option<Self> {
        let (instruction, size) = (
            analysis.instruction(at),
            analysis.program.isa.generation.grf_size().get(),
        );
        let pieces = |role| {
            analysis
                .dataflow
                .pieces(at)
                .filter(move |piece| piece.role == role)
        };
        let is_spill = match access.operation {
            Operation::Atomic(_) => return None,
            operation => operation == Operation::Store,
        };
        let (length, mask_lanes) = match access.shape {
            Shape::Block { bytes, mask_lanes } => (usize::from(bytes), mask_lanes),
            Shape::Scattered {
                lanes,
                memory_size: 4,
                register_size: 4,
                components: 1,
                ..
            } => (4 * usize::from(lanes), Some(lanes)),
            Shape::Scattered { .. } => return None,
        };
        // A lane's address must be that of its dword of the block.
        let addresses =
            pieces(Role::Payload(Purpose::Address)).flat_map(|piece| piece.bytes().step_by(4));
        let mut starts = addresses
            .zip(0..)
            .map(|(byte, lane): (_, u32)| constants.dword(at, byte)?.checked_sub(4 * lane));
        let start = starts.next().unwrap_or(Some(0))?;
        let is_plain = starts.all(|own| own == Some(start)) && matches!(access.address.size, 0 | 4);
        let start = (start.checked_mul(access.address.scale.into())?)
            .checked_add_signed(access.address.offset)? as usize;

        let data = pieces(if is_spill {
            Role::Payload(Purpose::Data)
        } else {
            Role::Result
        });
        let mut bytes = Vec::from_iter(data.flat_map(|piece| storage::in_grf(piece.bytes())));
        bytes.sort_unstable();
        bytes.dedup();
        let first = *bytes.first()?;
        let mask_lanes = mask_lanes.filter(|_| !instruction.no_mask);
        let is_whole = bytes.iter().copied().eq(first..first + length)
            && [first, length, start].iter().all(|own| own % size == 0)
            && mask_lanes.is_none_or(|lanes| 4 * usize::from(lanes) % size == 0)
            // A masked message that moves a whole block does so only if some lane is on.
            && (instruction.no_mask || mask_lanes.is_some() || !is_spill)
            && instruction.predicate.is_none();
        (is_plain && is_whole).then_some(Self {
            at,
            is_spill,
            registers: first / size..(first + length) / size,
            mask_lanes,
            slot: start / size,
            name: 0,
        })
    }
}

impl Slots {
    /// Gives names to the slots that are used most, for as long as there are any.
    pub fn find(analysis: &Analysis, live: &[Live]) -> Self {
        // Runs of slots that no message reaches out of, each with its messages.
        let mut groups = Vec::<(Range<usize>, Vec<ScratchMessage>)>::new();
        for messages in by_surface(analysis).unwrap_or_default().into_values() {
            let mut messages = messages
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .unwrap_or_default();
            messages.sort_by_key(|message| message.slot);
            let first = groups.len();
            for message in messages {
                let slots = message.slot..message.slot + message.registers.len();
                match groups[first..]
                    .last_mut()
                    .filter(|(own, _)| slots.start < own.end)
                {
                    Some((own, members)) => {
                        own.end = own.end.max(slots.end);
                        members.push(message);
                    }
                    None => groups.push((slots, vec![message])),
                }
            }
        }
        let runs = runs(analysis);
        let worth = |(slots, messages): &(Range<usize>, Vec<ScratchMessage>)| {
            messages.iter().map(|own| runs[own.at]).sum::<f64>() / slots.len() as f64
        };
        groups.sort_by(|a, b| worth(b).total_cmp(&worth(a)));

        let size = analysis.program.isa.generation.grf_size().get();
        let named = analysis.reachable().flat_map(|at| analysis.registers(at));
        let mut taken = named.fold(live[0].before, |all, own| all | own);
        for bytes in analysis.entry.delivered.iter().flatten() {
            taken |= (bytes.start.get() / size..bytes.end.get().div_ceil(size)).into();
        }
        let mut found = Self::default();
        for (slots, messages) in groups {
            let mut starts = 0..(storage::GRF.len() / size + 1).saturating_sub(slots.len());
            let names = |first: usize| RegisterSet::from(first..first + slots.len());
            let Some(first) = starts.find(|&first| (taken & names(first)).is_empty()) else {
                continue;
            };
            taken |= names(first);
            found.names |= names(first);
            found.messages.extend(messages.into_iter().map(|message| {
                let name = first + message.slot - slots.start;
                (message.at, ScratchMessage { name, ..message })
            }));
        }
        found
    }
}
