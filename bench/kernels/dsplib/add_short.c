void add_short(const short *restrict a, const short *restrict b, short *restrict sum, int n)
{
    for (int i = 0; i < n; i++)
        sum[i] = a[i] + b[i];
}
