//! The files that a run or a sweep can write beside its report.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eusim_device::write_whole;
use eusim_dispatch::Recorder;
use eusim_run::Mode;
use eusim_run::recording::Recording;
use eusim_run::sweep::Sweep;

use super::results::has_extension;
use crate::report::{
    MOST_TRACED_THREADS, Measure, RunPage, sweep_page, sweep_plot, write_stalls, write_trace,
};

#[derive(clap::Args)]
pub struct Files {
    /// Write a page with the registers, the code, its stalls and the pictures
    #[arg(long, value_name = "FILE.html", value_parser = ending_in("html"))]
    pub report: Option<PathBuf>,
    /// Write a timeline of the threads on each EU, which Perfetto opens
    #[arg(long, value_name = "FILE.json", value_parser = ending_in("json"))]
    trace: Option<PathBuf>,
    /// Write each instruction's stalls, in unitrace's columns
    #[arg(long, value_name = "FILE.csv", value_parser = ending_in("csv"))]
    stalls: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("drawn").args(["report", "plot"]).multiple(true))]
pub struct SweepFiles {
    /// Write a page with plots and the table
    #[arg(long, value_name = "FILE.html", value_parser = ending_in("html"))]
    report: Option<PathBuf>,
    /// Write the plots alone
    #[arg(long, value_name = "FILE.svg", value_parser = ending_in("svg"))]
    plot: Option<PathBuf>,
    /// Plot along this axis [default: the longest that has numbers]
    #[arg(long, value_name = "AXIS", requires = "drawn")]
    plot_x: Option<String>,
    /// Plot these measures [default: cycles, pressure, and others that vary]
    #[arg(
        long,
        value_name = "MEASURES",
        value_delimiter = ',',
        requires = "drawn"
    )]
    plot_y: Vec<Measure>,
}

impl SweepFiles {
    pub fn check(&self) -> Result<()> {
        let mut paths = self.report.iter().chain(&self.plot);
        paths.try_for_each(|path| check_writable(path))
    }

    pub fn write(&self, sweep: &Sweep, settings: Vec<String>) -> Result<()> {
        let (x, measures) = (self.plot_x.as_deref(), &self.plot_y);
        if let Some(path) = &self.plot {
            write_text(path, &sweep_plot(sweep, x, measures)?)?;
        }
        if let Some(path) = &self.report {
            write_text(path, &sweep_page(sweep, settings, x, measures)?)?;
        }
        Ok(())
    }
}

/// With this, an option whose value was forgotten cannot overwrite the input that follows it.
fn ending_in(extension: &'static str) -> impl Fn(&str) -> Result<PathBuf> + Clone {
    move |text| {
        ensure!(
            has_extension(text.as_ref(), extension),
            "the name must end in .{extension}"
        );
        Ok(text.into())
    }
}

/// Finds out before a long run that its result could not be written.
fn check_writable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "{}: this is a folder", path.display());
    if path.exists() && !path.is_file() {
        return Ok(());
    }
    let attempt = || {
        let path = std::path::absolute(path)?;
        let folder = path.ancestors().skip(1).find(|folder| folder.exists());
        tempfile::tempfile_in(folder.unwrap_or(&path)).map(drop)
    };
    attempt().with_context(|| path.display().to_string())
}

fn write(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = write_whole(path, |file| {
        let mut file = BufWriter::new(file);
        write(&mut file)?;
        file.flush()
    });
    written.with_context(|| path.display().to_string())
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write(path, |file| file.write_all(text.as_bytes()))
}

impl Files {
    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.report, &self.trace, &self.stalls]
            .into_iter()
            .flatten()
    }

    pub fn are_wanted(&self) -> bool {
        self.paths().next().is_some()
    }

    /// Of `exec`, `--report` may name a JSON file instead.
    pub fn page(&self) -> Option<&Path> {
        let path = self.report.as_deref();
        path.filter(|path| has_extension(path, "html"))
    }

    /// What has to look on, if anything.
    pub fn recorder(&self, mode: Mode) -> Result<Option<Recorder>> {
        let needs_time = self.trace.is_some() || self.stalls.is_some();
        ensure!(
            mode != Mode::Functional || !needs_time,
            "--trace and --stalls need timing, which --functional skips"
        );
        self.paths().try_for_each(|path| check_writable(path))?;
        let threads = self.trace.as_ref().map_or(0, |_| MOST_TRACED_THREADS);
        Ok((needs_time || self.page().is_some()).then(|| Recorder::new(threads)))
    }

    pub fn write(&self, page: &RunPage, recording: &Recording) -> Result<()> {
        if let Some(path) = self.page() {
            write_text(path, &page.render()?)?;
        }
        if let Some(path) = &self.stalls {
            write(path, |file| write_stalls(file, &page.outcomes()))?;
        }
        if let Some(path) = &self.trace {
            write(path, |file| write_trace(file, page.machine, recording))?;
            if recording.omitted > 0 {
                tracing::warn!(
                    "{} has the first {MOST_TRACED_THREADS} threads, and leaves out {}",
                    path.display(),
                    recording.omitted
                );
            }
        }
        Ok(())
    }
}
