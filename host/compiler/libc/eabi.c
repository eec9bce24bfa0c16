// What the headers of TI's C library turn into calls of, in code from TI's compiler.

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Its streams are elements of this, and nothing here looks at them.
char _ftable[1];

int *__c6xabi_errno_addr(void) { return &errno; }

void __c6xabi_abort_msg(const char *message)
{
    fputs(message, stderr);
    abort();
}

#define TEST(name) \
    int __c6xabi_##name(double x) { return name(x); } \
    int __c6xabi_##name##f(float x) { return name(x); }

TEST(isfinite)
TEST(isinf)
TEST(isnan)
TEST(isnormal)
TEST(signbit)
