kernel void mandelbrot(global int *out, int width, int height, float step, int limit)
{
    int x = get_global_id(0), y = get_global_id(1);
    float re = -2 + x * step, im = (y - height / 2) * step, a = 0, b = 0;
    int n = 0;
    while (n < limit && a * a + b * b <= 4) {
        float next = a * a - b * b + re;
        b = 2 * a * b + im;
        a = next;
        n++;
    }
    out[y * width + x] = n;
}
