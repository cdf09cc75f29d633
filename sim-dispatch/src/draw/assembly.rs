//! Primitives, and how each topology makes them from a run of vertices.

use std::collections::VecDeque;
use std::sync::Arc;

use eusim_core::draw::{Provoking, Reorder, Topology};
use eusim_units::UrbEntry;

#[derive(Clone)]
pub(super) struct Vertex {
    pub entry: Arc<UrbEntry>,
    /// The vertex's offset in the entry, in dwords. A geometry or mesh shader's entry holds many.
    pub offset: u32,
    /// Whether the edge that starts at this vertex is drawn in wireframe.
    pub edge: bool,
}

impl Vertex {
    pub fn new(entry: &Arc<UrbEntry>) -> Self {
        Self {
            entry: entry.clone(),
            offset: 0,
            edge: true,
        }
    }

    /// The vertex's `index`th dword. Hardware leaves what lies past the entry undefined; here it is
    /// 0.
    #[inline]
    pub fn dword(&self, index: u32) -> u32 {
        let dwords = self.entry.dwords().unwrap_or_default();
        let dword = dwords.get(self.offset as usize + index as usize);
        dword.copied().unwrap_or(0)
    }

    pub fn float(&self, index: u32) -> f32 {
        f32::from_bits(self.dword(index))
    }
}

/// The kind of a primitive. The vertices of a strip's triangle are in the strip's order, so an odd
/// one winds backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Point,
    Line {
        continues: bool,
    },
    Triangle {
        odd: bool,
    },
    Fan,
    /// `last` is the vertex that was given last, which always provokes.
    Quad {
        last: usize,
    },
    /// A triangle of a polygon, which may be its first or its last.
    Polygon {
        first: bool,
        last: bool,
    },
    Rectangle,
    LineAdjacency {
        continues: bool,
    },
    TriangleAdjacency {
        odd: bool,
    },
    /// A patch or, with one vertex, the whole entry that a hull or geometry shader wrote.
    Patch,
}

impl Kind {
    /// The hardware's number for the primitive's topology. A strip counts as a list.
    pub fn topology_code(self) -> u32 {
        match self {
            Self::Point | Self::Patch => 1,
            Self::Line { .. } | Self::LineAdjacency { .. } => 2,
            Self::Triangle { .. } | Self::TriangleAdjacency { .. } => 4,
            Self::Fan => 6,
            Self::Quad { .. } => 7,
            Self::Polygon { .. } => 14,
            Self::Rectangle => 15,
        }
    }
}

pub(super) struct Primitive {
    pub kind: Kind,
    pub vertices: Vec<Vertex>,
    pub id: u32,
    pub stream: u32,
    /// The per-primitive data that a mesh shader wrote.
    pub data: Option<Vertex>,
}

/// Three of a primitive's vertices in winding order, and whether the edge from each is an outer one.
pub(super) type Triangle = ([usize; 3], [bool; 3]);

impl Primitive {
    pub fn new(kind: Kind, vertices: Vec<Vertex>, id: u32) -> Self {
        Self {
            kind,
            vertices,
            id,
            stream: 0,
            data: None,
        }
    }

    pub fn without_adjacency(mut self) -> Self {
        let (kind, kept): (_, &[usize]) = match self.kind {
            Kind::LineAdjacency { continues } => (Kind::Line { continues }, &[1, 2]),
            Kind::TriangleAdjacency { odd: false } => (Kind::Triangle { odd: false }, &[0, 2, 4]),
            Kind::TriangleAdjacency { odd: true } => (Kind::Triangle { odd: true }, &[2, 0, 4]),
            _ => return self,
        };
        self.vertices = kept.iter().map(|&at| self.vertices[at].clone()).collect();
        Self { kind, ..self }
    }

    /// The primitive's triangles. Points, lines, patches and primitives with adjacency have none.
    pub fn triangles(&self, reorder: Reorder) -> impl Iterator<Item = Triangle> + use<> {
        let leading = reorder == Reorder::Leading;
        let whole = |order| [Some((order, [true; 3])), None];
        let triangles = match self.kind {
            Kind::Triangle { odd: true } if leading => whole([0, 2, 1]),
            Kind::Triangle { odd: true } => whole([1, 0, 2]),
            Kind::Fan if leading => whole([1, 2, 0]),
            Kind::Triangle { .. } | Kind::Fan | Kind::Rectangle => whole([0, 1, 2]),
            Kind::Polygon { first, last } if leading => {
                [Some(([0, 1, 2], [first, true, last])), None]
            }
            Kind::Polygon { first, last } => [Some(([1, 2, 0], [true, last, first])), None],
            Kind::Quad { last } => {
                let [a, b, c] = [1, 2, 3].map(|step| (last + step) % 4);
                let mut halves = [
                    ([a, b, last], [true, false, true]),
                    ([b, c, last], [true, true, false]),
                ];
                for (order, edges) in halves.iter_mut().filter(|_| leading) {
                    order.rotate_right(1);
                    edges.rotate_right(1);
                }
                halves.map(Some)
            }
            _ => [None; 2],
        };
        triangles.into_iter().flatten()
    }

    /// The vertices as a geometry shader gets them.
    pub fn into_inputs(mut self, reorder: Reorder) -> Vec<Vertex> {
        if self.kind == (Kind::TriangleAdjacency { odd: true }) && reorder == Reorder::Leading {
            self.vertices.rotate_left(2);
        }
        match self.triangles(reorder).next() {
            Some((order, _)) => order.map(|at| self.vertices[at].clone()).into(),
            None => self.vertices,
        }
    }

    /// The provoking vertex's index in `vertices`.
    pub fn provoking(&self, select: Provoking) -> usize {
        let index = match self.kind {
            Kind::Triangle { odd: true } if select.comes_first => select.odd_triangle.into(),
            Kind::Line { .. } => select.line.into(),
            Kind::Triangle { .. } | Kind::Rectangle => select.triangle.into(),
            Kind::Fan => select.fan.into(),
            Kind::Quad { last } => last,
            _ => 0,
        };
        index.min(self.vertices.len() - 1)
    }
}

/// Primitives in order, whose vertices may not have been shaded yet.
#[derive(Default)]
pub(super) struct Queue(pub VecDeque<Primitive>);

impl Queue {
    /// Whether the queue can take more. Primitives that share vertices take no more of the URB, so
    /// they need a limit of their own.
    pub fn has_room(&self) -> bool {
        self.0.len() < 4096
    }

    pub fn pop_shaded(&mut self) -> Option<Primitive> {
        let mut vertices = self.0.front()?.vertices.iter();
        let is_shaded = vertices.all(|vertex| vertex.entry.dwords().is_some());
        is_shaded.then(|| self.0.pop_front())?
    }
}

/// The vertices of a run's first primitive, and those that each further one adds.
fn stride(topology: Topology) -> (u32, u32) {
    match topology {
        Topology::PointList => (1, 1),
        Topology::LineList => (2, 2),
        Topology::LineStrip | Topology::LineLoop => (2, 1),
        Topology::TriangleList | Topology::RectList => (3, 3),
        Topology::TriangleStrip | Topology::TriangleFan | Topology::Polygon => (3, 1),
        Topology::QuadList | Topology::LineListAdjacency => (4, 4),
        Topology::QuadStrip => (4, 2),
        Topology::LineStripAdjacency => (4, 1),
        Topology::TriangleListAdjacency => (6, 6),
        Topology::TriangleStripAdjacency => (6, 2),
        Topology::PatchList(size) => (size, size),
    }
}

/// The primitives in a run of `length` vertices.
pub(super) fn count(topology: Topology, length: u32) -> u32 {
    let (size, step) = stride(topology);
    let closing = u32::from(topology == Topology::LineLoop);
    length
        .checked_sub(size)
        .map_or(0, |rest| rest / step + 1 + closing)
}

/// A run's `number`th primitive, and the places of its vertices in the run.
pub(super) fn assemble(topology: Topology, length: u32, number: u32) -> (Kind, Vec<u32>) {
    let (size, step) = stride(topology);
    let at = number * step;
    let (first, odd, last) = (
        number == 0,
        number % 2 == 1,
        number + 1 == count(topology, length),
    );
    let continues = !first && step == 1;
    let kind = match topology {
        Topology::PointList => Kind::Point,
        Topology::LineLoop => return (Kind::Line { continues }, vec![at, (at + 1) % length]),
        Topology::LineList | Topology::LineStrip => Kind::Line { continues },
        Topology::TriangleList | Topology::TriangleStrip => Kind::Triangle {
            odd: odd && continues,
        },
        Topology::TriangleFan => return (Kind::Fan, vec![0, at + 1, at + 2]),
        Topology::Polygon => return (Kind::Polygon { first, last }, vec![0, at + 1, at + 2]),
        Topology::QuadList => Kind::Quad { last: 3 },
        Topology::QuadStrip => return (Kind::Quad { last: 2 }, vec![at, at + 1, at + 3, at + 2]),
        Topology::RectList => Kind::Rectangle,
        Topology::LineListAdjacency | Topology::LineStripAdjacency => {
            Kind::LineAdjacency { continues }
        }
        Topology::TriangleListAdjacency => Kind::TriangleAdjacency { odd: false },
        Topology::TriangleStripAdjacency => {
            let before = if first { 1 } else { at - 2 };
            let after = if last { at + 5 } else { at + 6 };
            let places = match odd {
                false => vec![at, before, at + 2, after, at + 4, at + 3],
                true => vec![at + 2, before, at, at + 3, at + 4, after],
            };
            return (Kind::TriangleAdjacency { odd }, places);
        }
        Topology::PatchList(_) => Kind::Patch,
    };
    (kind, (at..at + size).collect())
}
