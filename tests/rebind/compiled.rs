//! The bundled scenarios, whose code real compilers made.

use eusim_core::size::Grfs;
use eusim_rebind::Summary;
use eusim_run::{Mode, Record};

use crate::{examples, run};

/// `sort` indexes its registers with values that have no known bound.
const INDIRECT: &str = "may address more registers than the budget has";

fn buffers(outcome: &Record) -> Vec<Option<Vec<u8>>> {
    let names = outcome.buffers.names();
    names.map(|name| outcome.buffers.get(name)).collect()
}

fn all_survive(settings: &[&str], least: usize, changed: fn(&Summary) -> bool) {
    survive(examples::names(), settings, least, changed)
}

/// Each scenario gives the same bits and no finding, and at least `least` shaders are `changed`.
pub fn survive(
    scenarios: Vec<(String, &str)>,
    settings: &[&str],
    least: usize,
    changed: fn(&Summary) -> bool,
) {
    let (mut faults, mut count) = (Vec::new(), 0);
    for (name, platform) in scenarios {
        let (label, compiled) = (
            format!("{name} on {platform}"),
            examples::load(&name, platform, &[]),
        );
        let expected = buffers(&run(&compiled, Mode::Functional).unwrap());
        match run(&examples::load(&name, platform, settings), Mode::Checked) {
            Ok(outcome) if outcome.passed() && buffers(&outcome) == expected => {
                let summaries = outcome
                    .details
                    .iter()
                    .flat_map(|each| each.kernel.rebound());
                count += summaries.filter(changed).count();
            }
            Ok(outcome) => faults.push(format!("{label}: {:?}", outcome.findings.first())),
            Err(error) if error.contains(INDIRECT) && name == "sort" => {}
            Err(error) => faults.push(format!("{label}: {error}")),
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(count >= least, "only {count} changed");
}

#[test]
fn with_unread_fields_dropped_and_the_rest_reversed() {
    let settings = ["rebind.drop_unread=true", "rebind.order='reverse'"];
    all_survive(&settings, 10, |summary| {
        summary.hypothetical && summary.after.delivered < summary.before.delivered
    });
}

#[test]
fn with_constants_and_inputs_pulled() {
    let settings = ["rebind.push=0", "rebind.inputs=0"];
    all_survive(&settings, 40, |summary| summary.added.loads > 0);
}

#[test]
fn with_a_budget_below_the_peak() {
    all_survive(&["rebind.registers='70%'"], 40, |summary| {
        summary.added.spills > 0 && summary.after.peak < summary.before.peak
    });
}

fn summary(name: &str, platform: &str, settings: &[&str]) -> Result<Summary, String> {
    let outcome = run(&examples::load(name, platform, settings), Mode::Checked)?;
    assert!(outcome.passed(), "{:?}", outcome.findings);
    Ok(outcome.details[0].kernel.rebound().unwrap())
}

#[test]
fn an_unread_field_costs_delivery_and_no_register() {
    let settings = ["shader.simd=16", "rebind.with='source-depth source-w'"];
    let Summary { before, after, .. } = summary("sphere", "tgl", &settings).unwrap();
    // A float of each, for sixteen pixels.
    assert_eq!(after.delivered.0, before.delivered.0 + 128);
    assert_eq!(after.unread.0, before.unread.0 + 128);
    assert!(after.delivery_cycles > before.delivery_cycles);
    assert_eq!(
        (after.held_at_start, after.peak),
        (before.held_at_start, before.peak)
    );
}

#[test]
fn the_budget_sets_the_threads_of_an_eu() {
    for (name, platform, registers, threads) in [
        ("mesa-reduce", "ptl", 96, 10),
        ("mesa-reduce", "ptl", 128, 8),
        ("mesa-reduce", "ptl", 256, 4),
        ("saxpy", "dg2", 256, 4),
    ] {
        let summary = summary(name, platform, &[&format!("rebind.registers={registers}")]).unwrap();
        assert_eq!(
            (summary.budget, summary.threads_per_eu),
            (Grfs(registers), threads)
        );
    }
}

#[test]
fn a_refusal_gives_its_reason() {
    for (setting, reason) in [
        (
            "rebind.with='persp-pixel=0'",
            "which the new layout does not deliver",
        ),
        ("rebind.with='polygons=2'", "takes a compiler"),
        ("rebind.order=['colour']", "names `colour`"),
        ("rebind.registers=4", "the payload alone fills"),
        ("rebind.registers=256", "gives no thread 256 registers"),
    ] {
        let error = summary("sphere", "tgl", &["shader.simd=16", setting]).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}
