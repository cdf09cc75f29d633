//! Which field serves each of NIR's intrinsics.

use eusim_core::layout::{
    Component, Dimension, FieldKind, Layout, PartKind, barycentric_dwords, plane_dwords,
};
use eusim_core::size::Bytes;
use eusim_core::state::{Barycentric, PatchMode, PayloadState, Stage};

use super::scan::Arguments;

/// An error's cause, and how to mend it.
type Diagnostic = (String, String);

/// A value's place in the payload.
#[derive(Clone, Copy)]
pub struct Site {
    pub field: FieldKind,
    half: u32,
    /// The offset within the field.
    pub offset: u32,
}

/// The arguments that have not been asked for yet.
struct Rest(Arguments);

impl Rest {
    /// Takes the argument `key` as a number below `end`. An argument that is left out is 0.
    fn number(&mut self, key: &str, end: u32) -> Result<u32, Diagnostic> {
        let Some(text) = self.0.remove(key) else {
            return Ok(0);
        };
        let number = text.parse().ok().filter(|&number| number < end);
        number.ok_or_else(|| {
            (
                format!("`{key}` is `{text}`"),
                format!("use a whole number below {end}"),
            )
        })
    }

    /// The first of the three barycentric modes that `interp_mode` stands for.
    fn interpolation(&mut self) -> Result<usize, Diagnostic> {
        match self.0.remove("interp_mode").as_deref() {
            None | Some("smooth") => Ok(0),
            Some("noperspective") => Ok(Barycentric::LinearPixel as usize),
            Some(other) => Err((
                format!("`interp_mode` is `{other}`"),
                "use smooth or noperspective".into(),
            )),
        }
    }
}

impl Site {
    pub const HEADER: Self = Self::at(FieldKind::Header, 0);

    const fn at(field: FieldKind, offset: u32) -> Self {
        Self {
            field,
            half: 0,
            offset,
        }
    }

    /// A lane's element of a field that has one for each lane.
    fn of_lane(field: FieldKind, lane: u32) -> Self {
        Self::at(field, lane * field.spec().element.size().0)
    }

    /// The `index`th dword of a part, if the stage has the part.
    fn of_part(layout: &Layout, kind: PartKind, index: u32) -> Option<Self> {
        let (field, bytes) = layout.find_parts(kind).next()?;
        Some(Self::at(
            field.kind,
            bytes.start.0 - field.bytes.start.0 + 4 * index,
        ))
    }

    /// Finds the value of the intrinsic `name`. `layout` is that of the `stated` state, which need
    /// not deliver the value yet.
    pub fn new(
        name: &str,
        arguments: &Arguments,
        layout: &Layout,
        stated: PayloadState,
    ) -> Result<Self, Diagnostic> {
        let (mut rest, stage) = (Rest(arguments.clone()), stated.stage());
        let lane = rest.number("lane", stated.simd().lanes())?;
        let site = match (name, stage) {
            ("load_uniform" | "load_push_constant", _) => {
                let offset = rest.number("base", 1 << 13)? + rest.number("offset", 1 << 13)?;
                Some(match stage {
                    Stage::Cs if layout.generation.caps().has_inline_data => {
                        Self::at(FieldKind::InlineData, offset)
                    }
                    Stage::Cs => Self::at(FieldKind::CrossThreadData, offset),
                    _ => Self::at(FieldKind::PushConstants, offset),
                })
            }
            (_, Stage::Fs) => Self::fragment(name, &mut rest, lane, layout)?,
            (_, Stage::Cs) => Self::compute(name, &mut rest, lane, layout)?,
            _ => Self::vertex(name, &mut rest, lane, layout, stated)?,
        };
        let mend = "docs/shaders.md lists what each stage has";
        match (site, rest.0.keys().next()) {
            (Some(site), None) => Ok(site),
            (Some(_), Some(key)) => Err((format!("`{name}` has no argument `{key}`"), mend.into())),
            (None, _) => Err((
                format!("`{name}` is not in the payload of the {stage} stage"),
                mend.into(),
            )),
        }
    }

    fn fragment(
        name: &str,
        rest: &mut Rest,
        lane: u32,
        layout: &Layout,
    ) -> Result<Option<Self>, Diagnostic> {
        let (half, lane, caps) = (lane / 16, lane % 16, layout.generation.caps());
        let locations = [
            "load_barycentric_pixel",
            "load_barycentric_centroid",
            "load_barycentric_sample",
        ];
        let site = match (name, locations.iter().position(|&each| each == name)) {
            (_, Some(location)) => {
                let mode = Barycentric::ALL[rest.interpolation()? + location];
                let dword =
                    barycentric_dwords(caps, lane as usize)[rest.number("component", 2)? as usize];
                Self::at(FieldKind::Barycentric(mode), 4 * dword as u32)
            }
            ("load_input" | "load_fs_input_interp_deltas", _) => {
                let (slot, component) = (rest.number("base", 32)?, rest.number("component", 4)?);
                let component = Component::ALL[component as usize];
                // A flat input is its plane's constant.
                let [constant, ..] = plane_dwords(caps);
                let offset = if name == "load_input" {
                    4 * constant as u32
                } else {
                    0
                };
                Self::at(FieldKind::Setup { slot, component }, offset)
            }
            ("load_frag_coord_z", _) => Self::of_lane(FieldKind::SourceDepth, lane),
            ("load_frag_coord_w", _) => Self::of_lane(FieldKind::SourceW, lane),
            ("load_sample_mask_in", _) => Self::of_lane(FieldKind::SampleMask, lane),
            ("load_sample_pos", _) => Self::of_lane(FieldKind::PositionOffsets, lane),
            ("load_pixel_coord", _) => {
                let origin = Self::of_part(layout, PartKind::SubspanOrigins, lane / 4);
                return Ok(origin.map(|site| Self { half, ..site }));
            }
            _ => return Ok(None),
        };
        Ok(Some(Self { half, ..site }))
    }

    fn compute(
        name: &str,
        rest: &mut Rest,
        lane: u32,
        layout: &Layout,
    ) -> Result<Option<Self>, Diagnostic> {
        let dimension = Dimension::ALL[rest.number("component", 3)? as usize];
        let local_id = Self::of_lane(FieldKind::LocalId(dimension), lane);
        Ok(match name {
            "load_workgroup_id" => Self::of_part(layout, PartKind::GroupId(dimension), 0),
            "load_local_invocation_id" if layout.generation.caps().has_hardware_local_ids => {
                Some(local_id)
            }
            "load_local_invocation_id" => {
                // The driver writes the local IDs, with each dimension in whole 32-byte units.
                let each = Bytes(2 * layout.simd.lanes()).units32().bytes();
                Some(Self::at(
                    FieldKind::PerThreadData,
                    dimension as u32 * each.0 + local_id.offset,
                ))
            }
            _ => None,
        })
    }

    fn vertex(
        name: &str,
        rest: &mut Rest,
        lane: u32,
        layout: &Layout,
        stated: PayloadState,
    ) -> Result<Option<Self>, Diagnostic> {
        let per_lane = |field| Self::of_lane(field, lane);
        let part = |kind| Ok(Self::of_part(layout, kind, 0));
        let (stage, size) = (stated.stage(), layout.generation.grf_size().0);
        let (is_one_patch, shares_handles) = match stated {
            PayloadState::Tcs(payload) => (
                payload.mode == PatchMode::Single,
                payload.mode == PatchMode::Single,
            ),
            PayloadState::Gs(payload) => (false, payload.instanced),
            _ => (stage == Stage::Tes, false),
        };
        Ok(Some(match (name, stage) {
            ("load_input", Stage::Vs | Stage::Tes) | ("load_per_vertex_input", Stage::Gs) => {
                let (slot, component) = (rest.number("base", 256)?, rest.number("component", 4)?);
                match stage {
                    Stage::Tes => Self::at(FieldKind::PatchAttribute { slot }, 4 * component),
                    Stage::Vs => {
                        Self::at(FieldKind::Attribute { slot }, size * component + 4 * lane)
                    }
                    _ => {
                        let vertex = rest.number("vertex", 6)?;
                        Self::at(
                            FieldKind::VertexAttribute { vertex, slot },
                            size * component + 4 * lane,
                        )
                    }
                }
            }
            ("load_tess_coord", Stage::Tes) => per_lane(FieldKind::TessCoord(
                Dimension::ALL[rest.number("component", 3)? as usize],
            )),
            ("load_primitive_id", _) if is_one_patch => return part(PartKind::PrimitiveId),
            ("load_primitive_id", Stage::Tcs | Stage::Gs) => per_lane(FieldKind::PrimitiveIds),
            ("load_urb_input_handle_intel", Stage::Tes) => return part(PartKind::PatchHandle),
            ("load_urb_input_handle_intel", Stage::Tcs | Stage::Gs) => {
                match rest.number("vertex", 32)? {
                    vertex if shares_handles => Self::at(FieldKind::PatchVertexHandles, 4 * vertex),
                    vertex => per_lane(FieldKind::VertexHandles { vertex }),
                }
            }
            ("load_urb_output_handle_intel", Stage::Tcs) if is_one_patch => {
                return part(PartKind::PatchHandle);
            }
            ("load_urb_output_handle_intel", _) => per_lane(FieldKind::OutputHandles),
            _ => return Ok(None),
        }))
    }

    pub fn field_start(self, layout: &Layout, reach: Bytes) -> Option<u32> {
        let mut fields = layout.fields.iter();
        let field = fields.find(|field| {
            field.kind == self.field && field.half.is_none_or(|half| half == self.half)
        })?;
        (!self.field.is_constant() || reach <= field.size()).then_some(field.bytes.start.0)
    }
}
