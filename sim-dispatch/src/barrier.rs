//! A group's barriers: one that all its threads share, or from Xe2 on several named ones.

use eusim_isa::message::BarrierSignal;

/// The signals since a barrier last opened.
#[derive(Default)]
struct Barrier {
    producers: u32,
    /// The thread slots that will be notified.
    consumers: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Barriers(Vec<Barrier>);

impl Barriers {
    /// Makes them ready for another group.
    pub fn reset(&mut self) {
        for barrier in &mut self.0 {
            barrier.producers = 0;
            barrier.consumers.clear();
        }
    }

    /// Takes the signal of the thread in `slot`. If that opens the barrier, gives its consumers.
    pub fn signal(
        &mut self,
        signal: BarrierSignal,
        slot: usize,
    ) -> Option<impl Iterator<Item = usize>> {
        let id = usize::from(signal.id);
        if self.0.len() <= id {
            self.0.resize_with(id + 1, Barrier::default);
        }
        let barrier = &mut self.0[id];
        barrier.producers += u32::from(signal.produces);
        barrier.consumers.extend(signal.consumes.then_some(slot));
        let opens = barrier.producers >= signal.producers
            && barrier.consumers.len() >= signal.consumers as usize;
        opens.then(|| {
            barrier.producers = 0;
            barrier.consumers.drain(..)
        })
    }
}
