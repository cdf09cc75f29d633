//! Writes the arithmetic that turns a proposed payload into what a shader expects.

use eusim_core::platform::Generation;
use eusim_isa::{
    DataType, Destination, Instruction, Location, Opcode, Region, Register, Select, Source,
};

/// The most registers that one operand may span.
const WIDEST_OPERAND: usize = 2;
const MOST_LANES: usize = 32;

/// Elements in the register file, one for each lane.
#[derive(Clone, Copy, PartialEq)]
pub struct Vector {
    pub byte: usize,
    pub ty: DataType,
    /// The elements from one lane's to the next one's. With 0, all lanes share one.
    pub stride: usize,
}

#[derive(Clone, Copy)]
pub enum Argument {
    Vector(Vector),
    Negated(Vector),
    /// An operand that is the same however an operation is split.
    Fixed(Source),
}

impl Vector {
    pub fn packed(byte: usize, ty: DataType) -> Self {
        let stride = 1;
        Self { byte, ty, stride }
    }

    pub fn scalar(byte: usize, ty: DataType) -> Self {
        let stride = 0;
        Self { byte, ty, stride }
    }

    /// The elements of the lanes from `lane` on.
    pub fn starting_at(self, lane: usize) -> Self {
        let byte = self.byte + lane * self.stride * self.ty.size();
        Self { byte, ..self }
    }
}

impl From<Vector> for Argument {
    fn from(vector: Vector) -> Self {
        Self::Vector(vector)
    }
}

pub fn immediate(ty: DataType, bits: u32) -> Argument {
    let bits = bits.into();
    Argument::Fixed(Source::Immediate { ty, bits })
}

pub fn location(generation: Generation, byte: usize) -> Location {
    let size = generation.grf_size().get();
    Location::Direct {
        register: Register::Grf((byte / size) as u16),
        byte: (byte % size) as u8,
    }
}

/// Instructions that ignore the execution mask.
pub struct VectorCode {
    pub generation: Generation,
    pub instructions: Vec<Instruction>,
}

impl VectorCode {
    pub fn new(generation: Generation) -> Self {
        let instructions = Vec::new();
        Self {
            generation,
            instructions,
        }
    }

    /// Adds an operation on `lanes` lanes, as several instructions where one may not span so much.
    pub fn add(&mut self, opcode: Opcode, lanes: usize, result: Vector, arguments: &[Argument]) {
        let (generation, size) = (self.generation, self.generation.grf_size().get());
        let vectors = arguments.iter().filter_map(|argument| match *argument {
            Argument::Vector(vector) | Argument::Negated(vector) => Some(vector),
            Argument::Fixed(_) => None,
        });
        let mut first = 0;
        while first < lanes {
            // An operand lies in one register, or starts with the first of two.
            let room = |vector: Vector| match (vector.starting_at(first).byte % size, vector.stride)
            {
                (_, 0) => MOST_LANES,
                (0, stride) => WIDEST_OPERAND * size / (stride * vector.ty.size()),
                (offset, stride) => (size - offset).div_ceil(stride * vector.ty.size()),
            };
            let most = vectors.clone().chain([result]).map(room);
            let count = 1 << most.fold(MOST_LANES.min(lanes - first), usize::min).ilog2();
            let source = |argument: &Argument| match *argument {
                Argument::Fixed(source) => source,
                Argument::Vector(vector) | Argument::Negated(vector) => {
                    let at = location(generation, vector.starting_at(first).byte);
                    let stride = if count == 1 { 0 } else { vector.stride as u8 };
                    let mut source = Source::plain(at, vector.ty, Region::new(stride, 1, 0));
                    if let Source::Register(own) = &mut source {
                        own.negate = matches!(argument, Argument::Negated(_));
                    }
                    source
                }
            };
            self.instructions.push(Instruction {
                exec_size: count as u8,
                no_mask: true,
                dst: Some(Destination {
                    location: location(generation, result.starting_at(first).byte),
                    ty: result.ty,
                    stride: result.stride.max(1) as u8,
                    select: Select::None,
                }),
                src: std::array::from_fn(|index| arguments.get(index).map(source)),
                ..Instruction::bare(opcode)
            });
            first += count;
        }
    }

    pub fn mov(&mut self, lanes: usize, result: Vector, source: impl Into<Argument>) {
        self.add(Opcode::Mov, lanes, result, &[source.into()]);
    }

    /// Converts 16-bit elements to floats, which must not overlap them.
    pub fn widen_to_float(&mut self, lanes: usize, result: Vector, mut source: Vector) {
        if self.generation.caps().floats_need_aligned_regions && source.stride != 0 && lanes > 1 {
            let (ty, stride) = (DataType::Uw, 2);
            let spread = Vector {
                ty,
                stride,
                ..result
            };
            self.mov(lanes, spread, Vector { ty, ..source });
            source = Vector {
                ty: source.ty,
                ..spread
            };
        }
        self.mov(lanes, result, source);
    }
}
