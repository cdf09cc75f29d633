// The dumps here are of this kernel, without their `//.declare` lines for unnamed variables:
//   IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=. ocloc compile -device DEVICE -file scale.cl
// Each `.dat` is the machine code that IGC wrote beside the `.asm`.
kernel void scale(global float *out, float a) {
    local float shared[64];
    int id = get_local_id(0);
    shared[id] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = shared[63 - id];
    for (int turn = 0; turn < (id & 3); turn++)
        sum = sum * a + 1.5f;
    out[id] = sum;
}
