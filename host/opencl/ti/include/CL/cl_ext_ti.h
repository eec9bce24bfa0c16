/* TI's extensions to OpenCL, as Sidecore has them. */

#ifndef SIDECORE_CL_EXT_TI_H
#define SIDECORE_CL_EXT_TI_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A flag of clCreateBuffer, for a buffer in the SoC's own RAM, and queries that give a cl_ulong. */
#define cl_ti_msmc_buffers 1
#define CL_MEM_USE_MSMC_TI (1 << 20)
#define CL_DEVICE_MSMC_MEM_SIZE_TI 0x4060
#define CL_DEVICE_GLOBAL_EXT1_MEM_SIZE_TI 0x4061
#define CL_DEVICE_GLOBAL_EXT2_MEM_SIZE_TI 0x4062
#define CL_DEVICE_GLOBAL_MEM_MAX_ALLOC_TI 0x4063
#define CL_DEVICE_GLOBAL_EXT1_MEM_MAX_ALLOC_TI 0x4064
#define CL_DEVICE_GLOBAL_EXT2_MEM_MAX_ALLOC_TI 0x4065
#define CL_DEVICE_MSMC_MEM_MAX_ALLOC_TI 0x4066
#define CL_DEVICE_LOCAL_MEM_MAX_ALLOC_TI 0x4067

/* Memory of the first device, aligned to 128 bytes, or NULL. A buffer that is made over it with
 * CL_MEM_USE_HOST_PTR is never copied, and needs no mapping. */
#define cl_ti_clmalloc 1
extern CL_API_ENTRY void *CL_API_CALL __malloc_ddr(size_t size);
extern CL_API_ENTRY void *CL_API_CALL __malloc_msmc(size_t size);
extern CL_API_ENTRY void CL_API_CALL __free_ddr(void *start);
extern CL_API_ENTRY void CL_API_CALL __free_msmc(void *start);
extern CL_API_ENTRY int CL_API_CALL __is_in_malloced_region(void *pointer);

/* A kernel's time limit, and the property of the queues on which it applies. */
#define cl_ti_kernel_timeout 1
#define cl_ti_kernel_timeout_compute_unit 1
#define CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI (1 << 20)
extern CL_API_ENTRY cl_int CL_API_CALL __ti_set_kernel_timeout_ms(cl_kernel kernel, cl_uint milliseconds);

/* The status of a kernel that called abort() or exit(), or ran out of time. */
#define CL_ERROR_KERNEL_ABORT_TI -7101
#define CL_ERROR_KERNEL_EXIT_TI -7102
#define CL_ERROR_KERNEL_TIMEOUT_TI -7103

#ifdef __cplusplus
}
#endif

#endif
