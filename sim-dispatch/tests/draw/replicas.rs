//! Primitive replication.

use eusim_core::draw::*;
use eusim_units::SurfaceState;

use crate::{Rig, SIZE, TARGET, VERTICES, at, one_if};

/// A square of four pixels, whose corner is at X = 4, 12 and 20 in a vertex's three positions.
fn replicating(replicas: [Replica; 3]) -> Rig {
    let mut rig = Rig::new(Topology::TriangleStrip);
    let vertices = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0], [4.0, 4.0]].map(|[x, y]| {
        let [a, b, c] = [4.0, 12.0, 20.0].map(|left| at(left + x, y, 0.5, [0.0; 4])[1]);
        // The clip distance keeps the upper three rows.
        [[0.0; 4], a, b, c, [3.0 - y; 4], [1.0; 4]]
    });
    (rig.memory.write(VERTICES, bytemuck::bytes_of(&vertices))).unwrap();
    let draw = &mut rig.draw;
    let element = draw.fetch.elements[0];
    draw.fetch.elements = Vec::from_iter((0..6).map(|slot| VertexElement {
        offset: 16 * slot,
        pitch: 96,
        ..element
    }));
    (draw.fetch.vertices, draw.attributes[0].slot) = (4, 5);
    (draw.clip.replicas, draw.clip.clip_distances) = (replicas.into(), 1);
    rig
}

#[test]
fn each_enabled_replica_has_its_own_position_and_viewport() {
    let replica = |enabled, viewport_offset| Replica {
        enabled,
        viewport_offset,
        ..Replica::ORIGINAL
    };
    let mut rig = replicating([replica(true, 0), replica(false, 0), replica(true, 1)]);
    let mut lower = rig.draw.clip.viewports[0];
    lower.translate[1] += 10.0;
    rig.draw.clip.viewports.push(lower);
    assert_eq!(rig.try_run().unwrap().statistics.clipper_invocations, 4);
    rig.expect(1e-6, |x, y| {
        one_if((4..8).contains(&x) && y < 3 || (20..24).contains(&x) && (10..13).contains(&y))
    });
}

#[test]
fn each_replica_goes_to_its_own_layer() {
    let mut rig = replicating([3, 0, 1].map(|layer_offset| Replica {
        layer_offset,
        ..Replica::ORIGINAL
    }));
    // The picture becomes four layers of eight rows.
    let mut state = SurfaceState::image(TARGET, 0, [SIZE as u32, 8], 16 * SIZE as u32).encode();
    let dwords: &mut [u32] = &mut bytemuck::pod_collect_to_vec(&state);
    // Surface Array, QPitch, Depth and Render Target View Extent.
    for (dword, bits) in [(0, 1 << 28), (1, 8 / 4), (3, 3 << 21), (4, 3 << 7)] {
        dwords[dword] |= bits;
    }
    state.copy_from_slice(bytemuck::cast_slice(dwords));
    rig.memory.write(64, &state).unwrap();
    rig.try_run().unwrap();
    rig.expect(1e-6, |x, y| {
        one_if(y % 8 < 3 && matches!((x / 4, y / 8), (1, 3) | (3, 0) | (5, 1)))
    });
}
