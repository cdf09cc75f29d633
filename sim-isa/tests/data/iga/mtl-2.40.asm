//.kernel scale
//.platform MTL
//.thread_config numGRF=128, numAcc=4, numSWSB=16
//.options_string "-emitCrossThreadOffR0Reloc -hashmovs 1553902906 2124894047 -hashmovs1 0 1 "
//.full_options "-emitLocation -wideMulMadOpsEn -enableCoalesceScalarMoves -supportLSCImmScale 0 -enablePreemption -hasRNEandDenorm -noStitchExternFunc -useInlineData -emitCrossThreadOffR0Reloc -abortonspill -enableBCR -freqBasedSpillCost 8 -freqBasedSpillCostFunc 1 -boundsChecking -presched-ctrl 22 -presched-rp 100 -nodpsendreorder -SBIDDepLoc -PVCSendWARWA -output -binary -dumpcommonisa -dumpcombinedcisa -dumpvisa -printHexFloatInAsm -noverifyCISA -enableHalfLSC -hasNoInt64Add -noSendSrcDstOverlap -activeThreadsOnlyBarrier -hashmovs 1553902906 2124894047 -hashmovs1 0 1 -GRFBumpUpNumber 2 "
//.instCount 63
//.RA type	LOCAL_ROUND_ROBIN_BC_RA
//.git-hash

//.declare BuiltInR0 (0)  rf=r size=32 type=ud align=16 words (r0.0) IsBuiltin
//.declare BuiltinA0 (2)  rf=a size=4 type=ud align=1 words (a0.0) IsBuiltin
//.declare BuiltinA0Dot2 (3)  rf=a size=4 type=ud align=1 words (a0.2) IsBuiltin
//.declare BuiltinSR0Dot1 (5)  rf=r size=4 type=ud align=2 words IsBuiltin
//.declare implBufPtr (32)  rf=r size=8 type=uq align=4 words (r126.0)
//.declare localIdBufPtr (33)  rf=r size=8 type=uq align=4 words (r126.3)
//.declare P01 (76)  rf=f32  size=4 type=uw align=2 words (f0.0)
//.declare P02 (78)  rf=f32  size=4 type=uw align=2 words (f1.0)
//.declare P03 (79)  rf=f32  size=4 type=uw align=2 words (f0.0)
//.declare r0 (87)  rf=r size=32 type=ud align=16 words (r0.0)
//.declare rtmp (88)  rf=r size=32 type=ud align=16 words (r127.0)
//.declare inlineRegFromTDL (89)  rf=r size=32 type=ud align=16 words (r1.0)
//.declare inlineRegExpectedLocation (90)  rf=r size=32 type=ud align=16 words (r7.0)

// .inputs
// +----------+----------+--------+----------+------------------+
// | id       | type     |  bytes | at       | from             |
// +----------+----------+--------+----------+------------------+
// | V0038    | :w x 16  |   0x20 | r1       | pti[tid]+0x0     |
// | V0039    | :w x 16  |   0x20 | r2       | pti[tid]+0x20    |
// | V0040    | :w x 16  |   0x20 | r3       | pti[tid]+0x40    |
// | V0041    | :w x 16  |   0x20 | r4       | pti[tid]+0x60    |
// | V0042    | :w x 16  |   0x20 | r5       | pti[tid]+0x80    |
// | V0043    | :w x 16  |   0x20 | r6       | pti[tid]+0xA0    |
// | V0066    | :uq      |    0x8 | r7       | inline+0x0       |
// | V0034    | :f       |    0x4 | r7+0x8   | inline+0x8       |
// | V0045    | :d       |    0x4 | r7+0xC   | inline+0xC       |
// +----------+----------+--------+----------+------------------+


// B000: Preds:{},  Succs:{B001}
per_thread_prolog:
(W)     mov (8|M0)               r127.0<1>:ud  0x0:ud                                                //  ALU pipe: int;
(W)     and (1|M0)               r127.2<1>:ud  r0.0<0;1,0>:ud    0xFFFFFFC0:ud                       //  ALU pipe: int;
(W)     and (1|M0)               r127.0<1>:uw  r0.4<0;1,0>:uw    0xFF:uw                             //  ALU pipe: int;
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x0:ud              {I@2}           //  ALU pipe: int;
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x0:ud              {I@1}           //  R_SYM_ADDR_32: __INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0; ALU pipe: int;
(W)     mad (1|M0)               r127.2<1>:ud  r127.2<0;0>:ud    r127.0<0;0>:uw    0xC0:uw              {I@1} //  ALU pipe: int;
(W)     mov (8|M0)               r7.0<1>:ud    r1.0<1;1,0>:ud                                        //  ALU pipe: int;
(W)     send.dc0 (8|M0)          r1       r127    null:0  0x0            0x024844FD           {A@1,$0} // wr:1h+0, rd:4; oword aligned block read x8 //
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x80:uw              {$0.src}       //  ALU pipe: int;
(W)     send.dc0 (8|M0)          r5       r127    null:0  0x0            0x022843FD           {A@1,$1} // wr:1h+0, rd:2; oword aligned block read x4 //
        nop                                                                                          //
        nop                                                                                          //
// B001: Preds:{B000},  Succs:{B002}
// cross_thread_prolog:
(W)     mov (8|M0)               r127.0<1>:ud  0x0:ud                              {$1.src}          //  ALU pipe: int;
(W)     and (1|M0)               r127.2<1>:ud  r0.0<0;1,0>:ud    0xFFFFFFC0:ud                       //  ALU pipe: int;
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x0:ud              {I@1}           //  R_SYM_ADDR_32: __INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0; ALU pipe: int;
// B002: Preds:{B001},  Succs:{B003, B005}
// _main:
(W)     mov (8|M0)               r3.0<1>:ud    r0.0<1;1,0>:ud                   {$0.dst}             //  ALU pipe: int; $1
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {A@1}         // $1
        mov (16|M0)              r28.0<2>:uw   r1.0<1;1,0>:uw                   {A@1}                //  ALU pipe: int; $4
        mov (16|M16)             r30.0<2>:uw   r2.0<1;1,0>:uw                                        //  ALU pipe: int; $5
        shl (16|M0)              r10.0<1>:d    r1.0<1;1,0>:uw    2:w                                 //  ALU pipe: int; $6
        shl (16|M16)             r12.0<1>:d    r2.0<1;1,0>:uw    2:w                                 //  ALU pipe: int; $7
        sync.nop                             null                             {Compacted,$1.dst}     // $4
        mov (16|M0)              r4.0<1>:f     r28.0<2;1,0>:uw                  {Compacted,I@4}      //  ALU pipe: float; $4
        mov (16|M16)             r8.0<1>:f     r30.0<2;1,0>:uw                  {Compacted,I@3}      //  ALU pipe: float; $5
        store.slm.d32.a32 (16|M0)  [r10:2]      r4:2               {A@2,$2} // ex_desc:0x0; desc:0x4000504 // $8
        store.slm.d32.a32 (16|M16)  [r12:2]     r8:2               {A@1,$3} // ex_desc:0x0; desc:0x4000504 // $9
(W)     send.slm (1|M0)          r6       r3      null:0  0x0            0x0210001F           {$4} // wr:1+0, rd:1; fence.slm.none.group // $10
(W)     mov (1|M0)               r14.2<1>:f    0x0:f                               {Compacted}       //  signal barrier payload init; (0x00000000:f); ALU pipe: float; $11
(W)     mov (2|M0)               r14.10<1>:ub  r3.11<0;1,0>:ub                  {F@1}                //  signal barrier payload (nprods, ncons); ALU pipe: int; $11
(W)     mov (8|M0)               null<1>:ud    r6.0<1;1,0>:ud                   {$4.dst}             //  memory fence commit; ALU pipe: int; $11
(W)     send.gtwy (1|M0)         null     r14     null:0  0x0            0x02000004           {A@2,$5} // wr:1+0, rd:0; signal barrier // $11
(W)     sync.bar                             null                                                    // $11
        add (16|M0)              r15.0<1>:d    -r10.0<1;1,0>:d   252:w               {Compacted}     //  ALU pipe: int; $12
        add (16|M16)             r17.0<1>:d    -r12.0<1;1,0>:d   252:w               {Compacted}     //  ALU pipe: int; $13
        load.slm.d32.a32 (16|M0)  r22:2         [r15:2]            {A@2,$6} // ex_desc:0x0; desc:0x4200500 // $14
        load.slm.d32.a32 (16|M16)  r26:2        [r17:2]            {A@1,$7} // ex_desc:0x0; desc:0x4200500 // $15
        and (16|M0)   (eq)f0.0   r19.0<1>:d    r1.0<1;1,0>:uw    3:w                                 //  ALU pipe: int; $16
        and (16|M16)  (eq)f0.0   r24.0<1>:d    r2.0<1;1,0>:uw    3:w                                 //  ALU pipe: int; $17
(f0.0)  goto (32|M0)                         _0_008            _0_008                                //  ALU pipe: int; $20
// B003: [inDivergent],  Preds:{B002},  Succs:{B004, B005}
_0_009:
        cmp (16|M0)   (eq)f1.0   null<1>:d     r19.0<1;1,0>:d    1:w               {I@3}             //  ALU pipe: int; $25
        cmp (16|M16)  (eq)f1.0   null<1>:d     r24.0<1;1,0>:d    1:w               {I@3}             //  ALU pipe: int; $26
(W)     mov (1|M0)               r7.0<1>:f     0x3FC00000:f                               {Compacted} //  ALU pipe: float; $22
        sync.nop                             null                             {Compacted,$6.dst}     // $23
        mad (16|M0)              r22.0<1>:f    r7.0<0;0>:f       r22.0<1;0>:f      r7.2<0>:f        {Compacted,F@1} //  ALU pipe: float; $23
        mad (16|M16)             r26.0<1>:f    r7.0<0;0>:f       r26.0<1;0>:f      r7.2<0>:f        {Compacted,$7.dst} //  ALU pipe: float; $24
(f1.0)  goto (32|M0)                         _0_008            _0_008                                //  ALU pipe: int; $27
// B004: [inDivergent],  Preds:{B003},  Succs:{B005}
_0_010:
        cmp (16|M0)   (eq)f0.0   null<1>:d     r19.0<1;1,0>:d    3:w               {Compacted}       //  ALU pipe: int; $31
        cmp (16|M16)  (eq)f0.0   null<1>:d     r24.0<1;1,0>:d    3:w                                 //  ALU pipe: int; $32
        mad (16|M0)              r22.0<1>:f    r7.0<0;0>:f       r22.0<1;0>:f      r7.2<0>:f        {Compacted,F@2} //  ALU pipe: float; $29
        mad (16|M16)             r26.0<1>:f    r7.0<0;0>:f       r26.0<1;0>:f      r7.2<0>:f        {Compacted,F@2} //  ALU pipe: float; $30
(f0.0)  mad (16|M0)              r22.0<1>:f    r7.0<0;0>:f       r22.0<1;0>:f      r7.2<0>:f        {F@2} //  ALU pipe: float; $35
(f0.0)  mad (16|M16)             r26.0<1>:f    r7.0<0;0>:f       r26.0<1;0>:f      r7.2<0>:f        {F@2} //  ALU pipe: float; $36
// B005: Preds:{B004, B003, B002},  Succs:{}
_0_008:
        join (32|M0)                         L744                                                    //
L744:
(W)     mov (1|M0)               a0.0<1>:ud    r7.3<0;1,0>:d                    {A@1}                //  ALU pipe: int; $38
(W)     mov (8|M0)               r127.0<1>:f   r3.0<1;1,0>:f                    {Compacted}          //  ALU pipe: float; $40
        store.ugm.d32.a32 (16|M0)  bss[a0.0][r10:2] r22:2          {ExBSO,A@3,$6} // ex_desc:a0.0; desc:0x24000504 // $38
        sync.nop                             null                             {Compacted,F@2}        // $39
        store.ugm.d32.a32 (16|M16)  bss[a0.0][r12:2] r26:2         {ExBSO,$7} // ex_desc:a0.0; desc:0x24000504 // $39
(W)     send.gtwy (1|M0)         null     r127    null:0  0x0            0x02000010           {EOT,A@1} // wr:1+0, rd:0; end of thread // $40
L824:
(W)     mov (16|M0)              null<1>:ud    0x5C9EAD3A:ud                                         //
(W)     mov (16|M0)              null<1>:ud    0x7EA74F5F:ud                                         //
(W)     mov (16|M0)              null<1>:ud    0x0:ud                                                //
(W)     mov (16|M0)              null<1>:ud    0x1:ud                                                //


//.BankConflicts: 0
//.ByteRMWs: 0
//


//.numALUInst: 47
//.accSubDef: 0
//.accSubUse: 0
//.accSubCandidateDef: 0
//.accSubCandidateUse: 0
//
//
//.singlePipeAtOneDistNum: 8
//.allAtOneDistNum: 5
//.syncInstCount: 3
//.tokenReuseCount: 0
//.AfterWriteTokenDepCount: 5
//.AfterReadTokenDepCount: 2
