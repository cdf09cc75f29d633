v_mov_b32_e32 v3, 0
v_cmp_gt_u32_e32 vcc, 64, v0
s_add_u32 s2, s4, 32
s_addc_u32 s3, s5, 0
s_and_saveexec_b64 s[8:9], vcc
s_cbranch_execz 21
s_load_dword s0, s[2:3], 0xc
v_mov_b32_e32 v2, v1
v_mov_b32_e32 v1, v0
s_mov_b64 s[10:11], 0
s_waitcnt lgkmcnt(0)
s_and_b32 s7, s0, 0xffff
v_and_b32_e32 v2, 63, v1
v_lshlrev_b32_e32 v4, 2, v1
v_add_co_u32 v1, s[0:1], v2, s7
v_add_co_ci_u32_e64 v2, null, 0, 0, s[0:1]
ds_write_b32 v4, v3
v_cmp_lt_u64_e64 s[0:1], 63, v[1:2]
s_or_b64 s[10:11], s[0:1], s[10:11]
s_andn2_b64 exec, exec, s[10:11]
s_cbranch_execnz 65523
s_or_b64 exec, exec, s[8:9]
s_waitcnt lgkmcnt(0)
s_barrier
buffer_gl0_inv
s_clause 0x1
s_load_dword s7, s[2:3], 0xc
s_load_dwordx2 s[0:1], s[2:3], 0x28
s_load_dword s11, s[4:5], 0x8
s_waitcnt lgkmcnt(0)
s_and_b32 s10, s7, 0xffff
v_mad_u64_u32 v[1:2], null, s6, s10, v[0:1]
v_add_co_u32 v1, s[6:7], s0, v1
v_add_co_ci_u32_e64 v2, null, s1, 0, s[6:7]
s_mov_b64 s[6:7], exec
v_cmpx_gt_u32_e64 s11, v1
s_cbranch_execz 32
s_load_dword s0, s[2:3], null
s_load_dwordx2 s[2:3], s[4:5], null
v_mov_b32_e32 v2, 1
s_mov_b64 s[8:9], 0
s_waitcnt lgkmcnt(0)
s_mul_i32 s12, s0, s10
s_nop 0
s_nop 0
s_nop 0
s_nop 0
v_add_co_u32 v3, s[0:1], s2, v1
v_add_co_ci_u32_e64 v4, null, s3, 0, s[0:1]
v_add_co_u32 v1, s[0:1], v1, s12
global_load_ubyte v3, v[3:4], off
s_waitcnt vmcnt(0)
v_and_b32_e32 v3, 0xfc, v3
ds_add_u32 v3, v2
v_add_co_ci_u32_e64 v3, null, 0, 0, s[0:1]
v_cmp_le_u32_e64 s[0:1], s11, v1
s_or_b64 s[8:9], s[0:1], s[8:9]
s_andn2_b64 exec, exec, s[8:9]
s_cbranch_execnz 65516
s_or_b64 exec, exec, s[6:7]
s_waitcnt lgkmcnt(0)
s_barrier
buffer_gl0_inv
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz 60
s_load_dwordx4 s[0:3], s[4:5], 0x10
v_mov_b32_e32 v2, 0
s_mov_b64 s[4:5], 0
s_inst_prefetch 0x1
s_branch 24
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_nop 0
s_or_b64 exec, exec, s[6:7]
v_add_co_u32 v0, s[6:7], v0, s10
v_add_co_ci_u32_e64 v1, null, 0, 0, s[6:7]
v_cmp_lt_u64_e32 vcc, 63, v[0:1]
s_or_b64 s[4:5], vcc, s[4:5]
s_andn2_b64 exec, exec, s[4:5]
s_cbranch_execz 30
v_lshlrev_b32_e32 v1, 2, v0
v_and_b32_e32 v0, 63, v0
s_mov_b64 s[6:7], exec
s_mov_b32 s8, 0
ds_read_b32 v1, v1
v_lshlrev_b32_e32 v3, 2, v0
s_waitcnt lgkmcnt(0)
global_atomic_add v3, v1, s[0:1]
s_ff1_i32_b64 s9, s[6:7]
v_readlane_b32 s11, v1, s9
s_lshl_b64 s[12:13], 1, s9
s_andn2_b64 s[6:7], s[6:7], s[12:13]
s_max_u32 s8, s8, s11
s_cmp_lg_u64 s[6:7], 0
s_cbranch_scc1 65528
v_mbcnt_lo_u32_b32 v1, exec_lo, 0
s_mov_b64 s[6:7], exec
v_mbcnt_hi_u32_b32 v1, exec_hi, v1
v_cmpx_eq_u32_e32 0, v1
s_xor_b64 s[6:7], exec, s[6:7]
s_cbranch_execz 65501
v_mov_b32_e32 v1, s8
global_atomic_umax v2, v1, s[2:3]
s_branch 65497
s_inst_prefetch 0x2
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
