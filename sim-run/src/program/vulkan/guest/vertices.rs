//! The vertex buffer: one attribute for each location that the first stage reads.

use ash::vk;
use eusim_core::state::Stage;

use crate::program::data::Draw;
use crate::program::interface::Scalar;
use crate::program::vulkan::{Pipeline, Rate, Varying};

pub const POSITION: Varying = Varying {
    location: u32::MAX,
    component: 0,
    scalar: Scalar::FLOAT,
    rows: 4,
    rate: Rate::Vertex,
};

pub struct Vertices {
    pub attributes: Vec<vk::VertexInputAttributeDescription>,
    /// Each of the pipeline's inputs as an attribute, with its offset in a vertex. The position follows
    /// them, unless the user has a vertex shader.
    pub fetched: Vec<(Varying, u32)>,
    pub stride: u32,
    pub count: u32,
}

/// Types narrower than a dword are fetched as dwords.
fn widened(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Float(size) => Scalar::Float(size.max(4)),
        Scalar::Signed(size) => Scalar::Signed(size.max(4)),
        Scalar::Unsigned(_) | Scalar::Bool => Scalar::Unsigned(scalar.size().max(4) as u8),
    }
}

fn format(scalar: Scalar, components: u32) -> vk::Format {
    // `VkFormat` lists UINT, SINT and SFLOAT for each number of components in turn.
    let first = match scalar.size() {
        8 => vk::Format::R64_UINT,
        _ => vk::Format::R32_UINT,
    };
    let kind = match scalar {
        Scalar::Float(_) => 2,
        Scalar::Signed(_) => 1,
        _ => 0,
    };
    vk::Format::from_raw(first.as_raw() + 3 * (components as i32 - 1) + kind)
}

fn converted(value: f64, scalar: Scalar) -> [u8; 8] {
    match scalar {
        Scalar::Float(8) => value.to_le_bytes(),
        Scalar::Float(_) => u64::from((value as f32).to_bits()).to_le_bytes(),
        Scalar::Signed(_) => (value as i64).to_le_bytes(),
        _ => (value as u64).to_le_bytes(),
    }
}

impl Vertices {
    pub fn new(pipeline: &Pipeline, count: u32) -> Self {
        let is_users = pipeline.entries[0].0 == Stage::Vs;
        let inputs = pipeline
            .inputs
            .iter()
            .chain((!is_users).then_some(&POSITION));
        let inputs: Vec<_> = inputs.copied().collect();
        let mut all = Self {
            attributes: Vec::new(),
            fetched: inputs.iter().map(|&input| (input, 0)).collect(),
            stride: 0,
            count,
        };
        let mut free_location = 0;
        for (index, input) in inputs.iter().enumerate() {
            let shares = |own: &Varying| (own.location, own.rate) == (input.location, input.rate);
            if inputs[..index].iter().any(shares) {
                continue;
            }
            let location = if is_users {
                input.location
            } else {
                free_location
            };
            let (scalar, offset) = (widened(input.scalar), all.stride);
            let mut size = 0;
            for (fetched, own) in all
                .fetched
                .iter_mut()
                .zip(&inputs)
                .filter(|(_, own)| shares(own))
            {
                let (scalar, start) = (widened(own.scalar), 4 * own.component);
                *fetched = (
                    Varying {
                        location,
                        scalar,
                        ..*own
                    },
                    offset + start,
                );
                size = size.max(start + own.rows * scalar.size());
            }
            all.attributes.push(vk::VertexInputAttributeDescription {
                location,
                binding: 0,
                format: format(scalar, size.div_ceil(scalar.size()).min(4)),
                offset,
            });
            all.stride += size;
            free_location += size.div_ceil(16);
        }
        all
    }

    pub fn bytes(&self, draw: &Draw) -> Vec<u8> {
        let mut bytes = vec![0; self.count as usize * self.stride as usize];
        let values = draw.inputs.iter().flatten().chain([&draw.positions]);
        for (&(Varying { scalar, rows, .. }, offset), values) in self.fetched.iter().zip(values) {
            let size = scalar.size() as usize;
            for (vertex, value) in bytes.chunks_mut(self.stride as usize).zip(values) {
                let places = vertex[offset as usize..].chunks_mut(size);
                for (place, &component) in places.zip(&value[..rows as usize]) {
                    place.copy_from_slice(&converted(component, scalar)[..size]);
                }
            }
        }
        bytes
    }
}
