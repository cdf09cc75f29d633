//! Sums up what a driver's dispatches write, so that a sweep can tell whether its points agree.
//!
//! Memory as a whole would not do: commands write timestamps to it, which differ at every point.

use std::collections::BTreeMap;

use eusim_core::dispatch::{Bindings, GpuAddress, Scratch};
use eusim_units::{Memory, ScratchSpace};

/// Adds the pages that were written since memory's count was `writes`, under their buffers'
/// addresses. Scratch space is left out, since a thread's slot depends on the timing.
pub fn add(
    checksums: &mut BTreeMap<String, crc32fast::Hasher>,
    memory: &Memory,
    writes: u64,
    scratch: &[(Scratch, Bindings)],
) {
    let spaces = scratch
        .iter()
        .flat_map(|(own, bindings)| ScratchSpace::of(*own, bindings, memory));
    let spaces = Vec::from_iter(spaces.flatten().map(|space| space.start & ((1 << 48) - 1)));
    let buffers = Vec::from_iter(memory.buffers_within(0..GpuAddress::MAX));
    for (address, page) in memory.written_since(writes) {
        let buffer = &buffers[buffers.partition_point(|own| own.start <= address) - 1];
        if !spaces.iter().any(|start| buffer.contains(start)) {
            let checksum = checksums.entry(format!("{:#x}", buffer.start)).or_default();
            checksum.update(&address.to_le_bytes());
            checksum.update(page);
        }
    }
}
