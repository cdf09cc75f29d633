//! The payload that a shader is rebound to: its state, and its layout.

use eusim_core::layout::{self, Field, FieldKind, Layout};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::{Length, PayloadState};

use crate::analysis::Analysis;
use crate::arrange::{arrange, reorder};
use crate::choices::{Choices, Order, PushBy};
use crate::computed::added_inputs;
use crate::need::{Need, needs};
use crate::proposal::Proposal;
use crate::shape::FieldShape;
use crate::untouched::payload_uses;
use crate::{Refusal, Subject, gaps};

/// What a shader asks of its payload.
pub struct Demand<'a> {
    pub analysis: &'a Analysis<'a>,
    pub assumed: &'a Layout,
    /// Whether a byte of `assumed` has to reach the shader.
    pub is_read: &'a dyn Fn(Bytes) -> bool,
    /// Fields that the shader computes others from. They come even if the state has no bit for them.
    pub inputs: &'a [Field],
}

pub struct Target {
    pub payload: PayloadState,
    pub layout: Layout,
    /// Whether the layout is another than the state alone gives.
    pub is_proposed: bool,
    /// Whether no driver could have the hardware deliver the layout.
    pub is_hypothetical: bool,
}

impl Target {
    pub fn new(subject: &Subject, demand: &Demand, choices: &Choices) -> Result<Self, Refusal> {
        let payload = state(subject, &needs(demand.assumed, demand.is_read), choices)?;
        let hardware = Layout::new(demand.assumed.generation, &payload)?;
        let firsts = hardware.fields.iter().filter(|own| own.polygon <= Some(0));
        let plain = Vec::from_iter(firsts.map(|field| demand.shape(field)));
        let mut shapes = plain.clone();
        demand.close_gaps(&mut shapes, subject, choices);
        let real = match shapes == plain {
            true => hardware.clone(),
            false => arrange(&shapes, &hardware),
        };
        let mut layout = real.clone();
        if let Some(proposal) = &choices.proposal {
            let proposed = demand.propose(shapes, &hardware, subject, proposal)?;
            layout = arrange(&proposed, &hardware);
        }
        if layout.fields == real.fields {
            layout = real.clone();
        } else {
            // No one register divides the fixed payload from the rest any more.
            layout.grf_start = layout.first_free;
        }
        let order = order(&layout, &choices.order)?;
        let layout = crate::order::reordered(layout, &order);
        Ok(Self {
            payload,
            is_proposed: layout != hardware,
            is_hypothetical: layout != real,
            layout,
        })
    }

    /// Whether g0 starts with the hardware's header, in which spills find their scratch space.
    pub fn has_header(&self) -> bool {
        let first = self.layout.field_at(Bytes(0));
        first.is_some_and(|own| {
            own.kind == FieldKind::Header && own.half <= Some(0) && own.form.is_none()
        })
    }
}

/// The layout that a proposal makes of the hardware's for a shader that reads every value.
pub fn proposed_layout(hardware: &Layout, proposal: &Proposal) -> Result<Layout, Refusal> {
    let caps = hardware.generation.caps();
    let firsts = hardware.fields.iter().filter(|own| own.polygon <= Some(0));
    let (mut fields, mut shapes) = (Vec::from_iter(firsts.cloned()), Vec::new());
    let start = hardware.grf_start.bytes(hardware.generation);
    let fixed = fields.partition_point(|own| own.bytes.start < start);
    fields.splice(fixed..fixed, added_inputs(hardware, proposal));
    for field in fields {
        let rule = proposal.rule(hardware.stage, field.kind);
        let shape = FieldShape::new(field, |_| rule.keeps_what_is_read());
        shapes.push(rule.shape(shape, None, caps)?);
    }
    reorder(&mut shapes, proposal, hardware);
    let layout = arrange(&shapes, hardware);
    Ok(if layout.fields == hardware.fields {
        hardware.clone()
    } else {
        Layout {
            grf_start: layout.first_free,
            ..layout
        }
    })
}

impl Demand<'_> {
    fn shape(&self, field: &Field) -> FieldShape {
        let same = self.assumed.fields.iter();
        let same =
            Vec::from_iter(same.filter(|own| (own.kind, own.half) == (field.kind, field.half)));
        FieldShape::new(field.clone(), |offset| {
            (same.iter().filter_map(|own| own.place_of(offset))).any(self.is_read)
        })
    }

    fn close_gaps(&self, shapes: &mut [FieldShape], subject: &Subject, choices: &Choices) {
        let (caps, size) = (
            self.assumed.generation.caps(),
            self.assumed.generation.grf_size(),
        );
        if choices.drop_unread || choices.push_by == PushBy::Use {
            let uses = payload_uses(self.analysis, self.assumed.first_free.0 as usize);
            let uses = |kind, register: usize| {
                let field = self.assumed.fields.iter().find(|own| own.kind == kind);
                let place = field.and_then(|own| own.place_of(register as u32 * size.0));
                place.map_or(0.0, |byte| uses[byte.get() / size.get()])
            };
            let limits = (
                choices.push.unwrap_or(Grfs::MOST),
                Grfs(subject.needs_a_constant.into()),
            );
            gaps::choose_constants(shapes, limits, &uses, caps);
        }
        // A field that `with` has asked for is delivered, read or not.
        if choices.drop_unread && choices.with.is_empty() {
            gaps::close_attributes(shapes, caps);
        }
    }

    /// The fields as a proposal has them, in its order.
    fn propose(
        &self,
        mut shapes: Vec<FieldShape>,
        hardware: &Layout,
        subject: &Subject,
        proposal: &Proposal,
    ) -> Result<Vec<FieldShape>, Refusal> {
        let (generation, lanes) = (hardware.generation, hardware.simd.lanes() as usize);
        let is_missing = |input: &&Field| {
            input.polygon <= Some(0) && hardware.fields.iter().all(|own| own.kind != input.kind)
        };
        let added = self.inputs.iter().filter(is_missing);
        let fixed = shapes
            .partition_point(|own| own.field.bytes.start < hardware.grf_start.bytes(generation));
        shapes.splice(fixed..fixed, added.map(|input| self.shape(input)));
        for shape in &mut shapes {
            let (kind, rule) = (
                shape.field.kind,
                proposal.rule(hardware.stage, shape.field.kind),
            );
            let ids = (subject.local_ids.iter()).find(|ids| ids.field == kind);
            let ids = ids.filter(|_| matches!(kind, FieldKind::LocalId(_)));
            let values = ids.map(|ids| ids.values.chunks(lanes));
            *shape = rule.shape(shape.clone(), values, generation.caps())?;
        }
        reorder(&mut shapes, proposal, hardware);
        Ok(shapes)
    }
}

/// The dispatch state after the user's choices.
fn state(subject: &Subject, needs: &[Need], choices: &Choices) -> Result<PayloadState, Refusal> {
    let generation = subject.assumed.generation;
    let mut payload = subject.payload;
    // Constants are pulled from the buffer that they would have been pushed from.
    let programmed = Layout::new(generation, &payload)?;
    if let Some(need) = needs
        .iter()
        .find(|need| need.field.kind.is_constant() && !need.is_met_by(&programmed))
    {
        return Err(Refusal::Undelivered(need.field.kind));
    }
    if choices.drop_unread {
        payload = smallest(generation, payload, needs);
    }
    payload = layout::Choices::change(payload, &choices.with)?.state;
    if let Some(push) = choices
        .push
        .filter(|push| choices.push_by == PushBy::Place || push.0 == 0)
    {
        let bytes = push.0.saturating_mul(generation.grf_size().0);
        limit_constants(&mut payload, Bytes(bytes).units32());
    }
    let inputs = Units32(choices.inputs.map_or(u32::MAX, |slots| slots / 2));
    match &mut payload {
        PayloadState::Tes(new) => new.urb_read_length = new.urb_read_length.min(inputs),
        PayloadState::Gs(new) => {
            new.urb_read_length = new.urb_read_length.min(inputs);
            new.vertex_handles |= needs
                .iter()
                .any(|need| choices.pulls_input(subject.assumed.stage, need.field.kind));
        }
        PayloadState::Fs(new) if subject.needs_a_constant => {
            new.push_constants = new.push_constants.max(Units32(1))
        }
        _ => {}
    }
    match has_same_lanes(payload, subject.payload) {
        true => Ok(payload),
        false => Err(Refusal::OtherLanes),
    }
}

/// Whether the fields of `a` mean the same as those of `b`, wherever they lie.
fn has_same_lanes(a: PayloadState, b: PayloadState) -> bool {
    use PayloadState::{Fs, Gs, Tcs, Tes};
    match (a, b) {
        (Fs(a), Fs(b)) => {
            (a.polygons, a.coarse, a.attributes_bypass)
                == (b.polygons, b.coarse, b.attributes_bypass)
        }
        // The header has the same place and size with and without the ID, so no need tells them apart.
        (Tes(a), Tes(b)) => b.primitive_id <= a.primitive_id,
        (Gs(a), Gs(b)) => (a.vertices_in, a.instanced) == (b.vertices_in, b.instanced),
        (Tcs(a), Tcs(b)) => (a.vertices_in, a.mode) == (b.vertices_in, b.mode),
        _ => true,
    }
}

fn limit_constants(payload: &mut PayloadState, most: Units32) {
    if most == Units32(0) {
        payload.disable(FieldKind::InlineData);
    }
    if let Some(length) = payload.length_mut(Length::PushConstants) {
        *length = most.0.min(*length);
    }
}

/// Disables each field, and shortens each length, as far as that takes nothing that is needed.
pub fn smallest(generation: Generation, mut payload: PayloadState, needs: &[Need]) -> PayloadState {
    let Ok(whole) = Layout::new(generation, &payload) else {
        return payload;
    };
    let serves = |changed: &PayloadState| {
        let mut met = needs.iter().filter(|need| need.is_met_by(&whole));
        Layout::new(generation, changed).is_ok_and(|layout| met.all(|need| need.is_met_by(&layout)))
    };
    for field in &whole.fields {
        let mut changed = payload;
        changed.disable(field.kind);
        if changed != payload && serves(&changed) {
            payload = changed;
        }
    }
    for length in [
        Length::PushConstants,
        Length::PerThreadData,
        Length::UrbRead,
        Length::Attributes,
    ] {
        let mut shorter = (0..payload.length(length).unwrap_or(0)).filter_map(|value| {
            let mut changed = payload;
            *changed.length_mut(length)? = value;
            Some(changed)
        });
        payload = shorter.find(serves).unwrap_or(payload);
    }
    payload
}

fn order(layout: &Layout, order: &Order) -> Result<Vec<FieldKind>, Refusal> {
    let kinds = || layout.fields.iter().map(|field| field.kind);
    let Order::First(names) = order else {
        return Ok(kinds().rev().collect());
    };
    let mut first = Vec::new();
    for name in names {
        let count = first.len();
        first.extend(kinds().filter(|kind| kind.to_string().starts_with(name.as_str())));
        if first.len() == count {
            return Err(Refusal::UnknownField(name.clone()));
        }
    }
    Ok(first)
}
