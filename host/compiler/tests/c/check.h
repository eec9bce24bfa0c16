// A test program's `main` returns the line of the first check that fails, or zero.

#define CHECK(condition) \
    do { \
        if (!(condition)) return __LINE__; \
    } while (0)

// The optimiser cannot know this value.
#define HIDDEN(value) ({ volatile __typeof__(value) hidden = (value); hidden; })
