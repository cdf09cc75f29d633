//! Opens ANV with what an application would enable, and keeps what the driver says.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::vk::{self, StructureType as S};

use super::Result;

/// The extensions that give shaders more to do, each with its structure of features if it has one.
/// None changes the code of a shader that does not use it, as those for robustness would.
const EXTENSIONS: [(&CStr, Option<S>); 23] = [
    (c"VK_AMD_texture_gather_bias_lod", None),
    (
        c"VK_EXT_fragment_shader_interlock",
        Some(S::PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT),
    ),
    (c"VK_EXT_post_depth_coverage", None),
    (
        c"VK_EXT_shader_atomic_float",
        Some(S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT),
    ),
    (
        c"VK_EXT_shader_atomic_float2",
        Some(S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT),
    ),
    (c"VK_EXT_shader_stencil_export", None),
    (c"VK_EXT_shader_subgroup_ballot", None),
    (c"VK_EXT_shader_subgroup_vote", None),
    (c"VK_EXT_shader_viewport_index_layer", None),
    (
        c"VK_EXT_transform_feedback",
        Some(S::PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT),
    ),
    (
        c"VK_INTEL_shader_integer_functions2",
        Some(S::PHYSICAL_DEVICE_SHADER_INTEGER_FUNCTIONS_2_FEATURES_INTEL),
    ),
    (
        c"VK_KHR_cooperative_matrix",
        Some(S::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR),
    ),
    (
        c"VK_KHR_fragment_shader_barycentric",
        Some(S::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR),
    ),
    (
        c"VK_KHR_fragment_shading_rate",
        Some(S::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR),
    ),
    (
        c"VK_KHR_shader_clock",
        Some(S::PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR),
    ),
    (
        c"VK_KHR_shader_expect_assume",
        Some(S::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR),
    ),
    (
        c"VK_KHR_shader_float_controls2",
        Some(S::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR),
    ),
    (
        c"VK_KHR_shader_maximal_reconvergence",
        Some(S::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR),
    ),
    (
        c"VK_KHR_shader_quad_control",
        Some(S::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR),
    ),
    (
        c"VK_KHR_shader_subgroup_rotate",
        Some(S::PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR),
    ),
    (
        c"VK_KHR_workgroup_memory_explicit_layout",
        Some(S::PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
    ),
    (
        c"VK_NV_compute_shader_derivatives",
        Some(S::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV),
    ),
    (
        ash::ext::mesh_shader::NAME,
        Some(S::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT),
    ),
];

/// The warnings and errors that the driver has given since they were last taken.
static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Any extension's features, which are a header and some booleans.
#[repr(C)]
struct Features {
    header: vk::BaseOutStructure<'static>,
    booleans: [vk::Bool32; 32],
}

/// An open device. Its objects are left for the end of the process to free.
pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub limits: vk::PhysicalDeviceLimits,
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub has_mesh_shaders: bool,
    pool: vk::CommandPool,
}

unsafe extern "system" fn listen(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, whose message is a C string.
    let message = unsafe { (*data).message_as_c_str() };
    if let (Some(message), Ok(mut said)) = (message, SAID.lock()) {
        said.push(message.to_string_lossy().into_owned());
    }
    vk::FALSE
}

pub fn take_messages() -> Vec<String> {
    (SAID.lock()).map_or(Vec::new(), |mut said| std::mem::take(&mut said))
}

/// Words a failed call, with what the driver said of it.
pub trait Explain<T> {
    fn to(self, action: &str) -> Result<T>;
}

impl<T> Explain<T> for VkResult<T> {
    fn to(self, action: &str) -> Result<T> {
        self.map_err(|code| {
            let said = take_messages().into_iter();
            said.fold(format!("ANV cannot {action} (VK_{code:?})"), |all, own| {
                format!("{all}\n{}", own.trim())
            })
        })
    }
}

fn instance() -> Result<ash::Instance> {
    // SAFETY: the library is Vulkan's loader, and it stays loaded until the process ends.
    let entry = unsafe { ash::Entry::load() }.map_err(|error| {
        format!("Vulkan's loader is missing: {error}; on Debian, install libvulkan1 and mesa-vulkan-drivers")
    })?;
    let entry = Box::leak(Box::new(entry));
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_extension_names(&extensions);
    use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
    let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
        .pfn_user_callback(Some(listen));
    // SAFETY: both structures are complete, and the callback lives as long as the process.
    unsafe {
        let instance = entry.create_instance(&info, None);
        let instance = instance.to("start; on Debian, it is in mesa-vulkan-drivers")?;
        let debug = ash::ext::debug_utils::Instance::new(entry, &instance);
        (debug.create_debug_utils_messenger(&messenger, None)).to("report its messages")?;
        Ok(instance)
    }
}

impl Gpu {
    pub fn open() -> Result<Self> {
        let instance = instance()?;
        // SAFETY: each structure outlives its call. One of `Features` is larger than the structure that
        // its header names, and has the same start.
        unsafe {
            let all = instance
                .enumerate_physical_devices()
                .to("list its devices")?;
            let physical = *all.first().ok_or("ANV does not drive this platform")?;
            let offered = instance.enumerate_device_extension_properties(physical);
            let offered = offered.to("list its extensions")?;
            let is_offered = |name| {
                offered
                    .iter()
                    .any(|own| own.extension_name_as_c_str() == Ok(name))
            };
            let extensions = EXTENSIONS.iter().filter(|(name, _)| is_offered(name));
            let names: Vec<_> = extensions.clone().map(|(name, _)| name.as_ptr()).collect();
            let mut extended = Vec::from_iter(extensions.filter_map(|&(_, s_type)| {
                let (s_type, booleans) = (s_type?, [vk::FALSE; 32]);
                let header = vk::BaseOutStructure {
                    s_type,
                    ..Default::default()
                };
                Some(Features { header, booleans })
            }));
            let mut features = vk::PhysicalDeviceFeatures2::default();
            for own in &mut extended {
                own.header.p_next = features.p_next.cast();
                features.p_next = std::ptr::from_mut(own).cast();
            }
            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = features
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            instance.get_physical_device_features2(physical, &mut features);
            features.features.robust_buffer_access = vk::FALSE;
            // The structure that was pushed last is the first of the chain.
            (*features.p_next.cast::<vk::PhysicalDeviceVulkan13Features>()).robust_image_access =
                vk::FALSE;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&names)
                .push_next(&mut features);
            let device = instance
                .create_device(physical, &info, None)
                .to("open the device")?;
            let pool = device.create_command_pool(&Default::default(), None);
            let mut subgroups = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
            instance.get_physical_device_properties2(physical, &mut properties);
            take_messages();
            Ok(Self {
                limits: properties.properties.limits,
                subgroups,
                has_mesh_shaders: is_offered(ash::ext::mesh_shader::NAME),
                pool: pool.to("make a command pool")?,
                instance,
                physical,
                device,
            })
        }
    }

    /// Records some commands, runs them, and waits for their end.
    pub fn submit<T>(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<T>) -> Result<T> {
        let device = &self.device;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        // SAFETY: the buffer is begun before it is recorded, and ended before it is submitted.
        unsafe {
            let commands = device
                .allocate_command_buffers(&info)
                .to("make a command buffer")?;
            (device.begin_command_buffer(commands[0], &Default::default()))
                .to("record commands")?;
            let result = record(commands[0])?;
            device
                .end_command_buffer(commands[0])
                .to("record commands")?;
            let queue = device.get_device_queue(0, 0);
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            (device.queue_submit(queue, &[submission], vk::Fence::null())).to("submit its work")?;
            device.queue_wait_idle(queue).to("finish its work")?;
            Ok(result)
        }
    }

    pub fn name(&self, pipeline: vk::Pipeline, label: &str) -> Result<()> {
        let label = std::ffi::CString::new(label).unwrap_or_default();
        let info = vk::DebugUtilsObjectNameInfoEXT::default()
            .object_handle(pipeline)
            .object_name(&label);
        let debug = ash::ext::debug_utils::Device::new(&self.instance, &self.device);
        // SAFETY: the pipeline is this device's, and the instance has the extension.
        unsafe { debug.set_debug_utils_object_name(&info) }.to("name the pipeline")
    }
}
