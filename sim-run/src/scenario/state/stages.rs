//! The keys of `[state.STAGE]`: a type for each stage, and what it changes in a draw.

use std::num::NonZeroU8;

use eusim_core::draw::{Attribute, Draw, OutputTopology, Shader, ShadingRate};
use eusim_core::layout::{Choices, FieldKind, UnknownField};
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::{PayloadState, SimdWidth, Stage};
use serde::Deserialize;

use super::error::StateError;
use super::tessellation::{HeaderLayout, PatchDomain, Spacing};
use crate::scenario::graphics::Primitives;

type Applied = Result<(), StateError>;

pub trait StageKeys {
    /// Changes to the payload, in the words of `eusim layout`.
    fn words(&self) -> Option<&str>;
    fn corrupt(&self) -> Option<FieldKind>;
    fn apply(&self, stage: Stage, draw: &mut Draw) -> Applied;
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct FieldName(FieldKind);

impl TryFrom<String> for FieldName {
    type Error = UnknownField;

    fn try_from(name: String) -> Result<Self, UnknownField> {
        name.parse().map(Self)
    }
}

/// Declares a stage's table: the keys that every stage has, and then its own, which the type's
/// `apply_own` carries out. Serde cannot both flatten a shared struct and refuse unknown keys.
macro_rules! stage_keys {
    ($name:ident { $($key:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Debug, PartialEq, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            with: Option<String>,
            grf_start: Option<Grfs>,
            grfs: Option<Grfs>,
            urb_read_offset: Option<Units32>,
            corrupt: Option<FieldName>,
            $($key: Option<$type>,)*
        }

        impl StageKeys for $name {
            fn words(&self) -> Option<&str> {
                self.with.as_deref()
            }

            fn corrupt(&self) -> Option<FieldKind> {
                self.corrupt.map(|name| name.0)
            }

            fn apply(&self, stage: Stage, draw: &mut Draw) -> Applied {
                for shader in of_stage(&mut draw.shaders, stage) {
                    shader.payload = Choices::change(shader.payload, self.words().unwrap_or(""))?.state;
                    shader.grf_start = self.grf_start.or(shader.grf_start);
                    replace(&mut shader.grfs, self.grfs);
                    replace(&mut shader.urb_read_offset, self.urb_read_offset);
                    route_attributes(shader.payload, &mut draw.attributes);
                }
                self.apply_own(draw)
            }
        }
    };
}

/// Declares a table as [`stage_keys`] does, for a stage whose threads form workgroups.
macro_rules! workgroup_keys {
    ($name:ident { $($own:tt)* }) => {
        stage_keys!($name {
            simd: u32,
            threads_per_group: u16,
            right_mask: u32,
            slm: Bytes,
            barriers: u32,
            extended_parameter: bool,
            $($own)*
        });

        impl $name {
            fn apply_to_groups(&self, draw: &mut Draw) -> Applied {
                let simd = simd_width("simd", self.simd)?;
                for Shader { payload, group, .. } in of_stage(&mut draw.shaders, Stage::$name) {
                    if let PayloadState::$name(payload) = payload {
                        replace(&mut payload.simd, simd);
                    }
                    replace(&mut group.threads, self.threads_per_group.map(Into::into));
                    replace(&mut group.right_mask, self.right_mask);
                    replace(&mut group.slm, self.slm);
                    replace(&mut group.barriers, self.barriers);
                    replace(&mut group.takes_parameter, self.extended_parameter);
                }
                Ok(())
            }
        }
    };
}

pub fn replace<T>(value: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *value = given;
    }
}

pub fn simd_width(key: &'static str, lanes: Option<u32>) -> Result<Option<SimdWidth>, StateError> {
    let width = |lanes| SimdWidth::from_lanes(lanes).ok_or(StateError::Simd { key, lanes });
    lanes.map(width).transpose()
}

fn of_stage(shaders: &mut [Shader], stage: Stage) -> impl Iterator<Item = &mut Shader> {
    (shaders.iter_mut()).filter(move |shader| shader.payload.stage() == stage)
}

fn extra(instances: Option<NonZeroU8>) -> Option<u32> {
    instances.map(|instances| u32::from(instances.get()) - 1)
}

/// Further attributes of a fragment shader come from the slots after the last one's.
pub fn route_attributes(payload: PayloadState, attributes: &mut Vec<Attribute>) {
    let PayloadState::Fs(payload) = payload else {
        return;
    };
    for _ in attributes.len()..(payload.attributes as usize).min(32) {
        let slot = attributes.last().map_or(2, |last| last.slot + 1);
        attributes.push(Attribute {
            slot,
            ..Default::default()
        });
    }
}

stage_keys!(Vs {});

impl Vs {
    fn apply_own(&self, _: &mut Draw) -> Applied {
        Ok(())
    }
}

stage_keys!(Tcs {
    instances: NonZeroU8
});

impl Tcs {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        let tessellation = &mut draw.tessellation;
        replace(&mut tessellation.extra_instances, extra(self.instances));
        Ok(())
    }
}

stage_keys!(Tes {
    domain: PatchDomain,
    spacing: Spacing,
    patch_header: HeaderLayout,
    point_mode: bool,
});

impl Tes {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        let tessellation = &mut draw.tessellation;
        if let Some(domain) = self.domain {
            (tessellation.domain, tessellation.output) = domain.into();
        }
        replace(&mut tessellation.header, self.patch_header.map(Into::into));
        replace(&mut tessellation.partitioning, self.spacing.map(Into::into));
        if self.point_mode == Some(true) {
            tessellation.output = OutputTopology::Point;
        }
        Ok(())
    }
}

stage_keys!(Gs {
    instances: NonZeroU8,
    output: Primitives,
    vertex_size: Bytes,
    static_vertices: u32,
    control_data: Units32,
    stream_ids: bool,
});

impl Gs {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        let extra = extra(self.instances);
        for shader in &mut draw.shaders {
            if let PayloadState::Gs(payload) = &mut shader.payload {
                replace(&mut payload.instanced, extra.map(|more| more > 0));
            }
        }
        let geometry = &mut draw.geometry;
        replace(&mut geometry.extra_instances, extra);
        replace(&mut geometry.output, self.output.map(Into::into));
        replace(&mut geometry.vertex_size, self.vertex_size);
        geometry.static_vertices = self.static_vertices.or(geometry.static_vertices);
        replace(&mut geometry.control_data, self.control_data);
        replace(&mut geometry.stream_ids, self.stream_ids);
        Ok(())
    }
}

stage_keys!(Fs {
    flat: Vec<usize>,
    kills: bool,
    per_sample: bool,
    tiled: bool,
    computes_depth: bool,
    computes_mask: bool,
    computes_stencil: bool,
    coarse_size: [u8; 2],
    conservative: bool,
});

impl Fs {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        if let Some(size) = self.coarse_size {
            if !size.iter().all(|side| matches!(side, 1 | 2 | 4)) {
                return Err(StateError::CoarseSize(size));
            }
            // The size holds for the whole draw, whatever its primitives and its tiles ask for.
            draw.coarse.rates = vec![ShadingRate {
                size: size.map(f32::from),
                ..ShadingRate::default()
            }];
        }
        replace(&mut draw.raster.conservative, self.conservative);
        replace(&mut draw.pixel.tiled, self.tiled);
        replace(&mut draw.pixel.kills, self.kills);
        replace(&mut draw.pixel.per_sample, self.per_sample);
        replace(&mut draw.pixel.computes_depth, self.computes_depth);
        replace(&mut draw.pixel.computes_mask, self.computes_mask);
        replace(&mut draw.pixel.computes_stencil, self.computes_stencil);
        if let Some(flat) = &self.flat {
            for (index, attribute) in draw.attributes.iter_mut().enumerate() {
                attribute.flat = flat.contains(&index);
            }
        }
        Ok(())
    }
}

workgroup_keys!(Task {});

impl Task {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        self.apply_to_groups(draw)
    }
}

workgroup_keys!(Mesh {
    output: Primitives,
    vertex_size: Bytes,
    primitives: u16,
    primitive_size: Bytes,
    packed_indices: bool,
});

impl Mesh {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        let pitch = |size: Option<Bytes>| match size {
            Some(size) if size.0 >= 1024 || size.0 % 32 != 0 => Err(StateError::MeshPitch),
            _ => Ok(size.map(Bytes::units32)),
        };
        let entry = &mut draw.meshes.entry;
        replace(&mut entry.topology, self.output.map(Into::into));
        replace(&mut entry.most_primitives, self.primitives.map(Into::into));
        replace(&mut entry.packed_indices, self.packed_indices);
        replace(&mut entry.vertex_pitch, pitch(self.vertex_size)?);
        replace(&mut entry.primitive_pitch, pitch(self.primitive_size)?);
        self.apply_to_groups(draw)
    }
}

stage_keys!(Bs {
    simd: u32,
    local_arguments: Bytes
});

impl Bs {
    fn apply_own(&self, draw: &mut Draw) -> Applied {
        for shader in of_stage(&mut draw.shaders, Stage::Bs) {
            if let PayloadState::Bs(payload) = &mut shader.payload {
                replace(&mut payload.simd, simd_width("simd", self.simd)?);
            }
            replace(&mut shader.local_arguments, self.local_arguments);
        }
        Ok(())
    }
}
