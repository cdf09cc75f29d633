//! Reads a pipeline and its interface from a SPIR-V module, with no driver.

mod blocks;
mod constants;
mod entries;
mod module;
mod resources;
#[cfg(test)]
mod tests;
mod uses;
mod varyings;

use eusim_core::state::Stage;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};

use super::{BuiltIns, Pipeline, Primitive};
use crate::compile::ShaderChoice;
use crate::error::{Result, ensure};
use crate::program::interface::{Interface, Scalar};
use entries::Entry;
pub(super) use entries::RAY_TRACING;
pub(super) use module::words;
use module::{Module, Type};
use uses::Uses;
use varyings::Varyings;

/// The invocations of a workgroup whose size is left to the application.
pub(super) const USUAL_WIDTH: u32 = 64;
const MOST_TARGETS: u32 = 8;

/// Whether a module has something that only OpenGL or OpenCL allows, or says that it is for OpenGL.
pub fn is_for_another_api(words: &[u32]) -> bool {
    let Ok(module) = Module::read(words) else {
        return false;
    };
    let capabilities = [
        Capability::Kernel,
        Capability::AtomicStorage,
        Capability::SampledRect,
        Capability::ImageRect,
    ];
    let modes = [
        ExecutionMode::OriginLowerLeft,
        ExecutionMode::PixelCenterInteger,
    ];
    let is_vertex = (module.all(Op::EntryPoint)).all(|own| own.word(0) == 0);
    let is_opengls = |variable: module::Variable| {
        let built_in = module.decoration(variable.id, Decoration::BuiltIn);
        let built_in = built_in.and_then(BuiltIn::from_u32);
        let held = module.definition(variable.held).map(|own| own.op);
        let is_loose = module.is(variable.id, Decoration::Location)
            || matches!(module.ty(variable.held), Ok(Type::Numeric(_)))
            || held == Some(Op::TypeStruct);
        variable.class == StorageClass::UniformConstant && is_loose
            || is_vertex && matches!(built_in, Some(BuiltIn::VertexId | BuiltIn::InstanceId))
    };
    capabilities.into_iter().any(|own| module.has(own))
        || (module.all(Op::ExecutionMode))
            .any(|own| modes.map(|mode| mode as u32).contains(&own.word(1)))
        || (module.all(Op::ModuleProcessed)).any(|own| own.string(0).starts_with("client opengl"))
        || module.variables().any(is_opengls)
}

/// `choice.defines` are the module's specialisation constants.
pub fn reflect(words: &[u32], choice: &ShaderChoice) -> Result<(Pipeline, Interface)> {
    let mut module = Module::read(words)?;
    let constants = module.specialise(&choice.defines)?;
    let module = &module;
    ensure!(
        !module.has(Capability::DescriptorHeapEXT),
        NotModelled,
        "it takes its descriptors from a heap (capability DescriptorHeapEXT), and eusim makes only descriptor sets"
    );
    let entries = entries::choose(module, choice.stage, choice.name.as_deref())?;
    let is_given = |id: &u32| constants.iter().any(|own| own.id == *id);
    if let Some(id) = entries[0].unset_width(module).filter(|id| !is_given(id)) {
        let mut choice = choice.clone();
        choice.defines.insert(id.to_string(), USUAL_WIDTH.into());
        let (mut pipeline, interface) = reflect(words, &choice)?;
        pipeline.unset_width = Some(id);
        return Ok((pipeline, interface));
    }
    let uses = Uses::new(module, entries.iter().map(|entry| entry.function));
    let (first, last) = (&entries[0], &entries[entries.len() - 1]);
    let (resources, bindings) = resources::reflect(module, &uses, first.stage == Stage::Mesh)?;
    let inputs = Varyings::of(module, first, StorageClass::Input)?;
    let outputs = match last.stage {
        Stage::Tcs | Stage::Fs => Varyings::of(module, last, StorageClass::Output)?,
        _ => Varyings::default(),
    };
    let has_groups = first.stage == Stage::Cs || first.stage.is_task_or_mesh();
    let mode = |mode| entries.iter().find_map(|entry| entry.mode(mode));
    let output_vertices = match first.stage {
        Stage::Tcs | Stage::Tes => first.mode(ExecutionMode::OutputVertices),
        _ => None,
    };
    let output_vertices = output_vertices.and_then(|operands| operands.first().copied());
    let modes = tessellation_modes(first, &uses, &outputs, output_vertices);
    let distances = |capability, which| match inputs.built_in(which) {
        Some((_, length)) if module.has(capability) => length.min(8),
        _ => 0,
    };
    let pipeline = Pipeline {
        module: words.to_vec(),
        entries: Vec::from_iter(entries.iter().map(|own| (own.stage, own.name.clone()))),
        capabilities: capabilities(module, &uses),
        constants,
        unset_width: None,
        subgroup_size: choice
            .simd
            .filter(|_| has_groups && last.stage != Stage::Fs),
        bindings,
        primitive: primitive(&entries, &inputs),
        patch_vertices: patch_vertices(&uses, &inputs, modes[0], output_vertices),
        tessellation_modes: modes.map(|mode| mode as u32).to_vec(),
        built_ins: BuiltIns {
            clip_distances: distances(Capability::ClipDistance, BuiltIn::ClipDistance),
            cull_distances: distances(Capability::CullDistance, BuiltIn::CullDistance),
            has_point_size: module.has(Capability::GeometryPointSize)
                || module.has(Capability::TessellationPointSize),
        },
        writes_depth: mode(ExecutionMode::DepthReplacing).is_some(),
        inputs: inputs.vectors,
        outputs: outputs.vectors.clone(),
    };
    let interface = Interface {
        stages: entries.iter().map(|entry| entry.stage).collect(),
        resources,
        inputs: inputs.named,
        targets: match last.stage {
            Stage::Fs => targets(&outputs)?,
            _ => Vec::new(),
        },
        local_size: has_groups.then(|| first.local_size(module)).transpose()?,
    };
    Ok((pipeline, interface))
}

/// Slang declares two capabilities that it often has no use for, and ANV then does without them. A
/// multisampled storage image is refused when it is made.
fn capabilities(module: &Module, uses: &Uses) -> Vec<u32> {
    let asks_residency = uses.has(|op| op == Op::ImageSparseTexelsResident);
    let is_needed = |&own: &u32| match Capability::from_u32(own) {
        Some(Capability::StorageImageMultisample) => false,
        Some(Capability::SparseResidency) => asks_residency,
        _ => true,
    };
    let declared = module.all(Op::Capability).map(|own| own.word(0));
    declared.filter(is_needed).collect()
}

fn targets(outputs: &Varyings) -> Result<Vec<Scalar>> {
    let count = outputs.vectors.iter().map(|own| own.location + 1).max();
    let count = count.unwrap_or(0);
    ensure!(
        count <= MOST_TARGETS,
        "it writes location {}, and there are {MOST_TARGETS} render targets",
        count - 1
    );
    let scalar = |location| {
        let output = outputs.vectors.iter().find(|own| own.location == location);
        output.map_or(Scalar::FLOAT, |own| own.scalar)
    };
    Ok((0..count).map(scalar).collect())
}

fn primitive(entries: &[Entry], inputs: &Varyings) -> Primitive {
    let has = |mode| entries.iter().any(|entry| entry.mode(mode).is_some());
    if (entries.iter()).any(|entry| matches!(entry.stage, Stage::Tcs | Stage::Tes)) {
        Primitive::Patch
    } else if has(ExecutionMode::InputPoints) || inputs.built_in(BuiltIn::PointCoord).is_some() {
        Primitive::Point
    } else if has(ExecutionMode::InputLines) {
        Primitive::Line
    } else if has(ExecutionMode::InputLinesAdjacency) {
        Primitive::LineWithAdjacency
    } else if has(ExecutionMode::InputTrianglesAdjacency) {
        Primitive::TriangleWithAdjacency
    } else {
        Primitive::Triangle
    }
}

/// The domain, the spacing and the winding. A control shader in GLSL declares none of them, but shows
/// the domain by the levels that it writes.
fn tessellation_modes(
    entry: &Entry,
    uses: &Uses,
    outputs: &Varyings,
    vertices: Option<u32>,
) -> [ExecutionMode; 3] {
    use ExecutionMode::*;
    let levels = outputs.built_in(BuiltIn::TessLevelOuter);
    let levels =
        levels.and_then(|(variable, _)| uses.indices(variable).collect::<Option<Vec<_>>>());
    let domain = match (levels.and_then(|levels| levels.into_iter().max()), vertices) {
        (Some(3), _) | (None, Some(4 | 16)) => Quads,
        (Some(1), _) => Isolines,
        _ => Triangles,
    };
    let declared =
        |modes: &[ExecutionMode]| modes.iter().copied().find(|&own| entry.mode(own).is_some());
    [
        declared(&[Triangles, Quads, Isolines]).unwrap_or(domain),
        declared(&[SpacingFractionalEven, SpacingFractionalOdd]).unwrap_or(SpacingEqual),
        declared(&[VertexOrderCw]).unwrap_or(VertexOrderCcw),
    ]
}

/// The size of patch that a tessellation shader seems to be written for.
fn patch_vertices(
    uses: &Uses,
    inputs: &Varyings,
    domain: ExecutionMode,
    declared: Option<u32>,
) -> u8 {
    let indices = inputs.arrayed.iter().flat_map(|&own| uses.indices(own));
    let read = indices
        .flatten()
        .max()
        .map_or(0, |last| last.saturating_add(1));
    let corners = if domain == ExecutionMode::Quads { 4 } else { 3 };
    declared.unwrap_or(corners).max(read).clamp(1, 32) as u8
}
