#version 450
// ROUNDS of a mixture: each other macro is how often one kind of work comes in a round.
layout(local_size_x = LOCAL) in;
layout(std430) buffer A { float a[]; };
layout(std430) buffer C { uint c[]; };
uniform uint n;
shared float tile[SHARED];

void main() {
    uint id = gl_GlobalInvocationID.x, local = gl_LocalInvocationID.x, hash = id;
    vec2 x = vec2(id, local);
    float y = float(local);
#if DOUBLES
    double wide = y;
#endif
#if SLM
    tile[local % SHARED] = y;
    barrier();
#endif
    for (uint round = 0u; round < n; round++) {
        for (int i = 0; i < LOADS; i++)
            x.x += a[(id * STRIDE + (round * LOADS + i) * STEP) % SPAN];
        for (int i = 0; i < FLOATS; i++)
            x = x * x.yx + y;
        for (int i = 0; i < INTS; i++)
            hash = (hash ^ hash >> 7) + round;
        for (int i = 0; i < MATHS; i++)
            y = inversesqrt(y) + 1.0;
#if DOUBLES
        for (int i = 0; i < DOUBLES; i++)
            wide = wide * wide + 0.5lf;
#endif
        for (int i = 0; i < SLM; i++)
            x.y += tile[(local * STRIDE + round + 3 * i) % SHARED];
        for (int i = 0; i < ATOMICS; i++)
            atomicAdd(c[(hash + i) % 8u], local);
#if BARRIERS
        barrier();
#endif
    }
#if DOUBLES
    y += float(wide);
#endif
    c[id] = floatBitsToUint(x.x + x.y + y) + hash;
}
