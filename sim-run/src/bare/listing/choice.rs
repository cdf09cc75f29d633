//! Chooses the shader to run among those of a log.
//!
//! That is the longest compilation which is not the driver's own. A fragment or compute shader counts
//! four times its length.

use std::collections::BTreeMap;

use eusim_core::state::Stage;
use eusim_isa::container::Shader;
use eusim_isa::message::{Graphics, Message};
use eusim_isa::{Descriptor, Program};
use itertools::Itertools;

use super::source::Source;
use crate::bare::{Brief, Invention};
use crate::error::{Result, bail};
use crate::scenario::Chosen;
use crate::scenario::choice::{candidates, variants};

/// How the names start of the shaders with which Mesa clears, copies and generates draws.
const DRIVERS_OWN: [&str; 8] = [
    "blorp",
    "st/",
    "iris",
    "anv",
    "libanv",
    "ttn",
    "passthrough",
    "tcs passthrough",
];
/// How many of the other shaders a note names.
const MOST_NAMED: usize = 8;

/// One compilation of a shader, with all of its widths.
struct Variant {
    widths: Vec<Chosen>,
    /// The variant's number among those with the same stage and name, if there are several.
    number: Option<usize>,
}

impl Variant {
    fn shader(&self) -> &Shader {
        &self.widths[0].shader
    }

    fn stage(&self) -> Stage {
        self.shader().stage.unwrap_or(Stage::Cs)
    }

    /// The greater, the more a run of it tells. Most of a GPU's time goes to pixels and to compute.
    fn rank(&self) -> (bool, bool, usize, usize) {
        let name = self.shader().name.to_lowercase();
        let is_called = (Source::of(self.shader()).fact("shader"))
            .is_some_and(|own| self.stage() == Stage::Bs && !own.ends_with("RAYGEN"));
        let weight = match self.stage() {
            Stage::Fs | Stage::Cs => 4,
            _ => 1,
        };
        let sizes = self
            .widths
            .iter()
            .map(|own| own.shader.program.instructions.len());
        let is_users = !DRIVERS_OWN.iter().any(|own| name.starts_with(own));
        (
            is_users && !is_called,
            // A batch lists every stage, and the user asked for those that have a listing of their own.
            self.shader().listing.is_some(),
            weight * sizes.min().unwrap_or(0),
            self.widths.len(),
        )
    }

    /// The keys of `[shader]` that choose it.
    fn keys(&self, has_other_names: bool) -> Vec<(&'static str, toml::Value)> {
        let name = has_other_names.then(|| ("name", self.shader().name.clone().into()));
        let number = self.number.map(|own| ("variant", (own as i64).into()));
        let stage = ("stage", self.stage().to_string().into());
        [Some(stage), name, number].into_iter().flatten().collect()
    }
}

/// The stage of code that has no header, by the message that ends its threads.
fn stage_by_end(program: &Program) -> Stage {
    let mut ends = program.instructions.iter().filter_map(|(_, own)| {
        let send = own.send.filter(|send| send.end_of_thread)?;
        let Descriptor::Immediate(descriptor) = send.descriptor else {
            return None;
        };
        Message::of_send(
            program.isa.generation,
            &send,
            [descriptor, 0],
            own.exec_size,
        )
        .ok()
    });
    match ends.next_back() {
        Some(Message::Graphics(Graphics::TargetWrite(_))) => Stage::Fs,
        Some(Message::Graphics(Graphics::Urb(_))) => Stage::Vs,
        _ => Stage::Cs,
    }
}

/// Every shader that a scenario can choose. Where there are batches, a draw runs only what they draw with.
fn all_shaders(brief: &Brief) -> Result<Vec<Chosen>> {
    let source = brief.source;
    let read = |draws| candidates(source.path, source.bytes, draws, source.machine);
    let mut all = read(true)?;
    if all[0].logged.is_some() {
        let is_undrawn = |own: &Chosen| matches!(own.shader.stage, Some(Stage::Cs | Stage::Bs));
        all.extend(read(false).into_iter().flatten().filter(is_undrawn));
    }
    if let [Chosen { shader, .. }] = &mut all[..] {
        let stage = shader.stage.or(source.choice.stage);
        shader.stage = stage.or_else(|| Some(stage_by_end(&shader.program)));
    }
    Ok(all)
}

/// The most telling shader that the user's keys leave: every width of a fragment shader, or else one.
pub fn choose(brief: &Brief, invention: &mut Invention) -> Result<Vec<Chosen>> {
    let mut named = BTreeMap::<_, Vec<Chosen>>::new();
    for chosen in all_shaders(brief)? {
        let stage = chosen.shader.stage.unwrap_or(Stage::Cs);
        named
            .entry((stage as usize, chosen.shader.name.clone()))
            .or_default()
            .push(chosen);
    }
    let has_other_names = |variant: &Variant| {
        let stage = variant.stage() as usize;
        named.keys().filter(|own| own.0 == stage).count() > 1
    };
    let all = named.values().flat_map(|own| {
        let variants = variants(own.iter().cloned());
        let numbers = (0..variants.len()).map(Some);
        let numbers = numbers.map({
            let is_alone = variants.len() == 1;
            move |own| own.filter(|_| !is_alone)
        });
        variants
            .into_iter()
            .zip(numbers)
            .map(|(widths, number)| Variant { widths, number })
    });
    let mut all = Vec::from_iter(all);
    all.sort_by_cached_key(|own| std::cmp::Reverse((own.rank(), own.number)));
    let settings = |variant: &Variant| {
        let keys = variant.keys(has_other_names(variant)).into_iter();
        let set = |(key, value): (&str, toml::Value)| match value.as_str() {
            Some(word) if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric()) => {
                format!("--set shader.{key}={word}")
            }
            Some(_) => format!("--set 'shader.{key}={value}'"),
            None => format!("--set shader.{key}={value}"),
        };
        format!("`{}`", keys.map(set).join(" "))
    };
    let list = |variants: &[Variant]| {
        let more = variants.len().saturating_sub(MOST_NAMED);
        let more = (more > 0).then(|| format!("{more} more, which `eusim inspect` lists"));
        variants
            .iter()
            .take(MOST_NAMED)
            .map(settings)
            .chain(more)
            .join("; ")
    };
    let choice = brief.source.choice;
    let has_shape = |own: &Chosen| {
        choice
            .polygons
            .is_none_or(|wanted| wanted == own.polygons())
            && (choice.simd.is_none() || choice.simd == own.shader.simd.map(|own| own.lanes()))
    };
    let fits = |own: &Variant| {
        choice.stage.is_none_or(|wanted| wanted == own.stage())
            && choice
                .name
                .as_ref()
                .is_none_or(|name| *name == own.shader().name)
            && choice
                .variant
                .is_none_or(|wanted| wanted == own.number.unwrap_or(0))
            && own.widths.iter().any(has_shape)
    };
    let Some(best) = all.iter().position(fits) else {
        bail!(
            "no shader fits [shader]; the file's run with {}",
            list(&all)
        );
    };
    let best = all.remove(best);
    for (key, value) in best.keys(has_other_names(&best)) {
        invention.set(&["shader", key], value);
    }
    if !all.is_empty() {
        let note = format!("The file's other shaders run with {}.", list(&all));
        invention.notes.push(note);
    }
    let (stage, mut widths) = (best.stage(), best.widths);
    if stage != Stage::Fs && widths.len() > 1 {
        widths.retain(has_shape);
        // Mesa dispatches the widest that does not spill.
        let spills = |own: &Chosen| own.shader.listing.as_ref().map(|own| own.statistics.spills);
        widths.sort_by_key(|own| (spills(own) > Some(0), std::cmp::Reverse(own.shader.simd)));
        widths.truncate(1);
        let lanes = widths[0].shader.simd.map(|own| own.lanes());
        lanes
            .into_iter()
            .for_each(|lanes| invention.set(&["shader", "simd"], lanes));
    }
    Ok(widths)
}
