//! Adapts a shader to its new payload: adds the code that computes, unpacks and pulls its values.

use std::collections::BTreeMap;

use eusim_core::layout::{Field, FieldKind, Layout, Narrowed};
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_isa::analysis::{ByteSet, Entry};
use eusim_isa::{InstIndex, Program};

use crate::analysis::Analysis;
use crate::computed::compute;
use crate::draft::{Draft, redelivered};
use crate::need::needs;
use crate::pull::{LoadSites, Pulls};
use crate::target::{Demand, Target};
use crate::unpack::PayloadMap;
use crate::{Added, Choices, Refusal, Subject};

/// A shader that reads its new payload, in registers that are yet to be allocated.
pub struct Adapted {
    pub target: Target,
    /// The code, whose origins are in the compiled program.
    pub draft: Draft,
    /// Maps each register in which the code may expect payload to the one in which that arrives.
    pub homes: BTreeMap<usize, usize>,
    pub loads: LoadSites,
    pub added: Added,
    pub is_inexact: bool,
}

/// With `keeps_header`, all of r0 counts as read, as it is by code that spills.
pub fn adapt(
    program: &Program,
    subject: &Subject,
    choices: &Choices,
    keeps_header: bool,
) -> Result<Adapted, Refusal> {
    let analysis = Analysis::new(program, &subject.entry)?;
    let read = analysis.liveness().at_entry;
    let computed = match &choices.proposal {
        Some(proposal) => compute(&analysis, subject, &read, proposal)?,
        None => None,
    };
    let (analysis, read, entry, assumed) = match &computed {
        Some(own) => {
            let analysis = Analysis::new(&own.draft.program, &own.draft.entry)?;
            let read = analysis.liveness().at_entry;
            (analysis, read, &own.draft.entry, &own.assumed)
        }
        None => (analysis, read, &subject.entry, &subject.assumed),
    };

    let handles = handles_for_pulls(assumed, &read, choices);
    let is_read = |byte: Bytes| {
        let is_held = |kind| handles.contains(&kind) || keeps_header && kind == FieldKind::Header;
        read.contains(byte)
            || (keeps_header || !handles.is_empty())
                && assumed.field_at(byte).is_some_and(|own| is_held(own.kind))
    };
    let demand = Demand {
        analysis: &analysis,
        assumed,
        is_read: &is_read,
        inputs: computed.as_ref().map_or(&[], |own| &own.inputs),
    };
    let target = Target::new(subject, &demand, choices)?;
    let map = PayloadMap::new(assumed, &target.layout);
    let routes = map.routes(|byte| is_read(Bytes(byte as u32)));
    let (mut pulled, mut homes) = (needs(assumed, is_read), routes.whole);
    let mut repacked = pulled
        .iter()
        .filter(|need| routes.unpacked.contains(need.register));
    if let Some(need) = repacked.find(|need| handles.contains(&need.field.kind)) {
        let reason = "inputs are pulled through its handles, so it must stay as it is";
        return Err(Refusal::Field(need.field.kind, reason.into()));
    }
    pulled.retain(|need| routes.lacking.contains(need.register));

    let mut unpacked = None;
    if !routes.unpacked.is_empty() {
        let (draft, first) = map.unpack(&analysis, entry, (routes.unpacked, &read))?;
        homes.extend((first..).zip(0..target.layout.first_free.0 as usize));
        unpacked = Some(draft);
    }
    let (analysis, entry) = match &unpacked {
        Some(own) => (Analysis::new(&own.program, &own.entry)?, &own.entry),
        None => (analysis, entry),
    };

    let mut pulls = Pulls::new(subject, &analysis, &pulled)?;
    pulls.thin_prologue(&analysis, choices, &target.layout);
    let size = assumed.generation.grf_size();
    let entry = Entry {
        start: InstIndex(0),
        ..redelivered(entry, size, pulls.filled, [])
    };
    let earlier = unpacked
        .iter()
        .chain(computed.as_ref().map(|own| &own.draft));
    let added = Added {
        loads: pulls.count(),
        unpacks: earlier.clone().map(Draft::added).sum(),
        ..Added::default()
    };
    let (edited, loads) = pulls.insert(&analysis)?;
    let origin = |&at: &Option<usize>| (earlier.clone()).try_fold(at?, |at, own| own.origins[at]);
    let is_half = |field: &Field| field.narrowed() == Some(Narrowed::Half);
    Ok(Adapted {
        draft: Draft {
            origins: edited.origins.iter().map(origin).collect(),
            program: edited.program,
            entry,
        },
        homes,
        loads,
        added,
        is_inexact: computed.as_ref().is_some_and(|own| own.is_inexact)
            || target.layout.fields.iter().any(is_half),
        target,
    })
}

/// The fields with the URB handles through which the shader is to pull inputs, if it is.
fn handles_for_pulls(assumed: &Layout, read: &ByteSet, choices: &Choices) -> Vec<FieldKind> {
    let needs = needs(assumed, |byte| read.contains(byte));
    let pulls = (needs.iter()).any(|need| choices.pulls_input(assumed.stage, need.field.kind));
    let kinds = assumed.fields.iter().map(|field| field.kind);
    Vec::from_iter(kinds.filter(|kind| match kind {
        FieldKind::Header => pulls && assumed.stage == Stage::Tes,
        FieldKind::OutputHandles => pulls && assumed.stage == Stage::Vs,
        FieldKind::VertexHandles { .. } | FieldKind::PatchVertexHandles => pulls,
        _ => false,
    }))
}
