//! Lays the user's `[state.STAGE]` over a draw.

use eusim_core::draw::{Attribute, Draw, MeshEntry, OutputTopology, Shader, ShadingRate};
use eusim_core::layout::{Choices, FieldKind};
use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_core::state::{PayloadState, SimdWidth, Stage};

use super::state::replace;
use crate::scenario::graphics::StageState;
use crate::scenario::schema::State;

impl State {
    pub(crate) fn stages(&self) -> impl Iterator<Item = (Stage, &StageState)> {
        let all = [
            (Stage::Vs, &self.vs),
            (Stage::Tcs, &self.tcs),
            (Stage::Tes, &self.tes),
            (Stage::Gs, &self.gs),
            (Stage::Fs, &self.fs),
            (Stage::Task, &self.task),
            (Stage::Mesh, &self.mesh),
            (Stage::Bs, &self.bs),
        ];
        all.into_iter()
            .filter_map(|(stage, state)| Some((stage, state.as_deref()?)))
    }

    pub(crate) fn apply_to_draw(&self, draw: &mut Draw) -> Result<(), String> {
        self.stages().try_for_each(|(stage, state)| {
            state
                .apply(stage, draw)
                .map_err(|cause| format!("[state.{stage}]: {cause}"))
        })
    }

    /// The field that is to get garbage, if the draw has it.
    pub(crate) fn corruption(
        &self,
        draw: &Draw,
        generation: Generation,
    ) -> Option<(Stage, FieldKind)> {
        let (stage, name) = self
            .stages()
            .find_map(|(stage, state)| Some((stage, state.corrupt.as_ref()?)))?;
        let layouts = draw
            .shaders
            .iter()
            .filter_map(|shader| shader.layout(generation).ok());
        let mut fields = layouts
            .filter(|layout| layout.stage == stage)
            .flat_map(|layout| layout.fields);
        fields
            .find(|field| field.kind.to_string() == *name)
            .map(|field| (stage, field.kind))
    }
}

/// Further attributes of a fragment shader come from the slots after the last one's.
pub(super) fn route_attributes(payload: PayloadState, attributes: &mut Vec<Attribute>) {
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

/// The size holds for the whole draw, whatever its primitives and its tiles ask for.
fn apply_coarse_size(size: [u8; 2], draw: &mut Draw) -> Result<(), String> {
    if !size.iter().all(|side| matches!(side, 1 | 2 | 4)) {
        return Err(format!(
            "`coarse_size` is {size:?}, and its width and height must each be 1, 2 or 4"
        ));
    }
    draw.coarse.rates = vec![ShadingRate {
        size: size.map(f32::from),
        ..ShadingRate::default()
    }];
    Ok(())
}

impl StageState {
    fn apply_to_shader(&self, shader: &mut Shader) -> Result<(), String> {
        if let (PayloadState::Gs(payload), Some(instances)) = (&mut shader.payload, self.instances)
        {
            payload.instanced = instances.get() > 1;
        }
        let choices = Choices::change(shader.payload, self.with.as_deref().unwrap_or(""));
        shader.payload = choices.map_err(|error| error.to_string())?.state;
        shader.grf_start = self.grf_start.or(shader.grf_start);
        replace(&mut shader.grfs, self.grfs);
        replace(&mut shader.urb_read_offset, self.urb_read_offset);
        if let Some(lanes) = self.simd {
            let simd = SimdWidth::from_lanes(lanes)
                .ok_or_else(|| format!("`simd` is {lanes}, and must be 8, 16 or 32"))?;
            match &mut shader.payload {
                PayloadState::Task(payload) | PayloadState::Mesh(payload) => payload.simd = simd,
                PayloadState::Bs(payload) => payload.simd = simd,
                _ => {}
            }
        }
        replace(&mut shader.local_arguments, self.local_arguments);
        let group = &mut shader.group;
        replace(&mut group.threads, self.threads_per_group.map(Into::into));
        replace(&mut group.right_mask, self.right_mask);
        replace(&mut group.slm, self.slm);
        replace(&mut group.barriers, self.barriers);
        replace(&mut group.takes_parameter, self.extended_parameter);
        Ok(())
    }

    fn apply(&self, stage: Stage, draw: &mut Draw) -> Result<(), String> {
        self.check_keys(stage)?;
        for shader in draw
            .shaders
            .iter_mut()
            .filter(|shader| shader.payload.stage() == stage)
        {
            self.apply_to_shader(shader)?;
            route_attributes(shader.payload, &mut draw.attributes);
        }
        if let Some(size) = self.coarse_size {
            apply_coarse_size(size, draw)?;
        }
        let Draw {
            tessellation,
            geometry,
            meshes,
            pixel,
            attributes,
            raster,
            ..
        } = draw;
        replace(&mut raster.conservative, self.conservative);
        let instances = if stage == Stage::Gs {
            &mut geometry.extra_instances
        } else {
            &mut tessellation.extra_instances
        };
        replace(
            instances,
            self.instances
                .map(|instances| u32::from(instances.get()) - 1),
        );
        if let Some(domain) = self.domain {
            (tessellation.domain, tessellation.output) = domain.into();
        }
        replace(&mut tessellation.header, self.patch_header.map(Into::into));
        replace(&mut tessellation.partitioning, self.spacing.map(Into::into));
        replace(
            &mut tessellation.output,
            (self.point_mode == Some(true)).then_some(OutputTopology::Point),
        );
        if stage == Stage::Mesh {
            self.apply_to_entry(&mut meshes.entry)?;
        } else {
            replace(&mut geometry.output, self.output.map(Into::into));
            replace(&mut geometry.vertex_size, self.vertex_size);
        }
        geometry.static_vertices = self.static_vertices.or(geometry.static_vertices);
        replace(&mut geometry.control_data, self.control_data);
        replace(&mut geometry.stream_ids, self.stream_ids);
        replace(&mut pixel.tiled, self.tiled);
        replace(&mut pixel.kills, self.kills);
        replace(&mut pixel.per_sample, self.per_sample);
        replace(&mut pixel.computes_depth, self.computes_depth);
        replace(&mut pixel.computes_mask, self.computes_mask);
        for (index, attribute) in attributes.iter_mut().enumerate() {
            replace(
                &mut attribute.flat,
                self.flat.as_ref().map(|flat| flat.contains(&index)),
            );
        }
        Ok(())
    }

    fn apply_to_entry(&self, entry: &mut MeshEntry) -> Result<(), String> {
        let pitch = |size: Bytes| match size.0 {
            ..1024 if size.0.is_multiple_of(32) => Ok(size.units32()),
            _ => Err("a vertex's and a primitive's sizes are multiples of 32, below 1024"),
        };
        replace(&mut entry.topology, self.output.map(Into::into));
        replace(&mut entry.most_primitives, self.primitives.map(Into::into));
        replace(&mut entry.packed_indices, self.packed_indices);
        replace(
            &mut entry.vertex_pitch,
            self.vertex_size.map(pitch).transpose()?,
        );
        replace(
            &mut entry.primitive_pitch,
            self.primitive_size.map(pitch).transpose()?,
        );
        Ok(())
    }

    fn check_keys(&self, stage: Stage) -> Result<(), String> {
        use Stage::{Bs, Fs, Gs, Mesh, Task, Tcs, Tes};
        let keys: [(_, _, &[Stage]); _] = [
            ("instances", self.instances.is_some(), &[Tcs, Gs]),
            ("domain", self.domain.is_some(), &[Tes]),
            ("spacing", self.spacing.is_some(), &[Tes]),
            ("patch_header", self.patch_header.is_some(), &[Tes]),
            ("point_mode", self.point_mode.is_some(), &[Tes]),
            ("output", self.output.is_some(), &[Gs, Mesh]),
            ("vertex_size", self.vertex_size.is_some(), &[Gs, Mesh]),
            ("primitives", self.primitives.is_some(), &[Mesh]),
            ("primitive_size", self.primitive_size.is_some(), &[Mesh]),
            ("packed_indices", self.packed_indices.is_some(), &[Mesh]),
            ("static_vertices", self.static_vertices.is_some(), &[Gs]),
            ("control_data", self.control_data.is_some(), &[Gs]),
            ("stream_ids", self.stream_ids.is_some(), &[Gs]),
            ("flat", self.flat.is_some(), &[Fs]),
            ("tiled", self.tiled.is_some(), &[Fs]),
            ("kills", self.kills.is_some(), &[Fs]),
            ("per_sample", self.per_sample.is_some(), &[Fs]),
            ("computes_depth", self.computes_depth.is_some(), &[Fs]),
            ("computes_mask", self.computes_mask.is_some(), &[Fs]),
            ("coarse_size", self.coarse_size.is_some(), &[Fs]),
            ("conservative", self.conservative.is_some(), &[Fs]),
            ("local_arguments", self.local_arguments.is_some(), &[Bs]),
            ("simd", self.simd.is_some(), &[Mesh, Task, Bs]),
            (
                "threads_per_group",
                self.threads_per_group.is_some(),
                &[Mesh, Task],
            ),
            ("right_mask", self.right_mask.is_some(), &[Mesh, Task]),
            ("slm", self.slm.is_some(), &[Mesh, Task]),
            ("barriers", self.barriers.is_some(), &[Mesh, Task]),
            (
                "extended_parameter",
                self.extended_parameter.is_some(),
                &[Mesh, Task],
            ),
        ];
        match keys
            .into_iter()
            .find(|(_, is_given, stages)| *is_given && !stages.contains(&stage))
        {
            Some((key, _, stages)) => Err(format!("`{key}` belongs in [state.{}]", stages[0])),
            None => Ok(()),
        }
    }
}
