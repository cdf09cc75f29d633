//! The mistakes of a wrong compiler, each as a change to one kernel's instructions.
//!
//! Four kinds move every read of one field: by a register, by a dword, to the field's other half,
//! or to where another SIMD width has it. Only direct reads of the dispatched value move, and not
//! those of a reused register or of data that a prologue loads. The fifth kind makes a temporary
//! register r0, while r0 is still to be read.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::layout::{Field, FieldKind, LaneShape, Layout};
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::{PayloadState, SimdWidth};
use eusim_isa::analysis::Entry;
use eusim_isa::{Instruction, Location, Opcode, Program, Region, Register, Source};

use super::operands::{self, Operand, Slot, overlap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Register,
    Dword,
    Halves,
    Width,
    Header,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Register => "Moved by a register",
            Self::Dword => "Moved by a dword",
            Self::Halves => "Halves swapped",
            Self::Width => "Another width's offsets",
            Self::Header => "r0 overwritten",
        }
    }
}

pub struct Mutation {
    pub kind: Kind,
    /// As in `source-w+register`.
    pub name: String,
    /// The new instructions, by their indices.
    pub changes: BTreeMap<usize, Instruction>,
    /// The bytes of the payload that the code no longer gets where it read them.
    pub lost: Vec<Range<usize>>,
}

impl Mutation {
    pub fn apply(&self, program: &Program) -> Program {
        let mut mutant = program.clone();
        for (&at, &instruction) in &self.changes {
            mutant.instructions[at].1 = instruction;
        }
        mutant
    }
}

/// A kernel, with how its threads start.
pub struct Subject<'a> {
    pub program: &'a Program,
    pub entry: &'a Entry,
    pub layout: &'a Layout,
    pub state: PayloadState,
    pub grfs: Grfs,
}

/// Every mutation that the instruction set can express.
pub fn all(subject: &Subject) -> Vec<Mutation> {
    let mutator = Mutator {
        operands: operands::find(subject.program, subject.entry),
        grf_size: subject.layout.generation.grf_size().get(),
        subject,
    };
    let mut kinds = Vec::new();
    for (_, field) in mutator.reads() {
        kinds.extend((!kinds.contains(&field.kind)).then_some(field.kind));
    }
    let mut all = Vec::new();
    for kind in kinds {
        all.extend(mutator.shifted(kind));
        all.extend(mutator.halves_swapped(kind));
    }
    let widths = [SimdWidth::Simd8, SimdWidth::Simd16, SimdWidth::Simd32];
    all.extend(widths.into_iter().filter_map(|simd| mutator.at_width(simd)));
    all.extend((1..subject.grfs.0 as usize).filter_map(|number| mutator.in_r0(number)));
    all
}

struct Mutator<'a> {
    subject: &'a Subject<'a>,
    operands: Vec<Operand>,
    grf_size: usize,
}

impl Mutator<'_> {
    /// Each direct read of a dispatched value, with the field that it starts in.
    fn reads(&self) -> impl Iterator<Item = (&Operand, &Field)> {
        let reads = (self.operands.iter()).filter(|own| own.is_dispatched && own.is_direct);
        reads.filter_map(|read| {
            let field = (self.subject.layout).field_at(Bytes(read.bytes.start as u32))?;
            Some((read, field))
        })
    }

    fn reads_of(&self, kind: FieldKind) -> impl Iterator<Item = (&Operand, &Field)> {
        self.reads().filter(move |(_, field)| field.kind == kind)
    }

    fn shifted(&self, field: FieldKind) -> impl Iterator<Item = Mutation> {
        let register = self.grf_size as isize;
        let shifts = [
            (Kind::Register, "+register", register),
            (Kind::Register, "-register", -register),
            (Kind::Dword, "+dword", 4),
            (Kind::Dword, "-dword", -4),
        ];
        shifts.into_iter().filter_map(move |(kind, name, by)| {
            let moves = self.reads_of(field).map(|(read, _)| (read, by));
            self.moved(kind, format!("{field}{name}"), moves)
        })
    }

    /// Swaps the two copies of a field that comes once for each sixteen lanes. Of any other field
    /// with values for each lane, swaps the lower and the upper half of its bytes.
    fn halves_swapped(&self, kind: FieldKind) -> Option<Mutation> {
        let swap = |(read, field): (_, &Field)| {
            let mut others = self.subject.layout.fields.iter();
            let is_twin = |other: &&Field| {
                (other.kind, other.polygon) == (kind, field.polygon) && other.half != field.half
            };
            let by = match others.find(is_twin) {
                Some(twin) => distance(field, twin),
                None => to_other_half(read, field)?,
            };
            Some((read, by))
        };
        let moves: Vec<_> = self.reads_of(kind).map(swap).collect::<Option<_>>()?;
        self.moved(Kind::Halves, format!("{kind}-halves"), moves)
    }

    /// Reads each field where the same state would deliver it at another SIMD width.
    fn at_width(&self, simd: SimdWidth) -> Option<Mutation> {
        let mut state = self.subject.state;
        match &mut state {
            PayloadState::Fs(payload) => payload.simd = simd,
            PayloadState::Cs(payload) => payload.simd = simd,
            PayloadState::Task(payload) | PayloadState::Mesh(payload) => payload.simd = simd,
            _ => return None,
        }
        let other = Layout::new(self.subject.layout.generation, &state).ok()?;
        let moves = self.reads().filter_map(|(read, field)| {
            let key = |own: &Field| (own.kind, own.half.unwrap_or(0), own.polygon);
            let there = other.fields.iter().find(|own| key(own) == key(field))?;
            Some((read, distance(field, there))).filter(|&(_, by)| by != 0)
        });
        self.moved(Kind::Width, format!("simd{}-offsets", simd.lanes()), moves)
    }

    /// Gives r0 the values of another register, as an allocator would that took r0 to be dead.
    fn in_r0(&self, number: usize) -> Option<Mutation> {
        let register = number * self.grf_size..(number + 1) * self.grf_size;
        let uses = self.operands.iter();
        let uses = Vec::from_iter(uses.filter(|own| overlap(&own.bytes, &register)));
        let span = uses.first()?.at..=uses.last()?.at;
        let can_move = |own: &&Operand| {
            let send = self.subject.program.instructions[own.at].1.send;
            own.is_direct
                && !own.is_dispatched
                && register.start <= own.bytes.start
                && own.bytes.end <= register.end
                && !send.is_some_and(|send| send.end_of_thread)
        };
        let holds_other_value = self.operands.iter().any(|own| {
            own.slot == Slot::Destination
                && own.bytes.start < self.grf_size
                && own.at <= *span.end()
        });
        if !uses.iter().all(can_move) || holds_other_value {
            return None;
        }
        let writes = uses.iter().filter(|own| own.slot == Slot::Destination);
        let spoilt = writes.flat_map(|write| {
            let bytes = write.bytes.start - register.start..write.bytes.end - register.start;
            let later = (self.reads_of(FieldKind::Header)).filter(|(read, _)| read.at > write.at);
            later.map(move |(read, _)| {
                bytes.start.max(read.bytes.start)..bytes.end.min(read.bytes.end)
            })
        });
        let lost = Vec::from_iter(spoilt.filter(|bytes| !bytes.is_empty()));
        let moves = uses.iter().map(|&own| (own, -(register.start as isize)));
        let mutation = self.moved(Kind::Header, format!("r{number}-in-r0"), moves)?;
        (!lost.is_empty()).then_some(Mutation { lost, ..mutation })
    }

    /// Moves each operand by some bytes. Gives nothing if none moves, or one cannot.
    fn moved<'a>(
        &self,
        kind: Kind,
        name: String,
        moves: impl IntoIterator<Item = (&'a Operand, isize)>,
    ) -> Option<Mutation> {
        let (mut changes, mut lost) = (BTreeMap::new(), BTreeSet::new());
        for (operand, by) in moves {
            let (_, original) = self.subject.program.instructions[operand.at];
            let instruction = changes.entry(operand.at).or_insert(original);
            self.can_encode(&original, operand, by).then_some(())?;
            let Location::Direct {
                register: Register::Grf(number),
                byte,
            } = operand.slot.location(instruction)?
            else {
                return None;
            };
            let start = usize::from(*number) * self.grf_size + usize::from(*byte);
            let start = start.checked_add_signed(by)?;
            (*number, *byte) = (
                (start / self.grf_size) as u16,
                (start % self.grf_size) as u8,
            );
            lost.insert((operand.bytes.start, operand.bytes.end));
        }
        (!changes.is_empty()).then(|| Mutation {
            kind,
            name,
            changes,
            lost: lost.into_iter().map(|(start, end)| start..end).collect(),
        })
    }

    /// Whether an operand can lie `by` bytes further on. A compiler's validator would refuse others.
    fn can_encode(&self, instruction: &Instruction, operand: &Operand, by: isize) -> bool {
        let [Some(start), Some(end)] =
            [operand.bytes.start, operand.bytes.end].map(|byte| byte.checked_add_signed(by))
        else {
            return false;
        };
        let registers =
            |start: usize, end: usize| end.div_ceil(self.grf_size) - start / self.grf_size;
        let most = registers(operand.bytes.start, operand.bytes.end).max(2);
        let source = match operand.slot {
            Slot::Source(index) => instruction.src[index],
            Slot::Destination => None,
        };
        let is_special = matches!(instruction.opcode, Opcode::Pln | Opcode::Line);
        let alignment = match source {
            Some(Source::Register(_)) if is_special && operand.slot == Slot::Source(0) => 16,
            _ if is_special || instruction.send.is_some() => self.grf_size,
            Some(Source::Register(own))
                if instruction.options.align16 && own.region != Region::SCALAR =>
            {
                16
            }
            Some(source) => source.ty().size(),
            None => self.grf_size,
        };
        by.unsigned_abs().is_multiple_of(alignment)
            && registers(start, end) <= most
            && end <= self.subject.grfs.0 as usize * self.grf_size
    }
}

fn distance(from: &Field, to: &Field) -> isize {
    to.span().start as isize - from.span().start as isize
}

/// How far the same place is in the field's other half, if the read lies within one half.
fn to_other_half(read: &Operand, field: &Field) -> Option<isize> {
    let shape = field.kind.spec().shape;
    matches!(shape, LaneShape::PerLane | LaneShape::Interleaved).then_some(())?;
    let half = field.size().get() / 2;
    let middle = field.span().start + half;
    match read.bytes.clone() {
        Range { end, .. } if end <= middle => Some(half as isize),
        Range { start, end } if start >= middle && end <= field.span().end => {
            Some(-(half as isize))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
