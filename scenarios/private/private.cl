// Each work-item keeps a table that only the arguments index, so the table lies in scratch space.
// The built-in functions are clang's own, so that no library is needed under any convention.
#define GROUP 128

kernel void look_up(global uint *found, uint step, uint pick) {
    uint id = __builtin_amdgcn_workgroup_id_x() * GROUP + __builtin_amdgcn_workitem_id_x();
    volatile uint table[32];
#pragma unroll 1
    for (uint i = 0; i < 32; i++)
        table[(i * step + id) % 32] = id + i;
    found[id] = table[(pick * step + id) % 32];
}
