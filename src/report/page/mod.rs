//! Reports as one self-contained HTML page. Rust works out what to show and where, and templates
//! put it into markup, so that all text passes through their escaping.

mod causes;
mod chart;
mod code;
mod contract;
mod images;
mod kernel;
mod limiter;
mod links;
mod occupancy;
mod palette;
mod plots;
mod ranges;
mod registers;
mod run;
mod sweep;
mod tune;
mod waves;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, escape_formatter};
use serde::Serialize;

pub use plots::Measure;
pub use run::run_page;
pub use sweep::{sweep_page, sweep_plot};
pub use tune::tune_page;
pub use waves::wave_page;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
}

fn render(template: &str, context: &impl Serialize) -> Result<String> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build()?;
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.add_filter("around_offsets", links::around_offsets);
    // XML has no way to write these, not even escaped.
    let is_forbidden =
        |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    environment.set_formatter(move |out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() && text.contains(is_forbidden) => {
            let text = text.replace(is_forbidden, "\u{fffd}");
            escape_formatter(out, state, &Value::from(text))
        }
        _ => escape_formatter(out, state, value),
    });
    for (name, source) in templates![
        "assumed.html",
        "causes.html",
        "chart.css",
        "chart.svg",
        "kernel.html",
        "limiter.html",
        "links.html",
        "page.css",
        "page.html",
        "plot.svg",
        "ranges.html",
        "run.html",
        "sweep.html",
        "tune.html",
        "waves.html"
    ] {
        environment.add_template(name, source)?;
    }
    Ok(environment.get_template(template)?.render(Serde(context))? + "\n")
}

/// What was run.
#[derive(Serialize)]
pub struct Heading {
    /// eusim's command, such as `run`.
    pub command: &'static str,
    /// A file, or a program with its arguments.
    pub subject: String,
    /// The options that changed the input.
    pub settings: Vec<String>,
}

/// A headline figure.
#[derive(Serialize)]
struct Tile {
    label: &'static str,
    value: String,
    note: String,
    /// Whether the figure is good, where it can be good or bad.
    is_good: Option<bool>,
}

impl Tile {
    fn new(label: &'static str, value: impl ToString, note: impl ToString) -> Self {
        Self {
            label,
            value: value.to_string(),
            note: note.to_string(),
            is_good: None,
        }
    }

    fn judged(self, is_good: bool) -> Self {
        Self {
            is_good: Some(is_good),
            ..self
        }
    }
}
