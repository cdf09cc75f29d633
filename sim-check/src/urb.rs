//! Carries definedness through a thread's URB messages.

use std::sync::Arc;

use eusim_core::layout::{FieldKind, PartKind};
use eusim_core::state::Stage;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{Purpose, UrbAccess, UrbAddressing};

use crate::lanes::each;
use crate::link::Link;
use crate::lock::lock;
use crate::report::Use;
use crate::shadow::Taint;
use crate::step::Step;

impl Step<'_> {
    /// Finds the URB entry that `address` is in, by the handles that the thread was dispatched
    /// with. Returns whether the entry is the thread's own, and the dword within it.
    fn locate(&self, address: u32) -> Option<(bool, u32)> {
        let layout = &self.contract.layout;
        let handles = layout.fields.iter().flat_map(|field| {
            let whole = match field.kind {
                FieldKind::OutputHandles => Some((true, field.bytes.clone())),
                FieldKind::VertexHandles { .. } | FieldKind::PatchVertexHandles => {
                    Some((false, field.bytes.clone()))
                }
                _ => None,
            };
            let parts = field.parts.iter().filter_map(|part| {
                let is_own = match part.kind {
                    PartKind::OutputHandle => true,
                    PartKind::PatchHandle => layout.stage == Stage::Tcs,
                    PartKind::TaskHandle => false,
                    _ => return None,
                };
                Some((is_own, field.bytes_of(part)))
            });
            whole.into_iter().chain(parts)
        });
        let bases = handles.flat_map(|(is_own, bytes)| {
            (bytes.start.get()..bytes.end.get())
                .step_by(4)
                .filter_map(move |at| {
                    Some((self.address_of(self.thread.dispatched_dword(at)?), is_own))
                })
        });
        let (base, is_own) = bases.filter(|&(base, _)| base <= address).max()?;
        Some((is_own, (address - base) / 4))
    }

    fn address_of(&self, handle: u32) -> u32 {
        if self.program.isa.generation.caps().has_byte_urb_handles {
            handle & 0xff_ffff
        } else {
            (handle & 0xffff) * 64
        }
    }

    pub fn urb_message(&mut self, access: UrbAccess, pieces: &[Piece], on: u32) {
        let Some(link) = &self.contract.link else {
            return;
        };
        let is_output = |piece: &&Piece| piece.role == Role::Payload(Purpose::Output);
        let is_idle = match access.is_write {
            true => pieces
                .iter()
                .filter(is_output)
                .all(|piece| self.thread.shadow.is_defined(piece.bytes())),
            false => lock(&link.urb).is_empty(),
        };
        for lane in each(on).filter(|&lane| !is_idle && lane < access.stride) {
            let own = || pieces.iter().filter(move |piece| piece.lane == Some(lane));
            let mut addressing = own()
                .filter(|piece| piece.role == Role::Payload(Purpose::Address))
                .map(|piece| self.registers.stored(piece.bytes()) as u32);
            let mut next = |is_present: bool| if is_present { addressing.next() } else { None };
            let mut address = self
                .address_of(next(true).unwrap_or(0))
                .wrapping_add_signed(access.offset);
            let (held, selected) = match access.addressing {
                UrbAddressing::Bytes { components } => (components.into(), components.into()),
                UrbAddressing::Rows {
                    slot_offsets,
                    channel_masks,
                } => {
                    address =
                        address.wrapping_add(next(slot_offsets).unwrap_or(0).wrapping_mul(16));
                    (0xff, next(channel_masks).map_or(0xff, |masks| masks >> 16))
                }
            };
            let Some((is_own, first)) = self.locate(address) else {
                continue;
            };
            let dwords = each(held)
                .map(|dword| (selected >> dword & 1 != 0).then_some(first + u32::from(dword)));
            if access.is_write {
                for (piece, dword) in own().filter(is_output).zip(dwords) {
                    dword
                        .into_iter()
                        .for_each(|dword| self.output(link, piece, dword));
                }
                continue;
            }
            let Some(response) = pieces.iter().find(|piece| piece.role == Role::Result) else {
                return;
            };
            let places = response
                .bytes()
                .skip(4 * usize::from(lane))
                .step_by(4 * usize::from(access.stride));
            let stage = if is_own {
                Some(link.stage)
            } else {
                link.previous
            };
            for (at, dword) in places.zip(dwords) {
                let dword = dword.and_then(|dword| {
                    if is_own {
                        link.record(dword)
                    } else {
                        Some(dword)
                    }
                });
                if let Some(history) = stage
                    .zip(dword)
                    .and_then(|key| lock(&link.urb).get(&key).cloned())
                {
                    let shadow = &mut self.thread.shadow;
                    let trail = shadow.trails.inherit(&history);
                    let trail = shadow.trails.through(trail, self.index);
                    shadow.write(at..at + 4, Taint::whole(trail));
                }
            }
        }
    }

    fn output(&mut self, link: &Link, piece: &Piece, dword: u32) {
        let taint = self.read_output(piece);
        if taint.is_defined() {
            return;
        }
        match link.record(dword) {
            Some(dword) if !link.consumed.contains(&dword) => {
                let history = Arc::new(self.history(taint));
                let mut urb = lock(&link.urb);
                // Keep the least of several histories, so that the order of host threads does not
                // matter.
                let known = urb
                    .entry((link.stage, dword))
                    .or_insert_with(|| history.clone());
                if (history.offset, &history.message) < (known.offset, &known.message) {
                    *known = history;
                }
            }
            _ => self.consume(taint, Use::Payload(Purpose::Output), piece.lane),
        }
    }
}
