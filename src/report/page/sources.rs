//! A run's page, from each thing that can be run.

use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_dispatch::Timeline;
use eusim_run::driven::Log;
use eusim_run::recording::Recording;
use eusim_run::{Outcome, Simulation};

use super::{Heading, Kernel, RunPage};
use crate::report::{DrivenReport, RunReport};

fn of_no_kernel(findings: &[Finding]) -> Vec<(&str, &Finding)> {
    findings.iter().map(|finding| ("", finding)).collect()
}

impl<'a> RunPage<'a> {
    fn new(heading: Heading, machine: &'a Machine, kernels: Vec<Kernel<'a>>) -> Self {
        Self {
            heading,
            machine,
            kernels,
            program: None,
            findings: None,
            advice: Vec::new(),
            results: Vec::new(),
            pictures: Vec::new(),
            stopped: None,
        }
    }

    /// `timelines` has one for each dispatch, or none.
    pub fn of_outcome(
        heading: Heading,
        outcome: &'a Outcome,
        report: &'a RunReport,
        timelines: &'a [Timeline],
    ) -> Self {
        let dispatches = outcome.dispatches.iter().enumerate();
        let kernels = dispatches.map(|(at, ran)| Kernel::of_outcome(ran, timelines.get(at)));
        let pictures = outcome.dispatches.iter().flat_map(|ran| {
            let targets = ran.targets.iter();
            targets.map(|(index, own)| (format!("{}, target {index}", ran.layout.simd), own))
        });
        let held = outcome.expectations.iter().map(|own| own.held());
        let held = held.chain(outcome.printed.assertion_failed.then_some(false));
        Self {
            findings: report.checked.then(|| of_no_kernel(&outcome.findings)),
            advice: of_no_kernel(&report.advice),
            results: held.zip(report.verdicts()).collect(),
            pictures: pictures.collect(),
            ..Self::new(heading, &outcome.machine, kernels.collect())
        }
    }

    /// Of a scenario that did not come to its end.
    pub fn of_stopped(
        heading: Heading,
        machine: &'a Machine,
        (cause, findings): (String, &'a [Finding]),
        simulations: &'a [Simulation],
        timelines: &'a [Timeline],
    ) -> Self {
        let simulations = simulations.iter().enumerate();
        let kernels = simulations.map(|(at, own)| Kernel::of_simulation(own, timelines.get(at)));
        Self {
            findings: (!findings.is_empty()).then(|| of_no_kernel(findings)),
            stopped: Some(cause),
            ..Self::new(heading, machine, kernels.collect())
        }
    }

    /// Of a program or a capture.
    pub fn of_log(
        heading: Heading,
        machine: &'a Machine,
        log: &'a Log,
        report: &'a DrivenReport,
    ) -> Self {
        let findings = report.findings.iter();
        let findings = findings.map(|found| (found.kernel.as_str(), &found.finding));
        let mut pictures: Vec<_> = log.pictures.iter().collect();
        pictures.sort_by_key(|drawn| (std::cmp::Reverse(drawn.draw), drawn.index));
        let pictures = pictures.into_iter();
        Self {
            program: Some(&log.recording),
            findings: report.checked.then(|| findings.collect()),
            pictures: pictures
                .map(|own| {
                    (
                        format!("Draw {}, target {}", own.draw, own.index),
                        &own.picture,
                    )
                })
                .collect(),
            stopped: report.stopped.clone(),
            ..Self::new(heading, machine, Kernel::of_log(log).collect())
        }
    }

    /// A scenario's timelines, end to end.
    pub fn recording(&self, timelines: &[Timeline]) -> Recording {
        let mut recording = Recording::default();
        for ((number, kernel), timeline) in (0..).zip(&self.kernels).zip(timelines) {
            recording.add(number, vec![kernel.title()], &mut timeline.clone());
        }
        recording
    }
}
