//! Walks a program in the order of its instructions, with a traced value in each dword.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use eusim_core::layout::{FieldKind, Layout, PartKind};
use eusim_core::size::Bytes;
use eusim_isa::analysis::footprint::{self, Piece, footprint};
use eusim_isa::analysis::{self, storage};
use eusim_isa::{InstIndex, Opcode, Program};

use super::value::{Path, Traced, Value};
use super::{Ids, Input, Role, Roles};

pub struct Walk<'a> {
    pub program: &'a Program,
    pub layout: &'a Layout,
    pub inline_dwords: u32,
    pub roles: Roles,
    /// The instruction that is being walked.
    pub at: usize,
    /// The number of each instruction that holds a relocation.
    pub placeholders: HashMap<usize, u32>,
    /// Each dword of [`storage`].
    dwords: Vec<Value>,
    /// Whether each dword has been written. Until then, a register's payload may be long dead.
    is_written: Vec<bool>,
    loops: Vec<RangeInclusive<usize>>,
    /// The operands of each comparison and the address of each message, when it was first reached.
    first_seen: HashMap<usize, [u32; 2]>,
}

/// The instruction that `at` jumps back to.
fn loop_head(program: &Program, at: usize) -> Option<usize> {
    let (offset, instruction) = &program.instructions[at];
    let is_call = matches!(instruction.opcode, Opcode::Call | Opcode::Calla);
    let jump = instruction.jump.filter(|_| !is_call)?;
    let back = Some(jump.jip.min(jump.uip.unwrap_or(0))).filter(|&back| back < 0)?;
    Some(
        program
            .index_at(Bytes(offset.0.checked_add_signed(back)?))?
            .get(),
    )
}

impl<'a> Walk<'a> {
    pub fn new(program: &'a Program, layout: &'a Layout, inline_dwords: u32) -> Self {
        let all = 0..program.instructions.len();
        let placeholders = program.relocation_placeholders().map(InstIndex::get);
        let mut walk = Self {
            program,
            layout,
            inline_dwords,
            roles: Roles::default(),
            at: 0,
            placeholders: placeholders.zip(0..).collect(),
            dwords: std::iter::repeat_n(Rc::default(), storage::GRF.end / 4).collect(),
            is_written: vec![false; storage::GRF.end / 4],
            loops: (all.filter_map(|at| Some(loop_head(program, at)?..=at))).collect(),
            first_seen: HashMap::new(),
        };
        walk.deliver();
        walk
    }

    /// Puts the payload's inputs and IDs in their registers.
    fn deliver(&mut self) {
        let mut pushed = 0..;
        for field in &self.layout.fields {
            let first = (storage::GRF.start + field.span().start) / 4;
            let Some(dwords) = self.dwords.get_mut(first..first + field.span().len() / 4) else {
                continue;
            };
            let local = |axis: usize| {
                let local = 1 << axis;
                Traced::id(Ids { local, group: 0 })
            };
            let attribute = |slot, component| Traced::input(Input::Attribute { slot, component });
            match field.kind {
                FieldKind::PushConstants | FieldKind::CrossThreadData | FieldKind::InlineData => {
                    dwords.fill_with(|| Traced::input(Input::Pushed(pushed.next().unwrap_or(0))))
                }
                FieldKind::LocalId(axis) => dwords.fill(local(axis as usize)),
                FieldKind::LocalIndex => dwords.fill(local(0)),
                // Only Intel's runtime has per-thread data here, and that is local IDs.
                FieldKind::PerThreadData => {
                    let register = self.layout.generation.grf_size().0;
                    let size = (2 * self.layout.simd.lanes()).max(register) as usize / 4;
                    let axes = (0..3).zip(dwords.chunks_mut(size));
                    axes.for_each(|(axis, own)| own.fill(local(axis)));
                }
                FieldKind::Setup { slot, component } => {
                    dwords.fill(attribute(slot, component as u32))
                }
                FieldKind::Attribute { slot }
                | FieldKind::VertexAttribute { slot, .. }
                | FieldKind::PatchAttribute { slot } => {
                    let components = (0..).zip(dwords.chunks_mut(field.span().len() / 16));
                    components.for_each(|(component, own)| own.fill(attribute(slot, component)));
                }
                _ => {}
            }
            for part in &field.parts {
                let group = |group| Traced::id(Ids { group, local: 0 });
                dwords[part.dwords.start as usize] = match part.kind {
                    PartKind::IndirectData => Traced::input(Input::IndirectData),
                    PartKind::Scratch => Traced::input(Input::Scratch),
                    PartKind::GroupId(axis) => group(1 << axis as u8),
                    PartKind::GroupIndex => group(1),
                    PartKind::SubgroupId => local(0),
                    _ => continue,
                };
            }
        }
    }

    pub fn run(mut self, start: InstIndex) -> Roles {
        let (mut repeated, mut pieces) = (HashSet::new(), Vec::new());
        self.at = start.get();
        while let Some((_, instruction)) = self.program.instructions.get(self.at) {
            pieces.clear();
            let bits = |bytes: Range<usize>, _| analysis::Value::exactly(self.bits(bytes));
            let sent = footprint(self.layout.generation, instruction, &bits, &mut pieces);
            let is_pointer = |piece: &&Piece| piece.role == footprint::Role::Pointer;
            for piece in pieces.iter().find(is_pointer).into_iter() {
                self.give(
                    &self.value(piece.bytes().start),
                    Path::Other,
                    Role::SmallIndex,
                );
            }
            match sent {
                Some(sent) => self.message(instruction, sent.message, &pieces),
                None => self.arithmetic(instruction, &pieces),
            }
            let head = loop_head(self.program, self.at).filter(|_| repeated.insert(self.at));
            self.at = head.unwrap_or(self.at + 1);
        }
        let depth = |body: &RangeInclusive<usize>| {
            let around = self.loops.iter().filter(|own| own.contains(body.start()));
            HashSet::<usize>::from_iter(around.map(|own| *own.start())).len()
        };
        self.roles.loop_depth = self.loops.iter().map(depth).max().unwrap_or(0);
        self.roles
    }

    /// The dword that holds a byte of [`storage`].
    pub fn value(&self, byte: usize) -> Value {
        self.dwords[byte / 4].clone()
    }

    /// The bits of up to a dword of `bytes`.
    pub fn bits(&self, bytes: Range<usize>) -> u32 {
        let shifted = self.dwords[bytes.start / 4].bits >> (8 * (bytes.start % 4));
        shifted & u32::MAX >> (32 - 8 * bytes.len().clamp(1, 4))
    }

    /// Writes `bytes` of one dword. A write that `may_miss`, or that leaves the dword's start as it
    /// was, adds to what is there.
    pub fn write(&mut self, bytes: Range<usize>, value: &Value, may_miss: bool) {
        let (old, shift) = (&mut self.dwords[bytes.start / 4], 8 * (bytes.start % 4));
        let is_first = !std::mem::replace(&mut self.is_written[bytes.start / 4], true);
        if is_first || !may_miss && shift == 0 || Rc::ptr_eq(old, value) {
            return *old = value.clone();
        }
        let mask = (u32::MAX >> (32 - 8 * bytes.len().clamp(1, 4))) << shift;
        let mut both = Traced::from([&*old, value], Path::Copy);
        both.bits = old.bits & !mask | value.bits << shift & mask;
        both.is_known &= !may_miss;
        *old = Rc::new(both);
    }

    /// Gives `role` to the inputs that `value` is within `path` of.
    pub fn give(&mut self, value: &Traced, path: Path, role: Role) {
        for input in value.within(path) {
            self.roles.inputs.entry(input).or_default().insert(role);
        }
    }

    pub fn is_in_loop(&self) -> bool {
        self.loops.iter().any(|body| body.contains(&self.at))
    }

    /// Whether this instruction had other `operands` in an earlier trip of a loop.
    pub fn has_changed(&mut self, operands: [u32; 2]) -> bool {
        *self.first_seen.entry(self.at).or_insert(operands) != operands
    }
}
