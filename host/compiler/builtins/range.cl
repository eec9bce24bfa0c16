// Functions that libclc gets wrong at the ends of the range.

#include "generic.h"

#define SCALING(N, ...) \
    static BUILTIN double##N power_of_two(int##N n) \
    { \
        return as_double##N(convert_ulong##N(clamp(n, -1022, 1023) + 1023) << 52); \
    } \
    \
    /* A step down stops 53 bits short, so that only the last step rounds. */ \
    BUILTIN double##N ldexp(double##N x, int##N n) \
    { \
        for (int i = 0; i < 2; i++) { \
            int##N step = n > 1023 ? 1023 : n < -1022 ? 53 - 1022 : (int##N)0; \
            x *= power_of_two(step); \
            n -= step; \
        } \
        return x * power_of_two(n); \
    }

// For floats, a double has the range to spare.
#define THROUGH_DOUBLE(N, ...) \
    BUILTIN float##N ldexp(float##N x, int##N n) \
    { \
        return convert_float##N(convert_double##N(x) * power_of_two(n)); \
    } \
    \
    BUILTIN double##N erfc(double##N x); \
    BUILTIN float##N erfc(float##N x) { return convert_float##N(erfc(convert_double##N(x))); } \
    \
    BUILTIN float##N hypot(float##N x, float##N y) \
    { \
        double##N a = convert_double##N(x), b = convert_double##N(y); \
        return isinf(x) || isinf(y) ? INFINITY : convert_float##N(sqrt(a * a + b * b)); \
    }

#define ONE_EXPONENT(N, T) BUILTIN T##N ldexp(T##N x, int n) { return ldexp(x, (int##N)n); }

EACH_WIDTH(SCALING, )
EACH_WIDTH(THROUGH_DOUBLE, )
EACH_VECTOR_WIDTH(ONE_EXPONENT, float)
EACH_VECTOR_WIDTH(ONE_EXPONENT, double)
