//! Fields' names, with the numbers of their vertices and slots, to and from text.

use std::fmt;
use std::str::FromStr;

use super::table::{FieldKind, order};

impl FieldKind {
    /// The field's vertex and then its slot, as far as it has them.
    pub(crate) fn numbers_mut(&mut self) -> [Option<&mut u32>; 2] {
        match self {
            Self::VertexHandles { vertex } => [Some(vertex), None],
            Self::VertexAttribute { vertex, slot } => [Some(vertex), Some(slot)],
            Self::Attribute { slot }
            | Self::PatchAttribute { slot }
            | Self::PrimitiveAttribute { slot }
            | Self::Setup { slot, .. } => [None, Some(slot)],
            _ => [None, None],
        }
    }

    /// The slot that an attribute comes from.
    pub fn slot(mut self) -> Option<u32> {
        let [_, slot] = self.numbers_mut();
        slot.copied()
    }

    /// The same kind of field, with `numbers` for those in its name.
    pub(crate) fn numbered(mut self, numbers: impl IntoIterator<Item = u32>) -> Self {
        for (own, number) in self.numbers_mut().into_iter().flatten().zip(numbers) {
            *own = number;
        }
        self
    }
}

impl fmt::Display for FieldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kind = *self;
        let mut numbers = kind.numbers_mut().into_iter().flatten();
        for text in self.spec().name.split('N') {
            f.write_str(text)?;
            if let Some(number) = numbers.next() {
                write!(f, "{number}")?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the payload has no field `{0}`; the fields are {names}", names = all_names().join(", "))]
pub struct UnknownField(String);

fn all_names() -> Vec<&'static str> {
    let mut names = Vec::from_iter(order::kinds().map(|kind| kind.spec().name));
    names.sort_unstable();
    names.dedup();
    names
}

impl FromStr for FieldKind {
    type Err = UnknownField;

    fn from_str(name: &str) -> Result<Self, UnknownField> {
        let numbers = || name.split(['[', ']']).filter_map(|text| text.parse().ok());
        order::kinds()
            .map(|kind| kind.numbered(numbers()))
            .find(|kind| kind.to_string() == name)
            .ok_or_else(|| UnknownField(name.to_owned()))
    }
}
