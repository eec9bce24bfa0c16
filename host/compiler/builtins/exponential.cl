// Exponentials and logarithms of floats.

#include "elementary.h"

#pragma OPENCL FP_CONTRACT ON

// Each high part has few enough bits that its product with an exponent is exact.
#define LN_2_HIGH 0x1.62e4p-1f
#define LN_2_LOW 0x1.7f7d1cp-20f
#define LOG10_2_HIGH 0x1.344p-2f
#define LOG10_2_LOW 0x1.3509f8p-18f
// What rounding to float took from M_LOG2E_F and M_LOG10E_F.
#define LOG2_E_LOW 0x1.4ae0cp-26f
#define LOG10_E_LOW -0x1.5b235ep-27f

#define EXPONENTIALS(N, ...) \
    BUILTIN float##N exp(float##N x) \
    { \
        x = within(x, 110); \
        float##N rounded = x * M_LOG2E_F + ROUNDER, n = rounded - ROUNDER; \
        return scaled_exp(x - n * LN_2_HIGH - n * LN_2_LOW, rounded); \
    } \
    \
    BUILTIN float##N exp2(float##N x) \
    { \
        x = within(x, 160); \
        float##N rounded = x + ROUNDER, n = rounded - ROUNDER; \
        return scaled_exp((x - n) * M_LN2_F, rounded); \
    } \
    \
    BUILTIN float##N exp10(float##N x) \
    { \
        x = within(x, 48); \
        float##N rounded = x * (float)(M_LN10 / M_LN2) + ROUNDER, n = rounded - ROUNDER; \
        return scaled_exp((x - n * LOG10_2_HIGH - n * LOG10_2_LOW) * M_LN10_F, rounded); \
    }

#define LOGARITHMS(N, ...) \
    /* log(1 + f) - f */ \
    HELPER float##N log_tail(float##N f) \
    { \
        float##N p = -0x1.0d8542p-3f + f * (0x1.055b68p-3f + f * -0x1.38b576p-4f); \
        p = 0x1.99a008p-3f + f * (-0x1.547244p-3f + f * (0x1.22da1ep-3f + f * p)); \
        return f * f * (-0.5f + f * (0x1.555554p-2f + f * (-0x1.000226p-2f + f * p))); \
    } \
    \
    BUILTIN float##N log(float##N x) \
    { \
        float##N e, f = split(x, &e); \
        return e * LN_2_HIGH + (f + (e * LN_2_LOW + log_tail(f))); \
    } \
    \
    BUILTIN float##N log2(float##N x) \
    { \
        float##N e, f = split(x, &e); \
        return e + (f * M_LOG2E_F + (log_tail(f) * M_LOG2E_F + f * LOG2_E_LOW)); \
    } \
    \
    BUILTIN float##N log10(float##N x) \
    { \
        float##N e, f = split(x, &e); \
        float##N low = log_tail(f) * M_LOG10E_F + (f * LOG10_E_LOW + e * LOG10_2_LOW); \
        return e * LOG10_2_HIGH + (f * M_LOG10E_F + low); \
    }

EACH_WIDTH(EXPONENTIALS, )
EACH_WIDTH(LOGARITHMS, )
