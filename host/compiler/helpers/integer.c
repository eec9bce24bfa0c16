// Integer division, as a multiplication in double precision. Dividing by zero does not trap.

#include "machine.h"

// The quotient is (a + 1/2) / b - 1/2, rounded to nearest. That is never within 1/2b of a tie.
INLINED uint32_t __c6xabi_divu(uint32_t a, uint32_t b)
{
    // Next to 2^52, a double has an integer in its low word. That is quicker than a conversion.
    double divisor = as_double(double_bits(0x1p52) | b) - 0x1p52;
    double centred = (double)a + 0.5 - 0.5 * divisor;
    // Two factors of the reciprocal, to 2^-47, are ready sooner than their product.
    double estimate = rcpdp(divisor), near_one = divisor * estimate;
    double square = (1 - near_one) * (1 - near_one);
    double first = estimate * (2 - near_one), second = 1 + square + square * square;
    return double_bits(centred * first * second + 0x1.8p52);
}

PRIVATE uint32_t magnitude(int32_t x) { return x < 0 ? -(uint32_t)x : (uint32_t)x; }

INLINED int32_t __c6xabi_divi(int32_t a, int32_t b)
{
    uint32_t quotient = __c6xabi_divu(magnitude(a), magnitude(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}

INLINED uint32_t __c6xabi_remu(uint32_t a, uint32_t b) { return a - __c6xabi_divu(a, b) * b; }
INLINED int32_t __c6xabi_remi(int32_t a, int32_t b) { return a - (uint32_t)__c6xabi_divi(a, b) * b; }

// The quotient is in A4 and the remainder in A5.
uint64_t __c6xabi_divremu(uint32_t a, uint32_t b)
{
    return join(__c6xabi_remu(a, b), __c6xabi_divu(a, b));
}

uint64_t __c6xabi_divremi(int32_t a, int32_t b)
{
    return join(__c6xabi_remi(a, b), __c6xabi_divi(a, b));
}

__attribute__((noinline)) uint64_t __c6xabi_divull(uint64_t a, uint64_t b)
{
    // Being a little low, this never overshoots. It yields 46 bits of the quotient at a time.
    double scale = reciprocal(__c6xabi_fltulld(b)) * (1 - 0x1p-47);
    uint64_t most = __c6xabi_fixdull(__c6xabi_fltulld(a) * scale);
    a -= most * b;
    uint32_t more = (int32_t)(__c6xabi_fltulld(a) * scale);
    return most + more + (a - more * b >= b);
}

PRIVATE uint64_t long_magnitude(int64_t x) { return x < 0 ? -(uint64_t)x : (uint64_t)x; }

INLINED int64_t __c6xabi_divlli(int64_t a, int64_t b)
{
    uint64_t quotient = __c6xabi_divull(long_magnitude(a), long_magnitude(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}

INLINED uint64_t __c6xabi_remull(uint64_t a, uint64_t b) { return a - __c6xabi_divull(a, b) * b; }

INLINED int64_t __c6xabi_remlli(int64_t a, int64_t b)
{
    return a - (uint64_t)__c6xabi_divlli(a, b) * b;
}

// Only other compilers' code calls these.
uint64_t __c6xabi_mpyll(uint64_t a, uint64_t b) { return a * b; }
uint64_t __c6xabi_llshl(uint64_t a, uint32_t count) { return a << count; }
uint64_t __c6xabi_llshru(uint64_t a, uint32_t count) { return a >> count; }
int64_t __c6xabi_llshr(int64_t a, uint32_t count) { return a >> count; }
