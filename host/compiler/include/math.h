/* Mathematics, for C that kernels call. Each function is OpenCL's, and as accurate. */

#ifndef __SIDECORE_MATH_H
#define __SIDECORE_MATH_H

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (2 * M_1_PI)
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

#define FP_INFINITE 1
#define FP_NAN 2
#define FP_NORMAL 3
#define FP_ZERO 4
#define FP_SUBNORMAL 5

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)

#define __ONE(name) double name(double); float name##f(float);
#define __TWO(name) double name(double, double); float name##f(float, float);
#define __WITH(other, name) double name(double, other); float name##f(float, other);
#define __TO(result, name) result name(double), name##f(float);

__ONE(acos) __ONE(acosh) __ONE(asin) __ONE(asinh) __ONE(atan) __ONE(atanh) __ONE(cbrt) __ONE(ceil)
__ONE(cos) __ONE(cosh) __ONE(erf) __ONE(erfc) __ONE(exp) __ONE(exp2) __ONE(exp10) __ONE(expm1)
__ONE(fabs) __ONE(floor) __ONE(lgamma) __ONE(log) __ONE(log2) __ONE(log10) __ONE(log1p) __ONE(logb)
__ONE(nearbyint) __ONE(rint) __ONE(round) __ONE(rsqrt) __ONE(sin) __ONE(sinh) __ONE(sqrt) __ONE(tan)
__ONE(tanh) __ONE(tgamma) __ONE(trunc)
__TWO(atan2) __TWO(copysign) __TWO(fdim) __TWO(fmax) __TWO(fmin) __TWO(fmod) __TWO(hypot)
__TWO(nextafter) __TWO(pow) __TWO(remainder)
__WITH(int, ldexp) __WITH(int, scalbn) __WITH(int *, frexp)
__TO(int, ilogb) __TO(long, lrint) __TO(long, lround) __TO(long long, llrint) __TO(long long, llround)

double fma(double, double, double), modf(double, double *), remquo(double, double, int *);
float fmaf(float, float, float), modff(float, float *), remquof(float, float, int *);

#undef __ONE
#undef __TWO
#undef __WITH
#undef __TO

#endif
