; Kernels in the form that TI's clocl leaves them: each runs a whole work-group.

target datalayout = "e-m:e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "c6000-unknown-unknown-unknown"

@kernel_config_l2 = external addrspace(2) constant [32 x i32]
@mirror.room = internal addrspace(3) global [4 x i32] undef, section ".ocl_local_overlay:mirror", align 4

; Copies a group's 4 inputs to local memory, and keeps each item's across a barrier. The result is
; _add2(scale(own input), (int)sqrt(opposite input)) + 1000 * get_global_size(get_work_dim() - 1).
define void @mirror(ptr addrspace(1) %out, ptr addrspace(1) %in) "_kernel_local_size"="16" "_wi_alloca_size"="4" {
entry:
  %event = alloca ptr
  %dimensions = load i32, ptr addrspace(2) @kernel_config_l2
  %size.at = getelementptr inbounds [32 x i32], ptr addrspace(2) @kernel_config_l2, i32 0, i32 %dimensions
  %size = load i32, ptr addrspace(2) %size.at
  %items = load i32, ptr addrspace(2) getelementptr inbounds ([32 x i32], ptr addrspace(2) @kernel_config_l2, i32 0, i32 4)
  %first = load i32, ptr addrspace(2) getelementptr inbounds ([32 x i32], ptr addrspace(2) @kernel_config_l2, i32 0, i32 10)
  %start = load i32, ptr addrspace(2) getelementptr inbounds ([32 x i32], ptr addrspace(2) @kernel_config_l2, i32 0, i32 14)
  %stride = load i32, ptr addrspace(2) getelementptr inbounds ([32 x i32], ptr addrspace(2) @kernel_config_l2, i32 0, i32 15)
  %core = call i32 @__core_num()
  %shift = mul i32 %core, %stride
  %address = add i32 %start, %shift
  %context = inttoptr i32 %address to ptr
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %first
  %copy = call ptr @_Z21async_work_group_copyPU7CLlocaliPKU8CLglobalijP11__ocl_event(ptr addrspace(3) @mirror.room, ptr addrspace(1) %from, i32 %items, ptr null)
  store ptr %copy, ptr %event
  call void @_Z17wait_group_eventsiPP11__ocl_event(i32 1, ptr %event)
  br label %before

before:
  %i = phi i32 [ 0, %entry ], [ %i.next, %before ]
  %own.at = getelementptr i32, ptr addrspace(3) @mirror.room, i32 %i
  %own = load i32, ptr addrspace(3) %own.at
  %scaled = call i32 @scale(i32 %own)
  %keep.at = getelementptr i32, ptr %context, i32 %i
  store i32 %scaled, ptr %keep.at
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, %items
  br i1 %i.more, label %before, label %between

between:
  call void @barrier(i32 0)
  br label %after

after:
  %j = phi i32 [ 0, %between ], [ %j.next, %after ]
  %kept.at = getelementptr i32, ptr %context, i32 %j
  %kept.view = call ptr @llvm.c6000.mem4.const(ptr %kept.at)
  %kept = load i32, ptr %kept.view
  %opposite = sub i32 3, %j
  %other.at = getelementptr i32, ptr addrspace(3) @mirror.room, i32 %opposite
  %other = load i32, ptr addrspace(3) %other.at
  %real = sitofp i32 %other to double
  %root = call double @sqrtd(double %real)
  %whole = fptosi double %root to i32
  %pair = call double @llvm.c6000.itod(i32 %whole, i32 0)
  %high = call i32 @llvm.c6000.hi(double %pair)
  %sum = call i32 @llvm.c6000.add2(i32 %kept, i32 %high)
  %thousands = mul i32 %size, 1000
  %result = add i32 %sum, %thousands
  %id = add i32 %first, %j
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  ; It adds, so that running a group twice would show.
  %old = load i32, ptr addrspace(1) %out.at
  %new = add i32 %old, %result
  store i32 %new, ptr addrspace(1) %out.at
  %j.next = add i32 %j, 1
  %j.more = icmp slt i32 %j.next, %items
  br i1 %j.more, label %after, label %done

done:
  ret void
}

declare i32 @scale(i32)
declare i32 @__core_num()
declare double @sqrtd(double)
declare void @barrier(i32)
declare protected ptr @_Z21async_work_group_copyPU7CLlocaliPKU8CLglobalijP11__ocl_event(ptr addrspace(3), ptr addrspace(1), i32, ptr)
declare protected void @_Z17wait_group_eventsiPP11__ocl_event(i32, ptr)
declare i32 @llvm.c6000.add2(i32, i32)
declare i32 @llvm.c6000.hi(double)
declare double @llvm.c6000.itod(i32, i32)
declare ptr @llvm.c6000.mem4.const(ptr)

!opencl.kernels = !{!0}
!0 = !{ptr @mirror, !1, !2, !3}
!1 = !{!"kernel_arg_type", !"int*", !"int*"}
!2 = !{!"kernel_arg_base_type", !"int*", !"int*"}
!3 = !{!"kernel_arg_type_qual", !"", !"const"}
