/* TI's EdmaMgr: copies that run beside the core. Sizes and pitches are in bytes. */

#ifndef SIDECORE_DSP_EDMAMGR_H
#define SIDECORE_DSP_EDMAMGR_H

#include "clc.h"

typedef void *EdmaMgr_Handle;

#define EdmaMgr_SUCCESS 0
#define EdmaMgr_ERROR_INVARG (-1)
#define EdmaMgr_ERROR_INVCFG (-2)
#define EdmaMgr_ERROR_RMANINIT (-3)
#define EdmaMgr_ERROR_INVHANDLE (-4)
#define EdmaMgr_ERROR_FREE (-5)

#define EdmaMgr_alloc __ocl_EdmaMgr_alloc_crosskernel
#define EdmaMgr_free __ocl_EdmaMgr_free
#define EdmaMgr_wait __ocl_EdmaMgr_wait
#define EdmaMgr_copy1D1D __ocl_EdmaMgr_copy1D1D
#define EdmaMgr_copy1D2D __ocl_EdmaMgr_copy1D2D
#define EdmaMgr_copy2D1D __ocl_EdmaMgr_copy2D1D
#define EdmaMgr_copy2D2D __ocl_EdmaMgr_copy2D2D
#define EdmaMgr_copy2D2DSep __ocl_EdmaMgr_copy2D2DSep
#define EdmaMgr_copy1D2DLarge __ocl_EdmaMgr_copy1D2DLarge
#define EdmaMgr_copy2D1DLarge __ocl_EdmaMgr_copy2D1DLarge
#define EdmaMgr_copyFast __ocl_EdmaMgr_copyFast
#define EdmaMgr_copy1D1DLinked __ocl_EdmaMgr_copy1D1DLinked
#define EdmaMgr_copy1D2DLinked __ocl_EdmaMgr_copy1D2DLinked
#define EdmaMgr_copy2D1DLinked __ocl_EdmaMgr_copy2D1DLinked
#define EdmaMgr_copy2D2DLinked __ocl_EdmaMgr_copy2D2DLinked
#define EdmaMgr_copy2D2DSepLinked __ocl_EdmaMgr_copy2D2DSepLinked
#define EdmaMgr_copyLinkedFast __ocl_EdmaMgr_copyLinkedFast

/* A handle for up to __links copies at a time, or NULL. The first kind lasts until it is freed, and
   the second no longer than its launch. */
EdmaMgr_Handle EdmaMgr_alloc(int32_t __links);
EdmaMgr_Handle __ocl_EdmaMgr_alloc_intrakernel(int32_t __links);
int32_t EdmaMgr_free(EdmaMgr_Handle __handle);
void EdmaMgr_wait(EdmaMgr_Handle __handle);

/* The lines of a 1D side are packed, and those of a 2D side are a pitch apart. */
int32_t EdmaMgr_copy1D1D(EdmaMgr_Handle __handle, void *__from, void *__to, int32_t __bytes);
int32_t EdmaMgr_copy1D2D(EdmaMgr_Handle __handle, void *__from, void *__to,
    int32_t __bytes, int32_t __lines, int32_t __pitch);
int32_t EdmaMgr_copy2D1D(EdmaMgr_Handle __handle, void *__from, void *__to,
    int32_t __bytes, int32_t __lines, int32_t __pitch);
int32_t EdmaMgr_copy2D2D(EdmaMgr_Handle __handle, void *__from, void *__to,
    int32_t __bytes, int32_t __lines, int32_t __pitch);
int32_t EdmaMgr_copy2D2DSep(EdmaMgr_Handle __handle, void *__from, void *__to,
    int32_t __bytes, int32_t __lines, int32_t __from_pitch, int32_t __to_pitch);
int32_t EdmaMgr_copy1D2DLarge(EdmaMgr_Handle __handle, void *__from, void *__to,
    int32_t __bytes, int32_t __lines, int32_t __pitch);
int32_t EdmaMgr_copy2D1DLarge(EdmaMgr_Handle __handle, void *__from, void *__to,
    int32_t __bytes, int32_t __lines, int32_t __pitch);

/* Several copies, one after another. */
int32_t EdmaMgr_copy1D1DLinked(EdmaMgr_Handle __handle, void *__from[], void *__to[],
    int32_t __bytes[], int32_t __count);
int32_t EdmaMgr_copy1D2DLinked(EdmaMgr_Handle __handle, void *__from[], void *__to[],
    int32_t __bytes[], int32_t __lines[], int32_t __pitch[], int32_t __count);
int32_t EdmaMgr_copy2D1DLinked(EdmaMgr_Handle __handle, void *__from[], void *__to[],
    int32_t __bytes[], int32_t __lines[], int32_t __pitch[], int32_t __count);
int32_t EdmaMgr_copy2D2DLinked(EdmaMgr_Handle __handle, void *__from[], void *__to[],
    int32_t __bytes[], int32_t __lines[], int32_t __pitch[], int32_t __count);
int32_t EdmaMgr_copy2D2DSepLinked(EdmaMgr_Handle __handle, void *__from[], void *__to[],
    int32_t __bytes[], int32_t __lines[], int32_t __from_pitch[], int32_t __to_pitch[],
    int32_t __count);

/* The handle's last copies again, at other addresses. */
int32_t EdmaMgr_copyFast(EdmaMgr_Handle __handle, void *__from, void *__to);
int32_t EdmaMgr_copyLinkedFast(EdmaMgr_Handle __handle, void *__from[], void *__to[],
    int32_t __count);

#endif
