//! The values that are packed inside a field, mostly the header.

use std::fmt;
use std::ops::Range;

use super::{Dimension, Field, FieldKind, Layout};
use crate::platform::Generation;
use crate::size::Bytes;
use crate::state::Stage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    /// From the start of the register file.
    pub bytes: Range<Bytes>,
    /// The bits of each dword that hold the value, unless all do.
    pub bits: Option<Range<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartKind {
    Scratch,
    IndirectData,
    GroupId(Dimension),
    GroupIndex,
    GroupCount(Dimension),
    SubgroupId,
    PatchHandle,
    PrimitiveId,
    OutputHandle,
    InstanceId,
    ExtendedParameter,
    TaskHandle,
    ShaderType,
    GlobalArguments,
    LocalArguments,
    /// A byte of width and one of height.
    CoarseSize,
}

impl fmt::Display for PartKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GroupId(dimension) => return write!(f, "group-id.{dimension}"),
            Self::GroupCount(dimension) => return write!(f, "group-count.{dimension}"),
            Self::GroupIndex => "group-index",
            Self::Scratch => "scratch",
            Self::IndirectData => "indirect-data",
            Self::SubgroupId => "subgroup-id",
            Self::PatchHandle => "patch-handle",
            Self::PrimitiveId => "primitive-id",
            Self::OutputHandle => "output-handle",
            Self::InstanceId => "instance-id",
            Self::ExtendedParameter => "extended-parameter",
            Self::TaskHandle => "task-handle",
            Self::ShaderType => "shader-type",
            Self::GlobalArguments => "global-arguments",
            Self::LocalArguments => "local-arguments",
            Self::CoarseSize => "coarse-size",
        })
    }
}

/// A part's kind, its dwords within the field, and its bits.
type Placement = (PartKind, Range<u32>, Option<Range<u32>>);

impl Layout {
    /// The named values within `field`, in order. Most fields have none.
    pub fn parts(&self, field: &Field) -> Vec<Part> {
        let mut placements = match (field.kind, self.stage) {
            (FieldKind::Header, _) if field.bytes.start == Bytes(0) => self.header_parts(),
            (FieldKind::OutputHandles, Stage::Gs) => {
                let lanes = 0..self.simd.lanes();
                let handle_bits = if self.generation >= Generation::Xe2 {
                    24
                } else {
                    16
                };
                vec![
                    (PartKind::OutputHandle, lanes.clone(), Some(0..handle_bits)),
                    (PartKind::InstanceId, lanes, Some(27..32)),
                ]
            }
            (FieldKind::InlineData, Stage::Bs) => vec![
                (PartKind::GlobalArguments, 0..2, None),
                (PartKind::LocalArguments, 2..4, None),
            ],
            (FieldKind::SubspanCoordinates, _) => {
                Vec::from_iter(self.optional(PartKind::CoarseSize, 0, Some(0..16)))
            }
            _ => Vec::new(),
        };
        placements.sort_by_key(|(_, dwords, _)| dwords.start);
        let offset = |dword| Bytes(field.bytes.start.0 + 4 * dword);
        placements
            .into_iter()
            .map(|(kind, dwords, bits)| Part {
                kind,
                bytes: offset(dwords.start)..offset(dwords.end),
                bits,
            })
            .collect()
    }

    /// The values that keep their place in the payload when the state does not ask for them, each
    /// by its name. The bytes are delivered, and mean nothing.
    pub fn withheld(&self) -> Vec<(String, Range<Bytes>)> {
        let lacks_id =
            self.stage == Stage::Tes && !self.optional_parts.contains(&PartKind::PrimitiveId);
        let id = lacks_id.then(|| (PartKind::PrimitiveId.to_string(), Bytes(4)..Bytes(8)));
        let zeros = (self.fields.iter()).filter(|field| field.kind == FieldKind::Zeros);
        let w = FieldKind::TessCoord(Dimension::Z);
        let zeros = zeros.map(|field| (w.to_string(), field.bytes.clone()));
        id.into_iter().chain(zeros).collect()
    }

    fn optional(&self, kind: PartKind, dword: u32, bits: Option<Range<u32>>) -> Option<Placement> {
        (self.optional_parts.contains(&kind)).then_some((kind, dword..dword + 1, bits))
    }

    fn header_parts(&self) -> Vec<Placement> {
        let mut parts = vec![(PartKind::Scratch, 5..6, Some(10..32))];
        let walker = [
            (PartKind::IndirectData, 0..1, Some(6..32)),
            (PartKind::SubgroupId, 2..3, Some(0..8)),
        ];
        match self.stage {
            Stage::Tcs | Stage::Tes => {
                parts.extend(self.optional(PartKind::PatchHandle, 0, None));
                parts.extend(self.optional(PartKind::PrimitiveId, 1, None));
            }
            Stage::Cs => {
                parts.extend([
                    (PartKind::GroupId(Dimension::X), 1..2, None),
                    (PartKind::GroupId(Dimension::Y), 6..7, None),
                    (PartKind::GroupId(Dimension::Z), 7..8, None),
                ]);
                if self.generation >= Generation::XeHpg {
                    parts.extend(walker);
                }
            }
            Stage::Task | Stage::Mesh => {
                parts.extend(walker);
                parts.extend([
                    (PartKind::GroupIndex, 1..2, None),
                    (PartKind::ExtendedParameter, 3..4, None),
                    (PartKind::GroupCount(Dimension::Y), 4..5, Some(0..16)),
                    (PartKind::GroupCount(Dimension::Z), 4..5, Some(16..32)),
                    (PartKind::GroupCount(Dimension::X), 6..7, Some(16..32)),
                ]);
                parts.push(if self.generation >= Generation::Xe2 {
                    (PartKind::OutputHandle, 8..9, None)
                } else {
                    (PartKind::OutputHandle, 6..7, Some(0..16))
                });
                if self.stage == Stage::Mesh {
                    parts.push((PartKind::TaskHandle, 7..8, None));
                }
            }
            Stage::Bs => parts.push((PartKind::ShaderType, 3..4, Some(0..4))),
            Stage::Vs | Stage::Gs | Stage::Fs => {}
        }
        parts
    }
}
