// Functions without loops. Each is called with 4 KiB of random bytes to change, 4 KiB to read, and
// two words; it need not name them all.

#include <stdint.h>

uint32_t hash64(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

#define MIX(a, b, c, bits) x[a] += x[b], x[c] ^= x[a], x[c] = x[c] << bits | x[c] >> (32 - bits)
#define QUARTER(a, b, c, d) MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7)

uint32_t chacha_rounds(uint32_t *x)
{
    QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
    QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
    return x[0];
}

int dct_row(int16_t *restrict out, const int16_t *restrict x)
{
    int s0 = x[0] + x[7], s1 = x[1] + x[6], s2 = x[2] + x[5], s3 = x[3] + x[4];
    int d0 = x[0] - x[7], d1 = x[1] - x[6], d2 = x[2] - x[5], d3 = x[3] - x[4];
    out[0] = (s0 + s1 + s2 + s3) * 1448 >> 12;
    out[4] = (s0 - s1 - s2 + s3) * 1448 >> 12;
    out[2] = ((s0 - s3) * 1892 + (s1 - s2) * 784) >> 12;
    out[6] = ((s0 - s3) * 784 - (s1 - s2) * 1892) >> 12;
    out[1] = (d0 * 2009 + d1 * 1703 + d2 * 1138 + d3 * 400) >> 12;
    out[3] = (d0 * 1703 - d1 * 400 - d2 * 2009 - d3 * 1138) >> 12;
    out[5] = (d0 * 1138 - d1 * 2009 + d2 * 400 + d3 * 1703) >> 12;
    out[7] = (d0 * 400 - d1 * 1138 + d2 * 1703 - d3 * 2009) >> 12;
    return out[0];
}

static int clamp(int x, int least, int most) { return x < least ? least : x > most ? most : x; }

int yuv_to_rgb(uint8_t *rgb, const uint8_t *yuv)
{
    int y = 298 * (yuv[0] - 16) + 128, u = yuv[1] - 128, v = yuv[2] - 128;
    rgb[0] = clamp((y + 409 * v) >> 8, 0, 255);
    rgb[1] = clamp((y - 100 * u - 208 * v) >> 8, 0, 255);
    rgb[2] = clamp((y + 516 * u) >> 8, 0, 255);
    return y;
}

static int least(int a, int b) { return a < b ? a : b; }
static int most(int a, int b) { return a > b ? a : b; }
static int middle(int a, int b, int c) { return most(least(a, b), least(most(a, b), c)); }

int median_of_nine(const uint8_t *p)
{
#define ROWS(f) f(p[0], p[1], p[2]), f(p[64], p[65], p[66]), f(p[128], p[129], p[130])
#define LEAST(a, b, c) least(least(a, b), c)
#define MOST(a, b, c) most(most(a, b), c)
#define APPLY(f, ...) f(__VA_ARGS__)
    return middle(APPLY(MOST, ROWS(LEAST)), APPLY(middle, ROWS(middle)), APPLY(LEAST, ROWS(MOST)));
}

unsigned day_number(const uint16_t *date)
{
    unsigned month = date[1] % 12 + 1, day = date[2] % 28, year = date[0] + 1 - (month < 3);
    unsigned in_year = (153 * (month < 3 ? month + 9 : month - 3) + 2) / 5 + day;
    return year * 365 + year / 4 - year / 100 + year / 400 + in_year;
}

struct biquad {
    int16_t b0, b1, b2, a1, a2, x1, x2, y1, y2;
};

int biquad_step(struct biquad *f, const int16_t *input)
{
    int x = *input;
    int64_t sum = (int64_t)(f->b0 * x) + f->b1 * f->x1 + f->b2 * f->x2;
    int y = clamp((sum - f->a1 * f->y1 - f->a2 * f->y2) >> 14, INT16_MIN, INT16_MAX);
    f->x2 = f->x1, f->x1 = x, f->y2 = f->y1, f->y1 = y;
    return y;
}

struct header {
    unsigned version : 4, words : 4, service : 8, length : 16;
    uint32_t source;
    uint8_t hops, protocol;
};

int parse_header(struct header *header, const uint8_t *p)
{
    header->version = p[0] >> 4, header->words = p[0], header->service = p[1];
    header->length = p[2] << 8 | p[3];
    header->hops = p[8], header->protocol = p[9];
    header->source = (uint32_t)p[12] << 24 | p[13] << 16 | p[14] << 8 | p[15];
    return header->version == 4 && header->length >= 4 * header->words;
}

uint32_t morton_code(const uint16_t *point)
{
    uint32_t x = point[0], y = point[1];
#define SPREAD(bits, mask) x = (x | x << bits) & mask, y = (y | y << bits) & mask
    SPREAD(8, 0x00ff00ff), SPREAD(4, 0x0f0f0f0f), SPREAD(2, 0x33333333), SPREAD(1, 0x55555555);
    return x | y << 1;
}

int quaternion_product(float *restrict out, const int8_t *restrict q)
{
    float a = q[0], b = q[1], c = q[2], d = q[3], e = q[4], f = q[5], g = q[6], h = q[7];
    out[0] = a * e - b * f - c * g - d * h;
    out[1] = a * f + b * e + c * h - d * g;
    out[2] = a * g - b * h + c * e + d * f;
    out[3] = a * h + b * g - c * f + d * e;
    return out[0] > 0;
}

// One helper each.

#define RESULT(expression) (*out = (expression), 0)

int divide_int(int *out, const void *unused, int a, int b) { return RESULT(b / a); }
int divide_long(uint64_t *out, const uint64_t *in, unsigned a) { return RESULT(*in / a); }
int divide_float(float *out, const void *unused, int a, int b) { return RESULT((float)a / b); }
int divide_double(double *out, const void *unused, int a, int b) { return RESULT((double)a / b); }
int root_float(float *out, const void *unused, int a) { return RESULT(__builtin_sqrtf(a)); }
int root_double(double *out, const void *unused, int a) { return RESULT(__builtin_sqrt(a)); }
