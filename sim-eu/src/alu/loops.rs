//! The lane loops. Each takes what happens to one lane as a closure, and vectorises around it.

use std::marker::PhantomData;

use super::host::{LaneLoop, as_bits};
use super::lane::{Int, Lane, Truth};
use super::rounding::Rounding;
use crate::flags::FlagBits;
use crate::registers::{
    ALTERNATE_FLOATS, CHOICE, CONTROL, ROUNDING_MODE, bytes_of, first_lanes, get, set,
};

/// Where a loop finds the lanes of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Packed(usize),
    Scalar(usize),
    Constant(u64),
}

/// An [`Input`] as a loop keeps it. A packed one passes the bounds check, and any other fails it, so
/// that the usual case takes one test.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    packed_at: u32,
    input: Input,
}

impl From<Input> for Operand {
    fn from(input: Input) -> Self {
        let packed_at = match input {
            Input::Packed(at) => at as u32,
            _ => u32::MAX,
        };
        Self { packed_at, input }
    }
}

impl Operand {
    #[inline(always)]
    fn load<T: Lane, const N: usize>(&self, file: &[u8]) -> [T; N] {
        let at = self.packed_at as usize;
        if let Some(bytes) = file.get(at..at.wrapping_add(size_of::<[T; N]>())) {
            return bytemuck::pod_read_unaligned(bytes);
        }
        match self.input {
            Input::Constant(bits) => [T::from_raw(bits); N],
            Input::Scalar(at) => [get(file, at); N],
            Input::Packed(_) => unreachable!("the file is padded for its last register's lanes"),
        }
    }
}

impl Input {
    #[inline(always)]
    pub fn lane<T: Lane>(self, file: &[u8], lane: usize) -> T {
        match self {
            Self::Packed(at) => get(file, at + lane * size_of::<T>()),
            Self::Scalar(at) => get(file, at),
            Self::Constant(bits) => T::from_raw(bits),
        }
    }
}

/// Where a loop packs its result.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub at: usize,
    /// The lanes that are written even when off. For a temporary, that is every lane.
    pub forced: u32,
}

impl Output {
    #[inline(always)]
    fn store<T: Lane, const N: usize>(self, file: &mut [u8], mask: u32, values: [T; N]) {
        let mask = mask | self.forced;
        let bytes = &mut file[bytes_of::<[T; N]>(self.at)];
        if mask & first_lanes(N) == first_lanes(N) {
            set(bytes, 0, values);
        } else {
            // Without `black_box` this compiles to a masked store, which stalls the next load of
            // the same bytes.
            std::hint::black_box(bytes.as_mut_ptr());
            let old = get(bytes, 0);
            std::hint::black_box(());
            set(bytes, 0, blend(mask, values, old));
        }
    }
}

/// `std::array::from_fn`, in a form that is sure to be inlined.
#[inline(always)]
fn lanes<T: Lane, const N: usize>(mut lane: impl FnMut(usize) -> T) -> [T; N] {
    let mut values = [T::zeroed(); N];
    for (index, value) in values.iter_mut().enumerate() {
        *value = lane(index);
    }
    values
}

#[inline(always)]
fn blend<T: Lane, const N: usize>(mask: u32, set: [T; N], clear: [T; N]) -> [T; N] {
    lanes(
        #[inline(always)]
        |lane| {
            let keep = u64::from(mask & 1 << lane != 0).wrapping_neg();
            T::from_raw(set[lane].raw() & keep | clear[lane].raw() & !keep)
        },
    )
}

#[inline(always)]
fn load_all<T: Lane, const K: usize, const N: usize>(
    inputs: &[Operand; K],
    file: &[u8],
) -> [[T; N]; 3] {
    [
        inputs[0].load(file),
        if K > 1 {
            inputs[1 % K].load(file)
        } else {
            [T::zeroed(); N]
        },
        if K > 2 {
            inputs[2 % K].load(file)
        } else {
            [T::zeroed(); N]
        },
    ]
}

#[inline(always)]
fn apply<A: Lane, R: Lane, const K: usize, const N: usize>(
    operands: &[[A; N]; 3],
    meaning: &impl Fn([A; K]) -> R,
) -> [R; N] {
    lanes(
        #[inline(always)]
        |lane| {
            meaning(lanes(
                #[inline(always)]
                |operand| operands[operand][lane],
            ))
        },
    )
}

/// What an operation does to one lane of its `K` operands.
pub(super) trait LaneFn<A, R, const K: usize>:
    Fn([A; K]) -> R + Send + Sync + 'static
{
}

impl<A, R, const K: usize, F: Fn([A; K]) -> R + Send + Sync + 'static> LaneFn<A, R, K> for F {}

/// A lane loop for an operation that none of cr0's modes affects.
pub(super) struct Map<A, R, F, const K: usize> {
    pub inputs: [Operand; K],
    pub output: Output,
    pub meaning: F,
    pub types: PhantomData<(A, R)>,
}

impl<A: Lane, R: Lane, F: LaneFn<A, R, K>, const K: usize> LaneLoop for Map<A, R, F, K> {
    #[inline(always)]
    fn run<const N: usize>(&self, file: &mut [u8], mask: u32) {
        let operands = load_all::<A, K, N>(&self.inputs, file);
        self.output
            .store(file, mask, apply(&operands, &self.meaning));
    }
}

/// An operation on one lane under a directed rounding mode, which the host does not run in.
pub(super) type Directed<A, R, const K: usize> = fn([A; K], Rounding) -> R;

/// A lane loop for an operation that obeys cr0's denormal, rounding and alternate modes.
pub(super) struct Arithmetic<A, R, F, const K: usize> {
    pub map: Map<A, R, F, K>,
    pub directed: Option<Directed<A, R, K>>,
    pub takes_magnitudes: bool,
}

impl<A: Lane, R: Lane, F: LaneFn<A, R, K>, const K: usize> Arithmetic<A, R, F, K> {
    #[inline(never)]
    fn run_in_rare_mode(&self, count: usize, file: &mut [u8], mask: u32) {
        let directed = self.directed.zip(Rounding::directed(get(file, CONTROL)));
        let meaning = |operands| match directed {
            Some((directed, mode)) => directed(operands, mode),
            None => (self.map.meaning)(operands),
        };
        let Map { inputs, output, .. } = &self.map;
        each_lane(
            (&inputs.map(|operand| operand.input), self.takes_magnitudes),
            *output,
            count,
            file,
            mask,
            &meaning,
        );
    }
}

impl<A: Lane, R: Lane, F: LaneFn<A, R, K>, const K: usize> LaneLoop for Arithmetic<A, R, F, K> {
    #[inline(always)]
    fn run<const N: usize>(&self, file: &mut [u8], mask: u32) {
        let control: u32 = get(file, CONTROL);
        if ROUNDING_MODE.is_set(control) && self.directed.is_some()
            || ALTERNATE_FLOATS.is_set(control)
        {
            return self.run_in_rare_mode(N, file, mask);
        }
        let mut operands = load_all::<A, K, N>(&self.map.inputs, file);
        for operand in &mut operands[..K] {
            *operand = in_denormal_mode(*operand, control);
        }
        let results = in_denormal_mode(apply(&operands, &self.map.meaning), control);
        self.map.output.store::<R, N>(
            file,
            mask,
            lanes(
                #[inline(always)]
                |lane| results[lane].canonical(),
            ),
        );
    }
}

#[inline(always)]
fn in_denormal_mode<T: Lane, const N: usize>(values: [T; N], control: u32) -> [T; N] {
    if control & T::RETAIN_DENORMALS == T::RETAIN_DENORMALS {
        values
    } else {
        lanes(
            #[inline(always)]
            |lane| values[lane].flushed(),
        )
    }
}

/// The lane loop for operations that do not vectorise. Obeys cr0's denormal and alternate modes.
#[inline(never)]
pub(super) fn each_lane<A: Lane, R: Lane, const K: usize>(
    (inputs, takes_magnitudes): (&[Input; K], bool),
    output: Output,
    count: usize,
    file: &mut [u8],
    mask: u32,
    meaning: &dyn Fn([A; K]) -> R,
) {
    let control: u32 = get(file, CONTROL);
    let mask = if count == 1 {
        mask | output.forced & 1
    } else {
        mask
    };
    let on = || (0..count).filter(|lane| mask >> lane & 1 != 0);
    let mut results = [R::zeroed(); 32];
    for lane in on() {
        let operands = in_denormal_mode(inputs.map(|input| input.lane(file, lane)), control);
        let result = match (ALTERNATE_FLOATS.is_set(control), takes_magnitudes) {
            (false, _) => meaning(operands),
            (true, false) => meaning(operands).alternate_result(),
            (true, true) => meaning(operands.map(A::alternate_source)).alternate_result(),
        };
        [results[lane]] = in_denormal_mode([result.canonical()], control);
    }
    for lane in on() {
        set(file, output.at + lane * size_of::<R>(), results[lane]);
    }
}

/// A comparison. Its outcome goes to [`CHOICE`], and to a flag if there is one.
pub(super) struct Test<A, R, F> {
    pub inputs: [Operand; 2],
    pub holds: F,
    pub inversion: u32,
    pub flag: Option<FlagBits>,
    pub types: PhantomData<fn(A) -> R>,
}

impl<A: Lane, R: Truth + 'static, F: LaneFn<A, R, 2>> LaneLoop for Test<A, R, F> {
    #[inline(always)]
    fn run<const N: usize>(&self, file: &mut [u8], mask: u32) {
        let control: u32 = get(file, CONTROL);
        let a = in_denormal_mode::<A, N>(self.inputs[0].load(file), control);
        let b = in_denormal_mode::<A, N>(self.inputs[1].load(file), control);
        let holds = lanes::<u32, N>(
            #[inline(always)]
            |lane| (self.holds)([a[lane], b[lane]]).into_dword(),
        );
        let outcome = as_bits(holds) ^ self.inversion;
        set(file, CHOICE, outcome);
        if let Some(flag) = self.flag {
            flag.write(file, outcome, mask);
        }
    }
}

/// A lane loop that picks the first input where the lane's bit of [`CHOICE`] is set, and otherwise
/// the second.
pub(super) struct Choose<T> {
    pub inputs: [Operand; 2],
    pub output: Output,
    pub types: PhantomData<T>,
}

impl<T: Lane> LaneLoop for Choose<T> {
    #[inline(always)]
    fn run<const N: usize>(&self, file: &mut [u8], mask: u32) {
        let [a, b, _] = load_all::<T, 2, N>(&self.inputs, file);
        self.output
            .store(file, mask, blend(get(file, CHOICE), a, b));
    }
}

/// A narrow or strided write: each lane is a bit field of a packed container `C`.
pub(super) struct Insert<T, C> {
    pub input: Operand,
    pub output: Output,
    pub shift: u32,
    pub field: C,
    pub types: PhantomData<T>,
}

impl<T: Int, C: Int> LaneLoop for Insert<T, C> {
    #[inline(always)]
    fn run<const N: usize>(&self, file: &mut [u8], mask: u32) {
        let values: [T; N] = self.input.load(file);
        let old: [C; N] = get(file, self.output.at);
        let merged: [C; N] = lanes(
            #[inline(always)]
            |lane| {
                let moved =
                    C::from_raw(values[lane].raw()).shifted_left(C::from_raw(self.shift.into()));
                old[lane] & !self.field | moved & self.field
            },
        );
        self.output.store(file, mask, merged);
    }
}

/// Packs the elements at any `offsets` into the temporary at `at`.
pub(super) struct Gather<T, F> {
    pub offsets: [u16; 32],
    pub at: usize,
    pub extend: F,
    pub types: PhantomData<T>,
}

impl<T: Int, F: Fn(T) -> T + Send + Sync + 'static> LaneLoop for Gather<T, F> {
    #[inline(always)]
    fn run<const N: usize>(&self, file: &mut [u8], _: u32) {
        let values: [T; N] = lanes(
            #[inline(always)]
            |lane| (self.extend)(get(file, self.offsets[lane].into())),
        );
        set(file, self.at, values);
    }
}
