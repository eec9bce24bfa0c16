// Rounding to whole numbers.

#include "machine.h"

// From WHOLE on, every T is a whole number. `f` is the suffix of C's functions for T.
#define ROUNDING(T, f, WHOLE, UNDER_HALF) \
    PRIVATE T nearest_magnitude##f(T x) \
    { \
        T magnitude = __builtin_fabs##f(x), nearest = magnitude + WHOLE - WHOLE; \
        return magnitude < WHOLE ? nearest : magnitude; \
    } \
    \
    INLINED T rint##f(T x) { return __builtin_copysign##f(nearest_magnitude##f(x), x); } \
    \
    INLINED T trunc##f(T x) \
    { \
        T nearest = nearest_magnitude##f(x), lower = nearest - 1; \
        return __builtin_copysign##f(nearest > __builtin_fabs##f(x) ? lower : nearest, x); \
    } \
    \
    INLINED T floor##f(T x) \
    { \
        T nearest = rint##f(x), lower = nearest - 1; \
        return nearest > x ? lower : nearest; \
    } \
    \
    INLINED T ceil##f(T x) { return -floor##f(-x); } \
    INLINED T round##f(T x) { return trunc##f(x + __builtin_copysign##f(UNDER_HALF, x)); }

ROUNDING(float, f, 0x1p23f, 0x1.fffffep-2f)
ROUNDING(double, , 0x1p52, 0x1.fffffffffffffp-2)
