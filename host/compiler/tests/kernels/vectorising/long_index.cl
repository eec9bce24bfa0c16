// PyOpenCL's arrays step through their elements like this.
// context: 0
// vectors: yes
// has: llvm.masked.load
kernel void k(global float *out, global const float *in, long n)
{
    for (long i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = 2 * in[i];
}
