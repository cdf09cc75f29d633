//! Says which dispatch of the good run each of the bad run's stands for. A driver may add or drop a
//! clear or a blit, so their numbers need not agree.

use eusim_compare::dispatch::Role;
use eusim_compare::{Pair, Summary, hash};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::survey::Survey;

/// What paired dispatches have in common, from the surest sign to the weakest. Each pairs what the
/// ones before it have left between their pairs. A dispatch without a key is paired with none.
const KEYS: [fn(&Summary) -> Option<u64>; 4] = [
    |own| Some(hash((own.kind, own.size, own.output?))),
    |own| Some(hash((own.kind, own.size, own.code))),
    |own| (!own.is_drivers_own).then(|| hash((own.kind, own.size))),
    |own| Some(hash((own.kind, (!own.is_named).then_some(own.code)))),
];
/// A diff takes quadratic time where nothing matches, so it sees this many dispatches at a time.
const WINDOW: usize = 2048;

pub(super) struct Pairing<'a> {
    /// The pairs to compare, in order.
    pub pairs: Vec<Pair<&'a Summary>>,
    /// The program's first dispatch in the good run that comes after the bad run's end.
    pub missing: Option<u64>,
    unpaired: Pair<Vec<u64>>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Unpairable {
    #[error("the {0} run has no dispatch")]
    Empty(&'static str),
    #[error(
        "they seem to be of different programs, since {paired} of their {} and {} dispatches correspond",
        totals.bad, totals.good
    )]
    OtherProgram { paired: usize, totals: Pair<usize> },
    #[error("no dispatch of the good run corresponds to dispatch {0}")]
    Dispatch(u64),
}

impl<'a> Pairing<'a> {
    pub fn new(surveys: Pair<&'a Survey>) -> Result<Self, Unpairable> {
        let all = surveys.map(|own| &own.dispatches[..]);
        all.good.last().ok_or(Unpairable::Empty("good"))?;
        let last = all.bad.last().ok_or(Unpairable::Empty("bad"))?;
        let are_scenarios = surveys.good.is_scenario && surveys.bad.is_scenario;
        let mut pairs = match are_scenarios {
            true => pair_widths(all),
            false => pair_dispatches(all),
        };
        let own = all.map(|all| all.iter().filter(|own| !own.is_drivers_own).count());
        let paired = pairs.iter().filter(|own| !own.bad.is_drivers_own).count();
        if pairs.is_empty() || 2 * paired < own.good.min(own.bad) {
            let totals = all.map(<[_]>::len);
            let paired = pairs.len();
            return Err(Unpairable::OtherProgram { paired, totals });
        }
        let is_whole = !are_scenarios && last.role != Role::Chosen;
        let unpaired = |all: &[Summary], side: fn(&Pair<&Summary>) -> u64| {
            let writing = all.iter().filter(|own| is_whole && own.output.is_some());
            let numbers = writing.map(|own| own.number);
            Vec::from_iter(numbers.filter(|own| pairs.binary_search_by_key(own, side).is_err()))
        };
        let unpaired = Pair {
            good: unpaired(all.good, |pair| pair.good.number),
            bad: unpaired(all.bad, |pair| pair.bad.number),
        };
        let end = pairs.last().map_or(0, |pair| pair.good.number);
        let rest = all.good.iter().filter(|own| own.number > end);
        let mut missing =
            rest.filter(|own| is_whole && !own.is_drivers_own && own.output.is_some());
        let missing = missing.next().map(|own| own.number);
        pairs.retain(|pair| pair.bad.role >= Role::Summed && !pair.good.halts);
        if pairs.is_empty() && surveys.good.stopped.is_none() {
            return Err(Unpairable::Dispatch(last.number));
        }
        Ok(Self {
            pairs,
            missing,
            unpaired,
        })
    }

    /// The dispatches that change memory and have no counterpart, up to the pair `end`.
    pub fn unpaired_before(&self, end: Option<Pair<u64>>) -> Pair<Vec<u64>> {
        let end = end.map_or(Pair::default(), |end| end.map(Some));
        (self.unpaired.clone().zip(end)).map(|(mut numbers, end)| {
            numbers.retain(|&number| end.is_none_or(|end| number < end));
            numbers
        })
    }
}

/// A scenario's dispatches are the widths of one shader. Each is held against the same width if the
/// good scenario has it, and else against another.
fn pair_widths(all: Pair<&[Summary]>) -> Vec<Pair<&Summary>> {
    let mut rest = all.good;
    let pairs = all.bad.iter().filter_map(|bad| {
        rest = &rest[rest
            .iter()
            .position(|own| own.code == bad.code)
            .unwrap_or(0)..];
        let good = &rest[0];
        (good.kind == bad.kind).then_some(Pair { good, bad })
    });
    pairs.collect()
}

fn pair_dispatches(mut rest: Pair<&[Summary]>) -> Vec<Pair<&Summary>> {
    // The usual case: both runs make the same dispatches, as far as the shorter goes.
    let in_order = rest.good.iter().zip(rest.bad);
    let in_order = in_order.map(|(good, bad)| Pair { good, bad });
    let ends_early = (rest.bad.last()).is_some_and(|own| own.halts || own.role == Role::Chosen);
    if (rest.good.len() == rest.bad.len() || ends_early)
        && (in_order.clone()).all(|pair| !pair.map(|own| (own.kind, own.size)).differs())
    {
        return in_order.collect();
    }
    let mut pairs = Vec::new();
    while !rest.good.is_empty() && !rest.bad.is_empty() {
        let (window, known) = (rest.map(|own| &own[..own.len().min(WINDOW)]), pairs.len());
        pair_by_keys(window, &KEYS, &mut pairs);
        if rest.good.len().max(rest.bad.len()) <= WINDOW {
            break;
        }
        // The later pairs of a window may have better counterparts beyond it.
        pairs.truncate(known + (pairs.len() - known).div_ceil(2));
        let last = pairs[known..].last().copied();
        let last = last.unwrap_or(window.map(|own| &own[own.len() - 1]));
        rest = (rest.zip(last))
            .map(|(all, last)| &all[all.partition_point(|own| own.number <= last.number)..]);
    }
    pairs
}

fn pair_by_keys<'a>(
    all: Pair<&'a [Summary]>,
    keys: &[fn(&Summary) -> Option<u64>],
    pairs: &mut Vec<Pair<&'a Summary>>,
) {
    let Some((key, weaker)) = keys.split_first() else {
        return;
    };
    let keys_of =
        |all: &[Summary], side| Vec::from_iter(all.iter().map(|own| key(own).ok_or(side)));
    let (good, bad) = (keys_of(all.good, "good"), keys_of(all.bad, "bad"));
    for operation in capture_diff_slices(Algorithm::Myers, &good, &bad) {
        let (tag, good, bad) = operation.as_tag_tuple();
        let (good, bad) = (&all.good[good], &all.bad[bad]);
        match tag {
            DiffTag::Equal => {
                pairs.extend(good.iter().zip(bad).map(|(good, bad)| Pair { good, bad }))
            }
            DiffTag::Replace => pair_by_keys(Pair { good, bad }, weaker, pairs),
            DiffTag::Delete | DiffTag::Insert => {}
        }
    }
}
