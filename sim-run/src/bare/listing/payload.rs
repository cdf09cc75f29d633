//! Finds the payload that a listing was compiled for, where no batch says.
//!
//! The NIR names most of the fields, but not how much is pushed, nor what the driver's key added. So
//! each state that the NIR allows is laid out, and the one that best explains the code's reads wins.

use std::collections::HashMap;

use eusim_core::layout::{Field, FieldKind, Layout, plane_dwords};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{
    Enable, GeometryPayload, Length, PatchMode, PayloadState, PushSource, SimdWidth, Stage,
    TessControlPayload,
};
use itertools::{Itertools, iproduct};

use super::reads::{Read, Reads};
use super::source::{Load, Part, Source};
use crate::error::Result;

const MOST_PUSHED: u32 = 64;
/// How many of the best fixed payloads are tried with each length of push constants.
const FINALISTS: usize = 6;
/// What a read costs a state that does not explain it. A departure from the NIR costs 1.
const UNEXPLAINED: u32 = 3;
/// The barycentrics that code without NIR is taken to have, by their number.
const USUAL_BARYCENTRICS: [Enable; 3] = [
    Enable::PerspPixel,
    Enable::LinearPixel,
    Enable::PerspCentroid,
];
const VECTOR_FIELDS: [Enable; 4] = [
    Enable::SourceDepth,
    Enable::SourceW,
    Enable::PositionOffsets,
    Enable::SampleMask,
];

pub struct Search<'a> {
    pub generation: Generation,
    pub source: &'a Source<'a>,
    pub reads: &'a Reads,
    /// A fragment shader's other widths, which have the same state, each with its polygons.
    pub other_widths: &'a [(SimdWidth, u32, Reads)],
}

/// A fixed payload, and how far it departs from what is likeliest.
type Candidate = (u32, PayloadState);

fn with(mut state: PayloadState, enables: impl IntoIterator<Item = Enable>) -> PayloadState {
    for enable in enables {
        state
            .enable_mut(enable)
            .into_iter()
            .for_each(|own| *own = !*own);
    }
    state
}

fn with_length(mut state: PayloadState, length: Length, value: u32) -> PayloadState {
    state
        .length_mut(length)
        .into_iter()
        .for_each(|own| *own = value);
    state
}

impl Search<'_> {
    /// `plain` has the shader's stage, width and polygons.
    pub fn payload(&self, plain: PayloadState) -> Result<PayloadState> {
        // If the platform has no such thread at all, that is the error to give.
        Layout::new(self.generation, &plain)?;
        let fixed = self
            .candidates(plain)
            .into_iter()
            .filter_map(|(cost, state)| {
                let layout = Layout::new(self.generation, &state).ok()?;
                Some((cost + self.unexplained(&layout, true), cost, state, layout))
            });
        let mut fixed = Vec::from_iter(fixed);
        fixed.sort_by_key(|own| own.0);
        let least = fixed.first().map_or(0, |own| own.0);
        fixed.retain(|own| own.0 <= least + 2 * UNEXPLAINED);
        // Only the push constants show where the handles of a patch's vertices end. Without NIR,
        // only another width shows whether a register that is never read is a vector or is pushed.
        let finalists = match plain.stage() == Stage::Tcs || self.source.nir.is_none() {
            true => fixed.len(),
            false => FINALISTS,
        };
        let mut whole = Vec::new();
        for numbering in self.source.numberings() {
            let loads = self
                .source
                .loads(self.generation, plain.stage(), &numbering);
            for (_, cost, state, layout) in fixed.iter().take(finalists) {
                for state in self.completions(*state, layout, &loads, numbering.len()) {
                    whole.extend(Layout::new(self.generation, &state).ok().map(|layout| {
                        let misfit =
                            self.unexplained(&layout, false) + self.unread(&layout, &loads);
                        let unusual = u32::from(self.has_unusual_read_length(state));
                        (cost + misfit + unusual, layout.first_free, state)
                    }));
                }
            }
        }
        whole.sort_by_key(|own| (own.0, own.1));
        let mut best = (u32::MAX, plain);
        for (cost, _, state) in whole {
            if cost >= best.0 {
                break;
            }
            let cost = cost.saturating_add(self.unexplained_at_other_widths(state));
            best = if cost < best.0 { (cost, state) } else { best };
        }
        Ok(best.1)
    }

    fn unexplained_at_other_widths(&self, state: PayloadState) -> u32 {
        let PayloadState::Fs(mut payload) = state else {
            return 0;
        };
        let costs = self.other_widths.iter().map(|(simd, polygons, reads)| {
            (payload.simd, payload.polygons) = (*simd, *polygons);
            let layout = Layout::new(self.generation, &PayloadState::Fs(payload));
            layout.map_or(u32::MAX, |own| {
                Search { reads, ..*self }.unexplained(&own, false)
            })
        });
        costs.fold(0, u32::saturating_add)
    }

    fn candidates(&self, plain: PayloadState) -> Vec<Candidate> {
        let has_id = self.source.has(&["load_primitive_id"]);
        let ids = [(u32::from(has_id), false), (u32::from(!has_id), true)];
        let caps = self.generation.caps();
        match plain {
            PayloadState::Fs(_) => self.fragment_candidates(plain),
            PayloadState::Tcs(mut payload) => {
                // A patch has at least a vertex for each invocation, unless the code reads fewer.
                let likeliest = self.source.number("tcs_vertices_out").unwrap_or(3);
                let sizes = match payload.mode {
                    PatchMode::Single => 32..=32,
                    PatchMode::Multi => 1..=32,
                };
                let all = iproduct!(ids, sizes).map(|((cost, has_id), vertices)| {
                    (payload.primitive_id, payload.vertices_in) = (has_id, vertices);
                    if payload.mode == PatchMode::Single {
                        payload.vertices_in = likeliest.clamp(4, 32);
                    }
                    (
                        cost + u32::from(vertices < likeliest),
                        PayloadState::Tcs(payload),
                    )
                });
                all.collect()
            }
            PayloadState::Gs(mut payload) => {
                let modes = match self.source.number("invocations") {
                    Some(count) => vec![(0, count > 1)],
                    None => vec![(0, false), (1, true)],
                };
                let stated = self.source.number("vertices_in");
                let sizes = stated.map_or(vec![3, 1, 2, 4, 6], |own| vec![own]);
                let all = iproduct!(ids, sizes, modes).map(|((cost, has_id), vertices, mode)| {
                    (payload.primitive_id, payload.vertices_in) = (has_id, vertices);
                    payload.instanced = mode.1;
                    (cost + mode.0, PayloadState::Gs(payload))
                });
                all.collect()
            }
            PayloadState::Cs(_) if caps.has_hardware_local_ids => {
                let axes = [Enable::LocalIdX, Enable::LocalIdY, Enable::LocalIdZ];
                let all = iproduct!(0..=3, 0..=1).map(|(ids, inline)| {
                    let enables = axes[..ids].iter().chain(&[Enable::InlineData][..inline]);
                    (0, with(plain, enables.copied()))
                });
                all.collect()
            }
            PayloadState::Task(_) | PayloadState::Mesh(_) => {
                vec![(0, with(plain, [Enable::InlineData]))]
            }
            _ => vec![(0, plain)],
        }
    }

    fn fragment_candidates(&self, plain: PayloadState) -> Vec<Candidate> {
        if self.source.nir.is_none() {
            let all = iproduct!(
                0..=USUAL_BARYCENTRICS.len(),
                VECTOR_FIELDS.into_iter().powerset()
            );
            let all = all.map(|(count, others)| {
                let enables = USUAL_BARYCENTRICS[..count].iter().chain(&others);
                (others.len() as u32, with(plain, enables.copied()))
            });
            return all.collect();
        }
        let needed = self.source.fragment_enables();
        let named = with(
            plain,
            Enable::ALL.into_iter().filter(|own| needed.contains(own)),
        );
        let of_stage = Enable::ALL
            .into_iter()
            .filter(|&own| plain.enable(own).is_some());
        let changes = of_stage.powerset().take_while(|own| own.len() <= 2);
        changes
            .map(|own| (own.len() as u32, with(named, own)))
            .collect()
    }

    /// A fixed payload with each length of push constants and of inputs that is worth a try.
    fn completions(
        &self,
        fixed: PayloadState,
        layout: &Layout,
        loads: &[Load],
        varyings: usize,
    ) -> Vec<PayloadState> {
        let (stage, register) = (fixed.stage(), self.generation.grf_size().get());
        let is_pushed = stage != Stage::Cs || self.generation.caps().has_compute_push;
        if fixed.length(Length::PushConstants).is_none() || !is_pushed {
            return vec![fixed];
        }
        let start = layout.grf_start.bytes(self.generation).get();
        let units = |end: usize| {
            Bytes(end.saturating_sub(start).next_multiple_of(register) as u32)
                .units32()
                .0
        };
        let scalars = units(self.reads.end(|own| own.is_vector != Some(true)));
        let named = units(start + self.source.pushed_end() as usize).min(MOST_PUSHED);
        let everything = units(self.reads.end(|_| true)).clamp(named, MOST_PUSHED);
        let mut vectors = self
            .reads
            .all
            .iter()
            .filter(|own| 4 * own.dword >= start && own.is_vector == Some(true));
        if let (PayloadState::Cs(mut payload), Some(first), None) =
            (fixed, vectors.next(), &self.source.nir)
        {
            // Mesa pushes no vectors, so these are local IDs. Intel's runtime has them first.
            let before = units(4 * first.dword / register * register);
            let ids = units(self.reads.end(|own| own.is_vector == Some(true))) - before;
            let one_axis = Bytes(2 * payload.simd.lanes()).units32().0;
            let ids = ids.next_multiple_of(one_axis).min(3 * one_axis);
            let after = scalars.saturating_sub(before + ids);
            payload.push_source = if after > 0 {
                PushSource::Indirect
            } else {
                PushSource::Curbe
            };
            payload.cross_thread_read_length = Units32(before + after);
            payload.per_thread_read_length = Units32(ids);
            return vec![PayloadState::Cs(payload)];
        }
        let slots = loads.iter().filter_map(|own| own.field.slot()).max();
        let has_inputs = match stage {
            Stage::Tcs | Stage::Cs => false,
            Stage::Gs => true,
            _ if self.source.nir.is_some() => slots.is_some() || varyings > 0,
            _ => true,
        };
        if !has_inputs {
            // Without NIR, nothing says how far an indirect read goes.
            let is_open = self.reads.has_indirect && self.source.nir.is_none() && scalars > 0;
            let length = scalars.max(named) + if is_open && stage == Stage::Fs { 8 } else { 0 };
            return vec![with_length(
                fixed,
                Length::PushConstants,
                length.min(MOST_PUSHED),
            )];
        }
        let lengths = match (&self.source.nir, stage) {
            (Some(_), _) | (_, Stage::Gs) => named..=everything,
            // Flat inputs before the first plane, and a patch's inputs, are as good as pushed.
            (None, Stage::Fs | Stage::Vs | Stage::Tes) => {
                let is_input = |own: &&Read| match stage {
                    Stage::Vs => own.is_vector == Some(true),
                    _ => own.weight.is_some() && stage == Stage::Fs,
                };
                let mut after = self.reads.all.iter().filter(|own| 4 * own.dword >= start);
                let first = after
                    .find(is_input)
                    .map(|own| 4 * own.dword / register * register);
                let length = first.map_or(everything, units).min(MOST_PUSHED);
                length..=length
            }
            (None, _) => 0..=0,
        };
        let pushed = lengths.step_by(register / 32);
        let pushed = pushed.map(|length| with_length(fixed, Length::PushConstants, length));
        let all = pushed.flat_map(|state| match (stage, slots) {
            (Stage::Gs, _) => {
                Vec::from_iter((0..=3).map(|pairs| with_length(state, Length::UrbRead, pairs)))
            }
            _ if self.source.nir.is_none() => vec![self.covering(state)],
            (Stage::Fs, _) => vec![with_length(state, Length::Attributes, varyings as u32)],
            (_, last) => vec![with_length(
                state,
                Length::UrbRead,
                last.map_or(0, |own| own / 2 + 1),
            )],
        });
        all.collect()
    }

    /// The state with as many inputs as reach the last register that is read as one.
    fn covering(&self, state: PayloadState) -> PayloadState {
        let length = match state.stage() {
            Stage::Fs => Length::Attributes,
            _ => Length::UrbRead,
        };
        let states = (0..).map(|count| with_length(state, length, count));
        let layouts = states.map_while(|own| Some((own, Layout::new(self.generation, &own).ok()?)));
        let mut best = (u32::MAX, state);
        for (state, layout) in layouts {
            let cost = self.unexplained(&layout, false);
            best = if cost < best.0 { (cost, state) } else { best };
            if layout.fields.last().map(|own| own.span().end) >= Some(self.reads.end(|_| true)) {
                break;
            }
        }
        best.1
    }

    /// What the reads cost that the layout does not explain. If it `is_fixed_part`, any scalar may
    /// follow it, and in a vertex or geometry thread any vector too.
    fn unexplained(&self, layout: &Layout, is_fixed_part: bool) -> u32 {
        let mut owners = vec![None; layout.first_free.bytes(self.generation).get() / 4];
        for field in &layout.fields {
            let dwords = owners.iter_mut().take(field.span().end / 4);
            dwords
                .skip(field.span().start / 4)
                .for_each(|own| *own = Some(field));
        }
        let owner = |dword: usize| owners.get(dword).copied().flatten();
        let has_vector_inputs = matches!(layout.stage, Stage::Vs | Stage::Gs);
        let has_tail = layout.stage != Stage::Cs || self.generation.caps().has_compute_push;
        let is_explained = |read: &&Read| match owner(read.dword) {
            Some(field) => {
                let weight = read.weight.and_then(owner).map(|own| own.kind);
                self.fits(
                    read,
                    field,
                    matches!(weight, Some(FieldKind::Barycentric(_))),
                )
            }
            None => {
                is_fixed_part && has_tail && (has_vector_inputs || read.is_vector != Some(true))
            }
        };
        let reads = self.reads.all.len() - self.reads.all.iter().filter(is_explained).count();
        // Without NIR, a barycentric is known only by the planes that it is multiplied with.
        let weights = self.reads.all.iter().filter_map(|own| owner(own.weight?));
        let weights = Vec::from_iter(weights.map(|own| own.kind).unique());
        let doubt = |field: &Field| match field.kind {
            _ if self.source.nir.is_some() => 0,
            FieldKind::Barycentric(_) | FieldKind::InlineData if !self.reads.any(field.span()) => 1,
            // A register of handles may be read only indirectly.
            FieldKind::PushConstants if layout.stage == Stage::Tcs => {
                let start = field.span().start;
                u32::from(
                    !self
                        .reads
                        .any(start..start + self.generation.grf_size().get()),
                )
            }
            FieldKind::Barycentric(_) if !weights.contains(&field.kind) => UNEXPLAINED,
            _ => 0,
        };
        UNEXPLAINED * reads as u32 + layout.fields.iter().map(doubt).max().unwrap_or(0)
    }

    /// Whether a geometry shader is pushed another length than Mesa pushes, read or not.
    fn has_unusual_read_length(&self, state: PayloadState) -> bool {
        let (PayloadState::Gs(payload), Some(slots)) = (state, self.source.slots("Input")) else {
            return false;
        };
        let wanted = Units32(slots.div_ceil(2));
        payload.urb_read_length != GeometryPayload::limited_read_length(wanted, payload.vertices_in)
    }

    /// Whether a read has the shape and the type of its field.
    fn fits(&self, read: &Read, field: &Field, is_interpolated: bool) -> bool {
        use FieldKind::*;
        let (is_vector, is_float) = match field.kind {
            PushConstants | VertexAttribute { .. } | PrimitiveIds
                if self.reads.handles.contains(&read.dword) =>
            {
                return false;
            }
            Setup { .. } => {
                let [constant, deltas @ ..] = plane_dwords(self.generation.caps());
                let dword = read.dword - field.span().start / 4;
                let is_in_plane = deltas.contains(&dword) || dword == constant;
                return is_in_plane && read.is_vector != Some(true);
            }
            PushConstants | CrossThreadData | InlineData | PatchAttribute { .. } => {
                // A shader seldom scales a barycentric itself, and not without NIR to show it.
                let is_plane = is_interpolated && self.source.nir.is_none();
                return !is_plane && read.is_vector != Some(true);
            }
            Barycentric(_) | SourceDepth | SourceW | TessCoord(_) => (Some(true), Some(true)),
            SampleMask | PositionOffsets | LocalId(_) | PrimitiveIds | OutputHandles => {
                (Some(true), Some(false))
            }
            VertexHandles { .. } if field.size() > Bytes(4) => (Some(true), Some(false)),
            PatchVertexHandles => (Some(false), None),
            Attribute { .. } | VertexAttribute { .. } => (Some(true), None),
            DepthWPlanes | PerspPlanes | LinearPlanes | DepthWAndPerspPlanes => (Some(false), None),
            _ => (None, None),
        };
        let agrees =
            |own: Option<bool>, read: Option<bool>| own.zip(read).is_none_or(|(a, b)| a == b);
        agrees(is_vector, read.is_vector) && agrees(is_float, read.is_float)
    }

    /// How many of the NIR's loads the code would never read, under this layout.
    fn unread(&self, layout: &Layout, loads: &[Load]) -> u32 {
        let fields: HashMap<_, _> = layout
            .fields
            .iter()
            .rev()
            .map(|own| (own.kind, own.span()))
            .collect();
        let is_unread = |load: &&Load| {
            let pushed = fields.get(&FieldKind::CrossThreadData);
            let pushed = pushed.filter(|_| load.field == FieldKind::PushConstants);
            let Some(span) = fields.get(&load.field).or(pushed) else {
                // What is not pushed to a geometry thread, it pulls.
                return layout.stage != Stage::Gs;
            };
            let part = match load.part.clone() {
                Part::Bytes(bytes) => bytes,
                Part::Component(own) => own * span.len() / 4..(own + 1) * span.len() / 4,
            };
            part.end > span.len()
                || !self
                    .reads
                    .any(span.start + part.start..span.start + part.end)
        };
        2 * loads.iter().filter(is_unread).count() as u32
    }
}

/// A state in the words of `--with`, as far as it differs from a plain one.
pub fn words(state: PayloadState, generation: Generation) -> String {
    let plain = PayloadState::plain(generation, state.stage(), state.simd());
    let enables = Enable::ALL
        .into_iter()
        .filter(|&own| state.enable(own) > plain.enable(own));
    let mut words = Vec::from_iter(enables.map(|own| own.word().to_owned()));
    if let PayloadState::Tcs(TessControlPayload { vertices_in, .. })
    | PayloadState::Gs(GeometryPayload { vertices_in, .. }) = state
    {
        words.push(format!("vertices-in={vertices_in}"));
    }
    for length in Length::ALL {
        let value = state.length(length).filter(|&own| own > 0);
        words.extend(value.map(|value| format!("{}={value}", length.word())));
    }
    words.join(" ")
}

/// The dwords of a state's push constants.
pub fn pushed_dwords(state: PayloadState) -> u32 {
    Units32(state.length(Length::PushConstants).unwrap_or(0))
        .bytes()
        .0
        / 4
}
