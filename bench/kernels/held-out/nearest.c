#include <float.h>

void nearest(int *restrict clusters, const float *restrict points, const float *restrict centres,
             int features, int count, int n)
{
    for (int i = 0; i < n; i++) {
        int best = 0;
        float least = FLT_MAX;
        for (int c = 0; c < count; c++) {
            float distance = 0;
            for (int f = 0; f < features; f++) {
                float d = points[f * n + i] - centres[c * features + f];
                distance += d * d;
            }
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        clusters[i] = best;
    }
}
