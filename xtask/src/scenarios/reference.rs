//! What each scenario computes, written the plain way for the host.

use std::array;

use half::f16;

use super::results::{Results, bytes};
use super::{Inputs, graphics, vulkan};

type Reference = fn(&Inputs) -> Results;

pub const ALL: [(&str, Reference); 26] = [
    ("collatz", collatz),
    ("convert", convert),
    ("crc", crc),
    ("histogram", histogram),
    ("mandelbrot", mandelbrot),
    ("matmul", matmul),
    ("mesa-divisors", divisors),
    ("mesa-palette", palette),
    ("mesa-reduce", reduce),
    ("mesa-spill", |inputs| {
        hashes(inputs, |seed| seed as usize % 4)
    }),
    ("nbody", nbody),
    ("newton", newton),
    ("reduce", reduce),
    ("saxpy", saxpy),
    ("sort", sort),
    ("spill", spill),
    ("subgroup", subgroup),
    ("floor", graphics::floor),
    ("patch-levels", graphics::patch_levels),
    ("shards", graphics::shards),
    ("skinning", graphics::skinning),
    ("sphere", graphics::sphere),
    ("terrain", graphics::terrain),
    ("meadow", vulkan::meadow),
    ("blades", vulkan::blades),
    ("hailstones", vulkan::hailstones),
];

fn saxpy(inputs: &Inputs) -> Results {
    let a = inputs.number("arguments.a")? as f32;
    let (x, y) = (
        inputs.buffer("x", |x| x as f32)?,
        inputs.buffer("y", |y| y as f32)?,
    );
    Ok(vec![(
        "y",
        bytes(x.iter().zip(y).map(|(&x, y)| a.mul_add(x, y))),
    )])
}

fn matmul(inputs: &Inputs) -> Results {
    let n = inputs.size("arguments.n")?;
    let (a, b) = (
        inputs.buffer("a", |a| a as f32)?,
        inputs.buffer("b", |b| b as f32)?,
    );
    let element = |at: usize| {
        (0..n).fold(0.0, |sum, k| {
            a[at / n * n + k].mul_add(b[k * n + at % n], sum)
        })
    };
    Ok(vec![("c", bytes((0..n * n).map(element)))])
}

fn reduce(inputs: &Inputs) -> Results {
    let local = inputs.size("work.local")?;
    let mut sums = vec![0; inputs.size("work.global")? / local];
    let groups = sums.len();
    for (index, value) in inputs
        .buffer("values", |value| value as i32)?
        .into_iter()
        .enumerate()
    {
        sums[index / local % groups] += value;
    }
    Ok(vec![("sums", bytes(sums))])
}

fn collatz(inputs: &Inputs) -> Results {
    let next = |&n: &u64| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    let starts = (inputs.number("arguments.first")? as u64..).take(inputs.size("work.global")?);
    let paths = starts.map(|start| std::iter::successors(Some(start), next));
    Ok(vec![
        (
            "steps",
            bytes(paths.clone().map(|path| path.count() as u32 - 1)),
        ),
        ("peaks", bytes(paths.filter_map(Iterator::max))),
    ])
}

fn histogram(inputs: &Inputs) -> Results {
    let local = inputs.size("work.local")?;
    let groups = inputs.size("work.global")? / local;
    let (mut bins, mut by_group) = ([0u32; 64], vec![[0u32; 64]; groups]);
    for (index, sample) in inputs
        .buffer("samples", |sample| sample as usize)?
        .into_iter()
        .enumerate()
    {
        bins[sample / 4] += 1;
        by_group[index / local % groups][sample / 4] += 1;
    }
    Ok(vec![
        ("bins", bytes(bins)),
        ("busiest", bytes(by_group.into_iter().flatten().max())),
    ])
}

fn spill(inputs: &Inputs) -> Results {
    let rounds = inputs.size("arguments.rounds")?;
    hashes(inputs, |_| rounds)
}

fn hashes(inputs: &Inputs, rounds: impl Fn(u32) -> usize) -> Results {
    const WORDS: usize = 72;
    let hash = |seed: u32| {
        let mut state = [seed; WORDS];
        for k in 1..WORDS {
            state[k] = state[k - 1].wrapping_add(state[k - 1] >> 3);
        }
        for k in (0..WORDS).cycle().take(rounds(seed) * WORDS) {
            state[k] = state[k].wrapping_add(state[(k + 1) % WORDS] ^ state[(k + 29) % WORDS]);
        }
        state.into_iter().fold(0, |hash, word| hash ^ word)
    };
    Ok(vec![(
        "hashes",
        bytes(
            inputs
                .buffer("seeds", |seed| seed as u32)?
                .into_iter()
                .map(hash),
        ),
    )])
}

fn sort(inputs: &Inputs) -> Results {
    let length = inputs.size("arguments.length")?;
    let mut rows = inputs.buffer("rows", |value| value as i32)?;
    let results = rows.chunks_mut(length).map(|row| {
        row.sort_unstable();
        let median = row[length / 2];
        (
            median,
            row.iter().filter(|&value| value & 3 == median & 3).count() as u32,
        )
    });
    let (medians, modes): (Vec<_>, Vec<_>) = results.unzip();
    Ok(vec![("medians", bytes(medians)), ("modes", bytes(modes))])
}

fn mandelbrot(inputs: &Inputs) -> Results {
    let (corner, size) = (
        inputs.numbers("arguments.corner")?,
        inputs.numbers("work.global")?,
    );
    let (step, limit) = (
        inputs.number("arguments.step")? as f32,
        inputs.size("arguments.limit")?,
    );
    let axis = |axis: usize| {
        let start = corner[axis] as f32;
        (0..size[axis] as u32).map(move |index| (index as f32).mul_add(step, start))
    };
    let escape = |cx: f32, cy: f32| {
        let next = |&(x, y): &(f32, f32)| {
            Some((x.mul_add(x, (-y).mul_add(y, cx)), (x + x).mul_add(y, cy)))
        };
        let orbit = std::iter::successors(Some((0.0, 0.0)), next).take(limit);
        orbit
            .take_while(|&(x, y)| x.mul_add(x, y * y) <= 4.0)
            .count() as u16
    };
    Ok(vec![(
        "escapes",
        bytes(axis(1).flat_map(|cy| axis(0).map(move |cx| escape(cx, cy)))),
    )])
}

/// Computes in doubles, so that the scenario's tolerance bounds the kernel's own rounding.
fn nbody(inputs: &Inputs) -> Results {
    let softening = f64::from(inputs.number("arguments.softening")? as f32);
    let values = inputs.buffer("bodies", |value| f64::from(value as f32))?;
    let bodies: &[[f64; 4]] = values.as_chunks().0;
    let square = |vector: [f64; 3]| vector.iter().map(|part| part * part).sum::<f64>();
    let pulls = bodies.iter().map(|here| {
        let pull = bodies.iter().fold([0.0; 3], |pull, body| {
            let toward = array::from_fn(|axis| body[axis] - here[axis]);
            let distance = (square(toward) + softening).sqrt();
            array::from_fn(|axis| {
                pull[axis] + toward[axis] * body[3] / (distance * distance * distance)
            })
        });
        [pull[0], pull[1], pull[2], square(pull).sqrt()].map(|part| part as f32)
    });
    Ok(vec![("pulls", bytes(pulls))])
}

fn convert(inputs: &Inputs) -> Results {
    let (x, gains) = (
        inputs.buffer("x", |x| x as f32)?,
        inputs.buffer("gains", |gain| gain as i16)?,
    );
    let pairs = || x.iter().copied().zip(gains.iter().copied());
    let roundings = [f32::round_ties_even, f32::trunc, f32::ceil, f32::floor];
    Ok(vec![
        (
            "clamped",
            bytes(x.iter().map(|x| x.round_ties_even() as u8)),
        ),
        (
            "scaled",
            bytes(pairs().map(|(x, gain)| (x as i16).wrapping_mul(gain).saturating_add(20000))),
        ),
        (
            "rounded",
            bytes(x.iter().map(|&x| roundings.map(|round| round(x) as i32))),
        ),
        (
            "halves",
            bytes(
                pairs().map(|(x, gain)| (f16::from_f32(x) * f16::from_f32(gain.into())).to_bits()),
            ),
        ),
    ])
}

fn subgroup(inputs: &Inputs) -> Results {
    let values = inputs.buffer("values", |value| value as i32)?;
    let results = values.chunks(16).flat_map(|lanes| {
        let most = lanes.iter().copied().fold(i32::MIN, i32::max);
        (0..16).map(move |lane| {
            [
                lanes[..=lane].iter().sum(),
                most,
                lanes[5],
                lanes[lanes[lane] as usize & 15],
            ]
        })
    });
    Ok(vec![("results", bytes(results))])
}

/// Computes bit by bit from the polynomial, so that the kernel's table is checked too.
fn crc(inputs: &Inputs) -> Results {
    let length = inputs.size("arguments.length")?;
    let absorb = |crc: u32, byte: &u32| {
        (0..8).fold(crc ^ byte, |crc, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320))
    };
    let rows = inputs.buffer("rows", |byte| byte as u32)?;
    let sums = rows
        .chunks(length)
        .map(|row| !row.iter().chain(&[length as u32 & 255]).fold(!0, absorb));
    Ok(vec![("sums", bytes(sums))])
}

fn newton(inputs: &Inputs) -> Results {
    Ok(vec![("roots", bytes(inputs.buffer("x", f64::cbrt)?))])
}

fn divisors(inputs: &Inputs) -> Results {
    let mut tally = vec![0u32; inputs.size("buffers.tally.count")?];
    for pair in inputs.buffer("pairs", |value| value as u32)?.chunks(2) {
        let (mut a, mut b, mut steps) = (pair[0], pair[1], 0);
        while b != 0 {
            (a, b, steps) = (b, a % b, steps + 1);
        }
        match a {
            1 => tally[1 + steps] += 1,
            divisor => tally[0] = tally[0].max(divisor),
        }
    }
    Ok(vec![("tally", bytes(tally))])
}

fn palette(inputs: &Inputs) -> Results {
    let [parameters, palette, pixels] =
        ["parameters", "palette", "pixels"].map(|name| inputs.buffer(name, |value| value as u32));
    let (gain, palette, pixels) = (parameters?[0], palette?, pixels?);
    let mirrored = pixels.chunks(64).flat_map(|row| row.iter().rev());
    Ok(vec![(
        "colours",
        bytes(mirrored.map(|&pixel| palette[pixel as usize % 16] * gain)),
    )])
}
