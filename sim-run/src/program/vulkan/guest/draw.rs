//! Makes the graphics pipeline and its render pass, and draws.

use ash::vk;
use eusim_core::state::Stage;

use super::descriptors::Bound;
use super::device::{Explain, Gpu};
use super::memory::View;
use super::supplied::{Supply, needs_mesh};
use super::vertices::Vertices;
use super::{Result, Shaders};
use crate::program::data::Draw;
use crate::program::format::Format;
use crate::program::vulkan::{Pipeline, Primitive};

/// More input attachments than any render pass has.
const MOST_INPUT_ATTACHMENTS: u32 = 256;

struct Pass {
    handle: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl Pass {
    /// `outputs` are the render targets, and then the depth buffer if there is one.
    fn new(
        gpu: &Gpu,
        bound: &Bound,
        outputs: &[View],
        targets: usize,
        [width, height]: [u32; 2],
    ) -> Result<Self> {
        let inputs = bound.input_attachments.iter().map(|(view, _)| view);
        let views: Vec<_> = outputs.iter().chain(inputs).collect();
        let reference = |index: usize| vk::AttachmentReference {
            attachment: index as u32,
            layout: views[index].layout,
        };
        let read: Vec<_> = (0..MOST_INPUT_ATTACHMENTS)
            .map(|index| {
                bound
                    .input_attachments
                    .iter()
                    .position(|(_, own)| own.contains(&index))
            })
            .collect();
        let unused = vk::AttachmentReference::default().attachment(vk::ATTACHMENT_UNUSED);
        let read = read[..read
            .iter()
            .rposition(Option::is_some)
            .map_or(0, |last| last + 1)]
            .iter();
        let read = Vec::from_iter(
            read.map(|own| own.map_or(unused, |own| reference(outputs.len() + own))),
        );
        let written: Vec<_> = (0..outputs.len()).map(reference).collect();
        let subpass = vk::SubpassDescription::default()
            .input_attachments(&read)
            .color_attachments(&written[..targets]);
        let subpasses = [written
            .get(targets)
            .map_or(subpass, |depth| subpass.depth_stencil_attachment(depth))];
        // Each attachment is loaded and stored in the layout that it has, so the pass adds no work.
        let attachments = Vec::from_iter(views.iter().map(|view| {
            vk::AttachmentDescription::default()
                .format(view.format)
                .samples(view.samples)
                .initial_layout(view.layout)
                .final_layout(view.layout)
        }));
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        let handles: Vec<_> = views.iter().map(|view| view.handle).collect();
        // SAFETY: the structures outlive the calls, and each view is as large as the framebuffer.
        unsafe {
            let handle = gpu
                .device
                .create_render_pass(&info, None)
                .to("make a render pass")?;
            let info = vk::FramebufferCreateInfo::default()
                .render_pass(handle)
                .attachments(&handles)
                .width(width)
                .height(height)
                .layers(1);
            let framebuffer = gpu
                .device
                .create_framebuffer(&info, None)
                .to("make a framebuffer")?;
            Ok(Self {
                handle,
                framebuffer,
            })
        }
    }
}

fn topology(primitive: Primitive) -> vk::PrimitiveTopology {
    use vk::PrimitiveTopology as Topology;
    match primitive {
        Primitive::Point => Topology::POINT_LIST,
        Primitive::Line => Topology::LINE_LIST,
        Primitive::LineWithAdjacency => Topology::LINE_LIST_WITH_ADJACENCY,
        Primitive::Triangle => Topology::TRIANGLE_LIST,
        Primitive::TriangleWithAdjacency => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
        Primitive::Patch => Topology::PATCH_LIST,
    }
}

fn area([width, height]: [u32; 2]) -> vk::Rect2D {
    vk::Extent2D { width, height }.into()
}

fn graphics_pipeline(
    gpu: &Gpu,
    supply: &Supply,
    stages: &[vk::PipelineShaderStageCreateInfo],
    bound: &Bound,
    pass: &Pass,
) -> Result<vk::Pipeline> {
    let Supply {
        pipeline,
        draw,
        vertices,
        ..
    } = *supply;
    let buffers = [vk::VertexInputBindingDescription::default().stride(vertices.stride)];
    let fetch = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&vertices.attributes);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology(pipeline.primitive));
    let patches = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(draw.patch_vertices.into());
    let [width, height] = draw.size.map(|side| side as f32);
    let viewport = vk::Viewport::default()
        .width(width)
        .height(height)
        .max_depth(1.0);
    let (viewports, scissors) = ([viewport], [area(draw.size)]);
    let viewports = vk::PipelineViewportStateCreateInfo::default()
        .viewports(&viewports)
        .scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(!pipeline.has(Stage::Fs))
        .line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    // A channel that the shader has no output for would get an undefined value.
    let targets = Vec::from_iter((0..draw.targets.len() as u32).map(|location| {
        let outputs = pipeline
            .outputs
            .iter()
            .filter(|own| own.location == location);
        let channels = outputs.fold(0, |all, own| all | ((1 << own.rows) - 1) << own.component);
        vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::from_raw(channels))
    }));
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&fetch)
        .input_assembly_state(&assembly)
        .tessellation_state(&patches)
        .viewport_state(&viewports)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(bound.layout)
        .render_pass(pass.handle);
    // SAFETY: the structures outlive the call. A module that is not valid may crash the driver, and
    // with it only this process, which the host reports.
    let made =
        unsafe { (gpu.device).create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(made.map_err(|(_, code)| code).to("compile it")?[0])
}

pub fn draw(
    gpu: &Gpu,
    pipeline: &Pipeline,
    shaders: &Shaders,
    bound: &Bound,
    draw: &Draw,
    label: &str,
) -> Result<()> {
    let vertices = Vertices::new(pipeline, draw.positions.len() as u32);
    let most = gpu.limits.max_vertex_input_attributes;
    if !needs_mesh(pipeline) && vertices.attributes.iter().any(|own| own.location >= most) {
        return Err(format!(
            "its inputs take more than the {most} vertex attributes that ANV has"
        ));
    }
    let buffer = gpu.buffer(&vertices.bytes(draw), 0)?;
    let supply = Supply {
        pipeline,
        draw,
        vertices: &vertices,
        vertex_address: buffer.address,
        payload: bound.payload,
    };
    let mut stages = shaders.stages();
    for (stage, module) in supply.stages() {
        stages.push(gpu.stage(stage, &module)?);
    }
    // The hardware starts no fragment shader whose only results are a depth and a mask that go nowhere.
    let has_depth = pipeline.writes_depth || pipeline.has(Stage::Fs) && draw.targets.is_empty();
    let depth = Format::named(Format::DEPTH).filter(|_| has_depth);
    let outputs = gpu.submit(|commands| {
        let formats = draw.targets.iter().copied().chain(depth);
        let views = formats.map(|format| gpu.attachment(commands, format, draw.size));
        views.collect::<Result<Vec<_>>>()
    })?;
    let pass = Pass::new(gpu, bound, &outputs, draw.targets.len(), draw.size)?;
    let handle = graphics_pipeline(gpu, &supply, &stages, bound, &pass)?;
    gpu.name(handle, label)?;
    let groups = match pipeline.entries[0].0 {
        Stage::Mesh if bound.payload.is_some() => Some([1; 3]),
        Stage::Task | Stage::Mesh => Some(draw.groups),
        _ => needs_mesh(pipeline).then_some([vertices.count / 3, 1, 1]),
    };
    let begin = vk::RenderPassBeginInfo::default()
        .render_pass(pass.handle)
        .framebuffer(pass.framebuffer)
        .render_area(area(draw.size));
    let device = &gpu.device;
    // SAFETY: the commands are being recorded, and all that the draw needs is bound before it. A device
    // that has compiled a mesh shader has their extension.
    gpu.submit(|commands| unsafe {
        device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
        bound.bind(gpu, commands, vk::PipelineBindPoint::GRAPHICS, handle);
        if let Some([x, y, z]) = groups {
            ash::ext::mesh_shader::Device::new(&gpu.instance, device)
                .cmd_draw_mesh_tasks(commands, x, y, z);
        } else {
            device.cmd_bind_vertex_buffers(commands, 0, &[buffer.handle], &[0]);
            device.cmd_draw(commands, vertices.count, 1, 0, 0);
        }
        device.cmd_end_render_pass(commands);
        Ok(())
    })
}
