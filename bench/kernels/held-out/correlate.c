void correlate(int *restrict out, const short *restrict signal, const short *restrict pattern,
               int length, int lags)
{
    for (int lag = 0; lag < lags; lag++) {
        int sum = 0;
        for (int k = 0; k < length; k++)
            sum += signal[lag + k] * pattern[k];
        out[lag] = sum;
    }
}
