//! What can be said of a shader without running it: register pressure, and what it uses.

mod byte_set;
mod dataflow;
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

use std::ops::Range;

use eusim_core::layout::Layout;
use eusim_core::size::Bytes;

use crate::{InstIndex, Program};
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

/// How a thread starts. Ranges are bytes of the register file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub start: InstIndex,
    /// The bytes that the dispatcher fills. `None` stands for whatever is read before it is
    /// written.
    pub delivered: Option<Vec<Range<Bytes>>>,
    /// The payload that the code's own prologue puts in place, from XeHPG on.
    pub loaded: Vec<Range<Bytes>>,
    /// The channels that are on in every thread: a compute walker's right mask. Bits above the SIMD
    /// width make no difference.
    pub always_on: u32,
    /// The bits of r0's dword 2 that are clear in every thread.
    pub clear_bits: u32,
}

impl Entry {
    /// Full threads that start with the fields of `layout`.
    pub fn of_layout(start: InstIndex, layout: &Layout) -> Self {
        let delivered = layout.fields.iter().map(|field| field.bytes.clone());
        Self {
            start,
            delivered: Some(delivered.collect()),
            ..Self::default()
        }
    }
}

/// Full threads that start at the first instruction, with an unknown payload.
impl Default for Entry {
    fn default() -> Self {
        Self {
            start: InstIndex(0),
            delivered: None,
            loaded: Vec::new(),
            always_on: u32::MAX,
            clear_bits: 0,
        }
    }
}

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
