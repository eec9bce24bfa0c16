// The work-item and synchronisation functions that follow from those the compiler itself provides.

#include "generic.h"

BUILTIN size_t get_global_linear_id(void)
{
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

BUILTIN size_t get_local_linear_id(void)
{
    size_t row = get_local_id(2) * get_local_size(1) + get_local_id(1);
    return row * get_local_size(0) + get_local_id(0);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    bool beyond_group = scope != memory_scope_work_group && flags & CLK_GLOBAL_MEM_FENCE;
    if (beyond_group) __atomic_thread_fence(__ATOMIC_SEQ_CST);
    barrier(flags);
    if (beyond_group) __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// A group runs on one core, so only global memory has other observers.
static void fence(cl_mem_fence_flags flags, int order)
{
    if (flags & CLK_GLOBAL_MEM_FENCE)
        __atomic_thread_fence(order);
    else
        __atomic_signal_fence(order);
}

BUILTIN void mem_fence(cl_mem_fence_flags flags) { fence(flags, __ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { fence(flags, __ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { fence(flags, __ATOMIC_RELEASE); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    fence(flags, order);
}
