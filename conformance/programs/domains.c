/* domains WAY SHADER...: draws triangles as patches, and checks the three coordinates of the domain. In the way
 * `numbered`, alpha is the patch's ID from 1 up. In the way `plain` it is 1, and the driver asks for no ID. */
#include "picture.h"

int main(int count, char **arguments)
{
    REQUIRE(count == 6);
    struct gpu gpu = open_gpu();
    struct pass pass = pass_of_triangles(arguments + 2);
    pass.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    picture *drawn = render(&gpu, pass);
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
        double weights[3];
        int x = pixel % WIDTH, y = pixel / WIDTH, patch = triangle_at(x + 0.5, y + 0.5, weights);
        float colour[] = {weights[0], weights[1], weights[2], strcmp(arguments[1], "plain") ? patch + 1 : 1};
        expect_pixel(drawn, 0, x, y, patch < 0 ? (float[4]){0} : colour, 0.001);
    }
}
