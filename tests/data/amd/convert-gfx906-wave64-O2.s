s_load_dword s2, s[4:5], 0x3c
s_load_dwordx2 s[0:1], s[4:5], 0x58
s_load_dwordx8 s[8:15], s[4:5], 0x0
v_mov_b32_e32 v12, 0x4effffff
v_bfrev_b32_e32 v13, -2
s_waitcnt lgkmcnt(0)
s_and_b32 s2, s2, 0xffff
s_mul_i32 s6, s6, s2
v_add_u32_e32 v0, s6, v0
v_mov_b32_e32 v1, s1
v_add_co_u32_e32 v0, vcc, s0, v0
v_addc_co_u32_e32 v1, vcc, 0, v1, vcc
v_lshlrev_b64 v[2:3], 2, v[0:1]
v_mov_b32_e32 v4, s9
v_add_co_u32_e32 v2, vcc, s8, v2
v_addc_co_u32_e32 v3, vcc, v4, v3, vcc
v_mov_b32_e32 v5, s11
v_add_co_u32_e32 v4, vcc, s10, v0
v_addc_co_u32_e32 v5, vcc, v5, v1, vcc
global_load_sbyte v10, v[4:5], off
global_load_dword v11, v[2:3], off
s_load_dwordx4 s[0:3], s[4:5], 0x20
v_mov_b32_e32 v3, s13
v_add_co_u32_e32 v2, vcc, s12, v0
v_lshlrev_b64 v[4:5], 1, v[0:1]
v_addc_co_u32_e32 v3, vcc, v3, v1, vcc
v_mov_b32_e32 v7, s15
v_lshlrev_b64 v[0:1], 4, v[0:1]
v_add_co_u32_e32 v6, vcc, s14, v4
v_addc_co_u32_e32 v7, vcc, v7, v5, vcc
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v9, s1
v_add_co_u32_e32 v8, vcc, s0, v0
v_addc_co_u32_e32 v9, vcc, v9, v1, vcc
s_mov_b32 s6, 0xcf000000
v_mov_b32_e32 v15, s3
v_add_co_u32_e32 v4, vcc, s2, v4
v_addc_co_u32_e32 v5, vcc, v15, v5, vcc
s_mov_b32 s5, 0x4effffff
s_movk_i32 s4, 0x4e20
v_bfrev_b32_e32 v14, 1
s_waitcnt vmcnt(1)
v_cvt_f16_i16_e32 v0, v10
s_waitcnt vmcnt(0)
v_rndne_f32_e32 v1, v11
v_max_f32_e32 v16, v11, v11
v_ceil_f32_e32 v17, v11
v_floor_f32_e32 v18, v11
v_cvt_i32_f32_e32 v15, v11
v_med3_f32 v16, v16, s6, v12
v_med3_f32 v17, v17, s6, v12
v_med3_f32 v18, v18, s6, v12
v_med3_f32 v12, v1, s6, v12
v_max_f32_e32 v1, 0, v1
v_cvt_f16_f32_e32 v19, v11
v_min_f32_e32 v1, 0x437f0000, v1
v_cvt_i32_f32_e32 v12, v12
v_cvt_i32_f32_e32 v16, v16
v_cvt_i32_f32_e32 v17, v17
v_cvt_i32_f32_e32 v18, v18
v_cvt_i32_f32_e32 v1, v1
v_mul_lo_u16_e32 v10, v10, v15
v_cmp_lt_f32_e32 vcc, s5, v11
v_mul_f16_e32 v15, v19, v0
v_add_i16 v0, v10, s4 clamp
v_cndmask_b32_e32 v10, v12, v13, vcc
v_cndmask_b32_e32 v12, v16, v13, vcc
v_cndmask_b32_e32 v16, v17, v13, vcc
v_cndmask_b32_e32 v13, v18, v13, vcc
v_cmp_gt_f32_e32 vcc, s6, v11
global_store_byte v[2:3], v1, off
global_store_short v[6:7], v0, off
v_cndmask_b32_e32 v0, v10, v14, vcc
v_cndmask_b32_e32 v1, v12, v14, vcc
v_cndmask_b32_e32 v2, v16, v14, vcc
v_cndmask_b32_e32 v3, v13, v14, vcc
global_store_dwordx4 v[8:9], v[0:3], off
global_store_short v[4:5], v15, off
s_endpgm
