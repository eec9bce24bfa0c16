void spmv(float *restrict y, const int *restrict starts, const int *restrict columns,
          const float *restrict values, const float *restrict x, int rows)
{
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++)
            sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}
