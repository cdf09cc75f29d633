//! How work becomes threads, and what that costs.

use eusim_core::draw::Topology;
use eusim_core::layout::FieldKind;
use eusim_core::state::{Barycentric, SimdWidth, Stage};

use crate::{Rig, at, everywhere, scattered};

fn scene() -> Rig {
    Rig::adding(Topology::TriangleList).with_vertex_shader()
}

#[test]
fn no_mode_width_or_host_thread_changes_the_picture() {
    let (vertices, mut first) = (scattered(300, 12.0), scene());
    let counters = first.run(&vertices);
    for (timed, host_threads, polygons) in
        [(true, 3, 0), (false, 1, 1), (false, 2, 2), (true, 1, 2)]
    {
        let mut rig = scene();
        if polygons > 0 {
            rig = rig.with_width(SimdWidth::Simd16, polygons);
        }
        (rig.options.timed, rig.options.host_threads) = (timed, host_threads);
        let own = rig.run(&vertices);
        assert!(rig.picture() == first.picture());
        assert_eq!(own.statistics, counters.statistics);
        assert!(polygons > 0 || own == counters);
    }
}

#[test]
fn small_polygons_share_a_thread_and_lanes_add_up() {
    let mut rig = Rig::bare(Topology::PointList).with_width(SimdWidth::Simd16, 2);
    let points = Vec::from_iter((0..7).map(|x| at(4.0 * x as f32 + 0.5, 0.5, 0.5, [x as f32; 4])));
    let counters = &rig.run(&points).kernels[0];
    assert_eq!(counters.threads_by_polygons, [1, 3, 0, 0]);
    let (useful, helper) = (counters.invocations, counters.helper_lanes);
    let lanes = counters.threads * u64::from(counters.layout.simd.lanes());
    assert_eq!((useful, helper, lanes - useful - helper), (7, 21, 36));
    rig.expect(0.0, |x, y| {
        if y == 0 && x % 4 == 0 && x < 28 {
            x as f32 / 4.0
        } else {
            0.0
        }
    });
}

#[test]
fn the_narrowest_width_that_holds_the_subspans_is_taken() {
    let mut rig = Rig::new(Topology::RectList).with_width(SimdWidth::Simd16, 1);
    let counters =
        rig.run(&[[20.0, 2.0], [0.0, 2.0], [0.0, 0.0]].map(|[x, y]| at(x, y, 0.5, [1.0; 4])));
    assert_eq!(
        Vec::from_iter(counters.kernels.iter().map(|kernel| kernel.threads)),
        [1, 2]
    );
}

#[test]
fn the_urb_limits_the_threads_in_flight() {
    let run = |entries| {
        let mut rig = scene();
        rig.draw.urb.vs.entries = entries;
        rig.load(&scattered(400, 1.0));
        (
            rig.try_run()
                .map(|counters| counters.timing.unwrap().cycles),
            rig.picture(),
        )
    };
    let ((roomy, picture), (tight, same)) = (run(640), run(16));
    assert!(tight.unwrap() > 3 * roomy.unwrap());
    assert!(picture == same && picture == run(3).1);
    assert!(
        run(2)
            .0
            .unwrap_err()
            .to_string()
            .contains("too few URB entries")
    );
}

#[test]
fn pixels_go_no_faster_than_their_rate() {
    let mut rig = Rig::new(Topology::TriangleList);
    rig.machine.pipeline.pixels_per_cycle = 1;
    let cycles = rig
        .run(&[everywhere(0.5, [1.0; 4]); 8].concat())
        .timing
        .unwrap()
        .cycles;
    assert!((8192..8700).contains(&cycles), "{cycles}");
}

#[test]
fn a_corrupted_field_shows() {
    let vertices = [[0.0, 0.0], [32.0, 0.0], [0.0, 32.0]].map(|[x, y]| at(x, y, 0.5, [x; 4]));
    let run = |corrupt| {
        let mut rig = scene();
        rig.options.corrupt = corrupt;
        rig.load(&vertices);
        rig.try_run().ok().map(|_| rig.picture())
    };
    let fields = [
        (Stage::Vs, FieldKind::OutputHandles),
        (Stage::Vs, FieldKind::Attribute { slot: 2 }),
        (Stage::Fs, FieldKind::Barycentric(Barycentric::PerspPixel)),
    ];
    assert!(
        fields
            .into_iter()
            .all(|field| run(Some(field)) != run(None))
    );
    assert!(run(Some((Stage::Vs, FieldKind::Attribute { slot: 3 }))) == run(None));
}
