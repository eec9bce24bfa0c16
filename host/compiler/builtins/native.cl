// No device has instructions for the `native_` and `half_` functions, so they are the full ones.

#include "generic.h"

#define UNARY(N, prefix, name) BUILTIN float##N prefix##name(float##N x) { return name(x); }

#define ALL(N, prefix) \
    UNARY(N, prefix, sin) UNARY(N, prefix, cos) UNARY(N, prefix, tan) \
    UNARY(N, prefix, exp) UNARY(N, prefix, exp2) UNARY(N, prefix, exp10) \
    UNARY(N, prefix, log) UNARY(N, prefix, log2) UNARY(N, prefix, log10) \
    BUILTIN float##N prefix##powr(float##N x, float##N y) { return powr(x, y); }

EACH_WIDTH(ALL, native_)
EACH_WIDTH(ALL, half_)
