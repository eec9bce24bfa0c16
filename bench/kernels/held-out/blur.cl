constant int weights[5] = {1, 4, 6, 4, 1};

kernel void blur(global uchar *out, global const uchar *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int column = clamp(x + dx, 0, width - 1), row = clamp(y + dy, 0, height - 1);
            sum += weights[dy + 2] * weights[dx + 2] * in[row * width + column];
        }
    out[y * width + x] = (sum + 128) >> 8;
}
