use eusim_core::platform::Generation;

use crate::{PITCH, R8G8B8A8_UNORM, R32_UINT, Rig, TEXELS};

const PORT1: u8 = 12;
const TGM: u8 = 13;
const HEADER: u32 = 1 << 19;
const READ: u32 = 5 << 14 | 1 << 12;
const LSC_DWORDS: u32 = 3 << 29 | 2 << 9 | 2 << 7;
const WRITE: u32 = 13 << 14;

fn dwords<const N: usize>(rig: &Rig, row: u32) -> [u32; N] {
    rig.memory.get(TEXELS + u64::from(row * PITCH)).unwrap()
}

#[test]
fn a_read_out_of_bounds_is_blank() {
    let mut rig = Rig::new(R32_UINT, [2, 2]).slices(1, 2);
    rig.row(5, &[7, 8, 9]);
    let response = rig.send(
        PORT1,
        READ,
        0x1f,
        &[&[1, 2, !0, 1, 1], &[1, 1, 1, 2, 1], &[1, 1, 1, 1, 2]],
    );
    assert_eq!(response[0][..6], [8, 0, 0, 0, 0, !0]);
    assert_eq!(response[3][..5], [1; 5]);
}

#[test]
fn a_write_converts_and_obeys_both_masks() {
    let mut rig = Rig::new(R8G8B8A8_UNORM, [3, 1]);
    rig.row(0, &[0x1111_1111u32; 4]);
    // Writes red and blue from the upper slots. The header's pixel mask turns the second slot off.
    let header = [0, 0, 0, 0, 0, 0, 0, 0xfd00];
    let [red, blue] = [1f32, 0.2].map(|value| [value.to_bits(); 4]);
    rig.send(
        PORT1,
        WRITE | HEADER | 2 << 12 | 0b1010 << 8,
        0xf,
        &[&header, &[0, 1, 2, 3], &red, &blue],
    );
    assert_eq!(
        dwords(&rig, 0),
        [0x1133_11ff, 0x1111_1111, 0x1133_11ff, 0x1111_1111]
    );
}

#[test]
fn atomics_run_in_lane_order_on_both_ports() {
    let legacy = (Generation::Gen9, PORT1, 6 << 14 | 1 << 13 | 7 << 8);
    let lsc = (Generation::Xe2, TGM, LSC_DWORDS | 0x0c);
    for (generation, sfid, add) in [legacy, lsc] {
        let mut rig = Rig {
            generation,
            ..Rig::new(R32_UINT, [2, 2])
        };
        rig.row(1, &[100, 200, 300]);
        let old = rig.send(sfid, add, 0xf, &[&[0, 1, 0, 2], &[1; 4], &[1, 2, 3, 4]]);
        assert_eq!(old[0][..4], [100, 200, 101, 0]);
        assert_eq!(dwords(&rig, 1), [104, 202, 300]);
    }
}

#[test]
fn a_float_maximum_keeps_signalling_nans_and_drops_quiet_ones() {
    let (one, quiet, signalling) = (1f32.to_bits(), 0x7fc0_0001, 0x7f80_0001);
    let mut rig = Rig {
        generation: Generation::Xe2,
        ..Rig::new(R32_UINT, [4, 1])
    };
    rig.row(0, &[one, one, quiet, signalling]);
    rig.send(
        TGM,
        LSC_DWORDS | 0x16,
        0xf,
        &[&[0, 1, 2, 3], &[quiet, signalling, one, one]],
    );
    assert_eq!(dwords(&rig, 0), [one, signalling, one, signalling]);
}

#[test]
fn a_media_block_repeats_edges_and_writes_within_them() {
    let mut rig = Rig::new(R32_UINT, [2, 2]);
    rig.row(0, &[1, 2]).row(1, &[3, 4]);
    let three_by_two = 1 << 16 | 11;
    let block = rig.send(
        PORT1,
        4 << 14 | HEADER,
        1,
        &[&[-4i32 as u32, 1, three_by_two]],
    );
    assert_eq!([&block[0][..3], &block[0][4..7]], [[3, 3, 4]; 2]);
    rig.send(
        PORT1,
        10 << 14 | HEADER,
        1,
        &[&[4, 0, three_by_two], &[5, 6, 7, 0, 8, 9, 10]],
    );
    assert_eq!([dwords(&rig, 0), dwords(&rig, 1)], [[1, 5, 0], [3, 8, 0]]);
}

#[test]
fn a_typed_2d_block_is_a_media_block_with_another_header() {
    let mut rig = Rig {
        generation: Generation::Xe2,
        ..Rig::new(R32_UINT, [2, 2])
    };
    rig.row(0, &[1, 2]).row(1, &[3, 4]);
    let header = |x: i32, y| [0, 0, 0, 0, 0, x as u32, y, 1 << 8 | 11];
    let block = rig.send(TGM, 3 << 29 | 0x03, 1, &[&header(-4, 1)]);
    assert_eq!([&block[0][..3], &block[0][4..7]], [[3, 3, 4]; 2]);
    rig.send(
        TGM,
        3 << 29 | 0x07,
        1,
        &[&header(4, 0), &[5, 6, 7, 0, 8, 9, 10]],
    );
    assert_eq!([dwords(&rig, 0), dwords(&rig, 1)], [[1, 5, 0], [3, 8, 0]]);
}

#[test]
fn a_multisampled_access_names_its_sample() {
    let mut rig = Rig {
        generation: Generation::Xe2,
        ..Rig::new(R32_UINT, [2, 2]).slices(1, 1)
    };
    // Two samples, each in a slice of its own.
    rig.surface[4] |= 1 << 3;
    rig.row(0, &[1, 2]).row(4, &[3, 4]);
    let red = LSC_DWORDS | 1 << 12;
    rig.send(TGM, red | 0x32, 1, &[&[0], &[], &[], &[1], &[9]]);
    let response = rig.send(
        TGM,
        red | 0x31,
        0xf,
        &[&[1, 1, 0, 1], &[], &[], &[0, 1, 1, 2]],
    );
    assert_eq!(response[0][..4], [2, 4, 9, 0]);
}
