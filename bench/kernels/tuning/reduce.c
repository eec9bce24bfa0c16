void reduce(float *restrict sums, const float *restrict in, int n)
{
    for (int group = 0; group < n / 256; group++) {
        float sum = 0;
        for (int i = 0; i < 256; i++)
            sum += in[group * 256 + i];
        sums[group] = sum;
    }
}
