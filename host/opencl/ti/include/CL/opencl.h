/* All of OpenCL's C API, with TI's extensions. */

#pragma GCC system_header

#include "cl_ext.h"
#include "khronos/opencl.h"
