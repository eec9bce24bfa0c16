/* The integer types that TI's OpenCL C has without any #include. */

#ifndef SIDECORE_CLC_H
#define SIDECORE_CLC_H

#ifdef __OPENCL_VERSION__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
#else
#include <stddef.h>
#include <stdint.h>
#endif

/* Clang refuses these names for a kernel's parameters. Every device has 32 bits for them. */
#ifdef __SIDECORE_LENIENT__
#define size_t uint32_t
#define uintptr_t uint32_t
#define ptrdiff_t int32_t
#define intptr_t int32_t
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
#endif

#endif
