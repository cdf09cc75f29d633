//! Names and source lines that come from the installed drivers and compilers.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::workspace::Workspace;

/// The file, the number and the text of the line that reaches `name`.
#[track_caller]
fn line_of(causes: &Value, name: &str) -> Value {
    let mut all = causes["instructions"].as_array().unwrap().iter();
    let source = &all.find(|own| own["argument"] == name).expect(name)["source"];
    json!([source["file"], source["line"], source["text"]])
}

#[test]
#[ignore = "needs ocloc"]
fn compiled_source_has_its_lines_unasked_and_the_same_cycles() {
    let place = Workspace::of("../tests/data/lines").with_ocloc();
    // With a second kernel or a table, ocloc 22.43 writes no lines into a zebin.
    place.append("pick.h", "#ifdef TABLE\nconstant float table[2] = { 1, 2 };\n#define pick(from, at) (pick(from, at) * table[(at) % 2])\n#endif\n");
    for define in ["OTHER", "BOTH", "TABLE"] {
        let run = format!(
            "run strides.toml --platform tgl --set shader.file=strides.cl --set shader.defines.{define}=1"
        );
        let report = place.json(&run, 0);
        let causes = &report["dispatches"][0]["causes"];
        assert_eq!(
            line_of(causes, "far"),
            json!(["pick.h", 2, "return from[index];"])
        );
        assert_eq!(
            line_of(causes, "near"),
            json!(["strides.cl", 15, "float a = near[i];"])
        );
        place.tool(&format!(
            "ocloc compile -file strides.cl -device tgllp --format zebin -options -D{define} -output plain -output_no_suffix"
        ));
        let plain = ["plain", "plain.bin"].map(|name| place.0.path().join(name));
        let plain = plain.iter().find(|path| path.exists()).unwrap();
        std::fs::rename(plain, place.0.path().join("tgl.zebin")).unwrap();
        let without = place.json("run strides.toml --platform tgl", 0);
        assert_eq!(without["dispatches"][0]["causes"]["lines"], json!([]));
        assert_eq!(without["cycles"], report["cycles"]);
    }
}

#[test]
#[ignore = "needs Intel's OpenCL runtime and piglit"]
fn a_programs_capture_has_its_arguments_and_its_source() {
    let place = Workspace::of("../tests/data/lines");
    let test = "/*!\n[config]\nbuild_options: -g -I .\n[test]\nkernel_name: copy\nglobal_size: 2 0 0\n\
        arg_out: 0 buffer float[2] 1.0 2.0\narg_in: 1 buffer float[2] 1.0 2.0\n!*/\n#include \"pick.h\"\n\
        kernel void copy(global float *to, global const float *from) {\n\
        to[get_global_id(0)] = pick(from, get_global_id(0));\n}\n";
    place.write("copy.cl", test);
    let script = "\"$0\" exec --platform tgl --capture copy.eusim -- /usr/lib/*/piglit/bin/cl-program-tester copy.cl && rm *.h *.cl";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_eusim")]);
    let output = shell.current_dir(&place.0).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let causes = &place.json("run copy.eusim", 0)["causes"][0];
    assert_eq!(
        line_of(causes, "from"),
        json!(["pick.h", 2, "return from[index];"])
    );
    let stored = "to[get_global_id(0)] = pick(from, get_global_id(0));";
    assert_eq!(line_of(causes, "to"), json!(["<source>", 12, stored]));
}

#[test]
#[ignore = "needs Mesa"]
fn a_shaders_textures_and_blocks_have_their_names() {
    let place = Workspace::of("../tests/data/lines");
    // Each block gives a different number of bytes, so a name on the wrong one shows.
    let shader = "#version 450\nlayout(local_size_x = 64) in;\n\
        layout(std140) uniform Unused { vec4 nothing; };\n\
        layout(std140) uniform Wide { vec4 values[256]; } wide;\n\
        layout(std430) buffer Pairs { vec2 pairs[]; };\n\
        layout(std430) buffer Sums { float values[]; } sums;\n\
        uniform sampler2D shades[2];\n\
        void main() { uint i = gl_LocalInvocationID.x;\n\
        sums.values[i] = length(wide.values[i]) * length(pairs[i]) * textureLod(shades[1], vec2(i), 0).x; }\n";
    place.write("names.comp", shader);
    for platform in ["skl", "lnl"] {
        let report = place.json(&format!("run names.comp --platform {platform}"), 0);
        let causes = report["details"]
            .get(0)
            .map_or(&report["causes"][0], |own| &own["causes"]);
        let arguments = causes["arguments"].as_array().unwrap();
        let bytes = |name: &str| {
            let own = arguments
                .iter()
                .find(|own| own["argument"] == name)
                .expect(name);
            own["bytes_read"].as_u64().unwrap() + own["bytes_written"].as_u64().unwrap()
        };
        assert_eq!(
            [bytes("wide"), bytes("pairs")],
            [4 * bytes("sums"), 2 * bytes("sums")]
        );
        let named = arguments.iter().filter(|own| own["named"] == true);
        let named = BTreeSet::from_iter(named.map(|own| own["argument"].as_str().unwrap()));
        assert_eq!(
            named,
            BTreeSet::from(["pairs", "shades[1]", "sums", "wide"])
        );
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_prologues_loads_count_for_the_kernels_heading() {
    let place = Workspace::of("../tests/data/lines").with_ocloc();
    let source = "kernel void turn(global const float *in, global float *out, int n) {
        int x = get_global_id(0), y = get_global_id(1);
        out[x * n + y] = in[y * n + x];
    }";
    place.write("turn.cl", source);
    let report = place.json("run turn.cl --platform dg2 --set invent.shrink=4", 0);
    assert_eq!(line_of(&report["dispatches"][0]["causes"], "payload")[1], 1);
}
