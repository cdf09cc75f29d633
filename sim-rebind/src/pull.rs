//! Makes a shader load the constants and inputs that it is no longer pushed. Each lands in the
//! register where the shader expects it, and the allocator takes it from there.

use eusim_core::layout::{Field, FieldKind, Layout, PartKind};
use eusim_core::size::Grfs;
use eusim_isa::Instruction;
use eusim_isa::analysis::{RegisterSet, storage};

use crate::analysis::Analysis;
use crate::code::{self, Coder};
use crate::edit::{Edited, Editor};
use crate::need::Need;
use crate::{Refusal, Subject};

/// How many instructions before its first use a load is issued, to hide some of its latency.
const LEAD: usize = 32;
/// One message brings a cache line of constants, as in Mesa.
const LINE: usize = 64;

struct Load {
    /// The load must come before any other instruction that names one of these registers.
    registers: RegisterSet,
    code: Vec<Instruction>,
}

#[derive(Default)]
pub struct Pulls {
    loads: Vec<Load>,
    /// The registers that the loads fill.
    pub filled: RegisterSet,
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
                    let end = first + (block + 1) * LINE / size;
                    let end = end.min(field.bytes.end.grfs(layout.generation).0 as usize);
                    let offset = Grfs((register - first) as u32).bytes(layout.generation);
                    (
                        *register..end,
                        0..0,
                        coder.load_constants(*register..end, subject.constants, offset),
                    )
                }
                FieldKind::VertexAttribute { vertex, slot: own } => {
                    let (at, handles) = vertex_handles(&subject.assumed, vertex, field)?;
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
                registers: RegisterSet::from(filled) | sources.into(),
                code,
            });
        }
        Ok(pulls)
    }

    pub fn count(&self) -> u32 {
        self.loads.len() as u32
    }

    /// The program with the loads in it, from its entry on.
    pub fn insert(self, analysis: &Analysis) -> Result<Edited, Refusal> {
        let places = analysis.single_places();
        let mut loads: Vec<_> = (self.loads.into_iter())
            .map(|load| {
                let names = |&at: &usize| {
                    let mut registers = analysis.operands[at]
                        .iter()
                        .flat_map(|operand| operand.registers.clone());
                    registers.any(|register| load.registers.contains(register))
                };
                let latest = analysis
                    .reachable()
                    .find(names)
                    .unwrap_or(0)
                    .saturating_sub(LEAD);
                (places.range(..=latest).next_back().copied(), load.code)
            })
            .collect();
        loads.sort_by_key(|&(place, _)| place);
        let mut loads = loads.into_iter().peekable();
        let mut editor = Editor::new(analysis.program);
        let mut insert_due = |editor: &mut Editor, place| {
            while let Some((_, code)) = loads.next_if(|load| load.0 == place) {
                editor.insert(code);
            }
        };
        insert_due(&mut editor, None);
        for at in analysis.reachable() {
            editor.reach(at);
            insert_due(&mut editor, Some(at));
            editor.keep(at, analysis.instruction(at));
        }
        editor.finish()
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

/// The register with the URB handles of `vertex`, and the operand that gives each lane its own.
fn vertex_handles(
    assumed: &Layout,
    vertex: u32,
    wanted: &Field,
) -> Result<(usize, eusim_isa::Source), Refusal> {
    let size = assumed.generation.grf_size().get();
    let handles = assumed.fields.iter().find_map(|field| {
        let at = field.bytes.start.get() / size;
        match field.kind {
            FieldKind::PatchVertexHandles => {
                Some((at, code::scalar(code::dword(at, vertex as u8))))
            }
            kind if kind == FieldKind::VertexHandles { vertex } => {
                Some((at, code::vector(code::dword(at, 0))))
            }
            _ => None,
        }
    });
    handles.ok_or(Refusal::Undelivered(wanted.kind))
}
