void iir_bank(float *restrict out, const float *restrict in, const float *restrict coefficients,
              int channels, int samples)
{
    for (int channel = 0; channel < channels; channel++) {
        const float *c = coefficients + 5 * channel;
        float b0 = c[0], b1 = c[1], b2 = c[2], a1 = c[3], a2 = c[4], z1 = 0, z2 = 0;
        for (int t = 0; t < samples; t++) {
            float x = in[t * channels + channel];
            float y = b0 * x + z1;
            z1 = b1 * x - a1 * y + z2;
            z2 = b2 * x - a2 * y;
            out[t * channels + channel] = y;
        }
    }
}
