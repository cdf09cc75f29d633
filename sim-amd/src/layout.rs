//! The registers that a wave starts with, from its descriptor alone.

use std::fmt;

use eusim_core::layout::{RegisterFile, WaveField};

use crate::Descriptor;
use crate::isa::operand::Register;

/// The hardware ignores any user SGPR after these.
pub(crate) const MOST_USER_SGPRS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub kind: WaveField,
    /// The first register in the field's file, and the number that it has.
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub lanes: u32,
    pub fields: Vec<Field>,
}

impl Field {
    pub fn file(&self) -> RegisterFile {
        self.kind.spec().file
    }

    pub(crate) fn registers(self) -> impl Iterator<Item = Register> {
        (self.first..self.first + self.count).map(move |number| match self.file() {
            RegisterFile::Vector => Register::Vector(number as u8),
            _ => Register::Scalar(number as u8),
        })
    }
}

/// The field's registers in LLVM's syntax.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = if self.file() == RegisterFile::Vector {
            'v'
        } else {
            's'
        };
        match self.count {
            1 => write!(f, "{file}{}", self.first),
            count => write!(f, "{file}[{}:{}]", self.first, self.first + count - 1),
        }
    }
}

impl Layout {
    pub fn new(descriptor: &Descriptor) -> Self {
        let user_end = descriptor.user_sgpr_count.min(MOST_USER_SGPRS);
        let mut fields = Vec::new();
        let mut place = |kinds: &[WaveField], mut first: u32, end: u32| {
            for &kind in kinds {
                let count = descriptor.registers(kind).min(end - first);
                fields.extend((count > 0).then_some(Field { kind, first, count }));
                first += count;
            }
        };
        place(&WaveField::USER, 0, user_end);
        place(&WaveField::SYSTEM, user_end, u32::MAX);
        place(&Vec::from_iter(descriptor.workitem_ids()), 0, u32::MAX);
        Self {
            lanes: descriptor.lanes,
            fields,
        }
    }

    /// The first register of a file that holds no field.
    pub fn first_free(&self, file: RegisterFile) -> u32 {
        let own = self.fields.iter().filter(|own| own.file() == file);
        own.map(|own| own.first + own.count).max().unwrap_or(0)
    }

    pub fn bytes(&self, field: &Field) -> u32 {
        4 * field.count
            * if field.file() == RegisterFile::Vector {
                self.lanes
            } else {
                1
            }
    }

    /// The bytes that a wave is given.
    pub fn size(&self) -> u32 {
        self.fields.iter().map(|own| self.bytes(own)).sum()
    }

    /// The field that a register holds, and which of its dwords.
    pub(crate) fn at(&self, register: Register) -> Option<(WaveField, u8)> {
        (self.fields.iter()).find_map(|own| {
            Some((
                own.kind,
                own.registers().position(|own| own == register)? as u8,
            ))
        })
    }

    pub(crate) fn find(&self, kind: WaveField) -> Option<Field> {
        self.fields.iter().copied().find(|own| own.kind == kind)
    }
}
