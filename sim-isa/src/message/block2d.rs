//! The untyped 2D block messages: rectangles of a matrix in memory, moved to or from registers.
//!
//! The descriptor says how elements are arranged in the registers. The matrix, and the place and
//! size of the blocks, are in the payload's header, and so are known only when a thread sends it.

use std::fmt;
use std::ops::Range;

use eusim_core::bits::{Bits, bits};
use eusim_core::dispatch::GpuAddress;

use super::Operation;

// The fields of the header's dword 7. Each holds its value minus one.
const BLOCK_WIDTH: Bits = bits(7, 0);
const BLOCK_HEIGHT: Bits = bits(15, 8);
const ARRAY_LENGTH: Bits = bits(19, 16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block2d {
    pub kind: Block2dKind,
    /// The bytes of an element.
    pub element_size: u8,
    /// A row in the registers is a column in memory.
    pub transposed: bool,
    /// Each dword in the registers holds one column's elements from consecutive rows, as `dpas`
    /// takes its src1.
    pub vnni: bool,
    /// The descriptor's immediate X and Y, which are added to the header's.
    pub offset: [i16; 2],
    /// The bytes of a register. A store's data starts after the payload's first register.
    pub grf_size: u8,
    pub bypass_l1: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block2dKind {
    Load,
    /// A load without a destination.
    Prefetch,
    Store,
}

/// The blocks that one message names: `count` of them, side by side in the matrix.
#[derive(Clone, Copy, Debug)]
pub struct BlockArray {
    message: Block2d,
    base: GpuAddress,
    /// The bytes from one row of the matrix to the next.
    pitch: u64,
    /// The matrix's columns and rows.
    bounds: [i64; 2],
    /// The column and row of the first block's first element.
    origin: [i64; 2],
    pub width: usize,
    pub height: usize,
    pub count: usize,
}

/// The part of a block's row that lies within the matrix.
#[derive(Clone, Debug)]
pub struct BlockRow {
    /// The address of the row's first element.
    pub address: GpuAddress,
    pub bytes: usize,
    block: usize,
    y: usize,
    columns: Range<usize>,
}

impl Block2d {
    /// The bytes of the payload that place the blocks.
    pub const HEADER: Range<usize> = 0..31;

    pub fn operation(self) -> Operation {
        match self.kind {
            Block2dKind::Store => Operation::Store,
            Block2dKind::Load | Block2dKind::Prefetch => Operation::Load,
        }
    }

    pub fn blocks(self, header: [u32; 8]) -> BlockArray {
        let [low, high, width, height, pitch, x, y, shape] = header;
        let start = |at: u32, axis: usize| i64::from(at as i32) + i64::from(self.offset[axis]);
        BlockArray {
            message: self,
            base: u64::from(high) << 32 | u64::from(low),
            pitch: u64::from(pitch) + 1,
            bounds: [
                (i64::from(width) + 1) / i64::from(self.element_size),
                i64::from(height) + 1,
            ],
            origin: [start(x, 0), start(y, 1)],
            width: BLOCK_WIDTH.of(shape) as usize + 1,
            height: BLOCK_HEIGHT.of(shape) as usize + 1,
            count: ARRAY_LENGTH.of(shape) as usize + 1,
        }
    }
}

impl BlockArray {
    /// The rows that VNNI packs into each dword, or 1.
    fn packing(&self) -> usize {
        match self.message.vnni {
            true => 4 / usize::from(self.message.element_size),
            false => 1,
        }
    }

    /// The elements from one row in the registers to the next, and the bytes from one block to the
    /// next. A row is padded to a power of two, and a block to whole registers.
    fn register_pitches(&self) -> (usize, usize) {
        let (columns, rows) = match self.message.transposed {
            true => (self.height, self.width),
            false => (self.width, self.height),
        };
        let (row, size) = (columns.next_power_of_two(), self.message.element_size);
        let bytes = row * rows.next_multiple_of(self.packing()) * usize::from(size);
        (row, bytes.next_multiple_of(self.message.grf_size.into()))
    }

    /// The bytes that the blocks take in the registers, with their padding.
    pub fn register_bytes(&self) -> usize {
        self.count * self.register_pitches().1
    }

    /// The rows of all the blocks. What lies outside the matrix is left out: a load gives zeros for
    /// it, and a store drops it.
    pub fn rows(&self) -> impl Iterator<Item = BlockRow> + Clone {
        let within = |axis: usize, start: i64, length: usize| {
            let place = |at: i64| (at - start).clamp(0, length as i64) as usize;
            place(0)..place(self.bounds[axis])
        };
        let size = usize::from(self.message.element_size);
        let rows = within(1, self.origin[1], self.height);
        let blocks = (0..self.count).map(move |block| {
            let left = self.origin[0] + (block * self.width) as i64;
            (block, left, within(0, left, self.width))
        });
        let blocks = blocks.filter(|(_, _, columns)| !columns.is_empty());
        blocks.flat_map(move |(block, left, columns)| {
            let first = (left + columns.start as i64) as u64 * size as u64;
            rows.clone().map(move |y| {
                let above = self.pitch.wrapping_mul((self.origin[1] + y as i64) as u64);
                BlockRow {
                    address: self.base.wrapping_add(above).wrapping_add(first),
                    bytes: columns.len() * size,
                    block,
                    y,
                    columns: columns.clone(),
                }
            })
        })
    }

    /// Where each element of `row` is among the [`Self::register_bytes`].
    pub fn elements(&self, row: &BlockRow) -> impl Iterator<Item = Range<usize>> + use<> {
        let ((pitch, block_bytes), packing) = (self.register_pitches(), self.packing());
        let (first, y) = (row.block * block_bytes, row.y);
        let (size, transposed) = (
            usize::from(self.message.element_size),
            self.message.transposed,
        );
        row.columns.clone().map(move |x| {
            let (column, row) = if transposed { (y, x) } else { (x, y) };
            let packed = row & (packing - 1);
            let at = first + ((row - packed) * pitch + column * packing + packed) * size;
            at..at + size
        })
    }
}

impl fmt::Display for Block2d {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            Block2dKind::Load => "2D block load",
            Block2dKind::Prefetch => "2D block prefetch",
            Block2dKind::Store => "2D block store",
        })
    }
}
