// A loop with two ways in, and a barrier on each.
// context: 0
// vectors: yes
kernel void k(global int *data, int n)
{
    global int *own = data + get_global_id(0);
    if (n & 1) goto odd;
even:
    barrier(CLK_GLOBAL_MEM_FENCE);
    *own += n--;
odd:
    barrier(CLK_GLOBAL_MEM_FENCE);
    *own ^= n--;
    if (n > 0) goto even;
}
