//! Vertex fetch and primitive assembly, as stream output shows them. The orders are those of the
//! OpenGL specification.

use eusim_core::counters::Statistics;
use eusim_core::draw::*;

use crate::{Rig, SPARE, at};

/// Streams out each vertex's red, which is its number, to a buffer with room for `room`.
fn streaming(topology: Topology, room: u64) -> Rig {
    let mut rig = Rig::bare(topology).with_vertex_shader();
    let red = Declaration {
        buffer: 0,
        slot: Some(2),
        components: 1,
    };
    rig.draw.stream_output.declarations = Some([vec![red], vec![], vec![], vec![]]);
    rig.draw.stream_output.buffers[0] = Some(StreamBuffer {
        buffer: Buffer {
            address: SPARE[0],
            size: 4 * room,
        },
        pitch: 4,
        offset: 0,
    });
    rig.load(&Vec::from_iter(
        (0..64).map(|number| at(0.0, 0.0, 0.5, [number as f32; 4])),
    ));
    rig
}

fn streamed(rig: &mut Rig, vertices: u32) -> (Vec<u32>, Statistics) {
    rig.draw.fetch.vertices = vertices;
    let statistics = rig.try_run().unwrap().statistics;
    let offsets = (0..statistics.so_bytes_written[0].into()).step_by(4);
    let numbers =
        offsets.map(|offset: u64| rig.memory.get::<f32>(SPARE[0] + offset).unwrap() as u32);
    (numbers.collect(), statistics)
}

#[test]
fn each_topology_makes_its_primitives() {
    use {Reorder::*, Topology::*};
    let cases: [(_, _, _, &[u32]); 13] = [
        (PointList, Trailing, 2, &[0, 1]),
        (LineList, Trailing, 5, &[0, 1, 2, 3]),
        (LineStrip, Trailing, 3, &[0, 1, 1, 2]),
        (LineLoop, Trailing, 3, &[0, 1, 1, 2, 2, 0]),
        (TriangleList, Trailing, 5, &[0, 1, 2]),
        (TriangleStrip, Trailing, 5, &[0, 1, 2, 2, 1, 3, 2, 3, 4]),
        (TriangleStrip, Leading, 4, &[0, 1, 2, 1, 3, 2]),
        (TriangleFan, Trailing, 4, &[0, 1, 2, 0, 2, 3]),
        (TriangleFan, Leading, 4, &[1, 2, 0, 2, 3, 0]),
        (QuadList, Trailing, 7, &[0, 1, 3, 1, 2, 3]),
        (LineStripAdjacency, Trailing, 5, &[1, 2, 2, 3]),
        (TriangleListAdjacency, Trailing, 6, &[0, 2, 4]),
        (TriangleStripAdjacency, Trailing, 8, &[0, 2, 4, 4, 2, 6]),
    ];
    for (topology, reorder, vertices, expected) in cases {
        let mut rig = streaming(topology, 100);
        rig.draw.stream_output.reorder = reorder;
        assert_eq!(streamed(&mut rig, vertices).0, expected, "{topology:?}");
    }
}

#[test]
fn a_cut_index_restarts_and_a_repeated_index_is_shaded_once() {
    let mut rig = streaming(Topology::TriangleStrip, 100);
    let indices: [u16; 11] = [9, 3, 4, 5, 6, 0xffff, 7, 0xffff, 5, 4, 3];
    rig.memory
        .write(SPARE[1], bytemuck::bytes_of(&indices))
        .unwrap();
    rig.draw.fetch.first_vertex = 1;
    rig.draw.fetch.indices = Some(Indices {
        buffer: Buffer {
            address: SPARE[1],
            size: 22,
        },
        format: IndexFormat::Word,
        base_vertex: 10,
        cut: Some(0xffff),
    });
    let (numbers, statistics) = streamed(&mut rig, 10);
    assert_eq!(numbers, [13, 14, 15, 15, 14, 16, 15, 14, 13]);
    assert_eq!(
        (statistics.ia_primitives, statistics.vs_invocations),
        (3, 4)
    );
}

#[test]
fn an_instanced_element_steps_at_its_rate() {
    let mut rig = streaming(Topology::PointList, 100);
    let fetch = &mut rig.draw.fetch;
    (
        fetch.instances,
        fetch.first_instance,
        fetch.elements[2].step_rate,
    ) = (5, 20, Some(2));
    assert_eq!(streamed(&mut rig, 1).0, [20, 20, 21, 21, 22]);
}

#[test]
fn a_vertex_past_its_buffer_is_zeros() {
    let mut rig = streaming(Topology::PointList, 100);
    rig.draw.fetch.elements[2].buffer.size = 3 * 48;
    assert_eq!(streamed(&mut rig, 5).0, [0, 1, 2, 0, 0]);
}

#[test]
fn only_whole_primitives_are_streamed_out() {
    let (numbers, statistics) = streamed(&mut streaming(Topology::TriangleList, 8), 12);
    assert_eq!(numbers, [0, 1, 2, 3, 4, 5]);
    assert_eq!(
        (
            statistics.so_primitives_written[0],
            statistics.so_primitives_needed[0]
        ),
        (2, 4)
    );
}

#[test]
fn packing_closes_the_gaps_after_the_ids_are_generated() {
    const R64G64B64A64_PASSTHRU: u32 = 0x1bc;
    let mut rig = streaming(Topology::PointList, 100);
    let declarations = (0..4).map(|slot| Declaration {
        buffer: 0,
        slot: Some(slot),
        components: 0xf,
    });
    rig.draw.shaders.clear();
    rig.code.clear();
    let output = &mut rig.draw.stream_output;
    output.declarations = Some([declarations.collect(), vec![], vec![], vec![]]);
    output.buffers[0].as_mut().unwrap().pitch = 64;
    rig.load(&[[[1., 2., 3., 4.], [5., 6., 7., 8.], [9., 10., 11., 12.]]]);
    // Y and W, eight dwords, the second 64-bit component alone, and then Z and W of a fourth element.
    let fetch = &mut rig.draw.fetch;
    fetch.elements[1].format = R64G64B64A64_PASSTHRU;
    fetch.elements[2] = fetch.elements[1];
    fetch.elements[2].components[2] = ComponentControl::NoStore;
    fetch.elements.push(fetch.elements[0]);
    for (element, disabled) in fetch.elements.iter_mut().zip([0b0101, 0, 0b1101, 0b0011]) {
        element.disabled_components = disabled;
    }
    let value = GeneratedValue::Constant(99f32.to_bits());
    fetch.generated = vec![Generated { dword: 14, value }];
    assert_eq!(
        streamed(&mut rig, 1).0,
        [2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 7, 8, 99, 4, 0, 0]
    );
}
