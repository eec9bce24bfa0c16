// vloadN and vstoreN, which need no more alignment than one element has.

#include "generic.h"

#define LOAD(SPACE, N, T) \
    BUILTIN T##N vload##N(size_t index, const SPACE T *p) \
    { \
        return ((const SPACE loose_##T##N *)p)[index]; \
    }

#define STORE(SPACE, N, T) \
    BUILTIN void vstore##N(T##N value, size_t index, SPACE T *p) \
    { \
        ((SPACE loose_##T##N *)p)[index] = value; \
    }

#define WHOLE(N, T) \
    typedef T##N loose_##T##N __attribute__((aligned(sizeof(T)))); \
    EACH_SPACE(LOAD, N, T) \
    EACH_WRITABLE_SPACE(STORE, N, T)

// The type of three elements has room for a fourth, which these must not touch.
#define LOAD_THREE(SPACE, T) \
    BUILTIN T##3 vload3(size_t index, const SPACE T *p) \
    { \
        p += index * 3; \
        return (T##3)(p[0], p[1], p[2]); \
    }

#define STORE_THREE(SPACE, T) \
    BUILTIN void vstore3(T##3 value, size_t index, SPACE T *p) \
    { \
        p += index * 3; \
        p[0] = value.x; \
        p[1] = value.y; \
        p[2] = value.z; \
    }

#define ALL(T, ...) \
    WHOLE(2, T) WHOLE(4, T) WHOLE(8, T) WHOLE(16, T) \
    EACH_SPACE(LOAD_THREE, T) \
    EACH_WRITABLE_SPACE(STORE_THREE, T)

EACH_TYPE(ALL, )
