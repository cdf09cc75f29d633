//! Buffers and images, with their contents.

use ash::vk;

use super::Result;
use super::device::{Explain, Gpu};
use crate::program::data::Texels;
use crate::program::format::Format;
use crate::program::interface::{Dimension, Image};

/// The bytes of zeros after a buffer, for an index that is made up and goes a little too far.
const SLACK: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub address: u64,
    pub size: usize,
    mapped: *mut u8,
}

impl Buffer {
    /// The dwords that hold the first `size` bytes.
    pub fn read(&self, size: u32) -> Vec<u8> {
        let size = (size as usize).next_multiple_of(4).min(self.size);
        // SAFETY: the buffer stays mapped, the range is within it, and the GPU is idle.
        unsafe { std::slice::from_raw_parts(self.mapped, size) }.to_vec()
    }

    /// What lies past the buffer's end is left out.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        if let Some(room) = self.size.checked_sub(offset) {
            // SAFETY: the buffer stays mapped, the range is within it, and the GPU is idle.
            unsafe { (self.mapped.add(offset)).copy_from(bytes.as_ptr(), bytes.len().min(room)) }
        }
    }
}

#[derive(Clone, Copy)]
pub struct View {
    pub handle: vk::ImageView,
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
    pub layout: vk::ImageLayout,
}

pub fn vk_format(format: Format) -> vk::Format {
    vk::Format::from_raw(format.vulkan())
}

fn aspect(format: Format) -> vk::ImageAspectFlags {
    match format.is_depth() {
        true => vk::ImageAspectFlags::DEPTH,
        false => vk::ImageAspectFlags::COLOR,
    }
}

fn whole(format: Format) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect(format))
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}

/// The first texel, as the colour that a clear takes. A packed format gives mid grey.
fn first_texel(texels: &Texels) -> vk::ClearColorValue {
    let (format, bytes) = (texels.format, &texels.levels[0]);
    let (kind, bits) = format.element().split_at(1);
    let size = bits.parse().unwrap_or(32) / 8;
    let channel = |index: usize| {
        let mut word = [0; 4];
        word[4 - size..].copy_from_slice(bytes.get(index * size..)?.get(..size)?);
        let (high, unused) = (u32::from_le_bytes(word), 32 - 8 * size);
        Some(match (kind, size, format.is_integer()) {
            ("u", 4, false) => 0.5f32.to_bits(),
            ("f", 2, _) => half::f16::from_bits((high >> 16) as u16).to_f32().to_bits(),
            ("u", _, false) => (high as f32 / (u32::MAX << unused) as f32).to_bits(),
            ("i", _, false) => (high.cast_signed() as f32 / i32::MAX as f32).to_bits(),
            ("i", _, true) => (high.cast_signed() >> unused).cast_unsigned(),
            _ => high >> unused,
        })
    };
    let uint32 = std::array::from_fn(|index| channel(index).unwrap_or(0));
    vk::ClearColorValue { uint32 }
}

impl Gpu {
    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        wanted: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        // SAFETY: the handles are this device's, and the structures outlive the calls.
        unsafe {
            let kinds = (self.instance).get_physical_device_memory_properties(self.physical);
            let fits = |&index: &u32| {
                let flags = kinds.memory_types[index as usize].property_flags;
                needs.memory_type_bits >> index & 1 == 1 && flags.contains(wanted)
            };
            let kind = (0..kinds.memory_type_count).find(fits);
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind.ok_or("ANV has no memory that the host can write")?)
                .push_next(&mut flags);
            self.device
                .allocate_memory(&info, None)
                .to("allocate memory")
        }
    }

    /// A buffer for any use. It holds `bytes`, and then zeros up to `least` bytes.
    pub fn buffer(&self, bytes: &[u8], least: usize) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let size = bytes.len().max(least).max(1).next_multiple_of(4);
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(
            Usage::TRANSFER_SRC
                | Usage::UNIFORM_BUFFER
                | Usage::STORAGE_BUFFER
                | Usage::UNIFORM_TEXEL_BUFFER
                | Usage::STORAGE_TEXEL_BUFFER
                | Usage::VERTEX_BUFFER
                | Usage::SHADER_DEVICE_ADDRESS,
        );
        let host = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = &self.device;
        // SAFETY: the handles are this device's, and the memory is new, mappable and large enough.
        let buffer = unsafe {
            let handle = device.create_buffer(&info, None).to("make a buffer")?;
            let mut needs = device.get_buffer_memory_requirements(handle);
            needs.size += SLACK;
            let memory = self.allocate(needs, host)?;
            device
                .bind_buffer_memory(handle, memory, 0)
                .to("bind a buffer")?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
            let address = vk::BufferDeviceAddressInfo::default().buffer(handle);
            Buffer {
                handle,
                address: device.get_buffer_device_address(&address),
                size,
                mapped: mapped.to("map a buffer")?.cast(),
            }
        };
        buffer.write(0, bytes);
        Ok(buffer)
    }

    pub fn texel_buffer(&self, texels: &Texels) -> Result<vk::BufferView> {
        let info = vk::BufferViewCreateInfo::default()
            .buffer(self.buffer(&texels.levels[0], 0)?.handle)
            .format(vk_format(texels.format))
            .range(vk::WHOLE_SIZE);
        // SAFETY: the buffer is this device's, and is bound.
        unsafe { self.device.create_buffer_view(&info, None) }.to("make a texel buffer")
    }

    fn image(
        &self,
        info: vk::ImageCreateInfo,
        format: Format,
        kind: vk::ImageViewType,
    ) -> Result<(vk::Image, vk::ImageView)> {
        let (info, device) = (info.format(vk_format(format)), &self.device);
        // SAFETY: the handles are this device's, and the image is of a kind that the device supports.
        unsafe {
            let most = self.instance.get_physical_device_image_format_properties(
                self.physical,
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                info.flags,
            );
            let is_supported = most.is_ok_and(|most| {
                most.sample_counts.contains(info.samples)
                    && info.extent.width.max(info.extent.height) <= most.max_extent.width
                    && info.extent.depth.max(info.array_layers)
                        <= most.max_extent.depth.max(most.max_array_layers)
            });
            if !is_supported {
                return Err(format!("ANV has no such image in {}", format.name()));
            }
            let image = device.create_image(&info, None).to("make an image")?;
            let needs = device.get_image_memory_requirements(image);
            let memory = self.allocate(needs, Default::default())?;
            device
                .bind_image_memory(image, memory, 0)
                .to("bind an image")?;
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(kind)
                .format(info.format)
                .subresource_range(whole(format));
            Ok((
                image,
                device.create_image_view(&view, None).to("view an image")?,
            ))
        }
    }

    fn transition(
        &self,
        commands: vk::CommandBuffer,
        image: vk::Image,
        format: Format,
        layouts: [vk::ImageLayout; 2],
    ) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(layouts[0])
            .new_layout(layouts[1])
            .image(image)
            .subresource_range(whole(format));
        // SAFETY: the commands are being recorded, and the image is bound.
        unsafe {
            (self.device).cmd_pipeline_barrier(
                commands,
                all,
                all,
                Default::default(),
                &[],
                &[],
                &[barrier],
            )
        }
    }

    /// A render target or a depth buffer.
    pub fn attachment(
        &self,
        commands: vk::CommandBuffer,
        format: Format,
        [width, height]: [u32; 2],
    ) -> Result<View> {
        let (usage, layout) = match format.is_depth() {
            true => (
                vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
                vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            ),
            false => (
                vk::ImageUsageFlags::COLOR_ATTACHMENT,
                vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
            ),
        };
        let (samples, depth) = (vk::SampleCountFlags::TYPE_1, 1);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .extent(vk::Extent3D {
                width,
                height,
                depth,
            })
            .mip_levels(1)
            .array_layers(1)
            .samples(samples)
            .usage(usage);
        let (image, handle) = self.image(info, format, vk::ImageViewType::TYPE_2D)?;
        self.transition(
            commands,
            image,
            format,
            [vk::ImageLayout::UNDEFINED, layout],
        );
        let format = vk_format(format);
        Ok(View {
            handle,
            format,
            samples,
            layout,
        })
    }

    /// An image for a descriptor, which `commands` fill.
    pub fn filled(
        &self,
        commands: vk::CommandBuffer,
        declared: &Image,
        texels: &Texels,
        usage: vk::ImageUsageFlags,
    ) -> Result<View> {
        use vk::{ImageLayout as Layout, ImageType as Type, ImageViewType as Kind};
        let (format, [width, height, slices]) = (texels.format, texels.size);
        let (image_type, kinds) = match declared.dimension {
            Dimension::D1 => (Type::TYPE_1D, [Kind::TYPE_1D, Kind::TYPE_1D_ARRAY]),
            Dimension::D3 => (Type::TYPE_3D, [Kind::TYPE_3D; 2]),
            Dimension::Cube => (Type::TYPE_2D, [Kind::CUBE, Kind::CUBE_ARRAY]),
            _ => (Type::TYPE_2D, [Kind::TYPE_2D, Kind::TYPE_2D_ARRAY]),
        };
        let (depth, layers) = if image_type == Type::TYPE_3D {
            (slices, 1)
        } else {
            (1, slices)
        };
        let (samples, levels) = match declared.is_multisampled {
            true => (vk::SampleCountFlags::TYPE_4, 1),
            false => (vk::SampleCountFlags::TYPE_1, texels.levels.len() as u32),
        };
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .extent(vk::Extent3D {
                width,
                height,
                depth,
            })
            .mip_levels(levels)
            .array_layers(layers)
            .samples(samples)
            .usage(usage | vk::ImageUsageFlags::TRANSFER_DST);
        if declared.dimension == Dimension::Cube {
            info.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let (image, handle) = self.image(info, format, kinds[usize::from(declared.is_array)])?;
        let writable = Layout::TRANSFER_DST_OPTIMAL;
        self.transition(commands, image, format, [Layout::UNDEFINED, writable]);
        for (level, bytes) in (0..levels).zip(&texels.levels) {
            let [width, height, depth] = [width, height, depth].map(|side| (side >> level).max(1));
            let part = vk::ImageSubresourceLayers::default()
                .aspect_mask(aspect(format))
                .mip_level(level)
                .layer_count(layers);
            let copy = vk::BufferImageCopy::default()
                .image_subresource(part)
                .image_extent(vk::Extent3D {
                    width,
                    height,
                    depth,
                });
            let (device, colour, all) = (&self.device, first_texel(texels), [whole(format)]);
            // SAFETY: the commands are being recorded, and the buffer holds the whole level.
            unsafe {
                if !declared.is_multisampled {
                    let source = self.buffer(bytes, 0)?.handle;
                    device.cmd_copy_buffer_to_image(commands, source, image, writable, &[copy]);
                } else if format.is_depth() {
                    let value = vk::ClearDepthStencilValue::default().depth(colour.float32[0]);
                    device.cmd_clear_depth_stencil_image(commands, image, writable, &value, &all);
                } else {
                    device.cmd_clear_color_image(commands, image, writable, &colour, &all);
                }
            }
        }
        let layout = match usage.contains(vk::ImageUsageFlags::STORAGE) {
            true => Layout::GENERAL,
            false => Layout::SHADER_READ_ONLY_OPTIMAL,
        };
        self.transition(commands, image, format, [writable, layout]);
        let format = vk_format(format);
        Ok(View {
            handle,
            format,
            samples,
            layout,
        })
    }

    pub fn sampler(&self, compares: bool, filters: bool) -> Result<vk::Sampler> {
        let (filter, between_levels) = match filters {
            true => (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
            false => (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST),
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(between_levels)
            .compare_enable(compares)
            .compare_op(vk::CompareOp::LESS_OR_EQUAL)
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: the structure is complete.
        unsafe { self.device.create_sampler(&info, None) }.to("make a sampler")
    }
}
