//! Moves a load's or a store's elements between registers and storage.

use eusim_core::bits::set_bits;
use eusim_isa::message::{Access, Operation, Shape};

use super::lanes::Lanes;
use super::storage::Storage;
use crate::UnitError;

/// A load or a store. `run` moves one element, whose register slot starts at byte `at`.
trait Direction {
    fn run(
        &mut self,
        storage: &mut (impl Storage + ?Sized),
        offset: u64,
        at: usize,
        size: usize,
        slot: usize,
    ) -> Result<(), UnitError>;

    /// Moves the elements of every lane that is on.
    #[inline(always)]
    fn run_lanes(
        &mut self,
        storage: &mut (impl Storage + ?Sized),
        lanes: &Lanes,
        layout: Layout,
    ) -> Result<(), UnitError> {
        for lane in set_bits(lanes.on) {
            self.run_lane(storage, lanes.offsets[lane % 32], lane, layout)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_lane(
        &mut self,
        storage: &mut (impl Storage + ?Sized),
        offset: u64,
        lane: usize,
        layout: Layout,
    ) -> Result<(), UnitError> {
        for (within, at) in layout.elements(lane) {
            let offset = offset.wrapping_add(within as u64);
            self.run(storage, offset, at, layout.size, layout.slot)?;
        }
        Ok(())
    }
}

/// How a scattered message's elements are arranged.
#[derive(Clone, Copy)]
struct Layout {
    lanes: usize,
    /// An element's bytes in memory. `slot` is its bytes in a register.
    size: usize,
    slot: usize,
    components: u32,
    stride: usize,
}

impl Layout {
    /// The offsets of each of a lane's elements: from the lane's address, and in the registers.
    #[inline(always)]
    fn elements(self, lane: usize) -> impl Iterator<Item = (usize, usize)> {
        let components = set_bits(self.components).enumerate();
        components.map(move |(index, component)| {
            (
                component * self.size,
                index * self.stride + lane * self.slot,
            )
        })
    }
}

struct Load<'a>(&'a mut [u8]);

impl Direction for Load<'_> {
    #[inline(always)]
    fn run(
        &mut self,
        storage: &mut (impl Storage + ?Sized),
        offset: u64,
        at: usize,
        size: usize,
        slot: usize,
    ) -> Result<(), UnitError> {
        let slot = &mut self.0[at..][..slot];
        let filled = if storage.holds(offset, size) {
            storage.read(offset, &mut slot[..size])?;
            size
        } else {
            0
        };
        if filled < slot.len() {
            slot[filled..].fill(0);
        }
        Ok(())
    }

    /// Has fast paths, since lanes mostly read near one another, and often all at one address.
    #[inline(always)]
    fn run_lanes(
        &mut self,
        storage: &mut (impl Storage + ?Sized),
        lanes: &Lanes,
        layout: Layout,
    ) -> Result<(), UnitError> {
        let Layout { size, slot, .. } = layout;
        let (first, count) = (lanes.offsets[0], layout.lanes);
        match lanes.step {
            Some(0) if slot == 4 => {
                self.run_lane(storage, first, 0, layout)?;
                for (_, at) in layout.elements(0) {
                    let row = &mut self.0[at..].as_chunks_mut::<4>().0[..count];
                    let first = row[0];
                    row.fill(first);
                }
                return Ok(());
            }
            Some(1..=2) if slot == 4 && storage.holds(first, size * count) => {
                let mut packed = [0; 2 * 32];
                storage.read(first, &mut packed[..size * count])?;
                let slots = self.0.as_chunks_mut::<4>().0[..count].iter_mut();
                for (slot, element) in slots.zip(packed.chunks_exact(size)) {
                    let high = element.get(1).map_or(0, |&byte| u32::from(byte) << 8);
                    *slot = (u32::from(element[0]) | high).to_le_bytes();
                }
                return Ok(());
            }
            Some(step) => {
                let offset = |lane| first + lane as u64 * u64::from(step);
                return (0..count)
                    .try_for_each(|lane| self.run_lane(storage, offset(lane), lane, layout));
            }
            None => {}
        }
        let span = size * (32 - layout.components.leading_zeros() as usize);
        let (mut start, mut near) = storage.last_read();
        for lane in set_bits(lanes.on) {
            let offset = lanes.offsets[lane % 32];
            let from = offset.wrapping_sub(start) as usize;
            let Some(bytes) = near.get(from..from.wrapping_add(span)) else {
                self.run_lane(storage, offset, lane, layout)?;
                (start, near) = storage.last_read();
                continue;
            };
            for (within, at) in layout.elements(lane) {
                let mut padded = [0; 8];
                padded[..size].copy_from_slice(&bytes[within..][..size]);
                self.0[at..at + slot].copy_from_slice(&padded[..slot]);
            }
        }
        Ok(())
    }
}

struct Store<'a>(&'a [u8]);

impl Direction for Store<'_> {
    #[inline(always)]
    fn run(
        &mut self,
        storage: &mut (impl Storage + ?Sized),
        offset: u64,
        at: usize,
        size: usize,
        _: usize,
    ) -> Result<(), UnitError> {
        match storage.holds(offset, size) {
            true => storage.write(offset, &self.0[at..][..size]),
            false => Ok(()),
        }
    }
}

/// Serves a load or a store.
#[inline(always)]
pub(super) fn transfer(
    access: &Access,
    lanes: &Lanes,
    storage: &mut (impl Storage + ?Sized),
    data: &mut [u8],
) -> Result<(), UnitError> {
    match (access.operation, access.response_at) {
        (Operation::Store, _) => elements(access.shape, lanes, storage, Store(data)),
        (_, Some(at)) => elements(access.shape, lanes, storage, Load(&mut data[at.into()..])),
        // A prefetch has no effect on results, and cannot fault.
        (_, None) => Ok(()),
    }
}

#[inline(always)]
fn elements(
    shape: Shape,
    lanes: &Lanes,
    storage: &mut (impl Storage + ?Sized),
    mut direction: impl Direction,
) -> Result<(), UnitError> {
    let first = lanes.offsets[0];
    match shape {
        Shape::Block { bytes, mask_lanes } => {
            let (bytes, period) = (usize::from(bytes), mask_lanes.map(usize::from));
            let on =
                |dword: &usize| period.is_none_or(|period| lanes.on >> (dword % period) & 1 != 0);
            if (0..period.unwrap_or(0)).all(|lane| lanes.on >> lane & 1 != 0)
                && storage.holds(first, bytes)
            {
                return direction.run(storage, first, 0, bytes, bytes);
            }
            let mut dwords = (0..bytes / 4).filter(on);
            dwords.try_for_each(|dword| {
                direction.run(
                    storage,
                    first.wrapping_add(4 * dword as u64),
                    4 * dword,
                    4,
                    4,
                )
            })
        }
        Shape::Scattered {
            lanes: count,
            memory_size,
            register_size,
            components,
            stride,
        } => {
            let (size, bytes) = (usize::from(memory_size), lanes.bytes as usize);
            if lanes.consecutive {
                let mut each = (0..bytes).step_by(size);
                return match storage.holds(first, bytes) {
                    true => direction.run(storage, first, 0, bytes, bytes),
                    false => each.try_for_each(|at| {
                        direction.run(storage, first.wrapping_add(at as u64), at, size, size)
                    }),
                };
            }
            let layout = |size, slot, components| Layout {
                lanes: count.into(),
                size,
                slot,
                components,
                stride: stride.into(),
            };
            // Constants unroll the loop over components, and turn each copy into one move.
            match (memory_size, register_size, components.into()) {
                (4, 4, 1) => direction.run_lanes(storage, lanes, layout(4, 4, 1)),
                (4, 4, 0xf) => direction.run_lanes(storage, lanes, layout(4, 4, 0xf)),
                (4, 4, others) => direction.run_lanes(storage, lanes, layout(4, 4, others)),
                (8, 8, others) => direction.run_lanes(storage, lanes, layout(8, 8, others)),
                (2, 4, 1) => direction.run_lanes(storage, lanes, layout(2, 4, 1)),
                (1, 4, 1) => direction.run_lanes(storage, lanes, layout(1, 4, 1)),
                (size, slot, others) => {
                    direction.run_lanes(storage, lanes, layout(size.into(), slot.into(), others))
                }
            }
        }
    }
}
