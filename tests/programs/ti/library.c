/* Describes what the C library does. The host's must say the same. */

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAY(...) (at += sprintf(at, __VA_ARGS__), *at++ = '\n')

static int ascending(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }

static char *formats(char *at)
{
    static const char *integers[] = {"%d", "%+5d", "%-5d|", "%05d", "% .3d", "%.0d", "%#x", "%#o", "%8.4X", "%hhd", "%hu"};
    static const char *reals[] = {"%f", "%.0f", "%+012.2f", "%e", "%-12.0E|", "%g", "%#.3g", "%.17g", "%G"};
    static const double values[] = {0, -0.0, 0.5, 1.5, 2.5, 2.675, -99999.95, 999999.5, 1e-5, 0.0001, 0x1p70, 1e-110, INFINITY};
    for (int i = 0; i < sizeof integers / sizeof *integers; i++)
        for (int value = -300; value <= 600; value += 300) SAY(integers[i], value);
    for (int i = 0; i < sizeof reals / sizeof *reals; i++)
        for (int j = 0; j < sizeof values / sizeof *values; j++) SAY(reals[i], values[j]);
    SAY("%d %lld %llx %c%%%-3c|%.2s|%*s|%.*f", 1, -(1ll << 62), ~0ull, 'a', 'b', "three", 5, "one", 1, 0.25);
    char cut[4];
    int wanted = snprintf(cut, sizeof cut, "%d", 123456);
    SAY("%d %s", wanted, cut);
    return at;
}

static char *strings(char *at)
{
    char text[16];
    strncat(strcat(strcpy(text, "ab"), "cab"), "defg", 2);
    SAY("%s %d %s %s %s", text, (int)strlen(text), strchr(text, 'b'), strrchr(text, 'b'), strstr(text, "abd"));
    SAY("%d %d %s %d", (int)strspn(text, "ba"), (int)strcspn(text, "ed"), strpbrk(text, "xc"), !strstr(text, "x"));
    SAY("%d %d %d %d", strcmp("a", "ab") < 0, strcmp("\xff", "a") > 0, !strncmp("ax", "ay", 1), memcmp("\0a", "\0b", 2) < 0);
    memmove(text + 1, text, 4);
    SAY("%s", (char *)memset(text, '-', 1));
    strncpy(text, "z", 3);
    SAY("%d %d %c", text[1], text[2], text[3]);
    int (*classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int i = 0; i < sizeof classes / sizeof *classes; i++) {
        int sum = 0;
        for (int letter = EOF; letter < 256; letter++) sum += classes[i](letter) ? toupper(letter) + tolower(letter) : 0;
        SAY("%d", sum);
    }
    return at;
}

static char *numbers(char *at)
{
    static const char *texts[] = {" -12x", "0x1F", "0xg", "017", "+", "9223372036854775808", "-9223372036854775808"};
    for (int i = 0; i < sizeof texts / sizeof *texts; i++) {
        char *end;
        errno = 0;
        long long value = strtoll(texts[i], &end, 0);
        SAY("%lld [%s] %d", value, end, errno == ERANGE);
    }
    SAY("%d %d %d %lld", atoi("42"), abs(-3), div(-7, 2).rem, llabs(-5));
    int sorted[40], key = 21, exponent;
    for (int i = 0; i < 40; i++) sorted[i] = i * 7 % 41;
    qsort(sorted, 40, sizeof *sorted, ascending);
    for (int i = 0; i < 40; i++) SAY("%d", sorted[i]);
    SAY("%d", (int)((int *)bsearch(&key, sorted, 40, sizeof key, ascending) - sorted));
    volatile double x = 2.75;
    SAY("%.4f %.4f %.10f %.10f", sinf(x), sqrtf(x), pow(x, 1.5), log(x));
    SAY("%g %g %g %d %d", floorf(x), fmod(x, 2), fabs(-x), (int)lround(x), isnan(x));
    double fraction = frexp(x, &exponent);
    SAY("%g %d", fraction, exponent);
    return at;
}

void describe(char *text) { *numbers(strings(formats(text))) = 0; }

#ifndef _TMS320C6X
int main(void)
{
    static char text[1 << 14];
    describe(text);
    fputs(text, stdout);
}
#endif
