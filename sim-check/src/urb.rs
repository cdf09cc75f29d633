//! Carries undefined outputs from one stage of a draw to the next.
//!
//! A fault of the payload spoils every invocation alike, so one record for each dword of a stage's
//! entries stands for all of them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use eusim_core::draw::{Combiner, Draw, MeshEntry, Shader};
use eusim_core::finding::Finding;
use eusim_core::layout::{FieldKind, Layout, PartKind};
use eusim_core::state::Stage;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{Purpose, UrbAccess, UrbAddressing};

use crate::lock;
use crate::report::Use;
use crate::shadow::{Shadow, Taint, of_grf};
use crate::step::{Step, each};

/// The history of each spoilt dword, by the stage that wrote it.
pub(crate) type Urb = Mutex<BTreeMap<(Stage, u32), Arc<Finding>>>;

/// The records of a mesh primitive's dwords start here, beyond those of any vertex.
const PRIMITIVE: u32 = 1 << 16;

/// A stage's place in its draw.
pub(crate) struct Link {
    urb: Arc<Urb>,
    stage: Stage,
    previous: Option<Stage>,
    /// The slot that each pushed attribute comes from, or else the first of them.
    slots: Vec<u32>,
    read_offset: u32,
    /// A geometry or mesh shader's dwords before its first vertex, and those of each vertex.
    vertices: (u32, u32),
    /// The same for a mesh shader's primitives.
    primitives: Option<(u32, u32)>,
    /// The slot of the first per-primitive attribute, among the records.
    primitive_slot: u32,
    /// The dwords of a vertex or a patch that a fixed function takes.
    consumed: Vec<u32>,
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
            // The counts of groups.
            consumed.extend(0..4);
        } else if stage == Stage::Tcs && !is_last {
            // The outer levels, of which every domain has these two.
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
            slots: draw
                .attributes
                .iter()
                .map(|attribute| attribute.slot)
                .collect(),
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
        }
    }

    /// The record for a dword of the stage's own entry. Counts, indices and control data have none.
    fn record(&self, dword: u32) -> Option<u32> {
        let within = |(first, pitch): (u32, u32)| Some(dword.checked_sub(first)? % pitch);
        within(self.vertices).or_else(|| Some(PRIMITIVE + within(self.primitives?)?))
    }

    pub fn writes_urb(&self) -> bool {
        !matches!(self.stage, Stage::Fs | Stage::Bs)
    }

    /// Spoils the pushed attributes of a new thread.
    pub fn inherit(&self, layout: &Layout, shadow: &mut Shadow) {
        let urb = lock(&self.urb);
        for (&(_, dword), history) in urb
            .iter()
            .filter(|((stage, _), _)| Some(*stage) == self.previous)
        {
            let (spoilt, component) = (dword / 4, dword as usize % 4);
            for field in &layout.fields {
                let (span, quarter) = (field.span(), field.span().len() / 4);
                let dword =
                    span.start + component * quarter..span.start + (component + 1) * quarter;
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
                    } if self.slots.get(slot as usize) == Some(&spoilt)
                        && own as usize == component =>
                    {
                        span
                    }
                    _ => continue,
                };
                let trail = shadow.trails.inherit(history);
                shadow.write(of_grf(bytes), Taint::whole(trail));
            }
        }
    }
}

impl Step<'_> {
    /// Which entry an address is in, by the handles that the thread was dispatched with: whether it
    /// is the thread's own, and the dword.
    fn locate(&self, address: u32) -> Option<(bool, u32)> {
        let layout = &self.contract.layout;
        let is_single_patch =
            (layout.fields.iter()).all(|own| own.kind != FieldKind::OutputHandles);
        let handles = layout.fields.iter().flat_map(|field| {
            let (is_own, dwords) = match (field.kind, layout.stage) {
                (FieldKind::Header, Stage::Tcs) if is_single_patch => (true, 0..4),
                (FieldKind::Header, Stage::Tes) => (false, 0..4),
                (FieldKind::OutputHandles, _) => (true, field.span()),
                (FieldKind::VertexHandles { .. } | FieldKind::PatchVertexHandles, _) => {
                    (false, field.span())
                }
                _ => (false, 0..0),
            };
            dwords.step_by(4).filter_map(move |at| {
                Some((self.address_of(self.thread.dispatched_dword(at)?), is_own))
            })
        });
        let parts = layout
            .stage
            .is_task_or_mesh()
            .then(|| layout.parts(&layout.fields[0]));
        let parts = parts.into_iter().flatten().filter_map(|part| {
            let handle = self.address_of(self.thread.dispatched_dword(part.bytes.start.get())?);
            match part.kind {
                PartKind::OutputHandle => Some((handle, true)),
                PartKind::TaskHandle => Some((handle, false)),
                _ => None,
            }
        });
        let (base, is_own) = handles
            .chain(parts)
            .filter(|&(base, _)| base <= address)
            .max()?;
        Some((is_own, (address - base) / 4))
    }

    fn address_of(&self, handle: u32) -> u32 {
        if self.program.isa.generation.caps().has_byte_urb_handles {
            handle & 0xff_ffff
        } else {
            (handle & 0xffff) * 64
        }
    }

    pub fn urb_message(&mut self, access: UrbAccess, pieces: &[Piece], on: u32) {
        let Some(link) = &self.contract.link else {
            return;
        };
        let is_output = |piece: &&Piece| piece.role == Role::Payload(Purpose::Output);
        let is_idle = match access.is_write {
            true => pieces
                .iter()
                .filter(is_output)
                .all(|piece| self.thread.shadow.is_defined(piece.bytes())),
            false => lock(&link.urb).is_empty(),
        };
        for lane in each(on).filter(|&lane| !is_idle && lane < access.stride) {
            let own = || pieces.iter().filter(move |piece| piece.lane == Some(lane));
            let mut addressing = own()
                .filter(|piece| piece.role == Role::Payload(Purpose::Address))
                .map(|piece| self.registers.stored(piece.bytes()) as u32);
            let mut next = |is_present: bool| if is_present { addressing.next() } else { None };
            let mut address = self
                .address_of(next(true).unwrap_or(0))
                .wrapping_add_signed(access.offset);
            let (held, selected) = match access.addressing {
                UrbAddressing::Bytes { components } => (components.into(), components.into()),
                UrbAddressing::Rows {
                    slot_offsets,
                    channel_masks,
                } => {
                    address =
                        address.wrapping_add(next(slot_offsets).unwrap_or(0).wrapping_mul(16));
                    (0xff, next(channel_masks).map_or(0xff, |masks| masks >> 16))
                }
            };
            let Some((is_own, first)) = self.locate(address) else {
                continue;
            };
            let dwords = each(held)
                .map(|dword| (selected >> dword & 1 != 0).then_some(first + u32::from(dword)));
            if access.is_write {
                for (piece, dword) in own().filter(is_output).zip(dwords) {
                    dword
                        .into_iter()
                        .for_each(|dword| self.output(link, piece, dword));
                }
                continue;
            }
            let Some(response) = pieces.iter().find(|piece| piece.role == Role::Result) else {
                return;
            };
            let places = response
                .bytes()
                .skip(4 * usize::from(lane))
                .step_by(4 * usize::from(access.stride));
            let stage = if is_own {
                Some(link.stage)
            } else {
                link.previous
            };
            for (at, dword) in places.zip(dwords) {
                let dword = dword.and_then(|dword| {
                    if is_own {
                        link.record(dword)
                    } else {
                        Some(dword)
                    }
                });
                if let Some(history) = stage
                    .zip(dword)
                    .and_then(|key| lock(&link.urb).get(&key).cloned())
                {
                    let shadow = &mut self.thread.shadow;
                    let trail = shadow.trails.inherit(&history);
                    let trail = shadow.trails.through(trail, self.index);
                    shadow.write(at..at + 4, Taint::whole(trail));
                }
            }
        }
    }

    fn output(&mut self, link: &Link, piece: &Piece, dword: u32) {
        let taint = self.read_output(piece);
        if taint.is_defined() {
            return;
        }
        match link.record(dword) {
            Some(dword) if !link.consumed.contains(&dword) => {
                let history = Arc::new(self.history(taint));
                let mut urb = lock(&link.urb);
                // The least of several, so that the host's threads have no say.
                let known = urb
                    .entry((link.stage, dword))
                    .or_insert_with(|| history.clone());
                if (history.offset, &history.message) < (known.offset, &known.message) {
                    *known = history;
                }
            }
            _ => self.consume(taint, Use::Payload(Purpose::Output), piece.lane),
        }
    }
}
