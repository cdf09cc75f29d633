//! Comparisons, conditional modifiers and selections.

use eusim_isa::{Condition, DataType, Opcode, RegisterSource, Source};

use super::addresses::{Extension, LaneAddresses};
use super::convert::range;
use super::form::Form;
use super::formula::{floats, words};
use super::lane::{Float, Int, Word};
use super::loops::Input;
use super::lowering::{Alu, Class, Value};
use crate::error::Fault;
use crate::flags::{FlagBits, Predication};
use crate::registers::{CHOICE, set};

/// The least and greatest value that an integer source can have, after its modifiers.
fn source_range(source: &Source) -> (i128, i128) {
    match *source {
        Source::Immediate {
            ty: ty @ (DataType::D | DataType::W | DataType::Ud),
            bits,
        } => {
            let value = i128::from(Extension::of(ty).apply(bits) as i64);
            (value, value)
        }
        Source::Register(RegisterSource {
            ty, negate, abs, ..
        }) if negate != abs && !(ty == DataType::D && negate) => {
            let (least, greatest) = range(ty);
            if negate {
                (-greatest, -least)
            } else {
                (0, greatest.max(-least))
            }
        }
        _ => range(source.ty()),
    }
}

impl Alu<'_> {
    /// The narrowest class in which the first two sources compare as their values do.
    fn comparison_class(&self) -> Result<Class, Fault> {
        let sources = [self.operand(0)?, self.operand(1)?];
        if sources[0].ty().is_float() {
            return Ok(self.execution_class());
        }
        let fit = |ty| {
            let (least, greatest) = range(ty);
            sources
                .iter()
                .map(source_range)
                .all(|range| least <= range.0 && range.1 <= greatest)
        };
        let narrow = !self.instruction.saturate && self.dst.ty.size() < 8;
        Ok(match sources.map(|source| source.ty()) {
            [DataType::Uq, _] | [_, DataType::Uq] => Class::U64,
            _ if narrow && fit(DataType::D) => Class::I32,
            _ if narrow && fit(DataType::Ud) => Class::U32,
            _ => Class::I64,
        })
    }

    fn condition(&self) -> Result<Condition, Fault> {
        self.instruction
            .condition
            .ok_or_else(|| Fault::not_modelled("this operation without a condition"))
    }

    /// `cmp` and `cmpn` set the flag, and fill their destination with ones or zeros.
    pub(super) fn compare(&mut self) -> Result<(), Fault> {
        let (class, condition) = (self.comparison_class()?, self.condition()?);
        let inputs = match self.instruction.src {
            // IGC compares a register with itself to find the channels that are on.
            [Some(Source::Register(a)), Some(Source::Register(b)), ..]
                if a == b && !a.ty.is_float() =>
            {
                self.source_place(&a).map(|_| [Input::Constant(0); 2])?
            }
            _ => self.sources(class)?,
        };
        let flag = Some(FlagBits::of(self.instruction));
        match (self.instruction.opcode, class) {
            (Opcode::Cmpn, Class::F32) => self.test_for_extreme::<f32>(condition, inputs, flag)?,
            (Opcode::Cmpn, Class::F64) => self.test_for_extreme::<f64>(condition, inputs, flag)?,
            _ => self.test(condition, inputs, class, flag)?,
        }
        if let Some(place) = self.destination()? {
            let class = Class::of(self.dst.ty);
            let outcome = self.choose([Input::Constant(!0), Input::Constant(0)], class);
            self.write(outcome, &place, self.dst.ty);
        }
        Ok(())
    }

    /// Whether the instruction is an integer `add.o`, which sets the flag where the sum does not
    /// fit.
    pub(super) fn flags_overflow(&self) -> bool {
        let instruction = self.instruction;
        let mut types = instruction.sources().map(Source::ty).chain([self.dst.ty]);
        instruction.condition == Some(Condition::Overflow)
            && instruction.opcode == Opcode::Add
            && types.all(|ty| !ty.is_float() && ty.size() < 8)
    }

    /// Sets the flag of an `add.o`. Call this before writing the sum, which may replace a source.
    pub(super) fn flag_overflow(&mut self) -> Result<(), Fault> {
        if self.flags_overflow() {
            let (least, greatest) = super::convert::range(self.dst.ty);
            let (inputs, flag) = (self.sources(Class::I64)?, FlagBits::of(self.instruction));
            let overflows = move |[a, b]: [u64; 2]| {
                !(least as i64..=greatest as i64).contains(&(a.wrapping_add(b) as i64))
            };
            self.steps
                .test(inputs, false, Some(flag), (overflows, None));
        }
        Ok(())
    }

    /// A conditional modifier compares the result with zero, after saturation and conversion.
    pub(super) fn flag_result(
        &mut self,
        condition: Condition,
        place: &LaneAddresses,
    ) -> Result<(), Fault> {
        let class = Class::of(self.dst.ty);
        let result = self.read(place, self.dst.ty, class)?;
        self.test(
            condition,
            [result, Input::Constant(0)],
            class,
            Some(FlagBits::of(self.instruction)),
        )
    }

    /// `sel` picks by its predicate, or yields the minimum or maximum that its condition asks for.
    pub(super) fn select(&mut self) -> Result<Value, Fault> {
        let class = self.comparison_class()?;
        let inputs = self.sources(class)?;
        match (
            self.instruction.condition,
            Predication::of(self.instruction),
            class,
        ) {
            (Some(condition), _, Class::F32) => {
                self.test_for_extreme::<f32>(condition, inputs, None)?
            }
            (Some(condition), _, Class::F64) => {
                self.test_for_extreme::<f64>(condition, inputs, None)?
            }
            (Some(condition), _, _) => self.test(condition, inputs, class, None)?,
            (None, Some(predication), _) => self.steps.push_part((
                Box::new(move |file, _| set(file, CHOICE, predication.lanes(file))),
                Some(Form::Predicate(predication)),
            )),
            (None, None, _) => {
                return Ok(Value {
                    input: inputs[0],
                    class,
                });
            }
        }
        Ok(self.choose(inputs, class))
    }

    /// `csel` picks by how src2 compares with zero.
    pub(super) fn conditional_select(&mut self) -> Result<Value, Fault> {
        let class = self.comparison_class()?;
        let inputs = self.sources(class)?;
        // oneDNN uses a `csel` with equal sources and no condition, just to read a register.
        if self.instruction.src[0] == self.instruction.src[1] {
            return Ok(Value {
                input: inputs[0],
                class,
            });
        }
        let tested = self.operand(2)?;
        let tested_class = Class::of(tested.ty());
        let tested = self.source(tested, tested_class)?;
        self.test(
            self.condition()?,
            [tested, Input::Constant(0)],
            tested_class,
            None,
        )?;
        Ok(self.choose(inputs, class))
    }

    fn choose(&mut self, inputs: [Input; 2], class: Class) -> Value {
        let input = match class.is_wide() {
            true => self.steps.choose::<u64>(inputs),
            false => self.steps.choose::<u32>(inputs),
        };
        Value { input, class }
    }

    pub(super) fn test(
        &mut self,
        condition: Condition,
        inputs: [Input; 2],
        class: Class,
        flag: Option<FlagBits>,
    ) -> Result<(), Fault> {
        match class {
            Class::F32 => self.test_floats::<f32>(condition, inputs, flag),
            Class::F64 => self.test_floats::<f64>(condition, inputs, flag),
            Class::U32 | Class::I32 => self.test_integers::<u32>(condition, inputs, class, flag),
            Class::U64 | Class::I64 => self.test_integers::<u64>(condition, inputs, class, flag),
        }
    }

    fn test_integers<T: Int>(
        &mut self,
        condition: Condition,
        [a, b]: [Input; 2],
        class: Class,
        flag: Option<FlagBits>,
    ) -> Result<(), Fault> {
        // Flipping the sign bits turns unsigned order into signed order.
        let bias = u64::from(!class.is_signed_int()) << (T::BITS - 1);
        let less = words!(T, |a, b| a.flipped(bias).is_less_signed(b.flipped(bias)));
        match condition {
            Condition::Zero | Condition::NotZero => {
                self.steps.test(
                    [a, b],
                    condition == Condition::NotZero,
                    flag,
                    words!(T, |a, b| a.is_equal(b)),
                );
            }
            Condition::Less | Condition::GreaterOrEqual => {
                self.steps
                    .test([a, b], condition != Condition::Less, flag, less)
            }
            Condition::Greater | Condition::LessOrEqual => {
                self.steps
                    .test([b, a], condition != Condition::Greater, flag, less)
            }
            Condition::Overflow | Condition::Unordered => return Err(unmodelled(condition)),
        }
        Ok(())
    }

    fn test_floats<T: Float>(
        &mut self,
        condition: Condition,
        [a, b]: [Input; 2],
        flag: Option<FlagBits>,
    ) -> Result<(), Fault> {
        let ordered = if matches!(condition, Condition::Greater | Condition::GreaterOrEqual) {
            [b, a]
        } else {
            [a, b]
        };
        match condition {
            Condition::Zero | Condition::NotZero => {
                self.steps.test(
                    ordered,
                    condition == Condition::NotZero,
                    flag,
                    floats!(T, |a, b| a.is_equal(b)),
                );
            }
            Condition::Less | Condition::Greater => {
                self.steps
                    .test(ordered, false, flag, floats!(T, |a, b| a.is_less(b)))
            }
            Condition::LessOrEqual | Condition::GreaterOrEqual => {
                self.steps
                    .test(ordered, false, flag, floats!(T, |a, b| a.is_at_most(b)))
            }
            Condition::Unordered => {
                self.steps
                    .test(ordered, false, flag, floats!(T, |a, b| a.is_unordered(b)))
            }
            Condition::Overflow => return Err(unmodelled(condition)),
        }
        Ok(())
    }

    /// The comparison behind a minimum or maximum, which prefers a number to a NaN.
    fn test_for_extreme<T: Float>(
        &mut self,
        condition: Condition,
        inputs: [Input; 2],
        flag: Option<FlagBits>,
    ) -> Result<(), Fault> {
        macro_rules! prefer_first_if {
            (|$a:ident, $b:ident| $is_first:expr) => {{
                let holds = floats!(T, |$a, $b| $is_first | $b.is_unordered($b));
                self.steps.test(inputs, false, flag, holds)
            }};
        }
        match condition {
            Condition::Less => prefer_first_if!(|a, b| a.is_less(b)),
            Condition::LessOrEqual => prefer_first_if!(|a, b| a.is_at_most(b)),
            Condition::Greater => prefer_first_if!(|a, b| b.is_less(a)),
            Condition::GreaterOrEqual => prefer_first_if!(|a, b| b.is_at_most(a)),
            _ => return self.test_floats::<T>(condition, inputs, flag),
        }
        Ok(())
    }
}

fn unmodelled(condition: Condition) -> Fault {
    Fault::not_modelled(format!("the condition {condition:?} on this type"))
}
