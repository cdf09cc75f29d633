//! The payload that a shader is rebound to, and where in it the shader finds what it reads.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::layout::{self, Field, FieldKind, Layout};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{Length, PayloadState};
use eusim_isa::analysis::ByteSet;

use crate::choices::{Choices, Order};
use crate::{Refusal, Subject};

/// What a shader reads of one field within one register.
#[derive(Clone)]
pub struct Need {
    /// The field, where the shader assumes it to be.
    pub field: Field,
    pub register: usize,
    /// The bytes read, counted from the field's start.
    bytes: Range<u32>,
}

pub struct Target {
    pub payload: PayloadState,
    pub order: Vec<FieldKind>,
    pub layout: Layout,
}

pub fn needs(assumed: &Layout, live: &ByteSet) -> Vec<Need> {
    let size = assumed.generation.grf_size().0;
    let mut all = Vec::new();
    for field in &assumed.fields {
        let start = field.bytes.start.0;
        let read: Vec<_> = (start..field.bytes.end.0)
            .filter(|&byte| live.contains(Bytes(byte)))
            .collect();
        all.extend(read.chunk_by(|a, b| a / size == b / size).map(|run| Need {
            field: field.clone(),
            register: (run[0] / size) as usize,
            bytes: run[0] - start..run[run.len() - 1] + 1 - start,
        }));
    }
    all
}

impl Need {
    /// The register in which `layout` delivers the needed bytes.
    fn find(&self, layout: &Layout) -> Result<usize, Refusal> {
        let (own, size) = (&self.field, layout.generation.grf_size().0);
        let identity = |field: &Field| (field.kind, field.half, field.polygon);
        let mut fields = layout.fields.iter();
        let found = fields
            .find(|field| identity(field) == identity(own) && field.size().0 >= self.bytes.end);
        let start = found.ok_or(Refusal::Undelivered(own.kind))?.bytes.start.0;
        match start % size == own.bytes.start.0 % size {
            true => Ok(((start + self.bytes.start) / size) as usize),
            false => Err(Refusal::Repacked(own.kind)),
        }
    }

    pub fn is_met_by(&self, layout: &Layout) -> bool {
        self.find(layout).is_ok()
    }
}

/// Maps each register that the shader expects payload in to the one in which `layout` delivers it.
pub fn deliveries(needs: &[Need], layout: &Layout) -> Result<BTreeMap<usize, usize>, Refusal> {
    let mut all = BTreeMap::new();
    for need in needs {
        let found = need.find(layout)?;
        if *all.entry(need.register).or_insert(found) != found {
            return Err(Refusal::Repacked(need.field.kind));
        }
    }
    Ok(all)
}

impl Target {
    pub fn new(subject: &Subject, needs: &[Need], choices: &Choices) -> Result<Self, Refusal> {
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
        if let Some(push) = choices.push {
            let bytes = push.0.saturating_mul(generation.grf_size().0);
            limit_constants(&mut payload, Bytes(bytes).units32());
        }
        let inputs = Units32(choices.inputs.map_or(u32::MAX, |slots| slots / 2));
        match &mut payload {
            PayloadState::Tes(new) => new.urb_read_length = new.urb_read_length.min(inputs),
            PayloadState::Gs(new) => {
                new.urb_read_length = new.urb_read_length.min(inputs);
                let is_pulled = |need: &Need| matches!(need.field.kind, FieldKind::VertexAttribute { slot, .. } if slot >= 2 * new.urb_read_length.0);
                new.vertex_handles |= needs.iter().any(is_pulled);
            }
            PayloadState::Fs(new) if subject.needs_a_constant => {
                new.push_constants = new.push_constants.max(Units32(1))
            }
            _ => {}
        }
        if !has_same_lanes(payload, subject.payload) {
            return Err(Refusal::OtherLanes);
        }
        let layout = Layout::new(generation, &payload)?;
        let order = order(&layout, &choices.order)?;
        Ok(Self {
            payload,
            layout: crate::order::reordered(layout, &order),
            order,
        })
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
