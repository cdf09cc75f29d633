//! Changes one thing in a kernel's assembly: a switch of its descriptor, or a step of its prologue.
//!
//! A mutant is assembled into a code object of its own, so `check` has no good copy to compare with.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use eusim_run::Mode;
use rayon::prelude::*;

use super::llvm::{Build, TARGETS};
use super::{conventions, failure, run_on, scenario_file};

/// Findings that only repeat why the run stopped, and so do not count as a catch.
const SYMPTOMS: [&str; 2] = ["stray-address", "wild-jump"];
/// Scenarios with calls, two dimensions and LDS. Unoptimised, each has a stack.
const UNOPTIMISED: [&str; 3] = ["crc", "mandelbrot", "reduce"];

struct Mutant {
    kind: &'static str,
    what: String,
    assembly: String,
    settings: Vec<String>,
}

/// The number of an operand such as `s12`.
fn sgpr(word: &str) -> Option<u32> {
    word.trim_end_matches(',').strip_prefix('s')?.parse().ok()
}

/// The line with the descriptor's four registers moved from `from` to `to`.
fn moved(line: &str, from: u32, to: u32) -> String {
    let words = line.split_whitespace().map(|word| {
        let (name, comma) = word
            .strip_suffix(',')
            .map_or((word, ""), |name| (name, ","));
        let range = name
            .strip_prefix("s[")
            .and_then(|own| own.trim_end_matches(']').split_once(':'));
        let range =
            range.and_then(|(first, last)| first.parse::<u32>().ok().zip(last.parse::<u32>().ok()));
        match (sgpr(name), range) {
            (Some(own), _) if own & !3 == from => format!("s{}{comma}", own - from + to),
            (_, Some((first, last))) if first == from => {
                format!("s[{to}:{}]{comma}", last - from + to)
            }
            _ => word.to_owned(),
        }
    });
    Vec::from_iter(words).join(" ")
}

fn mutants(assembly: &str, kernel: &str) -> Result<Vec<Mutant>> {
    let lines = Vec::from_iter(
        assembly
            .lines()
            .filter(|line| !line.contains(".amdhsa_user_sgpr_count")),
    );
    let mut all = Vec::new();
    let mut replace = |kind, at: usize, line: String| {
        let mut changed = lines.clone();
        changed[at] = &line;
        let what = format!("`{}` becomes `{}`", lines[at].trim(), line.trim());
        all.push(Mutant {
            kind,
            what,
            assembly: changed.join("\n"),
            settings: Vec::new(),
        });
    };
    for (at, line) in lines.iter().enumerate() {
        let Some((name, value)) = line
            .trim()
            .split_once(' ')
            .filter(|own| own.0.starts_with(".amdhsa_"))
        else {
            continue;
        };
        let is_switch = ["_user_sgpr_", "_system_", "wavefront_size32"]
            .iter()
            .any(|own| name.contains(own));
        match value.parse::<u32>() {
            Ok(value) if is_switch => replace(
                "A switch in the file",
                at,
                format!("{name} {}", u32::from(value == 0)),
            ),
            Ok(value) if name.ends_with("_fixed_size") => replace(
                "A switch in the file",
                at,
                format!("{name} {}", value / 8 * 4),
            ),
            _ => {}
        }
    }

    let start = lines
        .iter()
        .position(|line| line.starts_with(&format!("{kernel}:")))
        .context("it has no such kernel")?;
    let first_use = start
        + lines[start..]
            .iter()
            .position(|line| line.contains("buffer_"))
            .context("it has no scratch")?;
    let quad = lines[first_use]
        .split_once("s[")
        .and_then(|own| own.1.split(':').next()?.parse::<u32>().ok());
    let quad = quad.context("the access has no descriptor")?;
    let sets_up = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace().take(2));
        let is_scalar = words.len() == 2 && words[0].starts_with("s_");
        is_scalar
            && (moved(words[1], quad, 100) != words[1]
                || line.to_lowercase().contains("flat_scr")
                || words[1] == "s32,")
    };
    for at in (start..first_use).filter(|&at| sets_up(lines[at]) || lines[at].contains("s_waitcnt"))
    {
        replace("A step is left out", at, String::new());
        let words = Vec::from_iter(lines[at].split_whitespace());
        for (index, word) in words.iter().enumerate().skip(1) {
            let comma = if word.ends_with(',') { "," } else { "" };
            let with = |new: String| {
                [
                    &words[..index],
                    &[&*format!("{new}{comma}")],
                    &words[index + 1..],
                ]
                .concat()
                .join(" ")
            };
            let others = sgpr(word)
                .into_iter()
                .flat_map(|own| [own.wrapping_sub(4), own.wrapping_sub(1), own + 1]);
            for other in others.filter(|&own| own < 100) {
                replace("Another register", at, with(format!("s{other}")));
            }
            let constant = word
                .strip_prefix("0x")
                .and_then(|own| u32::from_str_radix(own, 16).ok());
            for changed in constant
                .into_iter()
                .flat_map(|own| [21, 22, 23].map(|bit| own ^ 1 << bit))
            {
                replace("Another constant", at, with(format!("{changed:#x}")));
            }
        }
    }
    for to in (0..16).step_by(4).filter(|&own| own != quad) {
        let changed = lines
            .iter()
            .enumerate()
            .map(|(at, line)| match line.split_once(',') {
                _ if at < start => line.to_string(),
                _ if line.contains("buffer_") => moved(line, quad, to),
                // Only the results move, and the sources that are earlier results.
                Some((result, sources))
                    if at < first_use && sets_up(line) && !line.contains("s_mov") =>
                {
                    moved(&format!("{result},{sources}"), quad, to)
                }
                Some((result, sources)) if at < first_use && sets_up(line) => {
                    format!("{},{sources}", moved(result, quad, to))
                }
                None if at < first_use && sets_up(line) => moved(line, quad, to),
                _ => line.to_string(),
            });
        let (what, assembly) = (
            format!("the descriptor is in s{to}"),
            Vec::from_iter(changed).join("\n"),
        );
        all.push(Mutant {
            kind: "The descriptor is elsewhere",
            what,
            assembly,
            settings: Vec::new(),
        });
    }
    let switches = eusim_amd::Descriptor::words()
        .into_iter()
        .filter(|own| !own.contains('='));
    for what in switches.flat_map(|word| [0, 1].map(|value| format!("state.with={word}={value}"))) {
        all.push(Mutant {
            kind: "A switch by `--set`",
            settings: vec![what.clone()],
            what,
            assembly: lines.join("\n"),
        });
    }
    Ok(all)
}

/// Whether `check` catches the mutant. Absent if it changes no result, or cannot be assembled or launched.
fn is_caught(name: &str, build: &Build, mutant: &Mutant) -> Option<bool> {
    let folder = tempfile::tempdir().ok()?;
    let object = folder.path().join("mutant.o");
    build.assemble(&mutant.assembly, &object).ok()?;
    let settings = [
        &mutant.settings[..],
        &["instruction_limit=300000".to_owned()],
    ]
    .concat();
    let run = |mode| run_on(name, build.target.0, &object, &settings, mode).ok();
    failure(&run(Mode::Functional)?)?;
    Some(
        run(Mode::Checked)?
            .findings
            .iter()
            .any(|own| !SYMPTOMS.contains(&own.code)),
    )
}

pub fn run() -> Result<()> {
    let mut subjects =
        Vec::from_iter(conventions().map(|(_, build)| ("private", "look_up", build)));
    subjects.extend(UNOPTIMISED.into_iter().zip(TARGETS).map(|(name, target)| {
        (
            name,
            name,
            Build::named(scenario_file(name, "cl"), target, 0),
        )
    }));
    let mut counts = BTreeMap::<&str, [usize; 3]>::new();
    for (name, kernel, build) in subjects {
        let assembly = build.assembly()?;
        let all = mutants(&assembly, kernel).with_context(|| build.to_string())?;
        let unchanged = Mutant {
            kind: "",
            what: String::new(),
            assembly,
            settings: Vec::new(),
        };
        ensure!(
            is_caught(name, &build, &unchanged).is_none(),
            "{build} fails with no change"
        );
        for (mutant, outcome) in all.iter().zip(
            all.par_iter()
                .map(|own| is_caught(name, &build, own))
                .collect::<Vec<_>>(),
        ) {
            if outcome == Some(false) {
                println!("MISSED: {build}: {}", mutant.what);
            }
            for kind in [mutant.kind, "~All"] {
                let own = [true, outcome.is_some(), outcome == Some(true)];
                (counts.entry(kind).or_default().iter_mut().zip(own))
                    .for_each(|(count, own)| *count += usize::from(own));
            }
        }
    }
    println!("\n| Mutation | Mutants | Change a result | Caught |\n|---|--:|--:|--:|");
    for (kind, [all, changing, caught]) in &counts {
        println!(
            "| {} | {all} | {changing} | {caught} |",
            kind.trim_start_matches('~')
        );
    }
    let [_, changing, caught] = counts["~All"];
    ensure!(100 * caught >= 95 * changing, "fewer than 95% are caught");
    Ok(())
}
