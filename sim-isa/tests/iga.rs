//! iga's syntax. Every expected instruction is decoded from bytes that iga or IGC made of the text.

use std::fs;

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::SimdWidth;
use eusim_isa::container::{self, ContainerError, Target};
use eusim_isa::{Instruction, Program};
use rand::{Rng, SeedableRng};

const DUMPS: [&str; 6] = [
    "skl-1.0", "tgl-1.0", "dg2-1.0", "mtl-2.40", "lnl-2.40", "ptl-2.40",
];
const PLATFORMS: [&str; 7] = ["skl", "icl", "tgl", "dg2", "pvc", "lnl", "ptl"];

fn isa(platform: &str) -> Isa {
    Machine::builtin(platform).unwrap().isa
}

fn data(name: &str) -> Vec<u8> {
    fs::read(format!(
        "{}/tests/data/iga/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(data(name)).unwrap()
}

fn assert_is(read: &Program, code: &[u8]) {
    let decoded = Program::decode(code, read.isa).unwrap();
    assert_eq!(read.instructions.len(), decoded.instructions.len());
    for ((at, read), (_, decoded)) in read.instructions.iter().zip(&decoded.instructions) {
        assert!(
            read.is_equivalent(decoded),
            "at {at:?}\n{read:?}\n{decoded:?}"
        );
    }
}

fn assert_assembles(platform: &str, hex: &str, text: &str) {
    let read = Program::parse(text, isa(platform));
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let code: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect();
    assert_is(
        &read.unwrap_or_else(|error| panic!("{text}: {error}")),
        &code,
    );
}

/// Each `.lines` file has random encodings that iga prints and assembles back: libiga64 2.40, or
/// for pvc the `iga64` of IGC 1.0.
#[test]
fn each_form_reads_as_its_bytes_decode() {
    for platform in PLATFORMS {
        for line in text(&format!("{platform}.lines")).lines() {
            let (hex, text) = line.split_once(' ').unwrap();
            assert_assembles(platform, hex, &format!("//.kernel\n{text}"));
        }
    }
}

/// `handwritten.txt` has a platform, iga's bytes, and the text that they were assembled from.
#[test]
fn what_only_people_write_reads_as_iga_assembles_it() {
    for line in text("handwritten.txt").lines() {
        let [platform, hex, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        assert_assembles(platform, hex, text);
    }
}

#[test]
fn a_dump_needs_no_platform_and_says_what_its_ze_info_says() {
    // The registers, the dimensions of local IDs, and `offset_to_skip_per_thread_data_load`.
    let expected = [
        (128, 3, None),
        (128, 3, None),
        (128, 3, Some(192)),
        (128, 3, Some(192)),
        (128, 1, Some(128)),
        (64, 1, Some(128)),
    ];
    for (name, (grfs, dimensions, entry)) in DUMPS.into_iter().zip(expected) {
        let dump = data(&format!("{name}.asm"));
        assert_eq!(container::platform(&dump).unwrap(), Some(&name[..3]));
        let [shader] = &container::load(&dump, None).unwrap()[..] else {
            panic!("{name}");
        };
        assert_is(&shader.program, &data(&format!("{name}.dat")));
        assert_eq!(
            (&*shader.name, shader.simd),
            ("scale", Some(SimdWidth::Simd32))
        );
        assert_eq!(shader.relocations, []);
        let header = shader.header.as_ref().unwrap();
        assert_eq!(header.grfs, Some(Grfs(grfs)));
        assert_eq!(header.local_ids, Some(32 * dimensions));
        assert_eq!(header.entry_with_local_ids, entry.map(Bytes));
        assert_eq!(header.inline_data, entry.is_some());
    }
}

#[test]
fn dumps_can_be_joined_and_must_be_for_the_platform() {
    let dump = text("lnl-2.40.asm");
    let joined = dump.clone() + &dump.replace("//.kernel scale", "//.kernel other");
    let shaders = container::load(joined.as_bytes(), Some(isa("bmg"))).unwrap();
    assert_eq!([&shaders[0].name, &shaders[1].name], ["scale", "other"]);
    let refused = container::load(dump.as_bytes(), Some(isa("ptl")));
    assert!(matches!(refused, Err(ContainerError::WrongPlatform("lnl"))));
    let unknown = container::load(dump.replace("XE2", "XE9").as_bytes(), Some(isa("lnl")));
    assert!(unknown.unwrap_err().to_string().contains("XE9"));
}

#[test]
fn an_address_that_the_driver_patches_is_a_relocation() {
    let dump = "//.kernel k
        _main:
        (W) mov (1|M0) r2.4<1>:ud 0x6E10CA2E:ud // $2
        (W) mov (1|M0) r2.5<1>:ud 0x0:ud // R_SYM_ADDR_32_HI: table; ALU pipe: int;";
    let shader = container::load(dump.as_bytes(), Some(isa("dg2")))
        .unwrap()
        .remove(0);
    let found: Vec<_> = shader
        .relocations
        .into_iter()
        .map(|it| (it.offset.0, it.target))
        .collect();
    let external = |name: &str| Target::External(name.into());
    assert_eq!(
        found,
        [(16, external("table")), (0, external("placeholder0"))]
    );
}

#[test]
fn listings_read_with_their_addresses_and_bits() {
    // `ocloc disasm` 26.27, and `iga64 -d -n -Xprint-pc -Xprint-bits` 1.1.
    for (listing, name) in [("lnl-2.40.disasm", "lnl-2.40"), ("tgl-1.0.bits", "tgl-1.0")] {
        let program = Program::parse(&text(listing), isa(&name[..3])).unwrap();
        assert_is(&program, &data(&format!("{name}.dat")));
    }
    let edited = text("tgl-1.0.bits").replacen("r0.0<1;1,0>", "r9.0<1;1,0>", 1);
    let error = Program::parse(&edited, isa("tgl")).unwrap_err();
    assert!(error.cause.contains("disagrees with its bytes"), "{error}");
}

#[test]
fn an_error_has_its_place_and_cause() {
    for (platform, line, column, cause) in [
        (
            "tgl",
            "add (8|M0) r2.0<1>:d r3.0<1;1,0> 1:d",
            33,
            "the operand's type",
        ),
        (
            "tgl",
            "add (8|M0) r2.0<1>:d q3.0<1;1,0>:d 1:d",
            22,
            "expected src0",
        ),
        (
            "tgl",
            "mov (8|M0) r2.0<1>:f 1:f",
            22,
            "no immediate of type f",
        ),
        (
            "tgl",
            "mov (8|M0) r2.0<1>:d (1/0):d",
            24,
            "`/` has no value",
        ),
        (
            "tgl",
            "send.hdc1 (8|M0) r2 r3 null 0x0 0x02106E00",
            6,
            "a shared function",
        ),
        (
            "tgl",
            "load.ugm.d32.a64 (8|M0) r2:1 [r4:2]",
            1,
            "no load/store cache",
        ),
        (
            "dg2",
            "load.ugm.d32.a64 (8|M0) r2:1 [r4:2+4]",
            35,
            "no room for an offset",
        ),
        ("lnl", "load.ugm.d32.a64 (16|M0) r2 [r4:2]", 26, "no length"),
        (
            "skl",
            "mad (8|M0) r2<1>:f r3<4;2>:f r4<2;1>:f r5<1>:f",
            1,
            "packed or scalar",
        ),
        ("lnl", "(W) jmpi nowhere", 10, "no label `nowhere`"),
        ("lnl", "#if GEN_VER < 2000", 1, "C preprocessor"),
    ] {
        let text = format!("mov (8|M0) r1.0<1>:d 0:d\n{line}");
        let error = Program::parse(&text, isa(platform)).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
        assert_eq!((error.line, error.column), (2, column), "{error}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let pieces = [
        "",
        "-",
        "(",
        ")",
        "<",
        ":",
        ".",
        "[",
        "0",
        "99999999999",
        "r",
        "|",
        "é",
        "~",
        "<<",
    ];
    let mut refused = 0;
    for platform in PLATFORMS {
        let isa = isa(platform);
        for line in text(&format!("{platform}.lines"))
            .lines()
            .flat_map(|line| [line; 40])
        {
            let mut text = format!("//.kernel\n{}", line.split_once(' ').unwrap().1);
            let at = random.random_range(10..text.len());
            let end = text.len().min(at + random.random_range(0..3));
            text.replace_range(at..end, pieces[random.random_range(0..pieces.len())]);
            let show =
                |(_, instruction): &(Bytes, Instruction)| instruction.display(isa).to_string();
            match container::load(text.as_bytes(), Some(isa)) {
                Ok(shaders) => assert!(!show(&shaders[0].program.instructions[0]).is_empty()),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 1000);
}
