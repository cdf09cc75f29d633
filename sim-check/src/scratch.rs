//! A thread's scratch slot. Compilers spill registers that are only partly defined, so a spill
//! consumes nothing: what was undefined comes back with the fill.

use std::ops::Range;

use eusim_core::dispatch::Scratch as Programmed;
use eusim_core::finding::Finding;
use eusim_core::layout::PartKind;
use eusim_isa::analysis::names_scratch_surface;
use eusim_isa::message::{Access, Operation, Shape, Space};

use crate::shadow::Taint;
use crate::step::Step;
use crate::trail::Source;

/// A scratch slot of the thread. `base` is what a message's addresses add to their offsets in it.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    number: usize,
    base: u64,
    size: u64,
}

/// The address of the `element`th piece of data that `lane` moves, and the register bytes of
/// `registers` that are at it.
pub(crate) fn element(
    access: &Access,
    payload: &[u8],
    lane: Option<u8>,
    element: usize,
    mut registers: Range<usize>,
) -> (u64, Range<usize>) {
    let lane = usize::from(lane.unwrap_or(0));
    let (first, offset) = match access.shape {
        Shape::Block { .. } => (0, 4 * (lane + element * access.lanes())),
        Shape::Scattered {
            memory_size,
            components,
            ..
        } => {
            let size = usize::from(memory_size);
            registers.end = registers.end.min(registers.start + size);
            let component = (0..8).filter(|k| components >> k & 1 != 0).nth(element);
            (lane, component.unwrap_or(0) * size)
        }
    };
    (
        access
            .lane_address(payload, first)
            .wrapping_add(offset as u64),
        registers,
    )
}

impl Step<'_> {
    /// Whether a message that names a surface state is a load that was never meant as a fill.
    fn loads_other_data(&self, access: &Access, offset: u32) -> bool {
        let is_own = self.contract.scratch_sizes[0].is_some()
            && matches!(self.contract.scratch, Programmed::Surface(own) if [0, 64].contains(&offset.wrapping_sub(own.offset().0)));
        let earlier = self.program.instructions[..self.index.0 as usize]
            .iter()
            .rev();
        access.operation == Operation::Load
            && !is_own
            && !names_scratch_surface(self.instruction, earlier.map(|(_, own)| own))
    }

    /// The slot that a message goes to, unless it is no scratch access or misses the thread's own.
    pub fn slot(&mut self, access: &Access, payload: &[u8]) -> Option<Slot> {
        let base = access.header_base(payload);
        let surface = match access.space_for(payload) {
            Space::SurfaceState(offset) if self.loads_other_data(access, offset) => return None,
            Space::SurfaceState(offset) => Some(offset),
            Space::Scratch => None,
            // Mesa's stateless messages go to scratch if their header has a base.
            _ if base != 0 => None,
            _ => return None,
        };
        let own = u64::from(self.dispatched_part(PartKind::Scratch)? & !0x3ff);
        let (number, problem) = match (self.contract.scratch, surface) {
            (Programmed::Surface(first), Some(offset)) => {
                match offset.wrapping_sub(first.offset().0) {
                    later @ (0 | 64) => (later as usize / 64, None),
                    _ => (
                        0,
                        Some(format!(
                            "uses the surface state at {offset:#x}, but r0.5 was dispatched with the one at {:#x}",
                            first.offset().0
                        )),
                    ),
                }
            }
            (Programmed::Slots { per_thread, .. }, None) if base != own => {
                let slots = (base as i64 - own as i64).div_euclid(per_thread.0.max(1).into());
                (
                    0,
                    Some(format!(
                        "uses the scratch base {base:#x}, but r0.5 was dispatched with {own:#x}; that overlaps the slot {slots:+} from this thread's"
                    )),
                )
            }
            _ => (0, None),
        };
        if let Some(problem) = problem {
            let help =
                "keep r0 live until the last spill or fill, and take the pointer from its dword 5";
            self.report(self.index, "scratch-address", None, |_| Finding {
                field: Some(PartKind::Scratch.to_string()),
                ..Finding::new("scratch-address", problem, help)
            });
            return None;
        }
        let Some(size) = self.contract.scratch_sizes[number] else {
            let message = |step: &Self| match step.contract.scratch {
                Programmed::Surface(buffer) if buffer.value != 0 => format!(
                    "uses scratch space, but r0.5 leads to the surface state at {:#x}, which is no scratch surface",
                    buffer.offset().0
                ),
                _ => "uses scratch space, but the dispatch gives it none".to_owned(),
            };
            self.fault("scratch-state", None, message, "program the scratch space; its surface's offset counts in 64 bytes, or in 16 for Mesa's code on Xe-HPG");
            return None;
        };
        Some(Slot {
            number,
            base,
            size: size.0.into(),
        })
    }

    /// Moves the definedness of `registers` to or from `address`.
    pub fn transfer(
        &mut self,
        slot: Slot,
        operation: Operation,
        (address, registers): (u64, Range<usize>),
        lane: Option<u8>,
    ) {
        let offset = address.wrapping_sub(slot.base);
        if offset.saturating_add(registers.len() as u64) > slot.size {
            let message = |_: &Self| {
                format!(
                    "reaches byte {offset} of a scratch slot of {} bytes",
                    slot.size
                )
            };
            return self.fault(
                "scratch-overrun",
                lane,
                message,
                "give each thread as much scratch space as the compiler asked for",
            );
        }
        let (held, shadow) = (
            &mut self.thread.scratch[slot.number],
            &mut self.thread.shadow,
        );
        let bytes = offset as usize..offset as usize + registers.len();
        if operation == Operation::Store && shadow.is_defined(registers.clone()) {
            return held.define(bytes);
        } else if operation != Operation::Store && held.is_defined(bytes.clone()) {
            return shadow.define(registers);
        }
        let mut unwritten = None;
        for (byte, at) in bytes.zip(registers) {
            if operation == Operation::Store {
                let taint = shadow.read(at..at + 1, self.index);
                held.set(byte, (taint.bits as u8, taint.trail));
                continue;
            }
            let (bits, trail) = held.get(byte).unwrap_or_else(|| {
                (
                    u8::MAX,
                    *unwritten
                        .get_or_insert_with(|| shadow.trails.start(Source::Scratch(offset as u32))),
                )
            });
            let trail = if bits == 0 {
                trail
            } else {
                shadow.trails.through(trail, self.index)
            };
            shadow.write(
                at..at + 1,
                Taint {
                    bits: bits.into(),
                    trail,
                },
            );
        }
    }
}
