//! A message's lanes, with their addresses worked out.

use eusim_core::bits::set_bits;
use eusim_isa::message::{Access, Operation, Shape};

#[derive(Default)]
pub(super) struct Lanes {
    pub on: u32,
    /// Each lane's offset into the message's address space. Only the first is filled in for a
    /// block, a load with a `step`, or a `consecutive` store.
    pub offsets: [u64; 32],
    /// The distance between lanes' offsets, if all lanes are on and the distance is either 0 or the
    /// size of a lane's only element.
    pub step: Option<u8>,
    /// Whether every lane is on, and each lane's only element follows the previous lane's.
    pub consecutive: bool,
    /// The number of bytes that cross the data port.
    pub bytes: u32,
}

/// The addresses of a message's `N` lanes, each of `SIZE` bytes.
struct Addresses<'a, const SIZE: usize, const N: usize> {
    values: &'a [[u8; SIZE]; N],
    shift: u32,
}

impl<const SIZE: usize, const N: usize> Addresses<'_, SIZE, N> {
    #[inline(always)]
    fn value(&self, lane: usize) -> u64 {
        let mut padded = [0; 8];
        padded[..SIZE].copy_from_slice(&self.values[lane]);
        u64::from_le_bytes(padded)
    }

    /// Whether the unscaled addresses are `step` apart, with no carry out of their low dwords.
    #[inline(always)]
    fn are_spaced(&self, step: u32) -> bool {
        let first = self.value(0);
        if self.value(N - 1).wrapping_sub(first) != u64::from(step) * (N as u64 - 1) {
            return false;
        }
        // Without `black_box`, the compiler unrolls the loop into scalars and does not vectorise.
        let (values, mut differences) = (std::hint::black_box(self.values), 0);
        for (index, dword) in values.as_flattened().as_chunks().0.iter().enumerate() {
            let wanted = match index % (SIZE / 4) {
                0 => (first as u32).wrapping_add(step * (index / (SIZE / 4)) as u32),
                _ => (first >> 32) as u32,
            };
            differences |= u32::from_le_bytes(*dword) ^ wanted;
        }
        differences == 0
    }

    /// Computes every lane's offset, given lane 0's. The header and descriptor add the same amount
    /// to each lane's address, so lane 0 shows what that amount is.
    #[inline(never)]
    fn follow_first(&self, offsets: &mut [u64; 32], width: u64) {
        let added = offsets[0].wrapping_sub(self.value(0) << self.shift);
        for (lane, offset) in offsets[..N].iter_mut().enumerate() {
            *offset = (self.value(lane) << self.shift).wrapping_add(added) & width;
        }
    }
}

impl Lanes {
    #[inline(always)]
    pub fn locate(&mut self, access: &Access, payload: &[u8], mask: u32) {
        (self.on, self.step) = (access.enabled_lanes(payload, mask), None);
        self.offsets[0] = access.lane_address(payload, 0);
        let (lanes, size, slot, components) = match access.shape {
            Shape::Block { bytes, .. } => {
                return (self.consecutive, self.bytes) = (false, bytes.into());
            }
            Shape::Scattered {
                lanes,
                memory_size,
                register_size,
                components,
                ..
            } => (lanes, memory_size, register_size, components),
        };
        let all = u32::MAX >> (32 - lanes);
        self.on &= all;
        let is_whole = self.on == all && components == 1;
        self.bytes = u32::from(size)
            * match is_whole {
                true => lanes.into(),
                false => self.on.count_ones() * components.count_ones(),
            };
        self.consecutive = is_whole && size == slot;
        let steps = [is_whole.then_some(size), (self.on == all).then_some(0)];
        // A constant count of lanes vectorises the loops.
        match (access.address.size, lanes) {
            (4, 8) => self.scattered::<4, 8>(access, payload, steps),
            (4, 16) => self.scattered::<4, 16>(access, payload, steps),
            (4, 32) => self.scattered::<4, 32>(access, payload, steps),
            (8, 8) => self.scattered::<8, 8>(access, payload, steps),
            (8, 16) => self.scattered::<8, 16>(access, payload, steps),
            (8, 32) => self.scattered::<8, 32>(access, payload, steps),
            _ => {
                for lane in 1..lanes.into() {
                    self.offsets[lane] = access.lane_address(payload, lane);
                    self.consecutive &=
                        self.offsets[lane].wrapping_sub(self.offsets[lane - 1]) == size.into();
                }
            }
        }
    }

    #[inline(always)]
    fn scattered<const SIZE: usize, const N: usize>(
        &mut self,
        access: &Access,
        payload: &[u8],
        steps: [Option<u8>; 2],
    ) {
        let values = payload[access.address.at.into()..]
            .as_chunks()
            .0
            .first_chunk();
        let addresses = Addresses::<SIZE, N> {
            values: values.expect("the payload holds every lane's address"),
            shift: access.address.scale.trailing_zeros() % 8,
        };
        let (width, first) = (access.address_mask(), self.offsets[0]);
        self.step = match steps {
            [Some(size), _]
                if size >> addresses.shift != 0
                    && first <= width - (N as u64 - 1) * u64::from(size)
                    && addresses.are_spaced(u32::from(size) >> addresses.shift) =>
            {
                Some(size)
            }
            [_, Some(0)] if addresses.are_spaced(0) => Some(0),
            _ => None,
        };
        self.consecutive &= matches!(self.step, Some(1..));
        let needs_each = match access.operation {
            Operation::Load => self.step.is_none(),
            Operation::Store => !self.consecutive,
            Operation::Atomic(_) => true,
        };
        if needs_each {
            addresses.follow_first(&mut self.offsets, width);
        }
    }

    /// The runs of bytes that the message touches, as offset and length.
    pub fn runs(&self, shape: Shape) -> impl Iterator<Item = (u64, usize)> {
        let (count, whole) = match self.step {
            Some(0) => (1, None),
            Some(_) => (1, Some(self.bytes as usize)),
            None => (usize::MAX, None),
        };
        let spans = self.spans(shape).take(count);
        spans.map(move |(offset, length)| (offset, whole.unwrap_or(length)))
    }

    /// Like [`Self::runs`], but with a span for each lane unless the lanes are consecutive.
    pub fn spans(&self, shape: Shape) -> impl Iterator<Item = (u64, usize)> {
        let (lanes, length) = match shape {
            Shape::Block { bytes, .. } => (1, bytes.into()),
            Shape::Scattered {
                lanes, memory_size, ..
            } if self.consecutive => (1, usize::from(lanes) * usize::from(memory_size)),
            Shape::Scattered {
                memory_size,
                components,
                ..
            } => (
                self.on,
                usize::from(memory_size) * (8 - components.leading_zeros() as usize),
            ),
        };
        set_bits(lanes).map(move |lane| match self.step {
            Some(step) => (self.offsets[0] + lane as u64 * u64::from(step), length),
            None => (self.offsets[lane], length),
        })
    }
}
