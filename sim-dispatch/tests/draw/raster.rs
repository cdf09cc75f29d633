//! Which pixels a primitive covers, and what they interpolate.

use eusim_core::draw::*;
use rand::{Rng, SeedableRng};

use crate::{Rig, SIZE, at, everywhere, one_if};

const WHITE: [f32; 4] = [1.0; 4];

#[test]
fn a_fan_covers_each_pixel_once_however_it_is_clipped() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(0);
    for reach in [0.0, 3.0, 100.0, 1e5, 1e7] {
        // Vertices lie on half pixels, so that edges run through pixel centres.
        let mut half_pixel = || random.random_range(1..64) as f32 / 2.0;
        let (low, high) = (-reach, SIZE as f32 + reach);
        let rim = [
            [half_pixel(), half_pixel()],
            [low, low],
            [half_pixel(), low],
            [high, low],
            [high, half_pixel()],
            [high, high],
            [low, high],
            [low, low],
        ];
        let mut rig = Rig::adding(Topology::TriangleFan);
        rig.run(&rim.map(|[x, y]| at(x, y, 0.5, WHITE)));
        rig.expect(0.0, |_, _| 1.0);
    }
}

#[test]
fn only_top_and_left_edges_are_inside() {
    let mut rig = Rig::adding(Topology::RectList);
    rig.run(&[[9.5, 6.5], [2.5, 6.5], [2.5, 3.5]].map(|[x, y]| at(x, y, 0.5, WHITE)));
    rig.expect(0.0, |x, y| {
        one_if((2..9).contains(&x) && (3..6).contains(&y))
    });
}

#[test]
fn interpolation_follows_perspective_through_the_near_plane() {
    // A floor at y = 1 that runs from behind the eye. Red is the distance w, and z = w - 2.
    let floor = [[-40.0, -1.0], [40.0, -1.0], [0.0, 30.0]];
    let mut rig = Rig::new(Topology::TriangleList);
    rig.run(&floor.map(|[x, w]: [f32; 2]| [[0.0; 4], [x, 1.0, w - 2.0, w], [w; 4]]));
    let picture = rig.picture();
    for row in 17..SIZE {
        let expected = 1.0 / ((row as f32 + 0.5) / 16.0 - 1.0);
        let red = picture[row * SIZE + 16][0];
        assert!(
            (red / expected - 1.0).abs() < 2e-3,
            "row {row}: {red}, not {expected}"
        );
    }
    assert!(picture[..16 * SIZE].iter().all(|colour| colour[0] == 0.0));
}

#[test]
fn a_clip_distance_cuts_and_a_cull_distance_does_not() {
    let triangle = everywhere(0.5, WHITE)
        .map(|[header, position, _]| [header, position, [1.0, position[0], 0.0, 0.0]]);
    for (clip, cull, first_column) in [(2, 0, 16), (0, 2, 0)] {
        let mut rig = Rig::new(Topology::TriangleList);
        (rig.draw.clip.clip_distances, rig.draw.clip.cull_distances) = (clip, cull);
        rig.run(&triangle);
        rig.expect(0.0, |x, _| one_if(x >= first_column));
    }
}

#[test]
fn a_strip_keeps_its_winding() {
    let strip =
        [[0.0, 0.0], [32.0, 0.0], [0.0, 32.0], [32.0, 32.0]].map(|[x, y]| at(x, y, 0.5, WHITE));
    for front_is_clockwise in [true, false] {
        let mut rig = Rig::adding(Topology::TriangleStrip);
        rig.draw.raster.faces = [Face::Solid, Face::Culled];
        rig.draw.raster.front_is_clockwise = front_is_clockwise;
        rig.run(&strip);
        rig.expect(0.0, |_, _| one_if(front_is_clockwise));
    }
}

#[test]
fn flat_attributes_come_from_the_provoking_vertex() {
    for select in 0..3 {
        let mut rig = Rig::new(Topology::TriangleList);
        (
            rig.draw.attributes[0].flat,
            rig.draw.raster.provoking.triangle,
        ) = (true, select);
        let mut triangle = everywhere(0.5, WHITE);
        (0..3).for_each(|index| triangle[index][2] = [index as f32 + 1.0; 4]);
        rig.run(&triangle);
        rig.expect(0.0, |_, _| f32::from(select) + 1.0);
    }
}

#[test]
fn a_line_loop_and_a_wireframe_draw_each_corner_once() {
    let square =
        [[2.5, 2.5], [9.5, 2.5], [9.5, 9.5], [2.5, 9.5]].map(|[x, y]| at(x, y, 0.5, WHITE));
    for topology in [Topology::LineLoop, Topology::QuadList, Topology::Polygon] {
        let mut rig = Rig::adding(topology);
        rig.draw.raster.faces = [Face::Wireframe; 2];
        rig.run(&square);
        let within = |range: std::ops::Range<usize>, x, y| range.contains(&x) && range.contains(&y);
        rig.expect(0.0, |x, y| {
            one_if(within(2..10, x, y) && !within(3..9, x, y))
        });
    }
}

#[test]
fn the_line_stipple_goes_on_along_a_strip() {
    let mut rig = Rig::new(Topology::LineStrip);
    rig.draw.raster.line_stipple = Some(LineStipple {
        pattern: 0x3333,
        repeat: 2,
    });
    rig.run(&[31.5, 20.5, 0.5].map(|x| at(x, 0.5, 0.5, WHITE)));
    rig.expect(0.0, |x, y| one_if(y == 0 && x > 0 && (31 - x) % 8 < 4));
}

#[test]
fn a_sprite_has_coordinates_from_its_corner() {
    let mut rig = Rig::new(Topology::PointList);
    (rig.draw.attributes[0].sprite, rig.draw.raster.point_width) = (true, None);
    let mut point = at(12.0, 12.0, 0.5, WHITE);
    point[0][3] = 8.0;
    rig.run(&[point]);
    rig.expect(1e-6, |x, y| {
        one_if((8..16).contains(&x) && (8..16).contains(&y)) * (x as f32 - 7.5) / 8.0
    });
}

#[test]
fn antialiased_shapes_have_their_area_in_alpha() {
    let line = [at(4.0, 4.0, 0.5, WHITE), at(28.0, 22.0, 0.5, WHITE)];
    let disc = std::f32::consts::PI * 9.0;
    for (topology, area) in [
        (Topology::LineList, 30.0 * 3.0),
        (Topology::PointList, 2.0 * disc),
    ] {
        let mut rig = Rig::new(topology);
        let raster = &mut rig.draw.raster;
        (raster.smooth_lines, raster.line_width) = (true, 3.0);
        (raster.smooth_points, raster.point_width) = (true, Some(6.0));
        rig.run(&line);
        let total: f32 = rig.picture().iter().map(|colour| colour[3]).sum();
        assert!((total / area - 1.0).abs() < 0.03, "{total}, not {area}");
    }
}

#[test]
fn each_sample_is_tested_where_it_is() {
    // The standard pattern has one sample in each quarter of a pixel's width.
    for (width, sample_mask, samples) in [
        (1.0, 0xf, 4),
        (0.5, 0xf, 2),
        (0.25, 0xf, 1),
        (0.5, 0b0011, 1),
    ] {
        let mut rig = Rig::bare(Topology::RectList);
        rig.draw.raster.samples = vec![[6, 2], [14, 6], [2, 10], [10, 14]];
        rig.draw.raster.sample_mask = sample_mask;
        let counters =
            rig.run(&[[width, 10.0], [0.0, 10.0], [0.0, 0.0]].map(|[x, y]| at(x, y, 0.5, WHITE)));
        assert_eq!(counters.statistics.depth_count, 10 * samples);
    }
}

#[test]
fn the_negated_header_tells_the_facing() {
    // The first instruction is Mesa's for gl_FrontFacing before Gen12.
    let code = "asr(8) g20<1>D -g0<0,1,0>W 15D { align1 1Q };
        mov(8) g112<1>F -g20<8,8,1>D { align1 1Q };
        sendc(8) nullUD g112UD 0x08031400 render { align1 EOT };";
    for is_front in [true, false] {
        let mut rig = Rig::new(Topology::TriangleList);
        rig.machine = eusim_core::machine::Machine::builtin("skl").unwrap();
        rig.code[0] = code.into();
        rig.draw.raster.front_is_clockwise = is_front;
        rig.run(&everywhere(0.5, WHITE));
        rig.expect(0.0, |_, _| one_if(is_front));
    }
}
