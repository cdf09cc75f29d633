#version 460
#extension GL_EXT_fragment_shading_rate : require
#include "picture.glsl"
layout(location = 0) in vec4 place;
layout(location = 1) in vec4 given;
layout(location = 0) out vec4 value;

void main()
{
    gl_Position = position_of(place);
    gl_PrimitiveShadingRateEXT = nth_rate(int(given.z));
    value = given;
}
