//! What an output may replace, and what a failed one costs.

use std::fs;
use std::io::Write;

use crate::Folder;

#[test]
fn no_output_replaces_an_input_or_a_file_of_another_kind() {
    let folder = Folder::new();
    folder.write("program", b"\x7fELF\x02\x01\x01\0");
    folder.write("script.html", "#!/bin/sh\n");
    folder.write("package.json", r#"{"name": "mine"}"#);
    folder.write("data.csv", "1,2\n3,4\n");
    folder.write("mine.html", "<title>Mine</title>");
    folder.write("x.bin", [0; 4]);
    let other = String::from_utf8(folder.read("saxpy.toml")).unwrap();
    folder.write(
        "other.toml",
        other + "\n[on.dg2.buffers.x]\nfile = 'x.bin'\n",
    );
    fs::create_dir(folder.path("out")).unwrap();
    folder.write("out/y.bin", folder.read("y.expected"));
    folder.write("y.csv", folder.read("y.expected"));
    folder.run(
        "sweep saxpy.toml --axis machine.subslices=1 -o shard.json",
        0,
    );
    for (arguments, kept, cause) in [
        (
            "run saxpy.toml --stalls data.csv",
            "data.csv",
            "not a table",
        ),
        (
            "run saxpy.toml --report mine.html",
            "mine.html",
            "not a page",
        ),
        ("run saxpy.toml --save .", "x.bin", "an input"),
        (
            "exec --capture program argument",
            "program",
            "not a capture",
        ),
        ("exec --report program argument", "program", "not a result"),
        ("exec --save program argument", "program", "not a folder"),
        ("exec --capture saxpy.cl true", "saxpy.cl", "not a capture"),
        (
            "exec --report floor.eusim true",
            "floor.eusim",
            "not a result",
        ),
        (
            "exec --report script.html true",
            "script.html",
            "not a page",
        ),
        (
            "exec --report package.json true",
            "package.json",
            "not a result",
        ),
        (
            "exec --report shard.json cat ./shard.json",
            "shard.json",
            "an input",
        ),
        (
            "run saxpy.toml --trace shard.json",
            "shard.json",
            "not a timeline",
        ),
        (
            "run saxpy.toml --set expect.y.file=out/y.bin --save out",
            "out/y.bin",
            "an input",
        ),
        (
            "sweep saxpy.toml --axis expect.y.file=y.expected,y.csv -o y.csv",
            "y.csv",
            "an input",
        ),
        (
            "sweep --merge shard.json -o shard.json",
            "shard.json",
            "an input",
        ),
    ] {
        let before = folder.read(kept);
        let said = folder.run(arguments, 2);
        assert!(
            said.contains(kept) && said.contains(cause),
            "{arguments}: {said}"
        );
        assert_eq!(folder.read(kept), before, "{arguments}");
    }
}

#[test]
fn an_output_replaces_the_earlier_one_of_its_kind() {
    let folder = Folder::new();
    let outputs = "--report r.html --trace t.json --stalls s.csv --save out";
    folder.run(&format!("run saxpy.toml {outputs}"), 0);
    let first = folder.read("t.json");
    folder.run(&format!("run saxpy.toml --platform dg2 {outputs}"), 0);
    assert_ne!(folder.read("t.json"), first);
    for platform in ["tgl", "dg2"] {
        folder.run(
            &format!("exec --platform {platform} --report report true"),
            0,
        );
        assert!(String::from_utf8_lossy(&folder.read("report")).contains(platform));
    }
}

#[test]
fn a_mistyped_command_leaves_the_earlier_outputs() {
    let folder = Folder::new();
    folder.run("run squares.eusim --report r.html", 0);
    let read = || ["squares.eusim", "r.html"].map(|name| folder.read(name));
    let before = read();
    for (command, status) in [("./no-such-program", 2), ("cat no-such-file", 1)] {
        let arguments = format!("exec --capture squares.eusim --report r.html -- {command}");
        folder.run(&arguments, status);
        assert_eq!(read(), before, "{command}");
    }
}

#[test]
fn outputs_are_checked_before_the_program_starts() {
    let folder = Folder::new();
    for (outputs, cause) in [
        ("--save saxpy.cl/pictures", "saxpy.cl is not a folder"),
        ("--capture tmp", "this is a folder"),
        (
            "--report a.json --trace ./a.json",
            "both --report and --trace",
        ),
    ] {
        let said = folder.run(&format!("exec {outputs} -- touch started"), 2);
        assert!(said.contains(cause), "{said}");
        assert!(!folder.path("started").exists());
    }
}

#[test]
fn a_failed_output_costs_no_other() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("/dev/full", folder.path("r.html")).unwrap();
    for input in ["saxpy.toml", "squares.eusim"] {
        let said = folder.run(&format!("run {input} --report r.html --stalls s.csv"), 2);
        assert!(
            said.contains("r.html: No space") && said.contains(" cycles"),
            "{said}"
        );
        fs::remove_file(folder.path("s.csv")).unwrap();
    }
}

#[test]
fn a_draws_thread_is_not_chosen_by_coordinates() {
    let said = Folder::new().run("run floor.eusim --dispatch 1 --dump 64,64", 2);
    assert!(said.contains("threads are chosen by one number"), "{said}");
    let as_in_a_timeline = Folder::new().run("run floor.eusim --dispatch 1 --dump 0,0,0/0", 0);
    assert!(as_in_a_timeline.contains("Registers of vs thread 0"));
}

#[test]
fn a_scenario_cannot_make_the_compiler_write() {
    let set = "--set shader.file=saxpy.cl --set shader.options=-dump-opt-llvm=notes";
    let said = Folder::new().run(&format!("run saxpy.toml {set}"), 2);
    assert!(said.contains("`-dump-opt-llvm=notes`"), "{said}");
}

#[test]
fn checking_the_outputs_does_not_drain_a_piped_scenario() {
    let folder = Folder::new();
    let shader = format!("shader.file={}", folder.path("tgl.zebin").display());
    let mut command = folder.eusim("run /dev/stdin --set expect=none --set");
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&folder.read("saxpy.toml")).unwrap();
    drop(writer);
    let output = command.arg(shader).stdin(reader).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
