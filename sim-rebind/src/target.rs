//! The payload that a shader is rebound to, and where in it the shader finds what it reads.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::layout::{self, Field, FieldKind, Layout};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{Barycentric, PayloadState};
use eusim_isa::analysis::ByteSet;

use crate::choices::{Choices, Order};
use crate::pull::is_constant;
use crate::{Refusal, Subject};

/// What a shader reads of one field within one register.
#[derive(Clone)]
pub struct Need {
    /// As the shader assumes it.
    pub field: Field,
    pub register: usize,
    /// From the field's start.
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
    /// The register in which `layout` delivers it.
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

/// For each register that the shader expects payload in, the one in which `layout` has that.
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
            .find(|need| is_constant(need.field.kind) && !need.is_met_by(&programmed))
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
            layout: layout.reordered(&order),
            order,
        })
    }
}

/// Whether what `a` delivers means the same as in `b`, wherever it is.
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
    let length = match payload {
        PayloadState::Vs(payload) => &mut payload.push_constants,
        PayloadState::Tcs(payload) => &mut payload.push_constants,
        PayloadState::Tes(payload) => &mut payload.push_constants,
        PayloadState::Gs(payload) => &mut payload.push_constants,
        PayloadState::Fs(payload) => &mut payload.push_constants,
        PayloadState::Cs(payload) => {
            payload.inline_data &= most.0 > 0;
            &mut payload.cross_thread_read_length
        }
        PayloadState::Task(payload) | PayloadState::Mesh(payload) => {
            return payload.inline_data &= most.0 > 0;
        }
        _ => return,
    };
    *length = most.min(*length);
}

/// Turns off each switch, and shortens each length, as far as that takes nothing that is needed.
pub fn smallest(generation: Generation, mut payload: PayloadState, needs: &[Need]) -> PayloadState {
    let layout_of = |payload: &PayloadState| Layout::new(generation, payload).ok();
    let Some(whole) = layout_of(&payload) else {
        return payload;
    };
    let met = || needs.iter().filter(|need| need.is_met_by(&whole));
    let attempt = |payload: &mut PayloadState, words: &str| {
        let changed = layout::Choices::change(*payload, words).ok()?.state;
        let layout = layout_of(&changed)?;
        let serves = has_same_lanes(changed, *payload) && met().all(|need| need.is_met_by(&layout));
        Some(serves.then(|| *payload = changed).is_some())
    };
    let barycentrics = Barycentric::ALL.map(|mode| format!("{}=0", mode.name()));
    // From Xe2 on, two sets of planes share a register. The walker makes X, X and Y, or all three.
    let planes: &[_] = match generation.caps().has_packed_planes {
        true => &["depth-w-planes=0 persp-planes=0"],
        false => &["depth-w-planes=0", "persp-planes=0"],
    };
    let switches = [
        "source-depth=0",
        "source-w=0",
        "position-offset=0",
        "sample-mask=0",
        "linear-planes=0",
        "sample-offsets=0",
        "requested-coarse-size=0",
        "primitive-id=0",
        "vertex-handles=0",
        "local-id-z=0",
        "local-id-y=0 local-id-z=0",
        "local-ids=0",
        "stack-ids=0",
        "inline-data=0",
    ];
    let barycentrics = barycentrics.iter().map(String::as_str);
    for words in barycentrics.chain(planes.iter().copied()).chain(switches) {
        attempt(&mut payload, words);
    }
    let inputs = match payload {
        PayloadState::Fs(_) => "attributes",
        _ => "urb-read-length",
    };
    for length in ["push-constants", "per-thread-data", inputs] {
        // The length that it has serves, and a stage without such a length refuses the word.
        (0..).find(|units| attempt(&mut payload, &format!("{length}={units}")) != Some(false));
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
