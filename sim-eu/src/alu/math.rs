//! The extended math unit. Its results are within the hardware's stated error, not bit for bit
//! the hardware's. They come from `libm`, which computes the same on every host.

use eusim_isa::{Condition, MathFunction, Region};

use super::formula::floats;
use super::lane::Float;
use super::loops::Input;
use super::lowering::{Alu, Class, Value};
use crate::error::Fault;
use crate::flags::FlagBits;

impl Alu<'_> {
    pub(super) fn math(&mut self, function: MathFunction) -> Result<Value, Fault> {
        use MathFunction::*;
        self.steps.takes_magnitudes = matches!(function, Log | Rsq | Sqrt);
        let value = match (function, self.execution_class()) {
            (IntDivBoth | IntDivQuotient | IntDivRemainder, Class::I32 | Class::U32) => {
                self.divide(function)
            }
            (Invm | Rsqrtm, class @ Class::F32) => self.first_approximation::<f32>(function, class),
            (Invm | Rsqrtm, class @ Class::F64) => self.first_approximation::<f64>(function, class),
            (Inv | Sqrt | Rsq | Fdiv, class @ Class::F32) => self.algebraic::<f32>(function, class),
            (Inv | Sqrt | Rsq | Fdiv, class @ Class::F64) => self.algebraic::<f64>(function, class),
            (Log, Class::F32) => self.transcendental(|[a]| libm::log2f(a)),
            (Exp, Class::F32) => self.transcendental(|[a]| libm::exp2f(a)),
            (Sin, Class::F32) => self.transcendental(|[a]| libm::sinf(a)),
            (Cos, Class::F32) => self.transcendental(|[a]| libm::cosf(a)),
            (Pow, Class::F32) => self.transcendental(|[a, b]| libm::powf(a.abs(), b)),
            _ => Err(self.unmodelled()),
        };
        self.steps.takes_magnitudes = false;
        value
    }

    fn transcendental<const K: usize>(
        &mut self,
        meaning: fn([f32; K]) -> f32,
    ) -> Result<Value, Fault> {
        let inputs = self.sources(Class::F32)?;
        Ok(Value {
            input: self.steps.each_lane(inputs, meaning),
            class: Class::F32,
        })
    }

    fn algebraic<T: Float>(
        &mut self,
        function: MathFunction,
        class: Class,
    ) -> Result<Value, Fault> {
        let one = Input::Constant(T::one().raw());
        let [a] = self.sources(class)?;
        let [dividend, divisor] = match function {
            MathFunction::Inv => [one, a],
            MathFunction::Fdiv => [a, self.source(self.operand(1)?, class)?],
            _ => [
                one,
                self.steps.arithmetic([a], floats!(T, |a| a.sqrt()), None),
            ],
        };
        let input = match function {
            MathFunction::Sqrt => divisor,
            _ => self
                .steps
                .arithmetic([dividend, divisor], floats!(T, |a, b| a / b), None),
        };
        Ok(Value { input, class })
    }

    /// `invm` and `rsqrtm` start a Newton-Raphson sequence of `madm`, which the program skips in
    /// the lanes that get a final result here and have the early-out flag set. The hardware keeps
    /// extra exponent bits through the sequence; eusim leaves early wherever they could matter.
    fn first_approximation<T: Float>(
        &mut self,
        function: MathFunction,
        class: Class,
    ) -> Result<Value, Fault> {
        let is_division = function == MathFunction::Invm;
        let inputs = match is_division {
            true => self.sources(class)?,
            false => [self.sources::<1>(class)?[0]; 2],
        };
        let limit = T::max_value().sqrt().sqrt();
        let moderate = move |value: T| value.abs() < limit && value.abs() > limit.recip();
        let early_out =
            move |[a, b]: [T; 2]| !(moderate(a) && moderate(b) && (is_division || a > T::zero()));
        if self.instruction.condition == Some(Condition::Overflow) {
            let flags = self
                .steps
                .each_lane(inputs, move |operands| u32::from(early_out(operands)));
            self.test(
                Condition::NotZero,
                [flags, Input::Constant(0)],
                Class::U32,
                Some(FlagBits::of(self.instruction)),
            )?;
        }
        let input = self.steps.each_lane(inputs, move |[a, b]: [T; 2]| {
            match (is_division, early_out([a, b])) {
                (true, true) => a / b,
                (true, false) => b.recip(),
                (false, true) => a.sqrt(),
                (false, false) => a.sqrt().recip(),
            }
        });
        Ok(Value { input, class })
    }

    fn divide(&mut self, function: MathFunction) -> Result<Value, Fault> {
        let signed = self.operand(0)?.ty().is_signed_int();
        let class = Class::integer(false, signed);
        let inputs = self.sources(class)?;
        let mut part = |index: usize| {
            self.steps.each_lane(inputs, move |[a, b]| {
                quotient_and_remainder(a, b, signed)[index]
            })
        };
        let input = part(usize::from(function == MathFunction::IntDivRemainder));
        if function == MathFunction::IntDivBoth {
            let remainder = part(1);
            let after =
                (4 * self.steps.lanes).next_multiple_of(self.generation.grf_size().get()) / 4;
            let region = Region::new(1, 1, 0);
            let place = self.place(self.dst.location, self.dst.ty, region, |lane| after + lane)?;
            self.steps
                .write::<u32>(remainder, &place, self.dst.ty.size());
        }
        Ok(Value { input, class })
    }
}

/// Integer division. Dividing by zero yields the type's extreme value of the dividend's sign.
fn quotient_and_remainder(a: u32, b: u32, signed: bool) -> [u32; 2] {
    match (signed, b) {
        (false, 0) => [u32::MAX; 2],
        (false, _) => [a / b, a % b],
        (true, 0) => [if (a as i32) < 0 { i32::MIN } else { i32::MAX } as u32; 2],
        (true, _) => [
            (a as i32).wrapping_div(b as i32) as u32,
            (a as i32).wrapping_rem(b as i32) as u32,
        ],
    }
}
