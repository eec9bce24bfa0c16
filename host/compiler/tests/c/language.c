// What C has and kernels lack: recursion, pointers to functions, variables with addresses in them.

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "check.h"

#if !defined _TMS320C6600 || defined __wasm__ || defined __SIZEOF_INT128__
#error "these are not the C66x's macros"
#endif

_Static_assert(sizeof(long) == 4 && sizeof(void *) == 4 && sizeof(long double) == 8, "");
_Static_assert(offsetof(struct { char a; int64_t b; }, b) == 8 && CHAR_MIN < 0, "");

static int ackermann(int m, int n)
{
    return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

static int difference(int a, int b) { return a - b; }

struct node {
    struct node *next;
    const char *name;
    int (*function)(int, int);
};

struct node ring[] = {{ring + 1, "first", ackermann}, {ring, &"a second"[2], difference}};

static int triangle(int count)
{
    volatile int values[count];
    for (int i = 0; i < count; i++) values[i] = i + 1;
    int sum = 0;
    for (int i = 0; i < count; i++) sum += values[i];
    return sum;
}

static int next_ticket(void)
{
    static int issued;
    return ++issued;
}

struct __attribute__((packed)) record {
    char tag;
    int64_t value;
    int flag : 3, count : 21;
};

static int interpret(const char *code)
{
    static void *const steps[] = {&&stop, &&increment, &&twice};
    int value = 0;
    goto *steps[*code++];
increment:
    value++;
    goto *steps[*code++];
twice:
    value *= 2;
    goto *steps[*code++];
stop:
    return value;
}

// A program's own function is used in place of the helper of that name, but only by the program.
__attribute__((noinline)) static int sqrtf(int a, int b) { return a + b; }

int main(void)
{
    struct node *node = HIDDEN(&ring[0]);
    CHECK(node->function(2, 3) == 9 && node->next->function(2, 3) == -1);
    CHECK(node->next->name[0] == 's' && node->next->next == node);
    CHECK(triangle(HIDDEN(100)) == 5050);
    CHECK(next_ticket() == 1 && next_ticket() == 2);

    volatile struct record record = {'r', -(1ll << 40), -2, 1 << 19};
    record.count -= 1, record.value += 5;
    CHECK(record.value == 5 - (1ll << 40) && record.flag == -2 && record.count == (1 << 19) - 1);
    CHECK(sqrtf(HIDDEN(2), 3) == 5 && __builtin_elementwise_sqrt(HIDDEN(6.25f)) == 2.5f);
    CHECK(interpret(HIDDEN(&"\1\2\2\1"[0])) == 5);

    int a = 1, b;
    __asm__("" : "+r"(a), "=r"(b) : "1"(7));
    CHECK(a == 1 && b == 7);

    CHECK(HIDDEN(-5.0 + 10.0i) / HIDDEN(1.0 + 2.0i) == 3.0 + 4.0i);
    _Complex float infinity = __builtin_complex(__builtin_inff(), __builtin_nanf(""));
    CHECK(__builtin_isinf(__imag__(HIDDEN(infinity) * HIDDEN(2.0if))));
    CHECK(HIDDEN(1.0f + 1.0if) / HIDDEN(infinity) == 0);
    return 0;
}
