/* conservative SHADER...: draws with VK_EXT_conservative_rasterization, and checks that each pixel that a triangle
 * touches is lit. */
#include "picture.h"

/* Whether a triangle touches a pixel that is grown by `margin`. */
static bool touches(const struct vertex corners[3], int x, int y, double margin)
{
    int inside[3] = {0}, beyond[4] = {0};
    for (int corner = 0; corner < 4; corner++) {
        double weights[3];
        weigh(corners, corner % 2 ? x + 1 + margin : x - margin, corner / 2 ? y + 1 + margin : y - margin, weights);
        for (int i = 0; i < 3; i++)
            inside[i] += weights[i] > 0;
    }
    for (int i = 0; i < 3; i++) {
        const float *place = corners[i].place;
        beyond[0] += place[0] < x - margin, beyond[1] += place[0] > x + 1 + margin;
        beyond[2] += place[1] < y - margin, beyond[3] += place[1] > y + 1 + margin;
    }
    return inside[0] && inside[1] && inside[2] && beyond[0] < 3 && beyond[1] < 3 && beyond[2] < 3 && beyond[3] < 3;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 3);
    struct gpu gpu = open_gpu_or_skip(&(const char *){"VK_EXT_conservative_rasterization"}, 1, NULL);
    VkPhysicalDeviceConservativeRasterizationPropertiesEXT limits = {TYPE(PHYSICAL_DEVICE_CONSERVATIVE_RASTERIZATION_PROPERTIES_EXT)};
    vkGetPhysicalDeviceProperties2(gpu.physical, &(VkPhysicalDeviceProperties2){TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &limits});
    struct pass pass = pass_of_triangles(arguments + 1);
    pass.rasterization = &(VkPipelineRasterizationConservativeStateCreateInfoEXT){
        TYPE(PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT), .conservativeRasterizationMode = VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT};
    picture *drawn = render(&gpu, pass);
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
        int x = pixel % WIDTH, y = pixel / WIDTH;
        float colour[4] = {0};
        for (int i = 0; i < TRIANGLES; i++)
            if (touches(triangles() + 3 * i, x, y, limits.primitiveOverestimationSize))
                memcpy(colour, (float[]){x + 0.5, y + 0.5, i + 1, 0}, sizeof colour);
        expect_pixel(drawn, 0, x, y, colour, 0.01);
    }
}
