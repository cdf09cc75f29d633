// More textbook kernels, with the arguments of those in kernels.cl.
#define KERNEL(name) kernel void name(global const float *a, global float *c, uint n)
#define ID get_global_id(0)

KERNEL(triad) { c[ID] = a[ID] + n * a[ID + 65536]; }

KERNEL(filter) {
    float sum = 0;
    for (uint tap = 0; tap < n; tap++)
        sum += a[ID + tap] * a[tap];
    c[ID] = sum;
}

KERNEL(lookup) {
    uint at = ID;
    for (uint k = 0; k < n; k++)
        at = at * 613 + 7 + (uint)a[at % 4096];
    c[ID] = at;
}

KERNEL(bitonic) {
    local float keys[256];
    uint own = get_local_id(0);
    float key = a[ID];
    for (uint reach = n; reach > 0; reach /= 2) {
        keys[own] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = own & reach ? fmax(key, keys[own ^ reach]) : fmin(key, keys[own ^ reach]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[ID] = key;
}

KERNEL(votes) {
    local uint counts[4];
    for (uint k = 0; k < n; k++)
        atomic_xchg(&counts[(ID + k) % 4], ID);
    c[ID] = counts[0];
}

KERNEL(largest) { atomic_max((global uint *)c + ID % 4, ID * n); }

KERNEL(rotations) {
    uint x = ID, y = n;
    for (uint k = 0; k < 4 * n; k++) {
        x = (x >> 8 | x << 24) + y ^ k;
        y = (y << 3 | y >> 29) ^ x;
    }
    c[ID] = x;
}

// Floats and integers side by side, in SIMD8.
__attribute__((intel_reqd_sub_group_size(8))) KERNEL(both) {
    float4 x = (float)ID + (float4)(1, 2, 3, 4);
    uint4 y = (uint)ID + (uint4)(1, 2, 3, 4);
    for (uint k = 0; k < n; k++) {
        x = (x * 0.5f + 1) * x;
        y = y + k ^ 5;
    }
    c[ID] = x.x + x.y + x.z + x.w + y.x + y.y + y.z + y.w;
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
KERNEL(logistic) {
    double x = 1.0 / 4096 * ID;
    for (uint k = 0; k < n; k++)
        x = 3.7 * x * (1 - x);
    c[ID] = x;
}
#endif

#ifdef MATRICES
int8 __builtin_IB_sub_group_idpas_u8_u8_8_8(int8, uint8, uint8);
__attribute__((intel_reqd_sub_group_size(8))) KERNEL(products) {
    int8 sum = 0;
    for (uint k = 0; k < n; k++)
        sum = __builtin_IB_sub_group_idpas_u8_u8_8_8(sum, (uint8)(k), (uint8)((uint)ID));
    c[ID] = sum.s0 + sum.s7;
}
#endif
