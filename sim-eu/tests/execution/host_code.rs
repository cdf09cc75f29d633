//! Host code must leave every byte of the register file as the lane loops do.

use eusim_core::machine::Machine;
use eusim_isa::Program;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64;

use crate::{CONTROL, RETAIN_ALL_DENORMALS, Rig};

/// Opcodes, each with its count of sources.
#[rustfmt::skip]
const INTEGER_OPCODES: &[(&str, usize)] = &[
    ("mov", 1), ("not", 1), ("and", 2), ("or", 2), ("xor", 2), ("shl", 2), ("shr", 2), ("asr", 2),
    ("rol", 2), ("ror", 2), ("add", 2), ("add3", 3), ("avg", 2), ("mul", 2), ("mach", 2), ("mad", 3),
    ("addc", 2), ("subb", 2), ("cmp", 2), ("sel", 2), ("csel", 3), ("cbit", 1),
];
#[rustfmt::skip]
const FLOAT_OPCODES: &[(&str, usize)] = &[
    ("mov", 1), ("add", 2), ("mul", 2), ("mad", 3), ("rndd", 1), ("rndu", 1), ("rndz", 1),
    ("rnde", 1), ("frc", 1), ("lrp", 3), ("cmp", 2), ("cmpn", 2), ("sel", 2), ("csel", 3),
    ("math inv", 1), ("math sqrt", 1), ("math rsq", 1),
];
const INTEGERS: &[&str] = &["D", "UD", "D", "UD", "W", "UW", "B", "UB", "Q"];
const FLOATS: &[&str] = &["F", "F", "F", "F", "HF"];
/// Values of cr0: the two denormal modes, a directed rounding, and the alternate mode.
const CONTROLS: [u32; 6] = [0, RETAIN_ALL_DENORMALS, 0, RETAIN_ALL_DENORMALS, 0x30, 1];

fn pick<T: Copy>(random: &mut Pcg64, choices: &[T]) -> T {
    choices[random.next_u32() as usize % choices.len()]
}

/// The text of an ALU instruction. Its operands lie in few registers, so that they often overlap.
fn instruction(random: &mut Pcg64) -> String {
    let (opcodes, types) = pick(
        random,
        &[(INTEGER_OPCODES, INTEGERS), (FLOAT_OPCODES, FLOATS)],
    );
    let (opcode, count) = pick(random, opcodes);
    let flag = pick(random, &["f0.0", "f0.1", "f1.0"]);
    let predicate = match pick(random, &["", ".any16h", ".all8h", ".any4h"]) {
        _ if !random.next_u32().is_multiple_of(3) => String::new(),
        control => format!("({}{flag}{control})", pick(random, &["+", "-"])),
    };
    let condition = match pick(random, &["z", "nz", "l", "le", "g", "ge", "u"]) {
        _ if !opcode.starts_with('c') && !random.next_u32().is_multiple_of(4) => String::new(),
        condition => format!(".{condition}.{flag}"),
    };
    let saturate = pick(random, &["", "", "", ".sat"]);
    let (lanes, group) = pick(
        random,
        &[
            (1, "1N"),
            (4, "2N"),
            (8, "1Q"),
            (8, "4Q"),
            (16, "1H"),
            (16, "2H"),
            (32, ""),
        ],
    );
    let all_types = [types, types, types, INTEGERS, FLOATS];
    let result_types = pick(random, &all_types);
    let (number, ty) = (10 + random.next_u32() % 6, pick(random, result_types));
    let destination = match (random.next_u32() % 8, lanes) {
        (0, _) => format!("null<1>{ty}"),
        (1, 1) => format!("{flag}<1>UW"),
        (1, _) => format!("acc0<1>{ty}"),
        (2, _) => format!("g{number}.1<2>{ty}"),
        (3, _) => format!("g{number}<{}>{ty}", pick(random, &[2, 4])),
        _ => format!("g{number}<1>{ty}"),
    };
    let sources = Vec::from_iter((1..=count).map(|position| {
        let (number, ty) = (10 + random.next_u32() % 12, pick(random, types));
        let modifier = pick(random, &["", "", "", "-", "(abs)"]);
        match random.next_u32() % 8 {
            0 if position == count && ty == "UD" => format!("{:#010x}UD", stimulus(random)),
            1 => format!("{modifier}g{number}.1<0,1,0>{ty}"),
            2 => format!("{modifier}g{number}.{}<2,1,0>{ty}", random.next_u32() % 2),
            3 => format!("{modifier}g{number}<4,4,0>{ty}"),
            _ => format!("{modifier}g{number}<8,8,1>{ty}"),
        }
    }));
    let (sources, options) = (
        sources.join(" "),
        pick(random, &["", "", "WE_all", "AccWrEnable"]),
    );
    format!(
        "{predicate} {opcode}{saturate}{condition}({lanes}) {destination} {sources} {{ {options} {group} }};"
    )
}

/// A dword that is often at an edge, as an integer or as a single.
fn stimulus(random: &mut Pcg64) -> u32 {
    let sign = random.next_u32() << 31;
    let edge = pick(
        random,
        &[
            0,
            0x0080_0000,
            0x3f00_0000,
            0x3f80_0000,
            0x4f00_0000,
            0x4f80_0000,
            0x7f80_0000u32,
        ],
    );
    match random.next_u32() % 4 {
        0 => (edge | sign)
            .wrapping_add(random.next_u32() % 3)
            .wrapping_sub(1),
        1 => (random.next_u32() as i16 as f32 / 4.0).to_bits(),
        2 => random.next_u32() >> (random.next_u32() % 32),
        _ => random.next_u32(),
    }
}

#[test]
fn random_instructions_leave_the_same_registers() {
    let (machine, random) = (
        Machine::builtin("dg2").unwrap(),
        &mut Pcg64::seed_from_u64(1),
    );
    let mut compared = 0;
    for _ in 0..6000 {
        let text = instruction(random);
        if Program::parse(&text, machine.isa).is_err() {
            continue;
        }
        let [mut looped, mut compiled] = [(); 2].map(|()| Rig::on(&machine, &text));
        let control = pick(random, &CONTROLS);
        if !looped.thread.can_run_alone(&looped.kernel) {
            continue;
        }
        if !compiled.kernel.compile(control) {
            return assert!(!cfg!(unix) || !eusim_core::host::has_wide_vectors());
        }
        compared += 1;
        for round in 0..6 {
            let some = random.next_u32();
            let active = pick(random, &[!0, some, some, some & 0xff00, 0]);
            looped.launch(active);
            compiled.launch(active);
            let registers = &mut looped.thread.registers;
            let grfs: &mut [u32] = bytemuck::cast_slice_mut(registers.grfs_mut());
            grfs[80..240].fill_with(|| stimulus(random));
            let dwords: &mut [u32] = bytemuck::cast_slice_mut(registers.file_mut());
            dwords[..160].fill_with(|| stimulus(random));
            let control = if round < 5 {
                control
            } else {
                pick(random, &CONTROLS)
            };
            dwords[CONTROL / 4] = control;
            (compiled.thread.registers.file_mut()).copy_from_slice(registers.file());

            let [looped, compiled] = [&mut looped, &mut compiled].map(|rig| {
                assert_eq!(rig.thread.run_alone(&rig.kernel, 1, |_| {}), 1);
                rig.thread.registers.file()
            });
            assert!(
                looped == compiled,
                "{text} differs at byte {:?}, with cr0 {control:#x} and channels {active:#x}",
                looped.iter().zip(compiled).position(|(a, b)| a != b),
            );
        }
    }
    assert!(compared > 3000, "only {compared} instructions were valid");
}
