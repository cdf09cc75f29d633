//! Vulkan's shaders with no scenario, on the installed ANV and glslang.

use std::fs;
use std::io::Cursor;

use serde_json::Value;

use crate::workspace::Workspace;

/// Keeps the runs short.
const SMALL: &str = "--set invent.shrink=4 --set invent.values=0";

/// A copy of the modules and their sources, with glslang in its `PATH`.
fn modules() -> Workspace {
    let place = Workspace::of("../tests/vulkan");
    let folders = std::env::var_os("PATH").unwrap();
    let mut paths = std::env::split_paths(&folders).map(|folder| folder.join("glslangValidator"));
    let glslang = paths
        .find(|path| path.is_file())
        .expect("glslang is in PATH");
    fs::create_dir(place.0.path().join("bin")).unwrap();
    std::os::unix::fs::symlink(glslang, place.0.path().join("bin/glslangValidator")).unwrap();
    place
}

fn settings(all: &[&str]) -> String {
    String::from_iter(all.iter().map(|own| format!(" --set {own}")))
}

impl Workspace {
    /// The contents of each file with this extension that a run saves.
    #[track_caller]
    fn saved(&self, arguments: &str, extension: &str) -> Vec<Vec<u8>> {
        let folder = tempfile::tempdir_in(&self.0).unwrap();
        let name = folder.path().file_name().unwrap().display();
        self.text(&format!("run {arguments} {SMALL} --save {name}"), 0);
        let paths = folder.path().read_dir().unwrap();
        let paths = paths.map(|entry| entry.unwrap().path());
        let paths = paths.filter(|path| path.extension().unwrap() == extension);
        paths.map(|path| fs::read(path).unwrap()).collect()
    }

    /// Asserts that every pixel of the one render target has this colour.
    #[track_caller]
    fn paints(&self, arguments: &str, colour: [f32; 4]) {
        let [picture] = &self.saved(arguments, "png")[..] else {
            panic!("{arguments} saves no picture, or several");
        };
        let mut reader = png::Decoder::new(Cursor::new(picture)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let channels = reader.next_frame(&mut pixels).unwrap().color_type.samples();
        for pixel in pixels.chunks(channels) {
            let is_near =
                |(&byte, wanted): (&u8, f32)| (f32::from(byte) - 255.0 * wanted).abs() <= 1.0;
            assert!(
                pixel.iter().zip(colour).all(is_near),
                "{arguments}: {pixel:?}"
            );
        }
    }

    /// The dispatches of a checked run that has no finding and no caution.
    #[track_caller]
    fn clean(&self, arguments: &str) -> Vec<Value> {
        let result = self.json(&format!("check {arguments} {SMALL}"), 0);
        assert_eq!(result["cautions"], serde_json::json!([]), "{arguments}");
        result["dispatches"].as_array().unwrap().clone()
    }
}

#[test]
#[ignore = "needs Mesa and glslang"]
fn push_constants_sets_and_addresses_reach_a_compute_shader() {
    let given = settings(&[
        "shader.defines.GAIN=3",
        "shader.defines.0=32",
        "work.global=[64,2]",
        "arguments.turn=[1,2,3,4,5,6]",
        "arguments.lights_range=[7,11,13]",
        "arguments.taps=[0,0.5,0,0,0]",
        "arguments.pick=4",
        "buffers.entries.values=[100,200,300,400]",
        "arguments.value=0.25",
        "buffers.results.count=255",
    ]);
    // The block of results is 1,024 bytes, which its alias counts as 64 vectors.
    let expected =
        [100f32, 200.0, 300.0, 400.0].map(|entry| 3.0 * 6.0 * 11.0 + 0.5 + entry + 0.25 + 64.0);
    let expected = expected.map(f32::to_le_bytes).concat();
    let place = modules();
    for choice in [
        "layouts.comp --platform tgl",
        "layouts.comp.spv --platform lnl",
    ] {
        let buffers = place.saved(&format!("{choice}{given}"), "bin");
        let has_them = |bytes: &Vec<u8>| bytes.windows(16).any(|own| own == expected);
        assert!(buffers.iter().any(has_them), "{choice}");
    }
}

#[test]
#[ignore = "needs Mesa and glslang"]
fn every_kind_of_descriptor_reaches_a_fragment_shader() {
    let place = modules();
    place.write(
        "common/scale.glsl",
        "layout(push_constant) uniform Push { vec2 unused; float scale; };",
    );
    let text = "#version 460
        #extension GL_GOOGLE_include_directive : require
        #extension GL_EXT_nonuniform_qualifier : require
        #extension GL_ARB_sparse_texture2 : require
        #include \"scale.glsl\"
        layout(set = 3, binding = 7) uniform Late { float bias; };
        layout(set = 0, binding = 0) uniform texture2D many[];
        layout(set = 1, binding = 0) uniform sampler linear;
        layout(set = 1, binding = 1, input_attachment_index = 1) uniform subpassInput below;
        layout(set = 1, binding = 2) uniform sampler2DMS samples;
        layout(set = 1, binding = 3) uniform samplerBuffer table;
        layout(set = 1, binding = 4) uniform sampler2DShadow depths;
        layout(location = 2) flat in int index;
        layout(location = 5, component = 2) in vec2 uv;
        layout(location = 0) out vec4 colour;
        void main() {
            vec4 texel;
            bool is_there = sparseTexelsResidentARB(sparseTextureARB(sampler2D(many[nonuniformEXT(index)], linear), uv, texel));
            colour.r = scale * uv.y + bias + OFFSET;
            colour.g = is_there ? texel.g + float(index) / 1000 : 0;
            colour.b = subpassLoad(below).b + texelFetch(samples, ivec2(1), 3).r + texelFetch(table, 5).a;
            colour.a = texture(depths, vec3(uv, 0.5)) - texture(depths, vec3(uv, 0.9));
        }";
    place.write("all.frag", text);
    let given = settings(&[
        "shader.include=[\"common\"]",
        "shader.defines.OFFSET=0.125",
        "arguments.scale=0.5",
        "arguments.bias=0.25",
        "arguments.uv=[0.1,0.75]",
        "arguments.index=300",
        "buffers.many.constant=51",
        "buffers.below.constant=10",
        "buffers.samples.constant=20",
        "buffers.table.constant=40",
        "buffers.depths.constant=0.75",
    ]);
    let colour = [0.5 * 0.75 + 0.25 + 0.125, 0.2 + 0.3, 70.0 / 255.0, 1.0];
    for platform in ["tgl", "lnl"] {
        let arguments = format!("all.frag --platform {platform}{given}");
        place.paints(&arguments, colour);
        place.clean(&arguments);
    }
}

#[test]
#[ignore = "needs Mesa and glslang"]
fn a_mesh_shader_gets_its_payload_and_a_fragment_shader_its_primitive() {
    let place = modules();
    let given = settings(&[
        "program.positions=shader",
        "program.groups=1",
        "arguments.first=0.125",
        "arguments.last=0.25",
        "arguments.tint=[0,0,0.5]",
        "arguments.steps=[0,0,0,0,0,0.75]",
    ]);
    place.paints(
        &format!("tiles.spv --platform lnl{given}"),
        [0.375, 0.5, 0.75, 1.0],
    );
    let arguments = "tiles.frag --platform dg2 --set arguments.shade=[0.25,0.5,0.75,1]";
    place.paints(arguments, [0.25, 0.5, 0.75, 1.0]);
}

/// Each shader passes on a chain of sines of its input. Were the input folded to a constant, or the
/// output dropped, the chain would go.
#[test]
#[ignore = "needs Mesa and glslang"]
fn a_lone_stage_keeps_its_inputs_and_its_outputs() {
    const SINES: usize = 100;
    let place = modules();
    let chain = "x = sin(x);".repeat(SINES);
    let mesh = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in; taskPayloadSharedEXT float p;";
    let [one, many] = ["", "[]"].map(|array| format!("layout(location = 1) in float i{array};"));
    let (out, outs) = (
        "layout(location = 0) out float o;",
        "layout(location = 0) out float o[];",
    );
    let stages = [
        ("vert", "vs", format!("{one} {out}"), "i", "o = x;"),
        (
            "tesc",
            "tcs",
            format!("layout(vertices = 3) out; {many} {outs}"),
            "i[2]",
            "o[gl_InvocationID] = x; gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1);",
        ),
        (
            "tese",
            "tes",
            format!("layout(quads) in; layout(location = 0) patch in float p; {many} {out}"),
            "i[3] + p",
            "o = x;",
        ),
        (
            "geom",
            "gs",
            format!(
                "layout(lines_adjacency) in; layout(points, max_vertices = 1) out; {many} {out}"
            ),
            "i[3]",
            "o = x; EmitVertex();",
        ),
        ("frag", "fs", format!("{one} {out}"), "i", "o = x;"),
        (
            "task",
            "task",
            mesh.to_owned(),
            "gl_WorkGroupID.x",
            "p = x; EmitMeshTasksEXT(1, 1, 1);",
        ),
        (
            "mesh",
            "mesh",
            format!("{mesh} layout(points, max_vertices = 1, max_primitives = 1) out; {outs}"),
            "p",
            "SetMeshOutputsEXT(1, 1); gl_PrimitivePointIndicesEXT[0] = 0; o[0] = x;",
        ),
    ];
    for (extension, stage, head, input, tail) in stages {
        let name = format!("lone.{extension}");
        place.write(
            &name,
            format!("#version 460\n{head}\nvoid main() {{ float x = {input}; {chain} {tail} }}"),
        );
        let rows = place.clean(&format!("{name} --platform lnl --set program.api=vulkan"));
        let row = rows
            .iter()
            .find(|row| row["stage"] == stage && row["threads"] != 0)
            .expect(stage);
        let [instructions, threads] =
            ["instructions", "threads"].map(|key| row[key].as_u64().unwrap());
        assert!(instructions / threads > SINES as u64, "{row}");
    }
}

#[test]
#[ignore = "needs Mesa"]
fn a_width_is_chosen_where_the_platform_has_it() {
    let place = Workspace::of("../tests/vulkan");
    for (arguments, stage, lanes) in [
        ("layouts.comp.spv --platform tgl", "cs", 8),
        ("layouts.comp.spv --platform lnl", "cs", 32),
        ("images.frag.spv --platform tgl", "fs", 8),
        (
            "tiles.spv --platform dg2 --set shader.stage=mesh",
            "mesh",
            32,
        ),
    ] {
        let rows = place.clean(&format!("{arguments} --set shader.simd={lanes}"));
        let widths = rows
            .iter()
            .filter(|row| row["stage"] == stage)
            .map(|row| &row["simd"]);
        assert_eq!(Vec::from_iter(widths), [lanes], "{arguments}");
    }
}

#[test]
#[ignore = "needs Mesa and glslang"]
fn what_cannot_run_says_why() {
    let place = modules();
    let head = "#version 460\nlayout(set = 0, binding = 0) buffer B";
    place.write(
        "doubles.comp",
        format!("{head} {{ double d; }};\nvoid main() {{ d *= d; }}"),
    );
    place.write(
        "typo.comp",
        format!("{head} {{ int d; }};\nvoid main() {{ e = 1; }}"),
    );
    place.refuses(
        "run doubles.comp --platform tgl",
        "lacks on this platform: Float64",
    );
    place.refuses("run tiles.spv --platform tgl", "MeshShadingEXT");
    place.refuses(
        "run typo.comp --set shader.defines.A=1",
        "typo.comp:3: 'e' : undeclared",
    );
    place.refuses(
        "run layouts.comp.spv --set shader.defines.0=1024",
        "2048 invocations",
    );
}

#[test]
fn glsl_with_no_compiler_and_ray_tracing_say_why() {
    let place = Workspace::of("../tests/vulkan");
    place.refuses("run layouts.comp", "install glslang-tools");
    place.write("rays.rgen", "#version 460\nvoid main() {}");
    place.refuses("run rays.rgen", "RayTracingKHR");
}
