static const int weights[5] = {1, 4, 6, 4, 1};

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

void blur(unsigned char *restrict out, const unsigned char *restrict in, int width, int height)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int sum = 0;
            for (int dy = -2; dy <= 2; dy++)
                for (int dx = -2; dx <= 2; dx++) {
                    int column = clamp(x + dx, 0, width - 1), row = clamp(y + dy, 0, height - 1);
                    sum += weights[dy + 2] * weights[dx + 2] * in[row * width + column];
                }
            out[y * width + x] = (sum + 128) >> 8;
        }
}
