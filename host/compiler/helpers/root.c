// Square roots, correctly rounded. An approximation yields digits that are right or one short, and
// the low bits of their square tell which.

#include "machine.h"

// In fixed point, whose sums take one cycle. A name's suffix counts the bits after the point.
INLINED float sqrtf(float x)
{
    uint32_t bits = float_bits(x), odd = ~bits >> 23 & 1;
    // x is m, between 1 and 4, times a power of 4.
    uint32_t m_30 = (bits << 8 | 1u << 31) >> 1 << odd;
    float m = as_float((bits & 0x7fffff) + float_bits(1) + (odd << 23));
    // Between 1/2 and 1, a float is linear in its bits.
    uint32_t inverse_31 = (float_bits(rsqrsp(m)) - float_bits(0.25f)) << 7;

    // The root is estimate / sqrt(1 - e), here by its series.
    uint32_t estimate_29 = high_product(m_30, inverse_31);
    int32_t e_28 = (1 << 28) - high_product(estimate_29, inverse_31), e_36 = (uint32_t)e_28 << 8;
    int32_t series_31 = (1 << 30) + 3 * e_28 + 5 * (signed_high_product(e_36, e_36) >> 13);
    int32_t step_32 = signed_high_product(signed_high_product(estimate_29, e_36), series_31);
    uint32_t root_23 = (estimate_29 + (step_32 >> 3)) >> 6;
    root_23 += (int32_t)((m_30 << 16) - root_23 * root_23) > (int32_t)root_23;

    float ordinary = as_float((((bits >> 23) + 125) >> 1 << 23) + root_23);
    float special = rcpsp(rsqrsp(x));
    return bits - 0x00800000 < 0x7f000000 ? ordinary : special;
}

double sqrt(double x)
{
    const uint64_t offset = double_bits(1) - HIDDEN_BIT;
    int odd = ~biased_exponent(x) & 1;
    double m = as_double(offset + significand(x) + join(odd << 20, 0));

    // Goldschmidt's iteration.
    double inverse = rsqrdp(m), estimate = m * inverse, half_inverse = 0.5 * inverse;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        double error = 0.5 - estimate * half_inverse;
        estimate *= 1 + error;
        half_inverse *= 1 + error;
    }

    uint64_t root = double_bits(estimate) - offset;
    uint64_t square = significand(x) << DOUBLE_FRACTION_BITS << odd;
    int32_t half_inverse_31 = (high_word(double_bits(half_inverse)) - 0x3fc00000) << 9;
    root += signed_high_product(high_word(square - root * root), half_inverse_31) >> 19;
    root += (int64_t)(square - root * root) > (int64_t)root;

    double ordinary = assemble(0, (biased_exponent(x) + DOUBLE_BIAS) >> 1, root);
    double special = rcpdp(rsqrdp(x));
    return is_normal(x) && !sign_of(x) ? ordinary : special;
}
