//! EU instructions per second on one host thread. Criterion calls them elements.
//!
//! ```text
//! cargo bench --bench engine [-- FILTER]
//! ```
//!
//! The benchmarks need no driver.
//!
//! | Group | Measures |
//! |---|---|
//! | `timed`, `functional`, `checked` | The six workloads of `benches/workloads` on tgl, on one host thread |
//! | `skl`, `tgl`, `dg2` | `decode` loads the spill scenario's zebin, and `analyse` finds its register pressure. Both count the program's instructions. |

use std::fs;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use eusim_isa::analysis::{Analysis, Entry};
use eusim_isa::container;
use eusim_run::{Mode, Options, Scenario, simulate};

const WORKLOADS: [&str; 6] = [
    "collatz",
    "mandelbrot",
    "matmul",
    "nbody",
    "reduce",
    "saxpy",
];
const MODES: [(&str, Mode); 3] = [
    ("timed", Mode::Timed),
    ("functional", Mode::Functional),
    ("checked", Mode::Checked),
];

fn run(criterion: &mut Criterion) {
    for (label, mode) in MODES {
        let mut group = criterion.benchmark_group(label);
        for name in WORKLOADS {
            let path = format!("benches/workloads/{name}.toml");
            let scenario = Scenario::load(path.as_ref(), None, &[]).unwrap();
            let run = |mode| {
                let host_threads = 1;
                simulate(&scenario, Options { mode, host_threads }).unwrap()
            };
            let instructions = run(Mode::Functional).details[0].counters.instructions();
            group.throughput(Throughput::Elements(instructions));
            group.bench_function(name, |bencher| bencher.iter(|| run(mode)));
        }
    }
}

/// Measures on the longest kernel of the scenarios.
fn at_rest(criterion: &mut Criterion) {
    for platform in ["skl", "tgl", "dg2"] {
        let zebin = fs::read(format!("scenarios/spill/{platform}.zebin")).unwrap();
        let decode = || container::load(&zebin, None).unwrap().remove(0).program;
        let program = decode();
        let mut group = criterion.benchmark_group(platform);
        group.throughput(Throughput::Elements(program.instructions.len() as u64));
        group.bench_function("decode", |bencher| bencher.iter(decode));
        group.bench_function("analyse", |bencher| {
            bencher.iter(|| Analysis::new(&program, &Entry::default()));
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = run, at_rest
}
criterion_main!(benches);
