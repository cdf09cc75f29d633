//! Times whole programs through `eusim exec`, beside Oclgrind, PoCL and llvmpipe.
//!
//! The job needs `oclgrind` and GNU `time` besides what `conformance/install` gets, and fails if a
//! figure misses its target. `--scenarios-only` leaves out all that needs a driver.
//!
//! | Choice | Method |
//! |---|---|
//! | Kernels | Seven of the scenarios', on `tgl`. `benches/hosts/launch.c` launches them, with the sizes in `xtask/src/speed/mod.rs`. The engine was tuned on them. |
//! | Draw | `benches/hosts/screen.c` fills 1920 by 1080 pixels from a bilinearly filtered texture. |
//! | Clock | Elapsed time from the launch or the draw until it has finished, as the program sees it. Compiling and filling the buffers are left out. |
//! | Runs | The least of three runs of each program, in which the devices take turns. A run launches three times; Oclgrind's once, and those of PoCL and llvmpipe once more, to compile. |
//! | Host threads | One each, unless a figure says two. Two threads must give the same buffers and instructions as one, and the same whole report on a capture of the launch. |
//! | Cycles | Compared on the capture, since Intel's runtime takes GPU addresses from the host's, and caches make cycles depend on them |
//! | Two processes | Two replays of the capture at once, each on one thread, against one alone. That is the most that the host allows. |
//! | AMD | The same kernels from clang at `-O2`, in functional runs on random data of their own. Those times leave out compiling, and include making the buffers. |
//! | Means | Geometric, over the kernels |
//! | EU instructions | One for each instruction that a thread executes, whatever its SIMD width |
//! | Growth | The `saxpy` scenario with 16,384 and 163,840 workgroups over the same buffers, from the command's start to its end |
//! | Limits | Peak resident memory and processor time of the whole command. The buffers are `saxpy`'s, at 1 GiB each. The kernel has 33,000 loops with an `if` in each, and 110 live registers for a budget of 96. |
//!
//! The kernels' times behind the manual's figures:
//!
//! | Kernel, in ms | EU instructions | PoCL | Oclgrind | `--uninitialized` | Functional | Timed | Checked | Functional, 2 threads | Timed, 2 threads | Timed, dg2 | gfx906 | gfx1030 |
//! |---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|
//! | collatz | 14753786 | 4.9 | 4215.8 | 10984.7 | 37.6 | 228.6 | 372.2 | 19.3 | 120.6 | 194.8 | 123.7 | 200.4 |
//! | histogram | 1076736 | 15.4 | 2903.7 | 9177.5 | 10.8 | 59.4 | 89.5 | 6.0 | 35.1 | 62.2 | 65.7 | 88.2 |
//! | mandelbrot | 3406178 | 4.8 | 2970.6 | 11169.7 | 10.4 | 63.2 | 97.6 | 5.9 | 35.0 | 66.3 | 35.3 | 63.1 |
//! | matmul | 645120 | 2.2 | 3236.8 | 9718.4 | 9.5 | 35.6 | 62.5 | 5.1 | 20.3 | 33.7 | 19.9 | 26.0 |
//! | reduce | 1763328 | 1.1 | 2510.3 | 8454.3 | 12.5 | 68.2 | 109.0 | 6.9 | 38.2 | 79.9 | 33.7 | 49.9 |
//! | saxpy | 950272 | 0.8 | 2535.9 | 6076.6 | 18.5 | 87.2 | 125.9 | 12.0 | 55.3 | 98.1 | 69.0 | 86.2 |
//! | sort | 7550122 | 3.3 | 3138.2 | 8192.9 | 56.9 | 267.4 | 633.9 | 29.3 | 172.8 | 509.2 | 132.9 | 185.2 |

mod large;
mod runner;
mod waves;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use self::runner::{Device, Runner};
use crate::conformance::{built_eusim, repository};

/// Each scenario's kernel, with the arguments for `benches/hosts/launch.c`. `nbody` is left out,
/// since it crashes Oclgrind's `--uninitialized`.
const KERNELS: [(&str, &str); 7] = [
    (
        "collatz",
        "16384 64 ulong=10000000000 zeros=16384 zeros=32768",
    ),
    (
        "histogram",
        "16384 256 words=524288 uint=2097152 zeros=64 zeros=1",
    ),
    (
        "mandelbrot",
        "384x256 16x8 float2=-2,-1 float=0.0078125 uint=64 zeros=49152",
    ),
    (
        "matmul",
        "128x128 16x16 floats=16384 floats=16384 zeros=16384 uint=128",
    ),
    (
        "reduce",
        "131072 256 words=1048576 zeros=512 local=1024 uint=1048576",
    ),
    (
        "saxpy",
        "1048576 256 float=2.5 floats=1048576 floats=1048576 uint=1048576",
    ),
    ("sort", "4096 64 words=196608 uint=48 zeros=4096 zeros=4096"),
];

const TIMED: Device = Device::Eusim("tgl", &[], 1);
const FUNCTIONAL: Device = Device::Eusim("tgl", &["--functional"], 1);

#[derive(clap::Args)]
pub struct Args {
    /// The command to test. The default is to build it in this job's own profile.
    #[arg(long, value_name = "PATH")]
    eusim: Option<PathBuf>,
    /// Each time is the least of this many runs, in which the devices take turns.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Measure only scenarios, which need no driver.
    #[arg(long)]
    scenarios_only: bool,
}

enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

type Figure = (&'static str, f64, Target);

pub fn run(args: &Args) -> Result<()> {
    let eusim = args
        .eusim
        .clone()
        .map_or_else(built_eusim, Ok)?
        .canonicalize()?;
    let runner = Runner::new(eusim, args.runs)?;
    let mut figures = growth(&runner)?;
    figures.extend(large::figures(&runner)?);
    if !args.scenarios_only {
        figures.extend(kernels(&runner)?);
        figures.extend(draw(&runner)?);
    }

    println!("\n| Figure | Measured | Target |\n|---|--:|---|");
    let mut missed = 0;
    for (name, value, target) in figures {
        let (target, is_met) = match target {
            Target::AtLeast(least) => (format!("At least {least}"), value >= least),
            Target::AtMost(most) => (format!("At most {most}"), value <= most),
            Target::None => (String::new(), true),
        };
        println!(
            "| {name} | {value:.2} | {target}{} |",
            if is_met { "" } else { ": missed" }
        );
        missed += usize::from(!is_met);
    }
    ensure!(missed == 0, "targets missed: {missed}");
    Ok(())
}

fn draw(runner: &Runner) -> Result<[Figure; 2]> {
    let devices = [Device::Llvmpipe, FUNCTIONAL, TIMED];
    let draws = runner.in_turns(&devices, |device| runner.draw(device))?;
    let [llvmpipe, functional, timed] = std::array::from_fn(|device| 1e3 * draws[device].seconds);
    println!(
        "\nThe draw takes {llvmpipe:.1} ms on llvmpipe. On eusim it takes {functional:.0} ms, or {timed:.0} ms if timed."
    );
    Ok([
        (
            "Functional draw, time over llvmpipe's",
            functional / llvmpipe,
            Target::AtMost(8.0),
        ),
        (
            "Timed draw, time over llvmpipe's",
            timed / llvmpipe,
            Target::None,
        ),
    ])
}

fn kernels(runner: &Runner) -> Result<Vec<Figure>> {
    let devices = [
        ("PoCL", Device::Pocl),
        ("Oclgrind", Device::Oclgrind(&[])),
        ("`--uninitialized`", Device::Oclgrind(&["--uninitialized"])),
        ("Functional", FUNCTIONAL),
        ("Timed", TIMED),
        ("Checked", Device::Eusim("tgl", &["--check"], 1)),
        (
            "Functional, 2 threads",
            Device::Eusim("tgl", &["--functional"], 2),
        ),
        ("Timed, 2 threads", Device::Eusim("tgl", &[], 2)),
        ("Timed, dg2", Device::Eusim("dg2", &[], 1)),
    ];
    println!(
        "| Kernel, in ms | EU instructions | {} | gfx906 | gfx1030 |",
        devices.map(|device| device.0).join(" | ")
    );
    println!("|---|{}", "--:|".repeat(devices.len() + 3));
    // The geometric means of the seconds, and of the instructions on tgl and on dg2.
    let (mut seconds, mut instructions) = (devices.map(|_| 1.0), [1.0; 2]);
    let root = |value: f64| value.powf(1.0 / KERNELS.len() as f64);
    let (mut on_amd, mut two_processes) = ([1.0; 2], [1.0; 2]);
    for (kernel, words) in KERNELS {
        let runs = runner.in_turns(&devices.map(|device| device.1), |device| {
            runner.launch(device, kernel, words)
        })?;
        ensure!(
            runs[3].result == runs[6].result
                && runs[4].result == runs[7].result
                && runner.replays_alike(kernel, words)?,
            "{kernel} depends on the host's threads"
        );
        for (mean, flags) in two_processes.iter_mut().zip([&[][..], &["--functional"]]) {
            *mean *= root(runner.gain_of_two_processes(flags)?);
        }
        let mut cells = Vec::from_iter(runs.iter().map(|run| format!("{:.1}", 1e3 * run.seconds)));
        for (mean, target) in on_amd.iter_mut().zip(eusim_amd::Target::ALL) {
            let own = waves::seconds(target.name(), (kernel, words), runner.runs)?;
            cells.push(format!("{:.1}", 1e3 * own));
            *mean *= root(own);
        }
        println!(
            "| {kernel} | {} | {} |",
            runs[4].result.instructions,
            cells.join(" | ")
        );
        for (mean, run) in seconds.iter_mut().zip(&runs) {
            *mean *= root(run.seconds);
        }
        for (mean, run) in instructions.iter_mut().zip([&runs[4], &runs[8]]) {
            *mean *= root(run.result.instructions as f64);
        }
    }
    let [
        pocl,
        oclgrind,
        uninitialized,
        functional,
        timed,
        checked,
        functional_2,
        timed_2,
        dg2,
    ] = seconds;
    Ok(vec![
        (
            "Timed, speed over Oclgrind's",
            oclgrind / timed,
            Target::AtLeast(35.0),
        ),
        (
            "Timed, million EU instructions a second",
            instructions[0] / timed / 1e6,
            Target::None,
        ),
        (
            "Functional, speed over Oclgrind's",
            oclgrind / functional,
            Target::AtLeast(170.0),
        ),
        (
            "gfx906, speed over Oclgrind's",
            oclgrind / on_amd[0],
            Target::AtLeast(20.0),
        ),
        (
            "gfx1030, speed over Oclgrind's",
            oclgrind / on_amd[1],
            Target::AtLeast(20.0),
        ),
        (
            "Functional, time over PoCL's",
            functional / pocl,
            Target::None,
        ),
        (
            "Checked, speed over `--uninitialized`",
            uninitialized / checked,
            Target::AtLeast(50.0),
        ),
        (
            "Timed, two threads' speed over one's",
            timed / timed_2,
            Target::AtLeast(1.7),
        ),
        (
            "Timed, two processes' speed over one's",
            two_processes[0],
            Target::None,
        ),
        (
            "Functional, two threads' speed over one's",
            functional / functional_2,
            Target::AtLeast(1.7),
        ),
        (
            "Functional, two processes' speed over one's",
            two_processes[1],
            Target::None,
        ),
        (
            "Time for an instruction, dg2 over tgl",
            dg2 / instructions[1] / (timed / instructions[0]),
            Target::AtMost(1.5),
        ),
    ])
}

/// How a scenario's time and memory grow with its workgroups, measured over the whole command.
fn growth(runner: &Runner) -> Result<Vec<Figure>> {
    let scenario = repository("scenarios/saxpy/saxpy.toml")
        .display()
        .to_string();
    let measure = |settings: &[&str]| {
        let words = [&["run", &scenario, "--threads", "1"], settings].concat();
        let mut least = f64::INFINITY;
        for _ in 0..runner.runs {
            let start = Instant::now();
            runner.eusim(&words)?;
            least = least.min(start.elapsed().as_secs_f64());
        }
        anyhow::Ok((least, runner.usage(&words)?.peak_megabytes))
    };
    // The kernel checks its bounds, so more workgroups need no larger buffers.
    let (small, _) = measure(&[])?;
    let few = measure(&["--set", "work.global=4194304"])?;
    let many = measure(&["--set", "work.global=41943040"])?;
    Ok(vec![
        ("A small scenario, in ms", 1e3 * small, Target::AtMost(50.0)),
        (
            "Ten times the workgroups, time",
            many.0 / few.0,
            Target::AtMost(11.0),
        ),
        (
            "Ten times the workgroups, memory",
            many.1 / few.1,
            Target::AtMost(1.05),
        ),
    ])
}
