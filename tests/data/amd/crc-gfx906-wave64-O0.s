s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
s_mov_b32 s9, s33
s_mov_b32 s33, s32
s_add_i32 s32, s32, 0x300
buffer_store_dword v0, off, s[0:3], s33
buffer_store_dword v1, off, s[0:3], s33 offset:4
buffer_load_dword v1, off, s[0:3], s33 offset:4
s_nop 0
buffer_load_dword v0, off, s[0:3], s33
s_waitcnt vmcnt(0)
v_xor_b32_e64 v0, v0, v1
buffer_store_dword v0, off, s[0:3], s33
buffer_load_dword v1, off, s[0:3], s33
s_mov_b32 s8, 15
s_waitcnt vmcnt(0)
v_and_b32_e64 v0, v1, s8
s_mov_b32 s5, 2
v_lshlrev_b32_e64 v0, s5, v0
s_getpc_b64 s[6:7]
s_add_u32 s6, s6, 0xffffef0c
s_addc_u32 s7, s7, -1
global_load_dword v0, v0, s[6:7]
s_mov_b32 s4, 4
v_lshrrev_b32_e64 v1, s4, v1
s_waitcnt vmcnt(0)
v_xor_b32_e64 v0, v0, v1
buffer_store_dword v0, off, s[0:3], s33
buffer_load_dword v1, off, s[0:3], s33
s_waitcnt vmcnt(0)
v_and_b32_e64 v0, v1, s8
v_lshlrev_b32_e64 v0, s5, v0
global_load_dword v0, v0, s[6:7]
v_lshrrev_b32_e64 v1, s4, v1
s_waitcnt vmcnt(0)
v_xor_b32_e64 v0, v0, v1
s_add_i32 s32, s32, 0xfffffd00
s_mov_b32 s33, s9
s_setpc_b64 s[30:31]
s_nop 0
s_nop 0
s_nop 0
s_mov_b32 s33, 0
s_mov_b32 s32, 0x1000
s_add_u32 flat_scratch_lo, s10, s15
s_addc_u32 flat_scratch_hi, s11, 0
s_add_u32 s0, s0, s15
s_addc_u32 s1, s1, 0
v_writelane_b32 v3, s14, 0
v_writelane_b32 v3, s13, 1
v_writelane_b32 v3, s12, 2
s_mov_b64 s[10:11], s[8:9]
v_writelane_b32 v3, s10, 3
v_writelane_b32 v3, s11, 4
v_writelane_b32 v3, s6, 5
v_writelane_b32 v3, s7, 6
v_writelane_b32 v3, s4, 7
v_writelane_b32 v3, s5, 8
s_or_saveexec_b64 s[24:25], -1
buffer_store_dword v3, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
buffer_store_dword v2, off, s[0:3], s33 offset:52
buffer_store_dword v1, off, s[0:3], s33 offset:48
buffer_store_dword v0, off, s[0:3], s33 offset:44
s_load_dwordx2 s[16:17], s[6:7], 0x0
s_load_dword s15, s[6:7], 0x8
s_load_dwordx2 s[8:9], s[6:7], 0x10
s_waitcnt lgkmcnt(0)
s_mov_b32 s18, s17
v_mov_b32_e32 v3, s18
buffer_store_dword v3, off, s[0:3], s33 offset:4
v_mov_b32_e32 v3, s16
buffer_store_dword v3, off, s[0:3], s33
v_mov_b32_e32 v3, s15
buffer_store_dword v3, off, s[0:3], s33 offset:8
s_mov_b32 s15, s9
v_mov_b32_e32 v3, s15
buffer_store_dword v3, off, s[0:3], s33 offset:20
v_mov_b32_e32 v3, s8
buffer_store_dword v3, off, s[0:3], s33 offset:16
s_mov_b64 s[16:17], 24
s_mov_b32 s8, s6
s_mov_b32 s6, s7
s_mov_b32 s9, s16
s_mov_b32 s7, s17
s_add_u32 s8, s8, s9
s_addc_u32 s6, s6, s7
s_mov_b32 s9, s6
s_getpc_b64 s[16:17]
s_add_u32 s16, s16, 0x5a4
s_addc_u32 s17, s17, 0
s_mov_b64 s[22:23], s[2:3]
s_mov_b64 s[20:21], s[0:1]
s_mov_b32 s6, 20
v_lshlrev_b32_e64 v2, s6, v2
s_mov_b32 s6, 10
v_lshlrev_b32_e64 v1, s6, v1
v_or3_b32 v31, v0, v1, v2
v_mov_b32_e32 v0, 0
buffer_store_dword v0, off, s[0:3], s33 offset:40
s_mov_b64 s[0:1], s[20:21]
s_mov_b64 s[2:3], s[22:23]
s_swappc_b64 s[30:31], s[16:17]
v_mov_b32_e32 v2, v0
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
v_mov_b32_e32 v4, v1
buffer_load_dword v1, off, s[0:3], s33 offset:40
v_mov_b32_e32 v3, v4
buffer_store_dword v2, off, s[0:3], s33 offset:24
v_mov_b32_e32 v2, -1
buffer_store_dword v2, off, s[0:3], s33 offset:28
s_waitcnt vmcnt(2)
buffer_store_dword v1, off, s[0:3], s33 offset:32
s_mov_b64 s[4:5], 0
v_writelane_b32 v0, s4, 9
v_writelane_b32 v0, s5, 10
s_or_saveexec_b64 s[24:25], -1
buffer_store_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 11
v_readlane_b32 s5, v0, 12
v_readlane_b32 s6, v0, 9
v_readlane_b32 s7, v0, 10
v_writelane_b32 v0, s6, 13
v_writelane_b32 v0, s7, 14
buffer_load_dword v1, off, s[0:3], s33 offset:32
buffer_load_dword v2, off, s[0:3], s33 offset:8
s_waitcnt vmcnt(0)
v_cmp_lt_u32_e64 s[6:7], v1, v2
s_mov_b64 s[8:9], -1
s_or_b64 s[4:5], s[4:5], exec
v_writelane_b32 v0, s4, 15
v_writelane_b32 v0, s5, 16
v_writelane_b32 v0, s4, 17
v_writelane_b32 v0, s5, 18
s_mov_b64 s[4:5], exec
v_writelane_b32 v0, s4, 19
v_writelane_b32 v0, s5, 20
s_or_saveexec_b64 s[24:25], -1
buffer_store_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_and_b64 s[4:5], s[4:5], s[6:7]
s_mov_b64 exec, s[4:5]
s_cbranch_execz 92
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_waitcnt vmcnt(0)
v_readlane_b32 s14, v0, 0
v_readlane_b32 s13, v0, 1
v_readlane_b32 s12, v0, 2
v_readlane_b32 s10, v0, 3
v_readlane_b32 s11, v0, 4
v_readlane_b32 s4, v0, 7
v_readlane_b32 s5, v0, 8
v_readlane_b32 s6, v0, 5
v_readlane_b32 s7, v0, 6
buffer_load_dword v2, off, s[0:3], s33 offset:44
buffer_load_dword v3, off, s[0:3], s33 offset:48
buffer_load_dword v4, off, s[0:3], s33 offset:52
buffer_load_dword v0, off, s[0:3], s33 offset:28
buffer_load_dword v10, off, s[0:3], s33
buffer_load_dword v1, off, s[0:3], s33 offset:4
s_waitcnt vmcnt(0)
v_mov_b32_e32 v11, v1
buffer_load_dword v1, off, s[0:3], s33 offset:24
buffer_load_dword v5, off, s[0:3], s33 offset:8
buffer_load_dword v6, off, s[0:3], s33 offset:32
v_mov_b32_e32 v8, s8
v_mov_b32_e32 v7, v8
s_waitcnt vmcnt(0)
v_mad_u64_u32 v[5:6], s[8:9], v1, v5, v[6:7]
v_mov_b32_e32 v8, v5
s_mov_b32 s8, 0
v_mov_b32_e32 v1, 0
v_mov_b32_e32 v9, v1
v_mov_b32_e32 v5, v10
v_mov_b32_e32 v7, v8
v_mov_b32_e32 v1, v11
v_mov_b32_e32 v6, v9
v_add_co_u32_e64 v5, s[8:9], v5, v7
v_addc_co_u32_e64 v1, s[8:9], v1, v6, s[8:9]
v_mov_b32_e32 v6, v1
global_load_ubyte v1, v[5:6], off
s_mov_b64 s[16:17], 24
s_mov_b32 s8, s6
s_mov_b32 s6, s7
s_mov_b32 s9, s16
s_mov_b32 s7, s17
s_add_u32 s8, s8, s9
s_addc_u32 s6, s6, s7
s_mov_b32 s9, s6
s_getpc_b64 s[16:17]
s_add_u32 s16, s16, 0xfffffb5c
s_addc_u32 s17, s17, -1
s_mov_b64 s[22:23], s[2:3]
s_mov_b64 s[20:21], s[0:1]
s_mov_b32 s6, 20
v_lshlrev_b32_e64 v4, s6, v4
s_mov_b32 s6, 10
v_lshlrev_b32_e64 v3, s6, v3
v_or3_b32 v31, v2, v3, v4
s_mov_b64 s[0:1], s[20:21]
s_mov_b64 s[2:3], s[22:23]
s_swappc_b64 s[30:31], s[16:17]
buffer_store_dword v0, off, s[0:3], s33 offset:28
s_branch 42
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 19
v_readlane_b32 s5, v0, 20
s_or_b64 exec, exec, s[4:5]
v_readlane_b32 s8, v0, 13
v_readlane_b32 s9, v0, 14
v_readlane_b32 s6, v0, 17
v_readlane_b32 s7, v0, 18
s_mov_b64 s[4:5], s[6:7]
s_and_b64 s[4:5], exec, s[4:5]
s_or_b64 s[4:5], s[4:5], s[8:9]
v_writelane_b32 v0, s6, 11
v_writelane_b32 v0, s7, 12
s_mov_b64 s[6:7], s[4:5]
v_writelane_b32 v0, s6, 9
v_writelane_b32 v0, s7, 10
s_mov_b64 s[6:7], s[4:5]
v_writelane_b32 v0, s6, 21
v_writelane_b32 v0, s7, 22
s_or_saveexec_b64 s[24:25], -1
buffer_store_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_andn2_b64 exec, exec, s[4:5]
s_cbranch_execnz 65357
s_branch 28
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 15
v_readlane_b32 s5, v0, 16
buffer_load_dword v1, off, s[0:3], s33 offset:32
s_mov_b32 s6, 1
s_waitcnt vmcnt(0)
v_add_u32_e64 v1, v1, s6
buffer_store_dword v1, off, s[0:3], s33 offset:32
s_mov_b64 s[6:7], 0
s_andn2_b64 s[4:5], s[4:5], exec
v_writelane_b32 v0, s4, 17
v_writelane_b32 v0, s5, 18
s_or_saveexec_b64 s[24:25], -1
buffer_store_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_branch 65466
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 21
v_readlane_b32 s5, v0, 22
s_or_b64 exec, exec, s[4:5]
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
s_waitcnt vmcnt(0)
v_readlane_b32 s14, v0, 0
v_readlane_b32 s13, v0, 1
v_readlane_b32 s12, v0, 2
v_readlane_b32 s10, v0, 3
v_readlane_b32 s11, v0, 4
v_readlane_b32 s4, v0, 7
v_readlane_b32 s5, v0, 8
v_readlane_b32 s6, v0, 5
v_readlane_b32 s7, v0, 6
buffer_load_dword v2, off, s[0:3], s33 offset:44
buffer_load_dword v3, off, s[0:3], s33 offset:48
buffer_load_dword v4, off, s[0:3], s33 offset:52
buffer_load_dword v0, off, s[0:3], s33 offset:28
buffer_load_dword v1, off, s[0:3], s33 offset:8
s_mov_b32 s8, 0xff
s_waitcnt vmcnt(0)
v_and_b32_e64 v1, v1, s8
s_mov_b64 s[16:17], 24
s_mov_b32 s8, s6
s_mov_b32 s6, s7
s_mov_b32 s9, s16
s_mov_b32 s7, s17
s_add_u32 s8, s8, s9
s_addc_u32 s6, s6, s7
s_mov_b32 s9, s6
s_getpc_b64 s[16:17]
s_add_u32 s16, s16, 0xfffff910
s_addc_u32 s17, s17, -1
s_mov_b64 s[22:23], s[2:3]
s_mov_b64 s[20:21], s[0:1]
s_mov_b32 s6, 20
v_lshlrev_b32_e64 v4, s6, v4
s_mov_b32 s6, 10
v_lshlrev_b32_e64 v3, s6, v3
v_or3_b32 v31, v2, v3, v4
s_mov_b64 s[0:1], s[20:21]
s_mov_b64 s[2:3], s[22:23]
s_swappc_b64 s[30:31], s[16:17]
v_mov_b32_e32 v1, v0
s_or_saveexec_b64 s[24:25], -1
buffer_load_dword v0, off, s[0:3], s33 offset:36
s_mov_b64 exec, s[24:25]
v_not_b32_e32 v3, v1
buffer_load_dword v8, off, s[0:3], s33 offset:16
buffer_load_dword v1, off, s[0:3], s33 offset:20
s_waitcnt vmcnt(0)
v_mov_b32_e32 v9, v1
s_mov_b32 s4, 0
buffer_load_dword v1, off, s[0:3], s33 offset:24
v_mov_b32_e32 v4, 0
v_mov_b32_e32 v2, v4
s_mov_b32 s4, 2
s_waitcnt vmcnt(0)
v_lshlrev_b64 v[6:7], s4, v[1:2]
v_mov_b32_e32 v1, v8
v_mov_b32_e32 v5, v6
v_mov_b32_e32 v2, v9
v_mov_b32_e32 v4, v7
v_add_co_u32_e64 v1, s[4:5], v1, v5
v_addc_co_u32_e64 v4, s[4:5], v2, v4, s[4:5]
v_mov_b32_e32 v2, v4
global_store_dword v[1:2], v3, off
s_endpgm
s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
s_mov_b32 s18, s33
s_mov_b32 s33, s32
s_getpc_b64 s[16:17]
s_add_u32 s16, s16, 24
s_addc_u32 s17, s17, 0
s_mov_b32 s33, s18
s_setpc_b64 s[16:17]
s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
s_mov_b32 s22, s33
s_mov_b32 s33, s32
s_xor_saveexec_b64 s[6:7], -1
buffer_store_dword v0, off, s[0:3], s33 offset:88
buffer_store_dword v3, off, s[0:3], s33 offset:92
buffer_store_dword v5, off, s[0:3], s33 offset:96
buffer_store_dword v2, off, s[0:3], s33 offset:100
s_mov_b64 exec, s[6:7]
s_add_i32 s32, s32, 0x1b00
buffer_store_dword v31, off, s[0:3], s33 offset:8
v_mov_b32_e32 v1, v0
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
buffer_store_dword v1, off, s[0:3], s33 offset:4
s_waitcnt vmcnt(1)
v_writelane_b32 v0, s14, 0
v_writelane_b32 v0, s13, 1
v_writelane_b32 v0, s12, 2
v_writelane_b32 v0, s8, 3
v_writelane_b32 v0, s9, 4
v_writelane_b32 v0, s4, 5
v_writelane_b32 v0, s5, 6
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
buffer_load_dword v1, off, s[0:3], s33 offset:4
s_mov_b32 s4, 0
s_waitcnt vmcnt(0)
v_cmp_gt_i32_e64 s[4:5], v1, s4
s_mov_b64 s[6:7], 0
v_mov_b32_e32 v3, s10
v_mov_b32_e32 v1, s8
v_mov_b32_e32 v2, s9
v_writelane_b32 v0, s6, 7
v_writelane_b32 v0, s7, 8
buffer_store_dword v3, off, s[0:3], s33 offset:20
buffer_store_dword v1, off, s[0:3], s33 offset:12
s_waitcnt vmcnt(0)
buffer_store_dword v2, off, s[0:3], s33 offset:16
s_mov_b64 s[6:7], exec
s_and_b64 s[4:5], s[6:7], s[4:5]
s_xor_b64 s[6:7], s[4:5], s[6:7]
v_writelane_b32 v0, s6, 9
v_writelane_b32 v0, s7, 10
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_mov_b64 exec, s[4:5]
s_cbranch_execz 32
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
buffer_load_dword v1, off, s[0:3], s33 offset:4
s_mov_b32 s4, 1
s_waitcnt vmcnt(0)
v_cmp_gt_i32_e64 s[4:5], v1, s4
s_mov_b64 s[6:7], 0
v_mov_b32_e32 v1, s8
v_writelane_b32 v0, s6, 11
v_writelane_b32 v0, s7, 12
buffer_store_dword v1, off, s[0:3], s33 offset:24
s_mov_b64 s[6:7], exec
s_and_b64 s[4:5], s[6:7], s[4:5]
s_xor_b64 s[6:7], s[4:5], s[6:7]
v_writelane_b32 v0, s6, 13
v_writelane_b32 v0, s7, 14
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_mov_b64 exec, s[4:5]
s_cbranch_execz 459
s_branch 60
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 9
v_readlane_b32 s5, v0, 10
s_or_saveexec_b64 s[4:5], s[4:5]
v_readlane_b32 s8, v0, 15
v_readlane_b32 s9, v0, 16
v_readlane_b32 s6, v0, 7
v_readlane_b32 s7, v0, 8
buffer_load_dword v5, off, s[0:3], s33 offset:20
buffer_load_dword v3, off, s[0:3], s33 offset:12
buffer_load_dword v4, off, s[0:3], s33 offset:16
v_writelane_b32 v0, s6, 17
v_writelane_b32 v0, s7, 18
v_mov_b32_e32 v1, s8
v_mov_b32_e32 v2, s9
v_writelane_b32 v0, s6, 19
v_writelane_b32 v0, s7, 20
s_waitcnt vmcnt(2)
buffer_store_dword v5, off, s[0:3], s33 offset:44
s_waitcnt vmcnt(1)
buffer_store_dword v3, off, s[0:3], s33 offset:36
s_waitcnt vmcnt(0)
buffer_store_dword v4, off, s[0:3], s33 offset:40
buffer_store_dword v1, off, s[0:3], s33 offset:28
s_waitcnt vmcnt(0)
buffer_store_dword v2, off, s[0:3], s33 offset:32
s_and_b64 s[4:5], exec, s[4:5]
v_writelane_b32 v0, s4, 21
v_writelane_b32 v0, s5, 22
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_xor_b64 exec, exec, s[4:5]
s_cbranch_execz 114
s_branch 78
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
buffer_load_dword v1, off, s[0:3], s33 offset:4
s_mov_b32 s4, 2
s_waitcnt vmcnt(0)
v_cmp_eq_u32_e64 s[6:7], v1, s4
s_mov_b64 s[4:5], 0
v_mov_b32_e32 v1, s8
v_writelane_b32 v0, s4, 23
v_writelane_b32 v0, s5, 24
buffer_store_dword v1, off, s[0:3], s33 offset:48
s_mov_b64 s[4:5], exec
v_writelane_b32 v0, s4, 25
v_writelane_b32 v0, s5, 26
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_and_b64 s[4:5], s[4:5], s[6:7]
s_mov_b64 exec, s[4:5]
s_cbranch_execz 229
s_branch 425
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s8, v0, 27
v_readlane_b32 s9, v0, 28
s_or_b64 exec, exec, s[8:9]
v_readlane_b32 s4, v0, 29
v_readlane_b32 s5, v0, 30
v_readlane_b32 s6, v0, 31
v_readlane_b32 s7, v0, 32
buffer_load_dword v3, off, s[0:3], s33 offset:52
buffer_load_dword v1, off, s[0:3], s33 offset:56
buffer_load_dword v2, off, s[0:3], s33 offset:60
s_and_b64 s[6:7], s[6:7], exec
v_writelane_b32 v0, s6, 7
v_writelane_b32 v0, s7, 8
s_waitcnt vmcnt(2)
buffer_store_dword v3, off, s[0:3], s33 offset:20
s_waitcnt vmcnt(1)
buffer_store_dword v1, off, s[0:3], s33 offset:12
s_waitcnt vmcnt(0)
buffer_store_dword v2, off, s[0:3], s33 offset:16
v_writelane_b32 v0, s4, 15
v_writelane_b32 v0, s5, 16
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_branch 65398
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 17
v_readlane_b32 s5, v0, 18
buffer_load_dword v1, off, s[0:3], s33 offset:4
s_mov_b32 s6, 0
s_waitcnt vmcnt(0)
v_cmp_eq_u32_e64 s[6:7], v1, s6
v_mov_b32_e32 v1, s8
v_writelane_b32 v0, s4, 33
v_writelane_b32 v0, s5, 34
buffer_store_dword v1, off, s[0:3], s33 offset:64
s_mov_b64 s[4:5], exec
v_writelane_b32 v0, s4, 35
v_writelane_b32 v0, s5, 36
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_and_b64 s[4:5], s[4:5], s[6:7]
s_mov_b64 exec, s[4:5]
s_cbranch_execz 434
s_branch 50
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 21
v_readlane_b32 s5, v0, 22
s_or_b64 exec, exec, s[4:5]
v_readlane_b32 s6, v0, 19
v_readlane_b32 s7, v0, 20
buffer_load_dword v3, off, s[0:3], s33 offset:44
buffer_load_dword v4, off, s[0:3], s33 offset:36
buffer_load_dword v5, off, s[0:3], s33 offset:40
buffer_load_dword v1, off, s[0:3], s33 offset:28
buffer_load_dword v2, off, s[0:3], s33 offset:32
s_waitcnt vmcnt(2)
buffer_store_dword v4, off, s[0:3], s33 offset:80
s_waitcnt vmcnt(0)
buffer_store_dword v5, off, s[0:3], s33 offset:84
buffer_store_dword v3, off, s[0:3], s33 offset:76
buffer_store_dword v1, off, s[0:3], s33 offset:68
s_waitcnt vmcnt(0)
buffer_store_dword v2, off, s[0:3], s33 offset:72
s_mov_b64 s[4:5], exec
v_writelane_b32 v0, s4, 37
v_writelane_b32 v0, s5, 38
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_and_b64 s[4:5], s[4:5], s[6:7]
s_mov_b64 exec, s[4:5]
s_cbranch_execz 465
s_branch 437
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s6, v0, 17
v_readlane_b32 s7, v0, 18
v_readlane_b32 s8, v0, 3
v_readlane_b32 s9, v0, 4
v_readlane_b32 s4, v0, 2
v_readlane_b32 s10, v0, 5
v_readlane_b32 s11, v0, 6
buffer_load_dword v2, off, s[0:3], s33 offset:8
s_getpc_b64 s[12:13]
s_add_u32 s12, s12, 0xffffe248
s_addc_u32 s13, s13, -1
s_load_dword s5, s[12:13], 0x0
s_mov_b64 s[14:15], 4
s_mov_b32 s12, s10
s_mov_b32 s10, s11
s_mov_b32 s13, s14
s_mov_b32 s11, s15
s_add_u32 s12, s12, s13
s_addc_u32 s10, s10, s11
s_mov_b32 s13, s10
s_mov_b64 s[16:17], 12
s_mov_b32 s10, s8
s_mov_b32 s11, s9
s_mov_b32 s15, s16
s_mov_b32 s14, s17
s_add_u32 s10, s10, s15
s_addc_u32 s14, s11, s14
s_mov_b32 s11, s14
s_mov_b32 s14, 0x1f4
s_waitcnt lgkmcnt(0)
s_cmp_lt_i32 s5, s14
s_mov_b32 s14, s11
s_mov_b32 s5, s13
s_cselect_b32 s5, s5, s14
s_mov_b32 s11, s10
s_mov_b32 s10, s12
s_cselect_b32 s10, s10, s11
s_mov_b32 s11, s5
v_mov_b32_e32 v1, 0
global_load_ushort v1, v1, s[10:11]
s_waitcnt vmcnt(0)
v_mul_lo_u32 v1, s4, v1
s_mov_b32 s4, 0x3ff
v_and_b32_e64 v2, v2, s4
v_add_u32_e64 v1, v1, v2
s_mov_b32 s5, 40
s_mov_b32 s4, 0
s_cselect_b32 s10, s4, s5
s_mov_b32 s4, 0
s_mov_b32 s11, s4
s_mov_b32 s4, s8
s_mov_b32 s5, s9
s_mov_b32 s9, s10
s_mov_b32 s8, s11
s_add_u32 s4, s4, s9
s_addc_u32 s8, s5, s8
s_mov_b32 s5, s8
s_mov_b64 s[8:9], -1
s_or_b64 s[6:7], s[6:7], exec
v_writelane_b32 v0, s6, 33
v_writelane_b32 v0, s7, 34
buffer_store_dword v1, off, s[0:3], s33 offset:64
v_writelane_b32 v0, s4, 39
v_writelane_b32 v0, s5, 40
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_branch 287
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 25
v_readlane_b32 s5, v0, 26
s_or_b64 exec, exec, s[4:5]
v_readlane_b32 s8, v0, 23
v_readlane_b32 s9, v0, 24
v_readlane_b32 s6, v0, 41
v_readlane_b32 s7, v0, 42
buffer_load_dword v1, off, s[0:3], s33 offset:48
s_mov_b64 s[4:5], 0
s_and_b64 s[8:9], s[8:9], exec
v_writelane_b32 v0, s8, 11
v_writelane_b32 v0, s9, 12
s_waitcnt vmcnt(0)
buffer_store_dword v1, off, s[0:3], s33 offset:24
v_writelane_b32 v0, s6, 43
v_writelane_b32 v0, s7, 44
v_writelane_b32 v0, s4, 45
v_writelane_b32 v0, s5, 46
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_branch 97
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v3, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v3, 47
v_readlane_b32 s5, v3, 48
v_readlane_b32 s8, v3, 3
v_readlane_b32 s9, v3, 4
v_readlane_b32 s6, v3, 1
v_readlane_b32 s10, v3, 5
v_readlane_b32 s11, v3, 6
buffer_load_dword v1, off, s[0:3], s33 offset:8
s_getpc_b64 s[12:13]
s_add_u32 s12, s12, 0xffffe020
s_addc_u32 s13, s13, -1
s_load_dword s7, s[12:13], 0x0
s_mov_b64 s[14:15], 6
s_mov_b32 s12, s10
s_mov_b32 s10, s11
s_mov_b32 s13, s14
s_mov_b32 s11, s15
s_add_u32 s12, s12, s13
s_addc_u32 s10, s10, s11
s_mov_b32 s13, s10
s_mov_b64 s[16:17], 14
s_mov_b32 s10, s8
s_mov_b32 s11, s9
s_mov_b32 s15, s16
s_mov_b32 s14, s17
s_add_u32 s10, s10, s15
s_addc_u32 s14, s11, s14
s_mov_b32 s11, s14
s_mov_b32 s14, 0x1f4
s_waitcnt lgkmcnt(0)
s_cmp_lt_i32 s7, s14
s_mov_b32 s14, s11
s_mov_b32 s7, s13
s_cselect_b32 s7, s7, s14
s_mov_b32 s11, s10
s_mov_b32 s10, s12
s_cselect_b32 s10, s10, s11
s_mov_b32 s11, s7
v_mov_b32_e32 v0, 0
global_load_ushort v0, v0, s[10:11]
s_waitcnt vmcnt(0)
v_mul_lo_u32 v0, s6, v0
v_bfe_u32 v1, v1, 10, 10
v_add_u32_e64 v2, v0, v1
s_mov_b32 s7, 48
s_mov_b32 s6, 8
s_cselect_b32 s10, s6, s7
s_mov_b32 s6, 0
s_mov_b32 s11, s6
s_mov_b32 s6, s8
s_mov_b32 s7, s9
s_mov_b32 s9, s10
s_mov_b32 s8, s11
s_add_u32 s6, s6, s9
s_addc_u32 s8, s7, s8
s_mov_b32 s7, s8
s_mov_b64 s[8:9], -1
v_mov_b32_e32 v0, s6
v_mov_b32_e32 v1, s7
s_or_b64 s[4:5], s[4:5], exec
v_writelane_b32 v3, s4, 31
v_writelane_b32 v3, s5, 32
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v3, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
buffer_store_dword v2, off, s[0:3], s33 offset:52
buffer_store_dword v0, off, s[0:3], s33 offset:56
s_waitcnt vmcnt(0)
buffer_store_dword v1, off, s[0:3], s33 offset:60
s_branch 65169
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v0, 13
v_readlane_b32 s5, v0, 14
s_or_saveexec_b64 s[4:5], s[4:5]
v_readlane_b32 s6, v0, 11
v_readlane_b32 s7, v0, 12
v_readlane_b32 s8, v0, 43
v_readlane_b32 s9, v0, 44
v_readlane_b32 s10, v0, 45
v_readlane_b32 s11, v0, 46
v_writelane_b32 v0, s10, 29
v_writelane_b32 v0, s11, 30
buffer_load_dword v3, off, s[0:3], s33 offset:24
v_writelane_b32 v0, s6, 47
v_writelane_b32 v0, s7, 48
v_mov_b32_e32 v1, s8
v_mov_b32_e32 v2, s9
v_writelane_b32 v0, s6, 31
v_writelane_b32 v0, s7, 32
s_waitcnt vmcnt(0)
buffer_store_dword v3, off, s[0:3], s33 offset:52
buffer_store_dword v1, off, s[0:3], s33 offset:56
s_waitcnt vmcnt(0)
buffer_store_dword v2, off, s[0:3], s33 offset:60
s_and_b64 s[4:5], exec, s[4:5]
v_writelane_b32 v0, s4, 27
v_writelane_b32 v0, s5, 28
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_xor_b64 exec, exec, s[4:5]
s_cbranch_execz 65112
s_branch 65381
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s6, v0, 3
v_readlane_b32 s7, v0, 4
v_readlane_b32 s4, v0, 0
v_readlane_b32 s8, v0, 5
v_readlane_b32 s9, v0, 6
buffer_load_dword v2, off, s[0:3], s33 offset:8
s_getpc_b64 s[10:11]
s_add_u32 s10, s10, 0xffffddc4
s_addc_u32 s11, s11, -1
s_load_dword s5, s[10:11], 0x0
s_mov_b64 s[12:13], 8
s_mov_b32 s10, s8
s_mov_b32 s8, s9
s_mov_b32 s11, s12
s_mov_b32 s9, s13
s_add_u32 s10, s10, s11
s_addc_u32 s8, s8, s9
s_mov_b32 s11, s8
s_mov_b64 s[14:15], 16
s_mov_b32 s8, s6
s_mov_b32 s9, s7
s_mov_b32 s13, s14
s_mov_b32 s12, s15
s_add_u32 s8, s8, s13
s_addc_u32 s12, s9, s12
s_mov_b32 s9, s12
s_mov_b32 s12, 0x1f4
s_waitcnt lgkmcnt(0)
s_cmp_lt_i32 s5, s12
s_mov_b32 s12, s9
s_mov_b32 s5, s11
s_cselect_b32 s5, s5, s12
s_mov_b32 s9, s8
s_mov_b32 s8, s10
s_cselect_b32 s8, s8, s9
s_mov_b32 s9, s5
v_mov_b32_e32 v1, 0
global_load_ushort v1, v1, s[8:9]
s_waitcnt vmcnt(0)
v_mul_lo_u32 v1, s4, v1
v_bfe_u32 v2, v2, 20, 10
v_add_u32_e64 v1, v1, v2
s_mov_b32 s5, 56
s_mov_b32 s4, 16
s_cselect_b32 s8, s4, s5
s_mov_b32 s4, 0
s_mov_b32 s9, s4
s_mov_b32 s4, s6
s_mov_b32 s5, s7
s_mov_b32 s7, s8
s_mov_b32 s6, s9
s_add_u32 s4, s4, s7
s_addc_u32 s6, s5, s6
s_mov_b32 s5, s6
s_mov_b64 s[6:7], -1
s_mov_b64 s[6:7], exec
v_writelane_b32 v0, s6, 23
v_writelane_b32 v0, s7, 24
buffer_store_dword v1, off, s[0:3], s33 offset:48
v_writelane_b32 v0, s4, 41
v_writelane_b32 v0, s5, 42
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v0, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_branch 65249
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v5, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s10, v5, 35
v_readlane_b32 s11, v5, 36
s_or_b64 exec, exec, s[10:11]
v_readlane_b32 s4, v5, 17
v_readlane_b32 s5, v5, 18
v_readlane_b32 s6, v5, 33
v_readlane_b32 s7, v5, 34
v_readlane_b32 s8, v5, 39
v_readlane_b32 s9, v5, 40
buffer_load_dword v4, off, s[0:3], s33 offset:64
s_mov_b64 s[10:11], 0
v_mov_b32_e32 v2, s8
v_mov_b32_e32 v3, s9
v_mov_b32_e32 v0, 0
v_mov_b32_e32 v1, 0
s_andn2_b64 s[4:5], s[4:5], exec
s_and_b64 s[6:7], s[6:7], exec
s_or_b64 s[4:5], s[4:5], s[6:7]
v_writelane_b32 v5, s4, 19
v_writelane_b32 v5, s5, 20
s_or_saveexec_b64 s[20:21], -1
buffer_store_dword v5, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(1)
buffer_store_dword v4, off, s[0:3], s33 offset:44
buffer_store_dword v2, off, s[0:3], s33 offset:36
s_waitcnt vmcnt(0)
buffer_store_dword v3, off, s[0:3], s33 offset:40
buffer_store_dword v0, off, s[0:3], s33 offset:28
s_waitcnt vmcnt(0)
buffer_store_dword v1, off, s[0:3], s33 offset:32
s_branch 65049
buffer_load_dword v0, off, s[0:3], s33 offset:80
buffer_load_dword v1, off, s[0:3], s33 offset:84
buffer_load_dword v4, off, s[0:3], s33 offset:76
s_mov_b32 s4, 0
v_mov_b32_e32 v2, 0
v_mov_b32_e32 v5, v2
s_waitcnt vmcnt(1)
global_load_dwordx2 v[1:2], v[0:1], off
s_waitcnt vmcnt(0)
v_mov_b32_e32 v0, v1
v_mov_b32_e32 v3, v4
v_mov_b32_e32 v1, v2
v_mov_b32_e32 v2, v5
v_add_co_u32_e64 v0, s[4:5], v0, v3
v_addc_co_u32_e64 v2, s[4:5], v1, v2, s[4:5]
v_mov_b32_e32 v1, v2
buffer_store_dword v0, off, s[0:3], s33 offset:68
s_waitcnt vmcnt(0)
buffer_store_dword v1, off, s[0:3], s33 offset:72
s_or_saveexec_b64 s[20:21], -1
buffer_load_dword v2, off, s[0:3], s33
s_mov_b64 exec, s[20:21]
s_waitcnt vmcnt(0)
v_readlane_b32 s4, v2, 37
v_readlane_b32 s5, v2, 38
s_or_b64 exec, exec, s[4:5]
buffer_load_dword v3, off, s[0:3], s33 offset:68
buffer_load_dword v4, off, s[0:3], s33 offset:72
s_mov_b32 s4, 32
s_waitcnt vmcnt(0)
v_lshrrev_b64 v[0:1], s4, v[3:4]
v_mov_b32_e32 v1, v0
v_mov_b32_e32 v0, v3
s_xor_saveexec_b64 s[4:5], -1
buffer_load_dword v0, off, s[0:3], s33 offset:88
s_nop 0
buffer_load_dword v3, off, s[0:3], s33 offset:92
buffer_load_dword v5, off, s[0:3], s33 offset:96
buffer_load_dword v2, off, s[0:3], s33 offset:100
s_mov_b64 exec, s[4:5]
s_add_i32 s32, s32, 0xffffe500
s_mov_b32 s33, s22
s_waitcnt vmcnt(0)
s_setpc_b64 s[30:31]
