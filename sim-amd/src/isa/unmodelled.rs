//! The names of the instructions that are not modelled, for the error that one of them gives.

use crate::Target;

/// Each line has an encoding, the opcode on each target in hexadecimal or `-`, and the name.
const NAMES: &str = include_str!("unmodelled.txt");

pub fn name(target: Target, encoding: &str, opcode: u32) -> Option<&'static str> {
    let opcode = format!("{opcode:x}");
    NAMES.lines().find_map(|line| {
        let words = Vec::from_iter(line.split(' '));
        (words[0] == encoding && words[1 + target as usize] == opcode).then_some(words[3])
    })
}
