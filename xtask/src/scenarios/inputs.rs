//! A scenario's inputs, made from the rules that `sim-data` states. Sharing no code with eusim
//! means that the expected results also check how it fills buffers.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;
use toml::Value;

pub struct Inputs(Value);

impl Inputs {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        Ok(Self(Value::Table(text.parse()?)))
    }

    fn get(&self, key: &str) -> Option<&Value> {
        key.split('.')
            .try_fold(&self.0, |table, name| table.get(name))
    }

    /// A number, or a list of them. A double holds every value that these scenarios use.
    pub fn numbers(&self, key: &str) -> Result<Vec<f64>> {
        let value = self
            .get(key)
            .with_context(|| format!("`{key}` is missing"))?;
        let members = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let number = |value: &Value| {
            value
                .as_float()
                .or(value.as_integer().map(|whole| whole as f64))
        };
        members
            .iter()
            .map(number)
            .collect::<Option<_>>()
            .with_context(|| format!("`{key}` is not numeric"))
    }

    pub fn number(&self, key: &str) -> Result<f64> {
        self.numbers(key)?
            .first()
            .copied()
            .with_context(|| format!("`{key}` is empty"))
    }

    pub fn size(&self, key: &str) -> Result<usize> {
        Ok(self.number(key)? as usize)
    }

    /// A buffer's initial contents, with `convert` applied to each element.
    pub fn buffer<T>(&self, name: &str, convert: fn(f64) -> T) -> Result<Vec<T>> {
        let key = |rest: &str| format!("buffers.{name}.{rest}");
        if self.get(&key("values")).is_some() {
            return Ok(self
                .numbers(&key("values"))?
                .into_iter()
                .map(convert)
                .collect());
        }
        let indices = 0..self.size(&key("count"))?;
        if self.get(&key("ramp")).is_some() {
            let (start, step) = (
                self.number(&key("ramp.start"))?,
                self.number(&key("ramp.step"))?,
            );
            return Ok(indices
                .map(|index| convert(start + step * index as f64))
                .collect());
        }
        let (min, max) = (
            self.number(&key("random.min"))?,
            self.number(&key("random.max"))?,
        );
        let mut generator = Pcg64Mcg::seed_from_u64(self.number(&key("random.seed"))? as u64);
        let draws = indices.map(|_| generator.next_u64());
        let Some(ty) = self.get(&key("type")).and_then(Value::as_str) else {
            bail!("`{name}` has no type")
        };
        let above_min = |draw: u64| match ty.contains('f') {
            true => (max - min) * ((draw >> 11) as f64 / 2f64.powi(53)),
            false => (((max - min + 1.0) as u128 * u128::from(draw)) >> 64) as f64,
        };
        Ok(draws.map(|draw| convert(min + above_min(draw))).collect())
    }
}
