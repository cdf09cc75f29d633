//! What each byte of a payload is, in terms that hold for both sides: a name and an offset.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use eusim_core::dispatch::GpuAddress;
use eusim_core::draw::Shader;
use eusim_core::layout::{Field, FieldKind, Layout, PartKind};
use eusim_core::state::{ComputePayload, PayloadState};

/// Later runs lie over earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Contents(Vec<Run>);

#[derive(Clone, Debug)]
struct Run {
    bytes: Range<usize>,
    name: Arc<str>,
    /// Within what it names, of its first byte.
    offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label<'a> {
    pub name: &'a str,
    pub offset: usize,
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => f.write_str(self.name),
            offset => write!(f, "byte {offset} of {}", self.name),
        }
    }
}

/// The data that a driver writes for a compute dispatch.
#[derive(Clone, Debug)]
pub struct Table {
    pub address: GpuAddress,
    /// The addresses that a load may stray to. Whatever has no name in them is undefined.
    pub reach: u64,
    pub memory: Contents,
    pub inline: Contents,
}

impl Table {
    /// A real driver's, whose bytes are known only by their places.
    pub fn opaque(address: GpuAddress) -> Self {
        let [mut memory, mut inline] = [(); 2].map(|()| Contents::default());
        memory.add(0..usize::MAX, "the pushed data", 0);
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
    pub fn add(&mut self, bytes: Range<usize>, name: impl fmt::Display, offset: usize) {
        self.0.push(Run {
            bytes,
            name: name.to_string().into(),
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
                    name: run.name.clone(),
                });
            }
        }
    }

    /// The name of a part of a thread's own data, whether the walker or the driver makes it.
    pub fn of_thread(name: impl fmt::Display, thread: u32) -> String {
        format!("{name} of thread {thread}")
    }

    /// A graphics thread's.
    pub(crate) fn of_stage(layout: &Layout, shader: &Shader) -> Self {
        let mut contents = Self::default();
        for field in &layout.fields {
            let mut field = field.clone();
            if let FieldKind::Attribute { slot }
            | FieldKind::VertexAttribute { slot, .. }
            | FieldKind::PatchAttribute { slot } = &mut field.kind
            {
                *slot += 2 * shader.urb_read_offset.0;
            }
            let name = match (field.kind, shader.payload) {
                (FieldKind::Setup { .. }, PayloadState::Fs(own)) if own.attributes_bypass => {
                    name(&field) + " at each vertex"
                }
                _ => name(&field),
            };
            contents.add(field.span(), name, 0);
            for part in layout.parts(&field) {
                let name = match part.kind {
                    PartKind::ExtendedParameter if shader.group.takes_parameter => {
                        part.kind.to_string()
                    }
                    PartKind::CoarseSize => part.kind.to_string(),
                    PartKind::LocalArguments => {
                        format!(
                            "the address of byte {} of the shader record",
                            shader.local_arguments.0
                        )
                    }
                    _ => continue,
                };
                contents.rename(part.bytes.start.get()..part.bytes.end.get(), name);
            }
        }
        for (_, bytes) in layout.withheld() {
            let whole = std::mem::take(&mut contents);
            contents.copy(0..bytes.start.get(), &whole, 0);
            contents.copy(bytes.end.get()..usize::MAX, &whole, bytes.end.get());
        }
        contents
    }

    /// The values that have a place in the payload, and that the state does not ask for.
    pub(crate) fn withheld(layout: &Layout) -> Self {
        let mut contents = Self::default();
        for (name, bytes) in layout.withheld() {
            contents.add(bytes.start.get()..bytes.end.get(), name, 0);
        }
        contents
    }

    /// Gives some bytes of the last run a name of their own.
    fn rename(&mut self, bytes: Range<usize>, name: impl fmt::Display) {
        let whole = Self(Vec::from_iter(self.0.pop()));
        self.copy(0..bytes.start, &whole, 0);
        self.add(bytes.clone(), name, 0);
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
                FieldKind::CrossThreadData => contents.copy(field.span(), &table.memory, 0),
                FieldKind::PerThreadData => contents.copy(field.span(), &table.memory, own),
                FieldKind::InlineData => contents.copy(field.span(), &table.inline, 0),
                FieldKind::LocalId(_) => {
                    contents.add(field.span(), Self::of_thread(field.kind, thread), 0)
                }
                kind => contents.add(field.span(), kind, 0),
            }
        }
        contents
    }

    /// Moves a field that is assumed to be somewhere else. Gives whether there is such a field.
    pub(crate) fn relocate(&mut self, name: &str, to: usize) -> bool {
        let moved: Vec<_> = self.0.extract_if(.., |run| *run.name == *name).collect();
        let found = !moved.is_empty();
        self.0.extend(moved.into_iter().map(|run| Run {
            bytes: to + run.offset..to + run.offset + run.bytes.len(),
            ..run
        }));
        found
    }

    pub(crate) fn all_at(&self, byte: usize) -> impl Iterator<Item = Label<'_>> {
        let runs = self
            .0
            .iter()
            .rev()
            .filter(move |run| run.bytes.contains(&byte));
        runs.map(move |run| Label {
            name: &run.name,
            offset: run.offset + byte - run.bytes.start,
        })
    }

    pub(crate) fn at(&self, byte: usize) -> Option<Label<'_>> {
        self.all_at(byte).next()
    }

    pub(crate) fn find(&self, label: Label) -> Option<usize> {
        let mut runs = self.0.iter().filter(|run| *run.name == *label.name);
        runs.find_map(|run| {
            Some(run.bytes.start + label.offset.checked_sub(run.offset)?)
                .filter(|byte| run.bytes.contains(byte))
        })
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.0.iter().map(|run| (&*run.name, run.bytes.clone()))
    }
}

pub(crate) fn name(field: &Field) -> String {
    let half = field
        .half
        .filter(|&half| half > 0)
        .map(|_| " of the upper half".to_owned());
    let polygon = field
        .polygon
        .filter(|&polygon| polygon > 0)
        .map(|polygon| format!(" of polygon {polygon}"));
    field.kind.to_string() + &half.unwrap_or_default() + &polygon.unwrap_or_default()
}
