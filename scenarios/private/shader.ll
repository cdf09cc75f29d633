; private.cl as a compute shader, which takes its arguments in user SGPRs. The workgroup's ID
; follows them, in the first system SGPR.
define amdgpu_cs void @look_up(ptr addrspace(1) inreg %found, i32 inreg %step, i32 inreg %pick,
                               i32 inreg %group, i32 %item) {
entry:
  %table = alloca [32 x i32], align 4, addrspace(5)
  %first = shl i32 %group, 7
  %id = add i32 %first, %item
  br label %fill

fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %steps = mul i32 %i, %step
  %sum = add i32 %steps, %id
  %index = and i32 %sum, 31
  %place = getelementptr i32, ptr addrspace(5) %table, i32 %index
  %value = add i32 %id, %i
  store volatile i32 %value, ptr addrspace(5) %place
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 32
  br i1 %more, label %fill, label %read

read:
  %picked = mul i32 %pick, %step
  %moved = add i32 %picked, %id
  %wanted = and i32 %moved, 31
  %source = getelementptr i32, ptr addrspace(5) %table, i32 %wanted
  %result = load volatile i32, ptr addrspace(5) %source
  %target = getelementptr i32, ptr addrspace(1) %found, i32 %id
  store i32 %result, ptr addrspace(1) %target
  ret void
}
