//! The implicit argument buffer, in which a function on the stack finds the shape of the work, and
//! the symbols that Intel's runtime defines itself.
//!
//! `CROSS_THREAD_OFFSET` is the size of the implicit arguments that lie ahead of the cross-thread
//! data, or 0. `PER_THREAD_OFFSET` is the size of the cross-thread data that is not inline.

use std::collections::BTreeMap;

use eusim_compare::dispatch::PerThread;
use eusim_core::dispatch::{GpuAddress, WalkOrder};
use eusim_core::size::Bytes;
use eusim_core::state::SimdWidth;
use eusim_isa::container::ze_info::{ArgumentType, KernelInfo};
use eusim_isa::container::{CROSS_THREAD_OFFSET, PER_THREAD_OFFSET, Shader};

use super::heap::{Heap, SURFACE_STATE_SIZE, Zone};
use super::print_buffers::PrintBuffers;
use super::work::Grid;
use crate::error::{Result, invalid};

/// The size that each version of the buffer states. The buffer takes whole cache lines.
const SIZES: [u8; 2] = [112, 140];

fn stated_size(info: &KernelInfo) -> Result<u8> {
    let version = info.implicit_args_version;
    let size = SIZES.get(version as usize).copied();
    size.ok_or_else(|| {
        invalid!(
            NotModelled,
            "version {version} of the implicit arguments is not modelled"
        )
    })
}

/// Whether the buffer lies where r0 points, ahead of the cross-thread data. Before XeHPG, an
/// argument points to it instead.
pub fn precedes_cross_thread(shader: &Shader, info: &KernelInfo) -> bool {
    let env = &info.execution_env;
    !shader.program.isa.generation.caps().has_compute_push
        && (env.require_iab
            || info.has_argument(&ArgumentType::ImplicitArgBuffer)
            || env.has_stack_calls && shader.refers_to(CROSS_THREAD_OFFSET))
}

pub fn runtime_symbols(shader: &Shader) -> Result<BTreeMap<String, u64>> {
    let Some(info) = &shader.info else {
        return Ok(BTreeMap::new());
    };
    let implicit = match precedes_cross_thread(shader, info) {
        true => u64::from(stated_size(info)?).next_multiple_of(64),
        false => 0,
    };
    let cross_thread = u64::from(info.cross_thread_size().0).next_multiple_of(32);
    let inline = info.execution_env.inline_data_payload_size.0.into();
    let symbols = [
        (CROSS_THREAD_OFFSET, implicit),
        (PER_THREAD_OFFSET, cross_thread.saturating_sub(inline)),
        ("__INTEL_SURFACE_STATE_SIZE", SURFACE_STATE_SIZE as u64),
        // The address of a tile's number is null on a GPU with one tile.
        ("__SubDeviceID", 0),
    ];
    Ok(symbols.map(|(name, value)| (name.to_owned(), value)).into())
}

/// One dispatch of a kernel, as the implicit arguments describe it.
pub struct ImplicitArguments<'a> {
    pub info: &'a KernelInfo,
    pub grid: &'a Grid,
    pub simd: SimdWidth,
    pub walk: WalkOrder,
}

impl ImplicitArguments<'_> {
    pub fn bytes(&self, heap: &mut Heap, buffers: &mut PrintBuffers) -> Result<Vec<u8>> {
        let (grid, size) = (self.grid, stated_size(self.info)?);
        let version = self.info.implicit_args_version as u8;
        let dwords = |values: [u32; 3]| values.map(u32::to_le_bytes).concat();
        let qwords = |values: [u32; 3]| values.map(|own| u64::from(own).to_le_bytes()).concat();
        let pointer = |address: GpuAddress| address.to_le_bytes().to_vec();
        let (dimensions, lanes) = (grid.dimensions as u8, self.simd.lanes() as u8);
        let mut bytes = [
            vec![size, version, dimensions, lanes],
            dwords(grid.local),
            qwords(grid.global),
            pointer(buffers.printf(heap)),
            qwords(grid.offset),
            pointer(self.local_id_table(heap)),
            dwords(grid.groups()),
            // Padding, and the globals for ray tracing.
            vec![0; 12],
            pointer(buffers.assert(heap)),
            // Version 1 goes on: scratch space, which r0 leads to instead, and the sync buffer.
            pointer(0),
            pointer(sync_buffer(heap, grid)),
            dwords(grid.local),
        ]
        .concat();
        bytes.truncate(size.into());
        bytes.resize(bytes.len().next_multiple_of(64), 0);
        Ok(bytes)
    }

    /// The table is laid out for 32-byte registers on every platform.
    fn local_id_table(&self, heap: &mut Heap) -> GpuAddress {
        let (grid, simd, walk) = (self.grid, self.simd, self.walk);
        let threads = 0..grid.threads(simd);
        let table = threads.flat_map(|thread| {
            grid.per_thread(&PerThread::LOCAL_IDS, thread, simd, walk, Bytes(32))
        });
        heap.place(Zone::High, table.collect()).address
    }
}

/// Zeros for a barrier among all groups: a byte for each group, or else three counters.
pub fn sync_buffer(heap: &mut Heap, grid: &Grid) -> GpuAddress {
    // All groups must be resident to pass that barrier, and no GPU holds as many as this.
    const MOST_GROUPS: u32 = 1 << 20;
    let groups = grid.groups().into_iter().fold(1, u32::saturating_mul);
    let size = groups.clamp(12, MOST_GROUPS).next_multiple_of(8);
    heap.place_zeros(Zone::High, size as usize).address
}
