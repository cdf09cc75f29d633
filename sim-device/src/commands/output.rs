//! The state of stream output, of the depth and stencil tests, and of blending.

use super::layout::layouts;

layouts! {
    streamout: "3DSTATE_STREAMOUT" = [0x781e], ALL => {
        read FORCE_RENDERING "Force Rendering" [1 24:23];
        read SO_STATISTICS_ENABLE "SO Statistics Enable" [1 25];
        read REORDER_MODE "Reorder Mode" [1 26];
        read RENDER_STREAM_SELECT "Render Stream Select" [1 28:27];
        read RENDERING_DISABLE "Rendering Disable" [1 30];
        read SO_FUNCTION_ENABLE "SO Function Enable" [1 31];
        ignore WHOLE_ENTRY "Stream # Vertex Read Length" [2 4:0] each (0, 4) by 8;
        read STREAM_VERTEX_READ_OFFSET "Stream # Vertex Read Offset" [2 5] each (0, 4) by 8;
        read BUFFER_SURFACE_PITCH "Buffer # Surface Pitch" [3 11:0] each (0, 4) by 16;
    }

    so_buffer: "3DSTATE_SO_BUFFER*" = [
        0x7918 "", 0x7860 "_INDEX_0", 0x7861 "_INDEX_1", 0x7862 "_INDEX_2", 0x7863 "_INDEX_3"
    ], ALL => {
        read OFFSET_ADDRESS_ENABLE "Stream Output Buffer Offset Address Enable" [1 20];
        read STREAM_OFFSET_WRITE_ENABLE "Stream Offset Write Enable" [1 21];
        ignore CACHING "MOCS" [1 28:22];
        read SO_BUFFER_INDEX "SO Buffer Index" [1 30:29];
        read SO_BUFFER_ENABLE "SO Buffer Enable" [1 31];
        read SURFACE_BASE_ADDRESS "Surface Base Address" [2 63:2];
        read SURFACE_SIZE "Surface Size" [4 29:0];
        read OFFSET_ADDRESS "Stream Output Buffer Offset Address" [5 63:2];
        read STREAM_OFFSET "Stream Offset" [7 31:0];
    }

    so_decl_list: "3DSTATE_SO_DECL_LIST" = [0x7917], ALL => {
        ignore REPEATED "Stream to Buffer Selects [#]" [1 3:0] each (0, 4) by 4;
        read NUM_ENTRIES "Num Entries [#]" [2 7:0] each (0, 4) by 8;
        nest (ENTRY so_decl) "Entry" [3 15:0] each (0, REST) by 16;
    }

    so_decl: "SO_DECL", ALL => {
        read COMPONENT_MASK "Component Mask" [0 3:0];
        read REGISTER_INDEX "Register Index" [0 9:4];
        read HOLE_FLAG "Hole Flag" [0 11];
        read OUTPUT_BUFFER_SLOT "Output Buffer Slot" [0 13:12];
    }

    depth_buffer: "3DSTATE_DEPTH_BUFFER" = [0x7805], ALL => {
        read SURFACE_PITCH "Surface Pitch" [1 17:0];
        read SURFACE_FORMAT "Surface Format" [1 20:18, TO_GEN11] [1 26:24, FROM_GEN12];
        ignore COMPRESSION "Control Surface Enable" [1 19, GEN12 | GFX125];
        ignore COMPRESSION "Depth Buffer Compression Enable" [1 21, GEN12 | GFX125];
        read HIERARCHICAL_DEPTH_BUFFER_ENABLE "Hierarchical Depth Buffer Enable" [1 22];
        fixed 0 "Corner Texel Mode" [1 23, FROM_GEN12];
        read STENCIL_WRITE_ENABLE "Stencil Write Enable" [1 27, TO_GEN11];
        ignore CACHING "Null Page Coherency Enable" [1 27, FROM_GEN12];
        read DEPTH_WRITE_ENABLE "Depth Write Enable" [1 28];
        read SURFACE_TYPE "Surface Type" [1 31:29];
        read SURFACE_BASE_ADDRESS "Surface Base Address" [2 63:0];
        read LOD "LOD" [4 3:0, TO_GEN11] [7 19:16, FROM_GEN12];
        read WIDTH "Width" [4 17:4, TO_GEN11] [4 14:1, FROM_GEN12];
        read HEIGHT "Height" [4 31:18, TO_GEN11] [4 30:17, FROM_GEN12];
        ignore CACHING "MOCS" [5 6:0];
        read MINIMUM_ARRAY_ELEMENT "Minimum Array Element" [5 20:10, TO_GEN11] [5 18:8, FROM_GEN12];
        ignore VIEW_EXTENT "Depth" [5 31:21, TO_GEN11] [5 30:20, FROM_GEN12];
        ignore COMPRESSION "Render Compression Format" [6 4:0, GFX125] [6 3:0, FROM_XE2];
        ignore COMPRESSION "Compression Mode" [6 5, GFX125];
        read MIP_TAIL_START_LOD "Mip Tail Start LOD" [6 29:26];
        read TILED_RESOURCE_MODE "Tiled Resource Mode" [6 31:30, TO_GEN12];
        read TILED_MODE "Tiled Mode" [6 31:30, FROM_GFX125];
        read SURFACE_QPITCH "Surface QPitch" [7 14:0];
        read RENDER_TARGET_VIEW_EXTENT "Render Target View Extent" [7 31:21];
    }

    hier_depth_buffer: "3DSTATE_HIER_DEPTH_BUFFER" = [0x7807], ALL => {
        ignore COMPRESSION "Surface Pitch" [1 16:0];
        ignore COMPRESSION "Hierarchical Depth Buffer Write Thru Enable" [1 20, FROM_GEN12];
        ignore COMPRESSION "Tiled Mode" [1 23:22, FROM_GEN12];
        ignore CACHING "MOCS" [1 31:25];
        read SURFACE_BASE_ADDRESS "Surface Base Address" [2 63:0];
        ignore COMPRESSION "Surface QPitch" [4 14:0];
    }

    stencil_buffer: "3DSTATE_STENCIL_BUFFER" = [0x7806], ALL => {
        read SURFACE_PITCH "Surface Pitch" [1 16:0];
        ignore CACHING "MOCS" [1 28:22, TO_GEN11] [5 6:0, FROM_GEN12];
        fixed 0 "Corner Texel Mode" [1 23, FROM_GEN12];
        ignore COMPRESSION "Control Surface Enable" [1 24, GEN12 | GFX125];
        ignore COMPRESSION "Stencil Compression Enable" [1 25, GEN12 | GFX125];
        ignore CACHING "Null Page Coherency Enable" [1 27, FROM_GEN12];
        read STENCIL_WRITE_ENABLE "Stencil Write Enable" [1 28, FROM_GEN12];
        read SURFACE_TYPE "Surface Type" [1 31:29, FROM_GEN12];
        read STENCIL_BUFFER_ENABLE "Stencil Buffer Enable" [1 31, TO_GEN11];
        read SURFACE_BASE_ADDRESS "Surface Base Address" [2 63:0];
        read SURFACE_QPITCH "Surface QPitch" [4 14:0, TO_GEN11] [7 14:0, FROM_GEN12];
        read WIDTH "Width" [4 14:1, FROM_GEN12];
        read HEIGHT "Height" [4 30:17, FROM_GEN12];
        read MINIMUM_ARRAY_ELEMENT "Minimum Array Element" [5 18:8, FROM_GEN12];
        ignore VIEW_EXTENT "Depth" [5 30:20, FROM_GEN12];
        ignore COMPRESSION "Compression Format" [6 3:0, FROM_XE2];
        ignore COMPRESSION "Render Compression Format" [6 4:0, GFX125];
        ignore COMPRESSION "Compression Mode" [6 5, GFX125];
        read MIP_TAIL_START_LOD "Mip Tail Start LOD" [6 29:26, FROM_GEN12];
        read TILED_MODE "Tiled Mode" [6 31:30, FROM_GEN12];
        read LOD "Surf LOD" [7 19:16, FROM_GEN12];
        read RENDER_TARGET_VIEW_EXTENT "Render Target View Extent" [7 31:21, FROM_GEN12];
    }

    clear_params: "3DSTATE_CLEAR_PARAMS" = [0x7804], TO_GFX125 => {
        read DEPTH_CLEAR_VALUE "Depth Clear Value" [1 31:0];
        read DEPTH_CLEAR_VALUE_VALID "Depth Clear Value Valid" [2 0];
    }

    depth_bounds: "3DSTATE_DEPTH_BOUNDS" = [0x7871], FROM_GEN12 => {
        fixed 0 "Depth Bounds Test Value Modify Disable" [0 14];
        fixed 0 "Depth Bounds Test Enable Modify Disable" [0 15];
        read DEPTH_BOUNDS_TEST_ENABLE "Depth Bounds Test Enable" [1 0];
        read DEPTH_BOUNDS_TEST_MIN_VALUE "Depth Bounds Test Min Value" [2 31:0];
        read DEPTH_BOUNDS_TEST_MAX_VALUE "Depth Bounds Test Max Value" [3 31:0];
    }

    wm_depth_stencil: "3DSTATE_WM_DEPTH_STENCIL" = [0x784e], ALL => {
        read STENCIL_REFERENCE_VALUE_MODIFY_DISABLE "Stencil Reference Value Modify Disable"
            [0 8, FROM_GEN12];
        read STENCIL_TEST_MASK_MODIFY_DISABLE "Stencil Test Mask Modify Disable" [0 9, FROM_GEN12];
        read STENCIL_WRITE_MASK_MODIFY_DISABLE "Stencil Write Mask Modify Disable"
            [0 10, FROM_GEN12];
        read STENCIL_STATE_MODIFY_DISABLE "Stencil State Modify Disable" [0 11, FROM_GEN12];
        read DEPTH_STATE_MODIFY_DISABLE "Depth State Modify Disable" [0 12, FROM_GEN12];
        read DEPTH_BUFFER_WRITE_ENABLE "Depth Buffer Write Enable" [1 0];
        read DEPTH_TEST_ENABLE "Depth Test Enable" [1 1];
        read STENCIL_BUFFER_WRITE_ENABLE "Stencil Buffer Write Enable" [1 2];
        read STENCIL_TEST_ENABLE "Stencil Test Enable" [1 3];
        read DOUBLE_SIDED_STENCIL_ENABLE "Double Sided Stencil Enable" [1 4];
        read DEPTH_TEST_FUNCTION "Depth Test Function" [1 7:5];
        read STENCIL_TEST_FUNCTION "Stencil Test Function" [1 10:8];
        read BACK_PASS_DEPTH_PASS_OP "Backface Stencil Pass Depth Pass Op" [1 13:11];
        read BACK_PASS_DEPTH_FAIL_OP "Backface Stencil Pass Depth Fail Op" [1 16:14];
        read BACK_FAIL_OP "Backface Stencil Fail Op" [1 19:17];
        read BACK_TEST_FUNCTION "Backface Stencil Test Function" [1 22:20];
        read STENCIL_PASS_DEPTH_PASS_OP "Stencil Pass Depth Pass Op" [1 25:23];
        read STENCIL_PASS_DEPTH_FAIL_OP "Stencil Pass Depth Fail Op" [1 28:26];
        read STENCIL_FAIL_OP "Stencil Fail Op" [1 31:29];
        read BACK_WRITE_MASK "Backface Stencil Write Mask" [2 7:0];
        read BACK_TEST_MASK "Backface Stencil Test Mask" [2 15:8];
        read STENCIL_WRITE_MASK "Stencil Write Mask" [2 23:16];
        read STENCIL_TEST_MASK "Stencil Test Mask" [2 31:24];
        read BACK_REFERENCE_VALUE "Backface Stencil Reference Value" [3 7:0];
        read STENCIL_REFERENCE_VALUE "Stencil Reference Value" [3 15:8];
    }

    wm_hz_op: "3DSTATE_WM_HZ_OP" = [0x7852], ALL => {
        read PREDICATE_ENABLE "Predicate Enable" [0 8, FROM_XE2];
        read DEPTH_BUFFER_PARTIAL_RESOLVE_ENABLE "Depth Buffer Partial Resolve Enable"
            [1 9, FROM_GFX125];
        ignore REPEATED "Number of Multisamples" [1 15:13];
        read STENCIL_CLEAR_VALUE "Stencil Clear Value" [1 23:16];
        ignore COMPRESSION "Stencil Buffer Resolve Enable" [1 24, FROM_GEN12];
        ignore VIEW_EXTENT "Full Surface Depth and Stencil Clear" [1 25];
        fixed 0 "Pixel Position Offset Enable" [1 26];
        read HIERARCHICAL_DEPTH_BUFFER_RESOLVE_ENABLE "Hierarchical Depth Buffer Resolve Enable"
            [1 27];
        read DEPTH_BUFFER_RESOLVE_ENABLE "Depth Buffer Resolve Enable" [1 28];
        fixed 0 "Scissor Rectangle Enable" [1 29];
        read DEPTH_BUFFER_CLEAR_ENABLE "Depth Buffer Clear Enable" [1 30];
        read STENCIL_BUFFER_CLEAR_ENABLE "Stencil Buffer Clear Enable" [1 31];
        read X_MIN "Clear Rectangle X Min" [2 15:0];
        read Y_MIN "Clear Rectangle Y Min" [2 31:16];
        read X_MAX "Clear Rectangle X Max" [3 15:0];
        read Y_MAX "Clear Rectangle Y Max" [3 31:16];
        read SAMPLE_MASK "Sample Mask" [4 15:0];
        read DEPTH_CLEAR_VALUE "Depth Clear Value" [5 31:0, FROM_XE2];
    }

    ps_blend: "3DSTATE_PS_BLEND" = [0x784d], ALL => {
        ignore REPEATED "Independent Alpha Blend Enable" [1 7];
        read ALPHA_TEST_ENABLE "Alpha Test Enable" [1 8];
        ignore REPEATED "Destination Blend Factor" [1 13:9];
        ignore REPEATED "Source Blend Factor" [1 18:14];
        ignore REPEATED "Destination Alpha Blend Factor" [1 23:19];
        ignore REPEATED "Source Alpha Blend Factor" [1 28:24];
        ignore REPEATED "Color Buffer Blend Enable" [1 29];
        read HAS_WRITEABLE_RT "Has Writeable RT" [1 30];
        read ALPHA_TO_COVERAGE_ENABLE "Alpha To Coverage Enable" [1 31];
    }

    blend_state_pointers: "3DSTATE_BLEND_STATE_POINTERS" = [0x7824], ALL => {
        ignore ALWAYS_READY "Blend State Pointer Valid" [1 0];
        read POINTER "Blend State Pointer" [1 31:6];
    }

    blend_state: "BLEND_STATE", ALL => {
        ignore DITHERING "Y Dither Offset" [0 20:19];
        ignore DITHERING "X Dither Offset" [0 22:21];
        ignore DITHERING "Color Dither Enable" [0 23];
        read ALPHA_TEST_FUNCTION "Alpha Test Function" [0 26:24];
        read ALPHA_TEST_ENABLE "Alpha Test Enable" [0 27];
        ignore DITHERING "Alpha To Coverage Dither Enable" [0 28];
        read ALPHA_TO_ONE_ENABLE "Alpha To One Enable" [0 29];
        read INDEPENDENT_ALPHA_BLEND_ENABLE "Independent Alpha Blend Enable" [0 30];
        read ALPHA_TO_COVERAGE_ENABLE "Alpha To Coverage Enable" [0 31];
    }

    blend_state_entry: "BLEND_STATE_ENTRY", ALL => {
        read WRITE_DISABLE_BLUE "Write Disable Blue" [0 0];
        read WRITE_DISABLE_GREEN "Write Disable Green" [0 1];
        read WRITE_DISABLE_RED "Write Disable Red" [0 2];
        read WRITE_DISABLE_ALPHA "Write Disable Alpha" [0 3];
        read ALPHA_BLEND_FUNCTION "Alpha Blend Function" [0 7:5];
        read DESTINATION_ALPHA_BLEND_FACTOR "Destination Alpha Blend Factor" [0 12:8];
        read SOURCE_ALPHA_BLEND_FACTOR "Source Alpha Blend Factor" [0 17:13];
        read COLOR_BLEND_FUNCTION "Color Blend Function" [0 20:18];
        read DESTINATION_BLEND_FACTOR "Destination Blend Factor" [0 25:21];
        read SOURCE_BLEND_FACTOR "Source Blend Factor" [0 30:26];
        read COLOR_BUFFER_BLEND_ENABLE "Color Buffer Blend Enable" [0 31];
        read POST_BLEND_COLOR_CLAMP_ENABLE "Post-Blend Color Clamp Enable" [1 0];
        read PRE_BLEND_COLOR_CLAMP_ENABLE "Pre-Blend Color Clamp Enable" [1 1];
        read COLOR_CLAMP_RANGE "Color Clamp Range" [1 3:2];
        fixed 0 "Pre-Blend Source Only Clamp Enable" [1 4];
        ignore IEEE_FLOATS "Simple Float Blend Enable" [1 5, XE3];
        read LOGIC_OP_FUNCTION "Logic Op Function" [1 30:27];
        read LOGIC_OP_ENABLE "Logic Op Enable" [1 31];
    }

    cc_state_pointers: "3DSTATE_CC_STATE_POINTERS" = [0x780e], ALL => {
        read POINTER_VALID "Color Calc State Pointer Valid" [1 0];
        read POINTER "Color Calc State Pointer" [1 31:6];
    }

    color_calc_state: "COLOR_CALC_STATE", ALL => {
        read ALPHA_TEST_FORMAT "Alpha Test Format" [0 0];
        fixed 0 "Round Disable Function Disable" [0 15];
        read ALPHA_REFERENCE_VALUE_AS_UNORM8 "Alpha Reference Value As UNORM8" [1 31:0];
        read ALPHA_REFERENCE_VALUE_AS_FLOAT32 "Alpha Reference Value As FLOAT32" [1 31:0];
        read CONSTANT_RED "Blend Constant Color Red" [2 31:0];
        read CONSTANT_GREEN "Blend Constant Color Green" [3 31:0];
        read CONSTANT_BLUE "Blend Constant Color Blue" [4 31:0];
        read CONSTANT_ALPHA "Blend Constant Color Alpha" [5 31:0];
    }
}
