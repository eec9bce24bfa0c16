// An array that outlives a barrier moves from the stack to the context.
// context: 400
// vectors: yes
kernel void k(global int *data, int n)
{
    int own[100];
    for (int i = 0; i < n; i++) own[i] = atomic_inc(data);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_add(data, own[data[1]]);
}
