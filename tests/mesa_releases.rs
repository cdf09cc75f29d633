//! The examples, run from what other releases of Mesa print for them.
//!
//! Each log is `tests/data/mesa/RELEASE-NAME-PLATFORM.log`, made without `hex`, and cut down to the
//! headings of its NIR and the commands that set a shader up.

use eusim_run::{Mode, Options, Record, Scenario, simulate};

fn run(name: &str, log: &str, settings: &[&str]) -> Result<Record, String> {
    let file = format!("shader.file='../../tests/data/mesa/{log}.log'");
    let settings: Vec<_> = settings
        .iter()
        .map(ToString::to_string)
        .chain([file])
        .collect();
    let path = format!("scenarios/{name}/{name}.toml");
    let scenario = Scenario::load(path.as_ref(), log.rsplit('-').next(), &settings);
    let options = Options {
        mode: Mode::Checked,
        host_threads: 1,
    };
    let scenario = scenario.map_err(|error| error.to_string())?;
    simulate(&scenario, options).map_err(|error| error.to_string())
}

#[track_caller]
fn passes(name: &str, log: &str, settings: &[&str]) {
    let outcome = run(name, log, settings).unwrap();
    assert!(
        outcome.passed() && !outcome.expectations.is_empty(),
        "{log}: {:?} {:?}",
        outcome.expectations,
        outcome.findings
    );
}

#[test]
fn a_compute_shader_gets_its_sizes_and_its_table_from_either_end_of_the_range() {
    passes("mesa-palette", "26.2-mesa-palette-skl", &[]);
    // Mesa 22.3 patches in both halves of the table's address, the upper one first.
    let halves = "relocations={placeholder0=0,placeholder1='palette'}";
    passes("mesa-palette", "22.3-mesa-palette-tgl", &[halves]);
}

#[test]
fn batches_give_a_fragment_shader_its_state_and_its_name() {
    passes("sphere", "26.2-sphere-skl", &["shader.name='GLSL3'"]);
}

#[test]
fn a_ray_generation_shader_keeps_its_private_memory_on_its_stack() {
    passes("hailstones", "26.2-hailstones-dg2", &[]);
}

#[test]
fn a_patch_from_a_log_has_its_levels_where_the_log_says() {
    // The inner levels are `detail`, and the reversed layout has them first in slot 1.
    let expected = format!("expect.patches={{values={:?},count=2}}", [8.0; 2]);
    passes("patch-levels", "26.2-patch-levels-dg2", &[&expected]);
}

#[test]
fn a_few_push_constants_are_a_mesh_shaders_inline_data() {
    // `tinted.mesh` is `blades.mesh` with two constants for the start of each colour.
    let settings = [
        "draw.output_slots=[2]",
        "expect.corners={values=[0.25,7.0,3.0,5.0],count=4}",
        "push.constants=[0.25,7.0]",
    ];
    passes("blades", "26.2-tinted-dg2", &settings);
    let refusal = run("blades", "26.2-tinted-dg2", &settings[..2]).unwrap_err();
    assert!(refusal.contains("as inline data"), "{refusal}");
}
