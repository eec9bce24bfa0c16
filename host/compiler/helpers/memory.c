// Copying, filling and comparing memory, 64 bits at a time. No byte outside the range is touched,
// since it may be another core's.

#include "machine.h"

#define LOOSE __attribute__((may_alias, aligned(1)))
typedef uint64_t __attribute__((may_alias)) aligned_64;
typedef uint64_t LOOSE loose_64;
typedef uint32_t LOOSE loose_32;
typedef uint16_t LOOSE loose_16;

enum { BLOCK = 32 };

PRIVATE bool is_aligned(const void *p) { return (uintptr_t)p % 8 == 0; }

// Loads all before it stores any, so the ranges may overlap.
#define MOVE_BLOCK(T, to, from) \
    do { \
        const T *in = (const T *)(from); \
        T *out = (T *)(to), a = in[0], b = in[1], c = in[2], d = in[3]; \
        out[0] = a, out[1] = b, out[2] = c, out[3] = d; \
    } while (0)

// Calls F with each type for which less than a block of `size` bytes has a piece.
#define EACH_PIECE(size, F) \
    if (size & 16) { F(loose_64); F(loose_64); } \
    if (size & 8) { F(loose_64); } \
    if (size & 4) { F(loose_32); } \
    if (size & 2) { F(loose_16); } \
    if (size & 1) { F(uint8_t); }

#define MOVE_UP(T) *(T *)to = *(const T *)from, to += sizeof(T), from += sizeof(T)
#define MOVE_DOWN(T) to -= sizeof(T), from -= sizeof(T), *(T *)to = *(const T *)from
#define FILL(T) *(T *)to = pattern, to += sizeof(T)

PRIVATE void move_upwards(uint8_t *to, const uint8_t *from, size_t size)
{
    // Two aligned accesses fit in a cycle, but only one of another kind.
    if (is_aligned(to) && is_aligned(from))
        for (size_t n = size / BLOCK; n > 0; n--, to += BLOCK, from += BLOCK)
            MOVE_BLOCK(aligned_64, to, from);
    else
        for (size_t n = size / BLOCK; n > 0; n--, to += BLOCK, from += BLOCK)
            MOVE_BLOCK(loose_64, to, from);
    EACH_PIECE(size, MOVE_UP)
}

PRIVATE void copy(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
    move_upwards(to, from, size);
}

// LLVM copies an object onto itself, too.
__attribute__((noinline)) void *memcpy(void *to, const void *from, size_t size)
{
    copy(to, from, to == from ? 0 : size);
    return to;
}

void *memmove(void *target, const void *source, size_t size)
{
    uint8_t *to = target;
    const uint8_t *from = source;
    uintptr_t ahead = (uintptr_t)to - (uintptr_t)from;
    if (ahead >= size && -ahead >= size) return memcpy(to, from, size);
    if (ahead >= size) {
        move_upwards(to, from, size);
        return target;
    }
    to += size, from += size;
    for (size_t n = size / BLOCK; n > 0; n--) {
        to -= BLOCK, from -= BLOCK;
        MOVE_BLOCK(loose_64, to, from);
    }
    EACH_PIECE(size, MOVE_DOWN)
    return target;
}

void *memset(void *target, int byte, size_t size)
{
    uint8_t *to = target;
    uint32_t word = (uint8_t)byte * 0x01010101u;
    uint64_t pattern = join(word, word);
    if (size >= 2 * BLOCK) {
        size_t head = -(uintptr_t)to % 8;
        *(loose_64 *)to = pattern;
        to += head, size -= head;
        for (size_t n = size / BLOCK; n > 0; n--) {
            FILL(aligned_64), FILL(aligned_64), FILL(aligned_64), FILL(aligned_64);
        }
    } else if (size >= BLOCK) {
        FILL(loose_64), FILL(loose_64), FILL(loose_64), FILL(loose_64);
    }
    EACH_PIECE(size, FILL)
    return target;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *a = left, *b = right;
    for (; size >= 8 && *(const loose_64 *)a == *(const loose_64 *)b; size -= 8) a += 8, b += 8;
    for (; size > 0; size--, a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

INLINED int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

// Only other compilers' code calls these, to assign structures of whole words.
void __c6xabi_strasgi(uint32_t *to, const uint32_t *from, uint32_t size)
{
    for (uint32_t i = 0; i < size / 4; i++) to[i] = from[i];
}

void __c6xabi_strasgi_64plus(uint32_t *to, const uint32_t *from, uint32_t size)
{
    __c6xabi_strasgi(to, from, size);
}
