//! The widths of one fragment shader, side by side.

use indicatif::HumanCount;

use super::dispatch::{DispatchReport, PackingReport};
use super::lanes::Lanes;
use super::limiter;
use super::rebound;
use super::text::{Columns, percent};

pub fn side_by_side(widths: &[DispatchReport]) -> Columns {
    let mut table = Columns::new();
    let mut row = |label: &str, cell: &dyn Fn(&DispatchReport) -> String| {
        table.row(std::iter::once(label.to_owned()).chain(widths.iter().map(cell)));
    };
    let lanes = |width: &DispatchReport| match width.packing {
        PackingReport::Lanes { lanes } => lanes,
        PackingReport::Groups { .. } => Lanes::default(),
    };
    row("", &|width| {
        let simd = width.title.simd.unwrap_or(0);
        format!("SIMD{simd}{}", lanes(width).sharing())
    });
    row("Payload", &|width| {
        let each = lanes(width).payload_bytes_per_invocation;
        format!("{} B, {each:.1} B a pixel", width.payload_bytes.0)
    });
    row("Peak registers", &|width| {
        width.code.pressure.peak.0.to_string()
    });
    if widths.iter().any(|width| width.rebound.is_some()) {
        row("Rebound with", &|width| {
            width.rebound.as_ref().map_or("-".into(), |summary| {
                rebound::changes(summary).replace(", ", "\n")
            })
        });
    }
    row("Useful lanes", &|width| {
        percent(lanes(width).useful_share())
    });
    row("Threads", &|width| HumanCount(width.threads).to_string());
    row("Instructions", &|width| {
        HumanCount(width.instructions).to_string()
    });
    row("Cycles", &|width| {
        width.timing.as_ref().map_or("-".into(), |timing| {
            HumanCount(timing.counted.cycles).to_string()
        })
    });
    row("Limited by", &|width| {
        limiter::cell(width.limiter.as_ref().map(|own| own.limiter.limit))
    });
    row("Picture", &|width| {
        let targets = width
            .targets
            .iter()
            .map(|target| format!("{}\n{}", target.checksum, target.thumbnail));
        targets.collect::<Vec<_>>().join("\n")
    });
    table
}
