//! The rasterizer: it walks a convex shape two rows at a time, and finds each subspan's coverage.
//!
//! | Subject | Rule |
//! |---|---|
//! | Positions | Snapped to 1/256 of a pixel. Top and left edges are inside. |
//! | Plane equations | Computed in doubles, delivered as floats |
//! | Lines | Parallelograms without the last pixel, or rectangles if multisampled |
//! | Antialiasing | Alpha falls linearly over one pixel. |
//! | Centroid | The first covered sample, or the centre if all or none are covered |
//! | Conservative rasterization | For filled triangles, with a margin of 1/512 of a pixel. A triangle with no area is a back face with its first vertex's values. Inner coverage works, and values are extrapolated. |
//!
//! Clipping is to the guardband, the near and far planes and w > 0. Eight clip distances, primitive
//! replication, fill modes, edge flags, stipples, depth offset, two-sided attributes, and smooth
//! and sprite points work too.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::bits::set_bits;
use eusim_core::draw::{Raster, Rectangle};

use super::conservative::Outline;
use crate::work::Subspan;
use crate::work::coverage::{Coverage, tested_at};
use crate::work::polygon::{Polygon, SUBPIXELS};

pub(super) struct Shape {
    pub polygon: Arc<Polygon>,
    /// The corners, clockwise and in subpixels. A triangle repeats one.
    pub corners: [[i64; 2]; 4],
    /// The outline, which decides the coverage in conservative rasterization. `corners` then only
    /// bound it.
    pub outline: Option<Outline>,
    pub bounds: Rectangle,
    pub pattern: Option<Pattern>,
}

/// What further limits a shape's pixels.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    Stipple,
    /// The line stipple counts the pixels from `start` along an axis.
    Dashes {
        axis: usize,
        start: i64,
    },
    Disc {
        centre: [i64; 2],
        radius: i64,
    },
}

pub(super) struct Scan<'a> {
    raster: &'a Raster,
    pub shape: Shape,
    /// The X and Y of the next subspan; and the X at which its row ends, and the Y at which the
    /// shape does.
    at: [i32; 2],
    end: [i32; 2],
    /// The covered span of each sample in each of the two rows: its first pixel, and one past its
    /// last.
    spans: [[[i32; 2]; 2]; 16],
    /// The X of the subspans in these rows that have every sample, and the coverage of those.
    whole: (Range<i32>, Coverage),
}

fn subpixel(pixel: i32, sixteenths: u8) -> i64 {
    i64::from(pixel) * SUBPIXELS + i64::from(sixteenths) * (SUBPIXELS / 16)
}

impl<'a> Scan<'a> {
    pub fn new(raster: &'a Raster, shape: Shape) -> Self {
        let rows = shape.corners.map(|[_, y]| y.div_euclid(SUBPIXELS) as i32);
        let top = rows
            .into_iter()
            .fold(i32::MAX, i32::min)
            .max(shape.bounds.min[1]);
        let bottom = (rows.into_iter().fold(i32::MIN, i32::max) + 1).min(shape.bounds.end[1]);
        Self {
            raster,
            shape,
            at: [0, (top & !1) - 2],
            end: [0, bottom],
            spans: [[[0; 2]; 2]; 16],
            whole: (0..0, Coverage(0)),
        }
    }

    /// The pixels of `row` whose sample at this offset is inside the shape. A sample on an edge is
    /// inside if that is a top or a left edge.
    fn span(&self, row: i32, [x, y]: [u8; 2]) -> [i32; 2] {
        let Shape {
            corners, bounds, ..
        } = &self.shape;
        let (mut first, mut end) = (i64::from(bounds.min[0]), i64::from(bounds.end[0]));
        let mut is_empty = !(bounds.min[1]..bounds.end[1]).contains(&row);
        if let Some(outline) = &self.shape.outline {
            let [left, right] = outline.touched(row);
            (first, end) = (first.max(left), end.min(right));
        }
        let edges = if self.shape.outline.is_some() { 0 } else { 4 };
        for (index, from) in corners[..edges].iter().enumerate() {
            let to = corners[(index + 1) % 4];
            let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
            let excludes = dy > 0 || dy == 0 && dx < 0;
            let at_zero = dx * (subpixel(row, y) - from[1])
                - dy * (subpixel(0, x) - from[0])
                - i64::from(excludes);
            match dy.signum() {
                1 => end = end.min(at_zero.div_euclid(dy * SUBPIXELS) + 1),
                -1 => first = first.max(-at_zero.div_euclid(-dy * SUBPIXELS)),
                _ => is_empty |= at_zero < 0,
            }
        }
        if is_empty || first >= end {
            [0; 2]
        } else {
            [first as i32, end as i32]
        }
    }

    fn start_row(&mut self) {
        let (row, mut first, mut end) = (self.at[1] + 2, i32::MAX, 0);
        let (mut whole, mut samples) = (0..i32::MAX, 0);
        for sample in set_bits(u32::from(self.raster.sample_mask))
            .take_while(|&sample| sample < self.raster.samples.len())
        {
            let spans = [row, row + 1].map(|row| self.span(row, tested_at(self.raster, sample)));
            for span in spans.into_iter().filter(|span| span[0] < span[1]) {
                (first, end) = (first.min(span[0]), end.max(span[1]));
            }
            for [first, end] in spans {
                whole = whole.start.max(first)..whole.end.min(end - 1);
            }
            (self.spans[sample], samples) = (spans, samples | 0xf << (4 * sample));
        }
        let is_plain = samples != 0 && self.shape.pattern.is_none();
        self.whole = (if is_plain { whole } else { 0..0 }, Coverage(samples));
        (self.at, self.end[0]) = ([first & !1, row], end);
    }

    fn passes(&self, pattern: Pattern, pixel: [i32; 2], sample: usize) -> bool {
        let raster = self.raster;
        match pattern {
            Pattern::Stipple => (raster.polygon_stipple.as_ref())
                .is_none_or(|rows| rows[pixel[1] as usize % 32] << (pixel[0] % 32) >> 31 != 0),
            Pattern::Dashes { axis, start } => raster.line_stipple.is_none_or(|stipple| {
                let step =
                    (i64::from(pixel[axis]) - start).abs() / i64::from(stipple.repeat.max(1));
                stipple.pattern >> (step % 16) & 1 != 0
            }),
            Pattern::Disc { centre, radius } => {
                let offset = tested_at(raster, sample);
                let [x, y] = [0, 1].map(|axis| subpixel(pixel[axis], offset[axis]) - centre[axis]);
                x * x + y * y <= radius * radius
            }
        }
    }
}

impl Scan<'_> {
    /// Moves `subspan` to the next that has a covered sample. Returns how many in a row from there
    /// are alike, up to `most`, and goes past those.
    #[inline(always)]
    pub fn next_row(&mut self, subspan: &mut Subspan, most: usize) -> Option<usize> {
        let ([x, y], mut count) = (self.at, 1);
        if self.whole.0.contains(&x) {
            count = most.min(((self.whole.0.end - x) as usize).div_ceil(2));
            self.at[0] += 2 * count as i32;
            (subspan.origin, subspan.covered) = ([x as u32, y as u32], self.whole.1);
        } else {
            (subspan.origin, subspan.covered) = self.next_at_edge()?;
        }
        subspan.live = subspan.covered;
        Some(count)
    }

    fn next_at_edge(&mut self) -> Option<([u32; 2], Coverage)> {
        loop {
            while self.at[0] >= self.end[0] {
                if self.at[1] + 2 >= self.end[1] {
                    return None;
                }
                self.start_row();
            }
            let [x, y] = self.at;
            self.at[0] += 2;
            let pair = |[first, end]: [i32; 2]| {
                u64::from(first <= x && x < end) | u64::from(first <= x + 1 && x + 1 < end) << 1
            };
            let mut bits = 0;
            for (sample, &[upper, lower]) in
                self.spans[..self.raster.samples.len()].iter().enumerate()
            {
                bits |= (pair(upper) | pair(lower) << 2) << (4 * sample);
            }
            if let Some(pattern) = self.shape.pattern {
                for bit in 0..4 * self.raster.samples.len() as i32 {
                    let pixel = [x + (bit & 1), y + (bit >> 1 & 1)];
                    bits &= !(u64::from(!self.passes(pattern, pixel, bit as usize / 4)) << bit);
                }
            }
            if bits != 0 {
                return Some(([x as u32, y as u32], Coverage(bits)));
            }
        }
    }
}
