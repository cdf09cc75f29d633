//! A shader that copies one part of its payload draws what the host computes for it, and does not
//! once the dispatcher corrupts that field.

use eusim_core::draw::*;
use eusim_core::layout::{Component, FieldKind};
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::*;

use crate::{Rig, SIZE, SPARE, VERTEX_SHADER, at};

/// Where the one enabled sample is in its pixel, in sixteenths.
const SAMPLE: [u8; 2] = [6, 2];
const SAMPLER_STATES: u32 = 0x1240;
const CONSTANT: f32 = 2.5;

/// The weights of the triangle's corners at a point of the screen.
fn weights([x, y]: [f32; 2]) -> [f32; 3] {
    [1.0 - (x + y) / 64.0, x / 64.0, y / 64.0]
}

const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [64.0, 0.0], [0.0, 64.0]];
const DEPTHS: [f32; 3] = [0.25, 0.5, 0.75];
const W: [f32; 3] = [1.0, 2.0, 4.0];
const REDS: [f32; 3] = [3.0, 5.0, 9.0];

fn blend(point: [f32; 2], values: [f32; 3]) -> f32 {
    let parts = weights(point).into_iter().zip(values);
    parts.map(|(weight, value)| weight * value).sum()
}

fn w_at(point: [f32; 2]) -> f32 {
    1.0 / blend(point, W.map(f32::recip))
}

/// The red that the probe of `field` should give a pixel.
fn expected(field: FieldKind, pixel: [usize; 2]) -> f32 {
    let centre = pixel.map(|part| part as f32 + 0.5);
    let sample = [0, 1].map(|axis| pixel[axis] as f32 + f32::from(SAMPLE[axis]) / 16.0);
    match field {
        FieldKind::Header => SAMPLER_STATES as f32,
        FieldKind::PushConstants => CONSTANT,
        FieldKind::SubspanCoordinates => (pixel[0] & !1) as f32,
        FieldKind::Barycentric(mode) => {
            use Barycentric::*;
            let point = match mode {
                PerspPixel | LinearPixel => centre,
                _ => sample,
            };
            match mode {
                PerspPixel | PerspCentroid | PerspSample => weights(point)[1] * w_at(point) / W[1],
                _ => weights(point)[1],
            }
        }
        FieldKind::SourceDepth => blend(centre, DEPTHS),
        FieldKind::SourceW => w_at(centre),
        FieldKind::PositionOffsets | FieldKind::SampleOffsets => SAMPLE[0].into(),
        FieldKind::SampleMask | FieldKind::RequestedCoarseSize => 1.0,
        // A plane's change with X.
        FieldKind::DepthWPlanes => (DEPTHS[1] - DEPTHS[0]) / 64.0,
        FieldKind::PerspPlanes | FieldKind::DepthWAndPerspPlanes => 1.0 / W[1] / 64.0,
        FieldKind::LinearPlanes => 1.0 / 64.0,
        FieldKind::Setup { .. } => REDS[0],
        _ => panic!("no expectation for {field}"),
    }
}

/// The byte of `field` at which the probe reads, the region and type, and the size of that type.
fn probe(field: FieldKind, xe2: bool) -> (usize, &'static str, usize) {
    match field {
        FieldKind::Header => (12, "<0,1,0>UD", 4),
        FieldKind::PushConstants | FieldKind::RequestedCoarseSize => (0, "<0,1,0>F", 4),
        FieldKind::SubspanCoordinates => (8, "<2,4,0>UW", 2),
        FieldKind::PositionOffsets => (0, "<16,8,2>UB", 1),
        FieldKind::SampleOffsets => (0, "<0,1,0>UB", 1),
        FieldKind::SampleMask => (0, "<8,8,1>UD", 4),
        FieldKind::Barycentric(_) | FieldKind::SourceDepth | FieldKind::SourceW => {
            (0, "<8,8,1>F", 4)
        }
        FieldKind::Setup { .. } => (if xe2 { 0 } else { 12 }, "<0,1,0>F", 4),
        _ => (4, "<0,1,0>F", 4),
    }
}

/// A fragment shader that gets every field that the platform has.
fn everything(platform: &str) -> Rig {
    let mut rig = Rig::bare(Topology::TriangleList);
    rig.machine = Machine::builtin(platform).unwrap();
    let planes = platform != "tgl";
    let mut shader = Shader::new(PayloadState::Fs(FragmentPayload {
        simd: match platform {
            "lnl" => SimdWidth::Simd16,
            _ => SimdWidth::Simd8,
        },
        polygons: 1,
        enables: Enables::from_fn(|enable| match enable {
            Enable::DepthWPlanes
            | Enable::PerspPlanes
            | Enable::LinearPlanes
            | Enable::SampleOffsets
            | Enable::RequestedCoarseSize => planes,
            _ => true,
        }),
        coarse: false,
        attributes_bypass: false,
        push_constants: Units32(1),
        primitive_attributes: 0,
        attributes: 1,
    }));
    shader.bindings.sampler_states = Bytes(SAMPLER_STATES);
    shader.constants = vec![ConstantBuffer {
        address: SPARE[0],
        length: Units32(1),
    }];
    rig.memory.write(SPARE[0], &CONSTANT.to_le_bytes()).unwrap();
    rig.draw.shaders.push(shader);
    rig.draw.raster.samples = vec![SAMPLE, [14, 6], [2, 10], [10, 14]];
    rig.draw.raster.sample_mask = 1;
    rig.draw.pixel.per_sample = true;
    rig.draw.pixel.position_offset_at = Location::Sample;
    rig
}

/// Whether the draw ends, and gives each pixel its `red`.
fn draws(rig: &mut Rig, red: impl Fn([usize; 2]) -> f32) -> bool {
    rig.load(&[0, 1, 2].map(|corner| {
        let [x, y] = CORNERS[corner];
        let mut vertex = at(x, y, DEPTHS[corner], [REDS[corner]; 4]);
        vertex[1] = vertex[1].map(|part| part * W[corner]);
        vertex
    }));
    rig.try_run().is_ok()
        && (rig.picture().iter().enumerate()).all(|(index, colour)| {
            let red = red([index % SIZE, index / SIZE]);
            (colour[0] - red).abs() <= 1e-4 * red
        })
}

#[test]
fn each_fragment_field_is_right_until_it_is_corrupted() {
    for platform in ["tgl", "dg2", "lnl"] {
        let rig = everything(platform);
        let generation = rig.machine.isa.generation;
        let layout = rig.draw.shaders[0].layout(generation).unwrap();
        let lanes = rig.draw.shaders[0].payload.simd().lanes();
        let (register, descriptor) = match lanes {
            8 => (32, "0x08031400"),
            _ => (64, "0x08031000"),
        };
        for field in layout.fields {
            if matches!(field.kind, FieldKind::Setup { component, .. } if component != Component::X)
            {
                continue;
            }
            let (offset, region, size) = probe(field.kind, register == 64);
            let byte = field.span().start + offset;
            let code = format!(
                "mov({lanes}) g112<1>F g{}.{}{region} {{ align1 }};
                 sendc({lanes}) nullUD g112UD nullUD {descriptor} 0x0 render {{ align1 EOT }};",
                byte / register,
                byte % register / size,
            );
            for corrupt in [false, true] {
                let mut rig = everything(platform);
                rig.code.push(code.clone());
                rig.options.corrupt = corrupt.then_some((Stage::Fs, field.kind));
                let right = draws(&mut rig, |pixel| expected(field.kind, pixel));
                assert_eq!(right, !corrupt, "{} on {platform}", field.kind);
            }
        }
    }
}

/// tests/drawing.rs has the fields that the bundled scenarios read.
#[test]
fn headers_and_pushed_inputs_are_right_until_they_are_corrupted() {
    let vertex = PayloadState::Vs(VertexPayload {
        simd: SimdWidth::Simd8,
        push_constants: Units32(0),
        urb_read_length: Units32(2),
    });
    let geometry = PayloadState::Gs(GeometryPayload {
        simd: SimdWidth::Simd8,
        vertices_in: 1,
        primitive_id: false,
        vertex_handles: false,
        instanced: false,
        push_constants: Units32(0),
        urb_read_length: Units32(2),
    });
    let pushed = FieldKind::VertexAttribute { vertex: 0, slot: 2 };
    let cases = [
        (vertex, Stage::Vs, FieldKind::Header),
        (geometry, Stage::Gs, FieldKind::Header),
        (geometry, Stage::Gs, pushed),
    ];
    for (payload, stage, field) in cases {
        for corrupt in [false, true] {
            let mut rig = Rig::new(Topology::PointList);
            let mut shader = Shader::new(payload);
            shader.bindings.sampler_states = Bytes(SAMPLER_STATES);
            rig.draw.shaders.push(shader);
            // Red is the input's red plus r0.3.
            rig.code.push(format!(
                "mov(8) g30<1>F g0.3<0,1,0>UD {{ align1 1Q }};
                 add(8) g10<1>F g10<8,8,1>F g30<8,8,1>F {{ align1 1Q }};
                 {VERTEX_SHADER}"
            ));
            rig.draw.geometry = Geometry {
                output: Topology::PointList,
                vertex_size: Bytes(48),
                static_vertices: Some(1),
                ..Geometry::default()
            };
            rig.options.corrupt = corrupt.then_some((stage, field));
            rig.load(&[at(0.5, 0.5, 0.5, [CONSTANT; 4])]);
            let red = rig.try_run().ok().map(|_| rig.picture()[0][0]);
            let right = red == Some(SAMPLER_STATES as f32 + CONSTANT);
            assert_eq!(right, !corrupt, "{stage:?} {field}: {red:?}");
        }
    }
}
