// Between floating point and 64-bit integers. What does not fit saturates, and NaN gives zero.

#include "machine.h"

INLINED double __c6xabi_fltulld(uint64_t x) { return high_word(x) * 0x1p32 + (uint32_t)x; }
INLINED double __c6xabi_fltllid(int64_t x) { return (int32_t)high_word(x) * 0x1p32 + (uint32_t)x; }

// Folds the bits that a double may have no room for into one, so that only the narrowing rounds.
PRIVATE uint64_t shortened(uint64_t x, bool is_long)
{
    uint32_t low = x, folded = (low | ((low & 0x7ff) + 0x7ff)) & ~0x7ffu;
    return join(high_word(x), is_long ? folded : low);
}

INLINED float __c6xabi_fltullf(uint64_t x)
{
    return __c6xabi_fltulld(shortened(x, high_word(x) >= 1 << 21));
}

INLINED float __c6xabi_fltllif(int64_t x)
{
    return __c6xabi_fltllid(shortened(x, high_word(x) + (1 << 21) >= 1 << 22));
}

// The whole part of |x|, if that is below 2^64.
PRIVATE uint64_t whole_part(double x)
{
    int exponent = biased_exponent(x) - DOUBLE_BIAS;
    uint64_t whole = (double_bits(x) << 11 | DOUBLE_SIGN) >> (~exponent & 63);
    return exponent < 0 ? 0 : whole;
}

INLINED uint64_t __c6xabi_fixdull(double x)
{
    uint64_t whole = whole_part(x);
    whole = biased_exponent(x) >= DOUBLE_BIAS + 64 ? UINT64_MAX : whole;
    return x > 0 ? whole : 0;
}

INLINED int64_t __c6xabi_fixdlli(double x)
{
    uint64_t negative = (int64_t)double_bits(x) >> 63;
    uint64_t whole = (whole_part(x) ^ negative) - negative;
    whole = biased_exponent(x) >= DOUBLE_BIAS + 63 ? INT64_MAX ^ negative : whole;
    return x == x ? whole : 0;
}

INLINED uint64_t __c6xabi_fixfull(float x) { return __c6xabi_fixdull(x); }
INLINED int64_t __c6xabi_fixflli(float x) { return __c6xabi_fixdlli(x); }

// Only other compilers' code calls these.
uint32_t __c6xabi_fixfu(float x) { return x; }
uint32_t __c6xabi_fixdu(double x) { return x; }
