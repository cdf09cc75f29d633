//! What real drivers' kernels are called, live and in a capture.

use std::process::Command;

use serde_json::Value;

use crate::workspace::Workspace;

/// A workspace with the program of `hosts/NAME.c`.
pub fn with_host(name: &str, libraries: &[&str]) -> Workspace {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    let mut gcc = Command::new("gcc");
    gcc.arg(format!("tests/sweeps/hosts/{name}.c"))
        .args(libraries);
    gcc.arg("-o").arg(workspace.0.path().join(name));
    assert!(gcc.status().unwrap().success());
    workspace
}

/// The rows of a plain `exec`, which must have the names that a replay of its capture has.
fn rows(workspace: &Workspace, command: &str) -> Vec<Value> {
    workspace.run(&format!("exec --report live.json -- {command}"), 0);
    let live: Value = serde_json::from_str(&workspace.read("live.json")).unwrap();
    workspace.run(&format!("exec --capture run.eusim -- {command}"), 0);
    let replayed = workspace.json("run run.eusim", 0);
    let [live, replayed] =
        [live, replayed].map(|own| own["dispatches"].as_array().unwrap().clone());
    for key in ["name", "label", "origin", "source_hash"] {
        assert_eq!(column(&live, key), column(&replayed, key));
    }
    live
}

fn column<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<&'a str> {
    let cells = rows.into_iter().map(|row| row[key].as_str());
    cells.map(Option::unwrap_or_default).collect()
}

#[test]
#[ignore = "needs Mesa"]
fn opengl_programs_of_the_same_code_keep_their_own_labels() {
    let workspace = with_host("layers", &["-lEGL", "-lOpenGL"]);
    let rows = rows(&workspace, "./layers");
    let twin = workspace.text("exec -q -- ./layers", 0);
    let of_stage = |stage: &'static str| rows.iter().filter(move |row| row["stage"] == stage);
    let labels = ["sky", twin.trim(), "sky", "fence"];
    assert_eq!(column(of_stage("vs"), "label"), labels);
    let names = column(of_stage("vs"), "name");
    assert!(
        names
            .iter()
            .all(|&own| own == names[0] && own.starts_with("vs-"))
    );

    let drivers = of_stage("fs").filter(|row| row["origin"] == "driver");
    let purposes = ["driver's clear", "driver's blit", "driver's blit"];
    assert_eq!(column(drivers, "label"), purposes);
    let shaded = of_stage("fs").filter(|row| row["origin"] == "program");
    assert_eq!(column(shaded, "label"), ["sky: flat", twin.trim(), "fence"]);
    let sky = of_stage("fs").find(|row| row["module"] == "flat").unwrap();

    // Mesa's own dump has the same hashes.
    let mut dumping = Command::new(env!("CARGO_BIN_EXE_eusim"));
    dumping
        .args(["exec", "--", "./layers"])
        .env("INTEL_DEBUG", "fs");
    let dump = dumping.current_dir(&workspace.0).output().unwrap().stderr;
    let [source, assembly] = ["source_hash", "assembly_hash"].map(|key| column([sky], key)[0]);
    let is_heading = |line: &str| {
        line.contains(&format!("(src_hash {source})")) && line.ends_with(&format!(" {assembly})"))
    };
    assert!(String::from_utf8_lossy(&dump).lines().any(is_heading));

    for name in ["flat", source, column([sky], "name")[0]] {
        let chosen = workspace.json(&format!("disasm run.eusim --name {name}"), 0);
        assert_eq!(chosen["shaders"][0]["label"], "sky: flat");
    }
    for draw in rows.chunk_by(|a, b| a["number"] == b["number"]) {
        let shares = draw.iter().map(|row| row["own_cycles"].as_u64().unwrap());
        assert_eq!(draw[0]["cycles"], shares.sum::<u64>());
    }

    workspace.run("run run.eusim --report page.html --save all", 0);
    let page = workspace.read("page.html");
    assert!(page.contains("Draw 4, target 0") && page.contains("Draw 4, target 1"));
    assert!(!page.contains("Draw 5, target") && !page.contains("Draw 0, target"));
    assert!(workspace.0.path().join("all/draw5-target0.png").exists());
}

#[test]
#[ignore = "needs Mesa"]
fn vulkan_pipelines_have_their_names_or_their_modules_or_their_entry_points() {
    let workspace = with_host("pipelines", &["-lvulkan"]);
    workspace.write("blur.comp", "#version 450\nvoid main() {}\n");
    let mut glslang = Command::new("glslangValidator");
    glslang.args("-V -e blur --source-entrypoint main blur.comp -o blur.spv".split(' '));
    glslang.arg("--quiet");
    assert!(
        glslang
            .current_dir(&workspace.0)
            .status()
            .unwrap()
            .success()
    );
    let rows = rows(&workspace, "./pipelines blur.spv");
    assert_eq!(column(&rows, "label"), ["first pass", "blur.comp", "blur"]);
    assert_eq!(column(&rows, "entry_point"), ["blur"; 3]);
}

#[test]
#[ignore = "needs Intel's OpenCL runtime"]
fn a_loader_that_the_program_opens_itself_is_followed() {
    let workspace = with_host("opened", &[]);
    let rows = rows(&workspace, "./opened");
    assert_eq!(column(&rows, "origin"), ["driver", "program"]);
    assert!(column(&rows, "entry_point")[0].starts_with("FillBuffer"));
    assert_eq!(rows[1]["name"], "bump");
    let id = column(&rows, "id")[1];
    let by_checksum = workspace.json(&format!("disasm run.eusim --name {id}"), 0);
    assert_eq!(by_checksum["shaders"][0]["name"], "bump");
}
