//! The tessellator. It works in fixed point, so that patches which share an edge and its factor
//! share its points exactly.

mod subdivision;
#[cfg(test)]
mod tests;

use eusim_core::draw::{Domain, OutputTopology, Partitioning};

use self::subdivision::{Factor, Fixed, ONE, place_of_segment};

/// The points and primitives of a patch. A culled patch has neither.
#[derive(Default)]
pub(crate) struct Tessellated {
    /// The U, V and W of each point.
    pub points: Vec<[f32; 3]>,
    /// Indices into `points`, as a list of points, lines or triangles.
    pub indices: Vec<u32>,
}

/// Tessellates a patch. The factors are in OpenGL's order.
pub(crate) fn tessellate(
    domain: Domain,
    partitioning: Partitioning,
    output: OutputTopology,
    outer: [f32; 4],
    inner: [f32; 2],
) -> Tessellated {
    let (edges, axes) = match domain {
        Domain::Isoline => (2, 0),
        Domain::Triangle => (3, 1),
        Domain::Quad => (4, 2),
    };
    if !outer[..edges].iter().all(|&factor| factor > 0.0) {
        return Tessellated::default();
    }
    let factors = |values: &[f32]| {
        values
            .iter()
            .map(|&value| Factor::new(value, partitioning))
            .collect::<Vec<_>>()
    };
    let (edges, axes) = (factors(&outer[..edges]), factors(&inner[..axes]));
    let is_undivided = edges.iter().chain(&axes).all(|factor| factor.is_one());
    let axis = |index: usize| axes[index].inner(partitioning).points();

    let mut mesh = Mesh::default();
    match domain {
        Domain::Isoline => mesh.isolines(Factor::new(outer[0], Partitioning::Integer), edges[1]),
        Domain::Triangle => {
            let border = mesh.border(&[[0, 1], [0, 0], [1, 0]], &edges);
            match is_undivided {
                true => mesh.indices.extend([0, 1, 2]),
                false => mesh.triangle(border, &axis(0)),
            }
        }
        Domain::Quad => {
            let border = mesh.border(&[[0, 1], [0, 0], [1, 0], [1, 1]], &edges);
            match is_undivided {
                true => mesh.indices.extend([1, 2, 0, 2, 3, 0]),
                false => mesh.quad(border, [&axis(0), &axis(1)]),
            }
        }
    }
    let all = 0..mesh.points.len() as u32;
    let indices = match (output, domain) {
        (OutputTopology::Point, _) => all.collect(),
        (OutputTopology::Line, Domain::Isoline) => mesh.indices,
        (OutputTopology::Line, _) => all.skip(1).flat_map(|point| [point - 1, point]).collect(),
        (_, Domain::Isoline) => Vec::new(),
        (OutputTopology::TriangleCw, _) => mesh.indices,
        (OutputTopology::TriangleCcw, _) => mesh
            .indices
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[a, b, c]| [a, c, b])
            .collect(),
    };
    let third = |u, v| {
        if domain == Domain::Triangle {
            ONE.saturating_sub(u + v)
        } else {
            0
        }
    };
    let points = mesh
        .points
        .into_iter()
        .map(|[u, v]| [u, v, third(u, v)].map(|fixed| fixed as f32 / ONE as f32));
    Tessellated {
        points: points.collect(),
        indices,
    }
}

/// The sides of a ring, clockwise with V pointing down. Each lists its points, both ends included.
type Ring = Vec<Vec<u32>>;

#[derive(Default)]
struct Mesh {
    points: Vec<[Fixed; 2]>,
    indices: Vec<u32>,
}

impl Mesh {
    fn isolines(&mut self, density: Factor, detail: Factor) {
        let along = detail.points();
        for v in density.points().into_iter().filter(|&v| v != ONE) {
            let first = self.points.len() as u32;
            self.points.extend(along.iter().map(|&u| [u, v]));
            self.indices
                .extend((first + 1..self.points.len() as u32).flat_map(|point| [point - 1, point]));
        }
    }

    /// Adds a ring. Each side gives its points but for the last, which is the next side's first.
    fn ring(&mut self, sides: impl Iterator<Item = Vec<[Fixed; 2]>>) -> Ring {
        let first = self.points.len() as u32;
        let numbered = sides.map(|side| {
            let start = self.points.len() as u32;
            self.points.extend(side);
            (start..=self.points.len() as u32).collect()
        });
        let mut ring: Ring = numbered.collect();
        let end = self.points.len() as u32;
        ring.iter_mut()
            .flatten()
            .filter(|point| **point == end)
            .for_each(|point| *point = first);
        ring
    }

    fn border(&mut self, corners: &[[u32; 2]], edges: &[Factor]) -> Ring {
        self.ring(edges.iter().enumerate().map(|(edge, factor)| {
            let (from, to) = (corners[edge], corners[(edge + 1) % corners.len()]);
            let places = factor.points();
            let point = |&place| [0, 1].map(|axis| from[axis] * (ONE - place) + to[axis] * place);
            places[..places.len() - 1].iter().map(point).collect()
        }))
    }

    fn triangle(&mut self, mut outer: Ring, places: &[Fixed]) {
        let segments = places.len() - 1;
        for depth in 1..=segments / 2 {
            // The corners of a ring lie where the perpendiculars of two edges meet.
            let inset = (places[depth] * (2 * ONE).div_ceil(3) + ONE / 2) / ONE;
            let shift = inset.div_ceil(2);
            let side = |side| {
                let points = places[depth..segments - depth].iter().map(|&place| {
                    let [rising, falling] =
                        [place, ONE - place].map(|place| place.saturating_sub(shift));
                    [
                        [inset, falling],
                        [rising, inset],
                        [falling, ONE.saturating_sub(falling + inset)],
                    ][side]
                });
                points.collect()
            };
            let inner = self.ring((0..3).map(side));
            self.stitch(&outer, &inner);
            outer = inner;
        }
        match segments % 2 {
            0 => self.points.push([ONE / 3; 2]),
            _ => self.indices.extend(outer.iter().map(|side| side[0])),
        }
    }

    fn quad(&mut self, mut outer: Ring, [us, vs]: [&[Fixed]; 2]) {
        let (columns, rows, first) = (us.len() - 1, vs.len() - 1, self.points.len());
        self.points.extend(
            vs[1..rows]
                .iter()
                .flat_map(|&v| us[1..columns].iter().map(move |&u| [u, v])),
        );
        let at =
            |column: usize, row: usize| (first + (row - 1) * (columns - 1) + column - 1) as u32;
        let rings = columns.min(rows) / 2;
        for depth in 1..=rings {
            let (right, bottom) = (columns - depth, rows - depth);
            let inner = vec![
                (depth..=bottom).rev().map(|row| at(depth, row)).collect(),
                (depth..=right).map(|column| at(column, depth)).collect(),
                (depth..=bottom).map(|row| at(right, row)).collect(),
                (depth..=right)
                    .rev()
                    .map(|column| at(column, bottom))
                    .collect(),
            ];
            self.stitch(&outer, &inner);
            outer = inner;
        }
        // An odd factor leaves a strip that is one cell wide.
        for row in rings..rows - rings {
            for column in rings..columns - rings {
                let [a, b, c, d] = [
                    at(column, row),
                    at(column + 1, row),
                    at(column + 1, row + 1),
                    at(column, row + 1),
                ];
                let is_falling = rows >= columns && 2 * row + 1 != rows;
                self.indices.extend(if is_falling {
                    [a, b, c, a, c, d]
                } else {
                    [a, b, d, b, c, d]
                });
            }
        }
    }

    /// Fills the space between two rings with a triangle on each segment of either. The two halves
    /// of a side mirror each other, and triangles keep their places as a factor grows.
    fn stitch(&mut self, outer: &Ring, inner: &Ring) {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        enum On {
            Inner,
            Outer,
        }
        for (outer, inner) in outer.iter().zip(inner) {
            // An inner side lacks the first segment of its edge.
            let sides = [
                (On::Inner, 1, inner.len() as u32 - 1),
                (On::Outer, 0, outer.len() as u32 - 1),
            ];
            let ranked = |(on, first, segments): (On, u32, u32)| {
                (first..first + segments / 2).map(move |rank| (place_of_segment(rank), on))
            };
            let mut half: Vec<_> = sides.into_iter().flat_map(ranked).collect();
            half.sort();
            let half = half.into_iter().map(|(_, on)| on);
            let middle = sides
                .into_iter()
                .filter(|(.., segments)| segments % 2 == 1)
                .map(|(on, ..)| on);
            let (mut o, mut i) = (0, 0);
            for on in half.clone().chain(middle).chain(half.rev()) {
                let triangle = match on {
                    On::Outer => [outer[o], outer[o + 1], inner[i]],
                    On::Inner => [inner[i], outer[o], inner[i + 1]],
                };
                self.indices.extend(triangle);
                *(if on == On::Outer { &mut o } else { &mut i }) += 1;
            }
        }
    }
}
