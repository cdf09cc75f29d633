//! The values of an axis: lists and ranges, in a file or on the command line.

use serde::Deserialize;
use toml::Value;

use crate::error::{Result, bail, ensure, invalid};
use crate::scenario::spelling::respell;

pub const MOST_POINTS: usize = 100_000;

/// A range of values, which includes both of its ends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    from: i64,
    to: i64,
    step: Option<i64>,
    factor: Option<i64>,
}

impl Range {
    fn values(self) -> Result<Vec<Value>> {
        let Self { from, to, .. } = self;
        let (step, factor) = match (self.step, self.factor) {
            (Some(_), Some(_)) => bail!("a range has `step` or `factor`, not both"),
            (step, None) if step.is_none_or(|step| step > 0) => (step.unwrap_or(1), 1),
            (None, Some(factor)) if factor > 1 && from > 0 => (0, factor),
            _ => bail!(
                "a range rises: by a step of 1 or more, or from 1 or more by a factor of 2 or more"
            ),
        };
        ensure!(from <= to, "the range from {from} to {to} is empty");
        let next = |value: &i64| value.checked_mul(factor)?.checked_add(step);
        let values = std::iter::successors(Some(from), next).take_while(|&value| value <= to);
        within_limit(values.take(MOST_POINTS + 1).map(Value::from).collect())
    }

    /// Reads `1..8`, `0..64+16` or `1..64x2`.
    fn parse(text: &str) -> Option<Result<Self>> {
        let (from, rest) = text.split_once("..")?;
        from.parse::<f64>().ok()?;
        let (to, by) = rest.split_at(rest.find(['+', 'x', '*']).unwrap_or(rest.len()));
        let whole = || {
            let after = |signs: &[char]| by.strip_prefix(signs).map(str::parse).transpose().ok();
            Some(Self {
                from: from.parse().ok()?,
                to: to.parse().ok()?,
                step: after(&['+'])?,
                factor: after(&['x', '*'])?,
            })
        };
        Some(whole().ok_or_else(|| {
            invalid!("`{text}` is no range of whole numbers, such as 1..8, 0..64+16 or 1..64x2")
        }))
    }
}

fn within_limit(values: Vec<Value>) -> Result<Vec<Value>> {
    match values.len() {
        0 => Err("the list has no values".into()),
        1..=MOST_POINTS => Ok(values),
        _ => Err(invalid!(
            OverLimit,
            "its values are past the limit of {MOST_POINTS} points"
        )),
    }
}

pub fn of_entry(value: Value) -> Result<Vec<Value>> {
    match value {
        Value::Array(values) => within_limit(values),
        Value::Table(_) => Range::deserialize(value)?.values(),
        _ => Err(invalid!(
            "expected a list, as in [{value}], or a range, as in {{ from = 1, to = 8 }}"
        )),
    }
}

/// Reads the values of `--axis`: what `[sweep]` takes, or values and ranges separated by commas.
pub fn of_argument(text: &str) -> Result<Vec<Value>> {
    let text = respell(text);
    match text.trim().parse() {
        Ok(list @ Value::Array(_)) => return of_entry(list),
        Ok(Value::Table(range)) if range.contains_key("from") => return of_entry(range.into()),
        _ => {}
    }
    let (mut depth, mut quote) = (0, None);
    let items = text.split(|character| {
        match (character, quote) {
            (_, Some(open)) => quote = quote.filter(|_| character != open),
            ('"' | '\'', _) => quote = Some(character),
            ('[' | '{', _) => depth += 1,
            (']' | '}', _) => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && quote.is_none()
    });
    let mut values = Vec::new();
    for item in items.map(str::trim) {
        match (Range::parse(item), item.parse()) {
            (Some(range), _) => values.extend(range?.values()?),
            (None, Ok(value)) => values.push(value),
            (None, Err(_)) if item.is_empty() => bail!("a value is missing"),
            (None, Err(error)) if item.starts_with(['[', '{']) => {
                bail!("`{item}`: {}", error.message())
            }
            (None, Err(_)) => values.push(item.into()),
        }
        values = within_limit(values)?;
    }
    Ok(values)
}

/// Platforms are names, even those that read as numbers: `0x9a49`, `12.70`.
pub fn of_platforms(text: &str) -> Result<Vec<Value>> {
    match text.contains(['"', '\'']) || text.split(',').any(|name| name.trim().is_empty()) {
        true => of_argument(text),
        false => within_limit(text.split(',').map(|name| name.trim().into()).collect()),
    }
}

pub fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Float(number) if !number.is_finite() => value.to_string().into(),
        _ => serde_json::to_value(value).expect("a table's keys are text"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_mixes_words_values_and_ranges() {
        let cases = [
            ("tgl,dg2", r#"["tgl", "dg2"]"#),
            ("none,1..3", r#"["none", 1, 2, 3]"#),
            ("0..40+16", "[0, 16, 32]"),
            ("2..20x3, 0.5", "[2, 6, 18, 0.5]"),
            ("[1, 2]", "[1, 2]"),
            (".5,5.,+1", "[0.5, 5.0, 1]"),
            ("[8,8],[16,4]", "[[8, 8], [16, 4]]"),
            ("'a,b',../c.toml", r#"["a,b", "../c.toml"]"#),
            ("{ from = 1, to = 4, factor = 2 }", "[1, 2, 4]"),
        ];
        for (text, list) in cases {
            let values = Value::from(of_argument(text).unwrap());
            assert_eq!(values.to_string(), list);
        }
    }

    #[test]
    fn a_range_that_would_not_end_is_refused() {
        let endless = ["0..8x2", "1..8x1", "1..8+0", "0..9223372036854775807"];
        for text in endless.into_iter().chain(["8..1", "0.5..2", "1..", "1,,2"]) {
            assert!(of_argument(text).is_err(), "{text}");
        }
    }
}
