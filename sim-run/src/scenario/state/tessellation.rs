//! The words of `[state.tes]`.

use eusim_core::draw::{Domain, OutputTopology, Partitioning, PatchHeader};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatchDomain {
    Triangles,
    Quads,
    Isolines,
}

impl From<PatchDomain> for (Domain, OutputTopology) {
    /// Triangles get OpenGL's default winding.
    fn from(domain: PatchDomain) -> Self {
        match domain {
            PatchDomain::Triangles => (Domain::Triangle, OutputTopology::TriangleCw),
            PatchDomain::Quads => (Domain::Quad, OutputTopology::TriangleCw),
            PatchDomain::Isolines => (Domain::Isoline, OutputTopology::Line),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeaderLayout {
    Legacy,
    Reversed,
    ReversedTriInsideSeparate,
}

impl From<HeaderLayout> for PatchHeader {
    fn from(layout: HeaderLayout) -> Self {
        match layout {
            HeaderLayout::Legacy => Self::Legacy,
            HeaderLayout::Reversed => Self::Reversed,
            HeaderLayout::ReversedTriInsideSeparate => Self::ReversedTriangleInsideSeparate,
        }
    }
}

impl From<Spacing> for Partitioning {
    fn from(spacing: Spacing) -> Self {
        match spacing {
            Spacing::Equal => Self::Integer,
            Spacing::FractionalOdd => Self::OddFractional,
            Spacing::FractionalEven => Self::EvenFractional,
        }
    }
}
