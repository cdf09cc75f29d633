//! Scenarios with source, on the installed Mesa and ocloc. `conformance/install` gets those, and
//! `cargo test --test sweeps -- --ignored` runs these.
//!
//! The examples' expected results come from host code, so they judge newly compiled code too.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::workspace::Workspace;

/// Takes away what a scenario with a log has to state.
const UNSTATED: &str = "--set push=none --set relocations=none --set state=none";

impl Workspace {
    pub fn with_ocloc(self) -> Self {
        let folders = std::env::var_os("PATH").unwrap();
        let mut paths = std::env::split_paths(&folders).map(|folder| folder.join("ocloc"));
        let ocloc = paths.find(|path| path.is_file()).expect("ocloc is in PATH");
        fs::create_dir(self.0.path().join("bin")).unwrap();
        std::os::unix::fs::symlink(ocloc, self.0.path().join("bin/ocloc")).unwrap();
        self
    }

    #[track_caller]
    pub fn tool(&self, line: &str) {
        let words: Vec<_> = line.split_whitespace().collect();
        let mut command = Command::new(words[0]);
        let output = command.args(&words[1..]).current_dir(&self.0).output();
        assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    }

    /// The measures of a sweep in which no point is refused or has a finding.
    #[track_caller]
    fn sound(&self, arguments: &str) -> Vec<Value> {
        let sweep = self.json(&format!("sweep {arguments} --check"), 0);
        let points = sweep["points"].as_array().unwrap().iter();
        let measures = points.map(|point| {
            assert_eq!(point["status"], "ok", "{arguments}: {point}");
            point["measures"].clone()
        });
        measures.collect()
    }
}

fn column(measures: &[Value], name: &str) -> Value {
    measures.iter().map(|own| own[name].clone()).collect()
}

#[test]
#[ignore = "needs ocloc"]
fn opencl_c_takes_each_width_and_the_large_register_mode() {
    let place = Workspace::of("saxpy").with_ocloc();
    let saxpy = "saxpy.toml --set shader.file=saxpy.cl";
    let widths = place.sound(&format!(
        "{saxpy} --axis platform=skl,dg2 --axis shader.simd=8,16,32"
    ));
    assert_eq!(column(&widths, "simd"), json!([8, 16, 32, 8, 16, 32]));
    let modes = place.sound(&format!(
        "{saxpy} --platform dg2 --axis shader.large_grf=false,true"
    ));
    assert_eq!(column(&modes, "thread_registers"), json!([128, 256]));
    assert_eq!(column(&modes, "threads_per_eu"), json!([8, 4]));
}

#[test]
#[ignore = "needs ocloc"]
fn opencl_spirv_runs() {
    let place = Workspace::of("saxpy").with_ocloc();
    place.tool("ocloc compile -file saxpy.cl -device tgllp -output saxpy -output_no_suffix");
    place.sound("saxpy.toml --set shader.file=saxpy.spv --axis platform=tgl,dg2");
}

#[test]
#[ignore = "needs Mesa"]
fn compute_shaders_get_their_blocks_constant_tables_and_scratch_space() {
    for name in ["palette", "reduce", "divisors", "spill"] {
        let place = Workspace::of(&format!("mesa-{name}"));
        place.sound(&format!(
            "mesa-{name}.toml --set shader.file={name}.shader_test {UNSTATED} --set surfaces=none \
             --axis platform=skl,icl,tgl,dg2,mtl,lnl,bmg,ptl"
        ));
    }
}

#[test]
#[ignore = "needs Mesa"]
fn each_graphics_stage_gets_its_uniforms_and_textures() {
    let bones = "[1,0,0,0,0,1,0,0,0,0,1,0,0.5,0,0,1,0.8,0.6,0,0,-0.6,0.8,0,0,0,0,2,0,0,1.5,0,1]";
    let arguments = [
        ("skinning", format!("bones={bones}")),
        ("patch-levels", "detail=8".into()),
        ("terrain", "height=27".into()),
        ("shards", "shrink=0.25".into()),
        (
            "floor",
            r#"tiles={image="tiles",size=[4,4]} --set surfaces.1=none"#.into(),
        ),
    ];
    for (name, argument) in arguments {
        Workspace::of(name).sound(&format!(
            "{name}.toml --set shader.file={name}.shader_test {UNSTATED} \
             --set arguments.{argument} --axis platform=skl,tgl,dg2,lnl"
        ));
    }
}

#[test]
#[ignore = "needs Mesa"]
fn a_fragment_shader_takes_each_width_and_count_of_polygons() {
    let place = Workspace::of("sphere");
    let lights = "[-1,-1,1,0,0.7,0.6,0.4,0,1,0,0.2,0,0,0.1,0.3,0,0,1,0,0,0.2,0,0,0]";
    let shapes = |platform: &str, axes: &str| {
        let measures = place.sound(&format!(
            "sphere.toml --set shader.file=sphere.shader_test {UNSTATED} --platform {platform} \
             --set arguments.lights={lights} {axes}"
        ));
        json!([column(&measures, "simd"), column(&measures, "polygons")])
    };
    let widths = shapes("tgl", "--axis shader.simd=8,16,32");
    assert_eq!(widths, json!([[8, 16, 32], [1, 1, 1]]));
    let pairs = shapes("tgl", "--axis shader.polygons=2");
    assert_eq!(pairs, json!([[16], [2]]));
    let wide = shapes("lnl", "--set shader.simd=32 --axis shader.polygons=1,2,4");
    assert_eq!(wide, json!([[32, 32, 32], [1, 2, 4]]));
}

const SCALE: &str = "#version 450
layout(local_size_x = 32) in;
layout(std430, binding = 3) buffer Numbers { uint numbers[]; };
layout(location = 2) uniform uint bias;
#ifdef GL_SPIRV
layout(constant_id = 5) const uint FACTOR = 1;
#endif
void main() { numbers[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x * FACTOR + bias + gl_NumWorkGroups.x; }
";

/// Four groups and a bias of 10 start the ramp at 14.
fn scale(file: &str, factor: &str, arguments: &str) -> String {
    format!(
        "format = 1
        platform = 'tgl'
        shader.file = '{file}'
        work.global = 128
        arguments = {{ {arguments} }}
        buffers.numbers = {{ type = 'u32', count = 128 }}
        expect.numbers.ramp = {{ start = 14, step = 1 }}
        [sweep]
        platform = ['tgl', 'lnl']
        'shader.defines.{factor}, expect.numbers.ramp.step' = [3, 7]"
    )
}

#[test]
#[ignore = "needs Mesa"]
fn defines_and_specialisation_constants_are_axes() {
    let place = Workspace::of("saxpy");
    place.write("scale.comp", SCALE);
    place.write("glsl.toml", scale("scale.comp", "FACTOR", "bias = 10"));
    assert_eq!(place.sound("glsl.toml").len(), 4);
    place.tool("glslangValidator -G scale.comp -o scale.spv");
    let arguments = "location2 = 10, ssbo3 = 'numbers'";
    place.write("spirv.toml", scale("scale.spv", "5", arguments));
    assert_eq!(place.sound("spirv.toml").len(), 4);
}

#[test]
#[ignore = "needs Mesa and ocloc"]
fn errors_name_the_users_file_and_line() {
    let place = Workspace::of("saxpy").with_ocloc();
    place.write("scale.comp", SCALE);
    place.write("scale.toml", scale("scale.comp", "FACTOR", "bias = 10"));
    place.refuses("run scale.toml --set shader.defines.A=1", "scale.comp:8(");
    let run = "run scale.toml --set shader.defines.FACTOR=1";
    place.refuses(&format!("{run} --set arguments=none"), "`arguments.bias`");
    place.refuses(&format!("{run} --set arguments.bais=1"), "no such name");
    place.write("a.h", "\nint broken(void) { return missing; }\n");
    place.append("saxpy.cl", "#include \"a.h\"\n");
    place.refuses("run saxpy.toml --set shader.file=saxpy.cl", "a.h:2:");
}

#[test]
#[ignore = "needs Mesa"]
fn the_experiment_on_widths_spills_only_what_cannot_fit() {
    const WORDS: usize = 32;
    let hash = |mut seed: u32| {
        let mut state = [0; WORDS].map(|_| {
            let word = seed;
            seed = seed.wrapping_add(seed >> 3);
            word
        });
        for k in (0..8 * WORDS).map(|step| step % WORDS) {
            state[k] = state[k].wrapping_add(state[(k + 1) % WORDS] ^ state[(k + 29) % WORDS]);
        }
        state.into_iter().fold(0, |all, word| all ^ word)
    };
    let place = Workspace::of("saxpy");
    for name in ["widths.toml", "widths.comp"] {
        place.write(name, fs::read(format!("experiments/{name}")).unwrap());
    }
    let hashes = (0..64).flat_map(|index| hash(1000 + 77_777 * index).to_le_bytes());
    place.write("hashes", Vec::from_iter(hashes));
    let widths = place.sound(&format!(
        "widths.toml --set shader.defines.WORDS={WORDS} --set work.global=64 \
         --set buffers.seeds.ramp={{start=1000,step=77777}} \
         --set expect.hashes={{file='hashes',count=64}}"
    ));
    // A word takes four registers of 32 bytes at SIMD32, so these words alone fill all 128.
    let spills = widths.iter().map(|own| own["spills"] != 0);
    assert_eq!(Vec::from_iter(spills), [false, false, true]);
}
