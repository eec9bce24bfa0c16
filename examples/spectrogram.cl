// The short-time Fourier transform. The host defines POINTS, a power of two, and HOP.

float2 complex_product(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Fills the table of the POINTS roots of unity, which gives both the window and the twiddles.
kernel void make_roots(global float2 *roots)
{
    float half_turns = -2.0f * get_global_id(0) / POINTS;
    roots[get_global_id(0)] = (float2)(cospi(half_turns), sinpi(half_turns));
}

// A work-group of POINTS / 2 items turns one frame of the signal into POINTS / 2 magnitudes. Each
// item does one butterfly of every stage of a Stockham FFT, which stays in local memory.
kernel void transform(global float *magnitudes, global const float *signal,
                      constant float2 *roots)
{
    local float2 stages[2][POINTS];
    const uint item = get_local_id(0), middle = POINTS / 2;
    global const float *frame = signal + get_group_id(0) * HOP;

    for (uint i = item; i < POINTS; i += middle) {
        float hann = 0.5f - 0.5f * roots[i].x;
        stages[0][i] = (float2)(frame[i] * hann, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint from = 0;
    for (uint span = 1, stride = middle; span < POINTS; span *= 2, stride /= 2, from = !from) {
        uint phase = item & (span - 1);
        float2 even = stages[from][item];
        float2 odd = complex_product(stages[from][item + middle], roots[phase * stride]);
        stages[!from][2 * item - phase] = even + odd;
        stages[!from][2 * item - phase + span] = even - odd;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // Scaled so that a full-scale tone reads 1.
    magnitudes[get_global_id(0)] = length(stages[from][item]) * 4 / POINTS;
}
