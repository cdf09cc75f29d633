// Kernels whose traffic is known by arithmetic. skl.zebin is from ocloc 22.43 with -g, and
// lnl.zebin from ocloc 26.27 with -gline-tables-only -DBOTH.
#include "pick.h"

#ifdef BOTH
kernel void either(global const float *often, global const float *seldom, global float *out) {
    global const float *from = get_group_id(0) % 4 ? often : seldom;
    out[get_global_id(0)] = from[get_global_id(0)];
}
#endif

kernel void strides(global const float *near, global const float *far, global float *out,
                    local float *tile, uint stride) {
    uint i = get_global_id(0), own = get_local_id(0);
    float a = near[i];
    tile[own * stride] = a * pick(far, i * stride); // </td><script>
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[(63 - own) * stride];
}
