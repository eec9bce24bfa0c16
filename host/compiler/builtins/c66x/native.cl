// `native_` functions that give up range or a few bits for speed.

#include "../elementary.h"

// The first two parts have few enough bits that their products with a count of turns are exact.
#define PI_HIGH 0x1.92p1f
#define PI_MIDDLE 0x1.fb4p-11f
#define PI_LOW 0x1.4442d2p-23f

#define NATIVE(N, ...) \
    /* sin(x + phase * pi), for |x| up to about 2^13. The polynomial is a minimax fit. */ \
    HELPER float##N shifted_sine(float##N x, float phase) \
    { \
        float##N rounded = x * M_1_PI_F + phase + ROUNDER, n = rounded - ROUNDER - phase; \
        float##N r = x - n * PI_HIGH - n * PI_MIDDLE - n * PI_LOW, z = r * r; \
        float##N p = 0x1.110eccp-7f + z * (-0x1.9f6e94p-13f + z * 0x1.5da8b6p-19f); \
        float##N sine = r + r * z * (-0x1.55554cp-3f + z * p); \
        return as_float##N(as_uint##N(sine) ^ as_uint##N(rounded) << 31); \
    } \
    \
    BUILTIN float##N native_sin(float##N x) { return shifted_sine(x, 0); } \
    BUILTIN float##N native_cos(float##N x) { return shifted_sine(x, 0.5f); } \
    BUILTIN float##N native_tan(float##N x) { return native_divide(native_sin(x), native_cos(x)); } \
    BUILTIN float##N native_powr(float##N x, float##N y) { return exp2(y * log2(x)); }

EACH_WIDTH(NATIVE, )
