// Copies between global and local memory. The group's first item makes each at once.

#include "generic.h"

// The compiler removes events from these calls. This type takes their place in mangled names.
enum ocl_event { no_event };

#define COPY(T, TO, FROM, to_stride, from_stride) \
    BUILTIN void async_work_group_strided_copy( \
        TO T *to, const FROM T *from, size_t count, size_t stride, enum ocl_event event) \
    { \
        if (get_local_linear_id() == 0) \
            for (size_t i = 0; i < count; i++) to[i * to_stride] = from[i * from_stride]; \
    } \
    BUILTIN void async_work_group_copy( \
        TO T *to, const FROM T *from, size_t count, enum ocl_event event) \
    { \
        if (get_local_linear_id() == 0) __builtin_memcpy(to, from, count * sizeof(T)); \
    }

#define COPIES(N, T) \
    COPY(T##N, local, global, 1, stride) \
    COPY(T##N, global, local, stride, 1) \
    BUILTIN void prefetch(const global T##N *from, size_t count) {}

#define EVERY_WIDTH(T, F) EACH_WIDTH(F, T)
EACH_TYPE(EVERY_WIDTH, COPIES)
