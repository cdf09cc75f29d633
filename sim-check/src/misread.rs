//! Reads that contradict a payload field's lane shape or element type. The hardware's description
//! is enough to find them, with no word from the compiler.
//!
//! A read has the wrong shape if it steps through a field that all lanes share, gives a lane the
//! element of another subspan, half or polygon, takes the unused dword of a plane, or multiplies
//! one of a plane's differences by the other's barycentric. It has the wrong type if it computes
//! with pixel coordinates, IDs, masks or handles as floats, or with barycentrics as integers.
//!
//! One lane's value may be broadcast if the NIR has a subgroup operation or indexes a descriptor,
//! and in a compute kernel without NIR. NoMask instructions are not checked by lane, but a fragment
//! shader's opening copies are followed to their uses. Outside compute, a strided result written
//! over the payload makes the bytes between its elements undefined.

use std::ops::Range;

use eusim_core::finding::Finding;
use eusim_core::layout::{Element, Field, FieldKind, LaneShape, Layout, PartKind, plane_dwords};
use eusim_core::size::Bytes;
use eusim_isa::{InstIndex, Instruction, Opcode, Program};

use crate::content::Content;
use crate::origins::{DESTINATION, Read, scan};
use crate::report::register_name;

/// The lanes of a subspan. Derivatives and quad operations read one another's values.
const QUAD: u32 = 4;

/// A source that is read wrongly, or a destination that leaves payload between its elements. Either
/// counts as undefined.
pub(crate) struct Misread {
    pub instruction: InstIndex,
    pub source: u8,
    /// The first byte of the payload that is read.
    pub byte: usize,
    /// The finding, for when the value is consumed.
    pub cause: Finding,
}

/// A lane's read, with the field that it falls in.
#[derive(Clone, Copy)]
struct Placed<'a> {
    field: &'a Field,
    /// The byte's offset in the field.
    offset: usize,
    channel: u32,
    is_derived: bool,
}

impl Placed<'_> {
    fn part(&self) -> Option<PartKind> {
        let mut parts = self.field.parts.iter();
        let part = parts.find(|part| part.dwords.contains(&(self.offset as u32 / 4)))?;
        Some(part.kind)
    }

    fn name(&self) -> String {
        let field = Content::from(self.field);
        (self.part()).map_or_else(|| field.to_string(), |part| format!("{part} in {field}"))
    }
}

struct Rules<'a> {
    layout: &'a Layout,
    polygons: u32,
    /// Whether a lane may be meant to give its value to all.
    crosses_lanes: bool,
}

/// A fault's code, the read that shows it, and what is wrong, as the rest of a sentence.
type Fault<'a> = (&'static str, Placed<'a>, String);

impl<'a> Rules<'a> {
    /// The channels that an element is for. `None` if it is for all, or if that is not known.
    fn owners(&self, read: Placed) -> Option<Range<u32>> {
        let (spec, field) = (read.field.kind.spec(), read.field);
        let (first, offset) = (16 * field.half.unwrap_or(0), read.offset as u32);
        let element = offset / spec.element.size().0;
        if let Some(lane) = field.lane_of(element, self.layout.generation.caps()) {
            // A SIMD32 thread has more lanes than there are stack IDs in a register.
            return (field.kind != FieldKind::StackIds).then_some(lane..lane + 1);
        }
        let (start, count) = match field.polygon {
            Some(polygon) if self.polygons > 1 => {
                let lanes = self.layout.simd.lanes() / self.polygons;
                (polygon * lanes, lanes)
            }
            _ if read.part() == Some(PartKind::SubspanOrigins) => (QUAD * (element - 2), QUAD),
            _ => return None,
        };
        Some(first + start..first + start + count)
    }

    fn wrong_lanes(&self, reads: &[Placed<'a>]) -> Option<Fault<'a>> {
        // A read that is a little off has its first or its last lane in another field.
        let middle = reads.get(reads.len() / 2)?.field;
        let in_middle = reads.iter().filter(|read| read.field == middle);
        let (read, owners) = in_middle.chain(reads).find_map(|&read| {
            let owners = self.owners(read)?;
            let quads = owners.start / QUAD..owners.end.div_ceil(QUAD);
            (!quads.contains(&(read.channel / QUAD))).then_some((read, owners))
        })?;
        let is_scalar =
            (reads.iter()).all(|own| (own.field, own.offset) == (read.field, read.offset));
        // No shader can name a barycentric, but any other value can be broadcast.
        if self.crosses_lanes && is_scalar && read.field.kind.spec().shape != LaneShape::Interleaved
        {
            return None;
        }
        let name = read.name();
        let owner = match owners.len() {
            1 => format!("lane {}", owners.start),
            _ => format!("lanes {} to {}", owners.start, owners.end - 1),
        };
        let words = match is_scalar && owners.len() == 1 {
            true => format!(
                "as one value for all lanes, but the dispatcher put {name} there, which differs by lane"
            ),
            false => format!(
                "for lane {}, but the dispatcher put {name} for {owner} there",
                read.channel
            ),
        };
        Some(("wrong-shape", read, words))
    }

    fn steps_through_shared(&self, reads: &[Placed<'a>]) -> Option<Fault<'a>> {
        let &[first, second, ..] = reads else {
            return None;
        };
        let is_shared = first.field.kind.spec().shape == LaneShape::Uniform && !first.is_derived;
        let steps = first.channel != second.channel && first.offset != second.offset;
        (is_shared && steps && first.field == second.field).then(|| {
            let name = first.name();
            let words = format!(
                "as a value for each lane, but the dispatcher put {name} there, which all lanes share"
            );
            ("wrong-shape", first, words)
        })
    }

    /// The place of a plane's dword among `a0`, `a1-a0` and `a2-a0`. `Some(None)` for the fourth.
    fn coefficient(&self, read: Placed) -> Option<Option<usize>> {
        let dwords = plane_dwords(self.layout.generation.caps());
        matches!(read.field.kind, FieldKind::Setup { .. })
            .then(|| dwords.iter().position(|&own| own == read.offset / 4))
    }

    fn unused_dword(&self, reads: &[Placed<'a>]) -> Option<Fault<'a>> {
        let &read = (reads.iter()).find(|&&read| self.coefficient(read) == Some(None))?;
        let words = format!(
            "as a coefficient, but the plane of {} leaves that dword unused",
            read.name()
        );
        Some(("wrong-shape", read, words))
    }

    /// Each barycentric of a pair goes with one of a plane's two differences.
    fn wrong_factor(&self, reads: &[Placed<'a>], others: &[Placed<'a>]) -> Option<Fault<'a>> {
        let (&read, &plane) = reads.first().zip(others.first())?;
        let difference = self.coefficient(plane)??.checked_sub(1)?;
        let coordinate = read.offset / self.layout.generation.grf_size().get() % 2;
        (read.field.kind.spec().shape == LaneShape::Interleaved && coordinate != difference).then(|| {
            let [own, theirs] = [coordinate, difference].map(|own| ["first", "second"][own]);
            let words = format!(
                "as the factor of the {theirs} difference in the plane of {}, but the dispatcher put the {own} coordinate of {} there",
                plane.name(),
                read.name()
            );
            ("wrong-shape", read, words)
        })
    }

    fn wrong_type(
        &self,
        instruction: &Instruction,
        source: u8,
        reads: &[Placed<'a>],
    ) -> Option<Fault<'a>> {
        let (&read, ty) = (
            reads.first()?,
            instruction.src.get(usize::from(source))?.as_ref()?.ty(),
        );
        let kind = read.field.kind;
        let is_copy = matches!(instruction.opcode, Opcode::Mov | Opcode::Sel)
            && instruction.dst.is_some_and(|dst| dst.ty == ty);
        let is_integer = match (kind.spec().element, read.part()) {
            (_, Some(part)) => !matches!(part, PartKind::PolygonOrigin(_) | PartKind::Reserved),
            (Element::Byte | Element::BytePair | Element::Word, _) => true,
            (Element::Dword, _) => kind.slot().is_none(),
            (Element::Float | Element::DriverData, _) => false,
        };
        let (taken, held) = match ty.is_float() {
            _ if is_copy || read.is_derived => return None,
            true if is_integer => ("floats", "integers"),
            // A shader can ask for the bits of any other float.
            false if kind.spec().shape == LaneShape::Interleaved => ("integers", "floats"),
            _ => return None,
        };
        let words = format!(
            "as {taken}, but the dispatcher put {} there, as {held}",
            read.name()
        );
        Some(("wrong-type", read, words))
    }

    fn judge(
        &self,
        instruction: &Instruction,
        source: u8,
        all: &[Vec<Placed<'a>>; 3],
    ) -> Option<Fault<'a>> {
        let reads = &all[usize::from(source)];
        let factor = match (instruction.opcode, source) {
            (Opcode::Mad, 1 | 2) => &all[usize::from(3 - source)][..],
            (Opcode::Mul, 0 | 1) => &all[usize::from(1 - source)],
            _ => &[],
        };
        // Code that ignores the mask moves whole registers, and says nothing of lanes.
        let is_by_lane = !instruction.no_mask && instruction.exec_size >= 8;
        let by_lane = || {
            (self.wrong_lanes(reads))
                .or_else(|| self.steps_through_shared(reads))
                .or_else(|| self.unused_dword(reads))
                .or_else(|| self.wrong_factor(reads, factor))
        };
        (self.wrong_type(instruction, source, reads)).or_else(|| is_by_lane.then(by_lane)?)
    }
}

/// The misread operands of a program that starts at `start`, in program order.
pub(crate) fn misreads(
    program: &Program,
    start: InstIndex,
    layout: &Layout,
    crosses_lanes: bool,
) -> Vec<Misread> {
    const HELP: &str = "compare the register, the region and the type with `eusim layout`, for this width; or else the state is not the one that the shader was compiled for";
    let polygons = layout.fields.iter().filter_map(|field| field.polygon);
    let rules = Rules {
        layout,
        polygons: polygons.max().map_or(1, |last| last + 1),
        crosses_lanes,
    };
    let mut found = Vec::new();
    scan(program, start, layout, |index, instruction, reads| {
        if matches!(instruction.opcode, Opcode::Dpas(_)) {
            return;
        }
        let place = |read: &Read| {
            let byte = Bytes(read.origin.byte.into());
            let field = (layout.fields.iter()).rfind(|field| field.bytes.contains(&byte))?;
            // The table's shapes and types are those of the hardware's fields.
            field.form.is_none().then(|| Placed {
                field,
                offset: byte.get() - field.span().start,
                channel: u32::from(instruction.channel_offset) + u32::from(read.lane),
                is_derived: read.origin.is_derived,
            })
        };
        let of = |source| reads.iter().filter(move |read| read.source == source);
        let all = [0, 1, 2].map(|source| Vec::from_iter(of(source).filter_map(place)));
        for source in 0..3 {
            let Some((code, read, words)) = rules.judge(instruction, source, &all) else {
                continue;
            };
            let byte = read.field.span().start + read.offset;
            let copy = if read.is_derived {
                "what came from "
            } else {
                ""
            };
            let register = register_name(layout.generation, byte);
            found.push(Misread {
                instruction: index,
                source,
                byte,
                cause: Finding {
                    field: Some(Content::from(read.field).to_string()),
                    ..Finding::new(code, format!("reads {copy}{register} {words}"), HELP)
                },
            });
        }
        if let Some(left) = of(DESTINATION).find_map(place) {
            let byte = left.field.span().start + left.offset;
            let message = format!(
                "writes only a part of each lane's value, and leaves the rest as it was dispatched, such as {} in {}",
                left.name(),
                register_name(layout.generation, byte)
            );
            let help = "write the other part too, or mask it off before it can reach the result";
            found.push(Misread {
                instruction: index,
                source: DESTINATION,
                byte,
                cause: Finding::new("undelivered-read", message, help),
            });
        }
    });
    found
}
