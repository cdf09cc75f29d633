//! The addresses of a [`Direct`] message's lanes, as 32-bit offsets from one origin.

use eusim_core::bits::set_bits;
use eusim_isa::message::{Access, Space};

use super::Direct;
use super::elements::{get, set};

/// Turns the low dword of a lane's address into its offset.
#[derive(Clone, Copy)]
pub(super) struct Addressing {
    /// An offset is a low dword plus `added`, of which only `bits` count.
    added: u32,
    bits: u32,
    /// What the offsets count from in their space: 0 unless the addresses have 64 bits.
    pub origin: u64,
    is_wide: bool,
    pub has_base: bool,
}

impl Addressing {
    /// `lane` is one that is on.
    #[inline(always)]
    pub fn new<const IS_SLM: bool>(message: &Direct, lane: usize, file: &[u8]) -> Self {
        if !IS_SLM && message.space == Space::Flat {
            let high: u32 = get(file, usize::from(message.addresses) + 8 * lane + 4);
            return Self {
                added: 0,
                bits: u32::MAX,
                origin: (u64::from(high) << 32).wrapping_add_signed(message.offset.into()),
                is_wide: true,
                has_base: false,
            };
        }
        let base = message.header.filter(|_| !IS_SLM).map_or(0, |header| {
            get::<u32>(file, usize::from(header) + Access::BASE_AT) & Access::BASE_BITS
        });
        Self {
            added: base.wrapping_add_signed(message.offset),
            bits: if IS_SLM { Access::SLM_BITS } else { u32::MAX },
            origin: 0,
            is_wide: false,
            has_base: base != 0,
        }
    }

    #[inline(always)]
    fn offset(self, low: u32) -> u32 {
        low.wrapping_add(self.added) & self.bits
    }

    /// The bytes from the first lane's address to the second's, in their low dwords.
    #[inline(always)]
    pub fn first_step(self, message: &Direct, file: &[u8]) -> u32 {
        let dwords: [u32; 3] = get(file, message.addresses.into());
        dwords[1 + usize::from(self.is_wide)].wrapping_sub(dwords[0])
    }

    /// The first lane's offset, if each of `N` lanes has its address `step` after the one before.
    #[inline(always)]
    pub fn start_of_run<const N: usize>(
        self,
        message: &Direct,
        file: &[u8],
        step: u32,
    ) -> Option<u32> {
        let (at, span) = (usize::from(message.addresses), step * (N as u32 - 1));
        let first = match self.is_wide {
            true => first_if_spaced::<2>(&file[at..at + 8 * N], step),
            false => first_if_spaced::<1>(&file[at..at + 4 * N], step),
        }?;
        (first <= u32::MAX - span && self.offset(first) <= self.bits - span)
            .then_some(self.offset(first))
    }

    /// Each lane's low dword, or `None` if lanes that are `on` differ in their high dwords.
    #[inline(always)]
    pub fn low_dwords<const N: usize>(
        self,
        message: &Direct,
        on: u32,
        file: &[u8],
    ) -> Option<[u32; N]> {
        let at = usize::from(message.addresses);
        if !self.is_wide {
            return Some(get(file, at));
        }
        let qwords: [[u32; 2]; N] = get(file, at);
        let (high, mut lows, mut differences) = (self.high_dword(message), [0; N], 0);
        for (lane, [low, own_high]) in qwords.into_iter().enumerate() {
            lows[lane] = low;
            differences |= (own_high ^ high) & u32::from(on & 1 << lane != 0).wrapping_neg();
        }
        (differences == 0).then_some(lows)
    }

    #[inline(always)]
    fn high_dword(self, message: &Direct) -> u32 {
        (self.origin.wrapping_add_signed(-i64::from(message.offset)) >> 32) as u32
    }

    #[inline(always)]
    pub fn offsets<const N: usize>(self, mut lows: [u32; N]) -> [u32; N] {
        for low in &mut lows {
            *low = self.offset(*low);
        }
        lows
    }

    /// Puts back the addresses of the lanes that are `on`, which a response may have overwritten.
    #[cold]
    pub fn restore(self, message: &Direct, (lows, on): (&[u32], u32), file: &mut [u8]) {
        let at = usize::from(message.addresses);
        for lane in set_bits(on) {
            match self.is_wide {
                true => set(file, at + 8 * lane, [lows[lane], self.high_dword(message)]),
                false => set(file, at + 4 * lane, lows[lane]),
            }
        }
    }
}

/// The first address's low dword, if the low dwords are `step` apart and any others are all alike.
/// Each address has `DWORDS`.
#[inline(always)]
fn first_if_spaced<const DWORDS: usize>(addresses: &[u8], step: u32) -> Option<u32> {
    let (first, length) = (get::<[u32; DWORDS]>(addresses, 0), addresses.len());
    // Without `black_box`, the compiler reuses the dwords above and takes the rest one by one.
    std::hint::black_box(addresses.as_ptr());
    let mut differences = 0;
    for index in 0..length / 4 {
        let wanted = match index % DWORDS {
            0 => first[0].wrapping_add(step * (index / DWORDS) as u32),
            other => first[other],
        };
        differences |= get::<u32>(addresses, 4 * index) ^ wanted;
    }
    (differences == 0).then_some(first[0])
}
