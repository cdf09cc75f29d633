//! What can be said of a shader without running it: register pressure, and what it uses.

mod byte_set;
mod dataflow;
mod entry;
mod flow;
pub mod footprint;
mod liveness;
mod pressure;
mod register_set;
mod scratch;
mod sites;
pub mod storage;
mod strided;
mod usage;
mod value;
mod want_table;

use crate::Program;
pub use entry::Entry;
use flow::Flow;
use liveness::Liveness;
use sites::Sites;

pub use byte_set::ByteSet;
pub use dataflow::{BasicBlock, Dataflow, Live};
pub use pressure::{Point, Pressure};
pub use register_set::RegisterSet;
pub use scratch::names_scratch_surface;
pub use usage::{SurfaceUse, Usage};
pub use value::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis {
    pub pressure: Pressure,
    pub usage: Usage,
}

impl Analysis {
    pub fn new(program: &Program, entry: &Entry) -> Self {
        let flow = Flow::new(program, entry.start);
        let sites = Sites::new(program, &flow, entry);
        let pressure = Pressure::new(&Liveness::new(&flow, &sites, entry));
        let usage = Usage::new(&flow, &sites, &pressure);
        Self { pressure, usage }
    }
}

impl Pressure {
    /// The part of an [`Analysis`] that concerns registers.
    pub fn of(program: &Program, entry: &Entry) -> Self {
        let flow = Flow::new(program, entry.start);
        let sites = Sites::new(program, &flow, entry);
        Self::new(&Liveness::new(&flow, &sites, entry))
    }
}

/// For each instruction, the register bytes that may still matter just before it executes.
pub fn live_bytes(program: &Program, entry: &Entry) -> Vec<ByteSet> {
    let flow = Flow::new(program, entry.start);
    let sites = Sites::new(program, &flow, entry);
    let mut all = Vec::with_capacity(program.instructions.len());
    Liveness::new(&flow, &sites, entry).visit(|_, live, _| all.push(live.clone()));
    all
}
