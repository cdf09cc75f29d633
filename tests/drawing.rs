//! Scenarios that run one graphics or bindless stage.

use std::process::Command;

use eusim_run::{Mode, Options, Packing, Record, Scenario, simulate};

const NAMES: [&str; 6] = [
    "skinning",
    "patch-levels",
    "terrain",
    "shards",
    "sphere",
    "floor",
];

fn run(name: &str, platform: &str, settings: &[&str], mode: Mode) -> Result<Record, String> {
    let path = format!("scenarios/{name}/{name}.toml");
    // Garbage can make a loop endless.
    let settings: Vec<_> = ["instruction_limit=1000000"]
        .iter()
        .chain(settings)
        .map(ToString::to_string)
        .collect();
    let scenario = Scenario::load(path.as_ref(), Some(platform), &settings)
        .map_err(|error| error.to_string())?;
    simulate(
        &scenario,
        Options {
            mode,
            host_threads: 1,
        },
    )
    .map_err(|error| error.to_string())
}

#[test]
fn each_stage_is_right_and_has_no_finding() {
    for (name, platform) in NAMES
        .into_iter()
        .flat_map(|name| ["skl", "tgl", "dg2", "lnl"].map(|platform| (name, platform)))
    {
        let outcome = run(name, platform, &[], Mode::Checked).unwrap();
        assert!(
            outcome.passed() && !outcome.expectations.is_empty(),
            "{name} on {platform}: {:?} {:?}",
            outcome.expectations,
            outcome.findings
        );
        let first = &outcome.details[0].targets;
        assert!(outcome.details.iter().all(|width| width.targets == *first));
    }
}

#[test]
fn garbage_in_a_field_spoils_the_result() {
    let cases = [
        (
            "skinning",
            "vs",
            "output-handles push-constants attribute[0] attribute[1] attribute[2]",
        ),
        ("patch-levels", "tcs", "header push-constants"),
        (
            "terrain",
            "tes",
            "header tess-coord.x tess-coord.y tess-coord.z output-handles push-constants patch-attribute[3]",
        ),
        (
            "shards",
            "gs",
            "output-handles primitive-id vertex-handles push-constants",
        ),
        (
            "floor",
            "fs",
            "persp-pixel source-w attribute[0].y attribute[1].w",
        ),
    ];
    let by_patch_mode = [
        ("skl", "vertex-handles"),
        ("lnl", "output-handles primitive-id vertex[3].handles"),
    ];
    for (platform, handles) in by_patch_mode {
        for (name, stage, fields) in cases.into_iter().chain([("patch-levels", "tcs", handles)]) {
            for field in fields.split(' ') {
                let outcome = run(
                    name,
                    platform,
                    &[&format!("state.{stage}.corrupt='{field}'")],
                    Mode::Functional,
                );
                assert!(
                    !outcome.is_ok_and(|outcome| outcome.passed()),
                    "{name} on {platform} survives without {field}"
                );
            }
        }
    }
}

#[test]
fn a_field_that_the_shader_does_not_expect_moves_the_rest() {
    let outcome = run(
        "floor",
        "tgl",
        &["state.fs.with=persp-pixel source-w attributes=2"],
        Mode::Checked,
    )
    .unwrap();
    assert!(
        outcome
            .expectations
            .iter()
            .all(|expectation| !expectation.held())
    );
    assert_eq!(outcome.findings[0].code, "wrong-field");
}

#[test]
fn the_pixels_of_a_diagonal_edge_need_helpers() {
    // Each of the 64 subspans on the diagonal is shaded for both triangles.
    for width in run("sphere", "tgl", &[], Mode::Functional).unwrap().details {
        assert_eq!(width.counters.invocations, 128 * 128);
        assert!(matches!(
            width.counters.packing,
            Packing::Lanes { helpers: 256, .. }
        ));
    }
}

#[test]
fn a_saved_picture_is_the_render_target() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    let output = command
        .args(["run", "scenarios/floor/floor.toml", "--save"])
        .arg(folder.path())
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("SIMD32"));
    let expected = format!(
        "expect.picture.file='{}'",
        folder.path().join("draw1-simd16-target0.png").display()
    );
    assert!(
        run(
            "floor",
            "tgl",
            &[&expected, "expect.picture.tolerance.absolute=0"],
            Mode::Functional
        )
        .unwrap()
        .passed()
    );
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("floor", "state.fs.with=none", "give `state.fs.with`"),
        (
            "floor",
            "state.fs.with=source-z",
            "`source-z` is not a choice",
        ),
        ("floor", "state.fs.domain=quads", "unknown field `domain`"),
        (
            "floor",
            "state.vs.with=attributes=1",
            "[state.vs] has no effect",
        ),
        ("floor", "state.slm=1024", "for compute"),
        ("floor", "state.fs.corrupt=source-z", "no field `source-z`"),
        (
            "floor",
            "surfaces.0.size=[8, 8]",
            "8 by 8 pixels have 256 channels",
        ),
        ("floor", "surfaces.1=none", "surface 1"),
        ("floor", "draw.slots=2", "not a whole number of inputs"),
        ("floor", "work.global=8", "either [work]"),
        ("sphere", "push=none", "the state pushes 96 bytes"),
        (
            "shards",
            "shader.stage=none",
            "choose one with `shader.stage`",
        ),
        (
            "skinning",
            "draw.indices=vertices",
            "indices are u8, u16 or u32",
        ),
        ("skinning", "draw.output_slots=[]", "must list slots"),
    ];
    for (name, setting, expected) in cases {
        let error = run(name, "tgl", &[setting], Mode::Functional)
            .err()
            .unwrap_or_default();
        assert!(error.contains(expected), "{setting}: {error}");
    }
}

/// The scenarios, each with its stage and the fields that its shader reads.
const FROM_XE_HPG: [(&str, &str, &str); 3] = [
    ("meadow", "task", "header local-index"),
    ("blades", "mesh", "header local-index"),
    ("hailstones", "bs", "stack-ids inline-data"),
];

#[test]
fn task_mesh_and_bindless_shaders_are_right_and_need_their_fields() {
    for ((name, stage, fields), platform) in FROM_XE_HPG
        .into_iter()
        .flat_map(|case| [(case, "dg2"), (case, "lnl")])
    {
        let outcome = run(name, platform, &[], Mode::Checked).unwrap();
        assert!(
            outcome.passed(),
            "{name} on {platform}: {:?}",
            outcome.findings
        );
        assert_eq!(outcome.details[0].kernel.layout.stage.name(), stage);
        for field in fields.split(' ') {
            let setting = format!("state.{stage}.corrupt='{field}'");
            let outcome = run(name, platform, &[&setting], Mode::Functional);
            assert!(
                !outcome.is_ok_and(|outcome| outcome.passed()),
                "{name} on {platform} survives without {field}"
            );
        }
    }
}

#[test]
fn a_missing_parameter_and_moved_local_arguments_are_found() {
    for (name, setting, field) in [
        (
            "meadow",
            "state.task.extended_parameter=false",
            "extended-parameter",
        ),
        (
            "hailstones",
            "state.bs.local_arguments=24",
            "byte 32 of the shader record",
        ),
    ] {
        let outcome = run(name, "lnl", &[setting], Mode::Checked).unwrap();
        let finding = &outcome.findings[0];
        assert!(finding.message.contains(field), "{finding:?}");
    }
}

#[test]
fn a_handwritten_task_gets_its_constants_inline_and_by_their_address() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("task.asm");
    let code = "
        and(8) g10<1>UD g0.6<0,1,0>UD 0xffffUD { align1 };
        send(1) g3UD g2UD nullUD 0x0210c580 0x0 ugm { align1 WE_all };
        mov(8) g11<1>UD g2.2<0,1,0>UD { align1 };
        mov(8) g12<1>UD g2.7<0,1,0>UD { align1 };
        mov(8) g13<1>UD g3<0,1,0>UD { align1 };
        mov(8) g14<1>UD g3.7<0,1,0>UD { align1 };
        send(8) nullUD g10UD g11UD 0x02080007 0x100 urb { align1 EOT };";
    std::fs::write(&file, code).unwrap();
    let settings = [
        &format!("shader.file='{}'", file.display()),
        "state.task.with=inline-data",
        "push.constants=[1, 2, 3, 4, 5, 6, 7, 8]",
        "expect.tufts.values=[1, 6, 1, 8]",
    ];
    assert!(
        run("meadow", "dg2", &settings, Mode::Functional)
            .unwrap()
            .passed()
    );
}

#[test]
fn mistakes_of_groups_and_rays_are_named() {
    let cases = [
        ("meadow", "draw.groups=none", "give `groups`"),
        ("meadow", "draw.groups=70000", "more than 65535"),
        ("meadow", "draw.instances=2", "take no `topology`"),
        (
            "meadow",
            "state.task.threads_per_group=0",
            "a group has no threads",
        ),
        ("meadow", "state.task.primitives=2", "unknown field"),
        ("blades", "draw.slots=2", "entry 1 has 1 and [2, 255, 17]"),
        ("blades", "state.mesh.vertex_size=20", "multiples of 32"),
        (
            "blades",
            "state.mesh.output=triangle-fan",
            "a list of points",
        ),
        ("shards", "draw.groups=2", "for task and mesh shaders"),
        ("hailstones", "rays.size=[4, 0]", "has a zero"),
        ("hailstones", "machine.subslices=33", "has stacks for 32"),
    ];
    for (name, setting, expected) in cases {
        let error = run(name, "dg2", &[setting], Mode::Functional)
            .err()
            .unwrap_or_default();
        assert!(error.contains(expected), "{setting}: {error}");
    }
}
