//! Decides whether two dispatches have the same output, wherever their buffers lie and whatever
//! garbage they leave.

use eusim_core::dispatch::GpuAddress;

use super::buffers::{self, Buffers};
use super::code::Alignments;
use super::comparison::Output;
use super::images;
use super::pair::Pair;
use super::tolerance::Tolerance;
use super::trace::Trace;
use crate::dispatch::{self, Changes, Executed};

/// The good dispatch is repeated with this many other seeds, to see which outputs are garbage.
pub(super) const SEEDS: u64 = 2;
/// The instructions of each stage's first thread in which its buffers and images are looked for.
pub(super) const MOST_STEPS: usize = 1 << 14;

pub(super) enum Verdict {
    Same,
    Rounded,
    Differs(Output, Pair<Option<Target>>),
}

/// The part of an output by which to find the thread that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Pixel([u32; 2]),
    Dword(GpuAddress),
}

impl Verdict {
    /// This verdict, unless a later part of the output has a worse one.
    pub fn or_else(self, later: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Differs(..) => self,
            _ => match later() {
                Self::Same => self,
                worse => worse,
            },
        }
    }
}

/// `has_rounded` says whether an earlier pair of dispatches has differed by rounding.
pub(super) fn compare(
    dispatches: Pair<&Executed>,
    alignments: &Alignments,
    has_rounded: bool,
) -> Verdict {
    if let Some(halt) = &dispatches.bad.halt {
        let message = halt.message.clone();
        return Verdict::Differs(Output::Stop { message }, Pair::default());
    }
    let is_recompiled = alignments.is_recompiled();
    let tolerance = match (has_rounded, alignments.may_round()) {
        (true, _) => Tolerance::Inherited,
        (_, true) => Tolerance::Rounding,
        _ => Tolerance::Exact,
    };
    let judge = |variants: &[Changes], traces: Pair<&[Trace]>| {
        let images = images::Images::with_storage(dispatches, traces);
        images::compare(images.as_ref(), variants, tolerance).or_else(|| {
            let buffers = (dispatches.zip(images.as_ref()).zip(traces))
                .map(|((own, images), traces)| Buffers::new(own, images.other_changes(), traces));
            buffers::compare(buffers, variants, (tolerance, is_recompiled))
        })
    };
    // The first look needs no repeats, and settles most pairs.
    match judge(&[], Pair::default()) {
        Verdict::Differs(..) if dispatches.good.is_repeatable && dispatches.bad.is_repeatable => {
            let variants = (1..=SEEDS).map(|seed| dispatches.good.with_other_garbage(seed));
            let traces = dispatches.map(|own| Trace::of_first_threads(own, MOST_STEPS));
            judge(
                &Vec::from_iter(variants),
                traces.as_ref().map(Vec::as_slice),
            )
        }
        verdict => verdict,
    }
}

pub(super) fn reads_clock(dispatch: &Executed) -> bool {
    (dispatch.kernels.iter()).any(|own| dispatch::reads_clock(&own.program))
}

impl Changes {
    /// The `length` bytes at `address`, before and after, if their page has changed.
    pub(super) fn at(&self, address: GpuAddress, length: usize) -> Option<[&[u8]; 2]> {
        let (start, [before, after]) = self.0.range(..=address).next_back()?;
        let within = usize::try_from(address - start).ok()?;
        let bytes = within..within.checked_add(length)?;
        Some([before.get(bytes.clone())?, after.get(bytes)?])
    }

    /// Fills `bytes` with what `dispatch` leaves at `address`, given that these are its changes.
    /// Returns whether the bytes have changed, or `None` if they are in no buffer.
    pub(super) fn read(
        &self,
        dispatch: &Executed,
        address: GpuAddress,
        bytes: &mut [u8],
    ) -> Option<bool> {
        match self.at(address, bytes.len()) {
            Some([before, after]) => {
                bytes.copy_from_slice(after);
                Some(before != after)
            }
            None => dispatch.memory.read(address, bytes).ok().map(|()| false),
        }
    }
}
