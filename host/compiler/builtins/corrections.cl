// libclc's functions, with the edge cases that they get wrong put right.

#include "generic.h"

#define THEIRS(symbol) __asm__("libclc." symbol)

// `mangled` stands for the type T. `result` may use x, and r for what libclc makes of it.
#define UNARY(T, mangled, name, symbol, result) \
    BUILTIN T their_##name(T x) THEIRS(symbol mangled); \
    BUILTIN T name(T x) \
    { \
        T r = their_##name(x); \
        return result; \
    }

#define SIGNS_OF_ZERO(T, mangled) \
    UNARY(T, mangled, asinpi, "_Z6asinpi", copysign(r, x)) \
    UNARY(T, mangled, atanpi, "_Z6atanpi", copysign(r, x)) \
    UNARY(T, mangled, cospi, "_Z5cospi", r + 0) \
    UNARY(T, mangled, sinpi, "_Z5sinpi", r == 0 ? copysign(r, x) : r) \
    UNARY(T, mangled, tanpi, "_Z5tanpi", r == 0 ? copysign(r, trunc(x / 2) * 2 == x ? x : -x) : r)

// With a huge y, these overflow on their way to an underflow. Any y past the limit acts alike.
#define POWER(T, mangled, name, symbol) \
    BUILTIN T their_##name(T x, T y) THEIRS(symbol mangled); \
    BUILTIN T name(T x, T y) \
    { \
        return their_##name(x, fabs(y) > 0x1p80 && isfinite(y) ? sign(y) * 0x1p80 : y); \
    }

#define POWERS(T, mangled) POWER(T, mangled, pow, "_Z3pow") POWER(T, mangled, powr, "_Z4powr")

#define VECTORS(N, ...) \
    SIGNS_OF_ZERO(float##N, "Dv" #N "_f") \
    SIGNS_OF_ZERO(double##N, "Dv" #N "_d") \
    POWERS(double##N, "Dv" #N "_dS_")

SIGNS_OF_ZERO(float, "f")
SIGNS_OF_ZERO(double, "d")
POWERS(double, "dd")
EACH_VECTOR_WIDTH(VECTORS, )
