void add_float(const float *restrict a, const float *restrict b, float *restrict sum, int n)
{
    for (int i = 0; i < n; i++)
        sum[i] = a[i] + b[i];
}
