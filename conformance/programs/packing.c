/* packing SHADER...: draws points whose shader reads some components of its attributes, and the generated IDs after
 * them. ANV has the vertex fetcher pack those components. */
#include <stddef.h>

#include "picture.h"

struct point {
    float place[4], floats[4], unread[4];
    uint64_t four[4], two[2];
    uint8_t bytes[8];
};

int main(int count, char **arguments)
{
    REQUIRE(count == 3);
    struct gpu gpu = open_gpu();
    VkFormatProperties wide;
    vkGetPhysicalDeviceFormatProperties(gpu.physical, VK_FORMAT_R64G64B64A64_UINT, &wide);
    if (!(wide.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
        return SKIPPED;
    struct point points[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        points[i] = (struct point){{i + 0.5, 0.5, 0.5, 1}, {-1, i, -2, 2 * i}, {-3, -4, -5, -6}, {1, 2, (3ull * i << 32) + 7, 4}, {5, 5 * i}, {9, 8, i, 6}};
    const VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(struct point, place)}, {1, 0, VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(struct point, floats)},
        {2, 0, VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(struct point, unread)}, {3, 0, VK_FORMAT_R64G64B64A64_UINT, offsetof(struct point, four)},
        {5, 0, VK_FORMAT_R64G64_UINT, offsetof(struct point, two)}, {6, 0, VK_FORMAT_R8G8B8A8_UINT, offsetof(struct point, bytes)}};
    picture *drawn = render(&gpu, (struct pass){arguments + 1, VK_PRIMITIVE_TOPOLOGY_POINT_LIST, points, WIDTH, sizeof *points,
                                                .first_instance = 3, .attributes = attributes, COUNT(attributes)});
    for (int i = 0; i < WIDTH; i++)
        expect_pixel(drawn, 0, i, 0, (float[]){i + 256 * 2 * i, 3 * i + 256 * 7, 5 * i + 512 * i, i + 256 * 3}, 0);
}
