//! Flips each enable, and moves each start and length by one, in every bundled scenario. A mutant
//! that changes a result is to get a finding at an instruction.
//!
//! Task, mesh and bindless shaders also get each other width. Each mutant is checked twice: with
//! the state that the shader assumes, and without it, as under a live driver. The compiler's NIR or
//! `.ze_info` is there both times.
//!
//! Two groups of mutants get a finding though their result is unchanged. On dg2, `crc` does use a
//! wrong field in an address. In `sphere`, pushed data overwrites an added field. With the assumed
//! state withheld, either may be the one that is meant, so a read of it is a `start-overlap`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use eusim_core::finding::Finding;
use eusim_core::layout::{Dimension, FieldKind, Layout, PartKind, Presence};
use eusim_core::machine::Machine;
use eusim_core::state::{Enable, Length, Stage};
use eusim_run::{Error, Mode, Options, Plan, Scenario, simulate};
use rayon::prelude::*;

use super::Args;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    /// No hardware could dispatch the mutant.
    Refused,
    Silent,
    /// The result is right, though wrong bytes were consumed: they happened to be as good.
    Lucky,
    Caught,
    /// Caught only by drawing with the shader's other SIMD widths too.
    ByWidths,
    Missed,
}

pub fn run(args: &Args) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("scenarios");
    let mut mutants = Vec::new();
    for folder in root.read_dir()? {
        let name = folder?.file_name().to_string_lossy().into_owned();
        let path = root.join(&name).join(format!("{name}.toml"));
        for platform in args
            .platform
            .iter()
            .filter(|_| args.names.is_empty() || args.names.contains(&name))
        {
            Machine::builtin(platform)?;
            // Not every scenario has a shader for every platform.
            let Ok(scenario) = Scenario::load(&path, Some(platform), &[]) else {
                continue;
            };
            // Assembly may load on a platform whose messages it was not written for.
            if check(&path, platform, &[], true).0 != Verdict::Silent {
                eprintln!("left out: {name} fails on {platform} with no mutation");
                continue;
            }
            let plan = Plan {
                only_prepares: true,
                ..Plan::default()
            };
            let profiles = simulate(&scenario, plan)?.profiles;
            let layouts = Vec::from_iter(profiles.iter().map(|own| &own.kernel.layout));
            for layout in &layouts {
                let width =
                    (layouts.len() > 1).then(|| format!("shader.simd={}", layout.simd.lanes()));
                for mut settings in
                    mutations(layout, &written_words(&path, platform, layout.stage)?)
                {
                    settings.extend(width.clone());
                    mutants.push((layout.stage, path.clone(), platform, settings));
                }
            }
        }
    }
    mutants.sort();
    let mut missed = 0;
    println!(
        "| Assumption | Stage | Mutants | Refused | Silent | Same result, with a finding | Caught | By widths | Missed |\n|---|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    for is_known in [true, false] {
        let verdicts: Vec<_> = mutants
            .par_iter()
            .map(|(_, path, platform, settings)| judge(path, platform, settings, is_known))
            .collect();
        let judged: Vec<_> = mutants.iter().zip(verdicts).collect();
        for stage in judged.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            use Verdict::*;
            let counts = [Refused, Silent, Lucky, Caught, ByWidths, Missed]
                .map(|kind| stage.iter().filter(|(_, verdict)| *verdict == kind).count());
            println!(
                "| {} | {} | {} | {} |",
                if is_known { "Known" } else { "Withheld" },
                stage[0].0.0,
                stage.len(),
                counts.map(|count| count.to_string()).join(" | ")
            );
            missed += if is_known { counts[5] } else { 0 };
            for ((_, path, platform, settings), verdict) in stage
                .iter()
                .filter(|(_, verdict)| args.verbose && matches!(verdict, Missed | Lucky))
            {
                eprintln!(
                    "{} {} {platform} {settings:?}",
                    if *verdict == Missed {
                        "missed"
                    } else {
                        "lucky"
                    },
                    path.file_name().unwrap_or_default().display()
                );
            }
        }
    }
    ensure!(
        missed == 0,
        "{missed} mutants were missed although the assumption was known"
    );
    Ok(())
}

fn judge(path: &Path, platform: &str, settings: &[String], is_known: bool) -> Verdict {
    let (verdict, _) = check(path, platform, settings, is_known);
    // A driver gives each width its own start register, and all of them the rest of the state.
    let is_shared = !settings.iter().any(|setting| setting.contains("grf_start"));
    let mut all_widths = settings.to_vec();
    all_widths.retain(|setting| !setting.starts_with("shader.simd"));
    let disagree = || {
        let (_, findings) = check(path, platform, &all_widths, is_known);
        findings
            .iter()
            .any(|finding| finding.code == "width-disagreement" && finding.instruction.is_some())
    };
    match verdict == Verdict::Missed && is_shared && all_widths != settings && disagree() {
        true => Verdict::ByWidths,
        false => verdict,
    }
}

fn check(
    path: &Path,
    platform: &str,
    settings: &[String],
    is_known: bool,
) -> (Verdict, Vec<Finding>) {
    // Garbage can make a loop endless.
    let common = [
        "instruction_limit=2000000".to_owned(),
        format!("assumes.nothing={}", !is_known),
    ];
    let outcome =
        Scenario::load(path, Some(platform), &[settings, &common].concat()).and_then(|scenario| {
            simulate(
                &scenario,
                Options {
                    mode: Mode::Checked,
                    host_threads: 1,
                },
            )
        });
    let (is_changed, findings) = match outcome {
        Ok(outcome) => (
            !outcome
                .expectations
                .iter()
                .all(|expectation| expectation.held()),
            outcome.findings,
        ),
        Err(Error::Run { findings, .. })
            if findings
                .iter()
                .all(|finding| finding.code != "forbidden-state") =>
        {
            (true, findings)
        }
        Err(_) => return (Verdict::Refused, Vec::new()),
    };
    // `overwritten-payload` does not count, since that finding needs the expected results.
    let verdict = match (
        is_changed,
        findings
            .iter()
            .any(|finding| finding.instruction.is_some() && finding.code != "overwritten-payload"),
    ) {
        (false, false) => Verdict::Silent,
        (false, true) => Verdict::Lucky,
        (true, true) => Verdict::Caught,
        (true, false) => Verdict::Missed,
    };
    (verdict, findings)
}

/// The scenario's own `with`, which a `--set` would replace.
fn written_words(path: &Path, platform: &str, stage: Stage) -> Result<String> {
    let table = toml::Value::Table(
        std::fs::read_to_string(path)?
            .parse()
            .with_context(|| path.display().to_string())?,
    );
    let words = |table: &toml::Value| {
        Some(
            table
                .get("state")?
                .get(stage.name())?
                .get("with")?
                .as_str()?
                .to_owned(),
        )
    };
    Ok(table
        .get("on")
        .and_then(|on| words(on.get(platform)?))
        .or(words(&table))
        .unwrap_or_default())
}

fn neighbours(value: u32) -> impl Iterator<Item = u32> {
    value.checked_sub(1).into_iter().chain([value + 1])
}

fn mutations(layout: &Layout, words: &str) -> Vec<Vec<String>> {
    let has = |kind| layout.fields.iter().any(|field| field.kind == kind);
    let units = |kind| {
        layout
            .fields
            .iter()
            .filter(|field| field.kind == kind)
            .map(|field| field.size().0 / 32)
            .sum()
    };
    if layout.stage == Stage::Cs {
        let ids = Dimension::ALL.map(|dimension| has(FieldKind::LocalId(dimension)));
        let flips = (0..3).map(|flipped| {
            format!(
                "emit_local_id={:?}",
                [0, 1, 2].map(|axis| ids[axis] ^ (axis == flipped))
            )
        });
        let enables = [
            ("inline_data", FieldKind::InlineData),
            ("stack_ids", FieldKind::StackIds),
        ]
        .map(|(key, kind)| format!("{key}={}", !has(kind)));
        let lengths = [
            ("cross_thread", FieldKind::CrossThreadData),
            ("per_thread", FieldKind::PerThreadData),
        ];
        let lengths = lengths.into_iter().flat_map(|(key, kind)| {
            neighbours(units(kind)).map(move |length| format!("{key}_read_length={length}"))
        });
        let all: Vec<_> = if layout.generation.caps().has_hardware_local_ids {
            flips.chain(enables).collect()
        } else {
            lengths.collect()
        };
        return all
            .into_iter()
            .map(|setting| vec![format!("state.{setting}")])
            .collect();
    }

    if layout.stage > Stage::Cs {
        let own = match layout.stage {
            Stage::Bs => [
                "local_arguments=24".to_owned(),
                "local_arguments=40".to_owned(),
            ],
            _ => [
                format!(
                    "with='{}={}'",
                    Enable::InlineData.word(),
                    u32::from(!has(FieldKind::InlineData))
                ),
                "extended_parameter=false".to_owned(),
            ],
        };
        // The SIMD width moves the fields that follow the per-lane ones. Nothing else shapes these
        // payloads.
        let widths = [8, 16, 32]
            .into_iter()
            .filter(|&lanes| lanes != layout.simd.lanes());
        let all = own
            .into_iter()
            .chain(widths.map(|lanes| format!("simd={lanes}")));
        return all
            .map(|setting| vec![format!("state.{}.{setting}", layout.stage)])
            .collect();
    }

    let slots = |length| {
        let kinds = layout.fields.iter().map(|field| field.kind);
        let counted = kinds.filter(|kind| kind.spec().presence == Presence::Counted(length));
        counted
            .filter_map(|kind| Some(kind.slot()? + 1))
            .max()
            .unwrap_or(0)
    };
    let is_on = |enable| {
        let mut fields = layout.fields.iter();
        fields.any(|field| field.kind.enables().contains(&enable))
    };
    // A domain thread's one enable moves no field.
    let enables = Enable::ALL
        .into_iter()
        .filter(|enable| enable.stages().contains(&layout.stage) && layout.stage != Stage::Tes);
    let mut switches = Vec::from_iter(enables.map(|enable| (enable.word(), is_on(enable))));
    let mut counts = vec![(Length::PushConstants, units(FieldKind::PushConstants))];
    match layout.stage {
        Stage::Fs => counts.push((Length::Attributes, slots(Length::Attributes))),
        Stage::Tcs => {
            let is_single = layout.find_parts(PartKind::PatchHandle).next().is_some();
            switches.push(("single-patch", is_single));
        }
        _ => counts.push((Length::UrbRead, slots(Length::UrbRead) / 2)),
    }
    let flips = switches
        .into_iter()
        .map(|(name, is_on)| (name, u32::from(!is_on)));
    let moves = counts
        .into_iter()
        .flat_map(|(length, count)| neighbours(count).map(move |count| (length.word(), count)));
    let with = flips.chain(moves).map(|(name, value)| {
        let is_replaced = |word: &&str| {
            word.split('=').next() == Some(name)
                || name == Length::UrbRead.word() && word.starts_with(Length::Attributes.word())
        };
        format!(
            "with='{} {name}={value}'",
            words
                .split(' ')
                .filter(|word| !is_replaced(word))
                .collect::<Vec<_>>()
                .join(" ")
        )
    });
    let starts = neighbours(layout.grf_start.0)
        .map(|start| format!("grf_start={start}"))
        .chain(["urb_read_offset=1".to_owned()]);
    let constants = (!has(FieldKind::PushConstants)).then(|| "push.constants=[0]".to_owned());
    with.chain(starts)
        .map(|setting| {
            [format!("state.{}.{setting}", layout.stage)]
                .into_iter()
                .chain(constants.clone())
                .collect()
        })
        .collect()
}
