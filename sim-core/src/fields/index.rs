//! What tells the fields of one family apart.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    X,
    Y,
    Z,
}

impl Dimension {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["x", "y", "z"][*self as usize])
    }
}

/// One of the four dwords of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    X,
    Y,
    Z,
    W,
}

impl Component {
    pub const ALL: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];
}

/// A set of barycentric coordinates, in the order of the payload and of the state's mode bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barycentric {
    PerspPixel,
    PerspCentroid,
    PerspSample,
    LinearPixel,
    LinearCentroid,
    LinearSample,
}

impl Barycentric {
    pub const ALL: [Self; 6] = [
        Self::PerspPixel,
        Self::PerspCentroid,
        Self::PerspSample,
        Self::LinearPixel,
        Self::LinearCentroid,
        Self::LinearSample,
    ];
}
