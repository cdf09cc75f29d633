#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "picture.glsl"
layout(location = 0) in vec4 place;
layout(location = 1) in vec4 floats;
layout(location = 2) in vec4 unread;
layout(location = 3) in u64vec4 four;
layout(location = 5) in u64vec2 two;
layout(location = 6) in uvec4 bytes;
layout(location = 0) out vec4 value;

void main()
{
    gl_Position = position_of(vec4(place.xy, 0.5, 1));
    gl_PointSize = 1;
    value = vec4(floats.y + 256 * floats.w, uint(four.z >> 32) + 256 * uint(four.z), uint(two.y) + 512 * bytes.z,
                 gl_VertexIndex + 256 * gl_InstanceIndex + gl_DrawID);
}
