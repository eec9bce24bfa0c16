// A function with a barrier is inlined, whatever it asks for.
// context: 4
// vectors: yes
__attribute__((noinline)) int from_neighbour(local int *restrict shared, int own)
{
    shared[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = shared[get_local_id(0) + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return other;
}

kernel void k(global int *data, local int *shared)
{
    data[get_global_id(0)] = from_neighbour(shared, data[get_global_id(0)]);
}
