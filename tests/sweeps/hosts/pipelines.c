/* pipelines SPIRV: dispatches three pipelines, all of the entry point `blur` of one module's code. The first is
 * named "first pass", the second has a module of its own that is named "blur.comp", and the third has no name. */
#include <stdio.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

int main(int count, char **words)
{
    static uint32_t code[4096];
    size_t size = fread(code, 1, sizeof code, fopen(words[count - 1], "rb"));

    VkInstance instance;
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .enabledExtensionCount = 1,
                                          .ppEnabledExtensionNames = (const char *[]){"VK_EXT_debug_utils"}};
    VkPhysicalDevice physical;
    if (vkCreateInstance(&instance_info, NULL, &instance) || vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) < 0)
        return 1;
    VkDevice device;
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){0}};
    vkCreateDevice(physical, &(VkDeviceCreateInfo){TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues},
                   NULL, &device);
    PFN_vkSetDebugUtilsObjectNameEXT name = (void *)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT");

    VkShaderModule modules[2];
    for (int i = 0; i < 2; i++)
        vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code},
                             NULL, &modules[i]);
    name(device, &(VkDebugUtilsObjectNameInfoEXT){TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL, VK_OBJECT_TYPE_SHADER_MODULE,
                                                  (uint64_t)modules[1], "blur.comp"});
    VkPipelineLayout layout;
    vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO)}, NULL, &layout);
    VkComputePipelineCreateInfo infos[3];
    for (int i = 0; i < 3; i++)
        infos[i] = (VkComputePipelineCreateInfo){
            TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
            .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = modules[i % 2],
                      .pName = "blur"}};
    VkPipeline pipelines[3];
    if (vkCreateComputePipelines(device, VK_NULL_HANDLE, 3, infos, NULL, pipelines))
        return 1;
    name(device, &(VkDebugUtilsObjectNameInfoEXT){TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL, VK_OBJECT_TYPE_PIPELINE,
                                                  (uint64_t)pipelines[0], "first pass"});

    VkCommandPool pool;
    vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &pool);
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo allocation = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
    vkAllocateCommandBuffers(device, &allocation, &commands);
    vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)});
    for (int i = 0; i < 3; i++) {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[i]);
        vkCmdDispatch(commands, 1, 1, 1);
    }
    vkEndCommandBuffer(commands);
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    vkQueueSubmit(queue, 1, &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, NULL);
    return vkQueueWaitIdle(queue);
}
