use eusim_core::platform::Generation;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::{BORDER, R8G8B8A8_UNORM, R32_FLOAT, R32G32B32A32_FLOAT, Rig, TEXELS};

const SAMPLE: u32 = 0;
const SAMPLE_B: u32 = 1;
const SAMPLE_L: u32 = 2;
const SAMPLE_D: u32 = 4;
const LD: u32 = 7;
const GATHER4: u32 = 8;
const LOD: u32 = 9;
const RESINFO: u32 = 10;
const GATHER4_PO: u32 = 17;
const SAMPLE_LZ: u32 = 24;
const SAMPLE_C_LZ: u32 = 25;
const LD2DMS_W: u32 = 28;
const LD_MCS: u32 = 29;

const HEADER: u32 = 1 << 19;
const LINEAR: u32 = 1 << 17 | 1 << 14;
const MIP_NEAREST: u32 = 1 << 20;
const MIP_LINEAR: u32 = 3 << 20;

fn descriptor(message: u32) -> u32 {
    message << 12 | 1 << 17
}

impl Rig {
    /// Samples, and returns the red channel of as many lanes as the first parameter has.
    fn sample(&mut self, message: u32, parameters: &[&[f32]]) -> Vec<f32> {
        let registers: Vec<&[u32]> = parameters
            .iter()
            .map(|&floats| bytemuck::cast_slice(floats))
            .collect();
        let lanes = parameters[0].len();
        let response = self.send(2, descriptor(message), (1 << lanes) - 1, &registers);
        bytemuck::cast_slice(&response[0][..lanes]).to_vec()
    }

    /// A 4x4 image whose texel (x, y) is x + 10 y.
    fn ramp() -> Self {
        let mut rig = Self::new(R32_FLOAT, [4, 4]);
        for y in 0..4 {
            rig.row(y, &[0.0, 1.0, 2.0, 3.0].map(|x: f32| x + 10.0 * y as f32));
        }
        rig
    }

    /// An 8x8 image with four levels, in which each texel is its level's number.
    fn mipmapped(filters: u32) -> Self {
        let mut rig = Self::new(R32_FLOAT, [8, 8]);
        for y in 8..12 {
            rig.row(y, &[1f32, 1.0, 1.0, 1.0, 2.0, 2.0]);
        }
        rig.row(12, &[3f32; 5]);
        rig.surface[5] = 3;
        rig.sampler[..2].copy_from_slice(&[filters | 2 << 27, (14 * 256) << 8]);
        rig
    }

    /// Two cubes with 2x2 faces, in which each texel is its face's number, from 0 to 11.
    fn cubes() -> Self {
        let mut rig = Self::new(R32_FLOAT, [2, 2]).slices(3, 2);
        for row in 0..48 {
            rig.row(row, &[(row / 4) as f32; 2]);
        }
        rig
    }
}

#[test]
fn bilinear_and_point_filters() {
    let mut rig = Rig::ramp();
    let at: [&[f32]; 2] = [&[0.375, 0.5, 0.4375], &[0.125, 0.5, 0.8125]];
    assert_eq!(rig.sample(SAMPLE_LZ, &at), [1.0, 22.0, 31.0]);
    rig.sampler[0] = LINEAR;
    assert_eq!(rig.sample(SAMPLE_LZ, &at), [1.0, 16.5, 28.75]);
    rig.sampler[3] = 1 << 10;
    assert_eq!(
        rig.sample(SAMPLE_LZ, &[&[2.0], &[1.5]]),
        [11.5],
        "unnormalised"
    );
    rig.sampler[3] = 3 << 22 | 1 << 9;
    assert_eq!(rig.sample(SAMPLE_LZ, &at), [1.0, 22.0, 32.0], "maximum");
}

#[test]
fn wrap_modes() {
    let mut rig = Rig::ramp();
    rig.memory.write(BORDER, &9f32.to_le_bytes()).unwrap();
    // The centres of texels -6, -2, 4 and 6.
    let at: [&[f32]; 2] = [&[-1.375, -0.375, 1.125, 1.625], &[0.125; 4]];
    rig.sampler[0] = LINEAR;
    let modes = [
        (0, [2.0, 2.0, 0.0, 2.0]),
        (1, [2.0, 1.0, 3.0, 1.0]),
        (2, [0.0, 0.0, 3.0, 3.0]),
        (4, [9.0; 4]),
        (5, [3.0, 1.0, 3.0, 3.0]),
        (6, [4.5, 4.5, 6.0, 6.0]),
        (7, [0.0, 2.0, 2.0, 0.0]),
    ];
    for (mode, wanted) in modes {
        rig.sampler[3] = mode << 6;
        assert_eq!(rig.sample(SAMPLE_LZ, &at), wanted, "mode {mode}");
    }
}

#[test]
fn the_level_of_detail_picks_and_blends_levels() {
    let lods: [&[f32]; 1] = [&[-1.0, 0.5, 1.25, 1.75, 9.0]];
    assert_eq!(Rig::mipmapped(0).sample(SAMPLE_L, &lods), [0.0; 5]);
    assert_eq!(
        Rig::mipmapped(MIP_NEAREST).sample(SAMPLE_L, &lods),
        [0.0, 0.0, 1.0, 2.0, 3.0]
    );
    let mut rig = Rig::mipmapped(MIP_LINEAR);
    assert_eq!(rig.sample(SAMPLE_L, &lods), [0.0, 0.5, 1.25, 1.75, 3.0]);
    rig.sampler[1] = 256 << 20 | 384 << 8;
    assert_eq!(
        rig.sample(SAMPLE_L, &lods),
        [1.0, 1.0, 1.25, 1.5, 1.5],
        "clamped by the sampler"
    );
    let mut rig = Rig::mipmapped(MIP_LINEAR | (-128i32 as u32 & 0x1fff) << 1);
    rig.surface[5] = 1 << 4 | 2;
    assert_eq!(
        rig.sample(SAMPLE_L, &lods),
        [1.0, 1.0, 1.75, 2.25, 3.0],
        "biased, from level 1"
    );
}

#[test]
fn gradients_come_from_subspans_or_parameters() {
    let mut rig = Rig::mipmapped(MIP_LINEAR | LINEAR);
    // Two texels across in the first subspan, and four down in the second.
    let u: &[f32] = &[0.0, 0.25, 0.0, 0.25, 0.0, 0.0, 0.0, 0.0];
    let v: &[f32] = &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5];
    assert_eq!(rig.sample(SAMPLE, &[u, v]), [[1.0; 4], [2.0; 4]].concat());
    assert_eq!(rig.sample(LOD, &[u, v]), [[1.0; 4], [2.0; 4]].concat());
    assert_eq!(
        rig.sample(SAMPLE_B, &[&[0.5], u, v]),
        [1.5],
        "from lanes that are off"
    );
    let stretched: [&[f32]; 6] = [&[0.5], &[1.0], &[0.0], &[0.5], &[0.0], &[0.25]];
    assert_eq!(rig.sample(SAMPLE_D, &stretched), [3.0]);
    (rig.sampler[0], rig.sampler[3]) = (MIP_LINEAR | 2 << 14, 7 << 19);
    assert_eq!(rig.sample(SAMPLE_D, &stretched), [1.0], "anisotropic");
}

#[test]
fn layers_round_and_volumes_blend() {
    let filled = |surface_type| {
        let mut rig = Rig::new(R32_FLOAT, [1, 1]).slices(surface_type, 4);
        (0..4).for_each(|slice| _ = rig.row(4 * slice, &[slice as f32]));
        (rig.sampler[0], rig.sampler[3]) = (LINEAR, 2);
        rig
    };
    assert_eq!(
        filled(1).sample(SAMPLE_LZ, &[&[0.0; 4], &[], &[-1.0, 1.5, 2.5, 9.0]]),
        [0.0, 2.0, 2.0, 3.0]
    );
    assert_eq!(
        filled(2).sample(SAMPLE_LZ, &[&[0.0; 3], &[], &[0.0, 0.5, 0.8125]]),
        [0.0, 1.5, 2.75]
    );
}

#[test]
fn cubes_have_faces_and_seams() {
    let mut rig = Rig::cubes();
    let axes: [&[f32]; 4] = [
        &[1.0, -1.0, 0.0, 0.0, 0.0, 0.0],
        &[0.0, 0.0, 1.0, -1.0],
        &[0.0, 0.0, 0.0, 0.0, 1.0, -1.0],
        &[0.0, 1.0],
    ];
    assert_eq!(rig.sample(SAMPLE_LZ, &axes), [0.0, 7.0, 2.0, 3.0, 4.0, 5.0]);
    // The edges between +Z and each of its neighbours, and then its corner with +X and +Y.
    let edges: [&[f32]; 3] = [
        &[1.0, -1.0, 0.0, 0.0, 1.0],
        &[0.0, 0.0, 1.0, -1.0, 1.0],
        &[1.0; 5],
    ];
    (rig.sampler[0], rig.sampler[3]) = (LINEAR, 0x3f << 13 | 2 << 6 | 2 << 3);
    assert_eq!(rig.sample(SAMPLE_LZ, &edges), [4.0; 5]);
    rig.sampler[1] = 1;
    assert_eq!(rig.sample(SAMPLE_LZ, &edges), [2.0, 2.5, 3.0, 3.5, 2.0]);
    rig.generation = Generation::Xe2;
    assert_eq!(
        rig.sample(SAMPLE_L, &[&[f32::from_bits(1)], &[0.0], &[1.0]]),
        [8.0],
        "the cube is in the LOD"
    );
}

#[test]
fn comparisons_are_filtered() {
    let mut rig = Rig::ramp();
    // A texel fails if it is less than the reference.
    rig.sampler[..2].copy_from_slice(&[LINEAR, 2 << 1]);
    assert_eq!(
        rig.sample(
            SAMPLE_C_LZ,
            &[&[11.0, 12.0, 22.0, 23.0], &[0.5; 4], &[0.5; 4]]
        ),
        [1.0, 0.75, 0.25, 0.0]
    );
}

#[test]
fn each_lane_has_its_own_offsets_from_xe2_on() {
    let mut rig = Rig {
        generation: Generation::Xe2,
        ..Rig::ramp()
    };
    // The centre of texel (1, 1), moved by (2, -1) and by (-1, 2).
    let (centre, offsets) = (&[0.375f32.to_bits(); 2][..], [0xf2, 0x2f]);
    let mut sample = |message: u32, parameters: &[&[u32]]| {
        let response = rig.send(2, 1 << 31 | descriptor(message), 3, parameters);
        [response[0][0], response[0][1]].map(f32::from_bits)
    };
    assert_eq!(
        sample(SAMPLE_LZ, &[centre, centre, &[], &offsets]),
        [3.0, 30.0]
    );
    assert_eq!(sample(SAMPLE_L, &[&offsets, centre, centre]), [3.0, 30.0]);
    let above_layer = offsets.map(|offsets| offsets << 12);
    assert_eq!(
        sample(
            SAMPLE_D,
            &[centre, &[], &[], centre, &[], &[], &above_layer]
        ),
        [3.0, 30.0]
    );
}

#[test]
fn gathers_go_counterclockwise_with_offsets() {
    let (mut rig, half) = (Rig::ramp(), [0.5f32.to_bits()]);
    let texels = |response: Vec<Vec<u32>>| {
        response
            .iter()
            .map(|lanes| f32::from_bits(lanes[0]))
            .collect::<Vec<_>>()
    };
    let header = |control| [0, 0, control, crate::SAMPLER as u32];
    let gather = descriptor(GATHER4) | HEADER;
    assert_eq!(
        texels(rig.send(2, gather, 1, &[&header(0), &half, &half])),
        [21.0, 22.0, 12.0, 11.0]
    );
    assert_eq!(
        texels(rig.send(2, gather, 1, &[&header(0x1f0), &half, &half])),
        [12.0, 13.0, 3.0, 2.0]
    );
    assert_eq!(
        texels(rig.send(2, gather, 1, &[&header(3 << 16), &half, &half])),
        [1.0; 4]
    );
    assert_eq!(
        texels(rig.send(2, descriptor(GATHER4_PO), 1, &[&half, &half, &[!0], &[1]])),
        [30.0, 31.0, 21.0, 20.0]
    );
}

#[test]
fn responses_are_selected_masked_and_narrowed() {
    let mut rig = Rig::new(R32G32B32A32_FLOAT, [1, 1]);
    rig.row(0, &[2f32, 3.0, 4.0, 5.0]);
    // The selects are blue, one, zero and red, and the header masks the third.
    rig.surface[7] = (6 << 9 | 1 << 6 | 4) << 16;
    let response = rig.send(
        2,
        descriptor(LD) | HEADER | 1 << 30,
        1,
        &[&[0, 0, 1 << 14], &[0]],
    );
    assert_eq!(
        response.iter().map(|lanes| lanes[0]).collect::<Vec<_>>(),
        [0xffff_4400, 0xffff_3c00, 0xffff_4000, !0]
    );
    let halves = Rig::ramp().send(
        2,
        descriptor(SAMPLE_LZ) | 1 << 29,
        3,
        &[&[0x3a00_3400], &[0x3800_0000]],
    );
    assert_eq!(halves[0][..2], [1f32, 23.0].map(f32::to_bits));
}

#[test]
fn fetches_and_queries() {
    let mut rig = Rig::mipmapped(0);
    let fetched = rig.send(
        2,
        descriptor(LD),
        0xf,
        &[&[3, 4, 1, 0], &[3, 0, 1], &[1, 1, 2, 4]],
    );
    assert_eq!(fetched[0][..4], [1f32, 0.0, 2.0, 0.0].map(f32::to_bits));
    let first = |response: Vec<Vec<u32>>| response.iter().map(|lanes| lanes[0]).collect::<Vec<_>>();
    assert_eq!(
        first(rig.send(2, descriptor(RESINFO), 1, &[&[2]])),
        [2, 2, 0, 4]
    );
    assert_eq!(
        first(Rig::cubes().send(2, descriptor(RESINFO), 1, &[&[0]])),
        [2, 2, 2, 1]
    );

    let mut rig = Rig::new(R32_FLOAT, [1, 1]).slices(1, 1);
    rig.surface[4] = 2 << 3;
    rig.row(8, &[5f32]);
    assert_eq!(
        first(rig.send(2, descriptor(LD_MCS), 1, &[&[0]]))[0],
        0b11_10_01_00
    );
    assert_eq!(
        first(rig.send(2, descriptor(LD2DMS_W), 1, &[&[2], &[0xe4]]))[0],
        5f32.to_bits()
    );
}

#[test]
fn whole_subspans_get_the_bits_that_their_lanes_get_alone() {
    const Y_TILED: u32 = 3 << 12;
    let mut random = Pcg64::seed_from_u64(5);
    // The other formats are RGBA8 with sRGB, with blue first, and with no alpha.
    for format in [R8G8B8A8_UNORM, 200, 192, 233] {
        let mut rig = Rig::new(format, [40, 32]);
        (0..400).for_each(|row| _ = rig.row(row, &random.random::<[u32; 16]>()));
        (rig.surface[3], rig.surface[5]) = (255, 3);
        for filters in [0, LINEAR, LINEAR | MIP_LINEAR, MIP_NEAREST].repeat(50) {
            rig.surface[0] = rig.surface[0] & !Y_TILED | (Y_TILED * random.random_range(0..2));
            rig.sampler[..2].copy_from_slice(&[filters | 2 << 27, (14 * 256) << 8]);
            rig.sampler[3] = 0o110 * random.random_range(0..5);
            let at = [(); 2].map(|()| {
                let near = random.random_range(-0.2..1.1f32);
                [(); 8].map(|()| (near + random.random_range(0.0..0.12)).to_bits())
            });
            let mut send = |mask| rig.send(2, descriptor(SAMPLE), mask, &[&at[0], &at[1]]);
            for mask in [0xff, 0xf1] {
                let whole = send(mask);
                for lane in (0..8).filter(|lane| mask >> lane & 1 != 0) {
                    let alone = send(1 << lane);
                    assert!((0..4).all(|channel| alone[channel][lane] == whole[channel][lane]));
                }
            }
        }
    }
}

#[test]
fn no_state_or_payload_panics() {
    let mut random = Pcg64::seed_from_u64(3);
    let (mut rig, mut served) = (Rig::ramp(), 0);
    rig.memory.reserve(1 << 16, 1 << 28, None);
    let messages = [
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16, 18, 20, 24, 25, 26, 28, 29,
    ]
    .map(|message| (2, descriptor(message)));
    let port = [
        4 << 14,
        10 << 14,
        5 << 14 | 1 << 12,
        13 << 14 | 1 << 12,
        6 << 14 | 7 << 8,
    ]
    .map(|message| (12, message));
    for _ in 0..20_000 {
        rig.generation = [Generation::Gen9, Generation::XeHpg][random.random_range(0..2)];
        // Sparse bits make for small images, whose texels are in memory.
        let mut sparse =
            || (0..random.random_range(1..6)).fold(!0, |bits, _| bits & random.random::<u32>());
        (rig.surface, rig.sampler) = (
            std::array::from_fn(|_| sparse()),
            std::array::from_fn(|_| sparse()),
        );
        let mut payload: [[u32; 8]; 10] =
            std::array::from_fn(|_| std::array::from_fn(|_| sparse()));
        (rig.surface[8], rig.surface[9], payload[0][3]) = (TEXELS as u32, 0, crate::SAMPLER as u32);
        // These fields are refused by name before anything is computed.
        for (dword, refused) in [(0, 0xcc0), (1, 0xfc << 16), (4, 3 << 29)] {
            rig.surface[dword] &= !refused;
        }
        (rig.sampler[0], rig.sampler[2]) = (rig.sampler[0] & !(5 << 29), rig.sampler[2] & !0x2f);
        let (sfid, message) = [&messages[..], &port].concat()[random.random_range(0..25)];
        let registers = payload.each_ref().map(|register| &register[..]);
        served += u32::from(
            rig.try_send(sfid, message | HEADER, 0xff, &registers)
                .is_ok(),
        );
    }
    assert!(served > 2000, "{served}");
}
