//! Occupancy against the figures that Intel works out in its course on GPU optimization, in
//! `oneapi-src/oneAPI-samples`. Its workgroups are SIMD32, and it mostly rounds down.

use eusim_core::counters::Occupancy;
use eusim_core::size::Bytes;

use crate::Rig;

/// The occupancy of a dispatch. With `subslices`, the machine is a Data Center GPU Max, whose
/// Xe-cores hold 64 threads.
fn occupancy(subslices: Option<u32>, groups: u32, work_items: u32) -> Occupancy {
    let mut rig = Rig::new("skl", groups, work_items / 32);
    if let Some(subslices) = subslices {
        (rig.machine.subslices, rig.machine.eu.allocations[0].threads) = (subslices, 8);
    }
    (rig.options.timed, rig.state.barriers) = (false, 1);
    rig.run("").occupancy
}

fn percent(held: Occupancy) -> f64 {
    100.0 * f64::from(held.threads) / f64::from(held.thread_slots)
}

fn agrees(worked: &[(u32, f64)], subslices: Option<u32>, work_items: u32) {
    for &(groups, expected) in worked {
        let own = percent(occupancy(subslices, groups, work_items));
        let last_digit = if expected.fract() == 0.0 { 1.0 } else { 0.1 };
        assert!((own - expected).abs() < last_digit, "{groups}: {own}");
    }
}

#[test]
fn a_p630_fills_as_groups_are_added() {
    let few = [4.7, 9.5, 14.2, 19.0, 23.8, 28.5, 33.3, 38.0];
    let many = [(12, 57.0), (16, 76.0), (20, 95.0), (24, 100.0)];
    agrees(&Vec::from_iter((1..).zip(few).chain(many)), None, 256);
}

#[test]
fn a_max_1100_fills_as_groups_are_added() {
    let few = [(1, 0.9), (2, 1.7), (8, 7.1), (1024, 100.0)];
    let many = [
        14, 21, 28, 35, 43, 50, 57, 64, 71, 78, 85, 92, 100, 100, 100,
    ];
    let many = (16..).step_by(8).zip(many.map(f64::from));
    agrees(&Vec::from_iter(many.chain(few)), Some(56), 1024);
}

#[test]
fn an_xe_core_holds_whole_groups() {
    // The source prints 89.5 for 56 threads of 64.
    let groups = [16, 8, 5, 4, 3, 2, 2, 2];
    let shares = [100.0, 100.0, 93.75, 100.0, 93.75, 75.0, 87.5, 100.0];
    for (work_items, expected) in (128..).step_by(128).zip(groups.into_iter().zip(shares)) {
        let held = occupancy(Some(1), 20, work_items);
        assert_eq!((held.groups_per_subslice, percent(held)), expected);
    }
}

#[test]
fn groups_share_the_preferred_slm_but_one_always_fits() {
    for (preferred_kib, groups) in [(None, 8), (Some(64), 4), (Some(0), 1), (Some(256), 8)] {
        let mut rig = Rig::new("dg2", 1024, 1);
        (rig.options.timed, rig.state.slm) = (false, Bytes(16 << 10));
        rig.state.preferred_slm = preferred_kib.map(|kib| Bytes(kib << 10));
        assert_eq!(rig.run("").occupancy.groups_per_subslice, groups);
    }
}
