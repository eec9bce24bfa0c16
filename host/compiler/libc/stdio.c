#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define WITH_ARGUMENTS_AFTER(last, call) \
    va_list arguments; \
    va_start(arguments, last); \
    int result = call; \
    va_end(arguments); \
    return result

// C's `printf` is renamed to this, since OpenCL C has one too.
int __c_printf(const char *format, ...) { WITH_ARGUMENTS_AFTER(format, vprintf(format, arguments)); }

int fprintf(FILE *stream, const char *format, ...) { WITH_ARGUMENTS_AFTER(format, vprintf(format, arguments)); }
int vfprintf(FILE *stream, const char *format, va_list arguments) { return vprintf(format, arguments); }
int fputc(int letter, FILE *stream) { return putchar(letter); }
int fputs(const char *text, FILE *stream) { return __c_printf("%s", text); }
int fflush(FILE *stream) { return 0; }

int vsprintf(char *to, const char *format, va_list arguments) { return vsnprintf(to, INT_MAX, format, arguments); }
int sprintf(char *to, const char *format, ...) { WITH_ARGUMENTS_AFTER(format, vsprintf(to, format, arguments)); }

int snprintf(char *to, size_t size, const char *format, ...)
{
    WITH_ARGUMENTS_AFTER(format, vsnprintf(to, size, format, arguments));
}

void __assert_failed(const char *condition, const char *file, int line)
{
    __c_printf("%s:%d: assertion failed: %s\n", file, line, condition);
    abort();
}
