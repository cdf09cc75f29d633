#version 450
// Common passes of a renderer. EFFECT chooses one, and SIZE how much it does.
uniform vec4 constants[64];
uniform sampler2D picture;
layout(location = 0) in vec4 place;
out vec4 colour;

float noise(vec2 at) { return fract(sin(dot(at, vec2(12.9898, 78.233))) * 43758.5453); }

void main() {
    colour = texture(picture, place.xy) * float(EFFECT < 3) + constants[0];
#if EFFECT == 0 // a blur
    for (int tap = 1; tap < SIZE; tap++)
        colour += constants[tap / 4][tap % 4] * texture(picture, place.xy + vec2(0, tap / 256.0));
#elif EFFECT == 1 // point lights
    vec3 normal = normalize(colour.xyz - 0.5), lit = vec3(0);
    for (int light = 0; light < SIZE; light++) {
        vec3 to = constants[2 * light].xyz - place.xyz;
        float facing = max(dot(normal, normalize(to)), 0.0);
        lit += constants[2 * light + 1].rgb * (facing + pow(facing, 20.0)) / dot(to, to);
    }
    colour.rgb *= lit;
#elif EFFECT == 2 // parallax steps, each of which depends on the last
    for (int step = 0; step < SIZE; step++)
        colour = texture(picture, place.xy + 0.02 * colour.xy);
#elif EFFECT == 3 // a gradient through SIZE stops
    for (int stop = 1; stop < SIZE; stop++)
        colour.g += constants[2 * stop].x * float(place.x > constants[2 * stop].y);
#else // octaves of noise
    for (int octave = 0; octave < SIZE; octave++)
        colour.r += noise(place.xy * exp2(octave + colour.r));
#endif
}
