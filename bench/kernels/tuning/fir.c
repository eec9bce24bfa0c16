void fir(float *restrict out, const float *restrict in, const float *restrict taps, int count, int n)
{
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int k = 0; k < count; k++)
            sum += taps[k] * in[i + count - 1 - k];
        out[i] = sum;
    }
}
