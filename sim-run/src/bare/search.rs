//! Tries sets of made-up values, until a shader does its work with one.

use std::cmp::Reverse;

use eusim_core::interrupt;
use toml::Table;

use super::assumed::{self, Invented};
use super::brief::Pinned;
use super::caution::CautionCode;
use super::rehearsal::{BUDGET, Rehearsal};
use super::values::SETS;
use super::{Attempt, Brief, Invention, kind};
use crate::compile::{ShaderChoice, Source};
use crate::error::{Locate, Location, Result, ensure};
use crate::file::{MAX_FILE, read_file};
use crate::scenario::{DRIVER_TABLES, Draft};

/// If the first set of values runs less than this share of the code, the next is tried too.
const ENOUGH: f64 = 0.6;
/// Work that is cut this often and still ends no thread is taken to be endless.
const ENDLESS_AT: u32 = 2;

/// How often the work is cut to compare the sets of values after the first.
const TRIAL_SHRINK: u32 = 3;
/// If this many of those are no better than the first, the rest are not tried.
const PATIENCE: usize = 5;

#[derive(serde::Deserialize)]
struct Own {
    shader: ShaderChoice,
    invent: Option<Pinned>,
}

struct Tried {
    attempt: Attempt,
    invention: Invention,
    rehearsal: Option<Rehearsal>,
}

impl Tried {
    /// The greater, the more the run says.
    fn rank(&self) -> (Reverse<Option<CautionCode>>, i32) {
        let stopped = Reverse(Some(CautionCode::Stopped));
        match self.rehearsal {
            Some(Rehearsal::Ended {
                worst,
                executed_share,
                ..
            }) => (Reverse(worst), (100.0 * executed_share) as i32),
            // The user asked for this much work.
            Some(Rehearsal::OverBudget { .. }) if !self.is_endless() => (Reverse(None), 100),
            _ => (stopped, -1),
        }
    }

    /// Whether no thread ends, or some do not even when the work is cut to the least.
    fn is_endless(&self) -> bool {
        matches!(self.rehearsal, Some(Rehearsal::OverBudget { has_ended_threads })
            if !has_ended_threads || self.attempt.shrink == Attempt::MOST_SHRINK)
    }

    /// The least cut with which these values should keep to the budget.
    fn least_shrink(&self) -> u32 {
        let Some(Rehearsal::Ended { instructions, .. }) = self.rehearsal else {
            return self.attempt.shrink;
        };
        let spare = (BUDGET / instructions.max(1)).max(1);
        self.attempt.shrink.saturating_sub(spare.ilog(4))
    }

    fn is_enough(&self) -> bool {
        let share = if self.attempt.values == 0 {
            ENOUGH
        } else {
            0.0
        };
        self.rank() >= (Reverse(None), (100.0 * share) as i32)
    }
}

/// Makes up what the scenario lacks. `rehearse` runs the scenario with some keys beneath its own.
pub(crate) fn complete(
    draft: &Draft,
    rehearse: &dyn Fn(&Table) -> Result<Rehearsal>,
) -> Result<(Table, Invented)> {
    let (document, platform) = (&draft.document, draft.platform);
    let given: Table = document.resolve(platform)?;
    let Own { shader, invent } = document.resolve(platform)?;
    let pinned = invent.unwrap_or_default();
    let most = Attempt::MOST_SHRINK;
    ensure!(
        pinned.shrink.is_none_or(|shrink| shrink <= most),
        "`invent.shrink` is from 0 to {most}"
    );
    ensure!(
        pinned.values.is_none_or(|values| values < SETS),
        "`invent.values` is from 0 to {}",
        SETS - 1
    );
    let path = (draft.folder()).join(shader.file.replace("{platform}", platform));
    let bytes = read_file(&path, MAX_FILE).at(Location::ShaderFile(path.clone()))?;
    let source = Source {
        path: &path,
        bytes: &bytes,
        choice: &shader,
        folder: draft.folder(),
        draws: given.contains_key("draw"),
        machine: &eusim_core::machine::Machine::builtin(platform)?,
    };
    // The state that is made up stays beneath the user's, as what a check takes the code to assume.
    let mut replacing = given.clone();
    replacing.retain(|key, _| !DRIVER_TABLES.contains(&key));
    let invent = |attempt| -> Result<Invention> {
        let (source, given) = (&source, &given);
        let mut invention = kind::invent(&Brief {
            source,
            given,
            attempt,
            draft,
        })?;
        assumed::drop_given(&mut invention.keys, &replacing);
        Ok(invention)
    };
    let mut best = search(pinned, &invent, rehearse)?;
    let is_users_work = best.attempt.shrink < ENDLESS_AT;
    if best.is_endless() && !is_users_work && !given.contains_key("instruction_limit") {
        (best.invention).set(&["instruction_limit"], BUDGET as i64);
    }
    let invented = Invented::new(draft, &given, &best.invention, best.attempt)?;
    Ok((best.invention.keys, invented))
}

type Invent<'a> = &'a dyn Fn(Attempt) -> Result<Invention>;
type Rehearse<'a> = &'a dyn Fn(&Table) -> Result<Rehearsal>;

/// Rehearses one set of values. Unless `is_pinned`, work that is over the budget is cut.
fn try_set(
    attempt: Attempt,
    is_pinned: bool,
    (invent, rehearse): (Invent, Rehearse),
) -> Result<Tried> {
    let invention = invent(attempt)?;
    let mut this = Tried {
        attempt,
        rehearsal: Some(rehearse(&invention.keys)?),
        invention,
    };
    while let Some(Rehearsal::OverBudget { has_ended_threads }) = this.rehearsal {
        let last = match has_ended_threads {
            true => Attempt::MOST_SHRINK,
            false => ENDLESS_AT,
        };
        let shrink = this.attempt.shrink + 1;
        if is_pinned || shrink > last {
            break;
        }
        let attempt = Attempt { shrink, ..attempt };
        let invention = invent(attempt)?;
        if invention == this.invention {
            break;
        }
        this = Tried {
            attempt,
            rehearsal: Some(rehearse(&invention.keys)?),
            invention,
        };
    }
    ensure!(
        !interrupt::is_requested(),
        "interrupted while values were being made up"
    );
    Ok(this)
}

fn search(pinned: Pinned, invent: Invent, rehearse: Rehearse) -> Result<Tried> {
    let attempt = Attempt {
        values: pinned.values.unwrap_or(0),
        shrink: pinned.shrink.unwrap_or(0),
    };
    if pinned.values.and(pinned.shrink).is_some() {
        return Ok(Tried {
            attempt,
            invention: invent(attempt)?,
            rehearsal: None,
        });
    }
    let try_set = |attempt| try_set(attempt, pinned.shrink.is_some(), (invent, rehearse));
    let first = try_set(attempt)?;
    if first.is_enough() || pinned.values.is_some() {
        return Ok(first);
    }
    // The other sets are compared on little work, and only the best is rehearsed in full.
    let shrink = pinned
        .shrink
        .unwrap_or(first.attempt.shrink.max(TRIAL_SHRINK));
    let (mut tried, mut others) = (vec![invent(Attempt { shrink, ..attempt })?], Vec::new());
    for values in 1..SETS {
        let invention = invent(Attempt { values, shrink })?;
        if tried.contains(&invention) {
            continue;
        }
        tried.push(invention);
        others.push(try_set(Attempt { values, shrink })?);
        let is_in_vain =
            others.len() >= PATIENCE && others.iter().all(|own| own.rank() <= first.rank());
        if others.last().is_some_and(Tried::is_enough) || is_in_vain {
            break;
        }
    }
    // Of equal sets, the first is the most plausible.
    let best = others.into_iter().rev().max_by_key(Tried::rank);
    let Some(best) = best.filter(|best| best.rank() > first.rank()) else {
        return Ok(first);
    };
    let whole = match pinned.shrink {
        Some(_) => best,
        None => try_set(Attempt {
            shrink: best.least_shrink(),
            ..best.attempt
        })?,
    };
    Ok(if whole.rank() > first.rank() {
        whole
    } else {
        first
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The attempt that is chosen, if each comes out as `outcome` says.
    fn chosen(outcome: fn(Attempt) -> Rehearsal) -> (u32, u32) {
        let invent = |attempt: Attempt| {
            let mut invention = Invention::default();
            invention.set(&["both"], vec![attempt.values, attempt.shrink]);
            Ok(invention)
        };
        let rehearse = |keys: &Table| {
            let [values, shrink] = keys["both"].clone().try_into().unwrap();
            Ok(outcome(Attempt { values, shrink }))
        };
        let best = search(Pinned::default(), &invent, &rehearse).unwrap();
        (best.attempt.values, best.attempt.shrink)
    }

    fn ended(worst: Option<CautionCode>, executed_share: f64) -> Rehearsal {
        Rehearsal::Ended {
            instructions: 1,
            worst,
            executed_share,
        }
    }

    #[test]
    fn long_work_is_cut_and_endless_values_are_left() {
        let outcome = |attempt: Attempt| match (attempt.values, attempt.shrink) {
            (1, 3..) => ended(None, 1.0),
            (values, _) => Rehearsal::OverBudget {
                has_ended_threads: values > 0,
            },
        };
        assert_eq!(chosen(outcome), (1, 3));
    }

    #[test]
    fn if_no_set_is_good_the_first_that_says_the_most_is_taken() {
        let outcome = |attempt: Attempt| match attempt.values {
            0 => ended(Some(CautionCode::AllDiscarded), 0.9),
            1 => ended(Some(CautionCode::LittleCodeRan), 0.2),
            _ => ended(Some(CautionCode::LittleCodeRan), 0.4),
        };
        assert_eq!(chosen(outcome), (2, 0));
    }
}
