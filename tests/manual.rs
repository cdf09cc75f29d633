//! Runs the commands that the README, the manual and `--help` show, and compares their output.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

const EUSIM: &str = env!("CARGO_BIN_EXE_eusim");
/// A command with one of these needs a driver or a compiler, as do those after it in its block.
const DRIVEN: [&str; 5] = [
    "eusim exec",
    "experiments/",
    ".cl ",
    ".shader_test",
    "tests/vulkan/",
];
/// A command with one of these needs a program that `conformance/install` does not bring, or a GPU.
const FOREIGN: [&str; 6] = [
    "eusim calibrate",
    "clpeak",
    "kernel_tuner",
    "fish",
    "SLURM",
    "with-current",
];

struct Shown {
    command: String,
    /// `...` stands for any text. A command outside a console block shows none.
    output: Option<String>,
    is_driven: bool,
}

fn shown(page: &str) -> Vec<Shown> {
    let page = page.replace("\\\n", "").replace('…', "...");
    let (mut all, mut fence, mut is_driven) = (Vec::<Shown>::new(), "", false);
    for line in page.lines() {
        let is_console = fence == "console";
        let command = match fence {
            "console" => line.strip_prefix("$ "),
            "sh" => Some(line).filter(|line| line.starts_with("eusim ")),
            _ => (line.strip_prefix("  ").map(str::trim_start))
                .filter(|line| line.starts_with("eusim ") || line.starts_with("source ")),
        };
        if let Some(language) = line.strip_prefix("```") {
            (fence, is_driven) = (language, false);
        } else if let Some(command) = command {
            is_driven = is_console && is_driven || DRIVEN.iter().any(|word| command.contains(word));
            all.push(Shown {
                command: command.into(),
                output: is_console.then(String::new),
                is_driven,
            });
        } else if let (true, Some(last)) = (is_console, all.last_mut()) {
            *last.output.get_or_insert_default() += &format!("{line}\n");
        }
    }
    all.retain(|shown| !FOREIGN.iter().any(|word| shown.command.contains(word)));
    all
}

fn fits(printed: &str, shown: &str) -> bool {
    let Some((first, rest)) = shown.split_once("...") else {
        return printed.trim_end() == shown.trim_end();
    };
    let rest = rest.trim_start();
    (printed.strip_prefix(first.trim_end())).is_some_and(|printed| {
        (0..=printed.len()).any(|at| printed.get(at..).is_some_and(|tail| fits(tail, rest)))
    })
}

fn help(command: &[&str]) -> String {
    let output = Command::new(EUSIM).args(command).arg("--help").output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

fn pages() -> Vec<String> {
    let docs = fs::read_dir("docs").unwrap();
    let paths = docs.map(|entry| entry.unwrap().path());
    let paths = paths
        .filter(|path| path.is_file())
        .chain(["README.md".into()]);
    let commands =
        "run check exec extract sweep tune diff layout disasm inspect examples completions";
    let examples = commands.split(' ').map(|command| {
        let help = help(&[command]);
        let (_, examples) = help.split_once("\nExample").expect(command);
        format!("  eusim examples saxpy\n  eusim examples sphere\n{examples}")
    });
    (paths.map(|path| fs::read_to_string(path).unwrap()))
        .chain(examples)
        .chain([help(&[])])
        .collect()
}

/// A folder with what the commands name: the scenarios, a program, and what it has recorded.
fn furnish(folder: &Path) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    for name in ["scenarios", "experiments", "tests"] {
        symlink(repository.join(name), folder.join(name)).unwrap();
    }
    fs::copy("tests/data/v1/squares.eusim", folder.join("run.eusim")).unwrap();
    let aub = zstd::decode_all(&include_bytes!("data/squares-tgl.aub.zst")[..]).unwrap();
    fs::write(folder.join("run.aub"), aub).unwrap();
    fs::copy("tests/data/squares.cl", folder.join("squares.cl")).unwrap();
    let program = folder.join("program");
    let script = "#!/bin/sh\nexec /usr/lib/*/piglit/bin/cl-program-tester squares.cl > /dev/null";
    fs::write(&program, script).unwrap();
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
}

fn run_all(has_drivers: bool) {
    let bin = Path::new(EUSIM).parent().unwrap();
    let (mut count, mut faults) = (0, Vec::new());
    for page in pages() {
        let folder = tempfile::tempdir().unwrap();
        furnish(folder.path());
        for shown in shown(&page) {
            if shown.is_driven && !has_drivers {
                continue;
            }
            let script = format!("PATH='{}':$PATH; {}", bin.display(), shown.command);
            let mut shell = Command::new("bash");
            let output = shell.args(["-c", &script]).current_dir(&folder).output();
            let output = output.unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let status = i32::from(printed.contains("finding["));
            if output.status.code() != Some(status)
                || shown.output.is_some_and(|shown| !fits(&printed, &shown))
            {
                faults.push(format!("$ {}\n{printed}{}", shown.command, output.status));
            }
            count += 1;
        }
    }
    assert!(count >= 10 && faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn the_commands_do_what_is_shown() {
    run_all(false);
}

#[test]
fn the_readmes_first_command_prints_what_is_shown() {
    let (_, rest) = include_str!("../README.md")
        .split_once("cargo run -- ")
        .unwrap();
    let (arguments, rest) = rest.split_once('\n').unwrap();
    let shown = rest
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("text\n");
    let output = Command::new(EUSIM).args(arguments.split(' ')).output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(fits(&printed, &shown.replace('…', "...")), "{printed}");
}

#[test]
#[ignore = "needs the drivers and compilers of conformance/install"]
fn so_do_those_that_need_drivers() {
    run_all(true);
}
