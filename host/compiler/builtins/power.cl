// Powers of floats, as 2^(y * log2 x) with the exponent in double precision.

#include "elementary.h"

#pragma OPENCL FP_CONTRACT ON

#define POWERS(N, ...) \
    BUILTIN double##N rough_quotient(double##N a, double##N b); \
    \
    HELPER double##N wide_log2(float##N x) \
    { \
        float##N e; \
        double##N f = convert_double##N(split(x, &e)); \
        /* log(1 + f) is twice the area tangent of s, here by its series. */ \
        double##N s = rough_quotient(f, 2 + f), z = s * s; \
        double##N p = 1 / 7.0 + z * (1 / 9.0 + z * (1 / 11.0 + z * (1 / 13.0))); \
        p = 1 + z * (1 / 3.0 + z * (1 / 5.0 + z * p)); \
        return convert_double##N(e) + 2 * M_LOG2E * s * p; \
    } \
    \
    HELPER float##N wide_exp2(double##N x) \
    { \
        float##N rounded = within(convert_float##N(x), 160) + ROUNDER; \
        float##N rest = convert_float##N(x - convert_double##N(rounded - ROUNDER)); \
        return scaled_exp(within(rest, 1) * M_LN2_F, rounded); \
    } \
    \
    BUILTIN float##N powr(float##N x, float##N y) \
    { \
        return wide_exp2(convert_double##N(y) * wide_log2(x)); \
    } \
    \
    BUILTIN float##N pow(float##N x, float##N y) \
    { \
        int##N whole = trunc(y) == y, odd = whole && trunc(y / 2) * 2 != y; \
        float##N result = powr(fabs(x), y); \
        result = odd ? copysign(result, x) : result; \
        result = x < 0 && x > -INFINITY && !whole ? NAN : result; \
        return y == 0 || x == 1 || (x == -1 && fabs(y) == INFINITY) ? 1 : result; \
    } \
    \
    BUILTIN float##N pown(float##N x, int##N n) \
    { \
        float##N result = wide_exp2(convert_double##N(n) * wide_log2(fabs(x))); \
        result = (n & 1) != 0 ? copysign(result, x) : result; \
        return n == 0 ? 1 : result; \
    } \
    \
    BUILTIN float##N rootn(float##N x, int##N n) \
    { \
        float##N result = wide_exp2(wide_log2(fabs(x)) / convert_double##N(n)); \
        return (n & 1) != 0 ? copysign(result, x) : n == 0 || x < 0 ? NAN : result; \
    }

EACH_WIDTH(POWERS, )
