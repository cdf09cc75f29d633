//! Payload layouts against what Mesa 25.0.7 programs, and against the rules in its compiler.
//!
//! The 1,025 states of `data/mesa-layouts.csv` cover `vs`, `tcs`, `tes`, `gs` and `fs` on six
//! platforms. The rules are those of Mesa's `brw_fs_thread_payload.cpp` and `brw_compile_*.cpp`.

use std::error::Error;

use eusim_core::layout::{Choices, FieldKind, Layout};
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_core::state::{Enable, SimdWidth, Stage};

/// Reads "PLATFORM STAGE SIMD WORDS...".
fn layout(request: &str) -> Result<Layout, Box<dyn Error>> {
    let words: Vec<_> = request.splitn(4, ' ').collect();
    let generation = Machine::builtin(words[0])?.isa.generation;
    let simd = SimdWidth::from_lanes(words[2].parse()?).unwrap();
    let with = words.get(3).unwrap_or(&"");
    let choices = Choices::parse(generation, words[1].parse()?, simd, with)?;
    Ok(Layout::new(generation, &choices.state)?)
}

/// Each field as "REGISTER[.BYTE] NAME[/hHALF][/pPOLYGON] SIZE", then grf_start and the first free.
#[track_caller]
fn assert_map(request: &str, fields: &str, grf_start: u32, first_free: u32) {
    let layout = layout(request).unwrap();
    let grf = layout.generation.grf_size().0;
    let actual = layout.fields.iter().map(|field| {
        let start = field.bytes.start.0;
        let byte = Some(start % grf).filter(|&byte| byte > 0);
        let suffix = |mark, n: Option<u32>| n.map(|n| format!("{mark}{n}")).unwrap_or_default();
        let (byte, half, polygon) = (
            suffix(".", byte),
            suffix("/h", field.half),
            suffix("/p", field.polygon),
        );
        format!(
            "g{}{byte} {}{half}{polygon} {}",
            start / grf,
            field.kind,
            field.size().0
        )
    });
    let expected: Vec<_> = fields.split(',').map(str::trim).collect();
    assert_eq!(actual.collect::<Vec<_>>(), expected);
    assert_eq!(
        (layout.grf_start.0, layout.first_free.0),
        (grf_start, first_free)
    );
}

#[test]
fn every_start_register_is_the_one_mesa_programs() {
    let rows: Vec<_> = include_str!("data/mesa-layouts.csv")
        .lines()
        .skip(1)
        .collect();
    assert_eq!(rows.len(), 1025);
    for row in rows {
        let (request, grf_start) = row.rsplit_once(',').unwrap();
        let layout = layout(&request.replace(',', " ")).unwrap_or_else(|e| panic!("{row}: {e}"));
        assert_eq!(layout.grf_start.0.to_string(), grf_start, "{row}");
        let ordered = layout
            .fields
            .is_sorted_by(|a, b| a.bytes.end <= b.bytes.start);
        assert!(ordered, "{row}");
    }
}

#[test]
fn every_stage_has_a_layout_on_the_platforms_that_run_it() {
    for platform in Machine::NAMES {
        let old = matches!(platform, "skl" | "icl" | "tgl");
        let simd = if matches!(platform, "lnl" | "bmg" | "ptl" | "pvc") {
            16
        } else {
            8
        };
        for stage in Stage::ALL {
            let missing = old && matches!(stage, Stage::Task | Stage::Mesh | Stage::Bs)
                || platform == "pvc" && !matches!(stage, Stage::Cs | Stage::Bs);
            let result = layout(&format!("{platform} {stage} {simd}"));
            assert_eq!(result.is_err(), missing, "{platform} {stage}");
        }
    }
}

#[test]
fn vertex_attributes_follow_the_push_constants() {
    assert_map(
        "skl vs 8 push-constants=3 attributes=1",
        "g0 header 32, g1 output-handles 32, g2 push-constants 96,
         g5 attribute[0] 128, g9 attribute[1] 128",
        2,
        13,
    );
    assert_map(
        "lnl vs 16 push-constants=3 urb-read-length=1",
        "g0 header 64, g1 output-handles 64, g2 push-constants 96,
         g4 attribute[0] 256, g8 attribute[1] 256",
        2,
        12,
    );
}

#[test]
fn tessellation_control_has_two_patch_modes() {
    assert_map(
        "skl tcs 8 vertices-in=9 primitive-id push-constants=1",
        "g0 header 32, g1 vertex-handles 36, g5 push-constants 32",
        5,
        6,
    );
    assert_map(
        "tgl tcs 8 vertices-in=2 primitive-id",
        "g0 header 32, g1 output-handles 32, g2 primitive-id 32,
         g3 vertex[0].handles 32, g4 vertex[1].handles 32",
        5,
        5,
    );
}

#[test]
fn patch_data_is_packed_because_all_lanes_share_it() {
    assert_map(
        "bmg tes 16 attributes=5",
        "g0 header 64, g1 tess-coord.x 64, g2 tess-coord.y 64, g3 tess-coord.z 64,
         g4 output-handles 64, g5 patch-attribute[0] 16, g5.16 patch-attribute[1] 16,
         g5.32 patch-attribute[2] 16, g5.48 patch-attribute[3] 16,
         g6 patch-attribute[4] 16, g6.16 patch-attribute[5] 16",
        5,
        7,
    );
}

#[test]
fn a_geometry_shader_pushes_24_registers_at_most() {
    for (platform, simd) in [("icl", 8), ("lnl", 16)] {
        for (vertices, attributes, pushed) in [
            (1, 4, 16),
            (1, 6, 24),
            (1, 7, 24),
            (2, 4, 16),
            (3, 2, 24),
            (3, 9, 24),
            (4, 1, 0),
            (6, 2, 0),
        ] {
            let request =
                format!("{platform} gs {simd} vertices-in={vertices} attributes={attributes}");
            let layout = layout(&request).unwrap();
            assert_eq!(
                layout.first_free.0 - layout.grf_start.0,
                pushed,
                "{request}"
            );
        }
    }
    // The limit is Mesa's: a read length that is given outright is obeyed.
    assert_eq!(
        layout("icl gs 8 vertices-in=4 urb-read-length=1")
            .unwrap()
            .first_free
            .0,
        38
    );
    assert_map(
        "dg2 gs 8 vertices-in=2 vertex-handles=0 attributes=2",
        "g0 header 32, g1 output-handles 32,
         g2 vertex[0].attribute[0] 128, g6 vertex[0].attribute[1] 128,
         g10 vertex[1].attribute[0] 128, g14 vertex[1].attribute[1] 128",
        2,
        18,
    );
}

#[test]
fn simd32_fragment_fields_come_once_for_each_half() {
    let words = "linear-pixel source-w position-offset sample-mask sample-offsets persp-planes depth-w-planes";
    assert_map(
        &format!("tgl fs 32 {words}"),
        "g0 header 32, g1 subspan-coordinates/h0 32, g2 subspan-coordinates/h1 32,
         g3 linear-pixel/h0 128, g7 source-w/h0 64, g9 position-offset/h0 32, g10 sample-mask/h0 64,
         g12 linear-pixel/h1 128, g16 source-w/h1 64, g18 position-offset/h1 32,
         g19 sample-mask/h1 64, g21 depth-w-planes/p0 32, g22 persp-planes/p0 32,
         g23 sample-offsets 32",
        24,
        24,
    );
    assert_map(
        &format!("lnl fs 32 {words}"),
        "g0 header/h0 32, g0.32 subspan-coordinates/h0 32,
         g1 header/h1 32, g1.32 subspan-coordinates/h1 32,
         g2 linear-pixel/h0 128, g4 source-w/h0 64, g5 sample-mask/h0 64,
         g6 position-offset/h0 32, g6.32 position-offset/h1 32, g7 sample-offsets 64,
         g8 linear-pixel/h1 128, g10 source-w/h1 64, g11 sample-mask/h1 64,
         g12 depth-w-planes+persp-planes/p0 64",
        13,
        13,
    );
}

#[test]
fn polygons_take_turns_register_by_register() {
    assert_map("dg2 fs 16 polygons=2 linear-planes push-constants=1 primitive-attributes=1 attributes=1",
        "g0 header 32, g1 subspan-coordinates/h0 32, g2 linear-planes/p0 32, g3 linear-planes/p1 32,
         g4 push-constants 32, g5 primitive-attribute[0]/p0 16, g6 primitive-attribute[0]/p1 16,
         g7 attribute[0].x/p0 16, g7.16 attribute[0].y/p0 16,
         g8 attribute[0].x/p1 16, g8.16 attribute[0].y/p1 16,
         g9 attribute[0].z/p0 16, g9.16 attribute[0].w/p0 16,
         g10 attribute[0].z/p1 16, g10.16 attribute[0].w/p1 16", 4, 11);
}

#[test]
fn xe2_packs_five_plane_equations_in_a_register() {
    assert_map(
        "ptl fs 16 push-constants=1 attributes=2",
        "g0 header/h0 32, g0.32 subspan-coordinates/h0 32, g1 push-constants 32,
         g2 attribute[0].x/p0 12, g2.12 attribute[0].y/p0 12, g2.24 attribute[0].z/p0 12,
         g2.36 attribute[0].w/p0 12, g2.48 attribute[1].x/p0 12,
         g3 attribute[1].y/p0 12, g3.12 attribute[1].z/p0 12, g3.24 attribute[1].w/p0 12",
        1,
        4,
    );
}

#[test]
fn compute_data_is_pushed_before_xe_hpg_and_generated_after() {
    assert_map(
        "tgl cs 16 push-constants=2 per-thread-data=3",
        "g0 header 32, g1 cross-thread-data 64, g3 per-thread-data 96",
        1,
        6,
    );
    assert_map(
        "dg2 cs 32 local-ids local-id-y=0 stack-ids inline-data",
        "g0 header 32, g1 local-id.x 64, g3 local-id.z 64, g5 stack-ids 32, g6 inline-data 32",
        7,
        7,
    );
    assert_map(
        "bmg cs 32 local-ids inline-data",
        "g0 header 64, g1 local-id.x 64, g2 local-id.y 64, g3 local-id.z 64, g4 inline-data 64",
        5,
        5,
    );
}

/// IGC's SIMD32 SAXPY for Skylake reads its local IDs from r1 and its global offset from r7.
#[test]
fn indirect_data_puts_the_threads_own_block_first() {
    assert_map(
        "skl cs 32 indirect-data push-constants=3 per-thread-data=6",
        "g0 header 32, g1 per-thread-data 192, g7 cross-thread-data 96",
        1,
        10,
    );
}

#[test]
fn task_mesh_and_bindless_threads() {
    assert_map("mtl task 8", "g0 header 32, g1 local-index 16", 2, 2);
    assert_map(
        "dg2 mesh 32 inline-data",
        "g0 header 32, g1 local-index 64, g3 inline-data 32",
        4,
        4,
    );
    assert_map(
        "lnl mesh 32 inline-data",
        "g0 header 64, g1 local-index 64, g2 inline-data 64",
        3,
        3,
    );
    assert_map(
        "dg2 bs 8",
        "g0 header 32, g1 stack-ids 16, g2 inline-data 32",
        3,
        3,
    );
    assert_map(
        "ptl bs 16",
        "g0 header 64, g1 stack-ids 32, g2 inline-data 64",
        3,
        3,
    );
}

#[test]
fn values_inside_fields_are_where_mesa_reads_them() {
    for (request, name, expected) in [
        ("skl tcs 8", "patch-handle", Some((0..4, None))),
        ("skl tcs 8", "primitive-id", Some((4..8, None))),
        ("skl tcs 8 multi-patch", "primitive-id", None),
        ("lnl tes 16", "primitive-id", Some((4..8, None))),
        ("skl gs 8", "output-handle", Some((32..64, Some(0..16)))),
        ("lnl gs 16", "output-handle", Some((64..128, Some(0..24)))),
        ("skl gs 8", "instance-id", Some((32..64, Some(27..32)))),
        ("tgl cs 8", "subgroup-id", None),
        ("dg2 cs 8", "subgroup-id", Some((8..12, Some(0..8)))),
        ("dg2 task 8", "extended-parameter", Some((12..16, None))),
        ("dg2 task 8", "output-handle", Some((24..28, Some(0..16)))),
        ("lnl task 16", "output-handle", Some((32..36, None))),
        ("dg2 task 8", "task-handle", None),
        ("dg2 mesh 8", "task-handle", Some((28..32, None))),
        ("tgl tes 8 primitive-id=0", "primitive-id", None),
        (
            "skl tcs 8 vertex-handles=0",
            "patch-handle",
            Some((0..4, None)),
        ),
        ("tgl fs 8", "coarse-size", None),
        (
            "tgl fs 8 coarse",
            "coarse-size",
            Some((32..36, Some(0..16))),
        ),
        (
            "lnl fs 16 coarse",
            "coarse-size",
            Some((32..36, Some(0..16))),
        ),
        ("dg2 bs 8", "shader-type", Some((12..16, Some(0..4)))),
        ("lnl bs 16", "local-arguments", Some((136..144, None))),
    ] {
        let layout = layout(request).unwrap();
        let actual = layout.fields.iter().find_map(|field| {
            let part = field
                .listed_parts()
                .find(|part| part.kind.to_string() == name)?;
            let (bytes, bits) = (field.bytes_of(part), part.bits);
            let bits = (bits.width() < 32).then_some(bits.low..bits.high + 1);
            Some((bytes.start.0..bytes.end.0, bits))
        });
        assert_eq!(actual, expected, "{request}: {name}");
    }
}

#[test]
fn what_the_hardware_forbids_is_refused_with_the_reason() {
    for (request, reason) in [
        ("lnl fs 8", "at SIMD16 or SIMD32, not at SIMD8"),
        ("tgl vs 16", "at SIMD8, not"),
        ("dg2 bs 32", "at SIMD8 or SIMD16, not"),
        ("tgl mesh 8", "no task or mesh shaders"),
        ("icl fs 16 polygons=2", "several polygons"),
        ("tgl fs 8 polygons=2", "2 in SIMD16"),
        ("dg2 fs 32 polygons=2", "2 in SIMD16"),
        ("lnl fs 16 polygons=4", "2 or 4 in SIMD32"),
        ("lnl fs 32 polygons=3", "2 or 4 in SIMD32"),
        ("lnl fs 32 polygons=0", "from 1 to 4"),
        ("skl fs 8 persp-planes", "Gen11"),
        ("skl fs 8 coarse", "Gen11"),
        ("dg2 fs 8 attributes-bypass", "Xe2"),
        ("icl tes 8 primitive-id=0", "Gen12"),
        ("tgl fs 8 primitive-attributes=1", "Xe-HPG"),
        ("skl fs 8 attributes=33", "from 0 to 32"),
        ("tgl fs 16 polygons=2 attributes=32", "needs 130 registers"),
        ("skl vs 8 push-constants=65", "from 0 to 64"),
        ("skl vs 8 attributes=4294967295", "from 0 to 15"),
        ("lnl tcs 16 single-patch", "multi-patch"),
        ("tgl tcs 8 vertices-in=33", "from 1 to 32"),
        ("tgl gs 8 vertices-in=5", "1, 2, 3, 4 or 6"),
        ("tgl gs 8 vertices-in=0 attributes=1", "1, 2, 3, 4 or 6"),
        ("tgl cs 8 local-ids", "Xe-HPG"),
        ("tgl cs 8 inline-data", "Xe-HPG"),
        ("tgl cs 8 stack-ids", "Xe-HPG"),
        ("dg2 cs 8 push-constants=1", "the kernel loads it"),
        ("tgl tcs 8 single-patch multi-patch", "contradict"),
        ("tgl fs 16 polygons=1 polygons=2", "contradict"),
        ("tgl fs 16 polygons", "polygons=N"),
        ("tgl fs 16 source-w=2", "source-w=1"),
        (
            "tgl vs 8 source-w",
            "which has push-constants=N, attributes=N",
        ),
    ] {
        let error = layout(request).expect_err(request).to_string();
        assert!(error.contains(reason), "{request}: {error}");
    }
}

/// The order is that of IGC's pixel shader payload.
#[test]
fn each_half_has_its_requested_coarse_sizes_after_its_sample_mask() {
    assert_map(
        "tgl fs 32 coarse sample-mask requested-coarse-size depth-w-planes",
        "g0 header 32, g1 subspan-coordinates/h0 32, g2 subspan-coordinates/h1 32,
         g3 sample-mask/h0 64, g5 requested-coarse-size/h0 32,
         g6 sample-mask/h1 64, g8 requested-coarse-size/h1 32, g9 depth-w-planes/p0 32",
        10,
        10,
    );
}

#[test]
fn a_hull_thread_without_vertex_handles_is_shorter_and_a_domain_thread_without_w_is_not() {
    let hull = "vertex-handles=0 push-constants=1";
    assert_map(
        &format!("skl tcs 8 {hull}"),
        "g0 header 32, g1 push-constants 32",
        1,
        2,
    );
    assert_map(
        &format!("tgl tcs 8 {hull}"),
        "g0 header 32, g1 output-handles 32, g2 push-constants 32",
        2,
        3,
    );
    assert_map(
        "tgl tes 8 compute-w=0",
        "g0 header 32, g1 tess-coord.x 32, g2 tess-coord.y 32, g3 zeros 32, g4 output-handles 32",
        5,
        5,
    );
}

/// Each stage's layouts on each generation that has it: plain, and with each word that it takes.
fn every_layout() -> impl Iterator<Item = Layout> {
    Generation::ALL.into_iter().flat_map(|generation| {
        Stage::ALL.into_iter().flat_map(move |stage| {
            let words = Choices::words(stage).into_iter().chain([String::new()]);
            words.filter_map(move |word| {
                let simd = match stage {
                    Stage::Fs => SimdWidth::Simd16,
                    _ => generation.caps().native_simd,
                };
                let choices = Choices::parse(generation, stage, simd, &word.replace("=N", "=2"));
                Layout::new(generation, &choices.unwrap().state).ok()
            })
        })
    })
}

#[test]
fn parts_cover_every_dword_of_a_header_and_share_no_bit() {
    for layout in every_layout() {
        let context = format!("{} {}", layout.generation, layout.stage);
        assert!(!layout.fields[0].parts.is_empty(), "{context}");
        for field in layout.fields.iter().filter(|field| !field.parts.is_empty()) {
            let mut used = vec![0; field.size().get() / 4];
            for part in &field.parts {
                for dword in part.dwords.clone() {
                    let (used, mask) = (&mut used[dword as usize], part.bits.place(!0));
                    assert_eq!(*used & mask, 0, "{context}: {}", part.kind);
                    *used |= mask;
                }
            }
            assert!(!used.contains(&0), "{context}: {}", field.kind);
        }
    }
}

#[test]
fn a_name_is_read_back_as_its_field() {
    for field in every_layout().flat_map(|layout| layout.fields) {
        assert_eq!(field.kind.to_string().parse(), Ok(field.kind));
    }
    let (vertex, slot) = (2, 11);
    assert_eq!(
        "vertex[2].attribute[11]".parse(),
        Ok(FieldKind::VertexAttribute { vertex, slot })
    );
    let error = "source-z".parse::<FieldKind>().unwrap_err().to_string();
    assert!(
        error.contains("`source-z`") && error.contains("source-w"),
        "{error}"
    );
}

#[test]
fn every_enable_of_a_stage_delivers_a_field() {
    for enable in Enable::ALL {
        // A domain thread has its primitive ID in the header.
        for &stage in enable.stages().iter().filter(|&&stage| stage != Stage::Tes) {
            let mut fields = every_layout()
                .filter(|layout| layout.stage == stage)
                .flat_map(|layout| layout.fields);
            assert!(
                fields.any(|field| field.kind.enables().contains(&enable)),
                "{stage} {enable:?}"
            );
        }
    }
}
