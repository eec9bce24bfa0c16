// Instructions of the C66x, and the bits of floating-point numbers.
//
// The helpers count on rounding to nearest. As the hardware does, they take subnormal operands for
// zero and flush tiny results.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Such a helper has no branch, so that a loop which uses it can still be pipelined.
#define INLINED __attribute__((always_inline))
#define PRIVATE static inline INLINED
#define INSTRUCTION(name) __asm__("c66x." #name) __attribute__((const))

// Estimates, with a relative error below 2^-8 either way. Zeros and infinities come out exact.
float rcpsp(float) INSTRUCTION(rcpsp);
float rsqrsp(float) INSTRUCTION(rsqrsp);
double rcpdp(double) INSTRUCTION(rcpdp);
double rsqrdp(double) INSTRUCTION(rsqrdp);

#define REINTERPRET(name, To, From) \
    PRIVATE To name(From value) { return (union { From from; To to; }){value}.to; }

REINTERPRET(float_bits, uint32_t, float)
REINTERPRET(double_bits, uint64_t, double)
REINTERPRET(as_float, float, uint32_t)
REINTERPRET(as_double, double, uint64_t)

enum { DOUBLE_BIAS = 1023, DOUBLE_FRACTION_BITS = 52, DOUBLE_NOT_FINITE = 2047 };

#define DOUBLE_SIGN (UINT64_C(1) << 63)
#define HIDDEN_BIT (UINT64_C(1) << DOUBLE_FRACTION_BITS)

PRIVATE uint32_t high_word(uint64_t value) { return value >> 32; }
PRIVATE uint64_t join(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }
PRIVATE uint32_t high_product(uint32_t a, uint32_t b) { return (uint64_t)a * b >> 32; }
PRIVATE int32_t signed_high_product(int32_t a, int32_t b) { return (int64_t)a * b >> 32; }

PRIVATE uint64_t sign_of(double x) { return double_bits(x) & DOUBLE_SIGN; }
PRIVATE int biased_exponent(double x) { return high_word(double_bits(x)) << 1 >> 21; }
PRIVATE uint64_t significand(double x) { return (double_bits(x) & (HIDDEN_BIT - 1)) | HIDDEN_BIT; }
PRIVATE bool is_normal(double x) { return biased_exponent(x) - 1u < DOUBLE_NOT_FINITE - 1; }

// `digits` has its hidden bit. Rounding may have carried it to the next power of two.
PRIVATE double assemble(uint64_t sign, int exponent, uint64_t digits)
{
    uint64_t bits = join((exponent - 1u) << 20, 0) + digits;
    bits = exponent >= DOUBLE_NOT_FINITE ? DOUBLE_NOT_FINITE * HIDDEN_BIT : bits;
    return as_double(sign | (exponent + (int)(digits >> 53) <= 0 ? 0 : bits));
}

// 1/x within 2^-50, for x well inside the normal range. It depends on the divisor alone, so the
// optimiser can take it out of a loop.
PRIVATE double reciprocal(double x)
{
    double estimate = rcpdp(x), error = 1 - x * estimate, square = error * error;
    return estimate * (1 + error) * (1 + square) * (1 + square * square);
}

double __c6xabi_divd(double, double);
double __c6xabi_fltulld(uint64_t);
uint64_t __c6xabi_fixdull(double);
