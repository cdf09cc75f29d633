//! Carries undefined bytes through a compute group's SLM.
//!
//! Matrix kernels pass whole tiles between threads, with the rows and columns that lie beyond the
//! matrix. So a store to SLM consumes nothing: what was undefined comes back with a load.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use eusim_core::finding::Finding;
use eusim_isa::InstIndex;

use crate::lock;
use crate::shadow::Taint;
use crate::step::Step;
use crate::trail::TrailId;

/// One group's. Its threads all run on one host thread at a time, in an order that is fixed.
#[derive(Default)]
struct Undefined {
    /// The history of each undefined byte.
    bytes: Mutex<HashMap<u64, Arc<Finding>>>,
    was_ever_any: AtomicBool,
}

/// The groups of a dispatch that are running.
#[derive(Default)]
pub(crate) struct Groups(Mutex<HashMap<[u32; 3], Weak<Undefined>>>);

/// A thread's view of its group's SLM.
pub(crate) struct Slm {
    undefined: Arc<Undefined>,
    /// Those that the thread has put into words, by value and by store.
    histories: HashMap<(TrailId, InstIndex), Arc<Finding>>,
}

impl Groups {
    pub fn join(&self, group: [u32; 3]) -> Slm {
        let mut groups = lock(&self.0);
        if groups.len() == groups.capacity() {
            groups.retain(|_, group| group.strong_count() > 0);
            let running = groups.len();
            groups.reserve(running);
        }
        let known = groups.entry(group).or_default();
        let undefined = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&undefined);
        Slm {
            undefined,
            histories: HashMap::new(),
        }
    }
}

impl Slm {
    #[inline]
    pub fn may_be_undefined(&self) -> bool {
        self.undefined.was_ever_any.load(Ordering::Relaxed)
    }
}

impl Step<'_> {
    /// `taint` is that of `registers` as a whole.
    pub fn store_to_slm(&mut self, (address, registers): (u64, Range<usize>), taint: Taint) {
        let key = (taint.trail, self.index);
        let known = self
            .thread
            .slm
            .as_ref()
            .and_then(|slm| slm.histories.get(&key).cloned());
        let history =
            (!taint.is_defined()).then(|| known.unwrap_or_else(|| Arc::new(self.history(taint))));
        let Some(slm) = &mut self.thread.slm else {
            return;
        };
        if let Some(history) = &history {
            slm.histories.insert(key, Arc::clone(history));
            slm.undefined.was_ever_any.store(true, Ordering::Relaxed);
        }
        let mut bytes = lock(&slm.undefined.bytes);
        for (address, at) in (address..).zip(registers) {
            match &history {
                Some(history) if !self.thread.shadow.is_defined(at..at + 1) => {
                    bytes.insert(address, Arc::clone(history))
                }
                _ => bytes.remove(&address),
            };
        }
    }

    /// `registers` have just been defined.
    pub fn load_from_slm(&mut self, (address, registers): (u64, Range<usize>)) {
        let Some(slm) = &self.thread.slm else {
            return;
        };
        let (bytes, shadow) = (lock(&slm.undefined.bytes), &mut self.thread.shadow);
        for (address, at) in (address..).zip(registers) {
            if let Some(history) = bytes.get(&address) {
                let trail = shadow.trails.inherit(history);
                let trail = shadow.trails.through(trail, self.index);
                shadow.write(at..at + 1, Taint::whole(trail));
            }
        }
    }
}
