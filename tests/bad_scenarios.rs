//! Scenarios as users get them wrong, and files as users save them.

use std::fs;
use std::path::Path;

use eusim_run::{Error, Mode, Options, Record, Scenario, simulate};
use tempfile::TempDir;

const SAXPY: &str = "scenarios/saxpy/saxpy.toml";
const PALETTE: &str = "scenarios/mesa-palette/mesa-palette.toml";
const ASSEMBLY: &str = "scenarios/assembly/assembly.toml";

fn run(path: impl AsRef<Path>, settings: &[&str]) -> Result<Record, Error> {
    let settings: Vec<_> = settings.iter().map(ToString::to_string).collect();
    let options = Options {
        mode: Mode::Functional,
        ..Options::default()
    };
    simulate(&Scenario::load(path.as_ref(), None, &settings)?, options)
}

#[track_caller]
fn assert_says(result: Result<Record, Error>, words: &str) {
    let message = result
        .err()
        .map(|error| error.to_string())
        .unwrap_or_default();
    assert!(message.contains(words), "`{message}` should say `{words}`");
}

/// The assembly scenario in a folder of its own, with `change` applied to both of its files.
fn changed(change: impl Fn(String) -> String) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["assembly.toml", "tgl.asm"] {
        let text = fs::read_to_string(Path::new(ASSEMBLY).with_file_name(name)).unwrap();
        fs::write(folder.path().join(name), change(text)).unwrap();
    }
    folder
}

fn run_changed(from: &str, to: &str) -> Result<Record, Error> {
    run(
        changed(|text| text.replacen(from, to, 1))
            .path()
            .join("assembly.toml"),
        &[],
    )
}

#[test]
fn a_bad_setting_is_named_with_its_cause() {
    for (setting, words) in [
        (
            "work.globl=3",
            "`--set work.globl=3`: unknown field `globl`",
        ),
        ("work.local", "write KEY=VALUE"),
        ("work.local=[1", "`--set work.local=[1`"),
        ("work.local=-4", "a whole number"),
        ("work.local=100", "multiple of the workgroup size"),
        ("work.local=2048", "from 1 to 1024"),
        ("work.local=none", "`work.local` is missing"),
        ("platform=gen5", "the platforms are skl"),
        ("machine.subslice.euz=3", "euz"),
        ("shader.file=dg2.zebin", "compiled for dg2"),
        ("shader.file=gone.zebin", "gone.zebin: No such file"),
        ("shader.name=daxpy", "the file holds `saxpy` (SIMD32)"),
        ("arguments.b=1", "no such argument; it has a, x, y, n"),
        ("arguments.n=none", "`arguments.n`: it is not given"),
        ("arguments.n=-1", "-1 is not a value of type u32"),
        ("arguments.n=[1, 2]", "takes 4 bytes, and the value has 8"),
        ("arguments.x=4", "takes a buffer's name"),
        ("arguments.x=z", "no buffer `z`; [buffers] has x, y"),
        ("buffers.x.type=float", "the types are u8"),
        ("buffers.x.count=0", "no elements"),
        ("buffers.x.count=1_000_000_000_000", "limit of 2 GiB"),
        ("buffers.x.random.min=2", "bounds in order"),
        ("buffers.x.values=[1]", "`count` is 4000, but 1"),
        ("buffers.y.count=10", "`expect.y`: it has 16000 bytes"),
        ("expect.z.constant=1", "no buffer `z`"),
        ("surfaces.255=x", "below 240"),
        ("relocations.table=x", "no such relocation"),
        ("state.simd=12", "8, 16 or 32"),
        ("state.walk_order=xxy", "must be one of xyz"),
        ("state.kernel_start=4", "no instruction starts at byte 4"),
        ("state.inline_data=true", "inline data"),
        ("state.scratch=4_000_000_000", "more than the platform's"),
    ] {
        assert_says(run(SAXPY, &[setting]), words);
    }
}

#[test]
fn what_a_dump_lacks_is_asked_for() {
    assert_says(
        run(PALETTE, &["relocations=none"]),
        "`placeholder0` is unresolved",
    );
    assert_says(
        run(PALETTE, &["surfaces.2=none"]),
        "surface 2, which is not bound",
    );
    assert_says(
        run(PALETTE, &["arguments.gain=2"]),
        "use [surfaces] and [push]",
    );
    assert_says(run(PALETTE, &["work.local=32"]), "requires [64, 1, 1]");
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    assert_says(
        run_changed("global", "globl"),
        "assembly.toml: line 9: unknown field `globl`",
    );
    assert_says(run_changed("local = 16", "local = "), "line 10");
    assert_says(run_changed("format = 1", "format = 2"), "reads format 1");
    assert_says(run_changed("format = 1", ""), "`format` is missing");
    assert_says(
        run_changed("on.dg2", "on.dg3"),
        "`on.dg3` names no platform",
    );
    assert_says(run_changed("ramp", "constant = 1\nramp"), "exactly one of");
    assert_says(run_changed("mul(16)", "mull(16)"), "tgl.asm: line 7");
}

#[test]
fn files_saved_on_windows_give_the_same_result() {
    let folder = changed(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert!(
        run(folder.path().join("assembly.toml"), &[])
            .unwrap()
            .passed()
    );
}

#[test]
fn a_machine_file_runs_the_shaders_of_its_platform() {
    let folder = changed(|text| text.replace("platform = \"tgl\"", "platform = \"small.toml\""));
    fs::write(
        folder.path().join("small.toml"),
        "inherits = \"tgl\"\nname = \"small\"\nsubslices = 2",
    )
    .unwrap();
    let outcome = run(folder.path().join("assembly.toml"), &[]).unwrap();
    assert!(outcome.passed() && outcome.machine.subslices == 2);
}

#[test]
fn npy_files_are_read_or_refused() {
    let folder = changed(|text| text);
    let with = |descr: &str, fortran: &str, rows: u32| {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({rows}, 16), }}");
        let mut bytes = [
            b"\x93NUMPY\x01\x00\x76\x00",
            format!("{header:117}\n").as_bytes(),
        ]
        .concat();
        bytes.extend((-100i32..156).flat_map(i32::to_le_bytes));
        fs::write(folder.path().join("in.npy"), bytes).unwrap();
        run(
            folder.path().join("assembly.toml"),
            &["buffers.in.file=in.npy"],
        )
    };
    assert!(with("<i4", "False", 16).unwrap().passed());
    assert_says(with("<f4", "False", 16), "it holds f32, not i32");
    assert!(!with(">i4", "False", 16).unwrap().passed());
    assert_says(with("<i4", "False", 17), "promises 1088 bytes");
}
