void fir_float(const float *restrict x, const float *restrict h, float *restrict out, int taps, int n)
{
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int k = 0; k < taps; k++)
            sum += x[i + k] * h[k];
        out[i] = sum;
    }
}
