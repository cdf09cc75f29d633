//! The state of the clipper, of setup and of the rasterizer.

use super::layout::layouts;

layouts! {
    clip: "3DSTATE_CLIP" = [0x7812], ALL => {
        read CULL_DISTANCES "User Clip Distance Cull Test Enable Bitmask" [1 7:0];
        read STATISTICS_ENABLE "Statistics Enable" [1 10];
        ignore EXACT_CLIPPING "Force Clip Mode" [1 16];
        read FORCE_CLIP_DISTANCES "Force User Clip Distance Clip Test Enable Bitmask" [1 17];
        ignore SCHEDULING "Early Cull Enable" [1 18];
        fixed 0 "Vertex Sub Pixel Precision Select" [1 19];
        read FORCE_CULL_DISTANCES "Force User Clip Distance Cull Test Enable Bitmask" [1 20];
        ignore REPEATED "Triangle Fan Provoking Vertex Select" [2 1:0];
        ignore REPEATED "Line Strip/List Provoking Vertex Select" [2 3:2];
        ignore REPEATED "Triangle Strip/List Provoking Vertex Select" [2 5:4];
        ignore REPEATED "Triangle Strip Odd Provoking Vertex Select" [2 7:6, FROM_XE2];
        ignore EXACT_CLIPPING "Non-Perspective Barycentric Enable" [2 8];
        read PERSPECTIVE_DIVIDE_DISABLE "Perspective Divide Disable" [2 9];
        read CLIP_MODE "Clip Mode" [2 15:13];
        read CLIP_DISTANCES "User Clip Distance Clip Test Enable Bitmask" [2 23:16];
        read GUARDBAND_CLIP_TEST_ENABLE "Guardband Clip Test Enable" [2 26];
        read VIEWPORT_XY_CLIP_TEST_ENABLE "Viewport XY Clip Test Enable" [2 28];
        read API_MODE "API Mode" [2 30];
        read CLIP_ENABLE "Clip Enable" [2 31];
        read MAXIMUM_VP_INDEX "Maximum VP Index" [3 3:0];
        read FORCE_ZERO_RTA_INDEX_ENABLE "Force Zero RTA Index Enable" [3 5];
        read MAXIMUM_POINT_WIDTH "Maximum Point Width" [3 16:6];
        read MINIMUM_POINT_WIDTH "Minimum Point Width" [3 27:17];
    }

    clip_mesh: "3DSTATE_CLIP_MESH" = [0x7881], FROM_GFX125 => {
        read CULL_DISTANCES "User Clip Distance Cull Test Enable Bitmask" [1 7:0];
        read CLIP_DISTANCES "User Clip Distance Clip Test Enable Bitmask" [1 15:8];
        read PRIMITIVE_HEADER_ENABLE "Primitive Header Enable" [1 16];
    }

    primitive_replication: "3DSTATE_PRIMITIVE_REPLICATION" = [0x786c], FROM_GEN12 => {
        read REPLICATION_COUNT "Replication Count" [1 3:0];
        read REPLICA_MASK "Replica Mask" [1 31:16];
        read VIEWPORT_OFFSET "Viewport Offset" [2 3:0] each (0, 16) by 4;
        read RTAI_OFFSET "RTAI Offset" [4 3:0] each (0, 16) by 4;
    }

    sf: "3DSTATE_SF" = [0x7813], ALL => {
        read VIEWPORT_TRANSFORM_ENABLE "Viewport Transform Enable" [1 1];
        ignore REPEATED "Statistics Enable" [1 10];
        fixed 0 "Legacy Global Depth Bias Enable" [1 11];
        read LINE_WIDTH "Line Width" [1 29:12];
        ignore ANTIALIASING "Line End Cap Antialiasing Region Width" [2 17:16];
        ignore SCHEDULING "Deref Block Size" [2 30:29, FROM_GEN12];
        read POINT_WIDTH "Point Width" [3 10:0];
        read POINT_WIDTH_SOURCE "Point Width Source" [3 11];
        fixed 0 "Vertex Sub Pixel Precision Select" [3 12];
        ignore REPEATED "Smooth Point Enable" [3 13];
        ignore ANTIALIASING "AA Line Distance Mode" [3 14];
        read TRIANGLE_STRIP_ODD_PROVOKING "Triangle Strip Odd Provoking Vertex Select" [3 24:23, FROM_XE2];
        read TRIANGLE_FAN_PROVOKING "Triangle Fan Provoking Vertex Select" [3 26:25];
        read LINE_STRIP_LIST_PROVOKING "Line Strip/List Provoking Vertex Select" [3 28:27];
        read TRIANGLE_STRIP_LIST_PROVOKING "Triangle Strip/List Provoking Vertex Select" [3 30:29];
        read LAST_PIXEL_ENABLE "Last Pixel Enable" [3 31];
    }

    raster: "3DSTATE_RASTER" = [0x7850], ALL => {
        read VIEWPORT_Z_NEAR_CLIP_TEST_ENABLE "Viewport Z Near Clip Test Enable" [1 0];
        read SCISSOR_RECTANGLE_ENABLE "Scissor Rectangle Enable" [1 1];
        read ANTIALIASING_ENABLE "Antialiasing Enable" [1 2];
        read BACK_FACE_FILL_MODE "Back Face Fill Mode" [1 4:3];
        read FRONT_FACE_FILL_MODE "Front Face Fill Mode" [1 6:5];
        read DEPTH_OFFSET_ENABLE_POINT "Global Depth Offset Enable Point" [1 7];
        read DEPTH_OFFSET_ENABLE_WIREFRAME "Global Depth Offset Enable Wireframe" [1 8];
        read DEPTH_OFFSET_ENABLE_SOLID "Global Depth Offset Enable Solid" [1 9];
        fixed 0 "DX Multisample Rasterization Mode" [1 11:10];
        read DX_MULTISAMPLE_RASTERIZATION_ENABLE "DX Multisample Rasterization Enable" [1 12];
        read SMOOTH_POINT_ENABLE "Smooth Point Enable" [1 13];
        fixed 0 "Force Multisampling" [1 14];
        read CULL_MODE "Cull Mode" [1 17:16];
        fixed 0 "Forced Sample Count" [1 20:18];
        read FRONT_WINDING "Front Winding" [1 21];
        ignore MULTISAMPLE_ENABLE "API Mode" [1 23:22];
        read CONSERVATIVE_RASTERIZATION_ENABLE "Conservative Rasterization Enable" [1 24];
        read VIEWPORT_Z_FAR_CLIP_TEST_ENABLE "Viewport Z Far Clip Test Enable" [1 26];
        read LEGACY_BARY_ASSIGNMENT_DISABLE "Legacy Bary Assignment Disable=" [1 27, FROM_XE2];
        read DEPTH_OFFSET_CONSTANT "Global Depth Offset Constant" [2 31:0];
        read DEPTH_OFFSET_SCALE "Global Depth Offset Scale" [3 31:0];
        read DEPTH_OFFSET_CLAMP "Global Depth Offset Clamp" [4 31:0];
    }

    wm: "3DSTATE_WM" = [0x7814], ALL => {
        read FORCE_KILL_PIXEL_ENABLE "Force Kill Pixel Enable" [1 1:0];
        read POINT_RASTERIZATION_RULE "Point Rasterization Rule" [1 2];
        read LINE_STIPPLE_ENABLE "Line Stipple Enable" [1 3];
        read POLYGON_STIPPLE_ENABLE "Polygon Stipple Enable" [1 4];
        ignore ANTIALIASING "Line Antialiasing Region Width" [1 7:6];
        ignore ANTIALIASING "Line End Cap Antialiasing Region Width" [1 9:8];
        read BARYCENTRIC_INTERPOLATION_MODE "Barycentric Interpolation Mode" [1 16:11];
        read POSITION_ZW_INTERPOLATION_MODE "Position ZW Interpolation Mode" [1 18:17];
        read FORCE_THREAD_DISPATCH_ENABLE "Force Thread Dispatch Enable" [1 20:19];
        read EARLY_DEPTH_STENCIL_CONTROL "Early Depth/Stencil Control" [1 22:21];
        ignore SCHEDULING "Walker Direction" [1 23, FROM_GFX125];
        ignore SCHEDULING "Walking Granularity" [1 25:24, FROM_GFX125];
        fixed 0 "Legacy Diamond Line Rasterization" [1 26];
        fixed 0 "Legacy Hierarchical Depth Buffer Resolve Enable" [1 27];
        fixed 0 "Legacy Depth Buffer Resolve Enable" [1 28];
        fixed 0 "Legacy Depth Buffer Clear Enable" [1 30];
        read STATISTICS_ENABLE "Statistics Enable" [1 31];
    }

    wm_chromakey: "3DSTATE_WM_CHROMAKEY" = [0x784c], ALL => {
        fixed 0 "ChromaKey Kill Enable" [1 31];
    }

    sbe: "3DSTATE_SBE" = [0x781f], ALL => {
        read PRIMITIVE_ID_OVERRIDE_ATTRIBUTE_SELECT "Primitive ID Override Attribute Select"
            [1 4:0];
        read URB_READ_OFFSET "Vertex URB Entry Read Offset" [1 10:5];
        ignore WHOLE_ENTRY "Vertex URB Entry Read Length" [1 15:11];
        read PRIMITIVE_ID_OVERRIDE_X "Primitive ID Override Component X" [1 16];
        read PRIMITIVE_ID_OVERRIDE_Y "Primitive ID Override Component Y" [1 17];
        read PRIMITIVE_ID_OVERRIDE_Z "Primitive ID Override Component Z" [1 18];
        read PRIMITIVE_ID_OVERRIDE_W "Primitive ID Override Component W" [1 19];
        read POINT_SPRITE_ORIGIN "Point Sprite Texture Coordinate Origin" [1 20];
        read ATTRIBUTE_SWIZZLE_ENABLE "Attribute Swizzle Enable" [1 21];
        read NUMBER_OF_SF_OUTPUT_ATTRIBUTES "Number of SF Output Attributes" [1 27:22];
        read FORCE_URB_READ_OFFSET "Force Vertex URB Entry Read Offset" [1 28];
        ignore WHOLE_ENTRY "Force Vertex URB Entry Read Length" [1 29];
        read VERTEX_ATTRIBUTES_BYPASS "Vertex Attributes Bypass" [1 31, FROM_XE2];
        read POINT_SPRITE_ENABLE "Point Sprite Texture Coordinate Enable" [2 31:0];
        read CONSTANT_INTERPOLATION_ENABLE "Constant Interpolation Enable" [3 31:0];
        read ATTRIBUTE_ACTIVE_COMPONENT_FORMAT "Attribute Active Component Format"
            [4 1:0] each (0, 32) by 2;
    }

    sbe_mesh: "3DSTATE_SBE_MESH" = [0x7882], FROM_GFX125 => {
        ignore WHOLE_ENTRY "Per-Vertex URB Entry Output Read Length" [1 4:0];
        read PER_VERTEX_READ_OFFSET "Per-Vertex URB Entry Output Read Offset" [1 10:5];
        read PER_PRIMITIVE_READ_LENGTH "Per-Primitive URB Entry Output Read Length" [1 15:11];
        read PER_PRIMITIVE_READ_OFFSET "Per-Primitive URB Entry Output Read Offset" [1 21:16];
    }

    sbe_swiz: "3DSTATE_SBE_SWIZ" = [0x7851], ALL => {
        nest (ATTRIBUTE sf_output_attribute_detail) "Attribute" [1 15:0] each (0, 16) by 16;
        fixed 0 "Attribute Wrap Shortest Enables" [9 3:0] each (0, 16) by 4;
    }

    sf_output_attribute_detail: "SF_OUTPUT_ATTRIBUTE_DETAIL", ALL => {
        read SOURCE_ATTRIBUTE "Source Attribute" [0 4:0];
        read SWIZZLE_SELECT "Swizzle Select" [0 7:6];
        read CONSTANT_SOURCE "Constant Source" [0 10:9];
        fixed 0 "Swizzle Control Mode" [0 11];
        read OVERRIDE_X "Component Override X" [0 12];
        read OVERRIDE_Y "Component Override Y" [0 13];
        read OVERRIDE_Z "Component Override Z" [0 14];
        read OVERRIDE_W "Component Override W" [0 15];
    }

    drawing_rectangle: "3DSTATE_DRAWING_RECTANGLE*" = [0x7900 "", 0x7800 "_FAST"], ALL => {
        ignore ONE_TILE "Core Mode Select" [0 15:14];
        read X_MIN "Clipped Drawing Rectangle X Min" [1 15:0];
        read Y_MIN "Clipped Drawing Rectangle Y Min" [1 31:16];
        read X_MAX "Clipped Drawing Rectangle X Max" [2 15:0];
        read Y_MAX "Clipped Drawing Rectangle Y Max" [2 31:16];
        fixed 0 "Drawing Rectangle Origin X" [3 15:0];
        fixed 0 "Drawing Rectangle Origin Y" [3 31:16];
    }

    viewport_state_pointers_cc: "3DSTATE_VIEWPORT_STATE_POINTERS_CC" = [0x7823], ALL => {
        read POINTER "CC Viewport Pointer" [1 31:5];
    }

    cc_viewport: "CC_VIEWPORT", ALL => {
        read MINIMUM_DEPTH "Minimum Depth" [0 31:0];
        read MAXIMUM_DEPTH "Maximum Depth" [1 31:0];
    }

    viewport_state_pointers_sf_clip: "3DSTATE_VIEWPORT_STATE_POINTERS_SF_CLIP" = [0x7821], ALL => {
        read POINTER "SF Clip Viewport Pointer" [1 31:6];
    }

    sf_clip_viewport: "SF_CLIP_VIEWPORT", ALL => {
        read M00 "Viewport Matrix Element m00" [0 31:0];
        read M11 "Viewport Matrix Element m11" [1 31:0];
        read M22 "Viewport Matrix Element m22" [2 31:0];
        read M30 "Viewport Matrix Element m30" [3 31:0];
        read M31 "Viewport Matrix Element m31" [4 31:0];
        read M32 "Viewport Matrix Element m32" [5 31:0];
        read X_MIN_GUARDBAND "X Min Clip Guardband" [8 31:0];
        read X_MAX_GUARDBAND "X Max Clip Guardband" [9 31:0];
        read Y_MIN_GUARDBAND "Y Min Clip Guardband" [10 31:0];
        read Y_MAX_GUARDBAND "Y Max Clip Guardband" [11 31:0];
        read X_MIN_VIEWPORT "X Min ViewPort" [12 31:0];
        read X_MAX_VIEWPORT "X Max ViewPort" [13 31:0];
        read Y_MIN_VIEWPORT "Y Min ViewPort" [14 31:0];
        read Y_MAX_VIEWPORT "Y Max ViewPort" [15 31:0];
    }

    scissor_state_pointers: "3DSTATE_SCISSOR_STATE_POINTERS" = [0x780f], ALL => {
        read POINTER "Scissor Rect Pointer" [1 31:5];
    }

    scissor_rect: "SCISSOR_RECT", ALL => {
        read X_MIN "Scissor Rectangle X Min" [0 15:0];
        read Y_MIN "Scissor Rectangle Y Min" [0 31:16];
        read X_MAX "Scissor Rectangle X Max" [1 15:0];
        read Y_MAX "Scissor Rectangle Y Max" [1 31:16];
    }

    multisample: "3DSTATE_MULTISAMPLE" = [0x780d], ALL => {
        read NUMBER_OF_MULTISAMPLES "Number of Multisamples" [1 3:1];
        fixed 0 "Pixel Location" [1 4];
        fixed 0 "Pixel Position Offset Enable" [1 5];
    }

    sample_mask: "3DSTATE_SAMPLE_MASK" = [0x7818], ALL => {
        read SAMPLE_MASK "Sample Mask" [1 15:0];
    }

    sample_pattern: "3DSTATE_SAMPLE_PATTERN" = [0x791c], ALL => {
        read Y_OF_16 "16x Sample# Y Offset" [1 3:0] each (0, 16) by 8;
        read X_OF_16 "16x Sample# X Offset" [1 7:4] each (0, 16) by 8;
        read LATER_Y_OF_8 "8x Sample# Y Offset" [5 3:0] each (4, 8) by 8;
        read LATER_X_OF_8 "8x Sample# X Offset" [5 7:4] each (4, 8) by 8;
        read Y_OF_8 "8x Sample# Y Offset" [6 3:0] each (0, 4) by 8;
        read X_OF_8 "8x Sample# X Offset" [6 7:4] each (0, 4) by 8;
        read Y_OF_4 "4x Sample# Y Offset" [7 3:0] each (0, 4) by 8;
        read X_OF_4 "4x Sample# X Offset" [7 7:4] each (0, 4) by 8;
        read Y_OF_2 "2x Sample# Y Offset" [8 3:0] each (0, 2) by 8;
        read X_OF_2 "2x Sample# X Offset" [8 7:4] each (0, 2) by 8;
        read Y_OF_1 "1x Sample# Y Offset" [8 19:16] each (0, 1) by 8;
        read X_OF_1 "1x Sample# X Offset" [8 23:20] each (0, 1) by 8;
    }

    line_stipple: "3DSTATE_LINE_STIPPLE" = [0x7908], ALL => {
        read LINE_STIPPLE_PATTERN "Line Stipple Pattern" [1 15:0];
        fixed 0 "Current Stipple Index" [1 19:16];
        fixed 0 "Current Repeat Counter" [1 29:21];
        fixed 0 "Modify Enable (Current Repeat Counter, Current Stipple Index)" [1 31];
        read LINE_STIPPLE_REPEAT_COUNT "Line Stipple Repeat Count" [2 8:0];
        ignore REPEATED "Line Stipple Inverse Repeat Count" [2 31:15];
    }

    poly_stipple_offset: "3DSTATE_POLY_STIPPLE_OFFSET" = [0x7906], ALL => {
        read POLYGON_STIPPLE_Y_OFFSET "Polygon Stipple Y Offset" [1 4:0];
        read POLYGON_STIPPLE_X_OFFSET "Polygon Stipple X Offset" [1 12:8];
    }

    poly_stipple_pattern: "3DSTATE_POLY_STIPPLE_PATTERN" = [0x7907], ALL => {
        read PATTERN_ROW "Pattern Row" [1 31:0] each (0, 32) by 32;
    }
}
