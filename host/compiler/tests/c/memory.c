// The memory helpers, at each size and alignment, against loops over bytes.

#include "check.h"

enum { ROOM = 176, MOST = 110, START = 32 };

static unsigned char actual[ROOM] __attribute__((aligned(8))), other[ROOM] __attribute__((aligned(8)));
static volatile unsigned char expected[ROOM];

static void reset(void)
{
    for (int i = 0; i < ROOM; i++) actual[i] = expected[i] = i, other[i] = ~i;
}

static int is_as_expected(void)
{
    for (int i = 0; i < ROOM; i++)
        if (actual[i] != expected[i]) return 0;
    return 1;
}

int main(void)
{
    for (int size = 0; size <= MOST; size++) {
        for (int to = START; to < START + 8; to += size % 3 + 1) {
            reset();
            for (int i = 0; i < size; i++) expected[to + i] = 0xa5;
            __builtin_memset(actual + to, HIDDEN(0x1a5), HIDDEN(size));
            CHECK(is_as_expected());

            for (int from = 0; from < 2 * START; from += from % 2 ? 13 : 11) {
                reset();
                for (int i = 0; i < size; i++) expected[to + i] = ~(from + i);
                __builtin_memcpy(actual + to, other + from, HIDDEN(size));
                CHECK(is_as_expected());

                CHECK(__builtin_memcmp(actual + to, other + from, HIDDEN(size)) == 0);
                int changed = size - 1 - size * from / (2 * START);
                if (size > 0) {
                    int was_high = (actual[to + changed] ^= 0x80) < 0x80;
                    int order = __builtin_memcmp(actual + to, other + from, HIDDEN(size));
                    CHECK(was_high ? order < 0 : order > 0);
                }

                reset();
                for (int i = 0; i < size; i++) expected[to + i] = from + i;
                __builtin_memmove(actual + to, actual + from, HIDDEN(size));
                CHECK(is_as_expected());
            }
        }
    }
    return 0;
}
