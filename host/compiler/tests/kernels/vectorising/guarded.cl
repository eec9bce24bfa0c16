// context: 0
// vectors: yes
typedef struct { float4 weights; int width, height; } shape;

kernel void k(global float *out, global const float *in, shape s)
{
    int x = get_global_id(0), y = get_global_id(1), at = y * s.width + x;
    if (x < s.width && y < s.height) out[at] = s.weights.x * in[at] + s.weights.y * in[at + 1];
}
