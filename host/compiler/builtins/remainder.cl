// Remainders. libclc's for float flush subnormals, so those go through double, which is exact.

#include "lanes.h"

#define REMAINDER(name) \
    BUILTIN double name(double x, double y); \
    BUILTIN float name(float x, float y) { return name((double)x, (double)y); } \
    EACH_VECTOR_WIDTH(BINARY_BY_LANES, float, name) \
    EACH_VECTOR_WIDTH(BINARY_BY_LANES, double, name)

REMAINDER(fmod)
REMAINDER(remainder)

#define SCALAR(SPACE, ...) \
    BUILTIN double remquo(double x, double y, SPACE int *quotient); \
    BUILTIN float remquo(float x, float y, SPACE int *quotient) \
    { \
        return remquo((double)x, (double)y, quotient); \
    }

#define VECTOR(SPACE, N, T) \
    BUILTIN T##N remquo(T##N x, T##N y, SPACE int##N *quotient) \
    { \
        STORING_BY_LANES(N, remquo(x[i], y[i], &part), quotient) \
    }

#define VECTORS(N, ...) EACH_WRITABLE_SPACE(VECTOR, N, float) EACH_WRITABLE_SPACE(VECTOR, N, double)

EACH_WRITABLE_SPACE(SCALAR, )
EACH_VECTOR_WIDTH(VECTORS, )
