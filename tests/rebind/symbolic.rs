//! Symbolic assembly runs under any layout that can serve it.

use std::fs;

use eusim_run::{Mode, Record, Scenario};

use crate::run;

const LAYOUTS: [&[&str]; 4] = [
    &[],
    &["rebind.order='reverse'"],
    &["rebind.push=0", "rebind.inputs=0"],
    &["rebind.registers='60%'"],
];

fn outcome(
    platform: &str,
    code: &str,
    scenario: &str,
    settings: &[&str],
) -> Result<Record, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scenario.toml");
    fs::write(folder.path().join("code.asm"), code).unwrap();
    fs::write(
        &path,
        format!("format = 1\nshader.file = 'code.asm'\n{scenario}"),
    )
    .unwrap();
    let settings = Vec::from_iter(settings.iter().map(ToString::to_string));
    let scenario = Scenario::load(&path, Some(platform), &settings);
    run(&scenario.map_err(|error| error.to_string())?, Mode::Checked)
}

/// Gives the fields of the smallest payload.
#[track_caller]
fn computes(
    platform: &str,
    code: &str,
    scenario: &str,
    more: &str,
    expected: &[u8],
) -> Vec<String> {
    let outcomes = Vec::from_iter(LAYOUTS.into_iter().chain([&[more][..]]).map(|settings| {
        let outcome = outcome(platform, code, scenario, settings).unwrap();
        assert_eq!(outcome.findings, [], "{platform} {settings:?}");
        assert_eq!(
            outcome.buffers.get("out").unwrap(),
            expected,
            "{platform} {settings:?}"
        );
        outcome
    }));
    let fields = outcomes[0].details[0].kernel.layout.fields.iter();
    fields.map(|field| field.kind.to_string()).collect()
}

/// Red is the input's x times a constant, green is its y, taken flat, and blue is the depth.
fn fragment(platform: &str) -> String {
    // A plane's coefficients, in the order: for the first coordinate, for the second, constant.
    let (lanes, [first, second, constant], descriptor) = match platform {
        "lnl" => (16, [1, 2, 0], 0x0803_1000),
        _ => (8, [0, 1, 3], 0x0803_1400),
    };
    let plane = |at| format!("load_fs_input_interp_deltas(base=0, component=0).{at}<0,1,0>F");
    let ([first, second, constant], end) = ([first, second, constant].map(plane), "{ align1 1Q }");
    format!(
        ".shader fs simd{lanes}
        mad({lanes}) %x<1>F {constant} {second} load_barycentric_pixel(component=1)<1,1,1>F {end};
        mad({lanes}) %x<1>F %x<8,8,1>F {first} load_barycentric_pixel(component=0)<1,1,1>F {end};
        mul({lanes}) %colour<1>F %x<8,8,1>F load_uniform(base=32, offset=4)<0,1,0>F {end};
        mov({lanes}) %colour+1<1>F load_input(base=0, component=1)<0,1,0>F {end};
        mov({lanes}) %colour+2<1>F load_frag_coord_z()<8,8,1>F {end};
        mov({lanes}) %colour+3<1>F 1F {end};
        sendc({lanes}) nullUD %colourUD nullUD {descriptor:#010x} 0x00000000 render {{ align1 1Q EOT }};"
    )
}

const SQUARE: &str = r#"
push.constants = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0.5]
draw = { input = "vertices", slots = 2, topology = "triangle-strip" }
surfaces.0 = { image = "out", size = [4, 4] }
buffers.out = { type = "u8", count = 64 }
buffers.vertices = { type = "f32", values = [
    -1, -1, 0.2, 1,   0.0, 0.4, 0, 0,     1, -1, 0.2, 1,   1.2549, 0.4, 0, 0,
    -1,  1, 0.2, 1,   0.0, 0.4, 0, 0,     1,  1, 0.2, 1,   1.2549, 0.4, 0, 0,
] }"#;

#[test]
fn a_fragment_shader_interpolates() {
    let pixel = |x: usize| [0.5 * 1.2549 * (x as f64 % 4.0 + 0.5) / 4.0, 0.4, 0.6, 1.0];
    let expected = Vec::from_iter(
        (0..16)
            .flat_map(pixel)
            .map(|value| (255.0 * value).round() as u8),
    );
    for platform in ["tgl", "dg2", "lnl"] {
        let more = "state.fs.with='source-w linear-centroid sample-mask'";
        let fields = computes(platform, &fragment(platform), SQUARE, more, &expected);
        let has = |name: &str| fields.iter().any(|field| field.contains(name));
        assert!(
            has("source-depth") && !has("source-w") && !has("centroid"),
            "{fields:?}"
        );
    }
}

/// Writes `%vertex` as the second slot of the URB entry, which may have a header before it.
fn vertex_ending(slot: u32) -> String {
    format!(
        "mov(8) %vertex+1<1>F 0F {{ align1 1Q }};
        mov(8) %vertex+2<1>F 0F {{ align1 1Q }};
        mov(8) %vertex+3<1>F 1F {{ align1 1Q }};
        send(8) nullUD load_urb_output_handle_intel()UD %vertexUD {:#010x} 0x00000100 urb {{ align1 1Q EOT }};",
        0x0208_0007 | slot << 4
    )
}

fn points(xs: &[f32]) -> Vec<u8> {
    let floats = xs.iter().flat_map(|&x| [x, 0.0, 0.0, 1.0]);
    floats.flat_map(f32::to_le_bytes).collect()
}

#[test]
fn a_vertex_shader_reads_an_attribute() {
    let code = ".shader vs simd8
        add(8) %vertex<1>F load_input(base=2, component=3)<8,8,1>F load_push_constant(base=4)<0,1,0>F { align1 1Q };\n"
        .to_owned()
        + &vertex_ending(1);
    let scenario = r#"
        push.constants = [0.0, 100.0]
        draw = { input = "vertices", slots = 3, output = "out", output_slots = [1] }
        buffers.vertices = { type = "f32", count = 36, ramp = { start = 0, step = 1 } }
        buffers.out = { type = "f32", count = 12 }"#;
    let more = "state.vs.with='push-constants=3'";
    computes(
        "tgl",
        &code,
        scenario,
        more,
        &points(&[111.0, 123.0, 135.0]),
    );
}

#[test]
fn a_geometry_shader_reads_one_vertex_of_three() {
    let code = ".shader gs simd8 vertices-in=3
        mov(8) %vertex<1>F load_per_vertex_input(vertex=2, base=1, component=1)<8,8,1>F { align1 1Q };\n"
        .to_owned()
        + &vertex_ending(1);
    let scenario = r#"
        state.gs = { output = "points", static_vertices = 1, vertex_size = 32 }
        draw = { input = "vertices", slots = 1, output = "out", output_slots = [1] }
        buffers.vertices = { type = "f32", count = 24, ramp = { start = 0, step = 1 } }
        buffers.out = { type = "f32", count = 8 }"#;
    computes(
        "tgl",
        &code,
        scenario,
        "state.gs.with='primitive-id'",
        &points(&[9.0, 21.0]),
    );
}

#[test]
fn a_fault_in_the_text_has_its_place() {
    for (from, to, complaint) in [
        (
            "%colour+3",
            "g9",
            "line 7, column 16: only g0 has a fixed place",
        ),
        (
            "load_frag_coord_z",
            "load_tess_coord",
            "line 6, column 30: `load_tess_coord` is not in the payload",
        ),
        (
            "offset=4",
            "range=4",
            "`load_uniform` has no argument `range`",
        ),
        (
            "%colour+3",
            "load_input()",
            "a payload value cannot be written",
        ),
        (
            "fs simd8",
            "fs",
            "line 1, column 1: expected the stage and the SIMD width",
        ),
    ] {
        let error = outcome("tgl", &fragment("tgl").replace(from, to), SQUARE, &[]).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_layout_that_lacks_a_value_is_refused() {
    let error = outcome(
        "tgl",
        &fragment("tgl"),
        SQUARE,
        &["state.fs.with='source-depth=0'"],
    );
    assert!(error.unwrap_err().contains("reads source-depth"));
}
