//! Makes a shader compute the fields that a proposal no longer delivers from other fields.
//!
//! The result is a shader like any other, whose assumed payload has those other fields too.

mod local_ids;
mod pixels;

use eusim_core::layout::{Element, Field, FieldKind, Layout};
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_isa::analysis::{ByteSet, RegisterSet};

pub use self::local_ids::LocalIds;
use crate::analysis::Analysis;
use crate::draft::{Draft, Insertion, redelivered, spare};
use crate::proposal::{Proposal, Source};
use crate::vector::VectorCode;
use crate::{Refusal, Subject};

/// Room for the planes of four polygons, and for the values on the way from them.
const SPARE_REGISTERS: usize = 28;

pub struct Computed {
    pub draft: Draft,
    /// The layout that the new code assumes.
    pub assumed: Layout,
    /// Whether the code computes floats, which may round otherwise than the dispatcher's.
    pub is_inexact: bool,
    /// The fields that the code computes others from, and that the state may not ask for.
    pub inputs: Vec<Field>,
}

/// What the code for one field is written with.
struct Workshop<'a> {
    subject: &'a Subject,
    assumed: Layout,
    inputs: Vec<Field>,
    /// The first spare register that no input has taken.
    next: usize,
    code: VectorCode,
    /// The registers of payload that `code` reads.
    read: RegisterSet,
}

impl Workshop<'_> {
    fn size(&self) -> usize {
        self.assumed.generation.grf_size().get()
    }

    /// The first byte of a field that the code is to read. One that the shader does not assume gets
    /// a spare register, and has `size` bytes.
    fn input(
        &mut self,
        kind: FieldKind,
        (half, polygon): (Option<u32>, Option<u32>),
        size: Bytes,
    ) -> usize {
        let is_it = |own: &&Field| (own.kind, own.half, own.polygon) == (kind, half, polygon);
        let field = self
            .assumed
            .fields
            .iter()
            .find(is_it)
            .cloned()
            .unwrap_or_else(|| {
                let start = Grfs(self.next as u32).bytes(self.assumed.generation);
                let field = Field {
                    kind,
                    bytes: start..Bytes(start.0 + size.0),
                    half,
                    polygon,
                    parts: Vec::new(),
                    form: None,
                };
                self.next = field.span().end.div_ceil(self.size());
                self.assumed.fields.push(field.clone());
                field
            });
        self.read |= registers(&field, self.size());
        let start = field.span().start;
        if !self.inputs.contains(&field) {
            self.inputs.push(field);
        }
        start
    }
}

fn registers(field: &Field, size: usize) -> RegisterSet {
    (field.span().start / size..field.span().end.div_ceil(size)).into()
}

/// The fields that `proposal` adds to the first polygon of `hardware`, for a shader that reads all.
pub fn added_inputs(hardware: &Layout, proposal: &Proposal) -> Vec<Field> {
    let (caps, mut added) = (hardware.generation.caps(), Vec::<Field>::new());
    let kinds = hardware.fields.iter().map(|field| field.kind);
    let is_computed =
        |&kind: &_| proposal.rule(hardware.stage, kind).source == Some(Source::Computed);
    for kind in kinds.filter(is_computed) {
        let (inputs, size, polygon) = match hardware.stage {
            Stage::Fs => (pixels::planes_for(kind, caps), caps.grf_size, Some(0)),
            _ => (
                vec![FieldKind::LocalIndex],
                Bytes(2 * hardware.simd.lanes()),
                None,
            ),
        };
        for kind in inputs {
            if hardware
                .fields
                .iter()
                .chain(&added)
                .all(|own| own.kind != kind)
            {
                added.push(Field {
                    kind,
                    bytes: Bytes(0)..size,
                    half: None,
                    polygon,
                    parts: Vec::new(),
                    form: None,
                });
            }
        }
    }
    added
}

/// Why a field cannot be computed, if it cannot.
pub fn obstacle(subject: &Subject, field: &Field, read: &ByteSet) -> Option<&'static str> {
    match field.kind {
        FieldKind::Barycentric(_) | FieldKind::SourceDepth | FieldKind::SourceW => {
            pixels::obstacle(subject, field.kind)
        }
        FieldKind::LocalId(_) | FieldKind::PerThreadData => {
            local_ids::obstacle(subject, field, read)
        }
        _ => Some("only barycentrics, source depth, source W and local IDs can be computed"),
    }
}

/// Adds the code for each field that the shader reads and `proposal` leaves to be computed.
pub fn compute(
    analysis: &Analysis,
    subject: &Subject,
    read: &ByteSet,
    proposal: &Proposal,
) -> Result<Option<Computed>, Refusal> {
    let assumed = &subject.assumed;
    let mut wanted = Vec::new();
    for field in &assumed.fields {
        let rule = proposal.rule(assumed.stage, field.kind);
        let is_read = field.span().any(|byte| read.contains(Bytes(byte as u32)));
        if rule.source == Some(Source::Computed) && is_read {
            match obstacle(subject, field, read) {
                None => wanted.push(field),
                Some(_) if rule.is_optional() => {}
                Some(reason) => return Err(Refusal::Field(field.kind, reason.into())),
            }
        }
    }
    if wanted.is_empty() {
        return Ok(None);
    }
    let first = spare(analysis, assumed, SPARE_REGISTERS)?;
    let mut workshop = Workshop {
        subject,
        assumed: assumed.clone(),
        inputs: Vec::new(),
        next: first,
        code: VectorCode::new(assumed.generation),
        read: RegisterSet::default(),
    };
    let (size, mut insertions) = (workshop.size(), Vec::new());
    let end = (first + SPARE_REGISTERS) * size;
    // The fields of one half share the positions of its pixels, and their W.
    for fields in wanted.chunk_by(|a, b| a.half == b.half) {
        match fields[0].half {
            Some(half) => pixels::write(&mut workshop, fields, half, end),
            None => local_ids::write(&mut workshop, fields, read, end),
        }
        let made = fields.iter().map(|field| registers(field, size));
        insertions.push(Insertion {
            made: made.fold(RegisterSet::default(), |all, own| all | own),
            read: std::mem::take(&mut workshop.read),
            code: std::mem::take(&mut workshop.code.instructions),
        });
    }
    let made = (insertions.iter()).fold(RegisterSet::default(), |all, own| all | own.made);
    let added = workshop.assumed.fields[assumed.fields.len()..].iter();
    let added = added.map(|field| field.bytes.clone());
    let entry = redelivered(&subject.entry, Bytes(size as u32), made, added);
    Ok(Some(Computed {
        draft: Draft::new(analysis, insertions, entry)?,
        assumed: workshop.assumed,
        is_inexact: wanted
            .iter()
            .any(|own| own.kind.spec().element == Element::Float),
        inputs: workshop.inputs,
    }))
}
