// c = a * b for square matrices stored by rows, with TI's intrinsics. The order is a multiple of
// ROWS, and at most MOST. Each group is one item, and computes ROWS rows in tiles of 4 by 8.
#define ROWS 64
#define MOST 256

// Adds the four products of two elements of a row of b and two of a column of a.
#define ACCUMULATE(sums, row, column) \
    { \
        float4 products = _cmpysp(row, column); \
        sums = (float4)(_daddsp(sums.lo, products.lo), _daddsp(sums.hi, products.hi)); \
    }

void tile(global float *c, local const float2 *left, local const float2 *right, int n)
{
    float4 sums[2][4] = {0};
    for (int k = 0; k < n; k++) {
        #pragma unroll
        for (int i = 0; i < 2; i++)
            #pragma unroll
            for (int j = 0; j < 4; j++)
                ACCUMULATE(sums[i][j], right[4 * k + j], left[2 * k + i])
    }
    #pragma unroll
    for (int i = 0; i < 2; i++)
        #pragma unroll
        for (int j = 0; j < 4; j++) {
            _amem8_f2(c + 2 * i * n + 2 * j) = (float2)(-sums[i][j].y, sums[i][j].z);
            _amem8_f2(c + (2 * i + 1) * n + 2 * j) = sums[i][j].xw;
        }
}

kernel void sgemm(global float *c, global const float *a, global const float *b, int n)
{
    // Both hold their elements in the order in which a tile reads them.
    local float4 left[ROWS / 4][MOST];
    local float8 right[MOST];
    a += get_group_id(0) * ROWS * n;
    c += get_group_id(0) * ROWS * n;
    for (int i = 0; i < ROWS / 4; i++, a += 4 * n)
        for (int k = 0; k < n; k++)
            left[i][k] = (float4)(a[k], a[n + k], a[2 * n + k], a[3 * n + k]);
    for (int j = 0; j < n; j += 8) {
        for (int k = 0; k < n; k++)
            right[k] = *(global const float8 *)(b + k * n + j);
        for (int i = 0; i < ROWS / 4; i++)
            tile(c + 4 * i * n + j, (local float2 *)left[i], (local float2 *)right, n);
    }
}
