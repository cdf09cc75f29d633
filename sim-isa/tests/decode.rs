//! The decoder, on encodings from Mesa's dumps and from `iga64 -a`. The comment above each encoding
//! is the text that its maker gave it.

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::DataType::{self, *};
use eusim_isa::*;
use rand::{Rng, SeedableRng};

fn isa(platform: &str) -> Isa {
    Machine::builtin(platform).unwrap().isa
}

fn bytes(hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn decode(platform: &str, hex: &str) -> Instruction {
    let instruction = Instruction::decode(&bytes(hex), isa(platform)).unwrap();
    assert_eq!(instruction.size() as usize, hex.len() / 2);
    instruction
}

fn grf(number: u16, byte: u8) -> Location {
    Location::Direct {
        register: Register::Grf(number),
        byte,
    }
}

fn dst(location: Location, ty: DataType, select: Select) -> Option<Destination> {
    Some(Destination {
        location,
        ty,
        stride: 1,
        select,
    })
}

fn read(
    location: Location,
    ty: DataType,
    [vertical, width, horizontal]: [u8; 3],
) -> RegisterSource {
    let region = Region::new(vertical, width, horizontal);
    RegisterSource {
        location,
        ty,
        region,
        negate: false,
        abs: false,
        select: Select::None,
    }
}

fn src(location: Location, ty: DataType, region: [u8; 3]) -> Option<Source> {
    Some(Source::Register(read(location, ty, region)))
}

fn imm(ty: DataType, bits: u64) -> Option<Source> {
    Some(Source::Immediate { ty, bits })
}

fn registers(instruction: &Instruction) -> Vec<RegisterSource> {
    let register = |source: &Source| match *source {
        Source::Register(source) => Some(source),
        Source::Immediate { .. } => None,
    };
    instruction.sources().filter_map(register).collect()
}

const SCALAR: [u8; 3] = [0, 1, 0];

#[test]
fn compacted_immediates_are_extended_by_type() {
    // add (8|M0) r3.0<1>:d r4.0<8;8,1>:d -5:d
    for (platform, hex) in [
        ("skl", "40cb0120ff0304fb"),
        ("icl", "40cb0120ff0304fb"),
        ("tgl", "400003a10304b0ff"),
    ] {
        let add = decode(platform, hex);
        assert_eq!((add.opcode, add.exec_size), (Opcode::Add, 8));
        assert_eq!(add.dst, dst(grf(3, 0), D, Select::None));
        assert_eq!(
            add.src,
            [src(grf(4, 0), D, [8, 8, 1]), imm(D, 0xffff_fffb), None]
        );
    }
    // add (8|M0) r3.0<1>:d r4.0<1;1,0>:d -5:w
    let add = decode("dg2", "400003610204b0ff");
    assert_eq!(
        add.src,
        [src(grf(4, 0), D, [1, 1, 0]), imm(W, 0xfffb), None]
    );
    // mul (16|M0) r3.0<1>:f r4.0<8;8,1>:f 2.0:f
    assert_eq!(
        decode("tgl", "410003e000040040").src[1],
        imm(F, 2f32.to_bits().into())
    );
}

#[test]
fn gen12_swaps_the_halves_of_a_64_bit_immediate() {
    // mov (1|M0) r3.1<1>:uq 0x123456789ABCDEF0:uq
    for (platform, hex) in [
        ("skl", "0100000008476820f0debc9a78563412"),
        ("icl", "01000000c8366820f0debc9a78563412"),
        ("tgl", "610000003043450378563412f0debc9a"),
    ] {
        let mov = decode(platform, hex);
        assert_eq!(mov.dst, dst(grf(3, 8), Uq, Select::None));
        assert_eq!(
            (mov.src[0], mov.condition),
            (imm(Uq, 0x1234_5678_9abc_def0), None)
        );
    }
}

#[test]
fn indirect_offsets_are_signed() {
    // mov (8|M0) r[a0.3,-64]<2>:w -r[a0.2,-6]<1,0>:w
    for (platform, hex) in [
        ("skl", "01006000689ac0c7fac5e08100000000"),
        ("dg2", "610003005825023fe82ff10000000000"),
    ] {
        let mov = decode(platform, hex);
        let (dst, source) = (mov.dst.unwrap(), registers(&mov)[0]);
        assert_eq!(
            (dst.location, dst.stride),
            (
                Location::Indirect {
                    address: 3,
                    offset: -64
                },
                2
            )
        );
        assert_eq!(
            source.location,
            Location::Indirect {
                address: 2,
                offset: -6
            }
        );
        assert_eq!((source.region.vertical, source.negate), (None, true));
    }
    // mov(16) g12<1>UD g[a0]<VxH,1,0>UD
    assert_eq!(
        registers(&decode("lnl", "610910802002050c0000710000000000"))[0]
            .region
            .vertical,
        None
    );
}

#[test]
fn xe2_offsets_reach_across_64_bytes() {
    // mov(2) g6.10<1>UB g0.11<0,1,0>UB
    let mov = decode("lnl", "6119048000002d062c00800000000000");
    assert_eq!(
        (mov.dst, mov.src[0]),
        (
            dst(grf(6, 10), Ub, Select::None),
            src(grf(0, 11), Ub, SCALAR)
        )
    );
    // mul(16) g17<1>F -g2.14<0,1,0>F g2.11<0,1,0>F
    let negated = RegisterSource {
        negate: true,
        ..read(grf(2, 56), F, SCALAR)
    };
    assert_eq!(
        registers(&decode("lnl", "410010231102cd02")),
        [negated, read(grf(2, 44), F, SCALAR)]
    );
}

#[test]
fn compacted_three_source_instructions_use_their_generations_tables() {
    // mad(8) g26<1>F g28.0<0,1,0>F g3.7<0,1,0>F g3.0<0,1,0>F
    let sources = [grf(28, 0), grf(3, 28), grf(3, 0)].map(|at| src(at, F, SCALAR));
    assert_eq!(decode("tgl", "5b001aa38c1c0303").src, sources);
    // mad(8) g7<1>F g4.1<0,1,0>F g4.0<0,1,0>F g6<1,1,1>F
    let sources = [
        src(grf(4, 4), F, SCALAR),
        src(grf(4, 0), F, SCALAR),
        src(grf(6, 0), F, [1, 1, 1]),
    ];
    assert_eq!(decode("dg2", "5b1107e16a040604").src, sources);
    // mad(16) g52<1>F g51.0<0,1,0>F g18.0<0,1,0>F g2.5<0,1,0>F
    let sources = [grf(51, 0), grf(18, 0), grf(2, 20)].map(|at| src(at, F, SCALAR));
    assert_eq!(decode("lnl", "5b00c83634330212").src, sources);
}

#[test]
fn three_source_regions_get_their_implied_width() {
    // mad (8|M0) r1.0<1>:d -3:w r4.0<8;2>:w 7:w
    for (platform, hex) in [
        ("icl", "5b00600000680001ebff670b08ec0000"),
        ("tgl", "5b00030060c50401fdff0d0d06040700"),
    ] {
        assert_eq!(
            decode(platform, hex).src,
            [imm(W, 0xfffd), src(grf(4, 0), W, [8, 4, 2]), imm(W, 7)]
        );
    }
}

#[test]
fn align16_selects_count_in_elements() {
    let selects = |instruction| {
        registers(&instruction)
            .iter()
            .map(|source| source.select)
            .collect::<Vec<_>>()
    };
    // add(8) g7<1>F -g4<4>.xyxyF g4<4>.zwzwF
    let add = decode("skl", "40016000e83aef208440643a8e006e00");
    assert_eq!(
        selects(add),
        [[0, 1, 0, 1], [2, 3, 2, 3]].map(Select::Swizzle)
    );
    // mad (1|M0) r1.1<1>:df r2.1<0;0>:df r4.2<0;0>:df r8.3<0>:df
    let mad = decode("skl", "5b01200000d81801dc21001109702702");
    assert_eq!(
        (mad.exec_size, mad.dst),
        (2, dst(grf(1, 0), Df, Select::WriteMask(0b1010)))
    );
    assert_eq!(
        selects(mad),
        [[1, 1, 3, 3], [0, 0, 2, 2], [1, 1, 3, 3]].map(Select::Swizzle)
    );
    // mad (8|M0) r1.0<1>:f r2.0<2;1>:f r4.0<2;1>:hf r8.0<1>:f
    let mixed = decode("skl", "5b01600010001e01c821003908200702");
    assert_eq!(mixed.src.map(|source| source.unwrap().ty()), [F, Hf, F]);
}

#[test]
fn math_macros_name_special_accumulators() {
    // madm (4|M0) r1.mme0:df r2.mme1:df -r4.mme2:df r8.nomme:df
    for (platform, hex) in [
        ("skl", "5d01400000d900010220800008400002"),
        ("icl", "5d004000088100013221404608882002"),
        ("dg2", "5d000200b00b04010d02830b15044508"),
    ] {
        let madm = decode(platform, hex);
        assert_eq!(madm.dst, dst(grf(1, 0), Df, Select::MathMacro(0)));
        let sources: Vec<_> = registers(&madm)
            .iter()
            .map(|it| (it.location, it.select, it.negate))
            .collect();
        let expected = [(2, 1, false), (4, 2, true), (8, 8, false)];
        assert_eq!(
            sources,
            expected.map(|(number, mme, negate)| (grf(number, 0), Select::MathMacro(mme), negate))
        );
    }
    // math.invm (4|M0) (eo)f0.0 r1.mme1:f r2.nomme:f r4.mme2:f
    let invm = decode("tgl", "38000200a00a0d01440210ea14041000");
    assert_eq!(
        (invm.opcode, invm.condition),
        (Opcode::Math(MathFunction::Invm), Some(Condition::Overflow))
    );
    assert_eq!(invm.dst, dst(grf(1, 0), F, Select::MathMacro(1)));
}

#[test]
fn bfn_and_dpas_reuse_the_modifier_bits() {
    // bfn.0xD8 (8|M0) (gt)f1.0 r1.0<1>:ud r2.0<1;0>:ud r3.1<0;0>:ud r4.0<1>:ud
    let bfn = decode("dg2", "6b00830028220401040282d224030504");
    assert_eq!(
        (bfn.opcode, bfn.condition, bfn.flag),
        (Opcode::Bfn(0xd8), Some(Condition::Greater), 2)
    );
    assert_eq!(
        bfn.src,
        [
            src(grf(2, 0), Ud, [1, 1, 0]),
            src(grf(3, 4), Ud, SCALAR),
            src(grf(4, 0), Ud, [1, 1, 1])
        ]
    );
    // dpas.8x4 (8|M0) r1:d r2:d r4:s4 r8.0:u2
    let dpas = decode("dg2", "59a30300601e07010402600404040408");
    assert_eq!(
        dpas.opcode,
        Opcode::Dpas(Systolic {
            depth: 8,
            repeat: 4,
            element_bits: [4, 2],
            is_shared: false,
        })
    );
    assert_eq!(
        dpas.src,
        [(2, D), (4, B), (8, Ub)].map(|(number, ty)| src(grf(number, 0), ty, [1, 1, 0]))
    );
}

#[test]
fn jumps_count_from_their_own_instruction() {
    // (W&~f1.0) jmpi -48
    for (platform, hex) in [
        ("skl", "20001100060000340014000ec0ffffff"),
        ("tgl", "200080910040000000000000d0ffffff"),
    ] {
        let jmpi = decode(platform, hex);
        assert_eq!(
            jmpi.jump,
            Some(Jump {
                jip: -48,
                uip: None
            })
        );
        assert_eq!(
            (jmpi.no_mask, jmpi.flag, jmpi.predicate.unwrap().inverse),
            (true, 2, true)
        );
    }
    // (-f1.0.any) halt(16)
    let halt = decode("lnl", "2a00501860c001008000000070000000");
    assert_eq!(
        halt.jump,
        Some(Jump {
            jip: 0x70,
            uip: Some(0x80)
        })
    );
    assert_eq!(
        (halt.predicate.unwrap().control, halt.flag),
        (PredicateControl::Any, 2)
    );
}

#[test]
fn a_register_target_is_src0() {
    // calla (8|M0) r1.2 r2.1
    for (platform, hex) in [
        ("skl", "2b006000280028200000450a44000000"),
        ("dg2", "2b000300000044012402000000000000"),
    ] {
        let call = decode(platform, hex);
        assert_eq!((call.opcode, call.jump), (Opcode::Calla, None));
        assert_eq!(
            (call.dst, call.src[0]),
            (dst(grf(1, 8), D, Select::None), src(grf(2, 4), D, SCALAR))
        );
    }
}

#[test]
fn sends_give_their_descriptors() {
    let fields = |platform, hex| {
        let send = decode(platform, hex).send.unwrap();
        (
            send.sfid,
            send.descriptor,
            send.extended,
            send.src1_length,
            send.ex_bso,
            send.end_of_thread,
        )
    };
    use Descriptor::{Address, Immediate};
    // send (8|M0) null r127 0x27 0x02000010 {EOT}
    let expected = (7, Immediate(0x0200_0010), Immediate(0), None, false, true);
    assert_eq!(fields("skl", "3100600700020020e00f000610000082"), expected);
    // sends (8|M0) null:ud r122 r100 0x8C 0x02026C00
    let expected = (
        12,
        Immediate(0x0202_6c00),
        Immediate(0x80),
        None,
        false,
        false,
    );
    assert_eq!(fields("skl", "3300600c10400600420f0000006c0202"), expected);
    // send.dc1 (8|M0) r1 r2 r4 a0.2 a0.0
    assert_eq!(
        fields("tgl", "3100030000020701040200c004040000"),
        (12, Address(0), Address(2), None, false, false)
    );
    // send.ugm (8|M0) r1 r2 r4:2 a0.2 0x02000000 {ExBSO}
    let expected = (
        15,
        Immediate(0x0200_0000),
        Address(2),
        Some(Grfs(2)),
        true,
        false,
    );
    assert_eq!(fields("dg2", "31000300800206010c0200f014040000"), expected);
    // send(16) nullUD g14UD g8UD 0x42000504 a0.2<0>UD
    let expected = (
        15,
        Immediate(0x4200_0504),
        Address(2),
        Some(Grfs(1)),
        false,
        false,
    );
    assert_eq!(fields("lnl", "31c01000000202000c0e08fa0c080004"), expected);
}

#[test]
fn an_immediate_offset_stands_beside_a_surface_state_in_a0() {
    use message::{Message, Space};
    let message = |hex| {
        let instruction = decode("lnl", hex);
        let text = instruction.display(isa("lnl")).to_string();
        let read = Program::parse(&text, isa("lnl")).unwrap();
        assert_eq!(read.instructions[0].1, instruction, "{text}");
        let send = instruction.send.unwrap();
        let Descriptor::Immediate(descriptor) = send.descriptor else {
            panic!("{text}");
        };
        // The surface state's offset has bits in the places of the immediate offset.
        Message::of_send(isa("lnl").generation, &send, [descriptor, 0x12_3440], 16)
    };
    let (bindless, state) = (Space::Bindless(0x12_3440), Space::SurfaceState(0x12_3440));
    for (hex, space, offset) in [
        // load.ugm.d32.a32 (16|M0) r10:1 bss[a0.2][r4:1+0x124]
        ("3100100040920e0a8c0400fa00000000", bindless, 0x124),
        // load.ugm.d32.a32 (16|M0) r10:1 bss[a0.2][r4:1-0x4]
        ("31001000c0fa0e0a8f0400fa030000f0", bindless, -4),
        // store.ugm.d32.a32 (16|M0) ss[a0.2][r4:1+0x40] r6:1
        ("31001000002202000c0408fa0c060004", state, 0x40),
    ] {
        let Ok(Message::Memory(access)) = message(hex) else {
            panic!("{hex}");
        };
        assert_eq!((access.space, access.address.offset), (space, offset));
    }
    // send.smpl (16|M0) r10 r4 null:0 0x800:a0.2 0x02100500 {ExBSO}
    let refused = message("3100100088020e0a0c04002a00000000").unwrap_err();
    assert_eq!(refused.what, "coarse pixel LOD compensation");
}

#[test]
fn xe3_gathers_through_the_scalar_register() {
    let s0 = Location::Direct {
        register: Register::Scalar,
        byte: 0,
    };
    // mov(1) s0<1>UQ 0x0706052f2e2d2c01UQ
    assert_eq!(
        decode("ptl", "61000080304301602f050607012c2d2e").dst,
        dst(s0, Uq, Select::None)
    );
    // send(16) nullUD r[s0.0] nullUD 0x12024504 0x00000000
    assert_eq!(
        registers(&decode("ptl", "31c01000000000004860086a00009000"))[0].location,
        s0
    );
}

#[test]
fn doubles_on_the_math_pipe_take_a_token_where_others_wait_for_it() {
    // add (8|M0) r1.0<1>:df r2.0<1;1,0>:df r4.0<1;1,0>:df {@2,$3.dst}
    for (platform, mode) in [("dg2", TokenMode::Destination), ("mtl", TokenMode::Set)] {
        let swsb = decode(platform, "40a30300b00b05010402100b04041000").swsb;
        assert_eq!(
            swsb.distance,
            Some(Distance {
                pipe: DistancePipe::Inferred,
                count: 2
            })
        );
        assert_eq!(swsb.token, Some(Token { sbid: 3, mode }));
    }
}

#[test]
fn padding_may_end_in_half_an_instruction() {
    let mut code = bytes("400003a10304b0ff");
    code.resize(32, 0);
    let program = Program::decode(&code, isa("tgl")).unwrap();
    let found: Vec<_> = program
        .instructions
        .iter()
        .map(|(at, it)| (at.0, it.opcode))
        .collect();
    assert_eq!(found, [(0, Opcode::Add), (8, Opcode::Illegal)]);
}

#[test]
fn an_error_gives_its_offset_and_cause() {
    let error = |hex| Program::decode(&bytes(hex), isa("tgl")).unwrap_err();
    let cause = DecodeCause::Truncated { size: 16, left: 10 };
    assert_eq!(
        error("400003a10304b0ff61000000304345037856"),
        DecodeError {
            offset: Bytes(8),
            cause
        }
    );
    // Gen12 has no `bfn`.
    let cause = DecodeCause::Reserved {
        field: "opcode",
        value: 0x6b,
    };
    assert_eq!(
        error("6b00830028220401040282d224030504"),
        DecodeError {
            offset: Bytes(0),
            cause
        }
    );
}

#[test]
fn random_bytes_give_an_error_or_a_sane_instruction() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    for platform in Machine::NAMES {
        let isa = isa(platform);
        let mut decoded = 0;
        for _ in 0..20_000 {
            // Sparse bits miss the reserved values more often.
            let bits = random.random::<u128>() & (random.random::<u128>() | 0x7f);
            let bytes = &bits.to_le_bytes()[..random.random_range(0..64).min(16)];
            let Ok(instruction) = Instruction::decode(bytes, isa) else {
                continue;
            };
            decoded += 1;
            assert!(instruction.size() as usize <= bytes.len());
            assert!(instruction.exec_size.is_power_of_two());
            assert!(instruction.channel_offset + instruction.exec_size <= 32);
            assert!(instruction.dst.is_none_or(|dst| dst.stride > 0));
            assert!(
                registers(&instruction)
                    .iter()
                    .all(|source| source.region.width > 0)
            );
            let has_operand = instruction.src[0].is_some() || instruction.jump.is_some();
            assert!(
                has_operand
                    || matches!(
                        instruction.opcode,
                        Opcode::Illegal | Opcode::Nop | Opcode::Wait
                    )
            );
        }
        assert!(decoded > 1_000, "{platform}: only {decoded} decoded");
    }
}
