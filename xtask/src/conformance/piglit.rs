//! Runs piglit's GL and OpenCL tests.
//!
//! Each line of a list is a `.shader_test` or `.cl` file, or one of piglit's programs with its
//! arguments. `piglit-gl.txt` and `piglit-cl.txt` are samples of the tests that pass on llvmpipe
//! and on PoCL. The other lists say what they hold.
//!
//! Compiled shaders are cached in `~/.cache/eusim-conformance`. A cached shader is not dumped
//! again, so for a dump, add `--env MESA_SHADER_CACHE_DISABLE=1`.
//!
//! The figures for SIMD32 are with `--env INTEL_DEBUG=do32`. Those for several polygons
//! in a thread are with `--env INTEL_SIMD_DEBUG=fs8,fs16,fs32,fs2x8,fs4x8,fs2x16`.
//!
//! `docs/testing.md` has the main results. These are the others:
//!
//! - The GL figures are the same with `--mode check` on skl, tgl, dg2 and lnl. They are also the
//!   same on tgl and lnl with SIMD32 forced, or with several polygons in a thread.
//! - With `--mode check`, 209 of 219 OpenCL tests pass on tgl. Nine of the failures read past their
//!   input, as Oclgrind confirms.
//! - All 125 tests of `piglit-extra.txt` pass on skl, tgl and lnl.
//! - Outside the lists, 1,911 of 1,923 random tests pass on skl, tgl, dg2 and lnl (`conformance
//!   tests/spec --sample 500 --seed 27`). One failure wants a viewport index that the payload's
//!   four bits cannot hold. The others fail on llvmpipe too, or for a known cause.
//! - On today's drivers with `--mode check`, the GL list passes as in the manual on tgl and lnl,
//!   and the OpenCL list passes 227 of 228 on lnl.
//!
//! The manual's sample on today's drivers is `conformance tests/spec --mode check --sample 200
//! --seed 4471 --drivers current`:
//!
//! | skl | icl | tgl | dg2 | mtl | lnl | bmg | ptl |
//! |--:|--:|--:|--:|--:|--:|--:|--:|
//! | 196/197 | 194/195 | 191/193 | 194/196 | 188/191 | 192/193 | 186/189 | 187/189 |
//!
//! None of its failures has a finding, and most fail on llvmpipe too. A failure's log, in
//! `target/conformance`, starts with the command that repeats it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::launch::{Launcher, Options, Run, Variables};
use super::outcome::{Outcome, Status};
use super::results::run_all;

/// The folder in which Debian installs piglit.
pub const FOLDER: &str = "/usr/lib/x86_64-linux-gnu/piglit";

#[derive(clap::Args)]
pub struct Args {
    /// Lists such as conformance/piglit-gl.txt, or tests or folders of them under piglit's folder.
    #[arg(required = true)]
    pub(super) lists: Vec<PathBuf>,
    #[arg(long, default_value = FOLDER)]
    piglit: PathBuf,
    #[command(flatten)]
    pub(super) options: Options,
}

impl Args {
    pub(super) fn tests(&self) -> Result<Vec<String>> {
        let piglit = &self.piglit;
        ensure!(
            piglit.is_dir(),
            "{} is missing; run conformance/install",
            piglit.display()
        );
        let mut tests = Vec::new();
        for list in &self.lists {
            if piglit.join(list).is_dir() || is_script(list) {
                find(piglit, list, &mut tests)?;
            } else {
                let text = fs::read_to_string(list).with_context(|| list.display().to_string())?;
                tests.extend(
                    text.lines()
                        .filter(|line| !line.is_empty() && !line.starts_with('#'))
                        .map(String::from),
                );
            }
        }
        tests.sort();
        tests.dedup();
        Ok(tests)
    }

    pub(super) fn variables(&self) -> Variables {
        variables(&self.piglit)
    }

    pub(super) fn command(&self, test: &str) -> Result<Vec<String>> {
        command(&self.piglit, test)
    }
}

/// The variables that the tests in piglit's folder run with.
pub fn variables(piglit: &Path) -> Variables {
    vec![
        ("PIGLIT_PLATFORM".into(), "surfaceless_egl".into()),
        ("PIGLIT_SOURCE_DIR".into(), piglit.display().to_string()),
    ]
}

pub fn run(args: &Args) -> Result<()> {
    let (tests, launcher) = (args.tests()?, Launcher::new(&args.options)?);
    run_all(
        &args.options,
        |_| tests.clone(),
        |test| test,
        |platform, test| {
            let run = launcher.run(platform, &args.variables(), &args.command(test)?)?;
            Ok((judge(&run), run))
        },
    )
}

/// Whether a test is a file for one of piglit's runners, and not a program with arguments.
pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension == "shader_test" || extension == "cl" || extension == "program_test"
    })
}

fn find(piglit: &Path, path: &Path, tests: &mut Vec<String>) -> Result<()> {
    if is_script(path) {
        tests.push(path.display().to_string());
    } else if piglit.join(path).is_dir() {
        for entry in fs::read_dir(piglit.join(path))? {
            find(piglit, &path.join(entry?.file_name()), tests)?;
        }
    }
    Ok(())
}

pub fn command(piglit: &Path, test: &str) -> Result<Vec<String>> {
    let path = piglit.join(test);
    let mut words = if test.ends_with(".shader_test") {
        let text = fs::read(&path).with_context(|| path.display().to_string())?;
        let text = String::from_utf8_lossy(&text).replace(' ', "");
        let requires = |start: &str| text.lines().any(|line| line.starts_with(start));
        let runner = if requires("GLES>=3") || requires("GLSLES>=3") {
            "shader_runner_gles3"
        } else if requires("GLES>=") || requires("GLSLES>=") {
            "shader_runner_gles2"
        } else {
            "shader_runner"
        };
        vec![runner.into(), path.display().to_string()]
    } else if is_script(&path) {
        vec!["cl-program-tester".into(), path.display().to_string()]
    } else {
        test.split(' ').map(String::from).collect()
    };
    if !words[0].starts_with("cl-") {
        words.extend(["-auto", "-fbo"].map(String::from));
    }
    words[0] = piglit.join("bin").join(&words[0]).display().to_string();
    Ok(words)
}

pub(super) fn judge(run: &Run) -> Outcome {
    if let Some(outcome) = run.cut_short() {
        return outcome;
    }
    let lines = || run.stdout.lines().chain(run.stderr.lines());
    let verdict = lines()
        .filter_map(|line| {
            line.split_once("PIGLIT: {\"result\": \"")?
                .1
                .split('"')
                .next()
        })
        .next_back();
    let refusals = [
        "Could not build program",
        "Failed to compile",
        "Failed to link",
    ];
    let refusal = lines().find(|line| refusals.iter().any(|start| line.starts_with(start)));
    let finding = run.finding.as_deref().unwrap_or("no finding");
    match (verdict, refusal) {
        (Some("pass" | "warn"), _) if run.code == Some(0) => Status::Pass.because(""),
        (Some("pass" | "warn"), _) => {
            Status::Fail.because(format!("right results, status 1, and {finding}"))
        }
        (Some("skip"), _) => Status::Skip.because(""),
        (Some(_), Some(refusal)) => Status::Uncompiled.because(refusal),
        (Some(_), None)
            if lines().any(|line| line.starts_with("cannot get location of uniform")) =>
        {
            Status::Fail.because("the test sets a uniform that the compiler has removed")
        }
        (Some(_), None) => Status::Fail.because(format!("wrong results, and {finding}")),
        (None, _) => Status::Crash.because("ended without a verdict"),
    }
}
