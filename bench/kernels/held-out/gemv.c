void gemv(float *restrict y, const float *restrict matrix, const float *restrict x, int rows, int columns)
{
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int j = 0; j < columns; j++)
            sum += matrix[row * columns + j] * x[j];
        y[row] = sum;
    }
}
