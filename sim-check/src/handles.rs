//! The URB handles that a thread is dispatched with, and the messages that must use them.

use eusim_core::finding::{Finding, PayloadBytes};
use eusim_core::layout::{Field, FieldKind, LaneShape, Layout, PartKind};
use eusim_core::state::Stage;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{Purpose, UrbAccess};

use crate::lanes::each;
use crate::step::Step;

const CODE: &str = "wrong-handle";
/// The size of the largest URB entry, which is a mesh shader's.
const LARGEST_ENTRY: u32 = 64 << 10;

/// The place of one handle in a thread's payload.
pub(crate) struct Handle {
    pub at: usize,
    /// The bytes that the handle takes: four, unless a proposed layout narrows it.
    size: usize,
    /// Whether the entry is the one that the thread writes.
    pub is_own: bool,
    /// The lane that the entry is for. `None` if it is for all.
    lane: Option<u8>,
    name: Name,
}

#[derive(Clone, Copy)]
enum Name {
    Field(FieldKind),
    Part(PartKind),
}

fn of_field(field: &Field, stage: Stage) -> Vec<Handle> {
    let is_own = match field.kind {
        FieldKind::OutputHandles => true,
        FieldKind::VertexHandles { .. } | FieldKind::PatchVertexHandles => false,
        _ => {
            let parts = field.parts.iter().filter_map(|part| {
                let is_own = match part.kind {
                    PartKind::OutputHandle => true,
                    PartKind::PatchHandle => stage == Stage::Tcs,
                    PartKind::TaskHandle => false,
                    _ => return None,
                };
                Some(Handle {
                    at: field.bytes_of(part).start.get(),
                    size: 4,
                    is_own,
                    lane: None,
                    name: Name::Part(part.kind),
                })
            });
            return parts.collect();
        }
    };
    let is_per_lane = field.kind.spec().shape == LaneShape::PerLane;
    let handle = |index: u32| {
        Some(Handle {
            at: field.place_of(4 * index)?.get(),
            size: field.delivered_element().get(),
            is_own,
            lane: is_per_lane.then_some(index as u8),
            name: Name::Field(field.kind),
        })
    };
    Vec::from_iter((0..field.whole().size().0 / 4).filter_map(handle))
}

pub(crate) fn of_layout(layout: &Layout) -> Vec<Handle> {
    let fields = layout.fields.iter();
    Vec::from_iter(fields.flat_map(|field| of_field(field, layout.stage)))
}

impl Step<'_> {
    /// The address in the URB that a handle stands for.
    pub fn address_of(&self, handle: u32) -> u32 {
        if self.program.isa.generation.caps().has_byte_urb_handles {
            handle & 0xff_ffff
        } else {
            (handle & 0xffff) * 64
        }
    }

    /// The start of each entry that the thread was dispatched with.
    pub fn entries(&self) -> impl Iterator<Item = (&Handle, u32)> + Clone {
        let start = |handle: &Handle| {
            let bytes = self
                .thread
                .payload
                .get(handle.at..handle.at + handle.size)?;
            let value = (bytes.iter()).rfold(0, |value, &byte| value << 8 | u32::from(byte));
            Some(self.address_of(value))
        };
        (self.contract.handles.iter()).filter_map(move |handle| Some((handle, start(handle)?)))
    }

    /// Checks that each lane of a URB message names an entry of that lane's.
    pub fn check_handles(&mut self, access: UrbAccess, pieces: &[Piece], on: u32) {
        let addresses = pieces.iter();
        let addresses = addresses.filter(|piece| piece.role == Role::Payload(Purpose::Address));
        let counts_bytes = self.program.isa.generation.caps().has_byte_urb_handles;
        let wrong = each(on).find_map(|lane| {
            let piece = addresses.clone().find(|piece| piece.lane == Some(lane))?;
            let sent = self.address_of(self.registers.stored(piece.bytes()) as u32);
            // A handle that counts in bytes may lie below its entry until the offset is added.
            let sent = sent.wrapping_add_signed(if counts_bytes { access.offset } else { 0 });
            // An input past the end of its array is reported as the undefined read that it is.
            let is_judged = access.is_write || self.thread.shadow.is_defined(piece.bytes());
            (is_judged && !self.is_in_entry(access, lane, sent)).then_some((lane, sent))
        });
        let Some((lane, sent)) = wrong else {
            return;
        };
        self.report(self.index, CODE, Some(lane), |step| {
            let of_lane = step.entries().filter(|(own, _)| own.lane.is_none_or(|own| own == lane));
            let meant = of_lane.min_by_key(|(own, _)| own.is_own != access.is_write);
            let verb = if access.is_write { "writes" } else { "reads" };
            let help = "take each lane's handle from that lane's place in the payload, before its register is reused";
            let mut finding = Finding::new(CODE, format!("{verb} the URB at {sent:#x}, in no entry of the lane's"), help);
            if let Some(vertex) = step.contract.survey.vertex_past_end.filter(|_| !access.is_write) {
                finding.message += &format!("; the NIR reads vertex {vertex}, which is past the last that the state delivers");
                finding.field = Some(FieldKind::VertexHandles { vertex }.to_string());
                finding.help = "clamp a vertex's index to the size of the patch that is drawn".into();
            } else if let Some((handle, start)) = meant {
                let name = match handle.name {
                    Name::Field(kind) => kind.to_string(),
                    Name::Part(kind) => kind.to_string(),
                };
                finding.message += &format!("; {name}, in {}, names the one at {start:#x}", step.register(handle.at));
                finding.field = Some(name);
                let bytes = handle.at..handle.at + handle.size;
                finding.payload = Some(PayloadBytes::new(&step.contract.layout, None, Some(bytes)));
            }
            finding
        });
    }

    fn is_in_entry(&self, access: UrbAccess, lane: u8, sent: u32) -> bool {
        let is_usable = |(handle, _): &(&Handle, u32)| {
            // On Gen11, Mesa ends a domain thread with all lanes on, each writing the first's entry.
            let is_lanes = self.instruction.no_mask || handle.lane.is_none_or(|own| own == lane);
            is_lanes && (handle.is_own || !access.is_write)
        };
        let usable = self.entries().filter(is_usable).map(|(_, start)| start);
        let Some(start) = usable.filter(|&start| start <= sent).max() else {
            return false;
        };
        // Code adds offsets to a handle that counts in bytes, and to one whose entry is longer than
        // a message's own offset can reach.
        let takes_offsets = self.program.isa.generation.caps().has_byte_urb_handles
            || self.contract.layout.stage.is_task_or_mesh();
        // A shader may index its inputs past their end, and a read harms no other lane.
        let is_within = || {
            !access.is_write
                || !(self.entries()).any(|(_, other)| (start + 1..=sent).contains(&other))
        };
        sent == start || takes_offsets && sent - start < LARGEST_ENTRY && is_within()
    }
}
