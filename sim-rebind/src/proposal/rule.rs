//! One `[[field]]` entry of a proposal, and the values of its keys.

use std::fmt;
use std::marker::PhantomData;

use eusim_core::layout::FieldKind;
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::name::{Closeness, Name};

const WIDEST_ALIGNMENT: u32 = 512;

/// A key that is absent leaves the choice to another entry, or to the hardware.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    name: OneOrMany<Name>,
    #[serde(alias = "stage")]
    stages: Option<OneOrMany<Stage>>,
    pub source: Option<Source>,
    pub keep: Option<Keep>,
    #[serde(rename = "type")]
    pub element: Option<Type>,
    pub lanes: Option<Lanes>,
    pub align: Option<Align>,
    /// Whether a field for which the rule cannot work comes as the hardware has it.
    optional: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Delivered,
    Pulled,
    Computed,
    None,
}

/// The dwords of a field that are delivered.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "expected \"all\", \"read\", \"defined\", or a list of dwords' numbers, components or parts"
)]
pub enum Keep {
    Class(Class),
    Listed(Vec<Item>),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    All,
    /// The dwords that the shader reads.
    Read,
    /// The dwords to which the hardware gives a value other than a fixed zero.
    Defined,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Item {
    Dword(u32),
    /// A component, or a part of a header.
    Named(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    #[serde(alias = "f32")]
    Float,
    #[serde(alias = "f16")]
    Half,
    #[serde(alias = "u32")]
    Dword,
    #[serde(alias = "u16")]
    Word,
    #[serde(alias = "u8")]
    Byte,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lanes {
    Each,
    Once,
}

/// Where a field may start.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "AlignText")]
pub enum Align {
    /// In a new register, unless the hardware packs the field behind another.
    Hardware,
    Register,
    Multiple(Bytes),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected \"hardware\", \"register\" or a number of bytes"
)]
enum AlignText {
    Word(String),
    Bytes(u32),
}

impl TryFrom<AlignText> for Align {
    type Error = String;

    fn try_from(text: AlignText) -> Result<Self, String> {
        match text {
            AlignText::Word(word) if word == "hardware" => Ok(Self::Hardware),
            AlignText::Word(word) if word == "register" => Ok(Self::Register),
            AlignText::Bytes(bytes) if bytes.is_power_of_two() && bytes <= WIDEST_ALIGNMENT => {
                Ok(Self::Multiple(Bytes(bytes)))
            }
            _ => Err(format!(
                "`align` is \"hardware\", \"register\", or a power of two up to {WIDEST_ALIGNMENT} bytes"
            )),
        }
    }
}

/// A list of words, of which a single one needs no brackets.
#[derive(Clone, Debug, PartialEq)]
struct OneOrMany<T>(Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

// An untagged enum would do, but would hide why a word is wrong.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Words<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Words<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a name, or a list of names")
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::<E>::new(word))?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(words))
            }
        }

        deserializer.deserialize_any(Words(PhantomData)).map(Self)
    }
}

impl Rule {
    /// How closely the entry names a field of `stage`, if it does.
    pub(super) fn closeness(&self, stage: Stage, kind: FieldKind) -> Option<Closeness> {
        let applies = (self.stages.as_ref()).is_none_or(|stages| stages.0.contains(&stage));
        let names = self.name.0.iter().filter(|_| applies);
        names.filter_map(|name| name.closeness(kind)).max()
    }

    /// The entry's keys, and those of `other` where it has none.
    pub(super) fn over(&self, other: Self) -> Self {
        Self {
            source: self.source.or(other.source),
            keep: self.keep.clone().or(other.keep),
            element: self.element.or(other.element),
            lanes: self.lanes.or(other.lanes),
            align: self.align.or(other.align),
            optional: self.optional.or(other.optional),
            ..other
        }
    }

    pub fn is_optional(&self) -> bool {
        self.optional == Some(true)
    }
}
