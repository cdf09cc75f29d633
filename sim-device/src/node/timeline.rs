//! One sync object: a timeline of fences.

use std::cell::RefCell;
use std::rc::Rc;

use super::scheduler::{Fence, Scheduler};

/// A sync object's points in rising order, each with a fence that includes those before it. A
/// binary sync object has point 0 or nothing.
#[derive(Clone, Default)]
pub(super) struct Syncobj(Rc<RefCell<Vec<(u64, Fence)>>>);

impl Syncobj {
    /// The fence of `point`, or `None` until the point is submitted. Point 0 stands for the last.
    pub fn fence(&self, point: u64) -> Option<Fence> {
        let points = self.0.borrow();
        let found = match point {
            0 => points.last(),
            _ => points.iter().find(|&&(own, _)| own >= point),
        };
        found.map(|(_, fence)| fence.clone())
    }

    /// Adds a point with its fence. Point 0 replaces the whole timeline.
    pub fn set(&self, point: u64, fence: Fence, scheduler: &Scheduler) {
        let mut points = self.0.borrow_mut();
        if point == 0 {
            points.clear();
        }
        let passed = points.partition_point(|(_, fence)| scheduler.is_signalled(fence));
        points.drain(..passed.saturating_sub(1));
        let (last, earlier) = points.last().cloned().unwrap_or((0, Fence::SIGNALLED));
        points.push((point.max(last), scheduler.merge([earlier, fence])));
    }

    pub fn reset(&self) {
        self.0.borrow_mut().clear();
    }

    /// The last point whose fence `counts`.
    pub fn value(&self, counts: impl Fn(&Fence) -> bool) -> u64 {
        let points = self.0.borrow();
        let last = points.iter().rfind(|(_, fence)| counts(fence));
        last.map_or(0, |&(point, _)| point)
    }
}
