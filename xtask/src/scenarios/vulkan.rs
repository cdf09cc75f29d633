//! What the task, mesh and ray generation scenarios compute, by Vulkan's rules.

use super::Inputs;
use super::results::{Results, bytes};

fn whole(inputs: &Inputs, key: &str) -> anyhow::Result<Vec<u32>> {
    Ok(inputs
        .numbers(key)?
        .iter()
        .map(|&number| number as u32)
        .collect())
}

pub fn meadow(inputs: &Inputs) -> Results {
    let (groups, draw) = (
        whole(inputs, "draw.groups")?,
        whole(inputs, "draw.extended_parameter")?[0],
    );
    let cells = (0..groups[1] * groups[2]).flat_map(|y| (0..groups[0]).map(move |x| (x, y)));
    let tufts = cells.flat_map(|(x, y)| {
        let mut tallest = [0; 6];
        for index in 0..42 {
            let seed = (index + 64 * x + 4096 * y + draw).wrapping_mul(2654435761);
            let blade = &mut tallest[index as usize % 6];
            *blade = ((seed ^ seed >> 15).wrapping_mul(2246822519) >> 24).max(*blade);
        }
        [[tallest[0] % 4 * 2, tallest[0] % 4, 2, 1, x, y], tallest].concat()
    });
    Ok(vec![("tufts", bytes(tufts))])
}

pub fn blades(inputs: &Inputs) -> Results {
    let draw = inputs.number("draw.extended_parameter")? as f32;
    let mut corners = Vec::new();
    for &[all, columns, _, _, _, _, _, _, x, y, ref heights @ ..] in inputs
        .buffer("tufts", |word| word as usize)?
        .as_chunks::<16>()
        .0
    {
        for (column, row) in (0..all).map(|group| (group % columns, group / columns)) {
            let height = heights[column + 3 * row];
            for index in (0..2 * (4 + height / 16)).flat_map(|triangle| triangle..triangle + 3) {
                let along =
                    |cell, blade, step| cell as f32 + blade as f32 / 4.0 + step as f32 / 32.0;
                corners.extend([index as f32, height as f32, columns as f32, draw]);
                corners.extend([
                    along(x, column, index % 2),
                    along(y, row, index / 2),
                    0.5,
                    1.0,
                ]);
            }
        }
    }
    Ok(vec![("corners", bytes(corners))])
}

pub fn hailstones(inputs: &Inputs) -> Results {
    let (size, record) = (whole(inputs, "rays.size")?, whole(inputs, "rays.record")?);
    let next = |&value: &u32| {
        (value != 1).then(|| {
            if value % 2 == 0 {
                value / 2
            } else {
                3 * value + 1
            }
        })
    };
    let peaks = (0..size[0] * size[1]).filter_map(|lane| {
        let values = std::iter::successors(Some(record[0] + lane), next);
        values.take(record[1] as usize + 1).max()
    });
    Ok(vec![("peaks", bytes(peaks))])
}
