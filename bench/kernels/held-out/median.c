typedef unsigned char uchar;

static uchar min(uchar a, uchar b) { return a < b ? a : b; }
static uchar max(uchar a, uchar b) { return a > b ? a : b; }
static uchar middle(uchar a, uchar b, uchar c) { return max(min(a, b), min(max(a, b), c)); }

void median(uchar *restrict out, const uchar *restrict in, int width, int height)
{
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            uchar low = 0, high = 255, middles[3];
            for (int row = 0; row < 3; row++) {
                const uchar *p = in + (y + row - 1) * width + x;
                low = max(low, min(min(p[-1], p[0]), p[1]));
                high = min(high, max(max(p[-1], p[0]), p[1]));
                middles[row] = middle(p[-1], p[0], p[1]);
            }
            out[y * width + x] = middle(low, middle(middles[0], middles[1], middles[2]), high);
        }
}
