//! Times the messages that a `send` has just had served, and charges them to their sites.

use eusim_isa::message::{Access, Message, Space};
use eusim_units::timing::Cycle;

use super::Shared;
use crate::send::Resolved;
use crate::timing::sender::{Departure, ResponseTag, Sender};
use crate::timing::sites::{self, SiteId};
use crate::timing::stream::SentMessages;

/// A `send` as it issues.
pub(super) struct Sending {
    /// The tag of its responses, with the instruction's first site and no registers.
    pub tag: ResponseTag,
    pub now: Cycle,
    /// The cycles for which it has waited for room in the EU's queue.
    pub queued: Cycle,
    pub messages: SentMessages,
}

impl Sending {
    /// Times any message, and returns the cycle in which it has left the EU.
    #[inline(never)]
    pub fn add(&mut self, sender: &mut Sender, message: &Resolved, shared: &mut Shared) -> Cycle {
        if let Message::Memory(access) = &message.message {
            return self.add_access(sender, access, message, shared);
        }
        let (port, memory) = (&mut shared.context.ports.data, shared.context.memory);
        let target = sites::target(&message.message, port, shared.ranges, memory);
        let tag = self.tag_of(message, shared.sites.find(self.tag.site, target));
        let (l1_hits, units) = (port.counters.l1_hits, (&mut *shared.path, &mut *port));
        let departure = sender.send(message, tag, shared.machine, units, shared.period, self.now);
        let traffic = shared.sites.traffic(tag.site);
        sites::count_lines(traffic, &message.message, port, l1_hits);
        traffic.messages += 1;
        traffic.queue_cycles += self.queued;
        self.note(tag.site, message, departure)
    }

    /// Like [`Self::add`], where `message` is the untyped `access`.
    #[inline(always)]
    pub fn add_access(
        &mut self,
        sender: &mut Sender,
        access: &Access,
        message: &Resolved,
        shared: &mut Shared,
    ) -> Cycle {
        let (port, memory) = (&mut shared.context.ports.data, shared.context.memory);
        let site =
            (shared.sites).find_access(self.tag.site, (access, port), (shared.ranges, memory));
        let traffic = shared.sites.traffic(site);
        traffic.messages += 1;
        traffic.queue_cycles += self.queued;
        let start = sender.start(message, shared.machine, self.now);
        let (taken, response) = if access.space == Space::Slm {
            let (taken, response, conflicts) =
                (shared.path).send_to_slm(port, access, shared.period, start);
            sites::count_bytes(traffic, access.operation, port.lane_bytes());
            traffic.least_slm_cycles += u64::from(shared.path.least_slm_cycles(port.lane_bytes()));
            traffic.slm_conflict_cycles += u64::from(conflicts);
            (taken, response)
        } else {
            let (l1_hits, tag) = (port.counters.l1_hits, self.tag_of(message, site));
            let times = shared.path.send(port, access, shared.period, start, tag);
            sites::count_lines(traffic, &Message::Memory(*access), port, l1_hits);
            times
        };
        let departure = sender.depart(shared.machine, taken, response);
        self.note(site, message, departure)
    }

    #[inline(always)]
    fn tag_of(&self, message: &Resolved, site: SiteId) -> ResponseTag {
        ResponseTag {
            site,
            response: message.response,
            ..self.tag
        }
    }

    #[inline(always)]
    fn note(&mut self, site: SiteId, message: &Resolved, departure: Departure) -> Cycle {
        self.messages.add(site, message, &departure);
        departure.left
    }
}
