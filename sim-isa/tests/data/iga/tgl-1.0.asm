//.kernel scale
//.platform TGLLP
//.thread_config numGRF=128, numAcc=2, numSWSB=16
//.options_string ""
//.full_options "-emitLocation -forceAssignRhysicalReg "" -enableStructurizer -noScalarJmp -enablePreemption -noLoadPayload -hasRNEandDenorm -noStitchExternFunc -crossThreadDataAlignment 32 -linker 0 -lscEnableImmOffsFor 196638 -abortonspill -TotalGRFNum 128 -boundsChecking -presched-ctrl 54 -presched-rp 100 -nodpsendreorder -SBIDDepLoc -output -binary -dumpcommonisa -shaderDumpFilter "" -dumpvisa -printHexFloatInAsm -noverifyCISA -waClearHDCWrite -noMaskWA -insertRSDummyMov "
//.instCount 46
//.RA type	TRIVIAL_BC_RA

//.declare BuiltInR0 (0)  rf=r size=32 type=ud align=16 words (r0.0)
//.declare BuiltinA0 (2)  rf=a size=4 type=ud align=1 words (a0.0)
//.declare BuiltinA0Dot2 (3)  rf=a size=4 type=ud align=1 words (a0.2)
//.declare implBufPtr (31)  rf=r size=8 type=uq align=4 words (r126.0)
//.declare localIdBufPtr (32)  rf=r size=8 type=uq align=4 words (r126.3)
//.declare P01 (73)  rf=f32  size=4 type=uw align=2 words (f0.0)
//.declare P02 (75)  rf=f32  size=4 type=uw align=2 words (f1.0)
//.declare P03 (76)  rf=f32  size=4 type=uw align=2 words (f0.0)

// .inputs
// +----------+----------+--------+----------+------------+
// | id       | type     |  bytes | at       | class      |
// +----------+----------+--------+----------+------------+
// | V0038    | :w x 16  |     32 | r1       | general    |
// | V0039    | :w x 16  |     32 | r2       | general    |
// | V0040    | :w x 16  |     32 | r3       | general    |
// | V0041    | :w x 16  |     32 | r4       | general    |
// | V0042    | :w x 16  |     32 | r5       | general    |
// | V0043    | :w x 16  |     32 | r6       | general    |
// | V0037    | :d x 8   |     32 | r7       | general    |
// | V0064    | :uq      |      8 | r8       | general    |
// | V0034    | :f       |      4 | r8+8     | general    |
// +----------+----------+--------+----------+------------+


// B000: Preds:{},  Succs:{B001, B004}
_main:
(W)     mov (8|M0)               r3.0<1>:ud    r0.0<1;1,0>:ud                                        // $1
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {@1}          // $1
        shl (16|M0)              r4.0<1>:d     r1.0<16;16,1>:uw  2:w               {@1}              // $4
        shl (16|M16)             r6.0<1>:d     r2.0<16;16,1>:uw  2:w                                 // $5
        mov (16|M0)              r9.0<1>:f     r1.0<16;16,1>:uw                                      // $6
        mov (16|M16)             r11.0<1>:f    r2.0<16;16,1>:uw                                      // $7
        send.dc1 (16|M0)         null     r4      r9      0x80            0x04025EFE           {@2,$0} // wr:2+2, rd:0; untyped surface write with x // $8
        send.dc1 (16|M16)        null     r6      r11     0x80            0x04025EFE           {@1,$1} // wr:2+2, rd:0; untyped surface write with x // $9
(W)     send.dc0 (8|M0)          r13      r3      null    0x0            0x0219E0FE           {@6,$2} // wr:1h+0, rd:1; synchronized SLM fence // $10
(W)     and (8|M0)               r14.0<1>:ud   r3.2<0;1,0>:ud    0x7F000000:ud                       // $11
(W)     mov (8|M0)               null<1>:ud    r13.0<8;8,1>:ud                  {$2.dst}             //  memory fence commit; $11
(W)     send.gtwy (1|M0)         null     r14     null    0x0            0x02000004           {@2,$3} // wr:1+0, rd:0; signal barrier // $11
(W)     sync.bar                             null                                                    // $11
        mul (16|M0)              r15.0<1>:d    r1.0<16;16,1>:uw  -4:w                                // $12
        mul (16|M16)             r17.0<1>:d    r2.0<16;16,1>:uw  -4:w                                // $13
        add (16|M0)              r15.0<1>:d    r15.0<8;8,1>:d    252:w               {Compacted,@2}  // $14
        add (16|M16)             r17.0<1>:d    r17.0<8;8,1>:d    252:w               {Compacted,@2}  // $15
        send.dc1 (16|M0)         r19      r15     null    0x0            0x04205EFE           {@2,$4} // wr:2+0, rd:2; untyped surface read with x // $16
        send.dc1 (16|M16)        r21      r17     null    0x0            0x04205EFE           {@1,$5} // wr:2+0, rd:2; untyped surface read with x // $17
        and (16|M0)   (eq)f0.0   r23.0<1>:d    r1.0<16;16,1>:uw  3:w                                 // $18
        and (16|M16)  (eq)f0.0   r25.0<1>:d    r2.0<16;16,1>:uw  3:w                                 // $19
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $22
(~f0.0) if (32|M0)                           _scale_k0_0_cf    _scale_k0_0_cf                        // $22
// B001: [inDivergent],  Preds:{B000},  Succs:{B002, B003}
_0_009:
        cmp (16|M0)   (eq)f1.0   null<1>:d     r23.0<8;8,1>:d    1:w               {@4}              // $27
        cmp (16|M16)  (eq)f1.0   null<1>:d     r25.0<8;8,1>:d    1:w               {@4}              // $28
(W)     mov (1|M0)               r8.0<1>:f     0x3FC00000:f                               {Compacted} // $24
        mad (16|M0)              r19.0<1>:f    r8.0<0;0>:f       r19.0<8;1>:f      r8.2<0>:f        {Compacted,@1,$4.dst} // $25
        mad (16|M16)             r21.0<1>:f    r8.0<0;0>:f       r21.0<8;1>:f      r8.2<0>:f        {Compacted,$5.dst} // $26
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w        {@7} // $29
(~f1.0) if (32|M0)                           _scale_k0_1_cf    _scale_k0_1_cf                        // $29
// B002: [NoMaskWA],  [inDivergent],  Preds:{B001},  Succs:{B003}
_0_010:
        cmp (16|M0)   (eq)f0.0   null<1>:d     r23.0<8;8,1>:d    3:w               {Compacted}       // $33
        cmp (16|M16)  (eq)f0.0   null<1>:d     r25.0<8;8,1>:d    3:w                                 // $34
        mad (16|M0)              r19.0<1>:f    r8.0<0;0>:f       r19.0<8;1>:f      r8.2<0>:f        {Compacted,@6} // $31
        mad (16|M16)             r21.0<1>:f    r8.0<0;0>:f       r21.0<8;1>:f      r8.2<0>:f        {Compacted,@6} // $32
(f0.0)  mad (16|M0)              r19.0<1>:f    r8.0<0;0>:f       r19.0<8;1>:f      r8.2<0>:f        {@2} // $37
(f0.0)  mad (16|M16)             r21.0<1>:f    r8.0<0;0>:f       r21.0<8;1>:f      r8.2<0>:f        {@2} // $38
// B003: [NoMaskWA],  [inDivergent],  Preds:{B001, B002},  Succs:{B004}
_scale_k0_1_cf:
        endif (32|M0)                        _scale_k0_0_cf                                          // $29
// B004: Preds:{B000, B003},  Succs:{B005}
_scale_k0_0_cf:
        endif (32|M0)                        _0_008                                                  // $22
// B005: Preds:{B004},  Succs:{}
_0_008:
        send.dc1 (16|M0)         null     r4      r19     0x80            0x04025E00           {@4,$4} // wr:2+2, rd:0; untyped surface write with x // $41
        send.dc1 (16|M16)        null     r6      r21     0x80            0x04025E00           {@3,$5} // wr:2+2, rd:0; untyped surface write with x // $43
(W)     mov (8|M0)               r127.0<1>:f   r3.0<8;8,1>:f                    {Compacted}          // $44
(W)     send.dc0 (8|M0)          r27      r3      null    0x0            0x0219E000           {$6} // wr:1h+0, rd:1; synchronized global fence flushing // $44
(W)     mov (8|M0)               null<1>:ud    r27.0<8;8,1>:ud                  {$6.dst}             //  memory fence commit; $44
(W)     send.dc0 (8|M0)          r28      r3      null    0x0            0x0219E0FE           {$7} // wr:1h+0, rd:1; synchronized SLM fence // $44
(W)     mov (8|M0)               null<1>:ud    r28.0<8;8,1>:ud                  {$7.dst}             //  memory fence commit; $44
(W)     send.ts (8|M0)           null     r127    null    0x0            0x02000010           {EOT,@1} // wr:1+0, rd:0; end of thread // $44


//.BankConflicts: 0
//.BankConflicts.SameBank: 0
//.BankConflicts.TwoSrc: 0
//.SIMD16ReadSuppressions: 0
//.SIMD8s: 66
//
//.RMWs: 0
//
//.accSubDef: 0
//.accSubUse: 0
//.accSubCandidateDef: 0
//.accSubCandidateUse: 0
