kernel void add_short(global const short *a, global const short *b, global short *sum, int n)
{
    int i = get_global_id(0);
    if (i < n)
        sum[i] = a[i] + b[i];
}
