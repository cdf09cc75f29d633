s_clause 0x3
s_load_dword s7, s[4:5], 0x24
s_load_dwordx2 s[10:11], s[4:5], 0x40
s_load_dwordx2 s[8:9], s[4:5], 0x10
s_load_dwordx4 s[0:3], s[4:5], null
s_add_u32 s4, s4, 24
s_addc_u32 s5, s5, 0
v_mov_b32_e32 v3, 0
s_waitcnt lgkmcnt(0)
s_and_b32 s7, s7, 0xffff
v_mad_u64_u32 v[1:2], null, s6, s7, v[0:1]
v_add_co_u32 v1, s10, s10, v1
v_add_co_ci_u32_e64 v2, null, s11, 0, s10
s_mov_b32 s10, exec_lo
v_cmpx_gt_u32_e64 s9, v1
s_cbranch_execz 25
s_load_dword s4, s[4:5], null
v_mov_b32_e32 v3, 0
v_mov_b32_e32 v2, 0
s_waitcnt lgkmcnt(0)
s_mul_i32 s5, s4, s7
s_mov_b32 s4, 0
v_lshlrev_b64 v[4:5], 2, v[1:2]
v_add_co_u32 v1, s11, v1, s5
v_add_co_u32 v4, vcc_lo, s0, v4
v_add_co_ci_u32_e32 v5, vcc_lo, s1, v5, vcc_lo
v_cmp_le_u32_e32 vcc_lo, s9, v1
global_load_dword v4, v[4:5], off
v_add_co_ci_u32_e64 v5, null, 0, 0, s11
s_or_b32 s4, vcc_lo, s4
s_waitcnt vmcnt(0)
v_add_nc_u32_e32 v3, v4, v3
s_andn2_b32 exec_lo, exec_lo, s4
s_cbranch_execnz 65519
s_or_b32 exec_lo, exec_lo, s4
s_or_b32 exec_lo, exec_lo, s10
v_lshl_add_u32 v1, v0, 2, s8
s_cmp_lt_u32 s7, 2
ds_write_b32 v1, v3
s_cbranch_scc1 31
s_lshr_b32 s0, s7, 1
s_branch 10
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_or_b32 exec_lo, exec_lo, s1
s_lshr_b32 s1, s0, 1
s_cmp_lt_u32 s0, 2
s_mov_b32 s0, s1
s_cbranch_scc1 19
s_mov_b32 s1, exec_lo
s_waitcnt lgkmcnt(0)
s_barrier
buffer_gl0_inv
v_cmpx_gt_u32_e64 s0, v0
s_cbranch_execz 65523
v_lshl_add_u32 v2, s0, 2, v1
ds_read_b32 v2, v2
ds_read_b32 v3, v1
s_waitcnt lgkmcnt(0)
v_add_nc_u32_e32 v2, v3, v2
ds_write_b32 v1, v2
s_branch 65512
s_mov_b32 s7, 0
s_mov_b32 s0, exec_lo
v_cmpx_eq_u32_e32 0, v0
s_cbranch_execz 10
v_mov_b32_e32 v0, s8
s_lshl_b64 s[0:1], s[6:7], 2
v_mov_b32_e32 v1, 0
s_add_u32 s0, s2, s0
s_addc_u32 s1, s3, s1
ds_read_b32 v0, v0
s_waitcnt lgkmcnt(0)
global_store_dword v1, v0, s[0:1]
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
s_code_end
s_code_end
s_code_end
