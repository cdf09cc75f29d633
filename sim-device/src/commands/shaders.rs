//! The state of the 3D pipeline's programmable stages, of the tessellator, and of the URB.

use super::layout::layouts;

layouts! {
    vs: "3DSTATE_VS" = [0x7810], ALL => {
        read KERNEL_START_POINTER "Kernel Start Pointer" [1 63:6];
        read REGISTERS_PER_THREAD "Registers Per Thread" [3 5:0, XE3];
        ignore DEBUGGING "Software Exception Enable" [3 7];
        ignore ORDERING "Accesses UAV" [3 12];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [3 13];
        read FLOATING_POINT_MODE "Floating Point Mode" [3 16];
        ignore SCHEDULING "Thread Dispatch Priority" [3 17];
        read BINDING_TABLE_ENTRY_COUNT "Binding Table Entry Count" [3 25:18];
        ignore CACHING "Sampler Count" [3 29:27];
        fixed 0 "Vector Mask Enable" [3 30];
        fixed 0 "Single Vertex Dispatch" [3 31, GEN9];
        read PER_THREAD_SCRATCH "Per-Thread Scratch Space" [4 3:0, TO_GEN12];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [4 31:10, FROM_GFX125];
        read SCRATCH_SPACE_BASE_POINTER "Scratch Space Base Pointer" [4 63:10, TO_GEN12];
        read URB_READ_OFFSET "Vertex URB Entry Read Offset" [6 9:4];
        read URB_READ_LENGTH "Vertex URB Entry Read Length" [6 16:11];
        read GRF_START "Dispatch GRF Start Register For URB Data" [6 24:20];
        read ENABLE "Enable" [7 0];
        ignore VERTEX_REUSE "Vertex Cache Disable" [7 1];
        read SIMD8_DISPATCH_ENABLE "SIMD8 Dispatch Enable" [7 2, TO_GFX125];
        fixed 0 "SIMD8 Single Instance Dispatch Enable" [7 9, GEN11 | GEN12 | GFX125 | XE2];
        fixed 0 "Single Instance Dispatch Enable" [7 9, XE3];
        read STATISTICS_ENABLE "Statistics Enable" [7 10];
        ignore SCHEDULING "Maximum Number of Threads" [7 31:23, GEN9] [7 31:22, FROM_GEN11];
        read CULL_DISTANCES "User Clip Distance Cull Test Enable Bitmask" [8 7:0];
        read CLIP_DISTANCES "User Clip Distance Clip Test Enable Bitmask" [8 15:8];
        ignore WHOLE_ENTRY "Vertex URB Entry Output Length" [8 20:16];
        ignore WHOLE_ENTRY "Vertex URB Entry Output Read Offset" [8 26:21];
    }

    hs: "3DSTATE_HS" = [0x781b], ALL => {
        ignore SCHEDULING "Patch Count Threshold" [7 3:1, GEN12 | GFX125] [1 3:0, FROM_XE2];
        read REGISTERS_PER_THREAD "Registers Per Thread" [1 9:4, XE3];
        ignore DEBUGGING "Software Exception Enable" [1 12];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [1 13];
        read FLOATING_POINT_MODE "Floating Point Mode" [1 16];
        ignore SCHEDULING "Thread Dispatch Priority" [1 17];
        read BINDING_TABLE_ENTRY_COUNT "Binding Table Entry Count" [1 25:18];
        ignore CACHING "Sampler Count" [1 29:27];
        read INSTANCE_COUNT "Instance Count" [2 3:0, TO_GEN11] [2 4:0, FROM_GEN12];
        ignore SCHEDULING "Maximum Number of Threads" [2 16:8];
        read STATISTICS_ENABLE "Statistics Enable" [2 29];
        read ENABLE "Enable" [2 31];
        read KERNEL_START_POINTER "Kernel Start Pointer" [3 63:6];
        read PER_THREAD_SCRATCH "Per-Thread Scratch Space" [5 3:0, TO_GEN12];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [5 31:10, FROM_GFX125];
        read SCRATCH_SPACE_BASE_POINTER "Scratch Space Base Pointer" [5 63:10, TO_GEN12];
        read INCLUDE_PRIMITIVE_ID "Include Primitive ID" [7 0];
        ignore DISABLED "Vertex URB Entry Read Offset" [7 9:4];
        fixed 0 "Vertex URB Entry Read Length" [7 16:11];
        read DISPATCH_MODE "Dispatch Mode" [7 18:17, TO_GFX125];
        read GRF_START "Dispatch GRF Start Register For URB Data" [7 23:19];
        read INCLUDE_VERTEX_HANDLES "Include Vertex Handles" [7 24];
        ignore ORDERING "Accesses UAV" [7 25];
        fixed 0 "Vector Mask Enable" [7 26];
        fixed 0 "Single Program Flow" [7 27];
        read GRF_START_HIGH "Dispatch GRF Start Register For URB Data [5]" [7 28];
    }

    te: "3DSTATE_TE" = [0x781c], ALL => {
        read TE_ENABLE "TE Enable" [1 0];
        fixed 0 "TE Mode" [1 2:1];
        read TE_DOMAIN "TE Domain" [1 5:4];
        read OUTPUT_TOPOLOGY "Output Topology" [1 9:8];
        ignore SCHEDULING "Number Of Regions Per Patch" [1 11:10, FROM_XE2];
        read PARTITIONING "Partitioning" [1 13:12];
        ignore SCHEDULING "Tessellation Distribution Mode" [1 15:14, FROM_GFX125];
        ignore SCHEDULING "Tessellation Distribution Level" [1 18:17, FROM_GFX125];
        fixed 0 "Tessellation Scale Factor Enable" [1 19, FROM_GEN12];
        fixed 0 "Tessellation Factor Format" [1 20, FROM_GEN12];
        read PATCH_HEADER_LAYOUT "Patch Header Layout" [1 23:22, FROM_GEN12];
        ignore SCHEDULING "Small Patch Threshold" [1 25:24, FROM_GFX125];
        ignore SCHEDULING "Target Block Size" [1 29:26, FROM_GFX125];
        ignore SCHEDULING "Local BOP Accumulator Threshold" [1 31:30, FROM_GFX125];
        read MAXIMUM_TESSELLATION_FACTOR_ODD "Maximum Tessellation Factor Odd" [2 31:0];
        read MAXIMUM_TESSELLATION_FACTOR_NOT_ODD "Maximum Tessellation Factor Not Odd" [3 31:0];
        ignore DISABLED "Tessellation Scale Factor" [4 31:0, FROM_GEN12];
    }

    ds: "3DSTATE_DS" = [0x781d], ALL => {
        read KERNEL_START_POINTER "Kernel Start Pointer" [1 63:6];
        read REGISTERS_PER_THREAD "Registers Per Thread" [3 5:0, XE3];
        ignore DEBUGGING "Software Exception Enable" [3 7];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [3 13];
        ignore ORDERING "Accesses UAV" [3 14];
        read FLOATING_POINT_MODE "Floating Point Mode" [3 16];
        ignore SCHEDULING "Thread Dispatch Priority" [3 17];
        read BINDING_TABLE_ENTRY_COUNT "Binding Table Entry Count" [3 25:18];
        ignore CACHING "Sampler Count" [3 29:27];
        fixed 0 "Vector Mask Enable" [3 30];
        read PER_THREAD_SCRATCH "Per-Thread Scratch Space" [4 3:0, TO_GEN12];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [4 31:10, FROM_GFX125];
        read SCRATCH_SPACE_BASE_POINTER "Scratch Space Base Pointer" [4 63:10, TO_GEN12];
        read URB_READ_OFFSET "Patch URB Entry Read Offset" [6 9:4];
        read URB_READ_LENGTH "Patch URB Entry Read Length" [6 17:11];
        read GRF_START "Dispatch GRF Start Register For URB Data" [6 24:20];
        read ENABLE "Enable" [7 0];
        ignore VERTEX_REUSE "Cache Disable" [7 1];
        read COMPUTE_W_COORDINATE_ENABLE "Compute W Coordinate Enable" [7 2];
        read DISPATCH_MODE "Dispatch Mode" [7 4:3];
        read PRIMITIVE_ID_NOT_REQUIRED "Primitive ID Not Required" [7 9, FROM_GEN12];
        read STATISTICS_ENABLE "Statistics Enable" [7 10];
        ignore SCHEDULING "Maximum Number of Threads" [7 29:21, GEN9] [7 30:21, FROM_GEN11];
        read CULL_DISTANCES "User Clip Distance Cull Test Enable Bitmask" [8 7:0];
        read CLIP_DISTANCES "User Clip Distance Clip Test Enable Bitmask" [8 15:8];
        ignore WHOLE_ENTRY "Vertex URB Entry Output Length" [8 20:16];
        ignore WHOLE_ENTRY "Vertex URB Entry Output Read Offset" [8 26:21];
        ignore ONE_PATCH "DUAL_PATCH Kernel Start Pointer" [9 63:6, TO_GFX125 | XE2];
        ignore ONE_PATCH "QUAD_PATCH Kernel Start Pointer" [9 63:6, XE3];
    }

    gs: "3DSTATE_GS" = [0x7811], ALL => {
        read KERNEL_START_POINTER "Kernel Start Pointer" [1 63:6];
        read EXPECTED_VERTEX_COUNT "Expected Vertex Count" [3 5:0];
        ignore DEBUGGING "Software Exception Enable" [3 7];
        ignore DEBUGGING "Mask Stack Exception Enable" [3 11];
        ignore ORDERING "Accesses UAV" [3 12];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [3 13];
        read FLOATING_POINT_MODE "Floating Point Mode" [3 16];
        ignore SCHEDULING "Thread Dispatch Priority" [3 17];
        read BINDING_TABLE_ENTRY_COUNT "Binding Table Entry Count" [3 25:18];
        ignore CACHING "Sampler Count" [3 29:27];
        fixed 0 "Vector Mask Enable" [3 30];
        fixed 0 "Single Program Flow" [3 31];
        read PER_THREAD_SCRATCH "Per-Thread Scratch Space" [4 3:0, TO_GEN12];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [4 31:10, FROM_GFX125];
        read SCRATCH_SPACE_BASE_POINTER "Scratch Space Base Pointer" [4 63:10, TO_GEN12];
        read GRF_START "Dispatch GRF Start Register For URB Data" [6 3:0];
        read URB_READ_OFFSET "Vertex URB Entry Read Offset" [6 9:4];
        read INCLUDE_VERTEX_HANDLES "Include Vertex Handles" [6 10];
        read URB_READ_LENGTH "Vertex URB Entry Read Length" [6 16:11];
        read OUTPUT_TOPOLOGY "Output Topology" [6 22:17];
        read OUTPUT_VERTEX_SIZE "Output Vertex Size" [6 28:23];
        read GRF_START_HIGH "Dispatch GRF Start Register For URB Data [5:4]" [6 30:29];
        read ENABLE "Enable" [7 0];
        fixed 0 "Discard Adjacency" [7 1];
        read REORDER_MODE "Reorder Mode" [7 2];
        fixed 0 "Hint" [7 3];
        read INCLUDE_PRIMITIVE_ID "Include Primitive ID" [7 4];
        fixed 0 "Invocations Increment Value" [7 9:5];
        read STATISTICS_ENABLE "Statistics Enable" [7 10];
        read DISPATCH_MODE "Dispatch Mode" [7 12:11, TO_GFX125];
        read DEFAULT_STREAM_ID "Default Stream Id" [7 14:13];
        read INSTANCE_CONTROL "Instance Control" [7 19:15];
        read CONTROL_DATA_HEADER_SIZE "Control Data Header Size" [7 23:20];
        read REGISTERS_PER_THREAD "Registers Per Thread" [7 31:26, XE3];
        ignore SCHEDULING "Maximum Number of Threads" [8 8:0];
        read STATIC_OUTPUT_VERTEX_COUNT "Static Output Vertex Count" [8 26:16];
        read STATIC_OUTPUT "Static Output" [8 30];
        read CONTROL_DATA_FORMAT "Control Data Format" [8 31];
        read CULL_DISTANCES "User Clip Distance Cull Test Enable Bitmask" [9 7:0];
        read CLIP_DISTANCES "User Clip Distance Clip Test Enable Bitmask" [9 15:8];
        ignore WHOLE_ENTRY "Vertex URB Entry Output Length" [9 20:16];
        ignore WHOLE_ENTRY "Vertex URB Entry Output Read Offset" [9 26:21];
    }

    ps: "3DSTATE_PS" = [0x7820], ALL => {
        read KERNEL_0_ENABLE "Kernel 0 Enable" [1 0, FROM_XE2];
        read KERNEL_0_SIMD_WIDTH "Kernel[0] : SIMD Width" [1 1, FROM_XE2];
        read KERNEL_START_POINTER "Kernel Start Pointer 0" [1 63:6];
        read REGISTERS_PER_THREAD "Registers Per Thread" [3 5:0, XE3];
        ignore DEBUGGING "Software Exception Enable" [3 7];
        ignore DEBUGGING "Mask Stack Exception Enable" [3 11];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [3 13];
        fixed 0 "Rounding Mode" [3 15:14];
        read FLOATING_POINT_MODE "Floating Point Mode" [3 16];
        ignore SCHEDULING "Thread Dispatch Priority" [3 17];
        read BINDING_TABLE_ENTRY_COUNT "Binding Table Entry Count" [3 25:18];
        read SINGLE_PRECISION_DENORMAL_MODE "Single Precision Denormal Mode" [3 26];
        ignore CACHING "Sampler Count" [3 29:27];
        read VECTOR_MASK_ENABLE "Vector Mask Enable" [3 30];
        fixed 0 "Single Program Flow" [3 31];
        read PER_THREAD_SCRATCH "Per Thread Scratch Space" [4 3:0, TO_GEN12];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [4 31:10, FROM_GFX125];
        read SCRATCH_SPACE_BASE_POINTER "Scratch Space Base Pointer" [4 63:10, TO_GEN12];
        read SIMD8_DISPATCH_ENABLE "8 Pixel Dispatch Enable" [6 0, TO_GFX125];
        read SIMD16_DISPATCH_ENABLE "16 Pixel Dispatch Enable" [6 1, TO_GFX125];
        read SIMD32_DISPATCH_ENABLE "32 Pixel Dispatch Enable" [6 2, TO_GFX125];
        read POSITION_XY_OFFSET_SELECT "Position XY Offset Select" [6 4:3];
        read DUAL_SIMD8_DISPATCH_ENABLE "Dual SIMD8 Dispatch Enable" [6 5, GEN12 | GFX125];
        read RENDER_TARGET_RESOLVE_TYPE "Render Target Resolve Type" [6 7:6];
        read RENDER_TARGET_FAST_CLEAR_ENABLE "Render Target Fast Clear Enable" [6 8];
        ignore ORDERING "Overlapping Subspans Enable" [6 9, FROM_GEN12];
        ignore ORDERING "3D Scoreboard Address Size select" [6 10, FROM_XE2];
        read PUSH_CONSTANT_ENABLE "Push Constant Enable" [6 11, TO_GFX125];
        fixed 0 "Clear/Resolve BTI for Render Target" [6 19:12, FROM_XE2];
        ignore ORDERING "Pixel Scoreboard Disable" [6 21, FROM_XE2];
        ignore SCHEDULING "Maximum Number of Threads Per PSD" [6 31:23];
        read GRF_START_2 "Dispatch GRF Start Register For Constant/Setup Data 2" [7 6:0, TO_GFX125];
        read GRF_START_1 "Dispatch GRF Start Register For Constant/Setup Data 1"
            [7 14:8, TO_GFX125] [7 15:8, FROM_XE2];
        read GRF_START_0 "Dispatch GRF Start Register For Constant/Setup Data 0"
            [7 22:16, TO_GFX125] [7 23:16, FROM_XE2];
        read KERNEL_0_POLY_PACKING_POLICY "Kernel[0] : Poly Packing Policy" [7 26:24, FROM_XE2];
        read KERNEL_0_MAXIMUM_POLYS_PER_THREAD "Kernel[0] : Maximum Polys per Thread"
            [7 29:27, FROM_XE2];
        ignore SCHEDULING "Kernel 1 Selection Priority" [7 31, FROM_XE2];
        read KERNEL_1_ENABLE "Kernel 1 Enable" [8 0, FROM_XE2];
        read KERNEL_1_SIMD_WIDTH "Kernel[1] : SIMD Width" [8 1, FROM_XE2];
        read KERNEL_START_POINTER_1 "Kernel Start Pointer 1" [8 63:6];
        read KERNEL_START_POINTER_2 "Kernel Start Pointer 2" [10 63:6, TO_GFX125];
    }

    ps_extra: "3DSTATE_PS_EXTRA" = [0x784f], ALL => {
        read INPUT_COVERAGE_MASK_STATE "Input Coverage Mask State" [1 1:0];
        read HAS_UAV "Pixel Shader Has UAV" [1 2];
        ignore ALWAYS_READY "Pixel Shader Pulls Bary" [1 3, TO_GFX125];
        read IS_PER_COARSE_PIXEL "Pixel Shader Is Per Coarse Pixel" [1 4, FROM_GEN11];
        read COMPUTES_STENCIL "Pixel Shader Computes Stencil" [1 5];
        read IS_PER_SAMPLE "Pixel Shader Is Per Sample" [1 6];
        read DISABLES_ALPHA_TO_COVERAGE "Pixel Shader Disables Alpha To Coverage" [1 7];
        read ATTRIBUTE_ENABLE "Attribute Enable" [1 8, TO_GFX125];
        ignore SCHEDULING "Simple PS Hint" [1 9, FROM_GEN11];
        fixed 0 "Pixel Shader Requires Centroid Offsets" [1 16, FROM_XE2];
        ignore ORDERING "Enable PS Dependency On CPsize Change" [1 17, FROM_GFX125];
        read REQUIRES_SUBPIXEL_SAMPLE_OFFSETS "Pixel Shader Requires Subpixel Sample Offsets"
            [1 18, FROM_GEN11];
        read REQUIRES_NON_PERSPECTIVE_PLANES "Pixel Shader Requires Non-Perspective Bary Plane Coefficients"
            [1 19, FROM_GEN11];
        read REQUIRES_PERSPECTIVE_PLANES "Pixel Shader Requires Perspective Bary Plane Coefficients"
            [1 20, FROM_GEN11];
        read REQUIRES_DEPTH_W_PLANES "Pixel Shader Requires Source Depth and/or W Plane Coefficients"
            [1 21, FROM_GEN11];
        read REQUIRES_REQUESTED_COARSE_SIZE "Pixel Shader Requires Requested Coarse Pixel Shading Size" [1 22, FROM_GEN11];
        read USES_SOURCE_W "Pixel Shader Uses Source W" [1 23];
        read USES_SOURCE_DEPTH "Pixel Shader Uses Source Depth" [1 24];
        fixed 0 "Force Computed Depth" [1 25];
        read COMPUTED_DEPTH_MODE "Pixel Shader Computed Depth Mode" [1 27:26];
        read KILLS_PIXEL "Pixel Shader Kills Pixel" [1 28];
        read OMASK_PRESENT_TO_RENDER_TARGET "oMask Present to Render Target" [1 29];
        read DOES_NOT_WRITE_TO_RT "Pixel Shader Does not write to RT" [1 30];
        read VALID "Pixel Shader Valid" [1 31];
    }

    task_control: "3DSTATE_TASK_CONTROL" = [0x787c], FROM_GFX125 => {
        ignore SCHEDULING "Maximum Number of ThreadGroups" [1 8:0];
        ignore SCHEDULING "Thread Dispatch Priority" [1 28];
        ignore SCHEDULING "Fused EU Dispatch" [1 29];
        read STATISTICS_ENABLE "Statistics Enable" [1 30];
        read TASKSHADER_ENABLE "TaskShader Enable" [1 31];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [2 31:10];
    }

    task_shader: "3DSTATE_TASK_SHADER" = [0x787d], FROM_GFX125 => {
        read KERNEL_START_POINTER "Kernel Start Pointer" [1 63:6];
        read LOCAL_X_MAXIMUM "Local X Maximum" [3 9:0];
        ignore DEBUGGING "Software Exception Enable" [3 10];
        ignore DEBUGGING "Mask Stack Exception Enable" [3 11];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [3 13];
        fixed 0 "Floating Point Mode" [3 16];
        fixed 0 "Single Program Flow" [3 18];
        ignore KERNEL_SETS_CR0 "Denorm Mode" [3 19];
        read REGISTERS_PER_THREAD "Registers Per Thread" [3 25:20, XE3];
        read THREADS_IN_GROUP "Number of Threads in GPGPU Thread Group" [4 9:0];
        read SLM_SIZE "Shared Local Memory Size" [4 20:16];
        read BARRIER_ENABLE "Barrier Enable" [4 21];
        fixed 0 "Rounding Mode" [4 23:22];
        read PREFERRED_SLM_ALLOCATION_SIZE "Preferred SLM Allocation Size" [4 27:24];
        read NUMBER_OF_BARRIERS "Number of Barriers" [4 30:28];
        ignore HEAP_BOUNDS "Indirect Data Length" [5 16:0];
        ignore CACHING "L3 Prefetch Disable" [5 17];
        read EMIT_LOCAL_ID_X "Emit Local ID X" [5 18];
        read EMIT_INLINE_PARAMETER "Emit Inline Parameter" [5 19];
        ignore ALWAYS_READY "Systolic Mode Enable" [5 20];
        ignore ORDERING "Accesses UAV" [5 21];
        read XP0_REQUIRED "XP0 Required" [5 22];
        ignore SCHEDULING "Message SIMD" [5 29:28];
        read SIMD_SIZE "SIMD Size" [5 31:30];
        read EXECUTION_MASK "Execution Mask" [6 31:0];
    }

    task_shader_data: "3DSTATE_TASK_SHADER_DATA" = [0x787e], FROM_GFX125 => {
        read INDIRECT_DATA_START_ADDRESS "Indirect Data Start Address" [1 31:6];
        read INLINE_DATA "Inline Data" [2 31:0] each (0, 8) by 32;
    }

    mesh_control: "3DSTATE_MESH_CONTROL" = [0x7877], FROM_GFX125 => {
        ignore SCHEDULING "Maximum Number of ThreadGroups" [1 8:0];
        ignore SCHEDULING "VP and RTA Index Autostrip Enable" [1 27, FROM_XE2];
        ignore SCHEDULING "Thread Dispatch Priority" [1 28];
        ignore SCHEDULING "Fused EU Dispatch" [1 29];
        read STATISTICS_ENABLE "Statistics Enable" [1 30];
        read MESHSHADER_ENABLE "MeshShader Enable" [1 31];
        read SCRATCH_SPACE_BUFFER "Scratch Space Buffer" [2 31:10];
    }

    mesh_shader: "3DSTATE_MESH_SHADER" = [0x787a], FROM_GFX125 => {
        read KERNEL_START_POINTER "Kernel Start Pointer" [1 63:6];
        read LOCAL_X_MAXIMUM "Local X Maximum" [3 9:0];
        ignore DEBUGGING "Software Exception Enable" [3 10];
        ignore DEBUGGING "Mask Stack Exception Enable" [3 11];
        ignore DEBUGGING "Illegal Opcode Exception Enable" [3 13];
        fixed 0 "Floating Point Mode" [3 16];
        fixed 0 "Single Program Flow" [3 18];
        ignore KERNEL_SETS_CR0 "Denorm Mode" [3 19];
        read REGISTERS_PER_THREAD "Registers Per Thread" [3 25:20, XE3];
        read THREADS_IN_GROUP "Number of Threads in GPGPU Thread Group" [4 9:0];
        read SLM_SIZE "Shared Local Memory Size" [4 20:16];
        read BARRIER_ENABLE "Barrier Enable" [4 21, GFX125 | XE2];
        fixed 0 "Rounding Mode" [4 23:22];
        read PREFERRED_SLM_ALLOCATION_SIZE "Preferred SLM Allocation Size" [4 27:24];
        read NUMBER_OF_BARRIERS "Number of Barriers" [4 30:28];
        ignore HEAP_BOUNDS "Indirect Data Length" [5 16:0];
        ignore CACHING "L3 Prefetch Disable" [5 17];
        read EMIT_LOCAL_ID_X "Emit Local ID X" [5 18];
        read EMIT_INLINE_PARAMETER "Emit Inline Parameter" [5 19];
        ignore ALWAYS_READY "Systolic Mode Enable" [5 20];
        ignore ORDERING "Accesses UAV" [5 21];
        read XP0_REQUIRED "XP0 Required" [5 22];
        ignore SCHEDULING "Message SIMD" [5 29:28];
        read SIMD_SIZE "SIMD Size" [5 31:30];
        read EXECUTION_MASK "Execution Mask" [6 31:0];
        read MAXIMUM_PRIMITIVE_COUNT "Maximum Primitive Count" [7 9:0];
        read PER_PRIMITIVE_DATA_PITCH "Per-Primitive Data Pitch" [7 16:12];
        read PER_VERTEX_DATA_PITCH "Per-Vertex Data Pitch" [7 24:20];
        read INDEX_FORMAT "Index Format" [7 27:25];
        read OUTPUT_TOPOLOGY "Output Topology" [7 29:28];
        read PER_PRIMITIVE_DATA_PRESENT "Per-Primitive Data Present" [7 31];
    }

    mesh_shader_data: "3DSTATE_MESH_SHADER_DATA" = [0x787b], FROM_GFX125 => {
        read INDIRECT_DATA_START_ADDRESS "Indirect Data Start Address" [1 31:6];
        read INLINE_DATA "Inline Data" [2 31:0] each (0, 8) by 32;
    }

    constant: "3DSTATE_CONSTANT_*" = [
        0x7815 "VS", 0x7819 "HS", 0x781a "DS", 0x7816 "GS", 0x7817 "PS"
    ], ALL => {
        ignore CACHING "MOCS" [0 14:8];
        ignore SCHEDULING "Disable Gather at Set Shader Hint" [0 15, FROM_GEN11];
        read READ_LENGTH "Read Length" [1 15:0] each (0, 4) by 16;
        read BUFFER "Buffer" [3 63:5] each (0, 4) by 64;
    }

    constant_all: "3DSTATE_CONSTANT_ALL" = [0x786d], FROM_GEN12 => {
        read SHADER_UPDATE_ENABLE "Shader Update Enable" [0 12:8];
        ignore CACHING "MOCS" [1 6:0];
        read POINTER_BUFFER_MASK "Pointer Buffer Mask" [1 19:16];
        read UPDATE_MODE "Update Mode" [1 31];
        nest (CONSTANT_BODY constant_all_data) "Constant Body" [2 63:0] each (0, REST) by 64;
    }

    constant_all_data: "3DSTATE_CONSTANT_ALL_DATA", FROM_GEN12 => {
        read CONSTANT_BUFFER_READ_LENGTH "Constant Buffer Read Length" [0 4:0];
        read POINTER_TO_CONSTANT_BUFFER "Pointer To Constant Buffer" [0 63:5];
    }

    binding_table_pointers: "3DSTATE_BINDING_TABLE_POINTERS_*" = [
        0x7826 "VS", 0x7827 "HS", 0x7828 "DS", 0x7829 "GS", 0x782a "PS"
    ], ALL => {
        read POINTER "Pointer to * Binding Table" [1 15:5, TO_GEN12] [1 20:5, FROM_GFX125];
    }

    sampler_state_pointers: "3DSTATE_SAMPLER_STATE_POINTERS_*" = [
        0x782b "VS", 0x782c "HS", 0x782d "DS", 0x782e "GS", 0x782f "PS"
    ], ALL => {
        read POINTER "Pointer to * Sampler State" [1 31:5];
    }

    urb: "3DSTATE_URB_*" = [0x7830 "VS", 0x7831 "HS", 0x7832 "DS", 0x7833 "GS"], ALL => {
        read NUMBER_OF_ENTRIES "* Number of URB Entries" [1 15:0];
        read ENTRY_ALLOCATION_SIZE "* URB Entry Allocation Size" [1 24:16];
        read STARTING_ADDRESS "* URB Starting Address" [1 31:25];
    }

    urb_alloc: "3DSTATE_URB_ALLOC_*" = [
        0x7858 "VS", 0x7859 "HS", 0x785a "DS", 0x785b "GS", 0x7880 "TASK", 0x787f "MESH"
    ], FROM_GEN12 => {
        read ENTRY_ALLOCATION_SIZE "* URB Entry Allocation Size" [1 9:0];
        read STARTING_ADDRESS "* URB Starting Address Slice0" [1 17:10];
        ignore ONE_TILE "* URB Starting Address Slice N" [1 28:21];
        read NUMBER_OF_ENTRIES "* Number of URB Entries Slice0" [2 15:0];
        ignore ONE_TILE "* Number of URB Entries Slice N" [2 31:16];
    }
}
