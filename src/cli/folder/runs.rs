//! `eusim run` and `eusim check` on folders.

use anyhow::Result;
use eusim_run::batch::{Checkpoint, Checkpoints};
use eusim_run::ranges::Scope;
use eusim_run::{Input, Mode, Options, Plan, amd};
use serde::{Deserialize, Serialize};

use super::{Batch, Common, Done, Job};
use crate::cli::Output;
use crate::cli::status::Status;
use crate::report::{Outcome, RunReport, WaveRun};

/// What a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct Saved {
    outcome: Outcome,
    /// The CRC-32 of the result. If its file is gone or holds anything else, the input runs again.
    checksum: u32,
}

pub fn run(
    batch: &Batch,
    common: &Common,
    (mode, ranges): (Mode, Scope),
    output: Output,
) -> Result<Status> {
    let checkpoints = Checkpoints::new("inputs");
    batch.run(common, output, |job| {
        if let Some(scenario) = amd::Scenario::load(job.path, common.platform, common.settings)? {
            let record = scenario.run(
                &Options {
                    mode,
                    host_threads: 1,
                }
                .into(),
            )?;
            return Ok(Done {
                outcome: Outcome::of_waves(&record),
                json: Some(Output::json(&WaveRun::new(&record))?),
                ..Done::default()
            });
        }
        let input = Input::load(job.path, common.platform, common.settings)?;
        let checkpoint =
            checkpoints.of_input(&input, &(mode, ranges, common.settings, job.result))?;
        resume(job, (&checkpoints, checkpoint), || {
            let host_threads = job.host_threads;
            let record = input.run(Plan {
                runs_as_compiled: true,
                ranges,
                ..Options { mode, host_threads }.into()
            })?;
            let json = Output::json(&RunReport::new(&record, true))?;
            Ok((Outcome::of_run(&record), json))
        })
    })
}

/// Takes a job's outcome from its checkpoint, or else from `work`, which also gives the JSON.
pub(super) fn resume(
    job: &Job,
    (checkpoints, checkpoint): (&Checkpoints, Checkpoint),
    work: impl FnOnce() -> Result<(Outcome, String)>,
) -> Result<Done> {
    let is_intact = |saved: &Saved| {
        job.result.is_none_or(|path| {
            std::fs::read(path).is_ok_and(|json| crc32fast::hash(&json) == saved.checksum)
        })
    };
    let (saved, json) = match checkpoint.load().filter(is_intact) {
        Some(saved) => (saved, None),
        None => {
            let (outcome, json) = work()?;
            let checksum = crc32fast::hash(json.as_bytes());
            let saved = Saved { outcome, checksum };
            checkpoints.save(&checkpoint, &saved);
            (saved, Some(json))
        }
    };
    Ok(Done {
        outcome: saved.outcome,
        was_resumed: json.is_none(),
        json,
        // The checkpoint of a written result stays, so that a later run does only what changed.
        checkpoints: Vec::from_iter(job.result.is_none().then_some(checkpoint)),
    })
}
