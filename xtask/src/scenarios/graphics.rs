//! What each scenario that draws computes, by OpenGL's rules.

use std::array;

use anyhow::Result;

use super::Inputs;
use super::results::{Results, bytes};

type Vector = [f64; 4];

fn vectors(values: Vec<f64>) -> Vec<Vector> {
    values.as_chunks().0.to_vec()
}

fn slots(inputs: &Inputs, name: &str) -> Result<Vec<Vector>> {
    inputs
        .buffer(name, |value| f64::from(value as f32))
        .map(vectors)
}

fn floats(slots: impl IntoIterator<Item = Vector>) -> Vec<u8> {
    bytes(slots.into_iter().flatten().map(|value| value as f32))
}

fn weighted(parts: impl IntoIterator<Item = (f64, Vector)>) -> Vector {
    parts.into_iter().fold([0.0; 4], |sum, (weight, part)| {
        array::from_fn(|axis| sum[axis] + weight * part[axis])
    })
}

fn mix(a: Vector, b: Vector, share: f64) -> Vector {
    weighted([(1.0 - share, a), (share, b)])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit([x, y, z, _]: Vector) -> Vector {
    [x, y, z, 0.0].map(|part| part / (x * x + y * y + z * z).sqrt())
}

fn with_w([x, y, z, _]: Vector, w: f64) -> Vector {
    [x, y, z, w]
}

/// Renders the expected picture. `shade` gets each pixel's centre, from -1 to 1.
fn picture(inputs: &Inputs, shade: impl Fn([f64; 2]) -> Vector) -> Results {
    let size = inputs.numbers("surfaces.0.size")?;
    let centres = |axis: usize| (0..size[axis] as u32).map(move |at| f64::from(2 * at + 1));
    let pixels = centres(1).flat_map(|y| centres(0).map(move |x| [x, y]));
    let channels = pixels.flat_map(|[x, y]| shade([x / size[0] - 1.0, y / size[1] - 1.0]));
    Ok(vec![(
        "picture",
        channels
            .map(|value| (255.0 * value).round() as u8)
            .collect(),
    )])
}

pub fn skinning(inputs: &Inputs) -> Results {
    let (vertices, bones) = (
        slots(inputs, "vertices")?,
        vectors(inputs.numbers("push.constants")?),
    );
    let mut skinned = Vec::new();
    for instance in 0..inputs.size("draw.instances")? {
        for index in inputs.buffer("indices", |index| index as usize)? {
            let (position, normal) = (with_w(vertices[2 * index], 1.0), vertices[2 * index + 1]);
            let [first, second] = [0, 4]
                .map(|bone| weighted(position.into_iter().zip(bones[bone..].iter().copied())));
            let mut moved = mix(first, second, normal[3]);
            moved[0] += instance as f64;
            skinned.extend([moved, with_w(unit(normal), index as f64)]);
        }
    }
    Ok(vec![("skinned", floats(skinned))])
}

pub fn patch_levels(inputs: &Inputs) -> Results {
    let (corners, detail) = (
        slots(inputs, "corners")?,
        inputs.number("on.skl.push.constants")?,
    );
    let patches = corners
        .as_chunks::<4>()
        .0
        .iter()
        .enumerate()
        .flat_map(|(id, corners)| {
            let edges = [0, 1, 2, 3].map(|corner| {
                weighted([(1.0, corners[corner]), (-1.0, corners[(corner + 1) % 4])])
            });
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|corner| mix(corners[corner], corners[(corner + 1) % 4], 0.5));
            [
                [3, 2, 1, 0].map(|edge| detail * dot(edges[edge], edges[edge]).sqrt()),
                with_w(mix(b, d, 0.5), id as f64),
                a,
                b,
                c,
                d,
            ]
        });
    Ok(vec![("patches", floats(patches))])
}

/// The tessellated points. The levels must be whole numbers, and the inner one even.
pub fn terrain(inputs: &Inputs) -> Results {
    let (patches, height) = (slots(inputs, "patches")?, inputs.number("push.constants")?);
    let mut points = Vec::new();
    for (id, &[_, levels, a, b, c]) in patches.as_chunks().0.iter().enumerate() {
        let mut places = vec![[1.0 / 3.0; 3]];
        for (ring, edge) in
            (0..levels[0] as u32 / 2).flat_map(|ring| [0, 1, 2].map(|edge| (f64::from(ring), edge)))
        {
            let segments = if ring == 0.0 {
                levels[3 - edge]
            } else {
                levels[0] - 2.0 * ring
            };
            let inset = 2.0 * ring / (3.0 * levels[0]);
            places.extend((0..segments as u32).map(|point| {
                let along = inset + (1.0 - 3.0 * inset) * f64::from(point) / segments;
                let mut place = [inset, along, 1.0 - inset - along];
                place.rotate_right(edge);
                place
            }));
        }
        for [u, v, w] in places {
            points.extend([
                [u, v, w, id as f64],
                weighted([
                    (u, a),
                    (v, b),
                    (w, c),
                    (height * u * v * w, [0.0, 0.0, 1.0, 0.0]),
                ]),
            ]);
        }
    }
    Ok(vec![("points", floats(points))])
}

pub fn shards(inputs: &Inputs) -> Results {
    let (corners, shrink) = (slots(inputs, "corners")?, inputs.number("push.constants")?);
    let mut shards = Vec::new();
    for (id, corners) in corners.as_chunks::<3>().0.iter().enumerate() {
        let second = (0..3)
            .filter(|&copy| corners[copy][0] > 0.0)
            .map(|copy| (1, copy));
        for (invocation, copy) in [(0, 0)].into_iter().chain(second) {
            shards.extend((0..3).flat_map(|corner| {
                [
                    mix(corners[corner], corners[copy], shrink),
                    [id, invocation, copy, corner].map(|n| n as f64),
                ]
            }));
        }
    }
    Ok(vec![("shards", floats(shards))])
}

pub fn sphere(inputs: &Inputs) -> Results {
    let (lights, corner) = (
        vectors(inputs.numbers("push.constants")?),
        slots(inputs, "vertices")?[7],
    );
    picture(inputs, |[x, y]| {
        let (x, y) = (x * corner[0], y * corner[1]);
        let rim = 1.0 - x * x - y * y;
        let facing = |direction| dot([x, y, rim.max(0.0).sqrt(), 0.0], unit(direction)).max(0.0);
        let lit = lights.as_chunks().0.iter().map(|&[direction, colour]| {
            (
                facing(direction)
                    + 0.4 * facing(mix(unit(direction), [0.0, 0.0, 1.0, 0.0], 0.5)).powi(20),
                colour,
            )
        });
        let edge = (rim / 0.05).clamp(0.0, 1.0);
        with_w(
            weighted(lit).map(|light| (0.1 + light) * edge * edge * (3.0 - 2.0 * edge)),
            1.0,
        )
    })
}

pub fn floor(inputs: &Inputs) -> Results {
    let (vertices, tiles) = (
        slots(inputs, "vertices")?,
        vectors(inputs.buffer("tiles", |channel| channel / 255.0)?),
    );
    let side = inputs.number("surfaces.1.size")?;
    picture(inputs, |[x, y]| {
        let offsets = [0, 3, 6]
            .map(|at| vertices[at])
            .map(|[across, down, _, w]| [across / w - x, down / w - y]);
        let areas = [0, 1, 2].map(|corner| {
            let (a, b) = (offsets[(corner + 1) % 3], offsets[(corner + 2) % 3]);
            a[0] * b[1] - a[1] * b[0]
        });
        let weights = [0, 1, 2]
            .map(|corner| areas[corner] / areas.iter().sum::<f64>() / vertices[3 * corner][3]);
        let nearness: f64 = weights.iter().sum();
        let place =
            weighted((0..3).map(|corner| (weights[corner] / nearness, vertices[3 * corner + 1])));
        let [u, v] = [0, 1].map(|axis| place[axis] * side - 0.5);
        let texel = |u: f64, v: f64| {
            tiles[(v.floor().rem_euclid(side) * side + u.floor().rem_euclid(side)) as usize]
        };
        let row = |v| mix(texel(u, v), texel(u + 1.0, v), u - u.floor());
        mix(
            vertices[2],
            mix(row(v), row(v + 1.0), v - v.floor()),
            nearness,
        )
    })
}
