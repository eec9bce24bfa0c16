#include "calls.h"

int shared[3] = {1, 2, 3};

int narrow(int8_t a, uint8_t b, int16_t c, uint16_t d, _Bool e) { return a + b + c + d + e; }
int8_t narrow_result(int a) { return a; }
double wide(float a, int64_t b, double c, int d) { return a + (int)(b >> 32) * c - d; }

int64_t many(int a, int64_t b, int c, int d, double e, int f, int g, int h, int64_t i, int j,
    int8_t k, int64_t l, int16_t m, float n, uint8_t o, int16_t p, double q, int r)
{
    int64_t all[] = {a, b, c, d, (int)e, f, g, h, i, j, k, l, m, (int)n, o, p, (int)q, r}, sum = 0;
    for (int at = 0; at < 18; at++) sum += (at + 1) * all[at];
    return sum;
}

int late_structures(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
    struct three_bytes k, struct two_halves l, struct six_bytes m, struct large n, struct two_words o)
{
    return j + 10 * k.c + 100 * l.b + 1000 * m.c + 10000 * n.c[6] + 100000 * o.a;
}

struct three_bytes rotate_three(struct three_bytes x) { return (struct three_bytes){x.b, x.c, x.a}; }
struct two_halves swap_halves(struct two_halves x) { return (struct two_halves){x.b, x.a}; }
struct six_bytes rotate_six(int n, struct six_bytes x) { return (struct six_bytes){x.b, x.c, x.a + n}; }
struct two_words swap_words(struct two_words x) { return (struct two_words){x.b, x.a}; }
struct one_double halve(struct one_double x) { return (struct one_double){x.a / 2}; }
_Complex float conjugate(_Complex float x) { return ~x; }
_Complex double conjugate_wide(_Complex double x) { return ~x; }
int sum_fields(const struct mixed *x) { return x->a + (int)x->b + x->c + x->d + x->e + x->f; }

struct large scribble(int at, struct large x)
{
    x.c[at] = x.b++;
    return x;
}

double sum_list(const char *kinds, va_list list)
{
    double total = 0;
    for (; *kinds; kinds++) {
        switch (*kinds) {
        case 'i': total += va_arg(list, int); break;
        case 'l': total += va_arg(list, int64_t); break;
        case 'd': total += va_arg(list, double); break;
        case 'p': total += *va_arg(list, int *); break;
        case 's': total += va_arg(list, struct large).c[6]; break;
        }
    }
    return total;
}

double sum(int scale, const char *kinds, ...)
{
    va_list list;
    va_start(list, kinds);
    double total = sum_list(kinds, list);
    va_end(list);
    return scale * total;
}

int apply(int (*function)(int, int64_t), int x) { return function(x, 1ll << 40) - function(1, 0); }

#define EACH_OF_8(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define EACH(F) EACH_OF_8(F, 1) EACH_OF_8(F, 2) EACH_OF_8(F, 3) EACH_OF_8(F, 4) \
    EACH_OF_8(F, 5) EACH_OF_8(F, 6) EACH_OF_8(F, 7)
#define LOAD(n) source = n; uint32_t v##n = source;
#define COMPARE(n) sink = v##n; wrong |= v##n ^ n;

static volatile uint32_t source, sink;

// Uses every register.
uint32_t crowded(uint32_t x)
{
    uint32_t wrong = 0;
    EACH(LOAD) EACH(COMPARE)
    return x + wrong;
}

uint32_t divide(int a, int b, uint32_t c, uint32_t d)
{
    volatile int x = a, y = b;
    volatile uint32_t u = c, v = d;
    uint32_t wrong = 0;
    EACH(LOAD)
    sink = x / y;
    sink += 10 * (x % y);
    sink += 100 * (u / v);
    sink += 1000 * (u % v);
    a = x, b = y, c = u, d = v;
    uint32_t all = sink + 10000 * (a / b + a % b) + 100000 * (c / d + c % d);
    EACH(COMPARE)
    return all + wrong;
}

int64_t divide_long(int64_t a, int64_t b) { return a / b * 1000 + (uint64_t)-a % b; }

double convert(double a, float b, int64_t c)
{
    return (int64_t)(a / b) + (uint32_t)(b / (float)c) + (double)c + __builtin_sqrtf(b);
}
