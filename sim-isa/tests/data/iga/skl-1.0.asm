//.kernel scale
//.platform SKL
//.thread_config numGRF=128, numAcc=2
//.options_string ""
//.full_options "-emitLocation -forceAssignRhysicalReg "" -enableStructurizer -enablePreemption -noLoadPayload -hasRNEandDenorm -noStitchExternFunc -crossThreadDataAlignment 32 -linker 0 -lscEnableImmOffsFor 196638 -abortonspill -TotalGRFNum 128 -boundsChecking -presched-ctrl 54 -presched-rp 100 -nodpsendreorder -dontUseMultiThreadedLatencies -SBIDDepLoc -output -binary -dumpcommonisa -shaderDumpFilter "" -dumpvisa -printHexFloatInAsm -noverifyCISA "
//.instCount 41
//.RA type	TRIVIAL_BC_RA

//.declare BuiltInR0 (0)  rf=r size=32 type=ud align=16 words (r0.0)
//.declare BuiltinA0 (2)  rf=a size=4 type=ud align=1 words (a0.0)
//.declare BuiltinA0Dot2 (3)  rf=a size=4 type=ud align=1 words (a0.2)
//.declare implBufPtr (31)  rf=r size=8 type=uq align=4 words (r126.0)
//.declare localIdBufPtr (32)  rf=r size=8 type=uq align=4 words (r126.3)
//.declare P01 (72)  rf=f32  size=4 type=uw align=2 words (f0.0)
//.declare P02 (74)  rf=f32  size=4 type=uw align=2 words (f1.0)
//.declare P03 (75)  rf=f32  size=4 type=uw align=2 words (f0.0)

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
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {Switch}      // $1
        mov (16|M0)              r125.0<1>:d   r1.0<16;16,1>:uw                                      // $2
        mov (16|M16)             r4.0<1>:d     r2.0<16;16,1>:uw                                      // $3
        mov (16|M0)              r121.0<1>:f   r1.0<16;16,1>:uw                                      // $6
        mov (16|M16)             r9.0<1>:f     r2.0<16;16,1>:uw                                      // $7
        shl (16|M0)              r123.0<1>:d   r125.0<8;8,1>:d   2:w                                 // $4
        shl (16|M16)             r6.0<1>:d     r4.0<8;8,1>:d     2:w                                 // $5
        sends (16|M0)            null:w   r123    r121    0x8C            0x04025EFE           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x // $8
        sends (16|M16)           null:w   r6      r9      0x8C            0x04025EFE           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x // $9
(W)     and (8|M0)               r120.0<1>:ud  r3.2<0;1,0>:ud    0x8F000000:ud                       // $11
(W)     mov (1|M0)               n0.0<1>:ud    0x0:ud                              {Switch}          // $11
(W)     send (1|M0)              null     r120    0x3            0x02000004           // wr:1+0, rd:0; gateway; signal barrier // $11
(W)     wait                                 n0.0<0;1,0>:ud                                          // $11
        mul (16|M0)              r11.0<1>:d    r125.0<8;8,1>:d   -4:w                                // $12
        mul (16|M16)             r118.0<1>:d   r4.0<8;8,1>:d     -4:w                                // $13
        and (16|M0)   (eq)f0.0   r13.0<1>:d    r125.0<8;8,1>:d   3:w                                 // $18
        and (16|M16)  (eq)f0.0   r111.0<1>:d   r4.0<8;8,1>:d     3:w                                 // $19
        add (16|M0)              r11.0<1>:d    r11.0<8;8,1>:d    252:w                               // $14
        add (16|M16)             r118.0<1>:d   r118.0<8;8,1>:d   252:w                               // $15
        send (16|M0)             r115:w   r11     0xC            0x04205EFE           // wr:2+0, rd:2; hdc.dc1; untyped surface read with x // $16
        send (16|M16)            r113:w   r118    0xC            0x04205EFE           // wr:2+0, rd:2; hdc.dc1; untyped surface read with x // $17
(~f0.0) if (32|M0)                           _scale_k0_0_cf    _scale_k0_0_cf                        // $22
// B001: [inDivergent],  Preds:{B000},  Succs:{B002, B003}
_0_009:
(W)     mov (1|M0)               r8.0<1>:f     0x3FC00000:f                                          // $24
        cmp (16|M0)   (eq)f1.0   null<1>:d     r13.0<8;8,1>:d    1:w                                 // $27
        cmp (16|M16)  (eq)f1.0   null<1>:d     r111.0<8;8,1>:d   1:w                                 // $28
        mad (16|M0)              r115.0<1>:f   r8.0<0;0>:f       r115.0<2;1>:f     r8.2<0>:f        {Compacted} // $25 {0=EL, 1=OH, 2=EL, BC=GOOD}
        mad (16|M16)             r113.0<1>:f   r8.0<0;0>:f       r113.0<2;1>:f     r8.2<0>:f        {Compacted} // $26 {0=EL, 1=OH, 2=EL, BC=GOOD}
(~f1.0) if (32|M0)                           _scale_k0_1_cf    _scale_k0_1_cf                        // $29
// B002: [inDivergent],  Preds:{B001},  Succs:{B003}
_0_010:
        mad (16|M0)              r115.0<1>:f   r8.0<0;0>:f       r115.0<2;1>:f     r8.2<0>:f        {Compacted} // $31 {0=EL, 1=OH, 2=EL, BC=GOOD}
        mad (16|M16)             r113.0<1>:f   r8.0<0;0>:f       r113.0<2;1>:f     r8.2<0>:f        {Compacted} // $32 {0=EL, 1=OH, 2=EL, BC=GOOD}
        cmp (16|M0)   (eq)f0.0   null<1>:d     r13.0<8;8,1>:d    3:w                                 // $33
        cmp (16|M16)  (eq)f0.0   null<1>:d     r111.0<8;8,1>:d   3:w                                 // $34
(f0.0)  mad (16|M0)              r115.0<1>:f   r8.0<0;0>:f       r115.0<2;1>:f     r8.2<0>:f         // $37 {0=EL, 1=OH, 2=EL, BC=GOOD}
(f0.0)  mad (16|M16)             r113.0<1>:f   r8.0<0;0>:f       r113.0<2;1>:f     r8.2<0>:f         // $38 {0=EL, 1=OH, 2=EL, BC=GOOD}
// B003: [inDivergent],  Preds:{B001, B002},  Succs:{B004}
_scale_k0_1_cf:
        endif (32|M0)                        _scale_k0_0_cf                                          // $29
// B004: Preds:{B000, B003},  Succs:{B005}
_scale_k0_0_cf:
        endif (32|M0)                        _0_008                                                  // $22
// B005: Preds:{B004},  Succs:{}
_0_008:
(W)     mov (8|M0)               r127.0<1>:ud  r3.0<8;8,1>:ud                   {Compacted}          // $44
        sends (16|M0)            null:w   r123    r115    0x8C            0x04025E00           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x // $41
        sends (16|M16)           null:w   r6      r113    0x8C            0x04025E00           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x // $43
(W)     send (8|M0)              null     r127    0x27            0x02000010           {EOT} // wr:1+0, rd:0; spawner; end of thread // $44
// Bank Conflict Statistics:
// -- GOOD: 6
// --  BAD: 0
// --   OK: 0
//.accSubDef: 0
//.accSubUse: 0
//.accSubCandidateDef: 0
//.accSubCandidateUse: 0
