//! The scalar ALU's operations, and the instructions that control a wave.

use self::Condition::{Is, Kept, NonZero};
use self::Format::{Sop1, Sop2, Sopc, Sopk, Sopp};
use super::NO;
use super::math::found;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    /// The format whose operands are a 16-bit immediate and a register.
    Sopk,
    /// The format whose only operand is a 16-bit immediate.
    Sopp,
}

/// The values that an operation starts from. Those of one dword are zero-extended.
pub struct Scalars {
    pub a: u64,
    pub b: u64,
    /// The destination's old value.
    pub d: u64,
    pub scc: bool,
}

/// What becomes of SCC.
pub enum Condition {
    Kept,
    NonZero,
    Is(bool),
}

/// What an operation reads and writes beside its encoded operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implicit {
    Nothing,
    ReadsDestination,
    /// EXEC is the second source and takes the result, and the destination gets the old EXEC.
    SavesExec,
    /// M0 is added to the number of the source, or of the destination.
    RelativeSource,
    RelativeDestination,
}

pub struct ScalarOp {
    pub name: &'static str,
    pub format: Format,
    pub codes: [u16; 2],
    /// The dwords of the destination and of each source.
    pub dwords: [u8; 3],
    pub implicit: Implicit,
    pub run: fn(&Scalars) -> (u64, Condition),
}

macro_rules! operations {
    ($s:ident; $($format:ident $($name:ident $codes:tt $dwords:tt)/+ $(as $implicit:ident)? => $body:expr;)+) => {
        &[$(operations!(@family $s $format [$($name $codes $dwords)+] [$($implicit)? Nothing] $body)),+]
    };
    (@family $s:ident $format:ident [$($name:ident $codes:tt $dwords:tt)+] $implicit:tt $body:expr) => {
        &[$(ScalarOp {
            name: stringify!($name),
            format: $format,
            codes: $codes,
            dwords: $dwords,
            implicit: operations!(@first $implicit),
            run: |$s| $body,
        }),+]
    };
    (@first [$first:ident $($rest:ident)?]) => { Implicit::$first };
}

fn signed(dword: u64) -> i64 {
    (dword as i32).into()
}

fn carrying(sum: u64) -> (u64, Condition) {
    (sum, Is(sum >> 32 != 0))
}

fn overflowing(sum: i64) -> (u64, Condition) {
    (sum as u64, Is(i32::try_from(sum).is_err()))
}

fn choose(s: &Scalars, is_first: bool) -> (u64, Condition) {
    (if is_first { s.a } else { s.b }, Is(is_first))
}

fn test(holds: bool) -> (u64, Condition) {
    (0, Is(holds))
}

/// The field of `shifted` whose width is in bits 22:16 of `control`, with or without its sign.
fn field(shifted: i128, control: u64, is_signed: bool) -> (u64, Condition) {
    let top = shifted.unbounded_shl(128 - (control >> 16 & 127) as u32);
    let rest = 128 - (control >> 16 & 127) as u32;
    match is_signed {
        true => (top.unbounded_shr(rest) as u64, NonZero),
        false => ((top as u128).unbounded_shr(rest) as u64, NonZero),
    }
}

#[rustfmt::skip]
pub const OPERATIONS: &[&[ScalarOp]] = operations! { s;
    Sop2 s_add_u32 [0x00, 0x00] [1, 1, 1] => carrying(s.a + s.b);
    Sop2 s_sub_u32 [0x01, 0x01] [1, 1, 1] => carrying(s.a.wrapping_sub(s.b));
    Sop2 s_add_i32 [0x02, 0x02] [1, 1, 1] => overflowing(signed(s.a) + signed(s.b));
    Sop2 s_sub_i32 [0x03, 0x03] [1, 1, 1] => overflowing(signed(s.a) - signed(s.b));
    Sop2 s_addc_u32 [0x04, 0x04] [1, 1, 1] => carrying(s.a + s.b + u64::from(s.scc));
    Sop2 s_subb_u32 [0x05, 0x05] [1, 1, 1] => carrying(s.a.wrapping_sub(s.b + u64::from(s.scc)));
    Sop2 s_min_i32 [0x06, 0x06] [1, 1, 1] => choose(s, signed(s.a) < signed(s.b));
    Sop2 s_min_u32 [0x07, 0x07] [1, 1, 1] => choose(s, s.a < s.b);
    Sop2 s_max_i32 [0x08, 0x08] [1, 1, 1] => choose(s, signed(s.a) > signed(s.b));
    Sop2 s_max_u32 [0x09, 0x09] [1, 1, 1] => choose(s, s.a > s.b);
    Sop2 s_cselect_b32 [0x0a, 0x0a] [1, 1, 1] / s_cselect_b64 [0x0b, 0x0b] [2, 2, 2] => (choose(s, s.scc).0, Kept);
    Sop2 s_and_b32 [0x0c, 0x0e] [1, 1, 1] / s_and_b64 [0x0d, 0x0f] [2, 2, 2] => (s.a & s.b, NonZero);
    Sop2 s_or_b32 [0x0e, 0x10] [1, 1, 1] / s_or_b64 [0x0f, 0x11] [2, 2, 2] => (s.a | s.b, NonZero);
    Sop2 s_xor_b32 [0x10, 0x12] [1, 1, 1] / s_xor_b64 [0x11, 0x13] [2, 2, 2] => (s.a ^ s.b, NonZero);
    Sop2 s_andn2_b32 [0x12, 0x14] [1, 1, 1] / s_andn2_b64 [0x13, 0x15] [2, 2, 2] => (s.a & !s.b, NonZero);
    Sop2 s_orn2_b32 [0x14, 0x16] [1, 1, 1] / s_orn2_b64 [0x15, 0x17] [2, 2, 2] => (s.a | !s.b, NonZero);
    Sop2 s_nand_b32 [0x16, 0x18] [1, 1, 1] / s_nand_b64 [0x17, 0x19] [2, 2, 2] => (!(s.a & s.b), NonZero);
    Sop2 s_nor_b32 [0x18, 0x1a] [1, 1, 1] / s_nor_b64 [0x19, 0x1b] [2, 2, 2] => (!(s.a | s.b), NonZero);
    Sop2 s_xnor_b32 [0x1a, 0x1c] [1, 1, 1] / s_xnor_b64 [0x1b, 0x1d] [2, 2, 2] => (!(s.a ^ s.b), NonZero);
    Sop2 s_lshl_b32 [0x1c, 0x1e] [1, 1, 1] => (s.a << (s.b & 31), NonZero);
    Sop2 s_lshl_b64 [0x1d, 0x1f] [2, 2, 1] => (s.a << (s.b & 63), NonZero);
    Sop2 s_lshr_b32 [0x1e, 0x20] [1, 1, 1] => (s.a >> (s.b & 31), NonZero);
    Sop2 s_lshr_b64 [0x1f, 0x21] [2, 2, 1] => (s.a >> (s.b & 63), NonZero);
    Sop2 s_ashr_i32 [0x20, 0x22] [1, 1, 1] => ((signed(s.a) >> (s.b & 31)) as u64, NonZero);
    Sop2 s_ashr_i64 [0x21, 0x23] [2, 2, 1] => ((s.a as i64 >> (s.b & 63)) as u64, NonZero);
    Sop2 s_bfm_b32 [0x22, 0x24] [1, 1, 1] => (((1 << (s.a & 31)) - 1) << (s.b & 31), Kept);
    Sop2 s_bfm_b64 [0x23, 0x25] [2, 1, 1] => (((1 << (s.a & 63)) - 1) << (s.b & 63), Kept);
    Sop2 s_mul_i32 [0x24, 0x26] [1, 1, 1] => (s.a * s.b, Kept);
    Sop2 s_bfe_u32 [0x25, 0x27] [1, 1, 1] => field((s.a >> (s.b & 31)).into(), s.b, false);
    Sop2 s_bfe_i32 [0x26, 0x28] [1, 1, 1] => field((signed(s.a) >> (s.b & 31)).into(), s.b, true);
    Sop2 s_bfe_u64 [0x27, 0x29] [2, 2, 1] => field((s.a >> (s.b & 63)).into(), s.b, false);
    Sop2 s_bfe_i64 [0x28, 0x2a] [2, 2, 1] => field((s.a as i64 >> (s.b & 63)).into(), s.b, true);
    Sop2 s_absdiff_i32 [0x2a, 0x2c] [1, 1, 1] => (signed(s.a.wrapping_sub(s.b)).unsigned_abs(), NonZero);
    Sop2 s_mul_hi_u32 [0x2c, 0x35] [1, 1, 1] => ((s.a * s.b) >> 32, Kept);
    Sop2 s_mul_hi_i32 [0x2d, 0x36] [1, 1, 1] => (((signed(s.a) * signed(s.b)) >> 32) as u64, Kept);
    Sop2 s_lshl1_add_u32 [0x2e, 0x2e] [1, 1, 1] => carrying((s.a << 1) + s.b);
    Sop2 s_lshl2_add_u32 [0x2f, 0x2f] [1, 1, 1] => carrying((s.a << 2) + s.b);
    Sop2 s_lshl3_add_u32 [0x30, 0x30] [1, 1, 1] => carrying((s.a << 3) + s.b);
    Sop2 s_lshl4_add_u32 [0x31, 0x31] [1, 1, 1] => carrying((s.a << 4) + s.b);
    Sop2 s_pack_ll_b32_b16 [0x32, 0x32] [1, 1, 1] => (s.a & 0xffff | s.b << 16, Kept);
    Sop2 s_pack_lh_b32_b16 [0x33, 0x33] [1, 1, 1] => (s.a & 0xffff | s.b & !0xffff, Kept);
    Sop2 s_pack_hh_b32_b16 [0x34, 0x34] [1, 1, 1] => (s.a >> 16 | s.b & !0xffff, Kept);

    Sop1 s_mov_b32 [0x00, 0x03] [1, 1, 0] / s_mov_b64 [0x01, 0x04] [2, 2, 0] => (s.a, Kept);
    Sop1 s_movrels_b32 [0x2a, 0x2e] [1, 1, 0] / s_movrels_b64 [0x2b, 0x2f] [2, 2, 0] as RelativeSource => (s.a, Kept);
    Sop1 s_movreld_b32 [0x2c, 0x30] [1, 1, 0] / s_movreld_b64 [0x2d, 0x31] [2, 2, 0] as RelativeDestination => (s.a, Kept);
    Sop1 s_cmov_b32 [0x02, 0x05] [1, 1, 0] / s_cmov_b64 [0x03, 0x06] [2, 2, 0] as ReadsDestination => (if s.scc { s.a } else { s.d }, Kept);
    Sop1 s_not_b32 [0x04, 0x07] [1, 1, 0] / s_not_b64 [0x05, 0x08] [2, 2, 0] => (!s.a, NonZero);
    Sop1 s_brev_b32 [0x08, 0x0b] [1, 1, 0] => (s.a.reverse_bits() >> 32, Kept);
    Sop1 s_brev_b64 [0x09, 0x0c] [2, 2, 0] => (s.a.reverse_bits(), Kept);
    Sop1 s_bcnt0_i32_b32 [0x0a, 0x0d] [1, 1, 0] => ((s.a as u32).count_zeros().into(), NonZero);
    Sop1 s_bcnt0_i32_b64 [0x0b, 0x0e] [1, 2, 0] => (s.a.count_zeros().into(), NonZero);
    Sop1 s_bcnt1_i32_b32 [0x0c, 0x0f] [1, 1, 0] / s_bcnt1_i32_b64 [0x0d, 0x10] [1, 2, 0] => (s.a.count_ones().into(), NonZero);
    Sop1 s_ff0_i32_b32 [0x0e, 0x11] [1, 1, 0] => (found(s.a.trailing_ones(), 32).into(), Kept);
    Sop1 s_ff0_i32_b64 [0x0f, 0x12] [1, 2, 0] => (found(s.a.trailing_ones(), 64).into(), Kept);
    Sop1 s_ff1_i32_b32 [0x10, 0x13] [1, 1, 0] / s_ff1_i32_b64 [0x11, 0x14] [1, 2, 0] => (found(s.a.trailing_zeros(), 64).into(), Kept);
    Sop1 s_flbit_i32_b32 [0x12, 0x15] [1, 1, 0] => (found((s.a as u32).leading_zeros(), 32).into(), Kept);
    Sop1 s_flbit_i32_b64 [0x13, 0x16] [1, 2, 0] => (found(s.a.leading_zeros(), 64).into(), Kept);
    Sop1 s_flbit_i32 [0x14, 0x17] [1, 1, 0] => (found((s.a as i32 ^ s.a as i32 >> 31).leading_zeros(), 32).into(), Kept);
    Sop1 s_flbit_i32_i64 [0x15, 0x18] [1, 2, 0] => (found((s.a as i64 ^ s.a as i64 >> 63).leading_zeros(), 64).into(), Kept);
    Sop1 s_sext_i32_i8 [0x16, 0x19] [1, 1, 0] => (s.a as i8 as u64, Kept);
    Sop1 s_sext_i32_i16 [0x17, 0x1a] [1, 1, 0] => (s.a as i16 as u64, Kept);
    Sop1 s_bitset0_b32 [0x18, 0x1b] [1, 1, 0] as ReadsDestination => (s.d & !(1 << (s.a & 31)), Kept);
    Sop1 s_bitset0_b64 [0x19, 0x1c] [2, 1, 0] as ReadsDestination => (s.d & !(1 << (s.a & 63)), Kept);
    Sop1 s_bitset1_b32 [0x1a, 0x1d] [1, 1, 0] as ReadsDestination => (s.d | 1 << (s.a & 31), Kept);
    Sop1 s_bitset1_b64 [0x1b, 0x1e] [2, 1, 0] as ReadsDestination => (s.d | 1 << (s.a & 63), Kept);
    Sop1 s_abs_i32 [0x30, 0x34] [1, 1, 0] => (signed(s.a).unsigned_abs(), NonZero);
    Sop1 s_and_saveexec_b32 [NO, 0x3c] [1, 1, 0] / s_and_saveexec_b64 [0x20, 0x24] [2, 2, 0] as SavesExec => (s.a & s.b, NonZero);
    Sop1 s_or_saveexec_b32 [NO, 0x3d] [1, 1, 0] / s_or_saveexec_b64 [0x21, 0x25] [2, 2, 0] as SavesExec => (s.a | s.b, NonZero);
    Sop1 s_xor_saveexec_b32 [NO, 0x3e] [1, 1, 0] / s_xor_saveexec_b64 [0x22, 0x26] [2, 2, 0] as SavesExec => (s.a ^ s.b, NonZero);
    Sop1 s_andn2_saveexec_b32 [NO, 0x3f] [1, 1, 0] / s_andn2_saveexec_b64 [0x23, 0x27] [2, 2, 0] as SavesExec => (s.a & !s.b, NonZero);
    Sop1 s_orn2_saveexec_b32 [NO, 0x40] [1, 1, 0] / s_orn2_saveexec_b64 [0x24, 0x28] [2, 2, 0] as SavesExec => (s.a | !s.b, NonZero);
    Sop1 s_nand_saveexec_b32 [NO, 0x41] [1, 1, 0] / s_nand_saveexec_b64 [0x25, 0x29] [2, 2, 0] as SavesExec => (!(s.a & s.b), NonZero);
    Sop1 s_nor_saveexec_b32 [NO, 0x42] [1, 1, 0] / s_nor_saveexec_b64 [0x26, 0x2a] [2, 2, 0] as SavesExec => (!(s.a | s.b), NonZero);
    Sop1 s_xnor_saveexec_b32 [NO, 0x43] [1, 1, 0] / s_xnor_saveexec_b64 [0x27, 0x2b] [2, 2, 0] as SavesExec => (!(s.a ^ s.b), NonZero);
    Sop1 s_andn1_saveexec_b32 [NO, 0x44] [1, 1, 0] / s_andn1_saveexec_b64 [0x33, 0x37] [2, 2, 0] as SavesExec => (!s.a & s.b, NonZero);

    Sopk s_movk_i32 [0x00, 0x00] [1, 0, 1] => (s.b as i16 as u64, Kept);
    Sopk s_cmovk_i32 [0x01, 0x02] [1, 1, 1] => (if s.scc { s.b as i16 as u64 } else { s.a }, Kept);
    Sopk s_addk_i32 [0x0e, 0x0f] [1, 1, 1] => overflowing(signed(s.a) + i64::from(s.b as i16));
    Sopk s_mulk_i32 [0x0f, 0x10] [1, 1, 1] => ((signed(s.a) * i64::from(s.b as i16)) as u64, Kept);
    Sopk s_cmpk_eq_i32 [0x02, 0x03] [0, 1, 1] => test(signed(s.a) == i64::from(s.b as i16));
    Sopk s_cmpk_lg_i32 [0x03, 0x04] [0, 1, 1] => test(signed(s.a) != i64::from(s.b as i16));
    Sopk s_cmpk_gt_i32 [0x04, 0x05] [0, 1, 1] => test(signed(s.a) > i64::from(s.b as i16));
    Sopk s_cmpk_ge_i32 [0x05, 0x06] [0, 1, 1] => test(signed(s.a) >= i64::from(s.b as i16));
    Sopk s_cmpk_lt_i32 [0x06, 0x07] [0, 1, 1] => test(signed(s.a) < i64::from(s.b as i16));
    Sopk s_cmpk_le_i32 [0x07, 0x08] [0, 1, 1] => test(signed(s.a) <= i64::from(s.b as i16));
    Sopk s_cmpk_eq_u32 [0x08, 0x09] [0, 1, 1] => test(s.a == s.b);
    Sopk s_cmpk_lg_u32 [0x09, 0x0a] [0, 1, 1] => test(s.a != s.b);
    Sopk s_cmpk_gt_u32 [0x0a, 0x0b] [0, 1, 1] => test(s.a > s.b);
    Sopk s_cmpk_ge_u32 [0x0b, 0x0c] [0, 1, 1] => test(s.a >= s.b);
    Sopk s_cmpk_lt_u32 [0x0c, 0x0d] [0, 1, 1] => test(s.a < s.b);
    Sopk s_cmpk_le_u32 [0x0d, 0x0e] [0, 1, 1] => test(s.a <= s.b);

    Sopc s_cmp_eq_i32 [0x00, 0x00] [0, 1, 1] / s_cmp_eq_u32 [0x06, 0x06] [0, 1, 1] / s_cmp_eq_u64 [0x12, 0x12] [0, 2, 2] => test(s.a == s.b);
    Sopc s_cmp_lg_i32 [0x01, 0x01] [0, 1, 1] / s_cmp_lg_u32 [0x07, 0x07] [0, 1, 1] / s_cmp_lg_u64 [0x13, 0x13] [0, 2, 2] => test(s.a != s.b);
    Sopc s_cmp_gt_i32 [0x02, 0x02] [0, 1, 1] => test(signed(s.a) > signed(s.b));
    Sopc s_cmp_ge_i32 [0x03, 0x03] [0, 1, 1] => test(signed(s.a) >= signed(s.b));
    Sopc s_cmp_lt_i32 [0x04, 0x04] [0, 1, 1] => test(signed(s.a) < signed(s.b));
    Sopc s_cmp_le_i32 [0x05, 0x05] [0, 1, 1] => test(signed(s.a) <= signed(s.b));
    Sopc s_cmp_gt_u32 [0x08, 0x08] [0, 1, 1] => test(s.a > s.b);
    Sopc s_cmp_ge_u32 [0x09, 0x09] [0, 1, 1] => test(s.a >= s.b);
    Sopc s_cmp_lt_u32 [0x0a, 0x0a] [0, 1, 1] => test(s.a < s.b);
    Sopc s_cmp_le_u32 [0x0b, 0x0b] [0, 1, 1] => test(s.a <= s.b);
    Sopc s_bitcmp0_b32 [0x0c, 0x0c] [0, 1, 1] => test(s.a >> (s.b & 31) & 1 == 0);
    Sopc s_bitcmp1_b32 [0x0d, 0x0d] [0, 1, 1] => test(s.a >> (s.b & 31) & 1 == 1);
    Sopc s_bitcmp0_b64 [0x0e, 0x0e] [0, 2, 1] => test(s.a >> (s.b & 63) & 1 == 0);
    Sopc s_bitcmp1_b64 [0x0f, 0x0f] [0, 2, 1] => test(s.a >> (s.b & 63) & 1 == 1);
};

/// How the immediate of an instruction that changes no result is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Absent,
    Decimal,
    Hexadecimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// A hint, a wait for stores, or an operation on caches.
    Hint(Immediate),
    End,
    Trap,
    Barrier,
    Waitcnt,
    /// Taken always, or if the state that an operand's code names has this value.
    Branch(Option<(u8, bool)>),
    GetPc,
    SetPc,
    SwapPc,
    GetReg,
    SetReg,
    /// Sets four bits of MODE, from this one on.
    SetMode(u8),
    /// Makes the VGPRs that the immediate chooses relative to M0. An immediate of 0 ends that.
    IndexGprs,
}

/// A mnemonic, its format, its opcode on each target, what it does, and the dwords of its
/// destination and of its source.
type ControlRow = (&'static str, Format, [u16; 2], Control, [u8; 2]);

#[rustfmt::skip]
pub const CONTROLS: &[ControlRow] = {
    use super::operand::{EXECZ, SCC, VCCZ};
    use Control::*;
    use Immediate::*;
    &[
        ("s_nop", Sopp, [0x00, 0x00], Hint(Decimal), [0, 0]),
        ("s_endpgm", Sopp, [0x01, 0x01], End, [0, 0]),
        ("s_branch", Sopp, [0x02, 0x02], Branch(None), [0, 0]),
        ("s_cbranch_scc0", Sopp, [0x04, 0x04], Branch(Some((SCC, false))), [0, 0]),
        ("s_cbranch_scc1", Sopp, [0x05, 0x05], Branch(Some((SCC, true))), [0, 0]),
        ("s_cbranch_vccz", Sopp, [0x06, 0x06], Branch(Some((VCCZ, true))), [0, 0]),
        ("s_cbranch_vccnz", Sopp, [0x07, 0x07], Branch(Some((VCCZ, false))), [0, 0]),
        ("s_cbranch_execz", Sopp, [0x08, 0x08], Branch(Some((EXECZ, true))), [0, 0]),
        ("s_cbranch_execnz", Sopp, [0x09, 0x09], Branch(Some((EXECZ, false))), [0, 0]),
        ("s_barrier", Sopp, [0x0a, 0x0a], Barrier, [0, 0]),
        ("s_waitcnt", Sopp, [0x0c, 0x0c], Waitcnt, [0, 0]),
        ("s_sleep", Sopp, [0x0e, 0x0e], Hint(Decimal), [0, 0]),
        ("s_setprio", Sopp, [0x0f, 0x0f], Hint(Decimal), [0, 0]),
        ("s_trap", Sopp, [0x12, 0x12], Trap, [0, 0]),
        ("s_icache_inv", Sopp, [0x13, 0x13], Hint(Absent), [0, 0]),
        ("s_set_gpr_idx_off", Sopp, [0x1c, NO], IndexGprs, [0, 0]),
        ("s_code_end", Sopp, [NO, 0x1f], Trap, [0, 0]),
        ("s_inst_prefetch", Sopp, [NO, 0x20], Hint(Hexadecimal), [0, 0]),
        ("s_clause", Sopp, [NO, 0x21], Hint(Hexadecimal), [0, 0]),
        ("s_waitcnt_depctr", Sopp, [NO, 0x23], Hint(Hexadecimal), [0, 0]),
        ("s_round_mode", Sopp, [NO, 0x24], SetMode(0), [0, 0]),
        ("s_denorm_mode", Sopp, [NO, 0x25], SetMode(4), [0, 0]),
        ("s_waitcnt_vscnt", Sopk, [NO, 0x17], Hint(Hexadecimal), [0, 1]),
        ("s_getreg_b32", Sopk, [0x11, 0x12], GetReg, [1, 0]),
        ("s_setreg_b32", Sopk, [0x12, 0x13], SetReg, [0, 1]),
        ("s_setreg_imm32_b32", Sopk, [0x14, 0x15], SetReg, [0, 0]),
        ("s_getpc_b64", Sop1, [0x1c, 0x1f], GetPc, [2, 0]),
        ("s_setpc_b64", Sop1, [0x1d, 0x20], SetPc, [0, 2]),
        ("s_swappc_b64", Sop1, [0x1e, 0x21], SwapPc, [2, 2]),
        ("s_set_gpr_idx_on", Sopc, [0x11, NO], IndexGprs, [0, 1]),
    ]
};

/// The counts that an `s_waitcnt` allows: `vmcnt`, `expcnt` and `lgkmcnt`.
pub fn counts(immediate: u16, most_lgkm: u32) -> [u32; 3] {
    let word = u32::from(immediate);
    [
        word & 15 | word >> 14 << 4,
        word >> 4 & 7,
        word >> 8 & most_lgkm,
    ]
}

/// The number of a hardware register, and the first bit and the width of the field in it.
pub fn hardware_field(immediate: u16) -> [u32; 3] {
    let word = u32::from(immediate);
    [word & 63, word >> 6 & 31, (word >> 11) + 1]
}
