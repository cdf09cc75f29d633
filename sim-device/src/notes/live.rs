//! The notes of a live program, and the search for those that are about a kernel.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use eusim_core::dispatch::GpuAddress;
use eusim_core::enqueue::Enqueue;
use eusim_units::Memory;

use super::built_in::BuiltIns;
use super::{Attachment, Note};
use crate::device::{Binding, BufferId};
use crate::node::PLACEHOLDER;
use crate::{Identity, KernelOrigin, LoadedKernel};

/// How long a note holds for the kernel at some address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    /// Until other code takes the kernel's place. It replaces an earlier note of its kind.
    Code,
    /// For one dispatch. Dispatches take these notes in order.
    Dispatch,
    /// For any dispatch. From the first such note on, each dispatch gets all recent launches.
    Unordered,
}

/// The notes about the kernel in one range of a buffer.
#[derive(Default)]
struct Placed {
    offsets: Range<u64>,
    /// Newest first.
    code: Vec<Arc<Note>>,
    coming: VecDeque<Arc<Note>>,
    /// The latest distinct launches, newest first.
    recent: VecDeque<Enqueue>,
    is_unordered: bool,
    /// `recent` as a note, which dispatches share until it changes.
    all_recent: Option<Arc<Note>>,
}

impl Placed {
    const MOST_RECENT: usize = 64;

    fn remember(&mut self, note: &Note) {
        if let Note::Enqueue(enqueue) = note
            && self.recent.front() != Some(enqueue)
        {
            self.recent.retain(|old| old != enqueue);
            self.recent.truncate(Self::MOST_RECENT - 1);
            self.recent.push_front(enqueue.clone());
            self.all_recent = None;
        }
    }

    fn next_dispatch(&mut self) -> Option<Arc<Note>> {
        let next = self.coming.pop_front();
        if !self.is_unordered {
            return next;
        }
        let all = || Arc::new(Note::Enqueues(self.recent.iter().cloned().collect()));
        Some(self.all_recent.get_or_insert_with(all).clone())
    }
}

/// How far the search of [`LiveNotes::compiled`] has come for one kernel.
#[derive(Default)]
struct Search {
    compared: usize,
    /// Newest first.
    found: Vec<Arc<Note>>,
}

#[derive(Default)]
pub(crate) struct LiveNotes {
    /// One copy of each note about code, so that a capture stores it once.
    distinct: HashSet<Arc<Note>>,
    /// Notes about code that is known by its bytes, with those bytes, oldest first.
    compiled: Vec<(Vec<u8>, Arc<Note>)>,
    /// The search for each kernel, by its start and its checksum.
    searches: HashMap<(GpuAddress, u32), Search>,
    placed: HashMap<BufferId, Vec<Placed>>,
    /// Where the current run has the buffers of `placed`.
    bound: Vec<(Range<GpuAddress>, BufferId)>,
    pub built_ins: BuiltIns,
    /// The note, if any, about each kernel that has been looked for among those, by its checksum.
    looked_up: HashMap<u32, Option<Arc<Note>>>,
}

impl LiveNotes {
    fn share(&mut self, note: Note) -> Arc<Note> {
        self.distinct.get(&note).cloned().unwrap_or_else(|| {
            let note = Arc::new(note);
            self.distinct.insert(note.clone());
            note
        })
    }

    /// Adds a note about every kernel whose machine code is `code`, wherever a driver puts it.
    pub fn add_compiled(&mut self, code: Vec<u8>, note: Note) {
        let note = self.share(note);
        self.compiled.push((code, note));
    }

    /// Adds a note about the kernel at `offsets` of a buffer. Any other kernel that this one overlaps
    /// is gone, and its notes with it.
    pub fn add_placed(&mut self, buffer: BufferId, offsets: Range<u64>, scope: Scope, note: Note) {
        let note = match scope {
            Scope::Code => self.share(note),
            Scope::Dispatch | Scope::Unordered => Arc::new(note),
        };
        let kernels = self.placed.entry(buffer).or_default();
        let overlaps =
            |old: &mut Placed| old.offsets.start < offsets.end && offsets.start < old.offsets.end;
        let same = (kernels.extract_if(.., overlaps)).filter(|old| old.offsets == offsets);
        let mut kernel = same.last().unwrap_or_default();
        kernel.offsets = offsets;
        kernel.remember(&note);
        match scope {
            Scope::Code => {
                let kind = std::mem::discriminant::<Note>;
                kernel.code.retain(|old| kind(old) != kind(&note));
                // A new program's kernel may have no line table to replace the old one.
                if matches!(*note, Note::Metadata(_)) {
                    kernel.code.retain(|old| !matches!(**old, Note::Lines(_)));
                }
                kernel.code.insert(0, note);
            }
            Scope::Dispatch => kernel.coming.push_back(note),
            Scope::Unordered => kernel.is_unordered = true,
        }
        kernels.push(kernel);
    }

    pub fn close(&mut self, buffer: BufferId) {
        self.placed.remove(&buffer);
    }

    /// Takes the bindings of the run that is about to start.
    pub fn bind(&mut self, bindings: &[Binding]) {
        let noted = (bindings.iter()).filter(|own| self.placed.contains_key(&own.buffer));
        self.bound = noted.map(|own| (own.range(), own.buffer)).collect();
    }

    pub(super) fn attach(&mut self, kernel: &LoadedKernel, memory: &Memory) -> Attachment {
        let start = kernel.start();
        let (mut code, mut dispatch) = (self.search(kernel, memory), None);
        if let Some(placed) = self.placed_at(start) {
            code.extend(placed.code.iter().cloned());
            dispatch = placed.next_dispatch();
        }
        if code.is_empty() && !self.built_ins.is_empty() {
            code.extend(self.as_built_in(kernel, memory));
        }
        Attachment {
            start,
            code,
            dispatch,
        }
    }

    fn as_built_in(&mut self, kernel: &LoadedKernel, memory: &Memory) -> Option<Arc<Note>> {
        let look_up = || {
            let (_, code) = parts(kernel, memory)?.into_iter().next()?;
            Some(Arc::new(Note::Identity(Identity {
                origin: KernelOrigin::Driver,
                entry_point: Some(self.built_ins.find(&code)?),
                ..Identity::default()
            })))
        };
        (self
            .looked_up
            .entry(kernel.checksum)
            .or_insert_with(look_up))
        .clone()
    }

    fn placed_at(&mut self, address: GpuAddress) -> Option<&mut Placed> {
        let (range, buffer) = (self.bound.iter()).find(|(range, _)| range.contains(&address))?;
        let mut kernels = self.placed.get_mut(buffer)?.iter_mut();
        kernels.find(|kernel| kernel.offsets.contains(&(address - range.start)))
    }

    fn search(&mut self, kernel: &LoadedKernel, memory: &Memory) -> Vec<Arc<Note>> {
        if self.compiled.is_empty() {
            return Vec::new();
        }
        let search = self.searches.entry((kernel.start(), kernel.checksum));
        let Search { compared, found } = search.or_default();
        if *compared < self.compiled.len()
            && let Some(parts) = parts(kernel, memory)
        {
            for (code, note) in &self.compiled[*compared..] {
                if (parts.iter()).all(|(offset, part)| is_uploaded_as(code, *offset, part)) {
                    found.retain(|old| !Arc::ptr_eq(old, note));
                    found.insert(0, note.clone());
                }
            }
        }
        *compared = self.compiled.len();
        found.clone()
    }
}

/// Each stretch of a kernel's instructions, with its offset from the kernel's start. Gives `None`
/// if any lies before the start.
fn parts(kernel: &LoadedKernel, memory: &Memory) -> Option<Vec<(usize, Vec<u8>)>> {
    let read = |range: Range<GpuAddress>| {
        let mut bytes = vec![0; range.end.checked_sub(range.start)? as usize];
        memory.read(range.start, &mut bytes).ok()?;
        Some((range.start.checked_sub(kernel.start())? as usize, bytes))
    };
    kernel.code().map(read).collect()
}

/// Whether `part` is what a driver makes of the bytes at `offset` of `compiled`.
fn is_uploaded_as(compiled: &[u8], offset: usize, part: &[u8]) -> bool {
    let compiled = compiled.get(offset..offset + part.len());
    compiled.is_some_and(|compiled| {
        let mut dwords = compiled.chunks(4).zip(part.chunks(4));
        dwords.all(|(compiled, uploaded)| compiled == uploaded || compiled == PLACEHOLDER)
    })
}
