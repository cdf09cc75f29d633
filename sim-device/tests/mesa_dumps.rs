//! The shim tells Mesa's dumps from its other messages. The lines have the shapes that Mesa 25.0 and
//! 26.2 print.

#[path = "../shim/mesa/dump.rs"]
mod dump;

use dump::{Code, Reader, Stages};

fn nir(form: &str, stage: &str, name: &str) -> String {
    format!("NIR ({form}) for {stage} shader:\n{}\n\n", body(name))
}

fn body(name: &str) -> String {
    format!(
        "shader: MESA_SHADER_ANY\nname: {name}\ndecl_function main () (entrypoint)\n\n\
         impl helper {{\n    block b0:\n}}\n\nimpl main {{\n    block b0:\n}}"
    )
}

const OLD_VERTEX_CODE: &str = "\
VS Output VUE map (4 slots, non-SSO)
  [0] VARYING_SLOT_PSIZ

Native code for unnamed vertex shader GLSL3 (src_hash 0xf723f6fb) (sha1 b86f)
SIMD8 shader: 24 instructions. 0 loops.
   START B0 (132 cycles)
mov(8)          g6<1>UD         0x00000000UD                    { align1 1Q };

LABEL0:
send(8)         nullUD          g1UD            g6UD            0x02080007                0x00000200
                            urb MsgDesc: offset 0 SIMD8 write mlen 1 ex_mlen 8 rlen 0 { align1 1Q $0 };
   END B0

";

const NEW_FRAGMENT_CODE: &str = "\
SIMD32 FS compile failed: Failure to register allocate.
FS URB (inputs=0x0000000300000000, flat_inputs=0x00000000):
  URB setup:
Native code for unnamed fragment shader GLSL3 (src_hash 0x000000001cb32ca7) (blake3 58ab)
SIMD8 shader: 29 instructions. 0 loops.
        mad (8)                   r0:f          r5.3<0>:f         r5.1<0>:f         r3:f
Native code for unnamed fragment shader GLSL3 (src_hash 0x000000001cb32ca7) (blake3 6836)
SIMD16 shader: 33 instructions. 0 loops.
(W)     mov (8)                   r54:f         r2:f                              {Compacted}
";

/// What reaches the user whose `INTEL_DEBUG` is `debug`, and each piece of code with its NIR.
fn read(text: &str, debug: &str) -> (String, Vec<(Code, Vec<String>)>) {
    let (mut reader, mut shown, mut found) = (Reader::default(), String::new(), Vec::new());
    for line in text.split_inclusive('\n') {
        let read = reader.read(line, Stages::named_in(debug));
        shown.extend(read.is_shown.then_some(line));
        let forms = reader.final_forms().map(String::from).collect();
        found.extend(read.code.map(|code| (code, forms)));
    }
    (shown, found)
}

#[test]
fn only_what_the_user_asked_for_is_shown() {
    let vertex = nir("from SPIR-V", "MESA_SHADER_VERTEX", "source")
        + &nir("SSA form", "vertex", "early")
        + &nir("final form", "vertex", "v")
        + OLD_VERTEX_CODE;
    let fragment = nir("final form", "fragment", "f") + NEW_FRAGMENT_CODE;
    let mesh = "0: 21(1) -1(3) \nMesh Output MUE map (752 dwords)\n  <   0,    0>: COUNT\n\n";
    let other = "MESA: warning: a message\n    with a second line\n";
    let all = [other, &vertex, other, &fragment, other, mesh].concat();
    for (debug, expected) in [
        ("bat,nocompact", other.repeat(3)),
        ("vs", [other, &vertex, other, other].concat()),
        ("hex wm", [other, other, &fragment, other].concat()),
        ("shaders", all.clone()),
        (&dump::every_stage(), all.clone()),
    ] {
        let (shown, found) = read(&all, debug);
        assert_eq!(shown, expected, "{debug}");
        let compiled = |hash: &str, name| (Code::Compiled(hash.into()), vec![body(name)]);
        let expected = [("b86f", "v"), ("58ab", "f"), ("6836", "f")];
        assert_eq!(found, expected.map(|(hash, name)| compiled(hash, name)));
    }
}

#[test]
fn code_gets_the_nir_of_each_width_that_was_tried_and_of_no_earlier_shader() {
    let form = |name| nir("final form", "compute", name);
    let code = "Native code for unnamed compute shader (sha1 ab)\n";
    let text = form("first") + code + &form("narrow") + &form("wide") + code;
    assert_eq!(read(&text, "").1[1].1, [body("narrow"), body("wide")]);
}

#[test]
fn a_replacement_gets_the_nir_only_of_a_shader_that_was_printed() {
    let overrode = "Successfully overrode shader with blake3 cd\n";
    let skipping = "Skipping disassembly and statistics output for this shader.\n\n";
    let text = nir("final form", "fragment", "f") + overrode + skipping + overrode;
    let (shown, found) = read(&text, "");
    assert_eq!(shown, overrode.repeat(2));
    assert_eq!(found, [(Code::Replaced("cd".into()), vec![body("f")])]);
}

#[test]
fn a_listing_that_only_eusim_asked_for_is_known_as_it_starts() {
    let text =
        nir("final form", "fragment", "f") + "Native code for it (sha1 ab)\nSIMD8 shader: 1\n";
    for (debug, is_hidden) in [("vs", true), ("fs", false)] {
        let mut reader = Reader::default();
        for line in text.split_inclusive('\n') {
            reader.read(line, Stages::named_in(debug));
        }
        assert_eq!(reader.starts_hidden_listing(), is_hidden);
    }
}

#[test]
fn a_binding_table_goes_with_the_shader_that_follows_it() {
    let table = "Binding table for MESA_SHADER_VERTEX (1 entries)\n  [0] ubo #2\n\n";
    let shader = nir("final form", "vertex", "v") + OLD_VERTEX_CODE;
    let all = [table, &shader, &shader].concat();
    assert_eq!([read(&all, "").0, read(&all, "bt").0], ["", table]);
    let (mut reader, mut tables) = (Reader::default(), Vec::new());
    for line in all.split_inclusive('\n') {
        let code = reader.read(line, Stages::default()).code;
        tables.extend(code.map(|_| reader.table().trim().to_owned()));
    }
    assert_eq!(tables, [table.trim(), ""]);
}
