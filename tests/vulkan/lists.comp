#version 460
// Three uses of a runtime array's length: to walk it, to share it out, and to stay inside it.
layout(local_size_x = 32) in;
layout(set = 0, binding = 0) buffer Walked { float weights[]; };
layout(set = 0, binding = 1) buffer Shared { float values[]; };
layout(set = 0, binding = 2) buffer Guarded { float sums[]; };

void main() {
    uint own = gl_GlobalInvocationID.x;
    float sum = 0;
    int count = weights.length();
    for (int i = 0; i < count; i++) sum += weights[i];
    for (uint i = own; i < values.length(); i += 32 * gl_NumWorkGroups.x) sum += values[i];
    if (own < sums.length()) sums[own] = sum;
}
