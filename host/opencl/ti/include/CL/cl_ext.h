/* Khronos's extensions, and TI's. */

#pragma GCC system_header

#include "cl.h"
#include "cl_ext_ti.h"
#include "khronos/cl_ext.h"
