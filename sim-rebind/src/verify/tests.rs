//! Each proof must pass a right transformation, and name what is wrong with each wrong one.

use std::collections::{BTreeMap, BTreeSet};

use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::Program;
use eusim_isa::analysis::{Dataflow, Entry, Live};

use super::Step::{Keep, Omit, Repeat};
use super::Violation::*;
use super::*;

const END: &str =
    "send(8) nullUD g119UD nullUD 0x02000000 0x00000000 thread_spawner { align1 WE_all 1Q EOT };";

/// Reads lines of Mesa's syntax for `tgl`. One with no options is a masked instruction.
fn program<'a>(lines: impl IntoIterator<Item = &'a str>) -> Program {
    let line = |line: &str| match line.ends_with([':', ';']) {
        true => format!("{line}\n"),
        false => format!("{line} {{ align1 1Q }};\n"),
    };
    let text = String::from_iter(lines.into_iter().chain([END]).map(line));
    Program::parse(&text, Machine::builtin("tgl").unwrap().isa).unwrap()
}

fn with_listing<T>(program: &Program, prove: impl FnOnce(Listing, &[Live]) -> T) -> T {
    let entry = Entry::default();
    let dataflow = &Dataflow::new(program, &entry);
    let listing = Listing {
        program,
        dataflow,
        blocks: &dataflow.blocks(),
    };
    prove(listing, &dataflow.liveness().1)
}

#[test]
fn the_proofs_use_nothing_else_of_the_crate() {
    for source in [
        include_str!("mod.rs"),
        include_str!("allocation.rs"),
        include_str!("listing.rs"),
        include_str!("locations.rs"),
        include_str!("order.rs"),
        include_str!("repeats.rs"),
    ] {
        assert!(!source.contains("crate::") && !source.contains("super::super"));
    }
}

/// Proves a sum over a loop against a copy with `renames`, whose payload has moved from g1 to g2.
fn allocation(renames: &[(&str, &str)]) -> Result<(), Violation> {
    let lines = [
        "mov(8) g4<1>D 0D",
        "LABEL0:",
        "add(8) g5<1>D g4<8,8,1>D g1<8,8,1>D",
        "mov(8) g4<1>D g5<8,8,1>D",
        "cmp.l.f0.0(8) null<1>D g4<8,8,1>D 100D",
        "(+f0.0) while(8) JIP: LABEL0",
        "mov(8) g119<1>D g4<8,8,1>D",
        END,
    ];
    let rename = |line: &str| {
        let renames = renames.iter();
        renames.fold(line.to_owned(), |text, (from, to)| text.replace(from, to))
    };
    let (old, new) = (
        program(lines),
        program(lines.map(rename).iter().map(String::as_str)),
    );
    with_listing(&old, |old, live| {
        with_listing(&new, |new, _| {
            let proof = AllocationProof {
                old,
                live,
                new,
                origins: &Vec::from_iter(old.reachable().map(Some)),
                deliveries: &BTreeMap::from([(1, 2)]),
                budget: Some(Grfs(120)),
                scratch: Bytes(0)..Bytes(0),
            };
            proof.check().map_err(|failure| failure.cause)
        })
    })
}

#[test]
fn only_a_right_allocation_passes() {
    let follows = ("g1<", "g2<");
    allocation(&[follows, ("g4<", "g9<"), ("g5<", "g1<")]).unwrap();
    let lost = |register, old| LostValue { register, old };
    for (wrong, cause) in [
        (("g2<", "g1<"), lost(1, 1)),
        // Only the second trip would read the wrong value.
        (("g5<", "g2<"), lost(2, 1)),
        (("g4<1>D 0D", "g6<1>D 0D"), lost(4, 4)),
        (("g5<", "g126<"), OverBudget { register: 126 }),
        (("g119", "g100"), LowEndOfThread),
        (("100D", "101D"), ChangedInstruction),
        (("g5<8", "g5.1<8"), ChangedInstruction),
    ] {
        assert_eq!(allocation(&[follows, wrong]), Err(cause), "{wrong:?}");
    }
}

/// Proves `lines` against the same with the first two swapped.
fn swap(lines: &[&str]) -> Result<(), Violation> {
    let old = program(lines.iter().copied());
    let mut new = old.clone();
    (new.instructions[0].1, new.instructions[1].1) = (old.instructions[1].1, old.instructions[0].1);
    let mut origins = Vec::from_iter((0..old.instructions.len()).map(Some));
    origins.swap(0, 1);
    with_listing(&old, |old, _| {
        let (new, origins) = (&new, &origins[..]);
        let proof = OrderProof { old, new, origins };
        proof.check().map_err(|failure| failure.cause)
    })
}

const LOAD: &str = "send(8) g10UD g2UD nullUD 0x02106e01 0x00000000 dp data 1";
const OTHER_LOAD: &str = "send(8) g11UD g3UD nullUD 0x02106e01 0x00000000 dp data 1";
const STORE: &str = "send(8) nullUD g4UD g5UD 0x02026e01 0x00000040 dp data 1";

#[test]
fn only_independent_instructions_may_swap() {
    let (add, compare) = (
        "add(8) g6<1>D g7<8,8,1>D 1D",
        "cmp.l.f0.0(8) null<1>D g8<8,8,1>D 1D",
    );
    for lines in [
        [add, "add(8) g9<1>D g7<8,8,1>D 2D"],
        [compare, "(+f1.0) mov(8) g9<1>D 2D"],
        [LOAD, OTHER_LOAD],
        [STORE, add],
    ] {
        assert_eq!(swap(&lines), Ok(()), "{lines:?}");
    }
    for lines in [
        [add, "mov(8) g9<1>D g6<8,8,1>D"],
        [add, "mov(8) g7<1>D 2D"],
        [add, "mov(8) g6<1>D 2D"],
        [add, "mov(16) g20<1>D g5<8,8,1>D { align1 1H };"],
        [compare, "(+f0.0) mov(8) g9<1>D 2D"],
        [compare, "mov(1) g9<1>UW f0<0,1,0>UW"],
        [
            "mul(8) acc0<1>F g7<8,8,1>F g7<8,8,1>F",
            "mac(8) g9<1>F g8<8,8,1>F g8<8,8,1>F",
        ],
        [
            "mov(1) a0<1>UW 0x0100UW { align1 WE_all 1N };",
            "mov(8) g9<1>D g[a0]<8,8,1>D",
        ],
        [
            "or(1) cr0<1>UD cr0<0,1,0>UD 0x0030UD",
            "add(8) g9<1>F g7<8,8,1>F 1.0F",
        ],
        [STORE, LOAD],
        [LOAD, STORE],
    ] {
        assert_eq!(swap(&lines), Err(BrokenDependence), "{lines:?}");
    }
    let branch = "(+f0.0) if(8) JIP: LABEL0 UIP: LABEL0";
    let rest = ["LABEL0:", "endif(8) JIP: LABEL1", "LABEL1:"];
    assert_eq!(swap(&[&[branch, add], &rest[..]].concat()), Err(LeftBlock));
    assert!(swap(&[&[add, branch], &rest[..]].concat()).is_err());
}

/// Proves `lines` against what `steps` make of them. Lines that no step names are kept, after
/// those that one does.
fn repeat(lines: &[&str], steps: &[Step], loads: &[usize]) -> Result<(), Violation> {
    let old = program(lines.iter().copied());
    let named = steps
        .iter()
        .filter(|step| !matches!(step, Repeat(_)))
        .count();
    let rest = (named..old.instructions.len()).map(Keep);
    let steps = Vec::from_iter(steps.iter().cloned().chain(rest));
    // The new instructions, and the new index at which a jump to each old one lands.
    let (mut code, mut landings) = (Vec::new(), vec![0]);
    for step in &steps {
        match step {
            Repeat(run) => code.extend(run.clone().map(|at| (at, true))),
            Keep(at) => code.push((*at, old.instructions[*at].1.no_mask)),
            Omit(_) => {}
        }
        landings.extend((!matches!(step, Repeat(_))).then_some(code.len() as i32));
    }
    let mut new = old.clone();
    new.instructions = Vec::from_iter(code.into_iter().zip(0..).map(|((at, no_mask), index)| {
        let mut instruction = old.instructions[at].1;
        instruction.no_mask = no_mask;
        let moved = |distance: i32| 16 * (landings[(at as i32 + distance / 16) as usize] - index);
        if let Some(jump) = &mut instruction.jump {
            (jump.jip, jump.uip) = (moved(jump.jip), jump.uip.map(moved));
        }
        (Bytes(16 * index as u32), instruction)
    }));
    with_listing(&old, |old, live| {
        let proof = RepeatProof {
            old,
            live,
            new: &new,
            steps: &steps,
            constant_loads: &BTreeSet::from_iter(loads.iter().copied()),
        };
        proof.check().map_err(|failure| failure.cause)
    })
}

const VALUE: &str = "add(8) g6<1>F g1<8,8,1>F 1.0F";
const USE: &str = "mov(8) g119<1>F g6<8,8,1>F";

#[test]
fn a_value_may_be_repeated_only_while_it_would_be_the_same() {
    let later = [Omit(0), Keep(1), Repeat(0..1)];
    let past = |first, between| repeat(&[first, between, USE], &later, &[]);
    let other = "mov(8) g9<1>D 2D";
    assert_eq!(past(VALUE, other), Ok(()));
    for (first, between, cause) in [
        (VALUE, "mov(8) g1<1>D 2D", Unavailable),
        (VALUE, "or(1) cr0<1>UD cr0<0,1,0>UD 0x0030UD", Unavailable),
        ("add(8) g6<1>F g6<8,8,1>F 1.0F", other, Unavailable),
        ("(+f0.0) mov(8) g6<1>F 1.0F", other, Impure),
        ("mac(8) g6<1>F g1<8,8,1>F g1<8,8,1>F", other, Impure),
        ("mov(1) g6.5<1>UD tm0<0,1,0>UD", other, Impure),
        (
            VALUE,
            "mov(8) g9<1>F g6<8,8,1>F",
            LostValue {
                register: 6,
                old: 6,
            },
        ),
    ] {
        assert_eq!(past(first, between), Err(cause), "{first}; {between}");
    }
    let overwritten = [VALUE, "mov(8) g6<1>F 2.0F", USE];
    assert_eq!(
        repeat(&overwritten, &[Keep(0), Keep(1), Repeat(0..1)], &[]),
        Err(Unavailable)
    );
}

#[test]
fn only_a_load_of_constants_may_be_repeated() {
    let lines = [LOAD, STORE, "mov(8) g119<1>F g10<8,8,1>F"];
    let later = [Omit(0), Keep(1), Repeat(0..1)];
    assert_eq!(repeat(&lines, &later, &[0]), Ok(()));
    assert_eq!(repeat(&lines, &later, &[]), Err(Impure));
    assert_eq!(repeat(&lines, &[Keep(0), Omit(1)], &[1]), Err(Impure));
}

#[test]
fn a_repeat_must_serve_every_path() {
    let branch = "(+f0.0) if(8) JIP: LABEL0 UIP: LABEL0";
    let rest = ["LABEL0:", "endif(8) JIP: LABEL1", "LABEL1:", USE];
    let lines = [&[VALUE, branch, "mov(8) g9<1>D 2D"], &rest[..]].concat();
    let after = [Omit(0), Keep(1), Keep(2), Keep(3), Repeat(0..1)];
    assert_eq!(repeat(&lines, &after, &[]), Ok(()));
    let within = [Omit(0), Keep(1), Repeat(0..1)];
    assert_eq!(
        repeat(&lines, &within, &[]),
        Err(LostValue {
            register: 6,
            old: 6
        })
    );

    // The channels that skip the `if` keep another value in g6, which NoMask would replace.
    let lines = [
        &["mov(8) g6<1>F 2.0F", branch, VALUE, "mov(8) g9<1>D 2D"],
        &rest[..],
    ]
    .concat();
    let again = [Keep(0), Keep(1), Keep(2), Repeat(2..3)];
    assert_eq!(repeat(&lines, &again, &[]), Err(Unavailable));

    // The second trip finds another source.
    let change = "add(8) g1<1>F g1<8,8,1>F g6<8,8,1>F";
    let lines = [
        VALUE,
        "LABEL0:",
        change,
        "(+f0.0) while(8) JIP: LABEL0",
        USE,
    ];
    assert_eq!(
        repeat(&lines, &[Omit(0), Repeat(0..1)], &[]),
        Err(Unavailable)
    );
}
