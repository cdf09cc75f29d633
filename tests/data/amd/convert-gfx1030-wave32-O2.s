s_clause 0x2
s_load_dword s2, s[4:5], 0x3c
s_load_dwordx2 s[0:1], s[4:5], 0x58
s_load_dwordx8 s[8:15], s[4:5], null
s_waitcnt lgkmcnt(0)
s_and_b32 s2, s2, 0xffff
v_mad_u64_u32 v[0:1], null, s6, s2, v[0:1]
v_add_co_u32 v0, s0, s0, v0
v_add_co_ci_u32_e64 v1, null, s1, 0, s0
s_load_dwordx4 s[0:3], s[4:5], 0x20
v_add_co_u32 v4, vcc_lo, s10, v0
v_lshlrev_b64 v[2:3], 2, v[0:1]
v_add_co_ci_u32_e32 v5, vcc_lo, s11, v1, vcc_lo
s_mov_b32 s4, 0xcf000000
v_add_co_u32 v2, vcc_lo, s8, v2
v_add_co_ci_u32_e32 v3, vcc_lo, s9, v3, vcc_lo
global_load_sbyte v12, v[4:5], off
global_load_dword v13, v[2:3], off
v_lshlrev_b64 v[2:3], 1, v[0:1]
v_add_co_u32 v4, vcc_lo, s12, v0
v_add_co_ci_u32_e32 v5, vcc_lo, s13, v1, vcc_lo
v_lshlrev_b64 v[0:1], 4, v[0:1]
v_add_co_u32 v6, vcc_lo, s14, v2
v_add_co_ci_u32_e32 v7, vcc_lo, s15, v3, vcc_lo
s_waitcnt lgkmcnt(0)
v_add_co_u32 v8, vcc_lo, s0, v0
v_add_co_ci_u32_e32 v9, vcc_lo, s1, v1, vcc_lo
v_add_co_u32 v10, vcc_lo, s2, v2
v_add_co_ci_u32_e32 v11, vcc_lo, s3, v3, vcc_lo
s_waitcnt vmcnt(1)
v_cvt_f16_i16_e32 v14, v12
s_waitcnt vmcnt(0)
v_rndne_f32_e32 v0, v13
v_cvt_i32_f32_e32 v1, v13
v_max_f32_e32 v2, v13, v13
v_ceil_f32_e32 v3, v13
v_floor_f32_e32 v15, v13
v_max_f32_e32 v17, 0, v0
v_mul_lo_u16 v1, v12, v1
v_med3_f32 v0, v0, s4, 0x4effffff
v_med3_f32 v2, v2, s4, 0x4effffff
v_med3_f32 v3, v3, s4, 0x4effffff
v_med3_f32 v12, v15, s4, 0x4effffff
v_min_f32_e32 v15, 0x437f0000, v17
v_cvt_i32_f32_e32 v0, v0
v_cvt_i32_f32_e32 v2, v2
v_cmp_lt_f32_e32 vcc_lo, 0x4effffff, v13
v_add_nc_i16 v17, v1, 0x4e20 clamp
v_cvt_i32_f32_e32 v1, v3
v_cvt_i32_f32_e32 v3, v12
v_cmp_gt_f32_e64 s0, 0xcf000000, v13
v_cndmask_b32_e64 v0, v0, 0x7fffffff, vcc_lo
v_cndmask_b32_e64 v2, v2, 0x7fffffff, vcc_lo
v_cndmask_b32_e64 v12, v1, 0x7fffffff, vcc_lo
v_cndmask_b32_e64 v3, v3, 0x7fffffff, vcc_lo
v_cvt_f16_f32_e32 v16, v13
v_cvt_i32_f32_e32 v13, v15
v_cndmask_b32_e64 v0, v0, 0x80000000, s0
v_cndmask_b32_e64 v1, v2, 0x80000000, s0
v_cndmask_b32_e64 v2, v12, 0x80000000, s0
v_cndmask_b32_e64 v3, v3, 0x80000000, s0
v_mul_f16_e32 v12, v16, v14
global_store_byte v[4:5], v13, off
global_store_short v[6:7], v17, off
global_store_dwordx4 v[8:9], v[0:3], off
global_store_short v[10:11], v12, off
s_endpgm
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
s_code_end
