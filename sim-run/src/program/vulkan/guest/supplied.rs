//! The stages that a pipeline needs and the user's file lacks.
//!
//! ANV links neighbouring stages: it folds a constant output into the next stage, and drops an output
//! that the next does not read. So a supplied stage takes all that it passes on from memory, and reads
//! all that it is given. A last stage is left with no fragment shader, and keeps its outputs.
//!
//! A control, geometry or fragment shader gets a vertex shader before it, or a mesh shader if an
//! input is per primitive. A control shader and an evaluation shader each get the other. A mesh
//! shader with a payload gets a task shader, and a task shader gets a mesh shader that makes
//! nothing.

use eusim_core::state::Stage;
use spirv::StorageClass::{self, Input, Output};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op};

use super::builder::{Builder, Id, Variable};
use super::vertices::Vertices;
use crate::program::data::Draw;
use crate::program::interface::Scalar;
use crate::program::vulkan::{Pipeline, Primitive, Rate, Varying};

/// The levels that a supplied control shader sets.
const TESSELLATION_LEVEL: f32 = 4.0;
/// The side of a point, in pixels.
const POINT_SIZE: f32 = 64.0;
/// The length of a tessellation stage's arrays of input vertices.
const MOST_PATCH_VERTICES: u32 = 32;
const TASK_INVOCATIONS: u32 = 32;
const UNSIGNED: Scalar = Scalar::Unsigned(4);

pub struct Supply<'a> {
    pub pipeline: &'a Pipeline,
    pub draw: &'a Draw,
    pub vertices: &'a Vertices,
    pub vertex_address: u64,
    /// The address and the size of a mesh shader's payload.
    pub payload: Option<(u64, u32)>,
}

impl Builder {
    fn varying(&mut self, class: StorageClass, varying: Varying, length: Option<u32>) -> Variable {
        let ty = self.vector(varying.scalar, varying.rows);
        let variable = self.variable(class, ty, length.filter(|_| varying.rate != Rate::Patch));
        self.decorate(variable.id, Decoration::Location, &[varying.location]);
        if varying.component > 0 {
            self.decorate(variable.id, Decoration::Component, &[varying.component]);
        }
        match varying.rate {
            Rate::Vertex => {}
            Rate::Patch => self.decorate(variable.id, Decoration::Patch, &[]),
            Rate::Primitive => self.decorate(variable.id, Decoration::PerPrimitiveEXT, &[]),
        }
        variable
    }

    fn position(&mut self, class: StorageClass, length: Option<u32>) -> Variable {
        let ty = self.vector(Scalar::FLOAT, 4);
        let variable = self.variable(class, ty, length);
        self.built_in(variable, BuiltIn::Position)
    }

    fn system_value(&mut self, which: BuiltIn, scalar: Scalar, rows: u32) -> Id {
        let ty = self.vector(scalar, rows);
        let variable = self.variable(Input, ty, None);
        self.built_in(variable, which);
        self.load(variable, None)
    }

    /// Gives every element of a built-in array of floats one value.
    fn fill(&mut self, which: BuiltIn, length: u32, value: f32, vertex: Option<(Id, u32)>) -> Id {
        let (ty, value) = (self.vector(Scalar::FLOAT, 1), self.float(value));
        let ty = self.array(ty, length);
        let value = self.composite(ty, &vec![value; length as usize]);
        let variable = self.variable(Output, ty, vertex.map(|(_, vertices)| vertices));
        self.store(variable, vertex.map(|(index, _)| index), value);
        self.built_in(variable, which).id
    }

    /// Stores a value that was fetched as dwords in a variable that may be narrower.
    fn store_fetched(&mut self, to: Variable, scalar: Scalar, index: Option<Id>, value: Id) {
        let value = match scalar {
            _ if scalar.size() >= 4 => value,
            Scalar::Float(_) => self.compute(Op::FConvert, to.ty, &[value]),
            _ => self.compute(Op::SConvert, to.ty, &[value]),
        };
        self.store(to, index, value);
    }
}

/// Whether a mesh shader has to stand in for the vertex shader, to give values for each primitive.
pub fn needs_mesh(pipeline: &Pipeline) -> bool {
    (pipeline.inputs.iter()).any(|input| input.rate == Rate::Primitive)
}

impl Supply<'_> {
    pub fn stages(&self) -> Vec<(Stage, Vec<u32>)> {
        let entries = &self.pipeline.entries;
        let (first, last) = (entries[0].0, entries[entries.len() - 1].0);
        let mut stages = match (first, self.payload) {
            (Stage::Fs, _) if needs_mesh(self.pipeline) => vec![(Stage::Mesh, self.triangle())],
            (Stage::Tcs | Stage::Gs | Stage::Fs, _) => vec![(Stage::Vs, self.vertex(false))],
            (Stage::Tes, _) => vec![(Stage::Vs, self.vertex(true)), (Stage::Tcs, self.control())],
            (Stage::Mesh, Some(payload)) => vec![(Stage::Task, self.task(payload))],
            _ => Vec::new(),
        };
        match last {
            Stage::Tcs => stages.push((Stage::Tes, self.evaluation())),
            Stage::Task => stages.push((Stage::Mesh, empty_mesh())),
            _ => {}
        }
        stages
    }

    /// Each input of the user's first stage, with the attribute that feeds it.
    fn fed(&self) -> impl Iterator<Item = (Varying, Varying, u32)> {
        let pairs = self.pipeline.inputs.iter().zip(&self.vertices.fetched);
        pairs.map(|(&input, &(fetched, offset))| {
            let rate = Rate::Vertex;
            (input, Varying { rate, ..fetched }, offset)
        })
    }

    fn fetched_position(&self) -> (Varying, u32) {
        self.vertices.fetched[self.pipeline.inputs.len()]
    }

    /// Writes the built-ins that the user's stage may read beside the position. `vertex` is the index
    /// and the length of the output arrays, if they are arrays.
    fn built_ins(&self, code: &mut Builder, vertex: Option<(Id, u32)>) {
        let own = self.pipeline.built_ins;
        for (capability, which, length) in [
            (
                Capability::ClipDistance,
                BuiltIn::ClipDistance,
                own.clip_distances,
            ),
            (
                Capability::CullDistance,
                BuiltIn::CullDistance,
                own.cull_distances,
            ),
        ] {
            if length > 0 {
                code.capability(capability as u32);
                code.fill(which, length, 1.0, vertex);
            }
        }
        if own.has_point_size || self.pipeline.primitive == Primitive::Point {
            let (ty, size) = (code.vector(Scalar::FLOAT, 1), code.float(POINT_SIZE));
            let variable = code.variable(Output, ty, vertex.map(|(_, vertices)| vertices));
            code.built_in(variable, BuiltIn::PointSize);
            code.store(variable, vertex.map(|(index, _)| index), size);
        }
    }

    fn tessellation_modes(&self, code: &mut Builder) {
        let modes = self.pipeline.tessellation_modes.iter();
        for mode in modes.filter_map(|&mode| ExecutionMode::from_u32(mode)) {
            code.mode(mode, &[]);
        }
    }

    /// Passes the attributes on: as they are to a supplied control shader, or as the user's stage takes them.
    fn vertex(&self, keeps_locations: bool) -> Vec<u32> {
        let mut code = Builder::default();
        for (input, fetched, _) in self.fed() {
            let output = if keeps_locations { fetched } else { input };
            let (from, to) = (
                code.varying(Input, fetched, None),
                code.varying(Output, output, None),
            );
            let value = code.load(from, None);
            code.store_fetched(to, output.scalar, None, value);
        }
        let from = code.varying(Input, self.fetched_position().0, None);
        let (value, to) = (code.load(from, None), code.position(Output, None));
        code.store(to, None, value);
        self.built_ins(&mut code, None);
        code.finish(ExecutionModel::Vertex)
    }

    /// Passes each vertex on. A patch gets the values of its first vertex.
    fn control(&self) -> Vec<u32> {
        let mut code = Builder::default();
        let vertices = self.draw.patch_vertices.into();
        code.mode(ExecutionMode::OutputVertices, &[vertices]);
        let own = code.system_value(BuiltIn::InvocationId, UNSIGNED, 1);
        for (input, fetched, _) in self.fed() {
            let from = code.varying(Input, fetched, Some(MOST_PATCH_VERTICES));
            let to = code.varying(Output, input, Some(vertices));
            let index = (input.rate == Rate::Vertex).then_some(own);
            let vertex = index.unwrap_or(code.unsigned(0));
            let value = code.load(from, Some(vertex));
            code.store_fetched(to, input.scalar, index, value);
        }
        let from = code.position(Input, Some(MOST_PATCH_VERTICES));
        let (value, to) = (
            code.load(from, Some(own)),
            code.position(Output, Some(vertices)),
        );
        code.store(to, Some(own), value);
        self.built_ins(&mut code, Some((own, vertices)));
        for (which, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
            let levels = code.fill(which, length, TESSELLATION_LEVEL, None);
            code.decorate(levels, Decoration::Patch, &[]);
        }
        self.tessellation_modes(&mut code);
        code.finish(ExecutionModel::TessellationControl)
    }

    /// Passes on each output of a control shader, from the patch's first vertex.
    fn evaluation(&self) -> Vec<u32> {
        let mut code = Builder::default();
        self.tessellation_modes(&mut code);
        let outputs = &self.pipeline.outputs;
        // Some compilers number a patch's locations apart from a vertex's.
        let of_vertices = outputs.iter().filter(|own| own.rate == Rate::Vertex);
        let of_patch = outputs.iter().filter(|own| own.rate == Rate::Patch);
        let end = of_vertices.map(|own| own.location + 2).max().unwrap_or(0);
        let shift = end.saturating_sub(of_patch.map(|own| own.location).min().unwrap_or(0));
        for &given in outputs {
            let rate = Rate::Vertex;
            let location = given.location + if given.rate == rate { 0 } else { shift };
            let from = code.varying(Input, given, Some(MOST_PATCH_VERTICES));
            let to = code.varying(
                Output,
                Varying {
                    location,
                    rate,
                    ..given
                },
                None,
            );
            let first = (given.rate == rate).then(|| code.unsigned(0));
            let value = code.load(from, first);
            code.store(to, None, value);
        }
        let parts = [
            code.system_value(BuiltIn::TessCoord, Scalar::FLOAT, 3),
            code.float(1.0),
        ];
        let to = code.position(Output, None);
        let value = code.compute(Op::CompositeConstruct, to.ty, &parts);
        code.store(to, None, value);
        code.finish(ExecutionModel::TessellationEvaluation)
    }

    /// Copies the payload from memory as dwords, and starts the mesh shader's workgroups.
    fn task(&self, (address, size): (u64, u32)) -> Vec<u32> {
        let mut code = Builder::default();
        code.mode(ExecutionMode::LocalSize, &[TASK_INVOCATIONS, 1, 1]);
        let dwords = size.div_ceil(4).next_multiple_of(TASK_INVOCATIONS);
        let dword = code.vector(UNSIGNED, 1);
        let payload = code.variable(StorageClass::TaskPayloadWorkgroupEXT, dword, Some(dwords));
        let own = code.system_value(BuiltIn::LocalInvocationIndex, UNSIGNED, 1);
        for first in (0..dwords).step_by(TASK_INVOCATIONS as usize) {
            let first = code.unsigned(first);
            let index = code.compute(Op::IAdd, dword, &[first, own]);
            let value = code.load_at(dword, address, index, 4);
            code.store(payload, Some(index), value);
        }
        let [x, y, z] = self.draw.groups.map(|count| code.unsigned(count));
        code.act(Op::EmitMeshTasksEXT, &[x, y, z, payload.id]);
        code.finish(ExecutionModel::TaskEXT)
    }

    /// A mesh shader that makes one triangle of the vertex buffer. A primitive gets the values of its
    /// first vertex.
    fn triangle(&self) -> Vec<u32> {
        let mut code = mesh_of_one_triangle();
        let (dword, triple) = (code.vector(UNSIGNED, 1), code.vector(UNSIGNED, 3));
        let [zero, one, two, three] = [0, 1, 2, 3].map(|value| code.unsigned(value));
        code.act(Op::SetMeshOutputsEXT, &[three, one]);
        let group = code.system_value(BuiltIn::WorkgroupId, UNSIGNED, 3);
        let group = code.compute(Op::CompositeExtract, dword, &[group, 0]);
        let mut outputs = Vec::new();
        for (input, fetched, offset) in self.fed() {
            let length = if input.rate == Rate::Primitive { 1 } else { 3 };
            let to = code.varying(Output, input, Some(length));
            outputs.push((to, length, input.scalar, fetched, offset));
        }
        let (fetched, offset) = self.fetched_position();
        outputs.push((
            code.position(Output, Some(3)),
            3,
            fetched.scalar,
            fetched,
            offset,
        ));
        let stride = self.vertices.stride;
        for (to, length, scalar, fetched, offset) in outputs {
            let ty = code.vector(fetched.scalar, fetched.rows);
            for (vertex, index) in (0..length).zip([zero, one, two]) {
                let base = self.vertex_address + u64::from(offset + vertex * stride);
                let value = code.load_at(ty, base, group, 3 * stride);
                code.store_fetched(to, scalar, Some(index), value);
            }
        }
        let indices = code.variable(Output, triple, Some(1));
        code.built_in(indices, BuiltIn::PrimitiveTriangleIndicesEXT);
        let corners = code.composite(triple, &[zero, one, two]);
        code.store(indices, Some(zero), corners);
        code.finish(ExecutionModel::MeshEXT)
    }
}

fn mesh_of_one_triangle() -> Builder {
    let mut code = Builder::default();
    code.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
    code.mode(ExecutionMode::OutputVertices, &[3]);
    code.mode(ExecutionMode::OutputPrimitivesEXT, &[1]);
    code.mode(ExecutionMode::OutputTrianglesEXT, &[]);
    code
}

fn empty_mesh() -> Vec<u32> {
    let mut code = mesh_of_one_triangle();
    let zero = code.unsigned(0);
    code.act(Op::SetMeshOutputsEXT, &[zero, zero]);
    code.finish(ExecutionModel::MeshEXT)
}

/// A compute shader that declares some capabilities and does nothing.
pub fn declaring(capabilities: &[u32]) -> Vec<u32> {
    let mut code = Builder::default();
    capabilities.iter().for_each(|&own| code.capability(own));
    code.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
    code.finish(ExecutionModel::GLCompute)
}
