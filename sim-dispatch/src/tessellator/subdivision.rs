//! How a tessellation factor divides an edge.

use eusim_core::draw::Partitioning;

/// A coordinate, or a factor, with 16 bits of fraction.
pub(super) type Fixed = u32;
pub(super) const ONE: Fixed = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Factor {
    value: Fixed,
    is_odd: bool,
}

impl Factor {
    /// Clamps and rounds a factor as `partitioning` asks. NaN becomes the least factor.
    pub fn new(value: f32, partitioning: Partitioning) -> Self {
        let clamped = |least: f32, most| least.max(value).min(most);
        let (value, is_odd) = match partitioning {
            Partitioning::Integer => (
                clamped(1.0, 64.0).ceil(),
                clamped(1.0, 64.0).ceil() % 2.0 == 1.0,
            ),
            Partitioning::OddFractional => (clamped(1.0, 63.0), true),
            Partitioning::EvenFractional => (clamped(2.0, 64.0), false),
        };
        Self {
            value: (value * ONE as f32).round_ties_even() as Fixed,
            is_odd,
        }
    }

    pub fn is_one(self) -> bool {
        self.value == ONE
    }

    /// An inner factor of 1 counts as just above, unless the whole patch stays undivided.
    pub fn inner(self, partitioning: Partitioning) -> Self {
        match self.is_one() {
            true => Self::new(1.0 + 1.0 / ONE as f32, partitioning),
            false => self,
        }
    }

    /// The points along an edge, from 0 to 1 and symmetric about the middle. A fractional factor
    /// blends the even spacings of the whole factors around it, so that new points grow out of old
    /// ones.
    pub fn points(self) -> Vec<Fixed> {
        let odd = u32::from(self.is_odd);
        let half = self.value.div_ceil(2) + odd * ONE / 2;
        let (fewer, more, blend) = (half / ONE, half.div_ceil(ONE), half % ONE);
        let splitting = match fewer - odd {
            0 => 0,
            rank => 2 * (rank - (1 << rank.ilog2())) + 1,
        };
        let step = |half: u32| (2 * ONE / (2 * half - odd)).div_ceil(2);
        let first_half = (0..more).map(|point| {
            let before = point - u32::from(blend != 0 && point > splitting);
            (before * step(fewer) * (ONE - blend) + point * step(more) * blend + ONE / 2) / ONE
        });
        let middle = (!self.is_odd).then_some(ONE / 2);
        first_half
            .clone()
            .chain(middle)
            .chain(first_half.rev().map(|place| ONE - place))
            .collect()
    }
}

/// Orders the segments of half an edge along it, given the order in which they appear as the factor
/// grows: each round splits every segment of the one before, as the marks of a ruler do.
pub(super) fn place_of_segment(rank: u32) -> Fixed {
    rank.checked_ilog2().map_or(0, |round| {
        ((2 * (rank - (1 << round)) + 1) * ONE) >> (round + 1)
    })
}
