//! Moves elements between register slots, each of which is a dword, and storage.

use bytemuck::Pod;
use eusim_core::bits::set_bits;

use super::storage::{Sink, Source};

#[inline(always)]
pub(super) fn get<T: Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..at + size_of::<T>()])
}

#[inline(always)]
pub(super) fn set<T: Pod>(bytes: &mut [u8], at: usize, value: T) {
    bytes[at..at + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

#[inline(always)]
pub(super) fn widened<const SIZE: usize>(element: [u8; SIZE]) -> u32 {
    let mut slot = [0; 4];
    slot[..SIZE].copy_from_slice(&element);
    u32::from_le_bytes(slot)
}

#[inline(always)]
pub(super) fn all_widened<const SIZE: usize, const N: usize>(
    elements: [[u8; SIZE]; N],
) -> [u32; N] {
    let mut slots = [0; N];
    for (slot, element) in slots.iter_mut().zip(elements) {
        *slot = widened(element);
    }
    slots
}

#[inline(always)]
pub(super) fn all_narrowed<const SIZE: usize, const N: usize>(
    slots: [[u8; 4]; N],
) -> [[u8; SIZE]; N] {
    let mut elements = [[0; SIZE]; N];
    for (element, slot) in elements.iter_mut().zip(&slots) {
        element.copy_from_slice(&slot[..SIZE]);
    }
    elements
}

/// Loads the lanes that are `on` one by one. Their components go to `rows`, `stride` bytes apart.
#[inline(never)]
pub(super) fn gather<const SIZE: usize, const COUNT: usize>(
    (offsets, on): (&[u32], u32),
    mut source: impl Source,
    rows: &mut [u8],
    stride: usize,
) -> Option<()> {
    let mut rows = rows.chunks_mut(stride);
    let mut rows = [(); COUNT].map(|()| {
        let row = rows
            .next()
            .expect("the response has room for each component");
        &mut row.as_chunks_mut::<4>().0[..offsets.len()]
    });
    for lane in set_bits(on) {
        let elements: [[u8; SIZE]; COUNT] = source.read(offsets[lane])?;
        for (row, element) in rows.iter_mut().zip(elements) {
            row[lane] = widened(element).to_le_bytes();
        }
    }
    Some(())
}

/// Like [`gather`], for a store.
#[inline(never)]
pub(super) fn scatter<const SIZE: usize, const COUNT: usize>(
    (offsets, on): (&[u32], u32),
    mut sink: impl Sink,
    rows: &[u8],
    stride: usize,
) -> Option<()> {
    let rows: [_; COUNT] =
        std::array::from_fn(|index| &rows[index * stride..].as_chunks::<4>().0[..offsets.len()]);
    for lane in set_bits(on) {
        let (offset, mut elements) = (offsets[lane], [[0; SIZE]; COUNT]);
        for (element, row) in elements.iter_mut().zip(rows) {
            element.copy_from_slice(&row[lane][..SIZE]);
        }
        sink.write(offset, elements)?;
    }
    Some(())
}
