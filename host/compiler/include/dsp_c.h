/* TI's functions for kernels, in both OpenCL C and C. Every device's firmware provides them. */

#ifndef SIDECORE_DSP_C_H
#define SIDECORE_DSP_C_H

#include "clc.h"

#ifdef __OPENCL_VERSION__
#define __SIDECORE_IN(space) space
#else
#define __SIDECORE_IN(space)
#endif

/* The core's number in the device, and among the cores of the queue's sub-device. */
uint32_t __core_num(void);
uint32_t __local_core_num(void);

/* Time, in cycles of a clock of __dsp_frequency() MHz. */
uint32_t __clock(void);
uint64_t __clock64(void);
uint32_t __dsp_frequency(void);
void __cycle_delay(uint64_t __cycles);

/* A line for the host's log. The second has one integer conversion. */
void __trace_print0(const __SIDECORE_IN(__constant) char *__text);
void __trace_print1(const __SIDECORE_IN(__constant) char *__format, uint32_t __value);

/* Waits for this core's stores to land. */
void __mfence(void);
/* Brings a range into the caches. */
void __touch(const __SIDECORE_IN(__global) char *__start, uint32_t __bytes);

/* These make a cache that large for the rest of the work-group, and give 1, or 0 if they cannot. */
int __cache_l1d_none(void);
int __cache_l1d_4k(void);
int __cache_l1d_8k(void);
int __cache_l1d_16k(void);
int __cache_l1d_all(void);
int __cache_l2_none(void);
int __cache_l2_32k(void);
int __cache_l2_64k(void);
int __cache_l2_128k(void);
int __cache_l2_256k(void);
int __cache_l2_512k(void);
uint32_t __cache_l1d_size(void);
uint32_t __cache_l2_size(void);

/* After these, loads see what other cores and the host have stored. None loses a store. */
void __cache_l1d_flush(void);
void __cache_l2_flush(void);
void __cache_l2_wbinv(uint8_t *__start, size_t __bytes);
void __cache_l2_inv(uint8_t *__start, size_t __bytes);

/* The on-chip memory that is neither cache nor otherwise in use. */
void *__scratch_l1d_start(void);
uint32_t __scratch_l1d_size(void);
void *__scratch_l2_start(void);
uint32_t __scratch_l2_size(void);

/* Two heaps that all cores share, each in memory that the program gives it. */
#define __SIDECORE_HEAP(name) \
    void __heap_init_##name(__SIDECORE_IN(__global) void *__start, size_t __bytes); \
    void *__malloc_##name(size_t __bytes); \
    void *__calloc_##name(size_t __count, size_t __bytes); \
    void *__realloc_##name(void *__block, size_t __bytes); \
    void *__memalign_##name(size_t __alignment, size_t __bytes); \
    void __free_##name(void *__block);
__SIDECORE_HEAP(ddr)
__SIDECORE_HEAP(msmc)

/* A work-group's own heap, which is freed as a whole. */
void __heap_init_l2(__SIDECORE_IN(__local) void *__start, size_t __bytes);
void *__malloc_l2(size_t __bytes);

#undef __SIDECORE_HEAP
#undef __SIDECORE_IN

#endif
