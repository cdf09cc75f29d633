#version 450
// Reads CONSTANTS vectors, and has each kind of work as often as its macro says.
uniform vec4 constants[CONSTANTS];
uniform sampler2D picture;
layout(location = 0) in vec4 place;
out vec4 colour;

void main() {
    colour = texture(picture, place.xy * ZOOM) * float(TEXTURES > 0);
    for (int i = 1; i < TEXTURES; i++)
        colour += texture(picture, place.xy * ZOOM + 0.01 * i + colour.xy * DEPENDENT);
    colour.x += place.x;
    for (int i = 0; i < CONSTANTS; i++)
        colour.x = max(colour.x * constants[i].x, place.y);
    for (int i = 0; i < FLOATS; i++)
        colour = colour * colour.yzwx + place.x;
    for (int i = 0; i < MATHS; i++)
        colour.xy = exp2(colour.yx);
}
