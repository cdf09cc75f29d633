//! Operands: types, registers and regions.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    Ub,
    B,
    Uw,
    W,
    Ud,
    D,
    Uq,
    Q,
    Hf,
    Bf,
    F,
    Df,
    /// An 8-bit float with five bits of exponent and two of mantissa. Xe2 and later.
    Bf8,
    /// An 8-bit float with four bits of exponent and three of mantissa. Xe3 and later.
    Hf8,
    /// A single with ten bits of mantissa. Xe2 and later.
    Tf32,
    /// Gen11's full-precision accumulator float.
    Nf,
    /// An immediate of eight unsigned 4-bit integers.
    Uv,
    /// An immediate of eight signed 4-bit integers.
    V,
    /// An immediate of four 8-bit floats.
    Vf,
}

impl DataType {
    /// The bytes in one element, as it is computed on.
    pub const fn size(self) -> usize {
        match self {
            Self::Ub | Self::B | Self::Bf8 | Self::Hf8 => 1,
            Self::Uw | Self::W | Self::Hf | Self::Bf | Self::Uv | Self::V => 2,
            Self::Ud | Self::D | Self::F | Self::Tf32 | Self::Nf | Self::Vf => 4,
            Self::Uq | Self::Q | Self::Df => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        use DataType::*;
        matches!(self, Hf | Bf | F | Nf | Df | Vf | Bf8 | Hf8 | Tf32)
    }

    pub const fn is_signed_int(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }
}

/// A general or an architecture register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// A general register, numbered in the platform's own size: 64 bytes from Xe2 on.
    Grf(u16),
    Null,
    Address,
    Accumulator(u8),
    Flag(u8),
    ChannelEnable,
    /// Xe3's `s0`, which lists the registers of a gathering `send`.
    Scalar,
    State(u8),
    Control,
    Notification(u8),
    Ip,
    ThreadDependency,
    Timestamp,
    /// Any other architecture register, by its encoded number.
    OtherArf(u8),
}

impl Register {
    /// msg0, the message control register.
    pub const MESSAGE_CONTROL: Self = Self::OtherArf(0x50);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// The operand starts at `byte` within `register`.
    Direct { register: Register, byte: u8 },
    /// The operand starts at the register file byte that word `address` of a0 holds, plus `offset`.
    Indirect { address: u8, offset: i16 },
}

/// `<vertical; width, horizontal>`, in elements. Encodings that imply part of a region, as those
/// of three-source instructions do, have it filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// The vertical stride. `None` in an indirect region where each row has its own address (Vx1
    /// and VxH).
    pub vertical: Option<u8>,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub const SCALAR: Self = Self::new(0, 1, 0);

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self {
            vertical: Some(vertical),
            width,
            horizontal,
        }
    }

    /// The element that `lane` reads, counted from the first, or from its row's own address.
    pub fn element(self, lane: usize) -> usize {
        let (row, column) = (lane / self.width as usize, lane % self.width as usize);
        row * self.vertical.unwrap_or(0) as usize + column * self.horizontal as usize
    }
}

/// What an Align16 source, or an operand of an IEEE macro instruction, has beyond a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    #[default]
    None,
    /// A source's swizzle: the element that each lane of a group of four reads.
    Swizzle([u8; 4]),
    /// A destination's write mask: the lanes of each group of four that are written.
    WriteMask(u8),
    /// The special accumulator that holds the operand's extra exponent bits; 8 is `nomme`.
    MathMacro(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub location: Location,
    pub ty: DataType,
    pub stride: u8,
    pub select: Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterSource {
    pub location: Location,
    pub ty: DataType,
    pub region: Region,
    /// Negates the source, or in a logic instruction inverts its bits.
    pub negate: bool,
    pub abs: bool,
    pub select: Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Register(RegisterSource),
    /// `bits` is zero above the type's size, or above 32 bits for a vector.
    Immediate {
        ty: DataType,
        bits: u64,
    },
}

impl Source {
    /// A register with no modifiers.
    pub const fn plain(location: Location, ty: DataType, region: Region) -> Self {
        Self::Register(RegisterSource {
            location,
            ty,
            region,
            negate: false,
            abs: false,
            select: Select::None,
        })
    }

    pub const fn ty(&self) -> DataType {
        match *self {
            Self::Register(RegisterSource { ty, .. }) | Self::Immediate { ty, .. } => ty,
        }
    }
}
