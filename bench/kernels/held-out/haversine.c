#include <math.h>

void haversine(float *restrict angles, const float *restrict latitudes, const float *restrict longitudes,
               float latitude, float longitude, int n)
{
    float scale = cosf(latitude);
    for (int i = 0; i < n; i++) {
        float north = sinf((latitudes[i] - latitude) / 2), east = sinf((longitudes[i] - longitude) / 2);
        angles[i] = 2 * asinf(sqrtf(north * north + scale * cosf(latitudes[i]) * east * east));
    }
}
