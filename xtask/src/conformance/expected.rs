//! The programs' inputs, and the expected results that are computed on the host because no software
//! driver can give them.

use half::f16;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// The words in a row of the outputs, as in `interface.glsl`.
pub const ROW: usize = 2048;
const GROUPS: usize = 12;
const GROUP_SIZE: usize = 64;

/// The input buffer: random words, and then halves and floats with so few bits that even a sum of
/// products in halves is exact.
pub fn inputs() -> Vec<u32> {
    let mut generator = Pcg64Mcg::seed_from_u64(1);
    let word = |index| match (index, generator.next_u32()) {
        (..4096, word) => word,
        (..5120, word) => word & 0x8600_8600 | 0x3800_3800,
        (_, word) => word & 0x80f0_0000 | 0x4000_0000,
    };
    (0..6144).map(word).collect()
}

/// One invocation's view of its subgroup.
struct Lane<'a> {
    values: &'a [u32],
    index: usize,
}

impl Lane<'_> {
    fn is_on(&self, lane: usize) -> bool {
        !self.values[lane].is_multiple_of(3)
    }

    /// The values of those of `lanes` that do not return early.
    fn on(&self, lanes: std::ops::Range<usize>) -> impl Iterator<Item = u32> {
        lanes
            .filter(|&lane| self.is_on(lane))
            .map(|lane| self.values[lane])
    }

    fn all_on(&self) -> impl Iterator<Item = u32> {
        self.on(0..self.values.len())
    }

    fn ballot(&self) -> u32 {
        let lanes = (0..self.values.len()).filter(|&lane| self.is_on(lane));
        lanes.map(|lane| (self.values[lane] & 1) << lane).sum()
    }

    fn first(&self) -> u32 {
        self.all_on().next().unwrap_or(0)
    }

    fn votes(&self) -> [u32; 3] {
        [
            self.all_on().any(|value| value % 16 == 1),
            self.all_on().all(|value| value % 16 != 2),
            self.all_on()
                .all(|value| (value % 32 == 4) == (self.first() % 32 == 4)),
        ]
        .map(u32::from)
    }
}

fn by_lane(width: usize, column: impl Fn(&Lane) -> Vec<u32>) -> Vec<u32> {
    let (inputs, mut outputs) = (inputs(), vec![0; 64 * ROW]);
    for invocation in 0..GROUPS * GROUP_SIZE {
        let index = invocation % width;
        let values = &inputs[invocation - index..][..width];
        for (row, word) in column(&Lane { values, index }).into_iter().enumerate() {
            outputs[row * ROW + invocation] = word;
        }
    }
    outputs
}

pub fn ballot(width: usize) -> Vec<u32> {
    by_lane(width, |lane| {
        let mut column = vec![
            width as u32,
            lane.index as u32,
            (1 << lane.index) - 1,
            lane.values[5],
        ];
        if lane.is_on(lane.index) {
            column.extend(
                [lane.ballot(), lane.first()]
                    .into_iter()
                    .chain(lane.votes())
                    .chain([1]),
            );
        }
        column
    })
}

pub fn subgroups(width: usize) -> Vec<u32> {
    by_lane(width, |lane @ &Lane { values, index }| {
        let fold =
            |part: &[u32], start, step: fn(u32, u32) -> u32| part.iter().copied().fold(start, step);
        let mut column = vec![
            width as u32,
            (GROUP_SIZE / width) as u32,
            index as u32,
            (1 << index) - 1,
            values[5],
            values[values[index] as usize % width],
            values[index ^ 3],
            index.checked_sub(1).map_or(0, |below| values[below]),
            values[index & !3 | 2],
            values[index ^ 1],
            values[index ^ 2],
            values[index ^ 3],
            fold(values, 0, u32::wrapping_add),
            fold(&values[..=index], 1, |product, value| {
                product.wrapping_mul(value | 1)
            }),
            fold(&values[index & !3..][..4], 0, u32::max),
            fold(&values[..index], 0, |sum, value| sum ^ value),
        ];
        if lane.is_on(index) {
            let below = lane.on(0..index).count() as u32;
            column.extend([lane.ballot(), u32::from(below == 0), lane.first(), below]);
            column.extend(lane.votes());
            column.extend([
                lane.all_on()
                    .map(u32::cast_signed)
                    .fold(i32::MAX, i32::min)
                    .cast_unsigned(),
                lane.on(0..index + 1).fold(0, u32::wrapping_add),
                lane.on(0..index).fold(0, u32::max),
                lane.all_on().map(|value| value % 1024).sum(),
                lane.on(index & !7..(index | 7) + 1)
                    .fold(0, |bits, value| bits | value),
            ]);
        }
        column
    })
}

/// The element type of a cooperative matrix product's factors.
#[derive(Clone, Copy)]
pub enum Factor {
    Half,
    Signed,
    Unsigned,
}

/// What `matrices.spvasm` stores. Every matrix has its rows 16 words apart.
pub fn product(factor: Factor, columns: usize) -> Vec<u32> {
    let inputs = inputs();
    let (a, b, c) = (4096, 4608, 5120);
    let element = |matrix: usize, row: usize, column: usize| {
        let bytes: &[u8] = bytemuck::cast_slice(&inputs[matrix + 16 * row..]);
        match factor {
            Factor::Half => f16::from_le_bytes([bytes[2 * column], bytes[2 * column + 1]]).to_f64(),
            Factor::Signed => bytes[column].cast_signed().into(),
            Factor::Unsigned => bytes[column].into(),
        }
    };
    let word = |index: usize| {
        let (row, column, addend) = (index / 16, index % 16, inputs[c + index]);
        let dot = |depth| {
            (0..depth)
                .map(|k| element(a, row, k) * element(b, k, column))
                .sum::<f64>()
        };
        match factor {
            _ if column >= columns => 0,
            Factor::Half => ((dot(16) + f64::from(f32::from_bits(addend))) as f32).to_bits(),
            _ => addend.wrapping_add_signed(dot(32) as i32),
        }
    };
    (0..8 * 16).map(word).collect()
}

/// What `calls.rgen` writes for a launch of this size.
pub fn calls([width, height, depth]: [u32; 3]) -> Vec<u32> {
    /// Mixes `value` with a shader record. Record 0 is the generation shader's, and the callable
    /// shaders' follow.
    fn mixed(record: u32, value: u32) -> u32 {
        let value = value
            .wrapping_mul(1001 + 2 * record)
            .wrapping_add(7 * record);
        value ^ value >> 7 ^ 0x9e37_79b9
    }
    fn call(callable: u32, value: u32, depth: u32, y: u32) -> u32 {
        let kept = mixed(callable + 1, value);
        if callable < 2 {
            return kept.wrapping_add(y);
        }
        let choices = if depth > 0 { 4 } else { 2 };
        let mut value = call((kept >> 5) % choices, kept, depth.saturating_sub(1), y);
        if value & 16 != 0 {
            value = call(kept & 1, value, 0, y);
        }
        value.wrapping_sub(kept.wrapping_mul(3))
    }
    let lane = |lane: u32| {
        (0..lane % 3).fold(mixed(0, lane), |sum, _| {
            sum.wrapping_add(call(sum >> 3 & 3, sum, 2, lane / width % height))
        })
    };
    (0..width * height * depth).map(lane).collect()
}
