//! Sizes and offsets of one to three dimensions.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a whole number below 2^32, or a list of one to three"
)]
pub enum Dimensions {
    Scalar(u32),
    X([u32; 1]),
    Xy([u32; 2]),
    Xyz([u32; 3]),
}

impl Dimensions {
    pub fn given(&self) -> &[u32] {
        match self {
            Self::Scalar(x) => std::slice::from_ref(x),
            Self::X(given) => given,
            Self::Xy(given) => given,
            Self::Xyz(given) => given,
        }
    }

    pub fn padded(self, rest: u32) -> [u32; 3] {
        std::array::from_fn(|axis| self.given().get(axis).copied().unwrap_or(rest))
    }
}
