//! The verifier's abstract state: the places that are sure to hold each value of the old code.

use eusim_isa::analysis::RegisterSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    Register(u16),
    /// A slot of scratch space, counted in registers from the start of the thread's share.
    Slot(u16),
}

impl Storage {
    pub fn register(number: usize) -> Self {
        Self::Register(number as u16)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// What this register holds in the old code.
    Old(u16),
    /// r0 as it was dispatched.
    Header,
}

#[derive(Clone)]
pub struct ValueLocations {
    /// The old registers whose values matter. Any place will do for one that is dead.
    live: RegisterSet,
    /// The places of the header and of each live value, sorted.
    holders: Vec<(Value, Storage)>,
}

impl ValueLocations {
    /// The state at the thread's start. `deliveries` pairs each old register with payload with the
    /// new one in which that arrives.
    pub fn at_dispatch(deliveries: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut locations = Self {
            live: RegisterSet::default(),
            holders: vec![(Value::Header, Storage::Register(0))],
        };
        deliveries.for_each(|(old, new)| locations.define(old, new));
        locations
    }

    fn is_live(live: &RegisterSet, value: Value) -> bool {
        !matches!(value, Value::Old(old) if !live.contains(old.into()))
    }

    fn add(&mut self, holder: (Value, Storage)) {
        let at = self.holders.partition_point(|&other| other < holder);
        self.holders.insert(at, holder);
    }

    /// Records that register `old` has a new value, which is in register `new` alone.
    pub fn define(&mut self, old: usize, new: usize) {
        let value = Value::Old(old as u16);
        let first = self.holders.partition_point(|&(own, _)| own < value);
        let end = self.holders.partition_point(|&(own, _)| own <= value);
        (self.holders).splice(first..end, [(value, Storage::register(new))]);
        self.live.insert(old);
    }

    /// Records that `to` now holds what `from` does or, with no `from`, no value of the old code.
    pub fn overwrite(&mut self, to: Storage, from: Option<Storage>) {
        let copied = from.map(|from| {
            let sources = self.holders.iter().filter(|&&(_, storage)| storage == from);
            Vec::from_iter(sources.map(|&(value, _)| value))
        });
        self.holders.retain(|&(_, storage)| storage != to);
        (copied.into_iter().flatten()).for_each(|value| self.add((value, to)));
    }

    /// Forgets the values of all old registers but `live`.
    pub fn keep_only(&mut self, live: RegisterSet) {
        if !(self.live - live).is_empty() {
            self.live = self.live & live;
            self.holders
                .retain(|&(value, _)| Self::is_live(&live, value));
        }
    }

    /// Whether `register` is sure to hold `value`, or the value is dead.
    pub fn holds(&self, register: usize, value: Value) -> bool {
        let holder = (value, Storage::register(register));
        !Self::is_live(&self.live, value) || self.holders.binary_search(&holder).is_ok()
    }

    /// Keeps the places that `other` agrees on, and says whether anything changed.
    pub fn meet(&mut self, other: &Self) -> bool {
        let (count, live) = (self.holders.len(), self.live);
        let mut theirs = other.holders.iter().peekable();
        self.holders.retain(|holder| {
            while theirs.next_if(|&their| their < holder).is_some() {}
            !Self::is_live(&other.live, holder.0) || theirs.peek() == Some(&holder)
        });
        let shrank = self.holders.len() < count;
        self.live |= other.live;
        if self.live != live {
            let theirs = other.holders.iter();
            (self.holders).extend(theirs.filter(|&&(value, _)| !Self::is_live(&live, value)));
            self.holders.sort();
            self.holders.shrink_to_fit();
        }
        shrank || self.live != live
    }
}
