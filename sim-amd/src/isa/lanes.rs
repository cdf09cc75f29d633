//! The loop over a wave's lanes, which gives a vector operation its operands in their own types.

use half::f16;

use super::operand::Type;

/// One vector register. A wave of 32 lanes uses the first half.
pub type Row = [u32; 64];

pub struct Inputs<'a> {
    /// Each source's lower and upper dwords. A lane mask has 0 or all ones for each lane.
    pub rows: [[&'a Row; 2]; 3],
    pub lanes: usize,
    pub saturates: bool,
    /// The outcomes for which a comparison holds: 1 less, 2 equal, 4 greater and 8 unordered.
    pub predicate: u8,
}

pub struct Outputs {
    pub rows: [Row; 2],
    /// Each lane's bit of the resulting mask.
    pub flags: [u8; 64],
}

pub trait Source {
    const TYPE: Type;
    fn of(low: u32, high: u32) -> Self;
}

pub trait Output {
    const TYPE: Option<Type>;
    const HAS_MASK: bool = false;
    /// The result's bits, and its flag.
    fn bits(self, saturates: bool) -> (u64, bool);
}

macro_rules! values {
    ($($ty:ty, $name:ident, $from:expr, $to:expr;)+) => {$(
        impl Source for $ty {
            const TYPE: Type = Type::$name;
            #[inline(always)]
            fn of(low: u32, high: u32) -> Self {
                const FROM: fn(u64) -> $ty = $from;
                FROM(match Type::$name.bits() {
                    64 => u64::from(high) << 32 | u64::from(low),
                    _ => low.into(),
                })
            }
        }

        impl Output for $ty {
            const TYPE: Option<Type> = Some(Type::$name);
            #[inline(always)]
            fn bits(self, _: bool) -> (u64, bool) {
                const TO: fn($ty) -> u64 = $to;
                (TO(self), false)
            }
        }
    )+};
}

// Every NaN result is the same NaN, since hosts differ in which one they give.
values! {
    u16, B16, |bits| bits as u16, |own| own.into();
    i16, B16, |bits| bits as i16, |own| (own as u16).into();
    u32, B32, |bits| bits as u32, |own| own.into();
    i32, B32, |bits| bits as i32, |own| (own as u32).into();
    u64, B64, |bits| bits, |own| own;
    i64, I64, |bits| bits as i64, |own| own as u64;
    f16, F16, |bits| f16::from_bits(bits as u16),
        |own| if own.is_nan() { 0x7e00 } else { own.to_bits().into() };
    f32, F32, |bits| f32::from_bits(bits as u32),
        |own| u64::from(if own.is_nan() { 0x7fc0_0000 } else { own.to_bits() });
    f64, F64, f64::from_bits, |own| if own.is_nan() { 0x7ff8 << 48 } else { own.to_bits() };
}

impl Source for bool {
    const TYPE: Type = Type::Mask;
    #[inline(always)]
    fn of(low: u32, _: u32) -> Self {
        low != 0
    }
}

impl Output for bool {
    const TYPE: Option<Type> = None;
    const HAS_MASK: bool = true;
    #[inline(always)]
    fn bits(self, _: bool) -> (u64, bool) {
        (0, self)
    }
}

/// A value with its carry.
impl<T: Output> Output for (T, bool) {
    const TYPE: Option<Type> = T::TYPE;
    const HAS_MASK: bool = true;
    #[inline(always)]
    fn bits(self, saturates: bool) -> (u64, bool) {
        (self.0.bits(saturates).0, self.1)
    }
}

/// An integer result as it wraps, and as it saturates under `clamp`.
pub struct Clamped<T>(pub T, pub T);

impl<T: Output> Output for Clamped<T> {
    const TYPE: Option<Type> = T::TYPE;
    #[inline(always)]
    fn bits(self, saturates: bool) -> (u64, bool) {
        (if saturates { self.1 } else { self.0 }).bits(false)
    }
}

/// One lane's sources, to be taken in order.
pub struct Lane<'a> {
    inputs: &'a Inputs<'a>,
    lane: usize,
    taken: usize,
}

impl Lane<'_> {
    #[inline(always)]
    pub fn take<T: Source>(&mut self) -> T {
        let [low, high] = self.inputs.rows[self.taken];
        self.taken += 1;
        T::of(low[self.lane], high[self.lane])
    }
}

#[inline(always)]
fn each_lane<R: Output>(inputs: &Inputs, outputs: &mut Outputs, work: impl Fn(Lane) -> R) {
    for lane in 0..inputs.lanes.min(64) & !31 {
        let taken = 0;
        let (bits, flag) = work(Lane {
            inputs,
            lane,
            taken,
        })
        .bits(inputs.saturates);
        if let Some(ty) = R::TYPE {
            outputs.rows[0][lane] = bits as u32;
            if ty.bits() == 64 {
                outputs.rows[1][lane] = (bits >> 32) as u32;
            }
        }
        if R::HAS_MASK {
            outputs.flags[lane] = flag.into();
        }
    }
}

/// Runs `work` for every lane, on or off. A release build uses AVX2 and FMA if the host has them.
#[inline(always)]
pub fn run<R: Output>(inputs: &Inputs, outputs: &mut Outputs, work: impl Fn(Lane) -> R) {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if eusim_core::host::has_wide_vectors() {
        #[target_feature(enable = "avx2,fma")]
        fn wide<R: Output>(inputs: &Inputs, outputs: &mut Outputs, work: impl Fn(Lane) -> R) {
            each_lane(inputs, outputs, work)
        }
        // SAFETY: the host has AVX2 and FMA, which the function enables.
        return unsafe { wide(inputs, outputs, work) };
    }
    each_lane(inputs, outputs, work)
}
