//! What the walk knows of one dword of a register.

use std::rc::Rc;

use super::{Ids, Input};

/// A value remembers no more inputs than this, which keeps the walk linear.
const MOST_INPUTS: usize = 12;

/// How far a value has come from an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Path {
    Copy,
    /// Only added to or masked, as a pointer is.
    Sum,
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traced {
    /// The inputs, those that it is nearest to first.
    pub inputs: Vec<(Path, Input)>,
    pub ids: Ids,
    /// The value's bits if all inputs, and all that is unknown, were zero.
    pub bits: u32,
    /// Whether `bits` depends on nothing but constants and `inputs`.
    pub is_known: bool,
}

pub type Value = Rc<Traced>;

impl Traced {
    pub fn constant(bits: u32) -> Value {
        Rc::new(Self {
            bits,
            is_known: true,
            ..Self::default()
        })
    }

    pub fn input(input: Input) -> Value {
        Rc::new(Self {
            inputs: vec![(Path::Copy, input)],
            is_known: true,
            ..Self::default()
        })
    }

    pub fn id(ids: Ids) -> Value {
        Rc::new(Self {
            ids,
            ..Self::default()
        })
    }

    /// A value that is computed from `sources` along `path`.
    pub fn from<'a>(sources: impl IntoIterator<Item = &'a Value>, path: Path) -> Self {
        let mut value = Self {
            is_known: true,
            ..Self::default()
        };
        for source in sources {
            let inputs = source.inputs.iter();
            (value.inputs).extend(inputs.map(|&(own, input)| (own.max(path), input)));
            value.ids = value.ids.with(source.ids);
            value.is_known &= source.is_known;
        }
        value.inputs.sort_unstable();
        value.inputs.dedup();
        value.inputs.truncate(MOST_INPUTS);
        value
    }

    /// The inputs that the value is no further from than `path`.
    pub fn within(&self, path: Path) -> impl Iterator<Item = Input> + Clone {
        let near = self.inputs.iter().filter(move |(own, _)| *own <= path);
        near.map(|(_, input)| *input)
    }

    pub fn is_constant(&self) -> bool {
        self.is_known && self.inputs.is_empty()
    }
}
