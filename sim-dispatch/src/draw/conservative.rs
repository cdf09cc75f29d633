//! Conservative rasterization: the pixels that a polygon touches, and those that it covers whole.

use crate::work::polygon::SUBPIXELS;

/// How far snapping can have moved an edge, in subpixels. ANV reports it as the overestimation.
const UNCERTAINTY: f64 = 0.5;
const PIXEL: f64 = SUBPIXELS as f64;

/// The corners of a convex polygon, in subpixels. They may lie on one line.
pub(super) struct Outline(pub Vec<[i64; 2]>);

impl Outline {
    /// The corners of a rectangle that reaches into every pixel that the polygon touches.
    pub fn bounding_corners(&self) -> [[i64; 2]; 4] {
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let all = self.0.iter().map(|corner| corner[axis]);
            [
                all.clone().min().unwrap_or(0) - 1,
                all.max().unwrap_or(0) + 1,
            ]
        });
        [[left, top], [right, top], [right, bottom], [left, bottom]]
    }

    /// The least and the greatest X of the polygon between two values of Y.
    fn extent(&self, top: f64, bottom: f64) -> Option<[f64; 2]> {
        let edges = self.0.iter().zip(self.0.iter().cycle().skip(1));
        let extents = edges.filter_map(|(from, to)| {
            let [[x0, y0], [x1, y1]] = [from, to].map(|end| end.map(|part| part as f64));
            let (upper, lower) = (y0.min(y1).max(top), y0.max(y1).min(bottom));
            let [a, b] = match y0 == y1 {
                true => [x0, x1],
                false => [upper, lower].map(|y| x0 + (x1 - x0) * (y - y0) / (y1 - y0)),
            };
            (upper <= lower).then_some([a.min(b), a.max(b)])
        });
        extents.reduce(|all, own| [all[0].min(own[0]), all[1].max(own[1])])
    }

    /// The Y of a row's upper and lower sides, moved outwards by the uncertainty.
    fn sides(row: i32) -> [f64; 2] {
        let top = f64::from(row) * PIXEL;
        [top - UNCERTAINTY, top + PIXEL + UNCERTAINTY]
    }

    /// The first pixel of a row that the polygon touches, and one past the last.
    pub fn touched(&self, row: i32) -> [i64; 2] {
        let [top, bottom] = Self::sides(row);
        self.extent(top, bottom).map_or([0; 2], |[left, right]| {
            let (first, end) = ((left - UNCERTAINTY) / PIXEL, (right + UNCERTAINTY) / PIXEL);
            [first.floor() as i64, end.ceil() as i64]
        })
    }

    /// Whether all of a pixel is inside.
    pub fn covers(&self, [column, row]: [u32; 2]) -> bool {
        let [left, right] = Self::sides(column as i32);
        Self::sides(row as i32).into_iter().all(|y| {
            (self.extent(y, y)).is_some_and(|[least, most]| least <= left && right <= most)
        })
    }
}
