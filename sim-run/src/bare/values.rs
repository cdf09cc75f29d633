//! Plausible values for a shader's arguments, from what their names suggest.
//!
//! In the first set, a size is the work's, a loop's bound is 4 and a threshold is 0.1. Other floats are
//! random from 0.25 to 1, other integers are 1, and those in a buffer are 1 to 4. Later sets have zeros,
//! smaller, larger and negative numbers, and random bits.

use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;
use toml::{Table, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Brief;

/// The sets of values that are tried before the best is taken.
pub const SETS: u32 = 12;
/// From this set on, names say little and each set is another draw.
const FIRST_RANDOM: u32 = 4;
/// The trips of a loop whose bound is an argument, unless its name ties it to the work's size.
const TRIPS: i64 = 4;

/// A name in lower case, and its words: `u_texelSize2` has `u`, `texel` and `size`.
pub struct Name {
    whole: String,
    words: Vec<String>,
}

impl Name {
    /// Splits an argument's name into words. Of a path such as `lights[0].range`, only the last part counts.
    pub fn new(name: &str) -> Self {
        let name = name.rsplit('.').next().unwrap_or(name);
        let (mut spaced, mut was_lower) = (String::new(), false);
        for letter in name.chars() {
            if !letter.is_alphabetic() || (was_lower && letter.is_uppercase()) {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase().filter(|own| own.is_alphabetic()));
            was_lower = letter.is_lowercase();
        }
        let words = Vec::from_iter(spaced.split_whitespace().map(String::from));
        Self {
            whole: words.concat(),
            words,
        }
    }

    /// Whether the name has one of these anywhere in it.
    pub fn has(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.whole.contains(part))
    }

    pub fn has_word(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&&**word))
    }

    /// Whether the name is one of these, apart from a prefix such as `u_`.
    pub fn is(&self, names: &[&str]) -> bool {
        let rest = self.words.get(1..).filter(|_| self.words[0].len() == 1);
        let rest = rest.map(<[_]>::concat);
        (names.iter()).any(|name| self.whole == *name || rest.as_deref() == Some(name))
    }
}

pub struct Values {
    seed: u64,
    set: u32,
    /// The work-items or the pixels along each axis.
    extent: [u32; 3],
}

impl Values {
    pub fn new(brief: &Brief, extent: [u32; 3]) -> Self {
        Self {
            seed: brief.seed(),
            set: brief.attempt.values,
            extent,
        }
    }

    pub fn is_first_set(&self) -> bool {
        self.set == 0
    }

    /// A seed for one name, so that no value depends on which others the shader has.
    fn seed_of(&self, name: &str) -> u64 {
        xxh3_64_with_seed(name.as_bytes(), self.seed.wrapping_add(self.set.into()))
    }

    /// Numbers from 0 up to 1.
    fn draws(&self, name: &str) -> impl FnMut() -> f64 + use<> {
        let mut bits = Pcg64Mcg::seed_from_u64(self.seed_of(name));
        move || f64::from(bits.next_u32()) / 2f64.powi(32)
    }

    /// The range of a float of which nothing is known. Later sets turn comparisons the other way.
    pub fn range(&self) -> (f64, f64) {
        match self.set {
            0 => (0.25, 1.0),
            1 => (0.02, 0.25),
            2 => (1.0, 4.0),
            3 => (-1.0, 1.0),
            _ => (0.02, 2.0),
        }
    }

    /// The sizes that a name asks for, along the axes of its components.
    fn extent_in(&self, name: &Name, components: usize) -> Option<Vec<u32>> {
        let [width, height, depth] = self.extent;
        let is_size = name.has(&["resolution", "dimension", "extent", "viewport"])
            || name.has_word(&["size", "dim", "dims", "res", "screensize", "texsize"]);
        match components {
            1 if name.has(&["width"]) || name.is(&["w", "cols", "columns", "nx"]) => {
                Some(vec![width])
            }
            1 if name.has(&["height"]) || name.is(&["h", "rows", "ny"]) => Some(vec![height]),
            2 | 4 if is_size => Some([width, height].repeat(components / 2)),
            3 if is_size => Some(vec![width, height, depth]),
            _ => None,
        }
    }

    /// The components of a float or of a vector. None is zero.
    pub fn floats(&self, key: &str, components: usize) -> Vec<f64> {
        let name = Name::new(key);
        let is_inverse = name.has(&["texel", "pixelsize"]) || name.has_word(&["inv", "rcp"]);
        let known = match self.extent_in(&name, components) {
            _ if self.set >= FIRST_RANDOM => None,
            Some(sizes) if is_inverse => Some(1.0 / f64::from(sizes[0])),
            Some(sizes) => return sizes.into_iter().map(f64::from).collect(),
            None if name.has(&["threshold", "cutoff", "alpharef", "alphatest"]) => Some(0.1),
            None if name.has(&["epsilon"]) || name.is(&["eps", "dt", "deltat"]) => Some(0.01),
            None if name.has_word(&["near", "znear"]) => Some(0.1),
            None if name.has_word(&["far", "zfar"]) => Some(100.0),
            None => None,
        };
        known.map_or_else(
            || self.any_floats(key, components),
            |own| vec![own; components],
        )
    }

    /// Floats in [`Self::range`], whatever their name.
    pub fn any_floats(&self, key: &str, count: usize) -> Vec<f64> {
        let ((least, most), mut draw) = (self.range(), self.draws(key));
        let any = |_| match (100.0 * (least + (most - least) * draw())).round() {
            0.0 => 0.01,
            hundredths => hundredths / 100.0,
        };
        (0..count).map(any).collect()
    }

    /// The components of an integer or of a vector.
    pub fn integers(&self, key: &str, components: usize) -> Vec<i64> {
        let (name, mut draw) = (Name::new(key), self.draws(key));
        if let Some(sizes) = self.extent_in(&name, components) {
            return sizes.into_iter().map(i64::from).collect();
        }
        let items: i64 = self.extent.iter().map(|&side| i64::from(side)).product();
        let is_count = name.has(&["count", "num", "total", "length"])
            || name.has_word(&["n", "size", "len", "ne"]);
        let is_of_items = name.has(&["elem", "item", "partic", "point", "vert", "bod", "thread"])
            || name.is(&["n", "count", "num", "total", "size", "len", "length"]);
        let mut one = || match self.set {
            // A count of anything may bound the work-items, or a loop in each.
            0 if is_count && is_of_items => items,
            2 if is_count => items,
            0..=2 if is_count || name.has(&["iter", "step", "sample", "radius", "loop"]) => TRIPS,
            0 => 1,
            FIRST_RANDOM.. if is_count => 2 * TRIPS,
            1 => 0,
            2 => 2,
            3 => items,
            _ => (8.0 * draw()) as i64,
        };
        Vec::from_iter((0..components).map(|_| one()))
    }

    /// Whether this set gives an unsigned dword random bits, as for a shader that packs switches into it.
    pub fn has_bits(&self, key: &str) -> bool {
        let bounds = ["count", "num", "size", "len", "iter", "width", "height"];
        matches!(self.set, 2 | FIRST_RANDOM..) && !Name::new(key).has(&bounds)
    }

    pub fn bits(&self, key: &str, components: usize) -> Vec<i64> {
        let mut draw = self.draws(key);
        let mut bits = || (draw() * 2f64.powi(32)) as i64;
        // Most switches are on, and a whole word of them is sometimes off.
        let word = |_| match bits() % 4 {
            0 => 0,
            _ => bits() | bits(),
        };
        (0..components).map(word).collect()
    }

    pub fn boolean(&self, key: &str) -> bool {
        match self.set {
            set @ (0 | 1) => set == 0,
            _ => self.draws(key)() < 0.5,
        }
    }

    /// A scenario's buffer of random elements. Integers are small, since they may be indices or bounds.
    pub fn buffer(&self, key: &str, element: &str, count: u64) -> Table {
        match element.starts_with(['f', 'b']) {
            true => self.buffer_between(key, element, count, self.range()),
            false => self.buffer_between(key, element, count, self.integer_range()),
        }
    }

    pub fn integer_range(&self) -> (i64, i64) {
        match self.set {
            1 => (0, 1),
            3 => (0, 127),
            _ => (1, TRIPS),
        }
    }

    pub fn buffer_between<T: Into<Value>>(
        &self,
        key: &str,
        element: &str,
        count: u64,
        (min, max): (T, T),
    ) -> Table {
        let (seed, count) = ((self.seed_of(key) % 1000) as i64, count as i64);
        let (min, max): (Value, Value) = (min.into(), max.into());
        toml::toml! {
            type = element
            count = count
            random = { min = min, max = max, seed = seed }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(seed: u64, set: u32) -> Values {
        let extent = [64, 32, 1];
        Values { seed, set, extent }
    }

    #[test]
    fn a_name_ties_a_value_to_the_work() {
        let values = values(0, 0);
        assert_eq!(values.floats("iResolution", 3), [64.0, 32.0, 1.0]);
        assert_eq!(values.floats("u_texelSize", 2), [1.0 / 64.0; 2]);
        assert_eq!(values.integers("params.imageHeight", 1), [32]);
        assert_eq!(values.integers("numParticles", 1), [2048]);
        assert_eq!(values.integers("u_n", 1), [2048]);
        assert_eq!(values.integers("numLights", 1), [TRIPS]);
    }

    #[test]
    fn floats_are_never_zero_and_follow_the_seed() {
        for set in 0..SETS {
            let floats = values(0, set).floats("tint", 999);
            assert!(!floats.contains(&0.0));
            assert_eq!(floats, values(0, set).floats("tint", 999));
            assert_ne!(floats, values(77, set).floats("tint", 999));
        }
    }
}
