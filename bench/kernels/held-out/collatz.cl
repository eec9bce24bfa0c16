kernel void collatz(global int *steps, int n)
{
    int i = get_global_id(0), count = 0;
    if (i >= n)
        return;
    for (uint x = i + 1; x > 1; count++) {
        if (x & 1)
            x = 3 * x + 1;
        else
            x /= 2;
    }
    steps[i] = count;
}
