//! Says in words whether an order holds over the ranges of the machine's estimates.

use eusim_run::Record;
use eusim_run::ranges::{Order, TIE, Timed, Turn, Verdict};
use indicatif::HumanCount;

use super::text::{Columns, count, percent};

/// The most keys or choices that a sentence names.
const MOST_NAMED: usize = 3;
/// In a short draw, almost any change can move a width by a few percent, which no forecast sees.
const SMALL_LEAD: f64 = 0.05;

/// An order, as text.
pub struct Wording<'a> {
    order: &'a Order,
    /// Words that are left out of the choices' names, as they are in every one.
    common: Vec<&'a str>,
}

/// The first few of `items`, and how many more there are.
fn some_of(items: &[String]) -> String {
    match items {
        [] => "none".to_owned(),
        [only] => only.clone(),
        [most @ .., last] if items.len() <= MOST_NAMED => format!("{} and {last}", most.join(", ")),
        _ => {
            let (named, more) = items.split_at(MOST_NAMED - 1);
            format!("{} and {} more", named.join(", "), more.len())
        }
    }
}

impl<'a> Wording<'a> {
    pub fn new(order: &'a Order) -> Self {
        Self {
            order,
            common: Vec::new(),
        }
    }

    /// For a sweep, whose points are named only by the values in which they differ.
    pub fn of_points(order: &'a Order) -> Self {
        let words = |own: &'a Timed| own.name.split(' ');
        let is_in_all = |word: &&str| {
            word.contains('=')
                && (order.choices.iter()).all(|own| words(own).any(|own| own == *word))
        };
        let first = order.choices.first().into_iter().flat_map(words);
        Self {
            order,
            common: first.filter(is_in_all).collect(),
        }
    }

    fn name(&self, name: &str) -> String {
        match name {
            "rebound" => "the rebound code".to_owned(),
            "real" => "the hardware's layout".to_owned(),
            "proposed" => "the proposed layout".to_owned(),
            "as compiled" => "the code as compiled".to_owned(),
            _ => {
                let own = name.split(' ').filter(|word| !self.common.contains(word));
                Vec::from_iter(own).join(" ")
            }
        }
    }

    fn winner(&self) -> String {
        let first = self.order.choices.first();
        first.map_or(String::new(), |own| self.name(&own.name))
    }

    /// The verdict, and what it is based on.
    pub fn lines(&self) -> Vec<String> {
        let Order {
            verdict,
            turns,
            level,
            ..
        } = self.order;
        let (winner, tie) = (self.winner(), format!("{}%", 100.0 * TIE));
        let tied = Vec::from_iter(self.order.tied.iter().map(|own| self.name(own)));
        let tied = (!tied.is_empty())
            .then(|| format!("A tie: {winner} is within {tie} of {}.", some_of(&tied)));
        let mut lines = Vec::from_iter(tied);
        match verdict {
            Verdict::Turns => lines.extend(turns.iter().flat_map(|own| self.turn(own))),
            Verdict::Holds if self.is_close() => lines.push(format!(
                "No turn was found, but a lead as small as that of {winner} can turn unforeseen: try `--ranges all`."
            )),
            Verdict::Holds => lines.push(format!(
                "The order holds: no estimate's range puts a rival over {tie} ahead of {winner}."
            )),
            Verdict::Tie => {}
            Verdict::Unsure => lines.push(format!(
                "NOT SURE: {} could put a rival ahead of {winner}; `--ranges all` tries every estimate.",
                some_of(&self.order.untried)
            )),
        }
        if *verdict != Verdict::Turns {
            lines.extend(level.iter().map(|own| {
                let rival = self.name(&own.rival);
                format!("It ties with {rival} at {}", self.setting(own))
            }));
            lines.push(self.scope());
        }
        lines
    }

    /// Whether the lead is too small for the forecast that has left some estimates untried.
    fn is_close(&self) -> bool {
        let time = |own: &Timed| own.cycles as f64 / f64::from(own.clock_mhz);
        let [winner, rivals @ ..] = &self.order.choices[..] else {
            return false;
        };
        let is_near = |rival| time(rival) < (1.0 + SMALL_LEAD) * time(winner);
        self.order.varied.len() < self.order.ranged && rivals.iter().any(is_near)
    }

    /// The same in fewer words, to follow the winner's name where there are many orders.
    pub fn brief(&self) -> String {
        let Order {
            verdict,
            turns,
            level,
            varied,
            untried,
            ..
        } = self.order;
        let tied = Vec::from_iter(self.order.tied.iter().map(|own| self.name(own)));
        let mut parts =
            Vec::from_iter((!tied.is_empty()).then(|| format!("tied with {}", some_of(&tied))));
        match verdict {
            Verdict::Holds if self.is_close() => {
                parts.push("no turn found, but the lead is small".to_owned())
            }
            Verdict::Holds => parts.push("holds".to_owned()),
            Verdict::Unsure => parts.push(format!("NOT SURE, with {} untried", some_of(untried))),
            Verdict::Tie | Verdict::Turns => {}
        }
        parts.extend(turns.iter().map(|own| {
            let (rival, [least, most]) = (self.name(&own.rival), own.range);
            format!(
                "TURNS: {rival} is {} faster with\n{} (taken as {}, and may be {least} to {most})",
                percent(own.gain),
                self.setting(own),
                own.estimate
            )
        }));
        if turns.is_empty() {
            parts.extend(level.iter().map(|own| {
                format!(
                    "ties with {} at {}",
                    self.name(&own.rival),
                    self.setting(own)
                )
            }));
            parts.push(format!("varied {}", some_of(varied)));
        }
        parts.join("; ")
    }

    fn turn(&self, turn: &Turn) -> [String; 3] {
        let Turn {
            estimate,
            range: [least, most],
            holds_at,
            ..
        } = turn;
        let (winner, rival) = (self.winner(), self.name(&turn.rival));
        let between = match holds_at == estimate {
            true => String::new(),
            false => format!("; at {holds_at} there is no turn yet"),
        };
        [
            format!(
                "The order TURNS: {rival} is {} faster than {winner} with",
                percent(turn.gain)
            ),
            self.setting(turn),
            format!("That is taken as {estimate}, and may be {least} to {most}{between}."),
        ]
    }

    fn setting(&self, turn: &Turn) -> String {
        let only = (turn.only_for.as_ref()).map(|own| format!(", for {} alone", self.name(own)));
        format!("--set {}{}", turn.set, only.unwrap_or_default())
    }

    /// What was simulated, and what was only forecast.
    fn scope(&self) -> String {
        let Order {
            ranged,
            varied,
            untried,
            ..
        } = self.order;
        let is_open = untried.iter().filter(|key| !varied.contains(key));
        let others = ranged.saturating_sub(varied.len() + is_open.count());
        match (varied.len(), others) {
            (0, 0) if *ranged == 0 => "No value of the machine has a range.".to_owned(),
            (0, _) => format!(
                "None was varied: the counters rule out {}, each on its own.",
                count(others as u64, "estimate")
            ),
            (_, 0) => format!("Varied one at a time: {}.", some_of(varied)),
            _ => format!(
                "Varied one at a time: {}; the counters rule out {others} others.",
                some_of(varied)
            ),
        }
    }
}

/// Each width's cycles, where the run itself has mixed the widths.
fn widths_alone(Order { choices, .. }: &Order) -> String {
    let least = choices.first().map_or(0, |own| own.cycles);
    let each = choices.iter().map(|Timed { name, cycles, .. }| {
        let standing = super::widths::standing(*cycles, least);
        format!("{name} {}, {standing}", HumanCount(*cycles))
    });
    format!("Cycles with one alone: {}", Vec::from_iter(each).join("; "))
}

/// The rows that go below `Limited by`.
pub fn of_widths(record: &Record) -> Vec<(&'static str, String)> {
    let Some(order) = &record.ranges.widths else {
        return Vec::new();
    };
    let alone = (!record.is_scenario).then(|| ("Widths", widths_alone(order)));
    let ranges = ("Ranges", Wording::new(order).lines().join("\n"));
    alone.into_iter().chain([ranges]).collect()
}

/// What follows the verdict on a rebinding.
pub fn of_rebinding(record: &Record) -> Option<Columns> {
    let text = match &record.ranges.rebinding {
        Some(order) => Wording::new(order).lines().join("\n"),
        None if record.exit.is_some() && record.cycles.is_some() => {
            "Not tested, since a live program runs only once. `eusim run` tests a --capture.".into()
        }
        None => return None,
    };
    let mut facts = Columns::new();
    facts.fact("Ranges", text);
    Some(facts)
}
