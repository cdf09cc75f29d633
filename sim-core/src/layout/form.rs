//! A field in a form that a proposed layout gives it: with fewer elements, or with smaller ones.
//!
//! The dispatcher, the checker and the reports read the form from the layout, and only `sim-rebind`
//! knows the rules that made it.

use std::sync::Arc;

use serde::Serialize;

use super::field::Field;
use crate::fields::{Element, LaneShape, Part};
use crate::platform::Capabilities;
use crate::size::Bytes;

/// How a field's bytes come from those that the hardware would deliver.
#[derive(Debug, PartialEq, Eq)]
pub struct Form {
    /// The hardware's field. Its place means nothing.
    pub whole: Field,
    /// For each element of `whole`, its number among those that are delivered, or `None` if it is
    /// left out. Elements with the same number are delivered once, and must be equal.
    pub places: Vec<Option<u32>>,
    pub narrowed: Option<Narrowed>,
}

/// A smaller type for a field's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Narrowed {
    /// A half-precision float, rounded to nearest.
    Half,
    /// An unsigned integer of 16 bits, which the value must fit.
    Word,
    /// An unsigned integer of 8 bits, which the value must fit.
    Byte,
}

impl Narrowed {
    pub const fn size(self) -> Bytes {
        match self {
            Self::Half | Self::Word => Bytes(2),
            Self::Byte => Bytes(1),
        }
    }
}

impl Field {
    /// The field as the hardware would deliver it.
    pub fn whole(&self) -> &Self {
        self.form.as_ref().map_or(self, |form| &form.whole)
    }

    /// The size of the elements that a form picks from. A driver's data counts in dwords.
    pub fn whole_element(&self) -> Bytes {
        match self.kind.spec().element {
            Element::DriverData => Bytes(4),
            element => element.size(),
        }
    }

    /// The lane of its thread that an element of the hardware's field belongs to, if it has one.
    pub fn lane_of(&self, element: u32, caps: &Capabilities) -> Option<u32> {
        let (shape, register) = (self.kind.spec().shape, caps.grf_size.0 / 4);
        let elements = self.whole().size().0 / self.whole_element().0;
        let lane = match shape {
            LaneShape::PerLane | LaneShape::PerComponent => {
                element % (elements / shape.elements_per_lane())
            }
            LaneShape::Interleaved => element / register / 2 * register + element % register,
            _ => return None,
        };
        Some(16 * self.half.unwrap_or(0) + lane)
    }

    pub fn narrowed(&self) -> Option<Narrowed> {
        self.form.as_ref()?.narrowed
    }

    /// The size of each element as it is delivered.
    pub fn delivered_element(&self) -> Bytes {
        self.narrowed().map_or(self.whole_element(), Narrowed::size)
    }

    /// Where the byte at `offset` of the hardware's field is in the register file. For a narrowed
    /// field, that is the start of the byte's element.
    pub fn place_of(&self, offset: u32) -> Option<Bytes> {
        let Some(form) = &self.form else {
            return (offset < self.size().0).then_some(Bytes(self.bytes.start.0 + offset));
        };
        let unit = self.whole_element().0;
        let place = (*form.places.get((offset / unit) as usize)?)?;
        let within = form.narrowed.map_or(offset % unit, |_| 0);
        let start = self.bytes.start.0 + place * self.delivered_element().0;
        Some(Bytes(start + within))
    }

    /// Gives a field of the hardware's another form, from the same first byte. It keeps each part
    /// whose dwords are all delivered.
    pub fn reformed(self, places: Vec<Option<u32>>, narrowed: Option<Narrowed>) -> Self {
        let count = places.iter().flatten().max().map_or(0, |last| last + 1);
        let size = count * narrowed.map_or(self.whole_element(), Narrowed::size).0;
        let moved = |part: &Part| {
            let own = &places[part.dwords.start as usize..part.dwords.end as usize];
            let first = own[0].filter(|_| own.iter().all(Option::is_some))?;
            Some(Part {
                dwords: first..first + own.len() as u32,
                ..part.clone()
            })
        };
        Self {
            bytes: self.bytes.start..Bytes(self.bytes.start.0 + size),
            parts: self.parts.iter().filter_map(moved).collect(),
            form: Some(Arc::new(Form {
                whole: self.clone(),
                places,
                narrowed,
            })),
            ..self
        }
    }
}
