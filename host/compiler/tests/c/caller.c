#include "calls.h"
#include "check.h"

static int callback(int a, int64_t b) { return a + (b >> 38); }

static double forward(const char *kinds, ...)
{
    va_list list;
    va_start(list, kinds);
    double total = sum_list(kinds, list);
    va_end(list);
    return total;
}

int main(void)
{
    CHECK(narrow(HIDDEN(0x1ff), HIDDEN(0x1fe), HIDDEN(0x1fffd), HIDDEN(-4), 1) == 65783);
    CHECK(narrow_result(0x180) == -128);
    CHECK(wide(0.5f, 3ll << 32, 1.25, 2) == 2.25);
    CHECK(many(1, 1ll << 33, 1, 1, 1, 1, 1, 1, 1, 1, -1, 1ll << 40, -2, 3, 255, -4, 5, 6)
        == (2ll << 33) + (12ll << 40) + 53 - 11 - 26 + 42 + 3825 - 64 + 85 + 108);

    struct three_bytes three = rotate_three((struct three_bytes){1, 2, 3});
    CHECK(three.a == 2 && three.b == 3 && three.c == 1);
    struct two_halves halves = swap_halves((struct two_halves){2, -1});
    CHECK(halves.a == -1 && halves.b == 2);
    struct six_bytes six = rotate_six(2, (struct six_bytes){1, -2, 3});
    CHECK(six.a == -2 && six.b == 3 && six.c == 3);
    struct two_words words = swap_words((struct two_words){7, 5});
    CHECK(words.a == 5 && words.b == 7);
    CHECK(halve((struct one_double){3}).a == 1.5);
    CHECK(conjugate(1.0f + 2.0if) == 1.0f - 2.0if);
    CHECK(conjugate_wide(1.0 + 2.0i) == 1.0 - 2.0i);
    CHECK(sum_fields(&(struct mixed){-1, 20, 5, 300000, -4, 4000}) == 304020);

    struct large original = {1ll << 50, 9, {1, 2, 3, 4, 5, 6, 4}}, copy = scribble(2, original);
    CHECK(copy.a == 1ll << 50 && copy.b == 10 && copy.c[2] == 9 && copy.c[6] == 4);
    CHECK(original.b == 9 && original.c[2] == 3);
    original = scribble(0, original);
    CHECK(original.b == 10 && original.c[0] == 9);
    CHECK(late_structures(0, 0, 0, 0, 0, 0, 0, 0, 0, 7, three, halves, six, copy, words) == 543217);

    CHECK(sum(2, "") == 0);
    CHECK(sum(2, "ildpsid", 1, 1ll << 35, 0.5f, &shared[2], copy, -7, 0.25) == 0x1p36 + 3.5);
    CHECK(forward("dil", 0.5, 2, -1ll) == 1.5);

    CHECK(apply(callback, 10) == 13);
    uint32_t a = HIDDEN(1), b = HIDDEN(2), c = HIDDEN(3), d = HIDDEN(4), e = HIDDEN(5);
    uint32_t f = HIDDEN(6), g = HIDDEN(7), h = HIDDEN(8), i = HIDDEN(9), j = HIDDEN(10);
    CHECK(crowded(5) == 5);
    CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5);
    CHECK(f == 6 && g == 7 && h == 8 && i == 9 && j == 10);

    CHECK(divide(-17, 5, 4000000001u, 1000000000) == -3 - 20 + 400 + 1000 - 50000 + 500000);
    CHECK(divide_long(-7000000000123, 1000000000) == -7000000 + 123);
    CHECK(convert(1e12, 16, 4) == 62500000000 + 4 + 4 + 4);
    return 0;
}
