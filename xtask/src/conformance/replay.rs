//! Checks captures of real drivers' work, and the GPU timers that their programs read.
//!
//! - A replay must give the live run's report and memory, and a saved buffer must hold what the
//!   program printed.
//! - In a timed run, the program's GPU timer must exceed its dispatch's cycles by less than a
//!   microsecond plus a flush.
//! - One program is killed in the middle of its work. Its child must be gone, and its capture must
//!   replay.
//! - Another has the installed runtime write an AUB file, whose replay must save what the live run
//!   printed.
//!
//! With `--mode timed`, all cases pass: 11 on skl, icl and tgl, 13 on dg2, and 8 from mtl on. On
//! pvc, so do the 6 of today's drivers, and the AUB file of Debian 12's runtime.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use eusim_core::machine::Machine;
use serde_json::Value;

use super::drivers::{Drivers, REFERENCE};
use super::launch::{Launcher, Mode, Options, Run, dispatches};
use super::outcome::{Outcome, Status};
use super::programs::{
    PATCHES, TERRAIN, calls_command, indirect_descriptors, kernel_hosts, kernels_command,
    meshes_command, scene_command, shader_command, stopped, words,
};
use super::results::run_all;

const KILLED: &str = "replay opencl killed";
/// What a shell reports for SIGKILL.
const KILLED_STATUS: i32 = 137;
const NOT_SAVED: &str = "no saved buffer holds what the program printed";

fn cases(drivers: Drivers, platform: &str) -> Vec<String> {
    let mesa = [
        "vulkan spill direct",
        "vulkan passes queues",
        "vulkan images images",
        "gl shared direct",
        "gl indirect indirect",
        "scene",
    ];
    let kernels = kernel_hosts(drivers, platform).into_iter();
    let kernels = kernels.flat_map(|host| -> &[_] {
        match host {
            "opencl" => &[
                "opencl direct",
                "opencl pointers",
                "opencl child",
                "opencl killed",
            ],
            "level-zero" => &["level-zero direct", "level-zero events"],
            _ => &["rusticl direct"],
        }
    });
    let has_meshes = Machine::builtin(platform)
        .is_ok_and(|machine| machine.isa.generation.caps().has_mesh_shading);
    let names = mesa
        .into_iter()
        .filter(|_| crate::has_mesa(platform))
        .chain(["meshes", "callables"].into_iter().filter(|_| has_meshes))
        .chain(kernels.copied())
        .chain(drivers.writes_aub(platform).then_some("aub direct"));
    names
        .filter(|_| platform != REFERENCE)
        .map(|name| format!("replay {name}"))
        .collect()
}

fn command(case: &str) -> Result<Vec<String>> {
    match case.split(' ').collect::<Vec<_>>()[1..] {
        [host, shader, mode] => shader_command(host, shader, mode),
        ["aub", mode] => kernels_command("opencl", mode),
        [host, mode] => kernels_command(host, mode),
        ["meshes"] => meshes_command(PATCHES, "counted"),
        ["callables"] => calls_command("direct"),
        _ => scene_command(TERRAIN),
    }
}

/// The number after `name` on a line of the program's standard error.
fn stated(run: &Run, name: &str) -> Option<u64> {
    run.stderr
        .lines()
        .find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
}

/// Whether a buffer in `folder` holds the words that the program printed.
fn is_saved(live: &Run, folder: &Path) -> Result<bool> {
    let printed = words(live)?;
    let printed: &[u8] = bytemuck::cast_slice(&printed);
    let mut is_saved = printed.is_empty();
    for entry in fs::read_dir(folder.join("saved"))? {
        let saved = fs::read(entry?.path())?;
        is_saved |= (0..saved.len())
            .step_by(4)
            .any(|at| saved[at..].starts_with(printed));
    }
    Ok(is_saved)
}

/// The most cycles that a flush after a run can take: all that the run has written goes to the DRAM.
fn longest_flush(machine: &Machine, report: &Value) -> f64 {
    let kernels = report["causes"].as_array().into_iter().flatten();
    let arguments = kernels.filter_map(|own| own["arguments"].as_array());
    let written = (arguments.flatten()).filter_map(|own| own["bytes_written"].as_f64());
    let rate = f64::from(machine.dram.bytes_per_cycle * machine.dram.write_percent) / 100.0;
    f64::from(machine.flush_cycles) + written.sum::<f64>() / rate
}

/// The first fault of a live run and its replay, which have left their files in `folder`.
fn fault(
    platform: &str,
    case: &str,
    mode: Mode,
    [live, replay]: [&Run; 2],
    folder: &Path,
) -> Result<Option<&'static str>> {
    let recorded: Value = serde_json::from_slice(&fs::read(folder.join("live.json"))?)?;
    let replayed: Value = serde_json::from_str(&replay.stdout)?;
    // A timer spans the last dispatch, and the few commands around it. Intel's runtime may follow
    // the program's kernel with copies of its own.
    let cycles = recorded["dispatches"].as_array().and_then(|all| {
        let named = all.iter().find(|row| row["name"] == "stir");
        named.or(all.last())?["cycles"].as_f64()
    });
    let machine = Machine::builtin(platform)?;
    let [nanoseconds, flush] = [cycles.unwrap_or(0.0), longest_flush(&machine, &recorded)]
        .map(|cycles| cycles * 1e3 / f64::from(machine.clock_mhz));
    let timer =
        stated(live, "nanoseconds").filter(|_| case.ends_with(" direct") && mode == Mode::Timed);
    let is_gone = |child| !Path::new(&format!("/proc/{child}")).exists();
    let checks = [
        (
            recorded["instructions"].as_u64() > Some(0),
            "nothing was dispatched",
        ),
        (
            ["cycles", "instructions", "dispatches"]
                .iter()
                .all(|key| recorded[key] == replayed[key]),
            "the replay's report differs",
        ),
        (
            replayed["replay"]["different"] == 0
                && replayed["replay"]["written"].as_u64() > Some(0),
            "the replay's memory differs",
        ),
        (is_saved(live, folder)?, NOT_SAVED),
        (
            timer
                .is_none_or(|timer| (-1.0..1000.0 + flush).contains(&(timer as f64 - nanoseconds))),
            "the program's timer disagrees with the cycles",
        ),
        (
            case != KILLED || stated(live, "child").is_some_and(is_gone),
            "the killed program's child lives on",
        ),
    ];
    Ok(checks
        .into_iter()
        .find(|(holds, _)| !holds)
        .map(|(_, fault)| fault))
}

/// Replaces the capture with an AUB file that Intel's runtime writes for the same program. In that
/// mode the program gets no results, so its own failure is ignored.
fn record_aub(launcher: &Launcher, platform: &str, case: &str, folder: &Path) -> Result<()> {
    let product = match platform {
        "icl" => "icllp",
        "tgl" => "tgllp",
        "dg2" => "dg2 HardwareInfoOverride=8x4x16",
        "pvc" => "pvc HardwareInfoOverride=8x8x8 EnableTimestampWaitForQueues=0",
        same => same,
    };
    let variables = format!(
        "env OCL_ICD_VENDORS=intel.icd NEOReadDebugKeys=1 SetCommandStreamReceiver=1 \
         ProductFamilyOverride={product}"
    );
    let words = variables.split(' ').map(String::from);
    let words = words
        .chain(launcher.options.drivers.wrapper())
        .chain(command(case)?);
    launcher.limited(&Vec::from_iter(words), folder)?;
    let aub = (fs::read_dir(folder)?.flatten().map(|entry| entry.path()))
        .find(|path| path.extension() == Some("aub".as_ref()))
        .context("the runtime wrote no AUB file")?;
    Ok(fs::rename(aub, folder.join("capture"))?)
}

fn check(launcher: &Launcher, platform: &str, case: &str) -> Result<(Outcome, Run)> {
    let folder = tempfile::tempdir()?;
    let mut variables = vec![("ANV_QUEUE_OVERRIDE".into(), "gc=3".into())];
    variables.extend(
        indirect_descriptors(launcher.options.drivers).filter(|_| case.ends_with("meshes")),
    );
    // The program prints the same on every platform, so another can stand in for the live run.
    let is_aub = case.starts_with("replay aub");
    let stands_in = is_aub && !launcher.options.drivers.has_runtime(platform);
    let exec = launcher.prefix(
        if stands_in { "dg2" } else { platform },
        &variables,
        &["--capture", "capture", "--report", "live.json"],
    )?;
    let mut live = launcher.limited(&[exec, command(case)?].concat(), folder.path())?;
    if case == KILLED && live.code == Some(KILLED_STATUS) {
        live.code = Some(0);
    }
    if let Some(outcome) = stopped(&live) {
        return Ok((outcome, live));
    }
    let mode = launcher.options.mode;
    if is_aub {
        record_aub(launcher, platform, case, folder.path())?;
    }
    let run: &[_] = match mode {
        Mode::Functional => &["run", "--functional"],
        Mode::Timed => &["run"],
        Mode::Check => &["check"],
    };
    let flags = run
        .iter()
        .chain(&["capture", "--json", "--save", "saved"])
        .map(ToString::to_string);
    let words: Vec<_> = [launcher.eusim.display().to_string()]
        .into_iter()
        .chain(flags)
        .collect();
    let replay = launcher.limited(&words, folder.path())?;
    if let Some(outcome) = stopped(&replay) {
        return Ok((outcome, replay));
    }
    let fault = match is_aub {
        true => (!is_saved(&live, folder.path())?).then_some(NOT_SAVED),
        false => fault(platform, case, mode, [&live, &replay], folder.path())?,
    };
    let outcome = match fault {
        Some(fault) => Status::Fail.because(fault),
        None => Status::Pass.because(""),
    };
    live.dispatches = dispatches(replay.stdout.as_bytes())?;
    live.stdout = replay.stdout;
    Ok((outcome, live))
}

pub fn run(options: &Options) -> Result<()> {
    let launcher = Launcher::new(options)?;
    run_all(
        options,
        |platform| cases(options.drivers, platform),
        |case| case,
        |platform, case| check(&launcher, platform, case),
    )
}
