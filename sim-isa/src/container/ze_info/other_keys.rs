//! Collects the keys of a `.ze_info` table that no field takes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The keys of one table that are not among its fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct OtherKeys(pub(super) BTreeMap<String, IsSet>);

/// Whether a key has a value other than `false` or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "AnyValue")]
pub(super) struct IsSet(pub bool);

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum AnyValue {
    Flag(bool),
    Number(i64),
    Other(IgnoredAny),
}

impl From<AnyValue> for IsSet {
    fn from(value: AnyValue) -> Self {
        Self(!matches!(
            value,
            AnyValue::Flag(false) | AnyValue::Number(0)
        ))
    }
}
