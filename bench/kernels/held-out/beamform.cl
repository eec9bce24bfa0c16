// A weighted sum of the antennas' complex samples.
kernel void beamform(global float2 *out, global const float2 *in, constant float2 *weights,
                     int antennas, int samples)
{
    size_t t = get_global_id(0);
    float2 sum = 0;
    for (int a = 0; a < antennas; a++) {
        float2 x = in[a * samples + t], w = weights[a];
        sum += (float2)(x.x * w.x - x.y * w.y, x.x * w.y + x.y * w.x);
    }
    out[t] = sum;
}
