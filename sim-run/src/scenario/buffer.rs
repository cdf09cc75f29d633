//! Buffers' contents: generated, listed, or read from a file.

use std::path::Path;

use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::data_file::{DataFile, DataFileError};
use super::element::{Element, Number};
use super::schema::{Array, Ramp, Random};

/// The most that a scenario's buffers, or its expected results, may hold together.
pub const MAX_BYTES: u64 = 2 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub element: Element,
    pub bytes: Vec<u8>,
}

/// A buffer whose contents a program supplies.
#[derive(Clone, Debug)]
pub struct GivenBuffer {
    pub name: String,
    /// As a scenario names it.
    pub element: &'static str,
    pub bytes: Vec<u8>,
}

impl Buffer {
    pub fn given(given: &GivenBuffer, room: u64) -> Result<Self, String> {
        match fit(given.bytes.len() as u64, room)? {
            0 => Err(EMPTY.to_owned()),
            _ => Ok(Self {
                element: given.element.to_owned().try_into()?,
                bytes: given.bytes.clone(),
            }),
        }
    }

    pub fn count(&self) -> u64 {
        (self.bytes.len() / self.element.size) as u64
    }

    /// Makes an array of at most `room` bytes. What it leaves unsaid is as in `like`.
    pub fn new(
        array: &Array,
        like: Option<&Self>,
        folder: &Path,
        room: u64,
    ) -> Result<Self, String> {
        let given = [
            array.constant.is_some(),
            array.random.is_some(),
            array.ramp.is_some(),
            array.values.is_some(),
            array.file.is_some(),
        ];
        let sources = given.iter().filter(|&&given| given).count();
        if sources > 1 || (sources == 0 && like.is_some()) {
            return Err(format!("give exactly one of {}", Array::SOURCES.join(", ")));
        }
        let element = array.element.or(like.map(|like| like.element));
        let buffer = match &array.file {
            Some(file) => {
                let path = folder.join(file);
                let blame = |cause: String| format!("{}: {cause}", path.display());
                let file = DataFile {
                    path: &path,
                    bytes: super::read_file(&path, room).map_err(blame)?,
                    array,
                    element,
                    room,
                };
                file.decode().map_err(|error| blame(error.to_string()))?
            }
            None => {
                let listed = array.values.as_ref().map(|values| values.len() as u64);
                let count = listed
                    .or(array.count)
                    .or(like.map(Self::count))
                    .ok_or("`count` is missing")?;
                let element = element.ok_or_else(|| DataFileError::NoType.to_string())?;
                Self::generate(array, element, count, room)?
            }
        };
        match array.count {
            Some(count) if count != buffer.count() => Err(format!(
                "`count` is {count}, but {} elements are given",
                buffer.count()
            )),
            _ if buffer.bytes.is_empty() => Err(EMPTY.to_owned()),
            _ => Ok(buffer),
        }
    }

    fn generate(array: &Array, element: Element, count: u64, room: u64) -> Result<Self, String> {
        let size = fit(count.saturating_mul(element.size as u64), room)?;
        let mut bytes = Vec::new();
        let mut push = |number| element.push(number, &mut bytes);
        if let Some(values) = &array.values {
            values.iter().copied().try_for_each(push)?;
        } else if let Some(ramp) = array.ramp {
            (0..count).try_for_each(|index| push(ramp.at(index)))?;
        } else if let Some(random) = array.random {
            random.check(element)?;
            let mut generator = Pcg64Mcg::seed_from_u64(random.seed);
            (0..count).try_for_each(|_| push(random.scale(generator.next_u64(), element)))?;
        } else {
            push(array.constant.unwrap_or(Number::Integer(0)))?;
            bytes = bytes.repeat(size / element.size);
        }
        Ok(Self { element, bytes })
    }
}

const EMPTY: &str = "it has no elements";

pub(super) fn fit(size: u64, room: u64) -> Result<usize, String> {
    match size > room {
        true => Err(DataFileError::TooLarge(size).to_string()),
        false => Ok(size as usize),
    }
}

impl Ramp {
    fn at(self, index: u64) -> Number {
        match (self.start, self.step) {
            (Number::Integer(start), Number::Integer(step)) => {
                Number::Integer(start + step * i128::from(index))
            }
            (start, step) => Number::Float(start.float() + step.float() * index as f64),
        }
    }
}

impl Random {
    fn check(self, element: Element) -> Result<(), String> {
        let ordered = match (self.min, self.max) {
            (Number::Integer(min), Number::Integer(max)) => min <= max,
            (min, max) => (0.0..f64::INFINITY).contains(&(max.float() - min.float())),
        };
        if !ordered {
            return Err(format!(
                "`random` needs finite bounds in order, not {} and {}",
                self.min, self.max
            ));
        }
        [self.min, self.max]
            .into_iter()
            .try_for_each(|bound| element.push(bound, &mut Vec::new()))
    }

    /// Spelt out, since the distributions of `rand` may change between its versions.
    fn scale(self, bits: u64, element: Element) -> Number {
        match (self.min, self.max) {
            (Number::Integer(min), Number::Integer(max)) if !element.is_float() => {
                Number::Integer(min + (((max - min + 1) as u128 * u128::from(bits)) >> 64) as i128)
            }
            (min, max) => Number::Float(
                min.float()
                    + (max.float() - min.float()) * ((bits >> 11) as f64 / (1u64 << 53) as f64),
            ),
        }
    }
}
