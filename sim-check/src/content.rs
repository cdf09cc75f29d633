//! The identity of a run of payload bytes, by which delivered and assumed payloads are compared.

use std::fmt;

use eusim_core::layout::{Field, FieldKind, PartKind};
use eusim_core::size::Bytes;

/// The identity of what some payload bytes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Content {
    item: Item,
    /// The half and the polygon of a fragment thread that the bytes serve.
    half: u32,
    polygon: u32,
    /// The thread's number in its group, for data that each thread has for itself.
    thread: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Field(FieldKind),
    Part(PartKind),
    /// An attribute's values, which the attributes bypass puts in place of its plane equation.
    AtEachVertex(FieldKind),
    /// The address of the given byte of a bindless shader's record.
    RecordAddress(Bytes),
    /// A real driver's data, whose bytes are known only by their offsets.
    PushedData,
}

impl Content {
    /// The content `item`, for the same half and polygon as `field`.
    pub(crate) fn in_field(item: Item, field: &Field) -> Self {
        Self {
            half: field.half.unwrap_or(0),
            polygon: field.polygon.unwrap_or(0),
            ..item.into()
        }
    }

    /// Ties the content to a group's `thread`th thread, whether the walker or the driver makes it.
    pub fn of_thread(self, thread: u32) -> Self {
        Self {
            thread: Some(thread),
            ..self
        }
    }
}

impl From<Item> for Content {
    fn from(item: Item) -> Self {
        Self {
            item,
            half: 0,
            polygon: 0,
            thread: None,
        }
    }
}

impl From<FieldKind> for Content {
    fn from(kind: FieldKind) -> Self {
        Item::Field(kind).into()
    }
}

impl From<PartKind> for Content {
    fn from(kind: PartKind) -> Self {
        Item::Part(kind).into()
    }
}

impl From<&Field> for Content {
    fn from(field: &Field) -> Self {
        Self::in_field(Item::Field(field.kind), field)
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.item {
            Item::Field(kind) | Item::AtEachVertex(kind) => write!(f, "{kind}")?,
            Item::Part(kind) => write!(f, "{kind}")?,
            Item::RecordAddress(byte) => {
                write!(f, "the address of byte {} of the shader record", byte.0)?
            }
            Item::PushedData => f.write_str("the pushed data")?,
        }
        if self.half > 0 {
            f.write_str(" of the upper half")?;
        }
        if self.polygon > 0 {
            write!(f, " of polygon {}", self.polygon)?;
        }
        if let Item::AtEachVertex(_) = self.item {
            f.write_str(" at each vertex")?;
        }
        self.thread
            .map_or(Ok(()), |thread| write!(f, " of thread {thread}"))
    }
}
