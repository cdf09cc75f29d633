//! Register pressure is right: dead bytes never matter, and small kernels have the counted curves.
//!
//! Every dead byte is overwritten before every instruction, in each example on skl, tgl and dg2.
//! The results must hold, and must fail when a live register is overwritten too.

mod examples;

use std::ops::Range;
use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_eu::{Observer, Registers, ThreadObserver, ThreadStart};
use eusim_isa::analysis::{Analysis, Entry, live_bytes};
use eusim_isa::{InstIndex, Program};
use eusim_run::record::Kernel;
use eusim_run::{Mode, Options, Plan, Scenario, simulate};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64;

const FILE: usize = 256 * 64;

/// An observer that overwrites some runs of register bytes before each instruction.
#[derive(Clone)]
struct Overwriter {
    runs: Arc<Vec<Vec<Range<usize>>>>,
    /// Each time takes another stretch of it.
    garbage: Arc<Vec<u8>>,
    shift: usize,
}

impl Observer for Overwriter {
    fn dispatched(&self, _: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        Some(Box::new(self.clone()))
    }
}

impl ThreadObserver for Overwriter {
    fn before(&mut self, index: InstIndex, registers: &mut Registers, _: u32) {
        self.shift = (self.shift + 1021) % FILE;
        let (grfs, garbage) = (registers.grfs_mut(), &self.garbage[self.shift..]);
        for run in &self.runs[index.get()] {
            grfs[run.clone()].copy_from_slice(&garbage[run.clone()]);
        }
    }
}

const FUNCTIONAL: Options = Options {
    mode: Mode::Functional,
    host_threads: 1,
};

/// Whether the results hold although every dead byte is overwritten, and at the peak of pressure
/// the `live` register too.
fn survives(scenario: &Scenario, live: Option<u32>) -> bool {
    let plan = Plan {
        observer: Some(Arc::new(move |kernel| Box::new(overwriter(kernel, live)))),
        ..FUNCTIONAL.into()
    };
    simulate(scenario, plan).is_ok_and(|record| !record.expectations.is_empty() && record.passed())
}

fn overwriter(kernel: &Kernel, live: Option<u32>) -> Overwriter {
    let (program, entry) = (&kernel.program, &kernel.entry);
    let peak = Analysis::new(program, entry).pressure.peak_at.get();
    let size = program.isa.generation.grf_size().0;
    let sets = live_bytes(program, entry);
    let runs = sets.iter().enumerate().map(|(at, set)| {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for byte in 0..kernel.grfs.0 * size {
            if !set.contains(Bytes(byte)) || at == peak && live == Some(byte / size) {
                match (runs.last_mut(), byte as usize) {
                    (Some(run), byte) if run.end == byte => run.end += 1,
                    (_, byte) => runs.push(byte..byte + 1),
                }
            }
        }
        runs
    });
    let mut garbage = vec![0; 2 * FILE];
    Pcg64::seed_from_u64(1).fill_bytes(&mut garbage);
    Overwriter {
        runs: Arc::new(runs.collect()),
        garbage: Arc::new(garbage),
        shift: 0,
    }
}

#[test]
fn garbage_in_every_dead_byte_changes_no_result() {
    let broken = examples::all().filter(|(_, scenario)| !survives(scenario, None));
    let broken: Vec<_> = broken.map(|(name, _)| name).collect();
    assert!(broken.is_empty(), "{broken:?}");
}

#[test]
fn garbage_in_a_live_register_does() {
    for platform in examples::PLATFORMS {
        let scenario = examples::load("saxpy", platform, &[]);
        let record = simulate(&scenario, FUNCTIONAL).unwrap();
        let Kernel { program, entry, .. } = &*record.details[0].kernel;
        let peak = Analysis::new(program, entry).pressure.peak_at;
        let set = &live_bytes(program, entry)[peak.get()];
        let is_full = |register: &u32| (0..32).all(|k| set.contains(Bytes(32 * register + k)));
        let register = (0..128).rfind(is_full).unwrap();
        assert!(
            !survives(&scenario, Some(register)),
            "{platform}: g{register}"
        );
    }
}

/// The live registers before each instruction, when g0 and g1 are delivered. Every kernel stores
/// g10 at the addresses in g1, and then ends with a copy of g0.
fn curve(body: &str) -> Vec<u32> {
    let text = format!(
        "{body}
        send(8) nullUD g1UD g10UD 0x02026e00 0x00000040 dp data 1 {{ align1 1Q }};
        mov(8) g127<1>UD g0<8,8,1>UD {{ align1 WE_all 1Q }};
        send(8) nullUD g127UD nullUD 0x02000000 0x00000000 gateway {{ align1 WE_all 1Q EOT }};"
    );
    let program = Program::parse(&text, Machine::builtin("dg2").unwrap().isa).unwrap();
    let payload = Bytes(0)..Bytes(64);
    let entry = Entry {
        delivered: Some(vec![payload]),
        ..Entry::default()
    };
    let pressure = Analysis::new(&program, &entry).pressure;
    let mut curve: Vec<_> = pressure.curve.iter().map(|point| point.live.0).collect();
    assert_eq!(
        Some(pressure.peak.live),
        curve.iter().copied().max().map(Grfs)
    );
    // g0, g1 and g10; g0; g127.
    assert_eq!(curve.split_off(curve.len() - 3), [3, 1, 1]);
    curve
}

#[test]
fn a_value_lives_from_its_write_to_its_last_read() {
    let curve = curve(
        "mov(16) g2<1>UD 0x00000001UD { align1 1H };
        mov(8) g4<1>UD 0x00000002UD { align1 1Q };
        add(8) g5<1>UD g2<8,8,1>UD g3<8,8,1>UD { align1 1Q };
        mov(8) g10<1>UD g5<8,8,1>UD { align1 1Q };",
    );
    // Beside g0 and g1: nothing; g2 and g3; the same, as g4 is never read; g5.
    assert_eq!(curve, [2, 4, 4, 3]);
}

#[test]
fn a_value_that_a_loop_reads_lives_all_round_it() {
    let curve = curve(
        "mov(8) g2<1>D 3D { align1 1Q };
        mov(8) g3<1>D 0D { align1 1Q };
        LABEL0:
        add(8) g4<1>D g3<8,8,1>D g2<8,8,1>D { align1 1Q };
        add(8) g3<1>D g4<8,8,1>D 1D { align1 1Q };
        cmp.l.f0.0(8) null<1>D g3<8,8,1>D 99D { align1 1Q };
        (+f0.0) while(8) JIP: LABEL0 { align1 1Q };
        mov(8) g10<1>D g3<8,8,1>D { align1 1Q };",
    );
    // In the loop: g2 and g3 throughout, as channels that have left wait with g3; g4 once.
    assert_eq!(curve, [2, 3, 4, 5, 4, 4, 3]);
}

#[test]
fn a_partial_write_leaves_the_rest_alive() {
    let with = |second: &str| {
        curve(&format!(
            "mov(8) g10<1>UD 0x00000001UD {{ align1 1Q }};
            cmp.l.f0.0(8) null<1>D g1<8,8,1>D 16D {{ align1 1Q }};
            {second} {{ align1 1Q }};"
        ))
    };
    assert_eq!(with("mov(8) g10<1>UD 0x00000002UD"), [2, 2, 2]);
    assert_eq!(with("mov(4) g10<1>UD 0x00000002UD"), [2, 3, 3]);
    assert_eq!(with("mov(8) g10<2>UW 0x0002UW"), [2, 3, 3]);
    assert_eq!(with("(+f0.0) mov(8) g10<1>UD 0x00000002UD"), [2, 3, 3]);
    assert_eq!(with("(+f0.0) sel(8) g10<1>D g1<8,8,1>D 2D"), [2, 2, 2]);
}

#[test]
fn two_halves_make_a_whole_write() {
    let curve = curve(
        "mov(8) g10<1>UD 0x00000001UD { align1 1Q };
        mov(8) g10<2>UW 0x0002UW { align1 1Q };
        mov(8) g10.1<2>UW 0x0003UW { align1 1Q };",
    );
    assert_eq!(curve, [2, 2, 3]);
}

#[test]
fn a_value_lives_through_a_function_with_many_callers() {
    let calls = "call(8) g40<1>D JIP: function { align1 1Q };\n".repeat(12);
    let curve = curve(&format!(
        "mov(8) g2<1>D 3D {{ align1 1Q }};
        {calls}
        jmpi(1) JIP: end {{ align1 WE_all 1N }};
        function:
        ret(8) g40<2,2,1>D {{ align1 1Q }};
        end:
        mov(8) g10<1>D g2<8,8,1>D {{ align1 1Q }};"
    ));
    // Beside g0 and g1: g2 from its write on, and the return address in the function.
    assert_eq!(curve, [&[2][..], &[3; 13], &[4, 3]].concat());
}
