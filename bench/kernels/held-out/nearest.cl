// The step of k-means that gives each point its cluster. Points are stored feature by feature.
kernel void nearest(global int *clusters, global const float *points, global const float *centres,
                    int features, int count, int n)
{
    int i = get_global_id(0), best = 0;
    if (i >= n)
        return;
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
