//! Expected results, and how a buffer compares with them.

use std::borrow::Cow;
use std::io;
use std::num::NonZeroU32;

use eusim_units::PAGE;
use serde::{Deserialize, Serialize};

use crate::{Buffer, Element};

/// An element passes if it is within any one of the three tolerances.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
    pub ulps: u64,
}

/// What a buffer, or the start of it, should hold after the run.
#[derive(Clone, Debug)]
pub struct Expected {
    pub contents: Buffer,
    pub tolerance: Tolerance,
    pub unordered: Option<NonZeroU32>,
}

/// How one buffer compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Expectation {
    pub buffer: String,
    /// The dispatch that the buffer was compared after.
    pub dispatch: usize,
    pub elements: u64,
    pub mismatches: u64,
    pub first_mismatch: Option<Mismatch>,
    /// Whether it fails under an inexact layout, and holds for the code as compiled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fails_by_rounding: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mismatch {
    pub index: u64,
    pub expected: String,
    pub actual: String,
}

impl Expectation {
    pub fn held(&self) -> bool {
        self.mismatches == 0
    }

    /// A clause to follow the words on a failure, which is empty unless its cause is known.
    pub fn likely_cause(&self) -> &'static str {
        match self.fails_by_rounding {
            true => {
                "; it holds as compiled, so the likely cause is the layout's rounding, which a `tolerance` allows for"
            }
            false => "",
        }
    }
}

impl Expected {
    /// The elements, with unordered records sorted. Values that are the same within the tolerance
    /// leave the order to later elements.
    fn sorted<'a>(
        &self,
        bytes: &'a [u8],
        record: NonZeroU32,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (element, length) = (self.contents.element, bytes.len());
        let size = record.get() as usize * element.size;
        let mut records: Vec<_> = bytes.chunks(size).collect();
        let mut ties = vec![&mut records[..length / size]];
        for at in (0..size).step_by(element.size) {
            ties.retain(|tie| tie.len() > 1);
            if ties.is_empty() {
                break;
            }
            let value = move |record: &&'a [u8]| &record[at..at + element.size];
            let split = ties.into_iter().flat_map(|tie| {
                tie.sort_by_key(|record| element.rank(value(record)));
                tie.chunk_by_mut(move |a, b| self.tolerance.admits(element, value(a), value(b)))
            });
            ties = split.collect();
        }
        records
            .into_iter()
            .flat_map(move |record| record.chunks(element.size))
    }

    /// `actual` gives the buffer a page at a time. Only sorting needs all of it at once.
    pub fn compare(
        &self,
        name: &str,
        dispatch: usize,
        actual: &mut dyn Iterator<Item = io::Result<Cow<[u8]>>>,
    ) -> io::Result<Expectation> {
        let element = self.contents.element;
        let mut result = Expectation {
            buffer: name.to_owned(),
            dispatch,
            elements: self.contents.count(),
            mismatches: 0,
            first_mismatch: None,
            fails_by_rounding: false,
        };
        let mut judge = |(index, (expected, actual)): (u64, (&[u8], &[u8]))| {
            if expected != actual && !self.tolerance.admits(element, expected, actual) {
                result.mismatches += 1;
                result.first_mismatch.get_or_insert_with(|| Mismatch {
                    index,
                    expected: element.read(expected).to_string(),
                    actual: element.read(actual).to_string(),
                });
            }
        };
        if let Some(record) = self.unordered {
            let expected = self.contents.to_vec()?;
            let mut whole = Vec::with_capacity(expected.len());
            for page in actual.take(expected.len().div_ceil(PAGE)) {
                let (page, missing) = (page?, expected.len() - whole.len());
                whole.extend(page.iter().take(missing));
            }
            let pairs = (self.sorted(&expected, record)).zip(self.sorted(&whole, record));
            (0..).zip(pairs).for_each(judge);
            return Ok(result);
        }
        let firsts = (0..).step_by(PAGE / element.size);
        for (first, (expected, actual)) in firsts.zip(self.contents.pages().zip(actual)) {
            let (expected, actual) = (expected?, actual?);
            if !actual.starts_with(&expected) {
                let pairs = (expected.chunks(element.size)).zip(actual.chunks(element.size));
                (first..).zip(pairs).for_each(&mut judge);
            }
        }
        Ok(result)
    }
}

impl Tolerance {
    /// Any NaN matches any other, the zeros match, and an infinity matches only itself.
    pub fn admits(self, element: Element, expected: &[u8], actual: &[u8]) -> bool {
        let (wanted, got) = (element.read(expected).float(), element.read(actual).float());
        if !wanted.is_finite() || !got.is_finite() {
            return wanted == got || (wanted.is_nan() && got.is_nan());
        }
        let steps = element.rank(expected).abs_diff(element.rank(actual));
        // Large integers that differ can be the same double.
        let error = match element.is_float() {
            true => (wanted - got).abs(),
            false => steps as f64,
        };
        steps <= self.ulps.into() || error <= self.absolute || error <= self.relative * wanted.abs()
    }
}
