//! The copy engine's commands.

use super::layout::layouts;

layouts! {
    xy_block_copy_blt: "XY_BLOCK_COPY_BLT" = [0x5040], FROM_GEN12 => {
        fixed 0 "Number of Multisamples" [0 11:9, FROM_GFX125];
        ignore COMPRESSION "Special Mode of Operation" [0 13:12, FROM_GFX125];
        read COLOR_DEPTH "Color Depth" [0 21:19];
        read DESTINATION_PITCH "Destination Pitch" [1 17:0];
        ignore COMPRESSION "Destination Auxiliary Surface Mode" [1 20:18, GFX125];
        ignore PROTECTION "Destination Encrypt En" [1 21, FROM_XE2];
        ignore CACHING "Destination MOCS" [1 27:21, GEN12 | GFX125];
        ignore CACHING "Destination MOCS index" [1 27:24, FROM_XE2];
        ignore COMPRESSION "Destination Control Surface Type" [1 28, GFX125];
        ignore COMPRESSION "Destination Compression Enable" [1 29, GFX125];
        read DESTINATION_TILING "Destination Tiling" [1 31:30];
        read DESTINATION_X1 "Destination X1" [2 15:0];
        read DESTINATION_Y1 "Destination Y1" [2 31:16];
        read DESTINATION_X2 "Destination X2" [3 15:0];
        read DESTINATION_Y2 "Destination Y2" [3 31:16];
        read DESTINATION_BASE_ADDRESS "Destination Base Address" [4 63:0];
        read DESTINATION_X_OFFSET "Destination X Offset" [6 13:0];
        read DESTINATION_Y_OFFSET "Destination Y Offset" [6 29:16];
        ignore CACHING "Destination Target Memory" [6 31, FROM_GFX125];
        read SOURCE_X1 "Source X1" [7 15:0];
        read SOURCE_Y1 "Source Y1" [7 31:16];
        read SOURCE_PITCH "Source Pitch" [8 17:0];
        ignore COMPRESSION "Source Auxiliary Surface Mode" [8 20:18, GFX125];
        ignore PROTECTION "Source Encrypt En" [8 21, FROM_XE2];
        ignore CACHING "Source MOCS" [8 27:21, GEN12 | GFX125];
        ignore CACHING "Source MOCS index" [8 27:24, FROM_XE2];
        ignore COMPRESSION "Source Control Surface Type" [8 28, GFX125];
        ignore COMPRESSION "Source Compression Enable" [8 29, GFX125];
        read SOURCE_TILING "Source Tiling" [8 31:30];
        read SOURCE_BASE_ADDRESS "Source Base Address" [9 63:0];
        read SOURCE_X_OFFSET "Source X Offset" [11 13:0];
        read SOURCE_Y_OFFSET "Source Y Offset" [11 29:16];
        ignore CACHING "Source Target Memory" [11 31, FROM_GFX125];
        ignore COMPRESSION "Source Compression Format" [12 4:0, FROM_GFX125];
        ignore COMPRESSION "Source Clear Value Enable" [12 5, FROM_GFX125];
        read SOURCE_CLEAR_ADDRESS "Source Clear Address" [12 47:6, FROM_GFX125];
        ignore COMPRESSION "Destination Compression Format" [14 4:0, FROM_GFX125];
        ignore COMPRESSION "Destination Clear Value Enable" [14 5, FROM_GFX125];
        read DESTINATION_CLEAR_ADDRESS "Destination Clear Address" [14 47:6, FROM_GFX125];
        read DESTINATION_SURFACE_HEIGHT "Destination Surface Height" [16 13:0, FROM_GFX125];
        read DESTINATION_SURFACE_WIDTH "Destination Surface Width" [16 27:14, FROM_GFX125];
        read DESTINATION_SURFACE_TYPE "Destination Surface Type" [16 31:29, FROM_GFX125];
        read DESTINATION_LOD "Destination LOD" [17 3:0, FROM_GFX125];
        read DESTINATION_SURFACE_QPITCH "Destination Surface QPitch" [17 18:4, FROM_GFX125];
        ignore VIEW_EXTENT "Destination Surface Depth" [17 31:21, FROM_GFX125];
        read DESTINATION_HORIZONTAL_ALIGN "Destination Horizontal Align" [18 1:0, FROM_GFX125];
        read DESTINATION_VERTICAL_ALIGN "Destination Vertical Align" [18 4:3, FROM_GFX125];
        read DESTINATION_MIP_TAIL_START_LOD "Destination Mip Tail Start LOD" [18 11:8, FROM_GFX125];
        ignore COMPRESSION "Destination Depth/Stencil Resource" [18 18, GFX125];
        read DESTINATION_ARRAY_INDEX "Destination Array Index" [18 31:21, FROM_GFX125];
        read SOURCE_SURFACE_HEIGHT "Source Surface Height" [19 13:0, FROM_GFX125];
        read SOURCE_SURFACE_WIDTH "Source Surface Width" [19 27:14, FROM_GFX125];
        read SOURCE_SURFACE_TYPE "Source Surface Type" [19 31:29, FROM_GFX125];
        read SOURCE_LOD "Source LOD" [20 3:0, FROM_GFX125];
        read SOURCE_SURFACE_QPITCH "Source Surface QPitch" [20 18:4, FROM_GFX125];
        ignore VIEW_EXTENT "Source Surface Depth" [20 31:21, FROM_GFX125];
        read SOURCE_HORIZONTAL_ALIGN "Source Horizontal Align" [21 1:0, FROM_GFX125];
        read SOURCE_VERTICAL_ALIGN "Source Vertical Align" [21 4:3, FROM_GFX125];
        read SOURCE_MIP_TAIL_START_LOD "Source Mip Tail Start LOD" [21 11:8, FROM_GFX125];
        ignore COMPRESSION "Source Depth/Stencil Resource" [21 18, GFX125];
        read SOURCE_ARRAY_INDEX "Source Array Index" [21 31:21, FROM_GFX125];
    }

    xy_fast_color_blt: "XY_FAST_COLOR_BLT" = [0x5100], FROM_GEN12 => {
        fixed 0 "Number of Multisamples" [0 11:9, FROM_GFX125];
        fixed 0 "Special Mode of Operation" [0 13:12, FROM_GFX125];
        read COLOR_DEPTH "Color Depth" [0 21:19];
        read DESTINATION_PITCH "Destination Pitch" [1 17:0];
        ignore COMPRESSION "Destination Auxiliary Surface Mode" [1 20:18, GFX125];
        ignore PROTECTION "Destination Encrypt En" [1 21, FROM_XE2];
        ignore CACHING "Destination MOCS" [1 27:21, GEN12 | GFX125];
        ignore CACHING "Destination MOCS index" [1 27:24, FROM_XE2];
        ignore COMPRESSION "Destination Control Surface Type" [1 28, GFX125];
        ignore COMPRESSION "Destination Compression Enable" [1 29, GFX125];
        read DESTINATION_TILING "Destination Tiling" [1 31:30];
        read DESTINATION_X1 "Destination X1" [2 15:0];
        read DESTINATION_Y1 "Destination Y1" [2 31:16];
        read DESTINATION_X2 "Destination X2" [3 15:0];
        read DESTINATION_Y2 "Destination Y2" [3 31:16];
        read DESTINATION_BASE_ADDRESS "Destination Base Address" [4 63:0];
        read DESTINATION_X_OFFSET "Destination X Offset" [6 13:0];
        read DESTINATION_Y_OFFSET "Destination Y Offset" [6 29:16];
        ignore CACHING "Destination Target Memory" [6 31, FROM_GFX125];
        read FILL_COLOR "Fill Color" [7 31:0] each (0, 4) by 32;
        ignore COMPRESSION "Destination Compression Format" [11 4:0, GFX125] [11 3:0, FROM_XE2];
        ignore COMPRESSION "Destination Clear Value Enable" [11 5, GFX125];
        read DESTINATION_CLEAR_ADDRESS "Destination Clear Address" [11 47:6, GFX125];
        ignore COMPRESSION "Surface Format" [12 8:0, FROM_XE2];
        ignore COMPRESSION "AUX_SPECIAL_OPERATIONS_MODE" [12 31:29, FROM_XE2];
        read DESTINATION_SURFACE_HEIGHT "Destination Surface Height" [13 13:0, FROM_GFX125];
        read DESTINATION_SURFACE_WIDTH "Destination Surface Width" [13 27:14, FROM_GFX125];
        read DESTINATION_SURFACE_TYPE "Destination Surface Type" [13 31:29, FROM_GFX125];
        read DESTINATION_LOD "Destination LOD" [14 3:0, FROM_GFX125];
        read DESTINATION_SURFACE_QPITCH "Destination Surface QPitch" [14 18:4, FROM_GFX125];
        ignore VIEW_EXTENT "Destination Surface Depth" [14 31:21, FROM_GFX125];
        read DESTINATION_HORIZONTAL_ALIGN "Destination Horizontal Align" [15 1:0, FROM_GFX125];
        read DESTINATION_VERTICAL_ALIGN "Destination Vertical Align" [15 4:3, FROM_GFX125];
        read DESTINATION_MIP_TAIL_START_LOD "Destination Mip Tail Start LOD" [15 11:8, FROM_GFX125];
        ignore COMPRESSION "Destination Depth/Stencil Resource" [15 18, FROM_GFX125];
        read DESTINATION_ARRAY_INDEX "Destination Array Index" [15 31:21, FROM_GFX125];
    }

    mem_copy: "MEM_COPY" = [0x5680], XE_HPC | FROM_XE2 => {
        ignore COMPRESSION "Compression Format" [0 12:8, XE_HPC] [0 12:9, FROM_XE2];
        ignore COMPRESSION "Destination Compression Enable" [0 13, XE_HPC];
        ignore COMPRESSION "Destination Compressible" [0 15, XE_HPC];
        ignore COMPRESSION "Source Compressible" [0 16, XE_HPC];
        read COPY_TYPE "Copy Type" [0 18:17];
        fixed 0 "Mode" [0 19];
        read TRANSFER_WIDTH "Transfer Width" [1 23:0];
        read TRANSFER_HEIGHT "Transfer Height" [2 17:0];
        read SOURCE_PITCH "Source Pitch" [3 17:0];
        read DESTINATION_PITCH "Destination Pitch" [4 17:0];
        read SOURCE_START_ADDRESS "Source Start Address" [5 63:0];
        read DESTINATION_START_ADDRESS "Destination Start Address" [7 63:0];
        ignore CACHING "Destination MOCS" [9 6:0];
        ignore CACHING "Source MOCS" [9 31:25];
    }

    mem_set: "MEM_SET" = [0x56c0], XE_HPC | FROM_XE2 => {
        ignore COMPRESSION "Compression Format" [0 12:8, XE_HPC] [0 12:9, FROM_XE2];
        ignore COMPRESSION "Destination Compression Enable" [0 13, XE_HPC];
        ignore COMPRESSION "Destination Compressible" [0 15, XE_HPC];
        read FILL_TYPE "Fill Type" [0 18:17];
        fixed 0 "Mode" [0 20:19];
        read FILL_WIDTH "Fill Width" [1 23:0];
        read FILL_HEIGHT "Fill Height" [2 17:0];
        read DESTINATION_PITCH "Destination Pitch" [3 17:0];
        read DESTINATION_START_ADDRESS "Destination Start Address" [4 63:0];
        ignore CACHING "Destination MOCS" [6 6:0];
        read FILL_DATA "Fill Data" [6 31:24];
    }

    xy_src_copy_blt: "XY_SRC_COPY_BLT" = [0x54c0], TO_GEN12 => {
        fixed 0 "Destination Tiling Enable" [0 11];
        fixed 0 "Source Tiling Enable" [0 15];
        read BYTE_MASK "32bpp Byte Mask" [0 21:20];
        read DESTINATION_PITCH "Destination Pitch" [1 15:0];
        fixed 0xcc "Raster Operation" [1 23:16];
        read COLOR_DEPTH "Color Depth" [1 25:24];
        fixed 0 "Clipping Enabled" [1 30];
        read DESTINATION_X1 "Destination X1" [2 15:0];
        read DESTINATION_Y1 "Destination Y1" [2 31:16];
        read DESTINATION_X2 "Destination X2" [3 15:0];
        read DESTINATION_Y2 "Destination Y2" [3 31:16];
        read DESTINATION_BASE_ADDRESS "Destination Base Address" [4 63:0];
        read SOURCE_X1 "Source X1" [6 15:0];
        read SOURCE_Y1 "Source Y1" [6 31:16];
        read SOURCE_PITCH "Source Pitch" [7 15:0];
        read SOURCE_BASE_ADDRESS "Source Base Address" [8 63:0];
    }

    xy_color_blt: "XY_COLOR_BLT" = [0x5400], TO_GEN12 => {
        fixed 0 "Destination Tiling Enable" [0 11];
        read BYTE_MASK "32bpp Byte Mask" [0 21:20];
        read DESTINATION_PITCH "Destination Pitch" [1 15:0];
        fixed 0xf0 "Raster Operation" [1 23:16];
        read COLOR_DEPTH "Color Depth" [1 25:24];
        fixed 0 "Clipping Enabled" [1 30];
        read DESTINATION_X1 "Destination X1" [2 15:0];
        read DESTINATION_Y1 "Destination Y1" [2 31:16];
        read DESTINATION_X2 "Destination X2" [3 15:0];
        read DESTINATION_Y2 "Destination Y2" [3 31:16];
        read DESTINATION_BASE_ADDRESS "Destination Base Address" [4 63:0];
        read SOLID_PATTERN_COLOR "Solid Pattern Color" [6 31:0];
    }
}
