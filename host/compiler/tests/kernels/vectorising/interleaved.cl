// The parts of neighbouring items' pairs are loaded together, and then shuffled apart.
// context: 0
// vectors: yes
// has: load <16 x float>
// lacks: masked.gather
kernel void k(global float *out, global const float2 *in)
{
    float2 z = in[get_global_id(0)];
    out[get_global_id(0)] = z.x * z.x + z.y * z.y;
}
