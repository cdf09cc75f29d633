//! Tells Vulkan's GLSL from OpenGL's, and compiles it to SPIR-V with an installed compiler.

use std::fs;

use eusim_core::state::Stage;
use itertools::Itertools;

use super::reflect::{RAY_TRACING, words};
use crate::compile::store::{Job, find_program};
use crate::compile::{Language, ShaderChoice, Source, Text, likely_stage};
use crate::error::{Cause, Result, bail, invalid};

const OUTPUT: &str = "module.spv";
const COMPILERS: [&str; 3] = ["glslangValidator", "glslang", "glslc"];
const NOT_INSTALLED: &str = "this is GLSL for Vulkan, and neither `glslangValidator` nor `glslc` is in PATH; on Debian, install glslang-tools, or give eusim the SPIR-V";

/// The words that only Vulkan's GLSL has.
const WORDS: [&str; 3] = ["gl_VertexIndex", "gl_InstanceIndex", "gl_ViewIndex"];
/// The layout qualifiers that only Vulkan's GLSL has.
const QUALIFIERS: [&str; 7] = [
    "set",
    "push_constant",
    "constant_id",
    "input_attachment_index",
    "local_size_x_id",
    "local_size_y_id",
    "local_size_z_id",
];
/// The starts of the names of extensions that glslang has and Mesa 25.0's iris lacks.
const EXTENSIONS: [&str; 35] = [
    "GL_ARB_sparse_texture2",
    "GL_ARB_sparse_texture_clamp",
    "GL_EXT_bfloat16",
    "GL_EXT_buffer_reference",
    "GL_EXT_control_flow_attributes",
    "GL_EXT_debug_printf",
    "GL_EXT_device_group",
    "GL_EXT_expect_assume",
    "GL_EXT_fragment_invocation_density",
    "GL_EXT_fragment_shader_barycentric",
    "GL_EXT_fragment_shading_rate",
    "GL_EXT_integer_dot_product",
    "GL_EXT_maximal_reconvergence",
    "GL_EXT_mesh_shader",
    "GL_EXT_multiview",
    "GL_EXT_nonuniform_qualifier",
    "GL_EXT_null_initializer",
    "GL_EXT_ray_",
    "GL_EXT_samplerless_texture_functions",
    "GL_EXT_scalar_block_layout",
    "GL_EXT_shader_16bit_storage",
    "GL_EXT_shader_8bit_storage",
    "GL_EXT_shader_atomic_",
    "GL_EXT_shader_explicit_arithmetic_types",
    "GL_EXT_shader_subgroup_extended_types",
    "GL_EXT_shared_memory_block",
    "GL_EXT_spirv_intrinsics",
    "GL_EXT_subgroup_uniform_control_flow",
    "GL_EXT_terminate_invocation",
    "GL_KHR_cooperative_matrix",
    "GL_KHR_memory_scope_semantics",
    "GL_KHR_shader_subgroup",
    "GL_KHR_vulkan_glsl",
    "GL_NV_cooperative_",
    "GL_NV_ray_tracing",
];

/// The words and the marks of some GLSL, without its comments.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let past = |end: &str| text[2..].find(end).map(|at| 2 + at + end.len());
        let (length, is_token) = match first {
            '/' if text.starts_with("//") => (past("\n"), false),
            '/' if text.starts_with("/*") => (past("*/"), false),
            _ if is_word(first) => (text.find(|letter| !is_word(letter)), true),
            _ => (Some(first.len_utf8()), !first.is_whitespace()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        tokens.extend(is_token.then_some(token));
        text = rest;
    }
    tokens
}

/// Whether a word is the type of a texture with no sampler, or of a sampler with no texture.
fn is_separate_type(word: &str) -> bool {
    let kinds = ["1D", "2D", "3D", "Cube", "Buffer"];
    let kind = word.trim_start_matches(['i', 'u']).strip_prefix("texture");
    let kind = kind.map(|kind| kind.trim_end_matches("Array").trim_end_matches("MS"));
    ["sampler", "samplerShadow"].contains(&word) || kind.is_some_and(|kind| kinds.contains(&kind))
}

fn needs_vulkan(text: &str) -> bool {
    let tokens = tokens(text);
    let is_sign = |at: usize| match &tokens[at..] {
        ["layout", "(", rest @ ..] => {
            let mut qualifiers = rest.iter().take_while(|&&token| token != ")");
            qualifiers.any(|token| QUALIFIERS.contains(token))
        }
        ["#", "extension", name, ..] => EXTENSIONS.iter().any(|start| name.starts_with(start)),
        ["uniform", "lowp" | "mediump" | "highp", ty, ..] | ["uniform", ty, ..] => {
            is_separate_type(ty)
        }
        rest => WORDS.contains(&rest[0]),
    };
    (0..tokens.len()).any(is_sign)
}

pub fn is_for_vulkan(source: &Source) -> bool {
    let is_specialised = (source.choice.defines.keys()).any(|key| key.parse::<u32>().is_ok());
    let Some(Language::Glsl(stage)) = Language::of(source.path, source.bytes) else {
        return false;
    };
    is_specialised
        || (source.choice.stage.or(stage))
            .is_some_and(|own| own.is_task_or_mesh() || own == Stage::Bs)
        || source.text().is_ok_and(|text| needs_vulkan(&text.text))
}

/// The names that are declared with a `constant_id`.
fn specialisation_constants(text: &str) -> Vec<&str> {
    let tokens = tokens(text);
    let declarations = tokens.split(|&token| token == ";");
    let names = declarations.filter_map(|declaration| {
        let rest = declaration
            .iter()
            .skip_while(|&&token| token != "constant_id");
        let rest = rest.skip_while(|&&token| token != "const");
        rest.take_while(|&&token| token != "=").last().copied()
    });
    names.collect()
}

/// Returns the module, and the choice that is left for it: a define that has the ID or the name of a
/// specialisation constant sets that, and is no macro.
pub fn compile(source: &Source) -> Result<(Vec<u32>, ShaderChoice)> {
    let Some(Language::Glsl(named)) = Language::of(source.path, source.bytes) else {
        bail!("this is neither a SPIR-V module nor one stage in GLSL, which is what Vulkan takes");
    };
    let whole = source.text()?;
    let constants = specialisation_constants(&whole.text);
    let is_constant = |key: &str| key.parse::<u32>().is_ok() || constants.contains(&key);
    let [mut macros, mut left] = [(); 2].map(|()| source.choice.clone());
    macros.defines.retain(|key, _| !is_constant(key));
    left.defines.retain(|key, _| is_constant(key));
    let choice = &macros;
    let text = Source { choice, ..*source }.text()?;
    let stage = named.or(choice.stage);
    let module = run_compiler(&text, stage.unwrap_or_else(|| likely_stage(&text.text)))?;
    let module =
        words(&module).ok_or_else(|| invalid!(CompilerFailed, "the compiler wrote no SPIR-V"))?;
    Ok((module, left))
}

fn run_compiler(text: &Text, stage: Stage) -> Result<Vec<u8>> {
    let input = match stage {
        Stage::Vs => "source.vert",
        Stage::Tcs => "source.tesc",
        Stage::Tes => "source.tese",
        Stage::Gs => "source.geom",
        Stage::Fs => "source.frag",
        Stage::Cs => "source.comp",
        Stage::Task => "source.task",
        Stage::Mesh => "source.mesh",
        Stage::Bs => bail!(NotModelled, "{RAY_TRACING}"),
    };
    let found = COMPILERS
        .iter()
        .find_map(|&name| Some((name, find_program(name)?)));
    let (name, program) = found.ok_or(Cause::CompilerMissing(NOT_INSTALLED))?;
    let options = match name {
        "glslc" => "--target-env=vulkan1.2 -fauto-bind-uniforms -fauto-map-locations",
        _ => "--target-env vulkan1.2 --auto-map-bindings --auto-map-locations",
    };
    let arguments = options.split(' ').chain(["-o", OUTPUT, input]);
    let job = Job {
        program,
        arguments: arguments.map(str::to_owned).collect(),
        variables: Vec::new(),
        files: vec![(input, text.text.clone().into_bytes())],
        extension: "spv",
    };
    let compiled = job.run(|folder, output| {
        if let (true, Ok(module)) = (output.status.success(), fs::read(folder.join(OUTPUT))) {
            return Ok((module, None));
        }
        let said = [output.stdout, output.stderr].concat();
        let said = String::from_utf8_lossy(&said);
        let lines = said
            .lines()
            .map(|line| line.trim_start_matches("ERROR: ").trim_end());
        let said = lines.filter(|line| !["", input].contains(line)).join("\n");
        bail!(
            CompilerFailed,
            "{name} cannot compile it for Vulkan:\n{}",
            text.locate(&said)
        )
    });
    Ok(compiled?.code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_vulkan_has_is_told_from_its_likes_in_opengl() {
        for text in [
            "layout (binding = 0, set = 1) uniform A { int a; };",
            "layout(std430,\n push_constant) uniform A { int a; };",
            "layout(local_size_x_id = 0) in;",
            "void main() { gl_Position = vec4(gl_VertexIndex); }",
            "uniform highp utexture2DArray layers;",
            "uniform sampler linear;",
            "#  extension GL_EXT_buffer_reference2 : require",
        ] {
            assert!(needs_vulkan(text), "{text}");
        }
        for text in [
            "layout(binding = 0) uniform A { int set; }; void main() { f(set = 1); }",
            "uniform sampler2D sampler; void main() { texture2D(sampler, uv); }",
            "// layout(set = 0)\n/* gl_VertexIndex é */ int my_gl_VertexIndex; /*",
            "#extension GL_ARB_separate_shader_objects : enable",
        ] {
            assert!(!needs_vulkan(text), "{text}");
        }
    }

    #[test]
    fn specialisation_constants_are_found_by_name() {
        let text = "const int plain = 1; layout (constant_id = 0) const highp uint TILE = 2 * 4;
            // layout (constant_id = 1) const int OLD = 1;
            layout(constant_id = BASE + (1)) const bool FAST=true;";
        assert_eq!(specialisation_constants(text), ["TILE", "FAST"]);
    }
}
