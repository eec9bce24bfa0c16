// A biquad for each channel of interleaved samples.
kernel void iir_bank(global float *out, global const float *in, global const float *coefficients,
                     int channels, int samples)
{
    int channel = get_global_id(0);
    global const float *c = coefficients + 5 * channel;
    float b0 = c[0], b1 = c[1], b2 = c[2], a1 = c[3], a2 = c[4], z1 = 0, z2 = 0;
    for (int t = 0; t < samples; t++) {
        float x = in[t * channels + channel];
        float y = b0 * x + z1;
        z1 = b1 * x - a1 * y + z2;
        z2 = b2 * x - a2 * y;
        out[t * channels + channel] = y;
    }
}
