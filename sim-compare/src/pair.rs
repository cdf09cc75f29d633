//! One thing of each of the two runs.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Pair<T> {
    pub good: T,
    pub bad: T,
}

impl<T> Pair<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Pair<U> {
        Pair {
            good: change(self.good),
            bad: change(self.bad),
        }
    }

    pub fn zip<U>(self, other: Pair<U>) -> Pair<(T, U)> {
        Pair {
            good: (self.good, other.good),
            bad: (self.bad, other.bad),
        }
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair {
            good: &self.good,
            bad: &self.bad,
        }
    }

    pub fn differs(&self) -> bool
    where
        T: PartialEq,
    {
        self.good != self.bad
    }
}

impl<T> Pair<Option<T>> {
    /// The pair, if both sides have their part of it.
    pub fn both(self) -> Option<Pair<T>> {
        Some(Pair {
            good: self.good?,
            bad: self.bad?,
        })
    }
}
