#include <string.h>

void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

void *memchr(const void *start, int byte, size_t size)
{
    for (const unsigned char *at = start; size > 0; at++, size--)
        if (*at == (unsigned char)byte) return (void *)at;
    return NULL;
}

static int compare(const unsigned char *left, const unsigned char *right, size_t size, int ends_at_zero)
{
    for (size_t i = 0; i < size; i++)
        if (left[i] != right[i] || (ends_at_zero && left[i] == 0)) return left[i] - right[i];
    return 0;
}

int memcmp(const void *left, const void *right, size_t size) { return compare(left, right, size, 0); }
int strncmp(const char *left, const char *right, size_t most) { return compare((void *)left, (void *)right, most, 1); }
int strcmp(const char *left, const char *right) { return strncmp(left, right, -1); }

static size_t length_up_to(const char *text, size_t most)
{
    const char *end = memchr(text, 0, most);
    return end ? end - text : most;
}

size_t strlen(const char *text) { return length_up_to(text, -1); }
char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }
char *strcat(char *to, const char *from) { return strncat(to, from, -1); }

char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = length_up_to(from, size);
    memset(to + length, 0, size - length);
    return memcpy(to, from, length);
}

char *strncat(char *to, const char *from, size_t most)
{
    size_t length = length_up_to(from, most);
    char *added = memcpy(to + strlen(to), from, length);
    added[length] = 0;
    return to;
}

char *strchr(const char *text, int letter) { return memchr(text, letter, strlen(text) + 1); }

char *strrchr(const char *text, int letter)
{
    for (size_t i = strlen(text) + 1; i-- > 0;)
        if (text[i] == (char)letter) return (char *)text + i;
    return NULL;
}

static size_t span(const char *text, const char *letters, int are_among)
{
    size_t length = 0;
    while (text[length] && (strchr(letters, text[length]) != NULL) == are_among) length++;
    return length;
}

size_t strspn(const char *text, const char *letters) { return span(text, letters, 1); }
size_t strcspn(const char *text, const char *letters) { return span(text, letters, 0); }

char *strpbrk(const char *text, const char *letters)
{
    text += strcspn(text, letters);
    return *text ? (char *)text : NULL;
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++)
        if (*text == 0) return NULL;
    return (char *)text;
}
