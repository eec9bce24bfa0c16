// Loads and stores of `half`, in integer arithmetic without branches, since not every device has
// instructions for them and none has all four roundings.

#include "generic.h"

enum rounding { to_even, to_zero, up, down };

#define WIDEN(N, ...) \
    static BUILTIN float##N widen(ushort##N bits) \
    { \
        uint##N wide = convert_uint##N(bits), magnitude = wide & 0x7fff; \
        uint##N normal = (magnitude << 13) + ((127 - 15) << 23); \
        uint##N special = magnitude << 13 | 0x7f800000; \
        uint##N subnormal = as_uint##N(convert_float##N(as_int##N(magnitude)) * 0x1p-24f); \
        uint##N result = magnitude < 0x400 ? subnormal : magnitude < 0x7c00 ? normal : special; \
        return as_float##N(result | (wide & 0x8000) << 16); \
    }

EACH_WIDTH(WIDEN, )

// U is the unsigned type of F's size, FRACTION the bits of F's fraction, and BIAS its exponent's.
#define NARROW(N, F, U, FRACTION, BIAS) \
    static BUILTIN ushort##N narrow(F##N x, enum rounding mode) \
    { \
        const U one = 1, top = sizeof(U) * 8 - 1, infinity = (2 * BIAS + one) << FRACTION; \
        const U##N none = 0; \
        U##N sign = as_##U##N(x) >> top, magnitude = as_##U##N(x) & ~(one << top); \
        /* The exponent that half would have, plus BIAS - 15; then the bits that it has no room for. */ \
        U##N exponent = magnitude >> FRACTION; \
        U##N kept = clamp(exponent, (U)(BIAS - 14), (U)(BIAS + 16)); \
        U##N shift = FRACTION - 10 + min(sub_sat(kept, exponent), none + 13); \
        U##N fraction = magnitude & ((one << FRACTION) - 1); \
        U##N significand = fraction | min(exponent, one) << FRACTION; \
        U##N lost = ((none + 1) << shift) - 1; \
        U##N outward = mode == up ? sign ^ 1 : mode == down ? sign : none; \
        U##N push = mode == to_even ? (lost >> 1) + (significand >> shift & 1) : lost & -outward; \
        U##N rounded = ((kept - (BIAS - 14)) << 10) + ((significand + push) >> shift); \
        U##N largest = mode == to_even ? none + 0x7c00 : 0x7bff + outward; \
        U##N special = magnitude == infinity ? none + 0x7c00 : 0x7e00 | fraction >> (FRACTION - 10); \
        U##N result = magnitude < infinity ? min(rounded, largest) : special; \
        return convert_ushort##N(result | sign << 15); \
    }

EACH_WIDTH(NARROW, float, uint, 23, 127)
EACH_WIDTH(NARROW, double, ulong, 52, 1023)

// Without a width, these make the macros below serve scalars too.
#define vload(index, p) (p)[index]
#define vstore(value, index, p) (p)[index] = value

// STRIDE is in elements. The aligned functions leave a gap after a vector of three.
#define LOAD(SPACE, name, N, STRIDE) \
    BUILTIN float##N name##N(size_t index, const SPACE half *p) \
    { \
        return widen(vload##N(0, (const SPACE ushort *)p + index * (STRIDE))); \
    }

#define STORE(SPACE, name, N, STRIDE, F, suffix, mode) \
    BUILTIN void name##N##suffix(F##N value, size_t index, SPACE half *p) \
    { \
        vstore##N(narrow(value, mode), 0, (SPACE ushort *)p + index * (STRIDE)); \
    }

#define STORES(...) \
    EACH_WRITABLE_SPACE(STORE, __VA_ARGS__, , to_even) \
    EACH_WRITABLE_SPACE(STORE, __VA_ARGS__, _rte, to_even) \
    EACH_WRITABLE_SPACE(STORE, __VA_ARGS__, _rtz, to_zero) \
    EACH_WRITABLE_SPACE(STORE, __VA_ARGS__, _rtp, up) \
    EACH_WRITABLE_SPACE(STORE, __VA_ARGS__, _rtn, down)

#define FAMILY(load, store, N, STRIDE) \
    EACH_SPACE(LOAD, load, N, STRIDE) \
    STORES(store, N, STRIDE, float) \
    STORES(store, N, STRIDE, double)

#define VECTORS(N, ...) \
    FAMILY(vload_half, vstore_half, N, N) \
    FAMILY(vloada_half, vstorea_half, N, vec_step(float##N))

FAMILY(vload_half, vstore_half, , 1)
EACH_VECTOR_WIDTH(VECTORS, )
