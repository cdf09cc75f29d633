//! Fills a field to which a proposed layout gives another form.

use eusim_core::layout::{Field, Form, Narrowed};
use eusim_core::platform::Capabilities;
use half::f16;

use crate::DispatchError;

/// Why a thread's values cannot be delivered in a field's form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Misfit {
    LanesDiffer,
    TooLarge,
}

impl Misfit {
    pub fn error(self, field: &Field) -> DispatchError {
        let reason = match self {
            Self::LanesDiffer => "once for a thread, and its lanes have different values",
            Self::TooLarge => "in a narrower type, and a thread has a value that does not fit",
        };
        DispatchError::Proposal(format!(
            "the layout cannot work: it delivers {} {reason}",
            field.kind
        ))
    }
}

/// One element of the hardware's field that is delivered.
struct Pick {
    from: usize,
    to: usize,
    /// The bit of the element's lane, or all bits if it has none.
    lanes: u32,
}

/// Turns the bytes of a hardware's field into those of its form.
pub(super) struct Former {
    /// The elements, in the order of their places.
    picks: Vec<Pick>,
    sizes: [usize; 2],
    narrowed: Option<Narrowed>,
}

impl Former {
    pub fn new(field: &Field, form: &Form, caps: &Capabilities) -> Self {
        let sizes = [field.whole_element(), field.delivered_element()].map(|size| size.get());
        let pick = |(element, place): (u32, &Option<u32>)| {
            Some(Pick {
                from: element as usize * sizes[0],
                to: (*place)? as usize * sizes[1],
                lanes: (field.lane_of(element, caps)).map_or(u32::MAX, |lane| 1 << lane),
            })
        };
        let mut picks = Vec::from_iter((0..).zip(&form.places).filter_map(pick));
        picks.sort_by_key(|pick| pick.to);
        Self {
            picks,
            sizes,
            narrowed: form.narrowed,
        }
    }

    /// Writes the elements of the lanes that are `on`.
    pub fn fill(&self, whole: &[u8], on: u32, bytes: &mut [u8]) -> Result<(), Misfit> {
        let [wide, narrow] = self.sizes;
        let mut last = None;
        for pick in self.picks.iter().filter(|pick| pick.lanes & on != 0) {
            let mut value = [0; 4];
            value[..wide].copy_from_slice(&whole[pick.from..][..wide]);
            let value = u32::from_le_bytes(value);
            if (last.replace((pick.to, value)))
                .is_some_and(|own| own.0 == pick.to && own.1 != value)
            {
                return Err(Misfit::LanesDiffer);
            }
            let value = match self.narrowed {
                Some(Narrowed::Half) => f16::from_f32(f32::from_bits(value)).to_bits().into(),
                Some(_) if value >> (8 * narrow) != 0 => return Err(Misfit::TooLarge),
                _ => value,
            };
            bytes[pick.to..][..narrow].copy_from_slice(&value.to_le_bytes()[..narrow]);
        }
        Ok(())
    }
}
