kernel void fir(global float *out, global const float *in, constant float *taps, int count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += taps[k] * in[i + count - 1 - k];
    out[i] = sum;
}
