//! The options of every command that simulates.

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use eusim_check::trace::Choice;
use eusim_dispatch::Monitor;
use eusim_run::driven::{Log, Plan};
use eusim_run::{Mode, Options};

use super::delivery::Delivery;
use super::destination::{Destination, Kind};
use super::files::Files;
use crate::report::Heading;

#[derive(clap::Args)]
pub struct Simulation {
    /// Replace a scenario, state or machine value, as in machine.subslices=2
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Host threads, on which no result depends [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Report in full on this dispatch of a program or a capture, and set the state of no other
    #[arg(long, value_name = "NUMBER")]
    pub dispatch: Option<u64>,
    /// Show the registers with which a thread starts: GROUP[,Y,Z][/THREAD]
    #[arg(long, value_name = "THREAD", value_parser = thread, conflicts_with = "follow")]
    dump: Option<Choice>,
    /// Show those, and then each instruction with what it wrote
    #[arg(long, value_name = "THREAD", value_parser = thread)]
    follow: Option<Choice>,
    /// Save render targets as PNG in a folder, and the buffers of a scenario or a capture
    #[arg(long, value_name = "FOLDER")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub files: Files,
}

fn thread(text: &str) -> Result<Choice> {
    let (group, thread) = text.split_once('/').unwrap_or((text, "0"));
    let ids: Vec<u32> = group.split(',').map(str::parse).collect::<Result<_, _>>()?;
    ensure!(ids.len() <= 3, "a group has at most three IDs");
    Ok(Choice {
        group: [0, 1, 2].map(|axis| ids.get(axis).copied()),
        thread: thread.parse()?,
        with_steps: false,
    })
}

impl Simulation {
    pub fn shown(&self) -> Option<Choice> {
        self.follow
            .map(|choice| Choice {
                with_steps: true,
                ..choice
            })
            .or(self.dump)
    }

    pub fn options(&self, mode: Mode) -> Options {
        let threads = self
            .threads
            .map_or_else(std::thread::available_parallelism, Ok);
        Options {
            mode,
            host_threads: threads.map_or(1, NonZeroUsize::get),
        }
    }

    pub fn plan(&self, mode: Mode, monitor: Option<Arc<dyn Monitor>>) -> Result<Plan> {
        Ok(Plan {
            options: self.options(mode),
            settings: self.set.clone(),
            chosen: self.dispatch,
            shown: self.shown(),
            keeps_pictures: self.save.is_some() || self.files.page().is_some(),
            recorder: self.files.recorder(mode)?,
            monitor,
        })
    }

    pub fn heading(&self, command: &'static str, subject: String) -> Heading {
        let dispatch = self.dispatch.map(|number| format!("--dispatch {number}"));
        Heading {
            command,
            subject,
            settings: self.set.iter().cloned().chain(dispatch).collect(),
        }
    }

    pub fn destinations(&self) -> Vec<Destination> {
        let folder = Destination::of("--save", Kind::Folder, self.save.as_ref());
        self.files.destinations().chain(folder).collect()
    }

    /// Does nothing without `--save`.
    pub fn save_file(
        &self,
        delivery: &Delivery,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) {
        if let Some(folder) = &self.save {
            delivery.file(&folder.join(name), write);
        }
    }

    pub fn save_pictures(&self, delivery: &Delivery, log: &Log) {
        for drawn in &log.pictures {
            let name = format!("draw{}-target{}.png", drawn.draw, drawn.index);
            self.save_file(delivery, &name, |file| drawn.picture.write_png(file));
        }
    }

    pub fn check_chosen(&self, log: &Log) -> Result<()> {
        ensure!(
            self.shown().is_none() || !log.traces.is_empty(),
            "no such thread ran{}",
            if self.dispatch.is_none() {
                " in dispatch 0; choose another with --dispatch"
            } else {
                ""
            }
        );
        if let Some(chosen) = self.dispatch {
            ensure!(
                chosen < log.dispatches,
                "there is no dispatch {chosen}: there are {}, numbered from 0",
                log.dispatches
            );
        }
        Ok(())
    }
}
