//! The commands that run batches, move registers and memory, and wait.

use super::layout::layouts;

layouts! {
    mi_atomic: "MI_ATOMIC" = [0x1780], ALL => {
        read ATOMIC_OPCODE "ATOMIC OPCODE" [0 15:8];
        read RETURN_DATA_CONTROL "Return Data Control" [0 16];
        ignore ORDERING "CS STALL" [0 17];
        read INLINE_DATA "Inline Data" [0 18];
        ignore REPEATED "Data Size" [0 20:19];
        ignore ORDERING "Post-Sync Operation" [0 21];
        fixed 0 "Memory Type" [0 22];
        ignore ONE_TILE "Workload Partition ID Offset Enable" [1 0, FROM_GFX125];
        read MEMORY_ADDRESS "Memory Address" [1 63:2];
        read OPERAND1_DATA_DWORD "Operand1 Data Dword #" [3 31:0] each (0, 4) by 64;
        read OPERAND2_DATA_DWORD "Operand2 Data Dword #" [4 31:0] each (0, 4) by 64;
    }

    mi_batch_buffer_end: "MI_BATCH_BUFFER_END" = [0x0500], ALL => {
        fixed 0 "End Context" [0 0, FROM_GEN11];
        fixed 0 "Predicate Enable" [0 15, FROM_XE2];
    }

    mi_batch_buffer_start: "MI_BATCH_BUFFER_START" = [0x1880], ALL => {
        ignore ONE_ADDRESS_SPACE "Address Space Indicator" [0 8];
        fixed 0 "Resource Streamer Enable" [0 10];
        read PREDICATION_ENABLE "Predication Enable" [0 15];
        fixed 0 "Add Offset Enable" [0 16, GEN9];
        fixed 0 "Indirect Address Enable" [0 18, FROM_XE2];
        ignore CACHING "Enable Command Cache" [0 19, FROM_GEN12];
        read SECOND_LEVEL_BATCH_BUFFER "Second Level Batch Buffer" [0 22];
        read BATCH_BUFFER_START_ADDRESS "Batch Buffer Start Address" [1 63:2];
    }

    mi_conditional_batch_buffer_end: "MI_CONDITIONAL_BATCH_BUFFER_END" = [0x1b00], ALL => {
        read COMPARE_OPERATION "Compare Operation" [0 14:12, FROM_GFX125];
        fixed 0 "Predicate Enable" [0 15, FROM_GFX125];
        fixed 0 "End Current Batch Buffer Level" [0 18, FROM_GFX125];
        read COMPARE_MASK_MODE "Compare Mask Mode" [0 19];
        ignore REPEATED "Compare Semaphore" [0 21];
        fixed 0 "Use Global GTT" [0 22];
        read COMPARE_DATA_DWORD "Compare Data Dword" [1 31:0];
        read COMPARE_ADDRESS "Compare Address" [2 63:3];
    }

    mi_copy_mem_mem: "MI_COPY_MEM_MEM" = [0x1700], ALL => {
        fixed 0 "Use Global GTT Destination" [0 21];
        fixed 0 "Use Global GTT Source" [0 22];
        read DESTINATION_MEMORY_ADDRESS "Destination Memory Address" [1 63:2];
        read SOURCE_MEMORY_ADDRESS "Source Memory Address" [3 63:2];
    }

    mi_flush_dw: "MI_FLUSH_DW" = [0x1300], ALL => {
        ignore CACHING "Video Pipeline Cache Invalidate" [0 7];
        ignore PREEMPTION "Notify Enable" [0 8];
        ignore CACHING "Flush LLC" [0 9];
        read POST_SYNC_OPERATION "Post-Sync Operation" [0 15:14];
        ignore CACHING "Flush CCS" [0 16, FROM_GFX125];
        ignore CACHING "TLB Invalidate" [0 18];
        fixed 0 "Store Data Index" [0 21];
        fixed 0 "Destination Address Type" [1 2];
        read ADDRESS "Address" [1 63:3];
        read IMMEDIATE_DATA "Immediate Data" [3 63:0];
    }

    mi_load_register_imm: "MI_LOAD_REGISTER_IMM" = [0x1100], ALL => {
        fixed 0 "Byte Write Disables" [0 11:8];
        ignore ORDERING "Force Posted" [0 12, FROM_XE2];
        ignore ONE_ENGINE "MMIO Remap Enable" [0 17, FROM_GEN12];
        read ADD_CS_MMIO_START_OFFSET "Add CS MMIO Start Offset" [0 19, FROM_GEN11];
        read REGISTER_OFFSET "Register Offset" [1 22:2] each (0, REST) by 64;
        read DATA_DWORD "Data DWord" [2 31:0] each (0, REST) by 64;
    }

    mi_load_register_mem: "MI_LOAD_REGISTER_MEM" = [0x1480], ALL => {
        ignore ONE_TILE "Workload Partition ID Offset Enable" [0 16, FROM_GFX125];
        ignore ONE_ENGINE "MMIO Remap Enable" [0 17, FROM_GEN12];
        read ADD_CS_MMIO_START_OFFSET "Add CS MMIO Start Offset" [0 19, FROM_GEN11];
        fixed 0 "Add Loop Variable" [0 20, FROM_GEN11];
        ignore ORDERING "Async Mode Enable" [0 21];
        fixed 0 "Use Global GTT" [0 22];
        read REGISTER_ADDRESS "Register Address" [1 22:2];
        read MEMORY_ADDRESS "Memory Address" [2 63:2];
    }

    mi_load_register_reg: "MI_LOAD_REGISTER_REG" = [0x1500], ALL => {
        ignore ONE_ENGINE "MMIO Remap Enable Source" [0 16, FROM_GEN12];
        ignore ONE_ENGINE "MMIO Remap Enable Destination" [0 17, FROM_GEN12];
        read ADD_CS_MMIO_START_OFFSET_SOURCE "Add CS MMIO Start Offset Source" [0 18, FROM_GEN11];
        read ADD_CS_MMIO_START_OFFSET_DESTINATION "Add CS MMIO Start Offset Destination"
            [0 19, FROM_GEN11];
        read SOURCE_REGISTER_ADDRESS "Source Register Address" [1 22:2];
        read DESTINATION_REGISTER_ADDRESS "Destination Register Address" [2 22:2];
    }

    mi_math: "MI_MATH" = [0x0d00], ALL => {
        ignore CACHING "MOCS" [0 14:8, FROM_GFX125];
        fixed 0 "Predication Enable" [0 15, FROM_GFX125];
        nest (INSTRUCTION mi_math_alu_instruction) "Instruction" [1 31:0] each (0, REST) by 32;
    }

    mi_math_alu_instruction: "MI_MATH_ALU_INSTRUCTION", ALL => {
        read OPERAND_2 "Operand 2" [0 9:0];
        read OPERAND_1 "Operand 1" [0 19:10];
        read ALU_OPCODE "ALU Opcode" [0 31:20];
    }

    mi_predicate: "MI_PREDICATE" = [0x0600], ALL => {
        read COMPARE_OPERATION "Compare Operation" [0 1:0];
        read COMBINE_OPERATION "Combine Operation" [0 4:3];
        read LOAD_OPERATION "Load Operation" [0 7:6];
    }

    mi_semaphore_wait: "MI_SEMAPHORE_WAIT" = [0x0e00], ALL => {
        read COMPARE_OPERATION "Compare Operation" [0 14:12];
        ignore ORDERING "Wait Mode" [0 15];
        read REGISTER_POLL_MODE "Register Poll Mode" [0 16];
        fixed 0 "Indirect Semaphore Data Dword" [0 17, FROM_GFX125];
        ignore ONE_TILE "Workload Partition ID Offset Enable" [0 18, FROM_GFX125];
        fixed 0 "Memory Type" [0 22];
        read SEMAPHORE_DATA_DWORD "Semaphore Data Dword" [1 31:0];
        read SEMAPHORE_ADDRESS "Semaphore Address" [2 63:2];
        ignore ORDERING "Wait Token Number" [4 9:5, GEN12 | GFX125] [4 9:2, FROM_XE2];
    }

    mi_set_predicate: "MI_SET_PREDICATE" = [0x0080], ALL => {
        read PREDICATE_ENABLE "Predicate Enable" [0 3:0];
        fixed 0 "Predicate Enable WPARID" [0 5:4, FROM_GFX125];
    }

    mi_store_data_imm: "MI_STORE_DATA_IMM" = [0x1000], ALL => {
        ignore ORDERING "Force Write Completion Check" [0 10, FROM_GEN12];
        ignore ONE_TILE "Workload Partition ID Offset Enable" [0 11, FROM_GFX125];
        read STORE_QWORD "Store Qword" [0 21];
        fixed 0 "Use Global GTT" [0 22];
        ignore ONE_TILE "Core Mode Enable" [1 0];
        read ADDRESS "Address" [1 63:2];
        read IMMEDIATE_DATA "Immediate Data" [3 63:0] each (0, REST) by 64;
    }

    mi_store_register_mem: "MI_STORE_REGISTER_MEM" = [0x1200], ALL => {
        ignore ONE_TILE "Workload Partition ID Offset Enable" [0 16, FROM_GFX125];
        ignore ONE_ENGINE "MMIO Remap Enable" [0 17, FROM_GEN12];
        read ADD_CS_MMIO_START_OFFSET "Add CS MMIO Start Offset" [0 19, FROM_GEN11];
        read PREDICATE_ENABLE "Predicate Enable" [0 21];
        fixed 0 "Use Global GTT" [0 22];
        read REGISTER_ADDRESS "Register Address" [1 22:2];
        read MEMORY_ADDRESS "Memory Address" [2 63:2];
    }
}
