//! Hull shader threads for patches, and domain shader threads for the points that the tessellator
//! makes of them.

use eusim_core::draw::{Draw, OutputTopology, Tessellation};
use eusim_core::state::Stage;
use eusim_units::timing::Throttle;

use super::assembly::{Kind, Primitive, Queue, Vertex};
use super::shading::{UrbStage, entries};
use super::turn::Turn;
use crate::tessellator::{Tessellated, tessellate};
use crate::work::Identity;

pub(super) struct TessellationStages {
    state: Tessellation,
    pub hull: UrbStage,
    pub domain: UrbStage,
    pub rate: Throttle,
    /// The patch whose primitives are being made, its tessellation, and how many indices are done.
    current: Option<(Primitive, Tessellated, usize)>,
}

impl TessellationStages {
    pub fn new(draw: &Draw, rate: Throttle) -> Self {
        Self {
            state: draw.tessellation,
            hull: UrbStage::new(draw, Stage::Tcs, draw.urb.hs),
            domain: UrbStage::new(draw, Stage::Tes, draw.urb.ds),
            rate,
            current: None,
        }
    }

    pub fn holds_patches(&self) -> bool {
        self.current.is_some() || !self.hull.output.0.is_empty()
    }

    /// Whether the tessellator has stopped partway through a patch.
    pub fn is_in_patch(&self) -> bool {
        self.current.is_some()
    }

    pub fn feed_hull(&mut self, input: &mut Queue, turn: &mut Turn) {
        while self.hull.wants(1)
            && let Some(Primitive { vertices, id, .. }) = input.pop_shaded()
        {
            let identity = Identity {
                primitive_id: id,
                ..Identity::default()
            };
            let patch = match self.hull.is_on() {
                true => self.hull.add(entries(vertices), Vec::new(), identity),
                false => vertices[0].clone(),
            };
            (self.hull.output.0).push_back(Primitive::new(Kind::Patch, vec![patch], id));
            turn.statistics.hs_invocations += 1;
            turn.moved = true;
        }
    }

    /// Makes domain shader invocations. A thread's points all belong to one patch, so this returns
    /// whether the patch has ended, and its last points must go in a partial thread.
    pub fn feed_domain(&mut self, turn: &mut Turn) -> bool {
        let (kind, size) = match self.state.output {
            OutputTopology::Point => (Kind::Point, 1),
            OutputTopology::Line => (Kind::Line { continues: false }, 2),
            _ => (Kind::Triangle { odd: false }, 3),
        };
        while !self.domain.is_on()
            && self.domain.output.has_room()
            && let Some(patch) = self.hull.output.pop_shaded()
        {
            self.domain.output.0.push_back(Primitive {
                kind: Kind::Point,
                ..patch
            });
            turn.moved = true;
        }
        if self.current.is_none()
            && self.domain.is_on()
            && self.domain.is_idle()
            && let Some(patch) = self.hull.output.pop_shaded()
        {
            let mesh = self.mesh(&patch.vertices[0]);
            (self.current, turn.moved) = (Some((patch, mesh, 0)), true);
        }
        let Some((patch, mesh, done)) = &mut self.current else {
            return true;
        };
        while self.domain.wants(size)
            && let Some(indices) = mesh.indices.get(*done..*done + size)
        {
            let vertices = indices.iter().map(|&index| {
                self.domain.recall(index.into()).unwrap_or_else(|| {
                    let identity = Identity {
                        primitive_id: patch.id,
                        instance: 0,
                        group_counts: [0; 3],
                        tess_coord: mesh.points[index as usize],
                    };
                    let inputs = entries(patch.vertices.clone());
                    let vertex = self.domain.add(inputs, Vec::new(), identity);
                    self.domain.remember(index.into(), &vertex);
                    self.domain.ready = self.rate.serve(turn.now, turn.now, 1);
                    turn.statistics.ds_invocations += 1;
                    vertex
                })
            });
            let primitive = Primitive::new(kind, vertices.collect(), patch.id);
            self.domain.output.0.push_back(primitive);
            (*done, turn.moved) = (*done + size, true);
        }
        if *done + size > mesh.indices.len() {
            self.domain.forget();
            (self.current, turn.moved) = (None, true);
        }
        self.current.is_none()
    }

    fn mesh(&self, patch: &Vertex) -> Tessellated {
        let state = self.state;
        let (outer, inner) = state.factor_dwords();
        let factor = |dword| patch.float(dword);
        tessellate(
            state.domain,
            state.partitioning,
            state.output,
            outer.map(factor),
            inner.map(factor),
        )
    }
}
