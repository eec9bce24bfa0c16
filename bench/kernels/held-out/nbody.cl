// A body is its position and its mass.
kernel void nbody(global float4 *accelerations, global const float4 *bodies, float softening, int n)
{
    int i = get_global_id(0);
    float3 own = bodies[i].xyz, sum = 0;
    for (int j = 0; j < n; j++) {
        float3 d = bodies[j].xyz - own;
        float inverse = rsqrt(dot(d, d) + softening);
        sum += d * (bodies[j].w * inverse * inverse * inverse);
    }
    accelerations[i] = (float4)(sum, 0);
}
