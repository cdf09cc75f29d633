layout(triangles) in;
layout(location = 0) out vec4 value;

void main()
{
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
    value = vec4(gl_TessCoord, NUMBER);
}
