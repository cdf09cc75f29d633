//! `eusim calibrate`.
//!
//! `--json` prints `file`, `platform`, `device`, `probes` and `parameters`. A parameter has `key`,
//! `built_in`, `probe`, and one of `measured`, `reported` and `inherited`.

use std::fmt;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use eusim_run::calibrate::{Calibration, Outcome, Step};
use serde::Serialize;

use super::Output;
use super::delivery::Delivery;
use super::destination::{self, Destination, Kind};
use super::status::Status;
use crate::report::write_table;

#[derive(clap::Args)]
pub struct Arguments {
    /// The GPU's platform or device, which the file inherits from; by default, that of its PCI ID
    #[arg(long)]
    platform: Option<String>,
    /// The machine file to write
    #[arg(short, long, value_name = "FILE.toml")]
    output: PathBuf,
}

#[derive(Serialize)]
struct Calibrated {
    file: String,
    #[serde(flatten)]
    calibration: Calibration,
}

pub fn calibrate(arguments: &Arguments, output: Output) -> Result<Status> {
    let path = &arguments.output;
    let file = path.display().to_string();
    ensure!(
        file.ends_with(".toml"),
        "{file}: a machine file's name must end in .toml, or `--platform` takes it for a platform's"
    );
    let outputs = Destination::of("--output", Kind::Calibration, Some(path));
    destination::check(outputs.as_slice(), Vec::new)?;
    let calibration = eusim_run::calibrate::calibrate(arguments.platform.as_deref(), &show)?;
    let delivery = Delivery::default();
    delivery.text(path, Ok(calibration.to_toml()));
    let report = Calibrated { file, calibration };
    output.print(&report)?;
    Ok(delivery.status(Status::FINE))
}

fn show(step: Step) {
    let line = match step {
        Step::Started { renderer } => format!("Probing {renderer}"),
        Step::Measured { figure, number, of } => {
            let (name, cycles, unit) = (figure.probe, significant(figure.cycles), figure.unit);
            format!("[{number:2}/{of}] {name}: {cycles} cycles for each {unit}")
        }
        Step::Fitting { pass } => format!("Solving the model for these figures, pass {pass}"),
        Step::Judging => "Finding which values they pin".into(),
    };
    // A closed standard error is no reason to fail.
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A number with three significant digits, or all of its whole ones.
fn significant(number: f64) -> String {
    let decimals = (2.0 - number.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{number:.decimals$}")
}

impl fmt::Display for Calibrated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Calibration {
            platform,
            device,
            parameters,
            probes,
        } = &self.calibration;
        let (renderer, id, driver) = (&device.renderer, &device.pci_id, &device.driver);
        writeln!(f, "{renderer}, {id}, as {platform}")?;
        writeln!(f, "OpenGL {driver}, on {}\n", device.kernel_driver)?;

        let heading = |names: [&str; 5]| names.map(String::from).to_vec();
        let rows = probes.iter().map(|own| {
            let figure = &own.figure;
            vec![
                figure.probe.into(),
                significant(figure.cycles),
                format!("±{:.1}%", 100.0 * figure.uncertainty / figure.cycles.abs()),
                significant(own.model_cycles),
                figure.unit.into(),
            ]
        });
        let names = heading(["Probe", "Cycles", "", "In the model", "For each"]);
        write_table(f, [names].into_iter().chain(rows))?;
        writeln!(f)?;

        let rows = parameters.iter().map(|own| {
            let (value, from) = match own.outcome {
                Outcome::Measured(value) => (Some(value), own.probe.unwrap_or_default().into()),
                Outcome::Reported(value) => (Some(value), "the driver".into()),
                Outcome::Inherited(doubt) => (None, format!("inherited: {doubt}")),
            };
            let change = value.filter(|&value| value != own.built_in).map(|value| {
                format!(
                    "{:+.0}%",
                    100.0 * (f64::from(value) / f64::from(own.built_in) - 1.0)
                )
            });
            let value = value.map_or("-".into(), |value| value.to_string());
            vec![
                own.key.into(),
                own.built_in.to_string(),
                value,
                change.unwrap_or_default(),
                from,
            ]
        });
        let names = heading(["Key", "Built in", "Measured", "", "From"]);
        write_table(f, [names].into_iter().chain(rows))?;
        writeln!(f)?;

        match (device.actual_clock_mhz, device.most_clock_mhz) {
            (Some([least, most]), _) if least < most - most / 20 => writeln!(
                f,
                "The clock moved from {least} to {most} MHz. For steadier figures, set its least to its most."
            )?,
            (Some(_), _) => {}
            (None, Some(most)) => writeln!(
                f,
                "The actual clock cannot be read, so it is taken to be the highest, {most} MHz."
            )?,
            (None, None) => writeln!(
                f,
                "The clock cannot be read, so every figure assumes that of {platform}."
            )?,
        }
        writeln!(f, "Use it as `--platform {}`.", self.file)
    }
}
