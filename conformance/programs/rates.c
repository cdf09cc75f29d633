/* rates WAY SHADER...: draws with VK_KHR_fragment_shading_rate, and checks which fragment shaded each pixel. The ways are:
 *   pipeline      each rate of the pipeline
 *   multisampled  the same, with four samples
 *   offsets       the same, where alpha is the change in X between two opposite offsets, and not the fragment's number
 *   combined      each pair of combiners, with rates from the primitives and from an attachment */
#include "picture.h"

enum { TILE = 8 };

static VkPhysicalDeviceFragmentShadingRateKHR offered[16];
static uint32_t offered_count = COUNT(offered);

/* The specification's choice: the largest area that fits, and then the squarest. */
static VkExtent2D supported(VkExtent2D wanted, uint32_t samples)
{
    VkExtent2D best = {1, 1};
    for (uint32_t i = 0; i < offered_count; i++) {
        VkExtent2D size = offered[i].fragmentSize;
        int gain = size.width * size.height - best.width * best.height;
        if (offered[i].sampleCounts & samples && size.width <= wanted.width && size.height <= wanted.height &&
            (gain > 0 || (gain == 0 && size.width == size.height)))
            best = size;
    }
    return best;
}

static uint32_t combine_side(VkFragmentShadingRateCombinerOpKHR combiner, uint32_t a, uint32_t b)
{
    return (uint32_t[]){a, b, a < b ? a : b, a > b ? a : b, a * b}[combiner];
}

static VkExtent2D combine(VkFragmentShadingRateCombinerOpKHR combiner, VkExtent2D a, VkExtent2D b, uint32_t samples)
{
    a = supported(a, samples), b = supported(b, samples);
    return supported((VkExtent2D){combine_side(combiner, a.width, b.width), combine_side(combiner, a.height, b.height)}, samples);
}

/* One of the nine sizes. The shaders choose a primitive's in the same way. */
static VkExtent2D nth_size(uint32_t n)
{
    return (VkExtent2D){1 << n % 3, 1 << n / 3 % 3};
}

static uint32_t flags_of(VkExtent2D size)
{
    return size.width / 2 << 2 | size.height / 2;
}

static VkExtent2D size_of_tile(int x, int y)
{
    return nth_size(x / TILE + 4 * (y / TILE));
}

static VkImageView make_attachment(const struct gpu *gpu)
{
    static const struct image_shape shape = {FLAT, .width = WIDTH / TILE, HEIGHT / TILE, 1, 1};
    uint8_t texels[HEIGHT / TILE][WIDTH / TILE];
    for (int y = 0; y < HEIGHT; y += TILE)
        for (int x = 0; x < WIDTH; x += TILE)
            texels[y / TILE][x / TILE] = flags_of(size_of_tile(x, y));
    VkCommandBuffer commands = begin_commands(gpu);
    struct image image = make_image(gpu, commands, &shape, VK_FORMAT_R8_UINT, VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
                                    make_buffer(gpu, sizeof texels, texels).handle);
    run_commands(gpu, commands);
    return image.view;
}

static void check(picture *drawn, const VkPipelineFragmentShadingRateStateCreateInfoKHR *state, uint32_t samples, bool offsets)
{
    const float four[4][2] = {{0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            float mean[4] = {0};
            for (uint32_t i = 0; i < samples; i++) {
                int triangle = triangle_at(x + (samples > 1 ? four[i][0] : 0.5), y + (samples > 1 ? four[i][1] : 0.5), (double[3]){0});
                if (triangle < 0)
                    continue;
                VkExtent2D size = combine(state->combinerOps[0], state->fragmentSize, nth_size(triangle + 1), samples);
                size = combine(state->combinerOps[1], size, size_of_tile(x, y), samples);
                int column = x / size.width, row = y / size.height;
                float colour[] = {(column + 0.5) * size.width, (row + 0.5) * size.height, flags_of(size) + 16 * (triangle + 1),
                                  offsets ? (triangle - 6) / 8.0 : column + WIDTH * row};
                for (int channel = 0; channel < 4; channel++)
                    mean[channel] += colour[channel] / samples;
            }
            expect_pixel(drawn, 0, x, y, mean, 0.01);
        }
    }
}

int main(int count, char **arguments)
{
    REQUIRE(count == 4);
    bool combined = !strcmp(arguments[1], "combined"), meshes = stage_of(arguments[2]) == VK_SHADER_STAGE_MESH_BIT_EXT;
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT)};
    VkPhysicalDeviceFragmentShadingRateFeaturesKHR features = {TYPE(PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR), meshes ? &mesh : NULL};
    struct gpu gpu = open_gpu_or_skip((const char *[]){"VK_KHR_fragment_shading_rate", "VK_EXT_mesh_shader"}, 1 + meshes, &features);
    if (combined && !(features.primitiveFragmentShadingRate && features.attachmentFragmentShadingRate))
        return SKIPPED;
    for (uint32_t i = 0; i < offered_count; i++)
        offered[i].sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_KHR;
    PFN_vkVoidFunction list = vkGetInstanceProcAddr(gpu.instance, "vkGetPhysicalDeviceFragmentShadingRatesKHR");
    VK(((PFN_vkGetPhysicalDeviceFragmentShadingRatesKHR)list)(gpu.physical, &offered_count, offered));

    VkPipelineFragmentShadingRateStateCreateInfoKHR state = {TYPE(PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR)};
    VkRenderingFragmentShadingRateAttachmentInfoKHR attachment = {
        TYPE(RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR), NULL, combined ? make_attachment(&gpu) : NULL, VK_IMAGE_LAYOUT_GENERAL, {TILE, TILE}};
    struct pass pass = pass_of_triangles(arguments + 2);
    pass.pipeline = &state;
    pass.samples = strcmp(arguments[1], "multisampled") ? 1 : 4;
    if (combined) {
        pass.rendering = &attachment;
        pass.flags = VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
    }
    for (uint32_t i = 0; i < (combined ? 25 : 9); i++) {
        state.fragmentSize = nth_size(i);
        state.combinerOps[0] = combined ? i / 5 : 0;
        state.combinerOps[1] = combined ? i % 5 : 0;
        sprintf(subject, "%ux%u with combiners %d and %d", state.fragmentSize.width, state.fragmentSize.height, state.combinerOps[0], state.combinerOps[1]);
        check(render(&gpu, pass), &state, pass.samples, !strcmp(arguments[1], "offsets"));
    }
}
