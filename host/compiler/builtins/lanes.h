// Vector functions as a loop over lanes, for scalar ones that are long or loop themselves.

#include "generic.h"

#define FOR_LANES(N) _Pragma("nounroll") for (int i = 0; i < N; i++)

#define UNARY_BY_LANES(N, T, name) \
    BUILTIN T##N name(T##N x) \
    { \
        FOR_LANES(N) x[i] = name(x[i]); \
        return x; \
    }

#define BINARY_BY_LANES(N, T, name) \
    BUILTIN T##N name(T##N x, T##N y) \
    { \
        FOR_LANES(N) x[i] = name(x[i], y[i]); \
        return x; \
    }

// For a function that also stores an integer. `call` gives it lane i and the address of `part`.
#define STORING_BY_LANES(N, call, out) \
    int##N parts = 0; \
    FOR_LANES(N) { \
        int part; \
        x[i] = call; \
        parts[i] = part; \
    } \
    *out = parts; \
    return x;
