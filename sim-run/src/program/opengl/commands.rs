//! The values that the commands of a `.shader_test` give. The commands themselves are not run.

use toml::Value;

use super::super::interface::{Member, Scalar};
use crate::compile::text::decode;
use crate::compile::{Language, Source};

/// The words of each line of the `[test]` section.
pub struct Commands(Vec<Vec<String>>);

impl Commands {
    /// Any other kind of file has none.
    pub fn of(source: &Source) -> Self {
        let is_test = Language::of(source.path, source.bytes) == Some(Language::ShaderTest);
        let text = decode(if is_test { source.bytes } else { &[] }).unwrap_or_default();
        let lines = text.lines().skip_while(|line| line.trim() != "[test]");
        let words = |line: &str| {
            let command = line.split('#').next().unwrap_or_default();
            command.split_whitespace().map(String::from).collect()
        };
        Self(lines.map(words).collect())
    }

    /// The rest of the first command that has these words. An empty one stands for any.
    fn after(&self, start: &[&str]) -> Option<&[String]> {
        self.0.iter().find_map(|words| {
            let (own, rest) = words.split_at_checked(start.len())?;
            let fits = |(own, wanted): (&String, &&str)| wanted.is_empty() || own == wanted;
            own.iter().zip(start).all(fits).then_some(rest)
        })
    }

    pub fn patch_vertices(&self) -> Option<u8> {
        let rest = self.after(&["patch", "parameter", "vertices"])?;
        rest.first()?.parse().ok()
    }

    /// The first value that a uniform is set to, unless it is an array or is written as bits.
    pub fn uniform(&self, member: &Member) -> Option<Value> {
        let words = self.after(&["uniform", "", &member.name])?;
        let bits = 8 * member.shape.scalar.size();
        let number = |word: &String| match member.shape.scalar {
            Scalar::Float(_) => {
                let float = word.parse::<f64>().ok();
                float.filter(|own| own.is_finite()).map(Value::from)
            }
            scalar => {
                let integer = word.parse::<i64>().ok()?;
                let range = match scalar {
                    Scalar::Signed(_) => -(1i128 << (bits - 1))..1 << (bits - 1),
                    _ => 0..1 << bits,
                };
                range.contains(&integer.into()).then_some(integer.into())
            }
        };
        let mut numbers: Vec<_> = words.iter().map(number).collect::<Option<_>>()?;
        match numbers.len() as u64 {
            given if given != member.components(1) => None,
            1 => numbers.pop(),
            _ => Some(numbers.into()),
        }
    }
}
