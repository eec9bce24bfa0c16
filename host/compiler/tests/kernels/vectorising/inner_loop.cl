// The taps are loaded once for all lanes, and no lane has an address of its own.
// context: 0
// vectors: yes
// has: load float
// lacks: masked.gather
kernel void k(global float *out, global const float *in, constant float *taps, int count)
{
    float sum = 0;
    for (int k = 0; k < count; k++) sum += taps[k] * in[get_global_id(0) + k];
    out[get_global_id(0)] = sum;
}
