//! Floating-point operations.

use eusim_isa::{Location, Opcode, Region, RegisterSource, Source};

use super::formula::floats;
use super::lane::Float;
use super::loops::Input;
use super::lowering::{Alu, Class, Value};
use super::rounding::{self, Format};
use crate::error::Fault;

impl Alu<'_> {
    pub(super) fn float<T: Float + Format>(&mut self) -> Result<Value, Fault> {
        let class = if size_of::<T>() == 8 {
            Class::F64
        } else {
            Class::F32
        };
        macro_rules! lanes {
            (|$($operand:ident),+| $meaning:expr, $directed:expr) => {{
                let inputs = self.sources(class)?;
                self.steps.arithmetic(inputs, floats!(T, |$($operand),+| $meaning), $directed)
            }};
        }
        let input = match self.instruction.opcode {
            Opcode::Add => lanes!(|a, b| a + b, Some(rounding::add)),
            Opcode::Mul => lanes!(|a, b| a * b, Some(rounding::multiply)),
            Opcode::Mad | Opcode::Madm | Opcode::Mac => {
                let [addend, a, b] = self.addend_and_factors(class)?;
                self.fused::<T>(a, b, addend)
            }
            Opcode::Rndd => lanes!(|a| a.floor(), None),
            Opcode::Rndu => lanes!(|a| a.ceil(), None),
            Opcode::Rndz => lanes!(|a| a.trunc(), None),
            Opcode::Rnde => lanes!(|a| a.round_to_even(), None),
            Opcode::Frc => lanes!(|a| a - a.floor(), None),
            Opcode::Lrp => lanes!(
                |weight, a, b| weight.mul_add(a, (weight.constant(1.0) - weight) * b),
                None
            ),
            Opcode::Line => {
                let [slope, constant] = [self.coefficient(0, class)?, self.coefficient(3, class)?];
                let x = self.source(self.operand(1)?, class)?;
                self.fused::<T>(slope, x, constant)
            }
            Opcode::Pln => {
                let [x, y] = self.plane_coordinates(class)?;
                let [p, q, r] = [
                    self.coefficient(0, class)?,
                    self.coefficient(1, class)?,
                    self.coefficient(3, class)?,
                ];
                let along_x = self.fused::<T>(p, x, r);
                self.fused::<T>(q, y, along_x)
            }
            _ => return Err(self.unmodelled()),
        };
        Ok(Value { input, class })
    }

    fn fused<T: Float + Format>(&mut self, a: Input, b: Input, addend: Input) -> Input {
        self.steps.arithmetic(
            [a, b, addend],
            floats!(T, |a, b, c| a.mul_add(b, c)),
            Some(rounding::fused),
        )
    }

    /// Element `index` of the plane equation at src0, for `line` and `pln`.
    fn coefficient(&mut self, index: u8, class: Class) -> Result<Input, Fault> {
        self.displaced(0, 4 * index, Region::SCALAR, class)
    }

    /// The X and Y that `pln` reads from src1, where eight X values alternate with eight Y values.
    fn plane_coordinates(&mut self, class: Class) -> Result<[Input; 2], Fault> {
        let region = Region::new(16, 8, 1);
        Ok([
            self.displaced(1, 0, region, class)?,
            self.displaced(1, 32, region, class)?,
        ])
    }

    fn displaced(
        &mut self,
        index: usize,
        bytes: u8,
        region: Region,
        class: Class,
    ) -> Result<Input, Fault> {
        let Source::Register(
            source @ RegisterSource {
                location: Location::Direct { register, byte },
                ..
            },
        ) = self.operand(index)?
        else {
            return Err(self.unmodelled());
        };
        let location = Location::Direct {
            register,
            byte: byte.saturating_add(bytes),
        };
        self.source(
            Source::Register(RegisterSource {
                location,
                region,
                ..source
            }),
            class,
        )
    }
}
