// Macros that repeat a definition for each type, width and address space.

#define BUILTIN __attribute__((overloadable))

// Each list calls F with its own item first, and then the other arguments.
#define EACH_VECTOR_WIDTH(F, ...) \
    F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
#define EACH_WIDTH(F, ...) F(, __VA_ARGS__) EACH_VECTOR_WIDTH(F, __VA_ARGS__)

#define EACH_TYPE(F, ...) \
    F(char, __VA_ARGS__) F(uchar, __VA_ARGS__) F(short, __VA_ARGS__) F(ushort, __VA_ARGS__) \
    F(int, __VA_ARGS__) F(uint, __VA_ARGS__) F(long, __VA_ARGS__) F(ulong, __VA_ARGS__) \
    F(float, __VA_ARGS__) F(double, __VA_ARGS__)

#define EACH_WRITABLE_SPACE(F, ...) \
    F(global, __VA_ARGS__) F(local, __VA_ARGS__) F(private, __VA_ARGS__)
#define EACH_SPACE(F, ...) F(constant, __VA_ARGS__) EACH_WRITABLE_SPACE(F, __VA_ARGS__)
