//! Integer and logic operations.

use eusim_isa::{DataType, Location, Opcode, Register, RegisterSource, Source};

use super::addresses::LaneAddresses;
use super::convert::range;
use super::formula::{Formula, words};
use super::lane::{Int, Word};
use super::loops::{Input, LaneFn};
use super::lowering::{Alu, Class, Value};
use crate::error::Fault;
use crate::features::only_reads_accumulator;
use crate::registers::{ACCUMULATOR_BYTES, TEMPORARIES, set};

impl Alu<'_> {
    pub(super) fn integer<T: Int>(&mut self, class: Class) -> Result<Value, Fault> {
        macro_rules! lanes {
            (|$($operand:ident),+| $meaning:expr) => {{
                let inputs = self.sources(class)?;
                self.steps.map(inputs, words!(T, |$($operand),+| $meaning))
            }};
        }
        let first = self.operand(0)?.ty();
        let is_wide = first.size() == 8 || self.dst.ty.size() == 8;
        let counts = u64::from(T::BITS - 1) & if is_wide { 63 } else { 31 };
        let first_bits = u64::MAX >> (64 - 8 * first.size());
        let input = match self.instruction.opcode {
            Opcode::Not => lanes!(|a| !a),
            Opcode::And => lanes!(|a, b| a & b),
            Opcode::Or => lanes!(|a, b| a | b),
            Opcode::Xor => lanes!(|a, b| a ^ b),
            Opcode::Bfn(table) => lanes!(|a, b, c| look_up(table, [a, b, c])),
            Opcode::Shl => lanes!(|a, b| a.shifted_left(b.masked(counts))),
            Opcode::Asr if first.is_signed_int() => {
                lanes!(|a, b| a.shifted_right_signed(b.masked(counts)))
            }
            Opcode::Shr | Opcode::Asr => {
                lanes!(|a, b| a.masked(first_bits).shifted_right(b.masked(counts)))
            }
            opcode @ (Opcode::Rol | Opcode::Ror) => {
                let last_bit = 8 * first.size() as u64 - 1;
                let direction = if opcode == Opcode::Rol { 1 } else { u64::MAX };
                lanes!(|a, b| {
                    let (a, left) = (a.masked(first_bits), b.times(b.constant(direction)));
                    let right = b.constant(0).minus(left);
                    a.shifted_left(left.masked(last_bit)) | a.shifted_right(right.masked(last_bit))
                })
            }
            Opcode::Add if self.instruction.saturate && first.size() == 8 => {
                return self.saturating_qword_sum();
            }
            Opcode::Add => lanes!(|a, b| a.plus(b)),
            Opcode::Add3 => lanes!(|a, b, c| a.plus(b).plus(c)),
            Opcode::Avg => lanes!(|a, b| {
                let one = a.constant(1);
                a.plus(b).plus(one).shifted_right_signed(one)
            }),
            Opcode::Mach | Opcode::Macl if only_reads_accumulator(self.instruction) => {
                return self.accumulated_product();
            }
            Opcode::Mach if self.mach_yields_high_half() => return self.high_product(),
            // The `mul` before a `mach` or `macl` leaves a partial product in the accumulator.
            // eusim ignores it, and computes the whole product from the sources.
            Opcode::Mul | Opcode::Mach | Opcode::Macl => lanes!(|a, b| a.times(b)),
            Opcode::Mad | Opcode::Mac => {
                let inputs = self.addend_and_factors(class)?;
                self.steps
                    .map(inputs, words!(T, |a, b, c| a.plus(b.times(c))))
            }
            Opcode::Dp4a => return self.byte_dot_product(),
            Opcode::Sad2 | Opcode::Sada2 => return self.sum_of_differences(),
            Opcode::Addc | Opcode::Subb => return self.with_carry(),
            _ => return self.bit_operation(),
        };
        Ok(Value { input, class })
    }

    /// The operands of a `mad`, or of a `mac`, whose addend is the accumulator.
    pub(super) fn addend_and_factors(&mut self, class: Class) -> Result<[Input; 3], Fault> {
        if self.instruction.opcode != Opcode::Mac {
            return self.sources(class);
        }
        let [b, c] = self.sources(class)?;
        Ok([
            self.read(&self.implicit_accumulator()?, self.dst.ty, class)?,
            b,
            c,
        ])
    }

    /// Whether `mach` yields the product's high dword. From Gen11 until `macl` got its own opcode,
    /// `macl` was encoded as a `mach` without AccWrEnable, which yields the low one.
    fn mach_yields_high_half(&self) -> bool {
        self.instruction.options.acc_write || !self.generation.caps().mach_doubles_as_macl
    }

    /// Keeps the product's upper bits, for a `mul` of dwords or words into an accumulator.
    pub(super) fn keep_upper_product(&mut self) -> Result<(), Fault> {
        let is_dword = self.dst.ty.size() == 4 && !self.dst.ty.is_float();
        let is_accumulated = matches!(
            self.dst.location,
            Location::Direct {
                register: Register::Accumulator(_),
                ..
            }
        );
        let applies = self.features.wide_accumulator
            && self.instruction.opcode == Opcode::Mul
            && is_dword
            && is_accumulated
            && !self
                .instruction
                .sources()
                .any(|source| source.ty().is_float());
        if applies && let Some(place) = self.destination()? {
            let inputs = self.sources(Class::I64)?;
            let upper = self.steps.map(
                inputs,
                (|[a, b]: [u64; 2]| (a.wrapping_mul(b) >> 32) as u32, None),
            );
            self.steps.write::<u32>(upper, &upper_halves(place), 4);
        }
        Ok(())
    }

    /// The half of the accumulator's product that this `mach` or `macl` yields.
    fn accumulated_product(&mut self) -> Result<Value, Fault> {
        if self.dst.ty.size() != 4 {
            return Err(self.unmodelled());
        }
        let mut place = self.implicit_accumulator()?;
        if self.instruction.opcode == Opcode::Mach && self.mach_yields_high_half() {
            place = upper_halves(place);
        }
        let class = Class::of(self.dst.ty);
        let input = self.read(&place, self.dst.ty, class)?;
        Ok(Value { input, class })
    }

    /// `mach`: yields the high dword of a product, and puts the low one in the accumulator.
    fn high_product(&mut self) -> Result<Value, Fault> {
        let sign_of = |source: Source| u64::from(source.ty().is_signed_int()).wrapping_neg();
        let signs = [sign_of(self.operand(0)?), sign_of(self.operand(1)?)];
        let high = words!(u32, |a, b| {
            let zero = a.constant(0);
            (a.high_product(b))
                .minus(b & a.is_less_signed(zero).masked(signs[0]))
                .minus(a & b.is_less_signed(zero).masked(signs[1]))
        });
        self.beside_accumulator(high, words!(u32, |a, b| a.times(b)))
    }

    /// `addc` and `subb` leave their carry or borrow in the accumulator.
    fn with_carry(&mut self) -> Result<Value, Fault> {
        #[inline(always)]
        fn borrow<W: Word>(a: W, b: W) -> W {
            (a.flipped(1 << 31).is_less_signed(b.flipped(1 << 31))).masked(1)
        }
        match self.instruction.opcode {
            Opcode::Addc => self.beside_accumulator(
                words!(u32, |a, b| a.plus(b)),
                words!(u32, |a, b| borrow(!b, a)),
            ),
            _ => self.beside_accumulator(
                words!(u32, |a, b| a.minus(b)),
                words!(u32, |a, b| borrow(a, b)),
            ),
        }
    }

    fn beside_accumulator(
        &mut self,
        result: (impl LaneFn<u32, u32, 2>, Formula),
        accumulated: (impl LaneFn<u32, u32, 2>, Formula),
    ) -> Result<Value, Fault> {
        if self.instruction.saturate || self.dst.ty.size() != 4 || self.dst.ty.is_float() {
            return Err(self.unmodelled());
        }
        // The accumulator is written first, so that the result's step can write straight to the
        // destination.
        let inputs = self.sources(Class::U32)?.map(|input| match input {
            Input::Packed(at) | Input::Scalar(at) if at < TEMPORARIES => {
                self.steps.map([input], words!(u32, |value| value))
            }
            _ => input,
        });
        let accumulated = self.steps.map(inputs, accumulated);
        self.steps
            .write::<u32>(accumulated, &self.implicit_accumulator()?, 4);
        Ok(Value {
            input: self.steps.map(inputs, result),
            class: Class::U32,
        })
    }

    /// `add.sat` on qwords: the only sum whose exact value does not fit 64-bit lanes.
    fn saturating_qword_sum(&mut self) -> Result<Value, Fault> {
        let mut inputs = [Input::Constant(0); 2];
        let mut forms = [(false, false); 2];
        for index in 0..2 {
            let mut source = self.operand(index)?;
            let mut negate = false;
            if let Source::Register(RegisterSource {
                negate: modifier, ..
            }) = &mut source
            {
                negate = std::mem::take(modifier);
            }
            inputs[index] = self.source(source, Class::I64)?;
            forms[index] = (source.ty() != DataType::Uq, negate);
        }
        let exact = |lane: u64, (signed, negate)| {
            let value = if signed {
                i128::from(lane as i64)
            } else {
                i128::from(lane)
            };
            if negate { -value } else { value }
        };
        let (least, greatest) = range(self.dst.ty);
        let input = self.steps.each_lane(inputs, move |[a, b]: [u64; 2]| {
            (exact(a, forms[0]) + exact(b, forms[1])).clamp(least, greatest) as u64
        });
        Ok(Value {
            input,
            class: Class::integer(true, self.dst.ty.is_signed_int()),
        })
    }

    fn byte_dot_product(&mut self) -> Result<Value, Fault> {
        let sum = self.source(self.operand(0)?, Class::I64)?;
        let factors = [self.operand(1)?, self.operand(2)?];
        let signs = factors.map(|factor| if factor.ty().is_signed_int() { 0x80 } else { 0 });
        let inputs = [
            sum,
            self.source(factors[0], Class::I64)?,
            self.source(factors[1], Class::I64)?,
        ];
        let input = self.steps.each_lane(inputs, move |[sum, a, b]: [u64; 3]| {
            let byte = |lane: u64, index: u32, sign: i64| {
                ((lane >> (8 * index) & 0xff) as i64 ^ sign) - sign
            };
            let products = (0..4).map(|index| byte(a, index, signs[0]) * byte(b, index, signs[1]));
            sum.wrapping_add_signed(products.sum())
        });
        Ok(Value {
            input,
            class: Class::I64,
        })
    }

    /// `sad2` and `sada2`. The hardware leaves the odd lanes undefined; in eusim they repeat their
    /// pair's sum of differences.
    fn sum_of_differences(&mut self) -> Result<Value, Fault> {
        let (class, lanes) = (Class::I64, self.steps.lanes);
        if lanes == 1 {
            return Err(self.unmodelled());
        }
        let [a, b] = self.sources(class)?;
        let addend = match self.instruction.opcode {
            Opcode::Sada2 => self.read(&self.implicit_accumulator()?, self.dst.ty, class)?,
            _ => Input::Constant(0),
        };
        let at = self.steps.temporary(8);
        self.steps.push(move |file, _| {
            for lane in 0..lanes {
                let value = |input: Input, lane| input.lane::<u64>(file, lane) as i64;
                let difference = |lane| value(a, lane).abs_diff(value(b, lane));
                let sum = difference(lane & !1).wrapping_add(difference(lane | 1));
                let total = sum.wrapping_add_signed(value(addend, lane));
                set(file, at + 8 * lane, total);
            }
        });
        Ok(Value {
            input: Input::Packed(at),
            class,
        })
    }

    /// The bit-counting and bit-field operations, which exist only for dwords.
    fn bit_operation(&mut self) -> Result<Value, Fault> {
        if self.instruction.saturate || self.dst.ty.size() == 8 {
            return Err(self.unmodelled());
        }
        macro_rules! lanes {
            (|$($operand:ident),+| $meaning:expr) => {{
                let inputs = self.sources(Class::U32)?;
                self.steps.each_lane(inputs, move |[$($operand),+]: [u32; _]| $meaning)
            }};
        }
        let signed = self.operand(0)?.ty().is_signed_int();
        let found = |count: u32| if count == 32 { u32::MAX } else { count };
        let input = match self.instruction.opcode {
            Opcode::Bfrev => lanes!(|a| a.reverse_bits()),
            Opcode::Cbit => lanes!(|a| a.count_ones()),
            Opcode::Lzd => lanes!(|a| a.leading_zeros()),
            Opcode::Fbl => lanes!(|a| found(a.trailing_zeros())),
            Opcode::Fbh if signed => lanes!(|a| found(a.leading_zeros().max(a.leading_ones()))),
            Opcode::Fbh => lanes!(|a| found(a.leading_zeros())),
            Opcode::Bfi1 => lanes!(|width, offset| !(u32::MAX << (width % 32)) << (offset % 32)),
            Opcode::Bfi2 => lanes!(|field, inserted, base| inserted
                .wrapping_shl(field.trailing_zeros())
                & field
                | base & !field),
            Opcode::Bfe => {
                let signed = self.dst.ty.is_signed_int();
                lanes!(|width, offset, value| bit_field(value, width % 32, offset % 32, signed))
            }
            _ => return Err(self.unmodelled()),
        };
        Ok(Value {
            input,
            class: Class::integer(false, self.dst.ty.is_signed_int()),
        })
    }
}

/// The function of `bfn`: for each bit of the sources, `table` has the result at the row that they
/// number, with the first source as the lowest bit.
#[inline(always)]
fn look_up<W: Word>(table: u8, [a, b, c]: [W; 3]) -> W {
    let pick = |by: W, clear: W, set: W| clear ^ by & (clear ^ set);
    let row = |row: u8| u64::from(table >> row & 1).wrapping_neg();
    let pair = |first| a.masked(row(first) ^ row(first + 1)).flipped(row(first));
    pick(c, pick(b, pair(0), pair(2)), pick(b, pair(4), pair(6)))
}

fn upper_halves(mut accumulator: LaneAddresses) -> LaneAddresses {
    if let LaneAddresses::Direct(offsets) = &mut accumulator {
        offsets
            .iter_mut()
            .for_each(|offset| *offset += ACCUMULATOR_BYTES);
    }
    accumulator
}

fn bit_field(value: u32, width: u32, offset: u32, signed: bool) -> u32 {
    if width == 0 {
        return 0;
    }
    let above = 32u32.saturating_sub(width + offset);
    let (topmost, down) = (value << above, above + offset);
    if signed {
        (topmost as i32 >> down) as u32
    } else {
        topmost >> down
    }
}
