// The normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
float normal(float d)
{
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(global float *call, global const float *price, global const float *strike,
                          global const float *years, float rate, float volatility, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float spread = volatility * sqrt(years[i]);
    float d = (log(price[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    call[i] = price[i] * normal(d) - strike[i] * exp(-rate * years[i]) * normal(d - spread);
}
