//! Finds the target of an untyped access, in a form that spares the next access the search.

use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_core::traffic::{ArgumentRanges, Target};
use eusim_isa::message::{Access, Space};
use eusim_units::{DataPort, Memory};

/// Where an untyped access went, as one number: the kind of its space in the top bits, and below
/// them its first lane's address, or its surface.
#[derive(Clone, Copy)]
pub(super) struct Destination(u64);

impl Destination {
    const SLM: u64 = 1 << 60;
    const SCRATCH: u64 = 2 << 60;
    const BINDING_TABLE: u64 = 3 << 60;
    const BINDLESS: u64 = 4 << 60;

    #[inline(always)]
    pub fn of(access: &Access, port: &DataPort) -> Self {
        Self(match access.space {
            Space::Slm => Self::SLM | port.first_offset(access),
            _ if port.is_scratch => Self::SCRATCH,
            Space::BindingTable(index) => Self::BINDING_TABLE | u64::from(index),
            Space::Bindless(offset) => Self::BINDLESS | u64::from(offset),
            Space::Scratch | Space::SurfaceState(_) => Self::SCRATCH,
            Space::Flat | Space::Stateless => {
                port.base.wrapping_add(port.first_offset(access)) & ADDRESS_BITS
            }
        })
    }

    /// An address in memory.
    pub fn at(address: GpuAddress) -> Self {
        Self(address & ADDRESS_BITS)
    }

    /// The destination's target, and other destinations that have the same.
    pub fn target(self, ranges: &ArgumentRanges, memory: &Memory) -> (Target, DestinationRange) {
        let (kind, within) = (self.0 & !ADDRESS_BITS, self.0 & ADDRESS_BITS);
        let (target, same) = match kind {
            Self::SLM => {
                let (range, same) = range_around(&ranges.slm, within);
                (Target::Slm(range), same)
            }
            Self::SCRATCH => (Target::Scratch, 0..1),
            Self::BINDING_TABLE => (Target::BindingTable(within as u8), within..within + 1),
            Self::BINDLESS => (Target::Bindless(within as u32), within..within + 1),
            _ => match (
                range_around(&ranges.memory, within),
                memory.buffer_at(within),
            ) {
                ((Some(start), same), _) => (Target::Memory(start), same),
                ((None, gap), Some(buffer)) => {
                    let same = gap.start.max(buffer.start)..gap.end.min(buffer.end);
                    (Target::Memory(buffer.start), same)
                }
                ((None, _), None) => (Target::Memory(0), 0..0),
            },
        };
        let same = DestinationRange {
            first: kind | same.start,
            count: same.end.min(ADDRESS_BITS).saturating_sub(same.start),
        };
        (target, same)
    }
}

/// A driver may repeat the highest of an address's 48 bits above them.
const ADDRESS_BITS: u64 = (1 << 48) - 1;

/// Consecutive [`Destination`]s.
#[derive(Clone, Copy, Default)]
pub(super) struct DestinationRange {
    first: u64,
    count: u64,
}

impl DestinationRange {
    #[inline(always)]
    pub fn contains(self, destination: Destination) -> bool {
        destination.0.wrapping_sub(self.first) < self.count
    }
}

/// The start of the one of the sorted `ranges` that holds `address`, if one does, and that range
/// or else the gap that holds it.
fn range_around(ranges: &[Range<u64>], address: u64) -> (Option<u64>, Range<u64>) {
    let (before, after) = ranges.split_at(ranges.partition_point(|range| range.end <= address));
    match after.first() {
        Some(range) if range.start <= address => (Some(range.start), range.clone()),
        next => {
            let start = before.last().map_or(0, |range| range.end);
            (None, start..next.map_or(u64::MAX, |range| range.start))
        }
    }
}
