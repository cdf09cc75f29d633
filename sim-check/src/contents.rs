//! What each byte of a payload is, whether delivered or assumed: a [`Content`] and an offset.

use std::fmt;
use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_core::draw::Shader;
use eusim_core::layout::{Dimension, FieldKind, Layout, PartKind};
use eusim_core::state::{ComputePayload, PayloadState};

use crate::content::{Content, Item};

/// A map from payload bytes to what they hold. Where runs overlap, the later one wins.
#[derive(Clone, Debug, Default)]
pub struct Contents(Vec<Run>);

#[derive(Clone, Debug)]
struct Run {
    bytes: Range<usize>,
    content: Content,
    /// The offset of the run's first byte within the content.
    offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub content: Content,
    pub offset: usize,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => self.content.fmt(f),
            offset => write!(f, "byte {offset} of {}", self.content),
        }
    }
}

/// The data that a driver writes for a compute dispatch.
#[derive(Clone, Debug)]
pub struct Table {
    pub address: GpuAddress,
    /// How many bytes from `address` a stray load is checked for. Any of them that `memory` does
    /// not name is undefined.
    pub reach: u64,
    pub memory: Contents,
    pub inline: Contents,
}

impl Table {
    /// A table for a real driver's data, whose bytes are known only by their offsets.
    pub fn opaque(address: GpuAddress) -> Self {
        let [mut memory, mut inline] = [(); 2].map(|()| Contents::default());
        memory.add(0..usize::MAX, Item::PushedData, 0);
        inline.add(0..64, FieldKind::InlineData, 0);
        Self {
            address,
            reach: 0,
            memory,
            inline,
        }
    }
}

impl Contents {
    pub fn add(&mut self, bytes: Range<usize>, content: impl Into<Content>, offset: usize) {
        self.0.push(Run {
            bytes,
            content: content.into(),
            offset,
        });
    }

    /// Adds the bytes of `other` from `first` on, as `bytes`.
    pub fn copy(&mut self, bytes: Range<usize>, other: &Self, first: usize) {
        for run in &other.0 {
            let (start, end) = (
                run.bytes.start.max(first),
                run.bytes.end.min(first + bytes.len()),
            );
            if start < end {
                let (bytes, offset) = (
                    bytes.start + (start - first)..bytes.start + (end - first),
                    run.offset + start - run.bytes.start,
                );
                self.0.push(Run {
                    bytes,
                    offset,
                    content: run.content,
                });
            }
        }
    }

    /// What the dispatcher delivers to a thread of a draw, or to a bindless one.
    pub(crate) fn of_stage(layout: &Layout, shader: &Shader) -> Self {
        let mut contents = Self::default();
        for field in &layout.fields {
            let mut kind = field.kind;
            if let FieldKind::Attribute { slot }
            | FieldKind::VertexAttribute { slot, .. }
            | FieldKind::PatchAttribute { slot } = &mut kind
            {
                *slot += 2 * shader.urb_read_offset.0;
            }
            let item = match (kind, shader.payload) {
                (FieldKind::Setup { .. }, PayloadState::Fs(own)) if own.attributes_bypass => {
                    Item::AtEachVertex(kind)
                }
                _ => Item::Field(kind),
            };
            contents.add(field.span(), Content::in_field(item, field), 0);
            for part in &field.parts {
                let item = match part.kind {
                    PartKind::ExtendedParameter if shader.group.takes_parameter => {
                        Item::Part(part.kind)
                    }
                    PartKind::CoarseSize => Item::Part(part.kind),
                    PartKind::LocalArguments => Item::RecordAddress(shader.local_arguments),
                    _ => continue,
                };
                let bytes = field.bytes_of(part);
                contents.rename(bytes.start.get()..bytes.end.get(), item.into());
            }
        }
        for (_, bytes) in Self::withheld(layout).runs() {
            let whole = std::mem::take(&mut contents);
            contents.copy(0..bytes.start, &whole, 0);
            contents.copy(bytes.end..usize::MAX, &whole, bytes.end);
        }
        contents
    }

    /// The values that have a place in the payload, and that the state does not ask for.
    pub(crate) fn withheld(layout: &Layout) -> Self {
        let mut contents = Self::default();
        for (kind, bytes) in layout.withheld_parts() {
            contents.add(bytes.start.get()..bytes.end.get(), kind, 0);
        }
        for zeros in (layout.fields.iter()).filter(|field| field.kind == FieldKind::Zeros) {
            contents.add(zeros.span(), FieldKind::TessCoord(Dimension::Z), 0);
        }
        contents
    }

    /// Gives some bytes of the last run a content of their own.
    fn rename(&mut self, bytes: Range<usize>, content: Content) {
        let whole = Self(Vec::from_iter(self.0.pop()));
        self.copy(0..bytes.start, &whole, 0);
        self.add(bytes.clone(), content, 0);
        self.copy(bytes.end..usize::MAX, &whole, bytes.end);
    }

    /// What the walker delivers to a group's `thread`th thread.
    pub fn of_walker(
        layout: &Layout,
        payload: &ComputePayload,
        table: &Table,
        thread: u32,
    ) -> Self {
        let mut contents = Self::default();
        for field in &layout.fields {
            let own = payload.cross_thread_read_length.bytes().get()
                + thread as usize * field.span().len();
            match field.kind {
                kind if field.form.is_some() => contents.add(field.span(), kind, 0),
                FieldKind::CrossThreadData => contents.copy(field.span(), &table.memory, 0),
                FieldKind::PerThreadData => contents.copy(field.span(), &table.memory, own),
                FieldKind::InlineData => contents.copy(field.span(), &table.inline, 0),
                FieldKind::LocalId(_) => {
                    contents.add(field.span(), Content::from(field).of_thread(thread), 0)
                }
                kind => contents.add(field.span(), kind, 0),
            }
        }
        contents
    }

    /// Moves `content` to start at byte `to`.
    pub(crate) fn relocate(&mut self, content: Content, to: usize) {
        let moved: Vec<_> = self
            .0
            .extract_if(.., |run| run.content == content)
            .collect();
        self.0.extend(moved.into_iter().map(|run| Run {
            bytes: to + run.offset..to + run.offset + run.bytes.len(),
            ..run
        }));
    }

    pub(crate) fn all_at(&self, byte: usize) -> impl Iterator<Item = Label> {
        let runs = self
            .0
            .iter()
            .rev()
            .filter(move |run| run.bytes.contains(&byte));
        runs.map(move |run| Label {
            content: run.content,
            offset: run.offset + byte - run.bytes.start,
        })
    }

    pub(crate) fn at(&self, byte: usize) -> Option<Label> {
        self.all_at(byte).next()
    }

    pub(crate) fn find(&self, label: Label) -> Option<usize> {
        let mut runs = self.0.iter().filter(|run| run.content == label.content);
        runs.find_map(|run| {
            Some(run.bytes.start + label.offset.checked_sub(run.offset)?)
                .filter(|byte| run.bytes.contains(byte))
        })
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = (Content, Range<usize>)> {
        self.0.iter().map(|run| (run.content, run.bytes.clone()))
    }
}
