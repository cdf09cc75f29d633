//! A cache of decoded state, keyed by its address. State does not change during a dispatch.

use crate::UnitError;

const SLOT_BITS: u32 = 5;

pub(crate) struct StateCache<T>(Vec<Option<(u64, T)>>);

impl<T> Default for StateCache<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> StateCache<T> {
    #[inline]
    pub fn get(
        &mut self,
        key: u64,
        read: impl FnOnce() -> Result<T, UnitError>,
    ) -> Result<&T, UnitError> {
        if self.0.is_empty() {
            self.0.resize_with(1 << SLOT_BITS, || None);
        }
        // Binding table entries are 4 bytes apart, sampler states 16 and surface states 64.
        let slot = &mut self.0[(key >> 2 ^ key >> (2 + SLOT_BITS)) as usize % (1 << SLOT_BITS)];
        slot.take_if(|(held, _)| *held != key);
        Ok(match slot {
            Some((_, state)) => state,
            empty => &empty.insert((key, read()?)).1,
        })
    }
}
