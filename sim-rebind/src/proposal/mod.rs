//! A proposed payload layout: rules, read from a file, that change the fields of any shader.

mod name;
mod rule;
mod shaping;
mod table;

use eusim_core::layout::FieldKind;
use eusim_core::state::Stage;
use serde::Deserialize;

pub(crate) use self::rule::{Align, Rule, Source};
pub(crate) use self::shaping::{has_value, is_in_urb};
pub use self::table::table;

const FORMAT: u32 = 1;

macro_rules! bundled {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../proposals/", $name, ".toml")))),+]
    };
}

/// The name and the text of each proposal that comes with eusim.
pub const BUNDLED: [(&str, &str); 6] = bundled![
    "packed-planes",
    "small-header",
    "half-barycentrics",
    "computed-barycentrics",
    "computed-local-ids",
    "read-only"
];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    #[serde(default)]
    format: Format,
    /// The file's entries, in the order in which their fields are to be delivered.
    #[serde(default, rename = "field")]
    rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "u32")]
struct Format;

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(format: u32) -> Result<Self, String> {
        let refusal = || format!("`format` is {format}, and this eusim reads format {FORMAT}");
        (format == FORMAT).then_some(Self).ok_or_else(refusal)
    }
}

impl Proposal {
    /// The entries that name a field of `stage`, each with its number and how closely it does so.
    fn matches(&self, stage: Stage, kind: FieldKind) -> Vec<(name::Closeness, usize)> {
        let rules = self.rules.iter().enumerate();
        Vec::from_iter(rules.filter_map(|(at, rule)| Some((rule.closeness(stage, kind)?, at))))
    }

    /// What the entries ask for a field. Each key comes from the entry that names the field most
    /// closely, and of those from the last.
    pub(crate) fn rule(&self, stage: Stage, kind: FieldKind) -> Rule {
        let mut matches = self.matches(stage, kind);
        matches.sort_unstable();
        (matches.into_iter()).fold(Rule::default(), |rule, (_, at)| self.rules[at].over(rule))
    }

    /// The number of the first entry that names a field by more than `*`.
    pub(crate) fn rank(&self, stage: Stage, kind: FieldKind) -> Option<usize> {
        let mut matches = self.matches(stage, kind).into_iter();
        let named = matches.find(|&(closeness, _)| closeness != name::Closeness::ANY);
        named.map(|(_, at)| at)
    }
}
