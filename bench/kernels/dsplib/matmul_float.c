void matmul_float(const float *restrict a, int rows, int inner, const float *restrict b, int columns,
                  float *restrict c)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            float sum = 0;
            for (int k = 0; k < inner; k++)
                sum += a[row * inner + k] * b[k * columns + column];
            c[row * columns + column] = sum;
        }
}
