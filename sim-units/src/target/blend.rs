//! The blend equations and logic operations.

use eusim_core::draw::{BlendFunction, Equation, Factor, Term};

pub(super) struct Operands {
    pub source: [f32; 4],
    pub second: [f32; 4],
    pub destination: [f32; 4],
    pub constant: [f32; 4],
}

impl Operands {
    pub fn blend(&self, [colour, alpha]: [Equation; 2]) -> [f32; 4] {
        std::array::from_fn(|channel| {
            let equation = if channel == 3 { alpha } else { colour };
            let (source, destination) = (self.source[channel], self.destination[channel]);
            // A factor of zero gives zero, even for an infinite value.
            let weigh = |value: f32, factor| match self.factor(factor, channel) {
                0.0 => 0.0,
                factor => value * factor,
            };
            let source = weigh(source, equation.source);
            let destination = weigh(destination, equation.destination);
            let result = match equation.function {
                BlendFunction::Add => source + destination,
                BlendFunction::Subtract => source - destination,
                BlendFunction::ReverseSubtract => destination - source,
                BlendFunction::Min => source.min(destination),
                BlendFunction::Max => source.max(destination),
            };
            // Hosts differ in which NaN they produce, so use a fixed one.
            if result.is_nan() { f32::NAN } else { result }
        })
    }

    fn factor(&self, Factor { term, inverted }: Factor, channel: usize) -> f32 {
        let term = match term {
            Term::One => 1.0,
            Term::SourceColour => self.source[channel],
            Term::SourceAlpha => self.source[3],
            Term::DestinationColour => self.destination[channel],
            Term::DestinationAlpha => self.destination[3],
            Term::SourceAlphaSaturate if channel == 3 => 1.0,
            Term::SourceAlphaSaturate => self.source[3].min(1.0 - self.destination[3]),
            Term::ConstantColour => self.constant[channel],
            Term::ConstantAlpha => self.constant[3],
            Term::SecondColour => self.second[channel],
            Term::SecondAlpha => self.second[3],
        };
        if inverted { 1.0 - term } else { term }
    }
}

pub(super) fn logic_op(table: u8, source: u8, destination: u8) -> u8 {
    let cases = [
        !source & !destination,
        !source & destination,
        source & !destination,
        source & destination,
    ];
    (0..4)
        .filter(|case| table >> case & 1 != 0)
        .fold(0, |result, case| result | cases[case])
}
