//! Small changes that leave most of an input valid, so that it gets far.

use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_pcg::Pcg64;

/// Near a power of two, where limits and overflows are.
fn edge(random: &mut Pcg64) -> u64 {
    let power = [
        0, 0, 1, 2, 3, 5, 6, 7, 8, 10, 12, 15, 16, 24, 31, 32, 63, 64,
    ]
    .choose(random);
    ((1u128 << power.unwrap()) - random.random_range(0..2)) as u64
}

/// Changes a few bits, bytes or dwords, near bytes that are not zero.
pub fn bytes(random: &mut Pcg64, bytes: &mut [u8]) {
    for _ in 0..random.random_range(1..4) {
        let mut tries = (0..1000).map(|_| random.random_range(0..bytes.len()));
        let near = tries.find(|&at| bytes[at] != 0).unwrap_or(0);
        let at = (near + random.random_range(0..8)).min(bytes.len() - 1);
        match random.random_range(0..4) {
            0 => bytes[at] = random.random(),
            1 => (bytes[at & !3..].iter_mut())
                .zip((edge(random) as u32).to_le_bytes())
                .for_each(|(byte, new)| *byte = new),
            _ => bytes[at] ^= 1 << random.random_range(0..8),
        }
    }
}

/// Changes a number, a word or a line.
pub fn text(random: &mut Pcg64, text: &str) -> String {
    let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
    for _ in 0..random.random_range(1..3) {
        let is_code = |&at: &usize| !lines[at].is_empty() && !lines[at].starts_with('#');
        let [at, other] =
            [(); 2].map(|()| (0..lines.len()).filter(is_code).choose(random).unwrap());
        lines[at] = match random.random_range(0..8) {
            0 => String::new(),
            1 => lines[other].clone(),
            2 => String::from_iter(lines[at].chars().take(random.random_range(0..80))),
            3 => {
                let word = run(random, &lines[other], char::is_alphanumeric);
                let word = lines[other][word].to_owned();
                replaced(random, &lines[at], char::is_alphanumeric, &word)
            }
            _ => {
                let number = edge(random).to_string();
                replaced(random, &lines[at], |c| c.is_ascii_digit(), &number)
            }
        };
    }
    lines.join("\n") + "\n"
}

/// Changes a number in YAML whose values are aligned, and keeps the length.
pub fn aligned_number(random: &mut Pcg64, yaml: &mut [u8]) {
    let ends = (1..yaml.len()).filter(|&at| yaml[at] == b'\n' && yaml[at - 1].is_ascii_digit());
    let end = ends.choose(random).unwrap();
    let start = yaml[..end].iter().rposition(|&byte| byte == b':').unwrap() + 2;
    let number = format!("{:>1$}", edge(random), end - start);
    yaml[start..end].copy_from_slice(&number.as_bytes()[..end - start]);
}

/// Some run of such characters, or else an empty one.
fn run(random: &mut Pcg64, line: &str, is: fn(char) -> bool) -> std::ops::Range<usize> {
    let starts = (line.char_indices()).filter(|&(at, c)| is(c) && !line[..at].ends_with(is));
    let start = starts.choose(random).map_or(line.len(), |(at, _)| at);
    start..line.len() - line[start..].trim_start_matches(is).len()
}

fn replaced(random: &mut Pcg64, line: &str, is: fn(char) -> bool, new: &str) -> String {
    let mut line = line.to_owned();
    line.replace_range(run(random, &line, is), new);
    line
}
