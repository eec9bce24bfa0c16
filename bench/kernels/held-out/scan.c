void scan(int *restrict out, const int *restrict in, int n)
{
    for (int first = 0; first < n; first += 256) {
        int sum = 0;
        for (int i = first; i < first + 256; i++)
            out[i] = sum += in[i];
    }
}
