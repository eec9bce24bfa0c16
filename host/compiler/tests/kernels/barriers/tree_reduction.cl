// The stride is the same for all items and the id is recomputed, so nothing is kept per item.
// context: 0
// vectors: yes
kernel void k(global float *out, global const float *in, local float *partial)
{
    int id = get_local_id(0);
    partial[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (id < stride) partial[id] += partial[id + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0) out[get_group_id(0)] = partial[0];
}
