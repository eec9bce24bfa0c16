/* C as it is written for TI's compiler, and what OpenCL C lacks. Each function gives one number. */

#include <stdarg.h>

#define TURNS 4

far char odd = 1;
#pragma DATA_ALIGN(table, 256);
#pragma DATA_SECTION(table, ".mem_ddr")
far int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};

static int long_has_32_bits(int n) { return sizeof(long) + (n + 0xfffffffful < 10); }

static int pragmas_align(int n)
{
    static char before = 1;
#pragma DATA_ALIGN(inner, 64)
    static char inner[3] = {1};
    volatile unsigned addresses[] = {(unsigned)table, (unsigned)inner, (unsigned)&before, (unsigned)&odd};
    return (addresses[0] % 256 == 0) + (addresses[1] % 64 == 0);
}

#pragma FUNC_CANNOT_INLINE(sum)
static int sum(const int *restrict values, int count)
{
    int i, total = 0;
    _nassert((int)values % 8 == 0);
#pragma MUST_ITERATE(TURNS, , TURNS);
#pragma UNROLL(TURNS)
    for (i = 0; i < count; i++) total += values[i];
    return total;
}

static int loops_take_hints(int n) { return sum(table, n + 3); }
static int intrinsics_need_no_header(int n) { return _dotp2(_pack2(n, 2), _pack2(3, -4)); }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static int arrays_vary_in_length(int n)
{
    volatile int squares[n];
    for (int i = 0; i < n; i++) squares[i] = i * i;
    return squares[n - 1];
}

static double add_up(const char *kinds, ...)
{
    va_list values;
    double total = 0;
    va_start(values, kinds);
    for (; *kinds; kinds++)
        total += *kinds == 'i' ? va_arg(values, int) : *kinds == 'l' ? va_arg(values, long long) : va_arg(values, double);
    va_end(values);
    return total;
}

static int arguments_vary(int n) { return add_up("idild", n, 10.5, 100, 1000ll, 0.5f); }

int answer(int question, int n)
{
    static int (*const questions[])(int) = {long_has_32_bits, pragmas_align, loops_take_hints, intrinsics_need_no_header,
                                            fibonacci, arrays_vary_in_length, arguments_vary};
    return questions[question](n);
}
