uchar middle(uchar a, uchar b, uchar c) { return max(min(a, b), min(max(a, b), c)); }

kernel void median(global uchar *out, global const uchar *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
        uchar low = 0, high = 255, middles[3];
        for (int row = 0; row < 3; row++) {
            global const uchar *p = in + (y + row - 1) * width + x;
            low = max(low, min(min(p[-1], p[0]), p[1]));
            high = min(high, max(max(p[-1], p[0]), p[1]));
            middles[row] = middle(p[-1], p[0], p[1]);
        }
        out[y * width + x] = middle(low, middle(middles[0], middles[1], middles[2]), high);
    }
}
