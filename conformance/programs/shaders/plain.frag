#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main()
{
    colour = value;
}
