//! A device under test, and the ways to run things on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use eusim_core::machine::Machine;
use serde_json::Value;
use tempfile::TempDir;
use toml::Table;

use super::measured::Line;
use super::roofline::Work;
use crate::conformance::repository;

/// Two predictions of a measurement: in its unit, or in proportion if it is compared as a ratio.
#[derive(Clone, Copy)]
pub struct Figures {
    pub simulated: f64,
    pub roofline: f64,
}

pub struct Bench<'a> {
    eusim: &'a Path,
    pub machine: Machine,
    folder: TempDir,
}

pub fn source(name: &str) -> PathBuf {
    repository("validation").join(name)
}

/// Runs a command, which must succeed, and returns its standard output.
pub fn finish(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output();
    let output =
        output.with_context(|| format!("cannot run {program}; run conformance/install"))?;
    let [out, errors] = [output.stdout, output.stderr].map(String::from_utf8);
    let (out, errors) = (out?, errors?);
    ensure!(output.status.success(), "{program} failed: {out}{errors}");
    Ok(out)
}

impl<'a> Bench<'a> {
    pub fn new(eusim: &'a Path, line: &Line, settings: &[String]) -> Result<Self> {
        let mut machine = Machine::builtin(&line.device)?;
        let own = f64::from(machine.dram.bytes_per_cycle * machine.clock_mhz) / 1e3;
        machine.clock_mhz = line.clock_mhz.unwrap_or(machine.clock_mhz);
        let bytes = line.memory_gb_s.unwrap_or(own) * 1e3 / f64::from(machine.clock_mhz);
        machine.dram.bytes_per_cycle = bytes.round() as u32;
        for setting in settings {
            let change = setting.strip_prefix("machine.");
            let change = change.with_context(|| format!("`{setting}` is no machine value"))?;
            machine = machine.with_overrides(&change.parse()?)?;
        }
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("machine.toml"), machine.to_toml())?;
        Ok(Self {
            eusim,
            machine,
            folder,
        })
    }

    /// Whether Intel's OpenCL compiler of 2022 knows the device.
    pub fn has_opencl(&self) -> bool {
        let isa = self.machine.isa;
        isa.generation.caps().has_hdc && !isa.doubles_on_math_pipe
    }

    pub fn eus(&self) -> u32 {
        self.machine.subslices * self.machine.subslice.eus
    }

    /// The path of a file in this bench's temporary folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(self.eusim);
        command.args([verb, "--sample", "--threads", "1", "--platform"]);
        command.arg(self.path("machine.toml"));
        command
    }

    /// An `eusim exec` command, to which the caller adds a program and its arguments.
    pub fn exec(&self) -> Command {
        let mut command = self.command("exec");
        command.args(["--quiet", "--"]);
        command
    }

    /// Runs a scenario that lacks only its format and its shader's file, and gives its timing.
    /// With `saves`, its buffers are then at [`Self::path`].
    pub fn run(&self, shader: &Path, mut scenario: Table, saves: bool) -> Result<Timing> {
        scenario.insert("format".into(), 1.into());
        let table = scenario.entry("shader").or_insert(Table::new().into());
        let table = table.as_table_mut().context("[shader] is a table")?;
        table.insert("file".into(), shader.display().to_string().into());
        let (path, mut command) = (self.path("scenario.toml"), self.command("run"));
        fs::write(&path, scenario.to_string())?;
        if saves {
            command.arg("--save").arg(self.folder.path());
        }
        let report: Value = serde_json::from_str(&finish(command.arg("--json").arg(path))?)?;
        let timing = &report["dispatches"][0]["timing"];
        let number = |key: &str| timing[key].as_f64().context("the report has no timing");
        Ok(Timing {
            cycles: number("cycles")?,
            eu_active: number("eu_active")?,
        })
    }

    /// Compiles GLSL to SPIR-V, since Mesa's OpenGL has no narrow types in its own GLSL.
    pub fn spirv(&self, name: &str, defines: &[String]) -> Result<PathBuf> {
        let path = self.path("shader.spv");
        let mut command = Command::new("glslangValidator");
        command.args(defines.iter().map(|define| format!("-D{define}")));
        finish(command.args(["-G", "-o"]).arg(&path).arg(source(name)))?;
        Ok(path)
    }

    /// The rate, in billions a second, of doing `amount` in `cycles`, and the roofline's for
    /// `work`.
    pub fn rate(&self, amount: f64, cycles: f64, work: Work) -> Figures {
        let rate = |cycles: f64| amount / cycles * f64::from(self.machine.clock_mhz) / 1e3;
        Figures {
            simulated: rate(cycles),
            roofline: rate(work.cycles(&self.machine)),
        }
    }
}

pub struct Timing {
    pub cycles: f64,
    pub eu_active: f64,
}
