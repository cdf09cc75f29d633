//! What one input of a folder came to, in brief.

use eusim_run::record::{Results, StopKind, ValueDifference};
use eusim_run::sweep::{Point, Status, Sweep};
use eusim_run::tune::Tuning;
use eusim_run::{Record, amd};
use serde::{Deserialize, Serialize};

use crate::report::InspectReport;
use crate::report::tune::Tuned;

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// Why the status is not `Ok`.
    pub reason: Option<String>,
    /// Why the run says little about the shader.
    pub cautions: Vec<String>,
    /// Of a scenario's widths, or of a sweep's points, the cost is that of the fastest.
    pub cycles: Option<u64>,
    pub seconds: Option<f64>,
    /// The instructions that all threads executed.
    pub instructions: Option<u64>,
    /// The instructions in the largest kernel's code, and the highest pressure of any kernel.
    pub code_instructions: Option<u32>,
    pub peak_registers: Option<u32>,
    /// The resource that bounds the fastest width or point, or most of a program's cycles.
    pub limiter: Option<String>,
    /// Whether a kernel got a layout that no GPU delivers, and one that narrows or computes floats.
    /// Of a sweep, these hold if they do at any point.
    #[serde(default)]
    pub hypothetical: bool,
    #[serde(default)]
    pub inexact: bool,
    /// How a rebinding's results compare with the compiled code's; of a sweep, where they differ most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub results: Option<Results>,
    /// A sweep's points that ran soundly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<PointCost>,
    #[serde(flatten)]
    pub tuned: Option<Tuned>,
}

#[derive(Serialize, Deserialize)]
pub struct PointCost {
    pub point: String,
    pub cycles: Option<u64>,
    pub seconds: Option<f64>,
    pub instructions: u64,
    #[serde(default)]
    pub hypothetical: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest_difference: Option<ValueDifference>,
}

impl Outcome {
    pub fn refused(reason: String) -> Self {
        Self {
            status: Status::Refused,
            reason: Some(reason),
            ..Self::default()
        }
    }

    pub fn of_run(record: &Record) -> Self {
        let cautions = Vec::from_iter(record.cautions.iter().map(|own| own.message.clone()));
        if let Some(stop) = &record.stopped {
            let finding = record.failure().map(|own| own + "\nThe run then stopped: ");
            return Self {
                status: match stop.kind {
                    StopKind::Refused => Status::Refused,
                    _ => Status::Stopped,
                },
                reason: Some(finding.unwrap_or_default() + &stop.message),
                cautions,
                ..Self::default()
            };
        }
        let (fastest, cycles) = (record.fastest_width(), record.needed_cycles());
        let code = Vec::from_iter(record.profiles.iter().map(|own| own.kernel.analysis()));
        Self {
            status: match record.passed() {
                true => Status::Ok,
                false => Status::Failed,
            },
            reason: record.failure(),
            cautions,
            cycles,
            seconds: cycles.map(|own| own as f64 / (f64::from(record.machine.clock_mhz) * 1e6)),
            instructions: Some(fastest.map_or(record.instructions(), |row| row.instructions)),
            code_instructions: code.iter().map(|own| own.usage.instructions).max(),
            peak_registers: code.iter().map(|own| own.pressure.peak.live.0).max(),
            limiter: record.limiter().map(|own| own.code().to_owned()),
            hypothetical: record.is_hypothetical(),
            inexact: record.is_inexact(),
            results: record.results.clone(),
            ..Self::default()
        }
    }

    pub fn of_waves(record: &amd::Record) -> Self {
        let failure = record.failure();
        let (status, reason) = match &record.stopped {
            Some(stop) => (Status::Stopped, failure.or(Some(stop.message.clone()))),
            None => (
                failure.as_ref().map_or(Status::Ok, |_| Status::Failed),
                failure,
            ),
        };
        Self {
            status,
            reason,
            instructions: record
                .stopped
                .is_none()
                .then_some(record.counters.instructions),
            ..Self::of_wave_code(std::slice::from_ref(&record.code))
        }
    }

    /// The pressure is that of the VGPRs.
    pub fn of_wave_code(all: &[amd::Code]) -> Self {
        Self {
            code_instructions: all.iter().map(|own| own.costs.code_instructions).max(),
            peak_registers: all.iter().map(|own| own.costs.peak_vgprs.live).max(),
            ..Self::default()
        }
    }

    pub fn of_inspection(report: &InspectReport) -> Self {
        Self {
            code_instructions: report.code().map(|own| own.usage.instructions).max(),
            peak_registers: report.code().map(|own| own.pressure.peak.0).max(),
            ..Self::default()
        }
    }

    /// The costs are the baseline's.
    pub fn of_tuning(tuning: &Tuning) -> Self {
        let run = tuning.baseline.run.as_ref();
        Self {
            status: tuning.baseline.status,
            reason: tuning.baseline.reason.clone(),
            cautions: Vec::from_iter(tuning.cautions.iter().map(|own| own.message.clone())),
            cycles: run.map(|own| own.cycles),
            seconds: run.map(|own| own.cycles as f64 / (f64::from(tuning.clock_mhz) * 1e6)),
            instructions: run.map(|own| own.instructions),
            peak_registers: run.map(|own| own.peak_registers),
            limiter: run.map(|own| own.limiter.code().to_owned()),
            tuned: Tuned::new(tuning),
            ..Self::default()
        }
    }

    pub fn of_sweep(sweep: &Sweep) -> Self {
        let points = || sweep.points.iter();
        let sound = points().filter(|point| point.status == Status::Ok);
        let sound = Vec::from_iter(sound.filter_map(|own| Some((own, own.measures.as_ref()?))));
        // As in any sweep, a refused point is a fault only if all are.
        let is_wrong = |point: &&Point| !matches!(point.status, Status::Ok | Status::Refused);
        let wrong = points().find(is_wrong);
        let wrong = wrong.or(points().next().filter(|_| sound.is_empty()));
        let fastest = sound.iter().map(|&(_, measures)| measures).min_by(|a, b| {
            let by_time = a
                .seconds
                .unwrap_or(0.0)
                .total_cmp(&b.seconds.unwrap_or(0.0));
            by_time.then(a.instructions.cmp(&b.instructions))
        });
        let costs = sound.iter().map(|(point, measures)| PointCost {
            point: point.title(sweep.grid_axes()),
            cycles: measures.cycles,
            seconds: measures.seconds,
            instructions: measures.instructions,
            hypothetical: point.hypothetical,
            largest_difference: point.largest_difference().cloned(),
        });
        let results = points().filter_map(|point| point.results.as_ref());
        let size = |own: &Results| own.largest().map_or(-1.0, ValueDifference::size);
        Self {
            status: wrong.map_or(Status::Ok, |point| point.status),
            reason: wrong.map(|point| {
                let reason = point.reason.as_deref().unwrap_or_default();
                format!("at {}: {reason}", point.title(&sweep.axes))
            }),
            cycles: fastest.and_then(|own| own.cycles),
            seconds: fastest.and_then(|own| own.seconds),
            instructions: fastest.map(|own| own.instructions),
            code_instructions: fastest.map(|own| own.code_instructions),
            peak_registers: fastest.map(|own| own.peak_registers),
            limiter: fastest.and_then(|own| own.limiter.clone()),
            hypothetical: points().any(|point| point.hypothetical),
            inexact: points().any(|point| point.inexact),
            results: results.max_by(|a, b| size(a).total_cmp(&size(b))).cloned(),
            points: costs.collect(),
            ..Self::default()
        }
    }
}
