//! What a run comes to.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use eusim_core::counters::{
    DispatchCounters, InstructionCounters, KernelCounters, MemoryCounters, Occupancy, Timing,
};
use eusim_core::finding::Finding;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::size::Grfs;
use eusim_isa::analysis::Entry;
use eusim_isa::container::Shader;
use eusim_units::{Memory, PAGE};

use crate::simulate::Placed;
use crate::{Expectation, Picture, Printed};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub machine: Machine,
    /// One, or one for each width of a fragment shader.
    pub dispatches: Vec<DispatchOutcome>,
    pub expectations: Vec<Expectation>,
    pub findings: Vec<Finding>,
    pub printed: Printed,
    pub(crate) buffers: Arc<Buffers>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    pub memory: Memory,
    pub places: BTreeMap<String, Placed>,
}

impl Buffers {
    /// A buffer's contents a page at a time, so that no reader needs room for all of them. A name
    /// that the scenario lacks has none.
    pub fn pages(&self, name: &str) -> impl Iterator<Item = io::Result<Cow<'_, [u8]>>> {
        let places = self.places.get(name).into_iter();
        places.flat_map(move |place| {
            (0..place.size).step_by(PAGE).map(move |offset| {
                let page = self.memory.peek_page(place.address + offset);
                let mut page = page.map_err(io::Error::other)?;
                let rest = (place.size - offset) as usize;
                if rest < page.len() {
                    page.to_mut().truncate(rest);
                }
                Ok(page)
            })
        })
    }
}

impl std::fmt::Debug for Buffers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.places.keys()).finish()
    }
}

impl Outcome {
    pub fn buffer_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.places.keys().map(String::as_str)
    }

    /// What a buffer of the scenario holds after the last dispatch.
    pub fn buffer(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.buffers.places.get(name)?.size as usize);
        self.write_buffer(name, &mut bytes).ok()?;
        Some(bytes)
    }

    /// Writes what [`Self::buffer`] gives, without making a copy of it.
    pub fn write_buffer(&self, name: &str, mut out: impl io::Write) -> io::Result<()> {
        (self.buffers.pages(name)).try_for_each(|page| out.write_all(&page?))
    }

    /// Every expectation and assertion held, and there is no finding.
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
            && !self.printed.assertion_failed
            && self.expectations.iter().all(Expectation::held)
    }
}

/// One kernel's part in a dispatch or a draw.
#[derive(Clone, Debug)]
pub struct DispatchOutcome {
    /// Its program is linked.
    pub shader: Shader,
    /// What each thread has.
    pub grfs: Grfs,
    pub layout: Layout,
    pub entry: Entry,
    /// Present if `shader` is not the code that was compiled.
    pub rebinding: Option<eusim_rebind::Summary>,
    pub counters: Counters,
    /// A fragment shader's render targets, by binding table index.
    pub targets: BTreeMap<u8, Picture>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counters {
    pub threads: u64,
    /// The lanes that had work of their own.
    pub invocations: u64,
    pub packing: Packing,
    /// In a draw, the cycles and the states of the EUs are those of all its kernels together.
    pub timing: Option<Timing>,
    pub memory: MemoryCounters,
    /// In the order of the program's instructions.
    pub per_instruction: Vec<InstructionCounters>,
}

/// How work was packed into threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Groups {
        groups: u64,
        occupancy: Occupancy,
    },
    Lanes {
        helpers: u64,
        threads_by_polygons: [u64; 4],
    },
}

impl Counters {
    pub fn instructions(&self) -> u64 {
        self.per_instruction
            .iter()
            .map(|counters| counters.executions)
            .sum()
    }

    /// If not all groups ran, how many did.
    pub fn sampled_groups(&self) -> Option<u64> {
        self.timing?.sampled_groups
    }

    pub(crate) fn of_draw(kernel: KernelCounters, draw: Option<Timing>, machine: &Machine) -> Self {
        let KernelCounters {
            layout,
            threads,
            invocations,
            helper_lanes,
            threads_by_polygons,
            memory,
            per_instruction,
        } = kernel;
        let timing = draw.map(|draw| Timing {
            thread_cycles: per_instruction
                .iter()
                .flat_map(|counters| counters.cycles)
                .sum(),
            payload_cycles: threads
                * u64::from(
                    layout
                        .size()
                        .0
                        .div_ceil(machine.dispatcher.payload_bytes_per_cycle),
                ),
            ..draw
        });
        Self {
            threads,
            invocations,
            packing: Packing::Lanes {
                helpers: helper_lanes,
                threads_by_polygons,
            },
            timing,
            memory,
            per_instruction,
        }
    }
}

impl From<DispatchCounters> for Counters {
    fn from(counters: DispatchCounters) -> Self {
        let DispatchCounters {
            groups,
            threads,
            invocations,
            occupancy,
            timing,
            memory,
            per_instruction,
        } = counters;
        Self {
            threads,
            invocations,
            packing: Packing::Groups { groups, occupancy },
            timing,
            memory,
            per_instruction,
        }
    }
}
