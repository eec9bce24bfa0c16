// The sum of each group's 256 values, by a tree in local memory.
kernel void reduce(global float *sums, global const float *in, int n)
{
    local float partial[256];
    int own = get_local_id(0), i = get_global_id(0);
    partial[own] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (own < step)
            partial[own] += partial[own + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0)
        sums[get_group_id(0)] = partial[0];
}
