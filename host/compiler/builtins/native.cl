// The `native_` and `half_` functions are the full ones, unless a target has its own.

#include "generic.h"

#define UNARY(N, prefix, name) BUILTIN float##N prefix##name(float##N x) { return name(x); }

#define ALL(N, prefix) \
    UNARY(N, prefix, sin) UNARY(N, prefix, cos) UNARY(N, prefix, tan) \
    UNARY(N, prefix, exp) UNARY(N, prefix, exp2) UNARY(N, prefix, exp10) \
    UNARY(N, prefix, log) UNARY(N, prefix, log2) UNARY(N, prefix, log10) \
    BUILTIN float##N prefix##powr(float##N x, float##N y) { return powr(x, y); }

EACH_WIDTH(ALL, native_)
EACH_WIDTH(ALL, half_)

// For other built-ins: 47 bits of a quotient of moderate numbers.
#define QUOTIENT(N, ...) \
    BUILTIN double##N rough_quotient(double##N a, double##N b) { return a / b; }

EACH_WIDTH(QUOTIENT, )
