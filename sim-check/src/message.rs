//! What a `send` consumes, and how defined its response is.
//!
//! `eusim check` reports a message's undefined header fields, coordinates and stored channels. It
//! skips what only some surfaces read: padding coordinates, MCS values, a media block's data, and a
//! 2D block's elements outside its matrix.

use std::ops::Range;

use eusim_core::finding::{Finding, PayloadBytes};
use eusim_core::layout::PartKind;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::analysis::storage;
use eusim_isa::message::{
    Access, Block2d, Block2dKind, Graphics, Message, Operation, Purpose, Space, TexelAccess,
    TexelOp,
};

use crate::lanes::applies;
use crate::plan::Plan;
use crate::report::Use;
use crate::scratch::element;
use crate::shadow::Taint;
use crate::step::{Lanes, Step};
use crate::trail::Source;

/// A prologue's wrong offset or stride takes it at most this far past the driver's data.
const MOST_OVERSHOOT: u64 = 1 << 16;

impl Step<'_> {
    pub fn send(&mut self, message: Option<Message>, plan: &Plan, lanes: Lanes) {
        let pieces = &plan.pieces;
        self.consume_predicate(lanes, Use::MessageLanes);
        let mut on = lanes.on & lanes.holding;
        if on == 0 {
            return;
        }
        let memory = match message {
            Some(Message::Memory(access)) => Some((access, self.addressing(&access, pieces))),
            _ => None,
        };
        let slot = memory.as_ref().and_then(|(access, payload)| {
            on = access.enabled_lanes(payload, on);
            self.slot(access, payload)
                .filter(|_| !matches!(access.operation, Operation::Atomic(_)))
        });
        self.check_header(message, pieces);
        if let Some(message) = message {
            self.check_identity(message, pieces);
        }
        let urb = match message {
            Some(Message::Graphics(Graphics::Urb(access))) => Some(access),
            _ => None,
        };
        if let Some(access) = urb {
            self.check_handles(access, pieces, on);
        }
        let typed_store = match message {
            Some(Message::Texels(access)) => Some(access).filter(TexelAccess::is_typed_store),
            _ => None,
        };
        let meets_undefined_slm = self.thread.meets_undefined_slm(plan);
        let follows_slm = plan.reaches_slm && self.thread.slm.is_some();
        let shadow = &mut self.thread.shadow;
        // Nothing undefined goes out, and nothing undefined can come back.
        let is_load =
            matches!(message, Some(Message::Memory(access)) if access.operation == Operation::Load);
        // Every group's prologue loads the same bytes, so the first stands for all.
        let may_load_table = is_load
            && self.thread.witness.group == self.contract.first_group
            && (self.contract.table.as_ref()).is_some_and(|table| table.reach > 0);
        let is_followed = slot.is_some()
            || urb.is_some_and(|access| !access.is_write)
            || meets_undefined_slm
            || may_load_table;
        if !is_followed && on != 0 && shadow.are_defined(&plan.sources, on) {
            shadow.define_all(&plan.results, on);
            return urb
                .into_iter()
                .for_each(|access| self.urb_message(access, pieces, on));
        }
        // The response may overwrite the payload, so a write goes first and a read last.
        if let Some(access) = urb.filter(|access| access.is_write) {
            self.urb_message(access, pieces, on);
        }
        if let Some(Message::Block2d(block)) = message {
            self.stored_block(block, pieces);
        }
        if let Some(Message::Graphics(Graphics::TargetWrite(write))) = message {
            return self.target_write(&write, pieces, on);
        }
        // Which bytes of an opaque message its unit ignores is not known.
        let is_known = !matches!(message, Some(Message::Opaque(_)) | None);
        let (mut previous, mut number) = (None, 0);
        for piece in pieces.iter().filter(|piece| applies(piece, on)) {
            let kind = Some((piece.role, piece.lane));
            number = if kind == previous { number + 1 } else { 0 };
            previous = kind;
            let place = |(access, payload): &(Access, Vec<u8>)| {
                element(access, payload, piece.lane, number, piece.bytes())
            };
            match (piece.role, slot, &memory) {
                (Role::Result, _, _) => {
                    self.thread.shadow.define(piece.bytes());
                    match (slot, &memory) {
                        (Some(slot), Some(memory)) => {
                            self.transfer(slot, Operation::Load, place(memory), piece.lane)
                        }
                        (_, Some(memory)) if meets_undefined_slm => {
                            self.load_from_slm(place(memory))
                        }
                        (_, Some(memory)) if may_load_table => {
                            self.load(memory.0.space, place(memory))
                        }
                        _ => {}
                    }
                }
                (Role::Payload(Purpose::Data), Some(slot), Some(memory)) => {
                    self.transfer(slot, Operation::Store, place(memory), piece.lane)
                }
                (Role::Payload(Purpose::Data), _, Some(memory)) if follows_slm => {
                    let taint = self.read(piece);
                    // An atomic's operand can spoil what is there, but not mend it.
                    if memory.0.operation == Operation::Store || !taint.is_defined() {
                        self.store_to_slm(place(memory), taint)
                    }
                }
                (Role::Payload(Purpose::Data), _, Some(memory))
                    if memory.0.operation == Operation::Store =>
                {
                    self.store((piece, pieces), memory.0.space, place(memory), on)
                }
                (Role::Payload(Purpose::Data), ..) if typed_store.is_some() => typed_store
                    .iter()
                    .for_each(|access| self.store_texel(access, piece, number)),
                (Role::Payload(Purpose::Optional | Purpose::Output), ..) => {}
                (Role::Payload(_), ..) if !is_known => {}
                (Role::Payload(purpose), ..) => {
                    let taint = self.read(piece);
                    self.consume(taint, Use::Payload(purpose), piece.lane);
                }
                _ => {
                    let taint = self.read(piece);
                    self.consume(taint, Use::Descriptor, piece.lane);
                }
            }
        }
        if let Some(access) = urb.filter(|access| !access.is_write) {
            self.urb_message(access, pieces, on);
        }
    }

    /// Consumes the elements that a 2D block store writes: not its padding, nor what is outside
    /// the matrix.
    fn stored_block(&mut self, block: Block2d, pieces: &[Piece]) {
        let of = |purpose| {
            pieces
                .iter()
                .find(|piece| piece.role == Role::Payload(purpose))
        };
        let (Block2dKind::Store, Some(header), Some(data)) =
            (block.kind, of(Purpose::Address), of(Purpose::Optional))
        else {
            return;
        };
        let blocks = block.blocks(std::array::from_fn(|dword| {
            let at = header.bytes().start + 4 * dword;
            self.registers.stored(at..at + 4) as u32
        }));
        // A header that is itself undefined may name any number of elements.
        if blocks.register_bytes() > data.bytes().len() {
            return;
        }
        for element in blocks.rows().flat_map(|row| blocks.elements(&row)) {
            let taint = self.read(&data.part(element));
            self.consume(taint, Use::Payload(Purpose::Data), None);
        }
    }

    /// Compares what a load takes from the driver's data with what the prologue is meant to load.
    fn load(&mut self, space: Space, (address, registers): (u64, Range<usize>)) {
        let Some(table) = &self.contract.table else {
            return;
        };
        let base = match space {
            Space::Stateless => self.contract.bindings.bases.general_state,
            Space::Flat => 0,
            _ => return,
        };
        let first = base.wrapping_add(address).wrapping_sub(table.address);
        let is_in_prologue =
            (self.contract.verdict.as_ref()).is_some_and(|own| own.is_in_prologue(self.index));
        if is_in_prologue && first >= table.reach + MOST_OVERSHOOT {
            self.report_stray_prologue(base.wrapping_add(address), table.address);
        }
        let loaded = &self.contract.contents(self.thread.witness.thread).loaded;
        for (offset, at) in (first..table.reach).zip(registers).step_by(2) {
            let byte = storage::in_grf(at..at).start;
            let (expected, found) = (loaded.at(byte), table.memory.at(offset as usize));
            if found.is_none() || expected.is_some() && expected != found {
                let trails = &mut self.thread.shadow.trails;
                let trail = trails.start(Source::Loaded {
                    offset: offset as u32,
                    byte: byte as u16,
                });
                let trail = trails.through(trail, self.index);
                self.thread.shadow.write(at..at + 2, Taint::whole(trail));
            }
        }
    }

    /// Reports a load of the payload from far outside the driver's data. It may stop the run, so this
    /// cannot wait for the value to be consumed.
    fn report_stray_prologue(&mut self, address: u64, data: u64) {
        self.report(self.index, "wrong-load", None, |step| {
            let (layout, part) = (&step.contract.layout, PartKind::IndirectData);
            let message = format!(
                "loads its payload from {address:#x}, but {part} in the header leads to {data:#x}"
            );
            let help = "take the address from r0.0 as it was dispatched";
            let meant = layout.find_parts(part).next();
            let meant = meant.map(|(_, bytes)| bytes.start.get()..bytes.end.get());
            Finding {
                field: Some(part.to_string()),
                payload: Some(PayloadBytes::new(layout, None, meant)),
                ..Finding::new("wrong-load", message, help)
            }
        });
    }

    fn check_header(&mut self, message: Option<Message>, pieces: &[Piece]) {
        let header = pieces
            .iter()
            .find(|piece| piece.role == Role::Payload(Purpose::Header));
        let (Some(header), generation) = (
            header.map(|piece| self.registers.stored(piece.bytes())),
            self.program.isa.generation,
        ) else {
            return;
        };
        match message {
            Some(Message::Barrier) => {
                let (id, allocated) = (
                    if generation.caps().has_barrier_numbers {
                        header as u32 & 0x1f
                    } else {
                        0
                    },
                    self.contract.barriers,
                );
                if id >= allocated {
                    let message = |_: &Self| {
                        format!("uses barrier {id}, but the dispatch gives each group {allocated}")
                    };
                    self.fault("barrier-unallocated", None, message, "program the number of barriers that the kernel uses; the field is an enumeration, and the metadata a count");
                }
            }
            // From Gen11 on, the bits below the sampler state pointer have a meaning.
            Some(Message::Texels(access))
                if matches!(access.operation, TexelOp::Sampler { .. })
                    && generation.caps().has_bindless_samplers =>
            {
                let (pointer, dispatched) = (
                    (header >> 32) as u32,
                    self.dispatched_part(PartKind::SamplerStates).unwrap_or(0),
                );
                if pointer == dispatched && dispatched & 0xf != 0 {
                    let message = |_: &Self| {
                        format!(
                            "has all of r0.3, {pointer:#x}, in its sampler header, where the low bits are not the scratch size that r0 has there"
                        )
                    };
                    self.fault(
                        "header-bits",
                        None,
                        message,
                        "clear bits 4:0 of the header's dword 3",
                    );
                }
            }
            _ => {}
        }
    }

    /// The payload of `access`, with only its header and addresses filled in.
    pub fn addressing(&self, access: &Access, pieces: &[Piece]) -> Vec<u8> {
        let mut payload = vec![0; access.payload_size()];
        let lanes = (0..access.lanes()).flat_map(|lane| access.lane_payload(lane));
        let places = access.shared_payload().chain(lanes);
        let places = places.filter(|(purpose, _)| *purpose != Purpose::Data);
        let pieces = pieces.iter().filter(
            |piece| matches!(piece.role, Role::Payload(purpose) if purpose != Purpose::Data),
        );
        for ((_, place), piece) in places.zip(pieces) {
            let value = self.registers.stored(piece.bytes()).to_le_bytes();
            payload[place.clone()].copy_from_slice(&value[..place.len()]);
        }
        payload
    }
}
