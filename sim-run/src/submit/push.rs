//! How local IDs and pushed data reach a thread: from the walker, inline, or from memory.

use eusim_compare::dispatch::{PerThread, PushedData};
use eusim_core::dispatch::WalkOrder;
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{ComputePayload, SimdWidth};

use super::arguments::CrossThread;
use super::needs::Needs;
use super::work::Grid;
use crate::error::Result;
use crate::scenario::schema::Schema;
use crate::scenario::state::{LocalIds, WALK_ORDERS, walk_order};

pub struct Push {
    pub payload: ComputePayload,
    pub kernel_start: Bytes,
    pub inline_data: [u8; 64],
    pub data: PushedData,
    pub indirect_data: Vec<u8>,
}

impl Push {
    pub fn new(
        schema: &Schema,
        needs: &Needs,
        grid: &Grid,
        simd: SimdWidth,
        given: &CrossThread,
        generation: Generation,
    ) -> Result<Self> {
        let state = &schema.state;
        let shared_with_id = schema.push.subgroup_id_at.map(usize::from);
        let fields = match (&schema.push.per_thread, shared_with_id) {
            (Some(fields), _) => fields,
            (None, Some(_)) => &[PerThread::SubgroupId][..],
            (None, None) => &needs.per_thread,
        };
        let (walk, local_ids) = walk(schema, needs, grid)?;
        let from_walker = local_ids == LocalIds::Hardware;
        let register = generation.grf_size();
        // ANV's subgroup ID is its last push constant, so those in its register go to each thread.
        let (mut cross_thread, unit) = (given.bytes.clone(), needs.cross_thread_unit.get());
        let last_register = shared_with_id.map(|at| {
            let (start, within) = (at - at % register.get(), at % register.get() / 4 * 4);
            cross_thread.resize(start + register.get(), 0);
            (cross_thread.split_off(start), within)
        });
        let block = |thread: u32| match last_register.clone() {
            Some((mut block, at)) if !fields.is_empty() => {
                block[at..at + 4].copy_from_slice(&thread.to_le_bytes());
                block
            }
            _ => grid.per_thread(fields, thread, simd, walk, register),
        };
        let block_size = Bytes(block(0).len() as u32).max(needs.least_per_thread);

        cross_thread.resize(cross_thread.len().next_multiple_of(unit), 0);
        let cross_thread_size = Bytes(cross_thread.len() as u32);
        let inline = state.inline_data.unwrap_or(needs.inline_data);
        let inline_size = cross_thread.len().min(if inline { unit } else { 0 });
        let mut inline_data = [0; 64];
        inline_data[..inline_size].copy_from_slice(&cross_thread[..inline_size]);
        let (first, stride) = (schema.push.per_thread_offset, schema.push.per_thread_stride);
        let first = first.map_or(cross_thread.len() - inline_size, usize::from);
        let stride = stride.map_or(block_size.get(), usize::from);
        let has_blocks = !from_walker || fields.contains(&PerThread::SubgroupId);
        let blocks = if has_blocks { grid.threads(simd) } else { 0 } as usize;
        let size_of = |field| grid.per_thread(&[field], 0, simd, walk, register).len();
        let data = PushedData {
            loaded: None,
            register: register.get(),
            prefix: given.prefix.len(),
            inline: inline_size,
            cross_thread: cross_thread.len(),
            fields: fields.iter().map(|&own| (own, size_of(own))).collect(),
            block_size: block_size.get(),
            blocks: (0..blocks).map(|thread| first + thread * stride).collect(),
        };
        let indirect_data = [given.prefix.clone(), data.bytes(&cross_thread, block)].concat();

        let pushed = |size: Bytes| match generation.caps().has_compute_push {
            true => size.units32(),
            false => Units32(0),
        };
        let later_entry = needs.entry_with_local_ids.filter(|_| from_walker);
        let loaded = (needs.loads_payload).then(|| data.loaded_from(later_entry.is_some()));
        Ok(Self {
            payload: ComputePayload {
                simd,
                emit_local_id: needs.emit_local_id.map(|emits| emits && from_walker),
                stack_ids: false,
                inline_data: inline,
                push_source: needs.push_source,
                cross_thread_read_length: pushed(cross_thread_size),
                per_thread_read_length: pushed(block_size),
            },
            kernel_start: later_entry.unwrap_or_default(),
            inline_data,
            data: PushedData { loaded, ..data },
            indirect_data,
        })
    }
}

/// Like Intel's runtime, leaves local IDs to the walker whenever some order lets it make them.
pub fn walk(schema: &Schema, needs: &Needs, grid: &Grid) -> Result<(WalkOrder, LocalIds)> {
    let all = || WALK_ORDERS.into_iter().map(|(order, _)| order);
    let required = needs.walk_order.as_ref().map(|axes| {
        let found = all().find(|order| order.axes().starts_with(axes));
        found.ok_or("the kernel's walk order is not an order of its dimensions")
    });
    let used =
        |order: WalkOrder| (order.axes().into_iter()).filter(|&axis| needs.emit_local_id[axis]);
    let allowed: Vec<_> = match (&schema.state.walk_order, required.transpose()?) {
        (Some(name), _) => vec![walk_order(name)?],
        (None, Some(required)) => {
            let others = all().filter(|&order| used(order).eq(used(required)));
            [required].into_iter().chain(others).collect()
        }
        (None, None) => all().collect(),
    };
    // The walker makes local IDs by cutting a counter into bit fields.
    let is_bit_field = |&axis: &usize| grid.local[axis].is_power_of_two();
    let for_hardware =
        (allowed.iter().copied()).find(|order| order.axes()[..2].iter().all(is_bit_field));
    // The runtime tells the walker a group's size only in the dimensions that it emits.
    let emits_all =
        (needs.emit_local_id.iter().zip(grid.local)).all(|(&emits, size)| emits || size == 1);
    let has_entry = needs.entry_with_local_ids.is_some() && !needs.per_thread.is_empty();
    Ok(match (schema.state.local_ids, for_hardware) {
        (Some(LocalIds::Hardware), _) => (for_hardware.unwrap_or(allowed[0]), LocalIds::Hardware),
        (None, Some(walk)) if has_entry && (emits_all || !needs.loads_payload) => {
            (walk, LocalIds::Hardware)
        }
        _ => (allowed[0], LocalIds::Driver),
    })
}
