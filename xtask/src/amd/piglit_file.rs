//! Reads the comment at the start of a test for piglit's `cl-program-tester`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use half::f16;

/// A `[test]`, with the keys of `[config]` beneath its own.
#[derive(Clone, Default)]
pub struct Test {
    pub keys: BTreeMap<String, String>,
    /// Each `arg_in` and `arg_out`, and whether it is the latter.
    arguments: Vec<(bool, String)>,
}

/// The file's `[config]`, and its tests.
pub fn read(text: &str) -> Result<(Test, Vec<Test>)> {
    let comment = text
        .split_once("/*!")
        .and_then(|own| own.1.split_once("!*/"));
    let comment = comment.context("it has no configuration")?.0;
    let lines = comment
        .lines()
        .map(|line| line.split('#').next().unwrap_or("").trim());
    let joined = Vec::from_iter(lines).join("\n").replace("\\\n", " ");
    let (mut config, mut tests) = (Test::default(), Vec::<Test>::new());
    for line in joined.lines() {
        tests.extend((line == "[test]").then(|| config.clone()));
        let (section, Some((key, value))) = (
            tests.last_mut().unwrap_or(&mut config),
            line.split_once(':'),
        ) else {
            continue;
        };
        match key.trim() {
            key @ ("arg_in" | "arg_out") => section
                .arguments
                .push((key == "arg_out", value.trim().to_owned())),
            key => drop(section.keys.insert(key.to_owned(), value.trim().to_owned())),
        }
    }
    Ok((config, tests))
}

pub struct Argument {
    pub index: usize,
    pub is_output: bool,
    pub is_buffer: bool,
    /// The values, which are zeros for `NULL` and `random`.
    pub bytes: Vec<u8>,
    scalar: String,
    size: usize,
    is_vector_of_three: bool,
    /// The difference that is allowed, and whether that counts units in the last place.
    tolerance: (f64, bool),
}

fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = word
        .strip_prefix('-')
        .map_or((1, word.trim_start_matches('+')), |rest| (-1, rest));
    let value = match digits.to_lowercase().strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    Some(sign * value.ok()?)
}

/// Takes what C's `strtod` does.
fn float(word: &str) -> Option<f64> {
    let lower = word.to_lowercase();
    let Some((sign, rest)) = lower.split_once("0x") else {
        return lower.parse().or(lower.trim_end_matches('f').parse()).ok();
    };
    let (digits, exponent) = rest.split_once('p').unwrap_or((rest, "0"));
    let places = digits.split_once('.').map_or(0, |own| own.1.len() as i32);
    let (whole, exponent) = (
        u128::from_str_radix(&digits.replace('.', ""), 16).ok()?,
        exponent.trim_end_matches('f').parse::<i32>().ok()? - 4 * places,
    );
    Some(
        if sign == "-" { -1.0 } else { 1.0 }
            * whole as f64
            * 2f64.powi(exponent / 2)
            * 2f64.powi(exponent - exponent / 2),
    )
}

impl Argument {
    fn parse(is_output: bool, line: &str) -> Result<Self> {
        let (line, tolerance) = line.split_once("tolerance").unwrap_or((line, "0"));
        let mut words = line.split_whitespace().peekable();
        let index = words.next().context("it has no index")?.parse()?;
        let is_buffer = words.next_if_eq(&"buffer").is_some();
        let ty = words
            .next()
            .context("it has no type")?
            .trim_end_matches(']');
        let (ty, length) = ty.split_once('[').unwrap_or((ty, "1"));
        let scalar = ty.trim_end_matches(char::is_numeric);
        let (width, length): (usize, usize) =
            (ty[scalar.len()..].parse().unwrap_or(1), length.parse()?);
        let size = match scalar.trim_start_matches('u') {
            "char" => 1,
            "short" | "half" => 2,
            "int" | "float" => 4,
            "long" | "double" => 8,
            _ => bail!("its type is {ty}"),
        };
        words.next_if(|word| word.eq_ignore_ascii_case("repeat"));
        let mut values = Vec::new();
        for word in words.filter(|word| !["null", "random"].contains(&&*word.to_lowercase())) {
            let bits = match scalar {
                "half" => float(word).map(|own| f16::from_f64(own).to_bits().into()),
                "float" => float(word).map(|own| (own as f32).to_bits().into()),
                "double" => float(word).map(f64::to_bits),
                _ => integer(word).map(|own| own as u64),
            };
            values.push(bits.with_context(|| format!("`{word}` is no {scalar}"))?);
        }
        let (mut values, stride) = (values.into_iter().cycle(), width.next_power_of_two());
        let elements = (0..length * stride).map(|at| {
            (at % stride < width)
                .then(|| values.next())
                .flatten()
                .unwrap_or(0)
        });
        let allowed = tolerance
            .split_whitespace()
            .next()
            .and_then(float)
            .context("it has no tolerance")?;
        Ok(Self {
            index,
            is_output,
            is_buffer,
            bytes: elements
                .flat_map(|bits: u64| bits.to_le_bytes().into_iter().take(size))
                .collect(),
            scalar: scalar.to_owned(),
            size,
            is_vector_of_three: width == 3,
            tolerance: (allowed, tolerance.contains("ulp")),
        })
    }

    fn admits(&self, expected: &[u8], actual: &[u8]) -> bool {
        let (allowed, counts_ulps) = self.tolerance;
        let [wanted, got] = [expected, actual].map(|own| {
            own.iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        });
        let value = |bits: u64| match self.scalar.as_str() {
            "half" => Some(f16::from_bits(bits as u16).to_f64()),
            "float" => Some(f32::from_bits(bits as u32).into()),
            "double" => Some(f64::from_bits(bits)),
            _ => None,
        };
        match (value(wanted), value(got), value(wanted.wrapping_add(1))) {
            (Some(wanted), Some(got), _) if wanted == got || wanted.is_nan() && got.is_nan() => {
                true
            }
            (Some(wanted), Some(got), Some(next)) => {
                (wanted - got).abs()
                    <= allowed
                        * if counts_ulps {
                            (next - wanted).abs()
                        } else {
                            1.0
                        }
            }
            _ => wanted.abs_diff(got) as f64 <= allowed,
        }
    }

    /// Compares an output with what the kernel left in its buffer.
    pub fn check(&self, actual: &[u8]) -> Result<()> {
        for (at, (expected, actual)) in self
            .bytes
            .chunks(self.size)
            .zip(actual.chunks(self.size))
            .enumerate()
        {
            let is_padding = self.is_vector_of_three && at % 4 == 3;
            ensure!(
                is_padding || self.admits(expected, actual),
                "element {at} of argument {} has the bytes {actual:02x?}, not {expected:02x?}",
                self.index
            );
        }
        Ok(())
    }
}

impl Test {
    pub fn arguments(&self) -> Result<Vec<Argument>> {
        let each = self
            .arguments
            .iter()
            .map(|(is_output, line)| Argument::parse(*is_output, line));
        each.collect()
    }

    /// A key with a number for each of the test's dimensions.
    pub fn sizes(&self, key: &str) -> Option<Vec<u32>> {
        let dimensions = self
            .keys
            .get("dimensions")
            .map_or(Some(1), |own| own.parse().ok())?;
        let words = self.keys.get(key)?.split_whitespace().take(dimensions);
        words.map(|own| own.parse().ok()).collect()
    }
}
