//! How the bits of a position within a tile make up its address.

use std::array::from_fn;
use std::sync::LazyLock;

use eusim_core::bits::set_bits;
use eusim_core::platform::{Generation, StandardTiling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    Linear,
    X,
    Y,
    /// The tiling of stencil before Gen12. The pitch is programmed as twice a row's bytes.
    W,
    Tile4,
    Tile64,
    /// Yf and Ys precede Xe-HPG. Their tiles of 4 KiB and 64 KiB are shaped by the element's size.
    Yf,
    Ys,
}

/// The address bits within a tile that one coordinate gives.
pub(super) struct Axis {
    /// The tile's extent is 2 to this power.
    pub bits: u32,
    offsets: Box<[u16]>,
    /// The coordinate's bits that stay together in an address, and how far up they move.
    runs: Box<[(u32, u32)]>,
}

impl Axis {
    fn new(pattern: &str, letter: u8) -> Self {
        let mask = pattern
            .bytes()
            .fold(0, |mask, bit| mask << 1 | u16::from(bit == letter));
        let next = |&offset: &u16| (offset != mask).then(|| offset.wrapping_sub(mask) & mask);
        let moves = Vec::from_iter(
            set_bits(mask.into())
                .enumerate()
                .map(|(from, to)| (from, to - from)),
        );
        let runs = moves.chunk_by(|a, b| a.1 == b.1).map(|run| {
            let bits = run.iter().fold(0, |bits, (from, _)| bits | 1 << from);
            (bits, run[0].1 as u32)
        });
        Self {
            runs: runs.collect(),
            bits: mask.count_ones(),
            offsets: std::iter::successors(Some(0), next).collect(),
        }
    }

    /// The offset of coordinate `at`, if tiles along this axis are `stride` bytes apart.
    #[inline(always)]
    pub fn offset(&self, at: u64, stride: u64) -> u64 {
        (at >> self.bits).wrapping_mul(stride)
            + u64::from(self.offsets[at as usize & (self.offsets.len() - 1)])
    }

    /// [`Self::offset`] for many coordinates, in 32 bits and with no table, which vectorises.
    #[inline(always)]
    pub fn offsets(&self, coordinates: [[u32; 8]; 2], stride: u32) -> [[u32; 8]; 2] {
        let (mut offsets, coordinates) = (coordinates, coordinates.as_flattened());
        for offset in offsets.as_flattened_mut() {
            *offset = offset.wrapping_shr(self.bits).wrapping_mul(stride);
        }
        for &(bits, shift) in &self.runs {
            for (offset, at) in offsets.as_flattened_mut().iter_mut().zip(coordinates) {
                *offset = offset.wrapping_add((at & bits).wrapping_shl(shift));
            }
        }
        offsets
    }
}

/// A tile's shape: `x` counts bytes, `y` rows, and `z` slices or samples.
pub(super) struct Tile {
    pub x: Axis,
    pub y: Axis,
    pub z: Axis,
    pub bytes: u64,
}

impl Tile {
    /// Each letter of `pattern` names the coordinate that gives an address bit, highest first.
    fn new(pattern: &str) -> Self {
        let [x, y, z] = [b'x', b'y', b'z'].map(|letter| Axis::new(pattern, letter));
        Self {
            x,
            y,
            z,
            bytes: 1 << pattern.len(),
        }
    }
}

static SMALL: LazyLock<[Tile; 5]> = LazyLock::new(|| {
    [
        "",
        "yyyxxxxxxxxx",
        "xxxyyyyyxxxx",
        "xxxyyyyxyxyx",
        "yyxyxxyyxxxx",
    ]
    .map(Tile::new)
});

/// Tile64's upper ten address bits, for elements of 1, 2, 4, 8 and 16 bytes. The lower six are
/// Tile4's.
#[rustfmt::skip]
static TILE64: LazyLock<[[Tile; 5]; 9]> = LazyLock::new(|| [
    ["yyyxyyxyxx", "yyxxyyxyxx", "yyxxyyxyxx", "yxxxyyxyxx", "yxxxyyxyxx"],
    // XeHPG: a volume, 2 samples, and more.
    ["zzzxyyzyzx", "zzzyyxzyzx", "zzyxyxzyzx", "zzyxxxzyzx", "zzyxxxzyzx"],
    ["yyyxyyxyzx", "yyxxyyxyzx", "yyxxyyxyzx", "yxxxyyxyzx", "yxxxyyxyzx"],
    ["yyyxyyxzzx", "yyxxyyxzzx", "yyxxyyxzzx", "yxxxyyxzzx", "yxxxyyxzzx"],
    // Xe2: a volume, and 2 to 16 samples.
    ["zzzyyyzzxx", "zzzyyyzzxx", "zzyxyyzzxx", "zzyxxyzzxx", "zzyxxyzzxx"],
    ["yyyyyyxzxx", "yyyxyyxzxx", "yyyxyyxzxx", "yyxxyyxzxx", "yxxxyyxzxx"],
    ["yyyxyyzzxx", "yyxxyyzzxx", "yyxxyyzzxx", "yxxxyyzzxx", "yxxxyyzzxx"],
    ["yyyxyxzzzx", "yyyxyxzzzx", "yyxxyxzzzx", "yyxxyxzzzx", "yyxxyxzzzx"],
    ["yyyxyxzzzz", "yyxxyxzzzz", "yyxxyxzzzz", "yyxxyxzzzz", "yxxxyxzzzz"],
].map(|row| row.map(|upper| Tile::new(&format!("{upper}yyxxxx")))));

/// The tiles of Yf and then Ys, each with 1 to 16 samples and last as a volume. Yf has the lower
/// twelve bits of Ys, and the samples take the highest bits of either.
static STANDARD_Y: LazyLock<[[[Tile; 5]; 6]; 2]> = LazyLock::new(|| {
    const FLAT: [&str; 5] = ["xyyyyy", "xyxyyy", "xyxyyy", "xyxxyy", "xyxxyy"];
    const VOLUME: [&str; 5] = ["yzzzyy", "yzzzyy", "xyzzyy", "xxzzyy", "xxzzyy"];
    let tile = |bits: usize, row: usize, size: usize| {
        let (whole, sample_bits) = match row {
            5 => (format!("xyzxyz{}xxxx", VOLUME[size]), 0),
            _ => (format!("xyxyxy{}xxxx", FLAT[size]), row),
        };
        Tile::new(&("z".repeat(sample_bits) + &whole[16 - bits + sample_bits..]))
    };
    [12, 16].map(|bits| from_fn(|row| from_fn(|size| tile(bits, row, size))))
});

impl Tiling {
    /// Whether levels are aligned to whole tiles, and the small ones share a tile.
    pub(super) fn has_mip_tail(self) -> bool {
        matches!(self, Self::Tile64 | Self::Yf | Self::Ys)
    }

    /// The tile for elements of `bytes` bytes. `planes` counts the samples that are stored as
    /// slices.
    pub(super) fn tile(
        self,
        bytes: usize,
        is_volume: bool,
        planes: u32,
        generation: Generation,
    ) -> &'static Tile {
        let (samples, size) = (planes.ilog2() as usize, bytes.ilog2() as usize);
        let standard = |row: usize| &STANDARD_Y[usize::from(self == Self::Ys)][row][size];
        let shapes = generation.caps().standard_tiling;
        let row = match (
            self,
            is_volume,
            samples,
            shapes == StandardTiling::Tile64Xe2,
        ) {
            (Self::Yf | Self::Ys, true, ..) => return standard(5),
            (Self::Yf, ..) if shapes == StandardTiling::SklY => return standard(0),
            (Self::Yf | Self::Ys, ..) => return standard(samples),
            (Self::Tile64, false, 0, _) => 0,
            (Self::Tile64, true, _, false) => 1,
            (Self::Tile64, false, samples, false) => 1 + samples.min(2),
            (Self::Tile64, true, _, true) => 4,
            (Self::Tile64, false, samples, true) => 4 + samples,
            _ => return &SMALL[self as usize],
        };
        &TILE64[row][size]
    }

    /// Where a level of the mip tail starts within its tile, in elements.
    pub(super) fn mip_tail_slot(
        self,
        slot: usize,
        bytes: usize,
        is_volume: bool,
        generation: Generation,
    ) -> [u32; 3] {
        /// The origins of a volume's mip tail slots from the sixth on, for each element size.
        #[rustfmt::skip]
        const GEN9_VOLUME: [[[u32; 3]; 5]; 4] = [
            [[0, 0, 8], [0, 0, 8], [0, 0, 4], [0, 0, 4], [0, 0, 4]],
            [[0, 4, 4], [0, 4, 4], [4, 4, 0], [6, 0, 0], [3, 0, 0]],
            [[0, 4, 0], [0, 4, 0], [0, 4, 0], [4, 0, 0], [2, 0, 0]],
            [[0, 0, 4], [0, 0, 4], [4, 0, 0], [2, 0, 0], [1, 0, 0]],
        ];
        /// Gen11's origins of the same slots, for 16-byte elements. Each halving of the element's
        /// size doubles X, Y, Z and X in turn.
        #[rustfmt::skip]
        const GEN11_VOLUME: [[u32; 3]; 10] = [
            [2, 0, 4], [0, 2, 4], [0, 0, 4], [2, 2, 0], [2, 0, 0],
            [0, 2, 0], [1, 0, 2], [0, 0, 2], [1, 0, 0], [0, 0, 0],
        ];
        // Yf's tile is what is left of Ys's after its first four slots.
        let slot = slot + if self == Self::Yf { 4 } else { 0 };
        let size = bytes.ilog2() as usize;
        let is_skl = generation.caps().standard_tiling == StandardTiling::SklY;
        match (is_volume, slot) {
            _ if self == Self::Tile64 => tile64_slot(slot, size, is_volume),
            (false, 11..15) if is_skl => tile64_slot(25 - slot, size, false),
            (false, _) | (true, ..5) => tile64_slot(slot, size, is_volume),
            (true, 5..8) if is_skl => GEN9_VOLUME[slot - 5][size],
            // The last eight slots are single slices, from the highest down.
            (true, _) if is_skl => {
                let [x, y, z] = if slot < 12 {
                    GEN9_VOLUME[3][size]
                } else {
                    [0; 3]
                };
                [x, y, z + 3 - slot as u32 % 4]
            }
            (true, _) => {
                let doublings = [[2, 1, 1], [1, 1, 1], [1, 1, 0], [1, 0, 0], [0; 3]][size];
                from_fn(|axis| GEN11_VOLUME[(slot - 5).min(9)][axis] << doublings[axis])
            }
        }
    }
}

/// A slot of Tile64's mip tail, for elements of 2 to the power of `size` bytes.
fn tile64_slot(slot: usize, size: usize, is_volume: bool) -> [u32; 3] {
    /// The origins of a 2D image's slots, for 16-byte elements. Each halving of the element's size
    /// doubles the next axis in turn.
    #[rustfmt::skip]
    const FLAT: [[u32; 2]; 12] =
        [[32, 0], [0, 32], [16, 0], [0, 16], [8, 0], [4, 8], [0, 12], [0, 8], [4, 4], [4, 0], [0, 4], [0, 0]];
    /// The origins of a 2D image's last slots, which follow no rule, for each element size.
    #[rustfmt::skip]
    const FLAT_END: [[[u32; 2]; 5]; 3] = [
        [[0, 4], [0, 4], [0, 4], [2, 0], [1, 0]],
        [[0, 8], [8, 0], [4, 0], [4, 0], [2, 0]],
        [[0, 12], [8, 4], [4, 4], [6, 0], [3, 0]],
    ];
    #[rustfmt::skip]
    const VOLUME: [[[u32; 3]; 5]; 11] = [
        [[32, 0, 0], [16, 0, 0], [16, 0, 0], [16, 0, 0], [8, 0, 0]],
        [[0, 16, 0], [0, 16, 0], [0, 16, 0], [0, 8, 0], [0, 8, 0]],
        [[0, 0, 16], [0, 0, 16], [0, 0, 8], [0, 0, 8], [0, 0, 8]],
        [[16, 0, 0], [8, 0, 0], [8, 0, 0], [8, 0, 0], [4, 0, 0]],
        [[0, 8, 0], [0, 8, 0], [0, 8, 0], [0, 4, 0], [0, 4, 0]],
        [[0, 4, 8], [0, 4, 8], [4, 0, 4], [4, 0, 4], [2, 0, 4]],
        [[0, 0, 12], [0, 0, 12], [0, 4, 4], [2, 0, 4], [1, 0, 4]],
        [[0, 0, 8], [0, 0, 8], [0, 0, 4], [0, 0, 4], [0, 0, 4]],
        [[0, 4, 4], [0, 4, 4], [4, 4, 0], [6, 0, 0], [3, 0, 0]],
        [[0, 4, 0], [0, 4, 0], [4, 0, 0], [4, 0, 0], [2, 0, 0]],
        [[0, 0, 4], [0, 0, 4], [0, 4, 0], [2, 0, 0], [1, 0, 0]],
    ];
    let [x, y] = match (is_volume, slot) {
        (true, ..11) => return VOLUME[slot][size],
        (true, _) => return [0, 0, slot as u32 - 11],
        (false, ..12) => [
            FLAT[slot][0] << ((5 - size) / 2),
            FLAT[slot][1] << ((4 - size) / 2),
        ],
        (false, _) => FLAT_END[(slot - 12).min(2)][size],
    };
    [x, y, 0]
}
