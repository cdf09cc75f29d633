//! A subslice's thread dispatcher, and what one thread costs it.
//!
//! The rates are estimates, which Intel's stated fill rates bound from below. A SIMD16 fill with
//! one varying has a 256-byte payload, with which `icl`, `tgl` and `dg2` just reach their rates.
//! `skl` would reach three quarters of its own, so its barycentrics are taken to bypass the ports.

use serde::{Deserialize, Serialize};

use super::{least, most};
use crate::layout::{FieldKind, Layout};

/// The two floats of one lane's barycentrics.
const BARYCENTRIC_BYTES: f64 = 8.0;

/// Each rate is the whole subslice's. A key that a stored machine file lacks limits nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dispatcher {
    /// The cycles from the placement of a workgroup to the start of its first payload's delivery.
    pub latency: u32,
    /// The rate at which one subslice receives payloads.
    pub payload_bytes_per_cycle: u32,
    /// The ports that share the dispatcher's rates equally. Each serves its own EUs.
    #[serde(default = "least")]
    pub ports: u32,
    /// The fewest cycles that a thread takes, however small its payload.
    #[serde(default)]
    pub cycles_per_thread: u32,
    /// The lanes for which the barycentric calculator makes the barycentrics of one mode.
    #[serde(default = "most")]
    pub barycentrics_per_cycle: u32,
    /// Whether barycentrics reach the EUs beside the ports, and so take none of their bytes.
    #[serde(default)]
    pub barycentrics_bypass_ports: bool,
}

/// The cycles for which one thread occupies each stage of its subslice's dispatcher.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DispatchCost {
    pub thread: f64,
    pub barycentrics: f64,
    pub payload: f64,
}

impl DispatchCost {
    /// The stages work on different threads at once, so the slowest sets the pace.
    pub fn cycles(self) -> f64 {
        self.thread.max(self.barycentrics).max(self.payload)
    }
}

impl Dispatcher {
    pub fn cost(&self, layout: &Layout) -> DispatchCost {
        let barycentrics =
            (layout.fields.iter()).filter(|field| matches!(field.kind, FieldKind::Barycentric(_)));
        let delivered: u32 = barycentrics.clone().map(|field| field.size().0).sum();
        // The calculator takes as long for a barycentric that is then narrowed.
        let calculated: u32 = barycentrics.map(|field| field.whole().size().0).sum();
        let carried = match self.barycentrics_bypass_ports {
            true => layout.size().0 - delivered,
            false => layout.size().0,
        };
        let lanes = f64::from(calculated) / BARYCENTRIC_BYTES;
        DispatchCost {
            thread: self.cycles_per_thread.into(),
            barycentrics: lanes / f64::from(self.barycentrics_per_cycle),
            payload: f64::from(carried) / f64::from(self.payload_bytes_per_cycle),
        }
    }
}
