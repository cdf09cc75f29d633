//! The options of every command that simulates.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use eusim_check::trace::Choice;
use eusim_dispatch::Monitor;
use eusim_run::record::Buffers;
use eusim_run::{Mode, Options, Plan};

use super::delivery::Delivery;
use super::destination::{Destination, Kind};
use super::files::Files;
use super::shown::Shown;
use crate::report::{Heading, RunReport};

/// The options that change an input.
#[derive(Clone, clap::Args)]
pub struct Settings {
    /// Replace a scenario, state or machine value, as in machine.subslices=2
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Take this dispatch of a program or a capture, in full, and set the state of no other
    #[arg(long, value_name = "NUMBER")]
    dispatch: Option<u64>,
}

impl Settings {
    /// Every setting as `KEY=VALUE`, with `--dispatch` last.
    pub fn all(&self) -> Vec<String> {
        let dispatch = self.dispatch.map(|number| format!("dispatch={number}"));
        self.set.iter().cloned().chain(dispatch).collect()
    }
}

/// The options of a run, by default with a host thread for each CPU.
pub fn options(mode: Mode, threads: Option<NonZeroUsize>) -> Options {
    let threads = threads.map_or_else(std::thread::available_parallelism, Ok);
    Options {
        mode,
        host_threads: threads.map_or(1, NonZeroUsize::get),
    }
}

#[derive(clap::Args)]
pub struct Simulation {
    #[command(flatten)]
    pub settings: Settings,
    /// Host threads, on which no result depends [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    shown: Shown,
    /// Save render targets as PNG in a folder, and the buffers of a scenario or a capture
    #[arg(long, value_name = "FOLDER")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub files: Files,
}

impl Simulation {
    pub fn shown(&self) -> Option<Choice> {
        self.shown.choice()
    }

    pub fn plan(&self, mode: Mode, monitor: Option<Arc<dyn Monitor>>) -> Result<Plan> {
        self.shown.check()?;
        Ok(Plan {
            shown: self.shown(),
            keeps_pictures: self.save.is_some() || self.files.page().is_some(),
            compiles_for_lines: mode != Mode::Functional,
            keeps_buffers: self.save.is_some(),
            recorder: self.files.recorder(mode)?,
            monitor,
            runs_as_compiled: true,
            ..options(mode, self.threads).into()
        })
    }

    pub fn destinations(&self) -> Vec<Destination> {
        let folder = Destination::of("--save", Kind::Folder, self.save.as_ref());
        self.files.destinations().chain(folder).collect()
    }

    pub fn save_buffers(&self, delivery: &Delivery, buffers: &Buffers) {
        for (folder, name) in self
            .save
            .iter()
            .flat_map(|own| buffers.names().map(move |name| (own, name)))
        {
            delivery.file(&folder.join(format!("{name}.bin")), |file| {
                buffers.save(name, file)
            });
        }
    }

    /// Writes every file that was asked for. `command` is eusim's, and `subject` is what it ran.
    pub fn write(
        &self,
        delivery: &Delivery,
        (command, subject): (&'static str, String),
        report: &RunReport,
    ) {
        self.save_buffers(delivery, &report.record.buffers);
        if let Some(folder) = &self.save {
            for own in report.record.pictures() {
                delivery.file(&folder.join(own.file_name), |file| {
                    own.picture.write_png(file)
                });
            }
        }
        let settings = self.settings.all();
        (self.files).write(
            delivery,
            &Heading {
                command,
                subject,
                settings,
            },
            report,
        );
    }
}
