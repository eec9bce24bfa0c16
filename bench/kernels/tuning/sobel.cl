kernel void sobel(global uchar *out, global const uchar *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    global const uchar *up = in + (y - 1) * width + x, *at = up + width, *down = at + width;
    int gx = up[1] + 2 * at[1] + down[1] - up[-1] - 2 * at[-1] - down[-1];
    int gy = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
    out[y * width + x] = min(abs(gx) + abs(gy), 255u);
}
