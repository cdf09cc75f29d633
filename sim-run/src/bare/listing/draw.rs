//! Makes up the inputs and the state of a graphics or ray generation shader that runs alone.

use std::ops::Range;

use eusim_core::state::{Length, PatchMode, PayloadState, Stage};
use toml::{Table, Value, toml};

use super::Listed;
use super::payload::{pushed_dwords, words};
use super::resources::Resources;
use crate::bare::Invention;
use crate::bare::roles::{Input, Roles};
use crate::error::{Result, bail};

/// The slots that vertex fetch can give a vertex.
const MOST_VERTEX_SLOTS: u32 = 33;
/// Every tessellation level, and about how many points that gives a patch.
const LEVEL: f64 = 8.0;
const POINTS_OF_PATCH: u32 = 64;
/// The slots of a patch whose size no map gives.
const USUAL_PATCH_SLOTS: u32 = 66;
/// The dwords of `RT_DISPATCH_GLOBALS`, which the push constants follow.
const RAY_GLOBALS: u32 = 32;
/// The most workgroups of a task or mesh shader along an axis.
const MOST_GROUPS: u32 = 0xffff;

impl Listed<'_> {
    pub fn draw(&self, invention: &mut Invention) -> Result<()> {
        let (stage, roles, side) = (
            self.payload.stage(),
            self.roles(0)?,
            self.brief.attempt.side(),
        );
        let [width, height] = match stage {
            Stage::Fs => self.viewport(),
            _ => [side; 2],
        };
        let local = self.needs.workgroup_size.unwrap_or([1; 3]);
        let mut resources = self.resources(&roles, [width, height, 1], local);
        if self.is_inferred && stage != Stage::Bs {
            let generation = self.chosen.shader.program.isa.generation;
            self.set_state(invention, "with", words(self.payload, generation));
        }
        match self.payload {
            PayloadState::Fs(_) => self.fragment(&mut resources, invention)?,
            PayloadState::Vs(_) => self.vertex(&mut resources, invention),
            PayloadState::Tcs(payload) => {
                resources.most_count = payload.vertices_in.into();
                let invocations = self
                    .source
                    .number("tcs_vertices_out")
                    .unwrap_or(payload.vertices_in);
                let per_thread = if payload.mode == PatchMode::Single {
                    8
                } else {
                    1
                };
                self.set_state(
                    invention,
                    "instances",
                    invocations.div_ceil(per_thread).max(1),
                );
                let patches = (side * side).div_ceil(invocations.max(1));
                self.vertices(&mut resources, invention, patches * payload.vertices_in);
            }
            PayloadState::Tes(_) => self.evaluation(&mut resources, invention),
            PayloadState::Gs(payload) => {
                let invocations = self.geometry(invention);
                let primitives = (side * side).div_ceil(invocations);
                self.vertices(&mut resources, invention, primitives * payload.vertices_in);
            }
            PayloadState::Task(_) | PayloadState::Mesh(_) => {
                self.workgroups(&mut resources, invention)
            }
            PayloadState::Bs(_) => self.rays(&mut resources, invention)?,
            PayloadState::Cs(_) => unreachable!("a compute shader is not drawn"),
        }
        let widths = self.widths.iter().filter_map(|own| own.logged_payload());
        let pushed = widths
            .chain([self.payload])
            .map(pushed_dwords)
            .max()
            .unwrap_or(0);
        if pushed > 0 {
            invention.set(&["push", "constants"], resources.pushed(0..pushed));
        }
        self.finish(resources, invention);
        Ok(())
    }

    /// Sets a key of the stage's state, unless a batch has given all of that.
    fn set_state(&self, invention: &mut Invention, key: &str, value: impl Into<Value>) {
        if self.chosen.logged.is_none() {
            invention.set(&["state", &self.payload.stage().to_string(), key], value);
        }
    }

    /// Gives a buffer of inputs the integers that some attributes are. The attributes in `slots` start
    /// at slot `first` of each input, which has `size` slots.
    pub fn add_fields(
        &self,
        resources: &mut Resources,
        buffer: &mut Table,
        slots: Range<u32>,
        first: u32,
        size: u32,
    ) {
        let attributes = slots
            .flat_map(|slot| (0..4).map(move |component| Input::Attribute { slot, component }));
        let fields = resources.fields("attribute", (16 * first..).step_by(4).zip(attributes));
        if !fields.is_empty() {
            buffer.extend(toml! { fields = fields  stride = (16 * size) });
        }
    }

    fn given_slots(&self) -> Option<u32> {
        self.brief
            .given_as::<u16>(&["draw", "slots"])
            .map(Into::into)
    }

    /// Sets `count` inputs, each with these `slots` of a URB entry.
    fn inputs(
        &self,
        resources: &mut Resources,
        invention: &mut Invention,
        slots: Range<u32>,
        count: u32,
    ) {
        let size = slots.len() as u32;
        let given = self.given_slots().unwrap_or(size);
        let mut buffer =
            resources
                .values
                .buffer("inputs", "f32", 4 * u64::from(given) * u64::from(count));
        self.add_fields(
            resources,
            &mut buffer,
            slots.start..slots.start + size.min(given),
            0,
            given,
        );
        invention.set(&["buffers", "inputs"], buffer);
        invention.set(&["draw", "input"], "inputs");
        invention.set(&["draw", "slots"], size);
    }

    /// The slots of each input's entry that the map lists, or that the code may read.
    fn entry_slots(&self, roles: &Roles) -> u32 {
        let offset = self
            .chosen
            .logged
            .as_ref()
            .map_or(0, |own| own.shaders[0].urb_read_offset.0);
        let pushed = 2 * (offset + self.payload.length(Length::UrbRead).unwrap_or(0));
        self.source
            .slots("Input")
            .unwrap_or(pushed.max(roles.urb_slots))
    }

    fn vertices(&self, resources: &mut Resources, invention: &mut Invention, count: u32) {
        let end = self
            .entry_slots(resources.roles)
            .clamp(2, MOST_VERTEX_SLOTS + 1);
        self.inputs(resources, invention, 1..end, count);
    }

    fn vertex(&self, resources: &mut Resources, invention: &mut Invention) {
        let count = self.brief.attempt.side().pow(2);
        let read = ["inputs_read", "dual_slot_inputs"].map(|key| self.source.locations(key).len());
        let last = resources
            .roles
            .inputs
            .keys()
            .filter_map(|input| match input {
                Input::Attribute { slot, .. } => Some(slot + 1),
                _ => None,
            });
        let loaded = self
            .source
            .intrinsics()
            .filter(|own| own.name == "load_input");
        let is_generated = |own: &eusim_isa::nir::Instruction| {
            own.index("location")
                .is_none_or(|own| !own.starts_with("VERT_ATTRIB_GENERIC"))
        };
        let generic = loaded
            .filter(|own| !is_generated(own))
            .filter_map(|own| own.number("base"));
        // The vertex and instance IDs come in the attribute after the last.
        let slots = match self.source.nir {
            Some(_) => generic
                .map(|own| own.saturating_add(1))
                .fold((read[0] + read[1]) as u32, u32::max),
            None => last.fold(
                2 * self.payload.length(Length::UrbRead).unwrap_or(0),
                u32::max,
            ),
        };
        match slots.min(MOST_VERTEX_SLOTS) {
            0 if self.brief.given(&["draw", "input"]).is_none() => {
                invention.set(&["draw", "vertices"], count)
            }
            slots => self.inputs(resources, invention, 0..slots.max(1), count),
        }
    }

    fn evaluation(&self, resources: &mut Resources, invention: &mut Invention) {
        let choose = |key, names: [&'static str; 3]| {
            let number = self.source.number(key).and_then(|own| own.checked_sub(1));
            number
                .and_then(|own| names.get(own as usize).copied())
                .unwrap_or(names[0])
        };
        self.set_state(
            invention,
            "domain",
            choose("primitive_mode", ["triangles", "quads", "isolines"]),
        );
        self.set_state(
            invention,
            "spacing",
            choose("spacing", ["equal", "fractional-odd", "fractional-even"]),
        );
        if self.source.fact("point_mode") == Some("true") {
            self.set_state(invention, "point_mode", true);
        }
        if self.source.mentions("[00] VARYING_SLOT_TESS_LEVEL_OUTER") {
            self.set_state(invention, "patch_header", "reversed-tri-inside-separate");
        }
        // The map has one vertex, and the patch may have as many as the code reads.
        let of_vertex = self.source.number_after("S Input ", "/patch, ");
        let read = self
            .entry_slots(resources.roles)
            .max(resources.roles.urb_slots);
        let pushed = 2 * self.payload.length(Length::UrbRead).unwrap_or(0);
        let slots = of_vertex.map_or(USUAL_PATCH_SLOTS, |own| {
            read.saturating_add(own.saturating_mul(3))
        });
        let slots = slots.max(read).max(pushed).clamp(2, 2048);
        let patches = self.brief.attempt.side().pow(2).div_ceil(POINTS_OF_PATCH);
        self.inputs(resources, invention, 0..slots, patches);
        let buffer = invention.keys["buffers"]["inputs"]
            .as_table_mut()
            .expect("a buffer is a table");
        let mut fields = buffer
            .remove("fields")
            .and_then(|own| own.try_into::<Table>().ok())
            .unwrap_or_default();
        fields.retain(|offset, _| offset.parse::<u32>().is_ok_and(|own| own >= 32));
        fields.insert("0".into(), vec![LEVEL; 8].into());
        let stride = 16 * self.given_slots().unwrap_or(slots);
        buffer.extend(toml! { fields = fields  stride = stride });
    }

    /// Sets what a geometry shader's entries hold, and gives its invocations for each primitive.
    fn geometry(&self, invention: &mut Invention) -> u32 {
        let source = self.source;
        let is_instanced = matches!(self.payload, PayloadState::Gs(own) if own.instanced);
        let invocations = source
            .number("invocations")
            .unwrap_or(1 + u32::from(is_instanced))
            .max(1);
        if invocations > 1 {
            self.set_state(invention, "instances", invocations);
        }
        let output = match source.fact("output_primitive") {
            Some("TRIANGLE_STRIP") => "triangle-strip",
            Some("LINE_STRIP") => "line-strip",
            _ => "points",
        };
        self.set_state(invention, "output", output);
        let slots = source.slots("Output").unwrap_or(2).min(64);
        self.set_state(invention, "vertex_size", (16 * slots).next_multiple_of(32));
        let counts = source
            .intrinsics()
            .filter(|own| own.name == "set_vertex_and_primitive_count");
        let counts = counts.map(|own| source.nir.as_ref()?.constant(own, 0));
        match itertools::Itertools::all_equal_value(&mut Vec::from_iter(counts).into_iter()) {
            Ok(None) | Err(Some(_)) => {}
            Ok(Some(count)) => self.set_state(invention, "static_vertices", count),
            // Nothing is drawn, so code alone need not say how many vertices it has written.
            Err(None) => self.set_state(invention, "static_vertices", 0),
        }
        let has_streams = source
            .fact("active_stream_mask")
            .is_some_and(|own| !matches!(own, "0x01" | "0x1"));
        let bits = match output {
            "points" => 2 * u32::from(has_streams),
            _ => u32::from(matches!(
                source.fact("uses_end_primitive"),
                Some("true" | "1")
            )),
        };
        if bits > 0 {
            let vertices = source.number("vertices_out").unwrap_or(1).min(1024);
            self.set_state(invention, "control_data", (bits * vertices).div_ceil(256));
            self.set_state(invention, "stream_ids", bits == 2);
        }
        invocations
    }

    fn workgroups(&self, resources: &mut Resources, invention: &mut Invention) {
        let (source, lanes) = (self.source, self.payload.simd().lanes());
        let size = self.needs.workgroup_size.map_or(lanes, |own| {
            own.iter()
                .fold(1, |all, &own| u32::saturating_mul(all, own))
        });
        self.set_state(invention, "threads_per_group", size.div_ceil(lanes));
        self.set_state(
            invention,
            "right_mask",
            u32::MAX >> (31 - (size - 1) % lanes),
        );
        self.set_state(invention, "slm", self.slm(resources.roles));
        self.set_state(
            invention,
            "extended_parameter",
            source.nir.is_none() || source.has(&["load_draw_id"]),
        );
        let groups = self
            .brief
            .attempt
            .side()
            .pow(2)
            .div_ceil(size)
            .min(MOST_GROUPS);
        let is_mesh = self.payload.stage() == Stage::Mesh;
        let follows_tasks = match &self.chosen.logged {
            Some(draw) => draw.meshes.has_tasks,
            None => source.nir.is_none() || source.number("task_payload_size").is_some(),
        };
        if is_mesh && follows_tasks {
            // Ones are a task's entry that launches one group, and a payload that is safe as anything.
            let slots = source
                .number("task_payload_size")
                .map_or(64, |own| own.div_ceil(16) + 2)
                .min(2048);
            let count = i64::from(4 * slots) * i64::from(groups);
            invention.set(
                &["buffers", "tasks"],
                toml! { type = "u32"  count = count  constant = 1 },
            );
            invention.set(&["draw", "input"], "tasks");
            invention.set(&["draw", "slots"], slots);
        } else {
            invention.set(&["draw", "groups"], groups);
        }
        if is_mesh {
            self.mesh(invention);
        }
        let listing = self.chosen.shader.listing.as_ref();
        let constants = match listing.is_some_and(|own| own.has_inline_constants) {
            true => resources.pushed(0..8),
            // The first six follow the address of them all.
            false => [resources.pushed(2..8), resources.behind(0, 6)].concat(),
        };
        invention.set(&["push", "constants"], constants);
    }

    /// Sets what a mesh's entry holds. Mesa 25 prints its map in dwords, and Mesa 26 in bytes.
    fn mesh(&self, invention: &mut Invention) {
        let source = self.source;
        let pitch = |key, title| {
            let dwords = source.number_after(title, "pitch ");
            source
                .number(key)
                .or(dwords.map(|own| own.saturating_mul(4)))
        };
        let output = source
            .fact("primitive_type")
            .unwrap_or("points")
            .to_lowercase();
        self.set_state(invention, "output", output);
        self.set_state(
            invention,
            "primitives",
            source.number("max_primitives_out").unwrap_or(1),
        );
        self.set_state(
            invention,
            "vertex_size",
            pitch("vertex_stride", "per vertex").unwrap_or(32),
        );
        self.set_state(
            invention,
            "primitive_size",
            pitch("primitive_stride", "per primitive").unwrap_or(0),
        );
        self.set_state(
            invention,
            "packed_indices",
            source.mentions("gl_PrimitiveIndicesPacked"),
        );
    }

    fn rays(&self, resources: &mut Resources, invention: &mut Invention) -> Result<()> {
        if let Some(other) = self
            .source
            .fact("shader")
            .filter(|own| !own.ends_with("RAYGEN"))
        {
            bail!(
                "only a ray generation shader runs alone, and this is a {other}; run the program with `eusim exec`"
            );
        }
        invention.set(&["rays", "size"], vec![self.brief.attempt.side(); 2]);
        // The inline data has the addresses of the global arguments and of the shader record's.
        invention.set(&["push", "constants"], resources.behind(0, RAY_GLOBALS));
        invention.set(&["rays", "record"], resources.behind(2, 0));
        Ok(())
    }
}
