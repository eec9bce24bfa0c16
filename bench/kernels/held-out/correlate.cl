kernel void correlate(global int *out, global const short *signal, global const short *pattern,
                      int length, int lags)
{
    int lag = get_global_id(0);
    if (lag < lags) {
        int sum = 0;
        for (int k = 0; k < length; k++)
            sum += signal[lag + k] * pattern[k];
        out[lag] = sum;
    }
}
