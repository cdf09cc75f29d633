//! Loops of one instruction on XeHPG, in which each thread times itself.

use std::fs;

use anyhow::{Context, Result, bail};
use toml::toml;

use super::bench::{Bench, Figures};
use super::measured::Line;
use super::roofline::Work;

const TRIPS: u32 = 25;
const ORIGINAL_TRIPS: f64 = 10_000.0;
const THREADS: u32 = 3200 * 16;

/// The kernel's start. g1 has the local IDs, and g2.0 the address of a buffer. g12 gets the
/// thread's offset in that buffer.
const START: &str = "
    mov(8) g127<1>UD g0<8,8,1>UD { WE_all };
    mov(1) g3<1>D TRIPS { WE_all };
    mov(1) g4<1>UD tm0<0,1,0>UD { WE_all };
    shl(1) g12<1>UD g1<0,1,0>UW 3UW { WE_all };
    PLACE
    again:
    mul(1) g11<1>UD g0.1<0,1,0>UD 128UW { WE_all };
    add(1) g11<1>UD g11<0,1,0>UD g1<0,1,0>UW { WE_all I@1 };
";
const IN_MEMORY: &str = "
    add(1) g12<1>UD g12<0,1,0>UD g2<0,1,0>UD { WE_all I@1 };
    mov(1) g12.1<1>UD g2.1<0,1,0>UD { WE_all };
";
/// The kernel's end, in which the first thread stores its cycles in the buffer's first dword.
const END: &str = "
    add.g.f0.0(1) g3<1>D g3<0,1,0>D -1D { WE_all };
    (+f0.0) jmpi(1) JIP: again { WE_all };
    add(1) g4<1>D tm0<0,1,0>D -g4<0,1,0>D { WE_all A@1 };
    add(1) g2<1>UD g2<0,1,0>UD g11<0,1,0>UD { WE_all };
    send(1) nullUD g2UD g4UD 0x02000584 0x00000040 ugm { WE_all A@1 $0 };
    send(8) nullUD g127UD nullUD 0x02000000 0x0 gateway { WE_all A@1 EOT };
";

/// The loop's instructions, what each counts for in the measured rate, and its work.
fn body(test: &str) -> Result<(Vec<String>, f64, Work)> {
    let each = |count: usize, text: &dyn Fn(usize) -> String| (0..count).map(text).collect();
    let alu = |text: &str, amount| {
        let text = |n| {
            format!(
                "{} {{ WE_all }};",
                text.replace("gN", &format!("g{}", 16 + n))
            )
        };
        (each(100, &text), amount, Work::arithmetic(8.0, 4))
    };
    let load = |descriptor: &str, work| {
        let text = |n| {
            let (grf, token) = (16 + 2 * n, n % 16);
            format!("send(1) g{grf}UD g12UD nullUD {descriptor} {{ WE_all ${token} }};")
        };
        (each(50, &text), 64.0, work)
    };
    let dpas = |rows: u32| {
        let text = |n| {
            let (c, a, b) = (16 + 8 * n, 80 + 8 * (n % 4), 112 + 8 * (n / 4));
            format!(
                "dpas.8x{rows}(8) g{c}<1>F g{c}<1,1,0>F g{a}<1,1,0>HF g{b}<1,1,0>HF {{ WE_all ${n} }};"
            )
        };
        let systolic = 32.0 * f64::from(rows);
        (
            each(8, &text),
            8.0 * systolic,
            Work {
                systolic,
                ..Work::default()
            },
        )
    };
    let none = Work::default();
    Ok(match test {
        "float_mov" => alu("mov(8) gN<1>F -1F", 8.0),
        "float_add" => alu("add(8) gN<1>F gN<8,8,1>F -1F", 8.0),
        "float_mul" => alu("mul(8) gN<1>F gN<8,8,1>F -1F", 8.0),
        "float_mad" => alu("mad(8) gN<1>F gN<1,1,0>F g13<1,1,0>F g14<1,1,1>F", 16.0),
        "half_mad" => alu(
            "mad(16) gN<1>HF gN<1,1,0>HF g13<1,1,0>HF g14<1,1,1>HF",
            32.0,
        ),
        "half_dpas8x1" => dpas(1),
        "half_dpas8x8" => dpas(8),
        "mem_l1" => load(
            "0x0220d580 0x0 ugm",
            Work {
                cached: 64.0,
                ..none
            },
        ),
        "mem_slm" => load("0x0220d500 0x0 slm", Work { slm: 64.0, ..none }),
        _ => bail!("no loop is called {test}"),
    })
}

pub fn simulate(bench: &Bench, lines: &[Line]) -> Result<Vec<Figures>> {
    fn parts(line: &Line) -> (&str, &str) {
        line.metric.split_once('.').unwrap_or_default()
    }
    let mut all = Vec::new();
    for lines in lines.chunk_by(|a, b| parts(a).0 == parts(b).0) {
        let [rate, first] = run(bench, parts(&lines[0]).0)?;
        all.extend(
            lines
                .iter()
                .map(|line| if parts(line).1 == "rate" { rate } else { first }),
        );
    }
    Ok(all)
}

/// Runs one loop, and returns the GPU's rate and the cycles of its first thread.
fn run(bench: &Bench, test: &str) -> Result<[Figures; 2]> {
    let (body, amount, work) = body(test)?;
    let start = START
        .replace("TRIPS", &format!("{TRIPS}D"))
        .replace("PLACE", if test == "mem_l1" { IN_MEMORY } else { "" });
    let (path, items) = (bench.path("loop.asm"), 8 * THREADS);
    fs::write(&path, start + &body.join("\n") + END)?;
    let scenario = toml! {
        work = { global = items, local = 128 }
        buffers.out = { type = "u32", count = items }
        push.cross_thread = ["out"]
        [state]
        simd = 8
        slm = 1024
        push_source = "indirect"
        local_ids = "hardware"
        emit_local_id = [true, false, false]
        inline_data = true
    };
    let timing = bench.run(&path, scenario, true)?;
    let saved = fs::read(bench.path("out.bin"))?;
    let cycles = u32::from_le_bytes(*saved.first_chunk().context("the buffer is empty")?);
    let each_trip = body.len() as f64;
    // The roofline model assumes that all resident threads advance together.
    let held = f64::from(bench.eus() * bench.machine.eu.most_threads());
    let first = Figures {
        simulated: f64::from(cycles) * ORIGINAL_TRIPS / f64::from(TRIPS),
        roofline: work.cycles(&bench.machine) * each_trip * ORIGINAL_TRIPS * held,
    };
    let count = f64::from(THREADS * TRIPS) * each_trip;
    Ok([bench.rate(amount, timing.cycles / count, work), first])
}
