//! How the results of rebound code compare with those of the code as it was compiled.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Each dispatch is compared on its own: both sides start from the memory of the rebound run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The dispatches that were compared.
    pub dispatches: u64,
    /// Whether any of them changed memory other than scratch space.
    pub has_output: bool,
    /// The values that differ, in all outputs.
    pub differing: u64,
    /// The values that differ and are no results: the compiled code leaves them undefined, or takes
    /// them from a clock or a race.
    pub left_out: u64,
    /// The images and buffers that differ, the one with the largest difference first.
    pub outputs: Vec<DifferingOutput>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DifferingOutput {
    /// An image's role, a scenario's name for a buffer, or a driver's buffer by its address.
    pub name: String,
    pub cause: DifferenceCause,
    /// The channels, elements or dwords that differ.
    pub differing: u64,
    /// Those that either side changed, in the dispatches in which any differ.
    pub written: u64,
    pub largest: ValueDifference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DifferenceCause {
    /// The layout narrows or computes floats.
    Rounding,
    /// The buffer is declared unordered, or the dispatch depends on the order of its atomics.
    Order,
    /// A fault of the layout or of eusim, or a race in the program.
    Unexplained,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueDifference {
    /// The distance between the two values. `None` if one is infinite or no number.
    pub difference: Option<f64>,
    /// The same in the steps of a normalised format.
    pub steps: Option<u64>,
    /// The values' type, as in `f32`, `8-bit unorm` or `dword`.
    #[serde(rename = "type")]
    pub ty: String,
    pub compiled: String,
    pub rebound: String,
    pub dispatch: u64,
    pub place: ValuePlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ValuePlace {
    Pixel {
        pixel: [u32; 2],
        layer: u32,
        sample: u32,
        /// From 0 for red to 3 for alpha. `None` in a format with one channel.
        channel: Option<usize>,
    },
    Element {
        index: u64,
    },
    Dword {
        offset: u64,
    },
}

impl Results {
    pub fn are_same(&self) -> bool {
        self.outputs.is_empty()
    }

    pub fn largest(&self) -> Option<&ValueDifference> {
        self.outputs.first().map(|own| &own.largest)
    }

    /// The outputs that differ for no cause that eusim knows.
    pub fn unexplained(&self) -> impl Iterator<Item = &DifferingOutput> {
        (self.outputs.iter()).filter(|own| own.cause == DifferenceCause::Unexplained)
    }

    /// Adds the results of further dispatches.
    pub fn add(&mut self, later: Self) {
        self.dispatches += later.dispatches;
        self.has_output |= later.has_output;
        self.left_out += later.left_out;
        (later.outputs.into_iter()).for_each(|own| self.add_output(own));
    }

    pub fn add_output(&mut self, output: DifferingOutput) {
        self.differing += output.differing;
        let mut known = self.outputs.iter_mut();
        match known.find(|own| (&own.name, own.cause) == (&output.name, output.cause)) {
            None => self.outputs.push(output),
            Some(known) => {
                known.differing += output.differing;
                known.written += output.written;
                if output.largest.by_size(&known.largest).is_gt() {
                    known.largest = output.largest;
                }
            }
        }
        self.outputs.sort_by(|a, b| b.largest.by_size(&a.largest));
    }
}

impl ValueDifference {
    /// The distance, which is infinite where it is no number.
    pub fn size(&self) -> f64 {
        self.difference.unwrap_or(f64::INFINITY)
    }

    pub fn by_size(&self, other: &Self) -> Ordering {
        self.size().total_cmp(&other.size())
    }
}

/// Prints the distance alone, as in `0.00392 (1 step)`.
impl fmt::Display for ValueDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.difference {
            None => f.write_str("not finite"),
            Some(size) if size.fract() == 0.0 && size < 1e15 => write!(f, "{size}"),
            Some(size) if (1e-3..1e3).contains(&size) => {
                write!(f, "{size:.*}", (2.0 - size.log10().floor()) as usize)
            }
            Some(size) => write!(f, "{size:.2e}"),
        }?;
        match self.steps {
            None => Ok(()),
            Some(1) => f.write_str(" (1 step)"),
            Some(steps) => write!(f, " ({steps} steps)"),
        }
    }
}

impl fmt::Display for ValuePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Element { index } => write!(f, "element {index}"),
            Self::Dword { offset } => write!(f, "byte {offset}"),
            Self::Pixel {
                pixel: [x, y],
                layer,
                sample,
                channel,
            } => {
                if let Some(name) = channel.and_then(|at| ["red", "green", "blue", "alpha"].get(at))
                {
                    write!(f, "the {name} of ")?;
                }
                write!(f, "pixel ({x}, {y})")?;
                let further = [("layer", layer), ("sample", sample)].into_iter();
                (further.filter(|&(_, number)| number > 0))
                    .try_for_each(|(noun, number)| write!(f, ", {noun} {number}"))
            }
        }
    }
}

/// Prints the largest difference with its place and its two values.
impl fmt::Display for DifferingOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, largest, .. } = self;
        write!(
            f,
            "{largest}, at {} of {name} ({}), which is {}, and {} as compiled",
            largest.place, largest.ty, largest.rebound, largest.compiled
        )
    }
}
