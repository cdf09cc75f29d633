//! Local IDs, from each lane's index in its group. The code is written for one shape of group, as
//! a compiler that knows the shape would write it.

use eusim_core::dispatch::ComputeDispatch;
use eusim_core::layout::{Dimension, Field, FieldKind};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_isa::analysis::ByteSet;
use eusim_isa::{DataType, Opcode};
use eusim_units::Memory;

use super::Workshop;
use crate::Subject;
use crate::vector::{Argument, Vector, VectorCode, immediate};

/// The dispatcher refuses a group with more threads.
const MOST_THREADS: u32 = 1024;
/// A tiled walk makes an ID of two digits of the index, and no walk takes more.
const MOST_DIGITS: usize = 2;
/// The bytes of one intermediate value: a dword for each of 32 lanes.
const VALUE: usize = 128;

/// A word for each lane in a compute thread's payload, which may be a local ID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalIds {
    pub field: FieldKind,
    /// The first lane's word in the field.
    offset: usize,
    /// The word of each invocation of a group, by its index.
    pub values: Vec<u16>,
}

impl LocalIds {
    /// What the walker generates, and each register of words in the driver's per-thread data.
    pub fn of(generation: Generation, state: &ComputeDispatch, memory: &Memory) -> Vec<Self> {
        let (payload, threads) = (
            state.payload,
            state.threads_per_group.clamp(1, MOST_THREADS),
        );
        let lanes = payload.simd.lanes();
        let count = (threads - 1) * lanes + state.right_mask.trailing_ones().clamp(1, lanes);
        let generated = Dimension::ALL.map(|axis| {
            let id = |index| state.walk_order.local_id(state.local_size, index)[axis as usize];
            let size = state.local_size[axis as usize].max(1);
            Self {
                field: FieldKind::LocalId(axis),
                offset: 0,
                values: Vec::from_iter((0..count).map(|index| (id(index) % size) as u16)),
            }
        });
        let own = payload.per_thread_read_length;
        let pitch = (2 * lanes as usize).max(generation.grf_size().get());
        let pushed = (0..own.bytes().get() / pitch)
            .take(Dimension::ALL.len())
            .filter_map(|number| {
                let mut values = Vec::new();
                for thread in 0..threads {
                    let block =
                        Units32(payload.cross_thread_read_length.0 + thread * own.0).bytes();
                    let address = state
                        .indirect_data
                        .wrapping_add((block.get() + number * pitch) as u64);
                    let mut bytes = vec![0; 2 * lanes as usize];
                    memory.read(address, &mut bytes).ok()?;
                    values.extend(
                        bytes
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&word| u16::from_le_bytes(word)),
                    );
                }
                values.truncate(count as usize);
                Some(Self {
                    field: FieldKind::PerThreadData,
                    offset: number * pitch,
                    values,
                })
            });
        generated.into_iter().chain(pushed).collect()
    }

    fn bytes(&self, field: &Field, lanes: usize) -> std::ops::Range<usize> {
        let start = field.span().start + self.offset;
        start..start + 2 * lanes
    }
}

/// One term of an ID: `index / divisor % modulus * step`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Digit {
    divisor: u32,
    modulus: Option<u32>,
    step: u32,
}

/// The digits of an index whose sum is `values[index]`, if there are any.
fn digits(values: &[u16]) -> Option<Vec<Digit>> {
    let mut rest = Vec::from_iter(values.iter().map(|&value| u32::from(value)));
    let mut digits = Vec::new();
    while let Some(divisor) = rest.iter().position(|&value| value != 0) {
        if divisor == 0 || digits.len() == MOST_DIGITS {
            return None;
        }
        let step = rest[divisor];
        let modulus =
            (rest.iter().step_by(divisor).zip(0..)).position(|(&value, at)| value != at * step);
        for (index, value) in rest.iter_mut().enumerate() {
            let digit = index / divisor % modulus.unwrap_or(usize::MAX);
            *value = value.checked_sub(digit as u32 * step)?;
        }
        let (divisor, modulus) = (divisor as u32, modulus.map(|own| own as u32));
        digits.push(Digit {
            divisor,
            modulus,
            step,
        });
    }
    Some(digits)
}

/// The IDs in a field of which the shader reads any byte.
fn wanted<'a>(subject: &'a Subject, field: &Field, read: &ByteSet) -> Vec<&'a LocalIds> {
    let lanes = subject.assumed.simd.lanes() as usize;
    let is_read = |ids: &&LocalIds| {
        ids.bytes(field, lanes)
            .any(|at| read.contains(Bytes(at as u32)))
    };
    let own = (subject.local_ids.iter()).filter(|ids| ids.field == field.kind);
    own.filter(is_read).collect()
}

pub fn obstacle(subject: &Subject, field: &Field, read: &ByteSet) -> Option<&'static str> {
    let (wanted, lanes) = (
        wanted(subject, field, read),
        subject.assumed.simd.lanes() as usize,
    );
    let is_id = |byte: usize| {
        wanted
            .iter()
            .any(|ids| ids.bytes(field, lanes).contains(&byte))
    };
    let is_met = field
        .span()
        .all(|byte| is_id(byte) || !read.contains(Bytes(byte as u32)));
    (!is_met || wanted.iter().any(|ids| digits(&ids.values).is_none()))
        .then_some("what the shader reads of it is no local ID that follows from an index")
}

fn word(value: u32) -> Argument {
    immediate(DataType::Uw, value)
}

/// Arithmetic on a word for each lane.
struct Words<'a> {
    code: &'a mut VectorCode,
    lanes: usize,
    /// Room for a dword for each lane.
    products: usize,
}

impl Words<'_> {
    fn operate(&mut self, opcode: Opcode, result: Vector, arguments: [Argument; 2]) -> Vector {
        self.code.add(opcode, self.lanes, result, &arguments);
        result
    }

    fn divide(&mut self, result: Vector, value: Vector, by: u32) -> Vector {
        let shift = by.ilog2();
        if by == 1 {
            return value;
        } else if by.is_power_of_two() {
            return self.operate(Opcode::Shr, result, [value.into(), word(shift)]);
        }
        // The high word of the product with a rounded-up reciprocal is exact for indices below 2^15.
        let (products, reciprocal) = (
            Vector::packed(self.products, DataType::Ud),
            (1u32 << (16 + shift)).div_ceil(by),
        );
        self.operate(Opcode::Mul, products, [value.into(), word(reciprocal)]);
        let high = Vector {
            byte: self.products + 2,
            ty: DataType::Uw,
            stride: 2,
        };
        self.operate(Opcode::Shr, result, [high.into(), word(shift)])
    }

    /// Gives a digit of `index`. It is in `result`, unless it is the index itself.
    fn digit(&mut self, digit: Digit, index: Vector, [result, other]: [Vector; 2]) -> Vector {
        let mut value = self.divide(result, index, digit.divisor);
        if let Some(modulus) = digit.modulus.filter(|own| own.is_power_of_two()) {
            value = self.operate(Opcode::And, result, [value.into(), word(modulus - 1)]);
        } else if let Some(modulus) = digit.modulus {
            let whole = self.divide(other, value, modulus);
            let whole = self.operate(Opcode::Mul, other, [whole.into(), word(modulus)]);
            let whole = Vector {
                ty: DataType::W,
                ..whole
            };
            value = self.operate(
                Opcode::Add,
                result,
                [value.into(), Argument::Negated(whole)],
            );
        }
        match digit.step {
            1 => value,
            step => self.operate(Opcode::Mul, result, [value.into(), word(step)]),
        }
    }
}

/// Computes the IDs in `fields` that are `read`. Intermediate values lie below byte `end`.
pub fn write(workshop: &mut Workshop, fields: &[&Field], read: &ByteSet, end: usize) {
    let (subject, lanes) = (workshop.subject, workshop.assumed.simd.lanes() as usize);
    let index = workshop.input(FieldKind::LocalIndex, (None, None), Bytes(2 * lanes as u32));
    let index = Vector::packed(index, DataType::Uw);
    let [term, other] = [1, 2].map(|number| Vector::packed(end - number * VALUE, DataType::Uw));
    let mut words = Words {
        code: &mut workshop.code,
        lanes,
        products: end - 3 * VALUE,
    };
    for field in fields {
        for ids in wanted(subject, field, read) {
            let result = Vector::packed(ids.bytes(field, lanes).start, DataType::Uw);
            let digits = digits(&ids.values).expect("a field with no digits has an obstacle");
            let first = (digits.first()).map(|&digit| words.digit(digit, index, [result, other]));
            if first != Some(result) {
                words
                    .code
                    .mov(lanes, result, first.map_or(word(0), Into::into));
            }
            for &digit in digits.iter().skip(1) {
                let term = words.digit(digit, index, [term, other]);
                words.operate(Opcode::Add, result, [result.into(), term.into()]);
            }
        }
    }
}
