// The running sums of each group's 256 values, by doubling steps in local memory.
kernel void scan(global int *out, global const int *in, int n)
{
    local int sums[256];
    int own = get_local_id(0), i = get_global_id(0);
    sums[own] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step *= 2) {
        int earlier = own >= step ? sums[own - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[own] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        out[i] = sums[own];
}
