//! Holds the code's reads of its payload against what the metadata declares there.
//!
//! A read is `wrong-shape` if it takes local IDs as floats, as dwords or for other lanes; an
//! argument or the header as a value for each lane; a size or a pointer as a float; or 8 bytes
//! across a pointer's edge. It is `wrong-field` if it takes only the upper half of a pointer, or
//! something else in the place of the one term of a global ID that the code never reads.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::finding::{Finding, PayloadBytes};
use eusim_core::layout::{Dimension, Layout, PartKind};
use eusim_isa::analysis::footprint::Role;
use eusim_isa::container::ze_info::ArgumentType;
use eusim_isa::{InstIndex, Instruction, Opcode, Program, RegisterSource, Source};

use super::origins::{GROUP_ID, Read, Reading};
use super::slots::{Slot, SlotKind, Slots};
use super::spoil::Spoil;
use crate::report::{at, register_name};

const HELP: &str = "make the code read each argument where the kernel's metadata puts it; or else it uses a variable that it never set";

/// Why a read contradicts the metadata.
struct Objection {
    code: &'static str,
    /// The words that follow "reads REGISTER".
    words: String,
    runs: Vec<Range<usize>>,
}

struct Judge<'a> {
    program: &'a Program,
    slots: &'a Slots,
    reading: &'a Reading,
}

/// Each read that contradicts the metadata, with the value that it most likely means.
pub(super) fn find(
    program: &Program,
    layout: &Layout,
    slots: &Slots,
    reading: &Reading,
) -> Vec<(InstIndex, Spoil)> {
    let judge = Judge {
        program,
        slots,
        reading,
    };
    let spoil = |read: &Read| {
        if let Some(spoil) = judge.without_group_id(read, layout) {
            return Some((read.index, spoil));
        }
        let Objection { code, words, runs } = judge.objection(read)?;
        let (first, generation) = (runs[0].start, program.isa.generation);
        let (meant, is_beyond) = (judge.meant(read), first >= slots.span.end);
        if is_beyond && meant.is_none() {
            return None;
        }
        let mut message = format!("reads {}{words}", register_name(generation, first));
        let start = read.runs[0].start;
        let field = slots.field_at(layout, meant.map_or(first, |(_, byte)| byte));
        match meant {
            Some((slot, byte)) => {
                let name = match slot.to_string() {
                    own if own == field => own,
                    own => format!("{own} of {field}"),
                };
                message += &format!(
                    "; it most likely means {name}, in {}",
                    register_name(generation, byte)
                );
                if judge.is_unread(slot) {
                    message += ", which nothing reads";
                }
            }
            None => message += &format!("; that is in {field}"),
        }
        let length = read.runs[read.runs.len() - 1].end.saturating_sub(start);
        let meant = meant.map(|(_, byte)| byte..byte + length);
        let finding = Finding {
            field: Some(field),
            payload: Some(PayloadBytes::new(
                layout,
                Some(start..start + length),
                meant,
            )),
            ..Finding::new(code, message, HELP)
        };
        let spoil = Spoil {
            runs,
            cause: Arc::new(at(program, read.index, finding)),
            is_beyond,
        };
        Some((read.index, spoil))
    };
    reading.reads.iter().filter_map(spoil).collect()
}

/// Whether an instruction passes its source's bits on, whatever type it names for them.
fn only_moves(instruction: &Instruction, source: &RegisterSource) -> bool {
    matches!(instruction.opcode, Opcode::Mov | Opcode::Sel | Opcode::Csel)
        && instruction.dst.is_some_and(|dst| dst.ty == source.ty)
}

impl Judge<'_> {
    fn register(&self) -> usize {
        self.program.isa.generation.grf_size().get()
    }

    fn objection(&self, read: &Read) -> Option<Objection> {
        let first = read.runs[0].start;
        let whole = |code, words| Objection {
            code,
            words,
            runs: read.runs.clone(),
        };
        if first < self.slots.span.start {
            let (instruction, source) = self.operand(read)?;
            let is_by_lane =
                !instruction.no_mask && instruction.exec_size >= 8 && source.region.element(1) != 0;
            let words = " as a value for each lane, but the header is there";
            return is_by_lane.then(|| whole("wrong-shape", words.to_owned()));
        }
        if let Some(words) = self.wrong_shape(read, first) {
            return Some(whole("wrong-shape", words));
        }
        if let Some(words) = self.wrong_neighbour(read) {
            return Some(whole("wrong-field", words));
        }
        let bytes = read.runs.iter().cloned().flatten();
        let undeclared = bytes.filter(|&byte| self.slots.at(byte).is_none());
        let runs = Vec::from_iter(undeclared.map(|byte| byte..byte + 1));
        let (code, words) = match runs.first()?.start < self.slots.span.end {
            true => ("undeclared-read", ", where the metadata declares nothing"),
            false => ("undelivered-read", ", which lies past the kernel's payload"),
        };
        Some(Objection {
            code,
            words: words.to_owned(),
            runs,
        })
    }

    fn operand(&self, read: &Read) -> Option<(&Instruction, RegisterSource)> {
        let instruction = &self.program.instructions[read.index.get()].1;
        let (Role::Source(number), true) = (read.role, read.has_start) else {
            return None;
        };
        match instruction.src.get(usize::from(number))? {
            Some(Source::Register(source)) if !matches!(instruction.opcode, Opcode::Dpas(_)) => {
                Some((instruction, *source))
            }
            _ => None,
        }
    }

    /// What is wrong with the lanes or the type of `read`, if it started at byte `first`.
    fn wrong_shape(&self, read: &Read, first: usize) -> Option<String> {
        let (instruction, source) = self.operand(read)?;
        let (slot, size) = (self.slots.at(first)?, source.ty.size());
        let last_lane = usize::from(instruction.exec_size) - 1;
        let extent = source.region.element(last_lane) * size + size;
        let is_scalar = extent == size;
        // Code that ignores the mask moves whole registers, and shuffles lanes.
        let is_by_lane = !is_scalar && !instruction.no_mask;
        let is_float = source.ty.is_float() && !only_moves(instruction, &source);
        if let SlotKind::LocalId(_) = slot.kind {
            let lane = (first - slot.bytes.start) / 2;
            let own_lane = usize::from(instruction.channel_offset) % (slot.bytes.len() / 2).max(1);
            return if is_float || size > 2 && (is_scalar || is_by_lane) {
                Some(format!(
                    " as {} of {size} bytes, but {slot} is there, with a 16-bit integer for each lane",
                    if is_float { "floats" } else { "elements" }
                ))
            } else if is_by_lane && (lane != own_lane || extent - size != 2 * last_lane) {
                Some(format!(
                    " for lane {own_lane} and those after it, but {slot} is there, from lane {lane} on"
                ))
            } else {
                None
            };
        }
        let last = self.slots.at(first + extent - 1);
        let is_within = last.is_some_and(|last| last.entry == slot.entry);
        let has_pointer = [Some(slot), last].into_iter().flatten();
        let has_pointer = { has_pointer }.any(|own| matches!(own.kind, SlotKind::Pointer(_)));
        if is_by_lane && instruction.exec_size >= 8 && !(is_within && slot.kind == SlotKind::Value)
        {
            Some(format!(
                " as a value for each lane, but {slot} is there, which all lanes share"
            ))
        } else if is_float && slot.kind != SlotKind::Value {
            Some(format!(" as a float, but {slot} is there, an integer"))
        } else if extent == 8
            && matches!(slot.kind, SlotKind::Pointer(_))
            && first != slot.bytes.start
        {
            Some(format!(
                " as two dwords, but that starts in the middle of {slot}"
            ))
        } else if is_scalar
            && size == 8
            && last != Some(slot)
            && (has_pointer || slot.kind != SlotKind::Value && !only_moves(instruction, &source))
        {
            Some(format!(
                " as one value of 8 bytes, but only a part of that is {slot}"
            ))
        } else {
            None
        }
    }

    fn reads(&self, kind: &SlotKind) -> bool {
        let mut slots = self.slots.all.iter().filter(|slot| slot.kind == *kind);
        slots.any(|slot| self.reading.reads_any(slot.bytes.clone()))
    }

    fn reads_component(&self, ty: ArgumentType, dimension: Dimension) -> bool {
        self.reads(&SlotKind::Component(ty, dimension))
    }

    /// Which terms of a global ID the code reads in one dimension: the group's ID, the group's size,
    /// the local ID, and the global offset. A required size is a constant in the code.
    fn terms(&self, dimension: Dimension) -> [bool; 4] {
        let required = self.slots.required_size.map(|own| own[dimension as usize]);
        [
            self.reading.reads_group_id[dimension as usize],
            required.is_some()
                || self.reads_component(ArgumentType::EnqueuedLocalSize, dimension)
                || self.reads_component(ArgumentType::LocalSize, dimension),
            required == Some(1) || self.reads(&SlotKind::LocalId(dimension)),
            self.reads_component(ArgumentType::GlobalIdOffset, dimension),
        ]
    }

    /// The slot that a global ID lacks, if the code reads every other term of that ID.
    fn lacking(&self) -> impl Iterator<Item = &Slot> {
        self.slots.all.iter().filter(|slot| match slot.kind {
            SlotKind::Component(ArgumentType::EnqueuedLocalSize, dimension) => {
                self.terms(dimension) == [true, false, true, true]
            }
            SlotKind::LocalId(dimension) => self.terms(dimension) == [true, true, false, true],
            SlotKind::Component(ArgumentType::GlobalIdOffset, dimension) => {
                matches!(self.terms(dimension), [true, _, true, false])
            }
            _ => false,
        })
    }

    /// Objects to a read that fits its slot, and makes sense only as a read of a neighbour.
    fn wrong_neighbour(&self, read: &Read) -> Option<String> {
        let first = read.runs[0].start;
        let slot = self.slots.at(first)?;
        let is_alone = |dimension| !self.reading.reads_group_id[dimension as usize];
        let is_offset = |slot: &Slot| {
            matches!(
                slot.kind,
                SlotKind::Component(ArgumentType::GlobalIdOffset, _)
            )
        };
        let is_local_id = |slot: &Slot| matches!(slot.kind, SlotKind::LocalId(_));
        let is_stray = match slot.kind {
            SlotKind::Pointer(_) => {
                let low = slot.bytes.start..slot.bytes.start + 4;
                if first >= low.end && !self.reading.reads_any(low) {
                    return Some(format!(
                        ", the upper half of {slot}, and never its lower half"
                    ));
                }
                // A pointer is no factor, least of all where a group's size is wanting.
                let is_size = |(meant, _): (&Slot, usize)| match meant.kind {
                    SlotKind::Component(ArgumentType::EnqueuedLocalSize, dimension) => {
                        matches!(self.terms(dimension), [true, false, true, _])
                    }
                    _ => false,
                };
                self.is_factor(read) && self.meant(read).is_some_and(is_size)
            }
            // Code may well compute an ID by hand, with no offset. So an offset that goes unread
            // tells only against a read of another dimension's.
            SlotKind::Component(ArgumentType::GlobalIdOffset, dimension) => {
                is_alone(dimension) && self.lacking().any(is_offset)
            }
            SlotKind::LocalId(dimension) => is_alone(dimension) && self.lacking().any(is_local_id),
            _ => false,
        };
        // Any neighbour that is a factor may have been read in the place of a group's size.
        let replaces_size = !is_local_id(slot)
            && self.meant(read).is_some_and(|(meant, _)| {
                let mut sizes = self
                    .lacking()
                    .filter(|own| !is_offset(own) && !is_local_id(own));
                sizes.any(|size| size == meant) && self.is_factor(read)
            });
        (is_stray || replaces_size)
            .then(|| format!(", which holds {slot}, and leaves a term of the global ID out"))
    }

    /// Objects to a product of the enqueued size, in code that reads every term of a global ID but
    /// the group's ID. Its other factor is then something else than that ID.
    fn without_group_id(&self, read: &Read, layout: &Layout) -> Option<Spoil> {
        let slot = self.slots.at(read.runs[0].start)?;
        let SlotKind::Component(ArgumentType::EnqueuedLocalSize, dimension) = slot.kind else {
            return None;
        };
        if self.terms(dimension) != [false, true, true, true] || !self.is_factor(read) {
            return None;
        }
        let (part, byte) = (
            PartKind::GroupId(dimension),
            4 * GROUP_ID[dimension as usize],
        );
        let message = format!(
            "multiplies {slot} for a global ID, but the code never reads {part} of the header, in {}",
            register_name(layout.generation, byte)
        );
        let help = "take the group's ID from r0 as it was dispatched, or from a whole copy of that";
        let finding = Finding {
            field: Some(part.to_string()),
            payload: Some(PayloadBytes::new(layout, None, Some(byte..byte + 4))),
            ..Finding::new("wrong-field", message, help)
        };
        Some(Spoil {
            runs: read.runs.clone(),
            cause: Arc::new(at(self.program, read.index, finding)),
            is_beyond: false,
        })
    }

    fn is_factor(&self, read: &Read) -> bool {
        match self.program.instructions[read.index.get()].1.opcode {
            Opcode::Mul | Opcode::Mach | Opcode::Macl => true,
            Opcode::Mad => read.role != Role::Source(0),
            _ => false,
        }
    }

    fn is_unread(&self, slot: &Slot) -> bool {
        !self.reading.reads_any(slot.bytes.clone())
    }

    /// The slot and the byte that `read` would fit if it were moved: by a dword, by half of a thread's
    /// local IDs, or by the registers that those take more or less at another SIMD width.
    fn meant(&self, read: &Read) -> Option<(&Slot, usize)> {
        let (first, register) = (read.runs[0].start, self.register());
        let is_by_lane = self.operand(read).is_some_and(|(instruction, source)| {
            source
                .region
                .element(usize::from(instruction.exec_size) - 1)
                != 0
        });
        let shifts = [4, register, 32, 3 * register, 2 * register, 16].into_iter();
        let places = shifts.flat_map(|by| [first.checked_sub(by), Some(first + by)]);
        let ranked = places.flatten().filter_map(|byte| {
            let slot = self.slots.at(byte)?;
            let is_local_id = matches!(slot.kind, SlotKind::LocalId(_));
            if self.wrong_shape(read, byte).is_some() || is_local_id && !is_by_lane {
                return None;
            }
            let is_size = matches!(
                slot.kind,
                SlotKind::Component(ArgumentType::EnqueuedLocalSize, _)
            );
            let likelihood = if is_size && self.is_factor(read) && self.is_unread(slot) {
                Likelihood::WantedFactor
            } else if self.lacking().any(|own| own == slot) {
                Likelihood::LackingTerm
            } else if slot.bytes.contains(&first) || is_local_id {
                Likelihood::SameValue
            } else if self.is_unread(slot)
                && matches!(slot.kind, SlotKind::Pointer(_) | SlotKind::Value)
            {
                Likelihood::UnreadArgument
            } else if self.is_unread(slot) {
                Likelihood::Unread
            } else if first >= self.slots.span.end && first == byte + register {
                Likelihood::RegisterBelow
            } else {
                return None;
            };
            Some((likelihood, slot, byte))
        });
        let (_, slot, byte) = ranked.min_by_key(|&(likelihood, ..)| likelihood)?;
        Some((slot, byte))
    }
}

/// Why a slot may be the one that a wrong read means, from the best reason to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    /// The read is a factor, and the slot is a group's size that nothing reads.
    WantedFactor,
    /// The slot is the one term of a global ID that nothing reads.
    LackingTerm,
    /// The read is of another part of the slot, or has the shape of its local IDs.
    SameValue,
    UnreadArgument,
    Unread,
    /// The read lies past the payload. If all of a field's reads are moved, another one lands on
    /// the slot that it means.
    RegisterBelow,
}

/// A clause for the message of an overrun, if the code computes a global ID that lacks its offset.
/// A missing global offset is no fault by itself: a compiler can be told that it is always zero.
pub(super) fn lacking_offset(
    program: &Program,
    layout: &Layout,
    slots: &Slots,
    reading: &Reading,
) -> Option<String> {
    let judge = Judge {
        program,
        slots,
        reading,
    };
    let slot = judge.lacking().find(|slot| match slot.kind {
        SlotKind::Component(ArgumentType::GlobalIdOffset, dimension) => {
            judge.reads_component(ArgumentType::EnqueuedLocalSize, dimension)
        }
        _ => false,
    })?;
    Some(format!(
        "; the code reads every term of a global ID but {slot} of {}, in {}",
        slots.field_at(layout, slot.bytes.start),
        register_name(layout.generation, slot.bytes.start)
    ))
}
