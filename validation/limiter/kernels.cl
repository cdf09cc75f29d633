// Textbook kernels, all with the same arguments.
#define KERNEL(name) kernel void name(global const float *a, global float *c, uint n)
#define ID get_global_id(0)

KERNEL(transpose) { c[ID % 256 * 256 + ID / 256 % 256] = a[ID] * n; }

KERNEL(stencil) {
    float sum = 0;
    for (uint row = 0; row < n; row++)
        sum += a[ID + 512 * row] + 2 * a[ID + 512 * row + 1] + a[ID + 512 * row + 2];
    c[ID] = sum;
}

KERNEL(gemm) {
    float sum = 0;
    for (uint k = 0; k < n; k++)
        sum = fma(a[ID / 128 * n + k], a[65536 + k * 128 + ID % 128], sum);
    c[ID] = sum;
}

// Each work-item walks a row of its own, so no two lanes share a line.
KERNEL(gemv) {
    float sum = 0;
    for (uint k = 0; k < n; k++)
        sum += a[(ID % 1024) * 32 + k % 32] * a[k];
    c[ID] = sum;
}

KERNEL(options) {
    float price = a[ID] + 1;
    for (uint step = 0; step < n; step++) {
        float d = native_log(price) * native_rsqrt(price + step);
        price += native_exp2(-d * d) * native_recip(1 + fabs(d));
    }
    c[ID] = price;
}

KERNEL(xorshift) {
    uint4 state = (uint)ID + (uint4)(1, 2, 3, 4);
    for (uint step = 0; step < n; step++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    c[ID] = state.x + state.y + state.z + state.w;
}

KERNEL(scan) {
    local float sums[2][256];
    uint own = get_local_id(0), side = 0;
    sums[0][own] = a[ID];
    for (uint reach = 1; reach < n; reach *= 2, side ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[side ^ 1][own] = sums[side][own] + (own >= reach ? sums[side][own - reach] : 0);
    }
    c[ID] = sums[side][own];
}

// Lanes read one bank of SLM.
KERNEL(columns) {
    local float tile[1024];
    uint own = get_local_id(0);
    tile[own] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (uint k = 0; k < n; k++)
        sum += tile[(own * 16 + k) % 1024];
    c[ID] = sum;
}

KERNEL(tally) {
    for (uint k = 0; k < n; k++)
        atomic_add((global uint *)c + (ID * 7 + k) % 48, ID);
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
KERNEL(horner) {
    double x = a[ID], sum = 1;
    for (uint k = 0; k < n; k++)
        sum = fma(fma(fma(sum, x, 0.25), x, 0.5), x, 1.0);
    c[ID] = sum;
}
#endif

#ifdef MATRICES
int8 __builtin_IB_sub_group_idpas_s8_s8_8_8(int8, int8, int8);
__attribute__((intel_reqd_sub_group_size(8))) KERNEL(matrices) {
    int8 left = (int)ID, right = (int)a[ID], sums[2] = {0, 1};
    for (uint k = 0; k < n; k++)
        for (int i = 0; i < 2; i++)
            sums[i] = __builtin_IB_sub_group_idpas_s8_s8_8_8(sums[i], left, right);
    c[ID] = sums[0].s0 + sums[1].s7;
}
#endif
