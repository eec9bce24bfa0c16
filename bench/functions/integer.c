// Integer functions with loops, branches and calls. They are called as those of straight.c are.

#include <stdint.h>

uint32_t crc32(void *unused, const uint8_t *bytes, int count)
{
    uint32_t crc = ~0u;
    for (int i = 0; i < count; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    return ~crc;
}

uint32_t adler32(void *unused, const uint8_t *bytes, int count)
{
    uint32_t a = 1, b = 0;
    for (int i = 0; i < count; i++) {
        a = (a + bytes[i]) % 65521;
        b = (b + a) % 65521;
    }
    return b << 16 | a;
}

uint32_t common_divisor(const uint32_t *pair)
{
    uint32_t a = pair[0], b = pair[1];
    while (b != 0) {
        uint32_t rest = a % b;
        a = b, b = rest;
    }
    return a;
}

uint32_t modular_power(const uint32_t *terms, const void *unused, uint32_t modulus)
{
    uint32_t power = 1, base = terms[0] % modulus;
    for (uint32_t bits = terms[1]; bits != 0; bits >>= 1) {
        if (bits & 1) power = (uint64_t)power * base % modulus;
        base = (uint64_t)base * base % modulus;
    }
    return power;
}

uint32_t integer_root(const uint32_t *number)
{
    uint32_t rest = *number, root = 0, bit = 1u << 30;
    while (bit > rest) bit >>= 2;
    for (; bit != 0; bit >>= 2) {
        if (rest >= root + bit) rest -= root + bit, root += 2 * bit;
        root >>= 1;
    }
    return root;
}

int to_decimal(char *text, const uint32_t *number)
{
    char reversed[10];
    int length = 0;
    uint32_t rest = *number;
    do reversed[length++] = '0' + rest % 10;
    while ((rest /= 10) != 0);
    for (int i = 0; i < length; i++) text[i] = reversed[length - 1 - i];
    text[length] = 0;
    return length;
}

int insertion_sort(int *values, const void *unused, int count)
{
    for (int i = 1; i < count; i++) {
        int value = values[i], j = i;
        for (; j > 0 && values[j - 1] > value; j--) values[j] = values[j - 1];
        values[j] = value;
    }
    return values[0];
}

static void sort_range(int *first, int *last)
{
    while (first < last) {
        int pivot = first[(last - first) / 2], *low = first, *high = last;
        while (low <= high) {
            while (*low < pivot) low++;
            while (*high > pivot) high--;
            if (low > high) break;
            int swapped = *low;
            *low++ = *high, *high-- = swapped;
        }
        sort_range(first, high);
        first = low;
    }
}

int quicksort(int *values, const void *unused, int count)
{
    sort_range(values, values + count - 1);
    return values[0];
}

int binary_search(const int *key, const int *values, int count)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (values[middle] < *key) low = middle + 1;
        else high = middle;
    }
    return low;
}

int hash_insertions(uint16_t *table, const uint16_t *keys, int count)
{
    int probes = 0;
    for (int i = 0; i < count; i++) {
        unsigned slot = keys[i] * 2654435761u >> 22;
        for (; table[slot] & 1; probes++) slot = (slot + 1) % 1024;
        table[slot] = keys[i] | 1;
    }
    return probes;
}

int decode_utf8(uint32_t *out, const uint8_t *bytes, int count)
{
    int length = 0;
    for (const uint8_t *end = bytes + count; bytes < end;) {
        uint32_t code = *bytes++;
        int more = code < 0x80 ? 0 : code < 0xc0 ? -1 : code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3;
        if (more > 0) code &= 0x3f >> more;
        for (; more > 0 && (*bytes & 0xc0) == 0x80; more--) code = code << 6 | (*bytes++ & 0x3f);
        out[length++] = more == 0 ? code : 0xfffd;
    }
    return length;
}

int run_lengths(uint8_t *out, const uint8_t *pixels, int count)
{
    uint8_t *start = out;
    for (int i = 0, run; i < count; i += run) {
        int shade = pixels[i] >> 7;
        for (run = 1; i + run < count && run < 127 && pixels[i + run] >> 7 == shade;) run++;
        *out++ = shade << 7 | run;
    }
    return out - start;
}

int edit_distance(uint8_t *row, const uint8_t *text, int length)
{
    const uint8_t *other = text + length;
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 0; i < length; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < length; j++) {
            int best = diagonal + (text[i] % 4 != other[j] % 4);
            diagonal = row[j + 1];
            if (diagonal + 1 < best) best = diagonal + 1;
            if (row[j] + 1 < best) best = row[j] + 1;
            row[j + 1] = best;
        }
    }
    return row[length];
}

uint32_t interpret(uint32_t *cells, const uint8_t *code, int count)
{
    uint32_t value = 1;
    for (int at = 0; at < count; at++) {
        unsigned operand = code[at] >> 3;
        switch (code[at] & 7) {
        case 0: value += cells[operand]; break;
        case 1: cells[operand] = value; break;
        case 2: value ^= value >> operand; break;
        case 3: value *= cells[operand] | 1; break;
        case 4: value -= operand; break;
        case 5: at += value & 1; break;
        case 6: value = cells[value % 32]; break;
        default: value = value < cells[operand] ? value : ~value;
        }
    }
    return value;
}
