//! Conservative rasterization.

use eusim_core::draw::*;

use crate::{Rig, at, one_if};

fn draw(rig: &mut Rig, corners: [[f32; 3]; 3]) {
    rig.draw.raster.conservative = true;
    rig.run(&corners.map(|[x, y, depth]| at(x, y, depth, [1.0; 4])));
}

/// A triangle whose long edge is x + y = 24.25.
const CORNERS: [[f32; 3]; 3] = [[2.75, 3.75, 0.5], [20.5, 3.75, 0.5], [2.75, 21.5, 0.5]];

#[test]
fn every_pixel_that_a_triangle_touches_is_lit_once() {
    let mut rig = Rig::adding(Topology::TriangleList);
    draw(&mut rig, CORNERS);
    rig.expect(1e-5, |x, y| {
        one_if((2..21).contains(&x) && (3..22).contains(&y) && x + y <= 24)
    });

    // The near plane leaves four corners, and cuts at X = 11.625.
    let (mut rig, mut corners) = (Rig::adding(Topology::TriangleList), CORNERS);
    corners[1][2] = -0.5;
    draw(&mut rig, corners);
    rig.expect(1e-5, |x, y| {
        one_if((2..12).contains(&x) && (3..22).contains(&y) && x + y <= 24)
    });
}

#[test]
fn a_triangle_with_no_area_is_a_back_face() {
    for back in [Face::Solid, Face::Culled] {
        let mut rig = Rig::adding(Topology::TriangleList);
        rig.draw.raster.faces[1] = back;
        draw(&mut rig, [2.25, 9.75, 5.0].map(|x| [x, 6.25, 0.5]));
        rig.expect(0.0, |x, y| {
            one_if(back == Face::Solid && (2..10).contains(&x) && y == 6)
        });
    }
}

#[test]
fn inner_coverage_has_the_pixels_that_are_wholly_inside() {
    let mut rig = Rig::new(Topology::TriangleList).with("sample-mask");
    rig.code[0] = "mov(8) g112<1>F g4<8,8,1>UD { align1 1Q };
        sendc(8) nullUD g112UD nullUD 0x08031400 0x0 render { align1 @1 EOT };"
        .into();
    rig.draw.pixel.inner_coverage = true;
    draw(&mut rig, CORNERS);
    rig.expect(0.0, |x, y| one_if(x >= 3 && y >= 4 && x + y + 2 <= 24));
}
