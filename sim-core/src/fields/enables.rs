//! The values of a state's enable bits.

use std::fmt;
use std::ops::{Index, IndexMut};

use super::table::Enable;

/// A value for each [`Enable`]. By default all are off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Enables([bool; Enable::ALL.len()]);

impl Enables {
    pub fn from_fn(is_on: impl FnMut(Enable) -> bool) -> Self {
        Self(Enable::ALL.map(is_on))
    }
}

impl Default for Enables {
    fn default() -> Self {
        Self::from_fn(|_| false)
    }
}

impl Index<Enable> for Enables {
    type Output = bool;

    fn index(&self, enable: Enable) -> &bool {
        &self.0[enable as usize]
    }
}

impl IndexMut<Enable> for Enables {
    fn index_mut(&mut self, enable: Enable) -> &mut bool {
        &mut self.0[enable as usize]
    }
}

impl fmt::Debug for Enables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on = Enable::ALL.into_iter().filter(|&enable| self[enable]);
        f.debug_set().entries(on).finish()
    }
}
