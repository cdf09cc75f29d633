//! The study's answers, as tables.

use std::collections::{BTreeMap, BTreeSet};

use eusim_run::ranges::TIE;

use super::Platform;
use super::markdown::{Spread, change, share, table};
use super::measure::{FieldUse, PROPOSALS, Payload, Rebound, Timings, Trial, Width};

/// A field is listed if its unread bytes are this many percent of its stage's payload, on any platform.
const LEAST_PERCENT: usize = 2;

pub fn all(platforms: &[Platform]) -> String {
    let sections = [
        ("Shaders", counts(platforms)),
        (
            "Payload that is never read",
            unread(platforms) + "\n" + &fields(platforms),
        ),
        ("Mesa's width", widths(platforms)),
        ("Mesa's pushing", pushing(platforms)),
        ("Proposed layouts", proposals(platforms)),
        ("Over the ranges", ranges(platforms)),
    ];
    String::from_iter(sections.map(|(title, text)| format!("\n### {title}\n\n{text}"))) + "\n"
}

fn ratio(cycles: u64, baseline: u64) -> f64 {
    cycles as f64 / baseline as f64
}

fn is_gain(ratio: f64) -> bool {
    ratio * (1.0 + TIE) < 1.0
}

fn is_loss(ratio: f64) -> bool {
    ratio > 1.0 + TIE
}

impl Timings {
    /// The cycles of the best width over those of Mesa's, and that width.
    fn best_width(&self) -> Option<(f64, Width)> {
        let &(width, cycles) = self.widths.iter().min_by_key(|(_, cycles)| cycles)?;
        Some((ratio(cycles.min(self.compiled), self.compiled), width))
    }

    /// The cycles of the best amount to push, over those of all that Mesa pushes.
    fn best_push(&self) -> Option<f64> {
        let least = self.pushes?.into_iter().fold(self.afresh.cycles, u64::min);
        Some(ratio(least, self.afresh.cycles))
    }

    fn with_proposal(&self, index: usize) -> Option<Rebound> {
        match self.proposals[index] {
            Trial::Ran(rebound) => Some(rebound),
            _ => None,
        }
    }
}

/// The cycles with a proposal over those with the hardware's layout, where it applies.
pub fn with_proposal<'a>(all: impl Iterator<Item = &'a Timings>, index: usize) -> Spread {
    all.filter_map(|own| Some(ratio(own.with_proposal(index)?.cycles, own.afresh.cycles)))
        .collect()
}

impl Platform {
    fn label(&self) -> String {
        format!("`{}`", self.name)
    }

    fn payloads(&self, stage: &str) -> Vec<&Payload> {
        let all = self.shaders.iter().flat_map(|own| &own.payloads);
        all.filter(|own| own.stage == stage).collect()
    }

    /// Those on the machine as it is estimated.
    pub fn timings(&self) -> impl Iterator<Item = &Timings> {
        self.shaders.iter().filter_map(|own| own.timings.first())
    }

    /// Those of the shaders that ran on every machine, on one of them.
    fn varied(&self, machine: usize) -> impl Iterator<Item = &Timings> {
        let all = self.shaders.iter().map(|own| &own.timings);
        all.filter(|own| own.len() > self.variations.len())
            .map(move |own| &own[machine])
    }
}

fn stages(platforms: &[Platform]) -> BTreeSet<&str> {
    let shaders = platforms.iter().flat_map(|own| &own.shaders);
    shaders
        .flat_map(|own| &own.payloads)
        .map(|own| &*own.stage)
        .collect()
}

fn counts(platforms: &[Platform]) -> String {
    let rows = platforms.iter().map(|own| {
        let (all, timed) = (own.shaders.len(), own.timings().count());
        let long = own.shaders.iter().filter(|own| own.is_long).count();
        let counts = [
            all + own.failed,
            own.failed,
            long,
            all - long - timed,
            timed,
            own.varied(0).count(),
        ];
        [own.label()]
            .into_iter()
            .chain(counts.map(|own| own.to_string()))
            .collect()
    });
    let header = [
        "Platform",
        "Programs",
        "Failed",
        "Too long to time",
        "Shade no pixel",
        "Timed",
        "Also over the ranges",
    ];
    table(&header, 1, rows)
}

fn sum(payloads: &[&Payload], bytes: impl Fn(&FieldUse) -> usize) -> usize {
    payloads.iter().flat_map(|own| &own.fields).map(bytes).sum()
}

fn delivered(payloads: &[&Payload]) -> usize {
    payloads.iter().map(|own| own.bytes).sum()
}

fn unread(platforms: &[Platform]) -> String {
    let row = |stage: &str, platform: &Platform| {
        let payloads = platform.payloads(stage);
        let unread = |payloads: &[&Payload]| delivered(payloads) - sum(payloads, |own| own.read);
        let each = payloads
            .iter()
            .map(|&own| unread(&[own]) as f64 / own.bytes as f64);
        let each = Spread::from_iter(each);
        let [low, high] = [each.percentile(5)?, each.percentile(95)?].map(|own| 100.0 * own);
        let whole = sum(&payloads, |own| if own.read == 0 { own.bytes } else { 0 });
        let all = delivered(&payloads);
        Some(vec![
            format!("`{stage}`"),
            platform.label(),
            payloads.len().to_string(),
            (all / payloads.len()).to_string(),
            format!("**{}**", share(unread(&payloads), all)),
            format!("{low:.0}% to {high:.0}%"),
            share(whole, all),
        ])
    };
    let stages = stages(platforms).into_iter();
    let rows = stages.flat_map(|stage| platforms.iter().filter_map(move |own| row(stage, own)));
    let header = [
        "Stage",
        "Platform",
        "Shaders",
        "Mean bytes",
        "Bytes never read",
        "In 90% of shaders",
        "In fields that are wholly unread",
    ];
    table(&header, 2, rows)
}

/// Each field's unread bytes as a share of its stage's payload, and those where none of it is read.
fn fields(platforms: &[Platform]) -> String {
    let mut rows = Vec::new();
    for stage in stages(platforms) {
        let mut unread = BTreeMap::<&str, Vec<[usize; 2]>>::new();
        let mut totals = Vec::new();
        for (column, platform) in platforms.iter().enumerate() {
            let payloads = platform.payloads(stage);
            let mut add = |name, bytes, is_whole| {
                let cells = unread.entry(name).or_insert(vec![[0; 2]; platforms.len()]);
                cells[column][0] += bytes;
                cells[column][1] += if is_whole { bytes } else { 0 };
            };
            for field in payloads.iter().flat_map(|own| &own.fields) {
                add(&field.name, field.bytes - field.read, field.read == 0);
            }
            add(
                "",
                delivered(&payloads) - sum(&payloads, |own| own.bytes),
                false,
            );
            totals.push(delivered(&payloads));
        }
        for (name, cells) in unread {
            let cells = || cells.iter().zip(&totals);
            if cells().all(|([bytes, _], all)| *bytes == 0 || 100 * bytes < LEAST_PERCENT * all) {
                continue;
            }
            let name = match name {
                "" => "Padding between fields".to_owned(),
                _ => format!("`{name}`"),
            };
            let cells = cells().map(|(&[bytes, whole], &all)| match bytes {
                0 => "-".to_owned(),
                _ => format!("{} ({})", share(bytes, all), share(whole, all)),
            });
            rows.push(
                [format!("`{stage}`"), name]
                    .into_iter()
                    .chain(cells)
                    .collect(),
            );
        }
    }
    let labels = Vec::from_iter(platforms.iter().map(Platform::label));
    let header = [
        "Stage",
        "Field: its unread bytes' share of the payload (where none of it is read)",
    ]
    .into_iter();
    table(
        &Vec::from_iter(header.chain(labels.iter().map(String::as_str))),
        2,
        rows,
    )
}

/// The share of shaders in which no other choice gains, and what the best choices gain.
fn best(ratios: &Spread) -> [String; 3] {
    [
        format!("**{}**", ratios.share(|own| !is_gain(own))),
        change(ratios.geometric_mean()),
        change(ratios.percentile(0)),
    ]
}

fn widths(platforms: &[Platform]) -> String {
    let rows = platforms.iter().map(|platform| {
        let all = Vec::from_iter(platform.timings().filter_map(Timings::best_width));
        let mut winners = BTreeMap::<Width, usize>::new();
        for &(_, width) in all.iter().filter(|(ratio, _)| is_gain(*ratio)) {
            *winners.entry(width).or_default() += 1;
        }
        let winners =
            winners
                .into_iter()
                .map(|(Width { lanes, polygons }, count)| match polygons {
                    1 => format!("SIMD{lanes} in {count}"),
                    _ => format!("{polygons}x{} in {count}", lanes / polygons),
                });
        let winners = winners.reduce(|all, next| format!("{all}, {next}"));
        let labels = [platform.label(), winners.unwrap_or("None".to_owned())];
        let ratios = all.iter().map(|&(ratio, _)| ratio);
        labels.into_iter().chain(best(&ratios.collect())).collect()
    });
    let header = [
        "Platform",
        "A faster width",
        "Mesa's is best in",
        "Cycles with each shader's best",
        "At most",
    ];
    table(&header, 2, rows)
}

fn pushing(platforms: &[Platform]) -> String {
    let rows = platforms.iter().map(|platform| {
        let ratios = Spread::from_iter(platform.timings().filter_map(Timings::best_push));
        let pulled = platform.timings();
        let pulled = pulled.filter_map(|own| Some(ratio(own.pushes?[1], own.afresh.cycles)));
        let pulled = Spread::from_iter(pulled);
        let labels = [platform.label(), ratios.0.len().to_string()];
        let pulled = [change(pulled.geometric_mean()), interval(&pulled)];
        labels
            .into_iter()
            .chain(best(&ratios))
            .chain(pulled)
            .collect()
    });
    let header = [
        "Platform",
        "Shaders with constants",
        "Mesa's is best in",
        "Cycles with each shader's best",
        "At most",
        "With all pulled",
        "In 90% of shaders",
    ];
    table(&header, 1, rows)
}

fn interval(ratios: &Spread) -> String {
    let [low, high] = [5, 95].map(|percent| change(ratios.percentile(percent)));
    format!("{low} to {high}")
}

fn proposals(platforms: &[Platform]) -> String {
    let cells = |cycles: &Spread| {
        [
            format!("**{}**", change(cycles.geometric_mean())),
            interval(cycles),
            cycles.share(is_gain),
            cycles.share(is_loss),
        ]
    };
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (index, name) in PROPOSALS.into_iter().enumerate() {
        for platform in platforms {
            let cycles = with_proposal(platform.timings(), index);
            let pairs = || {
                platform
                    .timings()
                    .filter_map(|own| Some((own.with_proposal(index)?, own.afresh)))
            };
            let after = pairs().map(|(own, _)| own.delivered).sum();
            let before = pairs().map(|(_, own)| own.delivered).sum();
            let failed = platform.timings();
            let shaders = match failed
                .filter(|own| matches!(own.proposals[index], Trial::Failed))
                .count()
            {
                0 => cycles.0.len().to_string(),
                failed => format!("{}; {failed} failed", cycles.0.len()),
            };
            let bytes = change((before > 0).then(|| ratio(after, before)));
            let labels = [format!("`{name}`"), platform.label(), shaders, bytes];
            rows.push(labels.into_iter().chain(cells(&cycles)).collect());
        }
    }
    for platform in platforms {
        let cycles = platform
            .timings()
            .map(|own| ratio(own.afresh.cycles, own.compiled));
        let cycles = Spread::from_iter(cycles);
        let name = "The baseline, against Mesa's code".to_owned();
        let labels = [
            name,
            platform.label(),
            cycles.0.len().to_string(),
            "-".to_owned(),
        ];
        rows.push(labels.into_iter().chain(cells(&cycles)).collect());
    }
    let header = [
        "Layout",
        "Platform",
        "Shaders that it changes",
        "Bytes delivered",
        "Cycles",
        "In 90% of shaders",
        "Gain",
        "Lose",
    ];
    table(&header, 2, rows)
}

fn ranges(platforms: &[Platform]) -> String {
    let mut rows = Vec::new();
    for platform in platforms {
        let names = platform.variations.iter();
        let names = names.map(|own| format!("`{}`", own.trim_start_matches("machine.")));
        for (machine, name) in ["As estimated".to_owned()]
            .into_iter()
            .chain(names)
            .enumerate()
        {
            let timings = || platform.varied(machine);
            let widths = Spread::from_iter(timings().filter_map(|own| Some(own.best_width()?.0)));
            let pushes = Spread::from_iter(timings().filter_map(Timings::best_push));
            let shares = [widths, pushes].map(|own| own.share(|ratio| !is_gain(ratio)));
            let cycles = (0..PROPOSALS.len()).map(|index| with_proposal(timings(), index));
            let cycles = cycles.map(|own| change(own.geometric_mean()));
            rows.push(
                [platform.label(), name]
                    .into_iter()
                    .chain(shares)
                    .chain(cycles)
                    .collect(),
            );
        }
    }
    let names = PROPOSALS.map(|name| format!("`{name}`"));
    let header = ["Platform", "Machine", "Mesa's width is best", "Its pushing"].into_iter();
    table(
        &Vec::from_iter(header.chain(names.iter().map(String::as_str))),
        2,
        rows,
    )
}
