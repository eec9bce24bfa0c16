/* What newlib needs to run a test program on a bare core. Output goes nowhere. */

#include <errno.h>
#include <setjmp.h>
#include <sys/stat.h>

enum { CACHEABLE = 1, WRITE_THROUGH = 2, L2_CACHE_128K = 3, MARS = 0x8000 / 4 };

extern int main(int, char **) __attribute__((weak));

static jmp_buf finished;
static int status;

/* Returns the program's exit status. `caches` is the cache controller's first register. */
int run(volatile unsigned *caches, char *data) {
    static char *arguments[] = {"test", 0};
    caches[0] = L2_CACHE_128K;
    caches[MARS + ((unsigned)data >> 24)] = CACHEABLE;
    /* Nested functions put code on the stack, and libgcc does not write it back. */
    caches[MARS + ((unsigned)&caches >> 24)] = CACHEABLE | WRITE_THROUGH;
    if (!setjmp(finished))
        status = main(1, arguments);
    return status;
}

void _exit(int code) {
    status = code;
    longjmp(finished, 1);
}

void *sbrk(int bytes) {
    extern char _end[];
    static char *top = _end;
    return (top += bytes) - bytes;
}

static int unsupported(void) {
    errno = ENOSYS;
    return -1;
}

#define WEAK __attribute__((weak))
WEAK int kill(int process, int signal) { _exit(128 + signal); }
WEAK int getpid(void) { return 1; }
WEAK int write(int file, const void *data, int bytes) { return bytes; }
WEAK int isatty(int file) { return 0; }
WEAK int read(int file, void *data, int bytes) { return unsupported(); }
WEAK int close(int file) { return unsupported(); }
WEAK int lseek(int file, int offset, int whence) { return unsupported(); }
WEAK int fstat(int file, struct stat *into) { return unsupported(); }
