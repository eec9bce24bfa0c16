/* Output, for C that kernels call. Both streams are the host's standard output. */

#ifndef __SIDECORE_STDIO_H
#define __SIDECORE_STDIO_H

#include <stdarg.h>
#include <stddef.h>

typedef struct __stream FILE;

#define EOF (-1)
#define stdout ((FILE *)1)
#define stderr ((FILE *)2)

/* The firmware has these. */
int putchar(int);
int puts(const char *);
int vprintf(const char *, va_list);

int printf(const char *, ...);
int fflush(FILE *);
int fprintf(FILE *, const char *, ...);
int fputc(int, FILE *);
int fputs(const char *, FILE *);
int vfprintf(FILE *, const char *, va_list);

int snprintf(char *, size_t, const char *, ...);
int sprintf(char *, const char *, ...);
int vsnprintf(char *, size_t, const char *, va_list);
int vsprintf(char *, const char *, va_list);

#endif
