//! Carries undefined outputs from one stage of a draw to the next.
//!
//! A fault of the payload spoils every invocation alike, so one record for each dword of a stage's
//! entries stands for all of them. An output that only some invocations leave unset is mere advice,
//! since the records do not tell whose entries the next stage takes.

use eusim_core::draw::{Attribute, Combiner, Draw, MeshEntry, Shader};
use eusim_core::finding::Finding;
use eusim_core::layout::{FieldKind, Layout};
use eusim_core::state::Stage;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use crate::lanes::each;
use crate::lock::lock;
use crate::report::DOUBT;
use crate::shadow::{Shadow, Taint, of_grf};

/// What the stages of a draw have written to the URB, keyed by the stage and the dword's record
/// number.
#[derive(Default)]
pub(crate) struct Records {
    undefined: BTreeMap<(Stage, u32), Undefined>,
    /// The dwords that some invocation has written with a defined value.
    defined: BTreeSet<(Stage, u32)>,
}

pub(crate) type Urb = Mutex<Records>;

struct Undefined {
    history: Arc<Finding>,
    /// For an output that was merely left unset, the advice that stands in for `history` if other
    /// invocations do set it.
    doubt: Option<Arc<Finding>>,
}

impl Records {
    pub fn are_all_defined(&self) -> bool {
        self.undefined.is_empty()
    }

    pub fn define(&mut self, key: (Stage, u32)) {
        self.defined.insert(key);
    }

    pub fn spoil(&mut self, key: (Stage, u32), history: Finding, is_unset: bool) {
        // Keep the least of several histories, so that the order of host threads does not matter.
        let is_less = |known: &Undefined| {
            let theirs = (
                known.doubt.is_some(),
                known.history.offset,
                &known.history.message,
            );
            (is_unset, history.offset, &history.message) < theirs
        };
        if self.undefined.get(&key).is_none_or(is_less) {
            let doubt = is_unset.then(|| {
                Arc::new(Finding {
                    code: DOUBT,
                    message: format!("the {} stage leaves an output unset in some invocations, which may be among those that the next stage takes", key.0),
                    help: "set the output in every invocation".to_owned(),
                    field: None,
                    payload: None,
                    ..history.clone()
                })
            });
            let history = Arc::new(history);
            self.undefined.insert(key, Undefined { history, doubt });
        }
    }

    /// Why the dword is undefined, if it is.
    pub fn history(&self, key: (Stage, u32)) -> Option<&Arc<Finding>> {
        let Undefined { history, doubt } = self.undefined.get(&key)?;
        let doubt = doubt.as_ref().filter(|_| self.defined.contains(&key));
        Some(doubt.unwrap_or(history))
    }
}

/// The records of a mesh primitive's dwords start here, beyond those of any vertex.
const PRIMITIVE: u32 = 1 << 16;

/// How a stage's URB entries connect it to the other stages of its draw.
pub(crate) struct Link {
    pub urb: Arc<Urb>,
    pub stage: Stage,
    pub previous: Option<Stage>,
    /// Where each of a fragment shader's attributes comes from.
    attributes: Vec<Attribute>,
    read_offset: u32,
    /// A geometry or mesh shader's dwords before its first vertex, and those of each vertex.
    vertices: (u32, u32),
    /// A mesh shader's dwords before its first primitive, and those of each primitive.
    primitives: Option<(u32, u32)>,
    /// The slot of the first per-primitive attribute, among the records.
    primitive_slot: u32,
    /// The dwords of a vertex or a patch that a fixed function takes.
    pub consumed: Vec<u32>,
    /// Whether vertices go to several streams, each of which takes only some of those dwords.
    pub has_streams: bool,
}

impl Link {
    pub fn new(draw: &Draw, shader: &Shader, urb: Arc<Urb>) -> Self {
        let (stage, stages) = (
            shader.payload.stage(),
            draw.shaders.iter().map(|shader| shader.payload.stage()),
        );
        let is_last = stages
            .clone()
            .all(|other| other <= stage || other == Stage::Fs);
        let (mut consumed, mesh) = (Vec::new(), draw.meshes.entry);
        if stage == Stage::Mesh && mesh.primitive_header {
            consumed.extend(PRIMITIVE + 1..=PRIMITIVE + MeshEntry::CULL_MASK);
        }
        if stage == Stage::Task && !is_last {
            // A task shader's counts of mesh groups.
            consumed.extend(0..4);
        } else if stage == Stage::Tcs && !is_last {
            // The two outer tessellation levels that every domain has.
            consumed.extend(6..8);
        } else if is_last {
            let declarations = draw.stream_output.declarations.iter().flatten().flatten();
            let streamed = declarations
                .filter_map(|declaration| Some((declaration.slot?, declaration.components)));
            let drawn = draw
                .clip
                .drawn_replicas()
                .filter(|_| !draw.stream_output.rendering_disabled);
            let positions = drawn.map(|(slot, _)| (slot, 0xf));
            let mut rates = draw.coarse.rates.iter();
            if rates.any(|rate| rate.combiners[0] != Combiner::Passthrough) {
                // The primitive's size of coarse pixel.
                consumed.push(if stage == Stage::Mesh { PRIMITIVE } else { 0 });
            }
            consumed.extend(streamed.chain(positions).flat_map(|(slot, components)| {
                each(components.into()).map(move |component| 4 * slot + u32::from(component))
            }));
        }
        let geometry = draw.geometry;
        Self {
            urb,
            stage,
            previous: stages
                .filter(|&other| other != Stage::Fs && (other < stage || stage == Stage::Fs))
                .max(),
            primitives: (stage == Stage::Mesh)
                .then(|| (mesh.primitive_at(0), (8 * mesh.primitive_pitch.0).max(1))),
            primitive_slot: PRIMITIVE / 4 + 2 * draw.meshes.primitive_read_offset.0,
            attributes: draw.attributes.clone(),
            read_offset: 2 * shader.urb_read_offset.0,
            vertices: match stage {
                Stage::Gs => (
                    8 * (u32::from(geometry.static_vertices.is_none()) + geometry.control_data.0),
                    (geometry.vertex_size.0 / 4).max(1),
                ),
                Stage::Mesh => (mesh.vertex_at(0), (8 * mesh.vertex_pitch.0).max(1)),
                _ => (0, u32::MAX),
            },
            consumed,
            has_streams: stage == Stage::Gs
                && (draw.stream_output.declarations.iter().flatten().skip(1))
                    .any(|stream| !stream.is_empty()),
        }
    }

    /// The record for a dword of the stage's own entry. Counts, indices and control data have none.
    pub fn record(&self, dword: u32) -> Option<u32> {
        let within = |(first, pitch): (u32, u32)| Some(dword.checked_sub(first)? % pitch);
        within(self.vertices).or_else(|| Some(PRIMITIVE + within(self.primitives?)?))
    }

    pub fn writes_urb(&self) -> bool {
        !matches!(self.stage, Stage::Fs | Stage::Bs)
    }

    /// The URB slot that a component of a fragment shader's attribute is set up from, unless setup
    /// may put something else in its place.
    fn source_of(&self, attribute: u32, component: usize) -> Option<u32> {
        let own = self.attributes.get(attribute as usize)?;
        (!own.sprite && own.overrides[component].is_none()).then_some(own.slot)
    }

    /// Marks a new thread's pushed attributes as undefined where the previous stage left them so.
    pub fn inherit(&self, layout: &Layout, shadow: &mut Shadow) {
        let urb = lock(&self.urb);
        let keys = urb.undefined.keys();
        let keys = keys.filter(|(stage, _)| Some(*stage) == self.previous);
        for (dword, history) in keys.filter_map(|&key| Some((key.1, urb.history(key)?))) {
            let (spoilt, component) = (dword / 4, dword as usize % 4);
            for field in &layout.fields {
                let (span, quarter) = (
                    0..field.whole().size().get(),
                    field.whole().size().get() / 4,
                );
                let dword = component * quarter..(component + 1) * quarter;
                let bytes = match field.kind {
                    FieldKind::PrimitiveAttribute { slot }
                        if slot + self.primitive_slot == spoilt =>
                    {
                        dword
                    }
                    FieldKind::VertexAttribute { slot, .. }
                    | FieldKind::PatchAttribute { slot }
                        if slot + self.read_offset == spoilt =>
                    {
                        dword
                    }
                    FieldKind::Setup {
                        slot,
                        component: own,
                    } if own as usize == component
                        && self.source_of(slot, component) == Some(spoilt) =>
                    {
                        span
                    }
                    _ => continue,
                };
                let trail = shadow.trails.inherit(history);
                let places = bytes.step_by(4).filter_map(|at| field.place_of(at as u32));
                for at in places.map(|at| at.get()) {
                    let element = at..at + field.delivered_element().get();
                    shadow.write(of_grf(element), Taint::whole(trail));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_that_other_invocations_set_is_only_advice() {
        let (mut records, key) = (Records::default(), (Stage::Vs, 9));
        let history = || Finding::new("undelivered-read", "reads g9", "");
        let code = |records: &Records| records.history(key).map(|own| own.code);
        records.spoil(key, history(), true);
        assert_eq!(code(&records), Some("undelivered-read"));
        records.define(key);
        assert_eq!(code(&records), Some(DOUBT));
        // Garbage that was computed on is no unset output.
        records.spoil(key, history(), false);
        assert_eq!(code(&records), Some("undelivered-read"));
    }
}
