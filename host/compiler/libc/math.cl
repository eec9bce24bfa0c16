// C's mathematics, as calls of OpenCL's. TI's kernels call these too, with a `d` after `double` ones.

// The names are taken in this language, so each is given as the symbol of another.
#define DEFINE(result, name, parameters, value) \
    result c_##name parameters __asm__(#name); \
    __attribute__((always_inline)) result c_##name parameters { return value; }

#define EACH_PRECISION(F, name, ...) \
    F(float, name##f, __VA_ARGS__) F(double, name, __VA_ARGS__) F(double, name##d, __VA_ARGS__)

#define OF_ONE(T, name, value) DEFINE(T, name, (T x), value)
#define OF_TWO(T, name, value) DEFINE(T, name, (T x, T y), value)
#define OF_THREE(T, name, value) DEFINE(T, name, (T x, T y, T z), value)
#define OF_OTHER(T, name, U, value) DEFINE(T, name, (T x, U y), value)
#define TO_OTHER(T, name, U, value) DEFINE(U, name, (T x), value)

#define ONE(name) EACH_PRECISION(OF_ONE, name, name(x))
#define TWO(name) EACH_PRECISION(OF_TWO, name, name(x, y))
#define WITH(U, name) EACH_PRECISION(OF_OTHER, name, U, name(x, y))

ONE(acos) ONE(acosh) ONE(acospi) ONE(asin) ONE(asinh) ONE(asinpi) ONE(atan) ONE(atanh) ONE(atanpi)
ONE(cbrt) ONE(ceil) ONE(cos) ONE(cosh) ONE(cospi) ONE(erf) ONE(erfc) ONE(exp) ONE(exp2) ONE(exp10)
ONE(expm1) ONE(fabs) ONE(floor) ONE(lgamma) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(logb)
ONE(rint) ONE(round) ONE(rsqrt) ONE(sin) ONE(sinh) ONE(sinpi) ONE(sqrt) ONE(tan) ONE(tanh) ONE(tanpi)
ONE(tgamma) ONE(trunc)
TWO(atan2) TWO(atan2pi) TWO(copysign) TWO(fdim) TWO(fmax) TWO(fmin) TWO(fmod) TWO(hypot) TWO(maxmag)
TWO(minmag) TWO(nextafter) TWO(pow) TWO(powr) TWO(remainder)
WITH(int, ldexp) WITH(int, pown) WITH(int, rootn) WITH(private int *, frexp)

EACH_PRECISION(OF_THREE, fma, fma(x, y, z))
EACH_PRECISION(OF_ONE, nearbyint, rint(x))
EACH_PRECISION(OF_OTHER, scalbn, int, ldexp(x, y))
EACH_PRECISION(TO_OTHER, ilogb, int, ilogb(x))
EACH_PRECISION(TO_OTHER, lrint, int, rint(x))
EACH_PRECISION(TO_OTHER, lround, int, round(x))
EACH_PRECISION(TO_OTHER, llrint, long, rint(x))
EACH_PRECISION(TO_OTHER, llround, long, round(x))

#define MODF(T, name, _) DEFINE(T, name, (T x, private T *whole), modf(x, whole))
#define REMQUO(T, name, _) DEFINE(T, name, (T x, T y, private int *quotient), remquo(x, y, quotient))
#define SINCOS(T, name, _) \
    DEFINE(T, name, (T x, private T *sine, private T *cosine), *sine = sincos(x, cosine))

EACH_PRECISION(MODF, modf, )
EACH_PRECISION(REMQUO, remquo, )
EACH_PRECISION(SINCOS, sincos, )

EACH_PRECISION(OF_ONE, reciprocal, 1 / x)
EACH_PRECISION(OF_ONE, native_recip, 1 / x)
EACH_PRECISION(OF_ONE, native_rsqrt, rsqrt(x))
EACH_PRECISION(OF_ONE, native_sqrt, sqrt(x))
EACH_PRECISION(OF_TWO, native_divide, x / y)
