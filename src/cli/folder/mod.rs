//! Runs a command on each input in folders, and goes on past those that fail.

mod runs;
mod sweeps;
mod tunings;

use std::any::Any;
use std::collections::HashSet;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use eusim_core::interrupt;
use eusim_device::write_whole;
use eusim_run::batch::{self, Checkpoint};
use eusim_run::corpus::{self, Corpus, Member};
use eusim_run::sweep::{Shard, Status as Ending};
use eusim_run::{Named, load_machine};
use serde::Serialize;

use super::Output;
use super::destination::{self, Destination, Kind};
use super::progress::ProgressLine;
use super::results::has_extension;
use super::status::Status;
use crate::report::{FolderReport, Outcome};
pub use runs::run;
pub use sweeps::sweep;
pub use tunings::tune;

#[derive(clap::Args)]
#[group(id = "FolderArguments")]
pub struct Arguments {
    /// More files or folders
    more: Vec<PathBuf>,
    /// Write each input's JSON to this folder, for `eusim diff`, and print a summary
    #[arg(short = 'o', long = "output", value_name = "FOLDER")]
    results: Option<PathBuf>,
    /// Take only the Kth of N parts of the inputs, counting from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl Arguments {
    /// The batch that the command line asks for, unless it is about the one file `first`.
    pub fn batch(&self, first: &Path) -> Option<Batch> {
        let is_batch = first.is_dir()
            || !self.more.is_empty()
            || self.results.is_some()
            || self.shard.is_some();
        is_batch.then(|| Batch {
            roots: [&[first.to_owned()], &self.more[..]].concat(),
            results: self.results.clone(),
            shard: self.shard,
        })
    }
}

pub struct Batch {
    pub roots: Vec<PathBuf>,
    /// The folder that gets a result for each input.
    pub results: Option<PathBuf>,
    pub shard: Option<Shard>,
}

/// What every input of a batch is run with.
pub struct Common<'a> {
    pub platform: Option<&'a str>,
    pub settings: &'a [String],
    pub host_threads: usize,
}

/// One input, and where its result goes.
pub struct Job<'a> {
    pub path: &'a Path,
    pub result: Option<&'a Path>,
    pub host_threads: usize,
}

/// What came of a job.
#[derive(Default)]
pub struct Done {
    pub outcome: Outcome,
    /// The JSON to write. There is none if the result's file is up to date.
    pub json: Option<String>,
    pub was_resumed: bool,
    /// What is saved only until the whole batch has ended.
    pub checkpoints: Vec<Checkpoint>,
}

/// What the progress line shows.
#[derive(Default)]
struct Tally {
    /// The inputs under way, the oldest first.
    running: Vec<PathBuf>,
    done: usize,
    failed: usize,
}

/// The result of an input that gave no report. It takes the place of any earlier result.
#[derive(Serialize)]
struct Refusal<'a> {
    error: &'a str,
}

impl Done {
    fn refused(path: &Path, error: &anyhow::Error) -> Self {
        let (whole, file) = (format!("{error:#}"), format!("{}: ", path.display()));
        let error = whole.strip_prefix(&file).unwrap_or(&whole);
        Self {
            outcome: Outcome::refused(error.to_owned()),
            json: Output::json(&Refusal { error }).ok(),
            ..Self::default()
        }
    }
}

fn panicked(payload: Box<dyn Any + Send>) -> anyhow::Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied());
    let message = message.unwrap_or("it gave no message");
    anyhow!("eusim panicked, which is a bug of its own: {message}")
}

fn note(text: &str) {
    // A closed standard error is no reason to lose the batch.
    let _ = writeln!(std::io::stderr(), "eusim: {text}");
}

impl Batch {
    fn title(&self) -> String {
        match &self.roots[..] {
            [] => String::new(),
            [only] => only.display().to_string(),
            [first, rest @ ..] => format!("{} and {} more", first.display(), rest.len()),
        }
    }

    /// The input's extension stays in the name, which keeps `a.vert` and `a.frag` apart.
    fn result_of(&self, member: &Member) -> Option<PathBuf> {
        let mut path = self.results.as_ref()?.join(&member.name).into_os_string();
        path.push(".json");
        Some(path.into())
    }

    fn check_outputs(&self, corpus: &Corpus, common: &Common) -> Result<()> {
        let Some(folder) = &self.results else {
            return Ok(());
        };
        ensure!(
            folder.is_dir() || !has_extension(folder, "json") && !has_extension(folder, "csv"),
            "{}: --output takes a folder here, and writes a result for each input; \
             for one file, redirect what --json prints",
            folder.display()
        );
        ensure!(
            folder.is_dir() || !folder.exists(),
            "{}: this is not a folder, and --output takes one; was the option's value left out?",
            folder.display()
        );
        let results = corpus.part(self.shard).into_iter();
        let results =
            results.map(|own| Destination::of("--output", Kind::Result, self.result_of(own)));
        destination::check(&Vec::from_iter(results.flatten()), || {
            let paths = corpus.members.iter().map(|member| &member.path);
            let named = |path: &PathBuf| Named::by(path, common.platform, common.settings).files;
            paths
                .clone()
                .flat_map(named)
                .chain(paths.cloned())
                .collect()
        })
    }

    /// Results of inputs that have since gone would count in a diff.
    fn note_strays(&self, corpus: &Corpus) {
        let Some(folder) = &self.results else { return };
        let own = corpus.members.iter().filter_map(|own| self.result_of(own));
        let own = HashSet::<PathBuf>::from_iter(own);
        let files = corpus::walk(folder).flatten().map(|own| own.into_path());
        let strays = files.filter(|path| has_extension(path, "json") && !own.contains(path));
        if let [first, rest @ ..] = &Vec::from_iter(strays)[..] {
            let more = match rest.len() {
                0 => String::new(),
                more => format!(", nor are {more} more"),
            };
            let first = first.display();
            note(&format!(
                "{first} is not of these inputs{more}; `eusim diff` reads all the JSON in a folder"
            ));
        }
    }

    /// Does `work` on each input, writes the results as they come, and prints the summary.
    pub fn run(
        &self,
        common: &Common,
        output: Output,
        work: impl Fn(&Job) -> Result<Done> + Sync,
    ) -> Result<Status> {
        common.platform.map(load_machine).transpose()?;
        let (title, corpus) = (self.title(), Corpus::find(&self.roots)?);
        ensure!(
            !corpus.members.is_empty(),
            "{title}: there is no shader, scenario or capture here"
        );
        self.check_outputs(&corpus, common)?;

        let (line, members) = (ProgressLine::new(title.clone()), corpus.part(self.shard));
        let tally = Mutex::new(Tally::default());
        let show = |change: &dyn Fn(&mut Tally)| {
            let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
            change(&mut tally);
            let Tally {
                running,
                done,
                failed,
            } = &*tally;
            let oldest = running.first().map(|path| format!("; {}", path.display()));
            let (all, oldest) = (members.len(), oldest.unwrap_or_default());
            line.set_title(format!("{done} of {all} inputs, {failed} failed{oldest}"));
        };
        let one = |member: &&Member, host_threads| {
            let _span = tracing::warn_span!("input", file = %member.name.display()).entered();
            show(&|tally| tally.running.push(member.name.clone()));
            let result = self.result_of(member);
            let job = Job {
                path: &member.path,
                result: result.as_deref(),
                host_threads,
            };
            let done = match &member.unreadable {
                Some(cause) => Err(anyhow!("{cause}")),
                None => catch_unwind(AssertUnwindSafe(|| work(&job)))
                    .unwrap_or_else(|payload| Err(panicked(payload))),
            };
            let mut done = done.unwrap_or_else(|error| Done::refused(job.path, &error));
            let written = match (job.result, done.json.take()) {
                (Some(path), Some(json)) if !interrupt::is_requested() => {
                    write_whole(path, |file| file.write_all(json.as_bytes()))
                        .with_context(|| path.display().to_string())
                }
                _ => Ok(()),
            };
            show(&|tally| {
                tally.running.retain(|name| *name != member.name);
                tally.done += 1;
                tally.failed += usize::from(done.outcome.status != Ending::Ok);
            });
            (done, written)
        };
        let all = batch::in_parallel((&members, "inputs"), common.host_threads, &|_, _| (), one);
        drop(line);

        let delivery = super::delivery::Delivery::default();
        let (mut inputs, mut checkpoints, mut resumed) = (Vec::new(), Vec::new(), 0);
        for (member, (done, written)) in members.iter().zip(all.context(title.clone())?) {
            delivery.note(written);
            inputs.push((member.name.display().to_string(), done.outcome));
            checkpoints.extend(done.checkpoints);
            resumed += usize::from(done.was_resumed);
        }
        if resumed > 0 {
            note(&format!("resumed, with {resumed} done before"));
        }
        self.note_strays(&corpus);
        let report = FolderReport::new(title, self.shard, inputs, corpus.other_files.len());
        delivery.note(output.print(&report));
        if delivery.is_whole() {
            checkpoints.into_iter().for_each(Checkpoint::remove);
        }
        // A shard may hold only the bad corner of a good corpus.
        Ok(delivery.status(match self.shard {
            None if report.is_all_refused() => Status::BAD_INPUT,
            _ => Status::of(report.failed == 0),
        }))
    }
}
