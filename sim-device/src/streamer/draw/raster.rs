//! The state of the clipper, of setup and of the rasterizer.

use eusim_core::draw::{
    Attribute, Clip, ClipMode, DepthOffset, Face, LineStipple, Override, Provoking, Raster,
    Rectangle, Replica, Viewport,
};

use super::reader::Reader;
use crate::CommandError;
use crate::commands::{
    Field, Packet, cc_viewport, clip, clip_mesh, drawing_rectangle, ds, gs, line_stipple,
    multisample, poly_stipple_offset, poly_stipple_pattern, primitive_replication, raster,
    sample_mask, sample_pattern, sbe, sbe_mesh, sbe_swiz, scissor_rect, scissor_state_pointers, sf,
    sf_clip_viewport, sf_output_attribute_detail, viewport_state_pointers_cc,
    viewport_state_pointers_sf_clip, vs, wm,
};

/// Codes of Cull Mode.
const CULL_BOTH: u32 = 0;
const CULL_FRONT: u32 = 2;
const CULL_BACK: u32 = 3;
/// The Attribute Active Component Format with all four components.
const XYZW: u32 = 3;

/// Reads a rectangle. `beyond` is 1 if the fields of `max` are inclusive, and 0 if exclusive.
pub(super) fn rectangle(state: Packet, min: [Field; 2], max: [Field; 2], beyond: i32) -> Rectangle {
    Rectangle {
        min: min.map(|axis| state.get(axis) as i32),
        end: max.map(|axis| state.get(axis) as i32 + beyond),
    }
}

impl Reader<'_> {
    pub(super) fn clip(&self, is_mesh: bool) -> Result<Clip, CommandError> {
        use clip::*;
        let (clip, raster) = (self.get(&LAYOUT), self.get(&raster::LAYOUT));
        // Unless the clipper forces its own, the masks of distances are the last shader's.
        let [clip_distances, cull_distances] = self.distances(is_mesh);
        let mask = |force, own, other| if clip.flag(force) { clip.get(own) } else { other } as u8;
        let viewports = (0..=clip.get(MAXIMUM_VP_INDEX)).map(|number| self.viewport(number));
        Ok(Clip {
            mode: match clip.get(CLIP_MODE) {
                _ if !clip.flag(CLIP_ENABLE) => ClipMode::AcceptAll,
                0 => ClipMode::Normal,
                3 => ClipMode::RejectAll,
                4 => ClipMode::AcceptAll,
                _ => return Err(clip.reserved(CLIP_MODE)),
            },
            perspective_divide: !clip.flag(PERSPECTIVE_DIVIDE_DISABLE),
            near: raster.flag(raster::VIEWPORT_Z_NEAR_CLIP_TEST_ENABLE),
            far: raster.flag(raster::VIEWPORT_Z_FAR_CLIP_TEST_ENABLE),
            near_at_zero: clip.flag(API_MODE),
            viewport_test: clip.flag(VIEWPORT_XY_CLIP_TEST_ENABLE),
            clip_distances: mask(FORCE_CLIP_DISTANCES, CLIP_DISTANCES, clip_distances),
            cull_distances: mask(FORCE_CULL_DISTANCES, CULL_DISTANCES, cull_distances),
            layered: !clip.flag(FORCE_ZERO_RTA_INDEX_ENABLE),
            viewports: viewports.collect::<Result<_, _>>()?,
            replicas: self.replicas(),
        })
    }

    fn replicas(&self) -> Vec<Replica> {
        use primitive_replication::*;
        let state = self.get(&LAYOUT);
        let (last, mask) = (
            state.get(REPLICATION_COUNT) as usize,
            state.get(REPLICA_MASK),
        );
        if last == 0 && mask == 0 {
            return vec![Replica::ORIGINAL];
        }
        Vec::from_iter((0..=last).map(|number| Replica {
            enabled: mask >> number & 1 != 0,
            layer_offset: state.get(RTAI_OFFSET.at(number)),
            viewport_offset: state.get(VIEWPORT_OFFSET.at(number)),
        }))
    }

    /// The last shader's masks of clip distances and of cull distances.
    fn distances(&self, is_mesh: bool) -> [u32; 2] {
        let masks = |layout, fields: [Field; 2]| fields.map(|field| self.get(layout).get(field));
        if is_mesh {
            masks(
                &clip_mesh::LAYOUT,
                [clip_mesh::CLIP_DISTANCES, clip_mesh::CULL_DISTANCES],
            )
        } else if self.get(&gs::LAYOUT).flag(gs::ENABLE) {
            masks(&gs::LAYOUT, [gs::CLIP_DISTANCES, gs::CULL_DISTANCES])
        } else if self.get(&ds::LAYOUT).flag(ds::ENABLE) {
            masks(&ds::LAYOUT, [ds::CLIP_DISTANCES, ds::CULL_DISTANCES])
        } else if self.get(&vs::LAYOUT).flag(vs::ENABLE) {
            masks(&vs::LAYOUT, [vs::CLIP_DISTANCES, vs::CULL_DISTANCES])
        } else {
            [0; 2]
        }
    }

    fn viewport(&self, number: u32) -> Result<Viewport, CommandError> {
        let offset = |layout, pointer, size: u32| {
            self.get(layout).offset(pointer).wrapping_add(size * number)
        };
        let depths = offset(
            &viewport_state_pointers_cc::LAYOUT,
            viewport_state_pointers_cc::POINTER,
            8,
        );
        let depths = self.dynamic_state::<2>(depths)?;
        let depths = self.structure(&cc_viewport::LAYOUT, &depths)?;
        let mut viewport = Viewport {
            bounds: {
                use drawing_rectangle::*;
                rectangle(self.get(&LAYOUT), [X_MIN, Y_MIN], [X_MAX, Y_MAX], 1)
            },
            depth_range: [cc_viewport::MINIMUM_DEPTH, cc_viewport::MAXIMUM_DEPTH]
                .map(|depth| depths.float(depth)),
            ..Viewport::default()
        };
        if self.get(&sf::LAYOUT).flag(sf::VIEWPORT_TRANSFORM_ENABLE) {
            use sf_clip_viewport::*;
            let pointers = &viewport_state_pointers_sf_clip::LAYOUT;
            let dwords = self.dynamic_state::<16>(offset(
                pointers,
                viewport_state_pointers_sf_clip::POINTER,
                64,
            ))?;
            let state = self.structure(&LAYOUT, &dwords)?;
            let float = |field| state.float(field);
            (viewport.scale, viewport.translate) =
                ([M00, M11, M22].map(float), [M30, M31, M32].map(float));
            if self
                .get(&clip::LAYOUT)
                .flag(clip::GUARDBAND_CLIP_TEST_ENABLE)
            {
                viewport.guardband = [
                    X_MIN_GUARDBAND,
                    X_MAX_GUARDBAND,
                    Y_MIN_GUARDBAND,
                    Y_MAX_GUARDBAND,
                ]
                .map(float);
            }
            viewport.bounds = viewport.bounds.intersection(Rectangle {
                min: [X_MIN_VIEWPORT, Y_MIN_VIEWPORT].map(|edge| (float(edge) - 0.5).ceil() as i32),
                end: [X_MAX_VIEWPORT, Y_MAX_VIEWPORT].map(|edge| (float(edge) + 0.5).ceil() as i32),
            });
        }
        if self
            .get(&raster::LAYOUT)
            .flag(raster::SCISSOR_RECTANGLE_ENABLE)
        {
            use scissor_rect::*;
            let dwords = self.dynamic_state::<2>(offset(
                &scissor_state_pointers::LAYOUT,
                scissor_state_pointers::POINTER,
                8,
            ))?;
            let scissor = rectangle(
                self.structure(&LAYOUT, &dwords)?,
                [X_MIN, Y_MIN],
                [X_MAX, Y_MAX],
                1,
            );
            viewport.bounds = viewport.bounds.intersection(scissor);
        }
        Ok(viewport)
    }

    pub(super) fn samples(&self) -> Result<u32, CommandError> {
        (self.get(&multisample::LAYOUT))
            .pick(multisample::NUMBER_OF_MULTISAMPLES, &[1, 2, 4, 8, 16])
    }

    pub(super) fn raster(&self) -> Result<Raster, CommandError> {
        use raster::*;
        let [raster, sf, wm, clip] =
            [&LAYOUT, &sf::LAYOUT, &wm::LAYOUT, &clip::LAYOUT].map(|layout| self.get(layout));
        let face = |fill_mode, culling_mode| match raster.get(CULL_MODE) {
            mode if mode == CULL_BOTH || mode == culling_mode => Ok(Face::Culled),
            _ => raster.pick(fill_mode, &[Face::Solid, Face::Wireframe, Face::Points]),
        };
        let width = |eighths: u32| eighths as f32 / 8.0;
        let stipple = self.get(&line_stipple::LAYOUT);
        Ok(Raster {
            front_is_clockwise: !raster.flag(FRONT_WINDING),
            faces: [
                face(FRONT_FACE_FILL_MODE, CULL_FRONT)?,
                face(BACK_FACE_FILL_MODE, CULL_BACK)?,
            ],
            provoking: Provoking {
                triangle: sf.get(sf::TRIANGLE_STRIP_LIST_PROVOKING) as u8,
                line: sf.get(sf::LINE_STRIP_LIST_PROVOKING) as u8,
                fan: sf.get(sf::TRIANGLE_FAN_PROVOKING) as u8,
                comes_first: raster.flag(LEGACY_BARY_ASSIGNMENT_DISABLE),
                odd_triangle: sf.get(sf::TRIANGLE_STRIP_ODD_PROVOKING) as u8,
            },
            depth_offset: DepthOffset {
                enabled: [
                    DEPTH_OFFSET_ENABLE_SOLID,
                    DEPTH_OFFSET_ENABLE_WIREFRAME,
                    DEPTH_OFFSET_ENABLE_POINT,
                ]
                .map(|enable| raster.flag(enable)),
                constant: raster.float(DEPTH_OFFSET_CONSTANT),
                scale: raster.float(DEPTH_OFFSET_SCALE),
                clamp: raster.float(DEPTH_OFFSET_CLAMP),
            },
            line_width: sf.get(sf::LINE_WIDTH) as f32 / 128.0,
            last_pixel: sf.flag(sf::LAST_PIXEL_ENABLE),
            line_stipple: wm.flag(wm::LINE_STIPPLE_ENABLE).then(|| LineStipple {
                pattern: stipple.get(line_stipple::LINE_STIPPLE_PATTERN) as u16,
                repeat: stipple.get(line_stipple::LINE_STIPPLE_REPEAT_COUNT),
            }),
            point_width: (sf.flag(sf::POINT_WIDTH_SOURCE)).then(|| width(sf.get(sf::POINT_WIDTH))),
            point_width_range: [clip::MINIMUM_POINT_WIDTH, clip::MAXIMUM_POINT_WIDTH]
                .map(|field| width(clip.get(field))),
            smooth_lines: raster.flag(ANTIALIASING_ENABLE),
            smooth_points: raster.flag(SMOOTH_POINT_ENABLE),
            points_keep_right_edge: wm.flag(wm::POINT_RASTERIZATION_RULE),
            sprite_origin_is_lower_left: self.get(&sbe::LAYOUT).flag(sbe::POINT_SPRITE_ORIGIN),
            polygon_stipple: (wm.flag(wm::POLYGON_STIPPLE_ENABLE)).then(|| self.polygon_stipple()),
            samples: self.sample_pattern()?,
            multisample: raster.flag(DX_MULTISAMPLE_RASTERIZATION_ENABLE),
            sample_mask: self.get(&sample_mask::LAYOUT).get(sample_mask::SAMPLE_MASK) as u16,
            conservative: raster.flag(CONSERVATIVE_RASTERIZATION_ENABLE),
        })
    }

    fn polygon_stipple(&self) -> Box<[u32; 32]> {
        use poly_stipple_offset::*;
        let rows: [u32; 32] = self
            .get(&poly_stipple_pattern::LAYOUT)
            .array(poly_stipple_pattern::PATTERN_ROW);
        let [x, y] = [POLYGON_STIPPLE_X_OFFSET, POLYGON_STIPPLE_Y_OFFSET]
            .map(|axis| self.get(&LAYOUT).get(axis));
        Box::new(std::array::from_fn(|row| {
            rows[(row + y as usize) % 32].rotate_left(x)
        }))
    }

    fn sample_pattern(&self) -> Result<Vec<[u8; 2]>, CommandError> {
        use sample_pattern::*;
        let (pattern, samples) = (self.get(&LAYOUT), self.samples()? as usize);
        let positions = (0..samples).map(|sample| {
            let offsets = match (samples, sample) {
                (1, _) => [X_OF_1, Y_OF_1],
                (2, _) => [X_OF_2, Y_OF_2],
                (4, _) => [X_OF_4, Y_OF_4],
                (8, ..4) => [X_OF_8, Y_OF_8],
                (8, _) => [LATER_X_OF_8, LATER_Y_OF_8],
                _ => [X_OF_16, Y_OF_16],
            };
            offsets.map(|offset| pattern.get(offset.at(sample)) as u8)
        });
        Ok(positions.collect())
    }

    pub(super) fn attributes(&self, is_mesh: bool) -> Result<Vec<Attribute>, CommandError> {
        let sbe = self.get(&sbe::LAYOUT);
        let count = sbe.get(sbe::NUMBER_OF_SF_OUTPUT_ATTRIBUTES).min(32) as usize;
        sbe.require(sbe::FORCE_URB_READ_OFFSET, |on| {
            on == 1 || is_mesh || count == 0
        })?;
        // Vertex Attributes Bypass would expose the legacy vertex order, which is not published.
        if sbe.flag(sbe::VERTEX_ATTRIBUTES_BYPASS) {
            (self.get(&raster::LAYOUT))
                .require(raster::LEGACY_BARY_ASSIGNMENT_DISABLE, |on| on == 1)?;
        }
        let read_offset = match is_mesh {
            true => self
                .get(&sbe_mesh::LAYOUT)
                .get(sbe_mesh::PER_VERTEX_READ_OFFSET),
            false => sbe.get(sbe::URB_READ_OFFSET),
        };
        (0..count)
            .map(|number| self.attribute(number, 2 * read_offset))
            .collect()
    }

    fn attribute(&self, number: usize, first_slot: u32) -> Result<Attribute, CommandError> {
        use Override::{One, PrimitiveId, Zero};
        use {sbe::*, sf_output_attribute_detail::*};
        let sbe = self.get(&sbe::LAYOUT);
        sbe.require(ATTRIBUTE_ACTIVE_COMPONENT_FORMAT.at(number), |format| {
            format == XYZW
        })?;
        let mut attribute = Attribute {
            slot: first_slot + number as u32,
            two_sided: false,
            flat: sbe.get(CONSTANT_INTERPOLATION_ENABLE) >> number & 1 != 0,
            sprite: sbe.get(POINT_SPRITE_ENABLE) >> number & 1 != 0,
            overrides: [None; 4],
        };
        if number < 16 && sbe.flag(ATTRIBUTE_SWIZZLE_ENABLE) {
            let detail = self
                .get(&sbe_swiz::LAYOUT)
                .nested(sbe_swiz::ATTRIBUTE.at(number));
            let constants = [
                [Zero; 4],
                [Zero, Zero, Zero, One],
                [One; 4],
                [PrimitiveId; 4],
            ];
            let constant = detail.pick(CONSTANT_SOURCE, &constants)?;
            let enables = [OVERRIDE_X, OVERRIDE_Y, OVERRIDE_Z, OVERRIDE_W];
            // Swizzle Select codes 2 and 3 copy W into X, which is not modelled.
            detail.require(SWIZZLE_SELECT, |code| code < 2)?;
            attribute.slot = first_slot + detail.get(SOURCE_ATTRIBUTE);
            attribute.two_sided = detail.flag(SWIZZLE_SELECT);
            attribute.overrides = std::array::from_fn(|component| {
                detail
                    .flag(enables[component])
                    .then_some(constant[component])
            });
        }
        if number == sbe.get(PRIMITIVE_ID_OVERRIDE_ATTRIBUTE_SELECT) as usize {
            let enables = [
                PRIMITIVE_ID_OVERRIDE_X,
                PRIMITIVE_ID_OVERRIDE_Y,
                PRIMITIVE_ID_OVERRIDE_Z,
                PRIMITIVE_ID_OVERRIDE_W,
            ];
            for (component, enable) in attribute.overrides.iter_mut().zip(enables) {
                *component = sbe.flag(enable).then_some(PrimitiveId).or(*component);
            }
        }
        Ok(attribute)
    }
}
