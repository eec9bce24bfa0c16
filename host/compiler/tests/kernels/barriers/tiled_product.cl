// Only the sum is kept, as it is before and after the inner loop.
// The first region has two versions, for whether the loop over tiles runs at all.
// context: 8
// vectors: yes
kernel void k(global float *c, global const float *a, global const float *b, int n)
{
    local float rows[16][16], columns[16][16];
    int x = get_local_id(0), y = get_local_id(1), i = get_global_id(1), j = get_global_id(0);
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        rows[y][x] = a[i * n + tile + x];
        columns[y][x] = b[(tile + y) * n + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += rows[y][k] * columns[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[i * n + j] = sum;
}
