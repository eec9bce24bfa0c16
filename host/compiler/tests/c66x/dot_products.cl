// ASM: dotp4h
kernel void correlate(global int *out, global const short *x, global const short *h, int taps)
{
    int i = get_global_id(0), sum = 0;
    for (int k = 0; k < taps; k++)
        sum += x[i + k] * h[k];
    out[i] = sum;
}
