// A radix-2 Stockham transform of 256 points for each group of 128 items.
#define N 256

kernel void fft(global float2 *out, global const float2 *in, global const float2 *twiddles, int batch)
{
    local float2 data[2][N];
    int i = get_local_id(0), first = get_group_id(0) * N;
    data[0][i] = in[first + i];
    data[0][i + N / 2] = in[first + i + N / 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stage = 0; stage < 8; stage++) {
        local float2 *from = data[stage & 1], *to = data[~stage & 1];
        int span = 1 << stage, k = i & (span - 1);
        float2 w = twiddles[k << (7 - stage)], a = from[i], b = from[i + N / 2];
        b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        to[2 * i - k] = a + b;
        to[2 * i - k + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[first + i] = data[0][i];
    out[first + i + N / 2] = data[0][i + N / 2];
}
