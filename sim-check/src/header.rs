//! The fields of a message's header that its unit uses. Some tell the unit which thread, barrier or
//! pixels the message is about, and must repeat what the thread was dispatched with.
//!
//! Those are the low byte of the thread's ID, from r0.5, at the end of a thread; the barrier's ID,
//! from r0.2, before Xe-HPG; and a render target header's layer, viewport and subspan origins. The
//! other fields in use need only be defined: the rest of a barrier's dword 2, and a render target
//! write's presence bits, target index and pixel mask.
//!
//! On Gen12 and Xe-HPG, only r1 describes the polygon, so dwords 1 and 6 of a SIMD32 thread's r2
//! are undefined. A reserved dword is a defined zero, since Mesa relies on some of those zeros.

use std::ops::Range;

use eusim_core::bits::set_bits;
use eusim_core::bits::{Bits, bit, bits};
use eusim_core::finding::{Finding, Hop, PayloadBytes};
use eusim_core::layout::{PartKind, PolygonOf};
use eusim_core::platform::{GroupHeader, PolygonInfo};
use eusim_core::size::Bytes;
use eusim_isa::InstIndex;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{Graphics, Lanes, Message, Purpose};

use crate::plan::Plan;
use crate::report::{Use, text};
use crate::shadow::of_grf;
use crate::step::Step;

const CODE: &str = "wrong-header";

/// The bytes of a fragment thread's payload from which a render target header is built: r0, and a
/// register of subspans for each half.
pub(crate) const TARGET_HEADER_SOURCES: usize = 3 * 32;

// The dwords of a render target header, which has the form of r0 and r1.
const TARGET_FLAGS: usize = 0;
const TARGET_INDEX: usize = 2;
const GEN12_POLYGON: usize = 9;
const SUBSPAN_ORIGINS: usize = 10;
const PIXEL_MASK: usize = 15;

/// The latest instruction to write each dword of r0.
#[derive(Default)]
pub(crate) struct HeaderWriters([Option<InstIndex>; 8]);

impl HeaderWriters {
    #[inline]
    pub fn step(&mut self, index: InstIndex, plan: &Plan) {
        for dword in set_bits(plan.dwords_of_r0.into()) {
            self.0[dword % 8] = Some(index);
        }
    }
}

/// One dword of a part of the thread's payload.
#[derive(Clone, Copy)]
struct Dispatched {
    kind: PartKind,
    half: u32,
    dword: usize,
}

impl From<PartKind> for Dispatched {
    fn from(kind: PartKind) -> Self {
        Self {
            kind,
            half: 0,
            dword: 0,
        }
    }
}

/// Where a dword of a render target header is. A footprint lists that header as the first optional
/// bytes, which may be split between the two sources.
fn target_dword(pieces: &[Piece], dword: usize) -> Option<Range<usize>> {
    let optional = (pieces.iter()).filter(|piece| piece.role == Role::Payload(Purpose::Optional));
    let start = optional
        .flat_map(|piece| piece.bytes().step_by(4))
        .nth(dword)?;
    Some(start..start + 4)
}

impl Step<'_> {
    /// Checks the header fields by which a unit knows what a message is about.
    pub fn check_identity(&mut self, message: Message, pieces: &[Piece]) {
        let header = (pieces.iter()).find(|piece| piece.role == Role::Payload(Purpose::Header));
        match (message, header.map(Piece::bytes)) {
            // The FFTID "is used to free up resources used by the thread upon thread completion",
            // as IGC's BuildIRImpl.cpp quotes the manual.
            (Message::EndOfThread, Some(bytes)) => {
                self.compare(message, bytes, bits(7, 0), PartKind::ThreadId.into())
            }
            // The masks are those of Mesa's `emit_barrier`.
            (Message::Barrier, Some(bytes)) => {
                let fields: &[_] = match self.program.isa.generation.caps().group_header {
                    GroupHeader::SplitBarrierId => &[
                        (bits(27, 24), PartKind::BarrierId),
                        (bit(31), PartKind::BarrierIdHigh),
                    ],
                    GroupHeader::BarrierId => &[(bits(30, 24), PartKind::BarrierId)],
                    GroupHeader::Membership => &[],
                };
                for &(field, kind) in fields {
                    self.compare(message, bytes.clone(), field, kind.into());
                }
            }
            (Message::Graphics(Graphics::TargetRead { lanes, .. }), _) => {
                self.check_pixels(message, pieces, lanes)
            }
            (Message::Graphics(Graphics::TargetWrite(write)), _) if write.header => {
                self.check_pixels(message, pieces, write.lanes);
                let first = write.lanes.first % 16;
                for (dword, field) in [
                    (TARGET_FLAGS, bits(14, 11)),
                    (TARGET_INDEX, bits(2, 0)),
                    (PIXEL_MASK, bits(first + write.lanes.count - 1, first)),
                ] {
                    if let Some(bytes) = target_dword(pieces, dword) {
                        self.consume_field(bytes, field);
                    }
                }
            }
            _ => {}
        }
    }

    /// Checks the layer, the viewport and the subspans that a render target header names. Mesa's
    /// `lower_fb_read_logical_send` says where they are.
    fn check_pixels(&mut self, message: Message, pieces: &[Piece], lanes: Lanes) {
        let dword = match self.program.isa.generation.caps().polygon_info {
            PolygonInfo::InHeader => TARGET_FLAGS,
            PolygonInfo::PerPolygon => GEN12_POLYGON,
            PolygonInfo::PerSubspanPair => return,
        };
        let polygon = PolygonOf::Thread(0);
        let of_polygon = [
            (dword, bits(26, 16), PartKind::Layer(polygon).into()),
            (dword, bits(30, 27), PartKind::Viewport(polygon).into()),
        ];
        let first = usize::from(lanes.first % 16 / 4);
        let origins = (first..first + usize::from(lanes.count / 4)).map(|subspan| {
            let origin = Dispatched {
                kind: PartKind::SubspanOrigins,
                half: u32::from(lanes.first / 16),
                dword: subspan,
            };
            (SUBSPAN_ORIGINS + subspan, bits(31, 0), origin)
        });
        for (dword, field, source) in of_polygon.into_iter().chain(origins) {
            if let Some(bytes) = target_dword(pieces, dword) {
                self.consume_field(bytes.clone(), field);
                self.compare(message, bytes, field, source);
            }
        }
    }

    fn consume_field(&mut self, bytes: Range<usize>, field: Bits) {
        let taint = self.thread.shadow.read(bytes, self.index);
        let used = taint.bits & u64::from(field.place(field.max()));
        self.consume(taint.with_bits(used), Use::Payload(Purpose::Header), None);
    }

    /// The offset and the bits of a part in the register file, if the payload has the part.
    fn place_of(&self, source: Dispatched) -> Option<(usize, Bits)> {
        let fields = self.contract.layout.fields.iter();
        fields
            .filter(|field| field.half.unwrap_or(0) == source.half)
            .find_map(|field| {
                let part = field.parts.iter().find(|part| part.kind == source.kind)?;
                Some((
                    field.bytes_of(part).start.get() + 4 * source.dword,
                    part.bits,
                ))
            })
    }

    /// The whole dword in which the thread was dispatched with a part.
    pub fn dispatched_part(&self, kind: PartKind) -> Option<u32> {
        self.thread.dispatched_dword(self.place_of(kind.into())?.0)
    }

    /// Reports a `field` of the header's `bytes` that differs from its `source`. An undefined field
    /// is reported where it is consumed.
    fn compare(&mut self, message: Message, bytes: Range<usize>, field: Bits, source: Dispatched) {
        let Some((at, part)) = self.place_of(source) else {
            return;
        };
        let value = |dword: u32| part.of(dword) & field.max();
        let Some(dispatched) = self.thread.dispatched_dword(at).map(value) else {
            return;
        };
        let sent = field.of(self.registers.stored(bytes.clone()) as u32);
        if sent == dispatched || !self.thread.shadow.is_defined(bytes) {
            return;
        }
        // A compiler may save r0 and reuse it, so a write is blamed only if its value was sent.
        let writer = (self.thread.header_writers.0.get(at / 4).copied().flatten())
            .filter(|_| value(self.registers.stored(of_grf(at..at + 4)) as u32) == sent);
        self.report(writer.unwrap_or(self.index), CODE, None, |step| {
            let (kind, register) = (source.kind, step.register(at));
            let mut finding = match writer {
                Some(_) => Finding::new(
                    CODE,
                    format!(
                        "overwrites {register}, which holds {kind}; the {message} message then sends {sent:#x} for it, but the thread was dispatched with {dispatched:#x}"
                    ),
                    "keep r0 live until the thread ends, or save it first and build headers from the copy",
                ),
                None => Finding::new(
                    CODE,
                    format!(
                        "sends {sent:#x} as {kind} in the header of the {message} message, but the thread was dispatched with {dispatched:#x} in {register}"
                    ),
                    "copy the whole field from the payload into the header, before its register is reused",
                ),
            };
            finding.field = Some(kind.to_string());
            let (overwritten, meant) = (writer.map(|_| at..at + 4), Some(at..at + 4));
            finding.payload = Some(PayloadBytes::new(&step.contract.layout, overwritten, meant));
            finding.path.extend(writer.map(|_| {
                let (offset, instruction) = text(step.program, step.index);
                Hop {
                    stage: step.contract.layout.stage,
                    offset,
                    instruction,
                }
            }));
            finding
        });
    }

    /// The clause of a message that says why the part at `byte` of the payload has no value.
    pub fn why_withheld(&self, byte: usize) -> &'static str {
        match self.contract.layout.field_at(Bytes(byte as u32)) {
            Some(field) if field.half > Some(0) => {
                ", because only the lower half's register has it"
            }
            _ => ", because the state does not ask for it",
        }
    }
}
