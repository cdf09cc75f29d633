//! A point of the search, and the values of `--set` that select it.

use eusim_core::state::Stage;

/// What is asked of the compiler, or chosen among its outputs. The default is the driver's choice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Compilation {
    pub simd: Option<u32>,
    pub polygons: Option<u32>,
    /// Tells apart a log's widths that have the same lanes and polygons.
    pub index: Option<usize>,
    pub large_grf: Option<bool>,
    pub options: Option<String>,
}

/// How one stage is rebound. With nothing but `stage`, its registers are only allocated afresh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rebinding {
    pub stage: Stage,
    pub drop_unread: bool,
    pub push: Option<u32>,
    pub pushes_by_use: bool,
    pub inputs: Option<u32>,
    pub registers: Option<u32>,
    pub layout: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Choice {
    pub compilation: Compilation,
    pub rebinding: Option<Rebinding>,
}

fn number(key: &str, value: Option<impl ToString>) -> Option<String> {
    value.map(|value| format!("{key}={}", value.to_string()))
}

/// A plain word needs no quotes, and is easier to paste without them.
fn text(key: &str, value: Option<&str>) -> Option<String> {
    let is_plain = |word: &str| {
        let is_letter = |own: char| own.is_ascii_alphanumeric() || "-_./".contains(own);
        word.chars().all(is_letter) && word != "none" && word.parse::<toml::Value>().is_err()
    };
    value.map(|value| match is_plain(value) {
        true => format!("{key}={value}"),
        false => format!("{key}={}", toml::Value::from(value)),
    })
}

impl Compilation {
    pub fn settings(&self) -> Vec<String> {
        let all = [
            number("shader.simd", self.simd),
            number("shader.polygons", self.polygons),
            number("shader.index", self.index),
            number("shader.large_grf", self.large_grf),
            text("shader.options", self.options.as_deref()),
        ];
        all.into_iter().flatten().collect()
    }

    pub fn rebound(&self, rebinding: Rebinding) -> Choice {
        Choice {
            compilation: self.clone(),
            rebinding: Some(rebinding),
        }
    }
}

impl Rebinding {
    pub fn afresh(stage: Stage) -> Self {
        Self {
            stage,
            drop_unread: false,
            push: None,
            pushes_by_use: false,
            inputs: None,
            registers: None,
            layout: None,
        }
    }

    /// The settings of all but the stage.
    pub fn settings(&self) -> Vec<String> {
        let all = [
            number("rebind.drop_unread", self.drop_unread.then_some(true)),
            number("rebind.push", self.push),
            text("rebind.push_by", self.pushes_by_use.then_some("use")),
            number("rebind.inputs", self.inputs),
            number("rebind.registers", self.registers),
            text("rebind.layout", self.layout.as_deref()),
        ];
        all.into_iter().flatten().collect()
    }
}

impl From<Compilation> for Choice {
    fn from(compilation: Compilation) -> Self {
        Self {
            compilation,
            rebinding: None,
        }
    }
}

impl Choice {
    /// Orders choices by how much a driver would have to change. Rebinding is a change of its own.
    pub fn changes(&self) -> (usize, usize) {
        let rebinding = self.rebinding.as_ref();
        (
            rebinding.map_or(0, |own| 1 + own.settings().len()),
            self.compilation.settings().len(),
        )
    }
}
