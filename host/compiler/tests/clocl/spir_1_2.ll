; A kernel with SPIR 1.2's mangling, its pointers for events and its list of kernels.
target triple = "spir-unknown-unknown"

define spir_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  %events = alloca ptr
  %event = call spir_func ptr @_Z21async_work_group_copyPU3AS3fPKU3AS1fj9ocl_event(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 4, ptr null)
  store ptr %event, ptr %events
  call spir_func void @_Z17wait_group_eventsiP9ocl_event(i32 1, ptr %events)
  ret void
}

declare spir_func ptr @_Z21async_work_group_copyPU3AS3fPKU3AS1fj9ocl_event(ptr addrspace(3), ptr addrspace(1), i32, ptr)
declare spir_func void @_Z17wait_group_eventsiP9ocl_event(i32, ptr)

!opencl.kernels = !{!0}
!0 = !{ptr @copy, !1, !2, !3}
!1 = !{!"kernel_arg_type", !"float*", !"float*"}
!2 = !{!"kernel_arg_type_qual", !"const", !""}
!3 = !{!"reqd_work_group_size", i32 4, i32 1, i32 1}
