s_clause 0x2
s_load_dword s2, s[4:5], 0x24
s_load_dword s3, s[4:5], 0x40
s_load_dwordx2 s[0:1], s[4:5], 0x8
v_mov_b32_e32 v2, 0
s_waitcnt lgkmcnt(0)
s_and_b32 s2, s2, 0xffff
s_mul_i32 s6, s6, s2
s_cmp_eq_u32 s0, 0
v_add3_u32 v1, s6, s3, v0
v_lshlrev_b64 v[7:8], 4, v[1:2]
s_cbranch_scc1 49
s_load_dwordx2 s[2:3], s[4:5], null
v_mov_b32_e32 v2, 0
s_waitcnt lgkmcnt(0)
v_add_co_u32 v0, vcc_lo, s2, v7
v_add_co_ci_u32_e32 v1, vcc_lo, s3, v8, vcc_lo
global_load_dwordx4 v[3:6], v[0:1], off
v_mov_b32_e32 v0, 0
v_mov_b32_e32 v1, 0
s_inst_prefetch 0x1
s_nop 0
s_nop 0
s_load_dwordx4 s[8:11], s[2:3], null
s_add_i32 s0, s0, -1
s_add_u32 s2, s2, 16
s_addc_u32 s3, s3, 0
s_cmp_eq_u32 s0, 0
s_waitcnt vmcnt(0) lgkmcnt(0)
v_sub_f32_e32 v10, s8, v3
v_sub_f32_e32 v11, s9, v4
v_sub_f32_e32 v13, s10, v5
v_mul_f32_e32 v12, v10, v10
v_fmac_f32_e32 v12, v11, v11
v_fmac_f32_e32 v12, v13, v13
v_add_f32_e32 v12, s1, v12
v_cmp_gt_f32_e32 vcc_lo, 0xd800000, v12
v_cndmask_b32_e64 v15, 1.0, 0x71800000, vcc_lo
v_cndmask_b32_e64 v14, 1.0, 0x58800000, vcc_lo
v_mul_f32_e32 v12, v12, v15
v_sub_f32_e32 v15, s11, v6
v_rsq_f32_e32 v12, v12
v_mul_f32_e32 v12, v14, v12
v_mul_f32_e32 v14, s11, v12
v_mul_f32_e32 v14, v12, v14
v_mul_f32_e32 v12, v12, v14
v_fmac_f32_e32 v0, v10, v12
v_fmac_f32_e32 v1, v11, v12
v_fmac_f32_e32 v2, v13, v12
v_fmac_f32_e32 v9, v15, v12
s_cbranch_scc0 65502
s_branch 2
v_mov_b32_e32 v1, 0
v_mov_b32_e32 v0, 0
s_inst_prefetch 0x2
v_mul_f32_e32 v3, v0, v0
s_load_dwordx2 s[0:1], s[4:5], 0x10
v_fmac_f32_e32 v3, v1, v1
v_fmac_f32_e32 v3, v2, v2
v_cmp_gt_f32_e32 vcc_lo, 0x800000, v3
v_cndmask_b32_e64 v4, 0, 1, vcc_lo
v_lshlrev_b32_e32 v4, 5, v4
v_ldexp_f32 v3, v3, v4
v_cndmask_b32_e64 v4, 0, -16, vcc_lo
v_sqrt_f32_e32 v3, v3
v_ldexp_f32 v3, v3, v4
s_waitcnt lgkmcnt(0)
v_add_co_u32 v4, vcc_lo, s0, v7
v_add_co_ci_u32_e32 v5, vcc_lo, s1, v8, vcc_lo
global_store_dwordx4 v[4:5], v[0:3], off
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
