//! The values that a `.shader_test` gives its uniforms and attributes. Its commands are not run.

use toml::Value;

use super::super::interface::{Input, Member, Scalar};
use super::super::invent::listed;
use super::super::vertices::ABSENT;
use crate::compile::text::decode;
use crate::compile::{Language, Source};

/// The rows of `[vertex data]` that are taken. They repeat over the mesh.
const MOST_VERTICES: usize = 16;

/// The words of each line of two sections.
pub struct Commands {
    test: Vec<Vec<String>>,
    /// The first line has a heading for each column: `NAME/TYPE/COUNT`, or `NAME/TYPE/GLSL_TYPE`.
    vertex_data: Vec<Vec<String>>,
}

/// A number of a type. A float may be written as its bits.
fn number(word: &str, scalar: Scalar) -> Option<Value> {
    let bits = word
        .strip_prefix("0x")
        .map(|digits| u64::from_str_radix(digits, 16).ok());
    let float = match (scalar, bits) {
        (Scalar::Float(8), Some(bits)) => f64::from_bits(bits?),
        (Scalar::Float(_), Some(bits)) => f32::from_bits(bits? as u32).into(),
        (Scalar::Float(_), None) => word.parse().ok()?,
        _ => {
            let integer = bits.map_or(word.parse::<i128>().ok(), |bits| bits.map(i128::from))?;
            let unused = 128 - 8 * scalar.size();
            let wrapped = match scalar {
                Scalar::Signed(_) => integer << unused >> unused,
                _ => ((integer << unused) as u128 >> unused) as i128,
            };
            return i64::try_from(wrapped).ok().map(Value::from);
        }
    };
    float.is_finite().then(|| float.into())
}

/// The numbers in a column, by its heading.
fn width(heading: &str) -> Option<usize> {
    let ty = heading.split('/').nth(2)?;
    Some(ty.chars().last()?.to_digit(10).unwrap_or(1) as usize)
}

impl Commands {
    /// Any other kind of file has none.
    pub fn of(source: &Source) -> Self {
        let is_test = Language::of(source.path, source.bytes) == Some(Language::ShaderTest);
        let text = decode(if is_test { source.bytes } else { &[] }).unwrap_or_default();
        let section = |heading: &str| {
            let lines = text
                .lines()
                .skip_while(|line| line.trim() != heading)
                .skip(1);
            let lines = lines.take_while(|line| !line.starts_with('[')).map(|line| {
                let command = line.split('#').next().unwrap_or_default();
                Vec::from_iter(command.split_whitespace().map(String::from))
            });
            lines.filter(|words| !words.is_empty()).collect()
        };
        Self {
            test: section("[test]"),
            vertex_data: section("[vertex data]"),
        }
    }

    /// The rest of the first command that has these words. An empty one stands for any.
    fn after(&self, start: &[&str]) -> Option<&[String]> {
        self.test.iter().find_map(|words| {
            let (own, rest) = words.split_at_checked(start.len())?;
            let fits = |(own, wanted): (&String, &&str)| wanted.is_empty() || own == wanted;
            own.iter().zip(start).all(fits).then_some(rest)
        })
    }

    pub fn patch_vertices(&self) -> Option<u8> {
        let rest = self.after(&["patch", "parameter", "vertices"])?;
        rest.first()?.parse().ok()
    }

    /// The first value that a uniform is set to, if all of it is.
    pub fn uniform(&self, member: &Member) -> Option<Value> {
        let names = match member.dimensions[..] {
            [] => vec![member.name.clone()],
            [array] => {
                Vec::from_iter((0..array.length?).map(|at| format!("{}[{at}]", member.name)))
            }
            _ => return None,
        };
        let mut numbers = Vec::new();
        for name in names {
            for word in self.after(&["uniform", "", &name])? {
                numbers.push(number(word, member.shape.scalar)?);
            }
        }
        (numbers.len() as u64 == member.components(1)).then(|| listed(numbers))
    }

    /// An attribute's value at each vertex. An array or a matrix has a column for each vector, in order.
    pub fn attribute(&self, input: &Input) -> Option<Value> {
        let (headings, rows) = self.vertex_data.split_first()?;
        let (mut columns, mut start) = (Vec::new(), 0);
        for heading in headings {
            let end = start + width(heading)?;
            if heading.split(['/', '[']).next() == Some(&input.name) {
                columns.push(start..end);
            }
            start = end;
        }
        (columns.len() == input.vectors() as usize).then_some(())?;
        let mut numbers = Vec::new();
        for row in rows.iter().take(MOST_VERTICES) {
            for words in columns.iter().map(|column| row.get(column.clone())) {
                for (at, absent) in ABSENT
                    .into_iter()
                    .enumerate()
                    .take(input.shape.rows as usize)
                {
                    let word = words?.get(at);
                    numbers.push(
                        word.map_or(Some(absent.into()), |word| number(word, input.shape.scalar))?,
                    );
                }
            }
        }
        (!numbers.is_empty()).then(|| listed(numbers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_in_the_type_of_its_variable() {
        assert_eq!(number("0xc0a00000", Scalar::FLOAT), Some((-5.0).into()));
        assert_eq!(
            number("0xc014000000000000", Scalar::Float(8)),
            Some((-5.0).into())
        );
        assert_eq!(number("0xfffffffb", Scalar::Signed(4)), Some((-5).into()));
        assert_eq!(number("-1", Scalar::Unsigned(4)), Some(u32::MAX.into()));
        assert_eq!(number("0x7fc00000", Scalar::FLOAT), None);
    }
}
