//! The Vulkan program that gives ANV a pipeline, and draws or dispatches once.

mod builder;
mod descriptors;
mod device;
mod draw;
mod memory;
mod supplied;
mod vertices;

use std::ffi::CString;

use ash::vk;
use eusim_core::state::Stage;
use itertools::Itertools;

use super::Pipeline;
use crate::program::data::{Data, Work};
use crate::program::interface::Interface;
use descriptors::Bound;
use device::{Explain, Gpu, take_messages};

type Result<T> = std::result::Result<T, String>;

/// The last work that this gives the GPU is the user's draw or dispatch, in a pipeline named `label`.
pub fn run(pipeline: &Pipeline, interface: &Interface, data: &Data, label: &str) -> Result<()> {
    let gpu = &Gpu::open()?;
    gpu.check_capabilities(pipeline)?;
    if let Some(size) = interface.local_size {
        gpu.check_workgroup(size, pipeline.subgroup_size)?;
    }
    let flags = pipeline.entries.iter().map(|&(stage, _)| stage_flag(stage));
    let flags = flags.fold(vk::ShaderStageFlags::empty(), |all, own| all | own);
    let bound =
        gpu.submit(|commands| Bound::new(gpu, commands, pipeline, interface, data, flags))?;

    let constants = pipeline.constants.iter();
    let values: Vec<_> = constants
        .clone()
        .flat_map(|own| own.bits.to_le_bytes())
        .collect();
    let entries =
        Vec::from_iter(
            (0..)
                .zip(constants)
                .map(|(index, own)| vk::SpecializationMapEntry {
                    constant_id: own.id,
                    offset: 8 * index,
                    size: own.size as usize,
                }),
        );
    let shaders = Shaders {
        module: gpu.module(&pipeline.module)?,
        entries: Vec::from_iter(
            pipeline
                .entries
                .iter()
                .map(|(stage, name)| (*stage, CString::new(name.as_str()).unwrap_or_default())),
        ),
        constants: vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&values),
        subgroup_size: pipeline.subgroup_size.map(|lanes| {
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(lanes)
        }),
    };
    let [x, y, z] = match &data.work {
        Work::Draw(draw) => return draw::draw(gpu, pipeline, &shaders, &bound, draw, label),
        Work::Dispatch(groups) => *groups,
    };
    let handle = gpu.compute_pipeline(shaders.stages()[0], bound.layout)?;
    gpu.name(handle, label)?;
    gpu.submit(|commands| {
        bound.bind(gpu, commands, vk::PipelineBindPoint::COMPUTE, handle);
        // SAFETY: the commands are being recorded, and the pipeline and its resources are bound.
        unsafe { gpu.device.cmd_dispatch(commands, x, y, z) };
        Ok(())
    })
}

/// The user's stages.
struct Shaders<'a> {
    module: vk::ShaderModule,
    entries: Vec<(Stage, CString)>,
    constants: vk::SpecializationInfo<'a>,
    subgroup_size: Option<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'a>>,
}

impl Shaders<'_> {
    fn stages(&self) -> Vec<vk::PipelineShaderStageCreateInfo<'_>> {
        let stages = self.entries.iter().map(|(stage, name)| {
            let mut info = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage_flag(*stage))
                .module(self.module)
                .name(name)
                .specialization_info(&self.constants);
            if let Some(size) = &self.subgroup_size {
                info.p_next = std::ptr::from_ref(size).cast();
            }
            info
        });
        stages.collect()
    }
}

fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    use vk::ShaderStageFlags as Flags;
    match stage {
        Stage::Vs => Flags::VERTEX,
        Stage::Tcs => Flags::TESSELLATION_CONTROL,
        Stage::Tes => Flags::TESSELLATION_EVALUATION,
        Stage::Gs => Flags::GEOMETRY,
        Stage::Fs => Flags::FRAGMENT,
        Stage::Cs => Flags::COMPUTE,
        Stage::Task => Flags::TASK_EXT,
        Stage::Mesh => Flags::MESH_EXT,
        Stage::Bs => Flags::CALLABLE_KHR,
    }
}

impl Gpu {
    fn module(&self, words: &[u32]) -> Result<vk::ShaderModule> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the words outlive the call, which only copies them.
        unsafe { self.device.create_shader_module(&info, None) }.to("take the module")
    }

    /// A stage of the guest's own.
    fn stage(
        &self,
        stage: Stage,
        words: &[u32],
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let info = vk::PipelineShaderStageCreateInfo::default().stage(stage_flag(stage));
        Ok(info.module(self.module(words)?).name(c"main"))
    }

    fn compute_pipeline(
        &self,
        stage: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(layout);
        // SAFETY: the structures outlive the call. A module that is not valid may crash the driver, and
        // with it only this process, which the host reports.
        let made = unsafe {
            (self.device).create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Ok(made.map_err(|(_, code)| code).to("compile it")?[0])
    }

    /// Mesa only warns of a capability that it lacks, and may then crash or compile nonsense. So it is
    /// first given an empty shader that declares the same ones.
    fn check_capabilities(&self, pipeline: &Pipeline) -> Result<()> {
        let probe = self.stage(Stage::Cs, &supplied::declaring(&pipeline.capabilities))?;
        // SAFETY: an empty layout is valid.
        let layout = unsafe {
            self.device
                .create_pipeline_layout(&Default::default(), None)
        };
        let refusal = self
            .compute_pipeline(probe, layout.to("lay out a pipeline")?)
            .err();
        let said = take_messages().into_iter().chain(refusal).join("\n");
        let named = said.split("SPIR-V capability: ").skip(1);
        let named = named.filter_map(|rest| rest.split_whitespace().next());
        let mut lacking =
            Vec::from_iter(named.map(|name| name.trim_start_matches("SpvCapability")));
        let is_mesh = pipeline.has(Stage::Task)
            || pipeline.has(Stage::Mesh)
            || supplied::needs_mesh(pipeline);
        lacking.extend((is_mesh && !self.has_mesh_shaders).then_some("MeshShadingEXT"));
        match lacking.iter().unique().join(", ") {
            names if names.is_empty() => Ok(()),
            names => Err(format!(
                "it needs a SPIR-V capability that this ANV lacks on this platform: {names}"
            )),
        }
    }

    fn check_workgroup(&self, size: [u32; 3], lanes: Option<u32>) -> Result<()> {
        let (invocations, own) = (size.iter().product::<u32>(), &self.subgroups);
        let (narrowest, widest) = (own.min_subgroup_size, own.max_subgroup_size);
        if lanes.is_some_and(|lanes| !(narrowest..=widest).contains(&lanes)) {
            return Err(format!(
                "`shader.simd` is from {narrowest} to {widest} on this platform"
            ));
        }
        let most = own.max_compute_workgroup_subgroups * lanes.unwrap_or(widest);
        let most = most.min(self.limits.max_compute_work_group_invocations);
        let width = lanes.map_or(String::new(), |lanes| format!(" at SIMD{lanes}"));
        match invocations <= most {
            true => Ok(()),
            false => Err(format!(
                "its workgroup has {invocations} invocations, and ANV allows {most}{width}"
            )),
        }
    }
}
