//! The values that the guest puts in, and that the host knows again wherever the driver puts them.

use crate::compile::Word;

/// Where the guest lists the resources, in the order of their numbers.
pub const RESOURCES: &str = "resources.json";

/// The dispatch's numbers of workgroups. Nothing runs, so large numbers cost no time.
pub const GROUPS: [u32; 3] = [40_009, 40_013, 40_031];
pub const TARGET: [u32; 2] = [4, 1021];

/// A mark is an ordinary float, which no conversion on its way changes.
const FIRST: u32 = 0x4800_0000;
const DWORD_BITS: u32 = 20;
pub const MOST_DWORDS: usize = 1 << DWORD_BITS;
pub const MOST_RESOURCES: usize = 800;
const FIRST_WIDTH: u32 = 16;

pub fn dwords(resource: usize, count: usize) -> Vec<u32> {
    let first = FIRST + ((resource as u32) << DWORD_BITS);
    (first..).take(count).collect()
}

pub fn word(bits: u32, resources: usize) -> Word {
    let mark = bits.wrapping_sub(FIRST) as usize;
    match GROUPS.iter().position(|&groups| groups == bits) {
        Some(axis) => Word::Groups(axis),
        None if bits == (TARGET[1] as f32).to_bits() => Word::Height,
        None if mark / MOST_DWORDS < resources => Word::Of {
            resource: mark / MOST_DWORDS,
            dword: mark % MOST_DWORDS,
        },
        None => Word::Literal(bits),
    }
}

/// A texture is known by its width.
pub fn width(resource: usize) -> u32 {
    FIRST_WIDTH + resource as u32
}

pub fn texture(width: u32) -> Option<usize> {
    Some(width.checked_sub(FIRST_WIDTH)? as usize)
}
