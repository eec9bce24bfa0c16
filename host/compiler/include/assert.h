/* Assertions, for C that kernels call. One that fails prints itself and aborts the kernel. */

#undef assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
__attribute__((__noreturn__)) void __assert_failed(const char *, const char *, int);
#define assert(condition) ((condition) ? (void)0 : __assert_failed(#condition, __FILE__, __LINE__))
#endif

#define static_assert _Static_assert
