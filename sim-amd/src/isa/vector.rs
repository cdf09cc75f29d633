//! The vector ALU's operations: each one's name, opcodes and meaning.

use std::sync::LazyLock;

use half::f16;

use self::Code::{No, P, V1, V2, V3};
use super::lanes::{self, Clamped, Inputs, Output, Outputs, Source};
use super::math::{self, Float, found, frexp, max, median, min, widely};
use super::operand::Type;

/// An opcode, in the shortest encoding that has the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    No,
    V1(u16),
    V2(u16),
    Compare(u16),
    V3(u16),
    /// VOP3P.
    P(u16),
}

/// How an operation takes its operands, where that is not one lane at a time from its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Plain,
    /// The destination is also the last source.
    Accumulating,
    /// A literal is the source with this index.
    Literal(usize),
    /// The operation is done on each half of a dword.
    Packed,
    /// Each source is a float or either half of a dword. The result is a float, or goes to a half.
    Mixed(Option<Half>),
    /// A comparison, with its [predicate](Inputs::predicate) and whether it writes EXEC.
    Compare(u8, bool),
    /// M0 is added to the numbers of the source and of the destination, where these say so.
    Relative(bool, bool),
    ReadFirstLane,
    ReadLane,
    WriteLane,
    /// Counts the bits of one half of a mask that are below the lane.
    CountBelow(Half),
    /// Permutes the lanes of each row of 16, or takes them from the neighbouring row.
    PermuteRows {
        crosses: bool,
    },
    Swap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

#[derive(Clone)]
pub struct VectorOp {
    pub names: [&'static str; 2],
    pub codes: [Code; 2],
    pub shape: Shape,
    pub sources: &'static [Type],
    pub result: Option<Type>,
    pub has_mask: bool,
    pub run: fn(&Inputs, &mut Outputs),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Short,
    Long,
    /// Sub-dword addressing: the part of each source, and then that of the destination. A part is
    /// byte 0 to 3, word 0 or 1 as 4 or 5, or the dword as 6.
    Sdwa {
        parts: [u8; 3],
        extends: u8,
        unused: u8,
    },
    /// Data-parallel primitives: the first source comes from another lane.
    Dpp {
        control: u16,
        rows: u8,
        banks: u8,
        zeroes: bool,
        fetches_inactive: bool,
    },
}

/// The fields that are masks have a bit for each source. Bit 3 of `op_sel` is the destination's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub form: Form,
    pub neg: u8,
    /// For a packed operation, this negates the upper half.
    pub abs: u8,
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub clamp: bool,
    /// Scales the result by 1, 2, 4 or 0.5.
    pub omod: u8,
    /// Whether a 16-bit result leaves the other half of its register as it is.
    pub keeps_half: bool,
}

impl VectorOp {
    pub fn writes_in_part(&self, modifiers: &Modifiers) -> bool {
        match (self.shape, modifiers.form) {
            (Shape::WriteLane | Shape::Mixed(Some(_)), _) => true,
            (_, Form::Sdwa { unused, .. }) => unused == 2,
            _ => modifiers.op_sel & 8 != 0,
        }
    }
}

macro_rules! operations {
    ($($name:ident $(/ $renamed:ident)? [$($code:expr),+] $(as $shape:expr,)?
        |$($source:ident: $ty:ty),*| -> $result:ty $body:block)+) => {
        &[$(VectorOp {
            names: [stringify!($name), operations!(@last stringify!($name) $(, stringify!($renamed))?)],
            codes: [$($code),+],
            shape: operations!(@last Shape::Plain $(, $shape)?),
            sources: &[$(<$ty as Source>::TYPE),*],
            result: <$result as Output>::TYPE,
            has_mask: <$result as Output>::HAS_MASK,
            run: |inputs, outputs| lanes::run(inputs, outputs, #[inline(always)] |mut lane| -> $result {
                $(let $source: $ty = lane.take();)*
                $body
            }),
        }),+]
    };
    (@last $only:expr) => { $only };
    (@last $first:expr, $last:expr) => { $last };
}

macro_rules! add {
    ($a:expr, $b:expr) => {
        Clamped($a.wrapping_add($b), $a.saturating_add($b))
    };
}

macro_rules! sub {
    ($a:expr, $b:expr) => {
        Clamped($a.wrapping_sub($b), $a.saturating_sub($b))
    };
}

/// An exact result, wrapped to a type and saturated to it.
macro_rules! fit {
    ($ty:ty, $exact:expr) => {{
        let exact: i64 = $exact;
        Clamped(
            exact as $ty,
            exact.clamp(<$ty>::MIN.into(), <$ty>::MAX.into()) as $ty,
        )
    }};
}

#[inline(always)]
fn wide(value: impl Into<i64>) -> i64 {
    value.into()
}

#[inline(always)]
fn u24(value: u32) -> i64 {
    wide(value & 0xff_ffff)
}

#[inline(always)]
fn i24(value: i32) -> i64 {
    wide(value << 8 >> 8)
}

#[inline(always)]
fn ones(count: u32) -> u32 {
    (1 << (count & 31)) - 1
}

#[inline(always)]
fn with_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, sum < a || carry && sum == a)
}

#[inline(always)]
fn with_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (
        a.wrapping_sub(b).wrapping_sub(borrow.into()),
        a < b || borrow && a == b,
    )
}

#[inline(always)]
fn middle<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

#[inline(always)]
fn funnel(high: u32, low: u32, bits: u32) -> u32 {
    ((u64::from(high) << 32 | u64::from(low)) >> (bits & 31)) as u32
}

// A division is a sequence of `v_div_scale`, a reciprocal, multiply-adds, `v_div_fmas` and
// `v_div_fixup`. Here the scaling does nothing, and the fix-up computes the rounded quotient itself.
#[rustfmt::skip]
const OPERATIONS: &[VectorOp] = operations! {
    v_mov_b32 [V1(0x01), V1(0x01)] |a: u32| -> u32 { a }
    v_movreld_b32 [No, V1(0x42)] as Shape::Relative(false, true), |a: u32| -> u32 { a }
    v_movrels_b32 [No, V1(0x43)] as Shape::Relative(true, false), |a: u32| -> u32 { a }
    v_movrelsd_b32 [No, V1(0x44)] as Shape::Relative(true, true), |a: u32| -> u32 { a }
    v_swap_b32 [V1(0x51), V1(0x65)] as Shape::Swap, |a: u32| -> u32 { a }
    v_readfirstlane_b32 [V1(0x02), V1(0x02)] as Shape::ReadFirstLane, |a: u32| -> u32 { a }
    v_readlane_b32 [V3(0x289), V3(0x360)] as Shape::ReadLane, |a: u32, _lane: u32| -> u32 { a }
    v_writelane_b32 [V3(0x28a), V3(0x361)] as Shape::WriteLane, |a: u32, _lane: u32| -> u32 { a }
    v_permlane16_b32 [No, V3(0x377)] as Shape::PermuteRows { crosses: false }, |a: u32, _low: u32, _high: u32| -> u32 { a }
    v_permlanex16_b32 [No, V3(0x378)] as Shape::PermuteRows { crosses: true }, |a: u32, _low: u32, _high: u32| -> u32 { a }
    v_cndmask_b32 [V2(0x00), V2(0x01)] |a: u32, b: u32, on: bool| -> u32 { if on { b } else { a } }

    v_add_u32 / v_add_nc_u32 [V2(0x34), V2(0x25)] |a: u32, b: u32| -> Clamped<u32> { add!(a, b) }
    v_sub_u32 / v_sub_nc_u32 [V2(0x35), V2(0x26)] |a: u32, b: u32| -> Clamped<u32> { sub!(a, b) }
    v_subrev_u32 / v_subrev_nc_u32 [V2(0x36), V2(0x27)] |a: u32, b: u32| -> Clamped<u32> { sub!(b, a) }
    v_add_i32 / v_add_nc_i32 [V3(0x29c), V3(0x37f)] |a: i32, b: i32| -> Clamped<i32> { add!(a, b) }
    v_sub_i32 / v_sub_nc_i32 [V3(0x29d), V3(0x376)] |a: i32, b: i32| -> Clamped<i32> { sub!(a, b) }
    v_add_co_u32 [V2(0x19), V3(0x30f)] |a: u32, b: u32| -> (Clamped<u32>, bool) { (add!(a, b), a > !b) }
    v_sub_co_u32 [V2(0x1a), V3(0x310)] |a: u32, b: u32| -> (Clamped<u32>, bool) { (sub!(a, b), a < b) }
    v_subrev_co_u32 [V2(0x1b), V3(0x319)] |a: u32, b: u32| -> (Clamped<u32>, bool) { (sub!(b, a), b < a) }
    v_addc_co_u32 / v_add_co_ci_u32 [V2(0x1c), V2(0x28)] |a: u32, b: u32, c: bool| -> (u32, bool) { with_carry(a, b, c) }
    v_subb_co_u32 / v_sub_co_ci_u32 [V2(0x1d), V2(0x29)] |a: u32, b: u32, c: bool| -> (u32, bool) { with_borrow(a, b, c) }
    v_subbrev_co_u32 / v_subrev_co_ci_u32 [V2(0x1e), V2(0x2a)] |a: u32, b: u32, c: bool| -> (u32, bool) { with_borrow(b, a, c) }
    v_add3_u32 [V3(0x1ff), V3(0x36d)] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_add(b).wrapping_add(c) }
    v_lshl_add_u32 [V3(0x1fd), V3(0x346)] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_shl(b).wrapping_add(c) }
    v_add_lshl_u32 [V3(0x1fe), V3(0x347)] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_add(b).wrapping_shl(c) }
    v_xad_u32 [V3(0x1f3), V3(0x345)] |a: u32, b: u32, c: u32| -> u32 { (a ^ b).wrapping_add(c) }
    v_sad_u32 [V3(0x1dc), V3(0x15d)] |a: u32, b: u32, c: u32| -> Clamped<u32> { add!(a.abs_diff(b), c) }
    v_mul_lo_u32 [V3(0x285), V3(0x169)] |a: u32, b: u32| -> u32 { a.wrapping_mul(b) }
    v_mul_hi_u32 [V3(0x286), V3(0x16a)] |a: u32, b: u32| -> u32 { ((u64::from(a) * u64::from(b)) >> 32) as u32 }
    v_mul_hi_i32 [V3(0x287), V3(0x16c)] |a: i32, b: i32| -> i32 { ((wide(a) * wide(b)) >> 32) as i32 }
    v_mul_i32_i24 [V2(0x06), V2(0x09)] |a: i32, b: i32| -> Clamped<i32> { fit!(i32, i24(a) * i24(b)) }
    v_mul_u32_u24 [V2(0x08), V2(0x0b)] |a: u32, b: u32| -> Clamped<u32> { fit!(u32, u24(a) * u24(b)) }
    v_mul_hi_i32_i24 [V2(0x07), V2(0x0a)] |a: i32, b: i32| -> i32 { ((i24(a) * i24(b)) >> 32) as i32 }
    v_mul_hi_u32_u24 [V2(0x09), V2(0x0c)] |a: u32, b: u32| -> u32 { ((u24(a) * u24(b)) >> 32) as u32 }
    v_mad_i32_i24 [V3(0x1c2), V3(0x142)] |a: i32, b: i32, c: i32| -> Clamped<i32> { fit!(i32, i24(a) * i24(b) + wide(c)) }
    v_mad_u32_u24 [V3(0x1c3), V3(0x143)] |a: u32, b: u32, c: u32| -> Clamped<u32> { fit!(u32, u24(a) * u24(b) + wide(c)) }
    v_mad_u32_u16 [V3(0x1f1), V3(0x373)] |a: u16, b: u16, c: u32| -> Clamped<u32> { fit!(u32, wide(a) * wide(b) + wide(c)) }
    v_mad_i32_i16 [V3(0x1f2), V3(0x375)] |a: i16, b: i16, c: i32| -> Clamped<i32> { fit!(i32, wide(a) * wide(b) + wide(c)) }
    v_mad_u64_u32 [V3(0x1e8), V3(0x176)] |a: u32, b: u32, c: u64| -> (u64, bool) { (u64::from(a) * u64::from(b)).overflowing_add(c) }
    v_mad_i64_i32 [V3(0x1e9), V3(0x177)] |a: i32, b: i32, c: i64| -> (i64, bool) {
        let (sum, overflows) = (wide(a) * wide(b)).overflowing_add(c);
        (sum, (sum < 0) != overflows)
    }
    v_min_i32 [V2(0x0c), V2(0x11)] |a: i32, b: i32| -> i32 { a.min(b) }
    v_max_i32 [V2(0x0d), V2(0x12)] |a: i32, b: i32| -> i32 { a.max(b) }
    v_min_u32 [V2(0x0e), V2(0x13)] |a: u32, b: u32| -> u32 { a.min(b) }
    v_max_u32 [V2(0x0f), V2(0x14)] |a: u32, b: u32| -> u32 { a.max(b) }
    v_min3_i32 [V3(0x1d1), V3(0x152)] |a: i32, b: i32, c: i32| -> i32 { a.min(b).min(c) }
    v_min3_u32 [V3(0x1d2), V3(0x153)] |a: u32, b: u32, c: u32| -> u32 { a.min(b).min(c) }
    v_max3_i32 [V3(0x1d4), V3(0x155)] |a: i32, b: i32, c: i32| -> i32 { a.max(b).max(c) }
    v_max3_u32 [V3(0x1d5), V3(0x156)] |a: u32, b: u32, c: u32| -> u32 { a.max(b).max(c) }
    v_med3_i32 [V3(0x1d7), V3(0x158)] |a: i32, b: i32, c: i32| -> i32 { middle(a, b, c) }
    v_med3_u32 [V3(0x1d8), V3(0x159)] |a: u32, b: u32, c: u32| -> u32 { middle(a, b, c) }
    v_dot2_i32_i16 [P(0x26), P(0x14)] |a: u32, b: u32, c: i32| -> Clamped<i32> { fit!(i32, math::dot(a, b, 16, true) + wide(c)) }
    v_dot2_u32_u16 [P(0x27), P(0x15)] |a: u32, b: u32, c: u32| -> Clamped<u32> { fit!(u32, math::dot(a, b, 16, false) + wide(c)) }
    v_dot4_i32_i8 [P(0x28), P(0x16)] |a: u32, b: u32, c: i32| -> Clamped<i32> { fit!(i32, math::dot(a, b, 8, true) + wide(c)) }
    v_dot4_u32_u8 [P(0x29), P(0x17)] |a: u32, b: u32, c: u32| -> Clamped<u32> { fit!(u32, math::dot(a, b, 8, false) + wide(c)) }
    v_dot4c_i32_i8 [No, V2(0x0d)] as Shape::Accumulating, |a: u32, b: u32, c: i32| -> i32 { (math::dot(a, b, 8, true) + wide(c)) as i32 }

    v_not_b32 [V1(0x2b), V1(0x37)] |a: u32| -> u32 { !a }
    v_and_b32 [V2(0x13), V2(0x1b)] |a: u32, b: u32| -> u32 { a & b }
    v_or_b32 [V2(0x14), V2(0x1c)] |a: u32, b: u32| -> u32 { a | b }
    v_xor_b32 [V2(0x15), V2(0x1d)] |a: u32, b: u32| -> u32 { a ^ b }
    v_xnor_b32 [V2(0x3d), V2(0x1e)] |a: u32, b: u32| -> u32 { !(a ^ b) }
    v_or3_b32 [V3(0x202), V3(0x372)] |a: u32, b: u32, c: u32| -> u32 { a | b | c }
    v_xor3_b32 [No, V3(0x178)] |a: u32, b: u32, c: u32| -> u32 { a ^ b ^ c }
    v_and_or_b32 [V3(0x201), V3(0x371)] |a: u32, b: u32, c: u32| -> u32 { a & b | c }
    v_lshl_or_b32 [V3(0x200), V3(0x36f)] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_shl(b) | c }
    v_lshlrev_b32 [V2(0x12), V2(0x1a)] |by: u32, a: u32| -> u32 { a.wrapping_shl(by) }
    v_lshrrev_b32 [V2(0x10), V2(0x16)] |by: u32, a: u32| -> u32 { a.wrapping_shr(by) }
    v_ashrrev_i32 [V2(0x11), V2(0x18)] |by: u32, a: i32| -> i32 { a.wrapping_shr(by) }
    v_lshlrev_b64 [V3(0x28f), V3(0x2ff)] |by: u32, a: u64| -> u64 { a.wrapping_shl(by) }
    v_lshrrev_b64 [V3(0x290), V3(0x300)] |by: u32, a: u64| -> u64 { a.wrapping_shr(by) }
    v_ashrrev_i64 [V3(0x291), V3(0x301)] |by: u32, a: i64| -> i64 { a.wrapping_shr(by) }
    v_alignbit_b32 [V3(0x1ce), V3(0x14e)] |a: u32, b: u32, by: u32| -> u32 { funnel(a, b, by) }
    v_alignbyte_b32 [V3(0x1cf), V3(0x14f)] |a: u32, b: u32, by: u32| -> u32 { funnel(a, b, by << 3) }
    v_bfe_u32 [V3(0x1c8), V3(0x148)] |a: u32, at: u32, bits: u32| -> u32 { a.wrapping_shr(at) & ones(bits) }
    v_bfe_i32 [V3(0x1c9), V3(0x149)] |a: i32, at: u32, bits: u32| -> i32 {
        let rest = bits.wrapping_neg();
        if bits & 31 == 0 { 0 } else { a.wrapping_shr(at).wrapping_shl(rest).wrapping_shr(rest) }
    }
    v_bfi_b32 [V3(0x1ca), V3(0x14a)] |mask: u32, a: u32, b: u32| -> u32 { mask & a | !mask & b }
    v_bfm_b32 [V3(0x293), V3(0x363)] |bits: u32, at: u32| -> u32 { ones(bits).wrapping_shl(at) }
    v_perm_b32 [V3(0x1ed), V3(0x344)] |a: u32, b: u32, c: u32| -> u32 { math::permute(a, b, c) }
    v_bfrev_b32 [V1(0x2c), V1(0x38)] |a: u32| -> u32 { a.reverse_bits() }
    v_ffbh_u32 [V1(0x2d), V1(0x39)] |a: u32| -> u32 { found(a.leading_zeros(), 32) }
    v_ffbl_b32 [V1(0x2e), V1(0x3a)] |a: u32| -> u32 { found(a.trailing_zeros(), 32) }
    v_ffbh_i32 [V1(0x2f), V1(0x3b)] |a: i32| -> u32 { found((a ^ a >> 31).leading_zeros(), 32) }
    v_bcnt_u32_b32 [V3(0x28b), V3(0x364)] |a: u32, b: u32| -> u32 { b.wrapping_add(a.count_ones()) }
    v_mbcnt_lo_u32_b32 [V3(0x28c), V3(0x365)] as Shape::CountBelow(Half::Low), |a: u32, b: u32| -> u32 { b.wrapping_add(a.count_ones()) }
    v_mbcnt_hi_u32_b32 [V3(0x28d), V3(0x366)] as Shape::CountBelow(Half::High), |a: u32, b: u32| -> u32 { b.wrapping_add(a.count_ones()) }

    v_add_u16 / v_add_nc_u16 [V2(0x26), V3(0x303)] |a: u16, b: u16| -> Clamped<u16> { add!(a, b) }
    v_sub_u16 / v_sub_nc_u16 [V2(0x27), V3(0x304)] |a: u16, b: u16| -> Clamped<u16> { sub!(a, b) }
    v_subrev_u16 [V2(0x28), No] |a: u16, b: u16| -> Clamped<u16> { sub!(b, a) }
    v_add_i16 / v_add_nc_i16 [V3(0x29e), V3(0x30d)] |a: i16, b: i16| -> Clamped<i16> { add!(a, b) }
    v_sub_i16 / v_sub_nc_i16 [V3(0x29f), V3(0x30e)] |a: i16, b: i16| -> Clamped<i16> { sub!(a, b) }
    v_mul_lo_u16 [V2(0x29), V3(0x305)] |a: u16, b: u16| -> u16 { a.wrapping_mul(b) }
    v_mad_u16 [V3(0x204), V3(0x340)] |a: u16, b: u16, c: u16| -> Clamped<u16> { fit!(u16, wide(a) * wide(b) + wide(c)) }
    v_mad_i16 [V3(0x205), V3(0x35e)] |a: i16, b: i16, c: i16| -> Clamped<i16> { fit!(i16, wide(a) * wide(b) + wide(c)) }
    v_lshlrev_b16 [V2(0x2a), V3(0x314)] |by: u16, a: u16| -> u16 { a << (by & 15) }
    v_lshrrev_b16 [V2(0x2b), V3(0x307)] |by: u16, a: u16| -> u16 { a >> (by & 15) }
    v_ashrrev_i16 [V2(0x2c), V3(0x308)] |by: u16, a: i16| -> i16 { a >> (by & 15) }
    v_max_u16 [V2(0x2f), V3(0x309)] |a: u16, b: u16| -> u16 { a.max(b) }
    v_max_i16 [V2(0x30), V3(0x30a)] |a: i16, b: i16| -> i16 { a.max(b) }
    v_min_u16 [V2(0x31), V3(0x30b)] |a: u16, b: u16| -> u16 { a.min(b) }
    v_min_i16 [V2(0x32), V3(0x30c)] |a: i16, b: i16| -> i16 { a.min(b) }
    v_min3_i16 [V3(0x1f5), V3(0x352)] |a: i16, b: i16, c: i16| -> i16 { a.min(b).min(c) }
    v_min3_u16 [V3(0x1f6), V3(0x353)] |a: u16, b: u16, c: u16| -> u16 { a.min(b).min(c) }
    v_max3_i16 [V3(0x1f8), V3(0x355)] |a: i16, b: i16, c: i16| -> i16 { a.max(b).max(c) }
    v_max3_u16 [V3(0x1f9), V3(0x356)] |a: u16, b: u16, c: u16| -> u16 { a.max(b).max(c) }
    v_med3_i16 [V3(0x1fb), V3(0x358)] |a: i16, b: i16, c: i16| -> i16 { middle(a, b, c) }
    v_med3_u16 [V3(0x1fc), V3(0x359)] |a: u16, b: u16, c: u16| -> u16 { middle(a, b, c) }
    v_cvt_pk_u16_u32 [V3(0x297), V3(0x36a)] |a: u32, b: u32| -> u32 { a.min(0xffff) | b.min(0xffff) << 16 }
    v_cvt_pk_i16_i32 [V3(0x298), V3(0x36b)] |a: i32, b: i32| -> i32 { a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16 }

    v_add_f32 [V2(0x01), V2(0x03)] |a: f32, b: f32| -> f32 { a + b }
    v_sub_f32 [V2(0x02), V2(0x04)] |a: f32, b: f32| -> f32 { a - b }
    v_subrev_f32 [V2(0x03), V2(0x05)] |a: f32, b: f32| -> f32 { b - a }
    v_mul_f32 [V2(0x05), V2(0x08)] |a: f32, b: f32| -> f32 { a * b }
    v_mul_legacy_f32 [V2(0x04), V2(0x07)] |a: f32, b: f32| -> f32 { if a == 0.0 || b == 0.0 { 0.0 } else { a * b } }
    v_mad_f32 [V3(0x1c1), No] |a: f32, b: f32, c: f32| -> f32 { math::unfused(a, b, c) }
    v_fma_f32 [V3(0x1cb), V3(0x14b)] |a: f32, b: f32, c: f32| -> f32 { a.mul_add(b, c) }
    v_min_f32 [V2(0x0a), V2(0x0f)] |a: f32, b: f32| -> f32 { min(a, b) }
    v_max_f32 [V2(0x0b), V2(0x10)] |a: f32, b: f32| -> f32 { max(a, b) }
    v_min3_f32 [V3(0x1d0), V3(0x151)] |a: f32, b: f32, c: f32| -> f32 { min(min(a, b), c) }
    v_max3_f32 [V3(0x1d3), V3(0x154)] |a: f32, b: f32, c: f32| -> f32 { max(max(a, b), c) }
    v_med3_f32 [V3(0x1d6), V3(0x157)] |a: f32, b: f32, c: f32| -> f32 { median(a, b, c) }
    v_fract_f32 [V1(0x1b), V1(0x20)] |a: f32| -> f32 { math::fraction(a) }
    v_trunc_f32 [V1(0x1c), V1(0x21)] |a: f32| -> f32 { a.trunc() }
    v_ceil_f32 [V1(0x1d), V1(0x22)] |a: f32| -> f32 { a.ceil() }
    v_rndne_f32 [V1(0x1e), V1(0x23)] |a: f32| -> f32 { a.round_ties_even() }
    v_floor_f32 [V1(0x1f), V1(0x24)] |a: f32| -> f32 { a.floor() }
    v_exp_f32 [V1(0x20), V1(0x25)] |a: f32| -> f32 { libm::exp2f(a) }
    v_log_f32 [V1(0x21), V1(0x27)] |a: f32| -> f32 { libm::log2f(a) }
    v_rcp_f32 [V1(0x22), V1(0x2a)] |a: f32| -> f32 { 1.0 / a }
    v_rsq_f32 [V1(0x24), V1(0x2e)] |a: f32| -> f32 { widely(a, |a| 1.0 / a.sqrt()) }
    v_sqrt_f32 [V1(0x27), V1(0x33)] |a: f32| -> f32 { a.sqrt() }
    v_sin_f32 [V1(0x29), V1(0x35)] |a: f32| -> f32 { widely(a, math::sine_of_turns) }
    v_cos_f32 [V1(0x2a), V1(0x36)] |a: f32| -> f32 { widely(a, math::cosine_of_turns) }
    v_frexp_exp_i32_f32 [V1(0x33), V1(0x3f)] |a: f32| -> i32 { frexp(a).1 }
    v_frexp_mant_f32 [V1(0x34), V1(0x40)] |a: f32| -> f32 { frexp(a).0 }
    v_ldexp_f32 [V3(0x288), V3(0x362)] |a: f32, by: i32| -> f32 { libm::ldexpf(a, by) }
    v_div_scale_f32 [V3(0x1e0), V3(0x16d)] |a: f32, _b: f32, _c: f32| -> (f32, bool) { (a, false) }
    v_div_fixup_f32 [V3(0x1de), V3(0x15f)] |_estimate: f32, b: f32, c: f32| -> f32 { c / b }

    v_add_f64 [V3(0x280), V3(0x164)] |a: f64, b: f64| -> f64 { a + b }
    v_mul_f64 [V3(0x281), V3(0x165)] |a: f64, b: f64| -> f64 { a * b }
    v_fma_f64 [V3(0x1cc), V3(0x14c)] |a: f64, b: f64, c: f64| -> f64 { a.mul_add(b, c) }
    v_min_f64 [V3(0x282), V3(0x166)] |a: f64, b: f64| -> f64 { min(a, b) }
    v_max_f64 [V3(0x283), V3(0x167)] |a: f64, b: f64| -> f64 { max(a, b) }
    v_trunc_f64 [V1(0x17), V1(0x17)] |a: f64| -> f64 { a.trunc() }
    v_ceil_f64 [V1(0x18), V1(0x18)] |a: f64| -> f64 { a.ceil() }
    v_rndne_f64 [V1(0x19), V1(0x19)] |a: f64| -> f64 { a.round_ties_even() }
    v_floor_f64 [V1(0x1a), V1(0x1a)] |a: f64| -> f64 { a.floor() }
    v_fract_f64 [V1(0x32), V1(0x3e)] |a: f64| -> f64 { math::fraction(a) }
    v_rcp_f64 [V1(0x25), V1(0x2f)] |a: f64| -> f64 { 1.0 / a }
    v_rsq_f64 [V1(0x26), V1(0x31)] |a: f64| -> f64 { 1.0 / a.sqrt() }
    v_sqrt_f64 [V1(0x28), V1(0x34)] |a: f64| -> f64 { a.sqrt() }
    v_frexp_exp_i32_f64 [V1(0x30), V1(0x3c)] |a: f64| -> i32 { frexp(a).1 }
    v_frexp_mant_f64 [V1(0x31), V1(0x3d)] |a: f64| -> f64 { frexp(a).0 }
    v_ldexp_f64 [V3(0x284), V3(0x168)] |a: f64, by: i32| -> f64 { libm::ldexp(a, by) }
    v_trig_preop_f64 [V3(0x292), V3(0x174)] |a: f64, b: u32| -> f64 { math::segment_of_two_over_pi(a, b) }
    v_div_scale_f64 [V3(0x1e1), V3(0x16e)] |a: f64, _b: f64, _c: f64| -> (f64, bool) { (a, false) }
    v_div_fixup_f64 [V3(0x1df), V3(0x160)] |_estimate: f64, b: f64, c: f64| -> f64 { c / b }

    v_add_f16 [V2(0x1f), V2(0x32)] |a: f16, b: f16| -> f16 { a + b }
    v_sub_f16 [V2(0x20), V2(0x33)] |a: f16, b: f16| -> f16 { a - b }
    v_subrev_f16 [V2(0x21), V2(0x34)] |a: f16, b: f16| -> f16 { b - a }
    v_mul_f16 [V2(0x22), V2(0x35)] |a: f16, b: f16| -> f16 { a * b }
    v_mad_f16 [V3(0x203), No] |a: f16, b: f16, c: f16| -> f16 { a * b + c }
    v_fma_f16 [V3(0x206), V3(0x34b)] |a: f16, b: f16, c: f16| -> f16 { math::fused_halves(a, b, c) }
    v_max_f16 [V2(0x2d), V2(0x39)] |a: f16, b: f16| -> f16 { max(a, b) }
    v_min_f16 [V2(0x2e), V2(0x3a)] |a: f16, b: f16| -> f16 { min(a, b) }
    v_min3_f16 [V3(0x1f4), V3(0x351)] |a: f16, b: f16, c: f16| -> f16 { min(min(a, b), c) }
    v_max3_f16 [V3(0x1f7), V3(0x354)] |a: f16, b: f16, c: f16| -> f16 { max(max(a, b), c) }
    v_med3_f16 [V3(0x1fa), V3(0x357)] |a: f16, b: f16, c: f16| -> f16 { median(a, b, c) }
    v_ldexp_f16 [V2(0x33), V2(0x3b)] |a: f16, by: i32| -> f16 { widely(a, |a| libm::ldexp(a, (by as i16).into())) }
    v_rcp_f16 [V1(0x3d), V1(0x54)] |a: f16| -> f16 { widely(a, f64::recip) }
    v_sqrt_f16 [V1(0x3e), V1(0x55)] |a: f16| -> f16 { widely(a, f64::sqrt) }
    v_rsq_f16 [V1(0x3f), V1(0x56)] |a: f16| -> f16 { widely(a, |a| 1.0 / a.sqrt()) }
    v_log_f16 [V1(0x40), V1(0x57)] |a: f16| -> f16 { widely(a, libm::log2) }
    v_exp_f16 [V1(0x41), V1(0x58)] |a: f16| -> f16 { widely(a, libm::exp2) }
    v_frexp_mant_f16 [V1(0x42), V1(0x59)] |a: f16| -> f16 { frexp(a).0 }
    v_frexp_exp_i16_f16 [V1(0x43), V1(0x5a)] |a: f16| -> i16 { frexp(a).1 as i16 }
    v_floor_f16 [V1(0x44), V1(0x5b)] |a: f16| -> f16 { widely(a, f64::floor) }
    v_ceil_f16 [V1(0x45), V1(0x5c)] |a: f16| -> f16 { widely(a, f64::ceil) }
    v_trunc_f16 [V1(0x46), V1(0x5d)] |a: f16| -> f16 { widely(a, f64::trunc) }
    v_rndne_f16 [V1(0x47), V1(0x5e)] |a: f16| -> f16 { widely(a, f64::round_ties_even) }
    v_fract_f16 [V1(0x48), V1(0x5f)] |a: f16| -> f16 { math::fraction(a) }
    v_sin_f16 [V1(0x49), V1(0x60)] |a: f16| -> f16 { widely(a, math::sine_of_turns) }
    v_cos_f16 [V1(0x4a), V1(0x61)] |a: f16| -> f16 { widely(a, math::cosine_of_turns) }
    v_div_fixup_f16 [V3(0x207), V3(0x35f)] |_estimate: f16, b: f16, c: f16| -> f16 { c / b }
    v_pack_b32_f16 [V3(0x2a0), V3(0x311)] |a: f16, b: f16| -> u32 { u32::from(a.to_bits()) | u32::from(b.to_bits()) << 16 }
    v_dot2_f32_f16 [P(0x23), P(0x13)] |a: u32, b: u32, c: f32| -> f32 { math::dot_of_halves(a, b, c) }

    v_cvt_i32_f64 [V1(0x03), V1(0x03)] |a: f64| -> i32 { a as i32 }
    v_cvt_f64_i32 [V1(0x04), V1(0x04)] |a: i32| -> f64 { a.into() }
    v_cvt_f32_i32 [V1(0x05), V1(0x05)] |a: i32| -> f32 { a as f32 }
    v_cvt_f32_u32 [V1(0x06), V1(0x06)] |a: u32| -> f32 { a as f32 }
    v_cvt_u32_f32 [V1(0x07), V1(0x07)] |a: f32| -> u32 { a as u32 }
    v_cvt_i32_f32 [V1(0x08), V1(0x08)] |a: f32| -> i32 { a as i32 }
    v_cvt_f16_f32 [V1(0x0a), V1(0x0a)] |a: f32| -> f16 { f16::from_f32(a) }
    v_cvt_f32_f16 [V1(0x0b), V1(0x0b)] |a: f16| -> f32 { a.into() }
    v_cvt_rpi_i32_f32 [V1(0x0c), V1(0x0c)] |a: f32| -> i32 { (a + 0.5).floor() as i32 }
    v_cvt_flr_i32_f32 [V1(0x0d), V1(0x0d)] |a: f32| -> i32 { a.floor() as i32 }
    v_cvt_f32_f64 [V1(0x0f), V1(0x0f)] |a: f64| -> f32 { a as f32 }
    v_cvt_f64_f32 [V1(0x10), V1(0x10)] |a: f32| -> f64 { a.into() }
    v_cvt_f32_ubyte0 [V1(0x11), V1(0x11)] |a: u32| -> f32 { (a as u8).into() }
    v_cvt_f32_ubyte1 [V1(0x12), V1(0x12)] |a: u32| -> f32 { ((a >> 8) as u8).into() }
    v_cvt_f32_ubyte2 [V1(0x13), V1(0x13)] |a: u32| -> f32 { ((a >> 16) as u8).into() }
    v_cvt_f32_ubyte3 [V1(0x14), V1(0x14)] |a: u32| -> f32 { ((a >> 24) as u8).into() }
    v_cvt_u32_f64 [V1(0x15), V1(0x15)] |a: f64| -> u32 { a as u32 }
    v_cvt_f64_u32 [V1(0x16), V1(0x16)] |a: u32| -> f64 { a.into() }
    v_cvt_f16_u16 [V1(0x39), V1(0x50)] |a: u16| -> f16 { f16::from_f32(a.into()) }
    v_cvt_f16_i16 [V1(0x3a), V1(0x51)] |a: i16| -> f16 { f16::from_f32(a.into()) }
    v_cvt_u16_f16 [V1(0x3b), V1(0x52)] |a: f16| -> u16 { a.wide() as u16 }
    v_cvt_i16_f16 [V1(0x3c), V1(0x53)] |a: f16| -> i16 { a.wide() as i16 }
    v_cvt_pkrtz_f16_f32 [V3(0x296), V2(0x2f)] |a: f32, b: f32| -> u32 { math::half_toward_zero(a) | math::half_toward_zero(b) << 16 }

    v_cmp_class_f32 [Code::Compare(0x10), Code::Compare(0x88)] |a: f32, b: u32| -> bool { math::is_in_class(a, b) }
    v_cmp_class_f64 [Code::Compare(0x12), Code::Compare(0xa8)] |a: f64, b: u32| -> bool { math::is_in_class(a, b) }
    v_cmp_class_f16 [Code::Compare(0x14), Code::Compare(0x8f)] |a: f16, b: u32| -> bool { math::is_in_class(a, b) }
};

/// Operations that compute what another does: each one's name, opcodes and shape, and that other.
#[rustfmt::skip]
const VARIANTS: &[(&str, [Code; 2], Shape, &str)] = &[
    ("v_rcp_iflag_f32", [V1(0x23), V1(0x2b)], Shape::Plain, "v_rcp_f32"),
    ("v_div_fmas_f32", [V3(0x1e2), V3(0x16f)], Shape::Plain, "v_fma_f32"),
    ("v_div_fmas_f64", [V3(0x1e3), V3(0x170)], Shape::Plain, "v_fma_f64"),
    ("v_mad_legacy_u16", [V3(0x1eb), No], Shape::Plain, "v_mad_u16"),
    ("v_mad_legacy_i16", [V3(0x1ec), No], Shape::Plain, "v_mad_i16"),
    ("v_mad_legacy_f16", [V3(0x1ea), No], Shape::Plain, "v_mad_f16"),
    ("v_fma_legacy_f16", [V3(0x1ee), No], Shape::Plain, "v_fma_f16"),
    ("v_mac_f32", [V2(0x16), No], Shape::Accumulating, "v_mad_f32"),
    ("v_madmk_f32", [V2(0x17), No], Shape::Literal(1), "v_mad_f32"),
    ("v_madak_f32", [V2(0x18), No], Shape::Literal(2), "v_mad_f32"),
    ("v_mac_f16", [V2(0x23), No], Shape::Accumulating, "v_mad_f16"),
    ("v_madmk_f16", [V2(0x24), No], Shape::Literal(1), "v_mad_f16"),
    ("v_madak_f16", [V2(0x25), No], Shape::Literal(2), "v_mad_f16"),
    ("v_fmac_f32", [V2(0x3b), V2(0x2b)], Shape::Accumulating, "v_fma_f32"),
    ("v_fmamk_f32", [No, V2(0x2c)], Shape::Literal(1), "v_fma_f32"),
    ("v_fmaak_f32", [No, V2(0x2d)], Shape::Literal(2), "v_fma_f32"),
    ("v_fmac_f16", [No, V2(0x36)], Shape::Accumulating, "v_fma_f16"),
    ("v_fmamk_f16", [No, V2(0x37)], Shape::Literal(1), "v_fma_f16"),
    ("v_fmaak_f16", [No, V2(0x38)], Shape::Literal(2), "v_fma_f16"),
    ("v_dot2c_f32_f16", [No, V2(0x02)], Shape::Accumulating, "v_dot2_f32_f16"),
    ("v_fma_mix_f32", [P(0x20); 2], Shape::Mixed(None), "v_fma_f32"),
    ("v_fma_mixlo_f16", [P(0x21); 2], Shape::Mixed(Some(Half::Low)), "v_fma_f32"),
    ("v_fma_mixhi_f16", [P(0x22); 2], Shape::Mixed(Some(Half::High)), "v_fma_f32"),
];

/// The operations that have a packed form, in the order of its opcodes.
const PACKED: &str = "mad_i16 mul_lo_u16 add_i16 sub_i16 lshlrev_b16 lshrrev_b16 ashrrev_i16 \
    max_i16 min_i16 mad_u16 add_u16 sub_u16 max_u16 min_u16 fma_f16 add_f16 mul_f16 min_f16 max_f16";

fn compare<T: Source + PartialOrd>(inputs: &Inputs, outputs: &mut Outputs) {
    let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| inputs.predicate & bit != 0);
    lanes::run(inputs, outputs, |mut lane| {
        let (a, b): (T, T) = (lane.take(), lane.take());
        let (lt, eq, gt) = (a < b, a == b, a > b);
        lt & less | eq & equal | gt & greater | !(lt | eq | gt) & unordered
    })
}

/// The comparisons of one type. `firsts` are the opcodes of the one that never holds.
fn comparisons<T: Source + PartialOrd>(ty: &str, firsts: [u16; 2]) -> Vec<VectorOp> {
    let predicates = match ty.starts_with('f') {
        true => "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru",
        false => "f lt eq le gt ne ge t",
    };
    let both = (0..)
        .zip(predicates.split(' '))
        .flat_map(|own| [(own, false), (own, true)]);
    let all = both.map(|((predicate, word), writes_exec): ((u16, _), _)| {
        let code = |first: u16| first + predicate + 0x10 * u16::from(writes_exec);
        let rdna = match (ty, predicate) {
            ("i16" | "u16", 0 | 7) => No,
            ("f16", 8..) => Code::Compare(code(firsts[1]) + 0x18),
            _ => Code::Compare(code(firsts[1])),
        };
        let name = format!("v_cmp{}_{word}_{ty}", if writes_exec { "x" } else { "" });
        VectorOp {
            names: [name.leak(); 2],
            codes: [Code::Compare(code(firsts[0])), rdna],
            shape: Shape::Compare(predicate as u8, writes_exec),
            sources: const { &[T::TYPE; 2] },
            result: None,
            has_mask: true,
            run: compare::<T>,
        }
    });
    all.collect()
}

pub static ALL: LazyLock<Vec<VectorOp>> = LazyLock::new(|| {
    let variant = |&(name, codes, shape, like): &(&'static str, _, _, &str)| {
        let like = OPERATIONS.iter().find(|own| own.names[0] == like);
        let like = like.expect("a variant names an operation").clone();
        VectorOp {
            names: [name; 2],
            codes,
            shape,
            ..like
        }
    };
    let packed = (0..).zip(PACKED.split(' ')).map(|(code, name)| {
        let own = format!("v_pk_{name}").leak();
        variant(&(own, [P(code); 2], Shape::Packed, &format!("v_{name}")))
    });
    let comparisons = [
        comparisons::<f16>("f16", [0x20, 0xc8]),
        comparisons::<f32>("f32", [0x40, 0x00]),
        comparisons::<f64>("f64", [0x60, 0x20]),
        comparisons::<i16>("i16", [0xa0, 0x88]),
        comparisons::<u16>("u16", [0xa8, 0xa8]),
        comparisons::<i32>("i32", [0xc0, 0x80]),
        comparisons::<u32>("u32", [0xc8, 0xc0]),
        comparisons::<i64>("i64", [0xe0, 0xa0]),
        comparisons::<u64>("u64", [0xe8, 0xe0]),
    ];
    let all = OPERATIONS
        .iter()
        .cloned()
        .chain(VARIANTS.iter().map(variant));
    all.chain(packed)
        .chain(comparisons.into_iter().flatten())
        .collect()
});
