/* General utilities, for C that kernels call. */

#ifndef __SIDECORE_STDLIB_H
#define __SIDECORE_STDLIB_H

#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 32767

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;

/* The firmware has these. */
__attribute__((__noreturn__)) void abort(void);
__attribute__((__noreturn__)) void exit(int);
void *calloc(size_t, size_t);
void free(void *);
void *malloc(size_t);
void *memalign(size_t, size_t);
void *realloc(void *, size_t);

int abs(int);
long labs(long);
long long llabs(long long);
div_t div(int, int);
ldiv_t ldiv(long, long);

int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);

int rand(void);
void srand(unsigned);

void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

#endif
