//! The commands and the state that give the size of coarse pixels.

use super::layout::layouts;

layouts! {
    cps: "3DSTATE_CPS" = [0x7822], GEN11 => {
        read MIN_CP_SIZE_X "Min CP Size X" [1 10:0];
        fixed 0 "Statistics Enable" [1 11];
        read MODE "Coarse Pixel Shading Mode" [1 13:12];
        read MIN_CP_SIZE_Y "Min CP Size Y" [1 26:16];
        ignore RADIAL "Scale Axis" [1 14];
        ignore RADIAL "Max CP Size X" [2 10:0];
        ignore RADIAL "Max CP Size Y" [2 26:16];
        ignore RADIAL "Y Focal" [3 15:0];
        ignore RADIAL "X Focal" [4 15:0];
        ignore RADIAL "M y" [5 31:0];
        ignore RADIAL "M x" [6 31:0];
        ignore RADIAL "R min" [7 31:0];
        ignore RADIAL "Aspect" [8 31:0];
    }

    cps_state: "CPS_STATE", GEN12 | GFX125 | XE2 => {
        read MIN_CP_SIZE_X "Min CP Size X" [0 10:0];
        fixed 0 "Statistics Enable" [0 11];
        read MODE "Coarse Pixel Shading Mode" [0 13:12];
        read MIN_CP_SIZE_Y "Min CP Size Y" [0 26:16, GEN12] [0 25:15, FROM_GFX125];
        read COMBINER_1 "Combiner1 Opcode for CPsize" [0 28:26, FROM_GFX125];
        read COMBINER_0 "Combiner0 Opcode for CPsize" [0 31:29, FROM_GFX125];
        ignore RADIAL "Scale Axis" [0 14];
        ignore RADIAL "Max CP Size X" [1 10:0];
        ignore RADIAL "Max CP Size Y" [1 26:16];
        ignore RADIAL "Y Focal" [2 15:0];
        ignore RADIAL "X Focal" [3 15:0];
        ignore RADIAL "M y" [4 31:0];
        ignore RADIAL "M x" [5 31:0];
        ignore RADIAL "R min" [6 31:0];
        ignore RADIAL "Aspect" [7 31:0];
    }

    cps_pointers: "3DSTATE_CPS_POINTERS" = [0x7822], GEN12 | GFX125 | XE2 => {
        read POINTER "Coarse Pixel Shading State Array Pointer" [1 31:5];
    }

    coarse_pixel: "3DSTATE_COARSE_PIXEL" = [0x7889], XE3 => {
        read SIZE_X "CPSizeX" [1 1:0];
        read SIZE_Y "CPSizeY" [1 3:2];
        read COMBINER_1 "CPSizeCombiner1Opcode" [1 6:4];
        read COMBINER_0 "CPSizeCombiner0Opcode" [1 9:7];
        read DISABLE_CPS_POINTERS "Disable CPS Pointers" [1 31];
    }

    cpsize_control_buffer: "3DSTATE_CPSIZE_CONTROL_BUFFER" = [0x7883], FROM_GFX125 => {
        read SURFACE_PITCH "Surface Pitch" [1 16:0];
        ignore COMPRESSION "Lossless Compression Enable" [1 25, GFX125];
        read SURFACE_TYPE "Surface Type" [1 31:29];
        read SURFACE_BASE_ADDRESS "Surface Base Address" [2 63:0];
        read WIDTH "Width" [4 14:1];
        read HEIGHT "Height" [4 30:17];
        ignore CACHING "MOCS" [5 6:0];
        read MINIMUM_ARRAY_ELEMENT "Minimum Array Element" [5 18:8];
        ignore VIEW_EXTENT "Depth" [5 30:20];
        ignore COMPRESSION "Compression Format" [6 3:0, FROM_XE2];
        read MIP_TAIL_START_LOD "Mip Tail Start LOD" [6 29:26];
        read TILED_MODE "Tiled Mode" [6 31:30];
        read SURFACE_QPITCH "Surface QPitch" [7 14:0];
        read LOD "Surf LOD" [7 19:16];
        read RENDER_TARGET_VIEW_EXTENT "Render Target View Extent" [7 31:21];
    }
}
