// A work-group's copies, which its first item makes or hands to the firmware.

#include "dma.h"
#include "generic.h"

// The compiler turns events into the firmware's tickets. This type stands for both in mangled names.
enum ocl_event { no_event };

// TI's compiler makes each copy a barrier, and its users' kernels count on that.
#define START(T, to_stride, from_stride) \
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
    if (get_local_linear_id() != 0) return event; \
    if (__sidecore_is_worth_dma(count * sizeof(T))) \
        return event | __sidecore_copy((size_t)from, (size_t)to, sizeof(T), count, \
                                       from_stride * sizeof(T), to_stride * sizeof(T));

#define COPY(T, TO, FROM) \
    BUILTIN uint async_work_group_copy( \
        TO T *to, const FROM T *from, size_t count, enum ocl_event event) \
    { \
        START(T, 1, 1) \
        __builtin_memcpy(to, from, count * sizeof(T)); \
        return event; \
    }

#define STRIDED_COPY(T, TO, FROM, to_stride, from_stride) \
    BUILTIN uint async_work_group_strided_copy( \
        TO T *to, const FROM T *from, size_t count, size_t stride, enum ocl_event event) \
    { \
        START(T, to_stride, from_stride) \
        for (size_t i = 0; i < count; i++) to[i * to_stride] = from[i * from_stride]; \
        return event; \
    }

#define COPIES(N, T) \
    COPY(T##N, local, global) \
    COPY(T##N, global, local) \
    COPY(T##N, global, global) \
    STRIDED_COPY(T##N, local, global, 1, stride) \
    STRIDED_COPY(T##N, global, local, stride, 1) \
    BUILTIN void prefetch(const global T##N *from, size_t count) {}

#define EVERY_WIDTH(T, F) EACH_WIDTH(F, T)
EACH_TYPE(EVERY_WIDTH, COPIES)

BUILTIN void wait_group_events(int count, private event_t *events)
{
    if (__sidecore_is_worth_dma(UINT_MAX)) {
        uint tickets = 0;
        for (int i = 0; i < count; i++) tickets |= ((private uint *)events)[i];
        if (tickets && get_local_linear_id() == 0) __sidecore_await(tickets);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
