//! Puts a comparison into words, as findings and advice.

use eusim_core::finding::Finding;
use itertools::Itertools;

use super::comparison::{Cause, Comparison, Difference, FirstValue};
use super::pair::Pair;

const CODE: &str = "differs-from-good";
/// The unpaired dispatches that advice lists.
const MOST_NUMBERS: usize = 8;

impl Comparison {
    pub fn advice(&self) -> Vec<Finding> {
        let sides = [
            ("this run", &self.unpaired.bad),
            ("the good run", &self.unpaired.good),
        ];
        let unpaired = sides.into_iter().filter(|(_, numbers)| !numbers.is_empty());
        let unpaired = unpaired.map(|(side, numbers)| {
            let mut listed = numbers.iter().take(MOST_NUMBERS).join(", ");
            if numbers.len() > MOST_NUMBERS {
                listed += &format!(" and {} more", numbers.len() - MOST_NUMBERS);
            }
            let noun = if numbers.len() == 1 { "dispatch" } else { "dispatches" };
            Finding::new(
                "unpaired-dispatch",
                format!("only {side} has its {noun} {listed}, whose output is not compared"),
                "drivers add and drop clears, copies and resolves; if a later dispatch loads a wrong value, look here first",
            )
        });
        let rounded = self.rounded.map(|number| {
            Finding::new(
                "rounding-difference",
                format!("from dispatch {number} on, outputs differ from the good run's by rounding"),
                "code that is compiled differently may round differently, so such differences count as none",
            )
        });
        unpaired.chain(rounded).collect()
    }
}

impl Difference {
    pub fn finding(&self) -> Finding {
        let subject = format!("dispatch {} departs from the good run", self.dispatch.bad);
        let kernel = self.kernel.as_ref().map_or("", |own| &own.bad);
        let Some(first) = &self.first else {
            let help = match self.state.is_empty() {
                true => {
                    "no thread was found at fault; compare the code, and the vertices or buffers that the dispatch starts from"
                }
                false => "no thread was found at fault; look at the state that differs",
            };
            return Finding::new(CODE, format!("{subject}: {}", self.output), help)
                .in_kernel(kernel);
        };
        Finding {
            offset: Some(first.at.offset),
            instruction: Some(first.at.instruction.clone()),
            field: first.field.clone(),
            payload: first.payload.clone(),
            thread: Some(first.thread),
            path: first.path.clone(),
            ..Finding::new(
                CODE,
                format!("{subject}: {}", first.describe()),
                first.cause.help(),
            )
            .in_kernel(kernel)
        }
    }
}

impl FirstValue {
    /// What the instruction does wrong.
    fn describe(&self) -> String {
        let values = self.values.as_ref().map(Pair::as_ref);
        let Pair { good, bad } =
            values.map_or_else(Pair::default, |both| both.map(ToString::to_string));
        let from = self.sources.as_ref().map(|names| match names.is_empty() {
            true => String::new(),
            false => format!(" from {}", names.join(", ")),
        });
        let good_from = match self.cause == Cause::Overwrite || from.differs() {
            true => &from.good,
            false => "",
        };
        let bad_from = &from.bad;
        match self.cause {
            Cause::OtherSource => {
                format!("it reads {bad}{bad_from}, where the good run reads {good}{good_from}")
            }
            Cause::OtherPayload => {
                format!("it reads {bad}{bad_from}, which is {good} in the good run")
            }
            Cause::OtherOperation if values.is_none() => {
                "it sends or branches otherwise".to_owned()
            }
            Cause::OtherOperation => format!(
                "it computes {bad}{bad_from}, where the good run computes {good}{good_from}"
            ),
            Cause::Overwrite => {
                format!("it overwrites {good}{good_from} with {bad}, before its last use")
            }
            Cause::OtherDestination => {
                format!("it puts {good} in another register, so that {bad} is read in its place")
            }
            Cause::OtherInput => format!("it gets {bad}, where the good run gets {good}"),
            Cause::OtherPath => {
                "from here on, the thread takes another path, or has other lanes on".to_owned()
            }
            Cause::Stop if bad_from.is_empty() => "the thread stops here".to_owned(),
            Cause::Stop => format!("the thread stops here, with operands{bad_from}"),
        }
    }
}

impl Cause {
    fn help(self) -> &'static str {
        match self {
            Self::OtherSource => {
                "compare the operand with the good run's, and the payload's layout with what the compiler took it to be"
            }
            Self::OtherPayload => {
                "the code reads the same field; see what the driver, the program or the earlier stages put there"
            }
            Self::OtherOperation => "compare the instruction with the good run's",
            Self::Overwrite | Self::OtherDestination => {
                "see how the compiler allocated this destination"
            }
            Self::OtherInput => {
                "see what the program, a copy or another thread left in memory, and how the surface or sampler is programmed"
            }
            Self::OtherPath => {
                "compare the jump's target, the instruction's channels and the dispatch mask with the good run's"
            }
            Self::Stop => "see how the thread came by its operands, with `eusim run --follow`",
        }
    }
}
