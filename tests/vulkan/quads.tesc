#version 460
layout(vertices = 4) out;
layout(location = 0) in vec3 corner[];
layout(location = 0) out vec3 passed[];
layout(location = 1) patch out float size;

void main() {
    passed[gl_InvocationID] = corner[gl_InvocationID];
    size = distance(corner[0], corner[5]);
    gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = gl_TessLevelOuter[3] = 2;
    gl_TessLevelInner[0] = gl_TessLevelInner[1] = 2;
}
