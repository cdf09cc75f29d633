//! States that the hardware does not allow.

use crate::platform::Generation;
use crate::size::Grfs;
use crate::state::{SimdWidth, Stage};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("{generation} has no {what}; the first generation that does is {first}")]
    TooOld {
        what: &'static str,
        generation: Generation,
        first: Generation,
    },
    #[error("{generation} has no {what}: {instead}")]
    Removed {
        what: &'static str,
        generation: Generation,
        instead: &'static str,
    },
    #[error("{generation} dispatches {stage} threads at {}, not at {simd}", either(.allowed))]
    Width {
        generation: Generation,
        stage: Stage,
        simd: SimdWidth,
        allowed: &'static [SimdWidth],
    },
    #[error(
        "{generation} cannot put {polygons} polygons in a {simd} thread; it can put {allowed} \
         (the width counts the lanes of all polygons)"
    )]
    Polygons {
        generation: Generation,
        simd: SimdWidth,
        polygons: u32,
        allowed: &'static str,
    },
    #[error("{what} is {value}, but the hardware takes from {least} to {most}")]
    Range {
        what: &'static str,
        value: u32,
        least: u32,
        most: u32,
    },
    #[error("no primitive has {0} vertices; a geometry shader takes 1, 2, 3, 4 or 6")]
    Primitive(u32),
    #[error(
        "the payload needs {} registers, but a {stage} thread on {generation} has {} at most; push less",
        .needed.0, .available.0
    )]
    TooLarge {
        generation: Generation,
        stage: Stage,
        needed: Grfs,
        available: Grfs,
    },
}

fn either(widths: &[SimdWidth]) -> String {
    let names: Vec<_> = widths.iter().map(SimdWidth::to_string).collect();
    names.join(" or ")
}

pub(crate) fn in_range(
    what: &'static str,
    value: u32,
    least: u32,
    most: u32,
) -> Result<(), LayoutError> {
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(LayoutError::Range {
            what,
            value,
            least,
            most,
        })
    }
}
