//.kernel scale
//.platform XE3
//.thread_config numGRF=64, numAcc=4, numSWSB=32
//.options_string "-emitCrossThreadOffR0Reloc -hashmovs 1553902906 2124894047 -hashmovs1 0 1 "
//.full_options "-emitLocation -autoGRFSelection -wideMulMadOpsEn -enableCoalesceScalarMoves -supportLSCImmScale 0 -samplerHeaderWA -enablePreemption -hasRNEandDenorm -noStitchExternFunc -useInlineData -emitCrossThreadOffR0Reloc -abortonspill -abortOnSpill 4 -enableBCR -forceBCR -bumpGRFForForceBCR -enableBundleCR 3 -freqBasedSpillCost 8 -freqBasedSpillCostFunc 1 -boundsChecking -presched-ctrl 6 -presched-rp 90 -nodpsendreorder -SBIDDepLoc -PVCSendWARWA -output -binary -dumpcommonisa -dumpcombinedcisa -dumpvisa -printHexFloatInAsm -noverifyCISA -enableHalfLSC -partialInt64 -activeThreadsOnlyBarrier -hashmovs 1553902906 2124894047 -hashmovs1 0 1 -GRFBumpUpNumber 2 "
//.instCount 45
//.RA type	LOCAL_ROUND_ROBIN_BC_RA
//.git-hash

//.declare BuiltInR0 (0)  rf=r size=64 type=ud align=32 words (r0.0) IsBuiltin
//.declare BuiltinA0 (2)  rf=a size=4 type=ud align=1 words (a0.0) IsBuiltin
//.declare BuiltinA0Dot2 (3)  rf=a size=4 type=ud align=1 words (a0.2) IsBuiltin
//.declare BuiltinSR0Dot1 (5)  rf=r size=4 type=ud align=2 words IsBuiltin
//.declare BuiltinS0 (6)  rf=s size=32 type=uq align=1 words (s0.0) IsBuiltin
//.declare implBufPtr (33)  rf=r size=8 type=uq align=4 words (r126.0)
//.declare localIdBufPtr (34)  rf=r size=8 type=uq align=4 words (r126.3)
//.declare P01 (66)  rf=f32  size=4 type=uw align=2 words (f2.0)
//.declare P02 (68)  rf=f32  size=4 type=uw align=2 words (f1.0)
//.declare P03 (69)  rf=f32  size=4 type=uw align=2 words (f0.0)
//.declare r0 (80)  rf=r size=64 type=ud align=32 words (r0.0)
//.declare rtmp (81)  rf=r size=64 type=ud align=32 words (r63.0)
//.declare inlineRegFromTDL (82)  rf=r size=32 type=ud align=2 words (r1.0)
//.declare inlineRegExpectedLocation (83)  rf=r size=32 type=ud align=2 words (r2.0)

// .inputs
// +----------+----------+--------+----------+------------------+
// | id       | type     |  bytes | at       | from             |
// +----------+----------+--------+----------+------------------+
// | V0039    | :w x 32  |   0x40 | r1       | pti[tid]+0x0     |
// | V0034    | :uq      |    0x8 | r2       | inline+0x0       |
// | V0035    | :f       |    0x4 | r2+0x8   | inline+0x8       |
// +----------+----------+--------+----------+------------------+


// B000: Preds:{},  Succs:{B001}
per_thread_prolog:
(W)     mov (16|M0)              r63.0<1>:ud   0x0:ud                                                //  ALU pipe: int;
(W)     and (1|M0)               r63.2<1>:ud   r0.0<0;1,0>:ud    0xFFFFFFC0:ud                       //  ALU pipe: int;
(W)     and (1|M0)               r63.0<1>:uw   r0.4<0;1,0>:uw    0xFF:uw                             //  ALU pipe: int;
(W)     add (1|M0)               r63.2<1>:ud   r63.2<0;1,0>:ud   0x0:ud              {I@2}           //  ALU pipe: int;
(W)     add (1|M0)               r63.2<1>:ud   r63.2<0;1,0>:ud   0x0:ud              {I@1}           //  R_SYM_ADDR_32: __INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0; ALU pipe: int;
(W)     mad (1|M0)               r63.0<1>:ud   r63.2<0;0>:ud     r63.0<0;0>:uw     0x40:uw              {I@1} //  ALU pipe: int;
(W)     mov (8|M0)               r2.0<1>:ud    r1.0<1;1,0>:ud                                        //  ALU pipe: int;
(W)     send.ugm (1|M0)          r1       r63  null:0  0xFF000000            0x6219D500           {A@1,$0} // wr:1+0, rd:1; load.ugm.d32x16t.a32.ca.cc.bti[255] //
// B001: Preds:{B000},  Succs:{B002}
// cross_thread_prolog:
(W)     and (1|M0)               r63.0<1>:ud   r0.0<0;1,0>:ud    0xFFFFFFC0:ud              {$0.src} //  ALU pipe: int;
(W)     add (1|M0)               r63.0<1>:ud   r63.0<0;1,0>:ud   0x0:ud              {I@1}           //  R_SYM_ADDR_32: __INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0; ALU pipe: int;
// B002: Preds:{B001},  Succs:{B003, B005}
// _main:
(W)     mov (16|M0)              r3.0<1>:ud    r0.0<1;1,0>:ud                   {Compacted}          //  ALU pipe: int; $1
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x400004C0:ud              {A@1}    // $1
        mov (32|M0)              r22.0<2>:uw   r1.0<1;1,0>:uw                   {A@1,$0.dst}         //  ALU pipe: int; $4
        shl (32|M0)              r4.0<1>:d     r1.0<1;1,0>:uw    2:w                                 //  ALU pipe: int; $3
        mov (32|M0)              r6.0<1>:f     r22.0<2;1,0>:uw                  {I@2}                //  ALU pipe: float; $4
        send.slm (32|M0)         null     r4  r6:2  0x0            0x04000504           {A@1,$1} // wr:2+2, rd:0; store.slm.d32.a32 // $5
(W)     send.slm (1|M0)          r8       r3  null:0  0x0            0x0210001F           {$2} // wr:1+0, rd:1; fence.slm.none.group // $6
(W)     mov (1|M0)               r9.2<1>:f     0x100:f                                               //  signal barrier payload init (active only); (0x00000100:f); ALU pipe: float; $7
(W)     mov (2|M0)               r9.10<1>:ub   r3.11<0;1,0>:ub                  {F@1}                //  signal barrier payload (nprods, ncons); ALU pipe: int; $7
(W)     mov (8|M0)               null<1>:ud    r8.0<1;1,0>:ud                   {Compacted,$2.dst}   //  memory fence commit; ALU pipe: int; $7
(W)     send.gtwy (1|M0)         null     r9  null:0  0x0            0x02000004           {I@2,$3} // wr:1+0, rd:0; signal barrier // $7
(W)     sync.bar                             0x0                                                     // $7
        add (32|M0)              r10.0<1>:d    -r4.0<1;1,0>:d    252:w               {Compacted}     //  ALU pipe: int; $8
        send.slm (32|M0)         r13      r10  null:0  0x0            0x04200500           {I@1,$4} // wr:2+0, rd:2; load.slm.d32.a32 // $9
        and (32|M0)   (eq)f2.0   r16.0<1>:d    r1.0<1;1,0>:uw    3:w                                 //  ALU pipe: int; $10
(f2.0)  goto (32|M0)                         _0_008            _0_008                                // $12
// B003: [inDivergent],  Preds:{B002},  Succs:{B004, B005}
_0_009:
        cmp (32|M0)   (eq)f1.0   null<1>:d     r16.0<1;1,0>:d    1:w               {I@2}             //  ALU pipe: int; $16
(W)     mov (1|M0)               r2.3<1>:f     0x3FC00000:f                                          //  ALU pipe: float; $14
        mad (32|M0)              r13.0<1>:f    r2.3<0;0>:f       r13.0<1;0>:f      r2.2<0>:f        {@1,$4.dst} //  ALU pipe: float; $15
(f1.0)  goto (32|M0)                         _0_008            _0_008                                // $17
// B004: [inDivergent],  Preds:{B003},  Succs:{B005}
_0_010:
        cmp (32|M0)   (eq)f0.0   null<1>:d     r16.0<1;1,0>:d    3:w                                 //  ALU pipe: int; $20
        mad (32|M0)              r13.0<1>:f    r2.3<0;0>:f       r13.0<1;0>:f      r2.2<0>:f        {F@1} //  ALU pipe: float; $19
(f0.0)  mad (32|M0)              r13.0<1>:f    r2.3<0;0>:f       r13.0<1;0>:f      r2.2<0>:f        {F@1} //  ALU pipe: float; $23
// B005: Preds:{B004, B003, B002},  Succs:{}
_0_008:
        join (32|M0)                         L520                                                    //
L520:
        mov (16|M0)              r24.0<2>:ud   r4.0<1;1,0>:ud                   {Compacted}          //  ALU pipe: int; $26
        mov (16|M16)             r26.0<2>:ud   r5.0<1;1,0>:ud                   {Compacted}          //  ALU pipe: int; $26
        add (16|M0)              r18.0<1>:q    r2.0<0;1,0>:q     r24.0<2;1,0>:ud  {I@2}              //  ALU pipe: int; $26
        add (16|M16)             r20.0<1>:q    r2.0<0;1,0>:q     r26.0<2;1,0>:ud  {I@2}              //  ALU pipe: int; $26
        send.ugm (32|M0)         null     r18  r13:2  0x0            0x08000584           {A@1,$4} // wr:4+2, rd:0; store.ugm.d32.a64 // $27
(W)     mov (16|M0)              r12.0<1>:f    r3.0<1;1,0>:f                    {Compacted}          //  ALU pipe: float; $28
(W)     send.gtwy (1|M0)         null     r12  null:0  0x0            0x02000010           {EOT,F@1,$5} // wr:1+0, rd:0; end of thread // $28
L608:
(W)     mov (16|M0)              null<1>:ud    0x5C9EAD3A:ud                                         //
(W)     mov (16|M0)              null<1>:ud    0x7EA74F5F:ud                                         //
(W)     mov (16|M0)              null<1>:ud    0x0:ud                                                //
(W)     mov (16|M0)              null<1>:ud    0x1:ud                                                //


//.BankConflicts: 0
//.ByteRMWs: 0
//


//.numALUInst: 35
//.accSubDef: 0
//.accSubUse: 0
//.accSubCandidateDef: 0
//.accSubCandidateUse: 0
//
//
//.singlePipeAtOneDistNum: 9
//.allAtOneDistNum: 5
//.syncInstCount: 0
//.tokenReuseCount: 0
//.AfterWriteTokenDepCount: 3
//.AfterReadTokenDepCount: 1
