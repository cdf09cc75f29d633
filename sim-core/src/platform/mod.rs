//! Hardware generations.
//!
//! # Adding a platform
//!
//! A product of a known generation needs only steps 3 and 4. `pvc` is an example of all six.
//!
//! 1. Add a `Generation` here, with its `Capabilities` in `table.rs`, written as differences from
//!    its parent's. Generations have no order, so code asks `generation.caps().has_lsc`. Where the
//!    hardware differs in a new way, add a capability that is named for the feature.
//! 2. Give it an `Encoding` in `sim-isa/src/decode`, and a place in the sets of generations in
//!    `sim-device/src/commands/layout.rs`. The compiler asks for the first; without the second,
//!    every command is refused.
//! 3. Write its machine file in `sim-core/machines`, with each value's source. List it in
//!    `machine/file.rs`, and its other names in `aliases.toml`.
//! 4. Name it where files name their platform: `container/zebin.rs` and `text/iga/header.rs` in
//!    `sim-isa`, and `aub/mod.rs` in `sim-device`. List it in `container/fit.rs`, for code that
//!    only shows it.
//! 5. Add it to the `DEVICES` of xtask's `scenarios` and `iga` jobs. The first compiles the
//!    scenarios for it, and the second compares the decoder with Intel's disassembler.
//! 6. List it in `tests/examples`, so that the scenarios are checked and rebound on it. Then run a
//!    real driver on it, with `cargo xtask programs` and `replay`.

mod capabilities;
mod registers;
mod table;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::capabilities::{
    Capabilities, Compression, GroupHeader, PolygonInfo, StandardTiling, ThreadIdFields,
};
use crate::size::Bytes;

/// A generation of the instruction set and of the payload rules. Generations have no order: ask
/// [`Generation::caps`] for a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Generation {
    Gen9,
    Gen11,
    Gen12,
    /// Gfx12.5: DG2 and Meteor Lake.
    XeHpg,
    /// Ponte Vecchio: Gfx12.5 with 64-byte registers, for compute only.
    XeHpc,
    Xe2,
    Xe3,
}

impl Generation {
    /// Every generation, in the order of release.
    pub const ALL: [Self; 7] = [
        Self::Gen9,
        Self::Gen11,
        Self::Gen12,
        Self::XeHpg,
        Self::XeHpc,
        Self::Xe2,
        Self::Xe3,
    ];

    #[inline(always)]
    pub const fn caps(self) -> &'static Capabilities {
        match self {
            Self::Gen9 => &table::GEN9,
            Self::Gen11 => &table::GEN11,
            Self::Gen12 => &table::GEN12,
            Self::XeHpg => &table::XE_HPG,
            Self::XeHpc => &table::XE_HPC,
            Self::Xe2 => &table::XE2,
            Self::Xe3 => &table::XE3,
        }
    }

    /// The first generation that was released with a capability.
    pub fn first_with(has: impl Fn(&Capabilities) -> bool) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|generation| has(generation.caps()))
    }

    #[inline(always)]
    pub const fn grf_size(self) -> Bytes {
        self.caps().grf_size
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gen9 => "Gen9",
            Self::Gen11 => "Gen11",
            Self::Gen12 => "Gen12",
            Self::XeHpg => "Xe-HPG",
            Self::XeHpc => "Xe-HPC",
            Self::Xe2 => "Xe2",
            Self::Xe3 => "Xe3",
        })
    }
}

/// What decides how machine code is encoded and what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Isa {
    pub generation: Generation,
    /// Doubles run out of order on the math pipe and take scoreboard tokens, as on Meteor Lake.
    pub doubles_on_math_pipe: bool,
}
