// The guest's OpenCL program. Its argument names the part that it plays.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client.dsp_h"

enum { WORDS = 1 << 12, LARGE = 1 << 20, GROUP = 64 };

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_uint words[LARGE];

#define REQUIRE(holds) ((holds) ? (void)0 : (fprintf(stderr, "client: not %s\n", #holds), exit(1)))

static void open_device(void) {
    const unsigned char *binary = (const unsigned char *)client_dsp_bin;
    size_t size = client_dsp_bin_len;
    cl_platform_id platform;
    cl_device_id device;

    REQUIRE(!clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL));
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));
    REQUIRE(program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL));
    REQUIRE(!clBuildProgram(program, 0, NULL, "", NULL, NULL));
}

static cl_mem allocate(size_t count) {
    cl_mem buffer = clCreateBuffer(context, 0, count * sizeof *words, NULL, NULL);
    REQUIRE(buffer);
    return buffer;
}

static cl_event launch(const char *name, cl_mem buffer, cl_uint value, size_t items) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    size_t group = items < GROUP ? items : GROUP;
    cl_event event;

    REQUIRE(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    REQUIRE(!clSetKernelArg(kernel, 1, sizeof value, &value));
    REQUIRE(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, &event));
    REQUIRE(!clFlush(queue) && !clReleaseKernel(kernel));
    return event;
}

static bool succeeds(cl_event event) {
    bool has_succeeded = clWaitForEvents(1, &event) == CL_SUCCESS;
    clReleaseEvent(event);
    return has_succeeded;
}

static void put(cl_mem buffer, cl_uint first) {
    for (size_t i = 0; i < WORDS; i++) words[i] = first + i;
    REQUIRE(!clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, WORDS * sizeof *words, words, 0, NULL, NULL));
}

static bool holds(cl_mem buffer, size_t count, cl_uint first, cl_uint step) {
    REQUIRE(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *words, words, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        if (words[i] != first + step * i) return false;
    return true;
}

// Returns whether the kernel ran. If it did, its results must be right.
static bool add_once(cl_mem buffer) {
    cl_uint first = rand(), amount = rand();
    put(buffer, first);
    if (!succeeds(launch("add", buffer, amount, WORDS))) return false;
    REQUIRE(holds(buffer, WORDS, first + amount, 1));
    return true;
}

static void say_ready(const char *part) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/%s", part);
    FILE *stream = fopen(path, "w");
    REQUIRE(stream && !fclose(stream));
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    const char *part = arguments[1];
    srand(getpid());
    open_device();
    cl_mem buffer = allocate(WORDS), kept = allocate(WORDS);
    put(kept, 7);

    if (!strcmp(part, "work")) {
        for (int round = 0; round < 30; round++) REQUIRE(add_once(buffer));
    } else if (!strcmp(part, "stand-by")) {
        // Works through whatever happens to the others. Only its running command may fail.
        say_ready(part);
        while (access("/tmp/enough", F_OK)) add_once(buffer);
    } else if (!strcmp(part, "hold")) {
        say_ready(part);
        pause();
    } else if (!strcmp(part, "scribble")) {
        cl_event endless = launch("scribble", allocate(LARGE), LARGE, 1u << 31);
        REQUIRE(!usleep(300000));
        say_ready(part);
        succeeds(endless);
    } else if (!strcmp(part, "fresh")) {
        cl_mem fresh = allocate(LARGE);
        REQUIRE(holds(fresh, LARGE, 0, 0) && !usleep(500000) && holds(fresh, LARGE, 0, 0));
    } else if (!strcmp(part, "chatter")) {
        // Its kernel fills the output ring, which it then does not read.
        launch("chatter", buffer, 100000, 1);
        say_ready(part);
        raise(SIGSTOP);
    } else if (!strcmp(part, "hang")) {
        cl_event endless = launch("hang", kept, 0, 1);
        say_ready(part);
        REQUIRE(!succeeds(endless));
    } else {
        REQUIRE(!strcmp(part, "crash"));
        REQUIRE(!succeeds(launch("crash", buffer, 0x800000, 1)));
    }
    REQUIRE(add_once(buffer) && holds(kept, WORDS, 7, 1));
    return 0;
}
