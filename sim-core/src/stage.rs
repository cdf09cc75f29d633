//! Shader stages, and the widths of their threads.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Vs,
    Tcs,
    Tes,
    Gs,
    Fs,
    Cs,
    Task,
    Mesh,
    Bs,
}

impl Stage {
    pub const ALL: [Self; 9] = [
        Self::Vs,
        Self::Tcs,
        Self::Tes,
        Self::Gs,
        Self::Fs,
        Self::Cs,
        Self::Task,
        Self::Mesh,
        Self::Bs,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Vs => "vs",
            Self::Tcs => "tcs",
            Self::Tes => "tes",
            Self::Gs => "gs",
            Self::Fs => "fs",
            Self::Cs => "cs",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Bs => "bs",
        }
    }

    pub const fn is_task_or_mesh(self) -> bool {
        matches!(self, Self::Task | Self::Mesh)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown stage `{0}`; the stages are {names}", names = Stage::ALL.map(Stage::name).join(", "))]
pub struct UnknownStage(String);

impl FromStr for Stage {
    type Err = UnknownStage;

    fn from_str(name: &str) -> Result<Self, UnknownStage> {
        let stage = Self::ALL.into_iter().find(|stage| stage.name() == name);
        stage.ok_or_else(|| UnknownStage(name.to_owned()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SimdWidth {
    Simd8 = 8,
    Simd16 = 16,
    Simd32 = 32,
}

impl SimdWidth {
    pub const fn lanes(self) -> u32 {
        self as u32
    }

    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            8 => Some(Self::Simd8),
            16 => Some(Self::Simd16),
            32 => Some(Self::Simd32),
            _ => None,
        }
    }
}

impl fmt::Display for SimdWidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SIMD{}", self.lanes())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the SIMD widths are 8, 16 and 32")]
pub struct UnknownWidth;

impl FromStr for SimdWidth {
    type Err = UnknownWidth;

    fn from_str(lanes: &str) -> Result<Self, UnknownWidth> {
        lanes
            .parse()
            .ok()
            .and_then(Self::from_lanes)
            .ok_or(UnknownWidth)
    }
}
