typedef struct { float x, y; } pair;

void beamform(pair *restrict out, const pair *restrict in, const pair *restrict weights,
              int antennas, int samples)
{
    for (int t = 0; t < samples; t++) {
        pair sum = {0, 0};
        for (int a = 0; a < antennas; a++) {
            pair x = in[a * samples + t], w = weights[a];
            sum.x += x.x * w.x - x.y * w.y;
            sum.y += x.x * w.y + x.y * w.x;
        }
        out[t] = sum;
    }
}
