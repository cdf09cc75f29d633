//! The elements of a `constant`, `ramp` or `random` buffer, computed from any index on.
//!
//! `random` takes a 64-bit draw `d` for each element from `rand_pcg`'s
//! `Pcg64Mcg::seed_from_u64(seed)`. A float is `min + (max - min) * (d >> 11) / 2^53`, and an
//! integer `min + ((max - min + 1) * d >> 64)`.

use std::ops::Range;

use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Deserialize;

use crate::element::{Element, ElementError, Number};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Random {
    pub min: Number,
    pub max: Number,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    pub start: Number,
    pub step: Number,
}

#[derive(Clone, Copy, Debug)]
pub enum Generator {
    Constant(Number),
    Ramp(Ramp),
    Random(Random),
}

impl Generator {
    /// Makes sure that `element` can hold each of the first `count` numbers.
    pub(crate) fn check(self, element: Element, count: u64) -> Result<(), ElementError> {
        let fits = |number| element.push(number, &mut Vec::new());
        let extremes = match self {
            Self::Constant(constant) => [constant; 2],
            Self::Ramp(ramp) => {
                // A ramp that leaves the type's range never returns, so bisection finds where it does.
                let (mut inside, mut outside) = (0, count);
                while outside - inside > 1 {
                    let middle = inside.midpoint(outside);
                    match fits(ramp.at(middle)) {
                        Ok(()) => inside = middle,
                        Err(_) => outside = middle,
                    }
                }
                [ramp.at(0), ramp.at(outside.min(count.saturating_sub(1)))]
            }
            Self::Random(random) if random.is_ordered() => [random.min, random.max],
            Self::Random(Random { min, max, .. }) => return Err(ElementError::Bounds(min, max)),
        };
        element.warn_of_overflow(&extremes);
        extremes.into_iter().try_for_each(fits)
    }

    pub(crate) fn elements(self, element: Element, indices: Range<u64>) -> Vec<u8> {
        let count = (indices.end - indices.start) as usize;
        let mut bytes = Vec::with_capacity(count * element.size);
        let mut push = |number| {
            let pushed = element.push(number, &mut bytes);
            pushed.expect("a generator is made only if its numbers fit");
        };
        match self {
            Self::Constant(number) => {
                push(number);
                return bytes.repeat(count);
            }
            Self::Ramp(ramp) => indices.for_each(|index| push(ramp.at(index))),
            Self::Random(random) => {
                let mut draws = Pcg64Mcg::seed_from_u64(random.seed);
                draws.advance(indices.start.into());
                indices.for_each(|_| push(random.scale(draws.next_u64(), element)));
            }
        }
        bytes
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
    fn is_ordered(self) -> bool {
        match (self.min, self.max) {
            (Number::Integer(min), Number::Integer(max)) => min <= max,
            (min, max) => (0.0..f64::INFINITY).contains(&(max.float() - min.float())),
        }
    }

    /// Maps random bits to the range by hand, since `rand` may change its distributions.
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
