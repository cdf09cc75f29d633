//! What a comparison comes to. These types are its JSON.
//!
//! A run has a comparison as `ranges.widths` and one as `ranges.rebinding`, where those were
//! compared. A sweep's tested point has one as `ranges`.
//!
//! | Key | Meaning |
//! |---|---|
//! | `verdict`, `tied` | The verdict, and the tied rivals |
//! | `choices` | Each one's `name`, `cycles` and `clock_mhz`, the winner first. A proposal's names are `proposed` and `real`. |
//! | `turns` | The `key`, with its `estimate` and `range`, and the `value` and `set` at which the `rival` saves the share `gain`. `holds_at` is the nearest value tried with no turn. `only_for` names the one choice that takes `set`, if the machines differ. |
//! | `level` | Likewise, a value at which a rival draws level, or `null` |
//! | `ranged`, `varied`, `untried` | How many keys have a range, which were simulated, and which could turn the order but were not |
//! | `trials` | Each simulated `key` and `value`, with the choices' `cycles` |

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The comparisons of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Orders {
    /// The order of a fragment shader's widths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub widths: Option<Order>,
    /// The order of the rebound code and the code as it was compiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebinding: Option<Order>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub verdict: Verdict,
    /// The choices on their own machines, the fastest first. That one is the winner.
    pub choices: Vec<Timed>,
    /// The rivals that are tied with the winner there.
    pub tied: Vec<String>,
    /// The values at which a rival is faster than the winner by more than a tie.
    pub turns: Vec<Turn>,
    /// A value at which a rival that is behind the winner was seen to tie with it.
    pub level: Option<Turn>,
    /// The number of keys that have a range.
    pub ranged: usize,
    /// The keys that were simulated with another value.
    pub varied: Vec<String>,
    /// The keys that could turn the order, and were not simulated to the end of their ranges.
    pub untried: Vec<String>,
    pub trials: Vec<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// No rival is tied with the winner, and none was found to overtake it.
    Holds,
    /// A rival is tied with the winner, and none was found to overtake it.
    Tie,
    Turns,
    /// No turn was found, but some key that could give one is untried.
    Unsure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    pub name: String,
    pub cycles: u64,
    pub clock_mhz: u32,
}

/// A value of one parameter, and how a rival then compares with the winner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub rival: String,
    pub key: String,
    /// The machine's own value, and its range.
    pub estimate: u32,
    pub range: [u32; 2],
    /// The parameter's value that is nearest to the estimate, among those seen to turn the order.
    pub value: u32,
    /// The next value that was tried on the way back to the estimate, at which there is no turn.
    pub holds_at: u32,
    /// The share of the winner's time that the rival saves at `value`.
    pub gain: f64,
    /// The value of `--set` that gives the turn.
    pub set: String,
    /// The one of the two that takes `set`, if the other's machine does not have this estimate.
    pub only_for: Option<String>,
}

/// The simulations with one value of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub key: String,
    pub value: u32,
    /// The cycles of each choice that ran, by its name.
    pub cycles: BTreeMap<String, u64>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Tie => "tie",
            Self::Turns => "turns",
            Self::Unsure => "unsure",
        }
    }
}

impl Timed {
    pub fn seconds(&self) -> f64 {
        super::seconds(self.cycles, self.clock_mhz)
    }
}
