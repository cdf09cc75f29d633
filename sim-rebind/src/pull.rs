//! Makes a shader load the constants and inputs that it is no longer pushed. Each lands in the
//! register where the shader expects it, and the allocator takes it from there.
//!
//! As in Mesa, constants come through the constant cache, or from Xe-HPG on through the L1.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::layout::{Field, FieldKind, Layout, PartKind};
use eusim_core::size::Grfs;
use eusim_isa::Instruction;
use eusim_isa::analysis::{RegisterSet, storage};

use crate::analysis::Analysis;
use crate::code::{self, Coder, blocks};
use crate::edit::{Edited, Editor};
use crate::need::Need;
use crate::prologue::{Loaded, Prologue};
use crate::{Choices, Refusal, Subject};

/// How many instructions before its first use an input is read, to hide some of its latency.
const LEAD: usize = 32;
/// One message brings a cache line of constants, as in Mesa.
const LINE: usize = 64;

struct Load {
    place: Place,
    code: Vec<Instruction>,
    /// Whether the load is of constants, and so may be moved and repeated.
    is_constant: bool,
}

enum Place {
    Entry,
    /// Where every thread passes once, before any instruction names one of these registers.
    Before(RegisterSet),
    /// In the place of this message of the kernel's prologue.
    InsteadOf(usize),
}

#[derive(Default)]
pub struct Pulls {
    loads: Vec<Load>,
    /// What is left of the prologue's messages that lose some of their registers.
    shortened: Vec<Load>,
    /// The prologue's instructions that go.
    removed: Vec<usize>,
    loaded: [Loaded; 2],
    /// The registers of payload that the loads fill.
    pub filled: RegisterSet,
}

/// Where the loads are in the program that [`Pulls::insert`] makes.
#[derive(Clone, Default)]
pub struct LoadSites {
    /// The instructions of each load of constants, in order. They are yet to be moved to their uses.
    pub constants: Vec<Range<usize>>,
    is_load: Vec<bool>,
    /// What the kernel's prologue loads as it was compiled, and what it loads now.
    pub loaded: [Loaded; 2],
}

impl LoadSites {
    /// The same sites in an edited program that keeps each load in one piece.
    pub fn within(&self, edited: &Edited) -> Self {
        let origins = edited.origins.iter().enumerate();
        let places = BTreeMap::from_iter(origins.filter_map(|(new, &old)| Some((old?, new))));
        let moved = |load: &Range<usize>| places[&load.start]..places[&load.start] + load.len();
        let is_load = |at: &Option<usize>| at.is_some_and(|at| self.holds(at));
        Self {
            constants: self.constants.iter().map(moved).collect(),
            is_load: edited.origins.iter().map(is_load).collect(),
            loaded: self.loaded,
        }
    }

    /// Whether instruction `at` is part of a load.
    pub fn holds(&self, at: usize) -> bool {
        self.is_load.get(at) == Some(&true)
    }
}

impl Pulls {
    pub fn new(subject: &Subject, analysis: &Analysis, needs: &[Need]) -> Result<Self, Refusal> {
        let layout = &subject.assumed;
        let coder = Coder(layout.generation);
        let size = layout.generation.grf_size().get();
        let named = analysis
            .operands
            .iter()
            .flatten()
            .map(|operand| operand.registers.end);
        let spare = named.fold(subject.assumed.first_free.0 as usize, usize::max);
        let mut pulls = Self::default();
        let mut done = None;
        for Need {
            field, register, ..
        } in needs
        {
            let first = field.bytes.start.get() / size;
            let block = match field.kind.is_constant() {
                true => (register - first) * size / LINE,
                false => 0,
            };
            if done.replace((field, block)) == Some((field, block)) {
                continue;
            }
            let slot = |slot| 2 * subject.urb_read_offset.0 + slot;
            let (filled, sources, code) = match field.kind {
                kind if kind.is_constant() => {
                    let line = *register..first + (block + 1) * LINE / size;
                    let own = needs
                        .iter()
                        .filter(|own| own.field == *field && line.contains(&own.register));
                    let end = own.fold(*register, |last, own| last.max(own.register)) + 1;
                    let offset = Grfs((register - first) as u32).bytes(layout.generation);
                    (
                        *register..end,
                        0..0,
                        coder.load_constants(*register..end, subject.constants, offset),
                    )
                }
                FieldKind::Attribute { slot: own }
                | FieldKind::VertexAttribute { slot: own, .. } => {
                    let (at, handles) = vertex_handles(&subject.assumed, field)?;
                    (
                        first..first + 4,
                        at..at + 1,
                        coder.load_slot(first, handles, slot(own)),
                    )
                }
                FieldKind::PatchAttribute { slot: own }
                    if (spare + 4) * size <= storage::GRF.len() =>
                {
                    let handle = patch_handle(&subject.assumed, field)?;
                    let mut code = coder.load_slot(spare, handle, slot(own));
                    let to = (field.bytes.start.get() % size / 4) as u8;
                    code.extend((0..4).map(|component| {
                        let from = code::dword(spare + usize::from(component), 0);
                        code::copy_dword(code::dword(first, to + component), from)
                    }));
                    (first..first + 1, 0..1, code)
                }
                kind => return Err(Refusal::Undelivered(kind)),
            };
            pulls.filled |= filled.clone().into();
            pulls.loads.push(Load {
                place: match field.kind.is_constant() {
                    true => Place::Entry,
                    false => Place::Before(RegisterSet::from(filled) | sources.into()),
                },
                code,
                is_constant: field.kind.is_constant(),
            });
        }
        Ok(pulls)
    }

    /// Applies `push` and `drop_unread` to the pushed data that a kernel loads itself. Inline data
    /// in `layout` counts towards `push`.
    pub fn thin_prologue(&mut self, analysis: &Analysis, choices: &Choices, layout: &Layout) {
        let prologue = Prologue::find(analysis);
        if prologue.loads.is_empty() {
            return;
        }
        let (coder, size) = (Coder(layout.generation), layout.generation.grf_size());
        let live = &analysis.liveness().around;
        let inline = layout.fields.iter().filter(|own| own.kind.is_constant());
        let inline: u32 = inline.map(|own| own.size().grfs(layout.generation).0).sum();
        let room = choices
            .push
            .map(|push| push.0.saturating_sub(inline) as usize);
        let held = prologue.held(analysis, live, choices, room);
        let (mut gone, mut removed) = (RegisterSet::default(), Vec::new());
        for load in &prologue.loads {
            let all = RegisterSet::from(load.registers.clone());
            if (all - held).is_empty() {
                continue;
            }
            let make = |registers, is_constant| Load {
                place: Place::InsteadOf(load.at),
                code: coder.load_pushed(&load.part(registers, size)),
                is_constant,
            };
            let kept = blocks(all & held, load.registers.len());
            (self.shortened).extend(kept.into_iter().map(|own| make(own, false)));
            let pulled = blocks((all & live[load.at].after) - held, LINE / size.get());
            (self.loads).extend(pulled.into_iter().map(|own| make(own, true)));
            gone |= all - held;
            removed.push(load.at);
        }
        self.removed = prologue.idle_without(analysis, live, &removed);
        self.loaded = [RegisterSet::default(), gone].map(|gone| prologue.loaded(live, size, gone));
    }

    pub fn count(&self) -> u32 {
        self.loads.len() as u32
    }

    /// The program with the loads in it, from its entry on.
    pub fn insert(self, analysis: &Analysis) -> Result<(Edited, LoadSites), Refusal> {
        let places = analysis.single_places();
        let place = |load: &Load| match load.place {
            Place::Entry => None,
            Place::InsteadOf(at) => Some(at),
            Place::Before(registers) => {
                let names = |&at: &usize| {
                    let [reads, writes] = analysis.registers(at);
                    !((reads | writes) & registers).is_empty()
                };
                let latest = analysis.reachable().find(names).unwrap_or(0);
                places
                    .range(..=latest.saturating_sub(LEAD))
                    .next_back()
                    .copied()
            }
        };
        let loads = self.shortened.into_iter().chain(self.loads);
        let mut loads = Vec::from_iter(loads.map(|load| (place(&load), load)));
        loads.sort_by_key(|&(place, _)| place);
        let (mut loads, mut editor) = (loads.into_iter().peekable(), Editor::new(analysis.program));
        let mut sites = LoadSites {
            loaded: self.loaded,
            ..LoadSites::default()
        };
        for at in [None].into_iter().chain(analysis.reachable().map(Some)) {
            at.into_iter().for_each(|at| editor.reach(at));
            while let Some((_, load)) = loads.next_if(|load| load.0 == at) {
                let start = editor.next();
                editor.insert(load.code);
                sites.is_load.resize(start, false);
                sites.is_load.resize(editor.next(), true);
                (sites.constants).extend(load.is_constant.then_some(start..editor.next()));
            }
            if let Some(at) = at.filter(|at| !self.removed.contains(at)) {
                editor.keep(at, analysis.instruction(at));
            }
        }
        Ok((editor.finish()?, sites))
    }
}

/// The operand with the URB handle of a domain thread's patch.
fn patch_handle(assumed: &Layout, wanted: &Field) -> Result<eusim_isa::Source, Refusal> {
    let size = assumed.generation.grf_size().get();
    let (_, bytes) = (assumed.find_parts(PartKind::PatchHandle).next())
        .ok_or(Refusal::Undelivered(wanted.kind))?;
    let at = bytes.start.get();
    Ok(code::scalar(code::dword(at / size, (at % size / 4) as u8)))
}

/// The register with the URB handles of an attribute's vertex, and the operand that gives each lane
/// its own. A vertex shader's inputs are in the entry that it is to write.
fn vertex_handles(assumed: &Layout, wanted: &Field) -> Result<(usize, eusim_isa::Source), Refusal> {
    use FieldKind::{Attribute, OutputHandles, PatchVertexHandles, VertexAttribute, VertexHandles};
    let size = assumed.generation.grf_size().get();
    let handles = assumed.fields.iter().find_map(|field| {
        let at = field.bytes.start.get() / size;
        let of_lanes = (at, code::vector(code::dword(at, 0)));
        match (field.kind, wanted.kind) {
            (PatchVertexHandles, VertexAttribute { vertex, .. }) => {
                Some((at, code::scalar(code::dword(at, vertex as u8))))
            }
            (VertexHandles { vertex: own }, VertexAttribute { vertex, .. }) if own == vertex => {
                Some(of_lanes)
            }
            (OutputHandles, Attribute { .. }) => Some(of_lanes),
            _ => None,
        }
    });
    handles.ok_or(Refusal::Undelivered(wanted.kind))
}
