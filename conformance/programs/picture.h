/* What the hosts share that draw into floats and check each pixel themselves. Their arguments are shaders, whose
 * stages are in their names. */
#include "vulkan.h"

enum { WIDTH = 64, HEIGHT = 48, LAYERS = 4 };

typedef float picture[LAYERS][HEIGHT][WIDTH][4];

/* What the shaders' `picture.glsl` takes. `place` has X and Y in pixels, a depth and W. */
struct vertex {
    float place[4], value[4];
};

/* One draw. The chains go into the structures that they are named after. */
struct pass {
    char **shaders;
    VkPrimitiveTopology topology;
    /* They are the vertex buffer, and the storage buffer at binding 0. */
    const void *vertices;
    uint32_t count, stride, first_instance, view_mask, samples;
    /* Without them, the two of `struct vertex`. */
    const VkVertexInputAttributeDescription *attributes;
    uint32_t attribute_count;
    const void *pipeline, *rasterization, *rendering;
    VkPipelineCreateFlags flags;
};

/* Opens the GPU with extensions, or ends the program as skipped if it lacks one. */
static inline struct gpu open_gpu_or_skip(const char *const *names, uint32_t count, void *features)
{
    VkPhysicalDevice physical = open_gpu().physical;
    static VkExtensionProperties offered[512];
    uint32_t offered_count = COUNT(offered), found = 0;
    VK(vkEnumerateDeviceExtensionProperties(physical, NULL, &offered_count, offered));
    for (uint32_t i = 0; i < offered_count * count; i++)
        found += !strcmp(offered[i / count].extensionName, names[i % count]);
    if (found < count)
        exit(SKIPPED);
    return open_gpu_with(names, count, features);
}

static inline VkShaderStageFlagBits stage_of(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return !strcmp(suffix, ".vert")   ? VK_SHADER_STAGE_VERTEX_BIT
           : !strcmp(suffix, ".tesc") ? VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT
           : !strcmp(suffix, ".tese") ? VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT
           : !strcmp(suffix, ".mesh") ? VK_SHADER_STAGE_MESH_BIT_EXT
                                      : VK_SHADER_STAGE_FRAGMENT_BIT;
}

static inline VkPipeline pipeline_of(const struct gpu *gpu, const struct pass *pass, VkPipelineLayout layout)
{
    VkPipelineShaderStageCreateInfo stages[4];
    uint32_t count = 0;
    for (char **path = pass->shaders; *path && count < COUNT(stages); path++)
        stages[count++] = make_stage(gpu, stage_of(*path), read_file(*path));
    VkFormat floats = VK_FORMAT_R32G32B32A32_SFLOAT;
    VkVertexInputAttributeDescription plain[] = {{0, 0, floats, 0}, {1, 0, floats, 16}};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        &(VkPipelineRenderingCreateInfo){TYPE(PIPELINE_RENDERING_CREATE_INFO), pass->pipeline, pass->view_mask, 1, &floats},
        pass->flags, count, stages,
        &(VkPipelineVertexInputStateCreateInfo){
            TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), NULL, 0, 1, &(VkVertexInputBindingDescription){0, pass->stride},
            pass->attributes ? pass->attribute_count : COUNT(plain), pass->attributes ? pass->attributes : plain},
        &(VkPipelineInputAssemblyStateCreateInfo){TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = pass->topology},
        &(VkPipelineTessellationStateCreateInfo){TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = 3},
        &(VkPipelineViewportStateCreateInfo){
            TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1, &(VkViewport){0, 0, WIDTH, HEIGHT, 0, 1}, 1, &(VkRect2D){.extent = {WIDTH, HEIGHT}}},
        &(VkPipelineRasterizationStateCreateInfo){TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), pass->rasterization, .lineWidth = 1},
        &(VkPipelineMultisampleStateCreateInfo){TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = pass->samples},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1, .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}},
        .layout = layout};
    VkPipeline pipeline;
    VK(vkCreateGraphicsPipelines(gpu->device, NULL, 1, &info, NULL, &pipeline));
    return pipeline;
}

/* Draws on zeros. Several samples are averaged. A mesh shader gets a group for each three vertices. */
static inline picture *render(const struct gpu *gpu, struct pass pass)
{
    pass.stride = pass.stride ? pass.stride : sizeof(struct vertex);
    pass.samples = pass.samples ? pass.samples : 1;
    VkCommandBuffer commands = begin_commands(gpu);
    struct image_shape shape = {ARRAY, .width = WIDTH, HEIGHT, pass.view_mask ? LAYERS : 1, 1}, sampled = shape;
    sampled.samples = pass.samples;
    struct image colour = make_image(gpu, commands, &shape, VK_FORMAT_R32G32B32A32_SFLOAT, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, NULL);
    VkRenderingAttachmentInfo target = {TYPE(RENDERING_ATTACHMENT_INFO), .imageView = colour.view, VK_IMAGE_LAYOUT_GENERAL,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    if (pass.samples > 1) {
        target.imageView = make_image(gpu, commands, &sampled, VK_FORMAT_R32G32B32A32_SFLOAT, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, NULL).view;
        target.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        target.resolveImageView = colour.view;
        target.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
    /* A view that is not drawn is not cleared either. */
    vkCmdClearColorImage(commands, colour.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){0}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, shape.depth});
    barrier(commands);
    VkBuffer vertices = make_buffer(gpu, pass.count * pass.stride, pass.vertices).handle;
    struct bindings bindings = make_bindings(gpu, &(struct resource){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, vertices}, 1);

    vkCmdBeginRendering(commands, &(VkRenderingInfo){TYPE(RENDERING_INFO), pass.rendering, 0, {.extent = {WIDTH, HEIGHT}}, 1, pass.view_mask, 1, &target});
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_of(gpu, &pass, bindings.layout));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, bindings.layout, 0, 1, &bindings.set, 0, NULL);
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &(VkDeviceSize){0});
    if (stage_of(*pass.shaders) == VK_SHADER_STAGE_MESH_BIT_EXT)
        CALL(*gpu, vkCmdDrawMeshTasksEXT)(commands, pass.count / 3, 1, 1);
    else
        vkCmdDraw(commands, pass.count, 1, 0, pass.first_instance);
    vkCmdEndRendering(commands);

    struct buffer pixels = make_buffer(gpu, sizeof(picture), NULL);
    read_image(commands, colour, pixels.handle, 0);
    run_commands(gpu, commands);
    return (picture *)pixels.words;
}

/* What the failure of a check names. */
static char subject[128];

/* Ends the program unless each channel of a pixel is within `tolerance` of what it should be. */
static inline void expect_pixel(picture *drawn, int layer, int x, int y, const float expected[4], float tolerance)
{
    const float *actual = (*drawn)[layer][y][x];
    for (int i = 0; i < 4; i++) {
        if (!(__builtin_fabsf(actual[i] - expected[i]) <= tolerance)) {
            fprintf(stderr, "%s: channel %d of pixel %d,%d in layer %d is %g: not %g\n", subject, i, x, y, layer, actual[i], expected[i]);
            exit(1);
        }
    }
}

/* The weights of a triangle's corners at a point of the screen. Gives whether the point is inside. */
static inline bool weigh(const struct vertex corners[3], double x, double y, double weights[3])
{
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        const float *from = corners[(i + 1) % 3].place, *to = corners[(i + 2) % 3].place;
        sum += weights[i] = (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
    }
    for (int i = 0; i < 3; i++)
        weights[i] /= sum;
    return weights[0] > 0 && weights[1] > 0 && weights[2] > 0;
}

enum { TRIANGLES = 12 };

/* Triangles that do not touch, and whose edges pass through no sample. A value has the vertex's X and Y, and the
 * triangle's number from 1 up. */
static inline const struct vertex *triangles(void)
{
    static struct vertex vertices[3 * TRIANGLES];
    const float corners[6][2] = {{1.17, 1.11}, {18.42, 2.33}, {2.23, 19.71}, {20.13, 22.58}, {4.36, 21.67}, {19.61, 5.27}};
    for (int i = 0; i < 3 * TRIANGLES; i++) {
        /* They are on the grid that the hardware snaps to. */
        float x = (int)(256 * corners[i % 6][0]) / 256.0 + i / 6 % 3 * 21, y = (int)(256 * corners[i % 6][1]) / 256.0 + i / 18 * 23;
        vertices[i] = (struct vertex){{x, y, 0.5, 1}, {x, y, i / 3 + 1}};
    }
    return vertices;
}

/* Which of those has a point, or -1. */
static inline int triangle_at(double x, double y, double weights[3])
{
    const struct vertex *vertices = triangles();
    for (int i = 0; i < TRIANGLES; i++)
        if (weigh(vertices + 3 * i, x, y, weights))
            return i;
    return -1;
}

static inline struct pass pass_of_triangles(char **shaders)
{
    return (struct pass){shaders, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, triangles(), 3 * TRIANGLES};
}
