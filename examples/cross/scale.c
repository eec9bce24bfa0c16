// Runs a kernel that is compiled ahead and built into the program, so the board needs no compiler.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "scale.dsp_h"

static cl_int status;

static void check(const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: error %d; try `sidecore doctor`\n", step, status);
    exit(EXIT_FAILURE);
}

int main(void) {
    const unsigned char *binary = (const unsigned char *)scale_dsp_bin;
    float samples[] = {1, 2, 3}, by = 0.5f;
    size_t size = scale_dsp_bin_len, items = sizeof samples / sizeof *samples;
    cl_device_id device;

    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
    check("start the DSPs");
    status = clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    check("find the device");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check("make a queue");
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
    check("read the binary");
    status = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    check("load the binary");
    cl_kernel kernel = clCreateKernel(program, "scale", &status);
    check("find the kernel");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof samples, samples, &status);
    check("make a buffer");

    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, sizeof by, &by);
    status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    check("launch the kernel");
    status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof samples, samples, 0, NULL, NULL);
    check("read the result");
    printf("%.1f %.1f %.1f\n", samples[0], samples[1], samples[2]);
    return EXIT_SUCCESS;
}
