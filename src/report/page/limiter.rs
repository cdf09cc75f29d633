//! The card at the top of a page that says what bounds the run.

use serde::Serialize;

use crate::report::limiter::{RunLimiter, name};
use crate::report::text::percent;

#[derive(Serialize)]
pub struct Card {
    facts: Vec<Vec<String>>,
    /// A bar for each resource that worked, the busiest first.
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    name: &'static str,
    busy: String,
    is_limiter: bool,
}

impl Card {
    pub fn new(limiter: &RunLimiter) -> Self {
        let limits = limiter.verdict.resources.iter().map(|own| own.limit);
        let limits = limits.filter_map(|own| Some((own.resource, own.busy?)));
        let mut limits = Vec::from_iter(limits.filter(|&(_, busy)| busy > 0.0));
        limits.sort_by(|a, b| b.1.total_cmp(&a.1));
        let bars = limits.into_iter().map(|(resource, busy)| Bar {
            name: name(resource).trim_start_matches("the "),
            busy: percent(busy),
            is_limiter: resource == limiter.verdict.limiter.limit.resource,
        });
        let mut facts = limiter.facts().cells();
        // The bars say the same.
        facts.retain(|fact| fact[0] != "Others busy");
        Self {
            facts,
            bars: bars.collect(),
        }
    }
}
