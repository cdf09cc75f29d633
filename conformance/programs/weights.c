/* weights SHADER...: draws each topology with VK_KHR_fragment_shader_barycentric, and checks that a fragment gets its
 * primitive's vertices in the specification's order, with their weights. */
#include "picture.h"

enum { VERTICES = 8 };

/* The vertices of a topology's primitive, by the specification's tables. A missing one repeats the last. */
static bool vertices_of(VkPrimitiveTopology topology, bool last_provokes, int i, int order[3])
{
    int odd = i % 2, swap = odd && last_provokes, turn = odd && !last_provokes;
    const int all[][3] = {
        [VK_PRIMITIVE_TOPOLOGY_POINT_LIST] = {i, i, i},
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST] = {2 * i, 2 * i + 1, 2 * i + 1},
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP] = {i, i + 1, i + 1},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST] = {3 * i, 3 * i + 1, 3 * i + 2},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP] = {i + swap, i + 1 - swap + turn, i + 2 - turn},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN] = {last_provokes ? 0 : i + 1, last_provokes ? i + 1 : i + 2, last_provokes ? i + 2 : 0},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY] = {2 * (i + swap), 2 * (i + 1 - swap + turn), 2 * (i + 2 - turn)}};
    memcpy(order, all[topology], sizeof *all);
    return order[0] < VERTICES && order[1] < VERTICES && order[2] < VERTICES;
}

/* Red has the three vertices' numbers and the flat one, from 1 up, in four bits each. Green and blue are the second
 * and third weights without perspective, and alpha is the interpolated number. Gives the primitive's pixels. */
static int check(picture *drawn, const struct vertex *vertices, const int order[3], bool last_provokes)
{
    struct vertex corners[] = {vertices[order[0]], vertices[order[1]], vertices[order[2]]};
    int numbers = 0x1111 + order[0] + (order[1] << 4) + (order[2] << 8) + (order[last_provokes ? 2 : 0] << 12), pixels = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            if ((*drawn)[0][y][x][0] != numbers)
                continue;
            double weights[3] = {1}, sum = 0, number = 0, tolerance = 0.001;
            if (order[0] != order[1] && order[1] == order[2]) {
                double dx = corners[1].place[0] - corners[0].place[0], dy = corners[1].place[1] - corners[0].place[1];
                weights[1] = ((x + 0.5 - corners[0].place[0]) * dx + (y + 0.5 - corners[0].place[1]) * dy) / (dx * dx + dy * dy);
                weights[0] = 1 - weights[1];
                /* A line may take its weights along its major axis, which moves them by part of a pixel. */
                tolerance = 1 / (__builtin_fabs(dx) + __builtin_fabs(dy));
            } else if (order[0] != order[1]) {
                weigh(corners, x + 0.5, y + 0.5, weights);
            }
            for (int i = 0; i < 3; i++) {
                sum += weights[i] / corners[i].place[3];
                number += weights[i] / corners[i].place[3] * corners[i].value[0];
            }
            expect_pixel(drawn, 0, x, y, (float[]){numbers, weights[1], weights[2], number / sum}, tolerance);
            pixels++;
        }
    }
    return pixels;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 3);
    VkPhysicalDeviceProvokingVertexFeaturesEXT provoking = {TYPE(PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT)};
    VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR features = {TYPE(PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR), &provoking};
    struct gpu gpu = open_gpu_or_skip((const char *[]){"VK_KHR_fragment_shader_barycentric", "VK_EXT_provoking_vertex"}, 2, &features);
    /* In each topology, some of every primitive shows. */
    const float places[VERTICES][2] = {{2.5, 3.5}, {3.5, 44.5}, {18.5, 12.5}, {24.5, 45.5}, {36.5, 2.5}, {45.5, 38.5}, {54.5, 17.5}, {61.5, 9.5}};
    const float fan[VERTICES][2] = {{31.5, 24.5}, {3.5, 44.5}, {2.5, 12.5}, {20.5, 2.5}, {46.5, 3.5}, {61.5, 18.5}, {58.5, 43.5}, {30.5, 46.5}};
    const VkPrimitiveTopology topologies[] = {0, 1, 2, 3, 4, 5, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY};
    for (uint32_t i = 0; i < 2 * COUNT(topologies); i++) {
        VkPrimitiveTopology topology = topologies[i / 2];
        bool last_provokes = i % 2;
        sprintf(subject, "topology %d, whose %s vertex provokes", topology, last_provokes ? "last" : "first");
        struct vertex vertices[VERTICES];
        for (int n = 0; n < VERTICES; n++) {
            const float *place = (topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN ? fan : places)[n];
            vertices[n] = (struct vertex){{place[0], place[1], 0.5, 1 + n % 3 * 0.25}, {n + 1}};
        }
        VkPipelineRasterizationProvokingVertexStateCreateInfoEXT mode = {TYPE(PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT), NULL, last_provokes};
        picture *drawn = render(&gpu, (struct pass){arguments + 1, topology, vertices, VERTICES, .rasterization = &mode});
        int unexplained = 0, order[3];
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            unexplained += (*drawn)[0][pixel / WIDTH][pixel % WIDTH][0] != 0;
        for (int primitive = 0; vertices_of(topology, last_provokes, primitive, order); primitive++) {
            int pixels = check(drawn, vertices, order, last_provokes);
            if (!pixels)
                return fprintf(stderr, "%s: not any pixel with vertices %d, %d and %d\n", subject, order[0], order[1], order[2]), 1;
            unexplained -= pixels;
        }
        REQUIRE(unexplained == 0);
    }
}
