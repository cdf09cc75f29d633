//! Which field serves each of NIR's intrinsics, and which word of the state delivers that.

use eusim_core::layout::{Component, Dimension, FieldKind, Layout};
use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_core::state::{Barycentric, PatchMode, PayloadState, Stage};

use super::scan::Arguments;
use crate::pull::is_constant;

/// A cause and its mend.
type Complaint = (String, String);

/// A value's place in the payload.
#[derive(Clone, Copy)]
pub struct Site {
    field: FieldKind,
    half: u32,
    /// Within the field.
    pub offset: u32,
    /// Of `eusim layout`, with its least value.
    word: Option<(&'static str, u32)>,
}

/// The arguments that have not been asked for yet.
struct Rest(Arguments);

impl Rest {
    /// It is 0 if it is left out.
    fn number(&mut self, key: &str, end: u32) -> Result<u32, Complaint> {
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
    fn interpolation(&mut self) -> Result<usize, Complaint> {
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
            word: None,
        }
    }

    fn with(self, word: &'static str, value: u32) -> Self {
        Self {
            word: Some((word, value)),
            ..self
        }
    }

    pub fn new(
        name: &str,
        arguments: &Arguments,
        generation: Generation,
        stated: PayloadState,
    ) -> Result<Self, Complaint> {
        let (mut rest, stage) = (Rest(arguments.clone()), stated.stage());
        let lane = rest.number("lane", stated.simd().lanes())?;
        let site = match (name, stage) {
            ("load_uniform" | "load_push_constant", _) => {
                let offset = rest.number("base", 1 << 13)? + rest.number("offset", 1 << 13)?;
                Some(match stage {
                    Stage::Cs if generation.caps().has_inline_data => {
                        Self::at(FieldKind::InlineData, offset).with("inline-data", 1)
                    }
                    Stage::Cs => Self::at(FieldKind::CrossThreadData, offset),
                    _ => Self::at(FieldKind::PushConstants, offset),
                })
            }
            (_, Stage::Fs) => Self::fragment(name, &mut rest, lane, generation)?,
            (_, Stage::Cs) => Self::compute(name, &mut rest, lane, generation, stated)?,
            _ => Self::vertex(name, &mut rest, lane, generation, stated)?,
        };
        let mend = "docs/symbolic.md lists what each stage has";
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
        generation: Generation,
    ) -> Result<Option<Self>, Complaint> {
        let (half, lane, size) = (lane / 16, lane % 16, generation.grf_size().0);
        let per_lane = |field, bytes, word| Self::at(field, bytes * lane).with(word, 1);
        let locations = [
            "load_barycentric_pixel",
            "load_barycentric_centroid",
            "load_barycentric_sample",
        ];
        let site = match (name, locations.iter().position(|&each| each == name)) {
            (_, Some(location)) => {
                let mode = Barycentric::ALL[rest.interpolation()? + location];
                // The two coordinates take turns, a register at a time.
                let register = 4 * lane / size * 2 + rest.number("component", 2)?;
                Self::at(
                    FieldKind::Barycentric(mode),
                    register * size + 4 * lane % size,
                )
                .with(mode.name(), 1)
            }
            ("load_input" | "load_fs_input_interp_deltas", _) => {
                let (slot, component) = (rest.number("base", 32)?, rest.number("component", 4)?);
                let component = Component::ALL[component as usize];
                // A flat input is its plane's constant, which comes last before Xe2, and then first.
                let constant = if generation.caps().has_packed_planes {
                    0
                } else {
                    12
                };
                let offset = if name == "load_input" { constant } else { 0 };
                Self::at(FieldKind::Setup { slot, component }, offset).with("attributes", slot + 1)
            }
            ("load_frag_coord_z", _) => per_lane(FieldKind::SourceDepth, 4, "source-depth"),
            ("load_frag_coord_w", _) => per_lane(FieldKind::SourceW, 4, "source-w"),
            ("load_sample_mask_in", _) => per_lane(FieldKind::SampleMask, 4, "sample-mask"),
            ("load_sample_pos", _) => per_lane(FieldKind::PositionOffsets, 2, "position-offset"),
            ("load_pixel_coord", _) => Self::at(FieldKind::SubspanCoordinates, 8 + lane / 4 * 4),
            _ => return Ok(None),
        };
        Ok(Some(Self { half, ..site }))
    }

    fn compute(
        name: &str,
        rest: &mut Rest,
        lane: u32,
        generation: Generation,
        stated: PayloadState,
    ) -> Result<Option<Self>, Complaint> {
        let axis = rest.number("component", 3)?;
        Ok(Some(match name {
            "load_workgroup_id" => Self::at(FieldKind::Header, [4, 24, 28][axis as usize]),
            "load_local_invocation_id" if generation.caps().has_hardware_local_ids => {
                let site = Self::at(FieldKind::LocalId(Dimension::ALL[axis as usize]), 2 * lane);
                site.with(["local-id-x", "local-id-y", "local-id-z"][axis as usize], 1)
            }
            "load_local_invocation_id" => {
                let each = Bytes(2 * stated.simd().lanes()).units32();
                Self::at(FieldKind::PerThreadData, axis * each.bytes().0 + 2 * lane)
                    .with("per-thread-data", (axis + 1) * each.0)
            }
            _ => return Ok(None),
        }))
    }

    fn vertex(
        name: &str,
        rest: &mut Rest,
        lane: u32,
        generation: Generation,
        stated: PayloadState,
    ) -> Result<Option<Self>, Complaint> {
        let per_lane = |field| Self::at(field, 4 * lane);
        let (stage, size) = (stated.stage(), generation.grf_size().0);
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
                let site = match stage {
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
                };
                site.with("urb-read-length", slot / 2 + 1)
            }
            ("load_tess_coord", Stage::Tes) => per_lane(FieldKind::TessCoord(
                Dimension::ALL[rest.number("component", 3)? as usize],
            )),
            ("load_primitive_id", _) if is_one_patch => Self::at(FieldKind::Header, 4),
            ("load_primitive_id", Stage::Tcs | Stage::Gs) => {
                per_lane(FieldKind::PrimitiveIds).with("primitive-id", 1)
            }
            ("load_urb_input_handle_intel", Stage::Tes) => Self::HEADER,
            ("load_urb_input_handle_intel", Stage::Tcs | Stage::Gs) => {
                match rest.number("vertex", 32)? {
                    vertex if shares_handles => Self::at(FieldKind::PatchVertexHandles, 4 * vertex),
                    vertex => per_lane(FieldKind::VertexHandles { vertex }),
                }
            }
            ("load_urb_output_handle_intel", Stage::Tcs) if is_one_patch => Self::HEADER,
            ("load_urb_output_handle_intel", _) => per_lane(FieldKind::OutputHandles),
            _ => return Ok(None),
        }))
    }

    /// The word that an operand needs if it reads the field up to `reach`, and its least value.
    pub fn demand(self, reach: Bytes) -> Option<(&'static str, u32)> {
        self.word
            .or(is_constant(self.field).then(|| ("push-constants", reach.units32().0)))
    }

    pub fn field_start(self, layout: &Layout, reach: Bytes) -> Option<u32> {
        let mut fields = layout.fields.iter();
        let field = fields.find(|field| {
            field.kind == self.field && field.half.is_none_or(|half| half == self.half)
        })?;
        (!is_constant(self.field) || reach <= field.size()).then_some(field.bytes.start.0)
    }
}
