//! Geometry shader threads, and the primitives in the entries that they write.

use eusim_core::draw::{Draw, Geometry};
use eusim_core::state::Stage;

use super::assembly::{self, Kind, Primitive, Queue, Vertex};
use super::shading::{UrbStage, entries};
use super::turn::Turn;
use crate::work::Identity;

/// The dwords that a vertex count takes at the start of an entry.
const VERTEX_COUNT: u32 = 8;
const MOST_VERTICES: u32 = 1024;

pub(super) struct GeometryStage {
    state: Geometry,
    pub stage: UrbStage,
    /// The primitive whose instances are being dispatched, and the identity of its next instance.
    current: Option<(Vec<Vertex>, Identity)>,
    pub output: Queue,
}

impl GeometryStage {
    pub fn new(draw: &Draw) -> Self {
        Self {
            state: draw.geometry,
            stage: UrbStage::new(draw, Stage::Gs, draw.urb.gs),
            current: None,
            output: Queue::default(),
        }
    }

    pub fn holds_input(&self) -> bool {
        self.current.is_some()
    }

    /// Whether the last instance of an instanced primitive waits for a thread. A primitive's
    /// instances share their threads with no other primitive.
    pub fn has_whole_thread(&self) -> bool {
        self.state.extra_instances > 0 && self.current.is_none() && !self.stage.is_idle()
    }

    pub fn feed(&mut self, input: &mut Queue, turn: &mut Turn) {
        while self.stage.wants(1) && !self.has_whole_thread() {
            let next = self.current.take().or_else(|| {
                let primitive = input.pop_shaded()?;
                let identity = Identity {
                    primitive_id: primitive.id,
                    ..Identity::default()
                };
                Some((primitive.into_inputs(self.state.reorder), identity))
            });
            let Some((vertices, mut identity)) = next else {
                break;
            };
            let entry = self
                .stage
                .add(entries(vertices.clone()), Vec::new(), identity);
            let emitted = Primitive::new(Kind::Patch, vec![entry], identity.primitive_id);
            self.stage.output.0.push_back(emitted);
            identity.instance += 1;
            self.current =
                (identity.instance <= self.state.extra_instances).then_some((vertices, identity));
            turn.statistics.gs_invocations += 1;
            turn.moved = true;
        }
        while self.output.has_room()
            && let Some(emitted) = self.stage.output.pop_shaded()
        {
            self.unpack(&emitted.vertices[0], emitted.id, turn);
            turn.moved = true;
        }
    }

    fn unpack(&mut self, entry: &Vertex, id: u32, turn: &mut Turn) {
        let state = self.state;
        let (count, control) = match state.static_vertices {
            Some(count) => (count, 0),
            None => (entry.dword(0), VERTEX_COUNT),
        };
        let first = control + state.control_data.bytes().0 / 4;
        let control_bits = |vertex: u32, width: u32| {
            let dword = control + vertex * width / 32;
            (dword < first)
                .then(|| entry.dword(dword) >> (vertex * width % 32) & ((1 << width) - 1))
        };
        let (count, mut start) = (count.min(MOST_VERTICES), 0);
        for last in 0..count {
            let is_cut = !state.stream_ids && control_bits(last, 1) == Some(1);
            if !is_cut && last + 1 < count {
                continue;
            }
            let length = last + 1 - start;
            for number in 0..assembly::count(state.output, length) {
                let (kind, places) = assembly::assemble(state.output, length, number);
                let vertices = places.iter().map(|place| Vertex {
                    offset: first + (start + place) * (state.vertex_size.0 / 4),
                    ..entry.clone()
                });
                let stream = control_bits(start + places[0], 2).filter(|_| state.stream_ids);
                self.output.0.push_back(Primitive {
                    stream: stream.unwrap_or(state.default_stream),
                    ..Primitive::new(kind, vertices.collect(), id)
                });
                turn.statistics.gs_primitives += 1;
            }
            start = last + 1;
        }
    }
}
