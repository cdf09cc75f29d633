//! What the user asks of a rebinding: the keys of `[rebind]`.

use std::sync::Arc;

use eusim_core::layout::FieldKind;
use eusim_core::size::Grfs;
use eusim_core::state::Stage;
use serde::Deserialize;

use crate::proposal::{Proposal, Source, is_in_urb};

/// The keys of `[rebind]`. With none given, registers are allocated afresh for the same layout.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Choices {
    /// The only stage to rebind, if given. Other stages run as they were compiled.
    pub stage: Option<Stage>,
    pub drop_unread: bool,
    /// Changes to the payload, in the words of `eusim layout`.
    pub with: String,
    /// The most registers of constants that are pushed.
    pub push: Option<Grfs>,
    pub push_by: PushBy,
    /// The most attributes that a tessellation evaluation or geometry shader is pushed.
    pub inputs: Option<u32>,
    pub order: Order,
    pub registers: Option<Budget>,
    /// The file of a proposed layout, or the name of a bundled one.
    pub layout: Option<String>,
    /// What `layout` names. Whoever reads the choices reads this too.
    #[serde(skip)]
    pub proposal: Option<Arc<Proposal>>,
}

/// Which constants are pushed, if not all are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PushBy {
    /// The first ones in their buffer.
    #[default]
    Place,
    /// The ones that the shader reads most often, which the driver copies together.
    Use,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a list of fields' names, or \"reverse\""
)]
pub enum Order {
    /// The fields whose names start like these come first.
    First(Vec<String>),
    Whole(Whole),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Whole {
    Reverse,
}

impl Default for Order {
    fn default() -> Self {
        Self::First(Vec::new())
    }
}

/// The registers that a thread may use.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number of registers, or a share of the peak such as \"75%\""
)]
pub enum Budget {
    Registers(Grfs),
    /// A share of the shader's peak register pressure, raised to the least budget that fits.
    Share(Percent),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Percent(pub u8);

impl TryFrom<String> for Percent {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let number = text.strip_suffix('%').and_then(|text| text.parse().ok());
        number.map(Self).ok_or("not a percentage")
    }
}

impl Choices {
    pub fn applies_to(&self, stage: Stage) -> bool {
        self.stage.is_none_or(|chosen| chosen == stage)
    }

    /// Whether a field is an input that the shader is to read from the URB.
    pub(crate) fn pulls_input(&self, stage: Stage, kind: FieldKind) -> bool {
        let pushed = self.inputs.filter(|_| stage != Stage::Vs);
        let source = (self.proposal.as_ref()).and_then(|own| own.rule(stage, kind).source);
        let is_cut = |slot| pushed.is_some_and(|pushed| slot >= pushed / 2 * 2);
        is_in_urb(kind) && (source == Some(Source::Pulled) || kind.slot().is_some_and(is_cut))
    }
}
