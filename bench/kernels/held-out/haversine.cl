// The angle between each place and one other, all in radians.
kernel void haversine(global float *angles, global const float *latitudes, global const float *longitudes,
                      float latitude, float longitude, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        float north = sin((latitudes[i] - latitude) / 2), east = sin((longitudes[i] - longitude) / 2);
        angles[i] = 2 * asin(sqrt(north * north + cos(latitude) * cos(latitudes[i]) * east * east));
    }
}
