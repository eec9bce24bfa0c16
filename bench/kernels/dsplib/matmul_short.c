void matmul_short(const short *restrict a, int rows, int inner, const short *restrict b, int columns,
                  short *restrict c, int shift)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            int sum = 0;
            for (int k = 0; k < inner; k++)
                sum += a[row * inner + k] * b[k * columns + column];
            c[row * columns + column] = sum >> shift;
        }
}
