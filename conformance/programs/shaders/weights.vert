#version 460
#include "picture.glsl"
layout(location = 0) in vec4 place;
layout(location = 1) in vec4 given;
layout(location = 0) out vec4 value;
layout(location = 1) out float number;
layout(location = 2) flat out float provoking;

void main()
{
    gl_Position = position_of(place);
    gl_PointSize = 1;
    value = given;
    number = provoking = given.x;
}
