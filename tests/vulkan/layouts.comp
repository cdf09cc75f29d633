#version 460
// Every kind of block, and sizes that specialisation constants decide.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0, local_size_x = 16, local_size_y = 2) in;
layout(constant_id = 1) const int TAPS = 2;
layout(constant_id = 2) const float GAIN = 1.0;

struct Light { vec3 colour; float range; };
layout(buffer_reference, std430) buffer Table { float entries[]; };
layout(buffer_reference, std430) buffer Bias { float value; };

layout(push_constant) uniform Push { layout(offset = 8) Table table; uint64_t bias; uint16_t pick; } push;
layout(set = 2, binding = 5, std140) uniform Scene { layout(row_major) mat2x3 turn; Light lights[3]; float taps[2 * TAPS + 1]; } scene;
layout(set = 0, binding = 1, std430) buffer Results { uint count; float results[]; };
layout(set = 0, binding = 1, std430) buffer Aliased { vec4 wide[]; };
layout(set = 0, binding = 2) buffer Unused { float unused; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    results[i] = GAIN * scene.turn[1][2] * scene.lights[push.pick % 3].range + scene.taps[1]
        + push.table.entries[i] + Bias(push.bias + 4 * i).value + float(wide.length());
}
