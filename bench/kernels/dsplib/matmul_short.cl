kernel void matmul_short(global const short *a, int rows, int inner, global const short *b, int columns,
                         global short *c, int shift)
{
    int column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int k = 0; k < inner; k++)
        sum += a[row * inner + k] * b[k * columns + column];
    c[row * columns + column] = sum >> shift;
}
