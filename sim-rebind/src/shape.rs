//! What is to be delivered of one field, before it has a place.

use eusim_core::layout::{Field, FieldKind, LaneShape, Narrowed};
use eusim_core::platform::Capabilities;

use crate::proposal::Align;

#[derive(Clone, PartialEq)]
pub struct FieldShape {
    /// The field, where the hardware has it.
    pub field: Field,
    /// Whether the shader reads each element. A field that comes for each polygon has those of all.
    pub is_read: Vec<bool>,
    pub is_kept: Vec<bool>,
    pub narrowed: Option<Narrowed>,
    /// Whether one value is delivered for all lanes.
    pub is_once: bool,
    pub align: Align,
}

impl FieldShape {
    /// The field as the hardware delivers it. `is_read` is asked about its bytes.
    pub fn new(field: Field, is_read: impl Fn(u32) -> bool) -> Self {
        let unit = field.whole_element().0;
        let starts = (0..field.size().0).step_by(unit as usize);
        let is_read = Vec::from_iter(starts.map(|start| (start..start + unit).any(&is_read)));
        Self {
            field,
            is_kept: vec![true; is_read.len()],
            is_read,
            narrowed: None,
            is_once: false,
            align: Align::Hardware,
        }
    }

    pub fn is_delivered(&self) -> bool {
        self.is_kept.contains(&true)
    }

    /// Leaves out the elements, by their numbers, that `keeps` does not want.
    pub fn retain(&mut self, keeps: impl Fn(usize) -> bool) {
        (self.is_kept.iter_mut().enumerate()).for_each(|(at, kept)| *kept &= keeps(at));
    }

    /// Which of a lane's values an element is: a component, a coordinate, or the only one.
    pub fn component_of(&self, element: usize, caps: &Capabilities) -> usize {
        match self.field.kind.spec().shape {
            LaneShape::PerComponent => element / (self.is_kept.len() / 4),
            LaneShape::Interleaved => element / (caps.grf_size.get() / 4) % 2,
            LaneShape::PerLane => 0,
            _ => element,
        }
    }

    /// The field in its new form, still at the hardware's place.
    pub fn formed(&self, caps: &Capabilities) -> Field {
        if !self.is_kept.contains(&false) && self.narrowed.is_none() && !self.is_once {
            return self.field.clone();
        }
        let mut delivered = Vec::new();
        let place = |(element, &is_kept): (usize, &bool)| {
            // The code counts a thread's other local indices on from its first.
            let is_counted = self.is_once && self.field.kind == FieldKind::LocalIndex;
            if is_counted && element > 0 || !is_counted && !is_kept {
                return None;
            }
            let value = match self.is_once {
                true => self.component_of(element, caps),
                false => element,
            };
            let known = delivered.iter().rposition(|&own| own == value);
            delivered.extend(known.is_none().then_some(value));
            Some(known.unwrap_or(delivered.len() - 1) as u32)
        };
        let places = self.is_kept.iter().enumerate().map(place).collect();
        self.field.clone().reformed(places, self.narrowed)
    }
}

/// Whether a field is the local indices of a thread, of which only the first is delivered.
pub fn is_counted(field: &Field) -> bool {
    field.kind == FieldKind::LocalIndex && field.size() == field.delivered_element()
}
