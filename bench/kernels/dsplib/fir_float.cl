kernel void fir_float(global const float *x, global const float *h, global float *out, int taps, int n)
{
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < taps; k++)
        sum += x[i + k] * h[k];
    out[i] = sum;
}
