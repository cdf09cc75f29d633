//! What the first run of an input keeps of each dispatch: a few hashes.

use std::hash::{Hash, Hasher};

use eusim_core::draw::Topology;
use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3Default;

use super::images::Images;
use crate::dispatch::{Executed, Role, Work};

pub struct Summary {
    pub number: u64,
    pub role: Role,
    /// A hash of the kind of work, of a compute kernel's name, and of a blit's images.
    pub kind: u64,
    /// The same without the name.
    pub unnamed_kind: u64,
    pub is_named: bool,
    /// A hash of the amount of work: the groups, or the primitives.
    pub size: u64,
    /// A hash of the kernels' code and widths.
    pub code: u64,
    /// A hash of the changes to memory, each counted from its buffer's start. `None` without any.
    pub output: Option<u64>,
    /// Whether this is a clear, a copy or a blit that the driver made, as far as can be told.
    pub is_drivers_own: bool,
    pub instructions: u64,
    pub halts: bool,
    pub hangs: bool,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Summary {
    pub fn new(dispatch: &Executed, is_scenario: bool) -> Self {
        let stages = Vec::from_iter(dispatch.work.stages().into_iter().dedup());
        let (name, size, is_drivers_own) = match &dispatch.work {
            Work::Compute(state, _) => {
                // A scenario's shader may be named after its file.
                let name = dispatch.code[0].name.as_ref().filter(|_| !is_scenario);
                let is_built_in = dispatch.kernels[0].is_drivers_own();
                let groups = (state.first_group, state.end_group);
                (name, hash(groups), name.is_some() && is_built_in)
            }
            Work::Draw(draw) | Work::Rays(draw, _) => {
                let fetch = &draw.fetch;
                let topology = std::mem::discriminant(&fetch.topology);
                let size = (
                    topology,
                    fetch.vertices,
                    fetch.instances,
                    draw.meshes.groups,
                );
                // No API has rectangle lists.
                (None, hash(size), fetch.topology == Topology::RectList)
            }
        };
        let code = dispatch.code.iter().zip(&dispatch.kernels);
        let code = Vec::from_iter(code.map(|(code, own)| (code.checksum, own.layout.simd)));
        // One driver may clear or copy an image through a view of another format and size.
        let images = is_drivers_own.then(|| Images::new(dispatch).shapes());
        Self {
            number: dispatch.number,
            role: dispatch.role,
            kind: hash((&stages, name, &images)),
            unnamed_kind: hash((stages, None::<&String>, images)),
            is_named: name.is_some(),
            size,
            code: hash(code),
            output: hash_changes(dispatch),
            is_drivers_own,
            instructions: dispatch.instructions,
            halts: dispatch.halt.is_some(),
            hangs: dispatch.halt.as_ref().is_some_and(|halt| halt.is_hang),
        }
    }
}

/// The buffers' hashes are sorted, since the buffers may lie in any order.
fn hash_changes(dispatch: &Executed) -> Option<u64> {
    let scratch = dispatch.scratch_buffers();
    let pages = dispatch.changes.0.iter();
    let buffers = pages.chunk_by(|(address, _)| dispatch.buffer_at(**address));
    let hashes = buffers.into_iter().filter_map(|(buffer, pages)| {
        let buffer = buffer.filter(|buffer| !scratch.contains(buffer))?;
        let mut hasher = Xxh3Default::new();
        for (address, [before, after]) in pages {
            // Unchanged dwords are left out: they may be garbage, or another allocation's.
            let lines = before.chunks(64).zip(after.chunks(64));
            for (offset, (before, after)) in (address - buffer.start..).step_by(64).zip(lines) {
                if before == after {
                    continue;
                }
                let (mut changed, mut line) = (0u16, [0; 64]);
                for at in (0..64).step_by(4) {
                    if before[at..at + 4] != after[at..at + 4] {
                        line[at..at + 4].copy_from_slice(&after[at..at + 4]);
                        changed |= 1 << (at / 4);
                    }
                }
                (offset, changed, line).hash(&mut hasher);
            }
        }
        Some(hasher.finish())
    });
    let hashes = Vec::from_iter(hashes.sorted());
    (!hashes.is_empty()).then(|| hash(hashes))
}
