//! Compares what two dispatches leave in their buffers, which lie at other addresses in each run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_core::state::Stage;
use eusim_isa::analysis::Value;
use eusim_isa::message::{Access, AtomicOp, Message, Operation, TexelAccess, TexelOp};
use itertools::Itertools;

use super::comparison::Output;
use super::operands::{Footprint, Operand, Place};
use super::output::{Target, Verdict, reads_clock};
use super::pair::Pair;
use super::payload;
use super::tolerance::{Agreement, Tolerance};
use super::trace::Trace;
use crate::dispatch::{ADDRESS_MASK, Changes, Executed, Work};

/// What a dispatch changes of one buffer.
struct Region {
    start: GpuAddress,
    /// The changed dwords, as runs of offsets from the start.
    runs: Vec<Range<u64>>,
}

impl Region {
    fn offsets(&self) -> impl Iterator<Item = u64> {
        self.runs.iter().flat_map(|run| run.clone().step_by(4))
    }
}

/// What one dispatch does to memory other than its images.
pub(super) struct Buffers<'a> {
    dispatch: &'a Executed,
    changes: Changes,
    /// The buffers that hold no result: scratch space and private memory.
    pub ignored: Vec<Range<GpuAddress>>,
    /// The addresses at which the program's buffers start inside the driver's larger ones.
    starts: BTreeSet<GpuAddress>,
}

impl<'a> Buffers<'a> {
    /// `traces` are of each stage's first thread, or none.
    pub fn new(dispatch: &'a Executed, changes: Changes, traces: &[Trace]) -> Self {
        let mut buffers = Self {
            dispatch,
            changes,
            ignored: dispatch.scratch_buffers(),
            starts: BTreeSet::new(),
        };
        buffers.study(traces);
        buffers
    }

    /// Learns how the program uses the driver's buffers. Private memory is known by addresses that
    /// depend on the thread's slot.
    fn study(&mut self, traces: &[Trace]) {
        let dispatch = self.dispatch;
        if let Work::Draw(draw) = &dispatch.work {
            let streams = draw.stream_output.buffers.iter().flatten();
            (self.starts).extend(streams.map(|own| own.buffer.address & ADDRESS_MASK));
        }
        for trace in traces {
            let starts = payload::pointers(trace).chain(trace.surface_bases());
            self.starts.extend(starts.map(|own| own & ADDRESS_MASK));
            if trace.thread.stage != Stage::Cs {
                continue;
            }
            for store in trace.stores().unique_by(|own| trace.steps[own.step].index) {
                if let Some(Place::Memory(address)) = trace.place(store)
                    && payload::is_addressed_by_slot(trace, store)
                {
                    self.ignored.extend(dispatch.buffer_at(address));
                }
            }
        }
    }

    fn dword(&self, changes: &Changes, address: GpuAddress) -> Option<u32> {
        let mut bytes = [0; 4];
        changes.read(self.dispatch, address, &mut bytes)?;
        Some(u32::from_le_bytes(bytes))
    }

    fn regions(&self) -> Vec<Region> {
        let mut regions = BTreeMap::<_, Vec<Range<u64>>>::new();
        for (&page, [before, after]) in &self.changes.0 {
            let buffer = self.dispatch.buffer_at(page);
            let Some(buffer) = buffer.filter(|own| !self.ignored.contains(own)) else {
                continue;
            };
            let dwords = (page..)
                .step_by(4)
                .zip(before.chunks(4).zip(after.chunks(4)));
            for (address, _) in dwords.filter(|(_, (before, after))| before != after) {
                let start = self.starts.range(buffer.start..=address).next_back();
                let start = start.map_or(buffer.start, |start| start & !3);
                let (runs, offset) = (regions.entry(start).or_default(), address - start);
                match runs.last_mut().filter(|run| run.end == offset) {
                    Some(run) => run.end += 4,
                    None => runs.push(offset..offset + 4),
                }
            }
        }
        Vec::from_iter((regions.into_iter()).map(|(start, runs)| Region { start, runs }))
    }

    /// If the qword around `address` is a pointer, its offset in the buffer that it points into.
    fn pointee(&self, address: GpuAddress) -> Option<u64> {
        let mut bytes = [0; 8];
        self.changes.read(self.dispatch, address & !7, &mut bytes)?;
        let pointer = u64::from_le_bytes(bytes);
        (self.dispatch.offset_in_buffer(pointer)).filter(|_| pointer > u32::MAX.into())
    }

    fn sorted_values(&self, region: &Region) -> Vec<Option<u32>> {
        let values = region
            .offsets()
            .map(|at| self.dword(&self.changes, region.start + at));
        values.sorted_unstable().collect()
    }
}

struct Comparer<'a> {
    sides: Pair<Buffers<'a>>,
    /// The good dispatch's changes under other garbage.
    variants: &'a [Changes],
    tolerance: Tolerance,
    /// Whether the same values in another order count as the same output.
    is_unordered: bool,
    /// Whether a dword that varies must be written all the same. This holds for a timestamp, but
    /// not for padding.
    needs_every_write: bool,
}

pub(super) fn compare(
    sides: Pair<Buffers>,
    variants: &[Changes],
    (tolerance, is_recompiled): (Tolerance, bool),
) -> Verdict {
    let comparer = Comparer {
        is_unordered: is_recompiled && takes_turns(sides.good.dispatch),
        needs_every_write: !is_recompiled && reads_clock(sides.good.dispatch),
        sides,
        variants,
        tolerance,
    };
    comparer.compare()
}

/// Each atomic operation in the dispatch's code, and whether it returns a result.
pub(super) fn atomics(dispatch: &Executed) -> impl Iterator<Item = (AtomicOp, bool)> {
    dispatch.kernels.iter().flat_map(|kernel| {
        let all = kernel.program.instructions.iter();
        all.filter(|(_, own)| own.send.is_some())
            .filter_map(|(_, own)| {
                let footprint =
                    Footprint::new(kernel.layout.generation, own, &|_, _| Value::exactly(0));
                let operation = match footprint.message? {
                    Message::Memory(Access {
                        operation: Operation::Atomic(own),
                        ..
                    })
                    | Message::Texels(TexelAccess {
                        operation:
                            TexelOp::Typed {
                                operation: Operation::Atomic(own),
                                ..
                            },
                        ..
                    }) => own,
                    _ => return None,
                };
                Some((operation, footprint.operands.iter().any(Operand::is_result)))
            })
    })
}

/// Whether any kernel uses the result of an atomic, which depends on the order in which lanes run.
fn takes_turns(dispatch: &Executed) -> bool {
    atomics(dispatch).any(|(_, has_result)| has_result)
}

impl Comparer<'_> {
    /// Pairs each region with the other side's that is most like it, and judges the pairs.
    fn compare(&self) -> Verdict {
        let regions = self.sides.as_ref().map(Buffers::regions);
        let mut rest = Vec::from_iter(&regions.bad);
        let (mut verdict, mut unmatched) = (Verdict::Same, Vec::new());
        for good in &regions.good {
            let matching = rest.iter().enumerate().find_map(|(at, &bad)| {
                let own = self.compare_regions(Pair { good, bad }.map(Some));
                (!matches!(own, Verdict::Differs(..))).then_some((at, own))
            });
            match matching {
                Some((at, own)) => {
                    rest.remove(at);
                    verdict = verdict.or_else(|| own);
                }
                None => unmatched.push(good),
            }
        }
        let pairs = unmatched.into_iter().map(|good| {
            let alike = rest.iter().position(|bad| bad.runs == good.runs);
            let bad = (!rest.is_empty()).then(|| rest.remove(alike.unwrap_or(0)));
            let good = Some(good);
            Pair { good, bad }
        });
        let mut pairs = Vec::from_iter(pairs);
        pairs.extend(rest.into_iter().map(|bad| Pair {
            good: None,
            bad: Some(bad),
        }));
        (pairs.into_iter()).fold(verdict, |all, own| {
            all.or_else(|| self.compare_regions(own))
        })
    }

    fn is_garbage(&self, address: GpuAddress) -> bool {
        let good = &self.sides.good;
        let own = good.dword(&good.changes, address);
        (self.variants.iter()).any(|variant| good.dword(variant, address) != own)
    }

    /// A dword that neither dispatch changes is not compared.
    fn compare_regions(&self, regions: Pair<Option<&Region>>) -> Verdict {
        let sides = self.sides.as_ref();
        let offsets = regions.map(|own| own.into_iter().flat_map(Region::offsets));
        let offsets = offsets.good.merge_join_by(offsets.bad, Ord::cmp);
        let (mut first, mut count, mut verdict) = (None, 0, Verdict::Same);
        for changed in offsets {
            let is_excusable = changed.has_right() || !self.needs_every_write;
            let offset = changed.into_left();
            let address = regions.map(|own| Some(own?.start + offset));
            let values = (sides.zip(address)).map(|(own, at)| own.dword(&own.changes, at?));
            let agreement = (values.both()).map(|own| self.tolerance.dwords([own.good, own.bad]));
            let point_alike = || {
                let offsets = (sides.zip(address)).map(|(own, at)| own.pointee(at?));
                offsets.both().is_some_and(|own| !own.differs())
            };
            match agreement {
                Some(Agreement::Same) => {}
                Some(Agreement::Rounded) => verdict = Verdict::Rounded,
                _ if is_excusable && address.good.is_some_and(|at| self.is_garbage(at)) => {}
                _ if point_alike() => {}
                _ => (first, count) = (first.or(Some((offset, address, values))), count + 1),
            }
        }
        let is_permuted = |regions| {
            !(sides
                .zip(regions)
                .map(|(own, region)| own.sorted_values(region)))
            .differs()
        };
        let first =
            first.filter(|_| !(self.is_unordered && regions.both().is_some_and(is_permuted)));
        first.map_or(verdict, |(offset, address, values)| {
            let output = Output::Memory {
                address,
                offset,
                values,
                count,
            };
            Verdict::Differs(output, address.map(|own| own.map(Target::Dword)))
        })
    }
}
