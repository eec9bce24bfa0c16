/* Returns from main with work queued, and cleans up in a handler that runs after OpenCL's own. */
#include "counter.h"

static void release(void)
{
    int launches = read_count();
    assert(clReleaseKernel(kernel) == CL_SUCCESS);
    assert(clReleaseMemObject(count) == CL_SUCCESS);
    assert(clReleaseProgram(program) == CL_SUCCESS);
    assert(clReleaseCommandQueue(queue) == CL_SUCCESS);
    assert(clReleaseContext(context) == CL_SUCCESS);
    printf("released after %d launches\n", launches);
}

int main(void)
{
    atexit(release);
    start_counting(1000);
    puts("main returns");
}
