s_load_dword s3, s[4:5], 0x24
s_load_dwordx2 s[0:1], s[4:5], 0x40
s_load_dwordx2 s[8:9], s[4:5], 0x0
s_load_dword s2, s[4:5], 0x8
s_waitcnt lgkmcnt(0)
s_and_b32 s3, s3, 0xffff
s_mul_i32 s6, s6, s3
v_add_u32_e32 v0, s6, v0
v_mov_b32_e32 v1, s1
v_add_co_u32_e32 v0, vcc, s0, v0
v_addc_co_u32_e32 v1, vcc, 0, v1, vcc
v_lshlrev_b64 v[0:1], 3, v[0:1]
v_mov_b32_e32 v3, s9
v_add_co_u32_e32 v2, vcc, s8, v0
v_addc_co_u32_e32 v3, vcc, v3, v1, vcc
global_load_dwordx2 v[2:3], v[2:3], off
s_mov_b32 s0, 0
s_brev_b32 s1, 8
s_cmp_eq_u32 s2, 0
s_waitcnt vmcnt(0)
v_cmp_gt_f64_e32 vcc, s[0:1], v[2:3]
v_cndmask_b32_e64 v4, 0, 1, vcc
v_lshlrev_b32_e32 v4, 8, v4
v_ldexp_f64 v[4:5], v[2:3], v4
v_rsq_f64_e32 v[6:7], v[4:5]
v_mul_f64 v[8:9], v[4:5], v[6:7]
v_mul_f64 v[6:7], v[6:7], 0.5
v_fma_f64 v[10:11], -v[6:7], v[8:9], 0.5
v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
v_fma_f64 v[6:7], v[6:7], v[10:11], v[6:7]
v_fma_f64 v[10:11], -v[8:9], v[8:9], v[4:5]
v_fma_f64 v[8:9], v[10:11], v[6:7], v[8:9]
v_fma_f64 v[10:11], -v[8:9], v[8:9], v[4:5]
v_fma_f64 v[6:7], v[10:11], v[6:7], v[8:9]
v_mov_b32_e32 v8, 0xffffff80
v_mov_b32_e32 v9, 0x260
v_cndmask_b32_e32 v8, 0, v8, vcc
v_cmp_class_f64_e32 vcc, v[4:5], v9
v_ldexp_f64 v[6:7], v[6:7], v8
v_cndmask_b32_e32 v5, v7, v5, vcc
v_cndmask_b32_e32 v4, v6, v4, vcc
s_cbranch_scc1 52
s_mov_b32 s0, 0
s_mov_b32 s1, 0x40080000
v_mul_f64 v[6:7], v[4:5], v[4:5]
s_add_i32 s2, s2, -1
s_cmp_eq_u32 s2, 0
v_div_scale_f64 v[8:9], s[6:7], v[6:7], v[6:7], v[2:3]
v_rcp_f64_e32 v[10:11], v[8:9]
v_fma_f64 v[12:13], -v[8:9], v[10:11], 1.0
v_fma_f64 v[10:11], v[10:11], v[12:13], v[10:11]
v_div_scale_f64 v[12:13], vcc, v[2:3], v[6:7], v[2:3]
v_fma_f64 v[14:15], -v[8:9], v[10:11], 1.0
v_fma_f64 v[10:11], v[10:11], v[14:15], v[10:11]
v_mul_f64 v[14:15], v[12:13], v[10:11]
v_fma_f64 v[8:9], -v[8:9], v[14:15], v[12:13]
v_div_fmas_f64 v[8:9], v[8:9], v[10:11], v[14:15]
v_div_fixup_f64 v[6:7], v[8:9], v[6:7], v[2:3]
v_fma_f64 v[4:5], v[4:5], 2.0, v[6:7]
v_div_scale_f64 v[6:7], s[6:7], s[0:1], s[0:1], v[4:5]
v_div_scale_f64 v[12:13], vcc, v[4:5], s[0:1], v[4:5]
v_rcp_f64_e32 v[8:9], v[6:7]
v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0
v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0
v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
v_mul_f64 v[10:11], v[12:13], v[8:9]
v_fma_f64 v[6:7], -v[6:7], v[10:11], v[12:13]
v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[10:11]
v_div_fixup_f64 v[4:5], v[6:7], s[0:1], v[4:5]
s_cbranch_scc0 65487
s_load_dwordx2 s[0:1], s[4:5], 0x10
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v2, s1
v_add_co_u32_e32 v0, vcc, s0, v0
v_addc_co_u32_e32 v1, vcc, v2, v1, vcc
global_store_dwordx2 v[0:1], v[4:5], off
s_endpgm
