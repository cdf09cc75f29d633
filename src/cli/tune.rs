//! `eusim tune`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use eusim_run::ranges::Scope;
use eusim_run::tune::{self, Request, Verdict};
use eusim_run::{Mode, Named};

use super::Output;
use super::delivery::Delivery;
use super::destination::{self, Destination, Kind};
use super::files::ending_in;
use super::folder;
use super::progress::ProgressLine;
use super::simulation::{Settings, options};
use super::status::Status;
use crate::report::{Heading, TuneReport, tune_page};

#[derive(clap::Args)]
#[command(mut_arg("results", |own| own.help("Write each input's JSON to this folder, and print a summary")))]
pub struct Arguments {
    /// A shader, a scenario, a capture from `eusim exec` or an AUB file; or a folder of them
    input: PathBuf,
    #[command(flatten)]
    folder: folder::Arguments,
    /// A platform or a machine file, in place of the input's
    #[arg(long)]
    platform: Option<String>,
    #[command(flatten)]
    settings: Settings,
    /// Simulate at most this many points of an input, the baseline among them
    #[arg(long, value_name = "N")]
    points: Option<NonZeroUsize>,
    /// End an input's search after this long, as in 30, 30s or 2m, and give the best so far
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    time: Option<Duration>,
    /// Simulate every point of the grid
    #[arg(long)]
    exhaustive: bool,
    /// Also try the bundled proposals for layouts that no GPU has
    #[arg(long)]
    proposals: bool,
    /// Also try this proposed layout, a file or a bundled one's name; may be repeated
    #[arg(long = "layout", value_name = "FILE")]
    layouts: Vec<String>,
    /// Host threads, on which no result depends [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    ranges: super::ranges::Arguments,
    /// Write a page with the verdict, the points and a plot of pressure against cycles
    #[arg(long, value_name = "FILE.html", value_parser = ending_in("html"))]
    report: Option<PathBuf>,
}

fn duration(text: &str) -> Result<Duration> {
    let units = [
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("", 1.0),
    ];
    let seconds = units.into_iter().find_map(|(suffix, unit)| {
        Some(unit * text.trim().strip_suffix(suffix)?.parse::<f64>().ok()?)
    });
    let duration = seconds.and_then(|own| Duration::try_from_secs_f64(own).ok());
    duration.context("write a time such as 30, 30s or 2m")
}

impl Arguments {
    fn request(&self, ranges: Scope) -> Result<Request> {
        Ok(Request {
            input: self.input.clone(),
            platform: self.platform.clone(),
            settings: self.settings.all(),
            layouts: tune::layouts(self.proposals, &self.layouts)?,
            is_exhaustive: self.exhaustive,
            points: self.points.map(NonZeroUsize::get),
            time: self.time,
            ranges,
            host_threads: options(Mode::Timed, self.threads).host_threads,
        })
    }
}

/// The words with which `eusim run` takes the same input.
pub(super) fn run_options(request: &Request) -> Vec<String> {
    // A name that starts with a dash would be taken for an option.
    let folder = match request.input.to_string_lossy().starts_with('-') {
        true => Path::new("."),
        false => Path::new(""),
    };
    let mut words = vec![folder.join(&request.input).display().to_string()];
    words.extend((request.platform.iter()).flat_map(|own| ["--platform".to_owned(), own.clone()]));
    words.extend((request.settings.iter()).flat_map(|own| ["--set".to_owned(), own.clone()]));
    words
}

pub fn tune(arguments: &Arguments, output: Output) -> Result<Status> {
    let (path, page) = (&arguments.input, arguments.report.as_ref());
    if let Some(batch) = arguments.folder.batch(path) {
        ensure!(
            page.is_none(),
            "--report is for one input, and goes with neither a folder nor --output"
        );
        return folder::tune(
            &batch,
            &arguments.request(arguments.ranges.for_folder())?,
            output,
        );
    }
    let request = arguments.request(arguments.ranges.for_one_input())?;
    let outputs = Vec::from_iter(Destination::of("--report", Kind::Page, page));
    destination::check(&outputs, || {
        let named = Named::by(path, request.platform.as_deref(), &request.settings);
        let layouts = request.layouts.iter().map(PathBuf::from);
        (named.files.into_iter().chain(layouts).chain([path.clone()])).collect()
    })?;
    let line = ProgressLine::new(format!("preparing {}", path.display()));
    let tuning = tune::run(&request, &|state| {
        line.set_title(format!("{}: {state}", path.display()))
    })?;
    drop(line);

    let (report, delivery) = (
        TuneReport::new(&tuning, &run_options(&request)),
        Delivery::default(),
    );
    delivery.note(output.print(&report));
    if let Some(page) = page {
        let heading = Heading {
            command: "tune",
            subject: path.display().to_string(),
            settings: request.settings,
        };
        delivery.text(page, tune_page(&report, &heading));
    }
    Ok(delivery.status(Status::of(tuning.verdict != Verdict::Failed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_in_seconds_unless_it_has_a_unit() {
        let millis = |text| duration(text).ok().map(|own| own.as_millis());
        let read = ["1.5", "30s", "2m", "250ms"].map(millis);
        assert_eq!(read, [1500, 30_000, 120_000, 250].map(Some));
        assert_eq!(["-1", "inf", "nan", "soon", ""].map(millis), [None; 5]);
    }
}
