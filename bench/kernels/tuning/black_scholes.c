#include <math.h>

static float normal(float d)
{
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.39894228f * expf(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

void black_scholes(float *restrict call, const float *restrict price, const float *restrict strike,
                   const float *restrict years, float rate, float volatility, int n)
{
    for (int i = 0; i < n; i++) {
        float spread = volatility * sqrtf(years[i]);
        float d = (logf(price[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
        call[i] = price[i] * normal(d) - strike[i] * expf(-rate * years[i]) * normal(d - spread);
    }
}
