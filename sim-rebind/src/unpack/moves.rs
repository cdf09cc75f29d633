//! The moves that rebuild registers of the assumed payload from a new layout.

use eusim_core::layout::{FieldKind, Narrowed};
use eusim_core::platform::Generation;
use eusim_isa::analysis::RegisterSet;
use eusim_isa::{DataType, Opcode};

use super::Traced;
use crate::draft::Insertion;
use crate::vector::{Vector, VectorCode, immediate};

/// The numbers 0 to 7, as an immediate of eight 4-bit integers.
const FIRST_LANES: u32 = 0x7654_3210;

/// Elements that one operation can make.
struct Run {
    result: Vector,
    source: Origin,
    count: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Delivered(Vector),
    /// A thread's first local index, from which its others are counted.
    Counted(Vector),
    Zero,
}

impl Run {
    /// The element that has `byte` of the assumed payload.
    fn of(byte: usize, own: Traced, base: usize) -> Self {
        let unit = own.old.whole_element().get();
        let (start, narrowed) = (
            own.offset as usize % unit,
            own.new.and_then(|new| new.narrowed()),
        );
        let raw = [DataType::Ub, DataType::Uw, DataType::Ud][unit.ilog2() as usize];
        let (result, source) = match narrowed {
            None => (raw, raw),
            Some(Narrowed::Half) => (DataType::F, DataType::Hf),
            Some(Narrowed::Word) => (raw, DataType::Uw),
            Some(Narrowed::Byte) => (raw, DataType::Ub),
        };
        let place = |offset| {
            Some(Vector::scalar(
                base + own.new?.place_of(offset)?.get(),
                source,
            ))
        };
        if let Some(first) = place(0).filter(|_| own.is_counted()) {
            return Self {
                result: Vector::packed(own.old.span().start, result),
                source: Origin::Counted(first),
                count: own.old.span().len() / unit,
            };
        }
        Self {
            result: Vector::packed(byte - start, result),
            source: place(own.offset - start as u32).map_or(Origin::Zero, Origin::Delivered),
            count: 1,
        }
    }

    fn end(&self) -> usize {
        self.result.starting_at(self.count).byte
    }

    /// Takes in `next` if the run has its element, or can go on to it.
    fn absorb(&mut self, next: &Self, size: usize) -> bool {
        if next.result.byte < self.end() {
            return true;
        }
        // A result lies in one register, or fills two.
        let room = if self.result.byte.is_multiple_of(size) {
            2
        } else {
            1
        };
        let fits = next.result.byte / size < self.result.byte / size + room;
        if self.result.starting_at(self.count) != next.result || !fits {
            return false;
        }
        match (&mut self.source, next.source) {
            (Origin::Zero, Origin::Zero) => {}
            (Origin::Delivered(own), Origin::Delivered(other)) if own.ty == other.ty => {
                if self.count == 1 && other.byte == own.byte + own.ty.size() {
                    own.stride = 1;
                }
                if own.starting_at(self.count).byte != other.byte {
                    return false;
                }
            }
            _ => return false,
        }
        self.count += 1;
        true
    }

    fn write(&self, code: &mut VectorCode) {
        let Self { result, count, .. } = *self;
        match self.source {
            Origin::Zero => code.mov(count, result, immediate(DataType::Uw, 0)),
            Origin::Delivered(source) if source.ty == DataType::Hf => {
                code.widen_to_float(count, result, source)
            }
            Origin::Delivered(source) => code.mov(count, result, source),
            Origin::Counted(first) => {
                code.add(
                    Opcode::Add,
                    8,
                    result,
                    &[first.into(), immediate(DataType::Uv, FIRST_LANES)],
                );
                for done in [8, 16].into_iter().filter(|&done| done < count) {
                    let arguments = [result.into(), immediate(DataType::Uw, done as u32)];
                    code.add(Opcode::Add, done, result.starting_at(done), &arguments);
                }
            }
        }
    }
}

/// Code that puts each of `bytes` in its old place, from the new layout at byte `base`.
pub fn rebuild(generation: Generation, bytes: &[(usize, Traced)], base: usize) -> Vec<Insertion> {
    let size = generation.grf_size().get();
    let mut runs = Vec::<Run>::new();
    for &(byte, own) in bytes {
        let next = Run::of(byte, own, base);
        if runs.last_mut().is_none_or(|run| !run.absorb(&next, size)) {
            runs.push(next);
        }
    }
    let shares_register = |a: &Run, b: &Run| (a.end() - 1) / size == b.result.byte / size;
    let insertion = |runs: &[Run]| {
        let registers = runs[0].result.byte / size..runs[runs.len() - 1].end().div_ceil(size);
        let mut code = VectorCode::new(generation);
        // A message's header must have zeros where the code leaves r0's dwords as they are.
        let header = bytes.iter().find(|(byte, own)| {
            own.old.kind == FieldKind::Header && registers.contains(&(byte / size))
        });
        let cleared = header.map_or(0..0, |(_, own)| own.old.span());
        let is_cleared = |run: &Run| cleared.contains(&run.result.byte) && run.end() <= cleared.end;
        let copied = (runs.iter()).filter(|run| run.source != Origin::Zero || !is_cleared(run));
        let covered = copied.clone().filter(|run| is_cleared(run));
        if covered
            .map(|run| run.end() - run.result.byte)
            .sum::<usize>()
            < cleared.len()
        {
            let whole = Vector::packed(cleared.start, DataType::Ud);
            code.mov(cleared.len() / 4, whole, immediate(DataType::Ud, 0));
        }
        copied.for_each(|run| run.write(&mut code));
        Insertion {
            made: registers.into(),
            read: RegisterSet::default(),
            code: code.instructions,
        }
    };
    runs.chunk_by(shares_register).map(insertion).collect()
}
