// The intrinsics' portable definitions take whatever types say best what the bits mean. Callers
// may declare others of the same sizes.
//
// One that works on a register pair is defined by the one for a word. So it takes two instructions
// on the C66x if its own is not proven.

#define PAIRED(name, single, T) \
    uint2 name(uint2 a, uint2 b) \
    { \
        return (uint2)(as_uint(single(as_##T(a.x), as_##T(b.x))), \
                       as_uint(single(as_##T(a.y), as_##T(b.y)))); \
    }

#define PAIRED_SHIFT(name, single, T) \
    uint2 name(uint2 a, uint count) \
    { \
        return (uint2)(as_uint(single(as_##T(a.x), count)), as_uint(single(as_##T(a.y), count))); \
    }

// Comparisons give a bit for each of a word's N lanes, and expansions take them.
#define PAIRED_COMPARISON(name, single, T, N) \
    uint name(uint2 a, uint2 b) \
    { \
        return single(as_##T(a.x), as_##T(b.x)) | single(as_##T(a.y), as_##T(b.y)) << N; \
    }

#define PAIRED_EXPANSION(name, single, N) \
    uint2 name(uint bits) { return (uint2)(as_uint(single(bits)), as_uint(single(bits >> N))); }

// For results of 128 bits.
#define PAIRED_PRODUCT(name, single, A, B) \
    uint4 name(uint2 a, uint2 b) \
    { \
        return (uint4)(as_uint2(single(as_##A(a.x), as_##B(b.x))), \
                       as_uint2(single(as_##A(a.y), as_##B(b.y)))); \
    }
