//! The options of every command that simulates.

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use eusim_check::trace::Choice;
use eusim_device::write_whole;
use eusim_run::driven::{Log, Plan, Progress};
use eusim_run::{Mode, Options};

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

    pub fn plan(&self, mode: Mode, progress: Progress) -> Result<Plan> {
        Ok(Plan {
            options: self.options(mode),
            settings: self.set.clone(),
            chosen: self.dispatch,
            shown: self.shown(),
            keeps_pictures: self.save.is_some() || self.files.page().is_some(),
            recorder: self.files.recorder(mode)?,
            progress,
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

    /// Does nothing without `--save`.
    pub fn save_file(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let Some(folder) = &self.save else {
            return Ok(());
        };
        ensure!(
            !name.contains(['/', '\\']),
            "`{name}` cannot be saved: it is no file name"
        );
        let path = folder.join(name);
        write_whole(&path, write).with_context(|| path.display().to_string())
    }

    pub fn save_pictures(&self, log: &Log) -> Result<()> {
        log.pictures
            .values()
            .try_for_each(|(draw, index, picture)| {
                self.save_file(&format!("draw{draw}-target{index}.png"), |file| {
                    picture.write_png(file)
                })
            })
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
