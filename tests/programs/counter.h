/* A kernel that counts its launches, for the tests that need a C program's own habits. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem count;

static void start_counting(int launches)
{
    const char *source = "kernel void k(global int *count) { ++*count; }";
    cl_platform_id platform;
    cl_device_id device;
    cl_int zero = 0;

    assert(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    assert(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    kernel = clCreateKernel(program, "k", NULL);
    count = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL);
    assert(clSetKernelArg(kernel, 0, sizeof count, &count) == CL_SUCCESS);

    const size_t one = 1;
    while (launches--)
        assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
}

static int read_count(void)
{
    cl_int result;
    assert(!clEnqueueReadBuffer(queue, count, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
    return result;
}
