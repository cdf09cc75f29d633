//! The benchmarks that are scenarios of the kernels in `validation`.

use anyhow::{Context, Result};
use toml::toml;

use super::bench::{Bench, Figures, source};
use super::measured::Line;
use super::roofline::Work;

/// The work-items of a dispatch that measures a rate. Any count that fills the GPU many times over
/// gives the same rate.
const ITEMS: u32 = 1 << 24;

/// The bytes of an element of one of clpeak's tests, and the elements of its vector.
pub fn clpeak_type(line: &Line) -> (u32, u32) {
    let (_, name) = line.metric.split_once('.').unwrap_or_default();
    let scalar = name.trim_end_matches(char::is_numeric);
    let size = match scalar {
        "half" => 2,
        "double" => 8,
        _ => 4,
    };
    (size, name[scalar.len()..].parse().unwrap_or(1))
}

/// The GLSL defines for `width` elements: the vector type, the count of vectors, and padding.
fn vectors(scalar: &str, width: u32) -> [String; 3] {
    let lanes = width.min(4);
    let prefix = if scalar == "float" { "" } else { &scalar[..1] };
    [
        match lanes {
            1 => format!("TYPE={scalar}"),
            _ => format!("TYPE={prefix}vec{lanes}"),
        },
        format!("VECTORS={}", width / lanes),
        format!("PAD={}", ",0".repeat(4 - lanes as usize)),
    ]
}

/// Runs `chains.comp`, with `count` multiply-adds in each invocation.
fn glsl_chains(
    bench: &Bench,
    scalar: &str,
    width: u32,
    count: u32,
    shape: &str,
) -> Result<Figures> {
    let mut defines = vectors(scalar, width).to_vec();
    defines.push(format!("TRIPS={}", count / 16 / width));
    defines.extend(shape.split(' ').map(String::from));
    let scenario = toml! {
        work.global = ITEMS
        buffers.out = { type = "f32", count = ITEMS }
        arguments.ssbo0 = "out"
    };
    let timing = bench.run(&bench.spirv("chains.comp", &defines)?, scenario, false)?;
    let all = f64::from(ITEMS) * f64::from(count);
    let work = Work::arithmetic(all, if scalar == "double" { 8 } else { 4 });
    Ok(bench.rate(2.0 * all, timing.cycles, work))
}

pub fn clpeak(bench: &Bench, line: &Line) -> Result<Figures> {
    let (_, width) = clpeak_type(line);
    let (scalar, count) = match line.test.as_str() {
        "global_bw" => return stream(bench, width),
        "int" => ("int", 1024),
        "dp" => ("double", 2048),
        _ => ("float", 2048),
    };
    glsl_chains(bench, scalar, width, count, "CROSSED=1 LOCAL=256")
}

fn stream(bench: &Bench, width: u32) -> Result<Figures> {
    const FLOATS: u32 = 1 << 28;
    let items = FLOATS / 16 / width;
    let scenario = toml! {
        work.global = items
        buffers.out = { type = "f32", count = items }
        buffers.source = { type = "f32", count = FLOATS }
        arguments = { ssbo0 = "out", ssbo1 = "source" }
    };
    let shader = bench.spirv("stream.comp", &vectors("float", width))?;
    let (cycles, bytes) = (
        bench.run(&shader, scenario, false)?.cycles,
        4.0 * f64::from(FLOATS),
    );
    Ok(bench.rate(bytes, cycles, Work::dram(bytes + 4.0 * f64::from(items))))
}

pub fn vkpeak(bench: &Bench, line: &Line) -> Result<Figures> {
    let scalar = if line.test == "fp32" { "float" } else { "int" };
    let width = line.number_after("vec").unwrap_or(1);
    // Too many trips for Mesa to unroll them all, as in vkpeak.
    glsl_chains(bench, scalar, width, 1024 * width, "CROSSED=0 LOCAL=32")
}

pub fn chains(bench: &Bench, line: &Line) -> Result<Figures> {
    let has = |word: &str| u8::from(line.metric.contains(word));
    let (fused, square, uniform) = (has("fma"), has("x*x"), has("uniform"));
    let chains = 1 + has("2 chains") + 3 * has("4 chains");
    let width = line.number_after("float").unwrap_or(1);
    let scenario = toml! {
        work = { global = ITEMS, local = 256 }
        buffers.out = { type = "f32", count = ITEMS }
        arguments.seed = 0.5
        [shader]
        options = "-cl-mad-enable"
        defines = { FUSED = fused, SQUARE = square, UNIFORM = uniform, CHAINS = chains, WIDTH = width }
    };
    let (timing, all) = (
        bench.run(&source("chains.cl"), scenario, false)?,
        2048.0 * f64::from(ITEMS),
    );
    Ok(bench.rate(2.0 * all, timing.cycles, Work::arithmetic(all, 4)))
}

pub fn lattice(bench: &Bench, line: &Line) -> Result<Figures> {
    const CELLS: u32 = 256 * 256 * 256;
    // The operations per cell are FluidX3D's own counts, which include format conversion.
    let (bits, size, operations) = match line.metric.as_str() {
        "FP32/FP16S" => (16, 2, 406.0),
        "FP32/FP16C" => (15, 2, 1275.0),
        _ => (32, 4, 363.0),
    };
    let bytes = 19 * size * CELLS;
    let mut scenario = toml! {
        work = { global = CELLS, local = 64 }
        buffers.populations = { type = "u8", count = bytes }
        buffers.walls = { type = "u8", count = CELLS }
    };
    let shader = if bench.has_opencl() {
        scenario.extend(toml! {
            arguments.odd = 1
            shader = { options = "-cl-finite-math-only -cl-no-signed-zeros -cl-mad-enable", defines = { BITS = bits } }
        });
        source("lattice.cl")
    } else {
        scenario.extend(
            toml! { arguments = { ssbo0 = "populations", ssbo1 = "walls", location0 = 1 } },
        );
        bench.spirv("lattice.comp", &[format!("BITS={bits}")])?
    };
    let work = Work {
        dram: f64::from(2 * bytes + CELLS),
        ..Work::arithmetic(f64::from(CELLS) * operations / 2.0, 4)
    };
    // The unit is a million cells in a second.
    Ok(bench.rate(
        1e3 * f64::from(CELLS),
        bench.run(&shader, scenario, false)?.cycles,
        work,
    ))
}

pub fn vector_add(bench: &Bench, line: &Line) -> Result<Figures> {
    const LENGTH: u32 = 256 * 256;
    let groups = line.number_after("groups=").context("no count of groups")?;
    let items = 256 * groups;
    let scenario = toml! {
        // SYCL's accessors are 64-bit pointers.
        shader.options = "-cl-intel-greater-than-4GB-buffer-required"
        work = { global = items, local = 256 }
        arguments.count = LENGTH
        buffers.a = { type = "i32", count = LENGTH }
        buffers.b = { type = "i32", count = LENGTH }
        buffers.sum = { type = "i32", count = LENGTH }
    };
    let timing = bench.run(&source("vector-add.cl"), scenario, false)?;
    let (own, all) = (f64::from(LENGTH), f64::from(LENGTH * groups));
    let work = Work {
        dram: 12.0 * own,
        cached: 12.0 * all,
        ..Work::arithmetic(all, 4)
    };
    let (simulated, roofline) = (timing.cycles, work.cycles(&bench.machine));
    Ok(match line.metric.ends_with("time") {
        true => Figures {
            simulated,
            roofline,
        },
        false => Figures {
            simulated: timing.eu_active / simulated,
            roofline: all / roofline,
        },
    })
}
