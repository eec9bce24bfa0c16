// Buffers may overlap, and still items are independent.
// context: 0
// vectors: yes
kernel void k(global float *sum, global const float *a, global const float *b)
{
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}
