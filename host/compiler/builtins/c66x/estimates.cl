// What the C66x's estimates of reciprocals make quicker than an exact division or square root.
// Each estimate has 8 bits. Where it is zero or infinite, it is the result.

#include "../generic.h"

#define INSTRUCTION(name) __asm__("c66x." #name) __attribute__((const))
#define QUICK BUILTIN __attribute__((always_inline))

float rcpsp(float) INSTRUCTION(rcpsp);
float rsqrsp(float) INSTRUCTION(rsqrsp);
double rcpdp(double) INSTRUCTION(rcpdp);

#define BY_LANES(N, T, instruction) \
    static QUICK T##N instruction##_each(T##N x) \
    { \
        _Pragma("unroll") for (int i = 0; i < (N + 0 ? N + 0 : 1); i++) \
            ((T *)&x)[i] = instruction(((T *)&x)[i]); \
        return x; \
    }

#define ESTIMATES(N, ...) \
    BY_LANES(N, float, rcpsp) \
    BY_LANES(N, float, rsqrsp) \
    BY_LANES(N, double, rcpdp) \
    \
    QUICK float##N native_recip(float##N x) \
    { \
        float##N r = rcpsp_each(x), e = 1 - x * r; \
        return fabs(e) < 1 ? r + r * e * (1 + e) : r; \
    } \
    \
    /* By the series of 1 / sqrt(1 - e). */ \
    QUICK float##N rsqrt(float##N x) \
    { \
        float##N r = rsqrsp_each(x), e = 1 - x * r * r; \
        return e == e ? r + r * e * (0.5f + e * (0.375f + e * 0.3125f)) : r; \
    } \
    \
    QUICK float##N native_sqrt(float##N x) \
    { \
        float##N r = rsqrsp_each(x), root = x * r, e = 1 - root * r; \
        return e == e ? root + root * e * (0.5f + e * 0.375f) : rcpsp_each(r); \
    } \
    \
    QUICK double##N rough_quotient(double##N a, double##N b) \
    { \
        double##N r = rcpdp_each(b), e = 1 - b * r, square = e * e; \
        return a * r * (1 + e) * (1 + square + square * square); \
    } \
    \
    QUICK float##N native_divide(float##N a, float##N b) { return a * native_recip(b); } \
    QUICK float##N native_rsqrt(float##N x) { return rsqrt(x); } \
    QUICK float##N half_rsqrt(float##N x) { return rsqrt(x); } \
    QUICK float##N half_sqrt(float##N x) { return native_sqrt(x); }

EACH_WIDTH(ESTIMATES, )
