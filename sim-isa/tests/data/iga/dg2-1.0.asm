//.kernel scale
//.platform DG2
//.thread_config numGRF=128, numAcc=4, numSWSB=16
//.options_string ""
//.full_options "-emitLocation -forceAssignRhysicalReg "" -enablePreemption -hasRNEandDenorm -noStitchExternFunc -useInlineData -crossThreadDataAlignment 32 -linker 0 -lscEnableImmOffsFor 196638 -abortonspill -TotalGRFNum 128 -boundsChecking -presched-ctrl 22 -presched-rp 100 -nodpsendreorder -SBIDDepLoc -output -binary -dumpcommonisa -shaderDumpFilter "" -dumpvisa -printHexFloatInAsm -noverifyCISA -LSCBackupMode -waClearHDCWrite -cloneEvaluateSampleInst -insertRSDummyMov "
//.instCount 62
//.RA type	TRIVIAL_RA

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


// B000: Preds:{},  Succs:{B001}
per_thread_prolog:
(W)     mov (8|M0)               r127.0<1>:ud  0x0:ud                                                //
(W)     and (1|M0)               r127.2<1>:ud  r0.0<0;1,0>:ud    0xFFFFFFC0:ud                       //
(W)     and (1|M0)               r127.0<1>:uw  r0.4<0;1,0>:uw    0xFF:uw                             //
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x20:uw              {I@2}          //
(W)     mad (1|M0)               r127.2<1>:ud  r127.2<0;0>:ud    r127.0<0;0>:uw    0xC0:uw              {I@1} //
(W)     mov (8|M0)               r7.0<1>:ud    r1.0<1;1,0>:ud                                        //
(W)     send.dc0 (8|M0)          r1       r127    null:0  0x0            0x024844FD           {A@1,$0} // wr:1h+0, rd:4; oword aligned block read x8 // $44
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x80:uw              {$0.src}       //
(W)     send.dc0 (8|M0)          r5       r127    null:0  0x0            0x022843FD           {A@1,$1} // wr:1h+0, rd:2; oword aligned block read x4 // $44
        nop                                                                                          //
        nop                                                                                          //
        nop                                                                                          //
// B001: Preds:{B000},  Succs:{B002}
// cross_thread_prolog:
(W)     mov (8|M0)               r127.0<1>:ud  0x0:ud                              {$1.src}          //
(W)     and (1|M0)               r127.2<1>:ud  r0.0<0;1,0>:ud    0xFFFFFFC0:ud                       //
(W)     send.dc0 (8|M0)          r8       r127    null:0  0x0            0x021842FD           {A@1,$2} // wr:1h+0, rd:1; oword aligned block read x2 // $44
// B002: Preds:{B001},  Succs:{B003, B005}
// _main:
(W)     mov (8|M0)               r3.0<1>:ud    r0.0<1;1,0>:ud                   {$0.dst}             // $1
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {A@1}         // $1
        mov (16|M0)              r27.0<2>:uw   r1.0<1;1,0>:uw                   {A@1}                // $6
        mov (16|M16)             r29.0<2>:uw   r2.0<1;1,0>:uw                                        // $7
        shl (16|M0)              r4.0<1>:d     r1.0<1;1,0>:uw    2:w               {$1.dst}          // $4
        shl (16|M16)             r6.0<1>:d     r2.0<1;1,0>:uw    2:w                                 // $5
        mov (16|M0)              r9.0<1>:f     r27.0<2;1,0>:uw                  {Compacted,I@4}      // $6
        mov (16|M16)             r11.0<1>:f    r29.0<2;1,0>:uw                  {Compacted,I@3}      // $7
        send.dc1 (16|M0)         null     r4      r9:2    0x0            0x04025EFE           {A@2,$3} // wr:2+2, rd:0; untyped surface write with x // $8
        send.dc1 (16|M16)        null     r6      r11:2   0x0            0x04025EFE           {A@1,$4} // wr:2+2, rd:0; untyped surface write with x // $9
(W)     send.slm (1|M0)          r13      r3      null:0  0x0            0x0210011F           {$5} // wr:1+0, rd:1; fence.slm.none.group // $10
(W)     mov (1|M0)               r14.2<1>:f    0x0:f                               {Compacted,$5.dst} //  (0x00000000:f); $11
(W)     mov (2|M0)               r14.10<1>:ub  r3.11<0;1,0>:ub                  {F@1}                // $11
(W)     mov (8|M0)               null<1>:ud    r13.0<1;1,0>:ud                                       //  memory fence commit; $11
(W)     send.gtwy (1|M0)         null     r14     null:0  0x0            0x02000004           {A@2,$6} // wr:1+0, rd:0; signal barrier // $11
(W)     sync.bar                             null                                                    // $11
        mul (16|M0)              r15.0<1>:d    r1.0<1;1,0>:uw    -4:w                                // $12
        mul (16|M16)             r17.0<1>:d    r2.0<1;1,0>:uw    -4:w                                // $13
        add (16|M0)              r15.0<1>:d    r15.0<1;1,0>:d    252:w               {Compacted,I@2} // $14
        add (16|M16)             r17.0<1>:d    r17.0<1;1,0>:d    252:w               {Compacted,I@2} // $15
        send.dc1 (16|M0)         r19      r15     null:0  0x0            0x04205EFE           {A@2,$7} // wr:2+0, rd:2; untyped surface read with x // $16
        send.dc1 (16|M16)        r21      r17     null:0  0x0            0x04205EFE           {A@1,$8} // wr:2+0, rd:2; untyped surface read with x // $17
        and (16|M0)   (eq)f0.0   r23.0<1>:d    r1.0<1;1,0>:uw    3:w                                 // $18
        and (16|M16)  (eq)f0.0   r25.0<1>:d    r2.0<1;1,0>:uw    3:w                                 // $19
(f0.0)  goto (32|M0)                         _0_008            _0_008                                // $22
// B003: [inDivergent],  Preds:{B002},  Succs:{B004, B005}
_0_009:
        cmp (16|M0)   (eq)f1.0   null<1>:d     r23.0<1;1,0>:d    1:w               {I@3}             // $27
        cmp (16|M16)  (eq)f1.0   null<1>:d     r25.0<1;1,0>:d    1:w               {I@3}             // $28
(W)     mov (1|M0)               r8.0<1>:f     0x3FC00000:f                               {Compacted,$2.dst} // $24
        sync.nop                             null                             {Compacted,$7.dst}     // $25
        mad (16|M0)              r19.0<1>:f    r8.0<0;0>:f       r19.0<1;0>:f      r8.2<0>:f        {Compacted,F@1} // $25
        mad (16|M16)             r21.0<1>:f    r8.0<0;0>:f       r21.0<1;0>:f      r8.2<0>:f        {Compacted,$8.dst} // $26
(f1.0)  goto (32|M0)                         _0_008            _0_008                                // $29
// B004: [inDivergent],  Preds:{B003},  Succs:{B005}
_0_010:
        cmp (16|M0)   (eq)f0.0   null<1>:d     r23.0<1;1,0>:d    3:w               {Compacted}       // $33
        cmp (16|M16)  (eq)f0.0   null<1>:d     r25.0<1;1,0>:d    3:w                                 // $34
        mad (16|M0)              r19.0<1>:f    r8.0<0;0>:f       r19.0<1;0>:f      r8.2<0>:f        {Compacted,F@2} // $31
        mad (16|M16)             r21.0<1>:f    r8.0<0;0>:f       r21.0<1;0>:f      r8.2<0>:f        {Compacted,F@2} // $32
(f0.0)  mad (16|M0)              r19.0<1>:f    r8.0<0;0>:f       r19.0<1;0>:f      r8.2<0>:f        {F@2} // $37
(f0.0)  mad (16|M16)             r21.0<1>:f    r8.0<0;0>:f       r21.0<1;0>:f      r8.2<0>:f        {F@2} // $38
// B005: Preds:{B004, B003, B002},  Succs:{}
_0_008:
        join (32|M0)                         L768                                                    //
L768:
        send.dc1 (16|M0)         null     r4      r19:2   0x0            0x04025E00           {A@2,$7} // wr:2+2, rd:0; untyped surface write with x // $41
        sync.nop                             null                             {Compacted,F@1}        // $43
        send.dc1 (16|M16)        null     r6      r21:2   0x0            0x04025E00           {$8} // wr:2+2, rd:0; untyped surface write with x // $43
(W)     mov (8|M0)               r127.0<1>:f   r3.0<1;1,0>:f                    {Compacted,$2.src}   // $44
(W)     send.ugm (1|M0)          r31      r3      null:0  0x0            0x0214031F           {$9} // wr:1+0, rd:1; fence.ugm.none.local // $44
(W)     mov (8|M0)               null<1>:ud    r31.0<1;1,0>:ud                  {$9.dst}             //  memory fence commit; $44
(W)     send.gtwy (8|M0)         null     r127    null:0  0x0            0x02000010           {EOT,A@1} // wr:1+0, rd:0; end of thread // $44
L864:
        nop                                                                                          // $44


//.BankConflicts: 0
//.BankConflicts.SameBank: 0
//.BankConflicts.TwoSrc: 0
//.SIMD16ReadSuppressions: 0
//.SIMD8s: 84
//
//.RMWs: 0
//
//.accSubDef: 0
//.accSubUse: 0
//.accSubCandidateDef: 0
//.accSubCandidateUse: 0
