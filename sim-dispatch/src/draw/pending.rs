//! The subspans that wait for a thread. Most lie side by side and are alike, and are kept as rows.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::work::{Fragments, Subspan};

/// Subspans that differ only in X, from left to right.
struct Row {
    first: Subspan,
    count: usize,
}

#[derive(Default)]
pub(super) struct Pending {
    rows: VecDeque<Row>,
    len: usize,
}

impl Pending {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn push(&mut self, first: Subspan) {
        self.rows.push_back(Row { first, count: 1 });
        self.len += 1;
    }

    /// Adds a row of `count` subspans of ordinary pixels, each with all of its samples.
    #[inline(always)]
    pub fn push_row(&mut self, first: &Subspan, count: usize) {
        self.len += count;
        match self.rows.back_mut() {
            Some(Row {
                first: own,
                count: before,
            }) if [own.origin[0] + 2 * *before as u32, own.origin[1]] == first.origin
                && (own.covered, own.live) == (first.covered, first.live)
                && Arc::ptr_eq(&own.polygon, &first.polygon) =>
            {
                *before += count
            }
            _ => self.rows.push_back(Row {
                first: first.clone(),
                count,
            }),
        }
    }

    /// For each subspan in turn, one that is like it in all but X.
    pub fn each(&self) -> impl Iterator<Item = &Subspan> {
        (self.rows.iter()).flat_map(|row| std::iter::repeat_n(&row.first, row.count))
    }

    /// Whether the subspans are all of one polygon. A polygon's subspans come together.
    #[inline(always)]
    pub fn has_one_polygon(&self) -> bool {
        let ends = self.rows.front().zip(self.rows.back());
        ends.is_some_and(|(front, back)| Arc::ptr_eq(&front.first.polygon, &back.first.polygon))
    }

    /// Moves the oldest subspans to the slots of the mask `taken`.
    #[inline(always)]
    pub fn fill(&mut self, fragments: &mut Fragments, mut taken: u32) {
        while taken != 0
            && let Some(row) = self.rows.front_mut()
        {
            let slot = taken.trailing_zeros() as usize;
            let count = row.count.min((taken >> slot).trailing_ones() as usize);
            fragments.add(slot..slot + count, &row.first);
            taken &= u32::MAX << (slot + count);
            row.first.origin[0] += 2 * count as u32;
            (row.count, self.len) = (row.count - count, self.len - count);
            if row.count == 0 {
                self.rows.pop_front();
            }
        }
    }
}
