//! Warnings about a listing that can be read all the same.

/// Something suspect in a listing. People edit listings by hand to try a fault, so none of these is
/// an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ListingWarning {
    #[error(
        "the listing has {found} instructions, but its statistics count {counted} ({stated} and {} `nop` or `sync nop`); lines are {}, unless it was edited on purpose",
        counted.saturating_sub(*stated),
        if found < counted { "missing" } else { "repeated or come from another shader" }
    )]
    Count {
        found: u32,
        counted: u32,
        stated: u32,
    },
    #[error(
        "the NIR on line {0} has another source hash, so it is another shader's; the workgroup, shared and scratch sizes are not taken from it"
    )]
    ForeignNir(usize),
    #[error(
        "the NIR on lines {0} and {1} could each be this shader's, as when several threads compile at once; the workgroup, shared and scratch sizes are not taken from either"
    )]
    AmbiguousNir(usize, usize),
    #[error(
        "the NIR on line {0} is mixed with another's, as when several threads compile at once; the workgroup, shared and scratch sizes are not taken from it"
    )]
    MixedNir(usize),
    #[error("the listing has no `Native code for` line, so its stage and name are unknown")]
    NoHeader,
    #[error(
        "the log's start is missing: the listing that ends on line {0}, before this one, has no header and is left out"
    )]
    LostStart(usize),
}
