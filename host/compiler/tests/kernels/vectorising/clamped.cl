// Away from the borders, a clamped position is as good as a plain one.
// context: 0
// vectors: yes
// has: load <8 x float>
kernel void k(global float *out, global const float *in, int n)
{
    int i = get_global_id(0);
    out[i] = in[clamp(i - 1, 0, n - 1)] + in[clamp(i + 1, 0, n - 1)];
}
