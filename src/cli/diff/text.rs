//! A comparison as text.

use std::collections::HashSet;
use std::fmt;

use indicatif::HumanCount;

use super::comparison::{Change, Changed, Comparison, Fastest, NewLimiter};
use super::items::{Measure, Remark};
use super::trend::{Trend, Verdict};
use crate::report::write_table;

/// The most lines of one list.
const MOST_LISTED: usize = 20;

fn signed(fraction: f64) -> String {
    format!("{:+.2}%", 100.0 * fraction)
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, after] = [self.before, self.after].map(HumanCount);
        write!(f, "{before} -> {after}")?;
        if self.before == 0 || self.before == self.after {
            return Ok(());
        }
        write!(f, " ({})", signed(self.relative()))
    }
}

impl fmt::Display for Changed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.change)?;
        match self.simulated {
            None => Ok(()),
            Some((speed, own)) if own.before == own.after => write!(f, "; same {}", speed.name()),
            Some((speed, own)) => write!(f, "; {} {}", speed.name(), signed(own.relative())),
        }
    }
}

impl fmt::Display for Fastest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {}: {}", self.name, self.width_after, self.change)
    }
}

impl fmt::Display for NewLimiter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.name, self.before, self.after)
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A compiler's first message follows a line that only announces it.
        let mut lines = self.reason.lines();
        let first = lines.next().unwrap_or_default();
        write!(f, "{}: {first}", self.name)?;
        let second = lines.next().filter(|_| first.ends_with(':'));
        second.map_or(Ok(()), |line| write!(f, " {}", line.trim()))
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, heading: &str, all: &[impl fmt::Display]) -> fmt::Result {
    if all.is_empty() {
        return Ok(());
    }
    writeln!(f, "{heading}")?;
    for line in all.iter().take(MOST_LISTED) {
        writeln!(f, "  {line}")?;
    }
    if all.len() > MOST_LISTED {
        let more = all.len() - MOST_LISTED;
        writeln!(f, "  and {more} more, which --json gives")?;
    }
    writeln!(f)
}

fn trend_row(name: String, trend: &Trend) -> Vec<String> {
    let [low, high] = trend.interval.map(signed);
    let verdict = match trend.verdict {
        Verdict::Helped => "helped",
        Verdict::Hurt => "HURT",
        Verdict::Inconclusive => "inconclusive",
    };
    let figures = [trend.least, trend.median, trend.most, trend.mean].map(signed);
    let ends = [format!("{low} to {high}"), verdict.to_owned()];
    [name].into_iter().chain(figures).chain(ends).collect()
}

impl Comparison<'_> {
    /// Across clocks, fewer cycles need not be faster, so they help and hurt nothing.
    fn is_judged(&self, measure: Measure) -> bool {
        measure != Measure::Cycles || self.clocks_mhz.is_empty()
    }

    fn write_lists(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for own in (self.measures.iter()).filter(|own| self.is_judged(own.measure)) {
            write_list(f, &format!("{} helped", own.measure.name()), &own.helped)?;
            write_list(f, &format!("{} HURT", own.measure.name()), &own.hurt)?;
        }
        write_list(f, "Limited by another resource", &self.limiters)?;
        let heading = "Cycles not compared, since other values were made up; \
                       set `invent.values` and `invent.shrink` on both sides";
        write_list(f, heading, &self.other_work)?;
        write_list(f, "LOST", &self.lost)?;
        write_list(f, "GAINED", &self.gained)?;
        let heading = "At the fastest width, where one was lost or gained (in no total)";
        write_list(f, heading, &self.fastest)?;
        for (heading, failed, errors) in [
            ("FAILED before", &self.failed_before, self.errors_before),
            ("FAILED after", &self.failed_after, self.errors_after),
        ] {
            let errors = errors.iter().map(ToString::to_string);
            let failed = failed.iter().map(ToString::to_string);
            write_list(f, heading, &Vec::from_iter(errors.chain(failed)))?;
        }
        let (mut seen, cautions) = (HashSet::new(), self.cautions_after.iter());
        let cautions = cautions.chain(self.cautions_before);
        let cautions = Vec::from_iter(cautions.filter(|own| seen.insert(&own.name)));
        write_list(f, "In the totals, though the run says little", &cautions)
    }

    fn write_totals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = ["", "Total in shared", "In affected", "Helped", "HURT"];
        let rows = self.measures.iter().map(|own| {
            let affected = match own.helped.len() + own.hurt.len() {
                0 => "-".to_owned(),
                _ => own.affected.to_string(),
            };
            let [helped, hurt] =
                [&own.helped, &own.hurt].map(|all| match self.is_judged(own.measure) {
                    true => all.len().to_string(),
                    false => "-".to_owned(),
                });
            vec![
                own.measure.name(),
                own.total.to_string(),
                affected,
                helped,
                hurt,
            ]
        });
        write_table(f, [header.map(String::from).into()].into_iter().chain(rows))
    }

    fn write_trends(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let judged = (self.measures.iter()).filter(|own| self.is_judged(own.measure));
        let names = judged.map(|own| own.measure.name());
        let rows = names.filter_map(|name| Some(trend_row(name.clone(), self.trends.get(&name)?)));
        let rows = Vec::from_iter(rows);
        if rows.is_empty() {
            return Ok(());
        }
        let header = [
            "Each affected",
            "Least",
            "Median",
            "Most",
            "Mean",
            "95% interval",
        ];
        writeln!(f)?;
        write_table(f, [header.map(String::from).into()].into_iter().chain(rows))
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_lists(f)?;
        self.write_totals(f)?;
        self.write_trends(f)?;
        writeln!(f)?;
        if !self.clocks_mhz.is_empty() {
            let clocks = self.clocks_mhz.iter();
            let clocks = clocks.map(|own| format!("{} -> {} MHz", own.before, own.after));
            let clocks = Vec::from_iter(clocks).join(", ");
            writeln!(
                f,
                "The clocks differ ({clocks}), so helped and HURT go by time, not by cycles."
            )?;
        }
        let (shared, lost, gained) = (self.compared, self.lost.len(), self.gained.len());
        writeln!(f, "{shared} shared, {lost} lost, {gained} gained")
    }
}
