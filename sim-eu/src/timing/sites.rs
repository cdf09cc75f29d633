//! Charges each message's traffic, and each wait for a token or a response, to its cause.

use std::collections::BTreeMap;

use eusim_core::traffic::{ArgumentRanges, Target, Traffic, TrafficTable};
use eusim_isa::message::{Access, Graphics, Message, Operation, Space, TexelOp};
use eusim_units::{DataPort, LINE, Memory};

use super::destination::{Destination, DestinationRange};
use crate::Kernel;

/// The number of a *site*: an instruction that others can wait for, with one target that it goes
/// to. The scoreboard keeps it beside each time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SiteId(pub(super) u32);

impl SiteId {
    /// The stand-in for a cause that is not followed.
    pub const NONE: Self = Self(0);
    pub(super) const BITS: u32 = 20;

    /// Gives `None` if the scoreboard has no room for the number.
    pub(crate) fn new(number: usize) -> Option<Self> {
        (number < 1 << Self::BITS).then_some(Self(number as u32))
    }
}

#[derive(Clone, Copy, Default)]
struct Site {
    instruction: u32,
    target: Target,
    traffic: Traffic,
    /// In an instruction's first site: where its last untyped access went, and the site for that.
    recent: (DestinationRange, SiteId),
}

/// One subslice's counters for the sites of one kernel.
#[derive(Default)]
pub struct Sites {
    /// [`SiteId::NONE`], the first site of each of [`Kernel::producers`], and then `others`.
    all: Vec<Site>,
    /// The sites of the instructions that have gone to more than one target, by their first sites.
    others: BTreeMap<(SiteId, Target), SiteId>,
}

impl Sites {
    pub fn new(kernel: &Kernel) -> Self {
        let site = |&instruction| Site {
            instruction,
            ..Site::default()
        };
        Self {
            all: [0].iter().chain(&kernel.producers).map(site).collect(),
            others: BTreeMap::new(),
        }
    }

    #[inline(always)]
    pub fn traffic(&mut self, site: SiteId) -> &mut Traffic {
        &mut self.all[site.0 as usize].traffic
    }

    /// The site for the untyped access that `port` has just served, of the instruction whose first
    /// site is `first`. The access's first lane stands for all.
    #[inline(always)]
    pub(super) fn find_access(
        &mut self,
        first: SiteId,
        (access, port): (&Access, &DataPort),
        (ranges, memory): (&ArgumentRanges, &Memory),
    ) -> SiteId {
        let (destination, (near, site)) = (
            Destination::of(access, port),
            self.all[first.0 as usize].recent,
        );
        match near.contains(destination) {
            true => site,
            false => self.find_destination(first, destination, (ranges, memory)),
        }
    }

    #[inline(never)]
    fn find_destination(
        &mut self,
        first: SiteId,
        destination: Destination,
        (ranges, memory): (&ArgumentRanges, &Memory),
    ) -> SiteId {
        let (target, near) = destination.target(ranges, memory);
        let site = self.find(first, target);
        self.all[first.0 as usize].recent = (near, site);
        site
    }

    /// The site for a message to `target`, of the instruction whose first site is `first`.
    #[inline(always)]
    pub(super) fn find(&mut self, first: SiteId, target: Target) -> SiteId {
        match self.all[first.0 as usize].target == target {
            true => first,
            false => self.find_other(first, target),
        }
    }

    #[inline(never)]
    fn find_other(&mut self, first: SiteId, target: Target) -> SiteId {
        let Self { all, others } = self;
        let site = &mut all[first.0 as usize];
        if site.target == Target::None {
            site.target = target;
            return first;
        }
        let site = Site {
            instruction: site.instruction,
            target,
            ..Site::default()
        };
        let Some(next) = SiteId::new(all.len()).filter(|_| first != SiteId::NONE) else {
            return first;
        };
        *others.entry((first, target)).or_insert_with(|| {
            all.push(site);
            next
        })
    }

    pub fn add_to(&self, table: &mut TrafficTable) {
        let sites = self.all.iter().skip(1);
        for site in sites.filter(|site| site.traffic != Traffic::default()) {
            table.add(site.instruction as usize, site.target, site.traffic);
        }
    }
}

/// What the message that `port` has just served went to, unless it is an untyped access.
#[inline(always)]
pub(super) fn target(
    message: &Message,
    port: &DataPort,
    ranges: &ArgumentRanges,
    memory: &Memory,
) -> Target {
    let in_memory = |address| Destination::at(address).target(ranges, memory).0;
    match message {
        Message::Block2d(_) => in_memory(port.first_line()),
        Message::Texels(access) => match access.surface {
            Space::BindingTable(index) => Target::BindingTable(index),
            Space::Bindless(offset) => Target::Bindless(offset),
            Space::Scratch | Space::SurfaceState(_) => Target::Scratch,
            Space::Flat | Space::Stateless | Space::Slm => in_memory(0),
        },
        Message::Graphics(Graphics::Urb(_)) => Target::Urb,
        Message::Graphics(Graphics::TargetWrite(_) | Graphics::TargetRead { .. }) => {
            Target::RenderTarget
        }
        Message::Graphics(Graphics::Interpolate(_)) => Target::Interpolator,
        Message::Fence(_) => Target::Fence,
        _ => Target::Control,
    }
}

/// Counts the `bytes` that a message has moved.
#[inline(always)]
pub(super) fn count_bytes(traffic: &mut Traffic, operation: Operation, bytes: u32) {
    match operation {
        Operation::Load => traffic.bytes_read += u64::from(bytes),
        _ => traffic.bytes_written += u64::from(bytes),
    }
}

/// Counts a message to memory that `port` has just served, and that has been timed. Before that,
/// the port had counted `l1_hits`.
#[inline(always)]
pub(super) fn count_lines(traffic: &mut Traffic, message: &Message, port: &DataPort, l1_hits: u64) {
    // The sampler reads a filter's whole footprint, which no order of lanes can shrink.
    let (operation, bytes, can_coalesce) = match message {
        Message::Memory(access) => (access.operation, port.lane_bytes(), true),
        Message::Block2d(block) => (block.operation(), port.texel_bytes, true),
        Message::Texels(access) => {
            let is_sampled = matches!(access.operation, TexelOp::Sampler { .. });
            (access.effect(), port.texel_bytes, !is_sampled)
        }
        _ => return,
    };
    count_bytes(traffic, operation, bytes);
    // An atomic's cost goes by its lanes, and a 2D prefetch has no bytes to measure by.
    let least = match can_coalesce && !matches!(operation, Operation::Atomic(_)) {
        true => port.lines.min(bytes.div_ceil(LINE as u32)),
        false => 0,
    };
    traffic.lines += u64::from(port.lines);
    traffic.least_lines += u64::from(least);
    traffic.l1_hits += port.counters.l1_hits - l1_hits;
}
