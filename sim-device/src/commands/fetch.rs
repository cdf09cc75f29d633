//! The commands that draw, and the vertex fetcher's state.

use super::layout::layouts;

layouts! {
    primitive: "3DPRIMITIVE" = [0x7b00], ALL => {
        read PREDICATE_ENABLE "Predicate Enable" [0 8];
        ignore ORDERING "UAV Coherency Required" [0 9];
        read INDIRECT_PARAMETER_ENABLE "Indirect Parameter Enable" [0 10];
        read EXTENDED_PARAMETERS_PRESENT "Extended Parameters Present" [0 11, FROM_GEN11];
        read TBIMR_ENABLE "TBIMR Enable" [0 13, FROM_GFX125];
        ignore REPEATED "Primitive Topology Type" [1 5:0];
        read VERTEX_ACCESS_TYPE "Vertex Access Type" [1 8];
        fixed 0 "End Offset Enable" [1 9];
        read VERTEX_COUNT_PER_INSTANCE "Vertex Count Per Instance" [2 31:0];
        read START_VERTEX_LOCATION "Start Vertex Location" [3 31:0];
        read INSTANCE_COUNT "Instance Count" [4 31:0];
        read START_INSTANCE_LOCATION "Start Instance Location" [5 31:0];
        read BASE_VERTEX_LOCATION "Base Vertex Location" [6 31:0];
        read EXTENDED_PARAMETER "Extended Parameter #" [7 31:0, FROM_GEN11] each (0, 3) by 32;
    }

    mesh_1d: "3DMESH_1D" = [0x7b01], FROM_GFX125 => {
        read PREDICATE_ENABLE "Predicate Enable" [0 8];
        ignore ORDERING "UAV Coherency Required" [0 9];
        read INDIRECT_PARAMETER_ENABLE "Indirect Parameter Enable" [0 10];
        read TBIMR_ENABLED "TBIMR Enabled" [0 13];
        read XP0_PRESENT "Extended Parameter 0 Present" [0 14];
        read THREADGROUP_COUNT_X "ThreadGroup Count X" [1 31:0];
        read STARTING_THREADGROUP_ID_X "Starting ThreadGroup ID X" [2 31:0];
        read XP0 "Extended Parameter 0 (XP0)" [3 31:0];
    }

    mesh_3d: "3DMESH_3D" = [0x7b02], FROM_GFX125 => {
        read PREDICATE_ENABLE "Predicate Enable" [0 8];
        ignore ORDERING "UAV Coherency Required" [0 9];
        read INDIRECT_PARAMETER_ENABLE "Indirect Parameter Enable" [0 10];
        read TBIMR_ENABLED "TBIMR Enabled" [0 13];
        read XP0_PRESENT "Extended Parameter 0 Present" [0 14];
        read THREADGROUP_COUNT_X "ThreadGroup Count X" [1 31:0];
        read THREADGROUP_COUNT_Y "ThreadGroup Count Y" [2 31:0];
        read THREADGROUP_COUNT_Z "ThreadGroup Count Z" [3 31:0];
        read XP0 "Extended Parameter 0 (XP0)" [4 31:0];
    }

    execute_indirect_draw: "EXECUTE_INDIRECT_DRAW" = [0x7c00], FROM_GFX125 => {
        read PREDICATE_ENABLE "Predicate Enable" [0 8];
        read TBIMR_ENABLED "TBIMR Enabled" [0 9];
        read ARGUMENT_FORMAT "Argument Format" [0 11:10];
        ignore CACHING "MOCS Index" [0 15:12];
        read MAX_COUNT "Max Count" [1 31:0];
        read COUNT_BUFFER_INDIRECT_ENABLE "Count Buffer Indirect Enable" [2 0];
        read COUNT_BUFFER_ADDRESS "Count Buffer Address" [2 63:2];
        read ARGUMENT_BUFFER_START_ADDRESS "Argument Buffer Start Address" [4 63:2];
    }

    state_byte_stride: "STATE_BYTE_STRIDE" = [0x6005], FROM_XE2 => {
        read BYTE_STRIDE_ENABLE "Byte Stride Enable" [0 8];
        read BYTE_STRIDE "Byte Stride" [1 31:2];
    }

    index_buffer: "3DSTATE_INDEX_BUFFER" = [0x780a], ALL => {
        ignore CACHING "MOCS" [1 6:0];
        read INDEX_FORMAT "Index Format" [1 9:8];
        ignore CACHING "L3 Bypass Disable" [1 11, FROM_GEN12];
        read BUFFER_STARTING_ADDRESS "Buffer Starting Address" [2 63:0];
        read BUFFER_SIZE "Buffer Size" [4 31:0];
    }

    vertex_buffers: "3DSTATE_VERTEX_BUFFERS" = [0x7808], ALL => {
        nest (VERTEX_BUFFER_STATE vertex_buffer_state) "Vertex Buffer State"
            [1 127:0] each (0, REST) by 128;
    }

    vertex_buffer_state: "VERTEX_BUFFER_STATE", ALL => {
        read BUFFER_PITCH "Buffer Pitch" [0 11:0];
        read NULL_VERTEX_BUFFER "Null Vertex Buffer" [0 13];
        read ADDRESS_MODIFY_ENABLE "Address Modify Enable" [0 14];
        ignore CACHING "MOCS" [0 22:16];
        ignore CACHING "L3 Bypass Disable" [0 25, FROM_GEN12];
        read VERTEX_BUFFER_INDEX "Vertex Buffer Index" [0 31:26];
        read BUFFER_STARTING_ADDRESS "Buffer Starting Address" [1 63:0];
        read BUFFER_SIZE "Buffer Size" [3 31:0];
    }

    vertex_elements: "3DSTATE_VERTEX_ELEMENTS" = [0x7809], ALL => {
        nest (ELEMENT vertex_element_state) "Element" [1 63:0] each (0, REST) by 64;
    }

    vertex_element_state: "VERTEX_ELEMENT_STATE", ALL => {
        read SOURCE_ELEMENT_OFFSET "Source Element Offset" [0 11:0];
        read EDGE_FLAG_ENABLE "Edge Flag Enable" [0 15];
        read SOURCE_ELEMENT_FORMAT "Source Element Format" [0 24:16];
        read VALID "Valid" [0 25];
        read VERTEX_BUFFER_INDEX "Vertex Buffer Index" [0 31:26];
        read COMPONENT_CONTROL "Component # Control" [1 30:28] each (0, 4) by -4;
    }

    vf: "3DSTATE_VF" = [0x780c], ALL => {
        read INDEXED_DRAW_CUT_INDEX_ENABLE "Indexed Draw Cut Index Enable" [0 8];
        read COMPONENT_PACKING_ENABLE "Component Packing Enable" [0 9];
        fixed 0 "Sequential Draw Cut Index Enable" [0 10];
        read VERTEXID_OFFSET_ENABLE "VertexID Offset Enable" [0 11, FROM_GEN11];
        ignore SCHEDULING "Geometry Distribution Enable" [0 12, FROM_GFX125];
        read CUT_INDEX "Cut Index" [1 31:0];
    }

    vf_component_packing: "3DSTATE_VF_COMPONENT_PACKING" = [0x7855], ALL => {
        read VERTEX_ELEMENT_ENABLES "Vertex Element Enables" [1 3:0] each (0, 32) by 4;
    }

    vf_instancing: "3DSTATE_VF_INSTANCING" = [0x7849], ALL => {
        read VERTEX_ELEMENT_INDEX "Vertex Element Index" [1 5:0];
        read INSTANCING_ENABLE "Instancing Enable" [1 8];
        read INSTANCE_DATA_STEP_RATE "Instance Data Step Rate" [2 31:0];
    }

    vf_sgvs: "3DSTATE_VF_SGVS" = [0x784a], ALL => {
        read VERTEXID_ELEMENT_OFFSET "VertexID Element Offset" [1 5:0];
        read VERTEXID_COMPONENT_NUMBER "VertexID Component Number" [1 14:13];
        read VERTEXID_ENABLE "VertexID Enable" [1 15];
        read INSTANCEID_ELEMENT_OFFSET "InstanceID Element Offset" [1 21:16];
        read INSTANCEID_COMPONENT_NUMBER "InstanceID Component Number" [1 30:29];
        read INSTANCEID_ENABLE "InstanceID Enable" [1 31];
    }

    vf_sgvs_2: "3DSTATE_VF_SGVS_2" = [0x7856], FROM_GEN11 => {
        read XP_ELEMENT_OFFSET "XP# Element Offset" [1 5:0] each (0, 3) by 16;
        read XP_SOURCE_SELECT "XP# Source Select" [1 12] each (0, 2) by 16;
        read XP_COMPONENT_NUMBER "XP# Component Number" [1 14:13] each (0, 3) by 16;
        read XP_ENABLE "XP# Enable" [1 15] each (0, 3) by 16;
    }

    vf_statistics: "3DSTATE_VF_STATISTICS" = [0x680b], ALL => {
        read STATISTICS_ENABLE "Statistics Enable" [0 0];
    }

    vf_topology: "3DSTATE_VF_TOPOLOGY" = [0x784b], ALL => {
        read PRIMITIVE_TOPOLOGY_TYPE "Primitive Topology Type" [1 5:0];
    }
}
