// Floating-point division, correctly rounded, and the remainder.

#include "machine.h"

// A quotient of floats is never within 2^-49 of a tie, and a double has range to spare.
INLINED float __c6xabi_divf(float a, float b)
{
    double refined = reciprocal(b), exact = rcpdp(b);
    bool ordinary = (float_bits(b) << 1) - 0x01000000 < 0xfe000000;
    return a * (ordinary ? refined : exact);
}

double __c6xabi_divd(double a, double b)
{
    const uint64_t one = double_bits(1), offset = one - HIDDEN_BIT;
    uint64_t dividend = significand(a), divisor = significand(b);
    // Doubling the dividend where it is the smaller puts the quotient between 1 and 2.
    bool doubled = dividend < divisor;
    double scale = reciprocal(as_double(offset + divisor));
    double estimate = as_double(offset + dividend + join(doubled << 20, 0)) * scale;
    uint64_t quotient = double_bits(estimate) - offset;

    // The remainder is small, so its low bits are all of it. A first step leaves the quotient
    // either right or one short.
    uint64_t rest = (dividend << DOUBLE_FRACTION_BITS << doubled) - quotient * divisor;
    int32_t scale_q30 = (high_word(double_bits(scale)) - high_word(double_bits(0.25))) << 9;
    int64_t step = signed_high_product(high_word(rest), scale_q30) >> 18;
    rest -= step * divisor;
    quotient += step + ((int64_t)rest > (int64_t)(divisor >> 1));

    int exponent = biased_exponent(a) - biased_exponent(b) + DOUBLE_BIAS - doubled;
    double ordinary = assemble(sign_of(a) ^ sign_of(b), exponent, quotient);
    double special = a * rcpdp(is_normal(b) ? as_double(sign_of(b) | one) : b);
    return is_normal(a) && is_normal(b) ? ordinary : special;
}

double fmod(double a, double b)
{
    if (biased_exponent(a) == DOUBLE_NOT_FINITE || b == 0 || b != b) return __builtin_nan("");
    if (__builtin_fabs(a) < __builtin_fabs(b)) return a;

    uint64_t rest = significand(a), divisor = significand(b);
    for (int steps = biased_exponent(a) - biased_exponent(b); steps > 0; steps--)
        rest = (rest >= divisor ? rest - divisor : rest) << 1;
    rest = rest >= divisor ? rest - divisor : rest;
    if (rest == 0) return as_double(sign_of(a));
    int shift = __builtin_clzll(rest) - __builtin_clzll(HIDDEN_BIT);
    return assemble(sign_of(a), biased_exponent(b) - shift, rest << shift);
}

INLINED float fmodf(float a, float b) { return fmod(a, b); }
