#version 450
// Sums LIGHTS directional lights. Each is two vectors of constants, which is one register of tgl's.
uniform vec4 lights[2 * LIGHTS];
layout(location = 0) in vec4 normal;
out vec4 colour;

#define ONE(k) if (k < LIGHTS) { \
    colour.rgb += lights[2 * (k) % (2 * LIGHTS)].rgb * dot(lights[(2 * (k) + 1) % (2 * LIGHTS)].xy, normal.xy); }
#define FOUR(k) ONE(k) ONE(k + 1) ONE(k + 2) ONE(k + 3)
#define SIXTEEN(k) FOUR(k) FOUR(k + 4) FOUR(k + 8) FOUR(k + 12)

void main() {
    colour = vec4(0.0, 0.0, 0.0, 1.0);
    SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
}
