/* views SHADER...: draws several views at once. Each is moved by its index, and a clip distance cuts all at one X. */
#include "picture.h"

int main(int count, char **arguments)
{
    REQUIRE(count == 3);
    struct gpu gpu = open_gpu();
    struct pass pass = pass_of_triangles(arguments + 1);
    /* ANV replicates primitives for two views, and draws instances for more. */
    const uint32_t masks[] = {0x3, 0xa, 0xd};
    for (uint32_t i = 0; i < COUNT(masks); i++) {
        sprintf(subject, "view mask %#x", pass.view_mask = masks[i]);
        picture *drawn = render(&gpu, pass);
        for (int view = 0; view < LAYERS; view++) {
            for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
                float x = pixel % WIDTH + 0.5 - 3 * view, y = pixel / WIDTH + 0.5 + view;
                int triangle = triangle_at(x, y, (double[3]){0});
                bool is_lit = masks[i] >> view & 1 && triangle >= 0 && x < 50;
                expect_pixel(drawn, view, pixel % WIDTH, pixel / WIDTH, is_lit ? (float[]){x, y, triangle + 1, view} : (float[4]){0}, 0.02);
            }
        }
    }
}
