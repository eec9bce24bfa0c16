// TI OpenCL's helpers for C++ programs. Link with -locl_util.

#ifndef SIDECORE_OCL_UTIL_H
#define SIDECORE_OCL_UTIL_H
#ifdef __cplusplus

#ifndef __CL_ENABLE_EXCEPTIONS
#define __CL_ENABLE_EXCEPTIONS
#endif
#include <CL/cl.hpp>

// What an error code or a failed event's status means. The text must not be changed or freed.
char *ocl_decode_error(int code);

// Reads a whole file into `contents`, which the caller frees with `delete[]`, and returns its
// length. If it cannot, it says why on standard error, and gives a null pointer and 0.
int ocl_read_binary(const char *path, char *&contents);

// Prints how long a command of a profiling queue spent queued, submitted and running.
void ocl_event_times(const cl::Event &event, const char *name);

// Prints when it was queued, submitted, started and ended, in microseconds from `reference`.
void ocl_relative_times(const cl::Event &event, const char *name, cl_ulong reference);

#endif
#endif
