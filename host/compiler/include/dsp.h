/* What TI adds to OpenCL C's own built-in functions. */

#ifndef SIDECORE_DSP_H
#define SIDECORE_DSP_H

#include "dsp_c.h"

#ifdef __OPENCL_VERSION__

/* One work-item's asynchronous copies. A pitch counts lines of __bytes each. */
event_t __copy_1D1D(event_t __event, void *__to, void *__from, uint32_t __bytes);
event_t __copy_1D2D(
    event_t __event, void *__to, void *__from, uint32_t __bytes, uint32_t __lines, int32_t __pitch);
event_t __copy_2D1D(
    event_t __event, void *__to, void *__from, uint32_t __bytes, uint32_t __lines, int32_t __pitch);
void __copy_wait(event_t __event);

/* One declaration hides all of clang's for that name, so the standard ones are here too. */

#define __SIDECORE_DOT(result, left, right) \
    result __attribute__((overloadable, const)) dot(left, right);
#define __SIDECORE_DOTS(T) \
    __SIDECORE_DOT(T, T, T) \
    __SIDECORE_DOT(T, T##2, T##2) \
    __SIDECORE_DOT(T, T##3, T##3) \
    __SIDECORE_DOT(T, T##4, T##4)
__SIDECORE_DOTS(float)
__SIDECORE_DOTS(double)
__SIDECORE_DOT(uint, uchar4, uchar4)
__SIDECORE_DOT(int, char4, uchar4)
__SIDECORE_DOT(int, short2, short2)

#define __SIDECORE_COPY(T, to, from) \
    event_t __attribute__((overloadable)) \
    async_work_group_copy(to T *, const from T *, size_t, event_t);
#define __SIDECORE_WAYS(T) \
    __SIDECORE_COPY(T, __local, __global) \
    __SIDECORE_COPY(T, __global, __local) \
    __SIDECORE_COPY(T, __global, __global)
#define __SIDECORE_COPIES(T) \
    __SIDECORE_WAYS(T) \
    __SIDECORE_WAYS(T##2) \
    __SIDECORE_WAYS(T##3) \
    __SIDECORE_WAYS(T##4) \
    __SIDECORE_WAYS(T##8) \
    __SIDECORE_WAYS(T##16)
__SIDECORE_COPIES(char)
__SIDECORE_COPIES(uchar)
__SIDECORE_COPIES(short)
__SIDECORE_COPIES(ushort)
__SIDECORE_COPIES(int)
__SIDECORE_COPIES(uint)
__SIDECORE_COPIES(long)
__SIDECORE_COPIES(ulong)
__SIDECORE_COPIES(float)
__SIDECORE_COPIES(double)

#undef __SIDECORE_COPIES
#undef __SIDECORE_WAYS
#undef __SIDECORE_COPY
#undef __SIDECORE_DOTS
#undef __SIDECORE_DOT

#endif

#endif
