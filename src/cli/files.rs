//! The files that a run or a sweep can write beside its report.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use eusim_dispatch::Recorder;
use eusim_run::Mode;
use eusim_run::sweep::Sweep;

use super::delivery::Delivery;
use super::destination::{Destination, Kind};
use super::results::has_extension;
use crate::report::{
    Heading, MOST_TRACED_THREADS, Measure, RunReport, run_page, sweep_page, sweep_plot,
    write_stalls, write_trace,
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
    /// Plot these measures [default: cycles, or time across clocks; pressure; and others that vary]
    #[arg(
        long,
        value_name = "MEASURES",
        value_delimiter = ',',
        requires = "drawn"
    )]
    plot_y: Vec<Measure>,
}

impl SweepFiles {
    pub fn destinations(&self) -> impl Iterator<Item = Destination> {
        let page = Destination::of("--report", Kind::Page, self.report.as_ref());
        let plot = Destination::of("--plot", Kind::Plot, self.plot.as_ref());
        page.into_iter().chain(plot)
    }

    pub fn write(&self, delivery: &Delivery, sweep: &Sweep, settings: Vec<String>) {
        let (x, measures) = (self.plot_x.as_deref(), &self.plot_y);
        if let Some(path) = &self.plot {
            delivery.text(path, sweep_plot(sweep, x, measures));
        }
        if let Some(path) = &self.report {
            delivery.text(path, sweep_page(sweep, settings, x, measures));
        }
    }
}

/// Demands an extension, so that an option whose value was forgotten cannot take the input for it.
pub fn ending_in(extension: &'static str) -> impl Fn(&str) -> Result<PathBuf> + Clone {
    move |text| {
        ensure!(
            has_extension(text.as_ref(), extension),
            "the name must end in .{extension}"
        );
        Ok(text.into())
    }
}

impl Files {
    pub fn destinations(&self) -> impl Iterator<Item = Destination> {
        let report = self.page().map_or(Kind::Result, |_| Kind::Page);
        let all = [
            Destination::of("--report", report, self.report.as_ref()),
            Destination::of("--trace", Kind::Timeline, self.trace.as_ref()),
            Destination::of("--stalls", Kind::Stalls, self.stalls.as_ref()),
        ];
        all.into_iter().flatten()
    }

    /// The page's path. Under `exec`, `--report` may name a JSON file instead.
    pub fn page(&self) -> Option<&Path> {
        let path = self.report.as_deref();
        path.filter(|path| has_extension(path, "html"))
    }

    pub fn needs_time(&self) -> bool {
        self.trace.is_some() || self.stalls.is_some()
    }

    /// A recorder of timelines, if an output needs one.
    pub fn recorder(&self, mode: Mode) -> Result<Option<Recorder>> {
        let needs_time = self.needs_time();
        ensure!(
            mode != Mode::Functional || !needs_time,
            "--trace and --stalls need timing, which --functional skips"
        );
        let threads = self.trace.as_ref().map_or(0, |_| MOST_TRACED_THREADS);
        Ok((needs_time || self.page().is_some()).then(|| Recorder::new(threads)))
    }

    pub fn write(&self, delivery: &Delivery, heading: &Heading, report: &RunReport) {
        let (record, recording) = (report.record, &report.record.recording);
        if let Some(path) = self.page() {
            delivery.text(path, run_page(heading, report));
        }
        if let Some(path) = &self.stalls {
            delivery.buffered(path, |file| write_stalls(file, record));
        }
        if let Some(path) = &self.trace {
            delivery.buffered(path, |file| write_trace(file, &record.machine, recording));
            if recording.omitted > 0 {
                tracing::warn!(
                    "{} has the first {MOST_TRACED_THREADS} threads, and leaves out {}",
                    path.display(),
                    recording.omitted
                );
            }
        }
    }
}
