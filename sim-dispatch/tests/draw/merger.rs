//! Depth, stencil and blending.

use eusim_core::draw::*;

use crate::{ADDITIVE, Rig, SIZE, SPARE, at, everywhere, factor, one_if};

pub fn buffer(address: u64) -> DepthSurface {
    DepthSurface {
        address,
        pitch: 128,
        width: SIZE as u32,
        height: SIZE as u32,
        layers: 1,
        ..DepthSurface::default()
    }
}

#[test]
fn the_nearest_surface_wins_early_or_late() {
    let formats = [
        DepthFormat::Unorm16,
        DepthFormat::Unorm24,
        DepthFormat::Float32,
    ];
    for (format, tests) in
        formats
            .into_iter()
            .zip([TestOrder::Normal, TestOrder::Late, TestOrder::Early])
    {
        let mut rig = Rig::new(Topology::TriangleList);
        rig.draw.pixel.tests = tests;
        rig.draw.depth_stencil = DepthStencil {
            depth_buffer: Some((format, buffer(SPARE[0]))),
            depth_test: Comparison::Greater,
            depth_write: true,
            ..DepthStencil::default()
        };
        // The slope's depth is x / 64, so it passes the level one at x = 20.
        let slope =
            [[0.0, 0.0], [64.0, 0.0], [0.0, 64.0]].map(|[x, y]| at(x, y, x / 64.0, [2.0; 4]));
        let counters = rig.run(&[everywhere(20.0 / 64.0, [1.0; 4]), slope].concat());
        rig.expect(0.0, |x, _| if x < 20 { 1.0 } else { 2.0 });
        let statistics = counters.statistics;
        assert_eq!(statistics.depth_count, 32 * (32 + 12));
        let shaded = if tests == TestOrder::Late {
            32 * 64
        } else {
            32 * (32 + 12)
        };
        assert_eq!(statistics.ps_invocations, shaded);
    }
}

#[test]
fn stencil_counts_front_faces_up_and_back_faces_down() {
    let mut rig = Rig::new(Topology::QuadList);
    let counting = |on_pass| StencilFace {
        test_mask: 0xff,
        write_mask: 0xff,
        on_pass,
        ..StencilFace::default()
    };
    rig.draw.depth_stencil.stencil_buffer = Some(buffer(SPARE[0]));
    rig.draw.depth_stencil.stencil =
        Some([StencilOp::Increment, StencilOp::Decrement].map(counting));
    let band = |from: f32, to: f32| {
        [[from, 0.0], [to, 0.0], [to, 32.0], [from, 32.0]].map(|[x, y]| at(x, y, 0.5, [0.0; 4]))
    };
    rig.run(&[band(0.0, 20.0), band(32.0, 10.0)].concat());
    for (reference, columns) in [(1, 0..10), (0, 10..20), (255, 20..32)] {
        let equal = StencilFace {
            test: Comparison::Equal,
            reference,
            ..counting(StencilOp::Keep)
        };
        rig.draw.depth_stencil.stencil = Some([equal; 2]);
        let counters = rig.run(
            &band(0.0, 32.0).map(|[header, position, _]| [header, position, [reference.into(); 4]]),
        );
        assert_eq!(counters.statistics.depth_count, 32 * columns.len() as u64);
    }
    rig.expect(0.0, |x, _| one_if(x < 10) + 255.0 * one_if(x >= 20));
}

#[test]
fn blending_keeps_the_order_of_primitives() {
    let mut rig = Rig::new(Topology::TriangleList).with_vertex_shader();
    let over = Equation {
        source: factor(Term::SourceAlpha, false),
        destination: factor(Term::SourceAlpha, true),
        ..ADDITIVE
    };
    rig.draw.blend.targets[0].equations = Some([over, ADDITIVE]);
    rig.draw.blend.targets[0].write_disabled[1] = true;
    let reds = (0..20).map(|layer| (layer * 7 % 11) as f32);
    rig.run(&Vec::from_iter(
        reds.clone()
            .flat_map(|red| everywhere(0.5, [red, 1.0, 0.0, 0.25])),
    ));
    let red = reds.fold(0.0, |under, red| 0.25 * red + 0.75 * under);
    assert!(
        rig.picture()
            .iter()
            .all(|&colour| colour == [red, 0.0, 0.0, 5.0])
    );
}

#[test]
fn the_alpha_test_kills_before_depth_is_written() {
    let mut rig = Rig::new(Topology::TriangleList);
    rig.draw.depth_stencil.depth_buffer = Some((DepthFormat::Float32, buffer(SPARE[0])));
    (
        rig.draw.depth_stencil.depth_test,
        rig.draw.depth_stencil.depth_write,
    ) = (Comparison::Greater, true);
    rig.draw.blend.alpha_test = Some(AlphaTest {
        test: Comparison::Greater,
        reference: 0.5,
        unorm8: false,
    });
    rig.run(
        &[
            everywhere(0.9, [1.0, 0.0, 0.0, 0.25]),
            everywhere(0.1, [2.0, 0.0, 0.0, 0.75]),
        ]
        .concat(),
    );
    rig.expect(0.0, |_, _| 2.0);
}
