#version 450
// Common passes over an image, and one with no inputs. PASS chooses one, and SIZE how much it does.
uniform vec4 constants[64];
uniform sampler2D picture;
layout(location = 0) in vec4 place;
out vec4 colour;

void main() {
    colour = constants[0];
#if PASS == 0 // edges, from SIZE by SIZE texels
    for (int tap = 0; tap < SIZE * SIZE; tap++)
        colour += (tap % SIZE - 0.5) * texture(picture, 0.25 * place.xy + vec2(tap % SIZE, tap / SIZE) / 256.0);
#elif PASS == 1 // a colour matrix, applied SIZE times
    colour = texture(picture, 0.5 * place.xy);
    for (int time = 0; time < SIZE; time++)
        colour = mat4(constants[4 * time], constants[4 * time + 1], constants[4 * time + 2], constants[4 * time + 3]) * colour;
#elif PASS == 2 // a Julia set
    vec2 z = place.xy;
    for (int step = 0; step < SIZE && dot(z, z) < 4.0; step++)
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) - constants[1].xy;
    colour.xy = z;
#elif PASS == 3 // ripples
    for (int wave = 1; wave <= SIZE; wave++)
        colour.xy += sin(place.xy * wave) * cos(place.yx * wave);
#endif
}
