/* What the Vulkan hosts share. They leave their objects for the process's end to free. */
#include <vulkan/vulkan.h>

#include "host.h"

#define VK(call) REQUIRE((call) == VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
/* An extension's function. */
#define CALL(gpu, name) ((PFN_##name)vkGetDeviceProcAddr((gpu).device, #name))

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queues[WORKERS];
    uint32_t queue_count;
    VkCommandPool pool;
    /* What an extension adds to those of every buffer. */
    VkBufferUsageFlags buffer_uses;
    bool doubles, float_atomic_add, matrices;
};

struct buffer {
    VkBuffer handle;
    uint32_t *words;
};

/* Opens the first device with every feature that it has, and with up to three more extensions. `more` is the chain of
 * their features. */
static inline struct gpu open_gpu_with(const char *const *names, uint32_t count, void *more)
{
    struct gpu gpu = {0};
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application},
                        NULL, &gpu.instance));
    REQUIRE(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical) >= 0 && gpu.physical);

    /* VkPhysicalDeviceCooperativeMatrixFeaturesKHR is newer than Debian 12's headers. */
    struct {
        VkStructureType sType;
        void *pNext;
        VkBool32 supported, robust;
    } matrices = {1000506000, more};
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics = {TYPE(PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT), &matrices};
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT bounds = {TYPE(PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT), &atomics};
    VkPhysicalDeviceVulkan13Features v13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &bounds};
    VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
    VkPhysicalDeviceVulkan11Features v11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &v12};
    VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), &v11};
    vkGetPhysicalDeviceFeatures2(gpu.physical, &features);
    gpu.doubles = features.features.shaderFloat64;
    gpu.float_atomic_add = atomics.shaderBufferFloat32AtomicAdd;
    gpu.matrices = matrices.supported;

    VkQueueFamilyProperties family;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &(uint32_t){1}, &family);
    gpu.queue_count = family.queueCount < WORKERS ? 1 : WORKERS;
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = gpu.queue_count,
                                      .pQueuePriorities = (float[WORKERS]){0}};
    const char *extensions[6] = {"VK_EXT_shader_atomic_float", "VK_EXT_shader_atomic_float2", "VK_KHR_cooperative_matrix"};
    for (uint32_t i = 0; i < count; i++)
        extensions[2 + gpu.matrices + i] = names[i];
    VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO), &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues,
                                 .enabledExtensionCount = 2 + gpu.matrices + count, .ppEnabledExtensionNames = extensions};
    VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
    for (uint32_t i = 0; i < gpu.queue_count; i++)
        vkGetDeviceQueue(gpu.device, 0, i, &gpu.queues[i]);
    VK(vkCreateCommandPool(gpu.device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &gpu.pool));
    return gpu;
}

static inline struct gpu open_gpu(void)
{
    return open_gpu_with(NULL, 0, NULL);
}

static inline VkDeviceMemory allocate(const struct gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &kinds);
    uint32_t kind = 0;
    while (!(needs.memoryTypeBits >> kind & 1) || (kinds.memoryTypes[kind].propertyFlags & flags) != flags)
        REQUIRE(++kind < kinds.memoryTypeCount);
    VkMemoryAllocateFlagsInfo address = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO), .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkDeviceMemory memory;
    VK(vkAllocateMemory(gpu->device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), &address, needs.size, kind}, NULL, &memory));
    return memory;
}

/* A mapped buffer for any use, which holds `contents`, or zeros. */
static inline struct buffer make_buffer(const struct gpu *gpu, size_t size, const void *contents)
{
    struct buffer buffer;
    VkBufferUsageFlags core_uses = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size,
                               .usage = core_uses | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | gpu->buffer_uses};
    VK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkDeviceMemory memory = allocate(gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    VK(vkBindBufferMemory(gpu->device, buffer.handle, memory, 0));
    VK(vkMapMemory(gpu->device, memory, 0, size, 0, (void **)&buffer.words));
    contents ? memcpy(buffer.words, contents, size) : memset(buffer.words, 0, size);
    return buffer;
}

static inline VkCommandBuffer begin_commands(const struct gpu *gpu)
{
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu->pool, .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(gpu->device, &info, &commands));
    VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    return commands;
}

/* Orders everything before it, the host's accesses too, against everything after it. */
static inline void barrier(VkCommandBuffer commands)
{
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkMemoryBarrier memory = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0, NULL);
}

static inline void run_commands(const struct gpu *gpu, VkCommandBuffer commands)
{
    barrier(commands);
    VK(vkEndCommandBuffer(commands));
    VK(vkQueueSubmit(gpu->queues[0], 1, &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, NULL));
    VK(vkQueueWaitIdle(gpu->queues[0]));
}

struct image {
    VkImage handle;
    VkImageView view;
    const struct image_shape *shape;
};

/* The copy of one level, to or from the buffer's words from `first` on. */
static inline VkBufferImageCopy level_copy(const struct image_shape *shape, uint32_t level, uint32_t first)
{
    uint32_t depth = shape->kind == VOLUME ? shape->depth : 1;
    return (VkBufferImageCopy){4 * first, .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, shape->depth / depth},
                               .imageExtent = {shape->width >> level, shape->height >> level, depth}};
}

/* An image in the general layout. Its levels' texels start 512 words apart in `texels`, if any. */
static inline struct image make_image(const struct gpu *gpu, VkCommandBuffer commands, const struct image_shape *shape,
                                      VkFormat format, VkImageUsageFlags usage, VkBuffer texels)
{
    struct image image = {.shape = shape};
    VkBufferImageCopy whole = level_copy(shape, 0, 0);
    VkImageCreateInfo info = {
        TYPE(IMAGE_CREATE_INFO), .flags = shape->kind == CUBE ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = shape->kind == VOLUME ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D, .format = format, .extent = whole.imageExtent,
        .mipLevels = shape->levels, .arrayLayers = whole.imageSubresource.layerCount, .samples = shape->samples ? shape->samples : 1,
        .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VK(vkCreateImage(gpu->device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &needs);
    VK(vkBindImageMemory(gpu->device, image.handle, allocate(gpu, needs, 0), 0));

    VkImageViewType kinds[] = {VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_3D, VK_IMAGE_VIEW_TYPE_2D_ARRAY, VK_IMAGE_VIEW_TYPE_CUBE};
    VkImageAspectFlags aspect = usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageSubresourceRange all = {aspect, 0, info.mipLevels, 0, info.arrayLayers};
    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = image.handle, .viewType = kinds[shape->kind],
                                  .format = format, .subresourceRange = all};
    VK(vkCreateImageView(gpu->device, &view, NULL, &image.view));
    VkImageMemoryBarrier layout = {TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image.handle, .subresourceRange = all};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &layout);
    for (uint32_t level = 0; texels && level < shape->levels; level++) {
        VkBufferImageCopy copy = level_copy(shape, level, 512 * level);
        vkCmdCopyBufferToImage(commands, texels, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    }
    barrier(commands);
    return image;
}

static inline void read_image(VkCommandBuffer commands, struct image image, VkBuffer buffer, uint32_t first)
{
    VkBufferImageCopy copy = level_copy(image.shape, 0, first);
    barrier(commands);
    vkCmdCopyImageToBuffer(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &copy);
}

/* A buffer, or an image. A sampled one repeats, and is filtered within and between its levels. */
struct resource {
    VkDescriptorType type;
    VkBuffer buffer;
    VkImageView view;
};

struct bindings {
    VkPipelineLayout layout;
    VkDescriptorSet set;
};

/* Binds each resource at its index, for every stage, beside 128 bytes of push constants. */
static inline struct bindings make_bindings(const struct gpu *gpu, const struct resource *resources, uint32_t count)
{
    struct bindings result;
    VkDescriptorSetLayoutBinding bindings[count];
    VkDescriptorPoolSize sizes[count];
    for (uint32_t i = 0; i < count; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, resources[i].type, 1, VK_SHADER_STAGE_ALL};
        sizes[i] = (VkDescriptorPoolSize){resources[i].type, 1};
    }
    VkDescriptorSetLayout set;
    VkDescriptorPool pool;
    VkSampler sampler;
    VkDevice device = gpu->device;
    VK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                   .bindingCount = count, .pBindings = bindings}, NULL, &set));
    VK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){TYPE(DESCRIPTOR_POOL_CREATE_INFO),
                              .maxSets = 1, .poolSizeCount = count, .pPoolSizes = sizes}, NULL, &pool));
    VK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, pool, 1, &set}, &result.set));
    VK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, 1, &set,
                              1, &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 128}}, NULL, &result.layout));
    VK(vkCreateSampler(device, &(VkSamplerCreateInfo){TYPE(SAMPLER_CREATE_INFO), .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR,
                       .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = VK_LOD_CLAMP_NONE}, NULL, &sampler));
    for (uint32_t i = 0; i < count; i++) {
        VkWriteDescriptorSet write = {
            TYPE(WRITE_DESCRIPTOR_SET), .dstSet = result.set, .dstBinding = i, .descriptorCount = 1, .descriptorType = resources[i].type,
            .pImageInfo = &(VkDescriptorImageInfo){sampler, resources[i].view, VK_IMAGE_LAYOUT_GENERAL},
            .pBufferInfo = &(VkDescriptorBufferInfo){resources[i].buffer, 0, VK_WHOLE_SIZE}};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    return result;
}

static inline VkPipelineShaderStageCreateInfo make_stage(const struct gpu *gpu, VkShaderStageFlagBits stage, struct file code)
{
    VkPipelineShaderStageCreateInfo info = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage, .pName = "main"};
    VK(vkCreateShaderModule(gpu->device, &(VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = code.size, .pCode = code.words},
                            NULL, &info.module));
    return info;
}
