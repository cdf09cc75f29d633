//! What `eusim tune` says: the best choice, its gain, and how far that can be trusted.

mod advice;
mod folder;
mod why;

use std::fmt;

use eusim_run::ranges::TIE;
use eusim_run::sweep::Status;
use eusim_run::tune::{Candidate, Ending, Run, Tuning, Verdict};
use indicatif::HumanCount;
use serde::Serialize;

use super::assumed::MadeUp;
use super::ranges::Wording;
use super::table::write_table;
use super::text::{Columns, count, list, percent};
pub use advice::widths;
pub use folder::{Tuned, TunedTotals, write_tuned};

/// The fastest points that the terminal lists, beside those on the Pareto front and the baseline.
const MOST_LISTED: usize = 12;
/// The points that are not sound of which the terminal gives the reasons.
const MOST_REASONS: usize = 6;
/// A run of fewer cycles than this from cold caches is mostly the filling of those.
const SHORT_RUN: u64 = 10_000;

#[derive(Serialize)]
pub struct TuneReport<'a> {
    #[serde(flatten)]
    pub tuning: &'a Tuning,
    /// What a driver would change to get the best point.
    advice: Vec<String>,
    why: Vec<String>,
    /// The command line of `eusim run` that repeats the best point.
    pub command: String,
}

/// A word as a POSIX shell takes it.
fn quoted(word: &str) -> String {
    let is_plain = |own: char| own.is_ascii_alphanumeric() || "-_./=,:+@%".contains(own);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// A change in cycles, as in `-7.6%`.
pub fn signed(gain: f64) -> String {
    format!("{:+.1}%", 0.0 - 100.0 * gain)
}

impl<'a> TuneReport<'a> {
    /// `options` are the user's words that `eusim run` takes too, the input first.
    pub fn new(tuning: &'a Tuning, options: &[String]) -> Self {
        let set = tuning.best.set.iter().flat_map(|own| ["--set", own]);
        let words = options.iter().map(String::as_str).chain(set).map(quoted);
        let mut report = Self {
            tuning,
            advice: Vec::new(),
            why: Vec::new(),
            command: format!("eusim run {}", Vec::from_iter(words).join(" ")),
        };
        if let Some([baseline, best]) = report.runs() {
            report.advice = advice::of(baseline, best, &tuning.best.set);
            report.why = match tuning.verdict {
                Verdict::Gain => why::it_wins(baseline, best),
                _ => why::nothing_wins(baseline),
            };
        }
        report
    }

    /// The runs of the baseline and of the best point.
    pub fn runs(&self) -> Option<[&'a Run; 2]> {
        Some([self.tuning.baseline.sound()?, self.tuning.best.sound()?])
    }

    pub fn is_cut_short(&self) -> bool {
        !matches!(self.tuning.ending, Ending::Converged | Ending::Exhausted)
    }

    fn verdict(&self) -> String {
        let Some([baseline, best]) = self.runs() else {
            let reason = self.tuning.baseline.reason.as_deref().unwrap_or_default();
            return format!("The baseline FAILED, so nothing was searched: {reason}");
        };
        let [before, after] = [baseline, best].map(|own| HumanCount(own.cycles));
        let gain = percent(self.tuning.gain);
        let keep = "Keep the driver's choice.";
        match self.tuning.verdict {
            Verdict::Gain => format!(
                "{}{gain} faster than the driver's choice: {after} cycles, against {before}.",
                if best.hypothetical {
                    "On HYPOTHETICAL hardware, "
                } else {
                    ""
                }
            ),
            Verdict::Noise => format!(
                "{keep} The best point is {gain} ahead, with {after} cycles against {before}, which is {}.",
                match self.tuning.gain <= TIE {
                    true => "a tie",
                    false => "noise",
                }
            ),
            Verdict::Afresh => format!(
                "Keep the driver's layout. The best point is {gain} ahead, with {after} cycles against {before}, but allocating and annotating the same code afresh gives {} with no other layout.",
                percent(self.tuning.gain_afresh.unwrap_or_default())
            ),
            Verdict::Baseline | Verdict::Failed => format!(
                "The driver's choice is the best{}: {}, with {before} cycles.",
                if self.is_cut_short() { " so far" } else { "" },
                advice::widths(baseline)
            ),
        }
    }

    /// What the gain may owe to chance, or to the rebinder's own allocation.
    fn doubts(&self) -> Vec<String> {
        let (tuning, mut lines) = (self.tuning, Vec::new());
        let Some([baseline, best]) = self.runs().filter(|_| tuning.gain > TIE) else {
            return lines;
        };
        if !tuning.repeated_gains.is_empty() {
            let gains = list(tuning.repeated_gains.iter().map(|&own| percent(own)));
            lines.push(format!(
                "With some latencies a cycle or two longer, the gain is {gains}."
            ));
        }
        let is_rebound = best.kernels.iter().any(|own| own.added.is_some());
        match tuning.gain_afresh {
            _ if tuning.verdict != Verdict::Gain => {}
            Some(afresh) if afresh >= 0.005 => lines.push(format!(
                "Allocating afresh gives {} with no other layout, so count on {}.",
                percent(afresh),
                percent(tuning.gain - afresh)
            )),
            None if is_rebound => lines
                .push("The search ended before it measured what allocating afresh gives.".into()),
            _ => {}
        }
        if baseline.cycles < SHORT_RUN && !baseline.timing.warm {
            lines.push(
                "The run is short and starts from cold caches, so almost any change moves it by 5% to 10%. Confirm with more work, or with `--set warm=true`.".into(),
            );
        }
        lines
    }

    /// The points on the Pareto front, from the fastest to the one with the fewest registers.
    fn trade(&self, baseline: &Run) -> String {
        let front = self.tuning.points.iter().filter(|own| own.pareto);
        let mut front = Vec::from_iter(front.filter_map(Candidate::sound));
        front.sort_by_key(|own| std::cmp::Reverse(own.peak_registers));
        let each = front.iter().map(|own| {
            format!(
                "{} at {}",
                own.peak_registers,
                signed(own.gain_over(baseline))
            )
        });
        match &front[..] {
            [only] => format!(
                "None: no point that ran needs fewer than the best one's {} registers.",
                only.peak_registers
            ),
            _ => format!(
                "Peak registers against cycles: {}. The baseline has {}.",
                list(each),
                baseline.peak_registers
            ),
        }
    }

    fn searched(&self) -> String {
        let tuning = self.tuning;
        let points = count(tuning.simulated as u64, "point");
        let first = match tuning.ending {
            Ending::Converged => format!("{points}; `--exhaustive` runs the whole grid."),
            Ending::Exhausted => format!("The whole grid, of {points}."),
            Ending::Points => format!("{points}, until `--points` ended the search."),
            Ending::Time => format!("{points}, until `--time` ended the search."),
            Ending::Interrupted => format!("{points}, until the search was INTERRUPTED."),
        };
        let pruned = tuning.pruned.iter().map(|own| format!("Not tried: {own}."));
        Vec::from_iter([first].into_iter().chain(pruned)).join("\n")
    }

    fn results(&self) -> String {
        let points = || self.tuning.points.iter();
        let inexact = points().filter_map(Candidate::sound);
        let inexact = inexact
            .filter(|own| own.largest_difference.is_some())
            .count();
        let but = match inexact {
            0 => String::new(),
            some => format!(
                ", but for the rounding of {}",
                count(some as u64, "inexact point")
            ),
        };
        match points().filter(|own| own.is_wrong()).count() {
            0 => format!("Every point that ran has the baseline's{but}."),
            wrong => format!(
                "WRONG at {}, which cannot win. The others have the baseline's{but}.",
                count(wrong as u64, "point")
            ),
        }
    }

    /// The findings, each under its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let (tuning, mut facts) = (self.tuning, vec![("Verdict", self.verdict())]);
        if let Some(own) = tuning.costliest.filter(|own| own.dispatches > 1) {
            let text = format!(
                "{}, the program's costliest of {}, with {} of the cycles. `--dispatch` chooses another.",
                own.dispatch,
                own.dispatches,
                percent(own.share)
            );
            facts.push(("Dispatch", text));
        }
        let Some([baseline, best]) = self.runs() else {
            return facts;
        };
        let label = match tuning.verdict {
            Verdict::Gain => "Change",
            _ => "Best point",
        };
        facts.push((label, self.advice.join("\n")));
        facts.extend(best.inexact.then(|| {
            let text = best.largest_difference.as_ref().map_or(
                "It may round otherwise, though these results are the same.".to_owned(),
                |own| format!("Its results differ by up to {own}, at {}.", own.place),
            );
            ("INEXACT", text)
        }));
        facts.extend(tuning.best_real.as_ref().and_then(|own| {
            let gain = own.sound()?.gain_over(baseline);
            let text = format!("The best is {}, at {}.", own.title(), signed(gain));
            Some(("Real GPUs", text))
        }));
        facts.push(("Why", self.why.join("\n")));
        facts.push(("Noise", self.doubts().join("\n")));
        let order = tuning.ranges.as_ref();
        facts.extend(order.map(|order| {
            // Unless a gain is claimed, the reader cannot know who the rival is.
            let rival = order
                .choices
                .get(1)
                .filter(|_| tuning.verdict != Verdict::Gain);
            let rival = rival.map(|own| format!("Against the next point, {}:", own.name));
            let lines = rival.into_iter().chain(Wording::new(order).lines());
            ("Ranges", Vec::from_iter(lines).join("\n"))
        }));
        if order.is_none() && matches!(tuning.ending, Ending::Time | Ending::Interrupted) {
            facts.push((
                "Ranges",
                "Not tested, since the search was cut short.".to_owned(),
            ));
        }
        facts.push(("Trade", self.trade(baseline)));
        facts.push(("Searched", self.searched()));
        facts.push(("Results", self.results()));
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }

    /// The counters of the baseline and of the best point, under a header, if those are two points.
    pub fn comparison(&self) -> Vec<Vec<String>> {
        let runs = self.runs().filter(|_| self.tuning.gain > 0.0);
        runs.map(why::counters).unwrap_or_default()
    }

    /// The points, the fastest first and those that are not sound last.
    pub fn ranked(&self) -> Vec<&'a Candidate> {
        let mut all = Vec::from_iter(&self.tuning.points);
        all.sort_by_key(|own| (own.sound().map_or(u64::MAX, |run| run.cycles), !own.best));
        all
    }

    pub const HEADER: [&'static str; 7] = [
        "Point",
        "Cycles",
        "Change",
        "Peak",
        "Threads/EU",
        "Limited by",
        "",
    ];

    /// A point's cells under [`Self::HEADER`].
    pub fn row(&self, point: &Candidate) -> Vec<String> {
        let (run, baseline) = (point.run.as_ref(), self.tuning.baseline.run.as_ref());
        let cell = |text: &dyn Fn(&Run) -> String| run.map_or("-".to_owned(), text);
        let marks = [
            (point.status != Status::Ok).then(|| point.status.name()),
            (point.baseline && point.title() != Candidate::UNCHANGED).then_some("baseline"),
            (point.best && point.status == Status::Ok).then_some("best"),
            (point.pareto && !point.best).then_some("pareto"),
            point.is_only_afresh().then_some("allocated afresh"),
            (run.is_some_and(|own| own.hypothetical)).then_some("hypothetical"),
        ];
        let difference = run.and_then(|own| own.largest_difference.as_ref());
        let difference = difference.map(|own| format!("off by up to {own}"));
        vec![
            point.title(),
            cell(&|run| HumanCount(run.cycles).to_string()),
            cell(&|run| signed(run.gain_over(baseline.unwrap_or(run)))),
            cell(&|run| run.peak_registers.to_string()),
            cell(&|run| why::threads_per_eu(run).to_string()),
            cell(&|run| run.limiter.code().to_owned()),
            Vec::from_iter(marks.into_iter().flatten().chain(difference.as_deref())).join(", "),
        ]
    }

    fn write_points(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranked = self.ranked();
        let (sound, others): (Vec<_>, Vec<_>) =
            ranked.into_iter().partition(|own| own.sound().is_some());
        let listed = (sound.iter().enumerate())
            .filter(|(rank, own)| *rank < MOST_LISTED || own.pareto || own.baseline);
        let rows = Vec::from_iter(listed.map(|(_, own)| self.row(own)));
        let more = sound.len() - rows.len() + others.len().saturating_sub(MOST_REASONS);
        write_table(
            f,
            [Self::HEADER.map(String::from).into()]
                .into_iter()
                .chain(rows),
        )?;
        for point in others.iter().take(MOST_REASONS) {
            let reason = point.reason.as_deref().unwrap_or_default();
            let (status, reason) = (
                point.status.name(),
                reason.lines().next().unwrap_or_default(),
            );
            writeln!(f, "{}: {status}: {reason}", point.title())?;
        }
        match more {
            0 => Ok(()),
            _ => writeln!(f, "and {more} more, which --json gives"),
        }
    }
}

impl fmt::Display for TuneReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tuning, made_up) = (self.tuning, MadeUp::of_tuning(self.tuning));
        made_up.iter().try_for_each(|own| own.write_cautions(f))?;
        writeln!(f, "{} on {}\n", tuning.input, tuning.platform)?;
        let mut facts = Columns::new();
        (self.facts().iter()).for_each(|(label, text)| facts.fact(label, text));
        write!(f, "{facts}")?;
        if self.runs().is_none() {
            return Ok(());
        }
        if tuning.gain > 0.0 {
            writeln!(f, "\nThis repeats the best point:\n  {}\n", self.command)?;
            write_table(f, self.comparison())?;
        }
        writeln!(f)?;
        self.write_points(f)?;
        made_up.iter().try_for_each(|own| own.write_assumed(f))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_a_shell_would_change_is_quoted() {
        assert_eq!(quoted("rebind.push=2"), "rebind.push=2");
        assert_eq!(quoted("program.size=[8,8]"), "'program.size=[8,8]'");
        assert_eq!(quoted("it's $HOME"), r"'it'\''s $HOME'");
    }
}
