// Kernels that each need another part of a zebin's set-up. kinds.rs computes their results, and
// main.rs says how the files beside this one are compiled.

#define ID ((uint)get_global_linear_id())

constant uint digits[8] = {3, 1, 4, 1, 5, 9, 2, 6};

__attribute__((noinline)) uint far_away(uint x) {
    return digits[x & 7] + 10 * get_local_id(1) + 100 * get_num_groups(0) + 1000 * get_global_offset(0)
        + 10000 * get_local_size(0);
}

kernel void call(global uint *v) { v[ID] = far_away(v[ID]); }

#ifdef ONLY_CALLS

void __devicelib_assert_fail(char *, char *, int, char *, ulong, ulong, ulong, ulong, ulong, ulong);
global char test[] = "v[3] < 5", file[] = "kinds.cl", function[] = "assertion";

kernel void assertion(global uint *v) {
    if (get_global_id(0) == 3 && v[3] >= 5) __devicelib_assert_fail(test, file, 7, function, 3, 0, 0, 3, 0, 0);
}

#else

constant uint zeros[8] = {0};
global uint seven = 7;
global uint blank[256];
global uint pair[2] = {100, 200};
global uint *global second = &pair[1];

kernel void only_x(global uint *v) { v[get_global_id(0)] += 5; }

kernel void no_ids(global uint *v) { atomic_inc(v + get_group_id(0)); }

kernel void only_xy(global uint *v) {
    v[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_local_id(0) + 100 * get_local_id(1);
}

kernel void shape(global uint *v) {
    v[ID] = get_global_id(0) + 10 * get_global_id(1) + 100 * get_global_id(2) + 1000 * get_num_groups(1)
        + 10000 * get_work_dim();
}

__attribute__((reqd_work_group_size(4, 8, 1), intel_reqd_sub_group_size(16)))
kernel void subgroups(global uint *v) {
    v[ID] = sub_group_broadcast((uint)(get_local_id(0) + 10 * get_local_id(1)), 9);
}

kernel void variables(global uint *v) {
    uint x = v[ID];
    blank[ID] += x;
    v[ID] = digits[x & 7] + zeros[x & 7] + seven + *second + blank[ID] + blank[255];
}

typedef struct { char c; int i; uint4 u; global uint *p; } Mixed;

kernel void by_value(global uint *v, char c, Mixed m, short s, ulong l, uint3 t) {
    v[ID] = c + m.c + m.i + m.u.z + m.p[0] + s + (uint)(l >> 32) + t.z;
}

// The kernel's own memory and its arguments' come to 8 KiB exactly.
kernel void local_pointers(global uint *v, local uchar *bytes, local uint4 *vectors) {
    local uint own[1024];
    uint l = get_local_id(0);
    own[1023 - l] = l;
    bytes[l] = 2 * l;
    vectors[252 - l] = 3 * l;
    barrier(CLK_LOCAL_MEM_FENCE);
    v[ID] = own[1023 - (l ^ 1)] + 100 * bytes[l ^ 2] + 10000 * vectors[252 - (l ^ 3)].w;
}

kernel void private_array(global uint *v) {
    uint table[300], x = v[ID];
    __attribute__((opencl_unroll_hint(1)))
    for (uint i = 0; i < 300; i++) table[i] = x * i;
    v[ID] = table[x % 300];
}

uint fibonacci(uint n) {
    return n < 2 ? n + get_local_id(0) + get_global_size(0) : fibonacci(n - 1) + fibonacci(n - 2);
}

kernel void recursion(global uint *v) { v[ID] = fibonacci(v[ID] & 3); }

kernel void print(global uint *v) {
    if (get_global_id(0) == 3)
        printf("%u: %s %-4d|%5.2f %#.3x %v2hd %ld%%\n", v[3], "is", -7, 1.5f, 26, (short2)(1, -2), 1L << 40);
}

kernel void images(global uint *v, read_only image2d_t in, sampler_t given, write_only image2d_t out) {
    const sampler_t edge = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP_TO_EDGE;
    uint x = get_global_id(0);
    float4 wrapped = read_imagef(in, given, (float2)((x + 0.5f) / 4, 0.25f));
    v[x] = wrapped.x + 100 * read_imagef(in, edge, (int2)(x, 1)).y + 10000 * get_image_width(in);
    if (x < 4) write_imagef(out, (int2)(x, 0), wrapped);
}

#endif
