void collatz(int *restrict steps, int n)
{
    for (int i = 0; i < n; i++) {
        int count = 0;
        for (unsigned x = i + 1; x > 1; count++) {
            if (x & 1)
                x = 3 * x + 1;
            else
                x /= 2;
        }
        steps[i] = count;
    }
}
