//! The reader, against what releases of Mesa other than 25.0 print, and what its assembler takes.

use std::fs;
use std::path::Path;

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_isa::text::read_dump;
use eusim_isa::{Instruction, Location, Opcode, Program, Register, Source};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Mesa 26.2.6's output for `masks.shader_test` on DG2, without `HELPERS` and then with it.
const MASKS: &str = include_str!("data/mesa/26.2/masks-dg2.log");

fn isa(platform: &str) -> Isa {
    Machine::builtin(platform).unwrap().isa
}

/// The machine code that starts a line, and the rest.
fn bytes_and_text(line: &str) -> (Vec<u8>, &str) {
    let (mut bytes, mut rest) = (Vec::new(), line);
    while let Some((word, after)) = rest.split_once(' ')
        && let (2, Ok(byte)) = (word.len(), u8::from_str_radix(word, 16))
    {
        bytes.push(byte);
        rest = after;
    }
    (bytes, rest)
}

fn without_hex(log: &str) -> String {
    log.lines()
        .flat_map(|line| [bytes_and_text(line).1, "\n"])
        .collect()
}

/// Lines of hex and text, from `cargo xtask mesa-isa --mesa RELEASE --fixtures`.
fn forms() -> Vec<(Isa, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/mesa");
    let files = ["22.3/dg2", "26.1/ptl", "26.2/skl", "26.2/dg2", "26.2/ptl"];
    let read = |name: &str| fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap();
    files.map(|name| (isa(&name[5..]), read(name))).into()
}

fn instructions(text: &str, platform: &str) -> Vec<Instruction> {
    let shaders = read_dump(text, isa(platform)).unwrap_or_else(|error| panic!("{text}: {error}"));
    let all = shaders
        .into_iter()
        .flat_map(|shader| shader.program.instructions);
    all.map(|(_, instruction)| instruction).collect()
}

#[test]
fn text_means_what_its_bytes_do() {
    for (isa, forms) in forms() {
        assert!(forms.lines().count() > 100);
        for line in forms.lines() {
            let (bytes, text) = bytes_and_text(line);
            let decoded = Instruction::decode(&bytes, isa).unwrap();
            let [with_hex, read] = [line, text].map(|text| {
                let program = Program::parse(text, isa);
                program
                    .unwrap_or_else(|error| panic!("{text}: {error}"))
                    .instructions[0]
                    .1
            });
            assert_eq!(with_hex, decoded, "{line}");
            assert!(read.is_equivalent(&decoded), "{line}: {read:?}");
        }
    }
}

#[test]
fn other_spellings_mean_the_same_as_those_of_mesa_25() {
    #[rustfmt::skip]
    let cases = [
        // Mesa's assembler.
        ("ptl", "mov(16) r9<1>UD r3<0,1,0>UD { I@1 };", "mov(16) g9UD g3<0,1,0>UD { I@1 }"),
        ("ptl", "send(16) nullUD r[s0.0] 0x04000504 0x0 ugm MsgDesc: () { $2 };", "send(16) null r[s0.0] null 0x04000504 ugm { $2 }"),
        ("skl", "mov(8) r2<1>:F r[a0.2 -8]<2,1>:F { nomask };", "mov(8) g2F g[a0.2 -8]<VxH,2,1>F { WE_all }"),
        ("skl", "mov(8) g2F g3<2>F", "mov(8) g2F g3<2,1,0>F"),
        ("skl", "mov(1) g2UD ce0<0,1,0>UD", "mov(1) g2UD mask0UD"),
        ("skl", "mov(4) g2F [0x00, 0x30, 0x40, 0x48]VF", "mov(4) g2F 0x48403000VF"),
        ("skl", "jmpi(1) 32D", "jmpi(1) 48"),
        // From 25.1 to 26.1.
        ("dg2", "bfn[0xca](8) g1UD g2UD g3UD g4UD", "bfn.0xca(8) g1UD g2UD g3UD g4UD"),
        ("tgl", "send(8) g1 g2 null 0x02100000 0x0\n hdc:ro MsgDesc: () { FusionCtrl };", "send(8) g1 g2 null 0x02100000 const"),
        ("lnl", "send(16) g1 g2 null 0x42100500 a0.2<0>UD ugm MsgDesc: ( load ss ) src1_len = 0 ex_bso surface_state_index 512",
         "send(16) g1 g2 null 0x42100500 a0.2 ugm ex_desc_imm = 0x8000"),
        // 26.2. The table is that of Mesa's own test of its printer.
        ("dg2", "bfn.(a ^ ~b & c) (8) r1 r2 r3 r4<0>", "bfn.0x9a(8) g1UD g2UD g3UD g4<0,1,0>UD"),
        ("dg2", "(W&~f1.0.any8h) and (8|M8) (ne)f1.0 a0.8 -acc0.2<2> 3", "(-f1.0.any8h) and.nz.f1.0(8) a0.2UD ~acc0.1<2,1,0>UD 3UD { WE_all 2Q }"),
        ("dg2", "mov (8) r1:f -(abs)r[a0.1 - 32]<VxH;1,0>:f", "mov(8) g1F -(abs)g[a0.1 -32]<VxH,1,0>F"),
        ("dg2", "dpas.8x8 (8) r1:f r9:f r17:hf r25:hf", "dpas.8x8(8) g1F g9F g17HF g25HF"),
        ("dg2", "dpas.8x8 (8) r1<0>:f r9<0;0,0>:f r17<0;0,0>:hf r25<0;0,0>:hf", "dpas.8x8(8) g1F g9F g17HF g25HF"),
        ("skl", "lrp (8) r1<0>:f r6<0;0>.r:f r11<0;0>:f r83<0>:f {Align16}", "lrp(8) g1F g6<0,1,0>F g11<4,4,1>F g83<4,4,1>F { align16 }"),
        ("skl", "mov (8) r1:f r20<4;0,0>.zwzw:f {Align16}", "mov(8) g1F g20<4>.zwzwF { align16 }"),
        ("dg2", "mad (8) r1:f r2:f r3:f r4<1>:f {F@4,$0.dst}", "mad(8) g1F g2F g3F g4F { @4 $0.dst }"),
        ("icl", "mov (8) r1 r2 {@1}", "mov(8) g1UD g2UD"),
        ("lnl", "send.urb (16) null r1 r63:1 0x00008040 0x02020504 {ExBSO}", "send(16) null g1 g63 0x02020504 0x8040 urb"),
        ("lnl", "send.ugm (16) r1 r2 null:0 0x00008000:a0.4 0x42100500", "send(16) g1 g2 null 0x42100500 a0.2 ugm ex_desc_imm = 0x8000"),
        ("tgl", "0x00000000: nop\n0x00000010: mov (8) r1 r2 {Compacted}\nwhile (8) 0xffffffe0", "nop\nmov(8) g1UD g2UD { compacted }\nwhile(8) -24"),
    ];
    for (platform, text, meaning) in cases {
        assert_eq!(
            instructions(text, platform),
            instructions(meaning, platform),
            "{text}"
        );
    }
}

#[test]
fn instructions_that_compute_differently_are_not_equivalent() {
    let pairs = [
        ("mov (8) r1 r2", "mov (8) r1 r2<0>"),
        ("mov (8) r1 r2", "mov (8) r1 r2<8;4,1>"),
        ("mov (8) r1:f 1:d", "mov (8) r1:f 1"),
        ("cmp (8) (lt)f0.0 null r1 r2", "cmp (8) (lt)f0.1 null r1 r2"),
    ];
    for (one, other) in pairs {
        let [one, other] = [one, other].map(|text| instructions(text, "tgl")[0]);
        assert!(!one.is_equivalent(&other), "{one:?}");
    }
}

#[test]
fn the_dword_of_sr0_follows_from_its_use_and_the_nir() {
    let dwords = |log: &str| -> Vec<u8> {
        let sources = instructions(log, "dg2")
            .into_iter()
            .filter_map(|own| own.src[0]);
        let bytes = sources.filter_map(|source| match source {
            Source::Register(source) => match source.location {
                Location::Direct {
                    register: Register::State(0),
                    byte,
                } => Some(byte / 4),
                _ => None,
            },
            Source::Immediate { .. } => None,
        });
        bytes.collect()
    };
    let plain = without_hex(MASKS);
    assert_eq!((dwords(MASKS), dwords(&plain)), (vec![2, 3], vec![2, 3]));
    let without_nir = &plain[plain.rfind("Native code").unwrap()..];
    let error = read_dump(without_nir, isa("dg2")).unwrap_err();
    assert!(
        error.cause.contains("sr0") && error.mend.contains("hex"),
        "{error}"
    );
}

#[test]
fn a_listing_without_end_markers_stops_where_the_programs_output_starts() {
    let noisy =
        MASKS.replace("NIR (SSA", "add 3 (of 4) frames\nNIR (SSA") + "Done:\nmov on (later)\n";
    assert_eq!(instructions(&noisy, "dg2"), instructions(MASKS, "dg2"));
    let cut = &MASKS[..MASKS.find("sendc").unwrap()];
    let cut = &cut[..cut.rfind('\n').unwrap()];
    assert!(
        read_dump(cut, isa("dg2"))
            .unwrap_err()
            .mend
            .contains("cut short")
    );
    assert!(
        read_dump(MASKS, isa("lnl"))
            .unwrap_err()
            .mend
            .contains("platform")
    );
}

#[test]
fn only_releases_with_the_fault_have_their_destinations_mended() {
    let destination = |digest: &str| {
        let log = format!(
            "Native code for unnamed vertex shader GLSL1 {digest}
             SIMD8 shader: 2 instructions. 0 loops. 9 cycles. 0:0 spills:fills, 1 sends
             mad(8) acc0<1>F g1F g2F g3F {{ align1 1Q }};
             send(8) null<1>F g126<8,8,1>F 0x82080007
                 urb MsgDesc: mlen 1 rlen 0 {{ align1 1Q EOT }};"
        );
        let first = instructions(&log, "icl")[0];
        assert_eq!(first.opcode, Opcode::Mad);
        first.dst.unwrap().location
    };
    let at = |register| Location::Direct { register, byte: 0 };
    assert_eq!(destination("(sha1 00)"), at(Register::Accumulator(0)));
    assert_eq!(
        destination("(src_hash 0x1) (sha1 00)"),
        at(Register::Grf(32))
    );
    assert_eq!(
        destination("(src_hash 0x1) (blake3 00)"),
        at(Register::Accumulator(0))
    );
}

#[test]
fn errors_are_in_the_syntax_of_the_text() {
    #[rustfmt::skip]
    let cases = [
        ("mov (8) r1 r2:x", 14, "end it with :ub"),
        ("mov (8|M28) r1 r2", 9, "at most 31"),
        ("cmp (8) (l)f0.0 null r1 r2", 10, "eq, ne, gt"),
        ("mov (1) a0.2 r1<0>", 9, "count bytes"),
        ("send.hdc_ro (8) null r1 null a0.3 0x0", 33, "even word"),
        ("bfn.(a & d) (8) r1 r2 r3 r4", 10, "a, b and c"),
        ("add (8) r1 r2 r3 {EOT}", 19, "only a send"),
        ("if (8) jip:0x100 uip:0x100", 12, "leaves the program"),
    ];
    for (text, column, words) in cases {
        let error = Program::parse(text, isa("dg2")).unwrap_err();
        assert!(
            error.column == column && error.to_string().contains(words),
            "{text}: {error}"
        );
    }
}

#[test]
fn damaged_lines_never_panic() {
    let mut random = rand_pcg::Pcg32::seed_from_u64(3);
    let pieces: Vec<_> =
        " \n ( ) < > ; , . : - ~ | & 0 255 -1 4294967296 0x é r[a0 r[s0 sr0 M {Align16}"
            .split(' ')
            .collect();
    let mut refused = 0;
    for (isa, forms) in forms() {
        let lines: Vec<_> = forms.lines().map(|line| bytes_and_text(line).1).collect();
        for _ in 0..3000 {
            let line = lines.choose(&mut random).unwrap();
            let (before, after) = line.split_at(random.random_range(0..line.len()));
            let after = after.get(random.random_range(0..3)..).unwrap_or("");
            match Program::parse(
                &[before, pieces.choose(&mut random).unwrap(), after].concat(),
                isa,
            ) {
                Ok(program) => assert!(!program.to_string().is_empty()),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 3000, "{refused}");
}
