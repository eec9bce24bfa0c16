// libclc's `mad_sat` for `long` overflows a signed product, and the optimiser takes it at its word.

#include "generic.h"

// The sum is formed in 128 bits, and fits if the high half only repeats the low half's sign.
#define MAD_SAT(N, ...) \
    BUILTIN long##N mad_sat(long##N a, long##N b, long##N c) \
    { \
        ulong##N product = as_ulong##N(a) * as_ulong##N(b), sum = product + as_ulong##N(c); \
        long##N carry = as_long##N(hadd(product, as_ulong##N(c)) >> 63); \
        long##N low = as_long##N(sum), high = mul_hi(a, b) + (c >> 63) + carry; \
        return high == low >> 63 ? low : (high >> 63) ^ LONG_MAX; \
    }

EACH_WIDTH(MAD_SAT, )
