//! What rebinding did to a shader, with the two costs of a payload apart.

use eusim_core::state::Stage;
use eusim_rebind::{Added, Costs, Summary};
use eusim_run::record::Kernel;
use serde::Serialize;

use super::text::{Columns, count, list};

/// What became of one of a driver's kernels.
#[derive(Serialize)]
pub struct Rebinding {
    kernel: String,
    #[serde(skip)]
    full_name: String,
    stage: Stage,
    simd: u32,
    #[serde(flatten)]
    verdict: Verdict,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Rebound(Summary),
    /// Why the kernel ran as it was compiled.
    Refused(String),
}

impl Rebinding {
    pub fn new(kernel: &Kernel) -> Option<Self> {
        Some(Self {
            kernel: kernel.name.clone(),
            full_name: kernel.full_name(),
            stage: kernel.layout.stage,
            simd: kernel.layout.simd.lanes(),
            verdict: match kernel.rebinding.as_ref()? {
                Ok(summary) => Verdict::Rebound(*summary),
                Err(refusal) => Verdict::Refused(refusal.to_string()),
            },
        })
    }

    pub fn table(all: &[Self]) -> Columns {
        let mut table = Columns::new();
        table.row(["Kernel", "SIMD", "Payload bytes", "Peak", "Rebound with"]);
        for own in all {
            let [payload, peak, with] = match &own.verdict {
                Verdict::Rebound(summary) => [
                    change(summary, |costs| costs.delivered.0),
                    change(summary, |costs| costs.peak.0),
                    changes(summary),
                ],
                Verdict::Refused(cause) => ["-".into(), "-".into(), format!("refused: {cause}")],
            };
            table.row([
                &own.full_name,
                &own.simd.to_string(),
                &payload,
                &peak,
                &with,
            ]);
        }
        table
    }
}

fn change(summary: &Summary, figure: impl Fn(&Costs) -> u32) -> String {
    match [&summary.before, &summary.after].map(figure) {
        [before, after] if before == after => after.to_string(),
        [before, after] => format!("{after} (was {before})"),
    }
}

pub fn changes(summary: &Summary) -> String {
    let hardware = if summary.hypothetical {
        ", HYPOTHETICAL hardware"
    } else {
        ""
    };
    additions(summary.added) + hardware
}

fn additions(added: Added) -> String {
    let counts = [
        (added.loads, "load"),
        (added.moves, "move"),
        (added.unpacks, "unpacking instruction"),
        (added.spills, "spill"),
        (added.fills, "fill"),
        (added.recomputed, "recomputed value"),
        (added.unspilled, "removed scratch message"),
        (added.reordered, "reordered instruction"),
    ];
    let made = counts.into_iter().filter(|&(number, _)| number > 0);
    match added == Added::default() {
        true => "nothing added".to_owned(),
        false => list(made.map(|(number, what)| count(number, what))),
    }
}

pub fn describe(summary: &Summary, facts: &mut Columns) {
    let hardware = if summary.hypothetical {
        "\nHYPOTHETICAL hardware: no GPU delivers this layout"
    } else {
        ""
    };
    facts.fact(
        "Rebound",
        format!(
            "to {} registers and {} threads an EU, with {}{hardware}",
            summary.budget.0,
            summary.threads_per_eu,
            additions(summary.added)
        ),
    );
    let rest = match summary.is_trimmed && !summary.hypothetical && summary.after.unread.0 > 0 {
        true => {
            "\nNo state leaves those out. `--set rebind.layout=read-only` shows hardware that could."
        }
        false => "",
    };
    facts.fact(
        "Delivery",
        format!(
            "{} bytes in {} cycles; {} bytes are never read{rest}",
            change(summary, |costs| costs.delivered.0),
            change(summary, |costs| costs.delivery_cycles),
            change(summary, |costs| costs.unread.0),
        ),
    );
    if summary.before.loaded.size.0 > 0 {
        facts.fact(
            "Prologue",
            format!(
                "loads {} bytes, and holds {} registers; {} bytes are never read",
                change(summary, |costs| costs.loaded.size.0),
                change(summary, |costs| costs.loaded.held.0),
                change(summary, |costs| costs.loaded.unread.0),
            ),
        );
    }
    facts.fact(
        "Held",
        format!(
            "{} registers of payload at the start, and {} at a peak of {}",
            change(summary, |costs| costs.held_at_start.0),
            change(summary, |costs| costs.held_at_peak.0),
            change(summary, |costs| costs.peak.0),
        ),
    );
}
