//! Decides whether undefined bytes that a message stores are padding.
//!
//! A vector of three or a structure is stored with its padding, for which a compiler copies whatever
//! register is there. A miscompiled store looks the same, and only the type of the memory tells the
//! two apart.
//!
//! The fourth element of a vector of three is legal. Where the type leaves it open, a value that
//! nothing set gets the advice `unset-value`. So does a render target's unset alpha that is only
//! stored, any channel but red of a bindless image, and an output that a geometry shader with
//! several streams leaves unset.
//!
//! With no known argument, as under Mesa, unset bytes beside defined ones are legal in a kernel's
//! private memory, and advice elsewhere.

use std::ops::Range;

use eusim_core::finding::Finding;
use eusim_isa::Opcode;
use eusim_isa::analysis::footprint::Piece;
use eusim_isa::message::{Purpose, Space, TexelAccess, TexelOp};

use crate::buffers::ADDRESS_BITS;
use crate::lanes::each;
use crate::pointee::Pointee;
use crate::report::{DOUBT, Use};
use crate::shadow::Taint;
use crate::slm_unwritten;
use crate::step::Step;
use crate::trail::Source;

/// The codes of the findings that a variable which was never set can cause.
const OF_UNSET: [&str; 7] = [
    slm_unwritten::CODE,
    "undelivered-read",
    "undeclared-read",
    "wrong-shape",
    "wrong-type",
    "unneeded-read",
    "unwritten-scratch",
];

impl Step<'_> {
    /// Whether nothing ever set the value, as far as is known, and it has only been copied.
    pub fn is_unset(&self, taint: Taint) -> bool {
        let trails = &self.thread.shadow.trails;
        let (source, path) = trails.follow(taint.trail);
        let is_garbage = match source {
            Source::Scratch(_) => true,
            Source::Inherited(index) => {
                let code = trails.inherited[usize::from(index)].code;
                code == DOUBT || OF_UNSET.contains(&code)
            }
            _ => self.is_plain_garbage(source),
        };
        let mut instructions = path
            .iter()
            .map(|own| &self.program.instructions[own.get()].1);
        is_garbage && instructions.all(|own| own.send.is_some() || own.opcode == Opcode::Mov)
    }

    /// Gives advice about an unset value that may be harmless. `reason` says why eusim cannot tell.
    pub fn doubt(&mut self, taint: Taint, used: Use, lane: Option<u8>, reason: &str) {
        self.report(self.index, DOUBT, lane, |step| {
            let history = step.history(taint);
            Finding {
                code: DOUBT,
                message: format!("a value that nothing set {}; {reason}", used.describe()),
                help: "if anything reads that value later, set it".to_owned(),
                field: None,
                payload: None,
                ..history
            }
        });
    }

    /// Whether each byte is defined, of the value that `piece` is part of. A store that ignores the
    /// mask spreads one value over its lanes.
    fn defined_bytes(&self, piece: &Piece, pieces: &[Piece], on: u32) -> Vec<bool> {
        let is_of_value = |other: &&Piece| {
            let is_spread = self.instruction.no_mask && crate::lanes::applies(other, on);
            other.role == piece.role && (is_spread || other.lane == piece.lane)
        };
        let bytes = pieces.iter().filter(is_of_value).flat_map(Piece::bytes);
        (bytes.map(|at| self.thread.shadow.is_defined(at..at + 1))).collect()
    }

    /// Consumes the `piece` of a store's data that goes from `registers` to `address`.
    pub fn store(
        &mut self,
        (piece, pieces): (&Piece, &[Piece]),
        space: Space,
        (address, registers): (u64, Range<usize>),
        on: u32,
    ) {
        let (taint, used) = (self.read(piece), Use::Payload(Purpose::Data));
        if taint.is_defined() {
            return;
        }
        let address = address & ADDRESS_BITS;
        let buffer = self.buffer_at(space, address);
        let pointee = buffer.map_or(Pointee::Unknown, |buffer| buffer.pointee);
        if let (Some(buffer), Pointee::Triple(size)) = (buffer, pointee) {
            let mut bytes = (address..).zip(registers);
            let is_padding = |address: u64| address.wrapping_sub(buffer.pointer) / size % 4 == 3;
            let shadow = &self.thread.shadow;
            if bytes.all(|(address, at)| is_padding(address) || shadow.is_defined(at..at + 1)) {
                return;
            }
        }
        let defined = self.defined_bytes(piece, pieces, on);
        let undefined = defined.iter().filter(|&&own| !own).count();
        let (source, _) = self.thread.shadow.trails.follow(taint.trail);
        let may_be_padding = match pointee {
            Pointee::Triple(_) | Pointee::Vector => false,
            // Through a cast: the last quarter of a vector of three, or a gap in a structure. Only
            // a cast stores a part of an element.
            Pointee::Scalar(size) => {
                let is_partial = |element: &[bool]| element.contains(&!element[0]);
                let most = defined.len() / if size == 1 { 2 } else { 4 };
                defined.chunks(size as usize).any(is_partial) || defined[0] && undefined <= most
            }
            // A structure is copied out of private memory in parts, and one may be all padding.
            Pointee::Named if matches!(source, Source::Scratch(_)) => true,
            Pointee::Named | Pointee::Unknown => undefined < defined.len(),
        };
        if !may_be_padding || !self.is_unset(taint) {
            return self.consume(taint, used, piece.lane);
        }
        // No result is in private memory, and unoptimised code keeps every variable there.
        if buffer.is_none() && space == Space::Flat && self.contract.private.contains(&address) {
            return;
        }
        let place = buffer.map_or(String::new(), |buffer| format!(", in {}", buffer.name));
        let reason = format!("it may be the padding of a structure or of a vector of three{place}");
        self.doubt(taint, used, piece.lane, &reason);
    }

    /// Consumes the `number`th channel of a typed store, unless the image lacks that channel.
    pub fn store_texel(&mut self, access: &TexelAccess, piece: &Piece, number: usize) {
        let (taint, used) = (self.read(piece), Use::Payload(Purpose::Data));
        let (TexelOp::Typed { channels, .. }, false) = (access.operation, taint.is_defined())
        else {
            return;
        };
        let channel = each(channels.into()).nth(number).unwrap_or(0);
        match self.contract.surfaces.channels(access.surface) {
            Some(stored) if stored >> channel & 1 == 0 => {}
            None if channel > 0 && self.is_unset(taint) => {
                self.doubt(taint, used, piece.lane, "the image may lack that channel")
            }
            _ => self.consume(taint, used, piece.lane),
        }
    }
}
