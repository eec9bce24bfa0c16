#define N 256

typedef struct { float x, y; } pair;

static void pass(pair *restrict to, const pair *restrict from, const pair *restrict twiddles, int span)
{
    int step = N / 2 / span;
    for (int i = 0; i < N / 2; i++) {
        int k = i & (span - 1);
        pair w = twiddles[k * step], a = from[i], b = from[i + N / 2];
        b = (pair){b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x};
        to[2 * i - k] = (pair){a.x + b.x, a.y + b.y};
        to[2 * i - k + span] = (pair){a.x - b.x, a.y - b.y};
    }
}

void fft(pair *restrict out, const pair *restrict in, const pair *restrict twiddles, int batch)
{
    pair spare[N];
    for (int n = 0; n < batch; n++, in += N, out += N)
        for (int span = 1; span < N; span *= 4) {
            pass(spare, span == 1 ? in : out, twiddles, span);
            pass(out, spare, twiddles, 2 * span);
        }
}
