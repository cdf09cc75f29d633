//! A cache of decoded state, keyed by its address. State does not change during a dispatch.

use crate::UnitError;

const SLOT_BITS: u32 = 5;

pub(crate) struct StateCache<T>(Vec<Option<(u64, T)>>);

impl<T> Default for StateCache<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Binding table entries are 4 bytes apart, sampler states 16 and surface states 64.
#[inline(always)]
fn slot_of(key: u64) -> usize {
    (key >> 2 ^ key >> (2 + SLOT_BITS)) as usize % (1 << SLOT_BITS)
}

impl<T> StateCache<T> {
    #[inline(always)]
    pub fn peek(&self, key: u64) -> Option<&T> {
        let (held, state) = self.0.get(slot_of(key))?.as_ref()?;
        (*held == key).then_some(state)
    }

    #[inline]
    pub fn get(
        &mut self,
        key: u64,
        read: impl FnOnce() -> Result<T, UnitError>,
    ) -> Result<&T, UnitError> {
        self.get_mut(key, read).map(|state| &*state)
    }

    #[inline]
    pub fn get_mut(
        &mut self,
        key: u64,
        read: impl FnOnce() -> Result<T, UnitError>,
    ) -> Result<&mut T, UnitError> {
        if self.0.is_empty() {
            self.0.resize_with(1 << SLOT_BITS, || None);
        }
        let slot = &mut self.0[slot_of(key)];
        slot.take_if(|(held, _)| *held != key);
        Ok(match slot {
            Some((_, state)) => state,
            empty => &mut empty.insert((key, read()?)).1,
        })
    }
}
