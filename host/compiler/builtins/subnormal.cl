// Float functions that libclc gets wrong for subnormals. A double has the range to spare.

#include "generic.h"

#define THROUGH_DOUBLE(N, ...) \
    BUILTIN float##N ldexp(float##N x, int##N n) \
    { \
        ulong##N power = convert_ulong##N(clamp(n, -300, 300) + 1023) << 52; \
        return convert_float##N(convert_double##N(x) * as_double##N(power)); \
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

#define ONE_EXPONENT(N, ...) \
    BUILTIN float##N ldexp(float##N x, int n) { return ldexp(x, (int##N)n); }

EACH_WIDTH(THROUGH_DOUBLE, )
EACH_VECTOR_WIDTH(ONE_EXPONENT, )
