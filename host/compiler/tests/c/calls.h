// What caller.c and callee.c share. Different compilers may build the two.

#include <stdarg.h>
#include <stdint.h>

struct three_bytes { uint8_t a, b, c; };
struct two_halves { int16_t a, b; };
struct six_bytes { int16_t a, b, c; };
struct two_words { int a; float b; };
struct one_double { double a; };
struct large { int64_t a; char b; int c[7]; };
struct mixed { char a; double b; unsigned c : 3, d : 20; short e; int64_t f; };

int narrow(int8_t, uint8_t, int16_t, uint16_t, _Bool);
int8_t narrow_result(int);
double wide(float, int64_t, double, int);
int64_t many(int, int64_t, int, int, double, int, int, int, int64_t, int, int8_t, int64_t, int16_t,
    float, uint8_t, int16_t, double, int);
int late_structures(int, int, int, int, int, int, int, int, int, int, struct three_bytes,
    struct two_halves, struct six_bytes, struct large, struct two_words);

struct three_bytes rotate_three(struct three_bytes);
struct two_halves swap_halves(struct two_halves);
struct six_bytes rotate_six(int, struct six_bytes);
struct two_words swap_words(struct two_words);
struct one_double halve(struct one_double);
struct large scribble(int, struct large);
_Complex float conjugate(_Complex float);
_Complex double conjugate_wide(_Complex double);
int sum_fields(const struct mixed *);

// Sums arguments whose kinds are i(nt), l(ong long), d(ouble), p(ointer) and s(truct large).
double sum(int scale, const char *kinds, ...);
double sum_list(const char *kinds, va_list);

int apply(int (*)(int, int64_t), int);
uint32_t crowded(uint32_t);

// These need helpers. The first keeps many values alive across their calls.
uint32_t divide(int, int, uint32_t, uint32_t);
int64_t divide_long(int64_t, int64_t);
double convert(double, float, int64_t);

extern int shared[3];
