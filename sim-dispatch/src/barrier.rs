//! A group's barriers: one that all its threads share, or from Xe2 on several named ones.

use eusim_isa::message::BarrierSignal;

use crate::index::ThreadSlot;

/// The signals since a barrier last opened.
#[derive(Default)]
struct Barrier {
    producers: u32,
    /// The thread slots that will be notified.
    consumers: Vec<ThreadSlot>,
}

#[derive(Default)]
pub(crate) struct Barriers(Vec<Barrier>);

impl Barriers {
    /// Clears the barriers for another group.
    pub fn reset(&mut self) {
        for barrier in &mut self.0 {
            barrier.producers = 0;
            barrier.consumers.clear();
        }
    }

    /// Takes the signal of the thread in `slot`. If that opens the barrier, returns its consumers.
    pub fn signal(
        &mut self,
        signal: BarrierSignal,
        slot: ThreadSlot,
    ) -> Option<impl Iterator<Item = ThreadSlot>> {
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

#[test]
fn only_consumers_are_notified_and_only_when_all_have_come() {
    let mut barriers = Barriers::default();
    let mut signal = |dword, slot| {
        barriers
            .signal(BarrierSignal::named(dword), ThreadSlot(slot))
            .map(Vec::from_iter)
    };
    // Barrier 3 has two producers and one consumer, and barrier 2 one thread that is both.
    let (producer, consumer, both) = (0x0102_4003, 0x0102_8003, 0x0101_0002);
    for _ in 0..2 {
        assert_eq!(signal(producer, 10), None);
        assert_eq!(signal(consumer, 11), None);
        assert_eq!(signal(both, 10), Some(vec![ThreadSlot(10)]));
        assert_eq!(signal(producer, 12), Some(vec![ThreadSlot(11)]));
    }
}
