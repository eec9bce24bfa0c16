#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

int errno;

int abs(int number) { return number < 0 ? -number : number; }
long labs(long number) { return abs(number); }
long long llabs(long long number) { return number < 0 ? -number : number; }
div_t div(int dividend, int divisor) { return (div_t){dividend / divisor, dividend % divisor}; }
ldiv_t ldiv(long dividend, long divisor) { return (ldiv_t){dividend / divisor, dividend % divisor}; }

static unsigned digit_value(char letter)
{
    return isdigit(letter) ? letter - '0' : isalpha(letter) ? tolower(letter) - 'a' + 10 : UINT_MAX;
}

static unsigned long long parse(const char *text, char **end, unsigned base, unsigned long long most, bool is_signed)
{
    const char *at = text;
    while (isspace(*at)) at++;
    bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    if ((base == 0 || base == 16) && at[0] == '0' && tolower(at[1]) == 'x' && isxdigit(at[2])) {
        at += 2;
        base = 16;
    } else if (base == 0) {
        base = *at == '0' ? 8 : 10;
    }
    const char *first = at;
    unsigned long long value = 0, limit = most + (is_signed && is_negative);
    bool fits = true;
    for (unsigned digit; (digit = digit_value(*at)) < base; at++) {
        fits &= value <= (limit - digit) / base;
        value = value * base + digit;
    }
    if (end) *end = (char *)(at == first ? text : at);
    if (!fits) {
        errno = ERANGE;
        return is_signed && is_negative ? -limit : limit;
    }
    return is_negative ? -value : value;
}

long strtol(const char *text, char **end, int base) { return parse(text, end, base, LONG_MAX, true); }
long long strtoll(const char *text, char **end, int base) { return parse(text, end, base, LLONG_MAX, true); }
unsigned long strtoul(const char *text, char **end, int base) { return parse(text, end, base, ULONG_MAX, false); }
unsigned long long strtoull(const char *text, char **end, int base) { return parse(text, end, base, ULLONG_MAX, false); }
int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }

// The generator that the C standard gives as its example.
static unsigned state = 1;

void srand(unsigned seed) { state = seed; }

int rand(void)
{
    state = state * 1103515245 + 12345;
    return state >> 16 & RAND_MAX;
}

typedef int Order(const void *, const void *);

void *bsearch(const void *key, const void *array, size_t count, size_t size, Order *order)
{
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        char *element = (char *)array + middle * size;
        int side = order(key, element);
        if (side == 0) return element;
        if (side < 0) high = middle;
        else low = middle + 1;
    }
    return NULL;
}

static void swap(char *first, char *second, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

static void sift_down(char *heap, size_t parent, size_t count, size_t size, Order *order)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && order(heap + child * size, heap + (child + 1) * size) < 0) child++;
        if (order(heap + parent * size, heap + child * size) >= 0) return;
        swap(heap + parent * size, heap + child * size, size);
    }
}

// Heapsort, whose stack does not grow with its input.
void qsort(void *array, size_t count, size_t size, Order *order)
{
    char *heap = array;
    for (size_t parent = count / 2; parent-- > 0;) sift_down(heap, parent, count, size, order);
    while (count-- > 1) {
        swap(heap, heap + count * size, size);
        sift_down(heap, 0, count, size, order);
    }
}
