//! When a message's response arrives. Caches here hold tags only: data never waits for them.
//!
//! After `eu.send_latency`, a message leaves the EU at `eu.send_bytes_per_cycle`. A `send` stalls
//! when `eu.send_queue` messages are waiting. Each unit has a `latency`, from issue to use, and a
//! rate:
//!
//! | Unit | Serves in a cycle |
//! |---|---|
//! | SLM | A dword from each of `slm.banks`, times `slm.ports`. Lanes can share a dword. |
//! | Data port, for all but SLM and the sampler | `subslice.port_bytes_per_cycle`, or any lower `.block_bytes_per_cycle` for block messages |
//! | Constant cache, for pulled constants before Xe-HPG | Its `bytes_per_cycle` |
//! | Sampler | `sampler.lookups_per_cycle`, and `.fills_per_cycle` lines from the L3 |
//! | L1 (from Xe-HPG on), the sampler's cache, L3, and LLC (the CPU's cache, up to Gen12) | `banks` times `ports` 64-byte lines |
//! | DRAM | `dram.read_percent` or `.write_percent` of `dram.bytes_per_cycle` |
//!
//! A miss in the sampler's cache adds the L3's latency. A miss in the L3 adds `llc.latency` or
//! `dram.latency`.
//!
//! - Loads coalesce into lines; before Xe-HPG, only within each 64 bytes of lanes. Caches evict the
//!   least recently used line. A miss uses its bank twice, and later loads of its line wait for the
//!   same fill, which is an assumption for Intel's L1.
//! - Stores and spills go to the L3, and wait for any dirty line that they evict. The data port and
//!   the sampler each stall at `subslice.outstanding_lines`, so latency grows under load.
//! - The sampler takes a lookup for each lane, level, slice and anisotropic probe. Blending 32-bit
//!   channels takes one for each channel, and a buffer's element takes `sampler.buffer_lookups`.
//!   Texels in the same bank take turns.
//! - Atomics run `atomics.slm_lanes_per_cycle` lanes at once, or `.l3_lanes_per_cycle` in each
//!   bank, where a line takes at least `.l3_line_cycles`. Compare-and-exchange has half the rate.
//!   Lanes of one address, and messages for one L3 line, are `.slm_repeat_cycles` or
//!   `.l3_repeat_cycles` apart.
//! - A fence waits for its thread's accesses, and then `subslice.fence_latency`. From Xe-HPG on, a
//!   scope beyond the subslice adds the L3's latency, and invalidating the L1 holds the port.
//! - A barrier takes `subslice.signal_latency` for each thread in turn, and opens
//!   `.barrier_latency` after the last. Xe2's named barriers wait for the threads that their
//!   message counts.

mod atomics;
mod cache;
mod caches;
mod contents;
mod l3;
mod outgoing;
mod subslice;
mod throttle;

pub use cache::Turnover;
pub use caches::{Caches, LocalCache};
pub use contents::CacheContents;
pub use l3::{L3, L3Access};
pub use outgoing::Found;
pub use subslice::{CodeLine, MemoryPath, Response};
pub use throttle::Throttle;

/// A count of GPU clock cycles from the start of a dispatch.
pub type Cycle = u64;
