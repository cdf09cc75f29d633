//! The vertex attributes bypass. The orders are those of Vulkan's table for barycentric interpolation,
//! and the provoking vertices those that ANV programs for it.

use eusim_core::draw::*;
use eusim_core::machine::Machine;
use eusim_core::state::SimdWidth;

use crate::{Rig, SIZE, at};

/// What the shader sees at a pixel: the numbers of the three vertices, and the second one's weight.
fn seen(topology: Topology, last_provokes: bool, flat: bool, [x, y]: [usize; 2]) -> [f32; 4] {
    let mut rig = (Rig::bare(topology).with_width(SimdWidth::Simd16, 1)).with("attributes-bypass");
    rig.machine = Machine::builtin("lnl").unwrap();
    rig.code[0] = "mov(16) g112<1>F g3.0<0,1,0>F { align1 };
        mov(16) g113<1>F g3.1<0,1,0>F { align1 };
        mov(16) g114<1>F g3.2<0,1,0>F { align1 };
        mov(16) g115<1>F g1<1,1,0>F { align1 };
        sendc(16) nullUD g112UD nullUD 0x08031000 0x0 render { align1 EOT };"
        .into();
    rig.draw.attributes[0].flat = flat;
    rig.draw.raster.provoking = Provoking {
        fan: u8::from(!last_provokes),
        odd_triangle: last_provokes.into(),
        comes_first: true,
        ..Provoking::default()
    };
    let mut corners = [[0.5, 0.5], [16.5, 0.5], [0.5, 16.5], [16.5, 16.5]];
    if topology == Topology::TriangleFan {
        corners.swap(2, 3);
    }
    rig.run(&[0, 1, 2, 3].map(|n| at(corners[n][0], corners[n][1], 0.5, [n as f32; 4])));
    rig.picture()[y * SIZE + x]
}

#[test]
fn values_and_weights_count_from_the_provoking_vertex() {
    use Topology::*;
    for (topology, last_provokes, pixel, expected) in [
        (TriangleStrip, false, [4, 2], [0.0, 1.0, 2.0, 0.25]),
        (TriangleStrip, true, [4, 2], [0.0, 1.0, 2.0, 0.25]),
        (TriangleStrip, false, [12, 14], [1.0, 3.0, 2.0, 0.625]),
        (TriangleStrip, true, [12, 14], [2.0, 1.0, 3.0, 0.125]),
        (TriangleFan, false, [2, 12], [2.0, 3.0, 0.0, 0.625]),
        (TriangleFan, true, [2, 12], [0.0, 2.0, 3.0, 0.125]),
        (LineList, false, [4, 16], [2.0, 3.0, 3.0, 0.25]),
        (PointList, false, [16, 16], [3.0, 3.0, 3.0, 0.0]),
    ] {
        let seen = seen(topology, last_provokes, false, pixel);
        assert_eq!(seen, expected, "{topology:?}, {last_provokes}");
    }
}

#[test]
fn a_flat_attribute_has_the_provoking_value_at_all_three() {
    let seen = seen(Topology::TriangleStrip, true, true, [12, 14]);
    assert_eq!(seen[..3], [2.0; 3]);
}
