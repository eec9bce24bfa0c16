void grey(unsigned char *restrict out, const unsigned char *restrict rgb, int width, int height)
{
    for (int i = 0; i < width * height; i++)
        out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}
