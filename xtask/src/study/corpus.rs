//! What the study and the test of the proposals share: shader-db, and a resumable batch over it.

use std::fmt::Debug;
use std::io::{IsTerminal, stderr};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use eusim_run::Input;
use eusim_run::batch::{Checkpoints, in_parallel};
use eusim_run::compile::mesa;
use eusim_run::corpus::Corpus;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::conformance::{built_eusim, repository};

const SHADER_DB: &str = "https://github.com/karolherbst/shader-db";

#[derive(clap::Args)]
pub struct Options {
    /// A copy of shader-db, or any folder of shaders [default: clone it to target/shader-db]
    #[arg(long, value_name = "FOLDER")]
    shader_db: Option<PathBuf>,
    /// The seed of the random order from which samples are taken
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Host threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The command that has Mesa compile. Its build is part of the key of the shaders' cache, and
    /// simulates nothing that is counted [default: build it]
    #[arg(long)]
    eusim: Option<PathBuf>,
    /// Also write the tables into their file of results
    #[arg(long)]
    write: bool,
}

impl Options {
    /// Readies the compiler, and gives the shaders in their seeded order.
    pub fn shaders(&self) -> Result<Vec<PathBuf>> {
        let eusim = self.eusim.clone().map_or_else(built_eusim, Ok)?;
        let eusim = (eusim.canonicalize()).with_context(|| eusim.display().to_string())?;
        mesa::COMMAND.get_or_init(|| eusim);
        let folder = self.shader_db.clone().map_or_else(fetch, Ok)?;
        let mut shaders = self.shuffled(&folder)?;
        // shader-db's own script quotes a header of Mesa's logs, and so looks like one.
        shaders.retain(|path| path.extension().is_none_or(|own| own != "py"));
        ensure!(!shaders.is_empty(), "{} has no shader", folder.display());
        Ok(shaders)
    }

    /// The inputs under a folder, in their seeded order.
    pub fn shuffled(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let members = Corpus::find(&[folder.to_owned()])?.members;
        let mut paths = Vec::from_iter(members.into_iter().map(|own| own.path));
        paths.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(self.seed));
        Ok(paths)
    }

    /// Does the jobs side by side, and gives their outcomes in their order.
    pub fn each<J: Sync, T: Send>(
        &self,
        (jobs, title): (&[J], &str),
        work: impl Fn(&J) -> T + Sync,
    ) -> Result<Vec<T>> {
        let threads = (self.threads).map_or_else(std::thread::available_parallelism, Ok)?;
        let progress = |done, all| match (stderr().is_terminal(), done == all) {
            (true, false) => eprint!("{title}: {done} of {all}\r"),
            (_, true) => eprintln!("{title}: {done} of {all}"),
            _ => {}
        };
        Ok(in_parallel(
            (jobs, "shaders"),
            threads.get(),
            &progress,
            |job, _| work(job),
        )?)
    }

    /// Prints a job's tables, and with `--write` puts them between that job's two markers in a page.
    pub fn publish(&self, tables: &str, (page, job): (&str, &str)) -> Result<()> {
        println!("{tables}");
        if !self.write {
            return Ok(());
        }
        let (path, fence) = (repository(page), format!("<!-- cargo xtask {job} -->\n"));
        let text = std::fs::read_to_string(&path).with_context(|| page.to_owned())?;
        let mut parts = Vec::from_iter(text.split(&fence));
        ensure!(
            parts.len() == 3,
            "{page} does not have two markers of `{job}`"
        );
        parts[1] = tables;
        Ok(std::fs::write(path, parts.join(&fence))?)
    }

    pub fn writes(&self) -> bool {
        self.write
    }
}

/// Git removes a clone that it has not finished.
fn fetch() -> Result<PathBuf> {
    let folder = repository("target/shader-db");
    if !folder.exists() {
        let mut git = Command::new("git");
        git.args(["clone", "--depth", "1", SHADER_DB]).arg(&folder);
        let has_cloned = git.status().is_ok_and(|status| status.success());
        ensure!(
            has_cloned,
            "git cannot clone {SHADER_DB}; give a copy with --shader-db"
        );
    }
    Ok(folder.join("shaders"))
}

/// What an earlier run of this build has saved for an input, or else what `work` gives, which is then
/// saved. `how` is all that the outcome depends on beside the input and its compiled code.
pub fn resumed<T: Serialize + DeserializeOwned>(
    (input, how): (&Input, &impl Debug),
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    static CHECKPOINTS: OnceLock<Checkpoints> = OnceLock::new();
    let checkpoints = CHECKPOINTS.get_or_init(|| Checkpoints::new("study"));
    let checkpoint = checkpoints.of_input(input, how)?;
    if let Some(saved) = checkpoint.load() {
        return Ok(saved);
    }
    let outcome = work()?;
    checkpoints.save(&checkpoint, &outcome);
    Ok(outcome)
}
