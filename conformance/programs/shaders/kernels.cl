kernel void stir(global uint *words, uint pass)
{
    uint i = get_global_id(0);
    words[i] = words[i] * 31 + (i ^ pass);
}

#ifdef IMAGES
kernel void shift(read_only image2d_t from, write_only image2d_t to)
{
    const sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, clamped, at + (int2)(7, -1)).wzyx);
}
#endif

#ifdef MATRICES
__attribute__((intel_reqd_sub_group_size(8))) kernel void multiply(global int8 *columns)
{
    uint lane = get_global_id(0);
    columns[16 + lane] = intel_sub_group_i8_u8_matrix_mad_k32(columns[lane], as_uint8(columns[8 + lane]), columns[16 + lane]);
}
#endif

#ifdef BLOCKS
#define MATRIX matrix, 176, 40, 192, corner
#define KEEP(values) \
    for (int i = 0; i < sizeof values / sizeof *values; i++) \
        *results++ = values[i]

__attribute__((intel_reqd_sub_group_size(16))) kernel void move_blocks(global void *matrix, global uint *results, int2 corner)
{
    ushort lane = get_sub_group_local_id(), array[64], stored[4] = {lane, 1000 + lane, 2000 + lane, 3000 + lane};
    uint plain[8], transposed[8], word_pairs[16], byte_quads[8];
    intel_sub_group_2d_block_prefetch_32b_8r16x1c(MATRIX);
    intel_sub_group_2d_block_read_32b_8r16x1c(MATRIX, plain);
    intel_sub_group_2d_block_read_16b_32r16x2c(MATRIX, array);
    intel_sub_group_2d_block_read_transpose_32b_16r8x1c(MATRIX, transposed);
    intel_sub_group_2d_block_read_transform_16b_16r16x2c(MATRIX, word_pairs);
    intel_sub_group_2d_block_read_transform_8b_32r16x1c(MATRIX, byte_quads);
    results += 128 * lane;
    KEEP(plain);
    KEEP(array);
    KEEP(transposed);
    KEEP(word_pairs);
    KEEP(byte_quads);
    intel_sub_group_2d_block_write_16b_4r16x1c(MATRIX, stored);
}
#endif

#ifdef MEDIA
__attribute__((intel_reqd_sub_group_size(16))) kernel void move_media_block(read_only image2d_t from, write_only image2d_t to, int2 corner)
{
    int2 bytes = corner * (int2)(4, 1);
    uint4 texels = intel_sub_group_block_read4(from, bytes);
    intel_sub_group_block_write4(to, bytes + (int2)(8, 1), texels);
}
#endif
