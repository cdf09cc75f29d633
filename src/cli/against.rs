//! `eusim check --against`.

use std::path::PathBuf;

use anyhow::Result;
use eusim_run::against::{self, Comparison, Pair};
use eusim_run::{Input, Named, Plan};

#[derive(Default, clap::Args)]
pub struct Against {
    /// Find where the run first departs from that of this good input, which takes no --set
    #[arg(long = "against", value_name = "GOOD")]
    good: Option<PathBuf>,
    /// Replace a value of the good input, as --set does for the other
    #[arg(long = "against-set", value_name = "KEY=VALUE", requires = "good")]
    good_settings: Vec<String>,
}

impl Against {
    /// The files that the good input reads, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.good.iter().flat_map(|good| {
            let named = Named::by(good, None, &self.good_settings).files;
            named.into_iter().chain([good.clone()])
        })
    }

    /// Compares `bad` with the good input, if there is one. Both take `platform`.
    pub fn compare(
        &self,
        bad: &Input,
        platform: Option<&str>,
        plan: &Plan,
    ) -> Result<Option<Comparison>> {
        let Some(path) = &self.good else {
            return Ok(None);
        };
        let good = &Input::load(path, platform, &self.good_settings)?;
        if let Some(key) = invented_apart(good, bad) {
            tracing::warn!(
                "eusim made up `{key}` differently for the two inputs, which can hide a fault or blame the state. \
                 Record logs with `bat` in INTEL_DEBUG, or give both one scenario"
            );
        }
        let inputs = Pair { good, bad };
        let plans = inputs.map(|_| Plan {
            monitor: plan.monitor.clone(),
            ..plan.options.into()
        });
        Ok(Some(against::compare(inputs, plans)?))
    }
}

/// A key of the state for which each input has a made-up value, and not the same one.
fn invented_apart<'a>(good: &'a Input, bad: &'a Input) -> Option<&'a String> {
    let (good, bad) = (good.invented()?.assumed(), bad.invented()?.assumed());
    let mut state = good.values.iter().filter(|own| own.0.starts_with("state."));
    let apart = state.find(|(key, own)| bad.values.get(*key).is_some_and(|other| other != *own));
    apart.map(|own| own.0)
}
