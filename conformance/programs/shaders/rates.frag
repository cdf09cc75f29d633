#version 460
#extension GL_EXT_fragment_shading_rate : require
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main()
{
    ivec2 fragment = ivec2(gl_FragCoord.xy) >> ivec2(gl_ShadingRateEXT >> 2, gl_ShadingRateEXT & 3);
    colour = vec4(value.xy, gl_ShadingRateEXT + 16 * round(value.z), fragment.x + 64 * fragment.y);
}
