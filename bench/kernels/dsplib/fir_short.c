void fir_short(const short *restrict x, const short *restrict h, short *restrict out, int taps, int n)
{
    for (int i = 0; i < n; i++) {
        int sum = 0;
        for (int k = 0; k < taps; k++)
            sum += x[i + k] * h[k];
        out[i] = sum >> 15;
    }
}
