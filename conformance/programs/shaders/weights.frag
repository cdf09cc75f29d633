#version 460
#extension GL_EXT_fragment_shader_barycentric : require
layout(location = 0) in vec4 value;
layout(location = 1) pervertexEXT in float number[];
layout(location = 2) flat in float provoking;
layout(location = 0) out vec4 colour;

void main()
{
    float numbers = number[0] + 16 * number[1] + 256 * number[2] + 4096 * provoking;
    colour = vec4(numbers, gl_BaryCoordNoPerspEXT.yz, value.x);
}
