// Multiplying and adding with a single rounding, and powers by multiplying.

#include "machine.h"

PRIVATE double lost_in_sum(double a, double b)
{
    double sum = a + b, share = sum - a;
    return (a - (sum - share)) + (b - share);
}

// The product is exact in a double. An inexact sum is made odd, so that it cannot pass for a tie.
INLINED float fmaf(float a, float b, float c)
{
    double product = (double)a * b, sum = product + c, lost = lost_in_sum(product, c);
    uint64_t odd = (double_bits(sum) - ((double_bits(sum) ^ double_bits(lost)) >> 63)) | 1;
    return is_normal(lost) ? as_double(odd) : sum;
}

// The leading 26 bits, rounded so that the rest has no more than 26 either.
PRIVATE double leading_half(double x) { return as_double((double_bits(x) + (1 << 26)) >> 27 << 27); }

// For the built-ins, which need `fma` only to be exact where terms cancel. Every part of the product
// and of the sum is found, and those that were lost are added last.
double __sidecore_nearly_fma(double a, double b, double c)
{
    double a1 = leading_half(a), a0 = a - a1, b1 = leading_half(b), b0 = b - b1;
    double product = a * b, sum = product + c;
    double lost = a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0 + lost_in_sum(product, c);
    return is_normal(lost) ? sum + lost : sum;
}

typedef struct {
    uint64_t high, low;
} wide;

PRIVATE wide wide_product(uint64_t a, uint64_t b)
{
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    // Both factors are below 2^63, so this does not overflow.
    uint64_t middle = a1 * b0 + a0 * b1 + (a0 * b0 >> 32);
    return (wide){a1 * b1 + (middle >> 32), join(middle, a0 * b0)};
}

PRIVATE wide wide_sum(wide a, wide b)
{
    return (wide){a.high + b.high + (a.low + b.low < a.low), a.low + b.low};
}

PRIVATE wide pick(bool first, wide a, wide b)
{
    return (wide){first ? a.high : b.high, first ? a.low : b.low};
}

PRIVATE wide negated_if(bool condition, wide a)
{
    return pick(condition, (wide){~a.high + (a.low == 0), -a.low}, a);
}

// The lowest bit stands for all that is shifted out.
PRIVATE wide shifted_right(wide a, int count)
{
    if (count >= 64) a = (wide){0, a.high | (a.low != 0)};
    count = count >= 127 ? 63 : count & 63;
    bool inexact = a.low << 1 << (63 - count) != 0;
    return (wide){a.high >> count, a.high << 1 << (63 - count) | a.low >> count | inexact};
}

// Bit 124 of `a`, which is not zero, has the given exponent.
PRIVATE double rounded(uint64_t sign, int exponent, wide a)
{
    if (a.high == 0) {
        a = (wide){a.low, 0};
        exponent -= 64;
    }
    int zeros = __builtin_clzll(a.high);
    uint64_t top = a.high << zeros | a.low >> 1 >> (63 - zeros) | (a.low << zeros != 0);
    uint64_t digits = top >> 11;
    digits += (top & 0x7ff) + (digits & 1) > 0x400;
    return assemble(sign, exponent + 3 - zeros, digits);
}

double fma(double a, double b, double c)
{
    if (!is_normal(a) || !is_normal(b)) return a * b + c;
    if (!is_normal(c)) return biased_exponent(c) ? c : a * b;

    // Each term's low 20 bits are zero. So if a shift loses any, little can cancel.
    wide product = wide_product(significand(a) << 10, significand(b) << 10);
    wide addend = {significand(c) << 8, 0};
    int exponent = biased_exponent(a) + biased_exponent(b) - DOUBLE_BIAS;
    int lead = exponent - biased_exponent(c);
    uint64_t sign = sign_of(a) ^ sign_of(b);
    bool opposed = sign != sign_of(c), swapped = lead < 0;

    wide trailing = shifted_right(pick(swapped, product, addend), swapped ? -lead : lead);
    wide sum = wide_sum(pick(swapped, addend, product), negated_if(opposed, trailing));
    if ((sum.high | sum.low) == 0) return 0;
    bool negative = sum.high >> 63;
    sign = (swapped ? sign_of(c) : sign) ^ (sum.high & DOUBLE_SIGN);
    return rounded(sign, swapped ? biased_exponent(c) : exponent, negated_if(negative, sum));
}

double __powidf2(double x, int32_t n)
{
    double power = 1;
    for (uint32_t bits = n < 0 ? -(uint32_t)n : (uint32_t)n; bits != 0; bits >>= 1, x *= x)
        power = bits & 1 ? power * x : power;
    return n < 0 ? __c6xabi_divd(1, power) : power;
}

INLINED float __powisf2(float x, int32_t n) { return __powidf2(x, n); }
