//! How the lanes of the message that was just served fall on SLM's banks or on cache lines.

use eusim_core::bits::set_bits;
use eusim_core::host::with_wide_vectors;
use eusim_isa::message::{Access, Operation, Shape};

use super::DataPort;
use crate::memory::{LINE, LineAddress};

impl DataPort {
    /// The cache lines that a scattered message requests, summed over its passes, or 0 if it takes
    /// one pass. Without an L1, the port takes a line's worth of lanes in a pass, and coalesces
    /// only within a pass.
    #[inline(always)]
    pub(crate) fn lines_by_pass(&self, access: &Access) -> u32 {
        let Shape::Scattered {
            lanes,
            register_size,
            components,
            ..
        } = access.shape
        else {
            return 0;
        };
        if self.lanes.consecutive || matches!(access.operation, Operation::Atomic(_)) {
            return 0;
        }
        let elements = match components {
            1 => 1,
            _ => components.count_ones().next_power_of_two() as usize,
        };
        let each = usize::from(register_size) * elements;
        match usize::from(lanes) * each <= LINE {
            true => 0,
            false => self.lines_of_passes(access.shape, (LINE / each).max(1)),
        }
    }

    #[inline(never)]
    fn lines_of_passes(&self, shape: Shape, per_pass: usize) -> u32 {
        let (mut seen, mut count, mut pass, mut all) = ([0; 2 * 32], 0, 0, 0);
        for (lane, (offset, length)) in set_bits(self.lanes.on).zip(self.lanes.spans(shape)) {
            let own_pass = lane >> per_pass.trailing_zeros();
            if std::mem::replace(&mut pass, own_pass) != own_pass {
                count = 0;
            }
            for line in [offset, offset.wrapping_add(length as u64 - 1)].map(LineAddress::of) {
                if !seen[..count].iter().rev().any(|&own| own == line.0) {
                    seen[count] = line.0;
                    (count, all) = (count + 1, all + 1);
                }
            }
        }
        all
    }

    /// The cycles that an SLM message takes, if its lanes may conflict. A bank serves one dword in
    /// a cycle. Lanes share a dword for free, except in an atomic.
    #[inline(always)]
    pub(crate) fn bank_cycles(&self, access: &Access, banks: u32) -> Option<u32> {
        if self.lanes.consecutive || matches!(access.shape, Shape::Block { .. }) {
            return None;
        }
        let shares = !matches!(access.operation, Operation::Atomic(_));
        // In a broadcast, all lanes read the same few dwords, each from a bank of its own.
        Some(match shares && self.lanes.step == Some(0) && banks >= 16 {
            true => 1,
            false => self.busiest_bank(access.shape, shares, banks as usize),
        })
    }

    #[inline(never)]
    fn busiest_bank(&self, shape: Shape, shares: bool, banks: usize) -> u32 {
        let bank_of = |dword: u32| dword & (banks as u32 - 1) & 31;
        if !shares && self.lanes.step.is_none() && self.lanes.bytes <= 4 * self.lanes_on() {
            let bank = |offset| bank_of((offset / 4) as u32);
            return most_alike(&self.lanes.offsets, self.lanes.on, bank);
        }
        let (mut last, mut cycles) = ([u32::MAX; 32], [0u16; 32]);
        for (offset, length) in self.lanes.spans(shape) {
            for dword in (offset / 4) as u32..(offset / 4) as u32 + length.div_ceil(4) as u32 {
                let bank = bank_of(dword) as usize;
                cycles[bank] += u16::from(!shares || last[bank] != dword);
                last[bank] = dword;
            }
        }
        cycles.into_iter().fold(1, u16::max).into()
    }

    #[inline(always)]
    pub(crate) fn lanes_on(&self) -> u32 {
        self.lanes.on.count_ones()
    }

    /// The most lanes of an atomic on SLM that have one address.
    #[inline(never)]
    pub(crate) fn most_sharers(&self) -> u32 {
        match self.lanes.step {
            Some(0) => self.lanes_on(),
            Some(_) => 1,
            None => most_alike(&self.lanes.offsets, self.lanes.on, |offset| offset as u32),
        }
    }
}

/// The most lanes, of those that are `on`, that have one `key`. Comparing all pairs of lanes in
/// vectors takes less time than any table does.
#[inline(always)]
fn most_alike(offsets: &[u64; 32], on: u32, key: impl Fn(u64) -> u32) -> u32 {
    #[inline(always)]
    fn among<const N: usize>(offsets: &[u64; 32], on: u32, key: impl Fn(u64) -> u32) -> u32 {
        let (mut keys, mut counts) = ([0; N], [0; N]);
        for (own, &offset) in keys.iter_mut().zip(offsets) {
            *own = key(offset);
        }
        // A lane that is off counts those that are on with its stale key, and so does no harm.
        for lane in set_bits(on) {
            let counted = key(offsets[lane % 32]);
            for (count, &own) in counts.iter_mut().zip(&keys) {
                *count += u32::from(own == counted);
            }
        }
        counts.into_iter().fold(1, u32::max)
    }
    with_wide_vectors(
        #[inline(always)]
        || match on >> 16 {
            0 => among::<16>(offsets, on, key),
            _ => among::<32>(offsets, on, key),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_shared_address_is_found() {
        for (addresses, sharers) in [(32, 1), (31, 2), (5, 7), (1, 32)] {
            let offsets = std::array::from_fn(|lane| lane as u64 % addresses * 512);
            assert_eq!(most_alike(&offsets, u32::MAX, |own| own as u32), sharers);
        }
    }
}
