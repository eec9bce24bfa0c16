// Items may part ways, so each notes how far it has come.
// context: 4
// vectors: yes
kernel void k(global int *out, int n)
{
    if (get_global_id(0) >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}
