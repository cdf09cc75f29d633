//! Compares what a rebound dispatch writes with what the compiled code writes from the same memory.
//!
//! Both sides have their buffers at the same addresses, so nothing has to be paired, and no
//! difference is too small to count.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_isa::message::AtomicOp;
use eusim_units::{Format, Numeric, to_srgb};

use super::buffers::{Buffers, atomics};
use super::images::Images;
use super::output::{MOST_STEPS, SEEDS};
use super::pair::Pair;
use super::tolerance::plausible_float;
use super::trace::Trace;
use crate::dispatch::{Changes, Executed};
use crate::results::{DifferenceCause, DifferingOutput, Results, ValueDifference, ValuePlace};
use eusim_data::{Element, Number, little_endian};

/// One of a scenario's buffers.
#[derive(Clone)]
pub struct TypedBuffer {
    pub name: String,
    pub bytes: Range<GpuAddress>,
    pub element: Element,
    /// Whether the scenario expects its records in any order.
    pub is_unordered: bool,
}

/// How the bits of an output's values are read.
#[derive(Clone, Copy)]
enum ValueType {
    /// The bits are those of a decoded channel.
    Channel(Format, usize),
    Element(Element),
    Dword,
}

/// The differences within one image or buffer.
#[derive(Default)]
struct Tally {
    written: u64,
    differing: u64,
    left_out: u64,
    largest: Option<ValueDifference>,
}

struct Comparer<'a> {
    /// The compiled code is the good side.
    dispatches: Pair<&'a Executed>,
    typed: &'a [TypedBuffer],
    /// What the compiled code changes with other garbage, another clock and another order of threads.
    variants: Vec<Changes>,
    results: Results,
}

/// `dispatches.good` is the code as compiled.
pub fn compare(dispatches: Pair<&Executed>, typed: &[TypedBuffer]) -> Results {
    let compiled = dispatches.good;
    let scratch = [compiled.scratch_buffers(), dispatches.bad.scratch_buffers()].concat();
    // A buffer that the compiled code lacks is the rebinder's.
    let is_result = |page| (compiled.buffer_at(page)).is_some_and(|own| !scratch.contains(&own));
    let pages = dispatches.map(|own| own.changes.0.iter().filter(|(page, _)| is_result(**page)));
    let results = Results {
        dispatches: 1,
        has_output: pages.good.clone().chain(pages.bad.clone()).next().is_some(),
        ..Results::default()
    };
    if pages.good.eq(pages.bad) {
        return results;
    }

    let (mut traces, mut variants) = (Vec::new(), Vec::new());
    if compiled.is_repeatable {
        traces = Trace::of_first_threads(compiled, MOST_STEPS);
        variants.extend((1..=SEEDS).map(|seed| compiled.with_other_garbage(seed)));
    }
    let mut comparer = Comparer {
        dispatches,
        typed,
        variants,
        results,
    };
    let images = Images::with_storage(dispatches, dispatches.map(|_| &traces[..]));
    comparer.compare_images(images.as_ref());
    let private = Buffers::new(compiled, Changes::default(), &traces).ignored;
    let mut rest = images.map(|own| own.other_changes());
    for changes in [&mut rest.good, &mut rest.bad] {
        let is_private = |page| private.iter().any(|own| own.contains(&page));
        (changes.0).retain(|&page, _| is_result(page) && !is_private(page));
    }
    comparer.compare_buffers(rest.as_ref());
    comparer.results
}

impl Comparer<'_> {
    fn compare_images(&mut self, images: Pair<&Images>) {
        let slices = BTreeMap::from_iter(images.good.changed().chain(images.bad.changed()));
        for (id, slice) in slices {
            let garbage = images.good.garbage_channels(&slice, &self.variants);
            let channels = Vec::from_iter((0..4).filter(|&at| slice.format.widths()[at] > 0));
            let mut tally = Tally::default();
            for pixel in slice.pixels() {
                let texels =
                    (self.dispatches).map(|own| images.good.texel(&own.changes, &slice, pixel));
                let Some(texels) = texels.both().filter(|own| own.good.1 || own.bad.1) else {
                    continue;
                };
                for &channel in &channels {
                    let place = ValuePlace::Pixel {
                        pixel,
                        layer: id.layer,
                        sample: id.sample,
                        channel: (channels.len() > 1).then_some(channel),
                    };
                    let bits = texels.map(|(texel, _)| texel[channel].into());
                    let ty = ValueType::Channel(slice.format, channel);
                    tally.add((ty, bits), place, || garbage[channel]);
                }
            }
            let buffer = self.typed_at(slice.address([0; 2]));
            let is_unordered = buffer.is_some_and(|own| own.is_unordered);
            self.add(id.image.to_string(), tally, is_unordered);
        }
    }

    /// `changes` are those of each side that are results, and no pixels.
    fn compare_buffers(&mut self, changes: Pair<&Changes>) {
        let compiled = self.dispatches.good;
        let mut tallies = BTreeMap::<GpuAddress, Tally>::new();
        for &page in BTreeSet::from_iter(changes.good.0.keys().chain(changes.bad.0.keys())) {
            let typed = self.typed_at(page);
            let start = compiled.buffer_at(page).map_or(page, |own| own.start);
            let (ty, size) = typed.map_or((ValueType::Dword, 4), |own| {
                (ValueType::Element(own.element), own.element.size)
            });
            let read = |changes: &Changes, address| {
                let mut bytes = [0; 8];
                let is_changed = changes.read(compiled, address, &mut bytes[..size]);
                (little_endian(&bytes), is_changed == Some(true))
            };
            let sides = [changes.good, changes.bad].map(|own| own.0.get(&page));
            let is_written = |at: &usize| {
                let mut pages = sides.iter().flatten();
                pages.any(|[before, after]| before[*at..][..size] != after[*at..][..size])
            };
            let length = sides.iter().flatten().map(|[own, _]| own.len()).max();
            let tally = tallies.entry(start).or_default();
            for at in (0..length.unwrap_or(0)).step_by(size).filter(is_written) {
                let address = page + at as u64;
                let bits = (self.dispatches).map(|own| read(&own.changes, address));
                let place = match typed {
                    None => ValuePlace::Dword {
                        offset: address - start,
                    },
                    Some(own) => ValuePlace::Element {
                        index: (address - own.bytes.start) / size as u64,
                    },
                };
                let varies =
                    || (self.variants.iter()).any(|own| read(own, address).0 != bits.good.0);
                tally.add((ty, bits.map(|(bits, _)| bits)), place, varies);
            }
        }
        for (start, tally) in tallies {
            let (name, is_unordered) = match self.typed_at(start) {
                Some(own) => (format!("`{}`", own.name), own.is_unordered),
                None => (format!("the buffer at {start:#x}"), false),
            };
            self.add(name, tally, is_unordered);
        }
    }

    fn typed_at(&self, address: GpuAddress) -> Option<&TypedBuffer> {
        self.typed.iter().find(|own| own.bytes.contains(&address))
    }

    fn add(&mut self, name: String, tally: Tally, is_unordered: bool) {
        self.results.left_out += tally.left_out;
        let (Some(largest), rebound) = (tally.largest, self.dispatches.bad) else {
            return;
        };
        let mut summaries = rebound.kernels.iter().filter_map(|own| own.rebound());
        let cause = if is_unordered {
            DifferenceCause::Order
        } else if summaries.any(|own| own.inexact) {
            DifferenceCause::Rounding
        } else if depends_on_order(self.dispatches.good) {
            DifferenceCause::Order
        } else {
            DifferenceCause::Unexplained
        };
        self.results.add_output(DifferingOutput {
            name,
            cause,
            differing: tally.differing,
            written: tally.written,
            largest: ValueDifference {
                dispatch: rebound.number,
                ..largest
            },
        });
    }
}

/// Whether a dispatch without a race may still compute other results when its threads run in another
/// order. Bindless shaders keep their state on stacks that the dispatcher hands out as they come free.
fn depends_on_order(dispatch: &Executed) -> bool {
    use AtomicOp::{CmpXchg, Fadd, FcmpXchg, Fsub, RevSub, Store};
    !dispatch.is_repeatable
        || atomics(dispatch).any(|(operation, has_result)| {
            has_result || matches!(operation, Store | RevSub | CmpXchg | FcmpXchg | Fadd | Fsub)
        })
}

impl Tally {
    /// Counts a value that either side has changed.
    fn add(
        &mut self,
        (ty, bits): (ValueType, Pair<u64>),
        place: ValuePlace,
        is_garbage: impl FnOnce() -> bool,
    ) {
        self.written += 1;
        if !bits.differs() {
            return;
        }
        if is_garbage() {
            self.left_out += 1;
            return;
        }
        self.differing += 1;
        let numbers = ty.numbers(bits);
        let size = distance(numbers);
        if (self.largest.as_ref()).is_none_or(|known| size > known.size()) {
            let texts = bits
                .zip(numbers)
                .map(|(bits, number)| ty.text(bits, number));
            self.largest = Some(ValueDifference {
                difference: size.is_finite().then_some(size),
                steps: ty.steps(numbers),
                ty: ty.name(),
                compiled: texts.good,
                rebound: texts.bad,
                dispatch: 0,
                place,
            });
        }
    }
}

/// Infinite between a number and what is none, and zero between two NaNs.
fn distance(numbers: Pair<Number>) -> f64 {
    match (numbers.good, numbers.bad) {
        (Number::Integer(good), Number::Integer(bad)) => good.abs_diff(bad) as f64,
        (good, bad) => match (good.float(), bad.float()) {
            (good, bad) if good.is_nan() && bad.is_nan() => 0.0,
            (good, bad) if good.is_nan() || bad.is_nan() => f64::INFINITY,
            (good, bad) => (good - bad).abs(),
        },
    }
}

impl ValueType {
    fn numbers(self, bits: Pair<u64>) -> Pair<Number> {
        let is_float = |bits: u64| plausible_float(bits as u32).is_some();
        let float = |bits: u64| Number::Float(f32::from_bits(bits as u32).into());
        bits.map(|own| match self {
            Self::Element(element) => element.read(&own.to_le_bytes()[..element.size]),
            Self::Channel(format, _) if format.numeric() == Numeric::Sint => {
                Number::Integer((own as i32).into())
            }
            Self::Channel(format, _) if !format.is_integer() => float(own),
            Self::Dword if is_float(bits.good) || is_float(bits.bad) => float(own),
            Self::Channel(..) | Self::Dword => Number::Integer(own.into()),
        })
    }

    fn steps(self, numbers: Pair<Number>) -> Option<u64> {
        let Self::Channel(format, channel) = self else {
            return None;
        };
        let bits = match format.numeric() {
            Numeric::Srgb if channel < 3 => {
                let codes = numbers.map(|own| to_srgb(own.float() as f32));
                return Some(codes.good.abs_diff(codes.bad).into());
            }
            Numeric::Unorm | Numeric::Srgb => format.widths()[channel],
            Numeric::Snorm => format.widths()[channel] - 1,
            _ => return None,
        };
        Some((distance(numbers) * (2f64.powi(bits as i32) - 1.0)).round() as u64)
    }

    fn text(self, bits: u64, number: Number) -> String {
        match (self, number) {
            (Self::Dword, Number::Float(_)) => format!("{bits:#010x} ({number})"),
            (Self::Dword, _) => format!("{bits:#010x}"),
            _ => number.to_string(),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Channel(format, channel) => {
                let numeric = format!("{:?}", format.numeric()).to_lowercase();
                format!("{}-bit {numeric}", format.widths()[channel])
            }
            Self::Element(element) => element.to_string(),
            Self::Dword => "dword".to_owned(),
        }
    }
}
