// What the float exponentials, logarithms and powers share. Unlike libclc's, these honour
// subnormals, and they have neither branches nor tables, so they vectorise with the kernel.
// Polynomials are minimax fits of the relative error.

#include "generic.h"

#define HELPER static BUILTIN __attribute__((unused))

// Adding this rounds a small number to an integer, which then stands in the sum's low bits.
#define ROUNDER 0x1.8p23f

#define ELEMENTARY(N, ...) \
    /* e^r * 2^n, for |r| up to half of ln 2. `rounded` is n + ROUNDER, with |n| under 250. */ \
    HELPER float##N scaled_exp(float##N r, float##N rounded) \
    { \
        _Pragma("OPENCL FP_CONTRACT ON") \
        float##N p = 0x1.123a6cp-7f + r * 0x1.6a2352p-10f; \
        p = 0x1.fffffcp-2f + r * (0x1.555490p-3f + r * (0x1.5558f4p-5f + r * p)); \
        p = 1 + (r + r * r * p); \
        /* In two steps, since 2^n itself may be out of range. */ \
        uint##N biased = as_uint##N(rounded) - as_uint(ROUNDER) + 2 * 127, first = biased >> 1; \
        return p * as_float##N(first << 23) * as_float##N((biased - first) << 23); \
    } \
    \
    /* Keeps a NaN, which `clamp` would not. */ \
    HELPER float##N within(float##N x, float limit) \
    { \
        x = x > limit ? limit : x; \
        return x < -limit ? -limit : x; \
    } \
    \
    /* Gives f and e such that x = (1 + f) * 2^e, with 1 + f between the roots of 1/2 and 2. */ \
    /* Where the logarithm of x is not finite, e is that logarithm. */ \
    HELPER float##N split(float##N x, private float##N *e) \
    { \
        int##N tiny = x < FLT_MIN; \
        uint##N bits = as_uint##N(tiny ? x * 0x1p23f : x) - as_uint(M_SQRT1_2_F); \
        float##N exponent = convert_float##N(as_int##N(bits) >> 23); \
        exponent = tiny ? exponent - 23 : exponent; \
        exponent = x < INFINITY ? exponent : x; \
        exponent = x == 0 ? -INFINITY : exponent; \
        *e = x < 0 ? NAN : exponent; \
        return as_float##N((bits & 0x7fffff) + as_uint(M_SQRT1_2_F)) - 1; \
    }

EACH_WIDTH(ELEMENTARY, )
