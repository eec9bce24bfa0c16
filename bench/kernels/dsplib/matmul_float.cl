kernel void matmul_float(global const float *a, int rows, int inner, global const float *b, int columns,
                         global float *c)
{
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < inner; k++)
        sum += a[row * inner + k] * b[k * columns + column];
    c[row * columns + column] = sum;
}
