//! Gives a pipeline its resources: descriptor sets, push constants, and buffers that addresses reach.

use ash::vk::{self, DescriptorType as Type};

use super::Result;
use super::device::{Explain, Gpu};
use super::memory::{Buffer, View};
use crate::program::data::{Contents, Data};
use crate::program::interface::{Interface, Kind, Member, Resource};
use crate::program::vulkan::{Binding, Pipeline, Route};

/// The elements of a runtime array that has nothing but pointers, whose size no values decide.
const POINTER_ELEMENTS: usize = 1024;

enum Object {
    Buffer(Buffer),
    TexelBuffer(vk::BufferView),
    /// An image, a sampler or both.
    Image(Option<View>, vk::Sampler),
}

pub struct Bound {
    pub layout: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    sets: Vec<vk::DescriptorSet>,
    push_constants: Vec<u8>,
    /// Each input attachment's view, with the indices that it is to have.
    pub input_attachments: Vec<(View, std::ops::Range<u32>)>,
    /// The address and the size of a mesh shader's payload.
    pub payload: Option<(u64, u32)>,
}

fn descriptor_type(route: Route) -> Option<Type> {
    Some(match route {
        Route::UniformBuffer => Type::UNIFORM_BUFFER,
        Route::StorageBuffer => Type::STORAGE_BUFFER,
        Route::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
        Route::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
        Route::SampledImage => Type::SAMPLED_IMAGE,
        Route::CombinedImageSampler => Type::COMBINED_IMAGE_SAMPLER,
        Route::StorageImage => Type::STORAGE_IMAGE,
        Route::InputAttachment(_) => Type::INPUT_ATTACHMENT,
        Route::Sampler { .. } => Type::SAMPLER,
        Route::PushConstants | Route::Address | Route::TaskPayload => return None,
    })
}

/// The offset of each of a member's elements in a block of `size` bytes.
fn offsets(member: &Member, size: usize) -> Vec<usize> {
    let first = vec![member.offset as usize];
    member.dimensions.iter().fold(first, |starts, dimension| {
        let length = dimension
            .length
            .map_or(usize::MAX, |length| length as usize);
        let elements = |start| {
            (start..size)
                .step_by(dimension.stride as usize)
                .take(length)
        };
        starts.into_iter().flat_map(elements).take(size).collect()
    })
}

/// The fewest bytes that a block needs, if `given` are filled with values.
fn least_size(binding: &Binding, given: usize) -> usize {
    let dimensions = binding
        .pointers
        .iter()
        .flat_map(|own| &own.member.dimensions);
    let open = dimensions
        .filter(|own| own.length.is_none())
        .map(|own| own.stride as usize);
    let (size, stride) = (binding.size as usize, open.max().unwrap_or(0));
    size + if given > size {
        0
    } else {
        (POINTER_ELEMENTS - 1) * stride
    }
}

fn object(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    kind: &Kind,
    binding: &Binding,
    contents: &Contents,
) -> Result<Object> {
    Ok(match (binding.route, kind, contents) {
        (Route::Sampler { compares, filters }, ..) => {
            Object::Image(None, gpu.sampler(compares, filters)?)
        }
        (_, _, Contents::Bytes(bytes)) => {
            Object::Buffer(gpu.buffer(bytes, least_size(binding, bytes.len()))?)
        }
        (Route::UniformTexelBuffer | Route::StorageTexelBuffer, _, Contents::Texels(texels)) => {
            Object::TexelBuffer(gpu.texel_buffer(texels)?)
        }
        (route, Kind::Texture(image) | Kind::Image(image), Contents::Texels(texels)) => {
            let usage = match route {
                Route::StorageImage => vk::ImageUsageFlags::STORAGE,
                Route::InputAttachment(_) => vk::ImageUsageFlags::INPUT_ATTACHMENT,
                _ => vk::ImageUsageFlags::SAMPLED,
            };
            let view = gpu.filled(commands, image, texels, usage)?;
            Object::Image(
                Some(view),
                gpu.sampler(image.is_shadow, !texels.format.is_integer())?,
            )
        }
        _ => return Err("it was given no contents".into()),
    })
}

impl Bound {
    /// `commands` fill the images. `stages` are the user's.
    pub fn new(
        gpu: &Gpu,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline,
        interface: &Interface,
        data: &Data,
        stages: vk::ShaderStageFlags,
    ) -> Result<Self> {
        let all = || itertools::izip!(&interface.resources, &pipeline.bindings, &data.resources);
        let objects = all().map(|(resource, binding, contents)| {
            let object = object(gpu, commands, &resource.kind, binding, contents);
            object.map_err(|cause| format!("`{}`: {cause}", resource.name))
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        let mut bound = Self {
            layout: vk::PipelineLayout::null(),
            stages,
            sets: Vec::new(),
            push_constants: Vec::new(),
            input_attachments: Vec::new(),
            payload: None,
        };
        let mut descriptors = Vec::new();
        for ((resource, binding, _), object) in all().zip(&objects) {
            for pointer in &binding.pointers {
                if let (Object::Buffer(block), Object::Buffer(target)) =
                    (object, &objects[pointer.target])
                {
                    for offset in offsets(&pointer.member, block.size) {
                        block.write(offset, &target.address.to_le_bytes());
                    }
                }
            }
            match (binding.route, object) {
                (Route::PushConstants, Object::Buffer(block)) => {
                    bound.push_constants = block.read(binding.size)
                }
                (Route::TaskPayload, Object::Buffer(block)) => {
                    bound.payload = Some((block.address, binding.size))
                }
                (Route::InputAttachment(first), Object::Image(Some(view), _)) => {
                    (bound.input_attachments)
                        .push((*view, first..first.saturating_add(resource.count)));
                }
                _ => {}
            }
            descriptors.extend(descriptor_type(binding.route).map(|ty| (resource, ty, object)));
        }
        bound.lay_out(gpu, &descriptors)?;
        for (resource, ty, object) in descriptors {
            bound.write(gpu, resource, ty, object);
        }
        Ok(bound)
    }

    fn lay_out(&mut self, gpu: &Gpu, descriptors: &[(&Resource, Type, &Object)]) -> Result<()> {
        let (device, limits) = (&gpu.device, &gpu.limits);
        let (size, most) = (
            self.push_constants.len() as u32,
            limits.max_push_constants_size,
        );
        if size > most {
            return Err(format!(
                "its push constants take {size} bytes, and ANV has {most}"
            ));
        }
        let last = descriptors.iter().map(|(own, ..)| own.set).max();
        let most = limits.max_bound_descriptor_sets;
        if let Some(last) = last.filter(|&last| last >= most) {
            return Err(format!(
                "it uses descriptor set {last}, and ANV has {most} sets"
            ));
        }
        let mut layouts = Vec::new();
        for set in 0..last.map_or(0, |last| last + 1) {
            let members = descriptors.iter().filter(|(own, ..)| own.set == set);
            let members = members.map(|&(resource, ty, _)| {
                let binding = vk::DescriptorSetLayoutBinding::default()
                    .binding(resource.binding)
                    .descriptor_type(ty)
                    .descriptor_count(resource.count)
                    .stage_flags(self.stages);
                let descriptor_count = resource.count;
                (
                    binding,
                    vk::DescriptorPoolSize {
                        ty,
                        descriptor_count,
                    },
                )
            });
            let (bindings, sizes): (Vec<_>, Vec<_>) = members.unzip();
            let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let pool = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            // SAFETY: the structures outlive the calls, and the pool has room for the one set.
            unsafe {
                let layout = [device
                    .create_descriptor_set_layout(&layout, None)
                    .to("lay out a descriptor set")?];
                let pool = device
                    .create_descriptor_pool(&pool, None)
                    .to("make a descriptor pool")?;
                let info = vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(pool)
                    .set_layouts(&layout);
                self.sets.extend(
                    device
                        .allocate_descriptor_sets(&info)
                        .to("make a descriptor set")?,
                );
                layouts.extend(layout);
            }
        }
        let range = vk::PushConstantRange::default()
            .stage_flags(self.stages)
            .size(size);
        let ranges = Vec::from_iter((size > 0).then_some(range));
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&layouts)
            .push_constant_ranges(&ranges);
        // SAFETY: the layouts are this device's, and within its limits.
        self.layout =
            unsafe { device.create_pipeline_layout(&info, None) }.to("lay out the pipeline")?;
        Ok(())
    }

    /// Gives every element of a resource the same object.
    fn write(&self, gpu: &Gpu, resource: &Resource, ty: Type, object: &Object) {
        let count = resource.count as usize;
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[resource.set as usize])
            .dst_binding(resource.binding)
            .descriptor_type(ty);
        // SAFETY: the set has this binding, with this type and this many elements.
        let update = |write: vk::WriteDescriptorSet| unsafe {
            gpu.device.update_descriptor_sets(&[write], &[])
        };
        match *object {
            Object::Buffer(buffer) => {
                let info = vk::DescriptorBufferInfo::default().buffer(buffer.handle);
                update(write.buffer_info(&vec![info.range(vk::WHOLE_SIZE); count]));
            }
            Object::TexelBuffer(view) => update(write.texel_buffer_view(&vec![view; count])),
            Object::Image(view, sampler) => {
                let info = vk::DescriptorImageInfo::default().sampler(sampler);
                let info = view.map_or(info, |view| {
                    info.image_view(view.handle).image_layout(view.layout)
                });
                update(write.image_info(&vec![info; count]));
            }
        }
    }

    pub fn bind(
        &self,
        gpu: &Gpu,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        pipeline: vk::Pipeline,
    ) {
        let device = &gpu.device;
        // SAFETY: the commands are being recorded, and the pipeline was made with this layout.
        unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &self.sets, &[]);
            }
            if !self.push_constants.is_empty() {
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    self.stages,
                    0,
                    &self.push_constants,
                );
            }
        }
    }
}
