#version 460
#extension GL_EXT_multiview : require
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main()
{
    colour = vec4(value.xyz, gl_ViewIndex);
}
