//! The bundled scenarios, whose code real compilers made.

use eusim_core::size::Grfs;
use eusim_rebind::{Added, Summary};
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

fn cycles(name: &str, platform: &str, settings: &[&str]) -> u64 {
    let outcome = run(&examples::load(name, platform, settings), Mode::Timed).unwrap();
    assert!(outcome.passed());
    outcome.cycles.unwrap()
}

#[test]
fn the_same_layout_and_budget_leave_the_code_as_it_is() {
    for (name, platform) in examples::names() {
        let settings = ["rebind.drop_unread=false"];
        let outcome = run(
            &examples::load(&name, platform, &settings),
            Mode::Functional,
        )
        .unwrap();
        for summary in (outcome.details.iter()).flat_map(|each| each.kernel.rebound()) {
            let Added {
                reordered,
                recomputed,
                unspilled,
                ..
            } = summary.added;
            // Symbolic assembly has never been fitted to a register file.
            assert!(
                (reordered, recomputed, unspilled) == (0, 0, 0) || name == "symbolic",
                "{name}"
            );
        }
    }
}

#[test]
fn push_counts_the_data_that_a_kernel_loads_itself() {
    // IGC's prologue loads 64 bytes for dg2, after 32 of inline data.
    for (push, loaded, loads) in [(3, 64, 0), (2, 32, 1), (1, 0, 1), (0, 0, 2)] {
        let summary = summary("nbody", "dg2", &[&format!("rebind.push={push}")]).unwrap();
        let Summary {
            before,
            after,
            added,
            ..
        } = summary;
        assert_eq!((before.loaded.size.0, before.loaded.held), (64, Grfs(2)));
        assert_eq!(
            (after.loaded.size.0, added.loads),
            (loaded, loads),
            "{push}"
        );
    }
}

#[test]
fn a_kernel_stops_loading_what_it_never_reads() {
    // Without the walker's IDs, the prologue loads x, y and z, and the kernel has one dimension.
    let settings = ["state.local_ids='driver'", "rebind.drop_unread=true"];
    let Summary { before, after, .. } = summary("nbody", "dg2", &settings).unwrap();
    assert_eq!(
        (before.loaded.unread.0, after.loaded.unread.0),
        (2 * 32 * 2, 0)
    );
    assert_eq!(after.loaded.size.0, before.loaded.size.0 - 128);
}

#[test]
fn a_larger_budget_takes_back_the_compilers_spills() {
    for (name, platform) in [("spill", "dg2"), ("mesa-spill", "lnl")] {
        let larger = ["rebind.registers=256"];
        let Summary { added, .. } = summary(name, platform, &larger).unwrap();
        assert!(added.unspilled > 0 && added.spills == 0, "{added:?}");
        assert!(cycles(name, platform, &larger) < cycles(name, platform, &[]));
    }
}

#[test]
fn a_cheap_value_is_computed_again_and_not_spilled() {
    let Summary {
        before,
        after,
        added,
        ..
    } = summary("skinning", "tgl", &["rebind.registers='70%'"]).unwrap();
    assert!(after.peak < before.peak && added.recomputed > 0);
    assert_eq!((added.spills, added.fills), (0, 0));
}
