//! Runs one case as it was compiled, rebound to the other choice, and compiled for that choice.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use eusim_core::machine::Machine;
use serde::Deserialize;
use tempfile::TempDir;

use super::pulling;
use crate::limiter::cases::Case;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Pull,
    FewerRegisters,
    MoreRegisters,
}

pub struct Trial {
    pub case: Case,
    pub choice: Choice,
    pub compiled: u64,
    pub recompiled: u64,
    /// The cycles of the rebound code, or why there is none.
    pub rebound: Result<u64, String>,
}

/// What is read of `eusim run --json`, in either of its shapes.
#[derive(Deserialize)]
struct Report {
    cycles: u64,
    dispatches: Vec<Dispatch>,
    #[serde(default)]
    rebindings: Vec<Rebinding>,
    stopped: Option<String>,
}

#[derive(Deserialize)]
struct Dispatch {
    stage: String,
    payload_bytes: u32,
    grfs: Option<u32>,
}

#[derive(Deserialize)]
struct Rebinding {
    refused: Option<String>,
}

impl Report {
    fn payload(&self, stage: &str) -> Option<u32> {
        let own = self.dispatches.iter().find(|own| own.stage == stage);
        own.map(|own| own.payload_bytes)
    }

    fn registers(&self) -> Result<u32> {
        (self.dispatches.first().and_then(|own| own.grfs)).context("it is not a compute kernel")
    }
}

pub struct Runner<'a> {
    eusim: &'a Path,
    case: &'a Case,
    folder: TempDir,
}

impl<'a> Runner<'a> {
    pub fn new(eusim: &'a Path, case: &'a Case) -> Result<Self> {
        ensure!(case.input.exists(), "there is no such file; see --outside");
        Ok(Self {
            eusim,
            case,
            folder: tempfile::tempdir()?,
        })
    }

    pub fn trials(&self) -> Result<Vec<Trial>> {
        match self
            .case
            .input
            .extension()
            .is_some_and(|own| own == "shader_test")
        {
            true => self.pulled().map(|trial| vec![trial]),
            false => self.register_counts(),
        }
    }

    fn run(&self, input: &Path, settings: &[String], flags: &[&Path]) -> Result<Report> {
        let mut command = Command::new(self.eusim);
        command.args(["run", "--json", "--threads", "1", "--ranges", "off"]);
        command.args(
            self.case
                .platform
                .iter()
                .flat_map(|own| ["--platform", own]),
        );
        command.args(settings.iter().flat_map(|own| ["--set", own]));
        let output = command.args(flags).arg("--").arg(input).output();
        let output = output.with_context(|| format!("cannot run {}", self.eusim.display()))?;
        let Ok(report) = serde_json::from_slice::<Report>(&output.stdout) else {
            bail!(
                "{}",
                String::from_utf8_lossy(&output.stderr)
                    .trim()
                    .replace('\n', " ")
            );
        };
        let refusal = report
            .rebindings
            .iter()
            .find_map(|own| own.refused.as_ref());
        match report.stopped.as_ref().or(refusal) {
            Some(cause) => bail!("{cause}"),
            None => Ok(report),
        }
    }

    /// Runs `input` with the case's settings and `more`, and gives a scenario with what was made up
    /// for it. All other runs take that, so that they do the same work on the same data.
    fn first_run(&self, input: &Path, more: &[String]) -> Result<(Report, PathBuf)> {
        let own = self
            .case
            .settings
            .iter()
            .filter(|own| !own.starts_with("rebind."));
        let settings = Vec::from_iter(own.chain(more).cloned());
        let scenario = self.folder.path().join("scenario.toml");
        let flags = [Path::new("--write-scenario"), &scenario];
        Ok((
            self.run(&fs::canonicalize(input)?, &settings, &flags)?,
            scenario,
        ))
    }

    fn trial(&self, choice: Choice, [old, new]: [&Report; 2], rebound: Result<Report>) -> Trial {
        Trial {
            case: self.case.clone(),
            choice,
            compiled: old.cycles,
            recompiled: new.cycles,
            rebound: rebound
                .map(|own| own.cycles)
                .map_err(|error| error.to_string()),
        }
    }

    fn pulled(&self) -> Result<Trial> {
        let mut settings = self.case.settings.iter();
        let stage = settings
            .find_map(|own| own.strip_prefix("rebind.stage="))
            .unwrap_or("fs");
        let variants = pulling::variants(&fs::read_to_string(&self.case.input)?, stage)?;
        let [pushing, pulling] = ["pushing", "pulling"]
            .map(|name| self.folder.path().join(name).with_extension("shader_test"));
        fs::write(&pushing, &variants[0])?;
        fs::write(&pulling, &variants[1])?;
        let (compiled, scenario) = self.first_run(&pushing, &[])?;
        let recompiled = self.run(
            &scenario,
            &[format!("shader.file={}", pulling.display())],
            &[],
        )?;
        ensure!(
            recompiled.payload(stage) < compiled.payload(stage),
            "Mesa pushes as much either way"
        );
        let choice = ["rebind.push=0".to_owned(), format!("rebind.stage={stage}")];
        let rebound = self.run(&scenario, &choice, &[]);
        ensure!(
            (rebound.iter()).all(|own| own.payload(stage) == recompiled.payload(stage)),
            "Mesa still pushes some constants, such as built-in uniforms"
        );
        Ok(self.trial(Choice::Pull, [&compiled, &recompiled], rebound))
    }

    /// Compiles for 256 registers and for 128. On a GPU with more sizes, it compiles for the one
    /// that IGC chooses and for the next below. Then it rebinds each to the other's.
    fn register_counts(&self) -> Result<Vec<Trial>> {
        let machine = Machine::builtin(self.case.platform.as_deref().unwrap_or("dg2"))?;
        let sizes = Vec::from_iter(machine.eu.allocations.iter().map(|own| own.grfs.0));
        let has_many = sizes.len() > 2;
        let large_grf = [format!("shader.large_grf={}", !has_many)];
        let (large, scenario) = self.first_run(&self.case.input, &large_grf)?;
        let most = large.registers()?;
        let fewer = sizes.iter().copied().filter(|&size| size < most).max();
        let fewer = fewer.context("the GPU has no smaller size")?;
        let smaller = match has_many {
            true => format!("shader.options='-ze-exp-register-file-size {fewer}'"),
            false => "shader.large_grf=false".to_owned(),
        };
        let small = self.run(&scenario, std::slice::from_ref(&smaller), &[])?;
        ensure!(
            small.registers()? == fewer,
            "IGC does not compile it for {fewer} registers"
        );
        let down = self.run(&scenario, &[format!("rebind.registers={fewer}")], &[]);
        let up = self.run(
            &scenario,
            &[smaller, format!("rebind.registers={most}")],
            &[],
        );
        Ok(vec![
            self.trial(Choice::FewerRegisters, [&large, &small], down),
            self.trial(Choice::MoreRegisters, [&small, &large], up),
        ])
    }
}
