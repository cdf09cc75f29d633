#version 460
#extension GL_EXT_multiview : require
#include "picture.glsl"
layout(location = 0) in vec4 place;
layout(location = 1) in vec4 given;
layout(location = 0) out vec4 value;
out float gl_ClipDistance[1];

void main()
{
    gl_Position = position_of(place + vec4(3, -1, 0, 0) * gl_ViewIndex);
    gl_ClipDistance[0] = 50 - place.x;
    value = given;
}
