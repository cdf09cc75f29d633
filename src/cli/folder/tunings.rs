//! `eusim tune` on folders.

use anyhow::Result;
use eusim_run::Input;
use eusim_run::batch::Checkpoints;
use eusim_run::tune::{self, Request};

use super::runs::resume;
use super::{Batch, Common};
use crate::cli::Output;
use crate::cli::status::Status;
use crate::cli::tune::run_options;
use crate::report::{Outcome, TuneReport};

/// Tunes each input as `request` tunes its one, with the same budgets for each.
pub fn tune(batch: &Batch, request: &Request, output: Output) -> Result<Status> {
    let common = Common {
        platform: request.platform.as_deref(),
        settings: &request.settings,
        host_threads: request.host_threads,
    };
    let checkpoints = Checkpoints::new("inputs");
    let layouts = Vec::from_iter(request.layouts.iter().map(|own| std::fs::read(own).ok()));
    batch.run(&common, output, |job| {
        let own = |host_threads| Request {
            input: job.path.to_owned(),
            host_threads,
            ..request.clone()
        };
        let input = Input::load(job.path, common.platform, common.settings)?;
        let checkpoint = checkpoints.of_input(&input, &(own(0), &layouts, job.result))?;
        let request = own(job.host_threads);
        resume(job, (&checkpoints, checkpoint), || {
            let tuning = tune::run_loaded(&request, input, &|_| ())?;
            let json = Output::json(&TuneReport::new(&tuning, &run_options(&request)))?;
            Ok((Outcome::of_tuning(&tuning), json))
        })
    })
}
