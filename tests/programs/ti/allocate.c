/* Uses the names that BeagleBoard's package of TI OpenCL had. */

#include <CL/TI/cl.h>
#include <CL/TI/cl_ext.h>
#include <stdio.h>

int main(void) {
    char *bytes = __malloc_ddr(100);
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, NULL);
    cl_int too_long;
    clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 101, bytes, &too_long);
    if (!__is_in_malloced_region(bytes) || too_long != CL_INVALID_BUFFER_SIZE)
        return 1;
    __free_ddr(bytes);
    puts("allocated");
    return __is_in_malloced_region(bytes);
}
