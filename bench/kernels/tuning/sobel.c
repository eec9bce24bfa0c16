#include <stdlib.h>

void sobel(unsigned char *restrict out, const unsigned char *restrict in, int width, int height)
{
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            const unsigned char *up = in + (y - 1) * width + x, *at = up + width, *down = at + width;
            int gx = up[1] + 2 * at[1] + down[1] - up[-1] - 2 * at[-1] - down[-1];
            int gy = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
            int edge = abs(gx) + abs(gy);
            out[y * width + x] = edge < 255 ? edge : 255;
        }
}
