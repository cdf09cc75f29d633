#version 460
#extension GL_EXT_fragment_shading_rate : require
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main()
{
    float number = round(value.z);
    vec2 offset = vec2((number - 7) / 16, 0);
    // From Xe2 on, Mesa's own arithmetic starts each offset half a pixel beyond a coarse pixel's centre.
    float change = interpolateAtOffset(value, offset).x - interpolateAtOffset(value, -offset).x;
    colour = vec4(value.xy, gl_ShadingRateEXT + 16 * number, change);
}
