//! The printer and the reader, against what Mesa printed and what IGC compiled.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::size::Bytes;
use eusim_core::state::{SimdWidth, Stage};
use eusim_isa::text::read_dump;
use eusim_isa::{
    DataType, Descriptor, InstIndex, Instruction, Jump, Location, Program, Register, Source,
    container,
};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Mesa 25.0.7's output for a compute shader on DG2, with the body of its NIR left out.
const LOG: &str = include_str!("data/mesa/compute-dg2.log");

fn isa(platform: &str) -> Isa {
    static ISAS: LazyLock<HashMap<&str, Isa>> = LazyLock::new(|| {
        Machine::NAMES
            .map(|name| (name, Machine::builtin(name).unwrap().isa))
            .into()
    });
    ISAS[platform]
}

/// Mesa does not compile for Ponte Vecchio.
fn mesa_platforms() -> impl Iterator<Item = &'static str> {
    Machine::NAMES.into_iter().filter(|&name| name != "pvc")
}

/// Lines of hex and Mesa's text, from `cargo xtask mesa-isa --fixtures`.
fn forms(platform: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/mesa");
    fs::read_to_string(folder.join(format!("{platform}.txt"))).unwrap()
}

fn split_hex(line: &str) -> (Vec<u8>, &str) {
    let words = line.split(' ').take_while(|word| word.len() == 2);
    let bytes: Vec<u8> = words
        .map_while(|word| u8::from_str_radix(word, 16).ok())
        .collect();
    let text = &line[3 * bytes.len()..];
    (bytes, text)
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn one(text: &str, platform: &str) -> Instruction {
    let program = Program::parse(text, isa(platform));
    program
        .unwrap_or_else(|error| panic!("{platform}: {text}: {error}"))
        .instructions[0]
        .1
}

#[test]
fn mesas_instructions_print_and_read_back() {
    for platform in mesa_platforms() {
        let forms = forms(platform);
        assert!(forms.lines().count() > 100);
        for line in forms.lines() {
            let (bytes, text) = split_hex(line);
            let decoded = Instruction::decode(&bytes, isa(platform)).unwrap();
            let printed = decoded.display(isa(platform));
            assert_eq!(squeeze(&printed.to_string()), text, "{platform}");
            assert_eq!(one(line, platform), decoded, "{platform}: {line}");
            assert_eq!(
                one(&format!("{printed:#}"), platform),
                decoded,
                "{platform}: {line}"
            );
            if let Err(error) = Program::parse(text, isa(platform)) {
                assert_eq!(
                    (platform, decoded.sources().count()),
                    ("icl", 3),
                    "{text}: {error}"
                );
                assert!(matches!(
                    decoded.dst.unwrap().location,
                    Location::Direct {
                        register: Register::Grf(0..16),
                        ..
                    }
                ));
                assert!(error.mend.contains("hex"));
            } else {
                assert_eq!(one(text, platform), decoded, "{platform}: {text}");
            }
        }
    }
}

#[test]
fn igcs_kernels_read_back() {
    let scenarios = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios");
    let folders = fs::read_dir(scenarios)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = folders
        .filter(|path| path.is_dir())
        .flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut zebins: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    zebins.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "zebin")
    });
    assert!(zebins.len() >= 24);
    for path in zebins {
        for shader in container::load(&fs::read(&path).unwrap(), None).unwrap() {
            let program = shader.program;
            let read = Program::parse(&program.to_string(), program.isa).unwrap();
            assert_eq!(read.instructions.len(), program.instructions.len());
            for (read, decoded) in read.instructions.iter().zip(&program.instructions) {
                assert_eq!(read, decoded, "{}", path.display());
            }
        }
    }
}

#[test]
fn handwritten_assembly_takes_defaults() {
    let terse = "
        # A loop.
        top: add(8) g2D g2D -1D
        cmp.g(8) nullD g2D 0D; (f0) while(8) top  // Two on a line.
        (-f1.1) if(8) done
        math sqrt(1) g3.1F g4F { NoMask @2 $3 }
        done:
        endif(8) 16
        sync allwr
        send(8) null g126 null 0x02000000 gateway { EOT }";
    let full = "
        LABEL0:
        add(8) g2<1>D g2<1,1,0>D -1D { align1 1Q };
        cmp.g.f0.0(8) null<1>D g2<1,1,0>D 0D { align1 1Q };
        (+f0.0) while(8) JIP: LABEL0 { align1 1Q };
        (-f1.1) if(8) JIP: LABEL1 UIP: LABEL1 { align1 1Q };
        math sqrt(1) g3.1<1>F g4<0,1,0>F null<8,8,1>F { align1 WE_all 1N @2 $3 };
        LABEL1:
        endif(8) JIP: LABEL2 { align1 1Q };
        LABEL2:
        sync allwr(1) null<0,1,0>UB { align1 1N };
        send(8) nullUD g126UD nullUD 0x02000000 0x00000000
            gateway MsgDesc: (open) mlen 1 ex_mlen 0 rlen 0 { align1 1Q EOT };";
    let program = Program::parse(terse, isa("dg2")).unwrap();
    assert_eq!(squeeze(&program.to_string()), squeeze(full));
    assert_eq!(Program::parse(full, isa("dg2")).as_ref(), Ok(&program));
    assert_eq!(
        program.instructions[2].1.jump,
        Some(Jump {
            jip: -32,
            uip: None
        })
    );
}

#[test]
fn immediates_are_values_in_decimal_and_bits_in_hex() {
    for (text, ty, bits) in [
        ("1.5F", DataType::F, 0x3fc0_0000),
        ("0x3f8000dF", DataType::F, 0x03f8_000d),
        ("-2e0DF", DataType::Df, 0xc000_0000_0000_0000),
        ("1HF", DataType::Hf, 0x3c00),
        ("-1W", DataType::W, 0xffff),
        ("0xFFUD", DataType::Ud, 0xff),
        ("0x76543210V", DataType::V, 0x7654_3210),
        ("-1Q", DataType::Q, u64::MAX),
    ] {
        let source = one(&format!("mov(8) g2F {text}"), "skl").src[0];
        assert_eq!(source, Some(Source::Immediate { ty, bits }), "{text}");
    }
}

#[test]
fn an_extended_descriptor_can_name_the_shared_function() {
    let send = one("sends(8) null g2 g4 0x02026e01 0x6c", "skl")
        .send
        .unwrap();
    assert_eq!((send.sfid, send.end_of_thread), (12, true));
    assert_eq!(send.extended, Descriptor::Immediate(0x40));
}

#[test]
fn the_length_that_mesa_leaves_out_on_xe2_follows_from_the_descriptor() {
    // ANV's store of a vec4, and its SIMD32 compare and exchange.
    for line in [
        "31 c4 10 00 00 01 02 00 8c 1a 08 fa 24 3e 0c 04 \
         send(16) nullUD g26UD g62UD 0x62003504 a0.1<0>UD ugm { align1 1H $4 };",
        "31 41 17 00 00 01 02 00 94 58 24 fa 24 04 00 05 \
         send(32) nullUD g88UD g4UD 0x64040512 a0.1<0>UD ugm { align1 I@2 $1 };",
    ] {
        let (bytes, text) = split_hex(line);
        assert_eq!(
            Ok(one(text, "lnl")),
            Instruction::decode(&bytes, isa("lnl"))
        );
    }
}

#[test]
fn only_mesas_own_lines_have_its_misprints() {
    let register = |text| match one(text, "icl").dst.unwrap().location {
        Location::Direct { register, .. } => register,
        indirect => panic!("{indirect:?}"),
    };
    assert_eq!(
        register("mad(8) acc0<1>F g1F g2F g3F { align1 1Q };"),
        Register::Grf(32)
    );
    assert_eq!(
        register("mad(8) acc0<1>F g1F g2F g3F"),
        Register::Accumulator(0)
    );
    assert_eq!(
        register("mad(8) ARF32<1>F g1F g2F g3F { align1 1Q };"),
        Register::Accumulator(0)
    );
}

#[test]
fn errors_give_the_place_the_cause_and_the_mend() {
    #[rustfmt::skip]
    let cases = [
        ("tgl", "nop\n  mvo(8) g2F g3F", 2, 3, "found `mvo(8)`; did you mean `mov`?"),
        ("tgl", "mov g2F g3F", 1, 5, "the execution size"),
        ("tgl", "mov(7) g2F g3F", 1, 5, "7 cannot be an execution size"),
        ("tgl", "add(8) g2F g3F", 1, 15, "the line ends before src1"),
        ("tgl", "mov(8) g2F g3F g4F", 1, 16, "the end of the instruction"),
        ("tgl", "mov(8) g2<1> g3F", 1, 13, "a register's type"),
        ("tgl", "mov(8) g128F g3F", 1, 9, "the last is g127"),
        ("tgl", "mov(8) g2.8F g3F", 1, 8, "only 8 elements of type F"),
        ("tgl", "mov(8) g2F g3<8,0,1>F", 1, 17, "0 cannot be a width"),
        ("tgl", "mov(8) g2W 70000W", 1, 12, "70000 is no W"),
        ("tgl", "mov(8) g2F 0x3F80F", 1, 12, "lower case"),
        ("tgl", "and(8) g2D -g3D 1D", 1, 12, "has no `-`"),
        ("tgl", "(+f0.1) cmp.l.f1.0(8) nullF g2F g3F", 1, 15, "different flags"),
        ("tgl", "while(8) JIP: top", 1, 15, "there is no label `top`"),
        ("tgl", "a: nop\na: nop", 2, 1, "defined twice"),
        ("tgl", "mov(16) g2F g3F { 4Q }", 1, 19, "past channel 31"),
        ("tgl", "mov(8) g2F g3F { fast }", 1, 18, "an option"),
        ("tgl", "mov(8) g2F g3F { $16 }", 1, 19, "$0 to $15"),
        ("tgl", "send(8) null g2 null 0x02000000 0x0 { EOT }", 1, 37, "the shared function"),
        ("tgl", "61 00 03 mov(8) g2F g3F", 1, 1, "8 or 16 bytes, not 3"),
        ("tgl", "/* nop", 1, 1, "close the comment"),
        ("tgl", "// nop", 1, 7, "no instructions"),
        ("skl", "mov(8) g2F g3F { @1 }", 1, 18, "no software scoreboard"),
        ("skl", "add3(8) g2D g3D g4D g5D", 1, 1, "Gen9 has no `add3`"),
        ("dg2", "61 00 7a 61 00 02 10 00 mov(8) g9<1>F g2<1,1,0>F", 1, 1, "mean `mov(8) g122<1>F"),
    ];
    for (platform, text, line, column, words) in cases {
        let error = Program::parse(text, isa(platform)).unwrap_err();
        assert_eq!((error.line, error.column), (line, column), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_log_gives_its_shaders_and_what_mesa_said_of_them() {
    let log = format!("Starting.\n{LOG}Frame 1: add(8) {{ done\n{LOG}Passed.\n");
    let shaders = read_dump(&log, isa("dg2")).unwrap();
    assert_eq!(shaders.len(), 2);
    assert_eq!(shaders[0].program, shaders[1].program);
    let listing = shaders[1].listing.as_ref().unwrap();
    assert!(
        log.lines()
            .nth(listing.line - 1)
            .unwrap()
            .starts_with("Native code")
    );
    assert_eq!(
        (listing.name.as_str(), listing.stage, listing.simd),
        ("GLSL2", Some(Stage::Cs), SimdWidth::Simd8)
    );
    assert_eq!(listing.workgroup_size, Some([2, 3, 1]));
    assert_eq!(
        (listing.shared_size, listing.scratch_size),
        (Some(Bytes(4)), Some(Bytes(0)))
    );
    let statistics = listing.statistics;
    assert_eq!(
        (statistics.instructions, statistics.spills, statistics.sends),
        (34, 0, 6)
    );
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let lines = |edit: fn(&str) -> String| LOG.lines().map(|line| edit(line) + "\n").collect();
    let variants: [String; 8] = [
        format!("\u{feff}{}", LOG.replace('\n', "\r\n")),
        LOG.replace('\n', "\r"),
        LOG.replace("    ", "\t"),
        LOG.trim_end().into(),
        lines(|line| format!("\x1b[1;31m{line}\x1b[0m")),
        lines(|line| format!("    {line}  ")),
        lines(squeeze),
        lines(|line| split_hex(line).1.into()),
    ];
    let clean = read_dump(LOG, isa("dg2")).unwrap();
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(
            read_dump(variant, isa("dg2")).as_ref(),
            Ok(&clean),
            "variant {index}"
        );
    }
}

#[test]
fn a_partial_or_foreign_log_is_refused() {
    let refusal = |log, platform| read_dump(log, isa(platform)).unwrap_err().to_string();
    let code = LOG.find("Native code").unwrap();
    let first_end = code + LOG[code..].find(";\n").unwrap() + 2;
    assert!(refusal(&LOG[..code], "dg2").contains("NIR but no machine code"));
    assert!(refusal(&LOG[..first_end], "dg2").contains("cut short"));
    for platform in ["skl", "tgl", "lnl"] {
        assert!(refusal(LOG, platform).contains("platform"), "{platform}");
    }
    let listing = read_dump(&LOG[code..], isa("dg2"))
        .unwrap()
        .remove(0)
        .listing
        .unwrap();
    assert_eq!((listing.workgroup_size, listing.shared_size), (None, None));
}

#[test]
fn bare_assembly_is_one_shader_and_shows_its_placeholders() {
    let text = "mov(1) g2UD 1UD\nmov(1) g3UD 0x4a7cc037UD\nmov(1) g4D 1249689655D";
    let [shader] = &read_dump(text, isa("tgl")).unwrap()[..] else {
        panic!("not one shader");
    };
    assert_eq!(shader.listing, None);
    assert!(
        shader
            .program
            .relocation_placeholders()
            .eq([InstIndex(1), InstIndex(2)])
    );
}

#[test]
fn damaged_text_never_panics() {
    let mut random = rand_pcg::Pcg32::seed_from_u64(2);
    let pieces = [
        "",
        " ",
        "\n",
        ";",
        "{",
        "}",
        "(",
        ")",
        "<",
        ">",
        ",",
        ".",
        "-",
        "0",
        "255",
        "99999999999999999999",
        "0x",
        "é",
        "/*",
        "$",
        "@",
        ":",
        "g[a0",
        "ARF",
        "JIP: ",
        "8H",
        "F",
        "\x1b[",
    ];
    let (mut accepted, mut refused) = (0, 0);
    for platform in mesa_platforms() {
        let (forms, isa) = (forms(platform), isa(platform));
        let mut samples: Vec<&str> = forms
            .lines()
            .flat_map(|line| [line, split_hex(line).1])
            .collect();
        samples.extend([LOG; 8]);
        for _ in 0..2000 {
            let mut text = samples.choose(&mut random).unwrap().to_string();
            let start = random.random_range(0..text.len());
            let end = text.len().min(start + random.random_range(0..4));
            text.replace_range(start..end, pieces.choose(&mut random).unwrap());
            match read_dump(&text, isa) {
                Ok(shaders) => accepted += usize::from(!shaders[0].program.to_string().is_empty()),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(
        accepted > 1000 && refused > 1000,
        "{accepted} and {refused}"
    );
}
