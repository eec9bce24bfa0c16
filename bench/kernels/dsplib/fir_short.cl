kernel void fir_short(global const short *x, global const short *h, global short *out, int taps, int n)
{
    int i = get_global_id(0), sum = 0;
    for (int k = 0; k < taps; k++)
        sum += x[i + k] * h[k];
    out[i] = sum >> 15;
}
