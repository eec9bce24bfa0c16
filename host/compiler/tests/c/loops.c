// Loops that are pipelined, packed or rotated, at every count and alignment. Each is held against a
// copy whose memory is volatile, which rules out all that joins or reorders accesses.

#include "check.h"

#define LOOP(name, T, ...) \
    static __attribute__((noinline)) int name(T *out, const T *in, const T *other, int n) \
    { int sum = 0; __VA_ARGS__ return sum; } \
    static __attribute__((noinline)) int name##_apart(T *restrict out, const T *in, const T *other, int n) \
    { int sum = 0; __VA_ARGS__ return sum; } \
    static __attribute__((noinline, optnone)) int name##_plainly( \
        volatile T *out, const volatile T *in, const volatile T *other, int n) \
    { int sum = 0; __VA_ARGS__ return sum; }

#define EACH for (int i = 0; i < n; i++)
#define FOUR(step) EACH { int r[4]; step(0) step(1) step(2) step(3) STORE(0) STORE(1) STORE(2) STORE(3) }
#define STORE(k) out[4 * i + k] = r[k];
#define A(k) in[4 * i + k]
#define B(k) other[4 * i + k]
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))

typedef unsigned char byte;

#define COPY(k) r[k] = A(k + 1);
#define SHARPEN(k) r[k] = 3 * A(k + 1) - B(k) - B(k + 2); r[k] = LEAST(MOST(r[k], 0), 255);
#define EDGE(k) r[k] = __builtin_abs(A(k) - A(k + 3)) + (B(k + 1) >> 1); r[k] = LEAST(r[k], 255);
#define BLEND(k) r[k] = (77 * A(k) + 150 * A(k + 1) + 29 * A(k + 2) - 5 * B(k) + 3 * B(k + 2) + 1400) >> 9;
#define MIX(k) r[k] = MOST(A(k), B(k + 1)) + (A(k + 2) >> 3) ^ B(k) << 1;
#define SATURATE(k) r[k] = A(k) + B(k + 1); r[k] = LEAST(MOST(r[k], -32768), 32767);
#define SCALE(k) r[k] = A(k) * B(k + 1) >> 16;

LOOP(copy, byte, FOUR(COPY))
LOOP(sharpen, byte, FOUR(SHARPEN))
LOOP(edge, byte, FOUR(EDGE))
LOOP(blend, byte, FOUR(BLEND))
LOOP(byte_dot, byte, EACH sum += A(0) * B(1) + A(1) * B(2) + A(2) * B(3) + A(3) * B(4);)
LOOP(byte_order, byte, EACH sum ^= (unsigned)A(0) << 24 | A(1) << 16 | A(2) << 8 | A(3),
     sum ^= B(1) + (B(2) << 8) + (B(3) << 16) + ((unsigned)B(4) << 24);)
LOOP(mix, short, FOUR(MIX))
LOOP(saturate, short, FOUR(SATURATE))
LOOP(scale, short, FOUR(SCALE))
LOOP(dot, short, EACH sum += A(0) * B(0) + A(1) * B(1) + A(2) * B(2) + A(3) * B(3) + A(5) * B(7);)
LOOP(reversed_dot, short, EACH sum += A(0) * B(3) + A(1) * B(2) + A(2) * B(1) + A(3) * B(0) - 3 * A(4) + 9 * A(5);)
LOOP(pairs, int, EACH { int a = in[2 * i], b = in[2 * i + 1]; out[2 * i] = b ^ 5; out[2 * i + 1] = a ^ 9; })
LOOP(running, int, EACH out[i + 2] = (out[i] >> 1) + (in[i] >> 2);)
LOOP(downwards, int, for (int i = 3 * n; i > 1; i -= 3) out[i] = in[i - 1] < 0 ? other[i] : i;)
LOOP(strided, int, for (unsigned i = 1; i <= 2u * n; i += 4) sum ^= out[i] = in[i * (n & 3)];)
LOOP(late_use, int, EACH { unsigned x = in[i]; out[i] = (((x * x + 1) * x + 2) * x + 3) * x ^ x; })
LOOP(long_chain, int, unsigned h = 1; EACH out[i] = h = ((h * h + in[i]) * h + other[i]) * h * 77; sum = h;)
LOOP(search, int, while (sum < n && (in[sum] & 7) != 0) out[sum] = other[sum], sum++;)

enum { BYTES = 224, MOST_ROUNDS = 11 };
static _Alignas(8) byte source[BYTES], results[2][BYTES];

static void fill(byte *bytes, unsigned seed)
{
    for (int i = 0; i < BYTES; i++) bytes[i] = (seed = seed * 1664525 + 1013904223) >> 24;
}

// In the last case, the second input is the output itself.
#define COMPARE(name, T) \
    for (int n = 0; n <= MOST_ROUNDS; n++) \
        for (int shift = 0; shift < 8; shift++) { \
            int overlaps = shift == 7; \
            fill(source, n), fill(results[0], shift), fill(results[1], shift); \
            T *in = (T *)source + shift % 4, *first = (T *)results[0] + shift / 4, *second = (T *)results[1] + shift / 4; \
            int sum = overlaps ? name(first, in, first, n) : name##_apart(first, in, in + 8, n); \
            CHECK(sum == name##_plainly(second, in, overlaps ? second : in + 8, n)); \
            CHECK(__builtin_memcmp(results[0], results[1], BYTES) == 0); \
        }

// The sum that is compared never overflows, though the index wraps around.
static __attribute__((noinline)) int wrapping_rounds(int *out, int offset, int limit)
{
    int rounds = 0;
    unsigned index = 0;
    do out[rounds++ & 31] = index += 0x61c88647;
    while ((int)index + offset < limit);
    return rounds;
}

int least_halves(int, int) __asm__("c66x.min2"), most_halves(int, int) __asm__("c66x.max2");

// This is no clamp of a word to a byte.
static __attribute__((noinline)) void clamp_halves(byte *restrict out, const int *in, int n)
{
#define CLAMP(k) r[k] = most_halves(least_halves(A(k), 255), 0);
    FOUR(CLAMP)
}

int main(void)
{
    CHECK(wrapping_rounds((int *)source, HIDDEN(1), HIDDEN(2000000000)) == 17);
    static int halves[] = {0x10005, 0xffff, 7, 0x20001};
    clamp_halves(source, HIDDEN(&halves[0]), HIDDEN(1));
    CHECK(__builtin_memcmp(source, "\5\0\7\1", 4) == 0);
    COMPARE(copy, byte)
    COMPARE(sharpen, byte)
    COMPARE(edge, byte)
    COMPARE(blend, byte)
    COMPARE(byte_dot, byte)
    COMPARE(byte_order, byte)
    COMPARE(mix, short)
    COMPARE(saturate, short)
    COMPARE(scale, short)
    COMPARE(dot, short)
    COMPARE(reversed_dot, short)
    COMPARE(pairs, int)
    COMPARE(running, int)
    COMPARE(downwards, int)
    COMPARE(strided, int)
    COMPARE(late_use, int)
    COMPARE(long_chain, int)
    COMPARE(search, int)
    return 0;
}
