//! A subslice's data port: loads, stores and atomics, on memory and on SLM.

mod atomic;
mod banks;
mod block2d;
mod direct;
mod lanes;
mod parameters;
mod request;
mod state_cache;
mod storage;
mod texels;
mod transfer;
mod write_buffer;

use std::ops::Range;

use eusim_core::bits::set_bits;
use eusim_core::counters::MemoryCounters;
use eusim_core::dispatch::GpuAddress;
use eusim_isa::message::{Access, AtomicOp, Operation, Shape, Space};

use self::atomic::{Atomic, AtomicSlots, set_element};
pub use self::direct::Direct;
use self::lanes::Lanes;
pub(crate) use self::parameters::{LANES, Parameters, signed};
pub use self::request::{Request, Requester};
pub(crate) use self::state_cache::StateCache;
use self::storage::Global;
pub(crate) use self::storage::Reader;
use self::transfer::transfer;
use self::write_buffer::WriteBuffer;
use crate::memory::{LINE, LineAddress, MappingCache, Window, split};
use crate::sampler::Sampler;
use crate::surface::Extent;
use crate::{Memory, UnitError, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Done,
    /// An atomic on memory, whose response arrives with [`DataPort::commit`].
    AwaitsCommit,
    /// Nothing was done. The message must be sent again after [`DataPort::commit`].
    Blocked,
}

impl Extent {
    /// The part of a scratch surface that belongs to a thread. Any other surface is shared.
    #[inline(always)]
    fn of_thread(self, from: &Requester) -> Self {
        let offset = u64::from(self.thread_pitch) * u64::from(from.hardware_thread);
        Self {
            base: self.base.wrapping_add(offset),
            ..self
        }
    }

    /// Whether a message to `space` reaches scratch space. `has_base` is about its header.
    #[inline(always)]
    fn is_scratch(self, space: Space, has_base: bool) -> bool {
        space == Space::Scratch || space == Space::Stateless && has_base || self.thread_pitch != 0
    }
}

struct PendingAtomic {
    atomic: Atomic,
    address: GpuAddress,
    hardware_thread: u32,
    /// The register bytes for the lane's response: empty if the old value is dropped.
    response: Range<u16>,
}

impl PendingAtomic {
    fn new(atomic: Atomic, address: GpuAddress, response: Range<usize>, from: &Requester) -> Self {
        Self {
            atomic,
            // The low bits of an atomic's address are ignored.
            address: address & !(u64::from(atomic.size) - 1),
            hardware_thread: from.hardware_thread,
            response: response.start as u16..response.end as u16,
        }
    }

    /// Makes later accesses to the atomic's cache line wait for the commit.
    fn claim<'a>(
        &self,
        writes: &mut WriteBuffer,
        memory: &'a Memory,
        window: &mut Window<'a>,
    ) -> Result<LineAddress, UnitError> {
        let line = LineAddress::of(self.address);
        let index = writes.find_or_copy(line, memory, window)?;
        writes[index].awaits_atomic = true;
        Ok(line)
    }
}

#[derive(Default)]
pub struct DataPort {
    pub counters: MemoryCounters,
    /// Whether a timing model will ask what each message cost.
    pub is_timed: bool,
    writes: WriteBuffer,
    atomics: Vec<PendingAtomic>,
    extents: StateCache<Extent>,
    views: StateCache<View>,
    parameters: Parameters,
    pub(crate) sampler: Sampler,
    /// The bytes moved by the last typed, sampler, media block or 2D block message.
    pub texel_bytes: u32,
    /// The address that the offsets of the last untyped message to memory count from, and whether
    /// that is in scratch space.
    pub base: GpuAddress,
    pub is_scratch: bool,
    /// The lines that the last timed message to memory asked the caches for.
    pub lines: u32,
    payload: Vec<u8>,
    lanes: Lanes,
    mapping_cache: MappingCache,
    /// The cache lines that the last message touched. An atomic lists one for each lane.
    pub(crate) touched: Vec<LineAddress>,
}

impl DataPort {
    /// Serves any untyped message. [`Direct`] is a faster way for the usual ones.
    pub fn serve(
        &mut self,
        request: &Request,
        from: &mut Requester,
        grfs: &mut [u8],
    ) -> Result<Progress, UnitError> {
        let access = request.access;
        let in_place = request.data_in_place();
        let payload = match in_place {
            Some(_) => &grfs[request.payload[0].start..],
            None => {
                self.take_payload(&request.payload, grfs);
                &self.payload
            }
        };
        self.lanes.locate(access, payload, request.mask);
        let (space, has_base) = (access.space_for(payload), access.header_base(payload) != 0);
        if access.space == Space::Slm {
            self.counters.slm_bytes += u64::from(self.lanes.bytes);
            match access.operation {
                Operation::Atomic(op) => self.slm_atomics(request, op, from.slm, grfs),
                _ => {
                    let data = request.data(in_place, &mut self.payload, grfs);
                    transfer(access, &self.lanes, from.slm, data)?
                }
            }
            return Ok(Progress::Done);
        }

        let extent = self.extent(space, from)?.of_thread(from);
        self.touched.clear();
        let progress = if let Operation::Atomic(op) = access.operation {
            self.queue_atomics(AtomicSlots::new(request, op), extent, from, grfs)?;
            Progress::AwaitsCommit
        } else if !self.atomics.is_empty() && self.meets_atomic(access.shape, extent) {
            return Ok(Progress::Blocked);
        } else {
            let mut global = Global::new(extent, from.memory, &mut self.writes, &mut self.touched);
            global.window = self.mapping_cache.window(
                from.memory,
                extent
                    .base
                    .wrapping_add(self.lanes.offsets[self.lanes.on.trailing_zeros() as usize % 32]),
            );
            let data = request.data(in_place, &mut self.payload, grfs);
            transfer(access, &self.lanes, &mut global, data)?;
            Progress::Done
        };
        let is_scratch = extent.is_scratch(access.space, has_base);
        self.count_access(
            access.operation == Operation::Load,
            self.lanes.bytes,
            is_scratch,
        );
        self.base = extent.base;
        Ok(progress)
    }

    /// Counts an untyped message to memory.
    #[inline(always)]
    fn count_access(&mut self, is_load: bool, bytes: u32, is_scratch: bool) {
        let counters = &mut self.counters;
        let (all, scratch) = match is_load {
            true => (&mut counters.bytes_read, &mut counters.scratch_bytes_read),
            false => (
                &mut counters.bytes_written,
                &mut counters.scratch_bytes_written,
            ),
        };
        *all += u64::from(bytes);
        if is_scratch {
            *scratch += u64::from(bytes);
        }
        self.is_scratch = is_scratch;
    }

    /// Copies the payload out of the registers, since the response may overwrite them.
    #[inline]
    fn take_payload(&mut self, parts: &[Range<usize>; 2], grfs: &[u8]) {
        self.payload.clear();
        for part in parts {
            self.payload.extend_from_slice(&grfs[part.clone()]);
        }
    }

    /// The extent of a space, unless its surface's state has yet to be read.
    #[inline(always)]
    fn known_extent(&self, space: Space, from: &Requester) -> Option<Extent> {
        match space {
            Space::Flat | Space::Slm => Some(Extent::unbounded(0)),
            Space::Stateless | Space::Scratch => {
                Some(Extent::unbounded(from.bindings.bases.general_state))
            }
            _ => self.extents.peek(from.surface_key(space)).copied(),
        }
    }

    #[inline(always)]
    fn extent(&mut self, space: Space, from: &Requester) -> Result<Extent, UnitError> {
        if let Some(known) = self.known_extent(space, from) {
            return Ok(known);
        }
        let read = || from.surface_state(space)?.extent();
        self.extents.get(from.surface_key(space), read).copied()
    }

    #[inline(never)]
    fn meets_atomic(&self, shape: Shape, extent: Extent) -> bool {
        let mut last = None;
        for (offset, length) in self.lanes.runs(shape) {
            let start = extent.base.wrapping_add(offset);
            let lines = [start, start.wrapping_add(length as u64 - 1)].map(LineAddress::of);
            let awaits =
                |(line, _, _)| self.writes.get(line).is_some_and(|line| line.awaits_atomic);
            if last.replace(lines) != Some(lines) && split(start, length).any(awaits) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn slm_atomics(&self, request: &Request, op: AtomicOp, slm: &mut [u8], grfs: &mut [u8]) {
        match AtomicSlots::new(request, op) {
            // Constants turn each copy into one move.
            slots @ AtomicSlots {
                size: 4, slot: 4, ..
            } => {
                let (size, slot) = (4, 4);
                self.apply_atomics(
                    AtomicSlots {
                        size,
                        slot,
                        ..slots
                    },
                    slm,
                    grfs,
                )
            }
            slots => self.apply_atomics(slots, slm, grfs),
        }
    }

    #[inline(always)]
    fn apply_atomics(&self, slots: AtomicSlots, slm: &mut [u8], grfs: &mut [u8]) {
        for lane in set_bits(self.lanes.on) {
            let (atomic, response) = slots.of_lane(&self.payload, lane);
            let (offset, size) = (self.lanes.offsets[lane % 32], usize::from(atomic.size));
            let offset = offset as u32 as usize;
            let old = match slm.get_mut(offset..offset + size) {
                Some(element) => atomic.apply(element),
                None => 0,
            };
            if slots.response.is_some() {
                set_element(&mut grfs[response], old);
            }
        }
    }

    #[inline(never)]
    fn queue_atomics(
        &mut self,
        slots: AtomicSlots,
        extent: Extent,
        from: &Requester,
        grfs: &mut [u8],
    ) -> Result<(), UnitError> {
        let mut window = Window::default();
        for lane in set_bits(self.lanes.on) {
            let ((atomic, response), offset) =
                (slots.of_lane(&self.payload, lane), self.lanes.offsets[lane]);
            if offset.saturating_add(atomic.size.into()) > extent.size {
                set_element(&mut grfs[response], 0);
                continue;
            }
            let pending =
                PendingAtomic::new(atomic, extent.base.wrapping_add(offset), response, from);
            self.touched
                .push(pending.claim(&mut self.writes, from.memory, &mut window)?);
            self.atomics.push(pending);
        }
        Ok(())
    }

    /// The offset of the first lane that was on, in the untyped message that was just served.
    #[inline(always)]
    pub fn first_offset(&self, access: &Access) -> u64 {
        match access.shape {
            Shape::Block { .. } => self.lanes.offsets[0],
            _ => self.lanes.offsets[self.lanes.on.trailing_zeros() as usize % 32],
        }
    }

    /// The bytes of the untyped message that was just served.
    #[inline(always)]
    pub fn lane_bytes(&self) -> u32 {
        self.lanes.bytes
    }

    /// The address of each lane of the atomic on memory that was just served.
    pub(crate) fn atomic_addresses(&self) -> impl Iterator<Item = GpuAddress> {
        let latest = self.atomics.iter().rev().take(self.touched.len());
        latest.map(|pending| pending.address)
    }

    /// The address of the first line that the last message touched, or 0 if it touched none.
    pub fn first_line(&self) -> GpuAddress {
        self.touched.first().map_or(0, |line| line.start())
    }

    /// The buffered lines and atomics that wait for the commit: a measure of host memory in use.
    pub fn backlog(&self) -> usize {
        self.writes.len() + self.atomics.len()
    }

    /// Applies the stores and then the atomics. `deliver` gets each old value with its hardware
    /// thread and its offset in that thread's registers.
    pub fn commit(
        &mut self,
        memory: &mut Memory,
        mut deliver: impl FnMut(u32, usize, &[u8]),
    ) -> Result<(), UnitError> {
        self.writes.commit(memory)?;
        for PendingAtomic {
            atomic,
            address,
            hardware_thread,
            response,
        } in self.atomics.drain(..)
        {
            let line = memory.line_mut(LineAddress::of(address))?;
            let old = atomic.apply(&mut line[address as usize % LINE..][..atomic.size.into()]);
            if !response.is_empty() {
                deliver(
                    hardware_thread,
                    response.start.into(),
                    &old.to_le_bytes()[..response.len()],
                );
            }
        }
        Ok(())
    }
}
