//! The timing of a subslice's memory accesses: its port, its SLM banks, its caches and its sampler.

mod code;

use eusim_core::limiter::Resource;
use eusim_core::machine::{Atomics, Cache, Machine};
use eusim_isa::message::{Access, Block2d, Caching, Fence, Operation, Shape, TexelAccess, TexelOp};

pub use self::code::CodeLine;
use super::cache::{Claim, Tags};
use super::l3::{L3Access, LineRequest};
use super::outgoing::{Found, Message, Outgoing, Unit};
use super::throttle::Throttle;
use super::{Caches, Cycle, L3, LocalCache, atomics};
use crate::DataPort;
use crate::memory::LINE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    At(Cycle),
    /// The time depends on the L3. [`MemoryPath::settle`] reports it later.
    Pending,
}

/// Marks the `filled` time of a cached line that the L3 has yet to answer. The other bits are the
/// line's index among the outgoing ones.
const REQUESTED: Cycle = 1 << 63;

/// The L3 takes the messages of all subslices in the order of their sending, to within this many
/// cycles.
const ARBITRATION_PERIOD: Cycle = 16;

/// The state of a [`LocalCache`].
struct Local {
    tags: Tags,
    /// The cache's rate, in bytes.
    banks: Throttle,
    latency: Cycle,
}

/// How a message's lines travel.
#[derive(Clone, Copy)]
struct Route {
    operation: Operation,
    /// The cache that a load looks in, if the machine has it.
    through: Option<LocalCache>,
    bytes: u32,
    /// The cycle in which the message left its EU.
    sent: Cycle,
}

/// Times a subslice's messages. `T` identifies the owner of a pending response to the caller.
pub struct MemoryPath<T> {
    port: Throttle,
    port_bytes: u32,
    /// The rate of block messages, which is at most the port's.
    block_bytes: u32,
    /// SLM's rate, in units of which an access to all banks takes `atomics.slm_lanes_per_cycle`, and
    /// a lane's atomic `slm_ports`.
    slm: Throttle,
    slm_ports: u32,
    slm_banks: u32,
    slm_latency: Cycle,
    atomics: Atomics,
    caches: [Option<Local>; LocalCache::ALL.len()],
    sampler: Throttle,
    sampler_fills: Throttle,
    buffer_lookups: u32,
    outgoing: Outgoing<T>,
}

impl<T> MemoryPath<T> {
    /// The path of subslice `number` at the start of a job, with the lines that earlier jobs have
    /// left in `caches`.
    pub fn resume(machine: &Machine, caches: &mut Caches, number: usize) -> Self {
        let mut left = (caches.subslices.get_mut(number).map(std::mem::take)).unwrap_or_default();
        let of_lines = |own: &Cache| {
            let bytes_per_cycle = own.banks * own.ports * LINE as u32;
            (own.size, own.ways, bytes_per_cycle, own.latency)
        };
        let local = |cache: LocalCache| {
            let (size, ways, bytes_per_cycle, latency) = match cache {
                LocalCache::L1 => machine.l1.as_ref().map(of_lines)?,
                LocalCache::Sampler => of_lines(&machine.sampler.cache),
                // Its rate is not limited, and a hit's latency is a part of a branch's.
                LocalCache::Instruction => (machine.instruction_cache.as_ref())
                    .map(|own| (own.size, own.ways, u32::MAX, 0))?,
                LocalCache::Constant => (machine.constant_cache.as_ref())
                    .map(|own| (own.size, own.ways, own.bytes_per_cycle, own.latency))?,
            };
            Some(Local {
                tags: (left[cache as usize].take()).unwrap_or_else(|| Tags::new(size, ways)),
                banks: Throttle::new(bytes_per_cycle),
                latency: latency.into(),
            })
        };
        let port_bytes = machine.subslice.port_bytes_per_cycle;
        Self {
            port: Throttle::new(port_bytes),
            port_bytes,
            block_bytes: (machine.subslice.block_bytes_per_cycle)
                .map_or(port_bytes, |own| own.min(port_bytes)),
            slm: Throttle::new(machine.slm.ports * machine.atomics.slm_lanes_per_cycle),
            slm_ports: machine.slm.ports,
            slm_banks: machine.slm.banks,
            slm_latency: machine.slm.latency.into(),
            atomics: machine.atomics.clone(),
            caches: LocalCache::ALL.map(local),
            sampler: Throttle::new(machine.sampler.lookups_per_cycle),
            sampler_fills: Throttle::new(machine.sampler.fills_per_cycle),
            buffer_lookups: machine.sampler.buffer_lookups,
            outgoing: Outgoing::new(machine.subslice.outstanding_lines),
        }
    }

    /// Leaves the lines in `caches`, for the next job.
    pub fn suspend(&mut self, caches: &mut Caches, number: usize) {
        if caches.subslices.len() <= number {
            caches.subslices.resize_with(number + 1, Default::default);
        }
        caches.subslices[number] = std::mem::take(&mut self.caches).map(|cache| {
            let mut tags = cache?.tags;
            tags.end_job();
            Some(tags)
        });
    }

    fn has(&self, cache: LocalCache) -> bool {
        self.caches[cache as usize].is_some()
    }

    /// The cycles that SLM takes for `bytes` if no two of them meet in a bank.
    #[inline(always)]
    pub fn least_slm_cycles(&self, bytes: u32) -> u32 {
        (bytes + 4 * self.slm_banks - 1) >> 2 >> self.slm_banks.trailing_zeros()
    }

    /// Times the message to SLM that `port` has just served. Gives the cycle in which SLM has
    /// served it, when the response arrives, and the cycles that were lost to conflicts.
    #[inline(always)]
    pub fn send_to_slm(
        &mut self,
        port: &mut DataPort,
        access: &Access,
        period: Cycle,
        now: Cycle,
    ) -> (Cycle, Response, u32) {
        let least = self.least_slm_cycles(port.lane_bytes());
        let bank_cycles = port.bank_cycles(access, self.slm_banks).unwrap_or(least);
        let conflicts = bank_cycles.saturating_sub(least);
        port.counters.slm_conflict_cycles += u64::from(conflicts);
        let per_access = self.atomics.slm_lanes_per_cycle;
        let mut units = bank_cycles * per_access;
        if let Operation::Atomic(op) = access.operation {
            // The lanes of one address wait for one another.
            let repeats = match conflicts {
                0 => 0,
                _ => (port.most_sharers() - 1) * self.atomics.slm_repeat_cycles,
            };
            let lanes = port.lanes_on() * atomics::weight(op);
            units = units.max((lanes + repeats * per_access) * self.slm_ports);
        }
        let served = self.slm.serve(period, now, units);
        (served, Response::At(served + self.slm_latency), conflicts)
    }

    /// Times the untyped message to memory that `port` has just served, whose payload left the EU
    /// at `now`. Gives the cycle in which the subslice has taken it, and when the response arrives.
    #[inline(always)]
    pub fn send(
        &mut self,
        port: &mut DataPort,
        access: &Access,
        period: Cycle,
        now: Cycle,
        owner: T,
    ) -> (Cycle, Response) {
        let bytes = match port.lane_bytes() {
            bytes if matches!(access.shape, Shape::Block { .. }) => {
                bytes * self.port_bytes / self.block_bytes
            }
            bytes if self.has(LocalCache::L1) => bytes,
            bytes => bytes.max(port.lines_by_pass(access) * LINE as u32),
        };
        let route = Route {
            operation: access.operation,
            through: match access.caching {
                Caching::Constant if self.has(LocalCache::Constant) => Some(LocalCache::Constant),
                Caching::Constant | Caching::L1 => Some(LocalCache::L1),
                Caching::Uncached => None,
            },
            bytes,
            sent: now,
        };
        self.send_lines(port, route, period, now, owner)
    }

    /// Like [`Self::send`], for a 2D block message.
    pub fn send_block2d(
        &mut self,
        port: &mut DataPort,
        message: &Block2d,
        period: Cycle,
        now: Cycle,
        owner: T,
    ) -> (Cycle, Response) {
        let route = Route {
            operation: message.operation(),
            through: (!message.bypass_l1).then_some(LocalCache::L1),
            bytes: port.texel_bytes,
            sent: now,
        };
        self.send_lines(port, route, period, now, owner)
    }

    /// Like [`Self::send`], for a sampler, typed or media block message.
    pub fn send_texels(
        &mut self,
        port: &mut DataPort,
        access: &TexelAccess,
        period: Cycle,
        now: Cycle,
        owner: T,
    ) -> (Cycle, Response) {
        let (through, taken) = match access.operation {
            TexelOp::Sampler { .. } => {
                let each = if port.sampler.read_buffer {
                    self.buffer_lookups
                } else {
                    1
                };
                let served = self.sampler.serve(period, now, each * port.sampler.lookups);
                (LocalCache::Sampler, served)
            }
            _ => (LocalCache::L1, now),
        };
        let route = Route {
            operation: access.effect(),
            through: Some(through),
            bytes: port.texel_bytes,
            sent: now,
        };
        self.send_lines(port, route, period, taken, owner)
    }

    /// The cycle in which the data port has moved the `bytes` of a message to or from the URB.
    pub fn send_urb(&mut self, bytes: u32, period: Cycle, now: Cycle) -> Cycle {
        self.outgoing.urb_lines += bytes.div_ceil(LINE as u32);
        self.port.serve(period, now, bytes)
    }

    /// Like [`Self::send`], for a fence whose thread's earlier accesses are done. One that
    /// invalidates the L1 keeps the data port to itself meanwhile.
    pub fn send_fence(
        &mut self,
        fence: Fence,
        machine: &Machine,
        period: Cycle,
        now: Cycle,
    ) -> (Cycle, Response) {
        let latency = machine.subslice.fence_latency;
        let (taken, done) = match &mut self.caches[LocalCache::L1 as usize] {
            Some(l1) if fence.invalidates_l1 => {
                l1.tags.invalidate();
                let bytes = latency.saturating_mul(self.port_bytes);
                let served = self.port.serve(period, now, bytes);
                (served, served)
            }
            _ => (now, now + Cycle::from(latency)),
        };
        let beyond = if fence.reaches_l3 {
            machine.l3.latency
        } else {
            0
        };
        (taken, Response::At(done + Cycle::from(beyond)))
    }

    #[inline]
    fn send_lines(
        &mut self,
        port: &mut DataPort,
        mut route: Route,
        period: Cycle,
        now: Cycle,
        owner: T,
    ) -> (Cycle, Response) {
        let Outgoing {
            requests, merged, ..
        } = &mut self.outgoing;
        let (first, merged_before) = (requests.len(), merged.len());
        let usage = if let Operation::Atomic(op) = route.operation {
            route.bytes *= atomics::weight(op);
            atomics::request_lines(port.atomic_addresses(), op, &self.atomics, requests);
            L3Access::Atomic
        } else {
            // Lanes mostly rise, and a line above all before it needs no search.
            let mut above = 0;
            for &line in &port.touched {
                if line.0 >= above || !requests[first..].iter().any(|own| own.line == line) {
                    requests.push(line.into());
                    above = above.max(line.0 + 1);
                }
            }
            match route.operation {
                Operation::Load => L3Access::Read,
                _ => L3Access::Write,
            }
        };
        let count = requests.len() - first;
        port.lines = count as u32;
        let (mut left, mut earliest) = (now, now);
        let fills = route.through.filter(|_| usage == L3Access::Read);
        if let Some(cache) = fills.and_then(|cache| self.caches[cache as usize].as_mut()) {
            let mut misses = first;
            for index in first..first + count {
                let request = requests[index];
                // A miss takes its way at once, so later loads of the line wait for the same fill.
                match cache.tags.claim(request.line, false) {
                    (way, Claim::Miss { .. }) => {
                        way.filled = REQUESTED | misses as Cycle;
                        requests[misses] = request;
                        misses += 1;
                    }
                    (way, Claim::Hit) if way.filled >= REQUESTED => {
                        merged.push((way.filled - REQUESTED) as usize)
                    }
                    (way, Claim::Hit) => earliest = earliest.max(way.filled),
                }
            }
            port.counters.l1_hits += (first + count - misses) as u64;
            requests.truncate(misses);
            // A line that misses takes its bank once more, for the fill.
            let accesses = count + misses - first;
            left = cache.banks.serve(period, now, (accesses * LINE) as u32);
        }
        let (lines, merged) = (requests.len() - first, merged.len() - merged_before);
        let cache = route.through.unwrap_or(LocalCache::L1);
        let latency =
            (self.caches[cache as usize].as_ref()).map_or(self.slm_latency, |own| own.latency);
        // The sampler bypasses the data port, and its filtering latency applies to misses too.
        let unit = if cache == LocalCache::Sampler {
            if lines > 0 {
                left = left.max(self.sampler_fills.serve(period, now, lines as u32));
            }
            Unit::Sampler
        } else {
            let moved = route.bytes.max((lines * LINE) as u32);
            left = left.max(self.port.serve(period, now, moved));
            Unit::DataPort
        };
        earliest = earliest.max(left + latency);
        if lines + merged == 0 {
            return (left, Response::At(earliest));
        }
        self.outgoing.messages.push(Message {
            owner,
            sent: route.sent,
            left: match unit {
                Unit::Sampler => left + latency,
                _ => left,
            },
            earliest,
            lines,
            merged,
            usage,
            unit,
            fills,
        });
        (left, Response::Pending)
    }

    /// The cycles for which each unit has worked by `now`.
    pub fn busy_by(&self, now: Cycle) -> [(Resource, Cycle); 5] {
        let busy = |cache: LocalCache| {
            (self.caches[cache as usize].as_ref()).map_or(0, |own| own.banks.busy_by(now))
        };
        let sampler = self
            .sampler
            .busy_by(now)
            .max(self.sampler_fills.busy_by(now));
        let sampler = sampler.max(busy(LocalCache::Sampler));
        [
            (Resource::Sampler, sampler),
            (Resource::Slm, self.slm.busy_by(now)),
            (Resource::L1, busy(LocalCache::L1)),
            (Resource::ConstantCache, busy(LocalCache::Constant)),
            (Resource::DataPort, self.port.busy_by(now)),
        ]
    }

    pub fn is_settled(&self) -> bool {
        self.outgoing.messages.is_empty()
    }

    /// Takes the pending messages of all `paths`, which were sent from `start` on, through the L3.
    /// Each path must then [settle](Self::settle).
    pub fn forward(paths: &mut [&mut Self], l3: &mut L3, start: Cycle) {
        for path in &mut *paths {
            l3.prefetch(&path.outgoing.requests);
            let urb_lines = std::mem::take(&mut path.outgoing.urb_lines);
            if urb_lines > 0 {
                let moved = l3.access_urb(start, urb_lines);
                (path.port).hold_until(moved.saturating_sub(l3.longest_unloaded_latency()));
            }
        }
        let first_sent = |paths: &[&mut Self]| {
            let each = paths.iter().filter_map(|path| path.outgoing.next_sent());
            each.min()
        };
        let (mut first, mut period) = (start as usize / ARBITRATION_PERIOD as usize, start);
        while let Some(sent) = first_sent(paths) {
            // An EU's port may hold a message back until the next window, whose other messages
            // are still to come and must not find the time before it gone.
            period = sent.clamp(period, start + l3.hit_latency());
            // The first in line changes, so that no subslice is favoured.
            first = (first + 1) % paths.len();
            for number in (first..paths.len()).chain(0..first) {
                (paths[number].outgoing).forward(l3, period, sent + ARBITRATION_PERIOD);
            }
        }
    }

    /// The owner of each message that has just been forwarded, with where its lines were found.
    pub fn found(&self) -> impl Iterator<Item = (&T, Found)> {
        self.outgoing.found()
    }

    /// Tells each pending message's owner when it is answered.
    pub fn settle(&mut self, answer: impl FnMut(T, Cycle)) {
        let fill = |cache: LocalCache, (index, request): (usize, LineRequest), arrival| {
            if let Some(cache) = &mut self.caches[cache as usize]
                && let Some(way) = cache.tags.find(request.line)
                && way.filled == REQUESTED | index as Cycle
            {
                way.filled = arrival;
            }
        };
        self.outgoing.settle(fill, answer);
        (self.port).hold_until(self.outgoing.blocked_until(Unit::DataPort));
        if let Some(cache) = &self.caches[LocalCache::Sampler as usize] {
            let blocked_until = self.outgoing.blocked_until(Unit::Sampler);
            (self.sampler).hold_until(blocked_until.saturating_sub(cache.latency));
        }
    }
}
