// Sine, cosine and tangent of floats. Neither reduction has a loop or a table, so they vectorise
// with the kernel. Polynomials are minimax fits.

#include "elementary.h"

#pragma OPENCL FP_CONTRACT ON

// Below this, the number of quarter turns has exact products with the first three parts of pi/2.
#define NEAR 1024.0f
#define QUARTER_1 0x1.922p+0f
#define QUARTER_2 -0x1.2afp-18f
#define QUARTER_3 0x1.0b48p-34f
#define QUARTER_4 -0x1.ee59dap-50f

// 1 / 2pi, 32 bits at a time from the binary point.
#define TURN_1 0x28be60dbu
#define TURN_2 0x9391054au
#define TURN_3 0x7f09d5f4u
#define TURN_4 0x7d4d3770u
#define TURN_5 0x36d8a566u
#define TURN_6 0x4f10e410u
#define TURN_7 0x7f9458eau

#define PICK(bit, a, b, c, d, e) (bit < 32 ? a : bit < 64 ? b : bit < 96 ? c : bit < 128 ? d : e)

#define SINCOS(SPACE, N) \
    BUILTIN float##N sincos(float##N x, SPACE float##N *cosine) \
    { \
        *cosine = cos(x); \
        return sin(x); \
    }

#define TRIGONOMETRY(N, ...) \
    static BUILTIN uint##N window(uint##N high, uint##N low, uint##N shift) \
    { \
        return high << shift | low >> 1 >> ~shift; \
    } \
    \
    /* x / 2pi modulo 1, with 64 bits of fraction, for x from 1/2 up. The exponent selects 96 */ \
    /* bits of the constant: earlier ones make whole turns, and later ones are negligible. */ \
    static BUILTIN ulong##N turns(float##N x) \
    { \
        uint##N bit = (as_uint##N(x) >> 23) - (150 - 32); \
        uint##N a = PICK(bit, 0u, TURN_1, TURN_2, TURN_3, TURN_4); \
        uint##N b = PICK(bit, TURN_1, TURN_2, TURN_3, TURN_4, TURN_5); \
        uint##N c = PICK(bit, TURN_2, TURN_3, TURN_4, TURN_5, TURN_6); \
        uint##N d = PICK(bit, TURN_3, TURN_4, TURN_5, TURN_6, TURN_7); \
        uint##N m = (as_uint##N(x) & 0x7fffff) | 0x800000; \
        ulong##N high = convert_ulong##N(m * window(a, b, bit)); \
        ulong##N middle = convert_ulong##N(m) * convert_ulong##N(window(b, c, bit)); \
        ulong##N low = convert_ulong##N(m) * convert_ulong##N(window(c, d, bit)); \
        return (high << 32) + middle + (low >> 32); \
    } \
    \
    static BUILTIN float##N reduce_far(float##N x, private uint##N *quarters) \
    { \
        ulong##N angle = turns(x); \
        double##N high = convert_double##N(as_int##N(convert_uint##N(angle >> 30))); \
        double##N low = convert_double##N(convert_int##N(angle & 0x3fffffff)); \
        float##N r = convert_float##N((high + low * 0x1p-30) * (M_PI_2 * 0x1p-32)); \
        *quarters = (convert_uint##N(angle >> 61) + 1) >> 1; \
        return x < INFINITY ? r : NAN; \
    } \
    \
    /* Gives r, at most pi/4 either way, such that |x| = r + quarters * pi/2 modulo 2pi. */ \
    static BUILTIN float##N reduce(float##N x, private uint##N *quarters) \
    { \
        x = fabs(x); \
        float##N rounded = x * M_2_PI_F + ROUNDER, n = rounded - ROUNDER; \
        float##N r = x - n * QUARTER_1 - n * QUARTER_2 - n * QUARTER_3 - n * QUARTER_4; \
        *quarters = as_uint##N(rounded); \
        if (any(as_int(NEAR) - 1 - as_int##N(x))) { \
            uint##N far_quarters; \
            float##N far = reduce_far(x, &far_quarters); \
            *quarters = x < NEAR ? *quarters : far_quarters; \
            r = x < NEAR ? r : far; \
        } \
        return r; \
    } \
    \
    /* sin(r + quarters * pi/2) */ \
    static BUILTIN float##N sine(float##N r, uint##N quarters) \
    { \
        float##N z = r * r; \
        float##N s = -0x1.555546p-3f + z * (0x1.11075cp-7f + z * -0x1.994cfap-13f); \
        float##N c = 0x1.55554ap-5f + z * (-0x1.6c0c86p-10f + z * 0x1.9a00cep-16f); \
        float##N result = (quarters & 1) == 0 ? r + r * z * s : 1 + z * (-0.5f + z * c); \
        return as_float##N(as_uint##N(result) ^ (quarters & 2) << 30); \
    } \
    \
    BUILTIN float##N sin(float##N x) \
    { \
        uint##N quarters; \
        float##N r = reduce(x, &quarters); \
        return sine(r, quarters + (as_uint##N(x) >> 31 << 1)); \
    } \
    \
    BUILTIN float##N cos(float##N x) \
    { \
        uint##N quarters; \
        float##N r = reduce(x, &quarters); \
        return sine(r, quarters + 1); \
    } \
    \
    BUILTIN float##N tan(float##N x) { return sin(x) / cos(x); } \
    \
    EACH_WRITABLE_SPACE(SINCOS, N)

EACH_WIDTH(TRIGONOMETRY, )
